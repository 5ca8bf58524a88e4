"""Messages between the front process and the worker: JSON objects, a line each, on a Unix socket.

The first message each way on a new connection carries `VERSION`. Its form must never change,
so that two different versions can always tell that they differ.
"""

import json
import os
import socket
import struct
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from iosm import __version__

VERSION = f"{__version__}+1"  # the number rises when the messages change
MAX_MESSAGE_BYTES = 64 << 20
MAX_DESCRIPTORS = 3
MAX_ADDRESS_BYTES = 103  # macOS's limit; Linux allows 107

TYPE_CHECKING = False  # the typing module would cost the first frame several milliseconds
if TYPE_CHECKING:
    from typing import Any


class Channel:
    """One end of a connection."""

    def __init__(self, connection: socket.socket) -> None:
        self.socket = connection
        self.descriptors: list[int] = []  # those that came with the messages so far
        self.has_ended = False
        self._received = b""

    def send(self, kind: str, descriptors: Sequence[int] = (), **fields: object) -> None:
        """Send a message. If the other end has gone, `has_ended` says so at the next read."""
        data = json.dumps({"kind": kind, **fields}).encode() + b"\n"
        with suppress(OSError):
            if descriptors:
                data = data[socket.send_fds(self.socket, [data], descriptors) :]
            self.socket.sendall(data)

    def read(self) -> None:
        """Take in what has arrived. This blocks if nothing has."""
        try:
            data, descriptors, _, _ = socket.recv_fds(self.socket, 1 << 16, MAX_DESCRIPTORS)
        except OSError:
            data, descriptors = b"", []
        for descriptor in descriptors:
            os.set_inheritable(descriptor, False)
        self.descriptors += descriptors
        self._received += data
        if not data or len(self._received) > MAX_MESSAGE_BYTES:
            self.has_ended = True

    def take(self) -> "dict[str, Any] | None":
        """The next whole message that has been read, if there is one."""
        line, newline, rest = self._received.partition(b"\n")
        if not newline:
            return None
        self._received = rest
        with suppress(ValueError):
            message = json.loads(line)
            if isinstance(message, dict) and "kind" in message:
                return message
        self.has_ended = True
        return None

    def receive(self) -> "dict[str, Any] | None":
        """Wait for the next message. None means that the other end has gone."""
        while True:
            message = self.take()
            if message or self.has_ended:
                return message
            self.read()

    def close(self) -> None:
        self.socket.close()
        while self.descriptors:
            os.close(self.descriptors.pop())


def connect(path: str, timeout: float) -> Channel:
    """Connect to a worker that belongs to this user."""
    connection = socket.socket(socket.AF_UNIX)
    try:
        connection.settimeout(timeout)
        with socket_address(path) as address:
            connection.connect(address)
        if peer_user(connection) != os.geteuid():
            raise PermissionError(f"{path} belongs to another user")
    except OSError:
        connection.close()
        raise
    return Channel(connection)


def peer_user(connection: socket.socket) -> int:
    """The id of the user at the other end, as the kernel knows it."""
    if sys.platform == "linux":
        credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    else:  # a `struct xucred`, at the level SOL_LOCAL
        credentials = connection.getsockopt(0, socket.LOCAL_PEERCRED, 128)
    user: int = struct.unpack_from("II", credentials)[1]  # it is the second field of both
    return user


@contextmanager
def socket_address(path: str | os.PathLike[str]) -> Iterator[str]:
    """Yield the address for a Unix socket's path. A path that is too long goes through a short, temporary link."""
    if len(os.fsencode(path)) <= MAX_ADDRESS_BYTES:
        yield os.fspath(path)
        return
    import tempfile

    folder, name = os.path.split(path)
    with tempfile.TemporaryDirectory(prefix="iosm-", dir="/tmp") as short:  # TMPDIR may be long too
        os.symlink(folder, f"{short}/link")
        yield f"{short}/link/{name}"
