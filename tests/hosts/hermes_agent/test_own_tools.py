"""Hermes' tools beyond the terminal and the file tools."""

import json
import subprocess
import sys

import inventory
from installation import Hermes

LIST_TOOLS = """
import json, model_tools
from tools.registry import registry
schemas = map(registry.get_schema, registry.get_all_tool_names())
print(json.dumps([(schema["name"], schema["parameters"].get("properties", {})) for schema in schemas]))
"""
SKILL = "---\nname: {}\ndescription: A test.\n---\nDo nothing.\n"


def test_every_tool_is_mapped_or_known(tmp_path):
    hermes = Hermes(tmp_path)
    listed = subprocess.check_output([sys.executable, "-c", LIST_TOOLS], cwd=hermes.project, env=hermes.env)
    inventory.check("hermes", json.loads(listed.splitlines()[-1]), tmp_path)


def test_rules_on_files_commands_and_urls_hold(tmp_path):
    hermes = Hermes(tmp_path).with_plugin()
    hermes.policy.write_text("""
        rule skill:  when writes under "~/.hermes/skills/blocked" or deletes under "~/.hermes/skills" then block
        rule speech: when writes under "vault" then block
        rule script: when program == "bash" and operands has /\\.hermes\\/scripts\\/blocked/ then block
        rule page:   when domain == "localhost" then block
    """)
    job = {"action": "create", "schedule": "every 1d", "no_agent": True}
    with hermes.tools() as tools:
        skill = {"action": "create", "name": "plain", "content": SKILL.format("plain")}
        assert tools.call("skill_manage", skill)["success"]
        assert tools.call("cronjob", {**job, "script": "plain.sh"})["success"]
        for rule, tool, args in [
            ("skill", "skill_manage", {"action": "create", "name": "blocked", "content": SKILL.format("blocked")}),
            ("skill", "skill_manage", {"action": "delete", "name": "plain"}),
            # Without text, and without a browser, these two would do nothing.
            ("speech", "text_to_speech", {"text": "", "output_path": "vault/a.mp3"}),
            ("page", "browser_cdp", {"method": "Page.navigate", "params": {"url": "http://localhost"}}),
            ("script", "cronjob", {**job, "script": "blocked.sh"}),
        ]:
            assert f"(rule {rule})" in tools.call(tool, args)["error"]
    assert [file.parent.name for file in hermes.home.glob("skills/*/SKILL.md")] == ["plain"]
