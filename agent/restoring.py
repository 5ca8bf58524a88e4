"""Taking up the model and thinking level that a branch was using."""

from iosm.agent.errors import UserError
from iosm.agent.messages import AssistantMessage
from iosm.agent.providers.model import THINKING_LEVELS
from iosm.agent.runtime import Agent
from iosm.agent.session.entries import MessageEntry, ModelChange, ThinkingLevelChange


async def restore_model(agent: Agent, *, thinking_only: bool = False) -> None:
    if saved := agent.session.last(ThinkingLevelChange):
        agent.wanted_thinking = next((each for each in THINKING_LEVELS if each == saved.thinking_level), "medium")
    if thinking_only or (used := _last_model(agent)) is None:
        return
    try:
        model = agent.catalog.resolve(used[1], used[0])[0]
    except UserError:
        if agent.model:
            agent.warn(f"This session used {'/'.join(used)}, which is not set up. Going on with {agent.model.id}.")
    else:
        await agent.set_model(model, "restore")


def _last_model(agent: Agent) -> tuple[str, str] | None:
    for entry in reversed(agent.session.branch()):
        if isinstance(entry, ModelChange):
            return entry.provider, entry.model_id
        if isinstance(entry, MessageEntry) and isinstance(entry.message, AssistantMessage) and entry.message.model:
            return entry.message.provider, entry.message.model
    return None
