"""Paragraphs, headings, lists, quotes and rules."""

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from iosm.engine.style import PLAIN, Style
from iosm.engine.text import Line, Row, Span, clean, wrap
from iosm.widgets.markdown.code import decoration, fenced_rows
from iosm.widgets.markdown.inline import inline_spans
from iosm.widgets.markdown.table import table_rows
from iosm.widgets.theme import Theme

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

BOLD = Style(bold=True)
TASKS = {"[ ] ": "☐ ", "[x] ": "☑ ", "[X] ": "☑ "}


class Node(NamedTuple):
    token: "Token"
    children: "list[Node]"


def prose_rows(text: str, width: int, theme: Theme, style: Style = PLAIN) -> list[Row]:
    return _stacked(_tree(iter(_parser().parse(clean(text)))), width, theme, style)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # A link's definition may lie in another segment, so definitions stay on show as text.
    return MarkdownIt("js-default", {"maxNesting": 40}).disable("reference")


def _tree(tokens: "Iterator[Token]") -> list[Node]:
    nodes = []
    for token in tokens:
        if token.nesting < 0:
            break
        nodes.append(Node(token, _tree(tokens) if token.nesting else []))
    return nodes


def _stacked(nodes: list[Node], width: int, theme: Theme, style: Style) -> list[Row]:
    rows: list[Row] = []
    for index, node in enumerate(nodes):
        if index and not nodes[index - 1].token.hidden:
            rows.append(Row())
        rows += _rows(node, width, theme, style)
    return rows


def _rows(node: Node, width: int, theme: Theme, style: Style) -> list[Row]:
    token, children = node
    match token.type:
        case "paragraph_open":
            return wrap(inline_spans(children[0].token, theme, style), width)
        case "heading_open":
            heading = Style(theme.colour("mdHeading") if token.tag < "h4" else None, underline=token.tag == "h1")
            return wrap(inline_spans(children[0].token, theme, style | heading | BOLD), width)
        case "bullet_list_open" | "ordered_list_open":
            return _list(node, width, theme, style)
        case "blockquote_open":
            quoted = _stacked(children, width - 2, theme, style | theme.style("mdQuote", italic=True))
            return [row.indented(theme.span("mdQuoteBorder", "▎ ")) for row in quoted or [Row()]]
        case "table_open":
            records = [record.children for section in children for record in section.children]
            table: list[list[Line]] = [
                [inline_spans(cell.children[0].token, theme, style if index else style | BOLD) for cell in record]
                for index, record in enumerate(records)
            ]
            return table_rows(table, [str(cell.token.attrs.get("style")) for cell in records[0]], width, theme)
        case "hr":
            return [decoration(theme.span("mdHr", "─" * width))]
        case _:
            return fenced_rows(token.content.removesuffix("\n"), width, theme, token.info.strip().partition(" ")[0])


def _list(node: Node, width: int, theme: Theme, style: Style) -> list[Row]:
    first = int(node.token.attrs.get("start", 1))
    digits = len(str(first + len(node.children) - 1))
    loose = any(child.token.tag == "p" and not child.token.hidden for item in node.children for child in item.children)
    rows: list[Row] = []
    for number, item in enumerate(node.children, first):
        written = f"{number:{digits}}. " if node.token.tag == "ol" else "- "
        marker = (_take_task(item) if written == "- " else "") or written.replace("-", "•")
        if loose and rows:
            rows.append(Row())
        for index, row in enumerate(_stacked(item.children, width - len(marker), theme, style) or [Row()]):
            lead = Span(" " * len(marker)) if index else theme.span("mdListBullet", marker)
            if row.gutter or row.joiner != "\n":
                rows.append(row.indented(lead))
            else:  # markers and nesting are part of what a copy takes
                source = row.source or "".join(span.text for span in row.spans)
                rows.append(Row((lead, *row.spans), source=lead.text.replace("•", "-") + source))
    return rows


def _take_task(item: Node) -> str:
    """Remove a leading `[ ]` or `[x]` from the item, and return the box to show for it."""
    if item.children and item.children[0].token.tag == "p":
        words = item.children[0].children[0].token.children
        if words and words[0].type == "text" and (box := TASKS.get(words[0].content[:4])):
            words[0].content = words[0].content[4:]
            return box
    return ""
