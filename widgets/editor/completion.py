"""What could stand where the caret is: a command, its argument, an @file or a path."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple

from iosm.widgets.editor.document import Document
from iosm.widgets.editor.files import FileIndex, FolderListing, Spawn
from iosm.widgets.fuzzy import ranked

REACH = 1024  # the characters before the caret that count
COMMAND = re.compile(r"/([^\s/]*)(?: +([^\n]*))?")
WORD = re.compile(r'(?:"[^"\n]*"|"[^"\n]*\Z|\\.|[^\s(`])+')
QUOTING = re.compile(r'\\(.)|"')
SHELL_SPECIAL = re.compile(r"[^\w@%+=:,./~-]")
OUTSIDE = ("/", "~/", "./", "../")


class Suggestion(NamedTuple):
    """One entry of the completion list."""

    value: str
    description: str = ""


class Offers(NamedTuple):
    """The suggestions for one place in the text."""

    kind: Literal["command", "argument", "word", "file", "path", "shell path"]
    start: int  # they replace the text from here to the caret
    typed: str
    suggestions: list[Suggestion]
    pending: bool = False  # a better answer is on its way

    def written(self, value: str) -> str:
        """A value as it goes into the text."""
        if self.kind == "command":
            return f"/{value}"
        if self.kind in ("argument", "word"):
            return value
        if self.kind == "shell path":
            return SHELL_SPECIAL.sub(r"\\\g<0>", value)
        if self.kind == "file":
            return f"@{_quoted(value)}"
        return _quoted(value)


class Completer:
    """Works out the offers for a document.

    `arguments` gives those of a command, by its name, and `others` those after a sign such as `@`.
    """

    def __init__(
        self,
        cwd: Path,
        commands: Callable[[], list[Suggestion]],
        arguments: Callable[[str], list[Suggestion]],
        spawn: Spawn,
        others: Callable[[str, str], list[Suggestion]] = lambda trigger, typed: [],
    ) -> None:
        # Called when background work has an answer, so that the offers are worth asking for again.
        self.on_landed: Callable[[], None] = lambda: None
        self._commands = commands
        self._arguments = arguments
        self._others = others
        self._index = FileIndex(cwd, spawn, lambda: self.on_landed())
        self._listing = FolderListing(cwd, spawn, lambda: self.on_landed())

    def begin(self) -> None:
        """Start a new list, for which folders are read anew."""
        self._listing.forget()

    def offers(self, document: Document, *, paths: bool) -> Offers | None:
        """What could stand at the caret. With `paths`, any word may be the start of one."""
        offers = self._command_offers(document)
        if offers and offers.suggestions:
            return offers
        shell = document.text.startswith("!")
        start = _word_start(document)
        typed = QUOTING.sub(lambda found: found[1] or "", document.text[start : document.caret])
        if typed.startswith("@") and not shell:
            return self._file_offers(start, typed[1:])
        others = _narrowed(typed[1:], self._others(typed[:1], typed[1:]))
        if others and not shell:
            return Offers("word", start + 1, typed[1:], others)
        if not paths:
            return None
        found, pending = self._listing.search(typed)
        suggestions = [Suggestion(path) for path in found]
        return Offers("shell path" if shell else "path", start, typed, suggestions, pending)

    def _command_offers(self, document: Document) -> Offers | None:
        if document.caret > REACH:
            return None
        command = COMMAND.fullmatch(document.text, 0, document.caret)
        if command is None:
            return None
        name, argument = command.groups()
        if argument is None:
            return Offers("command", 0, name, _narrowed(name, self._commands()))
        suggestions = _narrowed(argument, self._arguments(name))
        return Offers("argument", command.start(2), argument, suggestions)

    def _file_offers(self, start: int, typed: str) -> Offers:
        if typed.startswith(OUTSIDE):
            found, pending = self._listing.search(typed)
        else:
            found, pending = self._index.search(typed)
        others = _narrowed(typed, self._others("@", typed))
        return Offers("file", start, typed, [*others, *map(Suggestion, found)], pending)


def _word_start(document: Document) -> int:
    """Where the word that ends at the caret starts. The `!` of a shell command is no part of it."""
    bangs = 0
    if document.text.startswith("!!"):
        bangs = 2
    elif document.text.startswith("!"):
        bangs = 1
    first = max(document.caret - REACH, document.line_start(), bangs)
    for word in WORD.finditer(document.text, first, document.caret):
        if word.end() == document.caret:
            return word.start()
    return document.caret


def _quoted(path: str) -> str:
    """Write a path so that `WORD` reads it as one."""
    path = re.sub(r'["\\]', r"\\\g<0>", path)
    if re.search(r"[\s(`]", path):
        return f'"{path}"'
    return path


def _narrowed(typed: str, suggestions: list[Suggestion]) -> list[Suggestion]:
    if not suggestions:
        return []
    return [suggestions[index] for index in ranked(typed, [each.value for each in suggestions])]
