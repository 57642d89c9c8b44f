"""Each real framework behind one interface, with a scripted model that notes what it is told."""

import ast
import asyncio
import itertools
import json
from contextlib import suppress
from pathlib import Path

import pydantic_ai
from agents.testing.model import ModelStep, ScriptedModel, assistant_message, function_call
from langchain.agents import create_agent
from langchain.agents.middleware import wrap_tool_call
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart, ToolReturnPart
from pydantic_ai.models.function import DeltaToolCall, FunctionModel

import agents
from policyc.langchain import PolicyMiddleware, RedactedError
from policyc.openai_agents import PolicyGuard
from policyc.pydantic_ai import PolicyCapability

SERVER = str(Path(__file__).parents[1] / "mcp_server.py")
IDS = (f"call_{number}" for number in itertools.count())


def touch(path: str) -> dict:
    """Adds a line to a marker file."""
    with Path(path).open("a") as marker:
        marker.write("ran\n")
    if "crash" in path:
        raise OSError("no room for hunter2")
    return {"output": "made with hunter2 from seed"}


def runs(marker):
    return len(Path(marker).read_text().splitlines()) if Path(marker).exists() else 0


def parsed(told):
    """The frameworks show an object as JSON or as Python."""
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError):
            return parse(told)
    return told


class Driver:
    """`call` has the model make some calls at once. `questions` is what the run then waits for; `answer` goes on.

    Without a policy, the agent has no guard. `events` is what a streamed run has yielded.
    """

    def __init__(self, policy, mode="sync", functions=(touch,), **options):
        self.policy, self.mode, self.functions, self.options, self.events = policy, mode, functions, options, []
        self.script, self.heard, self.failed, self.questions = [], {}, {}, []
        self.restart()

    def call(self, *calls, session="chat", id=None):
        """A call is a marker to touch, or a tool and its arguments."""
        calls = [("touch", {"path": call}) if isinstance(call, str) else call for call in calls]
        self.script, self.heard = [(id or next(IDS), *call) for call in calls], {}
        self.ids, self.session = [id for id, *_ in self.script], session
        self.start()
        return self.told

    @property
    def told(self):
        return [parsed(self.heard.get(id)) for id in self.ids]

    def by_mode(self, sync, run, streamed):
        chosen = {"async": run, "streamed": streamed}.get(self.mode)
        return (lambda *arguments, **how: asyncio.run(chosen(*arguments, **how))) if chosen else sync

    def next_calls(self):
        calls, self.script = self.script, []
        return calls

    def answer_all(self, is_welcome):
        """Returns the questions."""
        asked = []
        while self.questions:
            asked += self.questions
            self.answer(*map(is_welcome, self.questions))
        return asked


class Chat(BaseChatModel):
    driver: object

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **_):
        return self

    def _generate(self, messages, *_, **__):
        for message in itertools.takewhile(lambda it: not isinstance(it, AIMessage), reversed(messages)):
            if isinstance(message, ToolMessage):
                self.driver.heard[message.tool_call_id] = message.content
                self.driver.failed[message.tool_call_id] = message.status == "error"
        calls = [{"id": id, "name": name, "args": args} for id, name, args in self.driver.next_calls()]
        return ChatResult(generations=[ChatGeneration(message=AIMessage("done", tool_calls=calls))])


class LangChain(Driver):
    host = "langchain"

    def __init__(self, *arguments, middleware=(), has_checkpointer=True, **options):
        self.middleware, self.checkpointer = middleware, InMemorySaver() if has_checkpointer else None
        super().__init__(*arguments, **options)

    def restart(self):
        """As in a new process."""
        self.guard = self.policy and PolicyMiddleware(self.policy, **self.options)
        self.agent = self.build()

    def model(self):
        return Chat(driver=self)

    def build(self):
        def shown(request, error):
            return ToolMessage(str(error), tool_call_id=request.tool_call["id"], status="error")

        def show_errors(request, handler):
            try:
                return handler(request)
            except (OSError, RedactedError) as error:
                return shown(request, error)

        async def ashow_errors(request, handler):
            try:
                return await handler(request)
            except (OSError, RedactedError) as error:
                return shown(request, error)

        showing = wrap_tool_call(show_errors if self.mode == "sync" else ashow_errors)
        model, middleware = self.model(), list(filter(None, [showing, *self.middleware, self.guard]))
        return create_agent(model, self.functions, middleware=middleware, checkpointer=self.checkpointer, name="helper")

    @property
    def config(self):
        return {"configurable": {"thread_id": self.session}}

    def start(self):
        self.run({"messages": [("user", "go")]})

    def answer(self, *answers):
        self.run(Command(resume={it.id: answer for it, answer in zip(self.interrupts, answers, strict=True)}))

    def run(self, given):
        async def streamed(*arguments):
            interrupts = []
            async for kind, event in self.agent.astream(*arguments, stream_mode=["updates", "messages"]):
                self.events.append(event)
                interrupts += event.get("__interrupt__", []) if kind == "updates" else []
            return {"__interrupt__": interrupts}

        self.result = self.by_mode(self.agent.invoke, self.agent.ainvoke, streamed)(given, self.config)
        self.interrupts = self.result.get("__interrupt__", [])
        self.questions = [it.value["message"] for it in self.interrupts]


class LangGraph(LangChain):
    def build(self):
        graph = StateGraph(MessagesState)
        graph.add_node("model", lambda state: {"messages": [self.model().invoke(state["messages"])]})
        node = self.guard.tool_node if self.guard else ToolNode
        graph.add_node("tools", node(self.functions, handle_tool_errors=(OSError, RedactedError)))
        graph.add_edge(START, "model").add_conditional_edges("model", tools_condition).add_edge("tools", "model")
        return graph.compile(self.checkpointer).with_config(metadata={"lc_agent_name": "helper"})


class OpenAI(Driver):
    host = "openai-agents"

    def restart(self):
        self.agent = agents.Agent("helper", model=self.model(), tools=[as_openai_tool(it) for it in self.functions])
        if self.policy:
            self.guard = PolicyGuard(self.policy, **{"session": lambda run: run.context["chat"], **self.options})
            self.guard.protect(self.agent)

    def model(self):
        def respond(request):
            for item in request.input:
                if item.get("type", "").endswith("_output"):
                    self.heard[item["call_id"]] = item.get("output")
            # A call that is no function's is given as the item itself.
            calls = [
                function_call(name, args, call_id=id) if name else {**args, "call_id": id}
                for id, name, args in self.next_calls()
            ]
            return ModelStep(output=calls or [assistant_message("done")])

        return ScriptedModel([ModelStep.respond(respond) for _ in range(30)])

    def start(self):
        self.run("go", context={"chat": self.session})

    def answer(self, *answers, **how):
        state = asyncio.run(agents.RunState.from_string(self.agent, self.result.to_state().to_string()))
        for item, answer in zip(state.get_interruptions(), answers, strict=True):
            state.approve(item, **how) if answer else state.reject(item)
        self.run(state)

    def run(self, given, **how):
        async def streamed(*arguments, **how):
            result = agents.Runner.run_streamed(*arguments, **how)
            self.events += [it.item.raw_item async for it in result.stream_events() if hasattr(it, "item")]
            return result

        self.result = self.by_mode(agents.Runner.run_sync, agents.Runner.run, streamed)(self.agent, given, **how)
        self.questions = [text for _, text in self.guard.questions(self.result)] if self.result.interruptions else []


def as_openai_tool(tool):
    if not callable(tool):
        return tool
    return agents.function_tool(tool, failure_error_function=lambda _, error: str(error), strict_mode=False)


class ShowErrors(pydantic_ai.capabilities.AbstractCapability):
    async def on_tool_execute_error(self, ctx, *, error, **_):
        return str(error)


class Pydantic(Driver):
    host = "pydantic-ai"

    def __init__(self, *arguments, capabilities=None, toolsets=(), **options):
        self.capabilities, self.toolsets = [ShowErrors()] if capabilities is None else capabilities, toolsets
        super().__init__(*arguments, **options)

    def model(self):
        def respond(messages, _):
            for part in messages[-1].parts:
                if isinstance(part, ToolReturnPart):
                    self.heard[part.tool_call_id] = part.model_response_str(wrap_if_error=False)
                    self.failed[part.tool_call_id] = part.outcome != "success"
            self.request = messages[-1]
            calls = [ToolCallPart(name, args, id) for id, name, args in self.next_calls()]
            return ModelResponse(calls or [TextPart("done")])

        async def stream(*arguments):
            calls = enumerate(respond(*arguments).tool_calls)
            deltas = {
                n: DeltaToolCall(it.tool_name, json.dumps(it.args), tool_call_id=it.tool_call_id) for n, it in calls
            }
            yield deltas or "done"

        return FunctionModel(respond, stream_function=stream)

    def restart(self):
        self.guard = self.policy and PolicyCapability(self.policy, **self.options)
        self.agent = pydantic_ai.Agent(
            self.model(),
            name="helper",
            tools=self.functions,
            toolsets=self.toolsets,
            capabilities=[self.guard, *self.capabilities] if self.guard else self.capabilities,
            output_type=[str, pydantic_ai.DeferredToolRequests],
        )

    def start(self):
        self.run("go", conversation_id=self.session)

    def answer(self, *answers):
        approvals = {it.tool_call_id: answer for it, answer in zip(self.result.output.approvals, answers, strict=True)}
        history = pydantic_ai.ModelMessagesTypeAdapter.validate_json(self.result.all_messages_json())
        self.run(message_history=history, deferred_tool_results=pydantic_ai.DeferredToolResults(approvals=approvals))

    def run(self, *prompt, **how):
        async def streamed(*prompt, **how):
            async with self.agent.run_stream_events(*prompt, **how) as events:
                self.events += [event async for event in events]
            return self.events.pop().result

        self.result = self.by_mode(self.agent.run_sync, self.agent.run, streamed)(*prompt, **how)
        waiting = self.result.output
        asked = [] if isinstance(waiting, str) else waiting.approvals
        self.questions = [waiting.metadata.get(it.tool_call_id, {}).get("message") for it in asked]


DRIVERS = [LangChain, LangGraph, OpenAI, Pydantic]
