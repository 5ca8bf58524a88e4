"""Which rows show: the last ones, or those from a place that the reader chose."""

from collections.abc import Iterable
from typing import NamedTuple

from iosm.widgets.transcript.layout import Excerpt, Layout, Place
from iosm.widgets.transcript.pieces import DisplayOptions, Piece


class Visible(NamedTuple):
    """What is in view."""

    excerpts: list[Excerpt]
    more_below: bool


class Viewport:
    """The scroll position: a place in the text, which holds through streaming and resizing."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.height = 1
        self.anchor: Place | None = None  # None follows the end

    def visible(self) -> Visible:
        """Lay out what shows. An anchor too near the end to fill the view shows the end."""
        if self.anchor is not None:
            shown, room = [], self.height
            for excerpt in self.layout.forward(self.anchor):
                if room:
                    shown.append(excerpt._replace(rows=excerpt.rows[:room]))
                if len(excerpt.rows) > room:
                    return Visible(shown, more_below=True)
                room -= len(excerpt.rows)
        return Visible(self._above(Place(len(self.layout.blocks)), self.height), more_below=False)

    def top(self) -> Place:
        """Where the first row in view starts."""
        return _first_place(self.visible().excerpts, Place(0))

    def show(self, place: Place, rows_above: int = 0) -> None:
        """Hold the view so that a place is at its top, or that many rows below it."""
        self.anchor = place
        if rows_above:
            self.anchor = _first_place(self._above(place, rows_above), place)

    def go(self, place: Place, rows_above: int = 0) -> None:
        """Show a place, and follow the end if that brings it into view."""
        self.show(place, rows_above)
        if not self.visible().more_below:
            self.anchor = None

    def scroll(self, rows: int) -> None:
        """Move down, or up if `rows` is negative."""
        if rows < 0:
            self.go(self.top(), -rows)
            return
        for excerpt in self.layout.forward(self.top()):
            if rows < len(excerpt.rows):
                self.go(excerpt.place(excerpt.rows[rows]))
                return
            rows -= len(excerpt.rows)
        self.anchor = None

    def refold(self, options: DisplayOptions) -> None:
        """Expand or collapse. A reader whose place has gone is put at the top of its block."""
        before = self._anchored_piece()
        self.layout.open(None)
        self.layout.use(options, self.layout.width)
        if self.anchor and self._anchored_piece() != before:
            self.anchor = Place(self.anchor.block)

    def _anchored_piece(self) -> Piece | None:
        if self.anchor is None:
            return None
        pieces = (excerpt.laid_out.piece for excerpt in self.layout.forward(self.anchor))
        return next(pieces, None)

    def _above(self, end: Place, room: int) -> list[Excerpt]:
        """Up to `room` rows that end just above a place."""
        return _fill_upwards(self.layout.backward(end), room)


def last_rows(shown: list[Excerpt], room: int) -> list[Excerpt]:
    """As much of the end of a view as fits."""
    return _fill_upwards(reversed(shown), room)


def _fill_upwards(last_first: Iterable[Excerpt], room: int) -> list[Excerpt]:
    shown = []
    for excerpt in last_first:
        if len(excerpt.rows) > room:
            excerpt = excerpt._replace(rows=excerpt.rows[-room:])
        shown.append(excerpt)
        room -= len(excerpt.rows)
        if room <= 0:
            break
    return shown[::-1]


def rows_scrolled(before: list[Excerpt], after: list[Excerpt]) -> int:
    """How far the text has moved up between two views, or down if negative. 0 if they share no row."""
    if not before or not after or before[0] == after[0]:
        return 0
    return _rows_above(after[0], before) or -_rows_above(before[0], after)


def _rows_above(wanted: Excerpt, shown: list[Excerpt]) -> int:
    """How many rows of a view lie above the start of an excerpt. 0 if it is not in that view."""
    rows = 0
    for excerpt in shown:
        if (excerpt.block, excerpt.piece) == (wanted.block, wanted.piece) and wanted.rows.start in excerpt.rows:
            return rows + wanted.rows.start - excerpt.rows.start
        rows += len(excerpt.rows)
    return 0


def _first_place(shown: list[Excerpt], otherwise: Place) -> Place:
    if not shown:
        return otherwise
    return shown[0].place(shown[0].rows[0])
