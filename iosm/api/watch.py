"""Notices when an extension holds the event loop, and breaks in if it never lets go."""

import signal
import threading
import time
import types
from collections.abc import Awaitable, Callable, Generator, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, TypeVar

T = TypeVar("T")

SLOW_SECONDS = 0.5
STUCK_SECONDS = 10.0


class Stuck(BaseException):
    """Not an `Exception`, so that a loop which catches those cannot swallow it."""


def _break_in(*_: object) -> None:
    raise Stuck(f"it held up iosm for {STUCK_SECONDS:g} s and was interrupted")


@contextmanager
def watching(on_slow: Callable[[float], None]) -> Iterator[None]:
    """Around code that does not await. An alarm that was already set carries on afterwards."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    began, handler = time.monotonic(), signal.signal(signal.SIGALRM, _break_in)
    alarm, _ = signal.setitimer(signal.ITIMER_REAL, STUCK_SECONDS)
    try:
        yield
    finally:
        took = time.monotonic() - began
        signal.setitimer(signal.ITIMER_REAL, alarm and max(0.001, alarm - took))
        signal.signal(signal.SIGALRM, handler)
    if took > SLOW_SECONDS:
        on_slow(took)


@types.coroutine
def stepped(awaitable: Awaitable[T], around: Callable[[], AbstractContextManager[object]]) -> Generator[Any, Any, T]:
    """Await it, with each stretch between two of its awaits inside `around`."""
    steps = awaitable.__await__()
    resume: Callable[[Any], Any] = steps.send
    value: Any = None
    while True:
        with around():
            try:
                waiting_on = resume(value)
            except StopIteration as done:
                result: T = done.value
                break
        try:
            resume, value = steps.send, (yield waiting_on)
        except BaseException as error:
            resume, value = steps.throw, error
    return result
