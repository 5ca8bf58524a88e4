"""The small pieces of drawing that the editor, pickers and dialogs share."""

from iosm.engine.style import Style
from iosm.engine.surface import Surface
from iosm.engine.text import Line, Span, line_width, text_width, truncate
from iosm.widgets.theme import Theme

MARKER = "› "
MIN_BOX_WIDTH = 10  # anything narrower needs its columns for content


def prompted(surface: Surface, theme: Theme, role: str = "accent") -> Surface:
    """Draw the prompt, where there is room, and return the view after it."""
    if surface.width <= 4:
        return surface
    x = surface.line(0, 0, [theme.span(role, MARKER, bold=True)])
    return surface.view(x, 0, surface.width - x, surface.height)


def border_note(box: Surface, y: int, note: Span, *, after: int = 0) -> None:
    """Write at the right of a border, unless that would cover a label `after` cells wide."""
    if not note.text:
        return
    x = box.width - text_width(note.text) - 4
    first_free = after + 4 if after else 2
    if x >= first_free:
        box.text(x, y, f" {note.text} ", note.style)


def scrolled_to(selected: int, top: int, rows: int, count: int) -> int:
    """The first row to show, moved from `top` no more than keeps the selection in view."""
    return max(0, selected - rows + 1, min(top, selected, count - rows))


def choice_row(
    row: Surface,
    theme: Theme,
    label: Line,
    detail: str,
    column: int,
    *,
    selected: bool,
) -> None:
    """Draw one entry of a list. Details line up after labels of `column` cells."""
    base, detail_role = theme.style("text"), "dim"
    if selected:
        base, detail_role = theme.style("accent", bold=True), "muted"
        row.fill(Style(bg=theme.colour("selectedBg")))
        row.text(0, 0, MARKER, base)
    room = row.width - len(MARKER)
    label = truncate([Span(text, base | style) for text, style in label], max(0, room))
    row.line(len(MARKER), 0, label)
    x = max(line_width(label), min(column, room * 3 // 5)) + 2
    if detail and room - x > 3:
        row.line(len(MARKER) + x, 0, truncate([theme.span(detail_role, detail)], room - x))
