"""The block for a tool call or a `!` command: one line, with its output underneath."""

import weakref
from typing import Any, Literal

from iosm.agent.base.messages import Image, ToolResultMessage, text_of
from iosm.agent.tools.tool import ToolResult
from iosm.engine.text import Row, Span, truncate, wrap
from iosm.widgets.controls import controls_shown
from iosm.widgets.figures import duration
from iosm.widgets.theme import Theme
from iosm.widgets.transcript.arguments import parse_partial, shortened, summarise
from iosm.widgets.transcript.folding import Look, fold_rows, subjects, summary
from iosm.widgets.transcript.pieces import (
    MARGIN,
    Block,
    Chunks,
    DisplayOptions,
    Piece,
    Pieces,
    ansi_rows,
    last_writing,
)
from iosm.widgets.transcript.renderers import Renderable, Renderers, RenderState
from iosm.widgets.transcript.runs import code_chunks, image_runs, rendered_runs

State = Literal["waiting", "running", "done", "failed"]
BodyKind = Literal["output", "code", "diff", "shell"]

# The mark, its colour and the background. Marks differ in shape too, for a terminal with no colour.
MARKS = {
    "waiting": ("○ ", "dim", "toolPendingBg"),
    "running": ("○ ", "accent", "toolPendingBg"),
    "done": ("● ", "success", "toolSuccessBg"),
    "failed": ("✗ ", "error", "toolErrorBg"),
}
PREVIEW_LINES = {"output": 5, "code": 5, "diff": 24, "shell": 20}
MAX_PREVIEW_LINE = 500
MAX_TITLE = 4000
DIFF_CHUNK = 2048  # larger, so that a removed line is seldom parted from the one that replaces it


def title_rows(
    text: str,
    width: int,
    theme: Theme,
    suffix: Span,
    whole: bool,
    *title: Span,
) -> list[Row]:
    """Lay out a call's title: `whole`, or cut to one row that still has room for the suffix."""
    if whole:
        return wrap((*title, suffix), width)
    return [Row((*truncate(title, max(1, width - len(suffix.text))), suffix))]


def preview(text: str, count: int, *, tail: bool) -> tuple[str, int]:
    """The first or last few lines, each cut short, and the number of those left out."""
    hidden = text.count("\n") + 1 - count
    if hidden <= 1:  # saying so would take as much room as showing it
        lines, hidden = text.split("\n"), 0
    elif tail:
        lines = text.rsplit("\n", count)[1:]
    else:
        lines = text.split("\n", count)[:-1]
    return "\n".join(shortened(last_writing(line), MAX_PREVIEW_LINE) for line in lines), hidden


class ToolBlock(Block):
    """A call and its result. With no renderers, it is a `!` command."""

    state: State = "waiting"
    result: ToolResult | ToolResultMessage | None = None
    seconds = 0  # how long it has run
    note = ""
    fold: "Fold | None" = None
    _json = ""  # the arguments while they stream

    def __init__(self, name: str, arguments: dict[str, Any], renderers: Renderers | None) -> None:
        self.name = name
        self.arguments = arguments
        self._renderers = renderers

    @property
    def text(self) -> str:  # type: ignore[override]
        main, _ = summarise(self.name, self.arguments)
        _, body = self._body()
        return f"{self.name} {main}\n{body}"

    def append(self, arguments: str) -> None:
        """Add JSON of the arguments that has just streamed in."""
        self._json += arguments
        self.version += 1

    def settle(self, arguments: dict[str, Any]) -> None:
        """Replace what has streamed with the whole arguments."""
        self.arguments, self._json = arguments, ""
        self.version += 1

    def report(self, state: State, result: ToolResult | ToolResultMessage | None) -> None:
        """Set how the call is going, and what it has returned so far."""
        self.state, self.result = state, result
        self.version += 1
        if self.fold:
            self.fold.changed()

    def runs(self, options: DisplayOptions) -> list[Pieces]:
        if self.fold and not options.expanded:
            folded = self.fold.folded(options)
            if self in folded:
                return self.fold.runs(options) if self is folded[0] else []
        if self._json:
            self.arguments = parse_partial(self._json) or self.arguments
        theme = options.theme
        mark, role, fill = MARKS[self.state]
        background = options.background(fill)
        head = Piece(lead=(theme.span(role, mark),), background=background)
        base = Piece(gutter=(*MARGIN, theme.span("borderMuted", "│ ")), background=background)
        call, output = self._rendered(options)

        runs: list[Pieces]
        if call is None:
            runs = [[self._title(options, head)]]
        else:
            runs = rendered_runs(call, head)
        if output is not None:
            runs += rendered_runs(output, base)
        elif self.result:
            runs += self._output(options, base)
            runs += image_runs(self.result.content, options, base)
        elif call is None:  # a preview of arguments is part of the call
            runs += self._output(options, base)
        return runs

    def can_fold(self, options: DisplayOptions) -> bool:
        """Whether it has nothing that must be seen: no failure, no picture, and no look of its own."""
        if self.state == "failed" or (self.result and any(isinstance(part, Image) for part in self.result.content)):
            return False
        return self._rendered(options) == (None, None)

    def _rendered(self, options: DisplayOptions) -> tuple[Renderable, Renderable]:
        """What an extension's renderers make of the call and of its result."""
        if not self._renderers:
            return None, None
        running = self.state in ("waiting", "running")
        state = RenderState(options.theme, options.expanded, running, self.arguments)
        call = self._renderers.call(self.name, state)
        if not self.result:
            return call, None
        saved = self.result
        result = ToolResult(saved.content, saved.details, saved.is_error, saved.usage)
        return call, self._renderers.result(self.name, result, state)

    def _title(self, options: DisplayOptions, head: Piece) -> Piece:
        theme = options.theme
        main, others = summarise(self.name, self.arguments)
        if not options.expanded and "\n" in main.strip():
            main = main.strip().partition("\n")[0] + " …"
        main, others = controls_shown(shortened(main, MAX_TITLE)), controls_shown(others)
        role = "toolTitle" if self._renderers else "bashMode"
        title = [theme.span(role, self.name, bold=True)]
        if main:
            title.append(theme.span("accent", f" {main}"))
        if others:
            title.append(theme.span("dim", f" {others}"))
        suffix = ""
        if self.seconds:
            suffix += f"  {duration(self.seconds)}"
        if self.note:
            suffix += f"  {self.note}"
        arguments = theme.span("dim", suffix), options.expanded, *title
        return head._replace(text=f"{self.name} {main}", layout=title_rows, arguments=arguments)

    def _body(self) -> tuple[BodyKind, str]:
        """The kind of thing to show under the title, and its text."""
        output, diff = "", None
        if self.result:
            output = text_of(self.result.content)
            if isinstance(self.result.details, dict):
                diff = self.result.details.get("diff")
        if self._renderers is None:
            return "shell", output
        if self.state == "failed":
            return "output", output
        content = self.arguments.get("content")
        if self.name == "write" and isinstance(content, str) and not diff:
            return "code", controls_shown(content)
        if isinstance(diff, str):
            return "diff", diff or output
        if self.name == "read":
            return "code", output
        return "output", output

    def _output(self, options: DisplayOptions, base: Piece) -> list[Pieces]:
        kind, text = self._body()
        text = text.rstrip()
        if not text:
            return []
        theme, failed = options.theme, self.state == "failed"
        tail = kind == "shell" or self.name == "bash" or bool(self._json)
        hidden = 0
        if not options.expanded:
            text, hidden = preview(text, PREVIEW_LINES[kind], tail=tail)
        clipped = not options.expanded and kind != "diff" and not failed
        body = base._replace(text=text, clipped=clipped)
        chunks: Pieces
        if kind == "diff":
            from iosm.widgets.diff import diff_rows

            chunks = Chunks(body._replace(layout=diff_rows), size=DIFF_CHUNK)
        elif kind == "code":
            chunks = code_chunks(body, text, str(self.arguments.get("path", "")))
        else:
            role = "error" if failed and not tail else "toolOutput"
            chunks = Chunks(body._replace(layout=ansi_rows, arguments=(theme.style(role),)))
        if not hidden:
            return [chunks]
        note = theme.span("dim", f"… {hidden:,} more lines ({options.expand_key})")
        more = [base._replace(arguments=(note,))]
        if tail:
            return [more, chunks]
        return [chunks, more]


class Fold:
    """Reads and searches in a row. The first of them shows one line for them all."""

    def __init__(self) -> None:
        self.looks: dict[ToolBlock, Look] = {}
        self._folded: tuple[DisplayOptions, list[ToolBlock]] | None = None

    def add(self, block: ToolBlock, look: Look) -> None:
        self.looks[block] = look
        # Its conversation keeps it alive. A cycle would never be freed, as the collector is kept
        # away from a long session's blocks.
        block.fold = weakref.proxy(self)
        self.changed()

    def remove(self, block: ToolBlock) -> None:
        del self.looks[block]
        self.changed()

    def forget(self) -> None:
        """Work out anew which blocks fold, as after the renderers have changed."""
        self._folded = None

    def changed(self) -> None:
        """Have each block cut again, since any of them may have become the first."""
        self.forget()
        for block in self.looks:
            block.version += 1

    def folded(self, options: DisplayOptions) -> list[ToolBlock]:
        """The blocks that the line stands for. One alone shows as itself."""
        if self._folded is None or self._folded[0] != options:
            self._folded = options, [block for block in self.looks if block.can_fold(options)]
        _, blocks = self._folded
        if len(blocks) < 2:
            return []
        return blocks

    def runs(self, options: DisplayOptions) -> list[Pieces]:
        theme, blocks = options.theme, self.folded(options)
        looks = [self.looks[block] for block in blocks]
        is_done = all(block.state == "done" for block in blocks)
        mark, role, fill = MARKS["done" if is_done else "running"]
        spans = (
            theme.span("toolTitle", summary(looks), bold=True),
            theme.span("muted", f"  {subjects(looks)}"),
            theme.span("dim", f" ({options.expand_key})"),
        )
        lead = (theme.span(role, mark),)
        return [[Piece(layout=fold_rows, arguments=spans, lead=lead, background=options.background(fill))]]
