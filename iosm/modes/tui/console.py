"""The terminal under the screen."""

import os
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

import anyio

from iosm.agent.base.errors import UserError
from iosm.engine.driver import Driver
from iosm.engine.screen import Screen
from iosm.engine.terminal import Terminal
from iosm.engine.terminfo import colour_depth
from iosm.engine.widget import Widget

SSH_ESCAPE_SECONDS = 0.1


class TerminalLostError(UserError):
    """iosm left a terminal while a program had it. The program may still be running there."""


def is_over_ssh() -> bool:
    return "SSH_TTY" in os.environ or "SSH_CONNECTION" in os.environ


class Console:
    """The terminal that this process was started on. With a front process, see `LinkedConsole`."""

    draws_by_itself = True  # frames follow one another with no call from a test

    def __init__(self) -> None:
        self.signal = 0  # the one that ended the run, if any
        self.mouse = True
        self.is_attached = True  # someone has the screen before them
        self.on_entered: Callable[[], None] = lambda: None  # a terminal has been taken over, or back
        self._driver: Driver | None = None
        self._terminal: Terminal | None = None

    def make_screen(self, root: Widget) -> Screen:
        screen = Screen(root, 1, 1, depth=colour_depth())
        if is_over_ssh():
            screen.escape_seconds = SSH_ESCAPE_SECONDS
        return screen

    async def run(self, screen: Screen, until: anyio.Event) -> None:
        """Draw and take keys until the event is set. A signal sets it too."""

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

    def detach(self) -> None:
        """Give the shell back while the work goes on."""
        raise UserError("Only an iosm that was started from a shell can detach.")

    async def suspend(self) -> None:
        if self._driver:
            await self._driver.suspend()
            self.on_entered()

    async def run_program(self, argv: Sequence[str], cwd: Path) -> int:
        """Hand the terminal to a program, and return its exit code.

        It is in the shell's job, so Ctrl+C, Ctrl+Z and a hang-up reach it as usual.
        """
        async with self._released():
            terminal = None
            if self._terminal:  # standard output may be going to the log
                terminal = 0
            try:
                child = await anyio.open_process(argv, cwd=cwd, stdin=None, stdout=terminal, stderr=terminal)
            except OSError as error:
                raise UserError(f"Cannot start {argv[0]}: {error.strerror}") from None
            async with child:
                return await child.wait()

    @asynccontextmanager
    async def _released(self) -> AsyncIterator[None]:
        if self._driver is None:
            yield
            return
        try:
            async with self._driver.released():
                yield
        finally:
            self.on_entered()
