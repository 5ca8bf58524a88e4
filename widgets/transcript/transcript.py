"""The scrolling view of the conversation, with its keys and its mouse."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal

from iosm.engine.input import Event, Key, Mouse, Paste
from iosm.engine.style import Style
from iosm.engine.surface import Surface
from iosm.engine.text import text_width
from iosm.engine.widget import Frame, Widget
from iosm.widgets.keymap import Keymap
from iosm.widgets.markdown.segments import segments
from iosm.widgets.theme import Theme
from iosm.widgets.transcript.blocks import Prompt, Prose
from iosm.widgets.transcript.layout import Excerpt, Layout, Place
from iosm.widgets.transcript.libraries import JustLoaded, Libraries
from iosm.widgets.transcript.pieces import Block, DisplayOptions
from iosm.widgets.transcript.scrollbar import drag_scrollbar, paint_scrollbar
from iosm.widgets.transcript.search import SearchBar
from iosm.widgets.transcript.selection import Selection
from iosm.widgets.transcript.tool_block import ToolBlock
from iosm.widgets.transcript.viewport import Viewport, Visible, last_rows, rows_scrolled

FOLDS = {"expanded", "show_thinking"}
SETTINGS = FOLDS | {"scrollbar", "show_images", "image_width"}
REVERSE = Style(reverse=True)


class Transcript(Widget):
    """Paints the blocks in view. Setting one of the attributes below takes effect at once."""

    expanded = False
    show_thinking = True
    copy_on_select = True
    wheel_lines = 3
    scrollbar: Literal["auto", "always", "hidden"] = "auto"  # "auto" shows it away from the end
    show_images = True
    image_width = 60
    may_lag = False  # by a frame for each slow library that new text needs, so that no key waits for them all

    def __init__(self, theme: Theme, keymap: Keymap, copy: Callable[[str], None]) -> None:
        self._theme = theme
        self._keymap = keymap
        self._copy = copy
        self.blocks: list[Block] = []
        # Running commands, each with the time of the first frame that showed it.
        self.timed: dict[ToolBlock, float | None] = {}
        self.layout = Layout(self.blocks, self.options(), 80)
        self._viewport = Viewport(self.layout)
        self._libraries = Libraries()
        self._area = Surface(0, 0).rect
        self._shown: list[Excerpt] = []  # in the last painting
        self._search: SearchBar | None = None
        self._selection: Selection | None = None
        self._grip: Selection | Literal["scrollbar"] | None = None  # where the button went down
        self._unseen = False  # there is new output below the view

    def __setattr__(self, name: str, value: object) -> None:
        refolds = name in FOLDS and value != getattr(self, name)
        super().__setattr__(name, value)
        if refolds:
            self._selection = None
            self._viewport.refold(self.options())
        if name in SETTINGS:
            self.invalidate()

    @property
    def searching(self) -> bool:
        """Whether the search bar is open, and so takes the keys."""
        return self._search is not None

    def options(self) -> DisplayOptions:
        """How blocks are to be shown now."""
        return DisplayOptions(
            theme=self._theme,
            theme_version=self._theme.version,
            expanded=self.expanded,
            show_thinking=self.show_thinking,
            image_width=self.image_width if self.show_images else 0,
            expand_key=self._keymap.hint("app.tools.expand"),
            thinking_key=self._keymap.hint("app.thinking.toggle"),
        )

    def clear(self) -> None:
        """Remove every block."""
        self.blocks.clear()
        self.timed.clear()
        self.layout.forget()
        self._search = self._selection = self._grip = None
        self._shown = []
        self.follow()

    def blank_copy(self) -> "Transcript":
        return Transcript(self._theme, self._keymap, self._copy)

    def insert(self, at: int, blocks: Sequence[Block]) -> None:
        """Put blocks before the one at that index. The reader keeps their place."""
        self.blocks[at:at] = blocks
        anchor = self._viewport.anchor
        if anchor is not None and anchor.block >= at:
            self._viewport.anchor = anchor._replace(block=anchor.block + len(blocks))
        self._selection = self._grip = None
        self._shown = []
        if self._search:
            self._search.follow_insertion(len(blocks))
        self.invalidate()

    def changed(self) -> None:
        """Note that a block was added, or has new content."""
        self._unseen = True
        self.invalidate()

    def follow(self) -> None:
        """Go to the end, and stay there as the conversation grows."""
        self._viewport.anchor = None
        self.invalidate()

    def copy_selection(self) -> bool:
        """Copy what is selected and let go of it. False if nothing was."""
        copied = self._copy_selected()
        self._selection = None
        self.invalidate()
        return copied

    def current_message(self) -> str | None:
        """The source of the last reply, or of the top block in view if the reader has scrolled."""
        found: Iterator[Block]
        if self._viewport.anchor is None:
            found = (block for block in reversed(self.blocks) if type(block) is Prose)
        else:
            found = iter(self.blocks[self._viewport.top().block :])
        return next((block.text for block in found if block.text.strip()), None)

    def code_blocks(self) -> list[tuple[str, str]]:
        """The label and the code of each fenced block in the current message."""
        parts = segments(self.current_message() or "")
        return [(part.label, part.text) for part in parts if part.label is not None]

    def paint(self, surface: Surface, frame: Frame) -> None:
        if self._search:
            frame.paint(self._search, surface.view(0, surface.height - 1, surface.width, 1))
            surface = surface.view(0, 0, surface.width, surface.height - 1)
        if not surface.height:
            return
        self._viewport.height = surface.height
        self.layout.frame = frame
        self.layout.use(self.options(), max(1, surface.width - 1))
        self._count_seconds(frame)
        shown, below = self._visible(surface, frame)
        if surface.rect == self._area:
            frame.scrolled(surface, rows_scrolled(self._shown, shown))
        self._area, self._shown = surface.rect, shown
        self._paint_excerpts(shown, surface, frame)
        if not below:
            self._unseen = False
        if self._unseen and surface.height > 2:
            self._paint_new_output_hint(surface)
        wants_bar = self.scrollbar == "always" or (self.scrollbar == "auto" and below)
        if wants_bar and shown and surface.width > 1:
            column = surface.view(surface.width - 1, 0, 1, surface.height)
            paint_scrollbar(column, self.layout, shown, below=below)

    def handle(self, event: Event) -> bool:
        if isinstance(event, Mouse):
            return self._mouse(event.in_layer())
        if self._search and isinstance(event, Key | Paste):
            return self._search_input(self._search, event)
        action = self._keymap.action(event, "tui.altScreen")
        if action == "search":
            self._search = SearchBar(self._theme, self._keymap, self._viewport)
            return True
        return self._move(action)

    def _visible(self, surface: Surface, frame: Frame) -> Visible:
        """What is in view. While a library loads, that is what was in view before."""
        # A scrollbar could not be drawn for blocks that have since gone.
        has_no_bar = self._viewport.anchor is None and self.scrollbar != "always"
        if self.may_lag and has_no_bar and surface.width == self._area.width:
            self.layout.before_layout = self._libraries.load_for
        try:
            return self._viewport.visible()
        except JustLoaded:
            frame.again()
            return Visible(last_rows(self._shown, surface.height), more_below=False)
        finally:
            self.layout.before_layout = None

    def _count_seconds(self, frame: Frame) -> None:
        """Update the time beside each running command, and ask for the frame of its next second."""
        for block, started in self.timed.items():
            if started is None:
                started = self.timed[block] = frame.time
            seconds = int(frame.time - started + 0.001)
            if seconds != block.seconds:
                block.seconds = seconds
                block.version += 1
            frame.again(started + seconds + 1 - frame.time)

    def _paint_excerpts(self, shown: list[Excerpt], surface: Surface, frame: Frame) -> None:
        page = surface.cells[:, :, : self.layout.width]
        y = 0
        for excerpt in shown:
            laid_out, rows = excerpt.laid_out, excerpt.rows
            page[:, y : y + len(rows)] = laid_out.painted.cells[:, rows.start : rows.stop]
            if laid_out.piece.widget or self._search or self._selection:
                self._paint_over(excerpt, surface.view(0, y, self.layout.width, len(rows)), frame)
            y += len(rows)

    def _paint_over(self, excerpt: Excerpt, area: Surface, frame: Frame) -> None:
        """Add what is not kept with a piece's rows: its widget, or the marks of a search and a selection."""
        widget = excerpt.laid_out.piece.widget
        if widget:
            _paint_widget(widget, excerpt, area, frame)
            return
        if self._search:
            self._mark_matches(self._search, excerpt, area)
        if self._selection:
            offsets = self._selection.offsets(excerpt)
            if offsets:
                _mark(excerpt, area, *offsets, REVERSE)

    def _mark_matches(self, search: SearchBar, excerpt: Excerpt, area: Surface) -> None:
        style = self._theme.style("searchMatchText", bg="searchMatchBg")._replace(underline=True)
        for start, end in search.matches(excerpt.laid_out):
            if search.current == Place(excerpt.block, excerpt.piece, start):
                _mark(excerpt, area, start, end, style | REVERSE)
            else:
                _mark(excerpt, area, start, end, style)

    def _paint_new_output_hint(self, surface: Surface) -> None:
        hint = f" ↓ New output ({self._keymap.hint('tui.altScreen.bottom')}) "
        style = self._theme.style("accent", bg="selectedBg", bold=True)
        surface.text(max(0, surface.width - 2 - text_width(hint)), surface.height - 1, hint, style)

    def _move(self, action: str | None) -> bool:
        """Run a `tui.altScreen` action that scrolls. False if it is not one."""
        viewport = self._viewport
        page, half = max(1, viewport.height - 2), max(1, viewport.height // 2)
        steps = {
            "pageUp": -page,
            "pageDown": page,
            "halfPageUp": -half,
            "halfPageDown": half,
            "lineUp": -1,
            "lineDown": 1,
        }
        if action in steps:
            viewport.scroll(steps[action])
        elif action == "top":
            viewport.go(Place(0))
        elif action == "bottom":
            self.follow()
        elif action == "previousPrompt":
            viewport.go(self._previous_prompt())
        elif action == "nextPrompt":
            viewport.go(self._next_prompt())
        else:
            return False
        return True

    def _previous_prompt(self) -> Place:
        top = self._viewport.top()
        for index in range(top.block, 0, -1):
            if Place(index) < top and isinstance(self.blocks[index], Prompt):
                return Place(index)
        return Place(0)

    def _next_prompt(self) -> Place:
        for index in range(self._viewport.top().block + 1, len(self.blocks)):
            if isinstance(self.blocks[index], Prompt):
                return Place(index)
        return Place(len(self.blocks))

    def _search_input(self, search: SearchBar, event: Event) -> bool:
        action = self._keymap.action(event, "tui.altScreen")
        if action == "searchClose":
            self._search = None
            if self._viewport.anchor is not None:
                self._viewport.go(self._viewport.anchor)
        elif action in ("search", "searchNext"):
            search.step(1)
        elif action == "searchPrevious":
            search.step(-1)
        elif not self._move(action):
            used = search.field.handle(event)
            search.update()
            return used
        return True

    def _mouse(self, mouse: Mouse) -> bool:
        wheel = {"wheel_up": -self.wheel_lines, "wheel_down": self.wheel_lines}
        if mouse.action in wheel:
            self._viewport.scroll(wheel[mouse.action])
            return True
        x, y = mouse.x - self._area.x, mouse.y - self._area.y
        if mouse.action == "press":
            self._selection = self._grip = None
            if mouse.button == 0 and self._area.contains(mouse.x, mouse.y):
                self._take_grip(x, y)
        if self._grip is None:
            return False
        if mouse.action == "release":
            if self._grip != "scrollbar" and self.copy_on_select:
                self._copy_selected()
            self._grip = None
        elif self._grip == "scrollbar":
            drag_scrollbar(self._viewport, y)
        elif mouse.action == "drag":
            self._select_to(self._grip, x, y)
        return True

    def _take_grip(self, x: int, y: int) -> None:
        shown = self._viewport.visible().excerpts
        if not shown:
            return
        if x == self._area.width - 1 and self.scrollbar != "hidden":
            self._grip = "scrollbar"
        else:
            self._grip = Selection.at(shown, x, y)

    def _select_to(self, grip: Selection, x: int, y: int) -> None:
        """Extend the selection to the pointer, and scroll if that is at an edge."""
        if y <= 0:
            self._viewport.scroll(-1)
        elif y >= self._viewport.height:
            self._viewport.scroll(1)
        shown = self._viewport.visible().excerpts
        if shown:
            self._selection = grip.through(Selection.at(shown, x, y))

    def _copy_selected(self) -> bool:
        if self._selection is None:
            return False
        text = self._selection.text(self.layout)
        if text:
            self._copy(text)
        return bool(text)


def _paint_widget(widget: Widget, excerpt: Excerpt, area: Surface, frame: Frame) -> None:
    """Paint a piece's widget. One that the edge of the view cuts is painted aside, and copied."""
    laid_out, rows = excerpt.laid_out, excerpt.rows
    width, height = max(1, laid_out.width - laid_out.indent - 1), len(laid_out.rows)
    if len(rows) == height:
        frame.paint(widget, area.view(laid_out.indent, 0, width, height))
        return
    pictures = len(frame.pictures)
    frame.paint(widget, laid_out.painted.view(laid_out.indent, 0, width, height))
    del frame.pictures[pictures:]  # a picture that is cut stays in half blocks
    area.cells[:] = laid_out.painted.cells[:, rows.start : rows.stop]


def _mark(excerpt: Excerpt, area: Surface, start: int, end: int, style: Style) -> None:
    """Restyle the characters between two offsets of a piece."""
    laid_out, rows = excerpt.laid_out, excerpt.rows
    first = max(rows.start, laid_out.row_at(start))
    last = min(rows.stop - 1, laid_out.row_at(end))
    for row in range(first, last + 1):
        left, right = laid_out.columns(row, start, end)
        area.view(left, row - rows.start, right - left, 1).restyle(style)
