"""How full the model's context window is, and with what."""

from typing import NamedTuple

import msgspec

from iosm.agent.base import known_settings
from iosm.agent.base.messages import (
    AssistantMessage,
    BranchSummaryMessage,
    CompactionSummaryMessage,
    CustomMessage,
    Message,
    ToolResultMessage,
)
from iosm.agent.base.pacing import Steps
from iosm.agent.base.tokens import estimate_tokens, text_tokens
from iosm.agent.run import folder_instructions
from iosm.agent.run.runtime import Agent
from iosm.agent.session.context import building_context, context_messages, edited, message_of
from iosm.agent.session.entries import CompactionEntry, ContextEdit


class ContextUsage(NamedTuple):
    """How many tokens are in the context, and how many fit the window."""

    tokens: int
    window: int

    @property
    def percent(self) -> float:
        """How full the window is, from 0 to 100."""
        if not self.window:
            return 0
        return 100 * self.tokens / self.window


def token_limit(agent: Agent) -> int:
    """The size at which compaction starts. The reserve shrinks with a small window."""
    window = agent.require_model().context_window
    return window - min(agent.settings[known_settings.RESERVE_TOKENS], window // 4)


def tool_tokens(agent: Agent) -> int:
    specs = [(tool.name, tool.description, tool.parameters) for tool in agent.tools.active()]
    return text_tokens(msgspec.json.encode(specs).decode())


def fixed_tokens(agent: Agent) -> int:
    """The size of what no compaction can shrink."""
    return text_tokens(agent.system_prompt) + tool_tokens(agent)


def context_usage(agent: Agent) -> ContextUsage:
    """The provider's latest count, plus an estimate of what came after it."""
    window = 0
    if agent.model:
        window = agent.model.context_window
    branch = agent.session.branch()
    uncounted: list[Message] = []
    edits: dict[str, ContextEdit] = {}
    for entry in reversed(branch):
        if isinstance(entry, CompactionEntry):  # counts from before it are void
            uncounted = context_messages(branch)
            break
        if isinstance(entry, ContextEdit):
            edits.setdefault(entry.target_id, entry)
        message = message_of(entry)
        counted = _provider_count(message)
        if message and entry.id in edits:
            # The provider counted a reply as it was written, and it may have been shortened since.
            written, message = message, edited(message, edits[entry.id].replacement)
            if counted and message:
                saved = estimate_tokens([written]) - estimate_tokens([message])
                counted = max(counted - saved, fixed_tokens(agent))
        if counted:
            return ContextUsage(counted + estimate_tokens(uncounted), window)
        if message:
            uncounted.append(message)
    return ContextUsage(fixed_tokens(agent) + estimate_tokens(uncounted), window)


def weighing_parts(agent: Agent) -> Steps[dict[str, int]]:
    """Estimate the tokens, by what a person would call each part, with the largest first."""
    files = agent.project.library.context_files
    parts = {str(file.path): text_tokens(file.text) for file in files}
    parts["Skills"] = text_tokens(agent.prompt_sections().get("skills", ""))
    parts["System prompt"] = max(0, text_tokens(agent.system_prompt) - sum(parts.values()))
    parts["Tool definitions"] = tool_tokens(agent)
    live = yield from building_context(agent.session.branch())
    for done, (_, message) in enumerate(live):
        yield done / len(live)
        name = _part_name(message)
        parts[name] = parts.get(name, 0) + estimate_tokens([message])
    largest_first = sorted(parts.items(), key=lambda part: -part[1])
    return {name: tokens for name, tokens in largest_first if tokens}


def _provider_count(message: Message | None) -> int:
    """The size of the context up to the end of a whole reply. Zero for any other message."""
    if not isinstance(message, AssistantMessage) or message.stop_reason in ("error", "aborted"):
        return 0
    usage = message.usage
    return usage.input + usage.output + usage.cache_read + usage.cache_write


def _part_name(message: Message) -> str:
    match message:
        case AssistantMessage():
            return "Replies"
        case ToolResultMessage():
            return f"Results of {message.tool_name}"
        case CompactionSummaryMessage() | BranchSummaryMessage():
            return "Summaries"
        case CustomMessage(custom_type=folder_instructions.MESSAGE_TYPE):
            return "Subfolders' instructions"
    return "Your messages"
