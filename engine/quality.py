"""Trades a moving picture's colour depth, and then its size, for frame rate on a slow terminal."""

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
LATE_FRAMES, CALM_FRAMES = 3, 35


class Governor:
    """Steps down after a few late frames in a row, and up after a second with room for the next step."""

    def __init__(self) -> None:
        self._step = 0
        self._late: list[float] = []
        self._calm = 0

    @property
    def quality(self) -> Quality:
        return LADDER[self._step]

    def record(self, seconds: float) -> None:
        """The time that the terminal took to accept a frame with a moving picture in it."""
        self._late = [*self._late, seconds] if seconds > BEHIND else []
        better = LADDER[max(0, self._step - 1)]
        self._calm = self._calm + 1 if seconds * better.cost / self.quality.cost < AIM else 0
        if len(self._late) >= LATE_FRAMES or (len(self._late) > 1 and min(self._late) > 4 * FRAME_SECONDS):
            affordable = self.quality.cost * AIM / min(self._late)
            self._step = next((at for at, step in enumerate(LADDER) if step.cost <= affordable), len(LADDER) - 1)
            self._late = []
        elif self._calm >= CALM_FRAMES:
            self._step, self._calm = max(0, self._step - 1), 0
