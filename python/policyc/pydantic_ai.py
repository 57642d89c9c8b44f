"""The adapter for Pydantic AI."""

from __future__ import annotations

import functools
import sys
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from . import _wording as wording
from ._arguments import as_declared, undeclared
from ._extras import check_versions, needs
from ._guard import Call, Guard, Options, Part, StandIn, UnguardedToolError, stand_in
from ._policy import Path
from ._results import ERRORS, OBJECTS, Objects, RedactedError, differ

with needs("pydantic-ai"):
    check_versions("pydantic-ai")
    from pydantic_ai import Agent, RunContext, ToolDefinition
    from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
    from pydantic_ai.exceptions import (
        ApprovalRequired,
        CallDeferred,
        ModelRetry,
        SkipToolExecution,
        ToolFailed,
        ToolFailedError,
        ToolRetryError,
    )
    from pydantic_ai.messages import ModelResponse, ToolCallPart, ToolReturn, is_multi_modal_content
    from pydantic_ai.models import ModelRequestContext
    from pydantic_ai.toolsets import PrefixedToolset, RenamedToolset, WrapperToolset

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["PolicyCapability", "RedactedError", "UnguardedToolError"]

_HOST = "pydantic-ai"
_CONTENT = Objects(is_binary=is_multi_modal_content)
# A provider defines these native tools, and the program runs them; a search for tools runs none.
_RUN_HERE = ("memory", "computer", "tool_search")


@dataclass
class _Execution:
    """What the hooks of one call tell each other."""

    call: Call
    has_started: bool = False
    has_failed: bool = False


class _Capability(AbstractCapability[Any]):
    def __init__(self, guard: Guard) -> None:
        super().__init__()
        self._guard = guard
        self._execution: ContextVar[_Execution] = ContextVar("policyc_execution")

    def __eq__(self, other: object) -> bool:
        return self is other

    def __hash__(self) -> int:
        return id(self)

    @classmethod
    def get_serialization_name(cls) -> str | None:
        return None

    def get_ordering(self) -> CapabilityOrdering:
        # It sees what other capabilities rewrote.
        return CapabilityOrdering(position="innermost")

    async def prepare_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        offered = request_context.model_request_parameters
        for native in offered.native_tools:
            if native.kind not in _RUN_HERE:
                self._guard.refuse_unguarded(native.kind)
        for tool in offered.function_tools:
            if tool.kind == "external":
                self._guard.refuse_unguarded(tool.name, "runs outside the agent")
        return request_context

    async def wrap_tool_execute(
        self,
        ctx: RunContext[Any],
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: dict[str, Any],
        handler: Callable[[dict[str, Any]], Awaitable[Any]],
    ) -> Any:
        """Applies the `after` rules. No other hook sees each of the ways in which a tool can fail."""
        response, _ = _in_history(ctx, call)
        execution = _Execution(
            self._guard.call(
                ctx,
                _mcp_name(ctx, call.tool_name) or call.tool_name,
                None,
                id=call.tool_call_id,
                place=response.timestamp.timestamp() if response else ctx.run_id,
                session=ctx.conversation_id,
                agent=ctx.agent.name if ctx.agent else None,
            )
        )
        token = self._execution.set(execution)
        try:
            with self._guard.running(execution.call):
                output = await handler(args)
        except (ApprovalRequired, CallDeferred, SkipToolExecution):
            raise
        except Exception as error:
            output, execution.has_failed = _Raised(error), True
        finally:
            self._execution.reset(token)
        if execution.has_started:
            output = await self._reviewed(execution, output)
        if isinstance(output, _Raised):
            raise output.error
        return output

    async def before_tool_execute(
        self, ctx: RunContext[Any], *, call: ToolCallPart, tool_def: ToolDefinition, args: dict[str, Any]
    ) -> dict[str, Any]:
        execution = self._execution.get()
        is_mcp = execution.call.tool != call.tool_name
        own = replace(execution.call, args=args) if is_mcp else _with_arguments(execution.call, args, tool_def)
        # Asking a remote workspace starts it, so a tool that has no use for a folder does not.
        if own.cwd is None and not is_mcp and ctx.workspace.attached and args.keys() & {"path", "command"}:
            own = replace(own, cwd=await ctx.workspace.working_dir())
        execution.call = own
        decision = await self._guard.abefore(own)
        # The tool that started a child would not expect it to pause.
        must_ask = decision.verdict == "approve" and not self._guard.is_inherited
        if must_ask and not ctx.tool_call_approved:
            self._guard.ask(own, decision)
            raise ApprovalRequired(wording.reason(decision, own.tool, own.args))
        if must_ask:
            if _is_overridden(ctx, call) or self._guard.questions.were_about_another(own):
                raise ToolFailed(wording.approved_another(decision))
        elif (stop := stand_in(decision)) is not None:
            raise ToolFailed(stop.text) if stop.is_error else SkipToolExecution(stop.value)
        execution.has_started = True
        return args

    async def on_tool_execute_error(self, ctx: RunContext[Any], *, error: Exception, **_: Any) -> Any:
        """Another capability may turn the error into a result."""
        self._execution.get().has_failed = True
        raise error

    async def _reviewed(self, execution: _Execution, output: Any) -> Any:
        parts, rebuild = _error_parts(output.error) if isinstance(output, _Raised) else _result_parts(output)
        values = await self._guard.aafter(execution.call, parts, is_error=execution.has_failed)
        if isinstance(values, StandIn):
            return _Raised(ToolFailed(values.text))
        is_unchanged = all(new is old for new, (_, old) in zip(values, parts, strict=True))
        return output if is_unchanged else rebuild(*values)


class PolicyCapability(_Capability):
    """Enforces a policy on an agent's tool calls: `Agent(…, capabilities=[PolicyCapability("agent.policy")])`.

    `policy` is a file or a built-in pack, in place of the user's and the project's layers. A function among the options
    gets the `RunContext`.
    """

    def __init__(self, policy: Path | None = None, **options: Unpack[Options]) -> None:
        super().__init__(Guard(_HOST, policy, options))

    def close(self) -> None:
        """Ends the policy's process. Later calls are blocked."""
        self._guard.close()


@dataclass
class _Raised:
    error: Exception


def _result_parts(result: Any) -> tuple[list[Part], Callable[..., Any]]:
    if not isinstance(result, ToolReturn):
        return [(_CONTENT, result)], lambda value: value
    names = ["return_value", *(name for name in ("content", "metadata") if getattr(result, name) is not None)]
    parts: list[Part] = [(_CONTENT, getattr(result, name)) for name in names]
    return parts, lambda *values: replace(result, **dict(zip(names, values, strict=True)))


def _error_parts(error: Exception) -> tuple[list[Part], Callable[..., Any]]:
    """The errors that the framework shows to the model keep their type."""
    if isinstance(error, ToolFailed | ModelRetry):
        kind = ToolFailed if isinstance(error, ToolFailed) else ModelRetry
        return [(OBJECTS, error.message)], lambda message: _Raised(kind(wording.as_text(message)))
    if not isinstance(error, ToolFailedError | ToolRetryError):
        return [(ERRORS, error)], _Raised
    part: Any = error.tool_failed if isinstance(error, ToolFailedError) else error.tool_retry

    def rebuild(content: Any) -> _Raised:
        part.content, error.args, error.__cause__, error.__context__ = content, (wording.as_text(content),), None, None
        return _Raised(error)

    return [(_CONTENT, part.content)], rebuild


def _with_arguments(call: Call, args: dict[str, Any], tool: ToolDefinition) -> Call:
    """They are validated, and so coerced and with their defaults. A tool's one model is spread, as in its schema."""
    schema, given = tool.parameters_json_schema, OBJECTS.view(args)
    properties = schema.get("properties", {})
    match list(args.items()):
        case [(name, value)] if isinstance(given[name], dict) and (
            name not in properties or _spreads(value, properties)
        ):
            return replace(call, args=given[name])
    # A parameter with an alias has another name in the schema.
    if schema.get("additionalProperties") is False:
        return replace(call, args=given)
    return replace(call, args=as_declared(given, schema), fault=undeclared(given, schema))


def _spreads(value: Any, properties: dict[str, Any]) -> bool:
    return not isinstance(value, dict) and OBJECTS.view(value).keys() == properties.keys()


def _in_history(ctx: RunContext[Any], call: ToolCallPart) -> tuple[ModelResponse | None, ToolCallPart | None]:
    """Where the model made the call. One that a tool makes, as in code mode, is in no message."""
    for message in reversed(ctx.messages):
        if isinstance(message, ModelResponse):
            for part in message.tool_calls:
                if part.tool_call_id == call.tool_call_id:
                    return message, part
    return None, None


def _is_overridden(ctx: RunContext[Any], call: ToolCallPart) -> bool:
    _, asked = _in_history(ctx, call)
    return asked is not None and differ(OBJECTS.view(asked.args_as_dict()), OBJECTS.view(call.args_as_dict()))


def _mcp_name(ctx: RunContext[Any], name: str) -> str | None:
    """`mcp__SERVER__TOOL`, with the toolset's `id` or else the server's own name, whatever renamed the tool."""
    # A program that has not imported it has no such toolset, and may lack the packages for it.
    mcp = sys.modules.get("pydantic_ai.mcp")
    tool: Any = ((ctx.tool_manager and ctx.tool_manager.tools) or {}).get(name)
    if mcp is None or tool is None:
        return None
    while hasattr(tool, "source_tool"):
        tool = tool.source_tool
    name, toolset = tool.tool_def.name, tool.toolset
    while isinstance(toolset, WrapperToolset):
        if isinstance(toolset, PrefixedToolset):
            name = name.removeprefix(f"{toolset.prefix}_")
        elif isinstance(toolset, RenamedToolset):
            name = toolset.name_map.get(name, name)
        toolset = toolset.wrapped
    if not isinstance(toolset, mcp.MCPToolset):
        return None
    server = toolset.id or getattr(getattr(toolset, "server_info", None), "name", None)
    return f"mcp__{server}__{name}" if server else None


def _guard_children() -> None:
    """Each way to run an agent goes through `iter`."""
    start = Agent.iter

    @functools.wraps(start)
    def guarded(agent: Agent[Any, Any], *prompt: Any, **options: Any) -> Any:
        if (guard := Guard.inherited(_HOST)) is not None:
            given, held = list(options.get("capabilities") or ()), list[object]()
            for capability in (agent.root_capability, *given):
                if isinstance(capability, AbstractCapability):
                    capability.apply(held.append)
            if not any(isinstance(capability, _Capability) for capability in held):
                options["capabilities"] = [*given, _Capability(guard)]
        return start(agent, *prompt, **options)

    Agent.iter = guarded  # type: ignore[method-assign, assignment]


with needs("pydantic-ai"):
    _guard_children()
