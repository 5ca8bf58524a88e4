"""Several lines of editable text, with no border."""

from itertools import groupby

from iosm.engine.geometry import Rect
from iosm.engine.input import Event, Key, Mouse, Paste
from iosm.engine.style import Style
from iosm.engine.surface import Surface
from iosm.engine.text import Line, Span, truncate
from iosm.engine.widget import Frame, Widget
from iosm.widgets.editor.buffer import Buffer
from iosm.widgets.editor.document import FOLD, Document
from iosm.widgets.editor.folds import Folds, plain
from iosm.widgets.editor.layout import Layout, TextRow
from iosm.widgets.keymap import Keymap
from iosm.widgets.theme import Theme


class TextArea(Widget):
    """Its last column is kept for the caret."""

    def __init__(self, theme: Theme, keymap: Keymap, text: str = "") -> None:
        self.theme, self.keymap = theme, keymap
        self.placeholder = ""
        self.max_rows = 10
        self.buffer = Buffer(plain(text))
        self.more_above = self.more_below = self.shows_fold = False  # as last painted
        self._folds = Folds()
        self._layout = Layout(self._folds.labels)
        self._shown: list[TextRow] = []
        self._rect = Rect(0, 0, 0, 0)
        self._goal: tuple[Document | None, int] = None, 0  # the column that a run of vertical moves aims for

    @property
    def text(self) -> str:
        """All of it, with pastes expanded."""
        return self._folds.expand(self.buffer.document.text)

    @text.setter
    def text(self, text: str) -> None:
        self.buffer.change(Document().inserted(plain(text)))
        self.invalidate()

    def insert(self, text: str) -> None:
        """Put text at the caret as one undo step, folded if it is large."""
        self.buffer.change(self.buffer.document.inserted(self._folds.fold(plain(text))))
        self.invalidate()

    def decorate(self, text: str, frame: Frame) -> Line:
        """The spans for one visible row. Together they must spell `text`."""
        return (self.theme.span("text", text),)

    def selection(self) -> tuple[int, int]:
        """The offsets of the text to highlight."""
        return 0, 0

    def height(self, width: int) -> int:
        self._layout.width = width - 1
        return max(1, min(self.max_rows, len(self._layout.around(self.buffer.document, self.max_rows)[0])))

    def paint(self, surface: Surface, frame: Frame) -> None:
        document, self._layout.width = self.buffer.document, surface.width - 1
        rows, current = self._layout.around(document, surface.height)
        top = sum(row.start <= self._shown[0].start for row in rows) - 1 if self._shown else 0
        top = max(0, current - surface.height + 1, min(top, current, len(rows) - surface.height))
        self._shown, self._rect = rows[top : top + surface.height], surface.rect
        self.more_above, self.more_below, self.shows_fold = top > 0, top + surface.height < len(rows), False
        for y, row in enumerate(self._shown):
            self._paint_row(surface.view(0, y, surface.width, 1), row, frame)
        if not document.text:
            surface.line(0, 0, truncate([self.theme.span("dim", self.placeholder)], surface.width))
        frame.cursor(surface, rows[current].column(document.caret), current - top)

    def _paint_row(self, surface: Surface, row: TextRow, frame: Frame) -> None:
        spans: list[Span] = []
        for folded, cells in groupby(row.cells, lambda cell: cell.shown.startswith("[pasted")):
            text = "".join(cell.shown for cell in cells)
            spans += [self.theme.span("accent", text)] if folded else self.decorate(text, frame)
            self.shows_fold |= folded
        surface.line(0, 0, spans)
        start, end = self.selection()
        if start < row.end + row.ends_line and end > row.start:
            left = row.column(start)
            surface.view(left, 0, row.column(end) - left + (end > row.end), 1).restyle(Style(reverse=True))

    def handle(self, event: Event) -> bool:
        if isinstance(event, Paste):
            self.insert(event.text)
            return True
        if isinstance(event, Mouse):
            return self._click(event)
        if not isinstance(event, Key):
            return False
        document = self.buffer.document
        entering = self.keymap.matches(event, "tui.input.submit")
        if self.keymap.matches(event, "tui.input.newLine"):
            self.buffer.type("\n")
        elif entering and document.text.endswith("\\", 0, document.caret):
            self.buffer.change(document.replaced(document.caret - 1, document.caret, "\n"))
        else:
            return self.buffer.handle(event, self.keymap) or self.run(self.keymap.action(event, "tui.editor") or "")
        return True

    def run(self, command: str) -> bool:
        """Run a `tui.editor` command by name. False if it does not apply."""
        if command in ("cursorUp", "cursorDown"):
            if not self.move_rows(-1 if command == "cursorUp" else 1):
                self.buffer.run("cursorLineStart" if command == "cursorUp" else "cursorLineEnd")
            return True
        if command in ("pageUp", "pageDown") and (self.more_above or self.more_below):
            self.move_rows(len(self._shown) * (-1 if command == "pageUp" else 1))
            return True
        return self._unfold() if command == "expandPaste" else self.buffer.run(command)

    def move_rows(self, count: int) -> bool:
        """Move the caret down, or up if negative. False if it is already on the last row that way."""
        document = self.buffer.document
        rows, current = self._layout.around(document, abs(count))
        target = max(0, min(current + count, len(rows) - 1))
        if target != current:
            column = self._goal[1] if self._goal[0] is document else rows[current].column(document.caret)
            self.buffer.move(rows[target].offset(column))
            self._goal = self.buffer.document, column
        return target != current

    def _unfold(self) -> bool:
        """Expand the fold nearest to the caret."""
        document = self.buffer.document
        marks = [mark.start() for mark in FOLD.finditer(document.text)]
        if marks:
            at = min(marks, key=lambda at: abs(at + 0.5 - document.caret))
            self.buffer.change(document.replaced(at, at + 1, self._folds.expand(document.text[at])))
        return bool(marks)

    def _click(self, mouse: Mouse) -> bool:
        if mouse.action != "press" or mouse.button or not self._rect.contains(mouse.x, mouse.y):
            return False
        row = self._shown[min(mouse.y - self._rect.y, len(self._shown) - 1)]
        self.buffer.move(row.offset(mouse.x - self._rect.x))
        return True
