"""The rows above the editor: queued messages, and what the agent is doing."""

import math
from collections.abc import Sequence

from iosm.engine.surface import Surface
from iosm.engine.text import Span, line_width, truncate
from iosm.engine.widget import Frame, Widget
from iosm.widgets.keymap import Keymap
from iosm.widgets.spinner import spinner
from iosm.widgets.theme import Theme

QUEUED_SHOWN = 4
FLASH_SECONDS = 2.5
WAITING = "waiting for you"  # a dialog has the keys, so none of them stops the run


class Activity(Widget):
    """Its last row is always there, so that nothing jumps when a run starts."""

    def __init__(self, theme: Theme, keymap: Keymap) -> None:
        self.queued: Sequence[tuple[str, str]] = ()  # how each will be delivered, and its text
        self._theme, self._keymap = theme, keymap
        self._doing = self._reason = self._flash = ""
        self._delay = 0.0
        # Each is the time of the first frame that showed it.
        self._began: float | None = None
        self._waiting_since: float | None = None
        self._flashed: float | None = None

    def show(self, doing: str) -> None:
        """With no text it is at rest."""
        if doing != self._doing:
            self._doing, self._began = doing, self._began if doing else None
            self._reason = self._reason if doing == "retrying" else ""
            self.invalidate()

    def count_down(self, seconds: float, reason: str) -> None:
        self._delay, self._reason, self._waiting_since = seconds, reason, None
        self.invalidate()

    def flash(self, text: str) -> None:
        """A few words that go away by themselves."""
        self._flash, self._flashed = text, None
        self.invalidate()

    def height(self, width: int) -> int:
        return 1 + min(len(self.queued), QUEUED_SHOWN + 1)

    def paint(self, surface: Surface, frame: Frame) -> None:
        span, width, last = self._theme.span, surface.width - 2, surface.height - 1
        for y, (delivery, text) in enumerate(self.queued[: min(last, QUEUED_SHOWN)]):
            surface.line(0, y, truncate([span("dim", f"↳ {delivery}: "), span("muted", text[: 2 * width])], width))
        if last > QUEUED_SHOWN:
            surface.line(0, last - 1, [span("dim", f"  and {len(self.queued) - QUEUED_SHOWN} more")])
        flash = truncate([span("accent", self._flash_at(frame))], width)
        surface.line(0, last, truncate(self._progress(frame), max(0, width - line_width(flash) - bool(flash))))
        surface.line(width - line_width(flash), last, flash)

    def _progress(self, frame: Frame) -> list[Span]:
        if not self._doing:
            return []
        self._began = frame.time if self._began is None else self._began
        minutes, seconds = divmod(int(frame.time - self._began), 60)
        words, notes = (
            self._doing[0].upper() + self._doing[1:],
            [f"{minutes}m {seconds:02}s" if minutes else f"{seconds}s"],
        )
        stop = [] if self._doing == WAITING else [f"{self._keymap.hint('app.interrupt')} stops"]
        notes += stop
        if self.queued:
            notes.append(f"{self._keymap.hint('app.message.dequeue')} edits the queue")
        if self._reason:
            self._waiting_since = frame.time if self._waiting_since is None else self._waiting_since
            words = f"Retrying in {max(0, math.ceil(self._waiting_since + self._delay - frame.time))}s"
            notes = [*stop, self._reason]
        role = "warning" if self._reason else "muted"
        tail = "".join(f" · {note}" for note in notes)
        return [spinner(self._theme, frame), self._theme.span(role, words), self._theme.span("dim", tail)]

    def _flash_at(self, frame: Frame) -> str:
        self._flashed = frame.time if self._flashed is None else self._flashed
        if self._flash and (left := self._flashed + FLASH_SECONDS - frame.time) > 0:
            frame.again(left)
            return self._flash
        return ""
