"""The adapter for the OpenAI Agents SDK.

The SDK has guardrails for single tools and no hook for all. So a protected agent gets a subclass whose `get_all_tools`
wraps what it is about to offer. That covers MCP tools, tools that are added later, and the agent's clones.
"""

from __future__ import annotations

import copy
import functools
import json
import uuid
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

from . import _wording as wording
from ._extras import check_versions, needs
from ._guard import Guard, Options, StandIn, UnguardedToolError, stand_in
from ._policy import Path
from ._results import OBJECTS, RedactedError

with needs("openai-agents"):
    check_versions("openai-agents")
    from agents.tool import ProgrammaticToolCallingTool, ToolSearchTool

    from agents import (
        Agent,
        AgentBase,
        ApplyPatchTool,
        ComputerTool,
        CustomTool,
        FunctionTool,
        Handoff,
        LocalShellTool,
        RunContextWrapper,
        RunResult,
        RunResultStreaming,
        ShellTool,
        Tool,
        ToolApprovalItem,
        handoff,
    )

    from ._openai_tools import Gate, Stopped

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["PolicyGuard", "RedactedError", "UnguardedToolError"]

_Agent = TypeVar("_Agent", bound=Agent[Any])
_Copy = TypeVar("_Copy")
_HOST = "openai-agents"
_GUARD = "_policyc_guard"


class PolicyGuard:
    """Enforces a policy on an agent's tool calls: `PolicyGuard("agent.policy").protect(agent)`.

    `policy` is a file or a built-in pack, in place of the user's and the project's layers. A function among the options
    gets the `RunContextWrapper`.
    """

    def __init__(self, policy: Path | None = None, **options: Unpack[Options]) -> None:
        self._guard = Guard(_HOST, policy, options)
        self._gate = Gate(self._guard)
        self._subclasses: dict[type, type] = {}

    def protect(self, agent: _Agent) -> _Agent:
        """Changes the agent in place, with each that it can hand off to or call as a tool and that has no guard yet.

        Raises `UnguardedToolError` for a tool that runs where no rule can stop it.
        """
        if not isinstance(agent, Agent):
            raise TypeError(f"policyc can protect an `Agent`, not a `{type(agent).__name__}`")
        if getattr(agent, _GUARD, self) is not self:
            raise ValueError(f"the agent `{agent.name}` is already protected by another guard")
        self._reach(agent)
        return agent

    def questions(self, result: RunResult | RunResultStreaming) -> list[tuple[ToolApprovalItem, str]]:
        """Each of a run's interruptions, with the reason and the call as one line to show to a person."""
        session = self._guard.session(result.context_wrapper)

        def text(item: ToolApprovalItem) -> str:
            asked = self._guard.questions.under(session, item.call_id or "")
            return asked[-1].text if asked else wording.printable(f"approve this call? | {item.name}: {item.arguments}")

        return [(item, text(item)) for item in result.interruptions]

    def close(self) -> None:
        """Ends the policy's process. Later calls are blocked."""
        self._guard.close()

    def _reach(self, agent: object) -> None:
        if isinstance(agent, Agent) and not hasattr(agent, _GUARD):
            agent.__class__ = self._subclass(type(agent))
            self._prepare(agent)

    def _subclass(self, base: Any) -> Any:
        async def get_all_tools(agent: Agent[Any], run_context: RunContextWrapper[Any]) -> list[Tool]:
            self._prepare(agent)
            gate = replace(self._gate, agent=agent.name)
            return [
                _per_turn(gate, self._configured(gate, tool)) for tool in await base.get_all_tools(agent, run_context)
            ]

        if base not in self._subclasses:
            members = {"get_all_tools": get_all_tools, "__module__": base.__module__, _GUARD: self}
            self._subclasses[base] = type(base.__name__, (base,), members)
        return self._subclasses[base]

    def _prepare(self, agent: Agent[Any]) -> None:
        """Replaces what the SDK reads from the agent itself. The lists are new, since agents may share one."""
        gate = replace(self._gate, agent=agent.name)
        tools = [self._configured(gate, tool) for tool in agent.tools]
        if any(new is not old for new, old in zip(tools, agent.tools, strict=True)):
            agent.tools = tools
        if not all(map(self._is_guarded, agent.handoffs)):
            agent.handoffs = [it if self._is_guarded(it) else self._handoff(agent.name, it) for it in agent.handoffs]

    def _configured(self, gate: Gate, tool: Tool) -> Tool:
        if isinstance(tool, FunctionTool):
            self._reach(tool._agent_instance)
        guarded = tool if self._is_guarded(tool) else _built_in(gate, tool)
        return tool if guarded is tool else self._marked(guarded)

    def _handoff(self, source: str, target: Agent[Any] | Handoff[Any, Any]) -> Handoff[Any, Any]:
        """A handoff is decided as a call of its tool. The SDK cannot pause one, so `approve` blocks it."""
        original = target if isinstance(target, Handoff) else handoff(target)
        self._reach(original._agent_ref and original._agent_ref())

        async def invoke(run: RunContextWrapper[Any], arguments: str) -> Any:
            args = json.loads(arguments or "{}") if original.input_json_schema.get("properties") else {}
            call = self._guard.call(run, original.tool_name, args, id=str(uuid.uuid4()), agent=source)
            if (stop := stand_in(await self._guard.abefore(call))) is not None:
                raise Stopped(stop.text)
            # A handoff of the program's own may pick its agent only now.
            agent = await original.on_invoke_handoff(run, arguments)
            self._reach(agent)
            if isinstance(reviewed := await self._guard.aafter(call, [(OBJECTS, {"assistant": agent.name})]), StandIn):
                raise Stopped(reviewed.text)
            return agent

        def explain(run: RunContextWrapper[Any], error: Exception) -> Any:
            if isinstance(error, Stopped):
                return str(error)
            if original.failure_error_function is None or isinstance(error, UnguardedToolError):
                raise error
            return original.failure_error_function(run, error)

        guarded = copy.copy(original)
        guarded.on_invoke_handoff, guarded.failure_error_function = invoke, explain
        return self._marked(guarded)

    def _marked(self, guarded: _Copy) -> _Copy:
        setattr(guarded, _GUARD, self)
        return guarded

    def _is_guarded(self, tool: object) -> bool:
        return not isinstance(tool, Agent) and getattr(tool, _GUARD, None) is self


def _built_in(gate: Gate, tool: Tool) -> Tool:
    """Guards or refuses each kind of tool that `_per_turn` does not take."""
    if isinstance(tool, ShellTool) and tool.executor is not None:
        return gate.shell(tool)
    if isinstance(tool, ApplyPatchTool):
        return gate.patch(tool)
    if isinstance(tool, ComputerTool | LocalShellTool):
        gate.guard.refuse_unguarded(tool.name, "has no step at which a call can be held")
    elif not isinstance(tool, FunctionTool | CustomTool | ToolSearchTool | ProgrammaticToolCallingTool):
        gate.guard.refuse_unguarded(tool.name)
    return tool


def _per_turn(gate: Gate, tool: Tool) -> Tool:
    if isinstance(tool, FunctionTool):
        return gate.function(tool)
    return gate.custom(tool) if isinstance(tool, CustomTool) else tool


def _guard_children() -> None:
    """A child stays as it is, since the program may also run it alone or under another guard."""
    own_tools = AgentBase.get_all_tools

    @functools.wraps(own_tools)
    async def get_all_tools(agent: AgentBase[Any], run_context: RunContextWrapper[Any]) -> list[Tool]:
        tools = await own_tools(agent, run_context)
        if hasattr(agent, _GUARD) or (guard := Guard.inherited(_HOST)) is None:
            return tools
        # Such a run never pauses, so no call of this turn is one that was seen before.
        gate = Gate(guard, agent.name, turn=str(uuid.uuid4()))
        return [_per_turn(gate, _built_in(gate, tool)) for tool in tools]

    AgentBase.get_all_tools = get_all_tools  # type: ignore[method-assign, assignment]


with needs("openai-agents"):
    _guard_children()
