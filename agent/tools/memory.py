"""What the tools know of a conversation: the files that the model has seen, and a lost folder."""

import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import Any, Literal

import msgspec

from iosm.agent.base.encodings import as_utf8
from iosm.agent.base.files import with_plain_endings
from iosm.agent.base.messages import (
    AssistantMessage,
    Message,
    ToolResultMessage,
    UserMessage,
    text_of,
    well_formed,
)
from iosm.agent.session.entries import Entry, MessageEntry
from iosm.agent.tools.saved_output import tidy_in_background

# Keys in a tool result's `details`.
SEEN = "seen"
RUNS_IN = "runsIn"

TIDY_SECONDS = 3600
ATTACHED_FILE = re.compile(r'^<file name="([^\n]+)">\n(.*?)\n</file>$', re.DOTALL | re.MULTILINE)

Knowledge = Literal["unseen", "current", "stale"]


def fingerprint(data: bytes) -> str:
    """A short name for exactly these bytes."""
    import hashlib  # not at start-up, as it loads OpenSSL

    return hashlib.sha256(data).hexdigest()[:32]


class _Note(msgspec.Struct, frozen=True):
    """Something learnt while a branch of `depth` entries ended at `leaf_id`."""

    value: str
    depth: int
    leaf_id: str | None

    def holds_on(self, branch: Sequence[Entry]) -> bool:
        if self.depth == 0:
            return True
        return self.depth <= len(branch) and branch[self.depth - 1].id == self.leaf_id

    def is_from_this_reply(self, branch: Sequence[Entry]) -> bool:
        """Whether the model has yet to answer since, and so cannot have acted on it."""
        if not branch or not self.holds_on(branch):
            return False
        later = _newest_first(branch, since=self)
        return not any(isinstance(message, AssistantMessage) for message in later)


class ToolMemory:
    """One conversation's record, for the tools.

    It answers from the session's current branch, so a resume, fork or tree move needs no upkeep.
    Tools save what they learn in their results' `details`. They also leave a note here, as the next
    call may start before that result is saved, and an extension may drop the details.
    """

    def __init__(self, branch: Callable[[], Sequence[Entry]] = tuple) -> None:
        self._branch = branch
        self._files: dict[str, _Note] = {}
        self._reread: dict[str, _Note] = {}
        self._model_told: _Note | None = None
        self._user_told: Path | None = None
        self._tidied: _Note | None = None
        self._tidied_at = 0.0

    def note_seen(self, file: Path, state: str) -> dict[str, Any]:
        """Record that the model knows the file by this fingerprint. Returns details to save."""
        path = _real_path(file)
        self._files[path] = self._note(state)
        return {SEEN: {"path": path, "state": state}}

    def note_read(self, file: Path, data: bytes, state: str) -> dict[str, Any]:
        """As `note_seen`, for a read of `data`. The model gets it only after this reply."""
        if self.knowledge_of(file, data, state) == "stale":
            self._reread[_real_path(file)] = self._note(state)
        return self.note_seen(file, state)

    def is_being_reread(self, file: Path) -> bool:
        """Whether this same reply has read a change, which its other calls cannot allow for."""
        note = self._reread.get(_real_path(file))
        return note is not None and note.is_from_this_reply(self._branch())

    def knowledge_of(self, file: Path, data: bytes, state: str = "") -> Knowledge:
        """How the model's last sight of the file compares with `data`, which it holds now.

        `state` is the fingerprint of `data`, if the caller has it already.
        """
        path, branch = _real_path(file), self._branch()
        note = self._files.get(path)
        if note and not note.holds_on(branch):
            note = None
        for message in _newest_first(branch, since=note):
            if type(message) is UserMessage:  # for records, `isinstance` is slow to say no
                attached = _attached_text(message, path)
                if attached is not None:
                    return _compare(attached, _as_attached(data))
            elif note is None:
                seen = _detail(message, SEEN)
                if isinstance(seen, dict) and seen.get("path") == path:
                    return _compare(seen.get("state"), state or fingerprint(data))
        if note is None:
            return "unseen"
        return _compare(note.value, state or fingerprint(data))

    def note_moved(self, folder: Path, *, by_model: bool) -> None:
        """Record that the caller was told that commands now run in `folder`."""
        if by_model:
            self._model_told = self._note(str(folder))
        else:
            self._user_told = folder

    def note_returned(self) -> None:
        """Record that the working directory exists again."""
        self._model_told = self._note("")
        self._user_told = None

    def moved_to(self, *, by_model: bool) -> Path | None:
        """Where the caller knows that commands run, if the working directory has gone.

        The model knows only from its next reply on, as this one's calls were written too early.
        """
        if not by_model:
            return self._user_told
        branch, note = self._branch(), self._model_told
        if note and note.holds_on(branch):
            if note.value and not note.is_from_this_reply(branch):
                return Path(note.value)
            return None
        for message in _newest_first(branch):
            if type(message) is ToolResultMessage and message.tool_name == "bash":
                folder = _detail(message, RUNS_IN)
                if isinstance(folder, str):
                    return Path(folder)
                break
        return None

    @property
    def has_moved(self) -> bool:
        """Whether commands run outside the project, because the working directory has gone."""
        return bool(self.moved_to(by_model=True) or self.moved_to(by_model=False))

    def tidy_saved_output(self) -> None:
        """Renew the saved output files that the branch names, and clear those long unused."""
        branch = self._branch()
        is_recent = time.time() - self._tidied_at < TIDY_SECONDS
        if not branch or (is_recent and self._tidied and self._tidied.holds_on(branch)):
            return
        self._tidied, self._tidied_at = self._note(""), time.time()
        tidy_in_background(_newest_first(list(branch)))

    def _note(self, value: str) -> _Note:
        branch = self._branch()
        if not branch:
            return _Note(value, 0, None)
        return _Note(value, len(branch), branch[-1].id)


# Set for the task of each call. An extension that wraps a tool may build a `ToolContext` of its
# own, and that one must not forget the conversation.
running_memory: ContextVar[ToolMemory | None] = ContextVar("running_memory", default=None)


def _compare(then: object, now: str) -> Knowledge:
    if then == now:
        return "current"
    return "stale"


def _real_path(file: Path | str) -> str:
    return str(well_formed(os.path.realpath(file)))


def _newest_first(branch: Sequence[Entry], since: _Note | None = None) -> Iterator[Message]:
    if since:
        branch = branch[since.depth :]
    for entry in reversed(branch):
        if type(entry) is MessageEntry:
            yield entry.message


def _detail(message: Message, key: str) -> Any:
    if type(message) is ToolResultMessage and isinstance(message.details, dict):
        return message.details.get(key)
    return None


def _attached_text(message: UserMessage, path: str) -> str | None:
    """The file's text, if `@file` put it in this message."""
    text = text_of(message.content)
    if '<file name="' not in text:
        return None
    for name, content in ATTACHED_FILE.findall(text):
        if os.path.isabs(name) and "\0" not in name and _real_path(name) == path:
            return str(content)
    return None


def _as_attached(data: bytes) -> str:
    """The text that `@file` would give for these bytes."""
    return with_plain_endings(as_utf8(data).decode("utf-8-sig", "replace")).rstrip()
