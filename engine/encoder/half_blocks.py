"""Encodes changed picture cells with no Python loop.

Each cell becomes a row of slots: a move to its row, a move to its column, and five for its colours
and glyph. Each slot is given the number of a token, and those that the cell needs are looked up.
"""

from collections.abc import Callable
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from iosm.engine.cells import Cells, Indices, Mask, Numbers, Tokens
from iosm.engine.encoder.inks import FORMS, SETS_BG, Form, Inks, choose_inks
from iosm.engine.encoder.text_runs import BACKGROUND, FOREGROUND, colour_code
from iosm.engine.encoder.tokens import join_tokens, token_table
from iosm.engine.style import INDEXED

ROW, COLUMN, OPENING, FIRST, SECOND, THIRD, ENDING = range(7)  # the slots of a cell
SLOTS = 8  # one is spare, as numpy copies rows of eight much faster than rows of seven
USUAL_REACH = 512  # rows or columns, so that one spelling serves nearly every screen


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
    reach = max(width, dirty.item(-1) // width + 1, USUAL_REACH)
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


def _spelling(reach: int, colours: list[Tokens], colour_slots: Callable[[Form], set[int]]) -> Spelling:
    """Put the moves, of up to `reach` cells, before the tables for the slots from `OPENING` on."""
    to_row = token_table(f"\x1b[{row + 1}H" for row in range(reach))
    forward = token_table(["", "\x1b[C", *(f"\x1b[{cells}C" for cells in range(2, reach))])
    tables = [to_row, forward, *colours]
    needed = np.zeros((len(FORMS), SLOTS), bool)
    for slots, form in zip(needed, FORMS, strict=True):
        slots[[*colour_slots(form), ENDING]] = True
    return Spelling(np.concatenate(tables), [0, *accumulate(map(len, tables))], needed)


def _pair_table(pattern: str) -> Tokens:
    """Spell every pair of channels, to be looked up by `red << 8 | green`."""
    texts = [pattern.format(value) for value in range(256)]
    channel = token_table(texts)
    bits = np.array([8 * len(text) for text in texts], np.uint64)
    pairs: Tokens = channel[:, None] | channel << bits[:, None]
    return pairs.ravel()


def _rgb_slots(form: Form) -> set[int]:
    if form.sets_fg and form.sets_bg:
        return {OPENING, FIRST, SECOND, THIRD}
    if form.sets_fg or form.sets_bg:
        return {OPENING, THIRD}
    return set()


@lru_cache(maxsize=2)
def _rgb_spelling(reach: int) -> Spelling:
    """Spell two colours as `ESC[38;2;` `R;G;` `B;48;2` `;R;G` `;Bm▀`.

    One colour alone takes the opening and the last two.
    """
    endings = []
    for form in FORMS:
        if form.sets_fg or form.sets_bg:
            endings += [f";{blue}m{form.glyph}" for blue in range(256)]
        else:
            endings += [form.glyph] * 256
    openings = {(False, False): "", (False, True): "\x1b[38;2", (True, False): "\x1b[48;2", (True, True): "\x1b[38;2;"}
    colours = [
        token_table(openings[form.sets_bg, form.sets_fg] for form in FORMS),
        _pair_table("{};"),
        token_table(f"{blue};48;2" for blue in range(256)),
        _pair_table(";{}"),
        token_table(endings),
    ]
    return _spelling(reach, colours, _rgb_slots)


def _add_rgb_colours(slots: Cells, spelling: Spelling, inks: Inks) -> None:
    form, first = inks.form.astype(np.uint32), inks.fg
    keeps_bg = inks.form & SETS_BG == 0
    last = inks.bg ^ (inks.fg ^ inks.bg) * keeps_bg  # the colour that is spelt last
    spelling.fill(slots, OPENING, form)
    spelling.fill(slots, FIRST, first >> 8)
    spelling.fill(slots, SECOND, first & 255)
    spelling.fill(slots, THIRD, last >> 8)
    spelling.fill(slots, ENDING, form << 8 | last & 255)


def _indexed_slots(form: Form) -> set[int]:
    if form.sets_fg and form.sets_bg:
        return {OPENING, FIRST, SECOND, THIRD}
    if form.sets_fg:
        return {OPENING, FIRST}
    if form.sets_bg:
        return {OPENING, THIRD}
    return set()


@lru_cache(maxsize=2)
def _indexed_spelling(reach: int) -> Spelling:
    """Spell two colours as `ESC[` `38;5;N` `;` `48;5;N` `m▀`."""
    palette = range(INDEXED, INDEXED + 256)
    colours = [
        token_table(["\x1b["]),
        token_table(colour_code(colour, FOREGROUND) for colour in palette),
        token_table([";"]),
        token_table(colour_code(colour, BACKGROUND) for colour in palette),
        token_table(f"m{form.glyph}" if _indexed_slots(form) else form.glyph for form in FORMS),
    ]
    return _spelling(reach, colours, _indexed_slots)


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
