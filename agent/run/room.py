"""Keeping the conversation inside the model's window, without losing what it has yet to read."""

from typing import Any

from msgspec.structs import replace

from iosm.agent import events
from iosm.agent.base import known_settings
from iosm.agent.base.errors import UserError, describe
from iosm.agent.base.messages import (
    AssistantMessage,
    Call,
    Image,
    Message,
    Text,
    ToolResultMessage,
    UserMessage,
    text_of,
)
from iosm.agent.base.pacing import at_once
from iosm.agent.base.tokens import BYTES_PER_TOKEN, estimate_tokens
from iosm.agent.run import compaction
from iosm.agent.run.context_edits import leave_out, replace_content
from iosm.agent.run.progress import Progress
from iosm.agent.run.runtime import Agent
from iosm.agent.run.window import context_usage, fixed_tokens, token_limit, weighing_parts
from iosm.agent.session.context import context
from iosm.agent.session.writing import SaveError

MIN_RESULT_TOKENS = 200  # no result is trimmed to less
SHARE_OF_FREE_ROOM = 0.75  # for trimmed results, as sizes are only estimates
TRIMMED = (
    "\n\n[{count:,} lines are left out here, as the whole result does not fit the context window. "
    "Asking for all of it again will not help. Ask for a smaller part.]\n\n"
)
ARGUMENT_KEPT = 1000  # characters
ARGUMENT_CUT = "\n[The rest is left out here to save room. The tool got all of it.]"
SEND_LESS = "Save it to a file and name that instead, so that the model can read it in parts."


def refuse_if_too_long(agent: Agent, message: Message) -> None:
    """Raise if a message could never fit, before it is saved and fails every later request."""
    model = agent.require_model()
    tokens = estimate_tokens([message])
    if tokens > model.context_window // 2 and tokens + fixed_tokens(agent) > model.context_window:
        raise UserError(
            f"That message is too long, so it was not sent: about {tokens:,} tokens, where the "
            f"context window of {model.id} holds {model.context_window:,}. {SEND_LESS}"
        )


def can_be_made(agent: Agent) -> bool:
    """Whether compaction is on, and the part that it cannot shrink leaves any room."""
    if not agent.settings[known_settings.COMPACT_AUTOMATICALLY]:
        return False
    return fixed_tokens(agent) < token_limit(agent)


async def make_room(agent: Agent, progress: Progress) -> bool:
    """Make room if the window is nearly full. False means that trying again would not help."""
    if not agent.settings[known_settings.COMPACT_AUTOMATICALLY] or _fits(agent):
        return True
    if can_be_made(agent):
        planned = await compaction.plan(agent)
        if planned.gains_room:
            progress.count_compaction()
            try:
                await compaction.compact(agent, "threshold")
            except SaveError:
                raise
            except UserError as error:
                agent.warn(describe(error))
                return False
        if not _fits(agent):
            _shorten_latest_calls(agent)
        if not _fits(agent):
            _trim_unseen_results(agent, context_usage(agent).tokens - token_limit(agent))
        if _fits(agent):
            return True
    agent.warn(too_large(agent))
    return False


async def recover_from_overflow(agent: Agent, progress: Progress) -> None:
    """Make room after the provider has refused a request as too long, or raise if none can be."""
    planned = await compaction.plan(agent)
    compacted = planned.gains_room
    if compacted:
        progress.count_compaction()
        await compaction.compact(agent, "overflow")
    compacted = _shorten_latest_calls(agent) or compacted
    # The real window may be smaller than the stated one, so large results are halved at least.
    unseen = estimate_tokens(result for _, result in _unseen_results(agent))
    excess = context_usage(agent).tokens - token_limit(agent)
    if not compacted or unseen > token_limit(agent) // 4:
        excess = max(excess, unseen // 2)
    trimmed = excess > 0 and _trim_unseen_results(agent, excess)
    if not compacted and not trimmed:
        raise UserError(_take_back_long_messages(agent) or too_large(agent))


def give_up(agent: Agent) -> None:
    """Tell the user why a request stays too long, and what to do."""
    taken_back = _take_back_long_messages(agent)
    if taken_back:
        agent.notify(taken_back, "error")
    elif agent.settings[known_settings.COMPACT_AUTOMATICALLY]:
        agent.notify(too_large(agent), "error")


def too_large(agent: Agent) -> str:
    name, tokens = next(iter(at_once(weighing_parts(agent)).items()))
    window = agent.require_model().context_window
    return (
        f"Compaction cannot make enough room in a window of {window:,} tokens. "
        f"The largest part is {name}, at about {tokens:,}. "
        "Shorten it, start again with /new, or pick a larger model with /model."
    )


def _fits(agent: Agent) -> bool:
    return context_usage(agent).tokens <= token_limit(agent)


def _unseen(agent: Agent) -> list[tuple[str, Message]]:
    live = context(agent.session.branch())
    return live[compaction.first_unseen([message for _, message in live]) :]


def _unseen_results(agent: Agent) -> list[tuple[str, ToolResultMessage]]:
    return [(key, each) for key, each in _unseen(agent) if isinstance(each, ToolResultMessage)]


def _shorten_latest_calls(agent: Agent) -> bool:
    """Cut the long arguments of the latest calls, if they fill much of the window.

    The model wrote them and they have been run, so it needs them less than their results.
    Returns whether any was cut.
    """
    for entry_id, message in _unseen(agent):
        if isinstance(message, AssistantMessage) and estimate_tokens([message]) > token_limit(agent) // 4:
            content = list(message.content)
            for at, block in enumerate(content):
                if isinstance(block, Call):
                    content[at] = replace(block, arguments=_shortened(block.arguments))
            if content != message.content:
                replace_content(agent, entry_id, replace(message, content=content))
                return True
    return False


def _shortened(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _shortened(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_shortened(item) for item in value]
    if isinstance(value, str) and len(value) > 2 * ARGUMENT_KEPT:
        return value[:ARGUMENT_KEPT] + ARGUMENT_CUT
    return value


def _trim_unseen_results(agent: Agent, excess: int) -> bool:
    """Shorten the newest results by at least `excess` tokens. Returns whether any was shortened.

    Small results stay whole, and the large ones share what room is left.
    """
    results = sorted(_unseen_results(agent), key=lambda each: estimate_tokens([each[1]]))
    total = estimate_tokens(result for _, result in results)
    free = int((total - excess) * SHARE_OF_FREE_ROOM)
    trimmed = False
    for done, (entry_id, result) in enumerate(results):
        share = max(MIN_RESULT_TOKENS, free // (len(results) - done))
        tokens = estimate_tokens([result])
        if tokens > share:
            replace_content(agent, entry_id, _trimmed(result, share))
            trimmed = True
        free -= min(tokens, share)
    return trimmed


def _trimmed(result: ToolResultMessage, tokens: int) -> ToolResultMessage:
    """The start and the end of a result: a file's point is at the top, a command's at the bottom."""
    images = [block for block in result.content if isinstance(block, Image)]
    while images and estimate_tokens([replace(result, content=[*images])]) > tokens // 2:
        images.pop()
    data = text_of(result.content).encode(errors="replace")
    half = (tokens - estimate_tokens([replace(result, content=[*images])])) * BYTES_PER_TOKEN // 2
    if len(data) <= 2 * half:
        note = "\n\n[Images are left out, as they do not fit the context window.]"
        return replace(result, content=[Text(data.decode() + note), *images])
    start, end = data[:half].decode(errors="ignore"), data[-half:].decode(errors="ignore")
    note = TRIMMED.format(count=data.count(b"\n", half, -half) + 1)
    return replace(result, content=[Text(start + note + end), *images])


def _take_back_long_messages(agent: Agent) -> str | None:
    """Withdraw unanswered messages that are most of the context, or every later one would fail too.

    They go back to the editor. Returns what to tell the user, if there were any.
    """
    half = context_usage(agent).tokens // 2
    for entry_id, message in _unseen(agent):
        if isinstance(message, UserMessage) and estimate_tokens([message]) > half:
            leave_out(agent, entry_id)
            agent.publish(events.DraftOffered(text_of(message.content)))
            return f"Your message is too long for this model, so it was taken back. {SEND_LESS}"
    return None
