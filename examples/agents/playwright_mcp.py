"""Runs the loop of mcp_client.py on Playwright MCP, through the CDP door.

paraphe eval demo --agent 'python playwright_mcp.py MODEL' --door cdp

It needs `npm install --global @playwright/mcp`, and no browser of its own.
"""

import asyncio
import os
import tempfile

from mcp import StdioServerParameters
from mcp_client import main

with tempfile.TemporaryDirectory() as output:
    server = StdioServerParameters(
        command="playwright-mcp",
        args=["--cdp-endpoint", os.environ["PARAPHE_CDP_URL"], "--output-dir", output],
        cwd=os.environ["PARAPHE_FILES"],  # it uploads only what is under its own folder
    )
    asyncio.run(main(server))
