"""The questions that the agent puts to extensions, and their answers. Events report; hooks decide."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Literal

from iosm.agent.base.messages import Call, CustomMessage, Image, Message, Usage
from iosm.agent.base.registry import Undo
from iosm.agent.events import AgentEvent, CompactionReason, LocalEvent, name_of
from iosm.agent.providers.model import Model
from iosm.agent.tools.tool import Level, ToolResult

Handler = Callable[[Any], Awaitable[Any]]
Source = Literal["user", "rpc", "extension"]


class Input(LocalEvent, frozen=True):
    """A message is about to be sent. Answer with other text, or with `Handled` to send nothing."""

    text: str
    images: list[Image]
    source: Source  # who sent it


class UserBash(LocalEvent, frozen=True):
    """The user has entered a shell command. Answer with its `ShellResult`, or with the `Machine` to run it on."""

    command: str
    exclude_from_context: bool  # the model will not see it, as with `!!`
    on_terminal: bool = False  # it is to run on a terminal of its own, such as a pane's


class ResourcesDiscover(LocalEvent, frozen=True):
    """iosm is looking for skills, templates and themes. Answer with `ResourcePaths` to add some."""


class BeforeAgentStart(LocalEvent, frozen=True):
    """A run is about to begin. Answer with `RunChanges` to change its system prompt or add a message."""

    prompt: str  # the message that starts the run
    system_prompt: str


class ContextBuild(LocalEvent, frozen=True, tag="context"):
    """A request is being built. Answer with the messages to send instead. The session is not changed."""

    messages: list[Message]


class ToolCall(LocalEvent, frozen=True):
    """A tool is about to run. Answer with `Block` to refuse the call. Changes made to `input` reach the tool."""

    tool_call_id: str
    tool_name: str
    input: dict[str, Any]  # the arguments
    level: Level | None = None  # the permission that the tool declares
    followed_by: tuple[Call, ...] = ()  # from `gate_all`: the calls that come to the gate next


class ToolOutcome(LocalEvent, frozen=True, tag="tool_result"):
    """A tool has run. Answer with the `ToolResult` to record instead."""

    tool_call_id: str
    tool_name: str
    input: dict[str, Any]  # the arguments
    result: ToolResult


class BeforeProviderRequest(LocalEvent, frozen=True):
    """A request is about to be sent. Answer with another JSON body, or change `payload` in place."""

    model: Model
    payload: dict[str, Any]


class BeforeProviderHeaders(LocalEvent, frozen=True):
    """A request's headers, the key included, are ready. Answer with others, or change them in place."""

    model: Model
    headers: dict[str, str]


class AfterProviderResponse(LocalEvent, frozen=True):
    """The provider has begun to answer, with a success or a failure."""

    model: Model
    status: int
    headers: dict[str, str]


class ProviderStreamEvent(LocalEvent, frozen=True):
    """One event of the answer, as the provider sent it."""

    model: Model
    data: dict[str, Any]


class SessionBeforeSwitch(LocalEvent, frozen=True):
    """A new session is about to begin, or a saved one to be resumed. Answer with `Cancel` to stay."""

    reason: Literal["new", "resume"]
    target_path: str | None  # the file to be resumed


class SessionBeforeFork(LocalEvent, frozen=True):
    """A fork is about to happen. `entry_id` is the user message to fork before, or for a clone the leaf."""

    entry_id: str | None
    clone: bool


class SessionBeforeTree(LocalEvent, frozen=True):
    """A move in the tree is about to happen. Answer with `Cancel`, or with a `Summary` of what is left."""

    target_id: str  # the entry to go to
    leaving: list[Message]  # the messages of the branch that is left
    summarize: bool  # whether the user asked for a summary of them


class SessionBeforeCompact(LocalEvent, frozen=True):
    """These messages are about to be summarised. Answer with `Cancel`, or with your own `Summary`."""

    reason: CompactionReason
    messages: list[Message]
    previous_summary: str | None  # that of the last compaction
    instructions: str | None  # what the user asked it to focus on
    tokens_before: int


@dataclass(frozen=True)
class Block:
    """Refuses a tool call. The model is given the reason."""

    reason: str


@dataclass(frozen=True)
class Cancel:
    """Keeps a switch, a fork, a move in the tree or a compaction from happening."""


@dataclass(frozen=True)
class Handled:
    """Says that a hook has dealt with the input, so nothing is sent to the model."""


@dataclass(frozen=True)
class Summary:
    """A summary to use in place of the one that iosm would ask for, with what it cost."""

    text: str
    usage: Usage | None = None


@dataclass(frozen=True)
class RunChanges:
    """`system_prompt` holds for this run. `message` is saved after the user's."""

    system_prompt: str | None = None
    message: CustomMessage | None = None


class Hooks:
    """Handlers run one at a time, in the order they were added. Whoever adds one keeps it from raising."""

    def __init__(self) -> None:
        self._handlers: dict[str, dict[object, Handler]] = {}
        self._last_handlers: dict[str, dict[object, Handler]] = {}

    def add(self, name: str, handler: Handler, *, last: bool = False) -> Undo:
        """Add a handler. One that is `last` stays behind those that are added later."""
        by_name = self._handlers
        if last:
            by_name = self._last_handlers
        token = object()
        handlers = by_name.setdefault(name, {})
        handlers[token] = handler
        return lambda: handlers.pop(token, None)

    def of(self, name: str) -> list[Handler]:
        return [*self._handlers.get(name, {}).values(), *self._last_handlers.get(name, {}).values()]

    async def answers(self, event: AgentEvent) -> list[Any]:
        """Call every handler, and return those of their answers that are not None."""
        return await self.call_all(name_of(event), event)

    async def call_all(self, name: str, argument: object) -> list[Any]:
        answers = []
        for handler in self.of(name):
            answer = await handler(argument)
            if answer is not None:
                answers.append(answer)
        return answers

    async def first_answer(self, event: AgentEvent) -> Any:
        """Call the handlers until one answers, and return that answer."""
        for handler in self.of(name_of(event)):
            answer = await handler(event)
            if answer is not None:
                return answer
        return None
