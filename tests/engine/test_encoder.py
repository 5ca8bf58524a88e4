"""Frames, replayed through a terminal emulator and compared with a plain encoder."""

import random
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, strategies as st
from pyte.graphics import FG_BG_256

from iosm.engine import DEFAULT, OverlayOptions, Style, Surface, indexed
from iosm.engine.cells import BOLD, DIM, ITALIC, REVERSE, STRIKE, TAIL, UNDERLINE, glyph_text
from iosm.engine.compositor import Compositor
from iosm.engine.encoder.frames import Encoder
from iosm.engine.encoder.palette import reduce_colours
from iosm.engine.encoder.tokens import join_tokens, token_table
from iosm.engine.screen import Screen
from iosm.engine.testing import Emulator, VirtualTerminal
from support.canvas import Canvas

ATTRIBUTES = {BOLD: 1, DIM: 2, ITALIC: 3, UNDERLINE: 4, REVERSE: 7, STRIKE: 9}
NAMES = ["black", "red", "green", "brown", "blue", "magenta", "cyan", "white"]
NAMED = dict(zip(NAMES + [f"bright{name}" for name in NAMES], FG_BG_256, strict=False))
NAMED["bfightmagenta"] = NAMED["brightmagenta"]  # pyte's spelling of that background


def reference_encode(cells):
    """Every cell, each with its own position and style."""

    def colour(value, plane):
        if value == DEFAULT:
            return ""
        if value > DEFAULT:
            return f";{plane};5;{value & 255}"
        return f";{plane};2;{value >> 16};{value >> 8 & 255};{value & 255}"

    out = "\x1b[?7l"
    for y, row in enumerate(cells.transpose(1, 2, 0).tolist()):
        for x, (glyph, fg, attrs, bg) in enumerate(row):
            codes = "".join(f";{code}" for bit, code in ATTRIBUTES.items() if attrs & bit)
            if glyph != TAIL:
                out += f"\x1b[{y + 1};{x + 1}H\x1b[0{codes}{colour(fg, 38)}{colour(bg, 48)}m{glyph_text(glyph)}"
    return out.encode()


def seen(terminal):
    def look(cell):
        fg, bg = NAMED.get(cell.fg, cell.fg), NAMED.get(cell.bg, cell.bg)
        attributes = (cell.bold, cell.italics, cell.underscore, cell.reverse, cell.strikethrough)
        halves = {"▀": (fg, bg), "▄": (bg, fg), " ": (bg, bg)}
        return halves[cell.data] if cell.data in halves and not any(attributes) else (cell.data, fg, bg, attributes)

    return [[look(terminal.cell(x, y)) for x in range(terminal.pyte.columns)] for y in range(terminal.pyte.lines)]


def assert_shows(terminal, surface, depth):
    cells, reference = surface.cells.copy(), Emulator(surface.width, surface.height)
    reduce_colours(cells, depth)
    reference.feed(reference_encode(cells))
    assert seen(terminal) == seen(reference)
    if "▀" not in "".join(surface.lines()):
        assert terminal.lines == [line.replace("e\u0301", "é") for line in surface.lines()]


def pixels(seed, colours):
    source = np.random.default_rng(seed)
    return source.choice(source.integers(0, 1 << 24, colours, np.uint32), (16, 20))


def fill_rows(surface, first=0):
    for y in range(surface.height):
        surface.text(0, y, f"{first + y} 漢 {(first + y) ** 9} " * 9, Style(fg=(first + y) * 99, bg=y % 2 or None))


COLOURS = st.none() | st.integers(0, 0xFFFFFF) | st.integers(0, 255).map(indexed)
STYLES = st.builds(Style, COLOURS, COLOURS, *[st.booleans()] * 6, st.sampled_from(["", "https://example.com"]))
TEXTS = st.lists(st.sampled_from(["a", "some text", " ", "漢", "字字", "e\u0301", "😀", "▀", "\x1b[2J"])).map("".join)
AREAS = st.tuples(st.integers(-2, 8), st.integers(-1, 3), st.integers(0, 20), st.integers(0, 8))
STEPS = st.one_of(
    st.tuples(st.just("text"), st.integers(-3, 18), st.integers(0, 7), TEXTS, STYLES),
    st.tuples(st.just("picture"), AREAS, st.integers(0, 5), st.sampled_from([1, 2, 3, 500])),
    st.tuples(st.just("scroll"), st.integers(0, 2), st.integers(-3, 3)),
    st.tuples(st.just("rows"), st.integers(0, 3)),
    st.tuples(st.just("erase"), AREAS),
    st.tuples(st.just("overlay"), AREAS, TEXTS, STYLES, st.booleans()),
    st.tuples(st.just("hide")),
    st.tuples(st.just("resize"), st.integers(1, 20), st.integers(1, 8)),
)


def painter(step):
    def draw(surface, frame):
        match step:
            case "text", *arguments:
                surface.text(*arguments)
            case "picture", area, seed, colours:
                frame.picture(surface.view(*area), pixels(seed, colours))
            case "scroll", top, rows:
                surface.view(0, top, surface.width, 6).scroll(rows)
                frame.scrolled(surface.view(0, top % 3, surface.width, 6), rows)  # right or wrong
            case "rows", first:
                fill_rows(surface, first)
            case "erase", area:
                surface.view(*area).erase()

    return draw


@pytest.mark.parametrize("depth", ["truecolor", "256", "16", "none"])
@given(steps=st.lists(STEPS, min_size=4, max_size=10), flip=st.booleans())
def test_a_terminal_ends_up_showing_each_frame(depth, steps, flip):
    root, overlays = Canvas(painter(("rows", 0))), []
    root.retained = True
    terminal = VirtualTerminal(root, 20, 8, depth=depth)
    terminal.screen.encoder.flip_blocks = flip
    for step in steps:
        root.draw = painter(step)
        root.invalidate()
        match step:
            case "overlay", (x, y, width, height), text, style, dim:
                options = OverlayOptions(col=x, row=y, width=width, height=height, dim_below=dim)
                overlays.append(terminal.screen.show(Canvas(painter(("text", 0, 0, text, style))), options))
            case ("hide",) if overlays:
                overlays.pop().hide()
            case "resize", columns, rows:
                terminal.resize(columns, rows)
        terminal.draw()
        assert_shows(terminal, terminal.screen.surface, depth)


def test_a_layer_that_is_painted_alone_gives_the_same_frame_as_all_of_them():
    choose = random.Random(1)
    widgets = [[Canvas(painter(("rows", 0))) for _ in range(3)] for _ in range(2)]
    partly, wholly = screens = [Screen(root, 20, 8) for root, *_ in widgets]
    layers = [[screen.show(each) for each in own[1:]] for screen, own in zip(screens, widgets, strict=True)]
    for _ in range(1500):
        which, seed = choose.choice([0, 1, 1, 1, 1]), choose.randrange(9)
        step = choose.choice([("rows", seed), ("picture", (0, 0, 20, 8), seed, 3), ("erase", (0, 0, seed, 2))])
        change = choose.choice(["paint"] * 6 + ["root", "move", "dim", "hide"])
        for (root, *floating), overlays in zip(widgets, layers, strict=True):
            widget, overlay = floating[which], overlays[which]
            if change == "move":
                overlay.set_options(
                    OverlayOptions(col=seed, row=which, width=7, height=4, margin=max(0, seed - 6) * 11)
                )
            elif change == "dim":
                overlay.set_options(replace(overlay.options, dim_below=seed < 4))
            elif change == "hide":
                overlay.set_hidden(seed < 3)
            else:
                widget = root if change == "root" else widget
                widget.draw = painter(step)
                widget.invalidate()
        wholly.compositor = Compositor(wholly.stack)  # which has no last frame to build on
        assert partly.render() == wholly.render()


def test_tokens_of_any_length_are_joined_without_their_padding():
    choose = random.Random(1)
    for count in range(1, 200):
        texts = ["".join(choose.choices("ab\x1b;", k=choose.choice([0, 1, 3, 7, 8]))) for _ in range(count)]
        assert bytes(join_tokens(token_table(texts))) == "".join(texts).encode()


@pytest.mark.parametrize(
    ("depth", "code"), [("truecolor", b"38;2;255;0;0m"), ("256", b"38;5;196m"), ("16", b"[91m"), ("none", b"Hx")]
)
def test_colours_are_those_the_terminal_has(depth, code):
    terminal = VirtualTerminal(Canvas(lambda surface, _: surface.text(0, 0, "x", Style(fg=0xFF0000))), depth=depth)
    assert code in terminal.output


def test_a_picture_keeps_every_pixel():
    rgb = np.random.default_rng(0).integers(0, 256, (8, 10, 3), np.uint8)
    terminal = VirtualTerminal(Canvas(lambda surface, frame: frame.picture(surface, rgb)), 10, 4)
    hexes = [[pixel.tobytes().hex() for pixel in row] for row in rgb]
    assert seen(terminal) == [list(zip(hexes[y], hexes[y + 1], strict=True)) for y in range(0, 8, 2)]


def test_a_picture_has_shades_without_colour():
    rgb = np.array([[0, 0xFFFFFF]], np.uint32)
    assert VirtualTerminal(Canvas(lambda surface, frame: frame.picture(surface, rgb)), 2, 1, depth="none").text == " █"


@pytest.mark.parametrize("rows", [1, -2])
def test_scrolling_sends_only_the_new_rows(rows):
    sizes = []
    for may_scroll in (True, False):
        surface, encoder, terminal = Surface(60, 40), Encoder(), Emulator(60, 40)
        fill_rows(surface)
        terminal.feed(b"\x1b[?7l" + encoder.encode(surface.cells))
        surface.view(0, 2, 60, 35).scroll(rows)
        terminal.feed(frame := encoder.encode(surface.cells, may_scroll=may_scroll))
        assert_shows(terminal, surface, "truecolor")
        sizes.append(len(frame))
    assert sizes[0] < 60 < sizes[1] / 20


def test_a_picture_with_a_palette_is_the_same_as_one_in_full_colour():
    random = np.random.default_rng(0)
    palette, places = random.integers(0, 1 << 32, 256, np.uint32), random.integers(0, 256, (30, 50), np.uint8)
    direct = VirtualTerminal(Canvas(lambda surface, frame: frame.picture(surface, palette[places])))
    paletted = VirtualTerminal(Canvas(lambda surface, frame: frame.picture(surface, places, palette=palette)))
    assert paletted.output == direct.output
    for terminal in (direct, paletted):
        terminal.send(b"\x1b[?62;4c\x1b[6;4;2t\x1b[0n")
        terminal.advance(1)
    assert paletted.output == direct.output and b"\x1bP" in direct.output


def test_the_cursor_is_placed_anew_after_an_emoji():
    terminal = VirtualTerminal(Canvas(lambda surface, _: surface.text(0, 0, "\u26a0\ufe0f|👩\u200d💻|")))
    assert "\u26a0\ufe0f\x1b[1;3H|".encode() in terminal.output
    assert "💻\x1b[1;6H|".encode() in terminal.output


def test_links_are_closed_and_unsafe_ones_dropped():
    def draw(surface, _):
        for y, link in enumerate(["https://a.example", "javascript:x", "https://b\x1b[2J"]):
            surface.text(0, y, "x", Style(link=link))

    output = VirtualTerminal(Canvas(draw)).output
    assert [part.partition(b"\x1b\\")[0] for part in output.split(b"\x1b]8;;")[1:]] == [b"https://a.example", b""]


def test_a_dark_azure_stays_dark_in_sixteen_colours():
    terminal = VirtualTerminal(Canvas(lambda surface, _: surface.text(0, 0, "x", Style(fg=0x0F6E96))), depth="16")
    assert b"[34m" in terminal.output
