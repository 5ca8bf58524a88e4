"""The rules of snake."""

from random import Random
from typing import Annotated, Literal, Self

import msgspec

from iosm.games.saves import State

WIDTH, HEIGHT = 40, 15
POINTS = 10
QUEUED_TURNS = 2

Direction = Literal["up", "down", "left", "right"]
STEPS: dict[Direction, tuple[int, int]] = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}


class Cell(msgspec.Struct, frozen=True):
    x: Annotated[int, msgspec.Meta(ge=0, lt=WIDTH)]
    y: Annotated[int, msgspec.Meta(ge=0, lt=HEIGHT)]

    def towards(self, direction: Direction) -> "Cell":
        across, down = STEPS[direction]
        return Cell(self.x + across, self.y + down)


class Snake(State, kw_only=True):
    snake: Annotated[list[Cell], msgspec.Meta(min_length=2, max_length=WIDTH * HEIGHT)]  # head first
    food: Cell
    direction: Direction = "right"
    turns: Annotated[list[Direction], msgspec.Meta(max_length=QUEUED_TURNS)] = []  # noqa: RUF012 (msgspec copies it)

    def __post_init__(self) -> None:
        links = zip(self.snake, self.snake[1:], strict=False)
        if len(set(self.snake)) < len(self.snake) or any(abs(a.x - b.x) + abs(a.y - b.y) != 1 for a, b in links):
            raise ValueError("the snake is not in one piece")

    @classmethod
    def start(cls, rng: Random, high_score: int = 0) -> Self:
        snake = [Cell(WIDTH // 2 - behind, HEIGHT // 2) for behind in range(3)]
        return cls(snake=snake, food=rng.choice(_free_cells(snake)), high_score=high_score)

    @property
    def won(self) -> bool:
        return len(self.snake) == WIDTH * HEIGHT

    def steer(self, direction: Direction) -> None:
        """Turns wait in line, so that two quick keys make a U-turn."""
        last = self.turns[-1] if self.turns else self.direction
        if bool(STEPS[direction][0]) != bool(STEPS[last][0]) and len(self.turns) < QUEUED_TURNS:
            self.turns.append(direction)

    def tick(self, rng: Random) -> None:
        if self.turns:
            self.direction = self.turns.pop(0)
        head = self.snake[0].towards(self.direction)
        body = self.snake if head == self.food else self.snake[:-1]
        if head in body or not (0 <= head.x < WIDTH and 0 <= head.y < HEIGHT):
            self.game_over = True
            return
        self.snake = [head, *body]
        if head == self.food:
            self.add_score(POINTS)
            self.game_over = self.won
            if not self.won:
                self.food = rng.choice(_free_cells(self.snake))


def _free_cells(snake: list[Cell]) -> list[Cell]:
    taken = set(snake)
    return [cell for y in range(HEIGHT) for x in range(WIDTH) if (cell := Cell(x, y)) not in taken]
