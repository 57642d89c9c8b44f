"""The adapter for LangChain's `create_agent` and for LangGraph's `ToolNode`."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ._arguments import as_declared, undeclared
from ._extras import check_versions, needs
from ._guard import Call, Guard, Options, UnguardedToolError
from ._policy import Path
from ._results import RedactedError

with needs("langchain"):
    check_versions("langchain")
    from langchain.agents.middleware import AgentMiddleware, ModelRequest
    from langchain_core.messages import ToolCall
    from langchain_core.runnables import RunnableConfig, ensure_config
    from langchain_core.tools import BaseTool
    from langgraph.errors import GraphBubbleUp
    from langgraph.prebuilt.tool_node import ToolCallRequest, ToolNode
    from pydantic import BaseModel

    from ._langchain_output import Output, as_message
    from ._langchain_questions import Answers, Settled, asettle, can_ask, settle

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["PolicyMiddleware", "RedactedError", "UnguardedToolError"]

_HOST = "langchain"
# A provider defines these types of tool, and the program runs them; a search for tools runs none.
_RUN_HERE = ("function", "custom", "bash_", "text_editor_", "memory_", "computer", "apply_patch", "tool_search")

_Handler = Callable[[ToolCallRequest], Any]
_AsyncHandler = Callable[[ToolCallRequest], Awaitable[Any]]
# What a tool node has settled before it starts its tools, by the identity of each `ToolCall`.
_BATCH: ContextVar[Mapping[int, Settled]] = ContextVar("policyc_batch")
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
        config = ensure_config(config)
        calls = self._calls(input, config)
        with _batch(calls, settle(self._guard, list(calls.values()), config, {} if can_ask(config) else None)):
            return super().invoke(input, config, **kwargs)

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        config = ensure_config(config)
        calls = self._calls(input, config)
        with _batch(calls, await asettle(self._guard, list(calls.values()), config, {} if can_ask(config) else None)):
            return await super().ainvoke(input, config, **kwargs)

    def _calls(self, input: Any, config: RunnableConfig) -> dict[int, Call]:
        asked, _ = self._parse_input(input)
        return {
            id(it): _call(self._guard, config, it, self.tools_by_name.get(it["name"]), index)
            for index, it in enumerate(asked)
        }


@contextmanager
def _batch(calls: Mapping[int, Call], settled: Sequence[Settled]) -> Iterator[None]:
    token = _BATCH.set(dict(zip(calls, settled, strict=True)))
    try:
        yield
    finally:
        _BATCH.reset(token)


def _enforce(guard: Guard, request: ToolCallRequest, handler: _Handler) -> Any:
    call = _call(guard, request.runtime.config, request.tool_call, request.tool)
    if _is_for_lasting_shell(request):
        call = _in_shells_folder(call, request)
    (settled,) = settle(guard, [call], request.runtime.config, _answers(request))
    return _run(guard, settled, request, handler)


async def _aenforce(guard: Guard, request: ToolCallRequest, handler: _AsyncHandler) -> Any:
    call = _call(guard, request.runtime.config, request.tool_call, request.tool)
    if _is_for_lasting_shell(request):
        call = await asyncio.to_thread(_in_shells_folder, call, request)
    (settled,) = await asettle(guard, [call], request.runtime.config, _answers(request))
    return await _arun(guard, settled, request, handler)


def _call(guard: Guard, config: RunnableConfig, asked: ToolCall, tool: BaseTool | None, index: int = 0) -> Call:
    name, args, fault = asked["name"], asked["args"], None
    if tool is not None and (server := _mcp_server(tool)):
        name = f"mcp__{server}__{name}"
    elif tool is not None:
        # Nothing checks the arguments against a schema that is given as JSON.
        fault = undeclared(args, tool.args_schema) if isinstance(tool.args_schema, dict) else None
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
        fault=fault,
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
    is_open = has_aliases or model.model_config.get("extra") == "allow"
    shown: Any = tool.tool_call_schema
    return {**shown.model_json_schema(), "properties": tool.args, "additionalProperties": is_open}


def _answers(request: ToolCallRequest) -> Answers | None:
    """`create_agent` gives each call a task of its own. A plain `ToolNode` does not: see `_GuardedToolNode`."""
    config = request.runtime.config
    if not (can_ask(config) and "__pregel_push" in config.get("metadata", {}).get("langgraph_path", ())):
        return None
    # The runtime is all that the tries of a call share.
    answers: Answers = vars(request.runtime).setdefault("_policyc_answers", {})
    return answers


def _run(guard: Guard, settled: Settled, request: ToolCallRequest, handler: _Handler) -> Any:
    call, stop = settled
    if stop is not None:
        return as_message(stop, request.tool_call)
    try:
        with _running(guard, call, request):
            output = Output(handler(request), request)
    except GraphBubbleUp:
        raise
    except Exception as error:
        output = Output(error, request)
    return output.deliver(guard.after(call, output.parts, is_error=output.is_error))


async def _arun(guard: Guard, settled: Settled, request: ToolCallRequest, handler: _AsyncHandler) -> Any:
    call, stop = settled
    if stop is not None:
        return as_message(stop, request.tool_call)
    try:
        with _running(guard, call, request):
            output = Output(await handler(request), request)
    except GraphBubbleUp:
        raise
    except Exception as error:
        output = Output(error, request)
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


with needs("langchain"):
    _guard_children()
