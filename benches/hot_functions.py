"""Rewrites src/hot-functions.txt, the functions that build.rs has the linker put side by side.

usage: cargo rustc --release --bin policyc -- -C strip=none
       python3 benches/hot_functions.py target/release/policyc

The file has three paragraphs: what most calls run, what some run, and all of it again by name
alone, which still fits when another compiler changes the hashes.

Needs valgrind. No command below is ever run.
"""

import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
COMMANDS = [
    "cat notes.txt",
    "git status",
    "cd src && grep -rn 'fn main' . | head -20",
    "cargo test 2>&1 | tail -40",
    "python3 -m pytest tests/test_api.py -x -q",
    "sed -i 's/old/new/' src/main.rs",
    'git add -A && git commit -m "Fix $name"',
    "find . -name '*.py' | xargs wc -l",
    "cat > a.py <<'EOF'\nprint(1)\nEOF",
    "rm -rf build",
    "git push --force",
    "sudo rm -rf /usr",
]
CALLS = [
    *(("Bash", {"command": command}) for command in COMMANDS),
    ("Read", {"file_path": "a.txt"}),
    ("Write", {"file_path": "a.txt", "content": "a"}),
]


def functions_run(program: Path, home: Path, tool: str, arguments: dict[str, str]) -> set[str]:
    payload = {"session_id": "s", "cwd": str(home), "hook_event_name": "PreToolUse", "tool_use_id": "1"}
    hook = [str(program), "hook", "claude-code"]
    profile = home / "profile"
    valgrind = ["valgrind", "--tool=callgrind", "--demangle=no", "--separate-recs=1", f"--callgrind-out-file={profile}"]
    # The first run fills the cache of compiled policies.
    for _ in range(2):
        text = json.dumps(payload | {"tool_name": tool, "tool_input": arguments}).encode()
        subprocess.run([*valgrind, *hook], input=text, env={"HOME": str(home)}, capture_output=True, check=True)
    return set(re.findall(r"^c?fn=\(\d+\) (_ZN\S+|_R\S+)$", profile.read_text(), re.MULTILINE))


def pattern(symbol: str) -> str:
    """The symbol without the hashes that change from build to build."""
    if symbol.startswith("_ZN"):
        return re.sub(r"17h[0-9a-f]{16}E.*", "17h*", symbol)
    return re.sub(r"Cs[0-9a-zA-Z]+_|B[0-9a-zA-Z]{1,2}_", "*", symbol.partition(".")[0]).rstrip("*") + "*"


def exact(symbol: str) -> str:
    """Tells apart the copies of a generic function, which share a name."""
    found = re.search(r"17h[0-9a-f]{16}E", symbol)
    return f"*{found[0]}" if found else pattern(symbol)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / ".git").mkdir()
        (Path(folder) / ".git/HEAD").write_text("ref: refs/heads/main\n")
        runs = [functions_run(Path(sys.argv[1]).resolve(), Path(folder), *call) for call in CALLS]
    uses = Counter(symbol for run in runs for symbol in run)
    paragraphs = [
        {exact(symbol) for symbol, count in uses.items() if 3 * count >= len(runs)},
        {exact(symbol) for symbol, count in uses.items() if 3 * count < len(runs)},
        {pattern(symbol) for symbol in uses if symbol.startswith("_ZN")},
    ]
    (ROOT / "src/hot-functions.txt").write_text("\n\n".join("\n".join(sorted(names)) for names in paragraphs) + "\n")
