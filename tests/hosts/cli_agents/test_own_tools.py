"""The tools that each agent offers its model."""

import pytest

import inventory
from agents import ClaudeCode, Codex, Gemini
from copilot_and_qwen import Copilot, Qwen


def declared(tool):
    for it in tool.get("functionDeclarations", [tool.get("function", tool)]):
        schema = it.get("input_schema") or it.get("parameters") or it.get("parametersJsonSchema") or {}
        yield it.get("name") or it["type"], schema.get("properties", {})


@pytest.mark.parametrize("kind", [ClaudeCode, Codex, Gemini, Copilot, Qwen], ids=lambda kind: kind.name)
def test_every_tool_is_mapped_or_known(kind, tmp_path):
    offered = [found for tool in kind(tmp_path).offered() for found in declared(tool)]
    inventory.check(kind.name, offered, tmp_path)
