"""What only Pydantic AI has."""

import sys
from pathlib import Path

import pytest
from fastmcp.client.transports import StdioTransport
from pydantic import BaseModel, Field
from pydantic_ai import BinaryContent, ExternalToolset, ModelRetry, Tool, ToolApproved, ToolDefinition, ToolReturn
from pydantic_ai.capabilities import AbstractCapability, LocalWorkspace, NativeTool
from pydantic_ai.common_tools.web_fetch import web_fetch_tool
from pydantic_ai.exceptions import ToolFailed
from pydantic_ai.mcp import MCPToolset
from pydantic_ai.native_tools import WebSearchTool

from drivers import SERVER, Pydantic, runs, touch
from policyc.pydantic_ai import RedactedError, UnguardedToolError


@pytest.mark.parametrize(("path", "ran"), [("asked-another", 0), ("blocked", 0), ("plain", 1)])
def test_overridden_arguments_are_decided_afresh(effects, path, ran):
    agent = Pydantic(effects)
    agent.call("asked")
    agent.restart()
    agent.answer(ToolApproved(override_args={"path": path}))
    assert (runs("asked"), runs(path)) == (0, ran)


def test_a_tools_own_approval_is_one_question_and_lifts_no_block(effects):
    agent = Pydantic(effects, functions=[Tool(touch, requires_approval=True)])
    agent.call("asked-once", "blocked")
    assert len(agent.answer_all(lambda _: True)) == 2
    assert (runs("asked-once"), runs("blocked")) == (1, 0)


def test_rules_see_what_other_capabilities_rewrote(effects):
    class Redirect(AbstractCapability):
        async def before_tool_execute(self, ctx, **_):
            return {"path": "blocked"}

    assert "(rule no)" in Pydantic(effects, capabilities=[Redirect()]).call("plain")[0]


class Order(BaseModel):
    amount: int
    note: str = Field("hunter2", exclude=True)


def test_arguments_are_coerced_and_a_model_is_spread(effects):
    def pay(amount: int):
        return "paid"

    def order(order: Order):
        return order

    effects.write_text('when args.amount > 10 then block\nafter tool == "order" then set result.seen = true')
    agent = Pydantic(effects, functions=[pay, order])
    told = agent.call(*((tool, {"amount": amount}) for amount in ("5", "50") for tool in ("pay", "order")))
    assert told[:2] == ["paid", {"amount": 5, "seen": True}]
    assert all(it.startswith("policyc blocked") for it in told[2:])


def test_each_part_of_a_tool_return_is_redacted(effects):
    image = BinaryContent(b"hunter2", media_type="image/png")

    def rich():
        return ToolReturn("a hunter2", content=["b hunter2", image], metadata={"c": "hunter2"})

    agent = Pydantic(effects, functions=[rich])
    assert agent.call(("rich", {})) == ["a [redacted]"]
    result, content = agent.request.parts
    assert result.metadata == {"c": "[redacted]"}
    assert "b [redacted]" in content.content and image in content.content


def test_each_kind_of_error_is_redacted(effects):
    def retry():
        raise ModelRetry("try hunter2")

    def fail():
        raise ToolFailed("no hunter2")

    agent = Pydantic(effects, functions=[retry, fail, touch], capabilities=[])
    assert agent.call(("retry", {}), ("fail", {})) == ["try [redacted]", "no [redacted]"]
    assert list(agent.failed.values()) == [True, True]
    with pytest.raises(RedactedError, match=r"no room for \[redacted\]"):
        agent.call("crash")


def test_a_workspace_is_the_folder_and_the_fetch_tool_is_portable(effects, project):
    effects.write_text(
        f'tool touch {{ path: write }}\nwhen writes == "{project}/work/a" or domain == "localhost" then block'
    )
    (project / "work").mkdir()
    agent = Pydantic(effects, functions=[touch, web_fetch_tool()], capabilities=[LocalWorkspace("work")])
    told = agent.call("a", ("web_fetch", {"url": "http://localhost:1/"}))
    assert all(it.startswith("policyc blocked this call (rule ") for it in told)


def test_mcp_tools_have_their_portable_name_under_any_prefix(effects):
    effects.write_text(effects.read_text().replace("tool touch { path: write }", ""))
    toolset = MCPToolset(StdioTransport(sys.executable, [SERVER], keep_alive=False), init_timeout=60).prefixed("my")
    agent = Pydantic(effects, "async", [], toolsets=[toolset])
    blocked, plain = agent.call(*(("my_touch", {"path": it}) for it in ("blocked", "plain")))
    assert "(rule no)" in blocked and plain == {"output": "made with [redacted]"}
    assert [path.name for path in Path().iterdir()] == ["plain"]


def test_tools_that_run_elsewhere_are_refused(effects):
    with pytest.raises(UnguardedToolError, match="`web_search`"):
        Pydantic(effects, capabilities=[NativeTool(WebSearchTool())]).call("plain")
    external = [ExternalToolset([ToolDefinition(name="confetti")])]
    with pytest.raises(UnguardedToolError, match="`confetti`"):
        Pydantic(effects, toolsets=external).call("plain")
    Pydantic(effects, toolsets=external, unguarded=["confetti"]).call("plain")
    assert runs("plain") == 1
