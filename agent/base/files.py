"""Reading the files that people save, and replacing files without ever leaving half of one."""

import json
import os
import re
import shutil
import stat
from collections.abc import Callable
from pathlib import Path
from typing import Any

from iosm.agent.base.encodings import as_utf8
from iosm.agent.base.errors import ConfigError

MAX_CONFIG_BYTES = 16 << 20
LOCK_SECONDS = 10
JSON_STRING = re.compile(r'"(?:[^"\\\n]|\\.)*"')


def entry_named(folder: Path, *names: str) -> Path | None:
    """The file with the first of these names that is there, in any letter case."""
    try:
        present = sorted(os.listdir(folder))
    except OSError:
        return None
    matches = (folder / entry for name in names for entry in present if entry.lower() == name.lower())
    return next(filter(os.path.isfile, matches), None)


def read_text(path: Path) -> str:
    """UTF-8 text with any BOM dropped and line endings as LF."""
    return _read_text(path, allow_utf16=False)


def read_document(path: Path) -> str:
    """As `read_text`, for a file of the user's work, which may also be UTF-16."""
    return _read_text(path, allow_utf16=True)


def _read_text(path: Path, *, allow_utf16: bool) -> str:
    try:
        if path.stat().st_size > MAX_CONFIG_BYTES:
            raise ConfigError(f"{path} is over the limit of {MAX_CONFIG_BYTES >> 20} MiB")
        data = path.read_bytes()
        if allow_utf16:
            data = as_utf8(data)
        return with_plain_endings(data.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise ConfigError(f"{path} is not UTF-8 (byte {error.start}). Save it as UTF-8.") from None
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}") from None


def with_plain_endings(text: str) -> str:
    """The text with LF for each CRLF or CR."""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_json(path: Path) -> dict[str, Any]:
    """A JSON object, with comments and trailing commas allowed. A missing or blank file is empty."""
    if not path.exists():
        return {}
    text = read_text(path)
    if not text.strip():
        return {}
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        data = _parse_leniently(path, text)
    if not isinstance(data, dict):
        raise ConfigError(f"{path} must hold a JSON object")
    return data


def _parse_leniently(path: Path, text: str) -> Any:
    import json5  # hundreds of times slower, so only for the files that need it

    try:
        return json5.loads(text)
    except (ValueError, RecursionError) as error:
        cause = str(error).replace("<string>:", "line ")
        raise ConfigError(f"{path} is not valid JSON: {cause}") from None


def update_json(path: Path, change: Callable[[dict[str, Any]], object], *, mode: int | None = None) -> None:
    """Apply `change` to the file as it is now. Unknown keys stay, and a broken file is left alone.

    Comments cannot be written back, so a file that has some is first copied to `NAME.bak`, unless
    a `mode` marks it secret.
    """
    from filelock import FileLock

    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(f".{path.name}.lock"), timeout=LOCK_SECONDS):
        data = read_json(path)
        change(data)
        if mode is None and path.exists() and _has_comments(read_text(path)):
            shutil.copy(path, path.with_name(f"{path.name}.bak"))
        text = json.dumps(data, indent=2, ensure_ascii=False) + "\n"
        write_atomic(path, text.encode(), mode=mode)


def _has_comments(text: str) -> bool:
    return "/" in JSON_STRING.sub("", text)


def write_atomic(path: Path, data: bytes, *, mode: int | None = None) -> None:
    """Replace the file behind `path` in one step, keeping links to it, its mode and its owner."""
    from iosm.agent.base.staging import staging_path

    target = path.resolve()
    before = None
    if target.exists():
        before = target.stat()
        if mode is None:
            mode = stat.S_IMODE(before.st_mode)
    # A file that will be given a mode is private until then. Any other is left to the umask.
    first_mode = 0o666 if mode is None else 0o600
    target.parent.mkdir(parents=True, exist_ok=True)
    with staging_path(target.parent) as staged:
        descriptor = os.open(staged, os.O_WRONLY | os.O_CREAT | os.O_EXCL, first_mode)
        with open(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            if before and os.geteuid() == 0:
                os.fchown(descriptor, before.st_uid, before.st_gid)
            if mode is not None:
                os.fchmod(descriptor, mode)
            os.fsync(descriptor)
        staged.replace(target)
