"""Cells reduced to the colours that a terminal has."""

from functools import cache
from typing import Literal

import numpy as np

from iosm.engine.cells import BG, FG, GLYPH, UPPER_HALF, Cells
from iosm.engine.style import DEFAULT, INDEXED

Depth = Literal["truecolor", "256", "16", "none"]

ANSI = [0x000000, 0xCD0000, 0x00CD00, 0xCDCD00, 0x0000EE, 0xCD00CD, 0x00CDCD, 0xE5E5E5]
ANSI += [0x7F7F7F, 0xFF0000, 0x00FF00, 0xFFFF00, 0x5C5CFF, 0xFF00FF, 0x00FFFF, 0xFFFFFF]
LEVELS = (0, 95, 135, 175, 215, 255)
CUBE = [r << 16 | g << 8 | b for r in LEVELS for g in LEVELS for b in LEVELS]
PALETTE = np.array(ANSI + CUBE + [(8 + 10 * step) * 0x010101 for step in range(24)], np.uint32)
SHADES = np.array([ord(shade) for shade in " ░▒▓█"], np.uint32)


def reduce_colours(cells: Cells, depth: Depth) -> None:
    """In place, and before the diff: colours that become equal then cost nothing."""
    if depth == "truecolor":
        return
    if depth == "none":
        picture = (cells[GLYPH] == UPPER_HALF) & (cells[FG] < DEFAULT) & (cells[BG] < DEFAULT)
        light = (_channels(cells[FG][picture]) + _channels(cells[BG][picture])) @ (0.15, 0.3, 0.05)
        cells[GLYPH][picture] = SHADES[np.minimum(4, np.sqrt(light / 255) * 5).astype(int)]
        cells[FG] = cells[BG] = DEFAULT
        return
    for plane in (cells[FG], cells[BG]):
        if depth == "16":
            np.copyto(plane, PALETTE.take(plane & 255), where=plane >= INDEXED + 16)
        five_bits_each = plane >> 9 & 0x7C00 | plane >> 6 & 0x3E0 | plane >> 3 & 0x1F
        np.copyto(plane, _nearest(depth).take(five_bits_each), where=plane < DEFAULT)


def _channels(colours: Cells) -> "np.ndarray[tuple[int, ...], np.dtype[np.int32]]":
    return np.stack([colours >> 16 & 255, colours >> 8 & 255, colours & 255], axis=-1).astype(np.int32)


@cache
def _nearest(depth: Depth) -> Cells:
    """The palette entry for each colour of five bits a channel."""
    steps = np.arange(32) * 255 // 31
    red, green, blue = steps[:, None, None], steps[None, :, None], steps[None, None, :]
    mean = (red + green + blue) // 3
    if depth == "16":
        # Nearest-by-distance turns every pastel grey, so choose by hue and then by brightness.
        high, low = np.maximum(np.maximum(red, green), blue), np.minimum(np.minimum(red, green), blue)
        middle = (high + low) // 2
        hue = (red > middle) + 2 * (green > middle) + 4 * (blue > middle) + 8 * (high > 215)
        hue = np.where((hue == 6) & (blue > green + 24) & (high < 170), 4, hue)  # cyan is too pale for a dark azure
        grey = np.array([0, 8, 7, 15])[np.digitize(mean, (64, 170, 235))]
        chosen = np.where((high - low > 45) & (high > 70), hue, grey)
    else:  # users redefine the first 16, so they are left out
        level = np.abs(steps[:, None] - LEVELS).argmin(1)
        cube = 16 + 36 * level[:, None, None] + 6 * level[None, :, None] + level[None, None, :]
        grey = 232 + np.clip((mean - 3) // 10, 0, 23)
        wanted = np.stack(np.broadcast_arrays(red, green, blue), axis=-1)
        cube_error, grey_error = (((_channels(PALETTE[pick]) - wanted) ** 2).sum(-1) for pick in (cube, grey))
        chosen = np.where(cube_error <= grey_error, cube, grey)
    return np.array(chosen.ravel() | INDEXED, np.uint32)
