"""One live session on the full screen: its transcript, editor and status."""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import anyio

from iosm.agent import events
from iosm.agent.base import known_settings
from iosm.agent.base.errors import UserError
from iosm.agent.base.messages import UserMessage, text_of
from iosm.agent.base.pacing import keep_if_many
from iosm.agent.base.registry import Undo
from iosm.agent.commands.actions import Action
from iosm.agent.run.model_choice import refresh_models
from iosm.agent.run.runtime import RESTING
from iosm.agent.session.entries import MessageEntry
from iosm.agent.session.unsent import unsent_texts
from iosm.api.client import Client, Placement, Question, StatusLevel
from iosm.engine import Event, Focus, Key, Overlay, OverlayOptions, Widget
from iosm.host.live import LiveSession
from iosm.modes.headless import Prompt
from iosm.modes.tui.composer import Composer
from iosm.modes.tui.configuration import apply_display_settings, bind_keys
from iosm.modes.tui.display import Display
from iosm.modes.tui.errands import Errands
from iosm.modes.tui.feed import Feed
from iosm.modes.tui.keys import Keys
from iosm.modes.tui.status import Status
from iosm.modes.tui.themes import Themes
from iosm.widgets.chat import Chat
from iosm.widgets.editor.editor import Editor
from iosm.widgets.keymap import Keymap
from iosm.widgets.label import Label
from iosm.widgets.theme import Theme

if TYPE_CHECKING:
    from iosm.agent.approval.approval import Approval, Decision

START_STEPS = 40  # turns of the event loop
REST_SECONDS = 0.1
WATCH_POLL_SECONDS = 0.25
ENTRIES_FOR_NAME = 20  # among which a session's first message is looked for
MAX_NAME = 60  # characters


class Pane(Client):
    """The client that draws a live session. It builds the parts, and hands events among them.

    `ended` is set once the screen closes. `leave` is called when the session asks for that, and
    `describe_tabs` says what all the tabs are doing, if there are others. `panes` are all the screen's.
    """

    has_ui = True
    has_screen = True
    parent = None  # as a tab, it belongs to no other

    def __init__(
        self,
        live: LiveSession,
        display: Display,
        ended: anyio.Event,
        leave: "Callable[[Pane], None]",
        describe_tabs: Callable[[], str | None],
        panes: "Sequence[Pane]",
    ) -> None:
        self.live = live
        self.agent = live.agent
        self.display = display
        self.theme = display.theme
        self.keymap = display.keymap
        self.last_words: list[str] = []  # said after the screen had closed
        self._ended = ended
        self._leave = leave
        self._describe_tabs = describe_tabs
        self._panes = panes
        self._listeners: list[Callable[[Event], Event | None]] = []
        self._in_view = True
        self._has_unseen_end = False  # a run ended while the tab was out of view
        self._started = anyio.Event()
        self._early: list[events.AgentEvent] | None = []  # notices from before `show_session`
        self._theme_problem = ""
        self._directory = live.project.cwd

        self.chat = Chat(self.theme, self.keymap, self.copy)
        self.chat.transcript.may_lag = display.console.draws_by_itself
        self.errands = Errands(self.agent, self._tidy_soon)
        self.themes = Themes(self.agent, display)
        self.feed = Feed(live.extensions, self.chat.transcript, display)
        self.status = Status(self.agent, live.clients, self.chat, display)
        self.composer = Composer(live.services, self.chat, self.errands, self._started)
        self.keys = Keys(live.services, self.chat, display, self.composer, self.errands, self._run_action)

    def show_session(self) -> None:
        """Fill the pane, once the extensions have loaded. The session may be in mid-run."""
        self._load()
        early, self._early = self._early or [], None
        for event in early:
            self.hear(event)
        if self.live.has_started:
            self._started.set()
        self.reloaded()

    def start(self, prompts: Sequence[Prompt] = (), *, resume: bool = False) -> None:
        """Start a new live session in the background, and send it its first prompts."""
        self.errands.spawn_unasked(partial(refresh_models, self.agent))
        self.errands.spawn(partial(self._start, prompts, resume))

    async def until_started(self) -> None:
        """Let the extensions start as far as they can without waiting, so that the first frame has their statuses."""
        for _ in range(START_STEPS):
            if not self._started.is_set():
                await anyio.lowlevel.checkpoint()
        self.status.update()

    def work_under_way(self) -> list[str]:
        """What would be cut short if the session closed now."""
        work = self.live.services.at_work.names()
        if self.agent.runner.busy or self.agent.shells:
            work.insert(0, "the run")
        elif self.live.clients.waiting:
            work.insert(0, "an open question")
        return work

    def keep_draft(self) -> None:
        """Put the draft in the history, if there is no session to keep it in."""
        if not self.agent.session.messages():
            self.composer.remember(self.get_editor_text())

    # As a tab

    @property
    def name(self) -> str:
        project, session = self.agent.project, self.agent.session
        if session.name:
            return session.name
        if project.worktree:
            return project.worktree.name
        for entry in islice(session.entries, ENTRIES_FOR_NAME):
            if isinstance(entry, MessageEntry) and isinstance(entry.message, UserMessage):
                return " ".join(text_of(entry.message.content)[:MAX_NAME].split())
        return project.cwd.name

    @property
    def state(self) -> str:
        if self.live.clients.waiting:
            return "waiting"
        if self.agent.activity not in RESTING:
            return "working"
        if self.agent.activity == "failed":
            return "failed"
        if self._has_unseen_end:
            return "done"
        return "idle"

    def other_tab_with(self, session_path: str | None) -> "Pane | None":
        """The other tab that has a saved session open, if one has."""
        for pane in self._panes:
            path = pane.agent.session.path
            if pane is not self and path and session_path and path.resolve() == Path(session_path).resolve():
                return pane
        return None

    def set_in_view(self, in_view: bool) -> None:
        self._in_view = in_view
        self._has_unseen_end &= not in_view
        self.feed.set_in_view(in_view)

    def is_bound(self, key: Key) -> bool:
        return self.keys.is_bound(key)

    def intercept(self, event: Event) -> Event | None:
        passed = self.keys.intercept(event)
        for listener in list(self._listeners):
            if passed is not None:
                passed = listener(passed)
        return passed

    def handle(self, event: Event) -> bool:
        """Take input that no overlay wants."""
        if isinstance(event, Focus):
            self.status.changed()  # the git branch may have changed while the user was elsewhere
            return True
        return self.keys.handle(event)

    def flash(self, text: str) -> None:
        """Show a few words above the editor, for a moment."""
        self.chat.activity.flash(text)

    async def _start(self, prompts: Sequence[Prompt], resume: bool) -> None:
        await self.live.start()
        self._started.set()
        self._tell_theme_problem()
        if resume:
            await self.agent.commands.run_action("switch_session")
        if prompts and not self.agent.model:
            await refresh_models(self.agent)
        for prompt in prompts:
            await self.composer.send(prompt, "followUp")

    def _load(self) -> None:
        self.feed.load(self.live.snapshot())
        draft = self.chat.editor.text
        self.composer.restore([text for text in unsent_texts(self.agent.session) if text not in draft])

    def _run_action(self, action: Action) -> None:
        # The pane's own actions take effect before the next key is read.
        if not self.agent.actions.run_at_once(action.name, owner=self):
            self.errands.run_action(action.name)

    def _tidy_soon(self) -> None:
        """Once all is at rest, spare the collector what the work has left for good, such as modules."""

        def tidy() -> None:
            is_at_rest = not (self.errands.unfinished or any(pane.agent.runner.busy for pane in self._panes))
            if is_at_rest and not self.display.screen.stack.created:
                keep_if_many()

        asyncio.get_running_loop().call_later(REST_SECONDS, tidy)

    def _tell_theme_problem(self) -> None:
        # Not before the extensions have started, as one of them may yet offer the theme.
        if self._theme_problem and self._started.is_set():
            self.agent.warn(self._theme_problem)

    # As a client of the live session

    def hear(self, event: events.AgentEvent) -> None:
        if isinstance(event, events.QuitRequested):
            self._leave(self)
        elif self._ended.is_set() and isinstance(event, events.NOTICES):
            self.last_words.append(events.notice_text(event))
        elif self._early is not None:
            if isinstance(event, events.NOTICES):
                self._early.append(event)
        elif isinstance(event, events.MessageUpdate):  # the commonest, and it changes no status
            self.feed.hear(event)
            self.chat.activity.end_silence()
        else:
            if isinstance(event, events.BranchChanged):
                self._load()
            elif isinstance(event, events.DraftOffered):
                self.composer.restore([event.text])
            elif isinstance(event, events.AgentSettled):
                self._has_unseen_end = not (self._in_view and self.display.console.is_attached)
                self._tidy_soon()
            self.feed.hear(event)
            self.status.hear(event)

    def reloaded(self) -> None:
        """Take up the present settings, theme, keys and renderers."""
        agent = self.agent
        shortcuts = self.live.services.shortcuts.values()
        for problem in bind_keys(self.keymap, agent.project.agent_dir, shortcuts):
            agent.warn(problem)
        apply_display_settings(agent.settings, self.chat, self.display.screen)
        try:
            self.themes.show(agent.settings[known_settings.THEME])
            self._theme_problem = ""
        except UserError as error:
            self._theme_problem = str(error)
        self._tell_theme_problem()
        if agent.project.cwd != self._directory:
            self._directory = agent.project.cwd
            self.composer.follow_project()
        self.feed.conversation.refresh()
        self.status.update()

    async def ask(self, question: Question) -> Any:
        from iosm.modes.tui import questions

        return await questions.ask(self.display, question)

    async def approve(self, approval: "Approval") -> "Decision | None":
        from iosm.modes.tui.approvals import approve

        return await approve(self.display, approval, lambda: bool(self.chat.editor.text))

    def show(self, widget: Widget, options: OverlayOptions | None, *, dialog: bool, unasked: bool) -> Overlay:
        _check_widget(widget)
        return self.display.show(widget, options, dialog=dialog, unasked=unasked)

    def set_status(self, key: str, text: str | None, level: StatusLevel) -> None:
        self.status.changed()

    def set_widget(self, key: str, widget: Widget | Sequence[str] | None, placement: Placement) -> None:
        here, there = self.chat.above, self.chat.below
        if placement == "belowEditor":
            here, there = there, here
        there.pop(key, None)
        if not widget:
            here.pop(key, None)
        elif isinstance(widget, Widget):
            here[key] = widget
        else:
            here[key] = Label("\n".join(f"  {line}" for line in widget))
        self.chat.invalidate()

    def set_header(self, widget: Widget | None) -> None:
        if widget is not None:
            _check_widget(widget)
        self.feed.set_header(widget)

    def set_footer(self, widget: Widget | None) -> None:
        if widget is not None:
            _check_widget(widget)
        self.chat.custom_footer = widget
        self.chat.invalidate()

    def set_editor(self, make: Callable[[Theme, Keymap], Editor] | None) -> None:
        editor = (make or Editor)(self.theme, self.keymap)
        if not isinstance(editor, Editor):
            raise TypeError(f"an editor component must be an Editor, not {type(editor).__name__}")
        self.composer.use(editor)

    def get_editor_text(self) -> str:
        return self.chat.editor.text

    def set_editor_text(self, text: str) -> None:
        self.chat.editor.text = text
        self.chat.invalidate()

    def set_title(self, title: str | None) -> None:
        self.status.set_title(title)

    def set_working_message(self, text: str | None) -> None:
        self.chat.activity.message = str(text or "")
        self.chat.invalidate()

    def set_theme(self, name: str) -> None:
        self.themes.use(name)

    def listen(self, listener: Callable[[Event], Event | None]) -> Undo:
        self._listeners.append(listener)
        return partial(self._listeners.remove, listener)

    def send(self, sequence: bytes) -> None:
        self.display.screen.send(sequence)

    def copy(self, text: str) -> None:
        async def copy_and_tell() -> None:
            from iosm.modes.tui import clipboard

            self.flash(await clipboard.copy(text, self.send))

        self.errands.spawn(copy_and_tell)

    async def run_program(self, argv: Sequence[str], cwd: Path) -> int:
        await self.until_watched()
        return await self.display.console.run_program(argv, cwd)

    async def until_watched(self) -> None:
        while not (self.display.is_in_front and self.display.console.is_attached):
            await anyio.sleep(WATCH_POLL_SECONDS)

    def describe_all_sessions(self) -> str | None:
        return self._describe_tabs()


def _check_widget(widget: object) -> None:
    if not isinstance(widget, Widget):
        raise TypeError(f"expected a Widget, not {type(widget).__name__}")
