"""Styled text, measured, cut and wrapped by grapheme cluster."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from iosm.engine.style import PLAIN, Style

TAB_SIZE = 4
SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]?|[\]P_^X][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~]?)")
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
# Letters, punctuation and line art in which each character is a cluster of one cell. They need no wcwidth, which
# takes 25 ms to load.
NOT_SIMPLE = re.compile(
    r"[^ -~\xa0-\xac\xae-\u02ff\u0370-\u0482\u2010-\u2027\u2030-\u205e\u2190-\u22ff\u2500-\u25fc\u2713-\u2718"
    r"\u2800-\u28ff]"
)
SURROGATE = re.compile(r"[\ud800-\udfff]")


class Span(NamedTuple):
    text: str
    style: Style = PLAIN


Line = Sequence[Span]


class Row(NamedTuple):
    """One row of laid-out text, with what a copy needs to undo the layout."""

    spans: tuple[Span, ...] = ()
    gutter: int = 0  # leading columns that are decoration
    joiner: str = "\n"  # what stood between the row above and this one in the source
    source: str | None = None  # the row's own source, where that differs from what shows (tabs)

    def indented(self, *prefix: Span) -> "Row":
        return self._replace(spans=(*prefix, *self.spans), gutter=self.gutter + line_width(prefix))


def clean(text: str) -> str:
    """Text as a terminal would leave it: no escape sequences, overwritten parts or controls but LF and tab."""
    if text.isprintable():
        return text
    text = SEQUENCE.sub("", text)
    if "\r" in text:
        text = "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))
    return SURROGATE.sub("\ufffd", CONTROL.sub("", text))


def one_line(text: str) -> str:
    """`clean`, with a space for each line break and tab."""
    return text if text.isprintable() else clean(text).replace("\n", " ").replace("\t", " ")


def is_simple(text: str) -> bool:
    """Whether clean, one-line `text` takes one cell for each character."""
    return text.isascii() or not NOT_SIMPLE.search(text)


@lru_cache(maxsize=4096)
def cluster_width(cluster: str) -> int:
    if len(cluster) == 1 and not NOT_SIMPLE.match(cluster):
        return 1
    from wcwidth import wcswidth

    return max(0, min(2, wcswidth(cluster)))


def clusters(text: str) -> Iterator[str]:
    if is_simple(text):
        return iter(text)
    from wcwidth import iter_graphemes

    return iter_graphemes(text)


def text_width(text: str) -> int:
    """The cells that `text` takes when it is painted."""
    text = one_line(text)
    return len(text) if is_simple(text) else sum(map(cluster_width, clusters(text)))


def line_width(line: Line) -> int:
    return sum(text_width(span.text) for span in line)


def index_at(text: str, column: int) -> int:
    """How much of clean, one-line `text` fits in `column` cells."""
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
    """At most `width` cells, ending in `ellipsis` if anything was cut."""
    spans = [Span(one_line(text[: 8 * width + 8]), style) for text, style in line]
    text = "".join(span.text for span in spans)
    if index_at(text, width) == len(text):
        return tuple(spans)
    kept = slice_line(spans, 0, index_at(text, width - len(ellipsis)))
    return (*kept, Span(ellipsis, kept[-1].style if kept else PLAIN)) if width >= len(ellipsis) else ()


def slice_line(line: Line, start: int, end: int) -> tuple[Span, ...]:
    """The characters from `start` to `end`, with their styles."""
    kept, at = [], 0
    for text, style in line:
        if at >= end:
            break
        if piece := text[max(0, start - at) : end - at]:
            kept.append(Span(piece, style))
        at += len(text)
    return tuple(kept)


def breaks(text: str, width: int, *, words: bool = True) -> Iterator[int]:
    """Where each row of clean, one-line `text` ends. A row keeps the space it broke at, and always advances."""
    start, width = 0, max(1, width)
    while True:
        window = text[start : start + 8 * width + 32]
        fits = index_at(window, width) or len(next(clusters(window), ""))
        if start + fits >= len(text):
            yield len(text)
            return
        # Scripts of wide characters have no spaces, and may break anywhere.
        if words and cluster_width(text[start + fits]) < 2:
            fits = window.rfind(" ", 1, fits + 1) + 1 or fits
        start += fits
        yield start
        if start == len(text):
            return


def wrap(content: Line | str, width: int, style: Style = PLAIN, *, words: bool = True) -> list[Row]:
    """Rows of at most `width` cells. `style` is for plain text; `words=False` breaks anywhere, as for code."""
    rows: list[Row] = []
    for line in _split_lines([Span(content, style)] if isinstance(content, str) else content):
        source = text = "".join(span.text for span in line)
        if "\t" in source:
            line = _expand_tabs(line)
            text = "".join(span.text for span in line)
        start, joiner = 0, "\n"
        for end in breaks(text, width, words=words):
            spaced = words and end > start + 1 and text[end - 1] == " " and (end < len(text) or end - start > width)
            own = _before_expansion(source, start, end - spaced) if source is not text else None
            rows.append(Row(slice_line(line, start, end - spaced), 0, joiner, own))
            start, joiner = end, " " * spaced
    return rows


def _split_lines(content: Line) -> list[list[Span]]:
    lines: list[list[Span]] = [[]]
    for text, style in content:
        first, *rest = clean(text).split("\n")
        lines[-1].append(Span(first, style))
        lines += [[Span(piece, style)] for piece in rest]
    return lines


def _expand_tabs(line: Line) -> list[Span]:
    expanded, column = [], 0
    for text, style in line:
        lead = column % TAB_SIZE
        expanded.append(Span((" " * lead + text).expandtabs(TAB_SIZE)[lead:], style))
        column += len(expanded[-1].text)
    return expanded


def _before_expansion(source: str, start: int, end: int) -> str:
    """The characters of `source` that begin between two offsets of its tab-expanded form."""
    kept, at = [], 0
    for character in source[:end]:
        if start <= at < end:
            kept.append(character)
        at += TAB_SIZE - at % TAB_SIZE if character == "\t" else 1
    return "".join(kept)
