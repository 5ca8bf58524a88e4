"""How much permission a shell command needs, and why."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import get_args

from iosm.agent.tools.tool import Level

LEVELS: tuple[Level, ...] = get_args(Level)
QUOTE_LENGTH = 80


@dataclass(frozen=True)
class Kind:
    """What a person can allow for a session, such as `git push`. Code that cannot be read is a kind of its own."""

    name: str
    level: Level


@dataclass(frozen=True)
class Verdict:
    """`reason` names the part that decided. `kinds` has one entry for each sort of part above minimal."""

    level: Level
    dangerous: bool
    reason: str
    kinds: tuple[Kind, ...] = ()

    @classmethod
    def of(cls, level: Level, part: str, why: str, kind: str, *, dangerous: bool = False) -> "Verdict":
        shown = " ".join(part.split())
        shown = shown if len(shown) <= QUOTE_LENGTH else shown[: QUOTE_LENGTH - 1] + "…"
        return cls(level, dangerous, f"`{shown}`: {why}", () if level == "minimal" else (Kind(kind, level),))

    def kinds_above(self, level: Level) -> tuple[Kind, ...]:
        """What "allow this kind" grants to someone at `level`."""
        return tuple(kind for kind in self.kinds if LEVELS.index(kind.level) > LEVELS.index(level))

    def permitted(self, level: Level, allowed: Collection[Kind] = ()) -> bool:
        """Whether every part is within `level` or of an allowed kind. A dangerous line never is."""
        return not self.dangerous and all(kind in allowed for kind in self.kinds_above(level))


def strictest(verdicts: Iterable[Verdict]) -> Verdict:
    """The first of the highest, with the kinds of them all."""
    parts = list(verdicts) or [Verdict("minimal", False, "runs no program")]
    top = max(parts, key=lambda part: (part.dangerous, LEVELS.index(part.level)))
    return Verdict(top.level, top.dangerous, top.reason, tuple(dict.fromkeys(k for part in parts for k in part.kinds)))
