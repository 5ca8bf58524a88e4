"""Where an overlay goes: options and a terminal size in, a rectangle out."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

from iosm.engine.geometry import Rect

Anchor = Literal[
    "top-left", "top-center", "top-right",
    "left-center", "center", "right-center",
    "bottom-left", "bottom-center", "bottom-right",
]  # fmt: skip
ANCHORS: tuple[Anchor, ...] = get_args(Anchor)  # in reading order
PERCENT = re.compile(r"[0-9]+(\.[0-9]+)?%")
DEFAULT_WIDTH = 80


class Margin(NamedTuple):
    top: int = 0
    right: int = 0
    bottom: int = 0
    left: int = 0


@dataclass(frozen=True, kw_only=True)
class OverlayOptions:
    """Sizes and positions are cells, or a percentage such as "50%"."""

    width: int | str | None = None
    min_width: int | None = None
    height: int | str | None = None
    max_height: int | str | None = None
    anchor: Anchor = "center"
    row: int | str | None = None
    col: int | str | None = None
    offset_x: int = 0
    offset_y: int = 0
    margin: int | Margin | Mapping[str, int] = 0
    visible: Callable[[int, int], bool] | None = None
    non_capturing: bool = False
    dim_below: bool = False

    def __post_init__(self) -> None:
        for name in ("width", "height", "max_height", "row", "col"):
            value = getattr(self, name)
            if not (isinstance(value, int | None) or (isinstance(value, str) and PERCENT.fullmatch(value))):
                raise ValueError(f'{name} must be an int or a percentage such as "50%", not {value!r}')
        if self.anchor not in ANCHORS:
            raise ValueError(f"anchor must be one of {', '.join(ANCHORS)}, not {self.anchor!r}")
        if isinstance(self.margin, Mapping) and not set(self.margin) <= set(Margin._fields):
            raise ValueError(f"margin has the sides {', '.join(Margin._fields)}, not {', '.join(self.margin)}")
        if not all(
            isinstance(cells, int) for cells in (self.min_width or 0, self.offset_x, self.offset_y, *self.sides)
        ):
            raise ValueError("min_width, offset_x, offset_y and margin must be ints")

    @property
    def sides(self) -> Margin:
        if isinstance(self.margin, Mapping):
            return Margin(**self.margin)
        return self.margin if isinstance(self.margin, Margin) else Margin(*[self.margin] * 4)


FULL_SCREEN = OverlayOptions(width="100%", height="100%")


def place(options: OverlayOptions, columns: int, rows: int, height_at: Callable[[int], int]) -> Rect:
    """`height_at` gives the rows that the content wants at a width."""
    top, right, bottom, left = (max(0, side) for side in options.sides)
    free_width, free_height = max(1, columns - left - right), max(1, rows - top - bottom)

    width = DEFAULT_WIDTH if options.width is None else _share(options.width, columns)
    width = max(1, min(max(width, options.min_width or 0), free_width))
    cap = free_height if options.max_height is None else max(1, min(_share(options.max_height, rows), free_height))
    height = max(0, min(height_at(width) if options.height is None else _share(options.height, rows), cap))

    down, across = divmod(ANCHORS.index(options.anchor), 3)
    x = _position(options.col, across, left, free_width - width) + options.offset_x
    y = _position(options.row, down, top, free_height - height) + options.offset_y
    return Rect(max(left, min(x, columns - right - width)), max(top, min(y, rows - bottom - height)), width, height)


def _share(size: int | str, whole: int) -> int:
    if isinstance(size, int):
        return size
    units, _, decimals = size[:-1].partition(".")  # whole numbers throughout: a float could round a cell away
    return whole * int(units + decimals) // int("100" + "0" * len(decimals))


def _position(given: int | str | None, halves: int, margin: int, spare: int) -> int:
    if isinstance(given, int):
        return given
    return margin + (spare * halves // 2 if given is None else _share(given, spare))
