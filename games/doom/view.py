"""DOOM's picture and keys. Each painting asks for the next tic, so that none is dropped or shown twice."""

from collections.abc import Callable

from iosm.engine.clock import FPS
from iosm.engine.input import Event, Focus, Key
from iosm.engine.placement import Margin, OverlayOptions
from iosm.engine.surface import Surface
from iosm.engine.widget import Frame, Widget
from iosm.games.chrome import BAR, banner, bottom_bars, centred, key_help
from iosm.games.doom.process import Doom
from iosm.games.doom.worker import ARROWS
from iosm.games.held import HeldKeys

COLUMNS_PER_ROW = 3.2
BAR_ROWS = 2
MAX_CATCH_UP = 10  # tics in one frame; past that the game slows down instead
JITTER = 0.25  # of a tic

CONTROLS = {"w": "forward", "s": "back", "a": "strafe_left", "d": "strafe_right"}
CONTROLS |= {"up": "forward", "down": "back", "left": "left", "right": "right"}
CONTROLS |= {"f": "fire", "ctrl": "fire", "space": "use", "shift": "run"}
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
MENU_HELP = key_help(("WASD", "or arrows choose"), ("Enter", "select"), ("Esc", "back"), ("Q", "close"))
TYPING_HELP = key_help(("Type", "a name"), ("Enter", "save"), ("Esc", "cancel"))


class DoomView(Widget):
    options = OverlayOptions(width="75%", max_height="95%", margin=Margin(top=1))
    wants_key_release = True

    def __init__(self, doom: Doom, status: Callable[[], str], close: Callable[[], None]) -> None:
        self._doom = doom
        self._status = status
        self._close = close
        self._keys = HeldKeys(CONTROLS, bridged=("forward", "back"))
        self._taps: list[int] = []
        self._window_focused = True
        self._painted: float | None = None
        self._owed = 0.0  # tics

    def height(self, width: int) -> int:
        return max(1, round(width / COLUMNS_PER_ROW)) + BAR_ROWS

    def handle(self, event: Event) -> bool:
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
        doom, running = self._doom, self.focused and self._window_focused
        bars = BAR_ROWS if surface.height > BAR_ROWS else 0
        rows = min(surface.height - bars, self.height(surface.width) - BAR_ROWS)
        shrunk = rows + BAR_ROWS < self.height(surface.width)
        area = centred(surface, round(rows * COLUMNS_PER_ROW) if shrunk else surface.width, rows + bars)
        view = area.view(0, 0, area.width, rows)
        if doom.ended or doom.pixels is None:
            view.fill(BAR)
            banner(view, "DOOM", "The game has ended" if doom.ended else f"Loading {doom.wad.name}")
        else:
            frame.picture(view, doom.pixels, moving=True, sharp=running)
            if not running:
                banner(view, "PAUSED", "until it has the keyboard again")
        if bars:
            bottom_bars(area, TYPING_HELP if doom.typing else MENU_HELP if doom.in_menu else PLAY_HELP, self._status())
        if running and not doom.ended:
            self._advance(frame)
            frame.again()
        else:
            self._painted = None

    def _press(self, key: Key) -> None:
        if not self._doom.in_menu:
            self._keys.feed(key)
        if key.action == "repeat" and not self._doom.in_menu:
            return
        if key.name in KEY_CODES:
            self._taps.append(KEY_CODES[key.name])
        elif key.text.isascii():
            self._taps += key.text.lower().encode()

    def _advance(self, frame: Frame) -> None:
        if self._painted is None or self._doom.pixels is None:
            self._owed = 1
        else:
            self._owed = min(MAX_CATCH_UP + JITTER, self._owed + (frame.time - self._painted) * FPS)
        self._painted = frame.time
        if self._doom.ready and self._owed > JITTER:
            tics = max(1, int(self._owed - JITTER))
            self._doom.advance(tics, self._keys.poll(frame.time, releases=frame.key_releases), self._taps)
            self._owed, self._taps = self._owed - tics, []
