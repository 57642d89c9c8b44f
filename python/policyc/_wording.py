"""What the plugins tell the model, the person who approves, and the log."""

from __future__ import annotations

import json
import logging
from collections.abc import Mapping
from typing import Any

from ._decision import Decision

_LOGGER = logging.getLogger("policyc")
_SHOWN_CHARACTERS = 2000
_MAX_MESSAGE_CHARACTERS = 4000


def as_text(value: Any) -> str:
    """A canned or rewritten value as a tool would have returned it."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def refusal(decision: Decision) -> str:
    """The tool's error for a call that does not run. Never empty, since hosts run the tool on an empty one."""
    if decision.verdict == "fail":
        return decision.message or "the call failed"
    return _explained("blocked this call", decision)


def declined(decision: Decision) -> str:
    return _explained("asked a person, who declined this call", decision)


def unasked(decision: Decision, who: str) -> str:
    return _explained(f"blocked this call, since it needs approval and {who} cannot ask for it", decision)


def approved_another(decision: Decision) -> str:
    return _explained("blocked this call, since the approval was not given for these arguments", decision)


def withheld(decision: Decision) -> str:
    return _explained("withheld this result", decision)


def question(decision: Decision, tool: str, args: Mapping[str, Any]) -> str:
    """The reason and the call, as one line that is safe to print."""
    given = {name: value for name, value in args.items() if value is not None}
    parts = [given.pop("command")] if isinstance(given.get("command"), str) else []
    if given:
        parts.append(json.dumps(given, ensure_ascii=False, default=str))
    call = " | ".join(parts)
    if len(call) > _SHOWN_CHARACTERS:
        hidden = len(call) - _SHOWN_CHARACTERS
        call = f"{call[:_SHOWN_CHARACTERS]}… and {hidden} more characters; decided on: {decision.action or tool}"
    return printable(f"{_explained('needs approval for this call', decision)} | {tool}: {call}")


def reason(decision: Decision, tool: str, args: Mapping[str, Any]) -> dict[str, Any]:
    """What a framework's request for approval carries."""
    return {"message": question(decision, tool, args), "rule": decision.rule, "tool": tool, "args": args}


def printable(text: str) -> str:
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def report(decision: Decision) -> Decision:
    """Logs a decision's warnings and its error, which no host shows by itself."""
    for warning in decision.warnings:
        _LOGGER.warning("%s: %r", warning.rule, warning.message)
    if decision.error:
        _LOGGER.error("%r", decision.error)
    return decision


def _explained(what: str, decision: Decision) -> str:
    rule = f" (rule {decision.rule})" if decision.rule else ""
    unsure = f" (the rule may apply: {decision.unsure})" if decision.unsure else ""
    message = decision.message or "the policy does not allow it"
    log_id = f" (decision {decision.log_id})" if decision.log_id else ""
    contact = f" | Contact: {decision.contact}{log_id}" if decision.contact else ""
    return f"policyc {what}{rule}: {message[:_MAX_MESSAGE_CHARACTERS]}{unsure}{contact}"
