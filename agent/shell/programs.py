"""The level of one program with its arguments."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from iosm.agent.shell.rules import Names, Subcommands, rules
from iosm.agent.shell.scripts import awk_level, sed_level
from iosm.agent.shell.verdict import Verdict, strictest
from iosm.agent.shell.words import split_arguments
from iosm.agent.tools.tool import Level

WHY: dict[Level, str] = {
    "minimal": "only reads",
    "low": "writes a file",
    "medium": "may build, test or change files",
    "high": "could act beyond the project",
}


def matches(text: str, globs: Names) -> bool:
    return any(fnmatchcase(text, glob) for glob in globs)


def danger(name: str, words: list[str]) -> str | None:
    """Why the program is dangerous with these arguments, if it is."""
    arguments = split_arguments(words)
    if matches(name, rules().dangerous):
        return f"{name} acts on the whole system"
    if name == "rm" and arguments.values("-r", "-R", "--recursive") and arguments.values("-f", "--force"):
        return "deletes recursively and by force"
    if name == "chmod" and any(re.fullmatch(r"[0-7]?0*777|(a|[ugo]{3})[+=][rwx]{3}", word) for word in words):
        return "opens files to everyone"
    if name == "dd" and any(
        word.startswith("of=") and os.path.normpath(word[3:]).startswith("/dev/") for word in words
    ):
        return "writes to a device"
    return None


def judge_program(name: str, words: list[str]) -> Verdict:
    part = " ".join([name, *words])
    if words == ["--version"] and rules().knows(name):
        return Verdict.of("minimal", part, "prints a version", name)
    if tool := rules().subcommands.get(name):
        return _judge_subcommand(name, tool, words, part)
    level: Level = "minimal" if name in rules().minimal else "medium" if name in rules().medium else "high"
    return strictest([Verdict.of(level, part, WHY[level], name), *raised(name, words, part), *_own(name, words, part)])


def raised(name: str, words: list[str], part: str) -> Iterator[Verdict]:
    """What the options table says about these arguments."""
    options = rules().options_of(name)
    arguments = options.split(words)
    for level, names in options.raised_by.items():
        for raiser in names:
            is_option = raiser.startswith("--") or (raiser.startswith("-") and len(raiser) == 2)
            if arguments.values(raiser) if is_option else any(fnmatchcase(word, raiser) for word in words):
                yield Verdict.of(level, part, f"{name} with {raiser} needs {level}", f"{name} {raiser}")
    if options.operands is not None:
        further = arguments.operands[options.operands :]
        if not all(matches(operand, rules().harmless_targets) for operand in further):
            yield Verdict.of(options.further_operands, part, WHY[options.further_operands], name)


def _own(name: str, words: list[str], part: str) -> Iterator[Verdict]:
    """The programs that sed and awk are given."""
    if name in ("sed", "awk"):
        arguments = rules().options_of(name).split(words)
        # An empty first operand is the backup suffix of BSD's `sed -i ''`.
        scripts = arguments.values("-e", "--expression", "--source") or list(filter(None, arguments.operands))[:1]
        level = (sed_level if name == "sed" else awk_level)("\n".join(scripts))
        yield Verdict.of(level, part, "its script may write files or run commands", part if level == "high" else name)


def _judge_subcommand(name: str, tool: Subcommands, words: list[str], part: str) -> Verdict:
    start = 0
    while start < len(words) and (
        words[start].partition("=")[0] in tool.valued or matches(words[start], tool.switches)
    ):
        start += 2 if words[start] in tool.valued else 1
    if start >= len(words):
        return Verdict.of(tool.bare, part, WHY[tool.bare], name)
    subcommand, *rest = words[start:]
    kind = f"{name} {subcommand}"
    level: Level = "high"
    if subcommand.startswith("-"):  # it may take a value, so what follows need not be the subcommand
        return Verdict.of(level, part, f"{subcommand} before the subcommand may change what runs", part)
    if matches(subcommand, tool.minimal) or (name == "git" and _only_lists(subcommand, rest)):
        level = "minimal"
    elif matches(subcommand, tool.medium):
        level = "medium"
    elif tool.scripts and subcommand == "run" and rest:
        script = next((word for word in rest if not matches(word, tool.switches)), "")
        level = "medium" if matches(script, rules().safe_scripts) else "high"
        kind = part if script.startswith("-") else f"{kind} {script}"
    return strictest([Verdict.of(level, part, WHY[level], kind), *raised(name, words, part), *raised(kind, rest, part)])


def _only_lists(subcommand: str, words: list[str]) -> bool:
    if subcommand not in ("branch", "tag", "remote"):
        return False
    arguments = split_arguments(words, valued=("--sort", "--format"), attached=("-n",))
    given = {name for name, _ in arguments.options}
    filters = set(rules().git_filters)
    return given <= {*rules().git_listing, *filters} and (not arguments.operands or bool(given & filters))
