"""Serves a door's tools over MCP. The SDK takes a second to import, so import this module only when it is needed."""

from base64 import b64encode
from collections.abc import Awaitable, Callable
from importlib.metadata import version
from typing import Any

from mcp import types
from mcp.server import Server

from paraphe.contracts.doors import Toolbox, ToolResult
from paraphe.contracts.events import Call
from paraphe.service.errors import ParapheError


def mcp_server(toolbox: Toolbox, run: Callable[[Call], Awaitable[ToolResult]]) -> Server[Any]:
    """Returns an MCP server that lists the toolbox's tools, and passes each call to `run`."""

    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=list(map(types.Tool.model_validate, toolbox.tools)))

    async def call_tool(_: object, asked: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            result = await run(Call(name=asked.name, args=asked.arguments or {}))
        except ParapheError as error:
            result = ToolResult(text=str(error), is_error=True)
        content: list[types.ContentBlock] = [types.TextContent(text=result.text)]
        if result.image:
            content.append(types.ImageContent(data=b64encode(result.image).decode(), mime_type="image/png"))
        return types.CallToolResult(content=content, is_error=result.is_error)

    return Server(
        "paraphe",
        version=version("paraphe"),
        instructions=toolbox.instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
