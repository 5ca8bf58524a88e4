"""vi's grammar, and what its commands do to a document."""

import re
from typing import NamedTuple

from iosm.widgets.editor.document import Document
from iosm.widgets.editor.vi_motions import Region, first_word

MAX_COUNT = 9999
MAX_REPEATED = 1 << 22  # the characters that a count may add

COUNT = r"([1-9][0-9]*+)?"
MOTION = r"[hjklwbe0^$G]|gg|[ftFT].+"
NORMAL = re.compile(rf"{COUNT}(?:([dcy]){COUNT}({MOTION}|[ia]w|\2)|({MOTION}|[xXDCYsSpPu.iaIAoOvV]|r.+))")
NORMAL_SO_FAR = re.compile(rf"{COUNT}(?:[dcy]{COUNT}[gftFTia]?|[gftFTr])?")
VISUAL = re.compile(rf"{COUNT}()()()({MOTION}|[ia]w|[dcyxspPovV])")
VISUAL_SO_FAR = re.compile(rf"{COUNT}[gftFTia]?")
SHORTHAND = {"x": "dl", "X": "dh", "D": "d$", "C": "c$", "Y": "y_", "s": "cl", "S": "c_"}


class Command(NamedTuple):
    key: str  # a motion, or a command that takes none
    operator: str = ""
    number: int = 0  # the count, or 0 if none was typed


class Register(NamedTuple):
    text: str = ""
    lines: bool = False


def parse(keys: str, *, visual: bool) -> Command | None:
    """None if the keys are not a whole command."""
    if not (match := (VISUAL if visual else NORMAL).fullmatch(keys)):
        return None
    first, operator, second, motion, key = match.groups("")
    count = min(MAX_COUNT, int(first[:5] or 1) * int(second[:5] or 1)) if first or second else 0
    if key in SHORTHAND and not visual:
        operator, motion = SHORTHAND[key][0], SHORTHAND[key][1]
    return Command("_" if operator and motion == operator else motion or key, operator, count)


def unfinished(keys: str, *, visual: bool) -> bool:
    return bool((VISUAL_SO_FAR if visual else NORMAL_SO_FAR).fullmatch(keys))


def repeated(text: str, times: int) -> str:
    return text * min(times, 1 + MAX_REPEATED // (len(text) + 1))


def deleted(document: Document, region: Region) -> Document:
    start, end, lines = region
    if not lines:
        return document.replaced(start, end)
    rest = document.replaced(start, end + 1) if end < len(document.text) else document.replaced(max(0, start - 1), end)
    return rest.at(first_word(rest, rest.caret))


def put(document: Document, register: Register, times: int, *, after: bool) -> Document:
    if register.lines:
        at = document.line_end() if after else document.line_start()
        result = document.replaced(at, at, repeated(f"\n{register.text}" if after else f"{register.text}\n", times))
        return result.at(first_word(result, at + after))
    if not register.text:
        return document
    at = min(document.right(), document.line_end()) if after else document.caret
    result = document.replaced(at, at, repeated(register.text, times))
    return result.at(at if "\n" in register.text else result.left())


def opened(document: Document, key: str) -> Document:
    """Ready for typing after one of i a I A o O."""
    start, end = document.line_start(), document.line_end()
    if key == "o":
        return document.replaced(end, end, "\n")
    if key == "O":
        return document.replaced(start, start, "\n").at(start)
    places = {"a": min(document.right(), end), "I": first_word(document, start), "A": end}
    return document.at(places.get(key, document.caret))
