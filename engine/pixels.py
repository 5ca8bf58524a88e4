"""Pictures as cells: two pixels to a cell, in a half block."""

from functools import cache, lru_cache

import numpy as np

from iosm.engine.cells import ATTRS, BG, FG, GLYPH, UPPER_HALF, Cells, Indices, Pixels
from iosm.engine.surface import Surface

BLACK = np.zeros((1, 1), np.uint32)


@lru_cache(maxsize=32)
def _nearest(source: int, target: int) -> Indices:
    return np.arange(target) * source // target


def resample(pixels: Pixels, width: int, height: int) -> Pixels:
    """Nearest neighbour: it makes no new colours, and so encodes in far fewer bytes than a filter."""
    if pixels.shape[:2] == (height, width):
        return pixels
    return pixels.take(_nearest(pixels.shape[0], height), 0).take(_nearest(pixels.shape[1], width), 1)


def to_colours(pixels: Pixels) -> Cells:
    """`uint8[h, w, 3]` of RGB, or `uint32[h, w]` of 0x??RRGGBB, as `uint32[h, w]` of 0xRRGGBB."""
    if pixels.ndim == 2:
        return pixels.astype(np.uint32, copy=False) & np.uint32(0xFFFFFF)
    if pixels.shape[2] != 3 or pixels.dtype != np.uint8:
        raise ValueError(f"pixels must be uint8[h, w, 3] or uint32[h, w], not {pixels.dtype}{list(pixels.shape)}")
    # Read each pixel as a big-endian word that overlaps the next one, then shift that byte away.
    words = np.ndarray(pixels.shape[:2], ">u4", pixels.tobytes() + b"\0", strides=(pixels.shape[1] * 3, 3))
    return words.astype(np.uint32) >> np.uint32(8)


def reduce_depth(colours: Cells, bits: int) -> Cells:
    """Keep `bits` a channel. Equal neighbours cost no bytes, so this is the first thing to give up."""
    if bits >= 8:
        return colours
    low_bits = np.uint32((0xFF >> bits) * 0x010101)
    kept = colours & ~low_bits
    return kept | (kept >> np.uint32(bits) & low_bits)  # repeating the top bits keeps white near white


@cache
def _keep_freed_memory() -> None:
    """glibc keeps twice the largest block ever freed, and returns the rest to the system.

    Unless that covers a frame's temporary arrays, each frame faults them in again, which nearly doubles its cost.
    """
    np.empty(4 << 20, np.uint8)


def paint_pixels(surface: Surface, pixels: Pixels, bits: int = 8) -> None:
    """Stretch `pixels` over the whole surface."""
    if surface.width and surface.height and pixels.size:
        _keep_freed_memory()
        colours = reduce_depth(to_colours(resample(pixels, surface.width, 2 * surface.height)), bits)
        surface.cells[GLYPH] = UPPER_HALF
        surface.cells[FG] = colours[0::2]
        surface.cells[ATTRS] = 0
        surface.cells[BG] = colours[1::2]
