"""Reading and replacing local files without hanging on them or damaging them."""

import io
import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import IO, AnyStr

from iosm.agent.base.encodings import utf16_codec
from iosm.agent.base.errors import FileTooLarge, UserError
from iosm.agent.base.files import write_atomic

BLOCK_SIZE = 1 << 18


def read_file(path: Path, limit: int) -> bytes:
    """All of a regular file of at most `limit` bytes."""
    if _regular(path).st_size > limit:
        raise FileTooLarge(path, limit)
    # Files under /proc claim to be empty, and some of them never end or never answer.
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
        data = file.read(limit + 1) or b""
    if len(data) > limit:
        raise FileTooLarge(path, limit)
    return data


def read_from_line(path: Path, line: int, size: int) -> bytes:
    """Up to `size` bytes from the start of a line, with UTF-16 as UTF-8. For a worker thread."""
    _regular(path)
    with open(path, "rb") as file:
        codec = utf16_codec(file.peek(4))
        if codec is None:
            return _skip_and_read(file, b"\n", line - 1, size)
        text = io.TextIOWrapper(file, codec, errors="replace", newline="\n")
        return _skip_and_read(text, "\n", line - 1, size).encode()[:size]


def _skip_and_read(file: IO[AnyStr], newline: AnyStr, lines: int, size: int) -> AnyStr:
    from anyio.from_thread import check_cancelled

    while True:
        check_cancelled()
        block = file.read(BLOCK_SIZE)
        count = block.count(newline)
        if count >= lines or not block:
            rest = block.split(newline, lines)[-1]
            return (rest + file.read(size))[:size]
        lines -= count


def write_file(path: Path, data: bytes) -> None:
    """Create or replace a file: in one step, unless that would cut a hard link or change the owner."""
    try:
        status = _regular(path)
    except FileNotFoundError:
        write_atomic(path, data)
        return
    if not status.st_mode & 0o222 or not os.access(path, os.W_OK):
        advice = "Ask the user before making it writable."
        raise UserError(f"{path} is read-only and was not changed. {advice}")
    is_ours = (status.st_uid, status.st_gid) == (os.geteuid(), os.getegid())
    keeps_owner = is_ours or os.geteuid() == 0
    if status.st_nlink == 1 and keeps_owner and os.access(path.resolve().parent, os.W_OK):
        write_atomic(path, data)
    else:
        _overwrite(path, data)


def list_directory(path: Path) -> list[str]:
    """The names in a directory, with `/` after those of directories and of links to them."""
    with os.scandir(path) as entries:
        return [_listed_name(entry) for entry in entries]


def _listed_name(entry: os.DirEntry[str]) -> str:
    with suppress(OSError):  # a link that loops, or leads where we may not look
        if entry.is_dir():
            return entry.name + "/"
    return entry.name


def _regular(path: Path) -> os.stat_result:
    """The file's status. Anything but a regular file is refused, as opening it might hang."""
    status = path.stat()
    if stat.S_ISDIR(status.st_mode):
        raise UserError(f"{path} is a directory, not a file")
    if not stat.S_ISREG(status.st_mode):
        raise UserError(f"{path} is a pipe, socket or device, not a regular file")
    return status


def _overwrite(path: Path, data: bytes) -> None:
    """Write in place. The file grows first, so a full disk is met before any old byte is lost."""
    with open(path, "r+b", buffering=0) as file:
        size = file.seek(0, os.SEEK_END)
        try:
            _write_at(file.fileno(), data[size:], size)
        except OSError:
            file.truncate(size)
            raise
        _write_at(file.fileno(), data[:size], 0)
        file.truncate(len(data))
        os.fsync(file.fileno())


def _write_at(descriptor: int, data: bytes, offset: int) -> None:
    done = 0
    while done < len(data):
        done += os.pwrite(descriptor, data[done:], offset + done)
