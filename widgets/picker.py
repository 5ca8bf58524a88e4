"""A searchable list to choose from."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from iosm.engine.geometry import Rect
from iosm.engine.input import Event, Mouse
from iosm.engine.surface import Surface
from iosm.engine.text import Line, Span, line_width, truncate
from iosm.engine.widget import Frame
from iosm.widgets.chrome import choice_row, scrolled_to
from iosm.widgets.field import TextField
from iosm.widgets.fuzzy import Search
from iosm.widgets.keymap import Keymap
from iosm.widgets.panel import Panel, message_passage
from iosm.widgets.theme import Theme

T = TypeVar("T")

MAX_QUERY = 256  # characters that are searched for
ROWS_KEPT = 6  # how many choices a long message must leave in view


@dataclass(frozen=True)
class Choice(Generic[T]):
    value: T
    label: str | Line
    detail: str = ""
    search: str = ""  # more text to find it by
    enabled: bool = True  # a heading if not

    @property
    def spans(self) -> Line:
        return (Span(self.label),) if isinstance(self.label, str) else self.label

    @property
    def searched(self) -> str:
        label = self.label if isinstance(self.label, str) else "".join([span.text for span in self.label])
        return f"{label} {self.detail} {self.search}".casefold() if self.enabled else ""


class Picker(Panel, Generic[T]):
    def __init__(
        self,
        theme: Theme,
        keymap: Keymap,
        title: str,
        choices: Sequence[Choice[T]],
        done: Callable[[T | None], None],
        *,
        message: str | Line = "",
        searchable: bool = True,
        selected: int = 0,
        rows: int = 12,
        hint: str = "",
        placeholder: str = "Type to search",
    ) -> None:
        super().__init__(theme, keymap, title, hint)
        self.done, self.searchable, self.rows = done, searchable, rows
        self._field = TextField(theme, keymap, placeholder=placeholder)
        self._message = message_passage(theme, keymap, message)
        self._rect = Rect(0, 0, 0, 0)  # of the list, as last painted
        self._top = 0
        self._search: Search | None = None  # made on the first search
        self._headings: list[int] = []  # their indices among the choices
        self._load(choices)
        self._show(list(choices), selected)

    @property
    def query(self) -> str:
        return self._field.text

    @query.setter
    def query(self, query: str) -> None:
        self._field.text = query
        self._refilter(self.current if not query else None)

    @property
    def current(self) -> Choice[T] | None:
        return self.shown[self._selected] if self._enabled else None

    def set_choices(self, choices: Sequence[Choice[T]], *, keep: T | None = None) -> None:
        """Select the value `keep` if it is there, and otherwise stay at the same row."""
        self._load(choices)
        shown = self.filter(self.query)
        kept = (index for index, choice in enumerate(shown) if choice.enabled and choice.value == keep)
        self._show(shown, self._selected if keep is None else next(kept, self._selected))

    def filter(self, query: str) -> list[Choice[T]]:
        """The choices to show, in order. A heading stays if anything under it does."""
        if not query.strip():
            return list(self.choices)
        self._search = self._search or Search([choice.searched for choice in self.choices])
        found = self._search.matching(query[:MAX_QUERY])
        if self._headings:
            headings = {self._headings[after - 1] for index in found if (after := bisect_left(self._headings, index))}
            found = sorted([*found, *headings])
        return [self.choices[index] for index in found]

    def move(self, by: int) -> None:
        """Move the selection. A single step wraps around at the ends."""
        if count := len(self._enabled):
            place = self._place + by
            self.select(place % count if abs(by) == 1 else max(0, min(place, count - 1)))

    def select(self, place: int) -> None:
        """Select by place among the shown choices that are not headings."""
        self._place = place
        self._selected = self._enabled[place] if self._enabled else 0

    def _load(self, choices: Sequence[Choice[T]]) -> None:
        self.choices = choices
        self._search = None
        self._headings = [index for index, choice in enumerate(choices) if not choice.enabled]

    def _show(self, shown: list[Choice[T]], selected: int) -> None:
        self.shown = shown
        self._enabled = [index for index, choice in enumerate(shown) if choice.enabled]
        self.select(min(bisect_left(self._enabled, selected), len(self._enabled) - 1))
        self.invalidate()

    def _refilter(self, keep: Choice[T] | None) -> None:
        shown = self.filter(self.query)
        self._show(shown, next((index for index, choice in enumerate(shown) if choice is keep), 0) if keep else 0)

    def handle(self, event: Event) -> bool:
        if isinstance(event, Mouse):
            return self._point(event)
        action, query = self.keymap.action(event, "tui.select"), self.query
        page = max(2, self._rect.height)
        if self._message.handle(event):
            return True
        if step := {"up": -1, "down": 1, "pageUp": -page, "pageDown": page}.get(action or ""):
            self.move(step)
        elif action == "confirm":
            if current := self.current:
                self.done(current.value)
        elif action == "cancel" and query:
            self.query = ""
        elif action == "cancel":
            self.done(None)
        elif not (self.searchable and self._field.handle(event)):
            return False
        elif self.query != query:
            self._refilter(None)
        return True

    def _point(self, mouse: Mouse) -> bool:
        if mouse.y < self._rect.y and self._message.handle(mouse):
            return True
        if mouse.action.startswith("wheel"):
            self.select(max(0, min(self._place + (1 if mouse.action == "wheel_down" else -1), len(self._enabled) - 1)))
            return True
        index = self._top + mouse.y - self._rect.y
        hit = mouse.action == "press" and self._rect.contains(mouse.x, mouse.y) and index in self._enabled
        if hit:
            self.select(self._enabled.index(index))
        return hit

    def usual_hint(self) -> str:
        return self.keys(("tui.select.confirm", "select"), ("tui.select.cancel", "clear" if self.query else "cancel"))

    def why_empty(self) -> str:
        return "No matches" if self.query else "Nothing to choose from"

    def position(self) -> str:
        counted = self._enabled and (self.searchable or len(self.shown) > self._rect.height)
        return f"{self._place + 1}/{len(self._enabled)}" if counted else ""

    def list_height(self) -> int:
        """The same while the user types, so that the box holds still."""
        return max(1, min(self.rows, max(len(self.choices), len(self.shown))))

    def body_height(self, width: int) -> int:
        return self._message.height_above(width) + 2 * self.searchable + self.list_height()

    def paint_body(self, surface: Surface, frame: Frame) -> None:
        wanted = self.list_height()
        surface = self._message.paint_above(surface, min(wanted, ROWS_KEPT) + self.searchable)
        y = 0
        if self.searchable and surface.height > 1:
            y = 1 + (surface.height >= min(wanted, ROWS_KEPT) + 2)
            x = surface.line(0, 0, [self.theme.span("dim", "/ ")]) if surface.width > 4 else 0
            frame.paint(self._field, surface.view(x, 0, surface.width - x, 1))
        self._paint_list(surface.view(0, y, surface.width, surface.height - y))

    def paint_choice(self, row: Surface, choice: Choice[T], column: int, *, selected: bool) -> None:
        choice_row(row, self.theme, choice.spans, choice.detail, column, selected=selected)

    def _paint_list(self, surface: Surface) -> None:
        self._rect = surface.rect
        if not self.shown:
            surface.line(2, 0, [self.theme.span("dim", self.why_empty())])
        # The row above comes along, since it may be the heading.
        top = min(self._top, self._selected - 1)
        self._top = scrolled_to(self._selected, top, surface.height, len(self.shown))
        visible = self.shown[self._top : self._top + surface.height]
        column = max((line_width(truncate(each.spans, surface.width)) for each in visible if each.detail), default=0)
        for y, choice in enumerate(visible):
            row = surface.view(0, y, surface.width, 1)
            if choice.enabled:
                self.paint_choice(row, choice, column, selected=self._top + y == self._selected)
            else:
                heading = [Span(text, self.theme.style("muted", bold=True) | style) for text, style in choice.spans]
                row.line(0, 0, truncate([*heading, self.theme.span("dim", f"  {choice.detail}".rstrip())], row.width))
