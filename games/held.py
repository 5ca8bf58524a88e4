"""Which controls are down, from key releases where the terminal sends them and from a timer where it does not."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from iosm.engine.input import Key

TAP_SECONDS = 0.09
REPEAT_SECONDS = 0.13  # longer than the gap between two repeats
FIRST_REPEAT_SECONDS = 0.7  # xterm waits 0.66 s before it repeats a key
CREEP_POLLS = 3
AWAY_SECONDS = 1.0
OPPOSITES = ({"left", "right"}, {"forward", "back"}, {"strafe_left", "strafe_right"})


@dataclass
class _Hold:
    repeating: bool
    since: float = math.inf  # until a poll has seen it
    released: bool = False
    silenced: bool = False


class HeldKeys:
    """With no releases, a tap and the start of a hold look alike, so each acts only briefly.

    A `bridged` control then creeps, on every third poll, until a held key would have begun to repeat.
    """

    def __init__(self, controls: Mapping[str, str], bridged: Collection[str] = ()) -> None:
        """`controls` gives the control for each key name."""
        self._controls = controls
        self._bridged = bridged
        self._holds: dict[str, _Hold] = {}
        self._polled = -math.inf
        self._polls = 0
        self._releases = False

    def feed(self, key: Key) -> None:
        if key.name not in self._controls:
            return
        if key.action == "release":
            if hold := self._holds.get(key.name):
                hold.released = True
            return
        if not self._releases:
            self._interrupt(key.name)
            if "shift" in self._controls and key.id.startswith("shift+"):
                self._holds["shift"] = _Hold(repeating=True)
        self._holds[key.name] = _Hold(repeating=key.name in self._holds)

    def clear(self) -> None:
        self._holds.clear()

    def poll(self, now: float, *, releases: bool) -> set[str]:
        """The controls that are down. Every press counts in at least one poll."""
        away = now - self._polled > AWAY_SECONDS  # as when suspended: a release may have gone elsewhere
        self._polled, self._polls, self._releases = now, self._polls + 1, releases
        down = set()
        for name, hold in list(self._holds.items()):
            control, fresh = self._controls[name], hold.since == math.inf
            hold.since = min(hold.since, now)
            age = now - hold.since
            lasts = FIRST_REPEAT_SECONDS if hold.silenced else REPEAT_SECONDS if hold.repeating else TAP_SECONDS
            alive = not hold.released and not away
            if fresh or (alive and (releases or age < lasts)):
                down.add(control)
            elif alive and control in self._bridged and not hold.repeating and age < FIRST_REPEAT_SECONDS:
                if self._polls % CREEP_POLLS == 0:
                    down.add(control)
            else:
                del self._holds[name]
        return down

    def _interrupt(self, pressed: str) -> None:
        """A terminal repeats only the newest key, so a walk carries on for a moment through a turn or a shot."""
        for name, hold in list(self._holds.items()):
            if {self._controls[name], self._controls[pressed]} in OPPOSITES:
                del self._holds[name]
            elif hold.repeating and self._controls[name] in self._bridged:
                hold.silenced = True
