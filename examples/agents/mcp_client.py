"""Runs a tool-calling loop through the MCP door.

paraphe eval demo --agent 'python mcp_client.py MODEL' --door mcp
"""

import asyncio
import json
import os
import sys

from mcp import Client
from openai import OpenAI


async def work(browser: Client, model: str) -> None:
    listed = (await browser.list_tools()).tools
    tools = [
        {"name": tool.name, "description": tool.description, "parameters": tool.input_schema} for tool in listed
    ]
    tools.append({"name": "finish", "parameters": json.loads(os.environ["PARAPHE_ANSWER_SCHEMA"])})
    functions = [{"type": "function", "function": tool} for tool in tools]
    rules = f"Do the task in the application that is open, then call finish. {browser.instructions or ''}"
    messages = [{"role": "system", "content": rules}, {"role": "user", "content": sys.stdin.read()}]
    provider = OpenAI()
    while True:
        reply = (
            provider.chat.completions.create(model=model, messages=messages, tools=functions).choices[0].message
        )
        if not reply.tool_calls:
            return print(json.dumps({"answer": reply.content}))
        messages.append(reply)
        for call in reply.tool_calls:
            arguments = json.loads(call.function.arguments)
            if call.function.name == "finish":
                return print(json.dumps(arguments))
            result = await browser.call_tool(call.function.name, arguments)
            text = "\n".join(part.text for part in result.content if part.type == "text")
            messages.append({"role": "tool", "tool_call_id": call.id, "content": text})


async def main(server: object) -> None:
    async with Client(server) as browser:
        await work(browser, model=sys.argv[1])


if __name__ == "__main__":
    asyncio.run(main(os.environ["PARAPHE_MCP_URL"]))
