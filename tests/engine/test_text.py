"""Cleaning, wrapping and cutting text."""

import subprocess
import sys

import pytest
import wcwidth
from hypothesis import given, strategies as st

from iosm.engine import Span, Style, from_ansi, indexed, line_width, truncate, wrap
from iosm.engine.text import clean, clusters, is_simple

TEXTS = st.lists(st.sampled_from(["a", "word", " ", "  ", "\n", "漢", "e\u0301", "👩\u200d💻", "🇯🇵"])).map("".join)


def plain(spans):
    return "".join(span.text for span in spans)


@pytest.mark.parametrize(
    ("text", "width", "rows"),
    [
        ("one two three", 7, ["one two", "three"]),
        ("abcdefg", 3, ["abc", "def", "g"]),
        ("a\r\n\r\nb", 5, ["a", "", "b"]),
        ("a 日本語", 5, ["a 日", "本語"]),
        ("漢字", 1, ["漢", "字"]),
        ("漢字", 0, ["漢", "字"]),
        ("a\tb", 9, ["a   b"]),
        ("", 4, [""]),
    ],
)
def test_wrapping(text, width, rows):
    assert [plain(row.spans) for row in wrap(text, width)] == rows


@given(TEXTS, st.integers(1, 12), st.booleans())
def test_rows_fit_and_join_back_to_the_source(text, width, words):
    rows = wrap(text, width, words=words)
    assert all(line_width(row.spans) <= max(2, width) for row in rows)
    joined = "".join(row.joiner + plain(row.spans) for row in rows)[1:]
    assert [line.rstrip(" ") for line in joined.split("\n")] == [line.rstrip(" ") for line in text.split("\n")]
    assert {cluster for row in rows for cluster in clusters(plain(row.spans))} <= set(clusters(text))


def test_styles_and_tabs_survive_a_break():
    bold = Style(bold=True)
    rows = wrap([Span("\ta"), Span("bcd", bold)], 6, words=False)
    assert [row.spans for row in rows] == [(Span("    a"), Span("b", bold)), (Span("cd", bold),)]
    assert [row.source for row in rows] == ["\tab", "cd"]


@given(TEXTS, st.integers(0, 12))
def test_truncation_fits_and_marks_the_cut(text, width):
    cut = truncate([Span(text)], width)
    assert line_width(cut) <= width
    assert plain(cut).endswith("…") == (0 < width < line_width([Span(text)]))


def test_program_output_is_left_as_a_terminal_would_leave_it():
    output = "1/3\r3/3\n\x1b[2J\x1b[?1049l\x1b]0;x\x07\x1b[31mred\n"
    assert clean(output) == "3/3\nred\n"
    assert from_ansi(output) == [Span("3/3\n"), Span("red\n", Style(fg=indexed(1)))]


def test_a_coloured_progress_bar_shows_its_last_state():
    assert from_ansi("\x1b[1m1/3\r\x1b[32m3/3\r\x1b[m\r\n") == [Span("3/3", Style(indexed(2), bold=True)), Span("\n")]


@pytest.mark.parametrize(
    ("codes", "style"),
    [
        ("38;2;1;2;3;48;5;200", Style(0x010203, indexed(200))),
        ("1;2;3;22", Style(italic=True)),
        ("91;104;39", Style(bg=indexed(12))),
        ("4;0;9", Style(strike=True)),
        ("4;58;5;1", Style(underline=True)),
    ],
)
def test_colour_codes(codes, style):
    assert from_ansi(f"\x1b[{codes}mx") == [Span("x", style)]


def test_the_characters_that_skip_wcwidth_are_one_cell_each_by_its_tables():
    simple = "".join(filter(is_simple, map(chr, [*range(32, 127), *range(128, 0x10000)])))
    assert {wcwidth.wcswidth(character) for character in simple} == {1}
    assert list(wcwidth.iter_graphemes(simple)) == list(simple)


def test_a_first_screen_loads_neither_wcwidth_nor_blessed():
    script = """
import sys
from iosm.engine import Span, Surface, driver, terminfo
Surface(20, 3).box(title=[Span("café ↑ ⠋")])
print(terminfo.colour_depth(), {"wcwidth", "blessed"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], env={"TERM": "tmux-256color"}) == b"256 set()\n"
