"""The agent's state, and how changes to it are saved and reported.

What the agent does is in the loop and the actions.
"""

from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Literal, TypeVar

import anyio
from anyio.abc import TaskGroup

from iosm.agent import events
from iosm.agent.base import known_settings
from iosm.agent.base.errors import UserError
from iosm.agent.base.messages import CustomMessage, Message
from iosm.agent.base.registry import Registry, Undo
from iosm.agent.commands.actions import ActionTable
from iosm.agent.commands.runner import Runner
from iosm.agent.commands.slash import Commands
from iosm.agent.hooks import Hooks
from iosm.agent.options import Options
from iosm.agent.project import Project
from iosm.agent.providers.catalog import Catalog
from iosm.agent.providers.keys import Keyring
from iosm.agent.providers.model import THINKING_LEVELS, Model, ThinkingLevel
from iosm.agent.providers.reply import BEAT_SECONDS
from iosm.agent.resources.sources import Source
from iosm.agent.run.chores import Chores
from iosm.agent.run.limits import Limits
from iosm.agent.run.listeners import Listener, Listeners
from iosm.agent.run.prompt import prompt_sections
from iosm.agent.run.queue import Queue
from iosm.agent.session.entries import (
    CustomMessageEntry,
    Entry,
    MessageEntry,
    ModelChange,
    ThinkingLevelChange,
    usage_of,
)
from iosm.agent.session.tree import Session
from iosm.agent.tools.builtin import builtin_tools
from iosm.agent.tools.memory import ToolMemory
from iosm.agent.tools.toolset import Toolset

E = TypeVar("E", bound=Entry)

NO_MODEL = "No model is set up. Run iosm and type /login, set a key such as ANTHROPIC_API_KEY, or try iosm --demo."
SMALL_WINDOW = 16_384  # tokens
RESTING = ("idle", "finished", "stopped", "failed")  # the activities between runs


class Agent:
    """One conversation with one model, and the tools and hooks that it works with."""

    def __init__(self, project: Project, options: Options, tasks: TaskGroup, keys: Keyring | None) -> None:
        self.project = project
        self.settings = project.settings
        self.options = options
        self.tasks = tasks
        self.listeners = Listeners()
        self._early_notices: list[events.AgentEvent] | None = []  # None once someone listens
        self._untold: deque[tuple[events.AgentEvent, Callable[[], object]]] = deque()
        project.report_to(self.warn)

        self.catalog = Catalog(project.places, self.settings, offline=options.offline, warn=self.warn, keys=keys)
        self.tools = Toolset(
            builtin_tools(self.settings, options.machine),
            self.settings[known_settings.DEFAULT_TOOLS],
            options.tools,
            options.exclude_tools,
            self._wants_extra_tools,
        )
        self.tool_memory = ToolMemory(lambda: self.session.branch())
        self.hooks = Hooks()
        self.sources: Registry[Source] = Registry()  # of what extensions have put to use
        self.queue = Queue(self.settings, self.publish)
        self.runner = Runner(self.notify)
        self.chores = Chores(lambda: self.publish(events.StateChanged()))
        self.limits = Limits(options.max_turns, options.max_cost)
        self.actions = ActionTable(self.runner)
        self.commands = Commands(self.actions, project, self.notify)

        self.session = Session.new(project.cwd, None)
        self.model: Model | None = None
        self.wanted_thinking: ThinkingLevel = "medium"
        self.run_prompt: str | None = None  # the system prompt as hooks left it for the latest run
        self.last_prefix: int | None = None  # a hash of the latest request's prompt and tools
        self.activity = "idle"
        self.beat_seconds = BEAT_SECONDS  # a screen that shows replies less often may raise it
        self.shells: set[anyio.CancelScope] = set()  # the user's own commands that are running

    # Reporting

    def subscribe(self, listener: Listener) -> Undo:
        """Hear every event from now on. The first listener also gets the notices so far."""
        unsubscribe = self.listeners.add(listener)
        early, self._early_notices = self._early_notices or [], None
        for event in early:
            self.listeners.publish(event)
        return unsubscribe

    def publish(self, event: events.AgentEvent) -> None:
        """Tell the listeners."""
        if self._early_notices is not None and isinstance(event, events.NOTICES):
            self._early_notices.append(event)
        else:
            self.listeners.publish(event)

    async def emit(self, event: events.AgentEvent) -> None:
        """Tell the listeners, and then the hooks."""
        self.publish(event)
        await self.hooks.answers(event)

    def tell_hooks_soon(self, event: events.AgentEvent, unless: Callable[[], object] = bool) -> None:
        """Tell the hooks from code that cannot wait for them. They hear such events in order.

        If `unless` is true when its turn comes, the event is out of date, and is dropped.
        """
        if not self.hooks.of(events.name_of(event)):
            return
        self._untold.append((event, unless))
        if len(self._untold) == 1:
            self.tasks.start_soon(self._tell_untold)

    async def _tell_untold(self) -> None:
        while self._untold:
            event, is_out_of_date = self._untold[0]
            if not is_out_of_date():
                await self.hooks.answers(event)
            self._untold.popleft()

    async def announce(self, message: Message) -> None:
        """Report a saved message. A listener that has seen it start always sees it end."""
        try:
            await self.emit(events.MessageStart(message))
        finally:
            self.publish(events.MessageEnd(message))
        await self.hooks.answers(events.MessageEnd(message))

    def notify(self, text: str, level: events.NoticeLevel = "info") -> None:
        self.publish(events.Notice(text, level))

    def warn(self, text: str) -> None:
        self.notify(text, "warning")

    def set_activity(self, activity: str) -> None:
        if activity != self.activity:
            self.activity = activity
            self.publish(events.StateChanged())

    def stop_shells(self) -> None:
        """Stop the commands that the user started with `!`."""
        for shell in self.shells:
            shell.cancel()

    # The session

    @property
    def session_folder(self) -> Path | None:
        """Where a new session is saved, if it is."""
        if self.options.no_session:
            return None
        return self.project.folders.here

    def use_session(self, session: Session) -> None:
        self.session = session
        session.redact = self.catalog.redact
        if self.options.no_session:
            session.path = None
        self.run_prompt = None
        self.last_prefix = None
        self._report_session_problems()

    def append(self, entry: E) -> E:
        """Save an entry at the end of the branch, and return it with its id."""
        saved = self.session.append(entry)
        self.limits.count_spending(usage_of(saved))
        self._report_session_problems()
        return saved

    def save(self, message: Message) -> Entry:
        if isinstance(message, CustomMessage):
            return self.append(
                CustomMessageEntry(message.custom_type, message.content, message.display, message.details)
            )
        return self.append(MessageEntry(message))

    def _report_session_problems(self) -> None:
        while self.session.problems:
            self.warn(self.session.problems.pop(0))

    # The model

    def require_model(self) -> Model:
        if self.model is None:
            raise UserError("\n".join(self.catalog.unused_logins()) or NO_MODEL)
        return self.model

    async def set_model(self, model: Model, source: Literal["set", "cycle", "restore"] = "set") -> None:
        previous_thinking = self.thinking
        previous, self.model = self.model, model
        if source != "restore":
            self.save_model_choice()
        if model != previous:
            await self.emit(events.ModelSelect(model, previous, source))
        if previous and self.thinking != previous_thinking:  # the new model lacks the old level
            self.tell_hooks_soon(events.ThinkingLevelSelect(self.thinking, previous_thinking))

    @property
    def thinking(self) -> ThinkingLevel:
        """The level wanted, or the nearest that the model has.

        The wish is kept apart, so that it outlives a model that cannot think.
        """
        if self.model is None:
            return "off"
        wanted = THINKING_LEVELS.index(self.wanted_thinking)
        highest_first = reversed(self.model.thinking_levels)
        return min(highest_first, key=lambda level: abs(THINKING_LEVELS.index(level) - wanted))

    def set_thinking(self, level: ThinkingLevel) -> None:
        if level not in THINKING_LEVELS:
            raise UserError(f"The thinking levels are {', '.join(THINKING_LEVELS)}")
        previous = self.thinking
        self.wanted_thinking = level
        self.save_model_choice()
        self.publish(events.ThinkingLevelChanged(self.thinking))
        if self.thinking != previous:
            self.tell_hooks_soon(events.ThinkingLevelSelect(self.thinking, previous))

    def save_model_choice(self) -> None:
        """Save the model and thinking level on this branch, if they are not what it says."""
        if self.model is None:
            return
        saved = self.session.last(ModelChange)
        if not saved or (saved.provider, saved.model_id) != (self.model.provider, self.model.id):
            self.append(ModelChange(self.model.provider, self.model.id))
        level = self.session.last(ThinkingLevelChange)
        if not level or level.thinking_level != self.thinking:
            self.append(ThinkingLevelChange(self.thinking))

    def scoped_models(self) -> list[Model]:
        """The models to cycle through, if the user has narrowed them."""
        patterns = self.settings[known_settings.ENABLED_MODELS]
        return self.catalog.matching([str(pattern) for pattern in patterns])

    def _wants_extra_tools(self) -> bool:
        """Not if the user has named their tools, nor in a window that the extras would crowd."""
        if self.settings.get(known_settings.DEFAULT_TOOLS.key, None) is not None:
            return False
        return self.model is None or self.model.context_window > SMALL_WINDOW

    # The system prompt

    def prompt_sections(self) -> dict[str, str]:
        return prompt_sections(
            self.project.places,
            self.project.library,
            self.tools.active(),
            system=self.options.system_prompt,
            append=self.options.append_system_prompt,
        )

    @property
    def base_prompt(self) -> str:
        """The system prompt before any hook has changed it."""
        return "\n\n".join(self.prompt_sections().values())

    @property
    def system_prompt(self) -> str:
        if self.run_prompt is None:
            return self.base_prompt
        return self.run_prompt
