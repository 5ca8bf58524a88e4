"""The scrollbar. It counts blocks, since counting rows would lay out the whole history."""

from iosm.engine.surface import Surface
from iosm.widgets.transcript.layout import Layout, Place, Stretch
from iosm.widgets.transcript.viewport import Viewport


def paint_scrollbar(column: Surface, layout: Layout, shown: list[Stretch], *, above: bool, below: bool) -> None:
    start = _fraction(layout, shown[0], shown[0].rows.start) if above else 0
    end = _fraction(layout, shown[-1], shown[-1].rows.stop) if below else 1
    size = max(1, min(column.height - above - below, round((end - start) * column.height)))
    travel = column.height - size
    top = min(travel - 1, max(above, round(start * column.height))) if below else travel
    column.fill(layout.look.theme.style("scrollbarTrack"), "│")
    column.view(0, max(0, top), 1, size).fill(layout.look.theme.style("scrollbarThumb"), "┃")


def drag_scrollbar(viewport: Viewport, y: int) -> None:
    layout = viewport.layout
    if y >= viewport.height - 1 or not layout.blocks:
        viewport.anchor = None
        return
    block, within = divmod(max(0, y) / viewport.height * len(layout.blocks), 1)
    pieces = layout.pieces(int(block))
    piece, within = divmod(within * len(pieces), 1)
    offset = within * len(layout.laid(pieces[int(piece)]).flat) if pieces else 0
    viewport.go(Place(int(block), int(piece), int(offset)))


def _fraction(layout: Layout, stretch: Stretch, row: int) -> float:
    within = (stretch.piece + row / len(stretch.laid.rows)) / len(layout.pieces(stretch.block))
    return (stretch.block + within) / len(layout.blocks)
