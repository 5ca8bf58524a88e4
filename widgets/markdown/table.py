"""Tables: a grid where one fits, and otherwise a list of fields."""

from itertools import zip_longest

from iosm.engine.text import Line, Row, Span, line_width, wrap
from iosm.widgets.markdown.code import decoration
from iosm.widgets.theme import Theme

MIN_COLUMN = 6


def table_rows(table: list[list[Line]], aligns: list[str], width: int, theme: Theme) -> list[Row]:
    """The first row of `table` is its header."""
    wanted = [max(1, *map(line_width, column)) for column in zip(*table, strict=True)]
    room = width - 3 * len(wanted) - 1
    if room < sum(min(MIN_COLUMN, size) for size in wanted):
        return _fields(table, width)
    widths = _share(wanted, room)

    def rule(left: str, middle: str, right: str) -> Row:
        return decoration(theme.span("mdHr", left + middle.join("─" * (size + 2) for size in widths) + right))

    records = [[wrap(cell, size) for cell, size in zip(record, widths, strict=True)] for record in table]
    tall = any(len(cell) > 1 for record in records[1:] for cell in record)
    rows = [rule("╭", "┬", "╮")]
    for index, record in enumerate(records):
        if index == 1 or (index and tall):
            rows.append(rule("├", "┼", "┤"))
        rows += [_across(cells, widths, aligns, theme) for cells in zip_longest(*record, fillvalue=Row())]
    return [*rows, rule("╰", "┴", "╯")]


def _share(wanted: list[int], room: int) -> list[int]:
    """Narrow columns get what they want, and the others share what is left."""
    widths = list(wanted)
    for done, column in enumerate(sorted(range(len(wanted)), key=wanted.__getitem__)):
        widths[column] = min(wanted[column], room // (len(wanted) - done))
        room -= widths[column]
    return widths


def _across(cells: tuple[Row, ...], widths: list[int], aligns: list[str], theme: Theme) -> Row:
    spans = [bar := theme.span("mdHr", "│")]
    for cell, size, align in zip(cells, widths, aligns, strict=True):
        spare = size - line_width(cell.spans)
        before = spare if align.endswith("right") else spare // 2 if align.endswith("center") else 0
        spans += Span(" " * (before + 1)), *cell.spans, Span(" " * (spare - before + 1)), bar
    return Row(tuple(spans), source="".join("|" if span is bar else span.text for span in spans))


def _fields(table: list[list[Line]], width: int) -> list[Row]:
    header, *records = table
    rows = []
    for record in records or [[()] * len(header)]:
        for name, value in zip(header, record, strict=True):
            rows += wrap([*name, Span(": "), *value], width)
        rows.append(Row())
    return rows[:-1]
