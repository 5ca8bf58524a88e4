"""Questions about the agent. None of them changes anything."""

from collections import Counter
from typing import Any

from iosm.agent.actions.sessions import path_of
from iosm.agent.actions.wording import context_in_words, help_in_words, stats_in_words
from iosm.agent.base import known_settings
from iosm.agent.base.messages import AssistantMessage, ToolResultMessage, UserMessage, text_of
from iosm.agent.base.pacing import in_slices
from iosm.agent.commands.actions import Result, action
from iosm.agent.run.runtime import Agent
from iosm.agent.run.window import context_usage, weighing_parts
from iosm.agent.session.context import context, context_messages
from iosm.agent.session.entries import MessageEntry, whole


def _without_nulls(result: Result) -> Result:
    return {key: value for key, value in result.items() if value is not None}


def _identity(agent: Agent) -> Result:
    session = agent.session
    return {"sessionFile": path_of(session), "sessionId": session.id, "sessionName": session.name}


@action()
def get_state(agent: Agent) -> Result:
    """The model, the session, and what the agent is doing."""
    state = {
        "model": agent.model,
        "thinkingLevel": agent.thinking,
        "isStreaming": agent.runner.busy and agent.activity != "compacting",
        "isCompacting": agent.activity == "compacting",
        "steeringMode": agent.queue.mode("steer"),
        "followUpMode": agent.queue.mode("followUp"),
        "autoCompactionEnabled": agent.settings[known_settings.COMPACT_AUTOMATICALLY],
        "messageCount": len(context(agent.session.branch())),
        "pendingMessageCount": len(agent.queue),
    }
    return _without_nulls(state | _identity(agent))


@action()
def get_messages(agent: Agent) -> Result:
    """The messages in the context."""
    return {"messages": context_messages(agent.session.branch())}


@action()
def get_entries(agent: Agent, since: str | None = None) -> Result:
    """The session's entries, or those after one of them."""
    session = agent.session
    start = 0
    if since:
        start = session.entries.index(session.get(since)) + 1
    entries = [whole(entry) for entry in session.entries[start:]]
    return {"entries": entries, "leafId": session.leaf_id}


@action()
def get_tree(agent: Agent) -> Result:
    """The session's entries as a tree."""
    children: dict[str | None, list[Any]] = {None: []}
    for entry in agent.session.entries:
        node = {
            "entry": whole(entry),
            "children": children.setdefault(entry.id, []),
            "label": agent.session.labels.get(entry.id),
        }
        children[entry.parent_id].append(_without_nulls(node))
    return {"tree": children[None], "leafId": agent.session.leaf_id}


@action()
def get_last_assistant_text(agent: Agent) -> Result:
    """The text of the latest reply."""
    for message in reversed(agent.session.messages()):
        if isinstance(message, AssistantMessage) and text_of(message.content):
            return {"text": text_of(message.content)}
    return {"text": None}


@action()
async def get_fork_messages(agent: Agent) -> Result:
    """The user messages that a fork can start before."""
    listed = []
    async for entry in in_slices(list(agent.session.branch())):
        if isinstance(entry, MessageEntry) and isinstance(entry.message, UserMessage):
            listed.append({"entryId": entry.id, "text": text_of(entry.message.content)})
    return {"messages": listed}


@action("session", report=stats_in_words)
async def get_session_stats(agent: Agent) -> Result:
    """Show this session's file, size and cost."""
    counts: Counter[type] = Counter()
    calls = 0
    async for entry in in_slices(list(agent.session.entries)):
        if isinstance(entry, MessageEntry):
            counts[type(entry.message)] += 1
            if isinstance(entry.message, AssistantMessage):
                calls += len(entry.message.calls)
    spent = agent.session.usage
    used = context_usage(agent)
    tokens = {
        "input": spent.input,
        "output": spent.output,
        "cacheRead": spent.cache_read,
        "cacheWrite": spent.cache_write,
    }
    stats = {
        "userMessages": counts[UserMessage],
        "assistantMessages": counts[AssistantMessage],
        "toolCalls": calls,
        "toolResults": counts[ToolResultMessage],
        "totalMessages": counts.total(),
        "tokens": tokens | {"total": sum(tokens.values())},
        "cost": spent.cost.total,
        "priceKnown": agent.model is None or agent.model.price_known,
        "contextUsage": {
            "tokens": used.tokens,
            "contextWindow": used.window,
            "percent": used.percent,
        },
    }
    return _without_nulls(_identity(agent) | stats)


@action("context", report=context_in_words)
async def get_context(agent: Agent) -> Result:
    """Show what fills the context window, what it costs, and where it came from."""
    from iosm.agent.actions.sources import find_sources

    parts = await agent.chores.run("weighing the context", weighing_parts(agent))
    sources, unused = find_sources(agent)
    used = context_usage(agent)
    price = agent.require_model().cost
    return {
        "tokens": used.tokens,
        "contextWindow": used.window,
        "parts": parts,
        "priceKnown": agent.require_model().price_known,
        "requestCost": used.tokens * price.input / 1e6,
        "cachedRequestCost": used.tokens * price.cache_read / 1e6,
        "sources": [{"kind": each.kind, "name": each.name, "origin": each.origin} for each in sources],
        "unused": [each.describe(agent.project.cwd) for each in unused],
    }


@action()
def get_commands(agent: Agent) -> Result:
    """The commands that extensions, templates and skills add."""
    added = [command for command in agent.commands.all().values() if command.source != "builtin"]
    listed = [
        {
            "name": each.name,
            "description": each.description,
            "source": each.source,
            "sourceInfo": {"path": str(each.path)},
        }
        for each in added
    ]
    return {"commands": listed}


@action()
def get_actions(agent: Agent) -> Result:
    """Every action, with its arguments. Each is an RPC command."""
    listed = [
        {
            "name": each.name,
            "description": each.description,
            "parameters": agent.actions.schema(each.name),
        }
        for each in agent.actions.all()
    ]
    return {"actions": listed}


@action("help", report=help_in_words)
def get_help(agent: Agent) -> Result:
    """List the commands."""
    commands = agent.commands.all()
    return {"commands": {name: command.description for name, command in commands.items()}}
