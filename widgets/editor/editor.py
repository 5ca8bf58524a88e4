"""The prompt: a text area in a box, with history and completion."""

from collections.abc import Callable

from iosm.engine.input import Event, Key
from iosm.engine.surface import Surface
from iosm.engine.text import Line, line_width
from iosm.engine.widget import Frame
from iosm.widgets.chrome import MIN_BOX_WIDTH, border_note, prompted
from iosm.widgets.editor.area import TextArea
from iosm.widgets.editor.completion import Completer
from iosm.widgets.editor.history import Recall
from iosm.widgets.editor.menu import Menu
from iosm.widgets.keymap import Keymap
from iosm.widgets.theme import Theme

MARGINS = 5  # the borders, the padding on the left and the prompt. The padding on the right holds the caret.
HISTORY_STEPS = {"cursorUp": 1, "historyPrevious": 1, "cursorDown": -1, "historyNext": -1}


class Editor(TextArea):
    def __init__(self, theme: Theme, keymap: Keymap) -> None:
        super().__init__(theme, keymap)
        self.on_submit: Callable[[str], bool] = lambda _: False  # True if it took the text
        self.history: list[str] = []  # oldest first
        self.border_role = "border"
        self.label: Line = ()
        self.max_suggestions = 5
        self._menu = Menu(self.buffer)
        self._recall = Recall()

    @property
    def completer(self) -> Completer | None:
        return self._menu.completer

    @completer.setter
    def completer(self, completer: Completer | None) -> None:
        self._menu.completer = completer

    @property
    def completing(self) -> bool:
        return self._menu.rows(1) > 0

    def submit(self) -> None:
        """Offer the text to `on_submit`, which may put new text in its place."""
        self._menu.close()
        sent, text = self.buffer.document.text, self.text
        if self.on_submit(text):
            if text.strip() and self.history[-1:] != [text]:
                self.history.append(text)
            if self.buffer.document.text == sent:
                self.buffer.reset()
            self._recall = Recall()
        self.invalidate()

    def footer(self) -> Line:
        """What the bottom border says."""
        return self.label

    def height(self, width: int) -> int:
        boxed = width >= MIN_BOX_WIDTH
        return super().height(width - MARGINS * boxed) + 2 * boxed + self._menu.rows(self.max_suggestions)

    def paint(self, surface: Surface, frame: Frame) -> None:
        listed = max(0, min(self._menu.rows(self.max_suggestions), surface.height - 3))
        box = surface.view(0, 0, surface.width, surface.height - listed)
        if box.width < MIN_BOX_WIDTH:
            super().paint(box, frame)
        elif box.height < 3:
            super().paint(prompted(box, self.theme), frame)
        else:
            self._paint_box(box, frame)
        inset = 2 * (surface.width >= MIN_BOX_WIDTH)
        self._menu.paint(surface.view(inset, box.height, surface.width - 2 * inset, listed), self.theme)

    def _paint_box(self, box: Surface, frame: Frame) -> None:
        shell, footer = self.buffer.document.text.startswith("!"), self.footer()
        inside = box.box(self.theme.style("bashMode" if shell else self.border_role), footer=footer)
        inside = inside.view(1, 0, inside.width - 1, inside.height)
        super().paint(prompted(inside, self.theme, "bashMode" if shell else "accent"), frame)
        above = ["shell"] * shell + ["↑ more"] * self.more_above
        below = [f"{self.keymap.hint('tui.editor.expandPaste')} expands"] * self.shows_fold
        below += ["jump to…"] * bool(self.buffer.jump) + ["↓ more"] * self.more_below
        border_note(box, 0, self.theme.span("dim", " · ".join(above)))
        border_note(box, box.height - 1, self.theme.span("dim", " · ".join(below)), after=line_width(footer))

    def handle(self, event: Event) -> bool:
        if self.completer:
            self.completer.on_landed = self._landed
        before, was_open = self.buffer.document, self.completing
        if was_open and self._steer_list(event):
            return True
        if not before.text and self.keymap.matches(event, "app.exit"):
            return False
        if super().handle(event):
            deleted = self.keymap.action(event, "tui.editor") == "deleteCharBackward"
            if self.buffer.document.text != before.text and isinstance(event, Key) and (event.text or deleted):
                self._menu.follow(was_open=was_open)
        elif self.keymap.matches(event, "tui.input.submit"):
            if self._menu.enter():
                self.submit()
        elif self.keymap.matches(event, "tui.input.tab") and self.completer:
            self._menu.tab()
        else:
            return False
        return True

    def run(self, command: str) -> bool:
        if back := HISTORY_STEPS.get(command):
            vertical = command.startswith("cursor")
            if (vertical and self.move_rows(-back)) or self._recall.step(self.buffer, self.history, back):
                return True
        return super().run(command)

    def _steer_list(self, event: Event) -> bool:
        action = self.keymap.action(event, "tui.select")
        if action in ("up", "down"):
            self._menu.step(-1 if action == "up" else 1)
        elif action == "cancel":
            self._menu.close()
        return action in ("up", "down", "cancel") and not self.keymap.matches(event, "app.clear")

    def _landed(self) -> None:
        self._menu.landed()
        self.invalidate()
