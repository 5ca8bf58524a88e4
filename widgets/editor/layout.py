"""Wraps only the rows near an offset, so that the cost of a frame does not grow with the text."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from iosm.engine.text import TAB_SIZE, cluster_width, clusters, one_line
from iosm.widgets.editor.document import Document

PIECE = 2048  # a longer line is wrapped in pieces of this many characters, each on rows of its own


def glyph(cluster: str) -> str:
    """What shows for a cluster. Every one is visible, so that the caret never moves over nothing."""
    if cluster == "\t":
        return " " * TAB_SIZE
    if cluster < " ":
        return chr(0x2400 + ord(cluster[0]))
    return cluster if one_line(cluster) == cluster and cluster_width(cluster) else "\ufffd"


class Cell(NamedTuple):
    size: int  # in characters of the document
    shown: str
    width: int


@lru_cache(maxsize=4096)
def cell_for(cluster: str, label: str | None = None) -> Cell:
    shown = label or glyph(cluster)
    return Cell(len(cluster), shown, len(shown) if shown.isascii() else cluster_width(shown))


class TextRow(NamedTuple):
    start: int
    end: int
    cells: tuple[Cell, ...]
    ends_line: bool  # otherwise `end` is the first place on the next row

    def column(self, offset: int) -> int:
        at, column = self.start, 0
        for cell in self.cells:
            if at >= offset:
                break
            at, column = at + cell.size, column + cell.width
        return column

    def offset(self, column: int) -> int:
        at = self.start
        for cell in self.cells if self.ends_line else self.cells[:-1]:
            column -= cell.width
            if column < 0:
                break
            at += cell.size
        return at


class Layout:
    def __init__(self, labels: Mapping[str, str]) -> None:
        self.width = 80
        self._labels = labels
        self._wrap = lru_cache(maxsize=256)(self._wrap_piece)

    def around(self, document: Document, reach: int) -> tuple[list[TextRow], int]:
        """The caret's row with up to `reach` rows on either side, and its index among them."""
        piece = self._piece(document, document.caret)
        index = sum(row.start <= document.caret for row in piece) - 1
        above = [*islice(self._upwards(document, piece[:index], piece[0].start), reach)]
        return [*reversed(above), *islice(self._downwards(document, piece[index:]), reach + 1)], len(above)

    def _upwards(self, document: Document, rows: list[TextRow], start: int) -> Iterator[TextRow]:
        yield from reversed(rows)
        while start:
            rows = self._piece(document, start - 1)
            start = rows[0].start
            yield from reversed(rows)

    def _downwards(self, document: Document, rows: list[TextRow]) -> Iterator[TextRow]:
        yield from rows
        while rows[-1].end < len(document.text):
            rows = self._piece(document, rows[-1].end + rows[-1].ends_line)
            yield from rows

    def _piece(self, document: Document, offset: int) -> list[TextRow]:
        first, last = document.start_of_line(offset), document.end_of_line(offset)

        def edge(number: int) -> int:
            at = first + number * PIECE
            return last if at >= last else document.before(at + 1) if number else first

        number = min(offset - first, max(0, last - first - 1)) // PIECE
        number += edge(number + 1) <= offset and edge(number + 1) < last
        start, rows = edge(number), []
        for size, cells in self._wrap(document.text[start : edge(number + 1)], self.width):
            rows.append(TextRow(start, start + size, cells, start + size == last))
            start += size
        return rows

    def _wrap_piece(self, text: str, width: int) -> list[tuple[int, tuple[Cell, ...]]]:
        rows: list[list[Cell]] = [[]]
        used = gap = 0  # `gap` counts the cells up to the last place where the row may break
        for cluster in clusters(text):
            # A mark that joins a fold must not hide it.
            cell = cell_for(cluster, self._labels.get(cluster[0]))
            if cell.width > 1:
                gap = len(rows[-1])
            if used + cell.width > width and rows[-1]:
                row, cut = rows.pop(), gap or None
                rows += [row[:cut], row[gap:] if gap else []]
                used, gap = sum(each.width for each in rows[-1]), 0
            rows[-1].append(cell)
            used += cell.width
            if cluster.isspace() or cell.width > 1:
                gap = len(rows[-1])
        return [(sum(cell.size for cell in row), tuple(row)) for row in rows]
