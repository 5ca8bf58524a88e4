"""When the next frame is due. Idle means no deadline at all."""

import math

FPS = 35
FRAME_SECONDS = 1 / FPS


class Clock:
    """Frames fall on absolute deadlines, so that lateness never adds up and missed ones are skipped."""

    def __init__(self) -> None:
        self._next_slot = -math.inf
        self._urgent = False

    def hurry(self) -> None:
        """Draw the next change at once, as for a key."""
        self._urgent = True

    def due(self, wanted: float) -> float:
        """The time to draw something that asks to be drawn at `wanted`."""
        return wanted if self._urgent else max(wanted, self._next_slot)

    def drew(self, now: float) -> None:
        self._urgent = False
        if now >= self._next_slot:
            on_beat = now - self._next_slot < FRAME_SECONDS
            self._next_slot = (self._next_slot if on_beat else now) + FRAME_SECONDS
