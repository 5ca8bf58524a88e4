"""Finding text. Matches are counted in the source, and only the one on show is laid out."""

import re
from bisect import bisect_right
from itertools import accumulate

from iosm.engine.surface import Surface
from iosm.engine.text import text_width
from iosm.engine.widget import Frame, Widget
from iosm.widgets.keymap import Keymap
from iosm.widgets.theme import Theme
from iosm.widgets.transcript.layout import Laid, Place
from iosm.widgets.transcript.pieces import Block
from iosm.widgets.transcript.viewport import Viewport

PROMPT = "  Find: "
MIN_FIELD = 20


class Search(Widget):
    """The bar. It ignores letter case, and starts from the last match at or above the view."""

    def __init__(self, theme: Theme, keymap: Keymap, viewport: Viewport) -> None:
        from iosm.widgets.field import TextField

        self.field = TextField(theme, keymap, placeholder="text in this conversation")
        self.field.focused = True
        self.current: Place | None = None
        self._theme, self._keymap, self._viewport = theme, keymap, viewport
        self._query, self._index = "", 0
        self._before = [0]  # for each block, the matches above it
        self._lowered: dict[Block, tuple[int, str]] = {}  # with its version, so that a key only has to count
        shown = viewport.visible()[0]
        self._origin = shown[-1].block if shown else 0

    def update(self) -> None:
        """Search again if the query has changed."""
        if self.field.text.lower() != self._query:
            self._query = self.field.text.lower()
            self._count()
            self._show(max(0, self._before[min(self._origin + 1, len(self._before) - 1)] - 1))

    def step(self, by: int) -> None:
        self._count()
        self._show(self._index + by)

    def matches(self, laid: Laid) -> list[tuple[int, int]]:
        found = re.finditer(re.escape(self._query), laid.flat, re.IGNORECASE) if self._query else ()
        return [match.span() for match in found]

    def paint(self, surface: Surface, frame: Frame) -> None:
        theme, total = self._theme, self._before[-1]
        count = f" {self._index + 1} of {total} " if total else " no matches " if self._query else ""
        older, newer, close = (self._keymap.hint(f"tui.altScreen.search{key}") for key in ("Previous", "Next", "Close"))
        keys = f" {older} previous · {newer} next · {close} close "
        keys = keys if surface.width - text_width(PROMPT + count + keys) >= MIN_FIELD else ""
        left = surface.text(0, 0, PROMPT, theme.style("accent", bold=True)) if surface.width > MIN_FIELD else 0
        right = max(left + 1, surface.width - text_width(count + keys))
        surface.line(right, 0, [theme.span("text" if total else "warning", count), theme.span("dim", keys)])
        frame.paint(self.field, surface.view(left, 0, right - left, 1))

    def _count(self) -> None:
        query, blocks = self._query, self._viewport.layout.blocks
        self._before = [0, *accumulate([self._lower(block).count(query) for block in blocks] if query else ())]

    def _lower(self, block: Block) -> str:
        kept = self._lowered.get(block)
        if kept is None or kept[0] != block.version:
            kept = self._lowered[block] = block.version, block.text.lower()
        return kept[1]

    def _show(self, index: int) -> None:
        self.current = None
        if not self._before[-1]:
            return
        layout, self._index = self._viewport.layout, index % self._before[-1]
        block = bisect_right(self._before, self._index) - 1
        layout.open(layout.blocks[block])
        self.current = self._find(block, self._index - self._before[block])
        self._viewport.show(self.current, self._viewport.height // 3)

    def _find(self, block: int, skip: int) -> Place:
        """The nearest that shows, as markup or a renderer can hide a match."""
        layout = self._viewport.layout
        pieces, piece, nth = layout.pieces(block), 0, 0
        for index in range(len(pieces)):
            if count := pieces[index].text.lower().count(self._query):
                piece, nth, skip = index, skip, skip - count
                if skip < 0:
                    break
        found = self.matches(layout.laid(pieces[piece])) if pieces else []
        return Place(block, piece, found[min(nth, len(found) - 1)][0] if found else 0)
