"""What Hermes knows about a call but does not pass to a plugin.

Its modules are imported on use: plugins are loaded while they are still being imported.
"""

from __future__ import annotations

import copy
import os
from pathlib import Path
from typing import Any

from ._policy import Policy, is_pack

_SETTINGS = "plugins.entries.policyc"
_SETTING_TYPES = {"policy": str, "approvals": bool, "shadow": bool, "seed": int, "state": str}


def configured_policy() -> Policy:
    from hermes_cli.config import get_config_path, load_config

    settings = load_config()
    for key in _SETTINGS.split("."):
        settings = settings.get(key) or {}
        if not isinstance(settings, dict):
            raise ValueError(f"`{_SETTINGS}` in config.yaml must be a mapping")
    options = {}
    for name, value in settings.items():
        if name == "allow_tool_override":  # Hermes' own, written by `hermes plugins enable`.
            continue
        if name not in _SETTING_TYPES:
            raise ValueError(f"`{_SETTINGS}.{name}` in config.yaml is not one of {', '.join(_SETTING_TYPES)}")
        if type(value) is not _SETTING_TYPES[name]:
            raise ValueError(f"`{_SETTINGS}.{name}` in config.yaml must be of type {_SETTING_TYPES[name].__name__}")
        if isinstance(value, str) and not (name == "policy" and is_pack(value)):
            value = get_config_path().parent / os.path.expanduser(value)
        options[name] = value
    return Policy(enforce=True, **options)


def coerced(tool: str, args: dict[str, Any]) -> dict[str, Any]:
    """The arguments as the tool will get them: Hermes turns `"5"` into 5 only after it has asked its plugins."""
    from model_tools import coerce_tool_args

    return dict(coerce_tool_args(tool, copy.deepcopy(args)))


def working_folder(tool: str, args: dict[str, Any], task: str) -> str:
    """Where a call's relative paths start. A `cd` in the terminal moves that for later calls."""
    from tools.approval import get_current_session_key
    from tools.terminal_tool import get_session_cwd

    if tool == "process":
        from tools.process_registry import process_registry

        process = process_registry.get(str(args.get("session_id")))
        if process is not None and process.cwd:
            return str(process.cwd)
    # The terminal files its folder under the session's key, and the file tools look under the task's.
    key = (tool == "terminal" and get_current_session_key(default="")) or task
    return os.path.expanduser(get_session_cwd(key) or _starting_folder(task))


def project(task: str) -> str:
    """The project in which the task began. If this followed `cd`, the agent could leave its layer behind."""
    start = Path(_starting_folder(task))
    root = next((folder for folder in (start, *start.parents) if os.path.lexists(folder / ".git")), start)
    # As in a hook, a folder's own policy holds unless it would switch off the checkout's.
    return str(start if (start / ".policyc").is_dir() and not (root / ".policyc").is_dir() else root)


def _starting_folder(task: str) -> str:
    from tools.terminal_tool import resolve_task_overrides

    configured = resolve_task_overrides(task).get("cwd") or os.environ.get("TERMINAL_CWD", "")
    folder = os.path.expanduser(configured)
    return folder if os.path.isabs(folder) else os.getcwd()


def objection(tool: str, message: str, rule_key: str) -> str | None:
    """Puts a call to Hermes' approval prompt, and returns why it may not run."""
    from tools.approval import request_tool_approval

    answer = request_tool_approval(tool, message, rule_key=rule_key)
    return None if answer.get("approved") else str(answer.get("message") or f"Not approved: {message}")
