"""A sleep that can be cut short."""

import asyncio
import math


class Alarm:
    """Sleeps on one timer of the event loop.

    An event under a timeout would do the same by cancelling its task in every frame, and by
    waking it for every change, which together cost a tenth of a game's frame.
    """

    def __init__(self) -> None:
        self._rung: asyncio.Future[None] | None = None
        self._timer: asyncio.TimerHandle | None = None

    async def sleep(self, seconds: float) -> None:
        """Sleep that long, which may be for ever. Other tasks get a turn even if it is no time."""
        self._rung = asyncio.get_running_loop().create_future()
        self.ring_within(seconds)
        try:
            await self._rung
        finally:
            if self._timer:
                self._timer.cancel()
            self._rung = self._timer = None

    def ring_within(self, seconds: float) -> None:
        """End the present sleep, if there is one, no later than that."""
        if self._rung is None or seconds == math.inf:
            return
        loop = self._rung.get_loop()
        when = loop.time() + max(0, seconds)
        if self._timer:
            if self._timer.when() <= when:
                return
            self._timer.cancel()
        self._timer = loop.call_at(when, self.ring)

    def ring(self) -> None:
        """End the present sleep now, which takes a turn of the loop less than a timer does."""
        if self._rung and not self._rung.done():
            self._rung.set_result(None)
