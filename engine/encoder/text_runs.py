"""Encodes changed text: one step of Python for each run of one style, none for each cell."""

from codecs import utf_32_le_decode
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise

import numpy as np

from iosm.engine.cells import (
    CLUSTER,
    FG,
    GLYPH,
    LINK_SHIFT,
    LINKS,
    SPACE,
    TAIL,
    WIDE,
    Cells,
    Indices,
    Mask,
    glyph_text,
    largest,
)
from iosm.engine.style import DEFAULT, INDEXED

Pen = tuple[int, int, int]  # FG, ATTRS, BG
Run = tuple[int, int, str, list[int]]  # its flat start and end, its text, and its first cell

RESET: Pen = (DEFAULT, 0, DEFAULT)
FOREGROUND, BACKGROUND = 30, 40  # the first SGR code of each
ATTRIBUTE_CODES = "123479"  # for each bit of ATTRS
ATTRIBUTE_BITS = (1 << LINK_SHIFT) - 1
ERASE_TWO_CELLS = "\x1b[2X"
UNKNOWN = -1  # as the cursor's position
FEW_CELLS = 24  # up to here, neither a scroll nor any work on whole arrays repays its set-up


def encode_text(cells: Cells, dirty: Indices, width: int) -> bytes:
    """Encode `uint32[4, n]` cells at the flat positions `dirty`. The pen starts and ends reset."""
    runs = _single_cells(cells, dirty) if len(dirty) <= FEW_CELLS else _runs(cells, dirty, width)
    out = []
    pen = RESET
    cursor = UNKNOWN
    for start, end, text, (glyph, fg, attrs, bg) in runs:
        new_pen = (fg, attrs, bg)
        if start != cursor:
            out.append(_move(cursor, start, width))
        out.append(_change_pen(pen, new_pen))
        pen = new_pen
        if glyph % WIDE >= CLUSTER:  # the terminal may draw it at another width
            if glyph >= WIDE:
                out.append(ERASE_TWO_CELLS)
            out.append(glyph_text(glyph))
            cursor = UNKNOWN
        else:
            out.append(text)
            cursor = end if end % width else UNKNOWN  # terminals differ at the end of a row
    out.append(_change_pen(pen, RESET))
    return "".join(out).encode()


def _single_cells(cells: Cells, dirty: Indices) -> Iterable[Run]:
    """Make each cell a run of its own."""
    runs = []
    for start, cell in zip(dirty.tolist(), cells.T.tolist(), strict=True):
        glyph = cell[GLYPH]
        if glyph < WIDE:
            runs.append((start, start + 1, glyph_text(glyph), cell))
        elif glyph != TAIL:
            runs.append((start, start + 2, glyph_text(glyph), cell))
    return runs


def _runs(cells: Cells, dirty: Indices, width: int) -> Iterable[Run]:
    """Group the cells into runs of one style. A cluster is a run of its own."""
    if largest(cells[GLYPH]) >= CLUSTER:
        return _runs_with_clusters(cells, dirty, width)
    first, last = dirty.item(0), dirty.item(-1)
    edges = _style_edges(cells)
    if last - first >= len(dirty) or first // width != last // width:  # they are not one stretch of one row
        _add_breaks(edges, dirty, dirty + 1, width)
    firsts = edges.nonzero()[0]
    text = _text_of(cells[GLYPH])
    bounds = pairwise([*firsts.tolist(), len(text)])
    found = zip(dirty.take(firsts).tolist(), bounds, cells.take(firsts, axis=1).T.tolist(), strict=True)
    return [(start, start + end - begin, text[begin:end], cell) for start, (begin, end), cell in found]


def _runs_with_clusters(cells: Cells, dirty: Indices, width: int) -> Iterable[Run]:
    """The same where a glyph may be wide, or more than one character."""
    heads = cells[GLYPH] != TAIL
    cells, dirty = cells[:, heads], dirty[heads]
    ends = dirty + 1 + (cells[GLYPH] >= WIDE)
    codes = cells[GLYPH] % WIDE
    is_cluster = codes >= CLUSTER
    edges = _style_edges(cells) | is_cluster
    edges[1:] |= is_cluster[:-1]
    _add_breaks(edges, dirty, ends, width)

    firsts = edges.nonzero()[0]
    text = _text_of(np.where(is_cluster, SPACE, codes))
    texts = [text[begin:end] for begin, end in pairwise([*firsts.tolist(), len(text)])]
    lasts = np.append(firsts[1:], len(text)) - 1
    first_cells = cells.take(firsts, axis=1).T.tolist()
    return zip(dirty[firsts].tolist(), ends[lasts].tolist(), texts, first_cells, strict=True)


def _text_of(codes: Cells) -> str:
    return utf_32_le_decode(codes.tobytes())[0].replace("\0", " ")  # a transparent cell is blank


def _style_edges(cells: Cells) -> Mask:
    """Mark the first cell, and each whose style differs from the one before."""
    edges = np.empty(cells.shape[1], bool)
    edges[0] = True
    np.logical_or.reduce(cells[FG:, 1:] != cells[FG:, :-1], out=edges[1:])
    return edges


def _add_breaks(edges: Mask, starts: Indices, ends: Indices, width: int) -> None:
    """Mark too each cell that follows a gap, or is the first in its row."""
    edges[1:] |= starts[1:] != ends[:-1]
    edges[starts.searchsorted(np.arange(0, starts[-1] + 1, width))] = True


def _move(cursor: int, target: int, width: int) -> str:
    """Return the shortest sequence that moves the cursor on to `target`."""
    y, x = divmod(target, width)
    if cursor // width == y:
        if target == cursor + 1:
            return "\x1b[C"
        return f"\x1b[{target - cursor}C"
    if x == 0:
        return f"\x1b[{y + 1}H"
    return f"\x1b[{y + 1};{x + 1}H"


@lru_cache(maxsize=4096)
def _change_pen(old: Pen, new: Pen) -> str:
    if old == new:
        return ""
    sequences = ""
    old_link, new_link = old[1] >> LINK_SHIFT, new[1] >> LINK_SHIFT
    if new_link != old_link:
        sequences = f"\x1b]8;;{LINKS.values[new_link]}\x1b\\"
    if new == RESET:
        return sequences + "\x1b[m"
    codes = _style_codes(old, new)
    if codes:
        sequences += f"\x1b[{';'.join(codes)}m"
    return sequences


def _style_codes(old: Pen, new: Pen) -> list[str]:
    """Return the SGR codes between two pens. An attribute is turned off by a full reset."""
    old_fg, old_attrs, old_bg = old
    fg, attrs, bg = new
    codes = []
    if old_attrs & ~attrs & ATTRIBUTE_BITS:
        codes.append("0")
        old_fg, old_attrs, old_bg = RESET
    added = attrs & ~old_attrs
    codes += [code for bit, code in enumerate(ATTRIBUTE_CODES) if added & 1 << bit]
    if fg != old_fg:
        codes.append(colour_code(fg, FOREGROUND))
    if bg != old_bg:
        codes.append(colour_code(bg, BACKGROUND))
    return codes


def colour_code(colour: int, base: int) -> str:
    """Return a colour's shortest SGR code. `base` is `FOREGROUND` or `BACKGROUND`."""
    if colour < DEFAULT:
        return f"{base + 8};2;{colour >> 16};{colour >> 8 & 255};{colour & 255}"
    if colour < INDEXED:
        return str(base + 9)
    number = colour & 255
    if number < 8:
        return str(base + number)
    if number < 16:
        return str(base + 60 + number - 8)
    return f"{base + 8};5;{number}"
