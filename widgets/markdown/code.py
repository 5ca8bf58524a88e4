"""Code blocks."""

from iosm.engine.text import Row, Span, line_width, truncate, wrap
from iosm.widgets.highlight import highlight, language_of
from iosm.widgets.theme import Theme

TOP, SIDE, BOTTOM = "╭─ ", "│ ", "╰─"


def decoration(*spans: Span) -> Row:
    """A row that a copy leaves out."""
    return Row(spans, line_width(spans), "")


def edge_rows(label: str, width: int, theme: Theme, edge: str) -> list[Row]:
    return [decoration(*truncate([theme.span("mdCodeBlockBorder", edge), theme.span("dim", label)], width))]


def code_rows(code: str, width: int, theme: Theme, language: str, opener: str = "") -> list[Row]:
    return wrap(highlight(code, language, theme, opener), width, words=False)


def fenced_rows(code: str, width: int, theme: Theme, label: str) -> list[Row]:
    side = theme.span("mdCodeBlockBorder", SIDE)
    body = [row.indented(side) for row in code_rows(code, width - len(SIDE), theme, language_of(label))]
    return [*edge_rows(label, width, theme, TOP), *body, *edge_rows("", width, theme, BOTTOM)]
