"""Snake, drawn gliding from cell to cell."""

import math
from typing import Any, cast

import numpy as np

from iosm.engine.input import Key
from iosm.engine.placement import OverlayOptions
from iosm.engine.style import Style
from iosm.engine.text import Span
from iosm.games.arcade import Arcade
from iosm.games.canvas import Canvas, blend
from iosm.games.chrome import key_help
from iosm.games.snake.rules import HEIGHT, STEPS, WIDTH, Cell, Direction, Snake

GRASS, MOWN = 0x0D1F17, 0x11281D
HEAD, NECK, TAIL, DEAD, EYE = 0xC4FF70, 0x6FE04A, 0x1FA59A, 0xB0563F, 0x2B50C8
APPLE, RIPE, LEAF = 0xF03C4B, 0xFF8A70, 0x7CD957
APPLE_ART = ("#", ".o ## ##", "..o .## ### ### .##", "...o .##o #### #### #### .### ..#.")
LARGEST_CELL = 7  # pixels
CONTROLS = {"w": "up", "a": "left", "s": "down", "d": "right"} | {str(name): str(name) for name in STEPS}


class SnakeGame(Arcade[Snake]):
    options = OverlayOptions(width="100%")
    title = Span("SNAKE", Style(fg=NECK, bold=True))
    keys_help = key_help(("Arrows/WASD", "steer"))
    controls = CONTROLS
    grid = (WIDTH, HEIGHT)
    background = GRASS
    tick_seconds = 0.1

    def _restore(self, saved: Any) -> Snake | None:
        state = Snake.load(saved)
        return state if state and not state.game_over else None

    def _new_game(self, high_score: int) -> Snake:
        return Snake.start(self._rng, high_score)

    def _begin(self) -> None:
        self._before = self.state.snake

    def _press(self, key: Key) -> None:
        if key.name in CONTROLS:
            self.state.steer(cast(Direction, CONTROLS[key.name]))

    def _tick(self, held: set[str]) -> None:
        self._before = self.state.snake
        self.state.tick(self._rng)
        head = self.state.snake[0]
        if self.state.game_over:
            self._explode(head.x, head.y, HEAD, 5)
        elif len(self.state.snake) > len(self._before):
            self._explode(head.x, head.y, APPLE, 2.5)

    def _ending(self) -> tuple[str, str]:
        headline, hint = super()._ending()
        return "YOU WIN" if self.state.won else headline, hint

    def _fit(self, columns: int, rows: int) -> tuple[int, int]:
        cell = max(1, min(columns // WIDTH, 2 * rows // HEIGHT, LARGEST_CELL))
        return WIDTH * cell, HEIGHT * cell

    def _draw(self, canvas: Canvas, progress: float) -> None:
        rows, columns = (np.arange(side) // round(canvas.across) for side in canvas.pixels.shape)
        canvas.pixels[(rows[:, None] + columns) % 2 == 1] = MOWN
        food, glow = self.state.food, blend(APPLE, RIPE, abs(math.sin(self._clock * 4)))
        canvas.sprite(food.x, food.y, (1.3, 1.3), APPLE_ART, glow, LEAF)

        snake, dead = self.state.snake, self.state.game_over and not self.state.won
        canvas.box(*_between(self._before[-1], snake[-1], progress), 1, 1, DEAD if dead else TAIL)
        for index, cell in enumerate(snake[1:], 1):
            canvas.tile(cell.x, cell.y, DEAD if dead else blend(NECK, TAIL, index / (len(snake) - 1)))
        self._draw_head(canvas, *_between(self._before[0], snake[0], progress))

    def _draw_head(self, canvas: Canvas, x: float, y: float) -> None:
        across, down = STEPS[self.state.direction]
        canvas.box(x, y, 1, 1, HEAD)
        if canvas.across >= 3:
            for side in (-0.3, 0.3):
                canvas.box(x + side * down + 0.2 * across, y + side * across + 0.2 * down, 0.25, 0.25, EYE)
            if self._clock % 1.2 < 0.25:
                canvas.box(x + 0.75 * across, y + 0.75 * down, 0.5 * abs(across), 0.5 * abs(down), APPLE)


def _between(start: Cell, end: Cell, progress: float) -> tuple[float, float]:
    return start.x + (end.x - start.x) * progress, start.y + (end.y - start.y) * progress
