"""What the numbers in a surface's four planes mean, and how styled text becomes them."""

import os
import re
from array import array
from functools import lru_cache
from typing import TYPE_CHECKING, TypeAlias

# numpy's BLAS starts a thread a core as it loads, for nothing here. The variable must not reach children.
_ours = "OPENBLAS_NUM_THREADS" not in os.environ
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
import numpy as np  # noqa: E402

if _ours:
    del os.environ["OPENBLAS_NUM_THREADS"]

from iosm.engine.style import DEFAULT, Style  # noqa: E402
from iosm.engine.text import Span, cluster_width, clusters, is_simple, one_line  # noqa: E402

if TYPE_CHECKING:
    from numpy.typing import NDArray

Cells: TypeAlias = "NDArray[np.uint32]"
Pixels: TypeAlias = "NDArray[np.uint8] | NDArray[np.uint32]"
Mask: TypeAlias = "NDArray[np.bool_]"
Indices: TypeAlias = "NDArray[np.intp]"

# The background is last, so that text which keeps it is written with one slice.
GLYPH, FG, ATTRS, BG = range(4)

# A glyph is a code point, or CLUSTER plus a place in `CLUSTERS`. It is never a control character.
TRANSPARENT = 0
SPACE = ord(" ")
UPPER_HALF = ord("▀")
CLUSTER = 0x110000
WIDE = 1 << 30  # set on a glyph of two cells
TAIL = 1 << 31  # the second of those cells

# Attributes are these bits, and above them a place in `LINKS`.
BOLD, DIM, ITALIC, UNDERLINE, REVERSE, STRIKE = (1 << bit for bit in range(6))
LINK_SHIFT = 8

KEEP = 3 << 24  # as a background: leave the one that is there
BLANK = np.array([SPACE, DEFAULT, 0, DEFAULT], np.uint32).reshape(4, 1, 1)

SAFE_LINK = re.compile(r"(?:https?|file|mailto):[!-~]{1,2000}")


class Table:
    """Numbers for strings that do not fit in a cell. Once full, new ones get number 0."""

    def __init__(self, fallback: str) -> None:
        self.values = [fallback]
        self._numbers = {fallback: 0}

    def number(self, value: str) -> int:
        if value not in self._numbers and len(self.values) < 50_000:
            self._numbers[value] = len(self.values)
            self.values.append(value)
        return self._numbers.get(value, 0)


CLUSTERS, LINKS = Table("\ufffd"), Table("")


def glyph_text(glyph: int) -> str:
    code = glyph & ~WIDE
    return "" if glyph == TAIL else CLUSTERS.values[code - CLUSTER] if code >= CLUSTER else chr(code or SPACE)


@lru_cache(maxsize=4096)
def _cluster_glyphs(cluster: str) -> bytes:
    width, code = cluster_width(cluster), ord(cluster[0])
    # Terminals disagree on the width of emoji, so those count as clusters: the encoder repositions after one.
    if len(cluster) > 1 or (width == 2 and (code < 0x2E80 or 0x1F000 <= code < 0x20000)):
        code = CLUSTER + CLUSTERS.number(cluster[:32])
    return array("I", ((), (code,), (code | WIDE, TAIL))[width]).tobytes()


def _glyphs(text: str) -> bytes:
    return text.encode("utf-32-le") if is_simple(text) else b"".join(map(_cluster_glyphs, clusters(text)))


@lru_cache(maxsize=4096)
def packed(style: Style) -> tuple[int, int, int]:
    """A style as the FG, ATTRS and BG of a cell."""
    attrs = sum(1 << bit for bit, on in enumerate(style[2:8]) if on)
    if SAFE_LINK.fullmatch(style.link):
        attrs |= LINKS.number(style.link) << LINK_SHIFT
    for colour in style[:2]:
        if colour is not None and not (isinstance(colour, int | np.integer) and 0 <= colour < KEEP):
            raise ValueError(f"{colour!r} is not a colour: use 0xRRGGBB, indexed(n) or DEFAULT")
    return DEFAULT if style.fg is None else style.fg, attrs, KEEP if style.bg is None else style.bg


@lru_cache(maxsize=512)
def rasterise(spans: tuple[Span, ...]) -> tuple[Cells, bool]:
    """A line as `uint32[4, cells]`, and whether any of it sets a background."""
    runs = [_glyphs(one_line(span.text)) for span in spans]
    styles = np.array([(0, *packed(span.style)) for span in spans], np.uint32).reshape(-1, 4)
    cells = styles.T.repeat([len(run) >> 2 for run in runs], axis=1)
    cells[GLYPH] = np.frombuffer(b"".join(runs), "<u4")
    return cells, any(span.style.bg is not None for span in spans)
