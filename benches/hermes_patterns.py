"""Prints the seconds that Hermes' two detection functions take for a file of commands."""

import json
import sys
import time
from pathlib import Path

from tools.approval import detect_dangerous_command, detect_hardline_command


def main() -> None:
    with Path(sys.argv[1]).open(encoding="utf-8") as lines:
        commands = [json.loads(line)["cmd"] for line in lines if line.strip()]
    start = time.perf_counter()
    for command in commands:
        detect_hardline_command(command)
        detect_dangerous_command(command)
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main()
