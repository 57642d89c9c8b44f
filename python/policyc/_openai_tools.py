"""Guarded copies of the OpenAI Agents SDK's tools.

Each kind of tool has a `needs_approval` and something that runs it. A call is decided in the first, so that the SDK can
pause the run, and enforced in the second, since the SDK skips the first for a call that it holds an approval for.
"""

from __future__ import annotations

import copy
import inspect
import json
from collections.abc import Awaitable, Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any

from agents.agent_tool_state import get_agent_tool_state_scope, peek_agent_tool_run_result
from agents.items import ItemHelpers
from agents.run_internal.tool_execution import normalize_apply_patch_result, normalize_shell_output
from agents.tool import maybe_invoke_function_tool_failure_error_function, set_function_tool_failure_error_function
from agents.tool_context import ToolContext
from agents.util._approvals import evaluate_function_tool_approval, evaluate_needs_approval_setting

from agents import (
    ApplyPatchOperation,
    ApplyPatchResult,
    ApplyPatchTool,
    CustomTool,
    FunctionTool,
    RunContextWrapper,
    ShellCommandOutput,
    ShellCommandRequest,
    ShellResult,
    ShellTool,
    ToolGuardrailFunctionOutput,
    ToolOutputGuardrail,
    ToolOutputGuardrailData,
    ToolOutputText,
)

from . import _wording as wording
from ._arguments import as_declared, undeclared
from ._decision import Decision
from ._guard import Call, Guard, Part, StandIn, stand_in
from ._results import ERRORS, OBJECTS, UNSEEN, Blocks

_MAX_REMEMBERED = 10_000
_HEADERS = {"create_file": "Add File", "update_file": "Update File", "delete_file": "Delete File"}


class Stopped(Exception):
    """Its text is for the model."""


class _Verbatim(str):
    """The policy's text in place of a function's result. It need not fit the function's output schema."""


@dataclass
class _Attempt:
    """What is known of a tool's output, and how it is put back together from its parts."""

    parts: list[Part]
    rebuild: Callable[..., Any] = lambda value: value
    is_error: bool = False
    is_paused: bool = False


# Where a function's error handler notes that it was called.
_ERRORS: ContextVar[list[Exception]] = ContextVar("policyc_errors")


@dataclass
class Gate:
    """Guards the tools of one agent. Its tables, by session and id, are shared with the gates of other agents."""

    guard: Guard
    agent: str = ""
    turn: str = ""
    """Tells calls with one id apart, for a gate that shares no tables."""
    fresh: dict[tuple[str, str], tuple[Call, Decision]] = field(default_factory=dict)
    """Decisions on their way from `needs_approval` to the tool, which spares the log a second record."""
    uses: dict[tuple[str, str], int] = field(default_factory=dict)
    """How many calls with an id have ended. Nothing else tells a later run's call with that id from a retry."""

    def function(self, tool: FunctionTool) -> FunctionTool:
        async def note_error(run: RunContextWrapper[Any], error: Exception) -> Any:
            _ERRORS.get().append(error)
            return await maybe_invoke_function_tool_failure_error_function(function_tool=tool, context=run, error=error)

        inner = set_function_tool_failure_error_function(copy.copy(tool), note_error)

        def call(run: RunContextWrapper[Any], args: Any, id: str) -> Call:
            if (mcp := tool._mcp_tool_binding) is not None:
                return self._call(run, f"mcp__{mcp[0]}__{mcp[1]}", args, id)
            schema = tool.params_json_schema
            # Only `function_tool` has a function behind it whose parameters are known.
            fault = None if hasattr(tool, "__wrapped__") else undeclared(args, schema)
            return replace(self._call(run, tool.name, as_declared(args, schema), id), fault=fault)

        async def needs_approval(run: RunContextWrapper[Any], args: dict[str, Any], id: str) -> bool:
            async def own() -> bool:
                return (await evaluate_function_tool_approval(tool, run, json.dumps(args), id)).outcome != "invoke"

            return await self._must_ask(call(run, args, id), own)

        async def invoke(run: ToolContext[Any], arguments: str) -> Any:
            async def attempt() -> _Attempt:
                errors: list[Exception] = []
                token = _ERRORS.set(errors)
                try:
                    output = await inner.on_invoke_tool(run, arguments)
                finally:
                    _ERRORS.reset(token)
                return replace(_function_output(output), is_error=bool(errors), is_paused=_is_paused(run))

            try:
                args = json.loads(arguments.strip() or "{}")
            except ValueError:
                return _Verbatim("policyc blocked this call: its arguments are not JSON")
            output = await self._run(run, tool.qualified_name, call(run, args, run.tool_call_id), attempt)
            if not isinstance(output, StandIn):
                return output
            # A program that calls the tool needs a response in the schema's shape.
            is_for_program = getattr(getattr(run.tool_call, "caller", None), "type", None) == "program"
            return output.text if is_for_program and not output.is_error else _Verbatim(output.text)

        guarded = copy.copy(tool)
        guarded.needs_approval, guarded.on_invoke_tool = needs_approval, invoke
        if tool.output_json_schema is not None:
            guarded.tool_output_guardrails = [*(tool.tool_output_guardrails or []), _PAST_THE_SCHEMA]
        return guarded

    def custom(self, tool: CustomTool) -> CustomTool:
        def call(run: RunContextWrapper[Any], text: str, id: str) -> Call:
            # A sandbox's `apply_patch` also takes its operations as JSON.
            if hasattr(tool, "parse_custom_input"):
                return self._call(run, "apply_patch", _patch(lambda: tool.parse_custom_input(text)), id)
            return self._call(run, tool.name, {"input": text}, id)

        async def needs_approval(run: RunContextWrapper[Any], text: str, id: str) -> bool:
            return await self._must_ask(call(run, text, id), _own(tool.runtime_needs_approval(), run, text, id))

        async def invoke(run: ToolContext[Any], text: str) -> Any:
            async def attempt() -> _Attempt:
                return _Attempt([(OBJECTS, str(await _result(tool.on_invoke_tool(run, text))))])

            output = await self._run(run, tool.name, call(run, text, run.tool_call_id), attempt)
            return output.text if isinstance(output, StandIn) else output

        guarded = copy.copy(tool)
        vars(guarded).update(on_invoke_tool=invoke, runtime_needs_approval=lambda: needs_approval)
        return guarded

    def shell(self, tool: ShellTool) -> ShellTool:
        def call(run: RunContextWrapper[Any], action: Any, id: str) -> Call:
            return self._call(run, "shell", {"commands": action.commands}, id)

        async def needs_approval(run: RunContextWrapper[Any], action: Any, id: str) -> bool:
            return await self._must_ask(call(run, action, id), _own(tool.needs_approval, run, action, id))

        async def execute(request: ShellCommandRequest) -> Any:
            async def attempt() -> _Attempt:
                assert tool.executor is not None
                return _shell_output(await _result(tool.executor(request)))

            run, data = request.ctx_wrapper, request.data
            return _or_raise(await self._run(run, tool.name, call(run, data.action, data.call_id), attempt))

        guarded = copy.copy(tool)
        guarded.needs_approval, guarded.executor = needs_approval, execute
        return guarded

    def patch(self, tool: ApplyPatchTool) -> ApplyPatchTool:
        """The SDK hands over a call's operations one by one, so each is a call to the policy."""

        def call(run: Any, operation: ApplyPatchOperation, id: str) -> Call:
            # Not by `uses`, which moves between a call's operations.
            args, place = _patch(lambda: [operation]), f"{self.agent}{self.turn}:{operation.path}"
            return self.guard.call(run, "apply_patch", args, id=id, place=place, agent=self.agent)

        async def needs_approval(run: RunContextWrapper[Any], operation: ApplyPatchOperation, id: str) -> bool:
            return await self._must_ask(call(run, operation, id), _own(tool.needs_approval, run, operation, id))

        async def apply(operation: ApplyPatchOperation) -> Any:
            async def attempt() -> _Attempt:
                returned = await _result(getattr(tool.editor, operation.type)(operation))
                result = normalize_apply_patch_result(returned) or ApplyPatchResult()
                parts: list[Part] = [(OBJECTS, result.output or "")]
                return _Attempt(parts, lambda text: replace(result, output=text), result.status == "failed")

            run = operation.ctx_wrapper
            assert run is not None
            return _or_raise(await self._run(run, tool.name, call(run, operation, operation.call_id or ""), attempt))

        guarded = copy.copy(tool)
        guarded.needs_approval, guarded.editor = needs_approval, _Editor(apply)
        return guarded

    def _call(self, run: RunContextWrapper[Any], tool: str, args: Any, id: str) -> Call:
        uses = self.uses.get((self.guard.session(run), id), 0)
        return self.guard.call(run, tool, args, id=id, place=f"{self.agent}{self.turn}:{uses}", agent=self.agent)

    async def _must_ask(self, call: Call, own: Callable[[], Awaitable[bool]]) -> bool:
        decision = await self.guard.abefore(call)
        if self._can_ask(decision):
            self.guard.ask(call, decision)
        # Nobody is asked about a call that will not run.
        elif not (decision and await own()):
            _remember(self.fresh, call, (call, decision))
            return False
        self.fresh.pop((call.session, call.model_id), None)
        return True

    async def _run(
        self, run: RunContextWrapper[Any], name: str, call: Call, attempt: Callable[[], Awaitable[_Attempt]]
    ) -> Any:
        """The tool's output as the model may see it, or a `StandIn`."""
        if (stop := await self._stop(run, name, call)) is not None:
            self._end(call)
            return stop
        try:
            with self.guard.running(call):
                done = await attempt()
        except Exception as error:
            done = _Attempt([(ERRORS, error)], _raise, is_error=True)
        if done.is_paused:
            return None
        self._end(call)
        values = await self.guard.aafter(call, done.parts, is_error=done.is_error)
        return values if isinstance(values, StandIn) else done.rebuild(*values)

    async def _stop(self, run: RunContextWrapper[Any], name: str, call: Call) -> StandIn | None:
        decided, decision = self.fresh.pop((call.session, call.model_id), (None, None))
        if decision is None or decided != call:
            decision = await self.guard.abefore(call)
        if not self._can_ask(decision):
            return stand_in(decision)
        # The SDK lets a call that it asked about get here only with a "yes".
        if self.guard.questions.about(call) or _has_own_approval(run, name, call.model_id):
            return None
        return StandIn(wording.approved_another(decision))

    def _can_ask(self, decision: Decision) -> bool:
        """The function that started a child would not expect it to pause."""
        return decision.verdict == "approve" and not self.guard.is_inherited

    def _end(self, call: Call) -> None:
        _remember(self.uses, call, self.uses.pop((call.session, call.model_id), 0) + 1)


def _remember(table: dict[tuple[str, str], Any], call: Call, value: Any) -> None:
    table[call.session, call.model_id] = value
    if len(table) > _MAX_REMEMBERED:
        table.pop(next(iter(table)), None)


class _Editor:
    def __init__(self, apply: Callable[[ApplyPatchOperation], Awaitable[Any]]) -> None:
        self._apply = apply

    def create_file(self, operation: ApplyPatchOperation) -> Awaitable[Any]:
        return self._apply(operation)

    update_file = delete_file = create_file


def _past_the_schema(data: ToolOutputGuardrailData) -> ToolGuardrailFunctionOutput:
    if isinstance(data.output, _Verbatim):
        return ToolGuardrailFunctionOutput.reject_content(str(data.output))
    return ToolGuardrailFunctionOutput.allow()


_PAST_THE_SCHEMA: ToolOutputGuardrail[Any] = ToolOutputGuardrail(_past_the_schema, name="policyc")


def _own(setting: Any, *arguments: Any) -> Callable[[], Awaitable[bool]]:
    return lambda: evaluate_needs_approval_setting(setting, *arguments)


async def _result(returned: Any) -> Any:
    return await returned if inspect.isawaitable(returned) else returned


def _or_raise(output: Any) -> Any:
    """The shell and patch tools report a failure only for an exception."""
    if isinstance(output, StandIn) and output.is_error:
        raise Stopped(output.text)
    return output.text if isinstance(output, StandIn) else output


def _raise(error: Exception) -> Any:
    raise error


def _has_own_approval(run: RunContextWrapper[Any], tool: str, id: str) -> bool:
    """`always_approve` covers each later call of the tool, whatever its arguments, and so one with any id."""
    return run.is_tool_approved(tool, id) is True and run.is_tool_approved(tool, f"not {id}") is not True


def _is_paused(run: ToolContext[Any]) -> bool:
    """An agent that runs as a tool returns when it needs an approval, and is called again with the answer."""
    if run.tool_call is None:
        return False
    nested = peek_agent_tool_run_result(run.tool_call, scope_id=get_agent_tool_state_scope(run))
    return bool(getattr(nested, "interruptions", None))


def _patch(operations: Callable[[], Sequence[ApplyPatchOperation]]) -> dict[str, str]:
    """The operations as patch text. It is empty if they cannot be written so, and an empty patch is blocked."""
    lines = []
    try:
        for operation in operations():
            paths = [operation.path, *([operation.move_to] if operation.move_to else [])]
            if any([path.strip()] != path.splitlines() for path in paths):
                return {"patch": ""}
            lines += [
                f"*** {header}: {path}"
                for header, path in zip((_HEADERS[operation.type], "Move to"), paths, strict=False)
            ]
            lines += [line for line in (operation.diff or "").split("\n") if line.startswith(("+", "-", "@"))]
    except ValueError:
        return {"patch": ""}
    return {"patch": "\n".join(["*** Begin Patch", *lines, "*** End Patch"])}


def _read(block: Any) -> Any:
    return block.text if isinstance(block, ToolOutputText) else UNSEEN


def _text_block(value: Any) -> ToolOutputText:
    return ToolOutputText(text=wording.as_text(value))


_CONTENT = Blocks(_read, lambda _, value: _text_block(value), _text_block)


def _function_output(output: Any) -> _Attempt:
    items = output if isinstance(output, list | tuple) else [output]
    blocks = [ItemHelpers._maybe_get_output_as_structured_function_output(item) for item in items]
    if blocks and all(blocks):
        return _Attempt([(_CONTENT, blocks)], lambda new: output if new is blocks else new)
    if _is_json(output):
        return _Attempt([(OBJECTS, output)])
    # The model gets `str(output)`, which may show more than the object's members do.
    text = str(output)

    def rebuild(new: Any, new_text: str) -> Any:
        if new is not output:
            return wording.as_text(OBJECTS.view(new))
        return output if new_text is text else new_text

    return _Attempt([(OBJECTS, output), (OBJECTS, text)], rebuild)


def _is_json(value: Any) -> bool:
    if isinstance(value, dict | list):
        return all(map(_is_json, value.values() if isinstance(value, dict) else value))
    return value is None or isinstance(value, str | int | float)


def _shell_output(result: Any) -> _Attempt:
    """Rules see each command's `stdout`, `stderr` and `exit_code`: as one object, or a list if there are several."""
    if not isinstance(result, ShellResult):
        return _Attempt([(OBJECTS, str(result))])
    outputs = [normalize_shell_output(entry) for entry in result.output]
    has_failed = any(output.exit_code or output.status == "timeout" for output in outputs)
    return _Attempt([(_SHELL, outputs)], lambda new: replace(result, output=new), has_failed)


_SHELL = Blocks(
    read=lambda output: {"stdout": output.stdout, "stderr": output.stderr, "exit_code": output.exit_code},
    write=lambda output, new: replace(
        output, **{key: wording.as_text(new.get(key, "")) for key in ("stdout", "stderr")}
    ),
    text_block=ShellCommandOutput,
)
