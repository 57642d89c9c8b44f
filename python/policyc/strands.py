"""The Strands Agents plugin, for real tools and for those of a `ToolSimulator`."""

from __future__ import annotations

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from strands.hooks import AfterToolCallEvent, BeforeToolCallEvent, HookOrder
from strands.plugins import Plugin
from strands.tools.tools import PythonAgentTool
from strands.types.tools import ToolResult, ToolResultContent, ToolUse

from . import _wording as wording
from ._decision import Decision, failure
from ._policy import Path, Policy
from ._strands_children import Parent, guard_children

if TYPE_CHECKING:
    from strands import Agent
    from strands_evals.simulation.tool_simulator import ToolSimulator

__all__ = ["PolicyPlugin"]


class PolicyPlugin(Plugin):
    """Enforces a policy on an agent's tool calls: `Agent(plugins=[PolicyPlugin("agent.policy")])`.

    It also holds for each agent that runs inside one of that agent's tools and has no `PolicyPlugin` of its own.

    Args:
        policy: A file or a built-in pack, in place of the user's and the project's layers.
        simulator: The simulator of the agent's tools. Its state is kept to what the agent was really given.
        context: What rules read as `context`.

    The other arguments are those of `policyc.Policy`.
    """

    name = "policyc"

    def __init__(
        self,
        policy: Path | None = None,
        *,
        simulator: ToolSimulator | None = None,
        context: Mapping[str, Any] | None = None,
        approvals: bool = True,
        shadow: bool = False,
        seed: int = 0,
        state: Path | None = None,
    ) -> None:
        super().__init__()
        self._policy = Policy(policy, enforce=True, approvals=approvals, shadow=shadow, seed=seed, state=state)
        self._simulation = _Simulation(simulator)
        self._context = context
        self._asked: dict[str, Decision] = {}

    def init_agent(self, agent: Agent) -> None:
        # Next to the tool on both sides: it sees what other hooks rewrote, and they see only what it redacted.
        agent.add_hook(self._before, BeforeToolCallEvent, order=HookOrder.SDK_LAST + 1)
        agent.add_hook(self._after, AfterToolCallEvent, order=HookOrder.SDK_FIRST - 1)
        guard_children(agent, self._before, self._after)

    def close(self) -> None:
        """Ends the policy's process. Later calls are blocked."""
        self._policy.close()

    def _before(self, event: BeforeToolCallEvent, parent: Parent | None = None) -> None:
        if event.cancel_tool:
            return
        use, id = event.tool_use, _call_id(event)
        decision = self._decide(event, parent)
        # The event fires again with the answer. A "no" holds even if the policy would no longer ask.
        asked = self._asked.pop(id, None)
        if decision and asked is not None:
            decision = asked
        if decision.verdict == "approve" and parent is not None and not parent.can_ask:
            event.cancel_tool = wording.unasked(decision)
        elif decision.verdict == "approve":
            self._asked[id] = decision
            answer = event.interrupt(self.name, reason=_reason(decision, event))
            del self._asked[id]
            if not (answer is True or (isinstance(answer, str) and answer.strip().lower() in ("y", "yes"))):
                event.cancel_tool = wording.declined(decision)
        elif decision.verdict == "respond":
            event.selected_tool = _StandIn(_result(use, wording.as_text(decision.response), "success"), use)
            self._simulation.add(use, decision.response)
        elif decision.verdict == "fail":
            event.selected_tool = _StandIn(_result(use, wording.refusal(decision), "error"), use)
            self._simulation.add(use, {"error": wording.refusal(decision)})
        elif decision.verdict == "block":
            event.cancel_tool = wording.refusal(decision)

    def _after(self, event: AfterToolCallEvent, parent: Parent | None = None) -> None:
        if event.cancel_message is not None or isinstance(event.selected_tool, _StandIn):
            return
        original, seen = event.result, None
        try:
            seen = _readable(original["content"])
            is_error = True if original["status"] == "error" else None
            decision = self._decide(event, parent, result=seen, is_error=is_error)
            if decision and json.dumps(decision.result) != json.dumps(seen):
                event.result = {**original, "content": _replaced(original["content"], decision.result)}
        except Exception as error:
            decision = wording.report(failure(error))
        if not decision:
            event.result = _result(event.tool_use, wording.withheld(decision), "error")
        if event.result is not original:
            given = decision.result if decision else {"error": wording.withheld(decision)}
            self._simulation.correct(event.tool_use, seen, given)

    def _decide(self, event: BeforeToolCallEvent | AfterToolCallEvent, parent: Parent | None, **more: Any) -> Decision:
        decision = self._policy.decide(
            event.tool_use["name"],
            _as_run(event),
            id=_call_id(event),
            host="strands",
            # A limit for the session must not start over in each child.
            session=event.agent.session_id if parent is None else parent.session,
            agent=event.agent.name,
            context=self._context,
            **more,
        )
        return wording.report(decision)


class _StandIn(PythonAgentTool):
    """Returns a canned result in place of the tool."""

    def __init__(self, result: ToolResult, use: ToolUse) -> None:
        def run(*_: Any, **__: Any) -> ToolResult:
            return result

        super().__init__(use["name"], {"name": use["name"], "description": "", "inputSchema": {"json": {}}}, run)


class _Simulation:
    """Keeps a simulator's memory in step with the agent's, so that later simulated answers follow from it."""

    def __init__(self, simulator: ToolSimulator | None) -> None:
        self._simulator = simulator

    def add(self, use: ToolUse, given: Any) -> None:
        if self._simulator is not None and (key := _state_key(self._simulator, use)):
            self._simulator.state_registry.cache_tool_call(use["name"], key, given, parameters=use["input"])

    def correct(self, use: ToolUse, simulated: Any, given: Any) -> None:
        if self._simulator is None or not (key := _state_key(self._simulator, use)):
            return
        records = reversed(self._simulator.get_state(key)["previous_calls"])
        response = _parsed(simulated)
        alike = [record for record in records if record["tool_name"] == use["name"] and record["response"] == response]

        # Calls run at once may have equal responses. The recorded parameters are coerced and hold the defaults.
        def agreement(record: dict[str, Any]) -> int:
            return sum(str(record["parameters"].get(name)) == str(value) for name, value in use["input"].items())

        if alike:
            max(alike, key=agreement)["response"] = _parsed(given)


def _state_key(simulator: ToolSimulator, use: ToolUse) -> str | None:
    tool = simulator._registered_tools.get(use["name"])  # It has no public way to a tool's `share_state_id`.
    return None if tool is None else tool.share_state_id or tool.name


def _parsed(value: Any) -> Any:
    with suppress(TypeError, ValueError):
        return json.loads(value)
    return value


def _call_id(event: BeforeToolCallEvent | AfterToolCallEvent) -> str:
    """The model's id with that of its message: some providers repeat ids, and a repeated id counts as a retry."""
    id = event.tool_use["toolUseId"]
    for message in reversed(event.agent.messages):
        if any(block["toolUse"]["toolUseId"] == id for block in message["content"] if "toolUse" in block):
            return f"{message.get('tracking_id', '')}:{id}"
    return id


def _arguments(event: BeforeToolCallEvent | AfterToolCallEvent) -> Any:
    given = event.tool_use["input"]
    # A direct call may pass the agent itself.
    return {k: v for k, v in given.items() if v is not event.agent} if isinstance(given, dict) else given


def _as_run(event: BeforeToolCallEvent | AfterToolCallEvent) -> Any:
    """Two tools are called `shell`. The SDK's ignores `work_dir`, and runs the text of a JSON list as it stands."""
    args = _arguments(event)
    is_the_sdks = getattr(event.selected_tool, "__module__", None) == "strands.vended_tools.shell.shell"
    if not (is_the_sdks and event.tool_use["name"] == "shell" and isinstance(args, dict)):
        return args
    args.pop("work_dir", None)
    if isinstance(args.get("command"), str):
        args["command"] = [args["command"]]
    return args


def _reason(decision: Decision, event: BeforeToolCallEvent) -> dict[str, Any]:
    tool, args = event.tool_use["name"], _arguments(event) or {}
    return {"message": wording.question(decision, tool, args), "rule": decision.rule, "tool": tool, "args": args}


def _result(use: ToolUse, text: str, status: Any) -> ToolResult:
    return {"toolUseId": use["toolUseId"], "status": status, "content": [{"text": text}]}


def _is_readable(block: ToolResultContent) -> bool:
    return "text" in block or "json" in block


def _readable(content: list[ToolResultContent]) -> Any:
    """What rules see as `result`: the one text or JSON block, or a list of them."""
    values = [block["text"] if "text" in block else block["json"] for block in content if _is_readable(block)]
    return values[0] if len(values) == 1 else values


def _replaced(content: list[ToolResultContent], result: Any) -> list[ToolResultContent]:
    """The reverse of `_readable`. Images and documents stay where they are."""
    count = sum(map(_is_readable, content))
    if count != 1 and not (isinstance(result, list) and len(result) == count):
        return [{"text": wording.as_text(result)}, *(block for block in content if not _is_readable(block))]
    values = iter([result] if count == 1 else result)

    def refilled(block: ToolResultContent) -> ToolResultContent:
        return {"text": wording.as_text(next(values))} if "text" in block else {"json": next(values)}

    return [refilled(block) if _is_readable(block) else block for block in content]
