"""A grid of cells to paint on, or a clipped view of one."""

import numpy as np

from iosm.engine import cells as planes
from iosm.engine.cells import ATTRS, BG, BLANK, FG, GLYPH, KEEP, SPACE, TAIL, TRANSPARENT, WIDE, Cells
from iosm.engine.geometry import Rect
from iosm.engine.style import PLAIN, Style
from iosm.engine.text import Line, Span, truncate


class Surface:
    """Anything painted outside it is clipped, and no control character is ever stored."""

    __slots__ = ("cells", "height", "width", "x", "y")

    def __init__(self, width: int, height: int) -> None:
        self.cells: Cells = np.empty((4, max(0, height), max(0, width)), np.uint32)
        self.height, self.width = self.cells.shape[1:]
        self.x = self.y = 0  # where a view lies in the whole surface
        self.clear()

    def view(self, x: int, y: int, width: int, height: int) -> "Surface":
        """The part of that rectangle that lies on this surface. It shares the cells."""
        left, top = max(0, x), max(0, y)
        view = Surface.__new__(Surface)
        view.cells = self.cells[:, top : max(top, y + height), left : max(left, x + width)]
        view.height, view.width = view.cells.shape[1:]
        view.x, view.y = self.x + left, self.y + top
        return view

    @property
    def rect(self) -> Rect:
        return Rect(self.x, self.y, self.width, self.height)

    def clear(self) -> None:
        self.cells[:] = BLANK

    def erase(self) -> None:
        """Make the cells transparent, so that the layers below show through."""
        self.cells[GLYPH] = TRANSPARENT

    def fill(self, style: Style = PLAIN, character: str = " ") -> None:
        """Cover the surface with one narrow character."""
        cell = planes.rasterise((Span(character, style),))[0]
        if cell.shape[1] != 1:
            raise ValueError(f"fill needs a character of one cell, not {character!r}")
        written = 3 if style.bg is None else 4
        self.cells[:written] = cell[:written, :, None]

    def text(self, x: int, y: int, text: str, style: Style = PLAIN) -> int:
        """Paint one line of text, and return the column after it."""
        return self.line(x, y, (Span(text[: 8 * max(0, self.width - x) + 64], style),))

    def line(self, x: int, y: int, line: Line) -> int:
        """Paint spans side by side, and return the column after them."""
        row, sets_background = planes.rasterise(tuple(line))
        end: int = x + row.shape[1]
        left, right = max(0, x), min(self.width, end)
        if left < right and 0 <= y < self.height:
            source, target = row[:, left - x : right - x], self.cells[:, y, left:right]
            target[:BG] = source[:BG]
            if sets_background:
                np.copyto(target[BG], source[BG], where=source[BG] != KEEP)
            if x < 0 and target[GLYPH, 0] == TAIL:
                target[GLYPH, 0] = SPACE
            if end > right and target[GLYPH, -1] & WIDE:
                target[GLYPH, -1] = SPACE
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
        inner = self.width - 2
        self.view(0, 0, 1, self.height).fill(style, "│")
        self.view(self.width - 1, 0, 1, self.height).fill(style, "│")
        for y, (left, right), label in ((self.height - 1, "╰╯", footer), (0, "╭╮", title)):
            self.text(0, y, left + "─" * inner + right, style)
            if any(span.text for span in label) and inner > 4:
                self.line(2, y, (Span(" "), *truncate(label, inner - 4), Span(" ")))
        return self.view(1, 1, inner, self.height - 2)

    def scroll(self, rows: int) -> None:
        """Move the content up (or down, if negative) and blank the rows that this uncovers."""
        scroll_cells(self.cells, rows)

    def blit(self, x: int, y: int, source: "Surface") -> None:
        """Copy `source` here, but for its transparent cells."""
        target = self.view(x, y, source.width, source.height)
        cells = source.view(max(0, -x), max(0, -y), target.width, target.height).cells
        if cells.size and cells[GLYPH].min() == TRANSPARENT:
            np.copyto(target.cells, cells, where=cells[GLYPH] != TRANSPARENT)
        elif cells.size:
            target.cells[:] = cells

    def mend(self) -> None:
        """Turn each half of a wide glyph that has lost the other into a space."""
        glyphs = self.cells[GLYPH]
        if not glyphs.size or glyphs.max() < WIDE:
            return
        rows, columns = np.divmod(np.flatnonzero(glyphs >= WIDE), self.width)  # several times faster than in 2D
        found = glyphs[rows, columns]
        adjacent = (rows[1:] == rows[:-1]) & (columns[1:] == columns[:-1] + 1)
        heads = np.flatnonzero(adjacent & (found[:-1] != TAIL) & (found[1:] == TAIL))
        broken = np.ones(len(found), bool)
        broken[heads] = broken[heads + 1] = False
        glyphs[rows[broken], columns[broken]] = SPACE
        self.cells[FG:, rows[heads], columns[heads] + 1] = self.cells[FG:, rows[heads], columns[heads]]

    def lines(self) -> list[str]:
        """The text of each row, without trailing spaces."""
        return ["".join(map(planes.glyph_text, row)).rstrip() for row in self.cells[GLYPH].tolist()]


def scroll_cells(cells: Cells, rows: int) -> None:
    for plane, blank in zip(cells, BLANK.flat, strict=True):
        # numpy moves a flat array in place, but any other through a copy.
        run, step = (plane.ravel(), rows * plane.shape[1]) if plane.flags.c_contiguous else (plane, rows)
        if step > 0:
            run[:-step], run[-step:] = run[step:], blank
        elif step < 0:
            run[-step:], run[:-step] = run[:step], blank
