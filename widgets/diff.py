"""A numbered diff in colour, with the changed words marked."""

import re
from itertools import groupby

from iosm.engine.style import DEFAULT, Style
from iosm.engine.text import Row, Span, clean, wrap
from iosm.widgets.theme import Theme

MARGIN = re.compile(r"[-+ ](?: *\d+ )?|")
WORDS = re.compile(r"\w+|\s+|.")
ROLES = {"+": "toolDiffAdded", "-": "toolDiffRemoved"}
MAX_COMPARED = 400  # characters in a line
MIN_LIKENESS = 0.5


def diff_spans(diff: str, theme: Theme) -> list[Span]:
    """Unwrapped, with newlines. Each line of `diff` is a sign or a space, a line number, a space and the text."""
    return [span for margin, line in _lines(diff, theme) for span in (Span("\n"), margin, *line)][1:]


def diff_rows(diff: str, width: int, theme: Theme) -> list[Row]:
    """Wrapped, with the signs and numbers as a gutter."""
    return [
        row.indented(Span(" " * len(margin.text)) if index else margin)
        for margin, line in _lines(diff, theme)
        for index, row in enumerate(wrap(line, width - len(margin.text), words=False))
    ]


def _lines(diff: str, theme: Theme) -> list[tuple[Span, list[Span]]]:
    lines: list[tuple[Span, list[Span]]] = []
    removed: list[list[Span]] = []
    for sign, run in groupby(clean(diff).split("\n"), key=lambda line: line[:1]):
        style, texts = theme.style(ROLES.get(sign, "toolDiffContext")), []
        for line in run:
            text = MARGIN.sub("", line, count=1)
            texts.append([Span(text, style)])
            lines.append((Span(line[: len(line) - len(text)], style), texts[-1]))
        if sign == "+":
            for old, new in zip(removed, texts, strict=False):
                old[:], new[:] = _compare(old[0], new[0], theme)
        removed = texts if sign == "-" else []
    return lines


def _compare(old: Span, new: Span, theme: Theme) -> tuple[list[Span], list[Span]]:
    from difflib import SequenceMatcher

    if max(len(old.text), len(new.text)) > MAX_COMPARED:
        return [old], [new]
    before, after = WORDS.findall(old.text), WORDS.findall(new.text)
    matcher = SequenceMatcher(None, before, after, autojunk=False)
    if matcher.ratio() < MIN_LIKENESS:
        return [old], [new]
    left, right = [], []
    steps = matcher.get_opcodes()
    for index, (kind, a, b, c, d) in enumerate(steps):
        was, now = "".join(before[a:b]), "".join(after[c:d])
        # A lone space or dot between two changes would only chop them up.
        same = kind == "equal" and (len(was) > 1 or index in (0, len(steps) - 1))
        left.append(Span(was, old.style if same else _marked(old.style, theme)))
        right.append(Span(now, new.style if same else _marked(new.style, theme)))
    return left, right


def _marked(style: Style, theme: Theme) -> Style:
    """Bold on a wash of its own colour."""
    if style.fg is None or style.fg >= DEFAULT:
        return style._replace(reverse=True)
    wash = (style.fg >> 2 & 0x3F3F3F) + (0x0C0C0C if theme.appearance == "dark" else 0xC0C0C0)
    return style._replace(bg=wash, bold=True)
