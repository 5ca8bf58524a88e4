"""Turns Markdown, code, images and what a renderer returns into runs of pieces.

Each function takes a `base` piece, whose gutter and background the new pieces share.
"""

from collections.abc import Sequence
from functools import partial

from iosm.agent.base.messages import Content, Image
from iosm.engine.style import PLAIN, Style
from iosm.engine.text import Span
from iosm.engine.widget import Widget
from iosm.widgets.highlight import language_of, left_open
from iosm.widgets.markdown.code import BOTTOM, SIDE, TOP, code_rows, edge_rows
from iosm.widgets.markdown.prose import prose_rows
from iosm.widgets.markdown.references import linked
from iosm.widgets.markdown.segments import TOO_LONG, Segment, segments
from iosm.widgets.transcript.picture import Picture
from iosm.widgets.transcript.pieces import (
    Chunks,
    DisplayOptions,
    Piece,
    Pieces,
    ansi_rows,
    text_rows,
)
from iosm.widgets.transcript.renderers import Renderable


def code_chunks(base: Piece, code: str, name: str) -> Pieces:
    """Highlight code of any length. `name` is a language or a path."""
    language = ""
    if code:  # until then a fence's label may be half written, and name another language
        language = language_of(name)
    piece = base._replace(text=code, layout=code_rows, arguments=(language,))
    chunks = Chunks(piece, partial(left_open, language=language))
    if len(chunks) == 1:  # a list tells its length far quicker, and a growing reply asks in each frame
        return [chunks[0]]
    return chunks


def segment_runs(segment: Segment, options: DisplayOptions, base: Piece, style: Style) -> list[Pieces]:
    """The runs for one segment of Markdown."""
    runs: list[Pieces] = []
    if segment.spaced:
        runs.append([base])
    base = base._replace(gutter=(*base.gutter, Span(" " * segment.indent)))
    if segment.label is not None:
        side = base._replace(gutter=(*base.gutter, options.theme.span("mdCodeBlockBorder", SIDE)))
        runs.append([base._replace(text=segment.label, layout=edge_rows, arguments=(TOP,))])
        runs.append(code_chunks(side, segment.text, segment.label))
        runs.append([base._replace(layout=edge_rows, arguments=(BOTTOM,))])
    elif len(segment.text) > 2 * TOO_LONG:  # one huge line, which would take too long to parse
        runs.append(Chunks(base._replace(text=segment.text, layout=text_rows, arguments=(style,))))
    else:
        arguments = style, segment.links
        runs.append([base._replace(text=segment.text, layout=prose_rows, arguments=arguments)])
    return runs


def markdown_runs(text: str, options: DisplayOptions, base: Piece, style: Style) -> list[Pieces]:
    """The runs for a whole text of Markdown."""
    runs: list[Pieces] = []
    for segment in linked(list(segments(text))):
        runs += segment_runs(segment, options, base, style)
    return runs


def image_runs(content: str | Sequence[Content], options: DisplayOptions, base: Piece) -> list[Pieces]:
    """A caption for each image in a message, and the picture too if pictures are on."""
    if isinstance(content, str):
        return []
    runs: list[Pieces] = []
    for part in content:
        if not isinstance(part, Image):
            continue
        kilobytes = len(part.data) * 3 // 4000 + 1  # base64 takes 4 characters for 3 bytes
        caption = options.theme.span("dim", f"[{part.mime_type[:40]}, {kilobytes:,} kB]")
        runs.append([base._replace(arguments=(caption,))])
        if options.image_width:
            runs.append([base._replace(widget=Picture(part, options.image_width))])
    return runs


def rendered_runs(rendered: Renderable, base: Piece) -> list[Pieces]:
    """The runs for what an extension's renderer returned."""
    if isinstance(rendered, Widget):
        return [[base._replace(widget=rendered)]]
    if not rendered:
        return []
    if isinstance(rendered, str):
        return [Chunks(base._replace(text=rendered, layout=ansi_rows, arguments=(PLAIN,)))]
    text = "".join(span.text for span in rendered)
    return [[base._replace(text=text, arguments=tuple(rendered))]]
