"""What the transcript opens with: the name, and the few keys that get a person started."""

from collections.abc import Callable, Sequence

from iosm import __version__
from iosm.engine.surface import Surface
from iosm.engine.text import Line, Span, truncate
from iosm.engine.widget import Frame, Widget
from iosm.widgets.theme import Theme

LOGO = ("▄                  ", "▄ ▄▀▀▄ ▄▀▀▀ █▀▄▀▄", "█ █  █  ▀▀▄ █ █ █", "▀  ▀▀  ▀▀▀  ▀ ▀ ▀")
INDENT = 2
LOGO_COLUMNS = 23
TIP_COLUMNS = 42
Tip = tuple[str, str]  # what to type, and what it does


class Header(Widget):
    """It is as tall with any three tips, so they may change while it shows."""

    def __init__(self, theme: Theme, tips: Callable[[], Sequence[Tip]]) -> None:
        self._theme, self._tips = theme, tips

    def height(self, width: int) -> int:
        return len(LOGO) + 1

    def paint(self, surface: Surface, frame: Frame) -> None:
        surface.clear()
        span, tips = self._theme.span, self._tips()
        x = LOGO_COLUMNS if surface.width >= LOGO_COLUMNS + TIP_COLUMNS else INDENT
        column = max((len(typed) for typed, _ in tips), default=0) + 2
        rows: list[Line] = [[span("accent", "iosm", bold=True), span("dim", f" {__version__}")]]
        rows += [[Span(typed.ljust(column)), span("dim", meaning)] for typed, meaning in tips]
        for y, (art, row) in enumerate(zip(LOGO, rows, strict=False), 1):
            surface.line(INDENT, y, [span("accent", art if x > INDENT else "")])
            surface.line(x, y, truncate(row, surface.width - x))
