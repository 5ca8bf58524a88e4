"""The events that a terminal sends."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from iosm.engine.geometry import Rect

MODIFIERS = ("ctrl", "alt", "shift", "super")  # in the order that key ids use
ALIASES = {
    "esc": "escape",
    "return": "enter",
    "del": "delete",
    "control": "ctrl",
    "meta": "alt",
    "cmd": "super",
}


@dataclass(frozen=True)
class Key:
    """A key was pressed, repeated or released.

    `id` is as in keybindings.json, in lower case: `a`, `shift+a`, `ctrl+left`, `space`, `pageup`.
    """

    id: str
    text: str = ""  # what it types, if anything
    action: Literal["press", "repeat", "release"] = "press"

    @property
    def name(self) -> str:
        """The key without its modifiers."""
        if self.id.endswith("+"):
            return "+"
        return self.id.rpartition("+")[2]


@dataclass(frozen=True)
class Paste:
    """Pasted text, with LF for every line break."""

    text: str


@dataclass(frozen=True)
class Mouse:
    """A button or the wheel, at a position counted from the receiving widget's top-left cell."""

    action: Literal["press", "release", "drag", "wheel_up", "wheel_down"]
    x: int
    y: int
    button: int = 0  # left, middle, right

    _origin = (0, 0)  # where the receiving widget lies in its layer; not a field

    def in_layer(self) -> "Mouse":
        """Return this event in the coordinates of `Surface.rect`.

        Those are the same for a widget and its parent, whichever was given the event.
        """
        return Mouse(self.action, self.x + self._origin[0], self.y + self._origin[1], self.button)


def seen_from(mouse: Mouse, rect: Rect) -> Mouse:
    """Return an event of a layer in the coordinates of the widget that was painted at `rect`."""
    moved = Mouse(mouse.action, mouse.x - rect.x, mouse.y - rect.y, mouse.button)
    object.__setattr__(moved, "_origin", (rect.x, rect.y))
    return moved


@dataclass(frozen=True)
class Focus:
    """The widget, or the whole terminal window, gained or lost the keyboard."""

    gained: bool


@dataclass(frozen=True)
class Report:
    """The terminal's answer to a query. It never reaches a widget."""

    about: Literal[
        "background",
        "keyboard",
        "paste_too_large",
        "status",
        "graphics",  # kitty's
        "image_edits",
        "shared_memory",
        "sixel",
        "sixel_colours",
        "sixel_size",
        "cell_size",
    ]
    value: int = 0
    size: tuple[int, int] = (0, 0)  # a width and a height in pixels


# Anything that a widget's `handle` may be given.
Event = Key | Paste | Mouse | Focus


@lru_cache(maxsize=256)
def key_id(written: str) -> str:
    """Return the id for a key as a person writes it: `Shift+Ctrl+P` gives `ctrl+shift+p`."""
    written = written.strip().lower()
    *modifiers, name = written.split("+")
    if modifiers[-1:] == [""] and not name:  # the plus key itself
        modifiers, name = modifiers[:-1], "+"
    held = {_usual_name(modifier) for modifier in modifiers}
    name = _usual_name(name)
    if not name or not held <= set(MODIFIERS):
        raise ValueError(f"{written!r} is not a key: write it like ctrl+shift+p")
    in_order = [modifier for modifier in MODIFIERS if modifier in held]
    return "+".join([*in_order, name])


def _usual_name(word: str) -> str:
    word = word.strip()
    return ALIASES.get(word, word)
