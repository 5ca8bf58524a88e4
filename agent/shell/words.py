"""Shell words without their quoting, and a program's options apart from its operands."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

QUOTED = re.compile(r"""\\(.)|'([^']*)'|\$'((?:\\.|[^'\\])*)'|\$?"((?:\\.|[^"\\])*)\"""", re.DOTALL)
CHARACTER_CODE = re.compile(r"\\(?:x([0-9a-fA-F]{1,2})|([0-7]{1,3})|(n))")


def unquote(word: str) -> str:
    """Variables stay as they are written."""

    def plain(match: re.Match[str]) -> str:
        escaped, single, coded, double = match.groups()
        if coded is not None:
            return CHARACTER_CODE.sub(lambda c: "\n" if c[3] else chr(int(c[1], 16) if c[1] else int(c[2], 8)), coded)
        if double is not None:
            return re.sub(r'\\(?:\n|([$`"\\]))', r"\1", double)
        return single if escaped is None else escaped.strip("\n")

    return QUOTED.sub(plain, word)


@dataclass(frozen=True)
class Arguments:
    options: list[tuple[str, str]]  # name and value, with `-rf` as two
    operands: list[str]

    def values(self, *names: str) -> list[str]:
        return [value for given, value in self.options if any(_spells(given, name) for name in names)]


def split_arguments(
    words: Sequence[str], valued: Collection[str] = (), attached: Collection[str] = (), *, in_order: bool = False
) -> Arguments:
    """`valued` options take a value; `attached` ones only within the same word. `in_order` stops at an operand."""
    options, operands = [], []
    rest = iter(words)
    for word in rest:
        if word == "--":
            operands += list(rest)
        elif word.startswith("--"):
            name, equals, value = word.partition("=")
            options.append((name, next(rest, "") if name in valued and not equals else value))
        elif word.startswith("-") and word != "-":
            for end, letter in enumerate(word[1:], 2):
                name = f"-{letter}"
                if name in valued or name in attached:
                    options.append((name, word[end:] or (next(rest, "") if name in valued else "")))
                    break
                options.append((name, ""))
        else:
            operands += [word, *rest] if in_order else [word]
    return Arguments(options, operands)


def _spells(given: str, name: str) -> bool:
    """Most programs accept the start of a long option."""
    return given == name or (given.startswith("--") and name.startswith(given))
