"""The manual's examples of the adapters."""

import shutil

import pytest

from drivers import LangChain, OpenAI, Pydantic, as_openai_tool, runs, touch
from manual import example


@pytest.mark.parametrize(
    ("heading", "framework"),
    [("LangChain and LangGraph", LangChain), ("OpenAI Agents SDK", OpenAI), ("Pydantic AI", Pydantic)],
)
def test_the_first_example(effects, heading, framework):
    shutil.copy(effects, "agent.policy")
    driver, markers = framework(effects), ["asked-yes", "asked-no", "blocked", "plain"]
    driver.script = [(marker, "touch", {"path": marker}) for marker in markers]
    tools = [as_openai_tool(touch) if framework is OpenAI else touch]
    exec(example(heading), {"model": driver.model(), "tools": tools, "input": lambda it: "y" if "-yes" in it else "n"})
    assert [runs(marker) for marker in markers] == [1, 0, 0, 1]


def test_naming_tools(effects):
    def run(script: str):
        """Runs a script."""

    def execute(command: str):
        """Runs SQL."""
        return "one row"

    shutil.copy(effects, "agent.policy")
    exec(example("Tools"), scope := {})
    agent = LangChain(effects, functions=[run, execute])
    agent.guard = scope["guard"]
    agent.agent = agent.build()
    blocked, rows = agent.call(("run", {"script": "touch blocked"}), ("execute", {"command": "touch blocked"}))
    assert "(rule no)" in blocked and rows == "one row"
