"""Terminal graphics: cells, layers, input and pacing. It knows nothing of agents."""

from iosm.engine import cells as cells  # first, to load numpy without its thread pool
from iosm.engine.ansi import from_ansi
from iosm.engine.clock import FPS
from iosm.engine.geometry import Rect
from iosm.engine.input import Event, Focus, Key, Mouse, Paste
from iosm.engine.layers import Overlay
from iosm.engine.placement import ANCHORS, Anchor, Margin, OverlayOptions
from iosm.engine.screen import Screen
from iosm.engine.style import DEFAULT, Style, indexed
from iosm.engine.surface import Surface
from iosm.engine.text import Line, Row, Span, line_width, text_width, truncate, wrap
from iosm.engine.widget import Frame, Widget

__all__ = [
    "ANCHORS",
    "DEFAULT",
    "FPS",
    "Anchor",
    "Event",
    "Focus",
    "Frame",
    "Key",
    "Line",
    "Margin",
    "Mouse",
    "Overlay",
    "OverlayOptions",
    "Paste",
    "Rect",
    "Row",
    "Screen",
    "Span",
    "Style",
    "Surface",
    "Widget",
    "from_ansi",
    "indexed",
    "line_width",
    "text_width",
    "truncate",
    "wrap",
]
