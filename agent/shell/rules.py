"""The tables in rules.toml."""

from functools import cache
from pathlib import Path

import msgspec

from iosm.agent.shell.words import Arguments, split_arguments
from iosm.agent.tools.tool import Level

Names = tuple[str, ...]


class Options(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How a program reads its arguments, and which of them raise its level."""

    valued: Names = ()
    attached: Names = ()
    raised_by: dict[Level, Names] = {}
    operands: int | None = None
    further_operands: Level = "low"

    def split(self, words: list[str], *, in_order: bool = False) -> Arguments:
        return split_arguments(words, self.valued, self.attached, in_order=in_order)


class Subcommands(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    minimal: Names = ()
    medium: Names = ()
    bare: Level = "medium"
    switches: Names = ()
    valued: Names = ()
    scripts: bool = False


class Rules(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    system_folders: Names
    guarded_variables: Names
    harmless_targets: Names
    minimal: frozenset[str]
    medium: frozenset[str]
    dangerous: Names
    shells: Names
    interpreters: Names
    others: Names
    launchers: Names
    wrappers: dict[str, int]
    safe_scripts: Names
    git_listing: Names
    git_filters: Names
    subcommands: dict[str, Subcommands]
    options: dict[str, Options]

    def options_of(self, name: str) -> Options:
        return self.options.get(name) or Options()

    def knows(self, name: str) -> bool:
        tables = (self.minimal, self.medium, self.shells, self.interpreters, self.others, self.launchers, self.wrappers)
        return name in self.subcommands or any(name in table for table in tables)


@cache
def rules() -> Rules:
    return msgspec.toml.decode(Path(__file__).with_name("rules.toml").read_bytes(), type=Rules)
