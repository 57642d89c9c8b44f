#!/usr/bin/env python3
"""List what the program table lacks by the `--help` of installed programs: options that take a value, and pairs.

A pair is a short and a long spelling of one option. Unless the table joins them, a rule on one misses the other.

A program is run only with `--help`, in an empty home and without a network. A subcommand is asked only where the
help above it says that subcommands have help, since elsewhere `--help` may be taken for an operand. Tools for power,
disks, processes and the like are never run: their pairs come from their manual pages.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

TABLE = Path(__file__).resolve().parents[2] / "src/actions/programs/table"
# Some programs in these files act whatever their words are.
NEVER_RUN = {"disks.txt", "macos.txt", "system.txt", "windows.txt"}
# Without a network namespace, many tools would look for updates.
ISOLATED = ["unshare", "--user", "--net"]
SECONDS = 30
# Without these words, the help shows only the commonest options.
MORE_HELP = {"curl": ["all"]}
# Their help shows these with a value, but they do not take the next word for it, or are a switch of another program
# in the same entry. `*` is every option.
NO_SEPARATE_VALUE = {
    "cc": "-foffload -print-file-name -print-prog-name -save-temps -specs -std",
    "column": "-n",
    "createdb": "-l -S",
    "diff": "--GTYPE-group-format --LTYPE-line-format",
    "dotenv": "-e",
    "dpkg": "--listfiles --search --add-architecture --remove-architecture",
    "ed": "-p",
    "git": "--abbrev --expand-tabs --no-min-parents --no-recurse-submodules --parent-basename"
    " -m -c -s --cc --remerge-diff",
    "gsutil": "-m",
    "less": "-D",
    "sqlite3": "-A",
    "strace": "--daemonize --quiet --decode-fds --strings-in-hex",
    "tar": "--diff",
    "valgrind": "*",
    "vi": "-s",
    "xxd": "-r",
}
# The packs let a call with one of these pass, so a pair that is wrong in some version would open a gap.
NOT_PAIRED = {"--help", "--version"}
# A line with more lists several options.
MAX_SPELLINGS = 3

STYLING = re.compile(r"\x1b\[[0-9;]*m|.\x08")
OFFERS_HELP = re.compile(
    r"command[\]>]*( \S+)? (--help|-h)\b"
    r"|help [\[<]+(sub)?command"
    r"|help for a specified subcommand"
    r"|^ +help( \S+)?  +\w"
    r"|^commands:?$(?s:.*)--help .*\[boolean\]",
    re.IGNORECASE | re.MULTILINE,
)
NAME = r"--?[A-Za-z0-9][\w.-]*"
VALUE = r"(?:<[^>]*>|\{[^}]*\}|[^\s,\[|-][^\s,]*)(?:\.\.\.)?"
# `-o, --output=FILE`, `-o FILE, --output FILE`, `--output <file>`, `-o --output string`
SPELLING = re.compile(rf"(?P<name>{NAME})(?P<optional>\[=?[^\]]*\]| \[[^\]]*\])?(?:(?P<joint>[= ])(?P<value>{VALUE}))?")
BETWEEN_SPELLINGS = re.compile(r"(?:, *| \| |\|| )(?=-)")
# `--since=, --until=`, `--filename=[]:`
UNNAMED_VALUE = re.compile(r"=(\[\]:)?(?=,|\s|$)")
SWITCH_VALUE = re.compile(r"(true|false|count):?")
FIXED_VALUE = re.compile(r"[a-z][a-z,-]*")
# `[-w|--workspace <name>]`
IN_USAGE = re.compile(r"\[(?P<names>(?:-\w\|)?--[\w-]+) <(?P<value>[^>]*)>")
TYPE_NOTE = re.compile(r"\[(string|number|array)\]")
SHORT = re.compile(r"-\w")
FILE_VALUE = re.compile(r"(?i)file|path|dir")


@dataclass
class Entry:
    """A program or a subcommand, with no more of the table's notation than is needed here."""

    names: list[str]
    traits: list[str] = field(default_factory=list)
    # Each flag under each of its spellings.
    flags: dict[str, "Option"] = field(default_factory=dict)
    subcommands: list["Entry"] = field(default_factory=list)

    def below(self, names: str, is_last: bool) -> "Entry":
        usual = [group.split("=")[0] for group in names.split("|")]
        for entry in reversed(self.subcommands):
            if entry.names == usual or (not is_last and usual[0] in entry.names):
                return entry
        self.subcommands.append(Entry(usual))
        return self.subcommands[-1]

    def has_plain_words(self) -> bool:
        """Whether the table leaves its options alone, since no word has a role, or since code reads them."""
        has_no_roles = all(
            trait.startswith(("text", "prints(", "handler(", "sensitive", "wrapper")) for trait in self.traits
        )
        return has_no_roles and not self.flags and not self.subcommands


@dataclass(frozen=True)
class Option:
    spellings: tuple[str, ...]
    # The value's name: empty for a switch, and `?` if it is optional.
    value: str

    def notation(self) -> str:
        ending = {"": "", "?": "=?"}.get(self.value, "=guess" if FILE_VALUE.search(self.value) else "=")
        return "|".join(self.spellings) + ending

    def needs_value(self) -> bool:
        return self.value not in ("", "?")

    def is_pair(self) -> bool:
        is_short = {bool(SHORT.fullmatch(name)) for name in self.spellings}
        # `--edit, -e, --no-edit` are two options.
        has_opposites = any(f"--no-{name[2:]}" in self.spellings for name in self.spellings)
        return is_short == {True, False} and not has_opposites and NOT_PAIRED.isdisjoint(self.spellings)


@dataclass
class Command:
    """A program or subcommand under one of its names, as its help and the table describe it."""

    words: list[str]
    entry: Entry
    options: list[Option]
    listed: dict[str, Option]
    is_single_dash: bool

    def flag(self, name: str) -> Option | None:
        return self.listed.get(name) or (self.listed.get(name[1:]) if self.is_single_dash else None)

    def value_options(self) -> list[Option]:
        ignored = {"--help", *NO_SEPARATE_VALUE.get(self.words[0], "").split()}
        return [it for it in self.options if it.needs_value() and ignored.isdisjoint(["*", *it.spellings])]

    def gives_value(self, option: Option) -> bool:
        return all(flag and flag.value for flag in map(self.flag, option.spellings))

    def pairs(self) -> list[Option]:
        return [it for it in self.options if it.is_pair()]

    def joins(self, option: Option) -> bool:
        flags = set(map(self.flag, option.spellings))
        return len(flags) == 1 and None not in flags


@dataclass
class Tally:
    what: str
    total: int = 0
    lacking: int = 0
    programs: int = 0
    faulty_programs: int = 0

    def add(
        self,
        file: str,
        commands: list[Command],
        options_of: Callable[[Command], list[Option]],
        is_listed: Callable[[Command, Option], bool],
    ) -> None:
        """Prints what one program lacks. An option counts once, however many subcommands have it."""
        seen: set[tuple[str, ...]] = set()
        reported: set[tuple[str, ...]] = set()
        for command in commands:
            options = options_of(command)
            missing = [it for it in options if it.spellings not in reported and not is_listed(command, it)]
            seen.update(option.spellings for option in options)
            reported.update(option.spellings for option in missing)
            if missing:
                print(f"{file}: {' '.join(command.words)} lacks {len(missing)} of {len(options)} {self.what}")
                row = " ".join(option.notation() for option in missing)
                print(textwrap.indent(textwrap.fill(row, 124, break_on_hyphens=False), "    "))
        self.total += len(seen)
        self.lacking += len(reported)
        self.programs += bool(seen)
        self.faulty_programs += bool(reported)

    def __str__(self) -> str:
        programs = f"{self.faulty_programs} of {self.programs} programs"
        return f"the table lacks {self.lacking} of {self.total} {self.what}, in {programs}"


def read_table(path: Path) -> list[Entry]:
    programs: list[Entry] = []
    entry = Entry([])
    for line in path.read_text().splitlines():
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        if line.startswith(" "):
            for flag in line.split():
                spellings, equals, _ = flag.split(":")[0].partition("=")
                option = Option(tuple(spellings.split("|")), equals)
                entry.flags.update(dict.fromkeys(option.spellings, option))
            continue
        header, _, traits = (line + " ").partition(": ")
        names, *path_below = header.split()
        if not path_below:
            programs.append(Entry(names.split("|")))
        entry = programs[-1]
        for depth, subcommand in enumerate(path_below, 1):
            entry = entry.below(subcommand, depth == len(path_below))
        entry.traits += traits.split()
    return programs


def described_option(line: str) -> Option | None:
    """The option that a line of help describes."""
    rest = line.strip()
    is_optional = False
    spellings: list[str] = []
    values: set[str] = set()
    while found := SPELLING.match(rest):
        rest = rest[found.end() :]
        own_value = found["value"] or ""
        if not own_value and (unnamed := UNNAMED_VALUE.match(rest)):
            values.add("value")
            rest = rest[unnamed.end() :]
        between = BETWEEN_SPELLINGS.match(rest)
        is_optional |= bool(found["optional"]) or "[=" in own_value
        # One blank and then more words is a description, or prose that happens to start with an option.
        if own_value and (found["joint"] == "=" or between or not rest or rest.startswith(("  ", "\t"))):
            values.add(own_value)
            # In `-p, --indicator-style=slash`, the short option stands for that one value.
            if found["joint"] == "=" and FIXED_VALUE.fullmatch(own_value):
                spellings.clear()
        spellings.append(found["name"])
        if not between:
            break
        rest = rest[between.end() :]
    value = min(values, default="")
    needs_value = not SWITCH_VALUE.fullmatch(value) if value else TYPE_NOTE.search(rest)
    is_prose = (value.endswith((".", ")")) and not value.endswith("...")) or (rest and value and rest[0] == ",")
    is_list = len(spellings) > MAX_SPELLINGS or len(values) > 1 or any(name.endswith((".", "-")) for name in spellings)
    if not spellings or is_prose or is_list:
        return None
    return Option(tuple(dict.fromkeys(spellings)), "?" if is_optional else (value or "value") if needs_value else "")


def options_in(text: str) -> list[Option]:
    described = filter(None, map(described_option, text.splitlines()))
    in_usage = (Option(tuple(found["names"].split("|")), found["value"]) for found in IN_USAGE.finditer(text))
    # Prose names an option without its value, so a line that shows one counts.
    options = sorted([*in_usage, *described], key=Option.needs_value)
    return list({option.spellings: option for option in options}.values())


def output_of(words: list[str]) -> str:
    with tempfile.TemporaryDirectory() as home:
        environment = {"HOME": home, "PATH": os.environ["PATH"], "LC_ALL": "C.UTF-8", "COLUMNS": "400", "PAGER": "cat"}
        try:
            done = subprocess.run(
                [*ISOLATED, *words],
                cwd=home,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                timeout=SECONDS,
                start_new_session=True,
            )
        except subprocess.TimeoutExpired:
            print(f"{' '.join(words)}: no help within {SECONDS} seconds", file=sys.stderr)
            return ""
    return STYLING.sub("", done.stdout.decode(errors="replace"))


def commands_of(
    words: list[str], entry: Entry, outer: dict[str, Option], traits: set[str], has_help: bool = False
) -> Iterator[Command]:
    """The command, and those of its listed subcommands that have help."""
    text = output_of([*words, "--help", *MORE_HELP.get(words[0], [])])
    traits = traits | set(entry.traits)
    listed = outer | entry.flags
    yield Command(words, entry, options_in(text), listed, "single-dash" in traits)
    if has_help or OFFERS_HELP.search(text):
        inherited = listed if "global" in traits else {}
        # Of two entries with one name, the first counts.
        by_name = {name: subcommand for subcommand in reversed(entry.subcommands) for name in subcommand.names}
        for name, subcommand in sorted(by_name.items()):
            if re.search(rf"(?m)^\s+(\S+ )*{re.escape(name)}\b", text):
                yield from commands_of([*words, name], subcommand, inherited, traits, True)


def from_manual(name: str, entry: Entry) -> Command:
    text = output_of(["man", "--sections=1:8", name])
    return Command([name], entry, options_in(text), entry.flags, "single-dash" in entry.traits)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="PROGRAM|FILE.txt", help="what to check; by default, all")
    names = set(parser.parse_args().names)
    if not shutil.which(ISOLATED[0]) or subprocess.run([*ISOLATED, "true"]).returncode:
        parser.error(f"`{' '.join(ISOLATED)}` does not work here")

    values, pairs = Tally("value options"), Tally("pairs")
    for path in sorted(TABLE.glob("*.txt")):
        for entry in read_table(path):
            is_wanted = not names or path.name in names
            installed = [it for it in entry.names if (is_wanted or it in names) and shutil.which(it)]
            if not installed or any(trait.startswith(("like(", "partial")) for trait in entry.traits):
                continue
            if path.name in NEVER_RUN:
                for name in installed:
                    pairs.add(path.name, [from_manual(name, entry)], Command.pairs, Command.joins)
            elif entry.has_plain_words():
                # No role says that it is safe to run: it may take `--help` for an operand.
                pairs.add(path.name, [from_manual(installed[0], entry)], Command.pairs, Command.joins)
            else:
                commands = list(commands_of(installed[:1], entry, {}, set()))
                values.add(path.name, commands, Command.value_options, Command.gives_value)
                pairs.add(path.name, commands, Command.pairs, Command.joins)
    print(values, pairs, sep="\n")
    return 1 if values.lacking or pairs.lacking else 0


if __name__ == "__main__":
    sys.exit(main())
