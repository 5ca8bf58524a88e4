"""Child processes that cannot take the terminal or outlive iosm."""

import os
import shutil
import signal
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import IO, Any

import anyio
from anyio.abc import ByteReceiveStream, ByteSendStream, Process

from iosm.agent.base.errors import UserError

MAX_CAPTURE_BYTES = 16 << 20
# How long to wait for output after exit, since a background child may hold the pipe for ever.
DRAIN_SECONDS = 0.2

Stream = int | IO[Any] | None


@dataclass(frozen=True)
class Completed:
    """How a program ended, and what it printed.

    `code` is negative after a signal. `truncated` means that a stream passed `MAX_CAPTURE_BYTES`.
    """

    stdout: str
    stderr: str
    code: int
    timed_out: bool = False
    truncated: bool = False

    @property
    def ok(self) -> bool:
        """Whether it exited with 0 in time."""
        return self.code == 0 and not self.timed_out


@asynccontextmanager
async def spawn(
    argv: Sequence[str],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    stdin: Stream = DEVNULL,
    stdout: Stream = PIPE,
    stderr: Stream = PIPE,
    grace: float = 1.0,
    keep_background: bool = False,
) -> AsyncIterator[Process]:
    """Start a program in a session of its own, with `env` added to the environment.

    Leaving the block ends its whole group: TERM, then KILL after `grace` seconds. With
    `keep_background`, what a program that has exited left running goes on until iosm ends.
    """
    from iosm.agent.base.watchdog import WATCHDOG, Gate, signal_group

    await anyio.lowlevel.checkpoint_if_cancelled()
    environment = {**os.environ, **(env or {})}
    with anyio.CancelScope(shield=True), closing(Gate()) as gate:
        try:
            _check_runnable(argv[0], cwd, environment)
            process = await anyio.open_process(
                gate.holding(argv, environment),
                cwd=cwd,
                env=environment,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
                pass_fds=[gate.descriptor],
            )
        except (OSError, ValueError) as error:
            raise UserError(f"Cannot run {argv[0]}: {_start_problem(error, cwd)}") from None
        WATCHDOG.watch(process.pid)
        gate.open()
    try:
        yield process
    finally:
        with anyio.CancelScope(shield=True):
            has_exited = process.returncode is not None
            if keep_background and has_exited and signal_group(process.pid, 0):
                WATCHDOG.forget_when_empty(process.pid)
            else:
                await _end_group(process.pid, grace)
            await process.aclose()


async def run(
    argv: Sequence[str],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    timeout: float | None = None,
    input: bytes | None = None,
    keep_background: bool = False,
) -> Completed:
    """Run a program to its end and collect what it prints. A timeout returns the output so far."""
    stdout, stderr = bytearray(), bytearray()
    stdin = DEVNULL if input is None else PIPE
    async with (
        spawn(argv, cwd=cwd, env=env, stdin=stdin, keep_background=keep_background) as process,
        anyio.create_task_group() as pipes,
    ):
        assert process.stdout and process.stderr
        pipes.start_soon(_collect, process.stdout, stdout)
        pipes.start_soon(_collect, process.stderr, stderr)
        if process.stdin:
            pipes.start_soon(_feed, process.stdin, input or b"")
        with anyio.move_on_after(timeout) as limit:
            await process.wait()
        pipes.cancel_scope.deadline = anyio.current_time() + DRAIN_SECONDS
    return Completed(
        stdout[:MAX_CAPTURE_BYTES].decode(errors="replace"),
        stderr[:MAX_CAPTURE_BYTES].decode(errors="replace"),
        await process.wait(),
        limit.cancelled_caught,
        max(len(stdout), len(stderr)) > MAX_CAPTURE_BYTES,
    )


def _check_runnable(program: str, cwd: Path | None, environment: Mapping[str, str]) -> None:
    """Raise if the program cannot start. Behind the gate, that would be only a shell's exit code."""
    is_path = os.sep in program
    if is_path:
        program = os.path.join(cwd or "", program)
    if shutil.which(program, path=environment.get("PATH")):
        return
    if is_path and os.path.exists(program):
        raise PermissionError("it is not executable")
    raise FileNotFoundError


def _start_problem(error: OSError | ValueError, cwd: Path | None) -> str:
    if cwd and not cwd.is_dir():
        return f"the working directory {cwd} does not exist"
    if isinstance(error, FileNotFoundError):
        return "it was not found. Install it, or check PATH."
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    return str(error)


async def _end_group(group: int, grace: float) -> None:
    from iosm.agent.base.watchdog import WATCHDOG, signal_group

    alive = signal_group(group, signal.SIGTERM)
    try:
        with anyio.move_on_after(grace):
            while alive:
                await anyio.sleep(0.02)
                alive = signal_group(group, 0)
                if alive and await anyio.to_thread.run_sync(_only_zombies, group):
                    break
    finally:
        if alive:
            signal_group(group, signal.SIGKILL)
        WATCHDOG.forget(group)


def _only_zombies(group: int) -> bool:
    """Whether every member of the group is dead.

    Linux counts dead orphans as members until init collects them, which in a container may be never.
    """
    states = set()
    for file in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, ValueError):
            after_name = (file / "stat").read_bytes().rpartition(b")")[2]
            state, _parent, member_of = after_name.split()[:3]
            if int(member_of) == group:
                states.add(state)
    return states == {b"Z"}


async def _collect(stream: ByteReceiveStream, into: bytearray) -> None:
    async for chunk in stream:
        if len(into) <= MAX_CAPTURE_BYTES:
            into += chunk


async def _feed(stream: ByteSendStream, data: bytes) -> None:
    with suppress(anyio.BrokenResourceError, ConnectionError):  # the program need not read it all
        await stream.send(data)
        await stream.aclose()
