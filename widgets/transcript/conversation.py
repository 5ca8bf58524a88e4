"""Turns messages, and the steps of a running turn, into the transcript's blocks."""

import re
from collections.abc import Callable, Sequence
from typing import Any, Literal

from iosm.agent.base.messages import (
    AssistantMessage,
    BashMessage,
    BranchSummaryMessage,
    Call,
    CompactionSummaryMessage,
    Message,
    Text,
    ToolResultMessage,
    UserMessage,
)
from iosm.agent.providers.reply import Delta
from iosm.agent.tools.tool import ToolResult
from iosm.engine.widget import Widget
from iosm.widgets.transcript.blocks import (
    ExtensionMessage,
    HeaderBlock,
    Notice,
    Prompt,
    Prose,
    Summary,
    Thought,
)
from iosm.widgets.transcript.folding import MAX_FOLDED, look_of
from iosm.widgets.transcript.layout import Layout
from iosm.widgets.transcript.markers import MarkerFilter
from iosm.widgets.transcript.pieces import Block
from iosm.widgets.transcript.renderers import Renderers
from iosm.widgets.transcript.tool_block import Fold, ToolBlock
from iosm.widgets.transcript.transcript import Transcript

HUGE_REPLY = 50_000  # characters
LIVE_OUTPUT = 100_000  # characters kept of a `!` command while it runs
STOPS = {
    "error": ("The request failed", "error"),
    "aborted": ("Interrupted", "warning"),
    "length": ("The reply reached the output limit. Ask the model to continue.", "warning"),
}
LOST_RESULT = ToolResult.of("Interrupted. iosm stopped before it had a result.", is_error=True)


class Conversation:
    """Keeps a transcript's blocks in step with a session."""

    def __init__(
        self,
        transcript: Transcript,
        renderers: Renderers,
        markers: Callable[[], Sequence[re.Pattern[str]]] = tuple,
    ) -> None:
        self._markers = MarkerFilter(markers)
        self._transcript = transcript
        self._renderers = renderers
        self._blocks = transcript.blocks
        self._calls: dict[str, ToolBlock] = {}  # those with no result yet
        self._streaming: dict[int, Prose | ToolBlock] = {}  # by their place in the reply
        self._reply: list[Block] = []  # the blocks of the last finished reply
        self._shells: dict[str, ToolBlock] = {}  # running `!` commands
        self._folds: list[Fold] = []

    def load(self, messages: Sequence[Message], *, header: Widget | None = None) -> None:
        """Start again from saved messages."""
        self._transcript.clear()
        self._calls, self._streaming, self._reply, self._shells = {}, {}, [], {}
        self._folds = []
        if header:
            self._blocks.append(HeaderBlock(header))
        for message in messages:
            self._add(message)

    def contents(self) -> list[object]:
        """A new list of all that it holds, for one who would free that bit by bit."""
        return [*self._blocks, *self._folds]

    def aside(self) -> "Conversation":
        """An empty conversation that is never drawn, in which to prepare earlier messages."""
        aside = Conversation(self._transcript.blank_copy(), self._renderers)
        aside._markers = self._markers
        return aside

    def put_first(self, earlier: "Conversation") -> None:
        """Put what was prepared aside at the top, under the header."""
        earlier.end_lost_calls(keep_latest=False)
        at = 0
        if self._blocks and isinstance(self._blocks[0], HeaderBlock):
            at = 1
        self._folds += earlier._folds
        self._transcript.insert(at, earlier._blocks)

    def end_lost_calls(self, *, keep_latest: bool) -> None:
        """Show as interrupted each loaded call that has no result, as when iosm was killed.

        With `keep_latest`, those of the latest reply are left, since they may be about to run.
        """
        for call_id, block in list(self._calls.items()):
            if not (keep_latest and block in self._reply):
                del self._calls[call_id]
                self._finish(block, LOST_RESULT)

    def set_header(self, header: Widget | None) -> None:
        """Put a widget at the top in place of the one there, or with None take that away."""
        if self._blocks and isinstance(self._blocks[0], HeaderBlock):
            del self._blocks[0]
        if header:
            self._blocks.insert(0, HeaderBlock(header))
        self.refresh()

    def add(self, message: Message) -> None:
        """Show a finished message, in place of what was streamed of it."""
        self._add(message)
        self._transcript.changed()

    def stream(self, delta: Delta) -> None:
        """Show the next part of a reply that is arriving."""
        block = self._streaming.get(delta.content_index)
        if block is None:
            block = self._streaming[delta.content_index] = self._block_for(delta)
            self._blocks.append(block)
            self._markers.restart()
        if delta.delta and delta.type.startswith("text"):
            block.append(self._markers.streamed(delta.delta))
        elif delta.delta:
            block.append(delta.delta)
        elif delta.tool_call and isinstance(block, ToolBlock):
            block.settle(delta.tool_call.arguments)
        self._transcript.changed()

    def discard_reply(self) -> None:
        """Take away the reply that is arriving, or else the last one, as before a retry."""
        discarded = list(self._streaming.values()) or self._reply
        for block in discarded:
            if isinstance(block, ToolBlock) and block.fold:
                block.fold.remove(block)
        self._replace(discarded, [])
        self._calls = {key: block for key, block in self._calls.items() if block not in self._reply}
        self._streaming, self._reply = {}, []
        self._transcript.invalidate()

    def tool_started(self, call_id: str, name: str, arguments: dict[str, Any]) -> None:
        """Mark a call as running, with the arguments that it really got."""
        block = self._calls.get(call_id) or self._new_call(name, self._renderers)
        self._calls[call_id] = block
        block.settle(arguments)
        block.report("running", None)
        self._transcript.changed()

    def start_clock(self, call_id: str) -> None:
        """Count a command's seconds from now, so that a wait for approval is not among them."""
        block = self._calls.get(call_id)
        if block and block.name == "bash":
            self._transcript.timed[block] = None
            self._transcript.changed()

    def tool_progress(self, call_id: str, result: ToolResult, *, done: bool = False) -> None:
        """Show what a running call has to say so far, or its result if it is `done`."""
        block = self._calls.get(call_id)
        if block is None:
            return
        if done:
            self._finish(block, result)
        else:
            block.report("running", result)
        self._transcript.changed()

    def shell_output(self, command: str, text: str) -> None:
        """Add to the output of a running `!` command."""
        if command not in self._shells:
            block = self._shells[command] = self._new_call("!", None)
            block.settle({"command": command})
            self._transcript.timed[block] = None
        block = self._shells[command]
        if isinstance(block.result, ToolResult):
            text = block.result.text + text
        block.report("running", ToolResult([Text(text[-LIVE_OUTPUT:])]))
        self._transcript.changed()

    def notice(self, text: str, level: Literal["info", "warning", "error"] = "info") -> None:
        """Show a few words that are no part of the session."""
        self._blocks.append(Notice(text, level))
        self._transcript.changed()

    def refresh(self) -> None:
        """Draw every block anew, as after the renderers have changed."""
        for fold in self._folds:
            fold.forget()
        self._transcript.layout.forget()
        self._transcript.invalidate()

    def printout(self, width: int, *, colour: bool, limit: int = 400) -> str:
        """The last `limit` blocks, as text for the shell's own screen."""
        from iosm.widgets.transcript.printout import printout

        last = self._blocks[-limit - 1 :]
        blocks = [block for block in last if not isinstance(block, HeaderBlock)]
        layout = Layout(blocks, self._transcript.options()._replace(image_width=0), width)
        layout.frame = self._transcript.layout.frame
        return printout(layout, len(blocks) - limit, colour=colour)

    def _block_for(self, delta: Delta) -> Prose | ToolBlock:
        if delta.type.startswith("toolcall"):
            return ToolBlock(delta.tool_name or "", {}, self._renderers)
        if delta.type.startswith("thinking"):
            return Thought()
        return Prose()

    def _add(self, message: Message) -> None:
        if isinstance(message, UserMessage):
            self._blocks.append(Prompt(message.content))
        elif isinstance(message, AssistantMessage):
            self._add_reply(message)
        elif isinstance(message, ToolResultMessage):
            block = self._calls.pop(message.tool_call_id, None)
            self._finish(block or self._new_call(message.tool_name, self._renderers), message)
        elif isinstance(message, BashMessage):
            self._add_shell(message)
        elif isinstance(message, CompactionSummaryMessage):
            label = f"Compacted from {message.tokens_before:,} tokens"
            self._blocks.append(Summary(label, message.summary))
        elif isinstance(message, BranchSummaryMessage):
            self._blocks.append(Summary("Summary of another branch", message.summary))
        elif message.display:
            self._blocks.append(ExtensionMessage(message, self._renderers))

    def _add_reply(self, message: AssistantMessage) -> None:
        reply: list[Block] = []
        for index, part in enumerate(message.content):
            if isinstance(part, Text):
                reply.append(self._prose(index, self._markers.whole(part.text)))
            elif isinstance(part, Call):
                self._calls[part.id] = call = ToolBlock(part.name, part.arguments, self._renderers)
                reply.append(call)
            else:
                reply.append(Thought(part.thinking))
        if message.stop_reason in STOPS:
            text, level = STOPS[message.stop_reason]
            if level == "error" and message.error_message:
                text = message.error_message
            reply.append(Notice(text, level))
        if self._streaming:
            self._replace(list(self._streaming.values()), reply)
            self._streaming = {}
        else:
            self._blocks += reply
        self._reply = reply
        self._fold_looks(reply)

    def _prose(self, index: int, text: str) -> Prose:
        """A block for a reply's text. A huge one that streamed is kept, as cutting it up again would take frames."""
        streamed = self._streaming.get(index)
        if len(text) > HUGE_REPLY and type(streamed) is Prose and streamed.text == text:
            return streamed
        return Prose(text)

    def _fold_looks(self, reply: list[Block]) -> None:
        """Put each read or search of a reply in one fold with those just above it."""
        for block in reply:
            if not isinstance(block, ToolBlock):
                continue
            look = look_of(block.name, block.arguments)
            if look:
                fold = self._fold_above(block)
                if fold is None:
                    fold = Fold()
                    self._folds.append(fold)
                fold.add(block, look)

    def _fold_above(self, block: Block) -> Fold | None:
        upwards = reversed(self._blocks)
        for each in upwards:
            if each is block:
                break
        for above in upwards:
            if isinstance(above, ToolBlock) and above.fold and len(above.fold.looks) < MAX_FOLDED:
                return above.fold
            if not isinstance(above, Prose) or above.text.strip():  # only a blank reply parts nothing
                break
        return None

    def _add_shell(self, message: BashMessage) -> None:
        block = self._shells.pop(message.command, None) or self._new_call("!", None)
        block.settle({"command": message.command})
        if message.exclude_from_context:
            block.name = "!!"
        if message.cancelled:
            block.note = "cancelled"
        elif message.exit_code:
            block.note = f"exit {message.exit_code}"
        output = message.output
        if message.truncated and message.full_output_path:
            output = f"{output.rstrip()}\n[Full output: {message.full_output_path}]"
        self._finish(block, ToolResult([Text(output)], is_error=bool(block.note)))

    def _new_call(self, name: str, renderers: Renderers | None) -> ToolBlock:
        block = ToolBlock(name, {}, renderers)
        self._blocks.append(block)
        return block

    def _finish(self, block: ToolBlock, result: ToolResult | ToolResultMessage) -> None:
        if result.is_error:
            block.report("failed", result)
        else:
            block.report("done", result)
        self._transcript.timed.pop(block, None)

    def _replace(self, old: Sequence[Block], new: Sequence[Block]) -> None:
        """Put each new block where an old one is, so that the reader keeps their place."""
        self._blocks += new[len(old) :]
        at = len(self._blocks) - 1
        for index in reversed(range(len(old))):
            while self._blocks[at] is not old[index]:
                at -= 1
            self._blocks[at : at + 1] = new[index : index + 1]
            at -= 1
