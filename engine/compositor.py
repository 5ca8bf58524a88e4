"""Paints the layers that need it, and lays them over one another."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from iosm.engine import docks
from iosm.engine.cells import ATTRS, BG, DIM, FG, GLYPH, SPACE, UPPER_HALF, Pixels, is_solid, picture_cells
from iosm.engine.encoder.scroll import Scroll
from iosm.engine.geometry import Rect
from iosm.engine.layers import Overlay, Stack
from iosm.engine.layout import Layout
from iosm.engine.placement import OverlayOptions
from iosm.engine.style import Style, indexed
from iosm.engine.surface import Surface
from iosm.engine.widget import Frame, Picture

BACKDROP_EVERY = 7  # frames between two paintings of the root while a game is played over it
ARROWS = {"left": "◂", "right": "▸", "top": "▴", "bottom": "▾"}  # each points into its pane

Placed = tuple[Overlay, Rect, OverlayOptions]


class Composition(NamedTuple):
    surface: Surface
    cursor: tuple[int, int] | None
    pictures: list[Picture]  # those that real pixels may replace, in which case the surface is a copy
    moving: bool  # a moving picture was painted for this frame
    sharp: bool  # a picture was painted that would like real pixels
    scroll: Scroll | None  # one that a widget knew of


def plain_divider_style(focused: bool) -> Style:
    if focused:
        return Style(fg=indexed(12))
    return Style(dim=True)


class Compositor:
    """Makes one surface of a stack. `divider_style` is told whether the pane has focus."""

    def __init__(self, stack: Stack) -> None:
        self.divider_style: Callable[[bool], Style] = plain_divider_style
        self._stack = stack
        self._canvas = Surface(0, 0)
        self._root_age = 0  # frames since it was painted
        self._arrangement: list[Placed] | None = None  # on the canvas, if its front layer floats and is solid

    @property
    def root_is_behind_game(self) -> bool:
        """Whether a game that floats has the keys, and so the user's eyes."""
        focused = self._stack.focused
        return focused.floats and _is_moving(focused)

    def compose(
        self,
        now: float,
        new_frame: Callable[[Overlay], Frame],
        *,
        graphics: bool,
    ) -> Composition:
        """Return the next frame. Its surface is valid until the next call."""
        layers = self._stack.showing()
        painted = self._paint_layers(layers, now, new_frame)
        pictures = []
        if graphics:
            pictures = _uncovered_pictures(layers)
        surface = self._combine(layers, painted, has_pictures=bool(pictures))
        scroll = None
        if painted and len(layers) == 1:  # it would drag any other layer along
            scroll = _known_scroll(layers[0])
        moving = sharp = False
        for layer in painted:
            for picture in layer.frame.pictures:
                moving |= picture.moving
                sharp |= picture.pixels.size > 0
        return Composition(surface, self._cursor(layers), pictures, moving, sharp, scroll)

    def _paint_layers(
        self,
        layers: list[Overlay],
        now: float,
        new_frame: Callable[[Overlay], Frame],
    ) -> list[Overlay]:
        """Lay the layers out, paint those that are due or have a new size, and return those."""
        root, *overlays = layers
        painted = []
        layout = Layout(self._stack, layers, now)
        layout.place_docks()
        self._root_age += 1
        if self._root_needs_painting(layout, now):
            frame = new_frame(root)
            frame.slot.measure = layout.slot_rows
            _paint(root, frame)
            painted.append(root)
            self._root_age = 0
        if overlays:
            layout.place_overlays()
        for layer in overlays:
            if layer.due <= now or _was_resized(layer):
                _paint(layer, new_frame(layer))
                painted.append(layer)
        return painted

    def _root_needs_painting(self, layout: Layout, now: float) -> bool:
        root = self._stack.base
        if _was_resized(root):
            return True
        if root.due <= now and (self._root_age >= BACKDROP_EVERY or not self.root_is_behind_game):
            return True
        slot = root.frame.slot
        return slot.rows != layout.slot_rows(slot.width)

    def _combine(self, layers: list[Overlay], painted: list[Overlay], *, has_pictures: bool) -> Surface:
        """Return the layers as one surface. Most frames of a game change only the layer in front."""
        front = layers[-1]
        last, self._arrangement = self._arrangement, None
        if has_pictures:  # their cells will be blanked, so this has to be a copy, and serves only once
            return self._flatten(layers)
        if len(layers) == 1:
            return front.surface
        if front.floats and is_solid(front.surface.cells):
            self._arrangement = [(layer, layer.rect, layer.options) for layer in layers]
            if painted == [front] and last == self._arrangement:
                self._canvas.view(*front.rect).cells[:] = front.surface.cells
                return self._canvas
        return self._flatten(layers)

    def _flatten(self, layers: list[Overlay]) -> Surface:
        if self._canvas.rect.size != self._stack.size:
            self._canvas = Surface(*self._stack.size)
        for layer in layers:
            if _dims_below(layer):
                _dim(self._canvas)
            if layer.floats:
                self._canvas.blit(layer.rect.x, layer.rect.y, layer.surface)
            else:  # nothing lies below to show through
                self._canvas.view(*layer.rect).cells[:] = layer.surface.cells
                self._draw_divider(layer)
        self._canvas.mend()
        return self._canvas

    def _draw_divider(self, layer: Overlay) -> None:
        """Draw a thin line, or for the pane with focus a heavy one that points into it."""
        side = layer.options.dock
        if not side or not layer.divider.width:
            return
        thin, heavy = "│┃" if docks.is_upright(side) else "─━"
        style = self.divider_style(layer.is_focused())
        line = self._canvas.view(*layer.divider)
        line.clear()
        if layer.is_focused():
            line.fill(style, heavy)
            line.text(line.width // 2, line.height // 2, ARROWS[side], style)
        else:
            line.fill(style, thin)

    def _cursor(self, layers: list[Overlay]) -> tuple[int, int] | None:
        """Return the focused widget's caret, unless it is covered or off the screen."""
        focused = self._stack.focused
        if focused not in layers:
            focused = layers[0]
        if not focused.frame.caret:
            return None
        x = focused.rect.x + focused.frame.caret[0]
        y = focused.rect.y + focused.frame.caret[1]
        in_front = layers[layers.index(focused) + 1 :]
        if any(layer.rect.contains(x, y) for layer in in_front):
            return None
        if not Rect(0, 0, *self._stack.size).contains(x, y):
            return None
        return x, y


def _known_scroll(root: Overlay) -> Scroll | None:
    """Return the scroll that a widget spoke of, if it is of whole rows, as a terminal's is."""
    if root.frame.scroll is None:
        return None
    rect, rows = root.frame.scroll
    if rect.width < root.rect.width:
        return None
    return Scroll(rect.y, rect.bottom, rows)


def _was_resized(layer: Overlay) -> bool:
    return layer.surface.width != layer.rect.width or layer.surface.height != layer.rect.height


def _is_moving(layer: Overlay) -> bool:
    pictures = layer.frame.pictures
    return bool(pictures) and any(picture.moving for picture in pictures)


def _dims_below(layer: Overlay) -> bool:
    return layer.floats and layer.options.dim_below


def _paint(layer: Overlay, frame: Frame) -> None:
    if _was_resized(layer):
        layer.surface = Surface(*layer.rect.size)
    elif not layer.widget.retained:
        layer.surface.clear()
    layer.frame = frame
    layer.due = math.inf
    frame.paint(layer.widget, layer.surface)
    layer.due = min(layer.due, frame.due)  # it may have invalidated itself as it painted
    layer.surface.mend()


def _uncovered_pictures(layers: list[Overlay]) -> list[Picture]:
    """Return the pictures with nothing in front of them, placed on the screen.

    The others stay in half blocks, which layer like any other cells.
    """
    found = []
    for depth, layer in enumerate(layers):
        in_front = layers[depth + 1 :]
        for picture in layer.frame.pictures:
            rect = picture.rect.moved(layer.rect.x, layer.rect.y)
            is_covered = any(_dims_below(above) or above.rect.overlaps(rect) for above in in_front)
            if is_covered or not picture.pixels.size:
                continue
            glyphs = layer.surface.view(*picture.rect).cells[GLYPH]
            if (glyphs == UPPER_HALF).all():  # its own widget drew nothing over it
                found.append(Picture(rect, _in_full_colour(picture), picture.moving))
    return found


def _in_full_colour(picture: Picture) -> Pixels:
    if picture.palette is None:
        return picture.pixels
    return picture.palette.take(picture.pixels)


def _dim(surface: Surface) -> None:
    """Halve the light of pictures, and mark text as dim."""
    cells = surface.cells
    is_picture = picture_cells(cells)
    for plane in (cells[FG], cells[BG]):
        np.copyto(plane, plane >> 1 & 0x7F7F7F, where=is_picture)
    is_text = ~is_picture & (cells[GLYPH] != SPACE)
    np.bitwise_or(cells[ATTRS], DIM, out=cells[ATTRS], where=is_text)
