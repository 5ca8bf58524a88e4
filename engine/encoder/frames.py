"""Remembers what the terminal shows, and encodes the difference to the next frame."""

import numpy as np

from iosm.engine.cells import ATTRS, BG, BLANK, FG, GLYPH, UPPER_HALF, Cells, Indices, Mask
from iosm.engine.encoder.half_blocks import encode_half_blocks
from iosm.engine.encoder.palette import Depth, reduce_colours
from iosm.engine.encoder.scroll import find_scroll
from iosm.engine.encoder.text_runs import FEW_CELLS, encode_text
from iosm.engine.style import INDEXED
from iosm.engine.surface import scroll_cells

BEGIN_FRAME, END_FRAME = b"\x1b[?2026h", b"\x1b[?2026l"
SHOW_CURSOR, HIDE_CURSOR = b"\x1b[?25h", b"\x1b[?25l"


class Encoder:
    def __init__(self, depth: Depth = "truecolor", *, flip_blocks: bool = True) -> None:
        """`flip_blocks` saves an eighth of a picture's bytes, but shows seams in some fonts."""
        self.depth = depth
        self.flip_blocks = flip_blocks
        self.forget()

    def forget(self) -> None:
        """The terminal's content is unknown, so the next frame clears it."""
        self._shown: Cells = np.empty((4, 0, 0), np.uint32)
        self._cursor: tuple[int, int] | None = None

    def encode(
        self, cells: Cells, cursor: tuple[int, int] | None = None, graphics: bytes = b"", *, may_scroll: bool = True
    ) -> bytes:
        """One synchronised frame, or nothing if nothing changed. `cells` is not changed or kept."""
        if self.depth != "truecolor":
            cells = cells.copy()
            reduce_colours(cells, self.depth)
        parts = []
        if cells.shape != self._shown.shape:
            self._shown, self._cursor = np.broadcast_to(BLANK, cells.shape).copy(), None
            parts.append(HIDE_CURSOR + b"\x1b[m\x1b[2J")
        dirty = self._changed(cells)
        busy = len(dirty) > FEW_CELLS
        if busy and may_scroll and (scroll := find_scroll(self._shown, cells)):
            scroll_cells(self._shown[:, scroll.top : scroll.bottom], scroll.rows)
            parts.append(scroll.encode())
            dirty = self._changed(cells)
        if len(dirty):
            width = cells.shape[2]
            parts += self._paint(cells.reshape(4, -1), dirty, width)
            rows = slice(dirty[0] // width, dirty[-1] // width + 1)
            self._shown[:, rows] = cells[:, rows]
        if graphics:
            parts.append(graphics)
        return self._frame(parts, cursor, busy=busy) if parts or cursor != self._cursor else b""

    def _changed(self, cells: Cells) -> Indices:
        """The flat positions of the cells that differ from what is shown."""
        differs = (cells != self._shown).reshape(4, -1)
        changed: Mask = differs[GLYPH] | differs[FG] | differs[ATTRS] | differs[BG]
        return changed.nonzero()[0]

    def _paint(self, cells: Cells, dirty: Indices, width: int) -> list[bytes]:
        """`cells` is `uint32[4, all]`. Pictures and text each have their own encoder."""
        parts = []
        if len(dirty) > FEW_CELLS and (picture := cells[GLYPH] == UPPER_HALF).any():
            kind = 0 if self.depth == "truecolor" else INDEXED >> 24  # the top byte tells RGB from indexed
            picture &= (cells[ATTRS] == 0) & (cells[FG] >> 24 == kind) & (cells[BG] >> 24 == kind)
            in_picture = picture.take(dirty)
            blocks, dirty = dirty[in_picture], dirty[~in_picture]
            if len(blocks):
                top, bottom = cells[FG].take(blocks), cells[BG].take(blocks)
                parts.append(encode_half_blocks(top, bottom, blocks, width, flip=self.flip_blocks))
        if len(dirty):
            parts.append(encode_text(cells.take(dirty, axis=1), dirty, width))
        return parts

    def _frame(self, parts: list[bytes], cursor: tuple[int, int] | None, *, busy: bool) -> bytes:
        # Where mode 2026 is unknown, a visible cursor would dart about during a large frame.
        hides = self._cursor is not None and (busy or cursor is None)
        shows = cursor is not None and (hides or self._cursor is None)
        self._cursor = cursor
        place = b"\x1b[%d;%dH" % (cursor[1] + 1, cursor[0] + 1) if cursor else b""
        return b"".join([BEGIN_FRAME, HIDE_CURSOR * hides, *parts, place, SHOW_CURSOR * shows, END_FRAME])
