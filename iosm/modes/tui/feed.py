"""Puts what the agent reports into the transcript."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any

import anyio
from msgspec.structs import replace

from iosm.agent import events
from iosm.agent.base import known_settings
from iosm.agent.base.messages import AssistantMessage, CustomMessage, Message
from iosm.agent.base.pacing import FREED_AT_ONCE, Pacer, keep_for_good, let_go, pause
from iosm.agent.base.registry import Registry
from iosm.agent.providers.reply import BEAT_SECONDS, Delta, until_beat
from iosm.agent.session.context import ShownEntry, message_of
from iosm.agent.session.entries import CustomEntry
from iosm.agent.tools.tool import ToolResult
from iosm.engine import Widget
from iosm.engine.clock import FRAME_SECONDS
from iosm.engine.compositor import BACKDROP_EVERY
from iosm.host.extensions import Extensions
from iosm.host.snapshot import Snapshot
from iosm.modes.tui.display import Display
from iosm.widgets.header import Header, Tip
from iosm.widgets.transcript.conversation import Conversation
from iosm.widgets.transcript.renderers import Renderable, RenderState
from iosm.widgets.transcript.transcript import Transcript

LOADED_AT_ONCE = 1000  # messages
NO_MODEL_TIPS = (
    ("enter", "add a key, or find a local model"),
    ("iosm --demo", "watch it work, with no key"),
    ("/help", "all commands"),
)
FIRST_TIPS = (("/help", "commands and keys"), ("@file  !cmd", "mention a file, run a command"))
LAST_TIP = ("/hotkeys", "all keys")  # unless an extension has one


class ExtensionRenderers:
    """Draws calls, results and messages in the way that an extension asked for, if one did."""

    def __init__(self, renderers: Registry[Callable[..., Any]]) -> None:
        self._renderers = renderers

    def call(self, tool: str, state: RenderState) -> Renderable:
        return self._render(f"call:{tool}", state)

    def result(self, tool: str, result: ToolResult, state: RenderState) -> Renderable:
        return self._render(f"result:{tool}", result, state)

    def message(self, message: CustomMessage, state: RenderState) -> Renderable:
        if isinstance(message, ShownEntry):
            return self._render(f"entry:{message.custom_type}", message.details, state) or []
        return self._render(f"message:{message.custom_type}", message, state)

    def _render(self, key: str, *args: object) -> Renderable:
        render = self._renderers.get(key)
        if render is None:
            return None
        made: Renderable = render(*args)
        return made


class Feed:
    """Turns events into the transcript's blocks, under a header."""

    def __init__(self, extensions: Extensions, transcript: Transcript, display: Display) -> None:
        services = extensions.services
        renderers = ExtensionRenderers(services.renderers)
        self.conversation = Conversation(transcript, renderers, services.reply_markers.values)
        self._agent = services.agent
        self._extensions = extensions
        self._blocks = transcript.blocks
        self._theme = display.theme
        self._compositor = display.screen.compositor
        self._custom_header: Widget | None = None
        self._deltas: list[Delta] = []
        self._in_view = True
        self._catching_up = anyio.CancelScope()

    def load(self, snapshot: Snapshot) -> None:
        """Show a session from its start, up to the reply or the calls under way."""
        self._deltas = []
        self._catching_up.cancel()
        if len(self._blocks) > FREED_AT_ONCE:
            self._agent.tasks.start_soon(let_go, self.conversation.contents())
        messages = snapshot.messages
        start = _start_of_latest(messages)
        self.conversation.load(messages[start:], header=self._header())
        if start:
            self._catching_up = anyio.CancelScope()
            self._agent.tasks.start_soon(self._add_earlier, messages[:start], self._catching_up)
        is_idle = not self._agent.runner.busy or self._agent.runner.called_from_work
        self.conversation.end_lost_calls(keep_latest=not is_idle)
        for event in snapshot.unfinished:
            self.hear(event)

    def set_in_view(self, in_view: bool) -> None:
        """Out of view, a reply that is arriving is only collected."""
        self._in_view = in_view
        if in_view:
            self._show_deltas()

    def set_header(self, widget: Widget | None) -> None:
        self._custom_header = widget
        self.conversation.set_header(self._header())

    def hear(self, event: events.AgentEvent) -> None:
        if isinstance(event, events.MessageUpdate):
            self._gather(event.assistant_message_event)
            return
        self._show_deltas()
        conversation = self.conversation
        match event:
            case events.ToolExecutionUpdate():
                conversation.tool_progress(event.tool_call_id, event.partial_result)
            case events.MessageEnd():
                conversation.add(event.message)
            case events.ToolExecutionStart():
                conversation.tool_started(event.tool_call_id, event.tool_name, event.args)
            case events.ToolAdmitted():
                conversation.start_clock(event.tool_call_id)
            case events.ToolExecutionEnd():
                conversation.tool_progress(event.tool_call_id, event.result, done=True)
            case events.BashExecutionUpdate():
                conversation.shell_output(event.command, event.delta)
            case events.ReplyWithdrawn():
                conversation.discard_reply()
            case events.Notice():
                conversation.notice(event.text, event.level)
            case events.ExtensionError():  # it may come from the middle of a painting
                asyncio.get_running_loop().call_soon(conversation.notice, event.error, "error")
            case events.EntryAppended(entry=CustomEntry() as entry):
                if self._extensions.services.renderers.get(f"entry:{entry.custom_type}"):
                    conversation.add(ShownEntry.of(entry))
            case events.SessionCompact():
                summary = message_of(event.entry)
                assert summary
                conversation.add(summary)

    async def _add_earlier(self, messages: Sequence[Message], scope: anyio.CancelScope) -> None:
        """Fill in the start of a long session, while its end is on show already."""
        with scope:
            await pause()
            earlier = self.conversation.aside()
            pacer = Pacer()
            for message in messages:
                earlier.add(message)
                if pacer.is_due():
                    await pause()
                    keep_for_good()
            self.conversation.put_first(earlier)

    def _header(self) -> Widget | None:
        if self._custom_header:
            return self._custom_header
        if self._agent.model and self._agent.settings[known_settings.QUIET_START]:
            return None
        return Header(self._theme, self._tips)

    def _tips(self) -> Sequence[Tip]:
        if not self._agent.model:
            return NO_MODEL_TIPS
        offered = (each.traits.tip for each in self._extensions.loaded.values())
        return [*FIRST_TIPS, next(filter(None, offered), LAST_TIP)]

    def _gather(self, delta: Delta) -> None:
        """Hold a delta until the next beat, which is the spinner's too, so that one frame serves both."""
        if self._in_view and not self._deltas:
            beat_seconds = BEAT_SECONDS
            if self._compositor.root_is_behind_game:  # it is painted no more often than this
                beat_seconds = BACKDROP_EVERY * FRAME_SECONDS
            self._agent.beat_seconds = beat_seconds
            loop = asyncio.get_running_loop()
            loop.call_later(until_beat(loop.time(), beat_seconds), self._show_deltas)
        self._deltas.append(delta)

    def _show_deltas(self) -> None:
        deltas, self._deltas = self._deltas, []
        for delta in _joined(deltas):
            self.conversation.stream(delta)


def _start_of_latest(messages: Sequence[Message]) -> int:
    """Where the messages begin that are shown at once. No call before a reply has its result after."""
    for at in range(len(messages) - LOADED_AT_ONCE, 0, -1):
        if isinstance(messages[at], AssistantMessage):
            return at
    return 0


def _joined(deltas: Sequence[Delta]) -> Iterator[Delta]:
    """The deltas, with each run for one block as one, since adding to a block copies its text."""
    for _, group in groupby(deltas, key=lambda delta: (delta.type, delta.content_index)):
        first, *others = group
        if others and first.delta is not None:
            yield replace(first, delta="".join(each.delta or "" for each in (first, *others)))
        else:
            yield first
            yield from others
