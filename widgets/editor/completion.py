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
    value: str
    description: str = ""


class Offers(NamedTuple):
    kind: Literal["command", "argument", "file", "path", "shell path"]
    start: int  # they replace the text from here to the caret
    typed: str
    suggestions: list[Suggestion]
    pending: bool = False  # a better answer is on its way

    def written(self, value: str) -> str:
        """A value as it goes into the text."""
        if self.kind in ("command", "argument"):
            return "/" * (self.kind == "command") + value
        if self.kind == "shell path":
            return SHELL_SPECIAL.sub(r"\\\g<0>", value)
        value = re.sub(r'["\\]', r"\\\g<0>", value)
        return "@" * (self.kind == "file") + (f'"{value}"' if re.search(r"[\s(`]", value) else value)


class Completer:
    def __init__(
        self,
        cwd: Path,
        commands: Callable[[], list[Suggestion]],
        arguments: Callable[[str], list[Suggestion]],
        spawn: Spawn,
    ) -> None:
        self.on_landed: Callable[[], None] = lambda: None  # background work has an answer: ask again
        self._commands, self._arguments = commands, arguments
        self._index = FileIndex(cwd, spawn, lambda: self.on_landed())
        self._listing = FolderListing(cwd, spawn, lambda: self.on_landed())

    def begin(self) -> None:
        """A new list opens, so folders are read anew."""
        self._listing.forget()

    def offers(self, document: Document, *, paths: bool) -> Offers | None:
        """With `paths`, any word may be the start of one."""
        caret = document.caret
        if caret <= REACH and (command := COMMAND.fullmatch(document.text, 0, caret)):
            name, argument = command.groups()
            if argument is None:
                offers = Offers("command", 0, name, _narrowed(name, self._commands()))
            else:
                offers = Offers("argument", command.start(2), argument, _narrowed(argument, self._arguments(name)))
            if offers.suggestions:
                return offers
        shell = document.text.startswith("!")
        first = max(caret - REACH, document.line_start(), shell + document.text.startswith("!!"))
        start = next(
            (word.start() for word in WORD.finditer(document.text, first, caret) if word.end() == caret), caret
        )
        typed = QUOTING.sub(r"\1", document.text[start:caret])
        if typed.startswith("@") and not shell:
            typed = typed[1:]
            found, pending = (self._listing if typed.startswith(OUTSIDE) else self._index).search(typed)
            return Offers("file", start, typed, [*map(Suggestion, found)], pending)
        if not paths:
            return None
        found, pending = self._listing.search(typed)
        return Offers("shell path" if shell else "path", start, typed, [*map(Suggestion, found)], pending)


def _narrowed(typed: str, suggestions: list[Suggestion]) -> list[Suggestion]:
    return [suggestions[index] for index in ranked(typed, [each.value for each in suggestions])]
