"""Markdown as rows of styled text."""

from iosm.engine.text import Row, Span
from iosm.widgets.markdown.code import fenced_rows
from iosm.widgets.markdown.prose import prose_rows
from iosm.widgets.markdown.segments import segments
from iosm.widgets.theme import Theme

__all__ = ["render_markdown"]


def render_markdown(text: str, width: int, theme: Theme) -> list[Row]:
    rows: list[Row] = []
    for segment in segments(text):
        inner = width - segment.indent
        if segment.label is None:
            body = prose_rows(segment.text, inner, theme)
        else:
            body = fenced_rows(segment.text, inner, theme, segment.label)
        rows += [Row()] * segment.spaced + [row.indented(Span(" " * segment.indent)) for row in body]
    return rows
