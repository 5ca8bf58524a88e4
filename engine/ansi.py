"""A program's coloured output as spans."""

import re
from collections.abc import Iterator
from typing import Any

from iosm.engine.style import PLAIN, Style, indexed
from iosm.engine.text import Span, clean

STYLING = re.compile(r"\x1b\[([\d;]{0,200})m|\x1b\]8;[^;\x07\x1b]*;([^\x07\x1b]*)(?:\x07|\x1b\\)")
FLAGS = {1: "bold", 2: "dim", 3: "italic", 4: "underline", 7: "reverse", 9: "strike"}


def from_ansi(text: str, base: Style = PLAIN) -> list[Span]:
    """Colours, attributes and links become styles over `base`. Every other sequence is dropped."""
    if "\r" in text:
        text = "\n".join(map(_last_state, text.split("\n")))
    spans, style, at = [], PLAIN, 0
    for match in STYLING.finditer(text):
        spans.append(Span(clean(text[at : match.start()]), base | style))
        style = style._replace(link=match[2]) if match[1] is None else _apply(style, match[1])
        at = match.end()
    return [span for span in (*spans, Span(clean(text[at:]), base | style)) if span.text]


def _last_state(line: str) -> str:
    """Of what a carriage return overwrote, only the styling stays."""
    states = line.split("\r")
    last = next((at for at in reversed(range(len(states))) if clean(states[at])), 0)
    return "".join([*(match[0] for match in STYLING.finditer("".join(states[:last]))), *states[last:]])


def _apply(style: Style, parameters: str) -> Style:
    codes = (int(code or 0) for code in parameters.split(";"))
    for code in codes:
        change: dict[str, Any] = {}
        plane = "bg" if code // 10 in (4, 10) else "fg"
        if code == 0:
            style = Style(link=style.link)
        elif code in FLAGS:
            change = {FLAGS[code]: True}
        elif code - 20 in FLAGS:
            change = {FLAGS[code - 20]: False} | ({"bold": False} if code == 22 else {})
        elif code in (38, 48):
            change = {plane: _colour(codes)}
        elif code == 58:  # an underline's colour, which a cell cannot hold
            _colour(codes)
        elif code in (39, 49):
            change = {plane: None}
        elif code // 10 in (3, 4, 9, 10) and code % 10 < 8:
            change = {plane: indexed(code % 10 + 8 * (code >= 90))}
        style = style._replace(**change)
    return style


def _colour(codes: Iterator[int]) -> int:
    if next(codes, 0) == 5:
        return indexed(next(codes, 0))
    return int.from_bytes(bytes(next(codes, 0) & 255 for _ in "rgb"))
