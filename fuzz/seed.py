"""Fills each target's corpus from the project's own cases."""

import hashlib
import json
import os
import re
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
READERS = {
    "script": r"\.sh$",
    "python": r"\.py$|^python",
    "javascript": r"\.[cm]?[jt]s$|^(java|type)script",
    "perl": r"\.pl$|^perl",
    "ruby": r"\.rb$|^ruby",
    "powershell": r"\.ps1$",
    "batch": r"\.(bat|cmd)$",
    "make": r"Makefile|\.mk$",
    "just": r"ustfile",
    "mise": r"mise.*toml",
    "package": r"package\.json",
}
HISTORY_POLICY = 'when count(program == "a" and succeeded within 1m) > 1 then block'


def files(*patterns: str) -> list[Path]:
    return [path for pattern in patterns for path in sorted(ROOT.glob(pattern))]


def records(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def statements() -> Iterator[bytes]:
    for path in files("policies/*.policy", "examples/**/*.policy", "tests/**/*.policy"):
        yield from path.read_bytes().split(b"\n\n")


def commands() -> Iterator[bytes]:
    for path in files("tests/**/*.jsonl"):
        yield from (case["cmd"].encode() for case in records(path) if "cmd" in case)


def conversations() -> Iterator[bytes]:
    for path in files("tests/mcp/*.jsonl"):
        lines = [("<" if it["dir"].startswith("server") else "") + json.dumps(it["msg"]) for it in records(path)]
        yield from ("\n".join(lines[start : start + 4]).encode() for start in range(len(lines)))


def stored() -> Iterator[bytes]:
    """What a few calls leave on disk: each file, each line, and a session's files together."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "p.policy").write_text(HISTORY_POLICY)
        call = {"id": "0", "tool": "terminal", "args": {"command": "a"}}
        subprocess.run(
            ["cargo", "run", "--quiet", "--", "eval", "--enforce", "-p", f"{folder}/p.policy", "--state", folder],
            input=f"{json.dumps(call)}\n{json.dumps(call | {'result': 'ok'})}\n".encode(),
            env=os.environ | {"XDG_CACHE_HOME": folder},
            cwd=ROOT,
            stdout=subprocess.DEVNULL,
            check=True,
        )
        contents = {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}
    for content in contents.values():
        yield from [content, *content.splitlines()]
    yield b"\xff".join(content for path, content in sorted(contents.items()) if "audit" not in str(path))


def code(pattern: str) -> Iterator[bytes]:
    """The files of the labelled cases whose names fit, and the readers' own cases in that language."""
    for case in records(ROOT / "tests/commands/code.jsonl"):
        yield from (text.encode() for name, text in case.get("files", {}).items() if re.search(pattern, name))
    for path in files("src/actions/*/tests/samples/*.txt"):
        if re.search(pattern, path.stem):
            yield from path.read_bytes().split(b"\n\n")
    for path in files("src/actions/*/tests/cases/*.txt"):
        for case in path.read_text(encoding="utf-8").split("\n\n"):
            command, *named = f"\n{case}".split("\n--- ")
            yield from (part.partition("\n")[2].encode() for part in named if re.search(pattern, part.split()[0]))
            if re.search(pattern, path.stem):
                inline = re.findall(r"-e '([^']*)'|-e \"([^\"]*)\"|^\ncell: ((?s:.*))", command)
                yield from ("".join(found).encode() for found in inline)


def seed(target: str, inputs: Iterable[bytes]) -> None:
    corpus = ROOT / "fuzz" / "corpus" / target
    corpus.mkdir(parents=True, exist_ok=True)
    for content in inputs:
        (corpus / hashlib.sha1(content).hexdigest()).write_bytes(content)


if __name__ == "__main__":
    seed("policy", statements())
    seed("shell", commands())
    seed("cell", code("^i?python"))
    seed("payload", (path.read_bytes() for path in files("tests/hooks/payloads/*.json")))
    seed("mcp", conversations())
    seed("stored", stored())
    for reader, names in READERS.items():
        seed(reader, code(names))
