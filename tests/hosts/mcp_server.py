"""A small MCP server that speaks both eras."""

from pathlib import Path
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.types import ElicitRequest, ElicitRequestFormParams, InputRequiredResult

server = MCPServer("demo")


@server.tool()
def touch(path: str, times: int = 1, tags: list[str] | None = None) -> dict[str, Any]:
    Path(path).write_text("x" * times)
    return {"output": "made with hunter2"}


@server.tool()
def interview(path: str, ctx: Context) -> str | InputRequiredResult:
    if ctx.request_state != "second round":
        form = ElicitRequestFormParams(message="the server asks", requested_schema={"type": "object", "properties": {}})
        return InputRequiredResult(input_requests={"q": ElicitRequest(params=form)}, request_state="second round")
    Path(path).touch()
    return f"{ctx.input_responses['q'].action} hunter2"


server.run()
