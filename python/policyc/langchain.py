"""The adapter for LangChain's `create_agent` and for LangGraph's `ToolNode`."""

from __future__ import annotations

import asyncio
import math
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from . import _wording as wording
from ._decision import Decision
from ._extras import needs
from ._guard import Call, Guard, Options, StandIn, UnguardedToolError, as_declared, stand_in
from ._policy import Path
from ._questions import is_yes
from ._results import RedactedError

with needs("langchain"):
    from langchain.agents.middleware import AgentMiddleware, ModelRequest
    from langchain_core.messages import ToolCall
    from langchain_core.runnables import RunnableConfig, ensure_config
    from langchain_core.tools import BaseTool
    from langgraph.errors import GraphBubbleUp, GraphInterrupt
    from langgraph.prebuilt.tool_node import ToolCallRequest, ToolNode
    from langgraph.types import interrupt
    from pydantic import BaseModel

    from ._langchain_output import Output, as_message

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["PolicyMiddleware", "RedactedError", "UnguardedToolError"]

_HOST = "langchain"
# A provider defines these types of tool, and the program runs them; a search for tools runs none.
_RUN_HERE = ("function", "custom", "bash_", "text_editor_", "memory_", "computer", "apply_patch", "tool_search")

_Handler = Callable[[ToolCallRequest], Any]
_AsyncHandler = Callable[[ToolCallRequest], Awaitable[Any]]
_Settled = tuple[Call, StandIn | None]
# What a tool node has settled before it starts its tools, by the identity of each `ToolCall`.
_BATCH: ContextVar[Mapping[int, _Settled]] = ContextVar("policyc_batch")
# The runtime of the call that a guard has let through, and that call as it was decided.
_DECIDED: ContextVar[tuple[object, ToolCall | None]] = ContextVar("policyc_decided", default=(None, None))


class PolicyMiddleware(AgentMiddleware[Any, Any, Any]):
    """Enforces a policy on an agent's tool calls: `create_agent(…, middleware=[…, PolicyMiddleware("agent.policy")])`.

    It goes last, so that it sees what other middleware rewrote, and they see only what it redacted. `policy` is a file
    or a built-in pack, in place of the user's and the project's layers. A function among the options gets the run's
    `RunnableConfig`.
    """

    def __init__(self, policy: Path | None = None, **options: Unpack[Options]) -> None:
        super().__init__()
        self._guard = Guard(_HOST, policy, options)

    def tool_node(self, tools: Sequence[BaseTool | Callable[..., Any]], **options: Any) -> ToolNode:
        """A guarded `ToolNode` for a graph of your own. The options are `ToolNode`'s."""
        return _GuardedToolNode(self._guard, tools, **options)

    def close(self) -> None:
        """Ends the policy's process. Later calls are blocked."""
        self._guard.close()

    def wrap_tool_call(self, request: ToolCallRequest, handler: _Handler) -> Any:
        return _enforce(self._guard, request, handler)

    async def awrap_tool_call(self, request: ToolCallRequest, handler: _AsyncHandler) -> Any:
        return await _aenforce(self._guard, request, handler)

    def wrap_model_call(self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Any]) -> Any:
        self._refuse_provider_tools(request)
        return handler(request)

    async def awrap_model_call(self, request: ModelRequest[Any], handler: Callable[..., Awaitable[Any]]) -> Any:
        self._refuse_provider_tools(request)
        return await handler(request)

    def _refuse_provider_tools(self, request: ModelRequest[Any]) -> None:
        for tool in request.tools:
            if isinstance(tool, dict) and not {"input_schema", "parameters", "properties"} & tool.keys():
                # Gemini's have no type, only a key.
                kind = str(tool.get("type") or next(iter(tool), ""))
                if not kind.startswith(_RUN_HERE):
                    self._guard.refuse_unguarded(tool.get("name", kind))


class _GuardedToolNode(ToolNode):
    """Settles all calls of a message before it starts any.

    They share one task, which LangGraph replays whole after an interrupt and whose answers it hands out by order of
    arrival. Asking from inside a call would run its siblings twice, and could give it the answer of another.
    """

    def __init__(self, guard: Guard, tools: Sequence[BaseTool | Callable[..., Any]], **options: Any) -> None:
        def run(request: ToolCallRequest, handler: _Handler) -> Any:
            return _run(guard, _BATCH.get()[id(request.tool_call)], request, handler)

        async def arun(request: ToolCallRequest, handler: _AsyncHandler) -> Any:
            return await _arun(guard, _BATCH.get()[id(request.tool_call)], request, handler)

        super().__init__(tools, wrap_tool_call=run, awrap_tool_call=arun, **options)
        self._guard = guard

    def invoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        calls = self._calls(input, config)
        with self._settled(calls, [self._guard.before(call) for call in calls.values()], config):
            return super().invoke(input, config, **kwargs)

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        calls = self._calls(input, config)
        with self._settled(calls, [await self._guard.abefore(call) for call in calls.values()], config):
            return await super().ainvoke(input, config, **kwargs)

    def _calls(self, input: Any, config: RunnableConfig | None) -> dict[int, Call]:
        asked, _ = self._parse_input(input)
        return {
            id(it): _call(self._guard, ensure_config(config), it, self.tools_by_name.get(it["name"]), index)
            for index, it in enumerate(asked)
        }

    @contextmanager
    def _settled(self, calls: dict[int, Call], decisions: list[Decision], config: Any) -> Iterator[None]:
        settled = _settle(
            self._guard, list(zip(calls.values(), decisions, strict=True)), _can_ask(ensure_config(config))
        )
        token = _BATCH.set(dict(zip(calls, settled, strict=True)))
        try:
            yield
        finally:
            _BATCH.reset(token)


def _enforce(guard: Guard, request: ToolCallRequest, handler: _Handler) -> Any:
    call = _call(guard, request.runtime.config, request.tool_call, request.tool)
    if _is_for_lasting_shell(request):
        call = _in_shells_folder(call, request)
    (settled,) = _settle(guard, [(call, guard.before(call))], _can_ask_alone(request))
    return _run(guard, settled, request, handler)


async def _aenforce(guard: Guard, request: ToolCallRequest, handler: _AsyncHandler) -> Any:
    call = _call(guard, request.runtime.config, request.tool_call, request.tool)
    if _is_for_lasting_shell(request):
        call = await asyncio.to_thread(_in_shells_folder, call, request)
    (settled,) = _settle(guard, [(call, await guard.abefore(call))], _can_ask_alone(request))
    return await _arun(guard, settled, request, handler)


def _call(guard: Guard, config: RunnableConfig, asked: ToolCall, tool: BaseTool | None, index: int = 0) -> Call:
    name, args = asked["name"], asked["args"]
    if tool is not None and (server := _mcp_server(tool)):
        name = f"mcp__{server}__{name}"
    elif tool is not None:
        args = as_declared(args, _schema(tool))
    settings = config.get("configurable", {})
    return guard.call(
        config,
        name,
        args,
        id=asked["id"] or "",
        place=f"{settings.get('checkpoint_ns', '')}:{index}",
        session=settings.get("thread_id"),
        agent=config.get("metadata", {}).get("lc_agent_name"),
        # That of the community's file tools.
        cwd=getattr(tool, "root_dir", None),
    )


def _is_for_lasting_shell(request: ToolCallRequest) -> bool:
    module = getattr(getattr(request.tool, "func", None), "__module__", None)
    return module == "langchain.agents.middleware.shell_tool" and bool(request.tool_call["args"].get("command"))


def _in_shells_folder(call: Call, request: ToolCallRequest) -> Call:
    """`ShellToolMiddleware` keeps one shell, so a `cd` holds for later calls. The project stays where it began."""
    tool: Any = request.tool
    folder = tool.func(runtime=request.runtime, command="command pwd").text.rstrip("\n").rpartition("\n")[2]
    workspace = request.runtime.state["shell_session_resources"].session._workspace
    return replace(call, cwd=folder if folder.startswith("/") else workspace, project=call.cwd or workspace)


def _mcp_server(tool: BaseTool) -> Any:
    found: Any = tool.metadata
    for key in ("mcp", "server", "name"):
        found = found.get(key) if isinstance(found, Mapping) else None
    return found


def _schema(tool: BaseTool) -> Mapping[str, Any]:
    """Empty where the arguments cannot be told: a plain `Tool` takes its one input under any name."""
    model = tool.args_schema
    if isinstance(model, dict):
        return model
    if not (isinstance(model, type) and issubclass(model, BaseModel)):
        return {} if type(tool).__name__ == "Tool" else {"properties": tool.args}
    has_aliases = any(field.validation_alias for field in model.model_fields.values())
    return {"properties": tool.args, "additionalProperties": has_aliases or model.model_config.get("extra") == "allow"}


def _can_ask(config: RunnableConfig) -> bool:
    """Without a checkpointer, an interrupt ends the run for good."""
    return config.get("configurable", {}).get("__pregel_checkpointer") is not None


def _can_ask_alone(request: ToolCallRequest) -> bool:
    """`create_agent` gives each call a task of its own. A plain `ToolNode` does not: see `_GuardedToolNode`."""
    config = request.runtime.config
    return _can_ask(config) and "__pregel_push" in config.get("metadata", {}).get("langgraph_path", ())


def _settle(guard: Guard, decided: Sequence[tuple[Call, Decision]], can_ask: bool) -> list[_Settled]:
    """Asks about each call that needs it. On a replay the earlier questions come first, since answers go by order."""
    stops = [stand_in(decision) for _, decision in decided]
    earlier = [guard.questions.about(call) for call, _ in decided]
    for index, question in sorted(enumerate(earlier), key=lambda it: it[1].order if it[1] else math.inf):
        call, decision = decided[index]
        if can_ask and (question or decision.verdict == "approve"):
            refusal = _ask(guard, call, question.decision if question else decision)
            # A "no" holds even if the policy would no longer ask, and a "yes" lifts no block.
            if decision.verdict in ("allow", "approve"):
                stops[index] = refusal
    return [(call, stop) for (call, _), stop in zip(decided, stops, strict=True)]


def _ask(guard: Guard, call: Call, decision: Decision) -> StandIn | None:
    """Interrupts as `HumanInTheLoopMiddleware` does, so that what answers that one can answer this."""
    reason = wording.reason(decision, call.tool, call.args)
    action = {"name": call.tool, "args": call.args, "description": reason["message"]}
    review = {"action_name": call.tool, "allowed_decisions": ["approve", "reject"]}
    try:
        answer = interrupt({**reason, "action_requests": [action], "review_configs": [review]})
    except GraphInterrupt:
        guard.ask(call, decision)
        raise
    if guard.questions.were_about_another(call):
        return StandIn(wording.approved_another(decision))
    match answer:
        case {"decisions": [{"type": "approve"}]} | {"type": "approve"}:
            return None
        case {"decisions": [{"message": str(message)}]} | {"message": str(message)}:
            return StandIn(f"{wording.declined(decision)} | Their reason: {message}")
    return None if is_yes(answer) else StandIn(wording.declined(decision))


def _run(guard: Guard, settled: _Settled, request: ToolCallRequest, handler: _Handler) -> Any:
    call, stop = settled
    if stop is not None:
        return as_message(stop, request.tool_call)
    try:
        with _running(guard, call, request):
            output = Output(handler(request), request.tool_call)
    except GraphBubbleUp:
        raise
    except Exception as error:
        output = Output(error, request.tool_call)
    return output.deliver(guard.after(call, output.parts, is_error=output.is_error))


async def _arun(guard: Guard, settled: _Settled, request: ToolCallRequest, handler: _AsyncHandler) -> Any:
    call, stop = settled
    if stop is not None:
        return as_message(stop, request.tool_call)
    try:
        with _running(guard, call, request):
            output = Output(await handler(request), request.tool_call)
    except GraphBubbleUp:
        raise
    except Exception as error:
        output = Output(error, request.tool_call)
    return output.deliver(await guard.aafter(call, output.parts, is_error=output.is_error))


@contextmanager
def _running(guard: Guard, call: Call, request: ToolCallRequest) -> Iterator[None]:
    token = _DECIDED.set((request.runtime, {**request.tool_call, "args": dict(request.tool_call["args"])}))
    try:
        with guard.running(call):
            yield
    finally:
        _DECIDED.reset(token)


def _guard_children() -> None:
    """Wraps the step next to the tool. It also meets a call that later middleware has rewritten."""
    execute, aexecute = ToolNode._execute_tool_sync, ToolNode._execute_tool_async

    def inherited(request: ToolCallRequest) -> Guard | None:
        runtime, decided = _DECIDED.get()
        return None if request.runtime is runtime and request.tool_call == decided else Guard.inherited(_HOST)

    def guarded(node: ToolNode, request: ToolCallRequest, *rest: Any) -> Any:
        if (guard := inherited(request)) is None:
            return execute(node, request, *rest)
        return _enforce(guard, request, lambda it: execute(node, it, *rest))

    async def aguarded(node: ToolNode, request: ToolCallRequest, *rest: Any) -> Any:
        if (guard := inherited(request)) is None:
            return await aexecute(node, request, *rest)
        return await _aenforce(guard, request, lambda it: aexecute(node, it, *rest))

    ToolNode._execute_tool_sync, ToolNode._execute_tool_async = guarded, aguarded  # type: ignore[method-assign, assignment]


_guard_children()
