"""Figures for the frames that went out in the last second."""

from collections import deque
from typing import NamedTuple


class Reading(NamedTuple):
    frames_a_second: int
    seconds_a_frame: float
    bytes_a_frame: int


class Meter:
    def __init__(self) -> None:
        self._frames: deque[tuple[float, float, int]] = deque(maxlen=256)

    def record(self, now: float, seconds: float, size: int) -> None:
        self._frames.append((now, seconds, size))

    def read(self, now: float) -> Reading:
        recent = [frame for frame in self._frames if now - frame[0] < 1]
        count = max(1, len(recent))
        return Reading(
            len(recent), sum(frame[1] for frame in recent) / count, sum(frame[2] for frame in recent) // count
        )
