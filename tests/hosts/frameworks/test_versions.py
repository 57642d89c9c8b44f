"""An adapter does not load beside a framework in which it might never be called."""

import re
import runpy
from importlib import metadata
from pathlib import Path

import pytest
import tomllib
from langgraph.prebuilt import ToolNode
from pydantic_ai import Agent

from agents import AgentBase

EXTRAS = tomllib.loads((Path(__file__).parents[3] / "pyproject.toml").read_text())["project"]["optional-dependencies"]
STEPS = {
    "langchain": (ToolNode, "_execute_tool_async"),
    "openai-agents": (AgentBase, "get_all_tools"),
    "pydantic-ai": (Agent, "iter"),
}

pytestmark = [pytest.mark.parametrize("extra", STEPS), pytest.mark.filterwarnings("ignore:.*found in sys.modules")]


def refusal(extra):
    with pytest.raises(ImportError, match=rf"pip install 'policyc\[{extra}\]'") as raised:
        runpy.run_module(f"policyc.{extra.replace('-', '_')}", alter_sys=True)
    return str(raised.value)


@pytest.mark.parametrize("version", ["0.1.0", "30.0.0rc1"])
def test_a_version_out_of_bounds(extra, version, monkeypatch):
    installed, name = metadata.version, EXTRAS[extra][0].partition(">=")[0]
    monkeypatch.setattr(metadata, "version", lambda it: version if it == name else installed(it))
    assert re.search(rf"it takes {name}>=.*, and {version} is installed", refusal(extra))


def test_a_framework_without_the_wrapped_step(extra, monkeypatch):
    owner, step = STEPS[extra]
    for base in owner.__mro__:
        if step in vars(base):
            monkeypatch.delattr(base, step)
    assert step in refusal(extra)


def test_the_lowest_version_is_the_tested_one(extra):
    for requirement in EXTRAS[extra]:
        name, lowest = re.fullmatch(r"(.+)>=(.+),<.+", requirement).groups()
        assert metadata.version(name) in (lowest, f"{lowest}.0")
