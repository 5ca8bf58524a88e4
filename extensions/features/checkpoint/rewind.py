"""Going back: /rewind, and the question that a fork or a tree move asks."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

import anyio
import msgspec

from iosm.api import (
    Cancel,
    Context,
    ExtensionAPI,
    Session,
    SessionBeforeFork,
    SessionBeforeTree,
    UserError,
    in_slices,
    text_of,
)

from .marks import (
    FORMAT,
    INHERITED,
    Mark,
    checkpoint_id,
    inheritance,
    mark_for,
    marks_in,
    user_message,
)
from .recorder import Recorder
from .wording import some

if TYPE_CHECKING:
    from .history import Author
    from .plan import Plan

BOTH = "Files and conversation"
CONVERSATION = "Conversation only"
FILES = "Files only"
ALL_BOTH = "All files and conversation"  # "all" takes in other sessions' changes
ALL_FILES = "All files only"
CANCEL = "Cancel"
UNDO = "Undo the last restore"
ONLY_CONVERSATION = "The conversation went back, and no file changed. /tree has what you left."
# Asked before a fork or a tree move. A listener that answers True or False decides on the
# files, in place of a person.
RESTORE_FILES = "checkpoint:restore-files"
MESSAGE = "files-restored"


class Decision(msgspec.Struct, frozen=True):
    move: bool  # the conversation goes back
    plan: "Plan | None" = None  # for the files, if they do
    spared: "tuple[Author, ...]" = ("other",)  # whose changes stay
    by_agent: bool = False


STAY, MOVE = Decision(move=False), Decision(move=True)


class Rewinder:
    def __init__(self, api: ExtensionAPI, recorder: Recorder) -> None:
        self._api = api
        self._recorder = recorder
        self._decision = MOVE  # carried out after the move, which may yet fail or be cancelled
        self._left_session: Session | None = None
        self._left_leaf: str | None = None
        self._rewinding = False

    async def rewind(self, args: str, ctx: Context) -> None:
        """Put the files, the conversation or both back to before one of your messages."""
        word = args.strip().lower()
        if word not in ("", "undo"):
            raise UserError("Usage: /rewind [undo]")
        if not ctx.has_ui:
            raise UserError("/rewind shows what it would change and asks first, so it needs an interactive run.")
        if self._recorder.is_winding_up and not ctx.has_queued_messages:
            await ctx.wait_for_idle()
        _require_idle(ctx)
        await self._recorder.catch_up()
        place = _last_restore(ctx.session) if word == "undo" else await _pick(ctx)
        if place is None:
            return
        entry_id, mark = place
        decision = await self._ask(ctx, mark, moving=entry_id is not None, asked=True)
        if decision is STAY:
            return
        _require_idle(ctx)
        if not decision.move:
            await self._restore(decision, None, ctx)
        elif entry_id:
            self._decision, self._left_leaf, self._rewinding = decision, ctx.session.leaf_id, True
            try:
                await ctx.actions.navigate(entry_id)
            finally:
                self._decision, self._rewinding = MOVE, False
            if decision.plan is None and ctx.session.leaf_id != self._left_leaf:
                ctx.ui.notify(ONLY_CONVERSATION)  # after the move, which draws the transcript anew

    async def before_fork(self, event: SessionBeforeFork, ctx: Context) -> Cancel | None:
        self._left_session = ctx.session
        if event.clone:
            return await self._before_move(None, ctx)
        return await self._before_move(event.entry_id, ctx)

    async def before_tree(self, event: SessionBeforeTree, ctx: Context) -> Cancel | None:
        if self._rewinding:
            return None
        return await self._before_move(event.target_id, ctx)

    async def forked(self, event: object, ctx: Context) -> None:
        parent, self._left_session = self._left_session, None
        if parent:
            marks = await inheritance(parent, ctx.session)
            if marks:
                self._api.append_entry(INHERITED, msgspec.to_builtins(marks))
        await self.moved(event, ctx)

    async def moved(self, event: object, ctx: Context) -> None:
        decision, self._decision = self._decision, MOVE
        await self._restore(decision, self._left_leaf, ctx)

    async def _before_move(self, entry_id: str | None, ctx: Context) -> Cancel | None:
        await self._recorder.catch_up()
        self._decision, self._left_leaf = MOVE, ctx.session.leaf_id
        if entry_id is None:
            return None
        mark = mark_for(ctx.session, entry_id)
        answers = await self._api.events.emit(RESTORE_FILES, entry_id)
        if answers and all(answers):
            decision = await self._decide_for_agent(ctx, mark)
        elif ctx.has_ui and not answers:
            decision = await self._ask(ctx, mark, moving=True, asked=False)
        else:
            decision = MOVE
        if decision.move:
            self._decision = decision
            return None
        await self._restore(decision, None, ctx)
        return Cancel()

    async def _plan(self, ctx: Context, mark: Mark | None) -> "Plan | None":
        if mark is None:
            return None
        keeper = await self._recorder.keeper()
        with _status(ctx, "comparing files"):
            return await anyio.to_thread.run_sync(keeper.plan, mark, marks_in(ctx.session))

    async def _decide_for_agent(self, ctx: Context, mark: Mark | None) -> Decision:
        """Nobody sees a preview, so only what the agent alone changed goes back."""
        try:
            plan = await self._plan(ctx, mark)
        except (UserError, OSError) as error:
            ctx.ui.notify(f"The files cannot be restored. {error}", "error")
            return STAY
        return Decision(move=True, plan=plan, spared=("user", "other", "either"), by_agent=True)

    async def _ask(self, ctx: Context, mark: Mark | None, *, moving: bool, asked: bool) -> Decision:
        """Show the preview.

        `moving` says that the conversation can go too, and `asked` that this is /rewind.
        """
        from .preview import is_others, warning_for
        from .question import ask_with_preview

        try:
            plan = await self._plan(ctx, mark)
        except (UserError, OSError) as error:
            if not moving:
                raise UserError(f"The files cannot be restored. {error}") from None
            answer = await ctx.ui.select("The files cannot be restored", [CONVERSATION, CANCEL], message=str(error))
            return MOVE if answer == CONVERSATION else STAY
        if plan is None or not (plan.changes or plan.gaps):
            if asked and not moving:
                ctx.ui.notify("No files to restore.")
            return MOVE
        if not asked and not any(change.does_something for change in plan.changes):
            _tell_what_stays(plan, ctx)
            return MOVE

        choices = _choices(plan, moving=moving)
        selected = 0
        at_risk = any(warning_for(change) and not is_others(change) for change in plan.changes)
        if at_risk or not asked:
            selected = list(choices).index(CONVERSATION if moving else CANCEL)
        keeper = await self._recorder.keeper()
        answer = await ask_with_preview(ctx, keeper, plan, list(choices), selected)
        return choices[answer or CANCEL]

    async def _restore(self, decision: Decision, leaf: str | None, ctx: Context) -> None:
        """Put the files back, if that was decided.

        `leaf` is where the conversation was, if it has moved.
        """
        from .preview import note_for_model, report

        plan = decision.plan
        if plan is None:
            return
        keeper = await self._recorder.keeper()
        undo_id = checkpoint_id(ctx.session, "before-restore")
        undo = Mark(undo_id, FORMAT, idle=True, undo=True, leaf=leaf)
        done = Mark(checkpoint_id(ctx.session, "after-restore"), FORMAT)

        def record(mark: Mark) -> None:
            anyio.from_thread.run_sync(self._recorder.record, mark)

        restore = partial(keeper.restore, plan, decision.spared, undo, done, record)
        with anyio.CancelScope(shield=True), _status(ctx, "restoring files"):
            try:
                async with self._recorder.lock:
                    outcome = await anyio.to_thread.run_sync(restore)
            except (UserError, OSError) as error:
                raise UserError(f"The restore stopped, and /rewind undo takes back any part done. {error}") from None
        report(outcome, ctx, was_undo=plan.mark.undo)
        # A conversation that went back with its files already agrees with them.
        if decision.by_agent or (outcome.restored and not decision.move):
            self._api.send_message(MESSAGE, note_for_model(outcome, plan.gaps), display=False)


@contextmanager
def _status(ctx: Context, text: str) -> Iterator[None]:
    """Show what is going on, as it can take seconds in a large project."""
    ctx.ui.set_status("checkpoint", text)
    try:
        yield
    finally:
        ctx.ui.set_status("checkpoint", None)


def _require_idle(ctx: Context) -> None:
    if not ctx.is_idle:
        raise UserError("The agent is working. Stop it before you rewind.")


def _choices(plan: "Plan", *, moving: bool) -> dict[str, Decision]:
    from .preview import is_others

    choices = {}
    if moving:
        choices[BOTH] = Decision(move=True, plan=plan)
        choices[CONVERSATION] = MOVE
    choices[FILES] = Decision(move=False, plan=plan)
    if any(is_others(change) for change in plan.changes):
        if moving:
            choices[ALL_BOTH] = Decision(move=True, plan=plan, spared=())
        choices[ALL_FILES] = Decision(move=False, plan=plan, spared=())
    choices[CANCEL] = STAY
    return choices


def _tell_what_stays(plan: "Plan", ctx: Context) -> None:
    for gap in plan.gaps:
        ctx.ui.notify(gap, "warning")
    if plan.changes:
        paths = [change.path for change in plan.changes]
        ctx.ui.notify(f"Not covered, so left alone: {some(paths)}", "warning")


def _last_restore(session: Session) -> tuple[str | None, Mark]:
    """Where the conversation and the files were before the last restore."""
    restores = [mark for mark in marks_in(session) if mark.undo]
    if not restores:
        raise UserError("There is no restore to undo.")
    mark = restores[-1]
    if any(entry.id == mark.leaf for entry in session.entries):
        return mark.leaf, mark
    return None, mark


async def _pick(ctx: Context) -> tuple[str | None, Mark | None] | None:
    """Ask where to go. Returns the entry for the conversation, and the checkpoint for the files."""
    entry_ids: dict[str, str] = {}
    async for entry in in_slices(list(ctx.session.branch())):
        message = user_message(entry)
        if message:
            words = text_of(message.content)[:200].split()
            entry_ids[f"{len(entry_ids) + 1}. {' '.join(words)}"] = entry.id
    labels = list(reversed(entry_ids))
    if any(mark.undo for mark in marks_in(ctx.session)):
        labels.append(UNDO)
    if not labels:
        raise UserError("There is nothing to rewind yet.")

    label = await ctx.ui.select("Rewind to before", labels)
    if label is None:
        return None
    if label == UNDO:
        return _last_restore(ctx.session)
    return entry_ids[label], mark_for(ctx.session, entry_ids[label])
