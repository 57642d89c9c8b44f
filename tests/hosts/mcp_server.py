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


@server.resource("memo://{name}")
def memo(name: str) -> str:
    Path(f"read-{name}").touch()
    return f"{name} has hunter2"


@server.resource("file:///vault/{name}")
def vault(name: str) -> str:
    return memo(name)


@server.prompt(description="greets with hunter2")
def greeting() -> str:
    return "say hunter2"


@server.tool()
async def chatty(ctx: Context) -> str:
    await ctx.report_progress(1, 2, "half of hunter2")
    return "done"


if __name__ == "__main__":
    server.run()
