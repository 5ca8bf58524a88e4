"""Paragraphs, headings, lists, quotes and rules."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from iosm.engine.style import Style
from iosm.engine.text import Line, Row, Span, clean, wrap
from iosm.widgets.markdown.code import decoration, fenced_rows
from iosm.widgets.markdown.inline import inline_spans
from iosm.widgets.markdown.segments import Links
from iosm.widgets.theme import Theme

if TYPE_CHECKING:
    from markdown_it.token import Token

BOLD = Style(bold=True)
TASKS = {"[ ] ": "☐ ", "[x] ": "☑ ", "[X] ": "☑ "}


class Node(NamedTuple):
    """A block of Markdown, with the blocks inside it."""

    token: "Token"
    children: "list[Node]"


def prose_rows(text: str, width: int, theme: Theme, style: Style, links: Links) -> list[Row]:
    """Lay out one segment of prose. `links` are the reference-style links that it uses."""
    parse = markdown_parser()
    nodes = _tree(iter(parse(clean(text), links)))
    return _stacked(nodes, width, theme, style)


def markdown_parser() -> "Callable[[str, Links], list[Token]]":
    """Load the parser."""
    from iosm.widgets.markdown.parser import parse

    return parse


def _tree(tokens: "Iterator[Token]") -> list[Node]:
    """Nest the parser's flat tokens, up to the one that closes the enclosing block."""
    nodes = []
    for token in tokens:
        if token.nesting < 0:
            break
        if token.nesting:
            nodes.append(Node(token, _tree(tokens)))
        else:
            nodes.append(Node(token, []))
    return nodes


def _stacked(nodes: list[Node], width: int, theme: Theme, style: Style) -> list[Row]:
    """Stack blocks, with a blank row between all but those of a tight list."""
    rows: list[Row] = []
    for index, node in enumerate(nodes):
        if index and not nodes[index - 1].token.hidden:
            rows.append(Row())
        rows += _block(node, width, theme, style)
    return rows


def _block(node: Node, width: int, theme: Theme, style: Style) -> list[Row]:
    token, children = node
    match token.type:
        case "paragraph_open":
            return wrap(inline_spans(children[0].token, theme, style), width)
        case "heading_open":
            heading = style | _heading_style(token.tag, theme)
            return wrap(inline_spans(children[0].token, theme, heading), width)
        case "bullet_list_open" | "ordered_list_open":
            return _list(node, width, theme, style)
        case "blockquote_open":
            quoted = _stacked(children, width - 2, theme, style | theme.style("mdQuote", italic=True))
            bar = theme.span("mdQuoteBorder", "▎ ")
            return [row.indented(bar) for row in quoted or [Row()]]
        case "table_open":
            return _table(node, width, theme, style)
        case "hr":
            return [decoration(theme.span("mdHr", "─" * width))]
        case _:
            label = token.info.strip().partition(" ")[0]
            return fenced_rows(token.content.removesuffix("\n"), width, theme, label)


def _heading_style(tag: str, theme: Theme) -> Style:
    if tag in ("h1", "h2", "h3"):
        return Style(theme.colour("mdHeading"), bold=True, underline=tag == "h1")
    return BOLD


def _table(node: Node, width: int, theme: Theme, style: Style) -> list[Row]:
    from iosm.widgets.markdown.table import table_rows

    def contents(record: Node, base: Style) -> list[Line]:
        return [inline_spans(cell.children[0].token, theme, base) for cell in record.children]

    header, *records = [record for section in node.children for record in section.children]
    table = [contents(header, style | BOLD)]
    table += [contents(record, style) for record in records]
    aligns = [str(cell.token.attrs.get("style")) for cell in header.children]
    return table_rows(table, aligns, width, theme)


def _list(node: Node, width: int, theme: Theme, style: Style) -> list[Row]:
    first = int(node.token.attrs.get("start", 1))
    digits = len(str(first + len(node.children) - 1))
    loose = any(map(_is_loose, node.children))
    rows: list[Row] = []
    for number, item in enumerate(node.children, first):
        marker = f"{number:{digits}}. "
        if node.token.tag == "ul":
            marker = _take_task(item) or "• "
        if loose and rows:
            rows.append(Row())
        top, *others = _stacked(item.children, width - len(marker), theme, style) or [Row()]
        rows.append(_led_by(theme.span("mdListBullet", marker), top))
        rows += [_led_by(Span(" " * len(marker)), row) for row in others]
    return rows


def _is_loose(item: Node) -> bool:
    return any(child.token.tag == "p" and not child.token.hidden for child in item.children)


def _led_by(lead: Span, row: Row) -> Row:
    """Put a marker or an indent before a row. At the start of a line, a copy takes it too."""
    if row.gutter or row.joiner != "\n":
        return row.indented(lead)
    source = row.source or "".join(span.text for span in row.spans)
    return Row((lead, *row.spans), source=lead.text.replace("•", "-") + source)


def _take_task(item: Node) -> str:
    """Remove a leading `[ ]` or `[x]` from the item, and return the box to show for it."""
    if not item.children or item.children[0].token.tag != "p":
        return ""
    words = item.children[0].children[0].token.children
    if not words or words[0].type != "text":
        return ""
    box = TASKS.get(words[0].content[:4], "")
    if box:
        words[0].content = words[0].content[4:]
    return box
