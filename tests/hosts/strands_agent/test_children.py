"""Agents that run inside a guarded agent's tools, made in each way that Strands has."""

import importlib
import threading
from pathlib import Path

import pytest
from strands import Agent, tool, vended_tools
from strands.tools.executors import SequentialToolExecutor

from policyc.strands import PolicyPlugin
from scripted import ScriptedModel, agent_with, resume, touch, touches

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

NODES = [{"name": "first", "instructions": "a"}, {"name": "second", "instructions": "a"}]
TOPOLOGY = {"nodes": [{"id": "a", "role": "a", "system_prompt": "a"}], "edges": [], "entry_points": ["a"]}
# The parent's calls that start a child.
VENDED = {
    "subagent": [("subagent", {"task": "go"})],
    "swarm": [("swarm", {"task": "go", "agents": NODES})],
    "graph": [("graph", {"task": "go", "nodes": NODES, "edges": [{"source": "first", "target": "second"}]})],
}
PACKAGED = {
    "use_agent": [("use_agent", {"prompt": "go", "system_prompt": "a"})],
    "use_llm": [("use_llm", {"prompt": "go", "system_prompt": "a"})],
    "think": [("think", {"thought": "go", "cycle_count": 1, "system_prompt": "a"})],
    "swarm": [("swarm", {"task": "go", "agents": [{"name": "a", "tools": ["touch"]}]})],
    "graph": [
        ("graph", {"action": "create", "graph_id": "a", "topology": TOPOLOGY}),
        ("graph", {"action": "execute", "graph_id": "a", "task": "go"}),
    ],
    "workflow": [
        ("workflow", {"action": "create", "workflow_id": "a", "tasks": [{"task_id": "a", "description": "go"}]}),
        ("workflow", {"action": "start", "workflow_id": "a"}),
    ],
}
CAN_ASK = [*(f"vended {name}" for name in VENDED), "own as_tool"]
CANNOT_ASK = [*(f"packaged {name}" for name in PACKAGED), "own thread"]


@pytest.fixture
def family(effects, monkeypatch):
    """Makes a guarded parent whose child has the given turns. They share one model and its script."""

    def make(way, *turns, first=(), **child_options):
        source, name = way.split()
        model = ScriptedModel([])
        # Some tools give their child the default model.
        monkeypatch.setattr("strands.agent.agent.BedrockModel", lambda **_: model)
        child = Agent(model=model, tools=[touch], name="helper", callback_handler=None, **child_options)

        @tool
        def helper(input: str) -> str:
            """Runs the child on a thread."""
            thread = threading.Thread(target=child, args=[input])
            thread.start()
            thread.join()
            return "done"

        if source == "vended":
            starter, starts = getattr(vended_tools, name), VENDED[name]
        elif source == "packaged":
            # Each module keeps its graphs or workflows for the whole process.
            starter, starts = importlib.reload(importlib.import_module(f"strands_tools.{name}")), PACKAGED[name]
        else:
            starter, starts = child.as_tool() if name == "as_tool" else helper, [("helper", {"input": "go"})]
        model.turns = iter([*first, *([call] for call in starts), *turns])
        return Agent(model=model, tools=[touch, starter], plugins=[PolicyPlugin(effects)], callback_handler=None)

    return make


def child_was_told(parent):
    """By the marker's name."""
    told = {}
    for *_, asked, answered in (request for request in parent.model.requests if len(request) > 1):
        uses = [block["toolUse"] for block in asked["content"] if "toolUse" in block]
        results = {it["toolResult"]["toolUseId"]: it["toolResult"] for it in answered["content"] if "toolResult" in it}
        told |= {
            it["input"]["path"]: results[it["toolUseId"]]["content"][0]["text"] for it in uses if it["name"] == "touch"
        }
    return told


def made():
    return sorted(path.name for path in Path().iterdir())


@pytest.mark.parametrize("way", CAN_ASK + CANNOT_ASK)
def test_every_effect_holds_in_the_child(family, way):
    parent = family(way, touches("plain", "blocked", "canned", "failed", "withheld"))
    parent("go")
    assert made() == ["plain", "withheld"]
    assert child_was_told(parent) == {
        "plain": '{"output": "made with [redacted]"}',
        "blocked": "policyc blocked this call (rule no): no such markers",
        "canned": '{"output": "canned hunter2"}',
        "failed": "the disk is full",
        "withheld": "policyc withheld this result (rule private): it is private",
    }


@pytest.mark.parametrize("way", CAN_ASK)
@pytest.mark.parametrize("answer", ["yes", "no"])
def test_the_parents_caller_is_asked_and_the_call_counts_once(family, way, answer):
    parent = family(way, touches("asked-once"))
    stop = parent("go")
    assert [it.reason["rule"] for it in stop.interrupts] == ["risky"] and made() == []
    assert resume(parent, stop, answer).stop_reason == "end_turn"
    assert made() == (["asked-once"] if answer == "yes" else [])


@pytest.mark.parametrize("way", CANNOT_ASK)
def test_a_child_that_cannot_ask_is_blocked(family, way):
    parent = family(way, touches("asked"))
    assert parent("go").stop_reason == "end_turn" and made() == []
    assert "cannot ask" in child_was_told(parent)["asked"]


@pytest.mark.parametrize("way", ["vended subagent", "packaged use_agent", "own as_tool"])
def test_a_child_shares_the_parents_totals(family, way):
    family(way, touches("counted-2"), touches("counted-3"), first=[touches("counted-1")])("go")
    assert made() == ["counted-1", "counted-2"]


def test_rules_see_the_childs_name(family, effects):
    effects.write_text('when agent == "helper" then block')
    family("own as_tool", touches("by-child"), first=[touches("by-parent")])("go")
    assert made() == ["by-parent"]


def test_a_grandchild_is_guarded(family):
    family("vended subagent", VENDED["subagent"], touches("plain", "blocked"))("go")
    assert made() == ["plain"]


def test_an_interrupt_that_a_tool_on_the_way_drops_runs_nothing(family):
    parent = family("vended subagent", PACKAGED["use_agent"], touches("plain", "asked"))
    parent.tool_registry.process_tools([importlib.import_module("strands_tools.use_agent")])
    assert parent("go").stop_reason == "end_turn" and made() == ["plain"]


def test_a_child_in_the_background_is_guarded(effects):
    child = Agent(model=ScriptedModel([touches("plain", "blocked")]), tools=[touch], name="helper")
    model, tools = ScriptedModel([[("helper", {"input": "go"})]]), [child.as_tool()]
    Agent(model=model, tools=tools, plugins=[PolicyPlugin(effects)], background_tasks={"always": ["helper"]})("go")
    assert made() == ["plain"]


def test_a_child_with_a_plugin_is_decided_by_that_alone(family, effects):
    own = effects.with_name("own.policy")
    own.write_text('when count(tool == "touch") > 2 then block')
    family("own as_tool", touches("blocked"), touches("second"), touches("third"), plugins=[PolicyPlugin(own)])("go")
    assert made() == ["blocked", "second"]


def test_an_agent_outside_the_tools_stays_as_it_was(effects):
    def run_a_stranger(marker):
        Agent(model=ScriptedModel([touches(marker)]), tools=[touch], callback_handler=None)("go")

    def on_event(**event):
        if "tool_stream_event" in event and not made():
            run_a_stranger("vault")

    parent = agent_with(PolicyPlugin(effects), VENDED["subagent"], tools=[vended_tools.subagent])
    parent.callback_handler, parent.tool_executor = on_event, SequentialToolExecutor()
    parent("go")
    run_a_stranger("blocked")
    assert made() == ["blocked", "vault"]
