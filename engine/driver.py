"""Runs a screen on the real terminal, with one frame in flight."""

import asyncio
import math
import signal
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import anyio

from iosm.engine.alarm import Alarm
from iosm.engine.graphics.abilities import ASK_ATTRIBUTES
from iosm.engine.graphics.tmux import tmux_passes_sixels
from iosm.engine.screen import Screen
from iosm.engine.terminal import Terminal
from iosm.terminal_modes import stop_job

FOREGROUND_POLL_SECONDS = 0.1
KEYBOARD_SIGNALS = (signal.SIGINT, signal.SIGQUIT)
WATCHED_SIGNALS = (
    signal.SIGWINCH,
    signal.SIGTSTP,
    signal.SIGTERM,
    signal.SIGHUP,
    *KEYBOARD_SIGNALS,
)


class Driver:
    """Feeds the screen the terminal's input, and the terminal the screen's frames.

    `on_hangup` gets the number of the signal that asks the program to end.
    """

    def __init__(
        self,
        screen: Screen,
        terminal: Terminal,
        on_hangup: Callable[[int], None],
    ) -> None:
        self._screen = screen
        self._terminal = terminal
        self._on_hangup = on_hangup
        self._alarm = Alarm()
        self._saw_picture = anyio.Event()
        self._pumping = anyio.CancelScope()
        self._ownership = anyio.Lock()  # held while the screen, or a borrower, has the terminal
        self._lent = False
        self.typed_early: list[bytes] = []  # input from before the start, as it was read
        screen.on_wake = self._wake_when_due

    async def run(self) -> None:
        """Run until cancelled. The terminal is restored however this ends."""
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._watch_signals)
            await self.hold()

    async def hold(self) -> None:
        """As `run`, for a caller that attends to the signals itself."""
        while True:
            async with self._ownership:
                with anyio.CancelScope() as self._pumping:
                    # A borrower may have come during the handover.
                    if not self._ownership.statistics().tasks_waiting:
                        await self._pump()

    def resized(self) -> None:
        """Take up the terminal's new size."""
        self._screen.resize(*self._terminal.size)
        self._measure_cell()

    @asynccontextmanager
    async def released(self) -> AsyncIterator[None]:
        """Lend the restored terminal to another program."""
        self._pumping.cancel()
        async with self._ownership:
            self._lent = True
            try:
                yield
            finally:
                self._lent = False

    async def suspend(self) -> None:
        """Stop, as Ctrl+Z does in a shell."""
        async with self.released():
            stop_job()

    async def _pump(self) -> None:
        """Hold the terminal, reading and drawing, until cancelled."""
        # After `bg` the program runs on, and `fg` sends it no signal.
        while not self._terminal.in_foreground:
            await anyio.sleep(FOREGROUND_POLL_SECONDS)
        try:
            self._terminal.enter()
            self._screen.reset(*self._terminal.size)
            self._measure_cell()
            while self.typed_early:
                self._screen.feed(self.typed_early.pop(0))
                await anyio.lowlevel.checkpoint()  # what Enter sets going takes the text first
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._read)
                tasks.start_soon(self._ask_tmux_for_sixels)
                await self._draw()
        finally:
            self._terminal.leave()
            self._screen.graphics.close()

    def _wake_when_due(self) -> None:
        seconds = self._screen.due() - self._screen.now()
        if seconds == -math.inf:  # it is hurried, as for a key
            self._alarm.ring()
        else:
            self._alarm.ring_within(seconds)

    def _measure_cell(self) -> None:
        """Take the system's word for a cell's size, until the terminal gives its own."""
        abilities = self._screen.graphics.abilities
        abilities.cell = self._terminal.cell_size or abilities.cell

    async def _ask_tmux_for_sixels(self) -> None:
        await self._saw_picture.wait()
        if await tmux_passes_sixels():
            self._screen.send(ASK_ATTRIBUTES)

    async def _read(self) -> None:
        while True:
            with anyio.move_on_after(self._screen.input_expires - self._screen.now()) as waited:
                data = await self._terminal.read()
            if waited.cancelled_caught:
                self._screen.expire_input()
            elif data:
                self._screen.feed(data)
                await asyncio.sleep(0)  # the echo is drawn before the next wait is set up
            else:
                self._on_hangup(signal.SIGHUP)
                return

    async def _draw(self) -> None:
        screen = self._screen
        while True:
            await self._alarm.sleep(screen.due() - screen.now())
            if screen.due() <= screen.now():
                await self._deliver(screen.render())

    async def _deliver(self, frame: bytes) -> None:
        """Write a frame, and tell the screen how long that took."""
        screen, terminal = self._screen, self._terminal
        terminal.showed_graphics = screen.graphics.abilities.kitty
        terminal.showed_sixels = screen.graphics.used_sixels
        if screen.wanted_pixels:
            self._saw_picture.set()
        began = screen.now()
        try:
            await terminal.write(frame, screen.patience)
        except OSError:
            self._on_hangup(signal.SIGHUP)
            await anyio.sleep_forever()
        seconds = screen.now() - began
        if terminal.unwritten:
            written = max(1, len(frame) - terminal.unwritten)
            screen.abandoned(seconds * len(frame) / written)
        else:
            screen.delivered(seconds)

    async def _watch_signals(self) -> None:
        with anyio.open_signal_receiver(*WATCHED_SIGNALS) as signals:
            async for number in signals:
                if number == signal.SIGWINCH:
                    self.resized()
                elif number == signal.SIGTSTP and self._lent:
                    stop_job()
                elif number == signal.SIGTSTP:
                    await self.suspend()
                elif number in KEYBOARD_SIGNALS and self._lent:
                    continue  # it was meant for the borrower
                else:
                    self._on_hangup(number)
