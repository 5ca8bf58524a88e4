"""What the numbers in a surface's four planes mean, and how styled text becomes them."""

import os
import re
from array import array
from codecs import utf_32_le_encode
from functools import lru_cache
from typing import TYPE_CHECKING, TypeAlias

# As it loads, numpy's BLAS starts a thread for each core, which nothing here uses.
# The variable that stops it must not reach child processes.
_user_set_threads = "OPENBLAS_NUM_THREADS" in os.environ
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
import numpy as np  # noqa: E402

if not _user_set_threads:
    del os.environ["OPENBLAS_NUM_THREADS"]

from iosm.engine.style import DEFAULT, Style  # noqa: E402
from iosm.engine.text import Span, cluster_width, clusters, is_simple, one_line  # noqa: E402

if TYPE_CHECKING:
    from numpy.typing import NDArray  # it is slow to load

Cells: TypeAlias = "NDArray[np.uint32]"
Pixels: TypeAlias = "NDArray[np.uint8] | NDArray[np.uint32]"
Mask: TypeAlias = "NDArray[np.bool_]"
Indices: TypeAlias = "NDArray[np.intp]"
SmallNumbers: TypeAlias = "NDArray[np.uint8]"
Numbers: TypeAlias = "NDArray[np.signedinteger]"
Tokens: TypeAlias = "NDArray[np.uint64]"  # up to eight bytes of output each, padded with NULs

# The background is last, so that text which keeps it is written with one slice.
GLYPH, FG, ATTRS, BG = range(4)

# A glyph is a code point, or CLUSTER plus a place in `CLUSTERS`. It is never a control character.
TRANSPARENT = 0
SPACE = ord(" ")
UPPER_HALF = ord("▀")
CLUSTER = 0x110000
WIDE = 1 << 30  # set on a glyph of two cells
TAIL = 1 << 31  # the second of those cells
BYTES_A_GLYPH = 4
MAX_CLUSTER_LENGTH = 32

# Attributes are these bits, and above them a place in `LINKS`.
BOLD, DIM, ITALIC, UNDERLINE, REVERSE, STRIKE = (1 << bit for bit in range(6))
LINK_SHIFT = 8

KEEP = 3 << 24  # as a background: leave the one that is there
BLANK = np.array([SPACE, DEFAULT, 0, DEFAULT], np.uint32).reshape(4, 1, 1)

SAFE_LINK = re.compile(r"(?:https?|file|mailto):[!-~]{1,2000}")


class StringTable:
    """Numbers for strings that do not fit in a cell."""

    CAPACITY = 50_000

    def __init__(self, fallback: str) -> None:
        self.values = [fallback]
        self._numbers = {fallback: 0}

    def number(self, value: str) -> int:
        """Return the string's place in `values`. Once that is full, a new one gets the fallback."""
        if value not in self._numbers and len(self.values) < self.CAPACITY:
            self._numbers[value] = len(self.values)
            self.values.append(value)
        return self._numbers.get(value, 0)


CLUSTERS = StringTable("\ufffd")
LINKS = StringTable("")


def glyph_text(glyph: int) -> str:
    """Return the text that a glyph shows. A transparent one is a space."""
    if glyph == TAIL:
        return ""
    code = glyph & ~WIDE
    if code >= CLUSTER:
        return CLUSTERS.values[code - CLUSTER]
    return chr(code or SPACE)


def largest(numbers: Cells) -> int:
    """Return the largest, in less than half the time of `max`, whose set-up is slow."""
    found: int = numbers.item(numbers.argmax())
    return found


def is_solid(cells: Cells) -> bool:
    """Tell whether no cell is transparent."""
    glyphs = cells[GLYPH]
    return bool(np.count_nonzero(glyphs) == glyphs.size)  # `TRANSPARENT` is zero


def picture_cells(cells: Cells) -> Mask:
    """Find the half blocks whose two colours are both RGB."""
    found: Mask = (cells[GLYPH] == UPPER_HALF) & (cells[FG] < DEFAULT) & (cells[BG] < DEFAULT)
    return found


@lru_cache(maxsize=4096)
def _cluster_glyphs(cluster: str) -> bytes:
    """Return the glyphs of one grapheme cluster, one for each cell that it takes."""
    width = cluster_width(cluster)
    if width == 0:
        return b""
    code = ord(cluster[0])
    # Terminals disagree on the width of emoji. Those count as clusters, after which the encoder
    # places the cursor anew.
    is_emoji = width == 2 and (code < 0x2E80 or 0x1F000 <= code < 0x20000)
    if is_emoji or len(cluster) > 1:
        code = CLUSTER + CLUSTERS.number(cluster[:MAX_CLUSTER_LENGTH])
    if width == 1:
        return array("I", [code]).tobytes()
    return array("I", [code | WIDE, TAIL]).tobytes()


def _glyphs(text: str) -> bytes:
    if not (text.isascii() and text.isprintable()):
        text = one_line(text)
        if not is_simple(text):
            return b"".join(map(_cluster_glyphs, clusters(text)))
    return utf_32_le_encode(text)[0]  # `str.encode` would look the codec up each time


def _checked_colour(colour: int | None, unset: int) -> int:
    if colour is None:
        return unset
    if not (isinstance(colour, int | np.integer) and 0 <= colour < KEEP):
        raise ValueError(f"{colour!r} is not a colour: use 0xRRGGBB, indexed(n) or DEFAULT")
    return colour


@lru_cache(maxsize=4096)
def packed(style: Style) -> tuple[int, int, int]:
    """Return a style as the FG, ATTRS and BG of a cell. An unsafe link is left out."""
    flags = (style.bold, style.dim, style.italic, style.underline, style.reverse, style.strike)
    attrs = sum(1 << bit for bit, is_set in enumerate(flags) if is_set)
    if SAFE_LINK.fullmatch(style.link):
        attrs |= LINKS.number(style.link) << LINK_SHIFT
    return _checked_colour(style.fg, DEFAULT), attrs, _checked_colour(style.bg, KEEP)


@lru_cache(maxsize=4096)
def _style_bytes(style: Style) -> tuple[bytes, bytes, bytes]:
    """Return the bytes of one cell in each of the FG, ATTRS and BG planes."""
    fg, attrs, bg = (array("I", [number]).tobytes() for number in packed(style))
    return fg, attrs, bg


@lru_cache(maxsize=512)
def rasterise(spans: tuple[Span, ...]) -> tuple[Cells, bool]:
    """Return a line as a read-only `uint32[4, cells]`, and whether any of it sets a background.

    It is built as bytes, which for one line is quicker than any use of arrays.
    """
    glyphs, fgs, attributes, bgs = bytearray(), bytearray(), bytearray(), bytearray()
    sets_background = False
    for text, style in spans:
        run = _glyphs(text)
        width = len(run) // BYTES_A_GLYPH
        fg, attrs, bg = _style_bytes(style)
        glyphs += run
        fgs += fg * width
        attributes += attrs * width
        bgs += bg * width
        sets_background |= style.bg is not None
    shape = 4, len(glyphs) // BYTES_A_GLYPH
    return np.ndarray(shape, np.uint32, b"".join((glyphs, fgs, attributes, bgs))), sets_background
