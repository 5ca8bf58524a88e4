"""Long work of iosm's own, such as copying a session. It shows its progress, and can be stopped."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import TypeVar

import anyio

from iosm.agent.base.pacing import Pacer, Steps, keep_for_good, pause
from iosm.agent.commands.runner import Aborted

T = TypeVar("T")

QUIET_SECONDS = 0.3  # work that ends sooner is not worth a word


class Chore:
    """One piece of such work."""

    def __init__(self, doing: str, on_change: Callable[[], None]) -> None:
        self.words = ""  # what to show, once it has gone on for a while
        self.scope = anyio.CancelScope()
        self._doing = doing
        self._on_change = on_change
        self._shows_from = time.monotonic() + QUIET_SECONDS

    def report(self, share: float) -> None:
        """Say how much is done, from 0 to 1."""
        words = f"{self._doing} {share:.0%}"
        if words != self.words and time.monotonic() >= self._shows_from:
            self.words = words
            self._on_change()


class Chores:
    """The chores under way. `on_change` is called when their `words` change."""

    def __init__(self, on_change: Callable[[], None]) -> None:
        self._on_change = on_change
        self._under_way: list[Chore] = []

    @property
    def busy(self) -> bool:
        return bool(self._under_way)

    @property
    def words(self) -> str:
        """The progress of the oldest that has any to show."""
        return next((chore.words for chore in self._under_way if chore.words), "")

    def stop(self) -> None:
        for chore in self._under_way:
            chore.scope.cancel()

    @contextmanager
    def doing(self, doing: str) -> Iterator[Chore]:
        """Make the block a chore. It raises `Aborted` if it is stopped."""
        chore = Chore(doing, self._on_change)
        self._under_way.append(chore)
        try:
            with chore.scope:
                yield chore
        finally:
            self._under_way.remove(chore)
            if chore.words:
                self._on_change()
        if chore.scope.cancelled_caught:
            raise Aborted("Cancelled")

    async def run(self, doing: str, steps: Steps[T], *, lasting: bool = False) -> T:
        """Do the steps in slices, and return their result.

        `lasting` says that they make many objects that will stay, and that have no cycles.
        """
        pacer, has_paused = Pacer(), False
        with self.doing(doing) as chore, closing(steps):
            while True:
                try:
                    share = next(steps)
                except StopIteration as end:
                    result: T = end.value
                    break
                if pacer.is_due():
                    chore.report(share)
                    await pause()
                    has_paused = True
                    if lasting:
                        keep_for_good()
            if has_paused:  # whatever uses so large a result will want a whole slice
                await pause()
        return result
