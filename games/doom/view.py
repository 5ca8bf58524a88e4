"""DOOM's picture and keys."""

from collections.abc import Callable

from iosm.engine.clock import FPS
from iosm.engine.input import Event, Focus, Key
from iosm.engine.placement import Margin, OverlayOptions
from iosm.engine.surface import Surface
from iosm.engine.text import Line
from iosm.engine.widget import Frame
from iosm.games.doom.process import Doom
from iosm.games.doom.worker import ARROWS
from iosm.games.game import Game, key_help
from iosm.games.held_keys import HeldKeys

COLUMNS_PER_ROW = 3.2
BAR_ROWS = 2
MAX_CATCH_UP = 10  # tics in one frame; past that the game slows down instead
JITTER = 0.25  # of a tic

CONTROLS = {
    "w": "forward",
    "s": "back",
    "a": "strafe_left",
    "d": "strafe_right",
    "up": "forward",
    "down": "back",
    "left": "left",
    "right": "right",
    "f": "fire",
    "ctrl": "fire",
    "space": "use",
    "shift": "run",
}
# The engine's own codes for the keys that are not characters.
KEY_CODES = ARROWS | {"escape": 27, "enter": 13, "tab": 9, "backspace": 127, "f11": 215}
KEY_CODES |= {f"f{number}": 186 + number for number in range(1, 11)}

PLAY_HELP = key_help(
    ("WASD", "move"),
    ("←→", "turn"),
    ("F", "fire"),
    ("Space", "use"),
    ("Esc", "menu"),
    ("Q", "close"),
    ("Shift", "run"),
    ("1-7", "weapons"),
    ("Tab", "map"),
)
MENU_HELP = key_help(
    ("WASD", "or arrows choose"),
    ("Enter", "select"),
    ("Esc", "back"),
    ("Q", "close"),
)
TYPING_HELP = key_help(("Type", "a name"), ("Enter", "save"), ("Esc", "cancel"))


class DoomView(Game):
    """Shows a `Doom`. Each painting asks for the next tic, so none is dropped or shown twice."""

    options = OverlayOptions(width="75%", max_height="95%", margin=Margin(top=1))
    retained = True  # each painting covers the last

    def __init__(self, doom: Doom, status: Callable[[], str], close: Callable[[], None]) -> None:
        super().__init__(status)
        self._doom = doom
        self._close = close
        self._keys = HeldKeys(CONTROLS, bridged=("forward", "back"))
        self._taps: list[int] = []
        self._window_focused = True
        self._last_frame: float | None = None  # its time, unless the game stood still
        self._tics_owed = 0.0

    def height(self, width: int) -> int:
        return max(1, round(width / COLUMNS_PER_ROW)) + BAR_ROWS

    def handle(self, event: Event) -> bool:
        if not self._doom.typing and super().handle(event):
            return True
        if isinstance(event, Focus):
            self._window_focused = event.gained
            self._keys.clear()
        if not isinstance(event, Key):
            return False
        if event.action == "release":
            self._keys.feed(event)
        elif event.id == "ctrl+c" or (event.name == "q" and not self._doom.typing):
            self._close()
        else:
            self._window_focused = True
            self._press(event)
        return True

    def paint(self, surface: Surface, frame: Frame) -> None:
        running = self.focused and self._window_focused
        is_ready = self._doom.ready  # asked first, or a picture that came meanwhile would be skipped
        bars = BAR_ROWS if surface.height > BAR_ROWS else 0
        columns, rows = surface.width, self.height(surface.width) - BAR_ROWS
        if rows > surface.height - bars:
            rows = surface.height - bars
            columns = round(rows * COLUMNS_PER_ROW)
        is_covered = running and is_ready and not self._doom.ended and (columns, rows + bars) == surface.rect.size
        area = surface
        if not is_covered:  # by the picture and the bars
            surface.clear()
            area = self.centred(surface, columns, rows + bars)
        self._paint_picture(area.view(0, 0, area.width, rows), frame, running=running)
        if bars:
            self.paint_bars(area, self._keys_help())
        if running and not self._doom.ended:
            self._advance(frame, is_ready=is_ready)
            frame.again()
        else:
            self._last_frame = None

    def _paint_picture(self, view: Surface, frame: Frame, *, running: bool) -> None:
        doom, picture = self._doom, self._doom.picture
        if doom.ended:
            self.paint_banner(view, "DOOM", "The game has ended")
        elif picture is None:
            self.paint_banner(view, "DOOM", f"Loading {doom.wad.name}")
        else:
            frame.picture(view, picture.numbers, moving=True, sharp=running, palette=picture.palette)
            if not running:
                self.paint_banner(view, "PAUSED", "until it has the keyboard again")

    def _keys_help(self) -> Line:
        if self._doom.typing:
            return TYPING_HELP
        if self._doom.in_menu:
            return MENU_HELP
        return PLAY_HELP

    def _press(self, key: Key) -> None:
        """Hold a key's control, and pass the key itself on for menus, weapons and cheats."""
        if not self._doom.in_menu:
            self._keys.feed(key)
        if key.action == "repeat" and not self._doom.in_menu:
            return
        if key.name in KEY_CODES:
            self._taps.append(KEY_CODES[key.name])
        elif key.text.isascii():
            self._taps += key.text.lower().encode()

    def _advance(self, frame: Frame, *, is_ready: bool) -> None:
        """Ask the worker for the tics that are due, if it is ready for them."""
        if self._last_frame is None or self._doom.picture is None:
            self._tics_owed = 1
        else:
            elapsed = (frame.time - self._last_frame) * FPS
            self._tics_owed = min(MAX_CATCH_UP + JITTER, self._tics_owed + elapsed)
        self._last_frame = frame.time
        if is_ready and self._tics_owed > JITTER:
            tics = max(1, int(self._tics_owed - JITTER))
            held = self._keys.poll(frame.time, releases=frame.key_releases)
            self._doom.advance(tics, held, self._taps)
            self._tics_owed -= tics
            self._taps = []
