"""The real terminal under the screen, and where stray output goes meanwhile."""

import os
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractContextManager, asynccontextmanager, nullcontext

import anyio

from iosm.engine.driver import Driver
from iosm.engine.screen import Screen
from iosm.engine.terminal import Terminal
from iosm.engine.terminfo import colour_depth
from iosm.engine.widget import Widget

SSH_ESCAPE_SECONDS = 0.1


class Console:
    """`undiverted` gives standard output back to the terminal, for a program that borrows it."""

    def __init__(self, undiverted: Callable[[], AbstractContextManager[object]] = nullcontext) -> None:
        self.signal = 0  # the one that ended the run, if any
        self.mouse = True
        self._undiverted = undiverted
        self._driver: Driver | None = None
        self._terminal: Terminal | None = None

    def make_screen(self, root: Widget) -> Screen:
        screen = Screen(root, 1, 1, depth=colour_depth())
        if "SSH_TTY" in os.environ or "SSH_CONNECTION" in os.environ:
            screen.escape_seconds = SSH_ESCAPE_SECONDS
        return screen

    async def run(self, screen: Screen, until: anyio.Event) -> None:
        def hang_up(number: int) -> None:
            self.signal = number
            until.set()

        self._terminal = Terminal(mouse=self.mouse)
        self._driver = Driver(screen, self._terminal, hang_up)
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._driver.run)
                await until.wait()
                tasks.cancel_scope.cancel()
        finally:
            self._terminal.close()
            self._driver = self._terminal = None

    def set_mouse(self, on: bool) -> None:
        """For the next time that the terminal is entered."""
        self.mouse = on
        if self._terminal:
            self._terminal.mouse = on

    async def suspend(self) -> None:
        if self._driver:
            await self._driver.suspend()

    @asynccontextmanager
    async def released(self) -> AsyncIterator[None]:
        async with self._driver.released() if self._driver else nullcontext():
            with self._undiverted():
                yield
