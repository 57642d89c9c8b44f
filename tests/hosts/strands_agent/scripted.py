"""A real Strands agent with a scripted model."""

import json
from pathlib import Path

from strands import Agent, tool
from strands.models import Model


class ScriptedModel(Model):
    """Makes each turn's calls, and keeps what it was last sent. Like some providers, it repeats its ids."""

    def __init__(self, turns):
        self.turns = iter(turns)
        self.requests = []

    def get_config(self):
        return {"context_window_limit": 100_000}

    def update_config(self, **_):
        pass

    def structured_output(self, *_, **__):
        raise NotImplementedError

    async def stream(self, messages, *_, **__):
        self.requests.append(list(messages))
        calls = next(self.turns, [])
        yield {"messageStart": {"role": "assistant"}}
        for number, (name, args) in enumerate(calls):
            yield {"contentBlockStart": {"start": {"toolUse": {"toolUseId": f"call_{number}", "name": name}}}}
            yield {"contentBlockDelta": {"delta": {"toolUse": {"input": json.dumps(args)}}}}
            yield {"contentBlockStop": {}}
        if not calls:
            yield {"contentBlockDelta": {"delta": {"text": "done"}}}
            yield {"contentBlockStop": {}}
        yield {"messageStop": {"stopReason": "tool_use" if calls else "end_turn"}}


@tool
def touch(path: str, times: int = 1) -> dict:
    """Makes a marker file."""
    Path(path).write_text("x" * times)
    if path.endswith("raises"):
        raise ValueError("the password hunter2 is wrong")
    return {"output": "made with hunter2"}


def touches(*markers):
    return [("touch", {"path": marker}) for marker in markers]


def agent_with(plugin, *turns, tools=(touch,)):
    return Agent(model=ScriptedModel(turns), tools=list(tools), plugins=[plugin], callback_handler=None)


def results(agent):
    return [
        block["toolResult"] for turn in agent.model.requests[-1] for block in turn["content"] if "toolResult" in block
    ]


def told(agent):
    return [(result["status"], result["content"][0]["text"]) for result in results(agent)]


def resume(agent, stop, answer):
    return agent([{"interruptResponse": {"interruptId": it.id, "response": answer}} for it in stop.interrupts])
