"""The editor as it is until the worker has loaded.

It stands where the real one will, and shows typing. Every byte is kept, and the real editor
is given them all, so a key that has no effect here has its usual one a moment later.
"""

import codecs
import json
import os
import re
import termios
import tty
from contextlib import suppress

from iosm.front.first_frame import FOOTER_ROWS_FILE, USUAL_FOOTER_ROWS
from iosm.terminal_modes import ALTERNATE_SCREEN, BRACKETED_PASTE, NO_WRAPPING, size_of

ENTER = ALTERNATE_SCREEN + NO_WRAPPING + BRACKETED_PASTE
LEAVE = b"\x1b[?2004l\x1b[?7h\x1b[?1049l"
SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|O?.)?")
DIM, PLAIN = "\x1b[2m", "\x1b[m"
FIRST_WIDE = "\u1100"  # no character before it takes two cells
MIN_SIZE = (20, 8)
CLEARING_KEYS = "\x15\x03"  # Ctrl+U and Ctrl+C
BACKSPACES = "\x7f\x08"
# As in `agent/base/places.py`, which is too slow to load here.
AGENT_DIR_VARIABLE = "IOSM_CODING_AGENT_DIR"
USUAL_AGENT_DIR = "~/.iosm/agent"


class EarlyEditor:
    """`typed` has the input as it was read, and `settings` the terminal's own."""

    def __init__(self, terminal: int, model: str, footer_rows: int) -> None:
        self.typed: list[bytes] = []
        self.settings = termios.tcgetattr(terminal)
        self._terminal = terminal
        self._model = model
        self._footer_rows = footer_rows
        self._text = ""
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")

    @classmethod
    def open(cls, terminal: int, argv: list[str]) -> "EarlyEditor | None":
        """Enter the terminal and draw, unless this start will not come to an editor."""
        columns, rows = size_of(terminal)
        too_small = columns < MIN_SIZE[0] or rows < MIN_SIZE[1]
        if too_small or os.environ.get("TERM", "dumb") == "dumb" or "--running" in argv:
            return None
        agent_dir = _flag(argv, "--agent-dir") or os.environ.get(AGENT_DIR_VARIABLE) or USUAL_AGENT_DIR
        agent_dir = os.path.expanduser(agent_dir)
        model = _flag(argv, "--model") or _saved(agent_dir, "settings.json", "defaultModel")
        footer_rows = _saved(agent_dir, FOOTER_ROWS_FILE, "rows")
        if not isinstance(footer_rows, int) or not 0 <= footer_rows < rows - 3:
            footer_rows = USUAL_FOOTER_ROWS
        editor = cls(terminal, str(model or "").rpartition("/")[2], footer_rows)
        tty.setraw(terminal, termios.TCSANOW)
        editor._write(ENTER)
        editor.draw()
        return editor

    def read(self) -> bool:
        """Take what has been typed. False means that the user, or the terminal, has given up."""
        try:
            chunk = os.read(self._terminal, 1 << 16)
        except BlockingIOError:
            return True
        except OSError:
            return False
        if not chunk or (chunk == b"\x03" and not self._text):
            return False
        self.typed.append(chunk)
        self._edit(self._decoder.decode(chunk))
        self.draw()
        return True

    def close(self) -> None:
        self._write(LEAVE)
        with suppress(termios.error):
            termios.tcsetattr(self._terminal, termios.TCSANOW, self.settings)

    def draw(self) -> None:
        columns, rows = size_of(self._terminal)
        top = rows - self._footer_rows - 2
        shown = _tail(self._text, columns - 6)
        rule = "─" * (columns - 2)
        parts = [
            "\x1b[?2026h\x1b[2J",
            _at(1, top, f"{DIM}╭{rule}╮"),
            _at(1, top + 2, f"╰{rule}╯"),
            _at(1, top + 1, "│"),
            _at(columns, top + 1, "│"),
        ]
        model = _tail(self._model, columns - 4)
        if self._footer_rows:
            parts.append(_at(columns - 1 - _width(model), top + 3, model))
        parts += [_at(3, top + 1, f"{PLAIN}› {shown}"), "\x1b[?2026l"]
        self._write("".join(parts).encode(errors="replace"))

    def _edit(self, keys: str) -> None:
        if keys == "\r":  # the message is sent as soon as the worker has it
            self._text = ""
            return
        for key in SEQUENCE.sub("", keys):
            if key in CLEARING_KEYS:
                self._text = ""
            elif key in BACKSPACES:
                self._text = self._text[:-1]
            elif key in "\r\n\t":
                self._text += " "
            else:
                self._text += key

    def _write(self, data: bytes) -> None:
        with suppress(OSError):
            os.write(self._terminal, data)


def _at(column: int, row: int, text: str) -> str:
    return f"\x1b[{row};{column}H{text}"


def _width(text: str) -> int:
    if max(text, default="") < FIRST_WIDE:
        return len(text)
    import unicodedata

    wide = sum(unicodedata.east_asian_width(each) in "WF" for each in text)
    return len(text) + wide


def _tail(text: str, width: int) -> str:
    """As much of the end of a text as fits, with nothing in it that a terminal would obey."""
    text = "".join(filter(str.isprintable, text[-max(1, width) :]))
    while text and _width(text) > width:
        text = text[1:]
    return text


def _flag(argv: list[str], name: str) -> str | None:
    for word, following in zip(argv, [*argv[1:], None], strict=False):
        if word == name:
            return following
        if word.startswith(f"{name}="):
            return word.partition("=")[2]
    return None


def _saved(agent_dir: str, file: str, key: str) -> object:
    """A value from a plain JSON file. Any trouble with the file is the worker's to report."""
    with suppress(OSError, ValueError, AttributeError), open(os.path.join(agent_dir, file), "rb") as opened:
        return json.load(opened).get(key)
    return None
