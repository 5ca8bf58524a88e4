"""A grid of cells to paint on, or a clipped view of one."""

import numpy as np

from iosm.engine import cells as planes
from iosm.engine.cells import (
    ATTRS,
    BG,
    BLANK,
    FG,
    GLYPH,
    KEEP,
    SPACE,
    TAIL,
    TRANSPARENT,
    WIDE,
    Cells,
)
from iosm.engine.geometry import Rect
from iosm.engine.style import PLAIN, Style
from iosm.engine.text import MAX_CHARACTERS_A_CELL, Line, Span, truncate


class Surface:
    """Cells to paint on. What falls outside is clipped, and no control character is stored."""

    __slots__ = ("cells", "height", "width", "x", "y")

    def __init__(self, width: int, height: int) -> None:
        self.cells: Cells = np.empty((4, max(0, height), max(0, width)), np.uint32)
        self.height, self.width = self.cells.shape[1:]
        self.x = self.y = 0  # where a view lies in the whole surface
        self.clear()

    def view(self, x: int, y: int, width: int, height: int) -> "Surface":
        """Return the part of that rectangle that lies on this surface. It shares the cells."""
        right, bottom = x + width, y + height
        if x < 0 or y < 0 or width < 0 or height < 0:  # a slice would count a negative number from the end
            x, y, right, bottom = max(0, x), max(0, y), max(0, right), max(0, bottom)
        view = Surface.__new__(Surface)
        view.cells = self.cells[:, y:bottom, x:right]
        _, view.height, view.width = view.cells.shape
        view.x, view.y = self.x + x, self.y + y
        return view

    @property
    def rect(self) -> Rect:
        """Its place and size in its layer."""
        return Rect(self.x, self.y, self.width, self.height)

    def clear(self) -> None:
        """Make every cell blank."""
        self.cells[:] = BLANK

    def erase(self) -> None:
        """Make the cells transparent, so that the layers below show through."""
        self.cells[GLYPH] = TRANSPARENT

    def fill(self, style: Style = PLAIN, character: str = " ") -> None:
        """Cover the surface with one narrow character."""
        _fill(self.cells, style, character)

    def text(self, x: int, y: int, text: str, style: Style = PLAIN) -> int:
        """Paint one line of text, and return the column after it."""
        may_show = MAX_CHARACTERS_A_CELL * max(0, self.width - x) + 64
        return self.line(x, y, (Span(text[:may_show], style),))

    def line(self, x: int, y: int, line: Line) -> int:
        """Paint spans side by side, and return the column after them."""
        row, sets_background = planes.rasterise(tuple(line))
        end: int = x + row.shape[1]
        left, right = max(0, x), min(self.width, end)
        if left >= right or not 0 <= y < self.height:
            return end
        if left > x or right < end:
            row = _cut(row, left - x, right - x)
        self.cells[:BG, y, left:right] = row[:BG]
        if sets_background:
            np.copyto(self.cells[BG, y, left:right], row[BG], where=row[BG] != KEEP)
        return end

    def restyle(self, style: Style) -> None:
        """Lay `style` over what is there, as for a selection."""
        fg, attrs, bg = planes.packed(style._replace(link=""))
        self.cells[ATTRS] |= attrs
        if style.fg is not None:
            self.cells[FG] = fg
        if style.bg is not None:
            self.cells[BG] = bg

    def box(self, style: Style = PLAIN, title: Line = (), footer: Line = ()) -> "Surface":
        """Draw a rounded border, and return the view inside it."""
        _fill(self.cells[:, :, :: max(1, self.width - 1)], style, "│")  # the first column and the last
        self._border_row(self.height - 1, "╰╯", style, footer)
        self._border_row(0, "╭╮", style, title)
        return self.view(1, 1, self.width - 2, self.height - 2)

    def _border_row(self, y: int, corners: str, style: Style, label: Line) -> None:
        inner = self.width - 2
        self.text(0, y, corners[0] + "─" * inner + corners[1], style)
        room = inner - 4  # a dash and a space on each side
        if room > 0 and any(span.text for span in label):
            self.line(2, y, (Span(" "), *truncate(label, room), Span(" ")))

    def scroll(self, rows: int) -> None:
        """Move the content up (or down, if negative) and blank the rows that this uncovers."""
        scroll_cells(self.cells, rows)

    def blit(self, x: int, y: int, source: "Surface") -> None:
        """Copy `source` here, but for its transparent cells."""
        target = self.view(x, y, source.width, source.height)
        cells = source.cells
        if cells.shape != target.cells.shape:
            cells = source.view(max(0, -x), max(0, -y), target.width, target.height).cells
        if not cells.size:
            return
        if planes.is_solid(cells):
            target.cells[:] = cells
        else:
            np.copyto(target.cells, cells, where=cells[GLYPH] != TRANSPARENT)

    def mend(self) -> None:
        """Turn each half of a wide glyph that has lost the other into a space."""
        glyphs = self.cells[GLYPH]
        if not glyphs.size or planes.largest(glyphs) < WIDE:
            return
        # Flat positions are several times faster than rows and columns. A view has to be copied for them.
        whole = np.ascontiguousarray(self.cells)
        _mend(whole.reshape(4, -1), self.width)
        if whole is not self.cells:
            self.cells[:] = whole

    def lines(self) -> list[str]:
        """Return the text of each row, without trailing spaces."""
        return ["".join(map(planes.glyph_text, row)).rstrip() for row in self.cells[GLYPH].tolist()]


def _fill(cells: Cells, style: Style, character: str) -> None:
    cell = planes.rasterise((Span(character, style),))[0]
    if cell.shape[1] != 1:
        raise ValueError(f"fill needs a character of one cell, not {character!r}")
    cells[:BG] = cell[:BG, :, None]
    if style.bg is not None:
        cells[BG] = cell[BG]


def _cut(row: Cells, start: int, end: int) -> Cells:
    """Return those cells of a row, with a space where either edge cuts a wide glyph in two."""
    part = row[:, start:end].copy()
    if part[GLYPH, 0] == TAIL:
        part[GLYPH, 0] = SPACE
    if part[GLYPH, -1] & WIDE:
        part[GLYPH, -1] = SPACE
    return part


def _mend(cells: Cells, width: int) -> None:
    """Mend `uint32[4, all]` cells in place."""
    glyphs = cells[GLYPH]
    halves = (glyphs >= WIDE).nonzero()[0]
    is_tail = glyphs.take(halves) == TAIL
    touches_next = (halves[1:] == halves[:-1] + 1) & (halves[1:] % width != 0)
    heads = halves[:-1].compress(touches_next & is_tail[1:] & ~is_tail[:-1])
    whole = cells.take(heads, axis=1)
    if 2 * len(heads) < len(halves):
        glyphs[halves] = SPACE
        glyphs[heads] = whole[GLYPH]
    # A terminal draws both cells in the first one's style.
    whole[GLYPH] = TAIL
    cells[:, heads + 1] = whole


def scroll_cells(cells: Cells, rows: int) -> None:
    """Move cells up (or down, if negative) in place, and blank the rows that this uncovers."""
    # numpy moves a flat array in place, and any other through a copy.
    width = cells.shape[2]
    if cells.flags.c_contiguous:  # what crosses from one plane into another is blanked below
        _shift(cells.ravel(), rows * width)
    elif cells[GLYPH].flags.c_contiguous:
        for plane in cells:
            _shift(plane.ravel(), rows * width)
    else:
        _shift(cells.swapaxes(0, 1), rows)
    if rows > 0:
        cells[:, -rows:] = BLANK
    else:
        cells[:, :-rows] = BLANK


def _shift(array: Cells, places: int) -> None:
    if places > 0:
        array[:-places] = array[places:]
    elif places < 0:
        array[-places:] = array[:places]
