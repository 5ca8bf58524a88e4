"""The pipes and the shared screen between a game and its worker."""

import mmap
import os
import tempfile
from contextlib import ExitStack
from io import FileIO
from typing import NamedTuple

import numpy as np

from iosm.engine.cells import Cells, SmallNumbers
from iosm.games.doom import worker


class Picture(NamedTuple):
    numbers: SmallNumbers  # each pixel's place in the palette
    palette: Cells


class Answer(NamedTuple):
    picture: Picture | None = None
    state: bytes = worker.PLAYING


class WorkerLink(ExitStack):
    """Sends requests and takes answers without ever waiting.

    An answer is picked up when it is next looked for, which is in the next frame. Waking the
    event loop for it would cost nearly as much as the tic itself.
    """

    def __init__(self) -> None:
        super().__init__()
        # On one socket, taking an answer would wake the worker for nothing.
        self.worker_input, self._requests = self._pipe()
        self._answers, self.worker_output = self._pipe()
        os.set_blocking(self._requests.fileno(), False)
        os.set_blocking(self._answers.fileno(), False)
        shared = self.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        shared.truncate(worker.SCREEN_BYTES)
        self.screen_descriptor = shared.fileno()
        self._screen = self.enter_context(mmap.mmap(shared.fileno(), worker.SCREEN_BYTES))
        self._answer = Answer()
        self._is_answered = False

    def ask(self, request: bytes) -> None:
        """Send a request to a worker that `is_waiting`. If it has died, its exit status tells why."""
        self._is_answered = False
        self._requests.write(request)

    def is_waiting(self) -> bool:
        """Tell whether the worker has answered the last request."""
        if not self._is_answered:
            self._receive()
        return self._is_answered

    def answer(self) -> Answer:
        """Return the newest answer."""
        if not self._is_answered:
            self._receive()
        return self._answer

    def hang_up(self) -> None:
        """End the worker's input, at which it exits."""
        self._requests.close()

    def _pipe(self) -> tuple[FileIO, FileIO]:
        reading, writing = os.pipe()
        return self.enter_context(FileIO(reading)), self.enter_context(FileIO(writing, "w"))

    def _receive(self) -> None:
        state = self._answers.read(1)  # None if there is none yet
        if state:
            self._answer = Answer(self._picture(), state)
            self._is_answered = True

    def _picture(self) -> Picture:
        screen = self._screen[:]  # a copy, as the worker draws on
        numbers = np.frombuffer(screen, np.uint8, worker.PICTURE_BYTES)
        palette = np.frombuffer(screen, np.uint32, offset=worker.PICTURE_BYTES)
        return Picture(numbers.reshape(worker.HEIGHT, worker.WIDTH), palette)
