"""The rules of space invaders."""

from random import Random
from typing import Annotated, Literal, NamedTuple, Self

import msgspec

from iosm.games.saves import Count, State

WIDTH, HEIGHT = 60, 24
SHIP_ROW, LANDING_ROW, SHIELD_ROW = 22, 21, 17
POINTS = (30, 20, 20, 10, 10)  # by rank, from the top
FILES = 11
LIVES = 3
MAX_SHOTS, RELOAD_TICKS = 2, 8
MAX_BOMBS, BOMB_TICKS = 3, 30
MOVE_TICKS = 2

Column = Annotated[int, msgspec.Meta(ge=0, lt=WIDTH)]
Row = Annotated[int, msgspec.Meta(ge=0, lt=HEIGHT)]
Cell = tuple[Column, Row]


class Alien(NamedTuple):
    x: Column
    y: Row
    rank: Annotated[int, msgspec.Meta(ge=0, lt=len(POINTS))]


class Hit(NamedTuple):
    what: Literal["alien", "shield", "ship"]
    x: int
    y: int
    rank: int = 0


class Invaders(State, kw_only=True):
    aliens: Annotated[list[Alien], msgspec.Meta(max_length=FILES * len(POINTS))]
    shields: set[Cell]
    shots: Annotated[list[Cell], msgspec.Meta(max_length=MAX_SHOTS)]
    bombs: Annotated[list[Cell], msgspec.Meta(max_length=MAX_BOMBS)]
    ship: Column = WIDTH // 2
    lives: Annotated[int, msgspec.Meta(ge=0, le=LIVES)] = LIVES
    level: Annotated[int, msgspec.Meta(ge=1, le=10**6)] = 1
    heading: Literal[-1, 1] = 1
    ticks: Count = 0
    since_march: Count = 0
    since_shot: Count = RELOAD_TICKS
    since_move: Count = MOVE_TICKS

    def __post_init__(self) -> None:
        if not self.game_over and not (self.aliens and self.lives):
            raise ValueError("a game in play has aliens and lives")

    @classmethod
    def start(cls, high_score: int = 0) -> Self:
        aliens = [Alien(4 + 5 * file, 2 + 2 * rank, rank) for rank in range(len(POINTS)) for file in range(FILES)]
        shields = {(left + x, SHIELD_ROW + y) for left in (7, 21, 35, 49) for x in range(4) for y in range(3)}
        return cls(aliens=aliens, shields=shields, shots=[], bombs=[], high_score=high_score)

    def following(self) -> Self:
        """The next level after a win, and otherwise a new game."""
        game = self.start(self.high_score)
        if self.won:
            game.level, game.score = self.level + 1, self.score
        return game

    @property
    def won(self) -> bool:
        return not self.aliens and self.lives > 0

    @property
    def march_ticks(self) -> int:
        left = len(self.aliens)
        return 1 if left <= 5 else 2 if left <= 10 else 3 if left <= 20 else max(5, 20 - 2 * self.level)

    def tick(self, rng: Random, move: int = 0, fire: bool = False) -> list[Hit]:
        """`move` is -1, 0 or 1."""
        self.ticks += 1
        self.shots = [(x, y - 1) for x, y in self.shots if y > 0]
        self.bombs = [(x, y + 1) for x, y in self.bombs if y < HEIGHT - 1]
        self._steer(move, fire)
        hits = self._collide()
        self.since_march += 1
        if self.aliens and self.since_march >= self.march_ticks:
            self._march()
            hits += self._collide()  # or an alien could step past a shot
        if self.aliens and self.ticks % BOMB_TICKS == 0 and len(self.bombs) < MAX_BOMBS:
            lowest = {alien.x: alien.y for alien in sorted(self.aliens)}
            self.bombs.append(rng.choice(list(lowest.items())))
        self.game_over = not self.lives or not self.aliens or any(alien.y >= LANDING_ROW for alien in self.aliens)
        return hits

    def _steer(self, move: int, fire: bool) -> None:
        self.since_move += 1
        self.since_shot += 1
        if move and self.since_move >= MOVE_TICKS:
            self.ship, self.since_move = max(1, min(WIDTH - 2, self.ship + move)), 0
        if fire and self.since_shot >= RELOAD_TICKS and len(self.shots) < MAX_SHOTS:
            self.shots.append((self.ship, SHIP_ROW - 1))
            self.since_shot = 0

    def _march(self) -> None:
        self.since_march = 0
        across, down = int(self.heading), 0
        if any(not 1 <= alien.x + across <= WIDTH - 2 for alien in self.aliens):
            across, down, self.heading = 0, 1, -1 if self.heading == 1 else 1
        self.aliens = [Alien(x + across, y + down, rank) for x, y, rank in self.aliens]
        self.shields -= {(x + side, y) for x, y, _ in self.aliens for side in (-1, 0, 1)}

    def _collide(self) -> list[Hit]:
        hits = []
        for missiles in (self.shots, self.bombs):
            for cell in list(missiles):
                if cell in self.shields:
                    self.shields.remove(cell)
                    missiles.remove(cell)
                    hits.append(Hit("shield", *cell))
        for x, y in list(self.shots):
            if alien := next((alien for alien in self.aliens if alien.y == y and abs(alien.x - x) <= 1), None):
                self.aliens.remove(alien)
                self.shots.remove((x, y))
                self.add_score(POINTS[alien.rank])
                hits.append(Hit("alien", *alien))
        if any(y == SHIP_ROW and abs(x - self.ship) <= 1 for x, y in self.bombs):
            self.lives, self.bombs = self.lives - 1, []
            hits.append(Hit("ship", self.ship, SHIP_ROW))
        return hits
