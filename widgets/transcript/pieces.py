"""Blocks, and the small pieces that they are laid out in."""

from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Callable, Hashable, Iterable
from itertools import accumulate
from typing import NamedTuple, Protocol

from iosm.engine.ansi import from_ansi
from iosm.engine.style import Style
from iosm.engine.text import Row, Span, wrap
from iosm.engine.widget import Widget
from iosm.widgets.theme import Theme

CHUNK = 512  # characters
LONG_LINE = 3000  # a line with more than this still to go is cut
MARGIN = (Span("  "),)


def text_rows(text: str, width: int, theme: Theme, style: Style) -> list[Row]:
    return wrap(text, width, style)


def ansi_rows(text: str, width: int, theme: Theme, style: Style) -> list[Row]:
    # Of a line that was overwritten, only the last writing is left, whatever colours came between.
    lines = (line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))
    return wrap(from_ansi("\n".join(lines), style), width)


def span_rows(text: str, width: int, theme: Theme, *spans: Span) -> list[Row]:
    return wrap(spans, width)


class Piece(NamedTuple):
    """Equal pieces have equal rows, so a piece is its own key in the layout cache."""

    text: str = ""
    layout: Callable[..., list[Row]] = span_rows  # called with the text, the width, the theme and `arguments`
    arguments: tuple[Hashable, ...] = ()
    gutter: tuple[Span, ...] = MARGIN
    lead: tuple[Span, ...] = ()  # the gutter of the first row, if it differs
    background: int | None = None
    joiner: str = "\n"  # what stood between the piece above and this one
    clipped: bool = False  # each line gets one row at most
    widget: Widget | None = None  # shown in place of rows


BLANK = Piece()


def styled(*spans: Span) -> Piece:
    return Piece("".join(span.text for span in spans), span_rows, spans)


class Pieces(Protocol):
    def __len__(self) -> int: ...

    def __getitem__(self, index: int, /) -> Piece: ...


class Chunks:
    """A piece whose text may be huge, as small ones. Any of them is found without reading the others.

    `context` gives a last argument for the layout, from the text before the chunk.
    """

    def __init__(self, whole: Piece, context: Callable[[str], Hashable] | None = None, size: int = CHUNK) -> None:
        self._whole, self._context, self._size = whole, context, size
        self._made: dict[int, Piece] = {}

    def __len__(self) -> int:
        return len(self._whole.text) // self._size + 1

    def __getitem__(self, index: int) -> Piece:
        if index not in self._made:
            if len(self._made) > 256:
                self._made.clear()
            self._made[index] = self._make(index)
        return self._made[index]

    def _make(self, index: int) -> Piece:
        whole = self._whole
        (before, start), (end, _) = self._cut(index), self._cut(index + 1)
        if start > end:
            return NOTHING
        return whole._replace(
            text=whole.text[start:end],
            arguments=(*whole.arguments, self._context(whole.text[:start])) if self._context else whole.arguments,
            lead=() if index else whole.lead,
            joiner=whole.text[before:start] if index else whole.joiner,
        )

    def _cut(self, index: int) -> tuple[int, int]:
        """Where the chunk before ends and where this one starts."""
        text, at = self._whole.text, index * self._size
        if not index:
            return 0, 0
        if (found := text.find("\n", at, at + LONG_LINE)) < 0:
            if at + LONG_LINE > len(text):
                return len(text), len(text) + 1
            found = text.find(" ", at, at + 80)
        return (at, at) if found < 0 else (found, found + 1)


NOTHING = Piece(layout=lambda *_: [])


class Chain:
    """Runs of pieces, end to end."""

    def __init__(self, runs: Iterable[Pieces]) -> None:
        self._runs = list(runs)
        self.run_count = len(self._runs)
        self._starts = [0, *accumulate(map(len, self._runs))]

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, index: int) -> Piece:
        run = bisect_right(self._starts, index) - 1
        return self._runs[run][index - self._starts[run]]


class Look(NamedTuple):
    """All that decides a block's pieces, other than the block."""

    theme: Theme
    theme_version: int
    expanded: bool
    show_thinking: bool
    image_width: int  # 0 for no pictures
    expand_key: str
    thinking_key: str


class Block(ABC):
    """One thing in the transcript. Making one costs next to nothing: the work waits until it shows."""

    text = ""  # its source, for searching and copying
    version = 0  # goes up with each change

    @abstractmethod
    def runs(self, look: Look) -> list[Pieces]: ...
