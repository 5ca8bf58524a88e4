"""The transcript as text for the shell's own screen."""

from iosm.engine.encoder.text_runs import ATTRIBUTE_CODES, colour_code
from iosm.engine.style import DEFAULT
from iosm.engine.surface import Surface
from iosm.engine.text import Row, Span, one_line
from iosm.widgets.transcript.layout import Laid, Layout, Place

MAX_LINES = 5000


def printout(layout: Layout, first_block: int, *, colour: bool) -> str:
    lines: list[str] = []
    for stretch in layout.backward(Place(len(layout.blocks))):
        if stretch.block < first_block or len(lines) >= MAX_LINES:
            lines += ["", "… earlier messages are in the session"]
            break
        for row in reversed(_rows(stretch.laid, layout)):
            lines.append("".join(_coloured(span) if colour else one_line(span.text) for span in row.spans).rstrip())
    text = "\n".join(reversed(lines)).strip("\n")
    return text and text + "\n"


def _rows(laid: Laid, layout: Layout) -> list[Row]:
    if not laid.piece.widget:
        return laid.rows
    surface = Surface(laid.width - laid.indent - 1, len(laid.rows))
    layout.frame.paint(laid.piece.widget, surface)
    return [Row((*row.spans, Span(line))) for row, line in zip(laid.rows, surface.lines(), strict=True)]


def _coloured(span: Span) -> str:
    text, style = one_line(span.text), span.style
    codes = [code for code, on in zip(ATTRIBUTE_CODES, style[2:8], strict=True) if on]
    codes += [
        colour_code(value, base) for value, base in ((style.fg, 30), (style.bg, 40)) if value not in (None, DEFAULT)
    ]
    return f"\x1b[{';'.join(codes)}m{text}\x1b[m" if codes and text else text
