"""Uses the whole Python API of 0.1.0. Its one argument is the policyc program."""

import ast
import dataclasses
import sys
from datetime import datetime, timezone
from pathlib import Path
from typing import get_args

import policyc
from policyc import Decision, Match, Policy, Verdict

binary = sys.argv[1]
rules = Path(__file__).with_name("wire") / "main.policy"
assert {"allow", "approve", "respond", "fail", "block"} <= set(get_args(Verdict))
assert {"Decision", "Match", "Policy", "Verdict"} <= set(policyc.__all__)

with Policy(rules, enforce=True, approvals=True, shadow=False, seed=7, state="state", timeout=120, binary=binary) as it:
    asked = it.decide(
        tool="Bash",
        args={"command": "ls"},
        id="1",
        session="s",
        host="codex",
        agent="a",
        context={"role": "r"},
        cwd="/srv/app/src",
        project=Path("/srv/app"),
        env={"NAME": "v"},
        time=datetime(2025, 1, 1, 12, tzinfo=timezone.utc),
    )
    assert (asked.verdict, asked.rule, asked.message) == ("approve", "all-keys", "every key arrived"), asked
    assert not asked and "ls" in asked.action and asked.error is None
    assert it.decide("a", {"n": "2"}).unsure
    noted = it.decide("noted")
    assert noted and noted.waived == ("excused",)
    assert noted.warnings == (Match("noted", "a warning", "warn"),)
    assert noted.shadow == (Match(rule="watched", message="on trial", effect="block"),)
    assert it.decide("weather").response == {"sky": "clear"}
    assert it.decide("search").verdict == "fail"
    assert it.decide("lookup", result="a secret").result == "a [redacted]"
    assert it.decide("a", result="fine", is_error=True).rule == "failed"
assert it.decide("a").error

layers = Policy(policy=None, binary=binary, timeout=120)
assert layers.decide("terminal", {"command": "git reset --hard"}).layer == "default"
layers.close()
with Policy("std.git", approvals=False, binary=binary, timeout=120) as it:
    assert it.decide("terminal", {"command": "git reset --hard"})

fields = "verdict rule message error layer action unsure waived shadow warnings response result"
assert [field.name for field in dataclasses.fields(Decision)][:12] == fields.split()
assert Decision("allow") and hash(Match("a")) == hash(Match(rule="a"))


# The plugins import their hosts, so their names are read from the source.
def named(scope, name):
    return next(node for node in scope.body if getattr(node, "name", None) == name)


def module(name):
    return ast.parse(Path(policyc.__file__).with_name(f"{name}.py").read_text(encoding="utf-8"))


assert [argument.arg for argument in named(module("hermes"), "register").args.args] == ["ctx"]
plugin = named(module("strands"), "PolicyPlugin")
arguments = named(plugin, "__init__").args
assert [argument.arg for argument in arguments.args][:2] == ["self", "policy"]
assert {"simulator", "context", "approvals", "shadow", "seed", "state"} <= {it.arg for it in arguments.kwonlyargs}
assert None not in arguments.kw_defaults and len(arguments.defaults) == len(arguments.args) - 1
assert named(plugin, "close") and named(plugin, "init_agent")
