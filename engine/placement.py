"""An overlay's options, and where they put one that floats."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple, get_args

from iosm.engine.geometry import Rect

# Where on the terminal an overlay floats.
Anchor = Literal[
    "top-left", "top-center", "top-right",
    "left-center", "center", "right-center",
    "bottom-left", "bottom-center", "bottom-right",
]  # fmt: skip
ANCHORS: tuple[Anchor, ...] = get_args(Anchor)  # in reading order
Side = Literal["left", "right", "top", "bottom"]
SIDES: tuple[Side, ...] = get_args(Side)
PERCENT = re.compile(r"[0-9]+(\.[0-9]+)?%")
DEFAULT_WIDTH = 80


class Margin(NamedTuple):
    """The cells that an overlay keeps clear at each edge of the terminal."""

    top: int = 0
    right: int = 0
    bottom: int = 0
    left: int = 0


@dataclass(frozen=True, kw_only=True)
class OverlayOptions:
    """Where an overlay goes. Sizes and positions are cells, or a percentage such as "50%".

    With `dock` it does not float, but takes that side of the screen from what lies below.
    """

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
    dock: Side | None = None

    def __post_init__(self) -> None:
        for name in ("width", "height", "max_height", "row", "col"):
            _check_size(name, getattr(self, name))
        if self.anchor not in ANCHORS:
            raise ValueError(f"anchor must be one of {', '.join(ANCHORS)}, not {self.anchor!r}")
        if self.dock is not None and self.dock not in SIDES:
            raise ValueError(f"dock must be one of {', '.join(SIDES)}, not {self.dock!r}")
        if isinstance(self.margin, Mapping) and not set(self.margin) <= set(Margin._fields):
            known, given = ", ".join(Margin._fields), ", ".join(self.margin)
            raise ValueError(f"margin has the sides {known}, not {given}")
        counts = (self.min_width or 0, self.offset_x, self.offset_y, *self.sides)
        if not all(isinstance(cells, int) for cells in counts):
            raise ValueError("min_width, offset_x, offset_y and margin must be ints")

    @cached_property
    def sides(self) -> Margin:
        """The margin, however it was given."""
        if isinstance(self.margin, Margin):
            return self.margin
        if isinstance(self.margin, Mapping):
            return Margin(**self.margin)
        return Margin(self.margin, self.margin, self.margin, self.margin)


def _check_size(name: str, value: object) -> None:
    if value is None or isinstance(value, int):
        return
    if not (isinstance(value, str) and PERCENT.fullmatch(value)):
        raise ValueError(f'{name} must be an int or a percentage such as "50%", not {value!r}')


FULL_SCREEN = OverlayOptions(width="100%", height="100%")


def place(
    options: OverlayOptions,
    columns: int,
    rows: int,
    height_at: Callable[[int], int],
) -> Rect:
    """Return a floating overlay's rectangle. `height_at` gives the rows it wants at a width."""
    top, right, bottom, left = (max(0, side) for side in options.sides)
    free_width = max(1, columns - left - right)
    free_height = max(1, rows - top - bottom)

    width = min(wanted_width(options, columns, DEFAULT_WIDTH), free_width)
    height = min(wanted_height(options, rows, lambda: height_at(width)), free_height)

    halves_down, halves_across = divmod(ANCHORS.index(options.anchor), 3)
    x = _position(options.col, halves_across, left, free_width - width) + options.offset_x
    y = _position(options.row, halves_down, top, free_height - height) + options.offset_y
    x = max(left, min(x, columns - right - width))
    y = max(top, min(y, rows - bottom - height))
    return Rect(x, y, width, height)


def wanted_width(options: OverlayOptions, columns: int, default: int | str) -> int:
    """Return the width that the options ask for, whether or not there is room."""
    width = default if options.width is None else options.width
    return max(1, options.min_width or 0, _cells(width, columns))


def wanted_height(options: OverlayOptions, rows: int, measure: Callable[[], int]) -> int:
    """Return the height that the options ask for. With none given, `measure` has the widget's."""
    if options.height is None:
        return capped_height(options, rows, measure())
    return capped_height(options, rows, _cells(options.height, rows))


def capped_height(options: OverlayOptions, rows: int, height: int) -> int:
    """Hold a height to `max_height`."""
    if options.max_height is not None:
        height = min(height, max(1, _cells(options.max_height, rows)))
    return max(0, height)


@lru_cache(maxsize=64)
def _cells(size: int | str, whole: int) -> int:
    if isinstance(size, int):
        return size
    # Whole numbers throughout, as a float could round a cell away.
    units, _, decimals = size.removesuffix("%").partition(".")
    return whole * int(units + decimals) // int("100" + "0" * len(decimals))


def _position(given: int | str | None, halves: int, margin: int, spare: int) -> int:
    """Place an overlay on one axis. Its anchor puts 0, 1 or 2 `halves` of the spare room first."""
    if given is None:
        return margin + spare * halves // 2
    if isinstance(given, int):
        return given
    return margin + _cells(given, spare)
