"""Holds a host's real tools to what policyc knows of them.

Each tool is in one of three classes. It is mapped if the real program finds a portable tool, a command, a path or a
URL in some call of it. The other two are in the tables below, each with its reason.
"""

import json
import os
import subprocess
from itertools import product
from pathlib import Path

OWN_STATE = "keeps notes or tasks in the host's own store"
LOOKS_AT_HOST = "reports the host's own state"
ASKS = "talks to the user"
CONTROL = "only steers the agent's own run"
DELEGATES = "starts or prompts an agent whose calls are decided"
CALLS_TOOLS = "calls other tools, and each of those calls is decided"
QUERIES = "only queries the one service that it is set up for"
GUI = "drives a page or a desktop, and the call does not say what that brings about"
SERVICE = "changes things in the one remote service that it is set up for"
NO_HOOK = "the host sends no hook for it"


def each(reason, names):
    return dict.fromkeys(names.split(), reason)


OPENCODE_BROWSER_LOOKS = """
    tabs_list tabs_focus tabs_close stop frames snapshot find hover scroll wait screenshot files_list files_get console
    network_list network_get trace_start trace_stop trace_analyze cpu_start cpu_stop cpu_analyze heap_snapshot
    heap_summary heap_query heap_object heap_compare lighthouse
"""

HARMLESS = {
    "strands": {
        **each(OWN_STATE, "notebook todo_write add_memory search_memory"),
        **each(LOOKS_AT_HOST, "skills retrieve_context retrieve_offloaded_content a2a_list_discovered_agents"),
        **each(ASKS, "handoff_to_user"),
        **each(CONTROL, "sleep stop noop summarize_context truncate_context pin_context handoff_to_agent"),
        **each(CONTROL, "strands_manage_background_task"),
        **each(DELEGATES, "subagent swarm graph use_agent use_llm think workflow agent_graph"),
        **each(CALLS_TOOLS, "batch programmatic_tool_caller"),
        **each(QUERIES, "retrieve search_video"),
        **each("only computes", "calculator current_time"),
        **each("saves a new image in a folder of its own", "generate_image generate_image_stability"),
    },
    "hermes": {
        **each(OWN_STATE, "memory todo project_create project_switch kanban_attach kanban_block kanban_comment"),
        **each(OWN_STATE, "kanban_heartbeat kanban_link kanban_unblock"),
        **each(LOOKS_AT_HOST, "session_search skills_list skill_view project_list read_terminal kanban_attachments"),
        **each(LOOKS_AT_HOST, "kanban_list kanban_show"),
        **each(ASKS, "clarify"),
        **each(CONTROL, "close_terminal"),
        **each(DELEGATES, "delegate_task"),
        **each("looks at the open page", "browser_snapshot browser_vision browser_get_images browser_scroll"),
        **each(QUERIES, "ha_get_state ha_list_entities ha_list_services spotify_albums spotify_search"),
        **each(QUERIES, "feishu_doc_read feishu_drive_list_comments feishu_drive_list_comment_replies"),
        **each(QUERIES, "yb_query_group_info yb_query_group_members yb_search_sticker"),
    },
    "claude-code": {
        **each(LOOKS_AT_HOST, "CronList ListAgents"),
        **each(ASKS, "ReportFindings"),
        **each(CONTROL, "CronDelete ScheduleWakeup TaskStop"),
        **each(DELEGATES, "Agent CronCreate"),
    },
    "copilot": {
        **each(OWN_STATE, "sql"),
        **each(LOOKS_AT_HOST, "read_bash list_bash read_agent list_agents skill session_store_sql"),
        **each(LOOKS_AT_HOST, "fetch_copilot_cli_documentation"),
        **each(CONTROL, "stop_bash"),
        **each(DELEGATES, "task write_agent"),
    },
    "qwen": {
        **each(OWN_STATE, "todo_write task_create task_update task_list record_artifact get_goal update_goal"),
        **each(LOOKS_AT_HOST, "cron_list list_agents skill"),
        **each(ASKS, "report_findings"),
        **each(CONTROL, "cron_delete loop_wakeup task_stop request_shutdown"),
        **each(CONTROL, "team_create team_delete team_plan_approval"),
        **each(DELEGATES, "agent cron_create"),
        **each(QUERIES, "read_mcp_resource"),
    },
    "codex": each(LOOKS_AT_HOST, "list_agent_models tool_search"),
    "gemini": {
        **each(OWN_STATE, "write_todos update_topic"),
        **each(LOOKS_AT_HOST, "list_background_processes read_background_output activate_skill"),
        **each(CONTROL, "enter_plan_mode"),
        **each(DELEGATES, "invoke_agent"),
    },
    "opencode": {
        **each(OWN_STATE, "todowrite opencode_session_rename"),
        **each(LOOKS_AT_HOST, "skill opencode_models opencode_worktree_list opencode_schedule_list"),
        **each(ASKS, "question"),
        **each(CONTROL, "opencode_schedule_pause opencode_schedule_resume opencode_schedule_delete"),
        **each(DELEGATES, "task subagent"),
        **each(CALLS_TOOLS, "execute"),
        **each(QUERIES, "list_mcp_resources list_mcp_resource_templates read_mcp_resource opencode_artifact_read"),
        **each(QUERIES, "opencode_list_mcp_resources opencode_read_mcp_resource"),
        **each("looks at the open page", " ".join(f"browser_{name}" for name in OPENCODE_BROWSER_LOOKS.split())),
    },
    "pi": {
        **each(LOOKS_AT_HOST, "tool_search"),
        **each(CALLS_TOOLS, "codemode"),
        **each(QUERIES, "list_mcp_resources list_mcp_resource_templates read_mcp_resource"),
    },
}

# Neither harmless nor mappable. docs/tools.md names each.
UNMAPPED = {
    "strands": each(
        SERVICE, "memory agent_core_memory mem0_memory mongodb_memory elasticsearch_memory slack_send_message"
    ),
    "hermes": {
        **each(GUI, "computer_use browser_click browser_type browser_press browser_dialog browser_back"),
        **each(SERVICE, "discord discord_admin ha_call_service feishu_drive_add_comment feishu_drive_reply_comment"),
        **each(SERVICE, "spotify_devices spotify_library spotify_playback spotify_playlists spotify_queue"),
        **each(SERVICE, "yb_send_sticker"),
        **each("starts a worker under another profile, with that profile's hooks", "kanban_create"),
    },
    "claude-code": {
        **each("may prompt another session, with that session's hooks", "SendMessage"),
        **each("a skill may hold commands that run as it loads, and the call has only its name", "Skill"),
    },
    "copilot": {},
    "qwen": each("may prompt another session, with that session's hooks", "send_message"),
    "codex": each(NO_HOOK, "write_stdin web_search"),
    "gemini": {},
    "opencode": {
        **each(GUI, "browser_click browser_drag browser_fill browser_fill_form browser_select browser_check"),
        **each(GUI, "browser_press browser_dialog browser_back browser_forward browser_reload"),
        **each(SERVICE, "opencode_artifact_create opencode_artifact_update opencode_artifact_delete"),
        **each("moves the session to a folder with plugins of its own", "opencode_session_move"),
    },
    "pi": {},
}

# What a schema does not tell: the words that a tool takes, and the shape of nested arguments.
SAMPLES = {
    "cron": {"action": "raw", "command": "@daily ls"},
    "mcp_client": {"action": "connect", "transport": "stdio"},
    "slack": {"parameters": {"file": "a"}},
    "browser": {"browser_input": {"action": {"type": "navigate", "url": "a"}}},
    "code_interpreter": {"code_interpreter_input": {"action": {"type": "executeCommand", "command": "ls"}}},
    "browser_cdp": {"method": "Page.navigate", "params": {"url": "a"}},
    "apply_patch": {"command": "*** Begin Patch\n*** Add File: a\n*** End Patch"},
    "exec_command": {"command": "ls"},
    "patch": {"patchText": "*** Begin Patch\n*** Add File: a\n*** End Patch"},
    "opencode_schedule_create": {"until": {"run": "ls"}},
}
HOOK_NAMES = {"exec_command": "Bash"}

FINDS_MAPPED = """
rule mapped:
  when cmd or path or url or tool in ["search_files", "web_fetch", "web_search", "execute_code"] or tool like "mcp__*"
  then block
"""


def calls(name, properties):
    """Calls with every text argument filled in, in each of the tool's modes."""
    blank = {"string": "a", "array": ["a"]}
    filled = {key: blank[it["type"]] for key, it in properties.items() if str(it.get("type")) in blank}
    modes = {key: properties[key]["enum"] for key in ("action", "command") if "enum" in properties.get(key, {})}
    for mode in product(*modes.values()):
        yield filled | dict(zip(modes, mode, strict=True)) | SAMPLES.get(name, {})


def mapped(host, tools, scratch):
    policy = scratch / "mapped.policy"
    policy.write_text(FINDS_MAPPED)
    sent = [(name, args) for name, properties in tools for args in calls(name, properties)]
    lines = (json.dumps({"host": host, "tool": HOOK_NAMES.get(name, name), "args": args}) for name, args in sent)
    command = [os.environ["POLICYC_BIN"], "eval", "-p", policy]
    done = subprocess.run(command, input="\n".join(lines), env={"HOME": str(scratch)}, capture_output=True, text=True)
    decisions = map(json.loads, done.stdout.splitlines())
    return {name for (name, _), decision in zip(sent, decisions, strict=True) if decision.get("rule") == "mapped"}


def check(host, tools, scratch):
    """`tools` has each tool's name and the `properties` of its JSON schema."""
    hooked = [(name, properties) for name, properties in tools if UNMAPPED[host].get(name) != NO_HOOK]
    unmapped = {name for name, _ in tools} - mapped(host, hooked, scratch)
    listed = HARMLESS[host].keys() | UNMAPPED[host].keys()
    assert not unmapped - listed, f"neither mapped nor in a table: {sorted(unmapped - listed)}"
    assert not listed - unmapped, f"in a table, but mapped or gone: {sorted(listed - unmapped)}"
    manual = (Path(__file__).parents[2] / "docs/tools.md").read_text()
    missing = [name for name in UNMAPPED[host] if f"`{name}`" not in manual]
    assert not missing, f"not named in docs/tools.md: {missing}"
