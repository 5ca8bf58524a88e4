"""Moving between sessions, and within one."""

from pathlib import Path

import anyio

from iosm.agent import events
from iosm.agent.actions.wording import clone_in_words
from iosm.agent.base.errors import UserError
from iosm.agent.base.files import write_atomic
from iosm.agent.base.messages import UserMessage, text_of
from iosm.agent.base.pacing import FREED_AT_ONCE, Pacer, let_go
from iosm.agent.commands.actions import Result, action
from iosm.agent.hooks import (
    Cancel,
    SessionBeforeFork,
    SessionBeforeSwitch,
    SessionBeforeTree,
    Summary,
)
from iosm.agent.run.model_choice import restore_model
from iosm.agent.run.runtime import Agent
from iosm.agent.session.context import message_of, transcript
from iosm.agent.session.entries import BranchSummaryEntry, LabelEntry, SessionInfo
from iosm.agent.session.tree import Session

CANCELLED: Result = {"cancelled": True}


def path_of(session: Session) -> str | None:
    if session.path is None:
        return None
    return str(session.path)


async def vetoed(agent: Agent, question: events.AgentEvent) -> bool:
    """Ask the hooks about a move, and say whether one of them cancels it."""
    return isinstance(await agent.hooks.first_answer(question), Cancel)


async def arrive(agent: Agent, session: Session, event: events.AgentEvent) -> Result:
    """Take up a session, or a new leaf of this one, and tell everyone by `event`."""
    # Every extension must learn of the move, or its state would be stale.
    with anyio.CancelScope(shield=True):
        pacer = Pacer()
        await pacer.pause_if_due()
        if isinstance(event, events.SessionSwitch | events.SessionFork):
            agent.settings.end_conversation()
        if session is not agent.session and len(agent.session.entries) > FREED_AT_ONCE:
            agent.tasks.start_soon(let_go, list(agent.session.entries))
        agent.use_session(session)
        await restore_model(agent)
        await pacer.pause_if_due()
        agent.publish(events.BranchChanged())
        activity = agent.activity
        if activity in ("finished", "stopped", "failed"):
            activity = "idle"
        agent.set_activity(activity)
        await pacer.pause_if_due()
        await agent.emit(event)
        await agent.hooks.answers(events.BranchChanged())
    return {"cancelled": False}


async def _copy_up_to(agent: Agent, entry_id: str | None) -> Session:
    """A saved copy of the path to an entry. If this is stopped, it leaves no file."""
    steps = agent.session.copying_branch(entry_id, agent.project.cwd, agent.session_folder)
    copy = await agent.chores.run("copying the session", steps, lasting=True)
    with anyio.CancelScope(shield=True):
        await anyio.to_thread.run_sync(copy.save_copy)
    return copy


@action("new", key="app.session.new", settled=True)
async def new_session(agent: Agent, parent_session: str | None = None) -> Result:
    """Start a new session."""
    if await vetoed(agent, SessionBeforeSwitch("new", None)):
        return CANCELLED
    session = Session.new(agent.project.cwd, agent.session_folder, parent=parent_session)
    return await arrive(agent, session, events.SessionSwitch("new", path_of(agent.session)))


@action("fork", argument="entry_id", key="app.session.fork", settled=True)
async def fork(agent: Agent, entry_id: str) -> Result:
    """Start a new session from before one of your messages."""
    entry = agent.session.get(entry_id)
    message = message_of(entry)
    if not isinstance(message, UserMessage):
        raise UserError(f"Entry {entry_id} is not a user message. A fork starts before one.")
    if await vetoed(agent, SessionBeforeFork(entry_id, clone=False)):
        return CANCELLED | {"text": ""}
    session = await _copy_up_to(agent, entry.parent_id)
    result = await arrive(agent, session, events.SessionFork(path_of(agent.session)))
    text = text_of(message.content)
    agent.publish(events.DraftOffered(text))
    return result | {"text": text}


@action("clone", settled=True, report=clone_in_words)
async def clone(agent: Agent) -> Result:
    """Carry on in a copy of this session."""
    if await vetoed(agent, SessionBeforeFork(agent.session.leaf_id, clone=True)):
        return CANCELLED
    session = await _copy_up_to(agent, agent.session.leaf_id)
    return await arrive(agent, session, events.SessionFork(path_of(agent.session)))


@action("tree", argument="target_id", key="app.session.tree", settled=True)
async def navigate_tree(
    agent: Agent,
    target_id: str,
    summarize: bool = False,
    custom_instructions: str | None = None,
) -> Result:
    """Go to any point in this session's tree.

    At a user message it goes to just before, and gives the text back for editing.
    """
    from iosm.agent.run.summaries import files_touched, summarise, with_file_lists

    session = agent.session
    old_leaf = session.leaf_id
    target = session.get(target_id)
    message = message_of(target)
    new_leaf: str | None = target.id
    text = None
    if isinstance(message, UserMessage):
        new_leaf = target.parent_id
        text = text_of(message.content)
    leaving = transcript(session.left_by_going_to(new_leaf))

    answer = await agent.hooks.first_answer(SessionBeforeTree(target_id, leaving, summarize))
    if isinstance(answer, Cancel):
        return CANCELLED
    summary = None
    if isinstance(answer, Summary):
        summary = answer
    elif summarize and leaving:
        summary = await summarise(agent, leaving, None, custom_instructions, "branchSummary")

    files = {}
    if summary:
        files = await files_touched(leaving, ())

    session.leaf_id = new_leaf
    try:
        if summary:
            words = with_file_lists(summary.text, files)
            from_hook = summary is answer
            agent.append(BranchSummaryEntry(old_leaf, words, files, summary.usage, from_hook))
    except UserError:
        session.leaf_id = old_leaf
        raise
    result = await arrive(agent, session, events.SessionTree(session.leaf_id, old_leaf))
    if text is not None:
        agent.publish(events.DraftOffered(text))
    return result | {"text": text}


@action("name", argument="name", report=lambda result: f"This session is now called {result['name']}")
def set_session_name(agent: Agent, name: str) -> Result:
    """Name this session."""
    name = " ".join(name.split())
    if not name:
        raise UserError("A session's name cannot be blank.")
    agent.append(SessionInfo(name))
    agent.publish(events.SessionInfoChanged(name))
    agent.tell_hooks_soon(events.SessionInfoChanged(name))
    return {"name": name}


@action()
def set_label(agent: Agent, entry_id: str, label: str | None = None) -> None:
    """Label an entry for the tree, or clear its label."""
    target = agent.session.get(entry_id)
    saved = agent.append(LabelEntry(target.id, label or None))
    agent.publish(events.EntryAppended(saved))


@action("export", argument="output_path", report=lambda result: f"Exported to {result['path']}")
async def export_html(agent: Agent, output_path: str | None = None) -> Result:
    """Save this branch as one HTML page."""
    from iosm.agent.session.export_process import make_page

    session = agent.session
    target = _page_path(session, agent.project.cwd, output_path)
    with agent.chores.doing("exporting") as chore:
        messages = transcript(session.branch())
        title = session.name or "iosm session"
        pieces = await make_page(messages, title, session.redact, chore.report)
    await anyio.to_thread.run_sync(lambda: write_atomic(target, b"".join(pieces)))
    return {"path": str(target)}


def _page_path(session: Session, cwd: Path, given: str | None) -> Path:
    target = cwd / Path(given or f"iosm-{Path(session.id).name}.html").expanduser()
    if target.exists() and target.suffix.lower() not in (".html", ".htm"):
        problem = f"{target} exists and is not an HTML file, so it was left as it is"
        raise UserError(f"{problem}. Give another name.")
    return target
