"""A list in which any number of choices are ticked."""

from abc import ABC, abstractmethod
from typing import TypeVar

from iosm.engine.input import Event, Key
from iosm.engine.surface import Surface
from iosm.widgets.browser import Browser
from iosm.widgets.chrome import choice_row
from iosm.widgets.picker import Choice

T = TypeVar("T")

TOGGLE_KEYS = ("space", "tab")


class Checklist(Browser[T], ABC):
    """Subclasses keep what is ticked."""

    @abstractmethod
    def is_ticked(self, value: T) -> bool: ...

    @abstractmethod
    def toggle(self, value: T) -> None: ...

    @abstractmethod
    def apply(self) -> None: ...

    def handle(self, event: Event) -> bool:
        if self.keymap.matches(event, "tui.select.confirm"):
            self.apply()
        elif not (isinstance(event, Key) and event.id in TOGGLE_KEYS):
            return super().handle(event)
        elif self.current:
            self.toggle(self.current.value)
        return True

    def usual_hint(self) -> str:
        leave = "clear" if self.query else "cancel"
        return "space toggle · " + self.keys(("tui.select.confirm", "apply"), ("tui.select.cancel", leave))

    def paint_choice(self, row: Surface, choice: Choice[T], column: int, *, selected: bool) -> None:
        mark = self.theme.span("success", "● ") if self.is_ticked(choice.value) else self.theme.span("muted", "○ ")
        choice_row(row, self.theme, [mark, *choice.spans], choice.detail, column + 2, selected=selected)
