"""A session: an append-only tree of entries, and the leaf where the conversation stands."""

import os
import time
import uuid
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar, cast

import msgspec
from msgspec.structs import replace

from iosm.agent.base.errors import UserError
from iosm.agent.base.messages import Message, Usage, well_formed
from iosm.agent.base.pacing import Steps, at_once, between
from iosm.agent.session.branch import BranchIndex
from iosm.agent.session.entries import (
    VERSION,
    Entry,
    Header,
    LabelEntry,
    MessageEntry,
    ModelChange,
    SessionInfo,
    ThinkingLevelChange,
    usage_of,
)
from iosm.agent.session.reading import reading_session
from iosm.agent.session.writing import append_lines, as_line, stored_line, upgrade_file

E = TypeVar("E", bound=Entry)

ENTRIES_PER_STEP = 500
MAX_LISTED_LINES = 10
SHARED = "Another program also wrote to this session. Its entries are on their own branch."


class Session:
    """The entries of one conversation, and the file that they are saved to.

    With no `path` it lives only in memory. A file appears with the first entry worth keeping.
    """

    def __init__(self, header: Header, path: Path | None, entries: Iterable[Entry] = ()) -> None:
        self.header = header
        self.path = path  # its file, or None if it is not saved
        self.entries: list[Entry] = []  # those of every branch, in file order
        self.leaf_id: str | None = None
        self.name: str | None = None  # what `/name` gave it
        self.labels: dict[str, str] = {}  # the labels of `/tree`, by entry id
        self.problems: list[str] = []  # for the user, who has not been told yet
        self.redact: Callable[[str], str] = str
        self._by_id: dict[str, Entry] = {}
        self._depths: dict[str | None, int] = {None: 0}  # the length of the path to each id
        self._branch = BranchIndex([])
        self._unsaved: list[bytes] = []  # lines that wait for a reason to make the file
        self._size = 0  # of the file, as this process last saw it
        self._is_shared = False
        self._usage = Usage()
        self._entries_in_usage = 0
        for entry in entries:
            self._add(entry)

    @classmethod
    def new(cls, cwd: Path, folder: Path | None, *, parent: str | None = None) -> "Session":
        """An empty session, which will be saved in `folder` if there is one."""
        header = Header(
            version=VERSION,
            id=_uuid7(),
            timestamp=timestamp(),
            cwd=well_formed(str(cwd)),
            parent_session=parent,
        )
        if folder is None:
            return cls(header, None)
        stamp = header.timestamp.replace(":", "-").replace(".", "-")
        return cls(header, folder / f"{stamp}_{header.id}.jsonl")

    @classmethod
    def open(cls, path: Path, cwd: Path) -> "Session":
        """Read a session. A missing or blank file is a new session at that path."""
        return at_once(cls.opening(path, cwd))

    @classmethod
    def opening(cls, path: Path, cwd: Path) -> Steps["Session"]:
        """`open`, in steps."""
        contents = None
        if path.exists():
            contents = yield from between(0, 0.7, reading_session(path))
        if contents is None:
            return cls(cls.new(cwd, None).header, path)
        session = cls(contents.header, path)
        yield from between(0.7, 1, session._filling(contents.entries, len(contents.entries)))
        session._size = contents.size
        if contents.damaged:
            session.problems.append(_damage_in_words(path, contents.damaged))
        return session

    @property
    def id(self) -> str:
        """The id in the file's header, which `--session` takes."""
        return self.header.id

    @property
    def usage(self) -> Usage:
        """Everything spent, on every branch."""
        self._count_usage()
        return self._usage

    def get(self, entry_id: str) -> Entry:
        """The entry with that id. Raises `UserError` if there is none."""
        if entry_id not in self._by_id:
            raise UserError(f"This session has no entry {entry_id}")
        return self._by_id[entry_id]

    def branch(self) -> list[Entry]:
        """The entries from the root to the leaf. Do not change the list."""
        if self._end_of_branch() != self.leaf_id:
            self._branch = BranchIndex(self.path_to(self.leaf_id))
        return self._branch.entries

    def path_to(self, entry_id: str | None) -> list[Entry]:
        """The entries from the root to that one."""
        known = self._branch.entries
        climbed = []
        while entry_id is not None:
            entry = self.get(entry_id)
            depth = self._depths[entry_id]
            if depth <= len(known) and known[depth - 1] is entry:
                break  # the rest is the start of the branch
            climbed.append(entry)
            entry_id = entry.parent_id
        return known[: self._depths[entry_id]] + climbed[::-1]

    def left_by_going_to(self, entry_id: str | None) -> list[Entry]:
        """The end of the branch that is not on the path to that entry."""
        branch = self.branch()
        path = self.path_to(entry_id)
        shared = min(len(branch), len(path))
        while shared and branch[shared - 1] is not path[shared - 1]:
            shared -= 1
        return branch[shared:]

    def children(self) -> dict[str | None, list[Entry]]:
        """The entries by their parent's id, oldest first. Roots are under None."""
        found: dict[str | None, list[Entry]] = {}
        for entry in self.entries:
            found.setdefault(entry.parent_id, []).append(entry)
        return found

    def messages(self) -> list[Message]:
        """The branch's ordinary messages, compacted ones included."""
        return list(self._index().messages)

    def last(self, kind: type[E]) -> E | None:
        """The branch's latest entry of that kind."""
        return cast("E | None", self._index().latest.get(kind))

    def saved(self, custom_type: str) -> Any:
        """The data of the branch's latest custom entry of that type, or None."""
        return self._index().saved.get(custom_type)

    def new_id(self) -> str:
        """An id that no entry has yet."""
        while True:
            made = os.urandom(4).hex()
            if made not in self._by_id:
                return made

    def append(self, entry: E) -> E:
        """Save an entry under the leaf, and return it as saved. If that raises, nothing changed."""
        entry = _as_read_back(self._under_leaf(entry))
        if self.path:
            worth_a_file = not isinstance(entry, ModelChange | ThinkingLevelChange)
            self._save(stored_line(entry, self.redact), now=worth_a_file or self._size > 0)
        self._add(entry)
        return entry

    def copy_branch(self, entry_id: str | None, cwd: Path, folder: Path | None) -> "Session":
        """A new session with the path to one entry. Ids stay, and so do unknown keys."""
        made = at_once(self.copying_branch(entry_id, cwd, folder))
        made.save_copy()
        return made

    def copying_branch(self, entry_id: str | None, cwd: Path, folder: Path | None) -> Steps["Session"]:
        """`copy_branch`, in steps. The copy has no file until its `save_copy` is called."""
        from iosm.agent.session.copying import Originals, without_labels

        parent = None
        if self.path:
            parent = str(self.path)
        made = Session.new(cwd, folder, parent=parent)
        made.redact = self.redact
        path = self.path_to(entry_id)
        yield from between(0, 0.3, made._filling(without_labels(path), len(path)))
        for target, label in self.labels.items():
            if target in made._by_id:
                made._add(made._under_leaf(LabelEntry(target, label)))
        if made.path:
            originals = Originals(self.redact)
            yield from between(0.3, 0.8, originals.read(self.path))
            for done, entry in enumerate(made.entries):
                made._unsaved.append(originals.take_line(entry))
                yield 0.8 + 0.2 * done / len(made.entries)
        return made

    def save_copy(self) -> None:
        """Write a new copy's file, if it holds a message or a label."""
        if self.path and (self.last(MessageEntry) or self.labels):
            self._save(b"", now=True)

    def _save(self, line: bytes, *, now: bool) -> None:
        """Write a line, or with `now` false, hold it until the next write."""
        assert self.path
        if not now:
            self._unsaved.append(line)
            return
        if self._size and not self.path.exists():  # deleted while in use, so write it all again
            self._unsaved = [stored_line(entry, self.redact) for entry in self.entries]
            self._size = 0
        if self.header.version < VERSION:
            self._size = upgrade_file(self.path)
            self.header = replace(self.header, version=VERSION)
        lines = b"".join([*self._unsaved, line])
        before, after = append_lines(self.path, as_line(self.header), lines)
        if self._size not in (0, before) and not self._is_shared:
            self._is_shared = True
            self.problems.append(SHARED)
        self._unsaved = []
        self._size = after

    def _under_leaf(self, entry: E) -> E:
        entry_id = entry.id or self.new_id()
        return replace(entry, id=entry_id, parent_id=self.leaf_id, timestamp=timestamp())

    def _filling(self, entries: Iterable[Entry], count: int) -> Steps[None]:
        """Add many entries. The totals keep up, so that asking for one later takes no time."""
        remaining = iter(entries)
        for done in range(0, count, ENTRIES_PER_STEP):
            yield done / count
            for entry in islice(remaining, ENTRIES_PER_STEP):
                self._add(entry)
            self._count_usage()
            self._branch.catch_up()

    def _index(self) -> BranchIndex:
        self.branch()
        self._branch.catch_up()
        return self._branch

    def _count_usage(self) -> None:
        uncounted = self.entries[self._entries_in_usage :]
        if uncounted:
            spent = [usage for usage in map(usage_of, uncounted) if usage]
            self._usage = Usage.total([self._usage, *spent])
            self._entries_in_usage = len(self.entries)

    def _add(self, entry: Entry) -> None:
        self.entries.append(entry)
        self._by_id[entry.id] = entry
        self._depths[entry.id] = self._depths.get(entry.parent_id, 0) + 1
        if entry.parent_id == self._end_of_branch():
            self._branch.entries.append(entry)
        self.leaf_id = entry.id
        if type(entry) is SessionInfo:
            self.name = entry.name or None
        elif type(entry) is LabelEntry:
            self.labels.pop(entry.target_id, None)
            if entry.label:
                self.labels[entry.target_id] = entry.label

    def _end_of_branch(self) -> str | None:
        """The id that the remembered branch leads to. It lags once `leaf_id` has been moved."""
        if not self._branch.entries:
            return None
        return self._branch.entries[-1].id


def timestamp() -> str:
    """The present time, as entries have it."""
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _uuid7() -> str:
    """A UUID of version 7: the time in milliseconds, and then random bits."""
    milliseconds = time.time_ns() // 1_000_000
    data = bytearray(milliseconds.to_bytes(6) + os.urandom(10))
    data[6] = 0x70 | (data[6] & 0x0F)  # the version
    data[8] = 0x80 | (data[8] & 0x3F)  # the variant
    return str(uuid.UUID(bytes=bytes(data)))


def _as_read_back(entry: E) -> E:
    """A copy that holds only plain JSON data, and shares none of it with the caller."""
    try:
        line = as_line(entry)
    except UnicodeEncodeError:
        line = as_line(well_formed(msgspec.to_builtins(entry, enc_hook=str)))
    return msgspec.json.decode(line, type=type(entry))


def _damage_in_words(path: Path, line_numbers: Sequence[int]) -> str:
    listed = ", ".join(str(number) for number in line_numbers[:MAX_LISTED_LINES])
    if len(line_numbers) > MAX_LISTED_LINES:
        listed += f" and {len(line_numbers) - MAX_LISTED_LINES} more"
    return f"{path} is damaged at line {listed}. Everything else was loaded."
