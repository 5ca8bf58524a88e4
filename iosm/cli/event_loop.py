"""An event loop that outlives whatever an extension does in a task or callback of its own."""

import asyncio
import gc
import warnings
from collections.abc import Coroutine
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import Any

from iosm.agent.base.pacing import freeze_from_now_on
from iosm.agent.base.places import shorten
from iosm.api.scope import Scope
from iosm.api.watch import stepped
from iosm.host.hub import Hub
from iosm.host.loader import PREFIX

# New objects between two collections. At Python's 700, what the first reply imports is walked again and again.
YOUNG_OBJECTS = 5000
YOUNG_OBJECTS_WITH_NO_FRAMES = 50_000


def load_backend() -> None:
    """Load now what anyio would on its first use."""
    with suppress(ImportError):  # the name is anyio's to change
        import_module("anyio._backends._asyncio")


def run(main: Coroutine[Any, Any, int]) -> int:
    loop = asyncio.new_event_loop()
    task = loop.create_task(main)
    task.add_done_callback(lambda _: loop.stop())
    while not task.done():
        try:
            loop.run_forever()
        except SystemExit as error:
            loop.call_soon(loop.call_exception_handler, {"message": "sys.exit was called", "exception": error})
    return task.result()


def settle_in(hub: Hub, *, draws_frames: bool) -> None:
    """Once the first session has loaded, lay stray errors at the door of the extension that made them."""

    def on_error(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        error = context.get("exception")
        for live in hub.sessions:
            scope = error and live.extensions.blame(error)
            if error and scope:
                scope.report("a background task", error)
                return
        loop.default_exception_handler(context)

    def on_warning(message: Warning | str, category: type[Warning], filename: str, lineno: int, *rest: Any) -> None:
        """A forgotten `await` does nothing at all, so the author would look in vain."""
        for live in hub.sessions:
            scope = live.extensions.owner_of_file(filename)
            if scope and "never awaited" in str(message):
                running.call_soon_threadsafe(live.agent.warn, f"{scope.name} ({shorten(filename)}:{lineno}): {message}")
                return
        show_warning(message, category, filename, lineno, *rest)

    def make_task(loop: asyncio.AbstractEventLoop, coroutine: Any, **options: Any) -> "asyncio.Task[Any]":
        """A task that a user's extension makes itself is watched like one from `api.spawn`."""
        frame = getattr(coroutine, "cr_frame", None)
        if frame and frame.f_globals.get("__name__", "").startswith(PREFIX):
            scopes = (live.extensions.owner_of_file(frame.f_code.co_filename) for live in hub.sessions)
            scope = next(filter(None, scopes), None)
            if scope:
                coroutine = _watched(coroutine, scope)
        return asyncio.Task(coroutine, loop=loop, **options)

    running, show_warning = asyncio.get_running_loop(), warnings.showwarning
    running.set_exception_handler(on_error)
    running.set_task_factory(make_task)
    warnings.showwarning = on_warning  # type: ignore[assignment]
    freeze_from_now_on()  # a collection that walked a long session would cost a frame
    gc.set_threshold(YOUNG_OBJECTS if draws_frames else YOUNG_OBJECTS_WITH_NO_FRAMES)
    gc.enable()


async def _watched(coroutine: Coroutine[Any, Any, Any], scope: Scope) -> Any:
    return await stepped(coroutine, partial(scope.watch, "a background task"))
