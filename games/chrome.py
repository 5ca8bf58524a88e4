"""The bars and banners around a game's picture."""

from functools import lru_cache

from iosm.engine.style import Style
from iosm.engine.surface import Surface
from iosm.engine.text import Line, Span, line_width, truncate

BAR = Style(fg=0x9AA3B8, bg=0x1C2030)
BRIGHT = Style(fg=0xF2F4FA, bold=True)
STRIP = Style(fg=0xFFD479, bg=0x2A2F45)


def centred(surface: Surface, width: int, height: int) -> Surface:
    """A view of that size in the middle. The layers below show around it."""
    surface.erase()
    view = surface.view((surface.width - width) // 2, (surface.height - height) // 2, width, height)
    view.clear()
    return view


def bar(surface: Surface, y: int, line: Line, style: Style = BAR) -> None:
    row = surface.view(0, y, surface.width, 1)
    row.fill(style)
    row.line(1, 0, truncate([Span(text, style | own) for text, own in line], max(0, row.width - 2)))


def bottom_bars(surface: Surface, keys: Line, status: str) -> None:
    """The last two rows: the keys, and what the agent is doing."""
    surface.blit(0, surface.height - 2, _painted_bars(surface.width, tuple(keys), status))


@lru_cache(maxsize=8)
def _painted_bars(width: int, keys: tuple[Span, ...], status: str) -> Surface:
    bars = Surface(width, 2)
    while len(keys) > 2 and line_width(keys) > width:  # the last keys are the ones to do without
        keys = keys[:-2]
    bar(bars, 0, [*keys[:-1], Span(keys[-1].text.rstrip())])
    bar(bars, 1, [Span(f"● {status}")], STRIP)
    return bars


def key_help(*pairs: tuple[str, str]) -> Line:
    return [span for key, effect in pairs for span in (Span(key, BRIGHT), Span(f" {effect}  "))]


def banner(surface: Surface, headline: str, hint: str) -> None:
    lines = [[Span(headline, BRIGHT)], [Span(hint, BAR)]]
    width = max(map(line_width, lines)) + 6
    box = surface.view((surface.width - width) // 2, (surface.height - 4) // 2, width, 4)
    box.fill(BAR)
    inside = box.box(BAR) if box.height == 4 else box
    for y, line in enumerate(lines):
        inside.line(max(0, (inside.width - line_width(line)) // 2), y, line)
