"""The blocks for prompts, replies, thinking, summaries, notices and extensions' messages."""

from collections.abc import Sequence

from iosm.agent.base.messages import Content, CustomMessage, text_of
from iosm.engine.style import Style
from iosm.engine.text import Span
from iosm.engine.widget import Widget
from iosm.widgets.markdown.references import defines_link, linked
from iosm.widgets.markdown.segments import Segment, segments
from iosm.widgets.transcript.pieces import (
    BLANK,
    Block,
    Chunks,
    DisplayOptions,
    Piece,
    Pieces,
    text_rows,
)
from iosm.widgets.transcript.renderers import Renderers, RenderState
from iosm.widgets.transcript.runs import image_runs, markdown_runs, rendered_runs, segment_runs

NOTICE_MARKS = {"info": ("muted", "· "), "warning": ("warning", "! "), "error": ("error", "✗ ")}


class HeaderBlock(Block):
    """The widget that the transcript opens with."""

    def __init__(self, widget: Widget) -> None:
        self._widget = widget

    def runs(self, options: DisplayOptions) -> list[Pieces]:
        return [[Piece(gutter=(), widget=self._widget)]]


class Prompt(Block):
    """What the user sent, as it was typed."""

    def __init__(self, content: str | list[Content]) -> None:
        self.text = text_of(content)
        self._content = content

    def runs(self, options: DisplayOptions) -> list[Pieces]:
        base = Piece(background=options.background("userMessageBg"))
        text = base._replace(
            text=self.text.rstrip(),
            layout=text_rows,
            arguments=(options.theme.style("userMessageText"),),
            lead=(options.theme.span("accent", "› ", bold=True),),
        )
        return [Chunks(text), *image_runs(self._content, options, base)]


class GrowingMarkdown:
    """The runs of a text that is still arriving. Only its last two segments are cut again."""

    def __init__(self, options: DisplayOptions, style: Style) -> None:
        self.options = options
        self._style = style
        self._segments: list[Segment] = []
        self._linked: Sequence[Segment] | None = None  # the same, once a link has been defined
        self._runs: list[Pieces] = []
        self._first_runs: list[int] = []  # where each segment's runs begin

    def runs(self, text: str) -> list[Pieces]:
        """The runs for `text`, which must start with the text of the last call."""
        settled = max(0, len(self._segments) - 2)
        resume = None
        if settled:
            resume = self._segments[settled]
        fresh = list(segments(text, resume))
        unchanged = _shared_length(fresh, self._segments[settled:])
        settled, fresh = settled + unchanged, fresh[unchanged:]
        self._segments[settled:] = fresh
        if self._linked is not None or any(map(defines_link, fresh)):
            # A definition can change any segment before it.
            shown = list(linked(self._segments))
            settled = _shared_length(shown, self._linked or ())
            self._linked, fresh = shown, shown[settled:]
        if settled < len(self._first_runs):
            del self._runs[self._first_runs[settled] :]
            del self._first_runs[settled:]
        for segment in fresh:
            self._first_runs.append(len(self._runs))
            self._runs += segment_runs(segment, self.options, BLANK, self._style)
        return self._runs


def _shared_length(one: Sequence[Segment], other: Sequence[Segment]) -> int:
    for index, (ours, theirs) in enumerate(zip(one, other, strict=False)):
        if ours != theirs:
            return index
    return min(len(one), len(other))


class Prose(Block):
    """A reply's Markdown."""

    _growing: GrowingMarkdown | None = None

    def __init__(self, text: str = "") -> None:
        self.text = text

    def append(self, text: str) -> None:
        """Add text that has just streamed in."""
        self.text += text
        self.version += 1

    def style(self, options: DisplayOptions) -> Style:
        """The style of its plain words."""
        return options.theme.style("text")

    def runs(self, options: DisplayOptions) -> list[Pieces]:
        if not self.version:  # it came whole, so nothing is kept for next time
            return markdown_runs(self.text, options, BLANK, self.style(options))
        if self._growing is None or self._growing.options != options:
            self._growing = GrowingMarkdown(options, self.style(options))
        return self._growing.runs(self.text)


class Thought(Prose):
    """The model's thinking, which can be folded to its title."""

    def style(self, options: DisplayOptions) -> Style:
        return options.theme.style("thinkingText", italic=True)

    def runs(self, options: DisplayOptions) -> list[Pieces]:
        if not self.text or self.text.isspace():
            return []
        lead = (options.theme.span("thinkingText", "∴ "),)
        title = Span("Thinking", self.style(options))
        if options.show_thinking:
            return [[Piece(arguments=(title,), lead=lead)], *super().runs(options)]
        hint = options.theme.span("dim", f" … ({options.thinking_key})")
        return [[Piece(arguments=(title, hint), lead=lead)]]


class Notice(Block):
    """A few words from iosm itself."""

    def __init__(self, text: str, level: str) -> None:
        self.text = text
        self._level = level

    def runs(self, options: DisplayOptions) -> list[Pieces]:
        role, mark = NOTICE_MARKS[self._level]
        style = options.theme.style(role)
        return [Chunks(Piece(self.text, text_rows, (style,), lead=(Span(mark, style),)))]


class Summary(Block):
    """What a compaction or another branch came to. It shows in full only when expanded."""

    def __init__(self, label: str, text: str) -> None:
        self.text = text
        self._label = label

    def runs(self, options: DisplayOptions) -> list[Pieces]:
        if options.expanded:
            return _labelled(self._label, options, text=self.text)
        return _labelled(self._label, options, hint=f" … ({options.expand_key})")


class ExtensionMessage(Block):
    """A message of an extension's own type, as its renderer draws it if it has one."""

    def __init__(self, message: CustomMessage, renderers: Renderers) -> None:
        self.text = text_of(message.content)
        self._message = message
        self._renderers = renderers

    def runs(self, options: DisplayOptions) -> list[Pieces]:
        message = self._message
        rendered = self._renderers.message(message, RenderState(options.theme, options.expanded))
        if rendered is not None:
            return rendered_runs(rendered, BLANK)
        base = Piece(background=options.background("customMessageBg"))
        images = image_runs(message.content, options, base)
        return [*_labelled(message.custom_type, options, text=self.text), *images]


def _labelled(label: str, options: DisplayOptions, *, hint: str = "", text: str = "") -> list[Pieces]:
    theme = options.theme
    base = Piece(background=options.background("customMessageBg"))
    heading = base._replace(
        arguments=(theme.span("customMessageLabel", label, bold=True), theme.span("dim", hint)),
        lead=(theme.span("customMessageLabel", "◆ "),),
    )
    return [[heading], *markdown_runs(text, options, base, theme.style("customMessageText"))]
