"""What the mouse has selected, and its text without the layout."""

from bisect import bisect_left
from typing import NamedTuple

from iosm.engine.text import TAB_SIZE, clusters, index_at
from iosm.widgets.transcript.layout import Layout, Place, Stretch

Cell = tuple[Place, Place]  # where a character starts and ends


def cell_at(shown: list[Stretch], x: int, y: int) -> Cell:
    rows = [(stretch, row) for stretch in shown for row in stretch.rows]
    stretch, row = rows[max(0, min(y, len(rows) - 1))]
    text, column = stretch.laid.texts[row], x - stretch.laid.rows[row].gutter
    index = len(text) if y >= len(rows) else index_at(text, column)
    size = len(next(clusters(text[index:]), "")) if column >= 0 else 0
    place = stretch.place(row)
    return place._replace(offset=place.offset + index), place._replace(offset=place.offset + index + size)


class Selection(NamedTuple):
    start: Place
    end: Place

    @classmethod
    def between(cls, one: Cell, other: Cell) -> "Selection":
        return cls(min(one[0], other[0]), max(one[1], other[1]))

    def offsets(self, stretch: Stretch) -> tuple[int, int] | None:
        """The selected part of a piece."""
        here = stretch.block, stretch.piece
        if not self.start[:2] <= here <= self.end[:2]:
            return None
        start = self.start.offset if here == self.start[:2] else 0
        return start, self.end.offset if here == self.end[:2] else len(stretch.laid.flat)

    def text(self, layout: Layout) -> str:
        parts: list[str] = []
        for stretch in layout.forward(self.start):
            if not (offsets := self.offsets(stretch)):
                break
            laid = stretch.laid
            for index in stretch.rows:
                row, text = laid.rows[index], laid.texts[index]
                start, end = (offset - laid.starts[index] for offset in offsets)
                if end >= 0 and (text or row.joiner):
                    parts += row.joiner, _part(text, row.source, max(0, start), end)
        return "".join(parts[1:]).strip("\n")


def _part(shown: str, source: str | None, start: int, end: int) -> str:
    if source is None:
        return shown[start:end]

    def in_source(offset: int) -> int:
        if offset >= len(shown):
            return len(source)
        return bisect_left(range(len(source)), offset, key=lambda size: len(source[:size].expandtabs(TAB_SIZE)))

    return source[in_source(start) : in_source(end)]
