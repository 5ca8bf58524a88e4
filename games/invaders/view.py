"""Space invaders, drawn gliding between ticks."""

from random import Random
from typing import Any

from iosm.engine.placement import OverlayOptions
from iosm.engine.style import Style
from iosm.engine.text import Line, Span
from iosm.games.arcade import Arcade
from iosm.games.canvas import Canvas, blend
from iosm.games.chrome import BRIGHT, key_help
from iosm.games.invaders.rules import HEIGHT, LIVES, MOVE_TICKS, SHIELD_ROW, SHIP_ROW, WIDTH, Invaders
from iosm.games.invaders.sprites import BY_RANK, SHIP

SPACE, GROUND, STAR, WHITE = 0x070815, 0x27405C, 0x343B5E, 0xFFFFFF
HULL, SHOT, BOMB = 0x6CE5FF, 0xFFF7B0, 0xFF5A5A
RANK_COLOURS = (0xFF6BD6, 0xB48CFF, 0x6FA8FF, 0xFFC24B, 0xFF8E4B)
SHIELD_COLOURS = (0x63E88B, 0x45C46F, 0x2F9C57)
SPRITE_ROOM = (4.4, 1.8)  # cells
GLIDE_TICKS = 4
BLINK_SECONDS = 1.0
TALLEST, FLATTEST = 2.5, 3.9  # columns to a row
EVEN_WIDTH = 12  # at a multiple of this, aliens are a whole number of pixels apart
STARS = [(Random(n).uniform(0, WIDTH), Random(f"{n}").uniform(0, HEIGHT), 1 + n % 3) for n in range(36)]
CONTROLS = {"left": "left", "a": "left", "right": "right", "d": "right", "space": "fire", "f": "fire"}


class InvadersGame(Arcade[Invaders]):
    options = OverlayOptions(width="90%", min_width=80)
    title = Span("INVADERS", Style(fg=RANK_COLOURS[0], bold=True))
    keys_help = key_help(("←→/AD", "move"), ("Space/F", "fire"))
    controls = CONTROLS
    grid = (WIDTH, HEIGHT)
    background = SPACE
    tick_seconds = 0.05

    def _restore(self, saved: Any) -> Invaders | None:
        state = Invaders.load(saved)
        return state if state and (state.won or not state.game_over) else None

    def _new_game(self, high_score: int) -> Invaders:
        return Invaders.start(high_score)

    def _next_game(self) -> Invaders:
        return self.state.following()

    def _begin(self) -> None:
        self._ship_step = 0
        self._fleet_step = (0, 0)
        self._pose = 0
        self._blinks_until = 0.0

    def _tick(self, held: set[str]) -> None:
        state = self.state
        ship, heading = state.ship, state.heading
        for hit in state.tick(self._rng, ("right" in held) - ("left" in held), "fire" in held):
            if hit.what == "alien":
                self._explode(hit.x, hit.y, RANK_COLOURS[hit.rank], 4)
            elif hit.what == "shield":
                self._explode(hit.x, hit.y, SHIELD_COLOURS[0], 1.5)
            else:
                self._explode(hit.x, hit.y, HULL, 9)
                self._blinks_until = self._clock + BLINK_SECONDS
        if state.since_move == 0:
            self._ship_step = state.ship - ship
        if state.since_march == 0:
            self._fleet_step = (heading, 0) if heading == state.heading else (0, 1)
            self._pose ^= 1

    def _counters(self) -> Line:
        lives = Span("♥" * self.state.lives + "·" * (LIVES - self.state.lives), Style(fg=BOMB))
        return [Span("  Level "), Span(str(self.state.level), BRIGHT), Span("  Lives "), lives]

    def _ending(self) -> tuple[str, str]:
        if self.state.won:
            return "WAVE CLEARED", f"R or Space starts level {self.state.level + 1}"
        return super()._ending()

    def _fit(self, columns: int, rows: int) -> tuple[int, int]:
        rows = max(1, min(rows, round(columns / TALLEST)))
        width = min(columns - 2, round(rows * FLATTEST))
        return max(WIDTH, width - width % EVEN_WIDTH), max(HEIGHT, 2 * rows)

    def _draw(self, canvas: Canvas, progress: float) -> None:
        state = self.state
        for x, y, nearness in STARS:
            canvas.box(x, (y + self._clock * nearness / 4) % HEIGHT, 0, 0, blend(SPACE, STAR, nearness / 3))
        canvas.box((WIDTH - 1) / 2, HEIGHT - 0.75, WIDTH, 0.5, GROUND)
        for x, y in state.shields:
            canvas.tile(x, y, SHIELD_COLOURS[(y - SHIELD_ROW) % len(SHIELD_COLOURS)])

        behind = max(0, 1 - (state.since_march + progress) / min(GLIDE_TICKS, state.march_ticks))
        across, down = (step * behind for step in self._fleet_step)
        for x, y, rank in state.aliens:
            canvas.sprite(x - across, y - down, SPRITE_ROOM, BY_RANK[rank][self._pose], RANK_COLOURS[rank], WHITE)
        for x, y in state.shots:
            canvas.box(x, y + 1 - progress, 0.35, 0.9, SHOT)
        for x, y in state.bombs:
            canvas.box(x, y - 1 + progress, 0.6, 0.8, BOMB)

        blinking = self._clock < self._blinks_until and self._clock % 0.2 < 0.1
        if state.lives:
            behind = max(0, 1 - (state.since_move + progress) / MOVE_TICKS)
            hull = BOMB if blinking else HULL
            canvas.sprite(state.ship - self._ship_step * behind, SHIP_ROW, SPRITE_ROOM, SHIP, hull, WHITE)
