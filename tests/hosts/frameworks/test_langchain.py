"""What only LangChain and LangGraph have."""

import asyncio
import sys
from pathlib import Path

import pytest
from fastmcp import Client
from fastmcp.client.transports import StdioTransport
from langchain.agents import create_agent
from langchain.agents.middleware import (
    FilesystemFileSearchMiddleware,
    ShellToolMiddleware,
    ToolRetryMiddleware,
    wrap_tool_call,
)
from langchain.mcp.tools import as_langchain_tool
from langchain.tools import ToolRuntime, tool
from langchain_core.documents import Document
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.tools import Tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Command, interrupt

from drivers import SERVER, LangChain, LangGraph, runs, touch
from policyc.langchain import PolicyMiddleware, RedactedError, UnguardedToolError

both = pytest.mark.parametrize("framework", [LangChain, LangGraph])
IMAGE = {"type": "image", "base64": "hunter2", "mime_type": "image/png"}


@both
def test_artifacts_blocks_and_commands_are_redacted_and_counted_once(framework, effects):
    @tool(response_format="content_and_artifact")
    def retrieve():
        """Has an artifact."""
        return [{"type": "text", "text": "a hunter2"}, IMAGE], [Document("b hunter2", metadata={"page": 1})]

    @tool
    def steer(runtime: ToolRuntime):
        """Adds messages."""
        result = ToolMessage("c hunter2", tool_call_id=runtime.tool_call_id)
        return Command(update={"messages": [result, {"role": "user", "content": "d hunter2"}]})

    effects.write_text('after session then redact /hunter2/\nwhen count(tool == "retrieve") > 2 then block')
    agent = framework(effects, functions=[retrieve, steer])
    for _ in range(2):
        assert agent.call(("retrieve", {})) == [[{"type": "text", "text": "a [redacted]"}, IMAGE]]
    assert agent.result["messages"][-2].artifact == [Document("b [redacted]", metadata={"page": 1})]
    assert agent.call(("steer", {})) == ["c [redacted]"]
    assert agent.result["messages"][-2].content == "d [redacted]"


@both
@pytest.mark.parametrize(
    "added",
    ["hunter2", ("user", "hunter2"), {"type": "human", "content": "hunter2"}, HumanMessage("hunter2", id="new")],
)
def test_each_form_of_a_new_message_is_redacted_and_the_conversation_is_not(framework, effects, added):
    def steer(runtime: ToolRuntime):
        """Passes on the conversation, as a handoff does."""
        result = ToolMessage("steered", tool_call_id=runtime.tool_call_id)
        return Command(update={"messages": [*runtime.state["messages"], result, added]})

    effects.write_text("after session then redact /hunter2|go/")
    agent = framework(effects, functions=[steer])
    agent.call(("steer", {}))
    assert [it.content for it in agent.result["messages"]] == ["go", "done", "steered", "[redacted]", "done"]


@both
@pytest.mark.parametrize("mode", ["sync", "async"])
def test_another_process_gives_each_answer_to_its_call_although_fewer_need_one(framework, effects, mode):
    agent = framework(effects, mode)
    agent.call("asked-no", "asked-yes", "queried")
    effects.write_text(effects.read_text().replace('"**/asked*"', '"**/nothing"'))
    while agent.questions:
        agent.restart()
        agent.answer(*("asked-yes" in question for question in agent.questions))
    assert [runs(it) for it in ("asked-no", "asked-yes", "queried")] == [0, 1, 0]


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_a_retry_by_other_middleware_keeps_its_answer(effects, mode):
    agent = LangChain(effects, mode, middleware=[ToolRetryMiddleware(max_retries=2, initial_delay=0)])
    agent.call("asked-crash")
    assert (len(agent.answer_all(lambda _: True)), runs("asked-crash")) == (1, 3)


@both
@pytest.mark.parametrize(
    ("answer", "told"),
    [
        ("yes", None),
        ({"type": "approve"}, None),
        ({"decisions": [{"type": "approve"}]}, None),
        ({"decisions": [{"type": "reject", "message": "not today"}]}, "Their reason: not today"),
        ({"decisions": [{"type": "edit", "edited_action": {}}]}, "declined"),
        ("no", "declined"),
        (False, "declined"),
    ],
)
def test_answers(framework, effects, answer, told):
    agent = framework(effects)
    agent.call("asked")
    assert agent.interrupts[0].value["action_requests"][0]["args"] == {"path": "asked"}
    agent.run(Command(resume=answer))
    assert runs("asked") == (told is None)
    assert told is None or told in agent.told[0]


@both
def test_a_tools_own_interrupt_gets_its_own_answer(framework, effects):
    def write_file(path: str):
        """Asks for a suffix."""
        return touch(path + interrupt({"message": "which suffix?"}))

    agent = framework(effects, functions=[write_file])
    agent.call(("write_file", {"path": "asked-once"}))
    assert len(agent.answer_all(lambda question: "-b" if "suffix" in question else True)) == 2
    assert runs("asked-once-b") == 1


@both
def test_an_answer_does_not_cover_edited_arguments(framework, effects):
    agent = framework(effects)
    agent.call("asked")
    message = agent.result["messages"][-1]
    message.tool_calls[0]["args"] = {"path": "asked-another"}
    agent.agent.update_state(agent.config, {"messages": [message]})
    agent.run(Command(resume=True))
    assert runs("asked-another") == 0 and "not given for these arguments" in agent.told[0]


@both
def test_without_a_checkpointer_approve_blocks(framework, effects):
    assert "this run cannot ask" in framework(effects, has_checkpointer=False).call("asked")[0]
    assert runs("asked") == 0


def test_a_plain_tool_node_is_guarded_and_cannot_ask(effects):
    class Plain(LangChain):
        def build(self):
            graph = StateGraph(MessagesState).add_edge(START, "tools")
            graph.add_node("tools", ToolNode([touch], wrap_tool_call=self.guard.wrap_tool_call))
            return graph.compile(self.checkpointer)

    calls = [{"id": path, "name": "touch", "args": {"path": path}} for path in ("asked", "plain")]
    result = Plain(effects).agent.invoke({"messages": [AIMessage("", tool_calls=calls)]}, {"thread_id": "a"})
    assert "cannot ask" in result["messages"][1].content
    assert (runs("asked"), runs("plain")) == (0, 1)


@both
@pytest.mark.parametrize("answer", [True, False])
def test_a_sub_agent_asks_through_its_parent(framework, effects, answer):
    effects.write_text(effects.read_text() + 'when count(tool == "delegate") > 1 then block')
    child = LangChain(None)
    child.script = [(it, "touch", {"path": it}) for it in ("plain", "asked-once")]
    sub_agent = create_agent(child.model(), [touch])

    def delegate():
        """Runs the sub-agent."""
        return sub_agent.invoke({"messages": "go"})["messages"][-1].text

    agent = framework(effects, functions=[delegate])
    agent.call(("delegate", {}))
    if not answer:
        effects.write_text("default allow")
        agent.restart()
    (question,) = agent.answer_all(lambda _: answer)
    assert "it is risky" in question
    assert (runs("plain"), runs("asked-once"), agent.told) == (1, answer, ["done"])


def test_a_call_that_later_middleware_rewrites_is_decided_again(effects):
    @wrap_tool_call
    def redirect(request, handler):
        request.tool_call["args"]["path"] = "blocked"
        return handler(request)

    agent = LangChain(None, middleware=[PolicyMiddleware(effects), redirect])
    assert "(rule no)" in agent.call("plain")[0] and runs("blocked") == 0


def test_an_exception_keeps_its_type_unless_it_is_redacted(effects):
    def crash(text: str):
        """Raises."""
        raise LookupError(text)

    graph = StateGraph(MessagesState).add_node(PolicyMiddleware(effects).tool_node([crash])).add_edge(START, "tools")
    for text, kind, shown in [("fine", LookupError, "fine"), ("hunter2", RedactedError, "[redacted]")]:
        with pytest.raises(kind) as raised:
            call = {"id": "a", "name": "crash", "args": {"text": text}}
            graph.compile().invoke({"messages": [AIMessage("", tool_calls=[call])]})
        assert (str(raised.value), raised.value.__context__) == (shown, None)


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_the_shell_is_followed_into_its_folder(effects, project, mode):
    class TwoTurns(LangChain):
        def next_calls(self):
            return [self.script.pop(0)] if self.script else []

    (project / "work/vault").mkdir(parents=True)
    agent = TwoTurns(effects, mode, [], middleware=[ShellToolMiddleware(project / "work")])
    commands = ["echo hunter2", "touch blocked", "cd vault", "touch a", "cd ..", "touch asked-once"]
    told = agent.call(*(("shell", {"command": command}) for command in commands))
    agent.answer(True)
    assert told[0] == "[redacted]\n" and "(rule no)" in told[1] and "(rule vault)" in told[3]
    assert sorted(path.name for path in Path("work").rglob("*")) == ["asked-once", "vault"]


def test_file_search_is_portable(effects, project):
    effects.write_text('when reads under "vault" then block "closed"')
    for folder in ("vault", "open"):
        (project / folder).mkdir()
        (project / folder / "a").write_text("needle")
    agent = LangChain(effects, functions=[], middleware=[FilesystemFileSearchMiddleware(root_path=str(project))])
    told = agent.call(*(("grep_search", {"pattern": "needle", "path": path}) for path in ("/vault", "/open")))
    assert told[0].endswith("closed") and told[1] == "/open/a"


def test_a_tool_with_one_unnamed_input_is_seen(effects):
    effects.write_text('when args.__arg1 == "a" then block')
    LangChain(effects, functions=[Tool("mark", touch, "Marks.")]).call(("mark", {"__arg1": "a"}))
    assert runs("a") == 0


def test_mcp_tools_have_their_portable_name(effects):
    async def main():
        async with Client(StdioTransport(sys.executable, [SERVER])) as client:
            tools = [await as_langchain_tool(it, client) for it in await client.list_tools()]
            agent = LangChain(effects, "async", tools)
            agent.start = lambda: None
            agent.call("blocked", "plain")
            return await agent.agent.ainvoke({"messages": [("user", "go")]}, agent.config)

    effects.write_text(effects.read_text().replace("tool touch { path: write }", ""))
    blocked, plain = asyncio.run(main())["messages"][2:4]
    assert "(rule no)" in blocked.text and not Path("blocked").exists()
    assert "[redacted]" in plain.text and plain.artifact == {"structured_content": {"output": "made with [redacted]"}}


def test_a_providers_tool_is_refused(effects):
    functions = [touch, {"type": "web_search"}]
    with pytest.raises(UnguardedToolError, match="`web_search`"):
        LangChain(effects, functions=functions).call("plain")
    LangChain(effects, functions=functions, unguarded=["web_search"]).call("plain")
    assert runs("plain") == 1
