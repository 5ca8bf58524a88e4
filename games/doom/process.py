"""Owns the DOOM worker, which runs a tic only when it is asked to."""

import signal
import sys
from collections.abc import Collection, Sequence
from importlib.util import find_spec
from pathlib import Path

import anyio

from iosm.engine.cells import Pixels
from iosm.games.doom import worker
from iosm.games.doom.link import Picture, WorkerLink
from iosm.games.doom.wad import identify_wad
from iosm.games.errors import GameError


def require_engine() -> str:
    """Return the path of the engine's library, or raise `GameError` if it is not installed."""
    spec = find_spec("cydoomgeneric")
    if spec is None or spec.origin is None:
        raise GameError(
            'DOOM needs the "doom" extra, which builds with a C compiler. '
            'From a checkout of iosm, run: pip install ".[doom]" (or, with pipx: pipx inject iosm cydoomgeneric==0.1.0)'
        )
    return spec.origin


class Doom:
    """One game. It is idle unless a view asks for tics, so closing the view pauses it.

    Each WAD's saves and log get a folder inside `folder`. Raises `GameError` if it cannot start.
    """

    def __init__(self, wad: Path, folder: Path) -> None:
        self._library = require_engine()
        self.wad = wad.absolute()
        self.folder = folder / identify_wad(self.wad)
        self.ended = False
        self._link: WorkerLink | None = None
        self._last_picture: Picture | None = None

    @property
    def picture(self) -> Picture | None:
        """The newest picture, as the game drew it."""
        if self._link is None:
            return self._last_picture
        return self._link.answer().picture

    @property
    def pixels(self) -> "Pixels | None":
        """The newest picture, as `uint32[200, 320]` of 0xRRGGBB."""
        picture = self.picture
        if picture is None:
            return None
        return picture.palette.take(picture.numbers)

    @property
    def in_menu(self) -> bool:
        """Whether the game shows anything but a level that is being played."""
        return self._link is not None and self._link.answer().state != worker.PLAYING

    @property
    def typing(self) -> bool:
        """Whether a saved game's name is being typed."""
        return self._link is not None and self._link.answer().state == worker.TYPING

    @property
    def ready(self) -> bool:
        """Whether the worker is waiting for `advance`."""
        return self._link is not None and self._link.is_waiting()

    def advance(self, tics: int, held: Collection[str], taps: Sequence[int]) -> None:
        """Ask for the picture that many tics on. Call it only when `ready`."""
        assert self._link
        self._link.ask(f"{tics};{' '.join(held)};{' '.join(map(str, taps))}\n".encode())

    async def run(self) -> None:
        """Run until cancelled, or until the player quits. A crash raises `GameError`."""
        self._last_picture, self.ended = None, False
        try:
            status = await self._run_worker()
        except OSError as error:
            raise GameError(f"DOOM could not start: {error}") from error
        finally:
            self.ended = True
        if status:
            raise GameError(f"DOOM stopped: {self._last_words(status)} (the log is {self._log})")

    @property
    def _log(self) -> Path:
        return self.folder / "doom.log"

    async def _run_worker(self) -> int:
        self.folder.mkdir(parents=True, exist_ok=True)
        with self._log.open("wb") as log, WorkerLink() as link:
            command = [sys.executable, "-I", "-S", "-u", worker.__file__]
            process = await anyio.open_process(
                [*command, self._library, self.wad, str(link.screen_descriptor)],
                stdin=link.worker_input.fileno(),
                stdout=link.worker_output.fileno(),
                stderr=log,
                cwd=self.folder,
                pass_fds=[link.screen_descriptor],
                start_new_session=True,  # out of reach of the terminal's signals
            )
            async with process:
                self._link = link
                try:
                    return await process.wait()
                finally:
                    self._last_picture, self._link = link.answer().picture, None
                    link.hang_up()

    def _last_words(self, status: int) -> str:
        if status < 0:
            return signal.strsignal(-status) or f"signal {-status}"
        last_line = self._log.read_text(errors="replace").strip().rpartition("\n")[2]
        return last_line.strip() or f"exit status {status}"
