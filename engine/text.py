"""Styled text, measured, cut and wrapped by grapheme cluster."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from importlib import import_module
from types import ModuleType
from typing import NamedTuple

from iosm.deferred import deferred
from iosm.engine.style import PLAIN, Style

TAB_SIZE = 4
MAX_CHARACTERS_A_CELL = 8  # bounds how much of a huge line is measured to fill a row
SEQUENCE = re.compile(
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]?"  # a control sequence
    r"|[\]P_^X][^\x07\x1b\n]*(?:\x07|\x1b\\)?"  # a string, such as a title
    r"|[ -/]*[0-~]?)"  # any other escape
)
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
# All but the letters, punctuation and line art in which each character is a cluster of one cell.
# Those need no wcwidth, which takes 25 ms to load.
NOT_SIMPLE = re.compile(
    r"[^ -~\xa0-\xac\xae-\u02ff\u0370-\u0482\u2010-\u2027\u2030-\u205e"
    r"\u2190-\u22ff\u2500-\u25fc\u2713-\u2718\u2800-\u28ff]"
)
SURROGATE = re.compile(r"[\ud800-\udfff]")


class Span(NamedTuple):
    """Text in one style."""

    text: str
    style: Style = PLAIN


# Text in several styles.
Line = Sequence[Span]


class Row(NamedTuple):
    """One row of laid-out text, with what a copy needs to undo the layout."""

    spans: tuple[Span, ...] = ()
    gutter: int = 0  # leading columns that are decoration
    joiner: str = "\n"  # what stood between the row above and this one in the source
    source: str | None = None  # the row's own source, where that differs from what shows (tabs)

    def indented(self, *prefix: Span) -> "Row":
        """Return this row behind a prefix that a copy leaves out."""
        return self._replace(spans=(*prefix, *self.spans), gutter=self.gutter + line_width(prefix))


def clean(text: str) -> str:
    """Remove escape sequences, overwritten parts, and every control but LF and tab."""
    if text.isprintable():
        return text
    text = SEQUENCE.sub("", text)
    if "\r" in text:
        text = "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))
    return SURROGATE.sub("\ufffd", CONTROL.sub("", text))


def one_line(text: str) -> str:
    """Clean the text, and put a space for each line break and tab."""
    if text.isprintable():
        return text
    return clean(text).replace("\n", " ").replace("\t", " ")


def is_simple(text: str) -> bool:
    """Tell whether clean, one-line `text` takes one cell for each character."""
    return text.isascii() or not NOT_SIMPLE.search(text)


@cache
def unicode_tables() -> ModuleType:
    """Load wcwidth."""
    with deferred("secrets"):
        return import_module("wcwidth")


@lru_cache(maxsize=4096)
def cluster_width(cluster: str) -> int:
    """Return the cells that one grapheme cluster takes: 0, 1 or 2."""
    if len(cluster) == 1 and not NOT_SIMPLE.match(cluster):
        return 1
    width: int = unicode_tables().wcswidth(cluster)
    return max(0, min(2, width))


def clusters(text: str) -> Iterator[str]:
    """Split clean, one-line `text` into grapheme clusters."""
    if is_simple(text):
        return iter(text)
    graphemes: Iterator[str] = unicode_tables().iter_graphemes(text)
    return graphemes


def text_width(text: str) -> int:
    """Return the cells that `text` takes when it is painted."""
    text = one_line(text)
    if is_simple(text):
        return len(text)
    return sum(map(cluster_width, clusters(text)))


def line_width(line: Line) -> int:
    """Return the cells that spans take side by side."""
    return sum(text_width(span.text) for span in line)


def index_at(text: str, column: int) -> int:
    """Return how many characters of clean, one-line `text` fit in `column` cells."""
    if is_simple(text):
        return max(0, min(len(text), column))
    index = 0
    for cluster in clusters(text):
        column -= cluster_width(cluster)
        if column < 0:
            break
        index += len(cluster)
    return index


def truncate(line: Line, width: int, ellipsis: str = "…") -> tuple[Span, ...]:
    """Cut a line to at most `width` cells, ending in `ellipsis` if anything was cut."""
    may_show = MAX_CHARACTERS_A_CELL * (width + 1)
    spans = [Span(one_line(text[:may_show]), style) for text, style in line]
    text = _text_of(spans)
    if index_at(text, width) == len(text):
        return tuple(spans)
    if width < len(ellipsis):
        return ()
    kept = slice_line(spans, 0, index_at(text, width - len(ellipsis)))
    if not kept:
        return (Span(ellipsis),)
    return (*kept, Span(ellipsis, kept[-1].style))


def slice_line(line: Line, start: int, end: int) -> tuple[Span, ...]:
    """Return the characters from `start` to `end`, with their styles."""
    kept = []
    at = 0
    for text, style in line:
        if at >= end:
            break
        piece = text[max(0, start - at) : end - at]
        if piece:
            kept.append(Span(piece, style))
        at += len(text)
    return tuple(kept)


def breaks(text: str, width: int, *, words: bool = True) -> Iterator[int]:
    """Yield where each row of clean, one-line `text` ends.

    A row keeps the space that it broke at, and holds at least one cluster.
    """
    width = max(1, width)
    start = 0
    while True:
        window = text[start : start + MAX_CHARACTERS_A_CELL * (width + 4)]
        fits = index_at(window, width)
        if not fits:
            fits = len(next(clusters(window), ""))
        if start + fits >= len(text):
            yield len(text)
            return
        # Scripts of wide characters have no spaces, and may break anywhere.
        if words and cluster_width(text[start + fits]) < 2:
            last_space = window.rfind(" ", 1, fits + 1)
            if last_space >= 0:
                fits = last_space + 1
        start += fits
        yield start
        if start == len(text):
            return


def wrap(content: Line | str, width: int, style: Style = PLAIN, *, words: bool = True) -> list[Row]:
    """Lay text out in rows of at most `width` cells.

    `style` is for plain text. `words=False` breaks anywhere, as for code.
    """
    if isinstance(content, str):
        content = [Span(content, style)]
    rows: list[Row] = []
    for line in _split_lines(content):
        rows += _wrap_line(line, width, words)
    return rows


def _wrap_line(line: Line, width: int, words: bool) -> list[Row]:
    source = text = _text_of(line)
    has_tabs = "\t" in source
    if has_tabs:
        line = _expand_tabs(line)
        text = _text_of(line)
    rows = []
    start = 0
    joiner = "\n"
    for end in breaks(text, width, words=words):
        # The space at a break is not shown. One that ends the line is, if it fits.
        shown_end = end
        ends_in_space = words and end > start + 1 and text[end - 1] == " "
        if ends_in_space and (end < len(text) or end - start > width):
            shown_end -= 1
        own_source = None
        if has_tabs:
            own_source = _before_expansion(source, start, shown_end)
        rows.append(Row(slice_line(line, start, shown_end), 0, joiner, own_source))
        joiner = text[shown_end:end]
        start = end
    return rows


def _text_of(line: Line) -> str:
    return "".join([span.text for span in line])


def _split_lines(content: Line) -> list[list[Span]]:
    lines: list[list[Span]] = [[]]
    for text, style in content:
        first, *rest = clean(text).split("\n")
        lines[-1].append(Span(first, style))
        lines += [[Span(piece, style)] for piece in rest]
    return lines


def _expand_tabs(line: Line) -> list[Span]:
    expanded = []
    column = 0
    for text, style in line:
        lead = column % TAB_SIZE
        expanded.append(Span((" " * lead + text).expandtabs(TAB_SIZE)[lead:], style))
        column += len(expanded[-1].text)
    return expanded


def _before_expansion(source: str, start: int, end: int) -> str:
    """Return the characters of `source` that begin between two offsets of its expanded form."""
    kept = []
    at = 0
    for character in source[:end]:
        if start <= at < end:
            kept.append(character)
        if character == "\t":
            at += TAB_SIZE - at % TAB_SIZE
        else:
            at += 1
    return "".join(kept)
