"""Long work on the event loop, cut into slices so that keys and frames get their turn.

A thread would not do: while it holds Python's lock, each system call of the loop waits for it.
"""

import asyncio
import gc
import time
from collections.abc import AsyncIterator, Generator, Iterable
from typing import TypeVar

import anyio

T = TypeVar("T")
# Work that yields wherever it may be paused, each time with the share that is done, from 0 to 1.
# If nothing shows that share, it is 0.
Steps = Generator[float, None, T]

SLICE_SECONDS = 0.008
# A key takes several turns of the loop to become a frame, so a pause is more than one turn.
PAUSE_SECONDS = 0.001
FREED_AT_ONCE = 1000  # items
MANY_OBJECTS = 10_000

_may_freeze = False


class Pacer:
    """Tells when the running task has held the loop for a whole slice.

    Work that waits often enough by itself is never due, and so loses no time.
    """

    def __init__(self) -> None:
        self._slice_ends: float | None = None

    def is_due(self) -> bool:
        ends = self._slice_ends or self._begin_slice()
        return time.monotonic() >= ends

    async def pause_if_due(self) -> None:
        """Pause if the slice is used up, and begin the next."""
        if self.is_due():
            await pause()
            self._begin_slice()

    def _begin_slice(self) -> float:
        self._slice_ends = time.monotonic() + SLICE_SECONDS
        asyncio.get_running_loop().call_soon(self._loop_has_turned)
        return self._slice_ends

    def _loop_has_turned(self) -> None:
        self._slice_ends = None


async def pause() -> None:
    """Let everything else on the loop catch up."""
    await anyio.sleep(PAUSE_SECONDS)


async def in_slices(items: Iterable[T]) -> AsyncIterator[T]:
    """Give the items, with a pause whenever making and using them has held the loop for a slice."""
    pacer = Pacer()
    for item in items:
        yield item
        if pacer.is_due():
            await pause()


async def let_go(items: list[T]) -> None:
    """Empty a long list in slices. To free all that it holds in one go would cost frames."""
    pacer = Pacer()
    await pause()  # for its other holders to let go first
    while items:
        del items[-FREED_AT_ONCE:]
        await pacer.pause_if_due()


def at_once(steps: Steps[T]) -> T:
    """Do all the steps with no pause, and return their result."""
    while True:
        try:
            next(steps)
        except StopIteration as end:
            result: T = end.value
            return result


async def paced(steps: Steps[T]) -> T:
    """Do all the steps in slices, and return their result. For work that is too short to show its progress."""
    pacer = Pacer()
    while True:
        try:
            next(steps)
        except StopIteration as end:
            result: T = end.value
            return result
        if pacer.is_due():
            await pause()


def between(start: float, end: float, steps: Steps[T]) -> Steps[T]:
    """The steps, as the part of a larger work that goes from `start` to `end`."""
    while True:
        try:
            share = next(steps)
        except StopIteration as stop:
            result: T = stop.value
            return result
        yield start + min(share, 1) * (end - start)


def freeze_from_now_on() -> None:
    """Hide all that exists from the garbage collector, and let `keep_for_good` do so again.

    That affects the whole process, so only a program that is iosm's own should call it.
    """
    global _may_freeze
    _may_freeze = True
    gc.freeze()


def keep_for_good() -> None:
    """Hide what has been made so far from the collector, whose walk of it would cost frames.

    It is still freed once nothing refers to it, unless it is part of a cycle.
    """
    if _may_freeze:
        gc.collect()
        gc.freeze()


def keep_if_many() -> None:
    """`keep_for_good`, once there is enough for a collection to cost much of a frame.

    Call it when little is alive that will soon be dropped.
    """
    if _may_freeze and len(gc.get_objects()) > MANY_OBJECTS:
        keep_for_good()
