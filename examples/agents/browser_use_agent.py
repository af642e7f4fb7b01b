"""Runs browser-use through the CDP door.

paraphe eval demo --agent 'python browser_use_agent.py MODEL' --door cdp
"""

import asyncio
import json
import os
import sys
from pathlib import Path

os.environ |= {
    "ANONYMIZED_TELEMETRY": "false",
    "BROWSER_USE_VERSION_CHECK": "false",
    "BROWSER_USE_CLOUD_SYNC": "false",
}

from browser_use import Agent, Browser, ChatOpenAI


async def main() -> None:
    agent = Agent(
        task=sys.stdin.read(),
        llm=ChatOpenAI(model=sys.argv[1]),
        browser=Browser(cdp_url=os.environ["PARAPHE_CDP_URL"], enable_default_extensions=False),
        extend_system_message=f"The text of `done` is JSON of this schema: {os.environ['PARAPHE_ANSWER_SCHEMA']}",
        available_file_paths=[str(file) for file in Path(os.environ["PARAPHE_FILES"]).iterdir()],
        directly_open_url=False,  # the application is already open
        use_judge=False,
    )
    history = await agent.run(max_steps=40)
    if not history.is_done():
        sys.exit(f"browser-use did not finish: {history.errors()[-1:]}")
    try:
        answer = dict(json.loads(history.final_result()))
    except (ValueError, TypeError):
        answer = {"answer": history.final_result()}
    print(json.dumps(answer | {"usage": {"steps": history.number_of_steps()}}))


asyncio.run(main())
