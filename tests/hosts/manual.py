"""The examples of docs/python.md, as they stand."""

import re
from pathlib import Path

MANUAL = (Path(__file__).parents[2] / "docs/python.md").read_text()


def example(heading, language="python"):
    return re.search(rf"```{language}\n(.*?)```", MANUAL.partition(f"# {heading}\n")[2], re.S)[1]
