"""Cuts Markdown into parts that parse on their own, so that only those in view, or still growing, are parsed."""

import re
from collections.abc import Iterator
from typing import NamedTuple

FENCE = re.compile(r"( *)(`{3,}(?=[^`]*$)|~{3,})\s*(\S*)")
ITEM = re.compile(r"(?:[-*+]|\d{1,9}[.)])\s")
TABLE_HEAD = re.compile(r".*\|.*\n[ |:]*-[-|: ]*\r?\n")
CONTENT = re.compile(r"\S")
LONG = 1000  # characters, past which a list is cut between items
TOO_LONG = 3000  # past which anything is cut between lines


class Segment(NamedTuple):
    start: int
    text: str
    label: str | None = None  # None for prose; for a fenced block, its language as written
    indent: int = 0
    spaced: bool = False  # a blank row goes before it
    head: str = ""  # the header of the table that it continues


def segments(text: str, resume: Segment | None = None) -> Iterator[Segment]:
    """All of them, or those from `resume` on, which is a segment of a shorter form of the same text."""
    at, spaced, head = (resume.start, resume.spaced, resume.head) if resume else (0, False, "")
    while content := CONTENT.search(text, at):
        start = max(at, text.rfind("\n", at, content.start()) + 1)
        indent = content.start() - start
        if fence := FENCE.match(text, start, _line_end(text, start)):
            code, at = _fenced(text, _line_end(text, start) + 1, fence[2])
            yield Segment(start, _dedent(code, indent), fence[3], indent, spaced)
            spaced, head = True, ""
            continue
        indent = indent if start else 0  # later on, it continues a list item; at the start it may be code
        at, apart = _prose_end(text, start, indent)
        prose = head + _dedent(text[start:at], indent)
        yield Segment(start, prose.rstrip(), None, indent, spaced, head)
        table = None if apart or len(prose) > 2 * TOO_LONG else TABLE_HEAD.match(prose)
        spaced, head = apart, table[0] if table else ""


def _line_end(text: str, at: int) -> int:
    end = text.find("\n", at)
    return len(text) if end < 0 else end


def _dedent(text: str, indent: int) -> str:
    return re.sub(rf"(?m)^ {{1,{indent}}}", "", text) if indent else text


def _fenced(text: str, start: int, fence: str) -> tuple[str, int]:
    """The code, and where the text after it begins."""
    at = start
    while (found := text.find(fence[0], at)) >= 0:
        line, at = text.rfind("\n", 0, found) + 1, _line_end(text, found)
        mark = text[line:at].strip()
        if not mark.strip(fence[0]) and (len(mark) >= len(fence) or at == len(text)):  # or half of it has arrived
            return text[start:line].removesuffix("\n").removesuffix("\r"), at
    return text[start:].removesuffix("\n"), len(text)


def _prose_end(text: str, start: int, indent: int) -> tuple[int, bool]:
    """Where the next segment begins, and whether it stands apart from this one."""
    in_list, blank = bool(ITEM.match(text, start)), False
    at = _line_end(text, start) + 1
    while at < len(text):
        end = _line_end(text, at)
        line, size = text[at:end], at - start
        if line.strip():
            depth, item = len(line) - len(line.lstrip()), bool(ITEM.match(line))
            if FENCE.match(line):
                return at, True
            if depth < indent or size > TOO_LONG or (item and size > LONG):
                return at, blank
            if blank and not depth and not (item and in_list):
                return at, True
            in_list |= item
        blank, at = not line.strip(), end + 1
    return len(text), True
