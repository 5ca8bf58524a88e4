"""A screen on an emulated terminal with a manual clock, for testing widgets with no terminal at all."""

import codecs
import re
from typing import Any

import pyte

from iosm.engine import keys
from iosm.engine.clock import FRAME_SECONDS
from iosm.engine.encoder.palette import Depth
from iosm.engine.input import key_id
from iosm.engine.screen import Screen
from iosm.engine.widget import Widget

# pyte prints or chokes on these: keyboard protocols, private queries, window titles, and APC, DCS and OSC 8 strings.
UNSUPPORTED = re.compile(
    r"\x1b(?:\[[<=>][\d;]*[a-z]|\[\?\d*[umn]|\[[\d;]*t|(?:[_P]|\]8;)[^\x1b]*\x1b\\)|[\u200d\ufe0f]"
)
CUT_OFF = re.compile(r"\x1b(?:\[[0-?]*|[_P\]][^\x1b\x07]*\x1b?)?\Z")
MODIFIER_BITS = {"shift": keys.SHIFT, "alt": keys.ALT, "ctrl": keys.CTRL, "super": keys.SUPER}


def key_bytes(key: str, *, release: bool = False) -> bytes:
    """What a kitty terminal sends for a key such as `ctrl+left`."""
    written = key_id(key)
    name = "+" if written.endswith("+") else written.rpartition("+")[2]
    modifiers = 1 + sum(MODIFIER_BITS[held] for held in written[: -len(name)].split("+") if held)
    forms = {known: ("1", final) for final, known in keys.BY_LETTER.items()}
    forms |= {known: (str(code), "~") for code, known in keys.BY_TILDE.items() if known not in forms}
    forms |= {known: (str(code), "u") for code, known in reversed(keys.BY_CODE.items()) if known not in forms}
    code, final = forms.get(name) or (str(ord(name)), "u")
    return f"\x1b[{code};{modifiers}{':3' * release}{final}".encode()


class Emulator:
    """What a terminal would show after some bytes."""

    def __init__(self, columns: int, rows: int) -> None:
        self.pyte = pyte.Screen(columns, rows)
        self._stream = pyte.Stream(self.pyte)
        self._utf8 = codecs.getincrementaldecoder("utf-8")("replace")
        self._held = ""

    def feed(self, data: bytes) -> None:
        text = self._held + self._utf8.decode(data)
        cut = CUT_OFF.search(text, max(0, len(text) - 8192))
        self._held = cut[0] if cut else ""
        self._stream.feed(UNSUPPORTED.sub("", text[: len(text) - len(self._held)]))

    def resize(self, columns: int, rows: int) -> None:
        self.pyte.resize(rows, columns)

    def cell(self, x: int, y: int) -> Any:
        """pyte's `Char`: `data`, `fg` and `bg` (six hex digits or "default"), `bold`, `reverse` and so on."""
        return self.pyte.buffer[y][x]

    @property
    def lines(self) -> list[str]:
        columns = range(self.pyte.columns)
        return ["".join(self.cell(x, y).data for x in columns).rstrip() for y in range(self.pyte.lines)]

    @property
    def text(self) -> str:
        return "\n".join(self.lines)

    @property
    def cursor(self) -> tuple[int, int] | None:
        return None if self.pyte.cursor.hidden else (self.pyte.cursor.x, self.pyte.cursor.y)


class VirtualTerminal(Emulator):
    """Each input is followed by a frame. Time moves only through `advance`."""

    def __init__(
        self, root: Widget | None = None, columns: int = 80, rows: int = 24, *, depth: Depth = "truecolor"
    ) -> None:
        super().__init__(columns, rows)
        self.time = 0.0
        self.output = b""  # the bytes of the last frame
        self.screen = Screen(root or Widget(), columns, rows, depth=depth, now=lambda: self.time)
        self.feed(b"\x1b[?7l")
        self.draw()

    def draw(self) -> None:
        self.output = self.screen.render()
        self.feed(self.output)

    def advance(self, seconds: float) -> None:
        """Draw every frame that falls due in that time."""
        end = self.time + seconds
        while (due := max(self.time, self.screen.due())) <= end:
            self.time = due
            self.draw()
            self.time = min(end, self.time + FRAME_SECONDS / 100)
            if due == end:
                break
        self.time = end

    def send(self, data: bytes) -> None:
        self.screen.feed(data)
        self.draw()

    def type(self, text: str) -> None:
        for character in text:
            self.screen.feed(character.encode())
        self.draw()

    def press(self, *keys: str) -> None:
        for key in keys:
            self.send(key_bytes(key))

    def release(self, key: str) -> None:
        self.send(key_bytes(key, release=True))

    def paste(self, text: str) -> None:
        self.send(b"\x1b[200~" + text.encode() + b"\x1b[201~")

    def resize(self, columns: int, rows: int) -> None:
        super().resize(columns, rows)
        self.screen.resize(columns, rows)
        self.draw()
