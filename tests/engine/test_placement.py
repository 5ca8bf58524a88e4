"""Where overlays land."""

import pytest

from iosm.engine import OverlayOptions as Options
from iosm.engine.testing import VirtualTerminal
from support.canvas import Canvas

# terminal size, options, rows of content, (x, y, width, height)
CASES = [
    ((80, 24), Options(), 5, (0, 9, 80, 5)),
    ((120, 40), Options(), 10, (20, 15, 80, 10)),
    ((81, 25), Options(width=30), 4, (25, 10, 30, 4)),
    ((80, 24), Options(anchor="top-left", width=21), 5, (0, 0, 21, 5)),
    ((80, 24), Options(anchor="top-center", width=21), 5, (29, 0, 21, 5)),
    ((80, 24), Options(anchor="top-right", width=21), 5, (59, 0, 21, 5)),
    ((80, 24), Options(anchor="left-center", width=21), 5, (0, 9, 21, 5)),
    ((80, 24), Options(anchor="right-center", width=21), 5, (59, 9, 21, 5)),
    ((80, 24), Options(anchor="bottom-left", width=21), 5, (0, 19, 21, 5)),
    ((80, 24), Options(anchor="bottom-center", width=21), 5, (29, 19, 21, 5)),
    ((80, 24), Options(anchor="bottom-right", width=21), 5, (59, 19, 21, 5)),
    ((101, 30), Options(width="33.5%"), 6, (34, 12, 33, 6)),
    ((100, 30), Options(anchor="right-center", width="25%", min_width=30, margin={"right": 1}), 14, (69, 8, 30, 14)),
    ((40, 12), Options(width=20, min_width=60, margin=2), 3, (2, 4, 36, 3)),
    ((100, 30), Options(width="50%", margin=10), 4, (25, 13, 50, 4)),
    ((80, 24), Options(width=50, max_height=10), 21, (15, 7, 50, 10)),
    ((80, 25), Options(width=40, max_height="50%"), 40, (20, 6, 40, 12)),
    ((80, 24), Options(width=40, max_height="100%", margin=3), 40, (20, 3, 40, 18)),
    ((80, 24), Options(width=40, margin={"top": 2}), 30, (20, 2, 40, 22)),
    ((80, 24), Options(width=35, offset_x=10, offset_y=-3), 8, (32, 5, 35, 8)),
    ((80, 24), Options(anchor="bottom-right", width=20, margin=2, offset_x=5, offset_y=5), 4, (58, 18, 20, 4)),
    ((80, 24), Options(anchor="top-left", width=20, margin=-4), 4, (0, 0, 20, 4)),
    ((80, 24), Options(anchor="bottom-right", width=20, row=3), 4, (60, 3, 20, 4)),
    ((80, 24), Options(width=20, row=1, col=7, margin=3), 4, (7, 3, 20, 4)),
    ((80, 24), Options(width=20, row=99, col=-5), 4, (0, 20, 20, 4)),
    ((80, 24), Options(width=30, row="25%", col="75%"), 5, (37, 4, 30, 5)),
    ((80, 24), Options(width=30, row="100%", col="0%", margin=2, offset_y=-1), 5, (2, 16, 30, 5)),
    ((10, 6), Options(max_height=5, margin=8), 3, (8, 8, 1, 1)),
    ((80, 24), Options(width="250%", height="50%"), 1, (0, 6, 80, 12)),
]


@pytest.mark.parametrize(("size", "options", "content", "rect"), CASES)
def test_an_overlay_covers_its_rectangle(size, options, content, rect):
    terminal = VirtualTerminal(None, *size)
    overlay = terminal.screen.show(Canvas("#", content), options)
    terminal.draw()
    x, y, width, height = rect
    assert overlay.rect == rect
    assert terminal.lines == [(" " * x + "#" * width) * (y <= row < y + height) for row in range(size[1])]


@pytest.mark.parametrize(
    "options",
    [
        *({"width": bad} for bad in ("50", "-5%", "5.%", "5%\n", 1.5)),
        {"min_width": "50%"},
        {"anchor": "middle"},
        {"margin": {"up": 1}},
        {"offset_x": 0.5},
    ],
)
def test_bad_options_are_refused_by_name(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        Options(**options)
