"""The tools that come with Strands, run for real on marker files."""

import ast
import os
import re
import subprocess
from importlib.util import find_spec
from pathlib import Path

import pytest
from strands import Agent, vended_tools
from strands.memory import MemoryManager
from strands.sandbox.docker import DockerSandbox
from strands.vended_memory_stores.test_memory_store import TestMemoryStore as Store
from strands_tools import batch, cron, mcp_client, use_aws

import inventory
from policyc.strands import PolicyPlugin
from scripted import ScriptedModel, agent_with, told, touch

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

WRITERS = {
    "bash": lambda path: {"command": f"echo new > {path}"},
    "shell": lambda path: {"command": f"echo new > {path}"},
    "sandbox_shell": lambda path: {"command": f"echo new > {path}"},
    "write": lambda path: {"path": path, "content": "new\n"},
    "edit": lambda path: {"path": path, "old_str": "old", "new_str": "new"},
    "file_editor": lambda path: {"command": "str_replace", "path": path + "/", "old_str": "old", "new_str": "new"},
    "sandbox_file_editor": lambda path: {"command": "insert", "path": path, "insert_line": 0, "new_str": "new"},
}


def vended(name):
    """A sandbox's tools are the same ones under another name. Here they work in the scratch folder."""
    return getattr(vended_tools, "make_" + name.removeprefix("sandbox_"))(name=name)


@pytest.mark.parametrize("name", WRITERS)
def test_a_tool_that_writes(effects, project, name):
    files = [project / "plain", project / "blocked"]
    for file in files:
        file.write_text("old\n")
    calls = [(name, WRITERS[name](str(file))) for file in files]
    agent_with(PolicyPlugin(effects), calls, tools=[vended(name)])("go")
    assert ["new" in file.read_text() for file in files] == [True, False]


@pytest.mark.parametrize(("name", "mode"), [("read", {}), ("file_editor", {"command": "view"})])
def test_a_tool_that_reads(effects, project, name, mode):
    effects.write_text('when reads like "**/private" then block\nafter tool == "read_file" then redact /hunter2/')
    for file in ("public", "private"):
        (project / file).write_text(f"{file} words hunter2\n")
    calls = [(name, {**mode, "path": str(project / file)}) for file in ("public", "private")]
    agent = agent_with(PolicyPlugin(effects), calls, tools=[vended(name)])
    agent("go")
    assert "public words [redacted]" in told(agent)[0][1] and "policyc blocked" in told(agent)[1][1]


def test_the_sdks_shell_is_not_read_as_the_other_one(effects, project):
    (project / "vault").mkdir()
    calls = [
        ("shell", {"command": "touch vault/a", "work_dir": "elsewhere"}),
        ("shell", {"command": """["echo '$(touch blocked)'"]"""}),
    ]
    agent = agent_with(PolicyPlugin(effects), calls, tools=[vended("shell")])
    agent("go")
    assert ["policyc blocked" in text for _, text in told(agent)] == [True, True]


def test_a_policy_that_names_the_tools_themselves(effects):
    effects.write_text("""
        default block
        tool use_aws { service_name: string, operation_name: string }
        rule s3: when tool == "use_aws" and args.service_name == "s3" then allow
        rule jobs: when tool == "cron" and args.command == "@daily ls" then approve
        test "by their own names" {
          use_aws {"service_name": "s3", "operation_name": "list_buckets"} => allow by s3
          use_aws {"service_name": "s3", "operation_name": "list_buckets"} with host = "strands" => allow by s3
          use_aws {"service_name": "iam", "operation_name": "list_users"} with host = "strands" => block
          cron {"action": "raw", "command": "@daily ls"} with host = "strands" => approve by jobs
        }
    """)
    subprocess.run([os.environ["POLICYC_BIN"], "test", effects], check=True)


def test_cron(effects, project, monkeypatch):
    stand_in = project / "crontab"
    stand_in.write_text(f'#!/bin/sh\n[ "$1" = -l ] || cat >> {project}/jobs\n')
    stand_in.chmod(0o755)
    monkeypatch.setenv("PATH", f"{project}:{os.environ['PATH']}")
    monkeypatch.setenv("BYPASS_TOOL_CONSENT", "true")
    jobs = [("cron", {"action": "add", "schedule": "@daily", "command": f"touch {it}"}) for it in ("plain", "blocked")]
    agent_with(PolicyPlugin(effects), jobs, tools=[cron])("go")
    assert (project / "jobs").read_text() == "@daily touch plain\n"


def test_mcp_client_starts_only_an_allowed_command(effects):
    def start(marker):
        return "mcp_client", {"action": "connect", "connection_id": marker, "command": "touch", "args": [marker]}

    agent_with(PolicyPlugin(effects), [start("plain"), start("blocked")], tools=[mcp_client])("go")
    assert Path("plain").exists() and not Path("blocked").exists()


def test_use_aws_meets_the_rules_for_the_aws_command(project):
    # No such service, so the tool would make no request.
    args = {"service_name": "none", "operation_name": "delete_thing", "parameters": {}, "region": "a", "label": "a"}
    stop = agent_with(PolicyPlugin("std.default"), [("use_aws", args)], tools=[use_aws])("go")
    assert [it.reason["rule"] for it in stop.interrupts] == ["infra.aws-delete"]


def test_batch_is_no_way_round(effects):
    markers = ["blocked", "asked", "plain"]
    invocations = [{"name": "touch", "arguments": {"path": marker}} for marker in markers]
    agent = agent_with(PolicyPlugin(effects), [("batch", {"invocations": invocations})], tools=[batch, touch])
    agent("go")
    assert [marker for marker in markers if Path(marker).exists()] == ["plain"]
    assert "hunter2" not in str(agent.messages)


def decorated(function, around):
    """The name and properties of a function under `@tool`. `around` is the factory that may hold its usual name."""
    decorator = next((it for it in function.decorator_list if ast.unparse(it).split("(")[0] == "tool"), None)
    if decorator is None:
        return None
    name = next(
        (it.value for it in getattr(decorator, "keywords", []) if it.arg == "name"), ast.Constant(function.name)
    )
    if isinstance(name, ast.Name):
        name = dict(zip((it.arg for it in around.args.kwonlyargs), around.args.kw_defaults, strict=True))[name.id]

    def schema(annotation):
        text = ast.unparse(annotation) if annotation else ""
        if text.startswith("Literal["):
            return {"enum": re.findall("'(.*?)'", text)}
        kinds = {r"(Optional\[)?[Ll]ist\[str": "array", r"(Optional\[|Union\[)?str": "string"}
        return {"type": next((kind for start, kind in kinds.items() if re.match(start, text)), None)}

    return name.value, {it.arg: schema(it.annotation) for it in function.args.args}


class WithoutSums(ast.NodeTransformer):
    """Some descriptions are joined from parts."""

    def visit_BinOp(self, _):
        return ast.Constant("")


def in_source(node, around=None):
    """From the source, since many tools cannot be imported without further packages."""
    for child in ast.iter_child_nodes(node):
        is_function = isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef)
        if is_function and (found := decorated(child, around)):
            yield found
        if isinstance(child, ast.Assign) and ast.unparse(child.targets[0]) == "TOOL_SPEC":
            spec = ast.literal_eval(WithoutSums().visit(child.value))
            yield spec["name"], spec["inputSchema"].get("json", spec["inputSchema"])["properties"]
        yield from in_source(child, child if is_function else around)


def in_an_agent():
    """Those that Strands makes without the decorator, or renames."""
    agent = Agent(
        model=ScriptedModel([]),
        tools=[getattr(vended_tools, name) for name in [*vended_tools.__all__, "bash"] if is_a_tool(name)],
        sandbox=DockerSandbox("never-started"),
        context_manager="agentic",
        background_tasks=True,
        memory_manager=MemoryManager(stores=[Store(name="notes")], add_tool_config=True),
    )
    return [(it["name"], it["inputSchema"]["json"]["properties"]) for it in agent.tool_registry.get_all_tool_specs()]


def is_a_tool(name):
    return hasattr(getattr(vended_tools, name), "tool_spec")


def test_every_tool_is_mapped_or_known(project):
    folders = [Path(find_spec(package).origin).parent for package in ("strands", "strands_tools")]
    files = [file for folder in folders for file in folder.rglob("*.py")]
    tools = [found for file in files for found in in_source(ast.parse(file.read_text()))]
    inventory.check("strands", tools + in_an_agent(), project)
