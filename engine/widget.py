"""What a widget is, and what it may ask for while it paints."""

import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from typing import NamedTuple

from iosm.engine.cells import Cells, Pixels
from iosm.engine.geometry import NOWHERE, Rect
from iosm.engine.input import Event
from iosm.engine.pixels import BLACK, paint_pixels
from iosm.engine.quality import LADDER, Quality
from iosm.engine.style import Style, indexed
from iosm.engine.surface import Surface


class Widget:
    """Something that paints cells and takes input.

    Its methods are synchronous and do no I/O. A widget that raises is replaced by its error.
    """

    focused = False  # whether it has the keyboard
    wants_key_release = False  # set it to be given releases as well as presses
    keeps_interrupts = False  # as a pane, it is not closed by Ctrl+C three times
    retained = False  # as a layer of its own, it finds its last painting on the surface
    failure: str | None = None  # the error that shows in its place, once it has raised
    _repaint: Callable[[], None] | None = None

    def height(self, width: int) -> int:
        """Return the rows that it would like. The surface tells what it got."""
        return 1

    def paint(self, surface: Surface, frame: "Frame") -> None:
        """Draw the whole widget."""

    def handle(self, event: Event) -> bool | None:
        """Take input, and return True if it was used. A repaint follows by itself.

        A mouse event that it does not use goes on to the widget that painted it.
        """
        return False

    def invalidate(self) -> None:
        """Ask to be painted again, after a change that did not come from input."""
        if self._repaint:
            self._repaint()


def _describe(widget: Widget, error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


class Guard:
    """Calls widgets so that a failure stays inside the one that failed.

    `watch` surrounds each call, and `report` gives the text that replaces a failed widget.
    """

    def __init__(self) -> None:
        self.watch: Callable[[Widget], AbstractContextManager[object]] = nullcontext
        self.report: Callable[[Widget, BaseException], str] = _describe

    @contextmanager
    def calling(self, widget: Widget) -> Iterator[None]:
        """Surround a call into a widget."""
        try:
            with self.watch(widget):
                yield
        except BaseException as error:  # nothing awaits in here, so this is never a cancellation
            self._fail(widget, error)

    def paint(self, widget: Widget, surface: Surface, frame: "Frame") -> None:
        # This and `height` are `calling` written out, as a generator would cost each widget in each frame.
        try:
            with self.watch(widget):
                widget.paint(surface, frame)
        except BaseException as error:
            self._fail(widget, error)

    def height(self, widget: Widget, width: int) -> int:
        if not widget.failure:
            try:
                with self.watch(widget):
                    return max(0, int(widget.height(width)))
            except BaseException as error:
                self._fail(widget, error)
        return 1

    def handle(self, widget: Widget, event: Event) -> bool:
        if not widget.failure:
            with self.calling(widget):
                return bool(widget.handle(event))
        return False

    def _fail(self, widget: Widget, error: BaseException) -> None:
        widget.failure = self.report(widget, error)
        widget.invalidate()


class Picture(NamedTuple):
    rect: Rect
    pixels: Pixels
    moving: bool
    palette: "Cells | None" = None  # which the pixels are places in


class Region(NamedTuple):
    """Where in its layer a widget was painted, and by which other."""

    widget: Widget
    rect: Rect
    parent: "Region | None"

    def lineage(self) -> "list[Region]":
        """Return this region and those of its parents, from the inside out."""
        if self.parent is None:
            return [self]
        return [self, *self.parent.lineage()]


def _no_dialog(width: int) -> int:
    return 0


@dataclass
class DialogSlot:
    """The room that the root was asked to leave for a dialog, and where it left it."""

    measure: Callable[[int], int] = _no_dialog
    width: int = 0
    rows: int = 0
    rect: Rect = NOWHERE


class Frame:
    """One painting of one layer: what its widgets can ask for, and a record of what they did."""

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
        self.regions: list[Region] = []  # where each widget was painted, in order
        self.scroll: tuple[Rect, int] | None = None
        self.slot = DialogSlot()
        self._painting: Region | None = None
        self._layer_cells: Cells | None = None
        self._quality = quality
        self._guard = guard or Guard()
        self._repaint = repaint

    def again(self, delay: float = 0) -> None:
        """Paint again after `delay` seconds, or on the next frame. Ask in every painting."""
        self.due = min(self.due, self.time + delay)

    def cursor(self, surface: Surface, x: int, y: int) -> None:
        """Put the terminal's own cursor here while this layer has focus."""
        if surface.width and 0 <= y < surface.height:
            self.caret = surface.x + max(0, min(x, surface.width - 1)), surface.y + y

    def picture(
        self,
        surface: Surface,
        pixels: Pixels,
        *,
        moving: bool = False,
        sharp: bool = True,
        palette: "Cells | None" = None,
    ) -> None:
        """Stretch `uint8[h, w, 3]` RGB, or `uint32[h, w]` 0xRRGGBB, over the surface.

        A `sharp` picture shows in real pixels where the terminal can, and otherwise in half blocks.
        A `moving` one loses colours and then size when the terminal falls behind. Pass a new array
        when the content changes. Given a `palette` of `uint32[n]`, the pixels are `uint8[h, w]` places in it.
        """
        quality = self._quality if moving else LADDER[0]
        area = surface
        if quality.scale < 1:
            paint_pixels(surface, BLACK)
            area = _middle(surface, quality.scale)
        paint_pixels(area, pixels, quality.bits, palette)
        if not (surface.width and surface.height and pixels.size):
            return
        if not sharp:
            pixels = pixels[:0]  # it is noted only for its motion
        self.pictures.append(Picture(surface.rect, pixels, moving, palette))

    def scrolled(self, surface: Surface, rows: int) -> None:
        """Say that what this surface shows has moved up (or down, if negative) since the last painting.

        The engine is then spared the search for that. It is only a hint: a wrong one costs bytes.
        """
        if 0 < abs(rows) < surface.height and self._is_in_layer(surface):
            self.scroll = surface.rect, rows

    def height(self, child: Widget, width: int) -> int:
        """Measure a child, which may fail on its own."""
        return self._guard.height(child, width)

    def paint(self, child: Widget, surface: Surface) -> None:
        """Paint a child, so that it gets the mouse, can `invalidate`, and may fail on its own."""
        child._repaint = self._repaint
        if not child.failure and surface.width and surface.height:
            parent = self._painting
            if self._is_in_layer(surface):
                self._painting = Region(child, surface.rect, parent)
                self.regions.append(self._painting)
            self._guard.paint(child, surface, self)
            self._painting = parent
        if child.failure:
            surface.clear()
            surface.text(0, 0, f"✗ {child.failure}", Style(fg=indexed(9)))

    def dialog_rows(self, width: int) -> int:
        """Return the rows that a docked dialog wants of the root's layout, or 0 with none open.

        A root that has a place for dialogs asks in every painting, and then calls `place_dialog`.
        """
        self.slot.width = width
        self.slot.rows = self.slot.measure(width)
        return self.slot.rows

    def place_dialog(self, surface: Surface) -> None:
        """Set this part of the root aside for the dialog. Given too few rows, the dialog floats."""
        self.slot.rect = surface.rect

    def _is_in_layer(self, surface: Surface) -> bool:
        """Tell a view of the layer, which is painted first, from a widget's own scratch surface."""
        cells = surface.cells
        if cells.base is not None:
            cells = cells.base
        if self._layer_cells is None:
            self._layer_cells = cells
        return cells is self._layer_cells


def _middle(surface: Surface, scale: float) -> Surface:
    width = math.ceil(surface.width * scale)
    height = math.ceil(surface.height * scale)
    return surface.view((surface.width - width) // 2, (surface.height - height) // 2, width, height)
