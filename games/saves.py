"""What the state of every arcade game has, and how it goes to and from JSON."""

from typing import Annotated, Any, Self

import msgspec

Count = Annotated[int, msgspec.Meta(ge=0, le=10**12)]


class State(msgspec.Struct, kw_only=True, rename="camel"):
    """A subclass states its limits in its types and `__post_init__`, so that a damaged save cannot load."""

    score: Count = 0
    high_score: Count = 0
    game_over: bool = False

    @classmethod
    def load(cls, saved: Any) -> Self | None:
        try:
            return msgspec.convert(saved, cls)
        except msgspec.ValidationError:
            return None

    def save(self) -> Any:
        return msgspec.json.decode(msgspec.json.encode(self, order="deterministic"))

    def add_score(self, points: int) -> None:
        self.score += points
        self.high_score = max(self.high_score, self.score)


def high_score_in(saved: Any) -> int:
    state = State.load({"highScore": saved.get("highScore")}) if isinstance(saved, dict) else None
    return state.high_score if state else 0
