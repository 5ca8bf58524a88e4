"""Trades a moving picture's colour depth, and then its size, for frame rate on a slow terminal."""

import math
from typing import NamedTuple

from iosm.engine.clock import FRAME_SECONDS


class Quality(NamedTuple):
    bits: int  # a channel
    scale: float
    cost: float  # its bytes against a full DOOM frame's, roughly


LADDER = (
    Quality(8, 1, 1),
    Quality(5, 1, 0.9),
    Quality(4, 1, 0.7),
    Quality(3, 1, 0.45),
    Quality(3, 0.8, 0.3),
    Quality(3, 0.65, 0.21),
    Quality(3, 0.5, 0.13),
    Quality(3, 0.4, 0.09),
    Quality(3, 0.3, 0.055),
    Quality(3, 0.2, 0.03),
)
BEHIND, AIM = 0.95 * FRAME_SECONDS, 0.75 * FRAME_SECONDS
GIVE_UP_SECONDS = 0.12
LATE_FRAMES = 3
# Calm frames before each step up in a row. The terminal's buffer hides a small overload for a while, so the first
# steps are slow, or the picture would pump. Once those hold the link has changed, and the rest follow quickly.
CALM_FRAMES = (90, 70, 45, 10)


class Governor:
    """Steps down after a few late frames in a row, and up after a spell with room for the next step."""

    def __init__(self) -> None:
        self._step = 0
        self._late: list[float] = []
        self._calm = self._climbed = 0

    @property
    def quality(self) -> Quality:
        return LADDER[self._step]

    @property
    def patience(self) -> float:
        """How long a frame is worth waiting for, when a cheaper one could take its place."""
        return math.inf if self.quality is LADDER[-1] else GIVE_UP_SECONDS

    def record(self, seconds: float) -> None:
        """The time that the terminal took to accept a frame with a moving picture in it."""
        self._late = [*self._late, seconds] if seconds > BEHIND else []
        better = LADDER[max(0, self._step - 1)]
        self._calm = self._calm + 1 if seconds * better.cost / self.quality.cost < AIM else 0
        if len(self._late) >= LATE_FRAMES or (len(self._late) > 1 and min(self._late) > 4 * FRAME_SECONDS):
            self.step_down(min(self._late))
        elif self._calm >= CALM_FRAMES[self._climbed]:
            self._step, self._calm = max(0, self._step - 1), 0
            self._climbed = min(self._climbed + 1, len(CALM_FRAMES) - 1)

    def step_down(self, seconds: float) -> None:
        """To what would be on time, given that a frame now takes this long."""
        affordable = self.quality.cost * AIM / seconds
        self._step = next((at for at, step in enumerate(LADDER) if step.cost <= affordable), len(LADDER) - 1)
        self._late, self._calm, self._climbed = [], 0, 0
