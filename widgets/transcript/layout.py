"""Turns pieces into rows on demand, and keeps a bounded number of them."""

from bisect import bisect_right
from collections import OrderedDict
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from iosm.engine.style import Style
from iosm.engine.surface import Surface
from iosm.engine.text import Row, Span, index_at, line_width, text_width, truncate
from iosm.engine.widget import Frame
from iosm.widgets.transcript.pieces import BLANK, Block, Chain, DisplayOptions, Piece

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


class PieceRows:
    """A piece, laid out at one width. Offsets count the characters of `flat`."""

    def __init__(self, piece: Piece, rows: list[Row], width: int, indent: int) -> None:
        self.piece = piece
        self.rows = rows
        self.width = width
        self.indent = indent  # the cells that the piece's gutter takes

    @cached_property
    def texts(self) -> list[str]:
        """What each row shows after its gutter."""
        texts = []
        for row in self.rows:
            text = "".join([span.text for span in row.spans])
            texts.append(text[index_at(text, row.gutter) :])
        return texts

    @cached_property
    def _unwrapped(self) -> list[str]:
        """Each row with what joins it to the next. None is empty, so each has its own offset."""
        joiners = [*(row.joiner for row in self.rows[1:]), "\n"]
        return [(text + joiner) or "\n" for text, joiner in zip(self.texts, joiners, strict=False)]

    @cached_property
    def flat(self) -> str:
        """All that it shows, as if nothing had been wrapped."""
        return "".join(self._unwrapped)

    @cached_property
    def starts(self) -> list[int]:
        """The offset of each row."""
        return [0, *accumulate(map(len, self._unwrapped[:-1]))]

    def row_at(self, offset: int) -> int:
        """The row that holds an offset."""
        return bisect_right(self.starts, offset) - 1

    def columns(self, row: int, start: int, end: int) -> tuple[int, int]:
        """The cells of a row that lie between two offsets."""
        return self._column(row, start), self._column(row, end)

    def _column(self, row: int, offset: int) -> int:
        before = self.texts[row][: max(0, offset - self.starts[row])]
        return self.rows[row].gutter + text_width(before)

    @cached_property
    def painted(self) -> Surface:
        """The rows as cells, ready to be copied into a frame."""
        surface = Surface(self.width, len(self.rows))
        if self.piece.background is not None:
            surface.fill(Style(bg=self.piece.background))
        for y, row in enumerate(self.rows):
            surface.line(0, y, row.spans)
        return surface


class Excerpt(NamedTuple):
    """Some rows of a piece."""

    block: int
    piece: int
    laid_out: PieceRows
    rows: range

    def place(self, row: int) -> Place:
        """Where one of the piece's rows starts."""
        return Place(self.block, self.piece, self.laid_out.starts[row])


class CutBlock(NamedTuple):
    """A block's pieces, and the version of it that they were cut from."""

    version: int
    pieces: Chain


class Layout:
    """Two caches, each oldest first: the pieces of each block, and the rows of each piece."""

    def __init__(self, blocks: list[Block], options: DisplayOptions, width: int) -> None:
        self.blocks = blocks
        self.options = options
        self.width = width
        self.frame = Frame()  # the latest, which guards the measuring of widgets
        self.opened: Block | None = None  # shown in full whatever the options, for a search
        self.before_layout: Callable[[Piece], None] | None = None  # it may raise, to put the layout off
        self._cut: OrderedDict[Block, CutBlock] = OrderedDict()
        self._used: set[Block] = set()  # of those, the ones asked for since the last frame
        self._laid_out: OrderedDict[Piece, PieceRows] = OrderedDict()
        self._rows_kept = 0

    def use(self, options: DisplayOptions, width: int) -> None:
        """Begin a frame, and drop what was cached for other options or another width."""
        self._trim()
        self._used.clear()
        if options != self.options:
            self._cut.clear()
        if options.theme_version != self.options.theme_version or width != self.width:
            self._laid_out.clear()
            self._rows_kept = 0
        self.options, self.width = options, width

    def _trim(self) -> None:
        """Drop the oldest blocks while there are too many runs, but none that is in use."""
        runs = sum(cut.pieces.run_count for cut in self._cut.values())
        while runs > MAX_RUNS and next(iter(self._cut)) not in self._used:
            _, oldest = self._cut.popitem(last=False)
            runs -= oldest.pieces.run_count

    def forget(self) -> None:
        """Have every block cut into pieces again."""
        self._cut.clear()

    def open(self, block: Block | None) -> None:
        """Show one block in full, in place of the one that was."""
        if block is self.opened:
            return
        for changed in (block, self.opened):
            if changed:
                changed.version += 1
        self.opened = block

    def pieces(self, index: int) -> Chain:
        """The pieces of the block at `index`, with the blank row below it."""
        block = self.blocks[index]
        cut = self._cut.pop(block, None)
        if cut is None or cut.version != block.version:
            cut = self._cut_block(block)
        self._cut[block] = cut
        self._used.add(block)
        if len(self._cut) > MAX_BLOCKS:
            oldest, _ = self._cut.popitem(last=False)
            self._used.discard(oldest)
        return cut.pieces

    def _cut_block(self, block: Block) -> CutBlock:
        options = self.options
        if block is self.opened:
            options = options._replace(expanded=True, show_thinking=True)
        runs = block.runs(options)
        if runs:
            runs = [*runs, [BLANK]]
        return CutBlock(block.version, Chain(runs))

    def rows_of(self, piece: Piece) -> PieceRows:
        """A piece's rows, from the cache if they are there."""
        if piece.widget:  # its height may change at any time
            return self.lay_out(piece)
        laid_out = self._laid_out.get(piece)
        if laid_out:
            self._laid_out.move_to_end(piece)
            return laid_out
        if self.before_layout:
            self.before_layout(piece)
        while self._rows_kept > MAX_ROWS:
            _, oldest = self._laid_out.popitem(last=False)
            self._rows_kept -= len(oldest.rows) + 1
        laid_out = self._laid_out[piece] = self.lay_out(piece)
        self._rows_kept += len(laid_out.rows) + 1
        return laid_out

    def lay_out(self, piece: Piece) -> PieceRows:
        """Wrap a piece at the present width, and put its gutter before each row."""
        indent = line_width(piece.gutter)
        if self.width - indent <= MIN_TEXT_WIDTH:
            indent = 0
        width = max(1, self.width - indent - 1)
        if piece.widget:
            rows = [Row()] * min(MAX_WIDGET_ROWS, self.frame.height(piece.widget, width))
        else:
            rows = piece.layout(piece.text, width, self.options.theme, *piece.arguments)
        if piece.clipped:
            rows = _one_row_a_line(rows, width)
        if rows and piece.joiner != "\n":
            rows[0] = rows[0]._replace(joiner=piece.joiner)
        if indent:
            rows = _with_gutter(rows, piece, indent)
        return PieceRows(piece, rows, self.width, indent)

    def forward(self, start: Place) -> Iterator[Excerpt]:
        """Walk from the row that holds `start` to the end."""
        for block in range(start.block, len(self.blocks)):
            pieces = self.pieces(block)
            first = 0
            if block == start.block:
                first = max(0, min(start.piece, len(pieces) - 1))
            for piece in range(first, len(pieces)):
                laid_out = self.rows_of(pieces[piece])
                row = 0
                if block == start.block and piece == start.piece:
                    row = laid_out.row_at(start.offset)
                if laid_out.rows:
                    yield Excerpt(block, piece, laid_out, range(row, len(laid_out.rows)))

    def backward(self, end: Place) -> Iterator[Excerpt]:
        """Walk from the row above `end` to the beginning."""
        for block in range(min(end.block, len(self.blocks) - 1), -1, -1):
            pieces = self.pieces(block)
            last = len(pieces) - 1
            if block == end.block:
                last = min(end.piece, last)
            for piece in range(last, -1, -1):
                laid_out = self.rows_of(pieces[piece])
                count = len(laid_out.rows)
                if block == end.block and piece == end.piece:
                    count = laid_out.row_at(end.offset)
                if count:
                    yield Excerpt(block, piece, laid_out, range(count))


def _with_gutter(rows: list[Row], piece: Piece, indent: int) -> list[Row]:
    result = []
    gutter = piece.lead or piece.gutter
    for row in rows:
        result.append(Row(gutter + row.spans, indent + row.gutter, row.joiner, row.source))
        gutter = piece.gutter
    return result


def _one_row_a_line(rows: list[Row], width: int) -> list[Row]:
    """Cut each line short where it was wrapped."""
    kept: list[Row] = []
    for row in rows:
        if row.joiner == "\n" or not kept:
            kept.append(row)
        else:
            joined = (*kept[-1].spans, Span(row.joiner), *row.spans)
            kept[-1] = Row(truncate(joined, width), kept[-1].gutter)
    return kept
