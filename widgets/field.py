"""One line of editable text."""

from iosm.engine.input import Event, Paste
from iosm.engine.surface import Surface
from iosm.engine.text import clusters, one_line, truncate
from iosm.engine.widget import Frame, Widget
from iosm.widgets.editor.buffer import Buffer
from iosm.widgets.editor.document import Document
from iosm.widgets.editor.folds import plain
from iosm.widgets.editor.layout import Cell, cell_for
from iosm.widgets.keymap import Keymap
from iosm.widgets.theme import Theme


class TextField(Widget):
    def __init__(
        self, theme: Theme, keymap: Keymap, text: str = "", *, placeholder: str = "", secret: bool = False
    ) -> None:
        self.theme, self.keymap = theme, keymap
        self.placeholder, self.secret = placeholder, secret
        self.buffer = Buffer(_flat(text))
        self._first = 0  # the offset of the first character that shows

    @property
    def text(self) -> str:
        return self.buffer.document.text

    @text.setter
    def text(self, text: str) -> None:
        self.buffer.change(Document().inserted(_flat(text)))
        self.invalidate()

    def handle(self, event: Event) -> bool:
        if isinstance(event, Paste):
            self.buffer.change(self.buffer.document.inserted(_flat(event.text)))
            return True
        return self.buffer.handle(event, self.keymap)

    def paint(self, surface: Surface, frame: Frame) -> None:
        document = self.buffer.document
        if not document.text:
            surface.line(0, 0, truncate([self.theme.span("dim", self.placeholder)], surface.width))
        # Scroll no further right than fills the field, and at least as far as shows the caret.
        first = min(self._first, document.left(), self._start_for(len(document.text), surface.width))
        self._first = max(first, self._start_for(document.caret, surface.width))
        shown = self._cells(self._first, self._first + 8 * surface.width)
        surface.text(0, 0, "".join(cell.shown for cell in shown), self.theme.style("text"))
        frame.cursor(surface, sum(cell.width for cell in self._cells(self._first, document.caret)), 0)

    def _cells(self, start: int, end: int) -> list[Cell]:
        return [cell_for(cluster, "•" if self.secret else None) for cluster in clusters(self.text[start:end])]

    def _start_for(self, offset: int, width: int) -> int:
        """The earliest start from which a caret at `offset` is in view."""
        for cell in reversed(self._cells(max(0, offset - 8 * width), offset)):
            width -= cell.width
            if width < 1:
                break
            offset -= cell.size
        return offset


def _flat(text: str) -> str:
    """A copied line often brings its line break along."""
    return one_line(plain(text).strip("\n"))
