"""Finds rows that only moved, so that the terminal can move them instead of being sent them."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from iosm.engine.cells import GLYPH, Cells

MIN_MOVED_ROWS = 2


class Scroll(NamedTuple):
    top: int
    bottom: int  # exclusive
    rows: int  # up, or down if negative

    def encode(self) -> bytes:
        """Line feeds and reverse indexes inside a region: older terminals have no CSI S or T."""
        edge, step = (self.bottom, "\n") if self.rows > 0 else (self.top + 1, "\x1bM")
        return f"\x1b[{self.top + 1};{self.bottom}r\x1b[{edge}H{step * abs(self.rows)}\x1b[r".encode()


@lru_cache(maxsize=4)
def _weights(width: int) -> Cells:
    weights = np.full(width, 0x9E3779B1, np.uint32).cumprod(dtype=np.uint32)
    weights[-1] = 0  # a scrollbar stays put while its text moves
    return weights


def find_scroll(before: Cells, after: Cells) -> Scroll | None:
    """Each changed row whose text stood in one other place votes for that shift. A wrong guess only costs bytes."""
    weights = _weights(after.shape[2])
    old, new = (np.einsum("yx,x->y", cells[GLYPH], weights).tolist() for cells in (before, after))
    if old == new:
        return None
    places: dict[int, int | None] = {}
    for y, text in enumerate(old):
        places[text] = None if text in places else y
    voters: dict[int, list[int]] = {}
    for y, text in enumerate(new):
        if (place := places.get(text)) is not None and place != y:
            voters.setdefault(place - y, []).append(y)
    shift, moved = max(voters.items(), key=lambda vote: len(vote[1]), default=(0, []))
    if len(moved) < MIN_MOVED_ROWS:
        return None
    return Scroll(moved[0] + min(0, shift), moved[-1] + 1 + max(0, shift), shift)
