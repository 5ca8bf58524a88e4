"""Remembers what the terminal shows, and encodes the difference to the next frame."""

import numpy as np

from iosm.engine.cells import ATTRS, BG, BLANK, FG, GLYPH, UPPER_HALF, Cells, Indices, Mask, largest
from iosm.engine.encoder.palette import Depth, reduce_colours
from iosm.engine.encoder.scroll import Scroll, find_scroll
from iosm.engine.encoder.text_runs import FEW_CELLS, encode_text
from iosm.engine.geometry import Rect
from iosm.engine.style import DEFAULT, INDEXED
from iosm.engine.surface import scroll_cells

BEGIN_FRAME = b"\x1b[?2026h"
END_FRAME = b"\x1b[?2026l"
SHOW_CURSOR = b"\x1b[?25h"
HIDE_CURSOR = b"\x1b[?25l"
RESET_STYLE = b"\x1b[m"
CLEAR_SCREEN = b"\x1b[m\x1b[2J"
UNKNOWN_GLYPH = 1  # a control character, which no cell holds

Part = bytes | memoryview  # of a frame; a large one is copied only once, as they are joined
Cursor = tuple[int, int] | None  # None while it is hidden


class Encoder:
    """Turns each frame into the fewest bytes that get the terminal there from the last.

    `flip_blocks` saves an eighth of a picture's bytes, but shows seams in some fonts.
    """

    def __init__(self, depth: Depth = "truecolor", *, flip_blocks: bool = True) -> None:
        self.depth = depth
        self.flip_blocks = flip_blocks
        self.forget()

    def forget(self) -> None:
        """Take the terminal's content as unknown, so that the next frame clears it."""
        self._shown: Cells = np.empty((4, 0, 0), np.uint32)
        self._cursor: Cursor = None

    def forget_cells(self, rect: Rect) -> None:
        """Write these cells in the next frame, whether they change or not."""
        self._shown[GLYPH, rect.y : rect.bottom, rect.x : rect.right] = UNKNOWN_GLYPH

    def encode(
        self,
        cells: Cells,
        cursor: Cursor = None,
        graphics: bytes = b"",
        *,
        may_scroll: bool = True,
        known_scroll: Scroll | None = None,
    ) -> bytes:
        """Return one synchronised frame, or nothing if nothing changed.

        `cells` is neither changed nor kept. `graphics` is written after the cells.
        """
        if self.depth != "truecolor":
            cells = cells.copy()
            reduce_colours(cells, self.depth)
        parts: list[Part] = []
        if cells.shape != self._shown.shape:
            parts.append(self._clear(cells.shape))
        elif known_scroll and may_scroll:
            parts.append(self._scroll(known_scroll))
        differs = cells != self._shown
        dirty = _positions(differs)
        is_large = len(dirty) > FEW_CELLS
        if is_large and may_scroll and not parts and np.count_nonzero(differs[GLYPH]):
            scroll = find_scroll(self._shown, cells)
            if scroll:
                parts.append(self._scroll(scroll))
                dirty = _positions(cells != self._shown)
        if len(dirty):
            width = cells.shape[2]
            parts += self._paint(cells.reshape(4, -1), dirty, width)
            dirty_rows = slice(dirty.item(0) // width, dirty.item(-1) // width + 1)
            self._shown[:, dirty_rows] = cells[:, dirty_rows]
        if graphics:
            parts.append(graphics)
        if not parts and cursor == self._cursor:
            return b""
        return self._wrap(parts, cursor, is_large=is_large or bool(known_scroll))

    def _clear(self, shape: tuple[int, ...]) -> bytes:
        self._shown = np.broadcast_to(BLANK, shape).copy()
        self._cursor = None
        return HIDE_CURSOR + CLEAR_SCREEN

    def _scroll(self, scroll: Scroll) -> bytes:
        scroll_cells(self._shown[:, scroll.top : scroll.bottom], scroll.rows)
        return scroll.encode()

    def _paint(self, cells: Cells, dirty: Indices, width: int) -> list[Part]:
        """Give pictures and text each to their own encoder. `cells` is `uint32[4, all]`."""
        first, last = dirty.item(0), dirty.item(-1)
        if last - first < len(dirty):  # there is no gap
            cells = cells[:, first : last + 1]
        else:
            cells = cells.take(dirty, axis=1)
        if len(dirty) <= FEW_CELLS or largest(cells[GLYPH]) < UPPER_HALF:
            return [encode_text(cells, dirty, width)]
        is_block = self._plain_blocks(cells)
        blocks = np.count_nonzero(is_block)
        if blocks == 0:
            return [encode_text(cells, dirty, width)]
        from iosm.engine.encoder.half_blocks import encode_half_blocks  # it loads with the first picture

        if blocks == len(dirty):
            return [encode_half_blocks(cells[FG], cells[BG], dirty, width, flip=self.flip_blocks), RESET_STYLE]
        top, bottom, is_text = cells[FG][is_block], cells[BG][is_block], ~is_block
        return [
            encode_half_blocks(top, bottom, dirty[is_block], width, flip=self.flip_blocks),
            RESET_STYLE,
            encode_text(cells.compress(is_text, axis=1), dirty[is_text], width),
        ]

    def _plain_blocks(self, cells: Cells) -> Mask:
        """Mark the half blocks that have no attribute, and only colours of the terminal's depth."""
        is_block: Mask = cells[GLYPH] == UPPER_HALF
        other_colours = DEFAULT
        if self.depth == "truecolor":
            other_colours |= INDEXED
        is_block &= ((cells[FG] | cells[BG]) & other_colours | cells[ATTRS]) == 0
        return is_block

    def _wrap(self, parts: list[Part], cursor: Cursor, *, is_large: bool) -> bytes:
        """Bracket the parts as one frame, and leave the cursor where it belongs."""
        before, after = BEGIN_FRAME, b""
        is_showing = self._cursor is not None
        # Where mode 2026 is unknown, a visible cursor would dart about during a large frame.
        if is_showing and (is_large or cursor is None):
            before += HIDE_CURSOR
            is_showing = False
        if cursor is not None:
            x, y = cursor
            after = b"\x1b[%d;%dH" % (y + 1, x + 1)
            if not is_showing:
                after += SHOW_CURSOR
        self._cursor = cursor
        return b"".join([before, *parts, after, END_FRAME])


def _positions(differs: Mask) -> Indices:
    """Return the flat positions of the cells that differ in any plane."""
    positions: Indices = np.logical_or.reduce(differs.reshape(4, -1)).nonzero()[0]
    return positions
