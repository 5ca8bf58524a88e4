"""What a widget is, and what it may ask for while it paints."""

import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import NamedTuple

from iosm.engine.cells import Pixels
from iosm.engine.geometry import Rect
from iosm.engine.input import Event
from iosm.engine.pixels import BLACK, paint_pixels
from iosm.engine.quality import LADDER, Quality
from iosm.engine.style import Style, indexed
from iosm.engine.surface import Surface


class Widget:
    """All three methods are synchronous and do no I/O. A widget that raises is replaced by its error."""

    focused = False
    wants_key_release = False
    retained = False  # as a layer of its own, it finds its last painting on the surface instead of blanks
    failure: str | None = None
    _repaint: Callable[[], None] | None = None

    def height(self, width: int) -> int:
        """The rows it would like. The surface tells what it got."""
        return 1

    def paint(self, surface: Surface, frame: "Frame") -> None:
        """Draw the whole widget."""

    def handle(self, event: Event) -> bool | None:
        """Take input, and return True if it was used. A repaint follows by itself."""
        return False

    def invalidate(self) -> None:
        """Ask to be painted again, after a change that did not come from input."""
        if self._repaint:
            self._repaint()


class Guard:
    """Calls widgets so that a failure stays inside the one that failed."""

    def __init__(self) -> None:
        self.watch: Callable[[Widget], AbstractContextManager[object]] = lambda _: nullcontext()
        self.report: Callable[[Widget, BaseException], str] = lambda _, error: f"{type(error).__name__}: {error}"

    @contextmanager
    def calling(self, widget: Widget) -> Iterator[None]:
        try:
            with self.watch(widget):
                yield
        except BaseException as error:  # nothing awaits in here, so this is never a cancellation
            widget.failure = self.report(widget, error)
            widget.invalidate()

    def height(self, widget: Widget, width: int) -> int:
        if not widget.failure:
            with self.calling(widget):
                return max(0, int(widget.height(width)))
        return 1

    def handle(self, widget: Widget, event: Event) -> bool:
        if not widget.failure:
            with self.calling(widget):
                return bool(widget.handle(event))
        return False


class Picture(NamedTuple):
    rect: Rect
    pixels: Pixels
    moving: bool


class Frame:
    """One painting of one layer."""

    def __init__(
        self,
        time: float = 0,
        *,
        key_releases: bool = False,
        quality: Quality = LADDER[0],
        guard: Guard | None = None,
        repaint: Callable[[], None] | None = None,
    ) -> None:
        self.time = time  # seconds, from a steady clock
        self.key_releases = key_releases  # whether this terminal reports them
        self.due = math.inf
        self.caret: tuple[int, int] | None = None
        self.pictures: list[Picture] = []
        self._quality = quality
        self._guard = guard or Guard()
        self._repaint = repaint

    def again(self, delay: float = 0) -> None:
        """Paint again after `delay` seconds, or on the next frame. Ask on each painting to keep moving."""
        self.due = min(self.due, self.time + delay)

    def cursor(self, surface: Surface, x: int, y: int) -> None:
        """Put the terminal's own cursor here while this layer has focus."""
        if surface.width and 0 <= y < surface.height:
            self.caret = surface.x + max(0, min(x, surface.width - 1)), surface.y + y

    def picture(self, surface: Surface, pixels: Pixels, *, moving: bool = False, sharp: bool = True) -> None:
        """Stretch `uint8[h, w, 3]` RGB, or `uint32[h, w]` 0xRRGGBB, over the surface.

        A `sharp` picture shows in real pixels where the terminal can, and otherwise in half blocks. A `moving` one
        loses colours and then size when the terminal falls behind. Pass a new array when the content changes.
        """
        quality = self._quality if moving else LADDER[0]
        area = surface
        if quality.scale < 1:
            paint_pixels(surface, BLACK)
            width, height = math.ceil(surface.width * quality.scale), math.ceil(surface.height * quality.scale)
            area = surface.view((surface.width - width) // 2, (surface.height - height) // 2, width, height)
        paint_pixels(area, pixels, quality.bits)
        if surface.width and surface.height and pixels.size:
            self.pictures.append(Picture(surface.rect, pixels if sharp else pixels[:0], moving))

    def height(self, child: Widget, width: int) -> int:
        """Measure a child, which may fail on its own."""
        return self._guard.height(child, width)

    def paint(self, child: Widget, surface: Surface) -> None:
        """Paint a child, so that it can `invalidate` and may fail on its own."""
        child._repaint = self._repaint
        if not child.failure and surface.width and surface.height:
            with self._guard.calling(child):
                child.paint(surface, self)
        if child.failure:
            surface.clear()
            surface.text(0, 0, f"✗ {child.failure}", Style(fg=indexed(9)))
