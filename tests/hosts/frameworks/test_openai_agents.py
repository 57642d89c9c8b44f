"""What only the OpenAI Agents SDK has."""

import asyncio
import subprocess
import sys
from pathlib import Path

import pytest
from agents.mcp import MCPServerStdio
from agents.sandbox import Manifest, SandboxAgent, SandboxRunConfig
from agents.sandbox.capabilities import Filesystem, Shell
from agents.sandbox.sandboxes.unix_local import UnixLocalSandboxClient
from pydantic import BaseModel, Field

import agents
from agents import Agent, function_tool
from drivers import SERVER, OpenAI, runs, touch
from policyc.openai_agents import PolicyGuard, UnguardedToolError


def shell(request):
    done = [subprocess.run(it, shell=True, capture_output=True, text=True) for it in request.data.action.commands]
    outcomes = [agents.ShellCallOutcome("exit", it.returncode) for it in done]
    return agents.ShellResult(
        [agents.ShellCommandOutput(a.stdout, a.stderr, b) for a, b in zip(done, outcomes, strict=True)]
    )


def commands(*texts):
    return None, {"type": "shell_call", "id": "item", "status": "completed", "action": {"commands": list(texts)}}


class Editor:
    def create_file(self, operation):
        return touch(operation.move_to or operation.path)["output"]

    update_file = delete_file = create_file


def operation(kind, path, **more):
    return None, {"type": "apply_patch_call", "operation": {"type": f"{kind}_file", "path": path, **more}}


def test_the_shell_tool(effects):
    agent = OpenAI(effects, functions=[agents.ShellTool(shell)])
    blocked, failed, said = agent.call(
        commands("touch plain", "touch blocked"), commands("touch failed"), commands("echo hunter2", "echo seed >&2")
    )
    assert "(rule no)" in blocked[0]["stdout"] and blocked[0]["outcome"]["exit_code"] == 1
    assert failed[0]["stdout"] == "the disk is full"
    assert [(it["stdout"], it["stderr"]) for it in said] == [("[redacted]\n", ""), ("", "seed+\n")]
    agent.call(commands("touch asked-once"))
    assert "it is risky" in agent.questions[0] and not list(Path().iterdir())
    agent.restart()
    agent.answer(True)
    assert [path.name for path in Path().iterdir()] == ["asked-once"]


def test_the_patch_tool(effects):
    effects.write_text(effects.read_text() + 'when deletes like "**/kept" or content contains "TODO" then block')
    agent = OpenAI(effects, functions=[agents.ApplyPatchTool(Editor())])
    told = agent.call(
        operation("create", "plain", diff="+a\n"),
        operation("create", "blocked", diff="+a\n"),
        operation("update", "notes", diff="@@\n+TODO\n"),
        operation("delete", "kept"),
        operation("create", "two\nlines", diff="+a\n"),
    )
    assert told[0] == "made with [redacted] from seed+"
    assert all(it.startswith("policyc blocked") for it in told[1:])
    agent.call(operation("create", "asked-once", diff="+a\n"))
    assert runs("asked-once") == 0
    agent.answer(True)
    assert sorted(path.name for path in Path().iterdir()) == ["asked-once", "plain"]


def test_a_custom_tool(effects):
    mark = agents.CustomTool("mark", "Marks.", lambda _, text: touch(text))
    agent = OpenAI(effects, functions=[mark], tools={"mark": lambda args: ("write_file", {"path": args["input"]})})
    agent.call(*((None, {"type": "custom_tool_call", "name": "mark", "input": it}) for it in ("blocked", "asked")))
    agent.answer(True)
    assert (runs("blocked"), runs("asked")) == (0, 1) and "[redacted]" in str(agent.told[1])


def test_a_sandbox_agents_tools(effects):
    agent = OpenAI(effects)
    sandboxed = SandboxAgent("boxed", model=agent.model(), capabilities=[Shell(), Filesystem()])
    agent.agent = agent.guard.protect(sandboxed)
    config = agents.RunConfig(sandbox=SandboxRunConfig(UnixLocalSandboxClient(), manifest=Manifest()))
    agent.start = lambda: agent.run("go", context={"chat": "a"}, run_config=config)
    patches = [
        "*** Begin Patch\n*** Add File: blocked\n+a\n*** End Patch",
        '{"type": "create_file", "path": "blocked", "diff": "+a"}',
        "*** Begin Patch\n*** Add File: plain\n+a\n*** End Patch",
    ]
    *stopped, patched, said = agent.call(
        ("exec_command", {"cmd": "touch blocked"}),
        *((None, {"type": "custom_tool_call", "name": "apply_patch", "input": it}) for it in patches),
        ("exec_command", {"cmd": "echo hunter2", "login": False}),
    )
    assert all("(rule no)" in it for it in stopped)
    assert "plain" in patched and "[redacted]" in said


@pytest.mark.parametrize("is_native", [False, True])
def test_always_approve_covers_no_other_arguments(effects, is_native):
    agent = OpenAI(effects, functions=[touch, agents.ShellTool(shell)])
    first, second = (commands(f"touch {it}") if is_native else ("touch", {"path": it}) for it in ("asked", "queried"))
    agent.call(first)
    agent.script = [("later", *second)]
    agent.answer(True, always_approve=True)
    assert [path.name for path in Path().iterdir()] == ["asked"]
    assert "not given for these arguments" in str(agent.heard["later"])


def test_a_tools_own_approval_and_guardrails_still_hold(effects):
    @agents.tool_input_guardrail
    def picky(data):
        output = agents.ToolGuardrailFunctionOutput
        return output.reject_content("not that") if "picky" in data.context.tool_arguments else output.allow()

    agent = OpenAI(effects, functions=[function_tool(touch, needs_approval=True, tool_input_guardrails=[picky])])
    agent.call("plain", "blocked", "asked-once", "picky")
    assert len(agent.answer_all(lambda _: True)) == 3
    assert [runs(it) for it in ("plain", "blocked", "asked-once", "picky")] == [1, 0, 1, 0]


def test_handoffs_are_decided_and_their_agents_guarded(effects):
    effects.write_text(effects.read_text() + 'rule stay: when tool == "transfer_to_vault" then block')
    agent = OpenAI(effects)
    billing, vault = (Agent(name, model=agent.model(), tools=[function_tool(touch)]) for name in ("billing", "vault"))
    billing.handoffs.append(agent.agent)
    agent.agent.handoffs += [billing, agents.handoff(vault)]
    assert "(rule stay)" in agent.call(("transfer_to_vault", {}))[0]
    assert agent.result.last_agent is agent.agent

    turns = iter([[("a", "transfer_to_billing", {})], [(it, "touch", {"path": it}) for it in ("blocked", "asked")]])
    agent.next_calls = lambda: next(turns, [])
    agent.start()
    agent.answer(True)
    assert agent.result.last_agent is billing
    assert (runs("blocked"), runs("asked")) == (0, 1)


def test_an_agent_as_a_tool_is_guarded_and_asks_through_its_parent(effects):
    effects.write_text(effects.read_text() + 'when count(tool == "delegate") > 1 then block')
    child = OpenAI(effects)
    unguarded = Agent("child", model=child.model(), tools=[function_tool(touch)])
    child.script = [(it, "touch", {"path": it}) for it in ("blocked", "asked-once")]
    agent = OpenAI(effects, functions=[unguarded.as_tool("delegate", "Delegates.")])
    agent.call(("delegate", {"input": "go"}))
    assert "it is risky" in agent.questions[0]
    agent.answer(True)
    assert (runs("blocked"), runs("asked-once"), agent.told) == (0, 1, ["done"])


def test_a_child_that_a_function_runs_has_its_built_in_tools_and_handoffs_guarded(effects):
    child = OpenAI(None, functions=[agents.ShellTool(shell), agents.ApplyPatchTool(Editor())])
    child.agent.handoffs.append(Agent("next", model=child.model(), tools=[function_tool(touch)]))
    turns = [
        [("shell", *commands("touch blocked")), ("patch", *operation("create", "blocked", diff="+a\n"))],
        [("handoff", "transfer_to_next", {})],
        [("function", "touch", {"path": "blocked"})],
    ]
    child.next_calls = lambda: turns.pop(0) if turns else []

    async def delegate():
        return (await agents.Runner.run(child.agent, "go")).final_output

    assert OpenAI(effects, functions=[delegate]).call(("delegate", {})) == ["done"]
    assert all("(rule no)" in str(child.heard[id]) for id in ("shell", "patch", "function"))
    assert not Path("blocked").exists()


def test_clones_and_later_tools_are_guarded(effects):
    agent = OpenAI(effects, functions=[])
    agent.agent = agent.agent.clone(tools=[function_tool(touch)])
    assert "(rule no)" in agent.call("blocked")[0]
    agent.agent.tools.append(agents.WebSearchTool())
    with pytest.raises(UnguardedToolError):
        agent.call("plain")
    with pytest.raises(ValueError, match="another guard"):
        PolicyGuard(effects).protect(agent.agent)


@pytest.mark.parametrize(
    "tool",
    [
        agents.WebSearchTool(),
        agents.HostedMCPTool({"type": "mcp", "server_label": "a"}),
        agents.CodeInterpreterTool({"type": "code_interpreter", "container": "a"}),
        agents.ShellTool(environment={"type": "container_auto"}),
        agents.LocalShellTool(str),
    ],
    ids=lambda tool: tool.name,
)
def test_a_tool_that_cannot_be_guarded_is_refused(effects, tool):
    agent = Agent("a", handoffs=[Agent("b", tools=[tool], model=OpenAI(effects).model())])
    with pytest.raises(UnguardedToolError, match=f"`{tool.name}`"):
        PolicyGuard(effects).protect(agent)
    # A program that goes on after the error meets it again.
    with pytest.raises(UnguardedToolError):
        agents.Runner.run_sync(agent.handoffs[0], "go")
    assert PolicyGuard(effects, unguarded=[tool.name]).protect(Agent("a", tools=[tool])).tools == [tool]


def test_an_mcp_servers_tools(effects):
    effects.write_text(effects.read_text().replace("tool touch { path: write }", ""))
    agent = OpenAI(effects)

    async def main():
        async with MCPServerStdio(
            {"command": sys.executable, "args": [SERVER]}, name="demo", client_session_timeout_seconds=60
        ) as server:
            served = agent.guard.protect(Agent("a", model=agent.model(), mcp_servers=[server]))
            state = (await agents.Runner.run(served, "go", context={"chat": "a"})).to_state()
            assert not Path("asked").exists()
            state.approve(*state.get_interruptions())
            await agents.Runner.run(served, state)

    agent.start = lambda: asyncio.run(main())
    blocked, asked = agent.call("blocked", "asked")
    assert "(rule no)" in blocked and "made with [redacted]" in asked[0]["text"]
    assert [path.name for path in Path().iterdir()] == ["asked"]


class Login(BaseModel):
    output: str
    password: str = Field("", exclude=True)


def test_outputs_of_each_shape(effects):
    def picture():
        return [agents.ToolOutputText(text="a hunter2"), agents.ToolOutputImage(image_url="data:hunter2")]

    def login():
        return Login(output="fine", password="hunter2")

    def write_file(path: str) -> Login:
        return Login(output="hunter2")

    agent = OpenAI(effects, functions=[picture, login, function_tool(write_file, output_type=Login)])
    told = agent.call(("picture", {}), ("login", {}), *(("write_file", {"path": it}) for it in ("a", "withheld")))
    assert told[0] == [
        {"type": "input_text", "text": "a [redacted]"},
        {"type": "input_image", "image_url": "data:hunter2"},
    ]
    assert told[1:3] == ["output='fine' password='[redacted]'", {"output": "[redacted]"}]
    assert told[3].startswith("policyc withheld")
