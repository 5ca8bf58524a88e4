"""Everything that one extension has added or started, and the guard around each call into it."""

import asyncio
import inspect
import traceback
from collections.abc import Awaitable, Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import anyio
import msgspec

from iosm.agent.base.errors import UserError, describe
from iosm.agent.base.places import shorten
from iosm.agent.base.registry import Undo
from iosm.agent.commands.runner import Aborted
from iosm.agent.events import ExtensionError
from iosm.agent.run.runtime import Agent
from iosm.api.watch import ADVICE, Stuck, stepped, watching

CLOSE_SECONDS = 7  # a child agent gets 5 to end


class Failed(UserError):
    """A call into an extension failed, and the user has been told."""


class Interrupted(Failed):
    """It held the event loop for so long that iosm broke in."""


class Standing(msgspec.Struct, frozen=True):
    """How an extension ranks beside what the user has made or chosen."""

    bundled: bool = False
    by_default: bool = False  # it is on, and yet nobody asked for it
    holds: Collection[str] = ()

    def yields(self, name: str) -> bool:
        """Whether a command, tool, flag or key of the user's own takes this name from it."""
        return self.bundled and name not in self.holds


USERS_OWN = Standing()


class Scope:
    """Registrations wait until `activate`, so that a version whose setup fails has changed nothing."""

    def __init__(self, name: str, path: Path, agent: Agent, standing: Standing = USERS_OWN) -> None:
        self.name = name
        self.path = path
        self.standing = standing
        self.active = self.closed = False
        self._agent = agent
        self._registrations: dict[Callable[[], Undo], Undo | None] = {}
        self._cleanups: dict[object, Undo] = {}
        self._waiting_tasks: list[Callable[[], object]] = []
        self._running: dict[anyio.CancelScope, anyio.Event] = {}
        self._told: set[str] = set()

    def register(self, add: Callable[[], Undo]) -> Undo:
        """Call `add` now, or on activation. The result takes back what it added."""
        self._registrations[add] = None
        if self.active:
            self._registrations[add] = add()

        def take_back() -> None:
            undo = self._registrations.pop(add, None)
            if undo:
                undo()

        return take_back

    def own(self, key: object, cleanup: Undo | None) -> None:
        """Run `cleanup` when the extension goes, in place of the one under this key."""
        self._cleanups.pop(key, None)
        if cleanup and self.closed:
            cleanup()
        elif cleanup:
            self._cleanups[key] = cleanup

    def activate(self) -> None:
        if not self.active:
            self.active = True
            self._registrations = {add: add() for add in self._registrations}
        while self._waiting_tasks:
            self._waiting_tasks.pop(0)()

    def deactivate(self) -> None:
        self.active = False
        for add, undo in self._registrations.items():
            self._registrations[add] = None
            if undo:
                undo()

    async def close(self) -> None:
        self.deactivate()
        self.closed = True
        self._registrations.clear()
        for cancel in self._running:
            cancel.cancel()
        with anyio.move_on_after(CLOSE_SECONDS, shield=True):
            for ended in list(self._running.values()):
                await ended.wait()
        while self._cleanups:
            self._cleanups.popitem()[1]()

    def spawn(self, function: Callable[..., Awaitable[object]], *args: object) -> Undo:
        cancel = anyio.CancelScope()

        async def task() -> None:
            with cancel:
                await anyio.lowlevel.checkpoint_if_cancelled()
                await self.call(f"task {getattr(function, '__name__', '')}".strip(), function, *args)

        self._waiting_tasks.append(partial(self._agent.tasks.start_soon, task))
        if self.active:
            self.activate()
        return cancel.cancel

    async def run(self, what: str, function: Callable[..., Any], *args: object) -> Any:
        """Call a plain or async function. Whatever it raises, only a `UserError` or a real cancellation comes out."""
        if self.closed:
            raise Aborted(f"{self.name} has been unloaded")
        try:
            with self.watch(what):
                result = function(*args)
            if result is None or not inspect.isawaitable(result):  # which is slow to say no
                return result
            with anyio.CancelScope() as cancel:
                self._running[cancel] = anyio.Event()
                try:
                    return await stepped(result, partial(self.watch, what))
                finally:
                    self._running.pop(cancel).set()
        except BaseException as error:
            task = asyncio.current_task()
            if isinstance(error, asyncio.CancelledError) and task and task.cancelling():
                raise
            while isinstance(error, BaseExceptionGroup):
                error = error.exceptions[0]
            if isinstance(error, UserError):
                raise error from None
            if isinstance(error, Stuck):
                raise Interrupted(self.report(what, error)) from None
            raise Failed(self.report(what, error)) from None
        raise Aborted(f"{self.name} has been unloaded")

    async def call(self, what: str, function: Callable[..., Any], *args: object) -> Any:
        """`run`, where nobody waits for the error: it is shown, and the result is None."""
        try:
            return await self.run(what, function, *args)
        except (Failed, Aborted):
            return None
        except UserError as error:
            self._agent.notify(f"{self.name}: {error}", "error")
            return None

    @contextmanager
    def guarding(self, what: str) -> Iterator[None]:
        """For calls that do not await."""
        try:
            with self.watch(what):
                yield
        except BaseException as error:
            self.report(what, error)

    def watch(self, what: str) -> AbstractContextManager[None]:
        if what in ("setup", "message_update", "an input listener") and self.standing.bundled:
            return nullcontext()  # an alarm for each start, token or key would cost more than all else that it takes

        def on_slow(seconds: float) -> None:
            if what != "setup" and self._first_time(f"slow {what}"):
                self._agent.warn(f"{self.name} held up iosm for {seconds:.1f} s in {what}. {ADVICE}")

        return watching(on_slow)

    def report(self, what: str, error: BaseException) -> str:
        """Tell the user the extension, file and line. A failure that comes with each frame is told once."""
        places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
        if isinstance(error, SyntaxError):
            places.append((error.filename or "", error.lineno))
        ours = [f"{shorten(file)}:{line}" for file, line in places if Path(file).is_relative_to(self.path)]
        place = next(reversed(ours), shorten(self.path))
        text = f"{self.name} failed in {what} ({place}): {describe(error)}"
        if not what.startswith(("message_update", "a renderer", "a widget")) or self._first_time(text):
            self._agent.publish(ExtensionError(str(self.path), what, text))
        return text

    def _first_time(self, key: str) -> bool:
        new = key not in self._told
        self._told.add(key)
        return new
