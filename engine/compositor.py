"""Paints the layers that need it, and lays them over one another."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from iosm.engine.cells import ATTRS, BG, DIM, FG, GLYPH, UPPER_HALF
from iosm.engine.geometry import Rect
from iosm.engine.layers import Overlay, Stack
from iosm.engine.placement import place
from iosm.engine.style import DEFAULT
from iosm.engine.surface import Surface
from iosm.engine.widget import Frame, Picture

BACKDROP_EVERY = 4  # frames between two paintings of the base layer while a game is being played over it


class Composition(NamedTuple):
    surface: Surface
    cursor: tuple[int, int] | None
    pictures: list[Picture]  # those to show in real pixels; their cells are blank
    moving: bool  # a moving picture was painted for this frame


class Compositor:
    def __init__(self, stack: Stack) -> None:
        self._stack = stack
        self._canvas = Surface(0, 0)
        self._base_age = 0  # frames since it was painted

    def compose(self, now: float, new_frame: Callable[[Overlay], Frame], *, graphics: bool) -> Composition:
        """The surface is valid until the next call."""
        layers, moving = self._stack.showing(), False
        self._base_age += 1
        for layer in layers[1:] if self._base_can_wait() else layers:
            if layer.due <= now:
                self._paint(layer, new_frame(layer))
                moving |= any(picture.moving for picture in layer.frame.pictures)
        pictures = self._uncovered_pictures(layers) if graphics else []
        surface = layers[0].surface
        if len(layers) > 1 or pictures:
            surface = self._flatten(layers)
        for picture in pictures:
            surface.view(*picture.rect).clear()
        return Composition(surface, self._cursor(layers), pictures, moving)

    def _base_can_wait(self) -> bool:
        """The user's eyes are on the game."""
        base, focused = self._stack.base, self._stack.focused
        playing = focused is not base and any(picture.moving for picture in focused.frame.pictures)
        return playing and self._base_age < BACKDROP_EVERY and base.rect[2:] == self._stack.size

    def _paint(self, layer: Overlay, frame: Frame) -> None:
        layer.rect = Rect(0, 0, *self._stack.size)
        if layer is self._stack.base:
            self._base_age = 0
        else:
            layer.rect = place(layer.options, *self._stack.size, partial(frame.height, layer.widget))
        if (layer.surface.width, layer.surface.height) != layer.rect[2:]:
            layer.surface = Surface(*layer.rect[2:])
        elif not layer.widget.retained:
            layer.surface.clear()
        layer.frame, layer.due = frame, float("inf")
        frame.paint(layer.widget, layer.surface)
        layer.due = min(layer.due, frame.due)
        layer.surface.mend()

    def _flatten(self, layers: list[Overlay]) -> Surface:
        if (self._canvas.width, self._canvas.height) != self._stack.size:
            self._canvas = Surface(*self._stack.size)
        self._canvas.cells[:] = layers[0].surface.cells
        for layer in layers[1:]:
            if layer.options.dim_below:
                _dim(self._canvas)
            self._canvas.blit(layer.rect.x, layer.rect.y, layer.surface)
        self._canvas.mend()
        return self._canvas

    def _uncovered_pictures(self, layers: list[Overlay]) -> list[Picture]:
        """A picture with anything in front of it stays in half blocks, which layer like any other cells."""
        found = []
        for depth, layer in enumerate(layers, 1):
            for picture in layer.frame.pictures:
                rect = picture.rect.moved(layer.rect.x, layer.rect.y)
                covered = any(above.options.dim_below or above.rect.overlaps(rect) for above in layers[depth:])
                glyphs = layer.surface.view(*picture.rect).cells[GLYPH]
                if picture.pixels.size and not covered and (glyphs == UPPER_HALF).all():
                    found.append(picture._replace(rect=rect))
        return found

    def _cursor(self, layers: list[Overlay]) -> tuple[int, int] | None:
        focused = self._stack.focused if self._stack.focused in layers else layers[0]
        if not focused.frame.caret:
            return None
        x, y = focused.frame.caret[0] + focused.rect.x, focused.frame.caret[1] + focused.rect.y
        covered = any(above.rect.contains(x, y) for above in layers[layers.index(focused) + 1 :])
        return (x, y) if layers[0].rect.contains(x, y) and not covered else None


def _dim(surface: Surface) -> None:
    cells = surface.cells
    picture = (cells[GLYPH] == UPPER_HALF) & (cells[FG] < DEFAULT) & (cells[BG] < DEFAULT)
    for plane in (cells[FG], cells[BG]):
        np.copyto(plane, plane >> 1 & 0x7F7F7F, where=picture)
    np.bitwise_or(cells[ATTRS], DIM, out=cells[ATTRS], where=~picture & (cells[GLYPH] != ord(" ")))
