"""The tools as an MCP server, and its stdio transport."""

from typing import Any

import anyio
import anyio.to_thread
import orjson
from mcp import MCPError, types
from mcp.server import Server
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.stdio import stdio_server

from kb.base import __version__
from kb.base.encoding import well_formed
from kb.base.quick_json import to_json
from kb.base.terminal import safe
from kb.errors import KbError
from kb.mcp.edit_tools import EDIT_TOOLS
from kb.mcp.tool import WRITE_SCOPE, Tool
from kb.mcp.tools import TOOLS
from kb.wiki import Wiki

_INSTRUCTIONS = "The user's Markdown wiki. Search it before asking or guessing about their projects."


def build_server(
    wiki: Wiki, *, read_only: bool = False, writable: bool = False, structured: bool = False
) -> Server[Any]:
    """Results are text alone unless `structured`: many clients drop the text of one that has JSON too."""
    offered = (*TOOLS, *EDIT_TOOLS) if writable else TOOLS
    tools = {tool.name: tool for tool in offered if tool.effect == "reads" or not read_only}
    wiki._view.readings.serves_many = wiki._view.may_detach = True
    # A thread keeps the protocol answering while an index builds. One, since a Wiki is not thread-safe.
    one_at_a_time = anyio.CapacityLimiter(1)

    async def list_tools(_context: object, _params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[tool.described(structured) for tool in tools.values()])

    async def call_tool(_context: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        if params.name not in tools:
            raise MCPError(types.INVALID_PARAMS, f"no tool {params.name!r}. There are: {', '.join(tools)}")
        call = (wiki, tools[params.name], params.arguments or {})
        text, value, is_error = await anyio.to_thread.run_sync(_answer, *call, limiter=one_at_a_time)
        return _result(text, value if structured else None, is_error)

    return Server(
        "kb",
        version=__version__,
        instructions=_INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def serve_stdio(server: Server[Any]) -> None:
    async def serve() -> None:
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    anyio.run(serve)


def _answer(wiki: Wiki, tool: Tool, given: dict[str, Any]) -> tuple[str, dict[str, Any], bool]:
    """What the command prints, as text and under --json, and whether it failed."""
    try:
        _check_scope(tool)
        result, text = tool.function(wiki, **tool.checked(given))
        return text, result.to_dict(), False
    except KbError as error:
        failure = error
    except OSError as error:  # without the file's name, which may be a hidden page's
        failure = KbError(f"input or output: {error.strerror}. Try `kb doctor`")
    remark = "\n(No tool has --force. If it is needed, ask the user.)" if "--force" in str(failure) else ""
    return f"{failure}{remark}", {"error": str(failure), **failure.details()}, True


def _check_scope(tool: Tool) -> None:
    token = get_access_token()  # stdio has none
    if token and tool.effect != "reads" and WRITE_SCOPE not in token.scopes:
        raise KbError(f"{tool.name} needs the scope {WRITE_SCOPE}. Ask the user to reconnect and grant it")


def _result(text: str, value: dict[str, Any] | None, is_error: bool) -> types.CallToolResult:
    # A file name that is not UTF-8 cannot go on the wire as it is. The text keeps it, as escapes.
    content = types.TextContent(type="text", text=safe(text).encode("utf-8", "backslashreplace").decode())
    return types.CallToolResult(
        content=[content],
        structured_content=value and orjson.loads(well_formed(to_json(value))),
        is_error=is_error,
    )
