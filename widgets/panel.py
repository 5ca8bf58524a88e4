"""The box that every dialog sits in, and text that scrolls inside it."""

import math
import re
from collections.abc import Callable

from iosm.engine.input import Event, Mouse
from iosm.engine.surface import Surface
from iosm.engine.text import CONTROL, Line, Row, Span, line_width, text_width, truncate, wrap
from iosm.engine.widget import Frame, Widget
from iosm.widgets.chrome import MIN_BOX_WIDTH, border_note
from iosm.widgets.editor.layout import glyph
from iosm.widgets.keymap import Keymap
from iosm.widgets.theme import Theme

WHEEL_ROWS = 3
COLOURING = re.compile(r"\x1b\[[\d;]*m|\r(?=\n)")


class Panel(Widget):
    """Subclasses measure and paint the body. The `deadline` only shows: whoever set it closes the dialog."""

    def __init__(self, theme: Theme, keymap: Keymap, title: str, hint: str = "") -> None:
        self.theme, self.keymap, self.title, self.hint = theme, keymap, title, hint
        self.deadline: float | None = None  # in frame time

    def body_height(self, width: int) -> int:
        return 1

    def paint_body(self, surface: Surface, frame: Frame) -> None:
        """Draw what is inside the border and its padding."""

    def usual_hint(self) -> str:
        """The keys to mention when no `hint` is set."""
        return ""

    def position(self) -> str:
        """Where the user is in the body, as it was just painted."""
        return ""

    def keys(self, *meanings: tuple[str, str]) -> str:
        return " · ".join(f"{self.keymap.hint(action)} {meaning}" for action, meaning in meanings)

    def height(self, width: int) -> int:
        return self.body_height(width - 4) + 2 if width >= MIN_BOX_WIDTH else self.body_height(width)

    def paint(self, surface: Surface, frame: Frame) -> None:
        surface.clear()
        if surface.width < MIN_BOX_WIDTH or surface.height < 3:
            self.paint_body(surface, frame)
            return
        self.paint_body(surface.view(2, 1, surface.width - 4, surface.height - 2), frame)
        countdown, position = self._countdown(frame), self.position()
        title = _beside(self.theme.span("accent", self.title, bold=True), countdown, surface.width)
        hint = _beside(self.theme.span("dim", self.hint or self.usual_hint()), position, surface.width)
        surface.box(self.theme.style("border"), title, hint)
        border_note(surface, 0, self.theme.span("warning", countdown), after=line_width(title))
        border_note(surface, surface.height - 1, self.theme.span("dim", position), after=line_width(hint))

    def _countdown(self, frame: Frame) -> str:
        if self.deadline is None:
            return ""
        left = max(0, self.deadline - frame.time)
        if left:
            frame.again(max(0.01, left % 1 or 1))
        return f"{math.ceil(left)}s"


def _beside(label: Span, note: str, width: int) -> Line:
    return truncate([label], max(0, width - 6 - (text_width(note) + 3 if note else 0)))


class Passage:
    """Rows of text, laid out once for each width and theme, and a place in them."""

    def __init__(self, theme: Theme, keymap: Keymap, rows_at: Callable[[int], list[Row]]) -> None:
        self.top = 0
        self.page = 1  # the rows that showed last
        self.overflows = False
        self._theme, self._keymap, self._rows_at = theme, keymap, rows_at
        self._key = 0, 0
        self._rows: list[Row] = []

    def __len__(self) -> int:
        return len(self._rows)

    def rows(self, width: int) -> list[Row]:
        if self._key != (key := (max(1, width), self._theme.version)):
            rows = self._rows_at(key[0])
            self.top = self.top * len(rows) // max(1, len(self._rows))
            self._key, self._rows = key, rows
        return self._rows

    def scroll(self, rows: int) -> None:
        self.top = max(0, min(self.top + rows, len(self._rows) - self.page))

    def handle(self, event: Event) -> bool:
        """The page keys and the wheel, if there is anything to scroll."""
        steps = {"pageUp": -self.page, "pageDown": self.page, "wheel_up": -WHEEL_ROWS, "wheel_down": WHEEL_ROWS}
        action = event.action if isinstance(event, Mouse) else self._keymap.action(event, "tui.select")
        self.scroll(steps.get(action or "", 0))
        return self.overflows and action in steps

    def paint(self, surface: Surface) -> None:
        rows = self.rows(surface.width)
        self.page, self.overflows = max(1, surface.height), len(rows) > surface.height
        self.scroll(0)
        for y, row in enumerate(rows[self.top : self.top + surface.height]):
            surface.line(0, y, row.spans)

    def height_above(self, width: int) -> int:
        """The rows that it takes as a dialog's message, with the blank one below it."""
        return count + 1 if (count := len(self.rows(width))) else 0

    def paint_above(self, surface: Surface, kept: int) -> Surface:
        """Paint as a dialog's message, leave `kept` rows (but no more than half), and return the view of those left."""
        room = max(0, min(self.height_above(surface.width), surface.height - min(kept, (surface.height + 1) // 2)))
        self.paint(surface.view(0, 0, surface.width, room - (room > 1 or len(self) > 1)))
        if self.overflows and room:
            below = len(self) - self.top - (room - 1)
            marks = [f"↓ {below} more ({self._keymap.hint('tui.select.pageDown')})"] * (below > 0)
            marks += [f"↑ {self.top} more ({self._keymap.hint('tui.select.pageUp')})"] * (self.top > 0)
            surface.line(0, room - 1, [self._theme.span("warning", " · ".join(marks))])
        return surface.view(0, room, surface.width, surface.height - room)


def message_passage(theme: Theme, keymap: Keymap, message: str | Line) -> Passage:
    """Control characters show as symbols, so that nothing can hide from the person who approves it."""
    spans = [Span(message)] if isinstance(message, str) else message
    shown = [Span(CONTROL.sub(lambda found: glyph(found[0]), COLOURING.sub("", text)), style) for text, style in spans]
    return Passage(theme, keymap, lambda width: wrap(shown, width) if any(span.text for span in shown) else [])
