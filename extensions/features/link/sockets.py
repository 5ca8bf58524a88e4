"""One Unix socket for each terminal, in a folder that only its owner can enter."""

import hashlib
import socket
from pathlib import Path

from iosm.api import socket_address


def socket_path(folder: Path, name: str) -> Path:
    """Return the socket of a name. A name can hold anything, so the file is called by its hash."""
    return folder / f"{hashlib.sha256(name.casefold().encode()).hexdigest()[:16]}.sock"


def claim(folder: Path, wanted: str) -> tuple[str, socket.socket]:
    """Listen under the first free name of `NAME`, `NAME-2`, `NAME-3` and so on. This blocks."""
    from filelock import FileLock

    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.chmod(0o700)
    with FileLock(folder / "claim.lock", timeout=10):
        for path in list(folder.glob("*.sock")):
            if _is_abandoned(path):
                path.unlink(missing_ok=True)
        name = wanted
        number = 1
        while socket_path(folder, name).exists():
            number += 1
            name = f"{wanted}-{number}"
        with socket_address(socket_path(folder, name)) as address:
            return name, socket.create_server(address, family=socket.AF_UNIX)


def _is_abandoned(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe, socket_address(path) as address:
        probe.setblocking(False)
        try:
            probe.connect(address)
        except OSError as error:
            return isinstance(error, ConnectionRefusedError)
    return False
