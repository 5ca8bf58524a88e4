"""What the model and the reader get from a branch."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import datetime

import msgspec
from msgspec.structs import replace

from iosm.agent.base.messages import (
    AssistantMessage,
    BranchSummaryMessage,
    CompactionSummaryMessage,
    CustomMessage,
    Message,
    Text,
    Thinking,
    ToolResultMessage,
)
from iosm.agent.base.pacing import Steps, at_once
from iosm.agent.session.entries import (
    BranchSummaryEntry,
    CompactionEntry,
    ContextEdit,
    CustomEntry,
    CustomMessageEntry,
    Entry,
    MessageEntry,
    Replacement,
)

ENTRIES_PER_STEP = 500


def message_of(entry: Entry) -> Message | None:
    """The message that an entry stands for, if any."""
    if isinstance(entry, MessageEntry):
        return entry.message
    if isinstance(entry, CustomMessageEntry):
        return CustomMessage(entry.custom_type, entry.content, entry.display, entry.details, timestamp=_ms(entry))
    if isinstance(entry, BranchSummaryEntry):
        return BranchSummaryMessage(entry.summary, entry.from_id, timestamp=_ms(entry))
    if isinstance(entry, CompactionEntry):
        return CompactionSummaryMessage(entry.summary, entry.tokens_before, timestamp=_ms(entry))
    return None


def withdrawn_ids(branch: Sequence[Entry]) -> set[str]:
    """The entries that were taken back, such as a failed reply that was tried again."""
    edits = (entry for entry in branch if type(entry) is ContextEdit)
    return {edit.target_id for edit in edits if edit.replacement is None}


class ShownEntry(CustomMessage, frozen=True, tag="shownEntry"):
    """An extension's entry, in its place among the messages of a transcript. `details` is the entry."""

    @classmethod
    def of(cls, entry: CustomEntry) -> "ShownEntry":
        return cls(entry.custom_type, "", details=entry)


def transcript(branch: Sequence[Entry], shown_types: Collection[str] = ()) -> list[Message]:
    """All that was said, compacted or not, without attempts that were withdrawn.

    Extensions' entries of the `shown_types` are in it too.
    """
    withdrawn = withdrawn_ids(branch)
    if withdrawn:
        branch = [entry for entry in branch if entry.id not in withdrawn]
    messages = []
    for entry in branch:
        if type(entry) is MessageEntry:  # nearly all, so they are spared a call
            messages.append(entry.message)
            continue
        message = message_of(entry)
        if shown_types and isinstance(entry, CustomEntry) and entry.custom_type in shown_types:
            message = ShownEntry.of(entry)
        if message:
            messages.append(message)
    return messages


def context(branch: Sequence[Entry]) -> list[tuple[str, Message]]:
    """What the model reads: the latest summary, what that kept, and all after it.

    Each message comes with its entry's id.
    """
    return at_once(building_context(branch))


def building_context(branch: Sequence[Entry]) -> Steps[list[tuple[str, Message]]]:
    """`context`, in steps."""
    summary, kept, later = _around_latest_compaction(branch)
    # An edit comes after its entry, so no earlier one bears on these.
    edits = {each.target_id: each.replacement for each in (*kept, *later) if type(each) is ContextEdit}
    kept_ids = {entry.id for entry in kept}
    found = []
    for number, entry in enumerate((*summary, *kept, *later)):
        if number % ENTRIES_PER_STEP == 0:
            yield 0
        message = message_of(entry)
        if message and entry.id in edits:
            message = edited(message, edits[entry.id])
        if message and entry.id in kept_ids:
            message = without_bound_thinking(message)
        if message:
            found.append((entry.id, message))
    return found


def context_messages(branch: Sequence[Entry]) -> list[Message]:
    """The same without the ids."""
    return [message for _, message in context(branch)]


def custom_messages(branch: Sequence[Entry]) -> list[Message]:
    """The extensions' messages in the context, found without building all of it."""
    _, kept, later = _around_latest_compaction(branch)
    kinds = (CustomMessageEntry, ContextEdit)
    return context_messages([entry for entry in (*kept, *later) if type(entry) in kinds])


def _around_latest_compaction(
    branch: Sequence[Entry],
) -> tuple[Sequence[Entry], Sequence[Entry], Sequence[Entry]]:
    """The compaction if there is one, the entries before it that it kept, and those after it."""
    for at in reversed(range(len(branch))):
        compaction = branch[at]
        if type(compaction) is CompactionEntry:
            first_kept = compaction.first_kept_entry_id
            start = next((n for n in range(at, -1, -1) if branch[n].id == first_kept), at)
            kept = [entry for entry in branch[start:at] if not isinstance(entry, CompactionEntry)]
            return [compaction], kept, branch[at + 1 :]
    return [], [], branch


def without_bound_thinking(message: Message) -> Message:
    """Anthropic signs thinking together with all that came before it, so it is void once that has changed."""
    if not isinstance(message, AssistantMessage) or message.api != "anthropic-messages":
        return message
    return without_thinking(message)


def without_thinking(message: AssistantMessage) -> AssistantMessage:
    return replace(message, content=[block for block in message.content if not isinstance(block, Thinking)])


def edited(message: Message, replacement: Replacement | None) -> Message | None:
    """The message as a context edit leaves it. One that does not fit the message is ignored."""
    if replacement is None:
        return None
    content = replacement.content
    if isinstance(content, str) and isinstance(message, AssistantMessage | ToolResultMessage):
        content = [msgspec.to_builtins(Text(content))]
    with suppress(msgspec.ValidationError):
        return msgspec.convert(msgspec.to_builtins(message) | {"content": content}, type(message))
    return message


def _ms(entry: Entry) -> int:
    with suppress(ValueError):
        return int(datetime.fromisoformat(entry.timestamp).timestamp() * 1000)
    return 0
