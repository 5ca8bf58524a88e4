"""Pixel art on a logical grid, drawn at the resolution that the window has."""

import math
from collections.abc import Sequence
from functools import lru_cache
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Art = str  # rows apart by spaces, from the left edge to the middle column: `#` body, `o` detail, `.` nothing
SPARK_SECONDS = 0.6


def blend(start: int, end: int, share: float) -> int:
    return sum(round((start >> at & 255) * (1 - share) + (end >> at & 255) * share) << at for at in (0, 8, 16))


@lru_cache(maxsize=128)
def _fitted(sizes: Sequence[Art], width: float, height: float) -> NDArray[np.str_]:
    """The drawing and whole magnification that fill most of a box. The first drawing is the smallest."""
    drawings = [np.array([list(row + row[-2::-1]) for row in art.split()]) for art in sizes]
    best = drawings[0]
    for drawing in drawings:
        zoom = int(min(width / drawing.shape[1], height / drawing.shape[0]))
        if drawing.size * zoom**2 >= 0.5 * best.size:  # detail is worth some size
            best = drawing.repeat(zoom, 0).repeat(zoom, 1)
    return best


class Canvas:
    """Positions and sizes are in grid cells, and a position is the middle of a shape. Everything is clipped."""

    def __init__(self, size: tuple[int, int], grid: tuple[int, int], colour: int) -> None:
        self.pixels = np.full((size[1], size[0]), colour, np.uint32)
        self.across, self.down = size[0] / grid[0], size[1] / grid[1]  # pixels to a cell

    def box(self, x: float, y: float, width: float, height: float, colour: int) -> None:
        """At least one pixel."""
        columns, rows = max(1, round(width * self.across)), max(1, round(height * self.down))
        left, top = self._corner(x, y, columns, rows)
        self.pixels[max(0, top) : max(0, top + rows), max(0, left) : max(0, left + columns)] = colour

    def tile(self, x: int, y: int, colour: int) -> None:
        """A whole cell, which meets its neighbours at any scale."""
        rows = slice(round(y * self.down), round((y + 1) * self.down))
        self.pixels[rows, round(x * self.across) : round((x + 1) * self.across)] = colour

    def sprite(
        self, x: float, y: float, room: tuple[float, float], sizes: Sequence[Art], body: int, detail: int
    ) -> None:
        drawing = _fitted(sizes, room[0] * self.across, room[1] * self.down)
        rows, columns = drawing.shape
        left, top = self._corner(x, y, columns, rows)
        target = self.pixels[max(0, top) : max(0, top + rows), max(0, left) : max(0, left + columns)]
        shown = drawing[max(0, -top) :, max(0, -left) :][: target.shape[0], : target.shape[1]]
        target[shown == "#"] = body
        target[shown == "o"] = detail

    def _corner(self, x: float, y: float, columns: int, rows: int) -> tuple[int, int]:
        left, top = (x + 0.5) * self.across - columns / 2, (y + 0.5) * self.down - rows / 2
        return math.floor(left + 0.501), math.floor(top + 0.501)


class Burst(NamedTuple):
    """An explosion. Its sparks depend only on where and when it began."""

    x: float
    y: float
    colour: int
    began: float
    radius: float

    def draw(self, canvas: Canvas, now: float, background: int) -> None:
        age = min(1, (now - self.began) / SPARK_SECONDS)
        reach = self.radius * (1 - (1 - age) ** 3)
        hot = blend(0xFFFFFF, self.colour, min(1, 4 * age))
        colour, scatter = blend(hot, background, age**2), Random(self.began + self.x)
        for _ in range(round(8 * self.radius)):
            angle, distance = scatter.uniform(0, math.tau), reach * scatter.uniform(0.3, 1)
            rise = math.sin(angle) * distance * canvas.across / canvas.down
            canvas.box(self.x + math.cos(angle) * distance, self.y + rise + age**2, 0.3, 0.2, colour)
