"""Remembers what the terminal shows, and encodes the difference to the next frame."""

import numpy as np

from iosm.engine.cells import ATTRS, BG, BLANK, FG, GLYPH, UPPER_HALF, Cells, Mask
from iosm.engine.encoder.half_blocks import encode_half_blocks
from iosm.engine.encoder.palette import Depth, reduce_colours
from iosm.engine.encoder.scroll import find_scroll
from iosm.engine.encoder.text_runs import encode_text
from iosm.engine.style import DEFAULT
from iosm.engine.surface import scroll_cells

BEGIN_FRAME, END_FRAME = b"\x1b[?2026h", b"\x1b[?2026l"
SHOW_CURSOR, HIDE_CURSOR = b"\x1b[?25h", b"\x1b[?25l"
FEW_CELLS = 24  # up to here, neither a scroll nor the picture encoder repays its set-up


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
        changed = self._changed(cells)
        count = np.count_nonzero(changed)
        if count > FEW_CELLS and may_scroll and (scroll := find_scroll(self._shown, cells)):
            scroll_cells(self._shown[:, scroll.top : scroll.bottom], scroll.rows)
            parts.append(scroll.encode())
            changed = self._changed(cells)
        if count:
            parts += self._paint(cells.reshape(4, -1), changed, cells.shape[2])
            self._shown[:] = cells
        if graphics:
            parts.append(graphics)
        return self._frame(parts, cursor, busy=bool(count > FEW_CELLS)) if parts or cursor != self._cursor else b""

    def _changed(self, cells: Cells) -> Mask:
        changed: Mask = np.logical_or.reduce((cells != self._shown).reshape(4, -1))
        return changed

    def _paint(self, cells: Cells, changed: Mask, width: int) -> list[bytes]:
        parts = []
        if np.count_nonzero(changed) > FEW_CELLS and (picture := changed & (cells[GLYPH] == UPPER_HALF)).any():
            kind = 0 if self.depth == "truecolor" else 2  # RGB or indexed, in the top byte
            picture &= (cells[ATTRS] == 0) & (cells[FG] // DEFAULT == kind) & (cells[BG] // DEFAULT == kind)
            if len(dirty := picture.nonzero()[0]):
                top, bottom = cells[FG].take(dirty), cells[BG].take(dirty)
                parts.append(encode_half_blocks(top, bottom, dirty, width, flip=self.flip_blocks))
                changed = changed ^ picture
        if len(dirty := changed.nonzero()[0]):
            parts.append(encode_text(cells.take(dirty, axis=1), dirty, width))
        return parts

    def _frame(self, parts: list[bytes], cursor: tuple[int, int] | None, *, busy: bool) -> bytes:
        # Where mode 2026 is unknown, a visible cursor would dart about during a large frame.
        hides = self._cursor is not None and (busy or cursor is None)
        shows = cursor is not None and (hides or self._cursor is None)
        self._cursor = cursor
        place = b"\x1b[%d;%dH" % (cursor[1] + 1, cursor[0] + 1) if cursor else b""
        return b"".join([BEGIN_FRAME, HIDE_CURSOR * hides, *parts, place, SHOW_CURSOR * shows, END_FRAME])
