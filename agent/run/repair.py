"""Turns any list of messages into a history that every provider accepts."""

from collections.abc import Iterable

from iosm.agent.base.messages import (
    AssistantMessage,
    Message,
    ModelMessage,
    Text,
    ToolResultMessage,
    text_of,
)
from iosm.agent.base.pacing import Steps, at_once
from iosm.agent.base.user_voice import as_user_message
from iosm.agent.session.context import without_thinking

NO_RESULT = "This call has no recorded result: iosm stopped first. It may have run in part, in full, or not at all."


def for_model(messages: Iterable[Message]) -> list[ModelMessage]:
    """The history to send, in which each call is followed by exactly one result.

    Results with no call are left out, and so are replies that failed or say nothing.
    """
    return at_once(repairing(messages))


def repairing(messages: Iterable[Message]) -> Steps[list[ModelMessage]]:
    """`for_model`, in steps."""
    history: list[ModelMessage] = []
    result_slots: dict[str, int] = {}  # for the calls of the latest reply, by id
    for message in messages:
        yield 0
        if isinstance(message, ToolResultMessage):
            if message.tool_call_id in result_slots:
                history[result_slots.pop(message.tool_call_id)] = message
        elif isinstance(message, AssistantMessage):
            if message.stop_reason == "error" or is_empty(message):
                continue
            if message.stop_reason == "aborted":
                message = without_thinking(message)  # cut short, it has no valid signature
            history.append(message)
            result_slots = {}
            for call in message.calls:
                result_slots[call.id] = len(history)
                history.append(ToolResultMessage(call.id, call.name, [Text(NO_RESULT)], True))
        else:
            spoken = as_user_message(message)
            if spoken:
                history.append(spoken)
    return history


def is_empty(reply: AssistantMessage) -> bool:
    """Whether a reply has neither words nor a call."""
    return not reply.calls and not text_of(reply.content).strip()
