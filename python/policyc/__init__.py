"""Decides the tool calls of AI agents by a policy.

`Policy` is the client. The modules `hermes`, `langchain`, `openai_agents`, `pydantic_ai` and `strands` enforce it
inside those agents.
"""

from ._decision import Decision, Match, Verdict
from ._policy import Policy

__all__ = ["Decision", "Match", "Policy", "Verdict"]
