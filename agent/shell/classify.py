"""The permission that a command line needs. A guard against mistakes, not a sandbox."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

from iosm.agent.shell.config import Config
from iosm.agent.shell.parse import parse
from iosm.agent.shell.programs import danger, judge_program, matches, raised
from iosm.agent.shell.rules import rules
from iosm.agent.shell.verdict import Verdict, strictest

MAX_CHARACTERS = 50_000
MAX_OPENERS = 3_000  # parsing takes time that grows with the square of their number
OPENER = re.compile(r"[|(]|\$\{|<<")
MAX_DEPTH = 16  # of commands that run commands
ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)(?:\[[^\]]*\])?\+?=")
FIND_ACTIONS = ("-exec", "-execdir", "-ok", "-okdir")


def classify(command: str, config: Mapping[str, Any] | None = None) -> Verdict:
    """Nothing is run. `config` is the `permissionConfig` setting. A line past the limits counts as dangerous."""
    if len(command) > MAX_CHARACTERS:
        return _unchecked(command, f"is over the limit of {MAX_CHARACTERS:,} characters")
    if len(OPENER.findall(command)) > MAX_OPENERS:
        return _unchecked(command, f"has over {MAX_OPENERS:,} pipes, brackets and here-documents")
    return strictest(_Judge(Config.read(config or {})).line(command))


def _unchecked(part: str, why: str) -> Verdict:
    return Verdict.of("high", part, f"{why}, so it was not checked", part, dangerous=True)


@dataclass(frozen=True)
class _Judge:
    config: Config
    depth: int = 0
    piped: bool = False

    def line(self, text: str) -> Iterator[Verdict]:
        line = parse(text)
        for part in line.fork_bombs:
            yield Verdict.of("high", part, "is a fork bomb", text, dangerous=True)
        for part, why in line.doubts:
            yield Verdict.of("high", part, why, text)
        for command in line.commands:
            yield from replace(self, piped=command.piped).command(command.words)
        for operator, target in line.redirections:
            part = f"{operator} {target}"
            if matches(target, rules().harmless_targets) or ("&" in operator[1:] and re.fullmatch(r"\d*-?", target)):
                continue
            if target.startswith(("/dev/tcp/", "/dev/udp/")):
                yield Verdict.of("high", part, "opens a network connection", part)
            elif ">" in operator:
                yield Verdict.of("low", part, "writes a file", "output redirection")

    def command(self, words: list[str]) -> Iterator[Verdict]:
        if self.depth > MAX_DEPTH:
            yield _unchecked(" ".join(words), f"is nested over {MAX_DEPTH} commands deep")
            return
        written = " ".join(words)
        assignments = list(takewhile(bool, map(ASSIGNMENT.match, words)))
        for variable in (found[1] for found in assignments if found):
            if matches(variable, rules().guarded_variables):
                yield Verdict.of("high", written, f"setting {variable} changes what runs", f"setting {variable}")
        if not (words := self.config.mapped(words[len(assignments) :])):
            return
        folder, name = os.path.split(words[0])
        arguments = words[1:]
        part = " ".join(words)
        foreign = "/" in words[0] and folder not in rules().system_folders
        if self.piped and name in (*rules().shells, *rules().interpreters):
            yield Verdict.of("high", part, "runs what is piped into it", f"piping into {part}")
        spellings = [part, *([written] if assignments else []), *([] if foreign else [" ".join([name, *arguments])])]
        if override := self.config.override(*spellings):
            yield override
        elif why := danger(name.lower(), arguments):  # macOS finds a program in any letter case
            yield Verdict.of("high", part, why, part, dangerous=True)
        else:
            if foreign or "$" in name:
                yield Verdict.of("high", part, "is not a known system program", part if "$" in words[0] else words[0])
            inner = list(replace(self, depth=self.depth + 1).launched(name, arguments, part))
            yield from inner or ([] if foreign else [judge_program(name, arguments)])

    def launched(self, name: str, words: list[str], part: str) -> Iterator[Verdict]:
        """The verdicts on a program that runs another command. Nothing for any other."""
        arguments = rules().options_of(name).split(words, in_order=True)
        operands = arguments.operands
        runs_text = Verdict.of("high", part, "runs other commands", part)
        if name == "command" and arguments.values("-v", "-V"):
            yield Verdict.of("minimal", part, "looks up a name", name)
        elif name == "env" and (strings := arguments.values("-S", "--split-string")):
            yield runs_text
            yield from self.line(" ".join([*strings, *operands]))
        elif name in rules().wrappers:
            yield from raised(name, words[: len(words) - len(operands)], part)
            yield from self.command(operands[rules().wrappers[name] + (operands[:1] == ["-"]) :])
        elif name in rules().shells and arguments.values("-c") and operands:
            yield runs_text
            yield from self.line(operands[0])
        elif name in rules().launchers and operands:
            yield runs_text
            yield from self.line(" ".join(operands)) if name in ("eval", "watch") else self.command(operands)
        elif name == "find" and any(word in FIND_ACTIONS for word in words):
            yield runs_text
            ends = (";", "+", *FIND_ACTIONS)
            for index, word in enumerate(words):
                if word in FIND_ACTIONS:
                    yield from self.command(list(takewhile(lambda word: word not in ends, words[index + 1 :])))
