"""A session file's lines as entries. A damaged line loses only itself."""

import json
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, get_args

import msgspec
from msgspec.structs import replace

from iosm.agent.base.errors import UserError
from iosm.agent.base.messages import Message, StopReason, Usage, well_formed
from iosm.agent.base.pacing import Steps, at_once
from iosm.agent.session.entries import (
    VERSION,
    CompactionEntry,
    Entry,
    Header,
    KnownEntry,
    OtherEntry,
)

MAX_FILE_BYTES = 2 << 30
BLOCK_TYPES = ("text", "image", "thinking", "toolCall")
ROLES = [kind.__struct_config__.tag for kind in get_args(Message)]
TYPES = [kind.__struct_config__.tag for kind in get_args(KnownEntry)]
LINES_TO_RECOGNISE = 20


@cache
def _decoder() -> "msgspec.json.Decoder[Entry]":
    return msgspec.json.Decoder(KnownEntry)


class Lines(NamedTuple):
    """A session file, of which only the header has been read."""

    header: Header
    lines: Iterator[bytes]  # the rest, brought up to the present version


class Contents(NamedTuple):
    """A session file, read whole."""

    header: Header
    entries: list[Entry]
    damaged: list[int]  # line numbers
    size: int  # in bytes, when the reading began


def read_session(path: Path) -> Contents | None:
    """Read every entry, and join the tree up across any that are lost. None for a blank file."""
    return at_once(reading_session(path))


def reading_session(path: Path) -> Steps[Contents | None]:
    """`read_session`, in steps."""
    found = read_lines(path)
    if found is None:
        return None
    size = path.stat().st_size
    done = 0
    header_number, header_line = _first_line(path)
    damaged = []
    if not parse_object(header_line):
        damaged.append(header_number)

    entries: dict[str, Entry] = {}
    heirs: dict[str, str] = {}  # a lost entry's id, and that of its child
    previous_id: str | None = None
    for number, line in enumerate(found.lines, header_number + 1):
        yield done / size
        done += len(line)
        if line.isspace():
            continue
        entry = parse_entry(line)
        if entry is None or not entry.id or entry.id in entries:
            damaged.append(number)
            continue
        if type(entry) is OtherEntry and _is_known(entry.written):
            damaged.append(number)
        if entry.parent_id is not None and entry.parent_id not in entries:
            if not damaged:  # a line before this one is gone altogether
                damaged.append(number)
            heirs[entry.parent_id] = entry.id
            entry = replace(entry, parent_id=previous_id)
        if heirs and isinstance(entry, CompactionEntry) and entry.first_kept_entry_id in heirs:
            entry = replace(entry, first_kept_entry_id=heirs[entry.first_kept_entry_id])
        entries[entry.id] = entry
        previous_id = entry.id
    return Contents(found.header, list(entries.values()), damaged, size)


def read_header(path: Path) -> Header | None:
    """A session's header alone. None for a file that is missing or blank."""
    if not path.exists():
        return None
    found = read_lines(path)
    if found is None:
        return None
    return found.header


def read_lines(path: Path) -> Lines | None:
    """Open a session file. None for a blank one."""
    if not path.is_file():
        raise UserError(f"{path} is not a session file")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise UserError(f"{path} is over the session limit of {MAX_FILE_BYTES >> 30} GiB")
    lines = _lines_of(path)
    first = next((line for line in lines if not is_blank(line)), None)
    if first is None:
        return None
    try:
        header = parse_header(first, path)
    except UserError:
        only_header_is_damaged = parse_object(first) is None and _looks_like_entries(path)
        if not only_header_is_damaged:
            raise
        header = Header(version=VERSION, id=path.stem.rpartition("_")[2])
    if header.version < VERSION:
        lines = _upgraded(lines, header.version)
    return Lines(header, lines)


def is_blank(data: bytes) -> bool:
    return not data.removeprefix(BOM_UTF8).strip()


def parse_object(line: bytes) -> dict[str, Any] | None:
    """A line as a JSON object, or None if it is not one."""
    with suppress(ValueError, RecursionError):
        return msgspec.json.decode(line, type=dict[str, Any])
    # The standard parser takes the lone surrogates that JavaScript writes, and msgspec does not.
    text = line.removeprefix(BOM_UTF8).strip(b"\0").decode(errors="replace")
    with suppress(ValueError, RecursionError):
        value = well_formed(json.loads(text))
        if isinstance(value, dict):
            return value
    return None


def parse_header(line: bytes, path: Path) -> Header:
    """A file's first line. Raises if it is not the header of a session that iosm can read."""
    data = parse_object(line) or {}
    header = None
    if data.get("type") == "session":
        with suppress(msgspec.ValidationError):
            header = msgspec.convert(data, Header)
    if header is None:
        cause = "its first line is no session header"
        raise UserError(f"{path} is not a session file: {cause}. It was left as it is.")
    if header.version > VERSION:
        raise UserError(f"{path} has session version {header.version}. Upgrade iosm to open it.")
    return header


def parse_entry(line: bytes) -> Entry | None:
    """A line as an entry, or None if it is too damaged to hold a place in the tree."""
    try:
        entry: Entry = _decoder().decode(line)
    except (ValueError, RecursionError):
        return _parse_leniently(line)
    return entry


def _parse_leniently(line: bytes) -> Entry | None:
    data = parse_object(line)
    if data is None:
        return None
    usable = dict(data)
    if isinstance(data.get("message"), dict):
        usable["message"] = _usable_part(data["message"])
    with suppress(msgspec.ValidationError):
        known: Entry = msgspec.convert(usable, KnownEntry)
        return known
    with suppress(msgspec.ValidationError):
        return msgspec.convert({**data, "written": data}, OtherEntry)
    return None


def _usable_part(message: dict[str, Any]) -> dict[str, Any]:
    """A message without what a later writer added, so that the rest of it still counts."""
    usable = dict(message)
    if isinstance(message.get("content"), list):
        blocks = [block for block in message["content"] if isinstance(block, dict)]
        usable["content"] = [block for block in blocks if block.get("type") in BLOCK_TYPES]
    if message.get("stopReason") not in get_args(StopReason):
        usable.pop("stopReason", None)
    if not isinstance(message.get("timestamp"), int):
        usable["timestamp"] = 0
    try:
        msgspec.convert(message.get("usage"), Usage)
    except msgspec.ValidationError:
        usable.pop("usage", None)
    return usable


def _is_known(data: dict[str, Any]) -> bool:
    """Whether iosm should have understood an entry."""
    message = data.get("message")
    if isinstance(message, dict):
        return message.get("role") in ROLES
    return data.get("type") in TYPES


def _lines_of(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from file


def _first_line(path: Path) -> tuple[int, bytes]:
    """The first line that is not blank, after its number."""
    numbered = enumerate(_lines_of(path), 1)
    return next((number, line) for number, line in numbered if not is_blank(line))


def _looks_like_entries(path: Path) -> bool:
    entries = map(parse_entry, islice(_lines_of(path), LINES_TO_RECOGNISE))
    return any(entry and entry.id and type(entry) is not OtherEntry for entry in entries)


def _upgraded(lines: Iterator[bytes], version: int) -> Iterator[bytes]:
    """The lines of an older file. Version 2 added ids, and version 3 renamed a role."""
    position = 0
    for line in lines:
        data = parse_object(line)
        if data is None:
            yield line
            continue
        position += 1
        if version < 2:
            _add_ids(data, position)
        message = data.get("message")
        if isinstance(message, dict) and message.get("role") == "hookMessage":
            message["role"] = "custom"
        yield msgspec.json.encode(data) + b"\n"


def _add_ids(data: dict[str, Any], position: int) -> None:
    """Name an entry by its position, counted from 1, so that every reader makes the same ids."""
    data["id"] = f"{position:08x}"
    data["parentId"] = None
    if position > 1:
        data["parentId"] = f"{position - 1:08x}"
    first_kept = data.pop("firstKeptEntryIndex", None)
    if isinstance(first_kept, int):
        data["firstKeptEntryId"] = f"{first_kept:08x}"
