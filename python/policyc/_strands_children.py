"""Extends a plugin's hooks to every agent that runs inside a tool of its own agent.

Strands hands no plugin on. Its own sub-agent tools pass the parent's interventions, but `use_agent`, `workflow`,
`Agent.as_tool` and a program's own tools pass nothing, and there is no hook for all agents. So while a guarded agent's
tool runs, the context names its `Parent`, and `HookRegistry.get_callbacks_for` is wrapped to add that parent's hooks
for any agent without a plugin of its own. Outside such a tool, the wrapper adds nothing.

The context is OpenTelemetry's, which Strands carries into threads and thread pools; a `ContextVar` would end there.
"""

from __future__ import annotations

import functools
import weakref
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from opentelemetry import context
from strands.hooks import AfterToolCallEvent, BeforeToolCallEvent, HookRegistry
from strands.middleware import ExecuteToolContext, ExecuteToolStage, MiddlewareNext

if TYPE_CHECKING:
    from strands import Agent

_PARENT = context.create_key("policyc-parent")
# The tools from these modules pass a child's interrupt on to their own caller. Others would drop it.
_RELAYS_INTERRUPTS = ("strands.vended_tools.", "strands.agent.")
_guarded: weakref.WeakSet[HookRegistry] = weakref.WeakSet()


@dataclass(frozen=True)
class Parent:
    """The nearest guarded agent above a child."""

    before: Callable[[BeforeToolCallEvent, Parent], None]
    after: Callable[[AfterToolCallEvent, Parent], None]
    session: str
    can_ask: bool
    """Whether an interrupt would reach whoever called that agent."""


def guard_children(
    agent: Agent,
    before: Callable[[BeforeToolCallEvent, Parent], None],
    after: Callable[[AfterToolCallEvent, Parent], None],
) -> None:
    _wrap_hook_registry()
    _guarded.add(agent.hooks)

    def as_parent(call: ExecuteToolContext, proceed: MiddlewareNext[Any, Any]) -> AsyncGenerator[Any, None]:
        return _within(Parent(before, after, call.agent.session_id, _relays_interrupts(call.tool)), proceed(call))

    agent.add_middleware(ExecuteToolStage, as_parent)


def _relays_interrupts(tool: object) -> bool:
    return str(getattr(tool, "__module__", "")).startswith(_RELAYS_INTERRUPTS)


async def _within(parent: Parent, events: AsyncGenerator[Any, None]) -> AsyncGenerator[Any, None]:
    """Sets the context only while the tool runs, and not while the code that reads its events does."""
    inside = context.set_value(_PARENT, parent)

    async def resume(step: Awaitable[Any]) -> Any:
        nonlocal inside
        token = context.attach(inside)
        try:
            return await step
        finally:
            inside = context.get_current()
            context.detach(token)

    try:
        while (event := await resume(anext(events, None))) is not None:
            yield event
    finally:
        await resume(events.aclose())


@functools.cache
def _wrap_hook_registry() -> None:
    own_callbacks = HookRegistry.get_callbacks_for

    @functools.wraps(own_callbacks)
    def get_callbacks_for(self: HookRegistry, event: Any) -> Generator[Any, None, None]:
        parent = context.get_value(_PARENT)
        if not isinstance(parent, Parent) or self in _guarded or _is_an_answer(event):
            yield from own_callbacks(self, event)
            return
        # Next to the tool on both sides, as in the parent.
        if isinstance(event, AfterToolCallEvent):
            yield lambda event: parent.after(event, parent)
        yield from own_callbacks(self, event)
        if isinstance(event, BeforeToolCallEvent):
            yield lambda event: parent.before(event, parent)

    HookRegistry.get_callbacks_for = get_callbacks_for  # type: ignore[method-assign]


def _is_an_answer(event: Any) -> bool:
    """Structured output, such as a `ToolSimulator`'s, comes as a call of a tool that does nothing."""
    return getattr(getattr(event, "selected_tool", None), "tool_type", None) == "structured_output"
