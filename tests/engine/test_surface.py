"""Painting text on surfaces."""

import unicodedata

import pytest
from hypothesis import given, strategies as st

from iosm.engine import Span, Style, Surface, text_width
from iosm.engine.cells import BG, FG


@pytest.mark.parametrize(
    ("cluster", "width"), [("\u26a0\ufe0f", 2), ("👩\u200d💻", 2), ("e\u0301", 1), ("日", 2), ("🇯🇵", 2)]
)
def test_a_border_lines_up_around_a_cluster(cluster, width):
    surface = Surface(6, 3)
    assert surface.box().text(0, 0, cluster) == text_width(cluster) == width
    assert surface.lines() == ["╭────╮", f"│{cluster}{' ' * (4 - width)}│", "╰────╯"]


@pytest.mark.parametrize(("x", "shown"), [(0, "#日本 #"), (-1, "# 本語#"), (4, "#.... #"), (9, "#.....#")])
def test_a_wide_glyph_cut_by_an_edge_is_a_space(x, shown):
    surface = Surface(7, 1)
    surface.text(0, 0, "#.....#")
    surface.view(1, 0, 5, 1).text(x, 0, "日本語")
    assert surface.lines() == [shown]


def test_overwriting_half_a_wide_glyph_blanks_the_rest():
    surface = Surface(6, 1)
    surface.text(0, 0, "日本語")
    surface.text(1, 0, "字")
    surface.mend()
    assert surface.lines() == [" 字 語"]


@given(st.text(st.characters() | st.sampled_from("\x1b[]\r\n\t\x07\x9b\u202e\ud800\u200d")))
def test_no_control_character_is_stored(text):
    surface = Surface(30, 1)
    surface.text(0, 0, text)
    assert not {unicodedata.category(each) for each in surface.lines()[0]} & {"Cc", "Cs", "Zl", "Zp"}


@given(*[st.integers(-8, 8)] * 2, st.sampled_from(["x" * 20, "漢" * 20]))
def test_nothing_is_painted_outside_a_view(x, y, text):
    surface = Surface(8, 4)
    view, source = surface.view(2, 1, 3, 2), Surface(9, 9)
    source.fill(Style(bg=1), "s")
    view.text(x, y, text, Style(bg=2))
    view.blit(x, y, source)
    view.view(x, y, 7, 7).box(Style(bg=3), [Span(text)])
    view.scroll(y)
    view.clear()
    assert (surface.cells == Surface(8, 4).cells).all()


def test_text_keeps_the_background_unless_it_sets_one():
    surface = Surface(3, 1)
    surface.fill(Style(bg=5))
    surface.line(0, 0, [Span("a", Style(fg=1)), Span("b", Style(fg=2, bg=6))])
    assert surface.cells[BG, 0].tolist() == [5, 6, 5]
    surface.restyle(Style(fg=9))
    assert (surface.cells[FG, 0].tolist(), surface.cells[BG, 0].tolist()) == ([9, 9, 9], [5, 6, 5])


@pytest.mark.parametrize(("rows", "shown"), [(1, ["b", "c", ""]), (-2, ["", "", "a"]), (7, ["", "", ""])])
def test_scrolling(rows, shown):
    surface = Surface(1, 3)
    for y, letter in enumerate("abc"):
        surface.text(0, y, letter)
    surface.scroll(rows)
    assert surface.lines() == shown


@pytest.mark.parametrize("colour", ["red", -1, 1 << 30])
def test_a_bad_colour_is_refused(colour):
    with pytest.raises(ValueError, match="not a colour"):
        Surface(1, 1).text(0, 0, "x", Style(fg=colour))
