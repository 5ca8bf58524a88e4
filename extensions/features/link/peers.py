"""Calling the other terminals."""

from contextlib import suppress
from pathlib import Path

import anyio

from iosm.api import UserError, socket_address

from .sockets import socket_path
from .wire import Done, Note, Packet, Peer, Prompt, Refused, Who, Wire, Working

ANSWER_SECONDS = 5
SILENCE_SECONDS = 90
PROMPT_SECONDS = 30 * 60


class NoSuchTerminal(UserError):
    pass


async def everyone(folder: Path) -> list[Peer]:
    """Return the terminals that answer, in order of name. A suspended one does not."""
    found: list[Peer] = []

    async def greet(path: Path) -> None:
        with suppress(UserError):
            answer = await _exchange(path, path.name, Who(), ANSWER_SECONDS)
            if isinstance(answer, Peer):
                found.append(answer)

    async with anyio.create_task_group() as tasks:
        for path in folder.glob("*.sock"):
            tasks.start_soon(greet, path)
    return sorted(found, key=lambda peer: peer.name.casefold())


async def call(folder: Path, name: str, request: Note | Prompt) -> str:
    """Send a request, and return the text of its answer."""
    patience = ANSWER_SECONDS
    if isinstance(request, Prompt):
        patience = SILENCE_SECONDS
    try:
        with anyio.fail_after(PROMPT_SECONDS):
            answer = await _exchange(socket_path(folder, name), name, request, patience)
    except TimeoutError:
        raise UserError(f"{name} has not finished in {PROMPT_SECONDS / 60:g} minutes.") from None
    except NoSuchTerminal as error:
        names = ", ".join(peer.name for peer in await everyone(folder))
        raise UserError(f"{error} Linked now: {names}.") from None

    if isinstance(answer, Done):
        return answer.text
    if isinstance(answer, Refused):
        raise UserError(f"{name}: {answer.reason}")
    raise UserError(f"{name}: its answer made no sense.")


async def _exchange(path: Path, name: str, request: Packet, patience: float) -> Packet:
    """Send a request and return its answer. Each sign of life buys `patience` more seconds."""
    try:
        with anyio.fail_after(patience) as silence:
            with socket_address(path) as address:
                stream = await anyio.connect_unix(address)
            async with stream:
                wire = Wire(stream)
                await wire.send(request)
                while True:
                    answer = await wire.receive()
                    if not isinstance(answer, Working):
                        return answer
                    silence.deadline = anyio.current_time() + patience
    except (FileNotFoundError, ConnectionRefusedError):
        raise NoSuchTerminal(f"No terminal is named {name}.") from None
    except TimeoutError:
        raise UserError(
            f"{name} has been silent for {patience:g} s. It may be suspended.",
        ) from None
    except (anyio.EndOfStream, anyio.BrokenResourceError, OSError):
        raise UserError(f"{name} left before it answered.") from None
