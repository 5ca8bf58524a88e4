"""Encodes changed picture cells with no Python loop.

Each cell becomes a few 8-byte tokens from lookup tables, padded with NULs. Empty tokens are dropped, and
`bytes.translate` deletes the rest of the padding.
"""

from collections.abc import Iterable
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from iosm.engine.cells import Cells, Indices, Mask
from iosm.engine.encoder.text_runs import colour_code
from iosm.engine.style import INDEXED

if TYPE_CHECKING:
    from numpy.typing import NDArray

Tokens: TypeAlias = "NDArray[np.uint64]"
GLYPHS = ("▀", "▄", " ")
ROW, COLUMN, COLOUR = 0, 1, 2  # the slots of a cell's tokens; its colours and glyph take the rest


class Inks(NamedTuple):
    """For each cell: its colours, whether each differs from the one in force, and its place in `GLYPHS`."""

    fg: Cells
    bg: Cells
    sets_fg: Mask
    sets_bg: Mask
    glyph: "NDArray[np.uint8]"


def encode_half_blocks(top: Cells, bottom: Cells, dirty: Indices, width: int, *, flip: bool) -> bytes:
    """The colours are all RGB or all indexed. `dirty` holds the cells' flat positions."""
    inks = _choose_inks(top, bottom, flip)
    tokens = _indexed_tokens(inks) if top[0] >= INDEXED else _rgb_tokens(inks)
    _add_moves(tokens, dirty, width)
    flat = tokens.ravel()
    return flat.compress(flat != 0).tobytes().translate(None, b"\0") + b"\x1b[m"


def _choose_inks(top: Cells, bottom: Cells, flip: bool) -> Inks:
    """A cell of one colour is a space, which needs no foreground. The others are `▀`, or `▄` with swapped colours."""
    solid = top == bottom
    flipped = _orientations(top, bottom, solid) if flip else np.zeros(len(top), np.uint8)
    swap = (top ^ bottom) * flipped
    fg, bg = top ^ swap, bottom ^ swap
    sets_fg, halves = np.zeros(len(top), bool), (~solid).nonzero()[0]
    sets_fg[halves] = _differs(fg.take(halves))
    return Inks(fg, bg, sets_fg, _differs(bg), flipped | solid.view(np.uint8) << 1)


def _orientations(top: Cells, bottom: Cells, solid: Mask) -> "NDArray[np.uint8]":
    """1 where `▄` keeps more of the colours in force than `▀` does.

    A cell turns over, relative to the one before, when their colours match crosswise, so orientation is a running
    parity. A solid cell leaves its colour in the background, and the parity starts again from there.
    """
    turns = np.zeros(len(top), bool)
    crossed = (top[1:] == bottom[:-1]) | (bottom[1:] == top[:-1])
    turns[1:] = crossed & (bottom[1:] != bottom[:-1]) & ((top[1:] != top[:-1]) | solid[:-1])
    count = turns.cumsum(dtype=np.uint32)
    since_solid = count - np.maximum.accumulate(count * solid)
    return np.asarray(since_solid, np.uint8) & np.uint8(1)


def _differs(colours: Cells) -> Mask:
    changed = np.ones(len(colours), bool)
    np.not_equal(colours[1:], colours[:-1], out=changed[1:])
    return changed


def _table(texts: Iterable[str]) -> Tokens:
    return np.array([text.encode() for text in texts], "S8").view(np.uint64)


class RgbTables(NamedTuple):
    """Both colours are spelt `ESC[38;2;` `R;G;` `B;48;2` `;R;G` `;Bm▀`, and one alone by the first and last two."""

    opening: Tokens
    first_red_green: Tokens
    first_blue: Tokens
    last_red_green: Tokens
    last_blue_and_glyph: Tokens


@cache
def _rgb_tables() -> RgbTables:
    def pairs(pattern: str) -> Tokens:
        channel = np.array([pattern.format(value).encode() for value in range(256)], "S4")
        return np.stack([channel.repeat(256), np.tile(channel, 256)], axis=1).view(np.uint64).ravel()

    return RgbTables(
        _table(["", "\x1b[38;2", "\x1b[48;2", "\x1b[38;2;"]),
        pairs("{};"),
        _table(f"{value};48;2" for value in range(256)),
        pairs(";{}"),
        _table(f";{value}m{glyph}" if value < 256 else glyph for glyph in GLYPHS for value in range(512)),
    )


def _rgb_tokens(inks: Inks) -> Tokens:
    tables = _rgb_tables()
    sets_any, sets_both = inks.sets_fg | inks.sets_bg, inks.sets_fg & inks.sets_bg
    last = inks.fg ^ (inks.fg ^ inks.bg) * inks.sets_bg
    ending = last & 255 | (~sets_any).astype(np.uint32) << 8 | inks.glyph.astype(np.uint32) << 9
    tokens = np.zeros((len(last), COLOUR + 5), np.uint64)
    tokens[:, COLOUR] = tables.opening.take(inks.sets_fg.view(np.uint8) | inks.sets_bg.view(np.uint8) << 1)
    np.multiply(tables.first_red_green.take(inks.fg >> 8), sets_both, out=tokens[:, COLOUR + 1])
    np.multiply(tables.first_blue.take(inks.fg & 255), sets_both, out=tokens[:, COLOUR + 2])
    np.multiply(tables.last_red_green.take(last >> 8), sets_any, out=tokens[:, COLOUR + 3])
    tokens[:, COLOUR + 4] = tables.last_blue_and_glyph.take(ending)
    return tokens


@cache
def _indexed_tables() -> tuple[Tokens, Tokens, Tokens, Tokens]:
    fg, bg = ([colour_code(INDEXED | number, base) for number in range(256)] for base in (30, 40))
    endings = [prefix + glyph for prefix in ("", "m") for glyph in GLYPHS]
    return _table(fg), _table(bg), _table(["", "\x1b[", ";"]), _table(endings)


def _indexed_tokens(inks: Inks) -> Tokens:
    fg, bg, joins, endings = _indexed_tables()
    sets_any = (inks.sets_fg | inks.sets_bg).view(np.uint8)
    tokens = np.zeros((len(inks.fg), COLOUR + 5), np.uint64)
    tokens[:, COLOUR] = joins.take(sets_any)
    tokens[:, COLOUR + 1] = fg.take(inks.fg & 255) * inks.sets_fg
    tokens[:, COLOUR + 2] = joins[2] * (inks.sets_fg & inks.sets_bg)
    tokens[:, COLOUR + 3] = bg.take(inks.bg & 255) * inks.sets_bg
    tokens[:, COLOUR + 4] = endings.take(inks.glyph + sets_any * len(GLYPHS))
    return tokens


@lru_cache(maxsize=4)
def _move_tables(size: int) -> tuple[Tokens, Tokens]:
    forward = ["", "\x1b[C", *(f"\x1b[{cells}C" for cells in range(2, size))]
    return _table(f"\x1b[{row + 1}H" for row in range(size)), _table(forward)


def _add_moves(tokens: Tokens, dirty: Indices, width: int) -> None:
    """The first cell in each row goes to the start of that row, and every cell skips forward over any gap."""
    last_row = int(dirty[-1]) // width
    to_row, forward = _move_tables(max(width, last_row + 1, 512))
    row_starts = dirty.searchsorted(np.arange(last_row + 1) * width)
    rows, columns = np.divmod(dirty[row_starts], width)
    gaps = np.empty_like(dirty)
    np.subtract(dirty[1:], dirty[:-1] + 1, out=gaps[1:])
    gaps[row_starts] = columns
    tokens[row_starts, ROW] = to_row[rows]
    tokens[:, COLUMN] = forward.take(gaps)
