"""Where vi's motions lead, and the text that an operator takes with each."""

from collections.abc import Callable
from typing import NamedTuple

from iosm.widgets.editor.document import Document

LINEWISE = ("j", "k", "gg", "G", "_")  # `_` is the motion of a doubled operator, as in dd
INCLUSIVE = ("e", "f", "t")


class Region(NamedTuple):
    start: int
    end: int  # for whole lines, before the last line break
    lines: bool = False


def first_word(document: Document, offset: int) -> int:
    """The first character on the line that is not blank."""
    return min(document.run_end(document.start_of_line(offset), "space"), document.end_of_line(offset))


def on_character(document: Document) -> int:
    """Outside INSERT the caret is on a character, not after the last one."""
    return max(document.line_start(), document.left()) if document.caret == document.line_end() else document.caret


def whole_lines(document: Document, start: int, end: int) -> Region:
    return Region(document.start_of_line(start), document.end_of_line(end), lines=True)


def _next_word(document: Document) -> int:
    start = document.caret
    end = start if document.kind_at(start) == "space" else document.run_end(start, document.kind_at(start))
    word = document.run_end(end, "space")
    return document.text.find("\n\n", end, word) + 1 or word  # an empty line counts as a word


def _previous_word(document: Document) -> int:
    word = document.word_left()
    return document.text.rfind("\n\n", word, document.caret) + 1 or word


def _word_end(document: Document) -> int:
    return max(document.caret, document.before(document.at(document.right()).word_right()))


def _line_below(document: Document) -> int:
    return document.text.find("\n", document.caret) + 1 or document.line_start()


STEPS: dict[str, Callable[[Document], int]] = {
    "h": lambda document: max(document.line_start(), document.left()),
    "l": lambda document: min(document.line_end(), document.right()),
    "j": _line_below,
    "k": lambda document: document.start_of_line(max(0, document.line_start() - 1)),
    "w": _next_word,
    "b": _previous_word,
    "e": _word_end,
}


def _repeat(document: Document, motion: str, times: int) -> int:
    for _ in range(times):
        if (caret := STEPS[motion](document)) == document.caret:
            break
        document = document.at(caret)
    return document.caret


def _find(document: Document, motion: str, times: int) -> int | None:
    text, at, forward = document.text, document.caret, motion[0].islower()
    first, last = document.line_start(), document.line_end()
    for _ in range(times):
        at = text.find(motion[1:], at + 1, last) if forward else text.rfind(motion[1:], first, at)
        if at < 0:
            return None
    return document.before(at) if motion[0] == "t" else document.after(at) if motion[0] == "T" else at


def target(document: Document, motion: str, count: int) -> int | None:
    """None if the motion fails. `count` is 0 when none was typed. j and k lead to the start of a line."""
    times = count or 1
    if motion in STEPS:
        caret = _repeat(document, motion, times)
        return None if motion in "jk" and caret == document.line_start() else caret
    if motion in ("gg", "G"):
        line = _repeat(document.at(0), "j", times - 1) if count or motion == "gg" else len(document.text)
        return first_word(document, line)
    if motion in ("$", "_"):
        return document.end_of_line(_repeat(document, "j", times - 1))
    if motion in ("0", "^"):
        return document.line_start() if motion == "0" else first_word(document, document.caret)
    return _find(document, motion, times)


def word_object(document: Document, count: int, *, around: bool) -> Region:
    """`iw`, or with `around`, `aw`: the word and the blanks after it, or else those before it."""
    first, last, at = document.line_start(), document.line_end(), document.caret
    start, end = document.run_start(at, document.kind_at(at)), at
    for _ in range(count or 1):
        end = document.at(end).word_right() if around else document.run_end(end, document.kind_at(end))
    if around and document.kind_at(at) != "space":
        if (spaced := min(last, document.run_end(end, "space"))) > end:
            end = spaced
        elif (spaced := document.run_start(start, "space")) > first:
            start = spaced
    return Region(max(first, start), min(last, end))


def region(document: Document, operator: str, motion: str, count: int) -> Region | None:
    caret, times = document.caret, count or 1
    if motion in ("iw", "aw"):
        return word_object(document, count, around=motion == "aw")
    if motion == "v":  # as much as a selection held, in characters
        return Region(caret, document.after(document.before(min(len(document.text), caret + times))))
    if motion == "w" and operator == "c" and document.kind_at(caret) != "space":  # cw spares the blanks after
        word_end = document.before(document.word_right())
        return Region(caret, document.after(_repeat(document.at(word_end), "e", times - 1)))
    if motion == "w":  # the last word takes no line break with it
        last = document.at(_repeat(document, "w", times - 1))
        if last.line_start() == last.line_end():  # but an empty line is nothing else
            return _across_lines(document, operator, caret, last.caret, whole=True)
        return _across_lines(document, operator, caret, min(_next_word(last), last.line_end()))
    if (other := target(document, motion, count)) is None:
        return None
    start, end = sorted((caret, other))
    if motion in LINEWISE:
        return whole_lines(document, start, end)
    if motion == "b" and start < end == document.line_start():
        return _across_lines(document, operator, start, end - 1, whole=True)
    return _across_lines(document, operator, start, document.after(end) if motion[0] in INCLUSIVE else end)


def _across_lines(document: Document, operator: str, start: int, end: int, *, whole: bool = False) -> Region:
    """Text from a line's first word on counts as whole lines, if `whole` or if d would leave only blanks."""
    emptied = operator == "d" and document.end_of_line(start) < end == document.end_of_line(end)
    lines = (whole or emptied) and start <= first_word(document, start)
    return whole_lines(document, start, end) if lines else Region(start, end)
