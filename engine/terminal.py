"""The real terminal: its modes, its bytes, and putting it back as it was."""

import contextlib
import fcntl
import math
import os
import select
import struct
import termios
import time
import tty
from typing import Any

import anyio

from iosm.engine import terminfo
from iosm.engine.graphics.abilities import ASK_ATTRIBUTES, ASK_KITTY
from iosm.terminal_modes import (
    ABANDON_FRAME,
    ALTERNATE_SCREEN,
    ENTER,
    LEAVE,
    MOUSE_ON,
    is_in_foreground,
    open_terminal,
    size_of,
)

ASK_BACKGROUND_AND_KEYS = b"\x1b]11;?\x1b\\\x1b[?u"
DELETE_IMAGES = b"\x1b_Ga=d,d=A,q=2\x1b\\"
ERASE = b"\x1b[H\x1b[J"
ERASE_ALL = b"\x1b[2J"  # sixels too, which outlast the alternate screen in some terminals

RESTORE_SECONDS = 1.0
DRAIN_SECONDS = 0.03
PAUSE_SECONDS = 0.05  # the most that one pause counts against a frame
POLL_SECONDS = 0.02
IN_PLACE_SECONDS = 0.003  # the longest that one write holds the event loop


class Terminal:
    """A terminal, read and written without blocking. By default it is the one on standard input.

    `entered_with` are its own settings, if another process has put it in raw mode and on the
    alternate screen already.
    """

    def __init__(self, fd: int | None = None, *, mouse: bool = True, entered_with: list[Any] | None = None) -> None:
        if fd is None:
            fd = open_terminal()
        self._fd = fd
        self._entered_with = entered_with
        self._raw: list[Any] | None = None
        self._saved: list[Any] | None = None
        self.unwritten = 0  # bytes left of the last `write`; the next one tidies up after them
        self.mouse = mouse
        self.showed_graphics = False
        self.showed_sixels = False

    @property
    def size(self) -> tuple[int, int]:
        return size_of(self._fd)

    @property
    def cell_size(self) -> tuple[int, int] | None:
        """A cell's width and height in pixels, if the terminal has told the system."""
        try:
            window = fcntl.ioctl(self._fd, termios.TIOCGWINSZ, bytes(8))
        except OSError:
            return None
        rows, columns, width, height = struct.unpack("4H", window)
        if not (0 < columns <= width and 0 < rows <= height):
            return None
        return width // columns, height // rows

    @property
    def in_foreground(self) -> bool:
        return is_in_foreground(self._fd)

    def enter(self) -> None:
        """Take the terminal over, and ask what it can do. The answers come later, as input."""
        entered_with, self._entered_with = self._entered_with, None
        greeting = ENTER
        if entered_with:  # a second time would blank the screen, and lose the shell's cursor
            greeting = ENTER.removeprefix(ALTERNATE_SCREEN)
        if self.mouse:
            greeting += MOUSE_ON
        greeting += ASK_BACKGROUND_AND_KEYS
        if terminfo.tolerates_graphics_query():
            greeting += ASK_KITTY
        if not terminfo.in_multiplexer():  # which claims sixels whether or not it can show them
            greeting += ASK_ATTRIBUTES
        with contextlib.suppress(OSError, termios.error):  # it has gone, which `read` reports
            self._saved = entered_with or termios.tcgetattr(self._fd)
            tty.setraw(self._fd, termios.TCSANOW)
            self._raw = termios.tcgetattr(self._fd)
            self._write_now(greeting)

    def leave(self) -> None:
        """Put the terminal back as it was.

        This is safe to call twice, in the middle of a frame, or when the terminal has gone.
        """
        saved, self._saved = self._saved, None
        if saved is None:
            return
        farewell = self._tidy_up()
        if self.showed_sixels:
            farewell += ERASE_ALL
        if terminfo.may_lack_alternate_screen():
            farewell += ERASE
        with contextlib.suppress(OSError, termios.error):
            if self.unwritten:  # make room, in case the terminal is not reading
                termios.tcflush(self._fd, termios.TCOFLUSH)
            self._write_now(farewell + LEAVE)
            self.unwritten = 0
            # Key releases and reports on their way must not land in the shell.
            time.sleep(DRAIN_SECONDS)
            termios.tcflush(self._fd, termios.TCIFLUSH)
        with contextlib.suppress(termios.error):
            if termios.tcgetattr(self._fd) == self._raw:  # or else a shell has it back already
                termios.tcsetattr(self._fd, termios.TCSANOW, saved)

    def close(self) -> None:
        if self._entered_with:  # it was handed over in raw mode, and never used
            self.enter()
        self.leave()
        os.close(self._fd)

    async def read(self) -> bytes:
        """Wait for input. The result is empty once the terminal has gone."""
        while True:
            await anyio.wait_readable(self._fd)
            try:
                return os.read(self._fd, 1 << 16)
            except BlockingIOError:
                continue
            except OSError:
                return b""

    async def write(self, data: bytes, patience: float = math.inf) -> None:
        """Write until the terminal has taken it all, or has been slow for `patience` seconds.

        `unwritten` tells which. One long pause, on either side, is no sign of a slow terminal and
        counts for little.
        """
        if self.unwritten:
            data = self._tidy_up() + data
        self.unwritten = len(data)
        last_progress = time.monotonic()
        rest = self._write_until(memoryview(data), last_progress + IN_PLACE_SECONDS)
        # A pty is writable only when nearly empty, which is too seldom to tell slow from paused.
        poll_seconds = POLL_SECONDS if patience < math.inf else None
        while rest:
            rest = self._write_some(rest)
            if not rest:
                break
            if len(rest) < self.unwritten:
                patience -= min(time.monotonic() - last_progress, PAUSE_SECONDS)
                self.unwritten = len(rest)
                last_progress = time.monotonic()
            if patience <= 0:
                return
            with anyio.move_on_after(poll_seconds):
                await anyio.wait_writable(self._fd)
        self.unwritten = 0

    def _tidy_up(self) -> bytes:
        """Return what ends a frame that was cut off, and deletes images, half sent or whole."""
        sequences = b""
        if self.unwritten:
            sequences += ABANDON_FRAME
        if self.showed_graphics:
            sequences += DELETE_IMAGES
        return sequences

    def _write_some(self, data: memoryview) -> memoryview:
        """Write what the terminal takes at once, and return the rest."""
        try:
            return data[os.write(self._fd, data) :]
        except BlockingIOError:
            return data

    def _write_until(self, data: memoryview, deadline: float) -> memoryview:
        """Write, waiting in place until the deadline, and return the rest.

        A picture fills a pty many times over, and each wait through the event loop costs CPU.
        """
        while data:
            data = self._write_some(data)
            seconds_left = deadline - time.monotonic()
            if not data or seconds_left <= 0:
                break
            select.select([], [self._fd], [], min(seconds_left, POLL_SECONDS))
        return data

    def _write_now(self, data: bytes) -> None:
        self._write_until(memoryview(data), time.monotonic() + RESTORE_SECONDS)
