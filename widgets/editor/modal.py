"""The editor with vi's modes."""

from typing import Literal

from iosm.engine.input import Event, Key
from iosm.engine.text import Line, Span, index_at, text_width
from iosm.widgets.editor.document import Document
from iosm.widgets.editor.editor import Editor
from iosm.widgets.editor.vi_commands import Command, Register, deleted, opened, parse, put, repeated, unfinished
from iosm.widgets.editor.vi_motions import Region, on_character, region, target, whole_lines, word_object
from iosm.widgets.keymap import Keymap
from iosm.widgets.theme import Theme

Mode = Literal["INSERT", "NORMAL", "VISUAL", "VISUAL LINE"]

MODE_ROLES = {"INSERT": "success", "NORMAL": "accent", "VISUAL": "warning", "VISUAL LINE": "warning"}
VISUAL_MODES: dict[str, Mode] = {"v": "VISUAL", "V": "VISUAL LINE"}
INSERTS = ("i", "a", "I", "A", "o", "O")
AS_MOTIONS = {"backspace": "h", "space": "l"}
MAX_COLUMN = 4096  # j and k keep the column up to here


class ModalEditor(Editor):
    def __init__(self, theme: Theme, keymap: Keymap) -> None:
        super().__init__(theme, keymap)
        self.mode: Mode = "INSERT"
        self._keys = ""  # of a command that is not whole yet
        self._anchor = 0  # the other end of the selection
        self._register = Register()
        self._column: tuple[Document | None, int] = None, 0  # what a run of j and k aims for
        self._change, self._typed = Command("i"), ""  # what `.` repeats
        self._insert_from = self.buffer.document
        self.buffer.group = "insert"

    def footer(self) -> Line:
        mode = self.theme.span(MODE_ROLES[self.mode], self.mode, bold=True)
        keys = [self.theme.span("muted", f" {self._keys}")] if self._keys else []
        return [mode, *keys, *([Span(" · ", self.theme.style("dim")), *self.label] if self.label else [])]

    def selection(self) -> tuple[int, int]:
        return self._selected()[:2] if self._visual else (0, 0)

    def submit(self) -> None:
        super().submit()
        if not self.buffer.document.text:
            self._start_insert(Command("i"))

    def handle(self, event: Event) -> bool:
        key = event if isinstance(event, Key) else Key("")
        if self.mode == "INSERT":
            if key.id != "escape" or self.completing or self.buffer.jump:
                return super().handle(event)
            self._end_insert()
            return True
        used, keys, self._keys = True, self._keys, ""
        if key.id == "escape":
            used, self.mode = bool(keys) or self._visual, "NORMAL"
        elif key.id == "ctrl+r":
            self._run(Command("redo", number=(parse(keys + "l", visual=False) or Command("")).number))
        elif (typed := key.text if keys[-1:].isalpha() else AS_MOTIONS.get(key.id, key.text)) and not self.buffer.jump:
            if command := parse(keys + typed, visual=self._visual):
                (self._run_visual if self._visual else self._run)(command)
            elif unfinished(keys + typed, visual=self._visual):
                self._keys = keys + typed
        else:
            before = self.buffer.document.text
            used = super().handle(event)
            if self._visual and self.buffer.document.text != before:
                self.mode = "NORMAL"
        self._settle()
        return used

    @property
    def _visual(self) -> bool:
        return self.mode.startswith("VISUAL")

    def _settle(self) -> None:
        document = self.buffer.document
        if self.mode != "INSERT" and on_character(document) != document.caret:
            self.buffer.move(on_character(document))

    def _selected(self) -> Region:
        document = self.buffer.document
        start, end = sorted((min(self._anchor, len(document.text)), document.caret))
        return whole_lines(document, start, end) if self.mode == "VISUAL LINE" else Region(start, document.after(end))

    def _run(self, command: Command) -> None:
        document, (key, operator, count) = self.buffer.document, command
        if operator:
            if taken := region(document, operator, key, count):
                self._operate(command, taken)
        elif key in INSERTS:
            self._edit(opened(document, key), command)
            self._start_insert(command)
        elif key in ("p", "P"):
            self._edit(put(document, self._register, count or 1, after=key == "p"), command)
        elif key in ("u", "redo"):
            for _ in range(count or 1):
                self.buffer.run("undo" if key == "u" else key)
        elif key[0] == "r":
            self._replace(command)
        elif key == ".":
            self._repeat(count)
        elif key in VISUAL_MODES:
            self.mode, self._anchor = VISUAL_MODES[key], document.caret
        else:
            self._move(key, count)

    def _run_visual(self, command: Command) -> None:
        document, key, taken = self.buffer.document, command.key, self._selected()
        if key in VISUAL_MODES:
            self.mode = "NORMAL" if self.mode == VISUAL_MODES[key] else VISUAL_MODES[key]
        elif key == "o":
            self.buffer.move(self._anchor)
            self._anchor = document.caret
        elif key in ("iw", "aw"):
            self._anchor, end, _ = word_object(document, command.number, around=key == "aw")
            self.buffer.move(max(self._anchor, document.before(end)))
        elif key in ("p", "P"):
            self.mode, result = "NORMAL", document.replaced(taken.start, taken.end, self._register.text)
            self.buffer.change(result.at(max(taken.start, result.left())))
        elif operator := {"d": "d", "x": "d", "c": "c", "s": "c", "y": "y"}.get(key):
            size = document.text.count("\n", taken.start, taken.end) + 1 if taken.lines else taken.end - taken.start
            self.mode = "NORMAL"
            self.buffer.move(taken.start)
            self._operate(Command("_" if taken.lines else "v", operator, size), taken)
        else:
            self._move(key, command.number)

    def _move(self, motion: str, count: int) -> None:
        document = self.buffer.document
        caret = target(document, motion, count)
        if motion not in ("j", "k"):
            self.buffer.move(document.caret if caret is None else caret)
            column = MAX_COLUMN if motion == "$" else None
        elif caret is None:
            if not self._visual:
                self.run("historyPrevious" if motion == "k" else "historyNext")
            return
        else:
            aimed_from, column = self._column
            if aimed_from is not document:
                column = text_width(document.text[document.line_start() : document.caret][:MAX_COLUMN])
            line = document.text[caret : min(document.end_of_line(caret), caret + 2 * MAX_COLUMN)]
            self.buffer.move(caret + index_at(line.replace("\t", " "), column))
        self._settle()
        self._column = (None, 0) if column is None else (self.buffer.document, column)

    def _operate(self, command: Command, taken: Region) -> None:
        document = self.buffer.document
        if taken.lines or taken.end > taken.start:
            self._register = Register(document.text[taken.start : taken.end], taken.lines)
        if not taken.lines or taken.start < document.line_start() or command.key in ("gg", "G"):
            self.buffer.move(taken.start)
        if command.operator == "d":
            self._edit(deleted(document, taken), command)
        elif command.operator == "c":
            self._edit(document.replaced(taken.start, taken.end), command)
            self._start_insert(command)

    def _replace(self, command: Command) -> None:
        document, times = self.buffer.document, command.number or 1
        last = target(document, "l", times - 1) if times > 1 else document.caret
        if last is not None and last < document.line_end():
            result = document.replaced(document.caret, document.after(last), command.key[1:] * times)
            self._edit(result.at(result.left()), command)

    def _edit(self, result: Document, command: Command) -> None:
        """Begin an undo step, which typing that follows joins."""
        self.buffer.move(self.buffer.document.caret)
        self.buffer.change(result, "edit")
        self._change = command

    def _start_insert(self, command: Command) -> None:
        self.mode, self._change, self._insert_from = "INSERT", command, self.buffer.document

    def _end_insert(self) -> None:
        start, now, (key, operator, count) = self._insert_from, self.buffer.document, self._change
        head, tail = start.text[: start.caret], start.text[start.caret :]
        only_added = now.text.startswith(head) and now.text.endswith(tail, len(head))
        self._typed = now.text[len(head) : len(now.text) - len(tail)] if only_added else ""
        if count > 1 and not operator:
            self.buffer.type(repeated("\n" * (key in "oO") + self._typed, count - 1))
        self.mode = "NORMAL"
        self.buffer.move(max(now.line_start(), self.buffer.document.left()))

    def _repeat(self, count: int) -> None:
        self._run(self._change._replace(number=count or self._change.number))
        if self.mode == "INSERT":
            self.buffer.type(self._typed)
            self._end_insert()
