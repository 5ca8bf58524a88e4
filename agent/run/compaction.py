"""Replacing the older part of the context with a summary."""

from collections.abc import Sequence

import msgspec

from iosm.agent import events
from iosm.agent.base import known_settings
from iosm.agent.base.errors import UserError, describe
from iosm.agent.base.messages import (
    AssistantMessage,
    CompactionSummaryMessage,
    CustomMessage,
    Message,
    ToolResultMessage,
    UserMessage,
    text_of,
)
from iosm.agent.base.pacing import paced, pause
from iosm.agent.base.tokens import estimate_tokens
from iosm.agent.commands.runner import Aborted
from iosm.agent.hooks import Cancel, SessionBeforeCompact, Summary
from iosm.agent.run.runtime import Agent
from iosm.agent.run.window import context_usage
from iosm.agent.session.context import building_context, message_of, withdrawn_ids
from iosm.agent.session.entries import BranchSummaryEntry, CompactionEntry, Entry

REQUEST_HEADING = "\n\nThe request that you are working on, in the user's own words:\n"


class Plan(msgspec.Struct, frozen=True):
    """What a compaction would replace, and what it would keep."""

    older: list[Message]  # to be summarised
    earlier_summary: str | None
    first_kept_id: str | None  # None if nothing is kept
    request: list[UserMessage]  # under way, but not among those kept

    @property
    def gains_room(self) -> bool:
        """Whether it would replace more than the request, which stays word for word anyway."""
        return any(message not in self.request for message in self.older)


async def plan(agent: Agent) -> Plan:
    branch = agent.session.branch()
    live = await paced(building_context(branch))
    earlier_summary = None
    if live and isinstance(live[0][1], CompactionSummaryMessage):
        earlier_summary = live[0][1].summary.partition(REQUEST_HEADING)[0]
        del live[0]
    messages = [message for _, message in live]
    window = agent.require_model().context_window
    cut = _cut_point(messages, min(agent.settings[known_settings.KEEP_RECENT_TOKENS], window // 4))

    kept_ids = [entry_id for entry_id, _ in live[cut:]]
    request = [message for entry_id, message in _open_request(branch) if entry_id not in kept_ids]
    return Plan(messages[:cut], earlier_summary, next(iter(kept_ids), None), request)


async def compact(
    agent: Agent, reason: events.CompactionReason, instructions: str | None = None
) -> events.CompactionResult:
    """Summarise the older messages. A summary that fails or is cancelled changes nothing."""
    agent.publish(events.CompactionStart(reason))
    activity = agent.activity
    agent.set_activity("compacting")
    end = events.CompactionEnd(reason, aborted=True, will_retry=False)
    try:
        result = await _compact(agent, reason, instructions)
        will_retry = reason == "overflow"
        end = events.CompactionEnd(reason, aborted=False, will_retry=will_retry, result=result)
        return result
    except Exception as error:
        aborted = isinstance(error, Aborted)
        end = events.CompactionEnd(reason, aborted, will_retry=False, error_message=describe(error))
        raise
    finally:
        agent.set_activity(activity)
        agent.publish(end)
        if end.result is None:
            agent.tell_hooks_soon(events.SessionCompactFailed(reason, end.aborted, end.error_message))


async def _compact(agent: Agent, reason: events.CompactionReason, instructions: str | None) -> events.CompactionResult:
    from iosm.agent.run.summaries import files_touched, summarise, with_file_lists

    planned = await plan(agent)
    if not planned.older:
        raise UserError("There is nothing to compact yet.")

    await pause()  # the plan for a long session has used up a slice
    tokens_before = context_usage(agent).tokens
    older, earlier_summary = planned.older, planned.earlier_summary
    question = SessionBeforeCompact(reason, older, earlier_summary, instructions, tokens_before)
    answer = await agent.hooks.first_answer(question)
    if isinstance(answer, Cancel):
        raise Aborted("An extension cancelled the compaction.")
    if isinstance(answer, Summary) and answer.text.strip():
        summary = answer
    else:
        summary = await summarise(agent, older, earlier_summary, instructions, "compaction")

    branch = agent.session.branch()
    summaries = [each for each in branch if type(each) is CompactionEntry or type(each) is BranchSummaryEntry]
    files = await files_touched(older, [each.details for each in summaries])
    text = with_file_lists(summary.text, files)
    if planned.request:
        text += REQUEST_HEADING + "\n\n".join(text_of(each.content) for each in planned.request)

    own_id = agent.session.new_id()
    first_kept = planned.first_kept_id or own_id
    from_hook = summary is answer
    entry = agent.append(CompactionEntry(text, first_kept, tokens_before, files, summary.usage, from_hook, id=own_id))
    await agent.emit(events.SessionCompact(entry))
    tokens_after = context_usage(agent).tokens
    return events.CompactionResult(text, first_kept, tokens_before, tokens_after, summary.usage, files)


def first_unseen(messages: Sequence[Message]) -> int:
    """Where the part begins that the model has yet to answer.

    That is the user's newest messages, or the latest results together with their calls.
    """
    unseen = len(messages)
    for at in reversed(range(len(messages))):
        message = messages[at]
        if isinstance(message, UserMessage):
            unseen = at
        elif isinstance(message, AssistantMessage) and message.stop_reason == "error":
            continue
        elif isinstance(message, AssistantMessage) and message.calls:
            return at
        elif isinstance(message, ToolResultMessage | CustomMessage):
            continue
        elif estimate_tokens([message]):
            break
    return unseen


def _cut_point(messages: Sequence[Message], tokens_to_keep: int) -> int:
    """The first message to keep. It never parts a result from its call, or drops the unseen."""
    unseen = first_unseen(messages)
    cut = unseen
    for at in reversed(range(len(messages))):
        tokens_to_keep -= estimate_tokens([messages[at]])
        if tokens_to_keep < 0:
            return cut
        if not isinstance(messages[at], ToolResultMessage):
            cut = min(cut, at)
    return unseen  # all of it would fit, and yet a summary was asked for


def _open_request(branch: Sequence[Entry]) -> list[tuple[str, UserMessage]]:
    """What the user has said since the model last ended a turn, with the entries' ids."""
    found = []
    for entry in reversed(branch):
        message = message_of(entry)
        if isinstance(message, UserMessage):
            found.append((entry.id, message))
        elif isinstance(message, AssistantMessage) and _ends_turn(message):
            break
    withdrawn = withdrawn_ids(branch)
    return [(entry_id, message) for entry_id, message in found[::-1] if entry_id not in withdrawn]


def _ends_turn(reply: AssistantMessage) -> bool:
    return reply.stop_reason != "error" and not reply.calls
