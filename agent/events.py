"""What the agent reports. The JSON form of these types is the output of the JSON and RPC modes."""

import re
from typing import Any, Literal

from msgspec import Struct

from iosm.agent.base.messages import AssistantMessage, Message, ToolResultMessage, Usage
from iosm.agent.providers.model import Model
from iosm.agent.providers.reply import Delta
from iosm.agent.session.entries import CompactionEntry, Entry
from iosm.agent.tools.tool import ToolResult

NoticeLevel = Literal["info", "warning", "error"]
CompactionReason = Literal["manual", "threshold", "overflow"]
WORD = re.compile(r".[^A-Z]*")  # of a class's name


def _snake(name: str) -> str:
    return "_".join(WORD.findall(name)).lower()


class AgentEvent(Struct, frozen=True, rename="camel", omit_defaults=True, tag=_snake):
    """Its `type`, and the name of its hook, is the class's name in snake case."""


class LocalEvent(AgentEvent, frozen=True):
    """For the screen and for hooks. It is no part of the JSON protocol."""


def name_of(event: AgentEvent) -> str:
    return str(event.__struct_config__.tag)


class AgentStart(AgentEvent, frozen=True):
    """A run has begun."""


class AgentEnd(AgentEvent, frozen=True):
    """A run has ended, with these new messages. A retry or a queued message may start another."""

    messages: list[Message]
    will_retry: bool  # whether iosm will try the failed request again


class AgentSettled(AgentEvent, frozen=True):
    """No retry, compaction, follow-up or deferred action is left."""

    aborted: bool  # whether the run was stopped


class TurnStart(AgentEvent, frozen=True):
    """A turn has begun. A turn is one reply of the model's and the tool calls in it."""


class TurnEnd(AgentEvent, frozen=True):
    """A reply is complete, and so are all of its tool calls."""

    message: AssistantMessage
    tool_results: list[ToolResultMessage]


class MessageStart(AgentEvent, frozen=True):
    """A message has begun. That of a reply is still empty."""

    message: Message


class MessageUpdate(AgentEvent, frozen=True):
    """Another piece of the reply has arrived."""

    usage: Usage  # what the reply has used so far
    assistant_message_event: Delta  # the new piece


class MessageEnd(AgentEvent, frozen=True):
    """A message is complete and saved."""

    message: Message


class ToolExecutionStart(AgentEvent, frozen=True):
    """Work on a tool call has begun."""

    tool_call_id: str
    tool_name: str
    args: dict[str, Any]


class ToolExecutionUpdate(AgentEvent, frozen=True):
    """A running tool has reported its whole result so far."""

    tool_call_id: str
    tool_name: str
    args: dict[str, Any]
    partial_result: ToolResult


class ToolExecutionEnd(AgentEvent, frozen=True):
    """A tool call has its result."""

    tool_call_id: str
    tool_name: str
    result: ToolResult
    is_error: bool
    duration_ms: int


class QueueUpdate(AgentEvent, frozen=True):
    """The messages that wait to be delivered have changed."""

    steering: list[str]  # those for after the present tool calls
    follow_up: list[str]  # those for after the run


class EntryAppended(AgentEvent, frozen=True):
    """An extension has saved an entry in the session."""

    entry: Entry


class SessionInfoChanged(AgentEvent, frozen=True):
    """The session's name has changed."""

    name: str | None


class ThinkingLevelChanged(AgentEvent, frozen=True):
    """The thinking level has changed. Hooks get `ThinkingLevelSelect` instead."""

    level: str


class CompactionStart(AgentEvent, frozen=True):
    """Older messages are about to be summarised."""

    reason: CompactionReason


class CompactionResult(Struct, frozen=True, rename="camel"):
    """What a compaction wrote, and how much room it made."""

    summary: str
    first_kept_entry_id: str
    tokens_before: int
    estimated_tokens_after: int
    usage: Usage | None
    details: Any


class CompactionEnd(AgentEvent, frozen=True):
    """A compaction has ended. It has a `result` only if it succeeded."""

    reason: CompactionReason
    aborted: bool
    will_retry: bool  # whether the request that did not fit will be sent again
    result: CompactionResult | None = None
    error_message: str | None = None


class AutoRetryStart(AgentEvent, frozen=True):
    """A request has failed, and will be tried again after a delay."""

    attempt: int
    max_attempts: int
    delay_ms: int
    error_message: str


class AutoRetryEnd(AgentEvent, frozen=True):
    """The retries of a request have ended, well or badly."""

    success: bool
    attempt: int
    final_error: str | None = None


class SummarizationRetryScheduled(AutoRetryStart, frozen=True):
    """A request for a summary has failed, and will be tried again after a delay."""


class SummarizationRetryAttemptStart(AgentEvent, frozen=True):
    """A request for a summary is being tried again."""

    source: str
    reason: str


class SummarizationRetryFinished(AgentEvent, frozen=True):
    """The retries of a request for a summary have ended."""


class BashExecutionUpdate(AgentEvent, frozen=True):
    """A shell command of the user's has printed more."""

    delta: str  # the new output
    command: str
    id: str | None = None  # that of the RPC command that started it


class ExtensionError(AgentEvent, frozen=True):
    """An extension has failed. `event` says what it was doing, such as `setup`."""

    extension_path: str
    event: str
    error: str


class Notice(LocalEvent, frozen=True):
    """A line for the user, which the model does not see and the session does not keep."""

    text: str
    level: NoticeLevel


NOTICES = (Notice, ExtensionError)  # what a person is told in words


def notice_text(event: Notice | ExtensionError) -> str:
    if isinstance(event, Notice):
        return event.text
    return event.error


class QuitRequested(LocalEvent, frozen=True):
    """The user or an extension has asked to leave."""


class StateChanged(LocalEvent, frozen=True):
    """Something that a status line may show has changed."""


class ToolAdmitted(LocalEvent, frozen=True):
    """A call has passed the gate, and is now running."""

    tool_call_id: str


class ReplyWithdrawn(LocalEvent, frozen=True):
    """The reply that just failed is to be tried again."""


class ModelSelect(LocalEvent, frozen=True):
    """The model has changed."""

    model: Model
    previous: Model | None
    source: Literal["set", "cycle", "restore"]  # `restore` is for a resumed session's model


class ThinkingLevelSelect(LocalEvent, frozen=True):
    """The thinking level has changed."""

    level: str
    previous: str


class TurnStopped(LocalEvent, frozen=True):
    """A turn was cut short, so there is no `turn_end` hook. `message` is as much of the reply as there was."""

    aborted: bool  # by the user, as opposed to an error
    message: AssistantMessage | None
    tool_results: list[ToolResultMessage]


class ToolCallRefused(LocalEvent, frozen=True):
    """A `tool_call` hook, such as the permission gate, kept a call from running."""

    tool_call_id: str
    tool_name: str
    args: dict[str, Any]
    reason: str


class UiPromptStart(LocalEvent, frozen=True):
    """A dialog has opened. `kind` is select, confirm, input, editor, approval or custom."""

    kind: str
    title: str
    unasked: bool  # the user did nothing to open it, as with an approval


class UiPromptEnd(LocalEvent, frozen=True):
    """A dialog has closed."""

    kind: str
    title: str


class SessionCompactFailed(LocalEvent, frozen=True):
    """A compaction has failed or was stopped, and nothing was changed."""

    reason: CompactionReason
    aborted: bool
    error_message: str | None


class SessionStart(LocalEvent, frozen=True):
    """The extensions have been loaded, at start-up or by a reload."""

    reason: Literal["startup", "reload"]


class SessionSwitch(LocalEvent, frozen=True):
    """A new session has begun, or a saved one has been resumed."""

    reason: Literal["new", "resume"]
    previous_path: str | None  # the file of the session that was left


class SessionFork(LocalEvent, frozen=True):
    """The conversation goes on in a fork or a clone of the previous session."""

    previous_path: str | None  # the file of the session that was forked


class SessionTree(LocalEvent, frozen=True):
    """The conversation has moved to another point of the session's tree."""

    new_leaf_id: str | None  # the entry that the conversation now ends at
    old_leaf_id: str | None  # the one that it ended at before


class SessionCompact(LocalEvent, frozen=True):
    """Older messages have given way to a summary."""

    entry: CompactionEntry


class SessionShutdown(LocalEvent, frozen=True):
    """The extensions are about to be unloaded, at exit or by a reload."""

    reason: Literal["quit", "reload"]


class BranchChanged(LocalEvent, frozen=True):
    """Follows every start, switch, fork and tree move: the moment to rebuild state from the branch."""


class DraftOffered(LocalEvent, frozen=True):
    """A message that was gone back over, for the user to edit and send again."""

    text: str
