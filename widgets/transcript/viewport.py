"""Which rows show: the last ones, or those from a place that the reader chose."""

from iosm.widgets.transcript.layout import Layout, Place, Stretch
from iosm.widgets.transcript.pieces import Look, Piece


class Viewport:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.height = 1
        self.anchor: Place | None = None  # None follows the end

    def visible(self) -> tuple[list[Stretch], bool]:
        """What shows, and whether there is more below."""
        if self.anchor is not None:
            shown, room = [], self.height
            for stretch in self.layout.forward(self.anchor):
                if room:
                    shown.append(stretch._replace(rows=stretch.rows[:room]))
                if len(stretch.rows) > room:
                    return shown, True
                room -= len(stretch.rows)
        return self._above(Place(len(self.layout.blocks)), self.height), False

    def top(self) -> Place:
        return _first_place(self.visible()[0], Place(0))

    def show(self, place: Place, rows_above: int = 0) -> None:
        self.anchor = _first_place(self._above(place, rows_above), place) if rows_above else place

    def go(self, place: Place, rows_above: int = 0) -> None:
        """Like `show`, but reaching the end follows it."""
        self.show(place, rows_above)
        if not self.visible()[1]:
            self.anchor = None

    def scroll(self, rows: int) -> None:
        if rows < 0:
            return self.go(self.top(), -rows)
        for stretch in self.layout.forward(self.top()):
            if rows < len(stretch.rows):
                return self.go(stretch.place(stretch.rows[rows]))
            rows -= len(stretch.rows)
        self.anchor = None
        return None

    def refold(self, look: Look) -> None:
        """Expand or collapse. A reader whose place has gone is put at the top of its block."""
        before = self._anchored_piece()
        self.layout.open(None)
        self.layout.use(look, self.layout.width)
        if self.anchor and self._anchored_piece() != before:
            self.anchor = Place(self.anchor.block)

    def _anchored_piece(self) -> Piece | None:
        stretch = next(self.layout.forward(self.anchor), None) if self.anchor else None
        return stretch.laid.piece if stretch else None

    def _above(self, end: Place, room: int) -> list[Stretch]:
        shown = []
        for stretch in self.layout.backward(end):
            shown.append(stretch if len(stretch.rows) <= room else stretch._replace(rows=stretch.rows[-room:]))
            room -= len(stretch.rows)
            if room <= 0:
                break
        return shown[::-1]


def _first_place(shown: list[Stretch], otherwise: Place) -> Place:
    return shown[0].place(shown[0].rows[0]) if shown else otherwise
