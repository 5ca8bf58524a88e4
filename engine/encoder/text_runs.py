"""Encodes changed text: one step of Python for each run of one style, none for each cell."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise

import numpy as np

from iosm.engine.cells import CLUSTER, FG, GLYPH, LINK_SHIFT, LINKS, SPACE, TAIL, WIDE, Cells, Indices, glyph_text
from iosm.engine.style import DEFAULT, INDEXED

Pen = tuple[int, int, int]  # FG, ATTRS, BG
Run = tuple[int, int, str, list[int]]  # the flat positions of its start and end, its text, and its first cell
RESET: Pen = (DEFAULT, 0, DEFAULT)
ATTRIBUTE_CODES = "123479"
FEW_CELLS = 24  # up to here, neither a scroll nor any work on whole arrays repays its set-up


def encode_text(cells: Cells, dirty: Indices, width: int) -> bytes:
    """`cells` is `uint32[4, n]`, at the flat positions `dirty`. The pen starts and ends reset."""
    out, pen, cursor = [], RESET, -1
    runs = _single_cells(cells, dirty) if len(dirty) <= FEW_CELLS else _runs(cells, dirty, width)
    for start, end, text, (glyph, fg, attrs, bg) in runs:
        out.append(_move(cursor, start, width))
        out.append(_change_pen(pen, pen := (fg, attrs, bg)))
        if glyph % WIDE >= CLUSTER:  # the terminal may draw it at another width: clear its cells, then lose track
            out.append("\x1b[2X" * (glyph >= WIDE) + glyph_text(glyph))
            cursor = -1
        else:
            out.append(text)
            cursor = end if end % width else -1
    return ("".join(out) + _change_pen(pen, RESET)).encode()


def _single_cells(cells: Cells, dirty: Indices) -> Iterable[Run]:
    return [
        (start, start + 1 + (cell[GLYPH] >= WIDE), glyph_text(cell[GLYPH]), cell)
        for start, cell in zip(dirty.tolist(), cells.T.tolist(), strict=True)
        if cell[GLYPH] != TAIL
    ]


def _runs(cells: Cells, dirty: Indices, width: int) -> Iterable[Run]:
    """A run ends at a gap, a change of style or the end of a row. A cluster is a run of its own."""
    plain = cells[GLYPH].max() < CLUSTER
    if not plain:
        heads = cells[GLYPH] != TAIL
        cells, dirty = cells[:, heads], dirty[heads]
    glyphs = cells[GLYPH]
    ends = dirty + 1 if plain else dirty + 1 + (glyphs >= WIDE)

    edges = np.ones(len(dirty) + 1, bool)
    edges[1:-1] = (dirty[1:] != ends[:-1]) | (cells[FG:, 1:] != cells[FG:, :-1]).any(0)
    edges[dirty.searchsorted(np.arange(0, dirty[-1] + 1, width))] = True
    if not plain:
        doubtful = glyphs % WIDE >= CLUSTER
        edges[:-1] |= doubtful
        edges[1:] |= doubtful
        glyphs = np.where(doubtful, SPACE, glyphs % WIDE)
    text = np.maximum(glyphs, SPACE).astype("<u4", copy=False).tobytes().decode("utf-32-le")  # transparent is blank

    bounds = edges.nonzero()[0]
    firsts, lasts = bounds[:-1], bounds[1:] - 1
    texts = [text[start:end] for start, end in pairwise(bounds.tolist())]
    return zip(dirty[firsts].tolist(), ends[lasts].tolist(), texts, cells[:, firsts].T.tolist(), strict=True)


def _move(cursor: int, target: int, width: int) -> str:
    if cursor == target:
        return ""
    y, x = divmod(target, width)
    if cursor // width == y:
        return "\x1b[C" if target == cursor + 1 else f"\x1b[{target - cursor}C"
    return f"\x1b[{y + 1};{x + 1}H" if x else f"\x1b[{y + 1}H"


@lru_cache(maxsize=4096)
def _change_pen(old: Pen, new: Pen) -> str:
    if old == new:
        return ""
    link = new[1] >> LINK_SHIFT
    prefix = f"\x1b]8;;{LINKS.values[link]}\x1b\\" if link != old[1] >> LINK_SHIFT else ""
    if new == RESET:
        return prefix + "\x1b[m"
    codes = []
    if old[1] & ~new[1] & 0xFF:
        codes, old = ["0"], RESET
    codes += [code for bit, code in enumerate(ATTRIBUTE_CODES) if (new[1] & ~old[1]) >> bit & 1]
    codes += [colour_code(new[plane], base) for plane, base in ((0, 30), (2, 40)) if new[plane] != old[plane]]
    return prefix + (f"\x1b[{';'.join(codes)}m" if codes else "")


def colour_code(colour: int, base: int) -> str:
    """`base` is 30 for a foreground and 40 for a background."""
    if colour < DEFAULT:
        return f"{base + 8};2;{colour >> 16};{colour >> 8 & 255};{colour & 255}"
    if colour < INDEXED:
        return str(base + 9)
    number = colour & 255
    return str(base + number) if number < 8 else str(base + 52 + number) if number < 16 else f"{base + 8};5;{number}"
