"""The socket through which a running iosm is found and attached."""

import os
import shlex
import socket
from collections.abc import Callable
from pathlib import Path
from typing import Any

import anyio

from iosm.agent.base.places import USUAL_AGENT_DIR
from iosm.front.channel import MAX_DESCRIPTORS, VERSION, Channel, peer_user, socket_address
from iosm.front.link import FrontLink
from iosm.modes.tui.running import other_version, socket_folder

GREETING_SECONDS = 5
# What says which terminal and which desktop the user is at. These follow the one that attaches.
TERMINAL_VARIABLES = (
    *("TERM", "COLORTERM", "NO_COLOR", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TERMINFO", "WT_SESSION"),
    *("TMUX", "TMUX_PANE", "STY", "ZELLIJ", "KITTY_WINDOW_ID", "KITTY_PID"),
    *("SSH_TTY", "SSH_CONNECTION", "SSH_CLIENT", "SSH_AUTH_SOCK", "GPG_TTY"),
    *("DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY"),
)


class Door:
    """Answers `iosm --running` with `describe`, and hands a front that attaches to `admit`."""

    def __init__(
        self,
        agent_dir: Path,
        describe: Callable[[], dict[str, Any]],
        admit: Callable[[FrontLink], None],
    ) -> None:
        self._agent_dir = agent_dir
        self._describe = describe
        self._admit = admit
        folder = socket_folder(agent_dir)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if folder.stat().st_uid != os.geteuid():
            raise PermissionError(f"{folder} belongs to another user")
        folder.chmod(0o700)
        self._path = folder / f"{os.getpid()}.sock"
        self._path.unlink(missing_ok=True)  # a dead process with our id left it
        with socket_address(self._path) as address:
            self._listener = socket.create_server(address, family=socket.AF_UNIX)
        self._listener.setblocking(False)

    @property
    def way_back(self) -> str:
        command = ["iosm", "--attach", self._path.stem]
        if self._agent_dir != Path(USUAL_AGENT_DIR).expanduser():
            command += ["--agent-dir", str(self._agent_dir)]
        return shlex.join(command)

    async def serve(self) -> None:
        async with anyio.create_task_group() as tasks:
            while True:
                await anyio.wait_readable(self._listener)
                try:
                    connection, _ = self._listener.accept()
                except OSError:  # it has hung up again already
                    continue
                connection.setblocking(True)
                tasks.start_soon(self._greet, Channel(connection))

    def close(self) -> None:
        self._path.unlink(missing_ok=True)
        self._listener.close()

    async def _greet(self, channel: Channel) -> None:
        link = None
        try:
            with anyio.move_on_after(GREETING_SECONDS):
                if peer_user(channel.socket) == os.geteuid():
                    link = self._answer(channel, await _first_message(channel))
        finally:
            if link is None:
                channel.close()
        if link:
            self._admit(link)

    def _answer(self, channel: Channel, message: dict[str, Any]) -> FrontLink | None:
        """Returns the link, if the message is from a front that may attach."""
        if message.get("kind") != "attach":
            channel.send("status", (), version=VERSION, **self._describe())
            return None
        if message.get("version") != VERSION or len(channel.descriptors) != MAX_DESCRIPTORS:
            channel.send("refused", version=VERSION, problem=other_version(self._path.stem, VERSION))
            return None
        for name in TERMINAL_VARIABLES:
            os.environ.pop(name, None)
            if name in message["env"]:
                os.environ[name] = message["env"][name]
        channel.send("attached", version=VERSION, pid=os.getpid())
        (terminal, *outputs), channel.descriptors = channel.descriptors, []
        return FrontLink(channel, terminal, outputs)


async def _first_message(channel: Channel) -> dict[str, Any]:
    while not channel.has_ended:
        await anyio.wait_readable(channel.socket)
        channel.read()
        message = channel.take()
        if message:
            return message
    return {}
