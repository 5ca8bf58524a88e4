"""Encodes changed picture cells with no Python loop.

Each cell becomes a row of slots: a move to its row, a move to its column, and five for its colours
and glyph. Each slot is given the number of a token, and those that the cell needs are looked up.
"""

from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from iosm.engine.cells import Cells, Indices, Mask, Numbers, Tokens
from iosm.engine.encoder.inks import FORMS, Form, Inks, choose_inks
from iosm.engine.encoder.text_runs import BACKGROUND, FOREGROUND, colour_code
from iosm.engine.encoder.tokens import join_tokens, token_table
from iosm.engine.style import INDEXED

ROW, COLUMN, OPENING, FIRST, SECOND, THIRD, ENDING = range(7)  # the slots of a cell
SLOTS = 8  # one is spare, as numpy copies rows of eight much faster than rows of seven
FG_CHANNEL, BG_CHANNEL = "{};", ";{}"  # how red and green are each spelt
REACH_STEP = 512  # rows or columns; a spelling is slow to make, so each serves many sizes of screen


class Spelling(NamedTuple):
    """The tokens for every slot, end to end."""

    tokens: Tokens
    starts: list[int]  # by slot: the number of its first token
    needed: Mask  # by form: the slots that it needs, but for those of the moves

    def fill(self, slots: Cells, slot: int, keys: "Cells | Numbers") -> None:
        """Give one slot of every cell the number of the token for that cell's key."""
        np.add(keys, self.starts[slot], out=slots[:, slot])


def encode_half_blocks(
    top: Cells,
    bottom: Cells,
    dirty: Indices,
    width: int,
    *,
    flip: bool,
) -> memoryview:
    """Encode the cells at the flat positions `dirty`, and leave the last one's colours in force.

    Their colours are all RGB or all indexed.
    """
    inks = choose_inks(top, bottom, flip)
    slots = np.empty((len(dirty), SLOTS), np.uint32)
    reach = (max(width, dirty.item(-1) // width) // REACH_STEP + 1) * REACH_STEP
    if top.item(0) >= INDEXED:
        spelling = _indexed_spelling(reach)
        _add_indexed_colours(slots, spelling, inks)
    else:
        spelling = _rgb_spelling(reach)
        _add_rgb_colours(slots, spelling, inks)
    needed = spelling.needed.take(inks.form, axis=0)
    _add_moves(slots, needed, spelling, dirty, width)
    tokens = spelling.tokens.take(slots.ravel().compress(needed.ravel()))
    return join_tokens(tokens)


def _spelling(reach: int, colours: list[Tokens], slots_by_form: Iterable[Iterable[int]]) -> Spelling:
    """Put the moves, of up to `reach` cells, before the tables for the slots from `OPENING` on."""
    to_row = token_table(f"\x1b[{row + 1}H" for row in range(reach))
    forward = token_table(["", "\x1b[C", *(f"\x1b[{cells}C" for cells in range(2, reach))])
    tables = [to_row, forward, *colours]
    needed = np.zeros((len(FORMS), SLOTS), bool)
    for row, slots in zip(needed, slots_by_form, strict=True):
        row[list(slots)] = True
    return Spelling(np.concatenate(tables), [0, *accumulate(map(len, tables))], needed)


def _pair_table(pattern: str) -> Tokens:
    """Spell every pair of channels, to be looked up by `red << 8 | green`."""
    texts = [pattern.format(value) for value in range(256)]
    channel = token_table(texts)
    bits = np.array([8 * len(text) for text in texts], np.uint64)
    pairs: Tokens = channel[:, None] | channel << bits[:, None]
    return pairs.ravel()


def _rgb_parts(form: Form) -> dict[int, str]:
    """Spell a form, by slot. Two colours are `ESC[38;2;` `R;G;` `B;48;2` `;R;G` `;Bm▀`."""
    foreground = {OPENING: "\x1b[38;2;", FIRST: FG_CHANNEL}
    background = {THIRD: BG_CHANNEL, ENDING: ";{}m" + form.glyph}
    if form.sets_fg and form.sets_bg:
        return {**foreground, SECOND: "{};48;2", **background}
    if form.sets_fg:
        return {**foreground, SECOND: "{}m" + form.glyph}
    if form.sets_bg:
        return {OPENING: "\x1b[48;2", **background}
    return {ENDING: form.glyph}


@lru_cache(maxsize=2)
def _rgb_spelling(reach: int) -> Spelling:
    forms = [_rgb_parts(form) for form in FORMS]

    def with_each_blue(slot: int) -> Tokens:
        return token_table(parts.get(slot, "").format(blue) for parts in forms for blue in range(256))

    openings = token_table(parts.get(OPENING, "") for parts in forms)
    colours = [
        openings,
        _pair_table(FG_CHANNEL),
        with_each_blue(SECOND),
        _pair_table(BG_CHANNEL),
        with_each_blue(ENDING),
    ]
    return _spelling(reach, colours, forms)


def _add_rgb_colours(slots: Cells, spelling: Spelling, inks: Inks) -> None:
    form = inks.form.astype(np.uint32)
    spelling.fill(slots, OPENING, form)
    form <<= 8
    spelling.fill(slots, FIRST, inks.fg >> 8)
    spelling.fill(slots, SECOND, form | inks.fg & 255)
    spelling.fill(slots, THIRD, inks.bg >> 8)
    spelling.fill(slots, ENDING, form | inks.bg & 255)


def _indexed_slots(form: Form) -> set[int]:
    if form.sets_fg and form.sets_bg:
        return {OPENING, FIRST, SECOND, THIRD, ENDING}
    if form.sets_fg:
        return {OPENING, FIRST, ENDING}
    if form.sets_bg:
        return {OPENING, THIRD, ENDING}
    return {ENDING}


@lru_cache(maxsize=2)
def _indexed_spelling(reach: int) -> Spelling:
    """Spell two colours as `ESC[` `38;5;N` `;` `48;5;N` `m▀`."""
    palette = range(INDEXED, INDEXED + 256)
    colours = [
        token_table(["\x1b["]),
        token_table(colour_code(colour, FOREGROUND) for colour in palette),
        token_table([";"]),
        token_table(colour_code(colour, BACKGROUND) for colour in palette),
        token_table(f"m{form.glyph}" if form.sets_fg or form.sets_bg else form.glyph for form in FORMS),
    ]
    return _spelling(reach, colours, map(_indexed_slots, FORMS))


def _add_indexed_colours(slots: Cells, spelling: Spelling, inks: Inks) -> None:
    slots[:, OPENING] = spelling.starts[OPENING]
    spelling.fill(slots, FIRST, inks.fg & 255)
    slots[:, SECOND] = spelling.starts[SECOND]
    spelling.fill(slots, THIRD, inks.bg & 255)
    spelling.fill(slots, ENDING, inks.form.astype(np.uint32))


def _add_moves(slots: Cells, needed: Mask, spelling: Spelling, dirty: Indices, width: int) -> None:
    """Send each row's first cell to the start of that row, and every cell forward over any gap."""
    row_starts = dirty.searchsorted(np.arange(0, dirty.item(-1) + 1, width))
    rows, columns = np.divmod(dirty.take(row_starts), width)
    steps = np.empty_like(dirty)  # from the cell before, so that 1 is no gap
    np.subtract(dirty[1:], dirty[:-1], out=steps[1:])
    steps[row_starts] = columns + 1
    slots[:, ROW][row_starts] = rows + spelling.starts[ROW]
    needed[:, ROW][row_starts] = True
    slots[:, COLUMN] = steps + (spelling.starts[COLUMN] - 1)
    needed[:, COLUMN] = steps != 1
