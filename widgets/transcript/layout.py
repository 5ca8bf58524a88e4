"""Turns pieces into rows on demand, and keeps a bounded number of them."""

from bisect import bisect_right
from collections import OrderedDict
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from iosm.engine.style import Style
from iosm.engine.surface import Surface
from iosm.engine.text import Row, Span, index_at, line_width, text_width, truncate
from iosm.engine.widget import Frame
from iosm.widgets.transcript.pieces import BLANK, Block, Chain, Look, Piece

MAX_BLOCKS = 256
MAX_RUNS = 2000  # in all the blocks kept, since one long reply has hundreds
MAX_ROWS = 600
MAX_WIDGET_ROWS = 2000
MIN_TEXT_WIDTH = 4  # with less room than this beside it, a gutter is dropped


class Place(NamedTuple):
    """A character of the transcript. It means the same at any width."""

    block: int
    piece: int = 0
    offset: int = 0


class Laid:
    """A piece at one width. Offsets count the characters of `flat`."""

    def __init__(self, piece: Piece, rows: list[Row], width: int, indent: int) -> None:
        self.piece, self.rows, self.width, self.indent = piece, rows, width, indent

    @cached_property
    def texts(self) -> list[str]:
        """What each row shows after its gutter."""
        whole = ("".join(span.text for span in row.spans) for row in self.rows)
        return [text[index_at(text, row.gutter) :] for text, row in zip(whole, self.rows, strict=True)]

    @cached_property
    def _unwrapped(self) -> list[str]:
        joiners = [*(row.joiner for row in self.rows[1:]), "\n"]
        return [text + joiner or "\n" for text, joiner in zip(self.texts, joiners, strict=False)]

    @cached_property
    def flat(self) -> str:
        return "".join(self._unwrapped)

    @cached_property
    def starts(self) -> list[int]:
        return [0, *accumulate(map(len, self._unwrapped[:-1]))]

    def row_at(self, offset: int) -> int:
        return bisect_right(self.starts, offset) - 1

    def columns(self, row: int, start: int, end: int) -> tuple[int, int]:
        """The cells of a row that lie between two offsets."""
        text, at, gutter = self.texts[row], self.starts[row], self.rows[row].gutter
        return gutter + text_width(text[: max(0, start - at)]), gutter + text_width(text[: max(0, end - at)])

    @cached_property
    def painted(self) -> Surface:
        surface = Surface(self.width, len(self.rows))
        if self.piece.background is not None:
            surface.fill(Style(bg=self.piece.background))
        for y, row in enumerate(self.rows):
            surface.line(0, y, row.spans)
        return surface


class Stretch(NamedTuple):
    """Some rows of a piece."""

    block: int
    piece: int
    laid: Laid
    rows: range

    def place(self, row: int) -> Place:
        return Place(self.block, self.piece, self.laid.starts[row])


class Layout:
    def __init__(self, blocks: list[Block], look: Look, width: int) -> None:
        self.blocks, self.look, self.width = blocks, look, width
        self.frame = Frame()  # the latest, which guards the measuring of widgets
        self.opened: Block | None = None  # shown in full whatever the look, for a search
        self._chains: OrderedDict[Block, tuple[int, Chain]] = OrderedDict()
        self._used: set[Block] = set()  # of those, the ones asked for since the last frame
        self._laid: OrderedDict[Piece, Laid] = OrderedDict()
        self._rows_kept = 0

    def use(self, look: Look, width: int) -> None:
        """Begin a frame."""
        self._trim()
        self._used.clear()
        if look != self.look:
            self._chains.clear()
        if (look.theme_version, width) != (self.look.theme_version, self.width):
            self._laid.clear()
            self._rows_kept = 0
        self.look, self.width = look, width

    def _trim(self) -> None:
        runs = sum(chain.run_count for _, chain in self._chains.values())
        while runs > MAX_RUNS and next(iter(self._chains)) not in self._used:
            runs -= self._chains.popitem(last=False)[1][1].run_count

    def forget(self) -> None:
        self._chains.clear()

    def open(self, block: Block | None) -> None:
        if block is not self.opened:
            for changed in filter(None, (block, self.opened)):
                changed.version += 1
            self.opened = block

    def pieces(self, index: int) -> Chain:
        block = self.blocks[index]
        kept = self._chains.pop(block, None)
        if kept is None or kept[0] != block.version:
            runs = block.runs(
                self.look._replace(expanded=True, show_thinking=True) if block is self.opened else self.look
            )
            kept = block.version, Chain([*runs, [BLANK]] if runs else [])
        self._chains[block] = kept
        self._used.add(block)
        if len(self._chains) > MAX_BLOCKS:
            self._used.discard(self._chains.popitem(last=False)[0])
        return kept[1]

    def laid(self, piece: Piece) -> Laid:
        if piece.widget:
            return self.lay_out(piece)
        if laid := self._laid.get(piece):
            self._laid.move_to_end(piece)
            return laid
        while self._rows_kept > MAX_ROWS:
            self._rows_kept -= len(self._laid.popitem(last=False)[1].rows) + 1
        laid = self._laid[piece] = self.lay_out(piece)
        self._rows_kept += len(laid.rows) + 1
        return laid

    def lay_out(self, piece: Piece) -> Laid:
        indent = line_width(piece.gutter)
        if self.width - indent <= MIN_TEXT_WIDTH:
            indent = 0
        width = max(1, self.width - indent - 1)
        if piece.widget:
            rows = [Row()] * min(MAX_WIDGET_ROWS, self.frame.height(piece.widget, width))
        else:
            rows = piece.layout(piece.text, width, self.look.theme, *piece.arguments)
        if piece.clipped:
            rows = _first_rows(rows, width)
        if rows and piece.joiner != "\n":
            rows[0] = rows[0]._replace(joiner=piece.joiner)
        if indent:
            gutters = [piece.lead or piece.gutter, *[piece.gutter] * len(rows)]
            rows = [
                Row(gutter + row.spans, indent + row.gutter, row.joiner, row.source)
                for gutter, row in zip(gutters, rows, strict=False)
            ]
        return Laid(piece, rows, self.width, indent)

    def forward(self, start: Place) -> Iterator[Stretch]:
        """From the row that holds `start` to the end."""
        for block in range(start.block, len(self.blocks)):
            pieces = self.pieces(block)
            first = max(0, min(start.piece, len(pieces) - 1)) if block == start.block else 0
            for piece in range(first, len(pieces)):
                laid = self.laid(pieces[piece])
                row = laid.row_at(start.offset) if (block, piece) == start[:2] else 0
                if laid.rows:
                    yield Stretch(block, piece, laid, range(row, len(laid.rows)))

    def backward(self, end: Place) -> Iterator[Stretch]:
        """From the row above `end` to the beginning."""
        for block in range(min(end.block, len(self.blocks) - 1), -1, -1):
            pieces = self.pieces(block)
            last = min(end.piece, len(pieces) - 1) if block == end.block else len(pieces) - 1
            for piece in range(last, -1, -1):
                laid = self.laid(pieces[piece])
                if rows := laid.row_at(end.offset) if (block, piece) == end[:2] else len(laid.rows):
                    yield Stretch(block, piece, laid, range(rows))


def _first_rows(rows: list[Row], width: int) -> list[Row]:
    kept: list[Row] = []
    for row in rows:
        if row.joiner == "\n" or not kept:
            kept.append(row)
        else:
            kept[-1] = Row(truncate((*kept[-1].spans, Span(row.joiner), *row.spans), width), kept[-1].gutter)
    return kept
