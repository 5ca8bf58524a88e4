"""Which message of the user's each checkpoint followed."""

from dataclasses import dataclass

from iosm.api import Session, in_slices, text_of

from ..marks import timeline_of, user_message


@dataclass(frozen=True)
class Turn:
    """All that follows one message of the user's."""

    number: int  # among the branch's messages, as /rewind counts them
    words: str  # the start of the message


async def turns_by_mark(session: Session) -> dict[str, Turn]:
    """The turn for each mark's id. A mark of another branch has none."""
    timeline = timeline_of(session)
    marked = {after for _, after in timeline}
    numbers: dict[str, int] = {}
    async for entry in in_slices(list(session.branch())):
        if user_message(entry):
            numbers[entry.id] = len(numbers) + 1

    turn_at: dict[str | None, Turn] = {}
    number, asked = None, None
    async for entry in in_slices(list(session.entries)):
        message = user_message(entry)
        if message:
            number, asked = numbers.get(entry.id), message
        if number and asked and entry.id in marked:
            turn_at[entry.id] = Turn(number, " ".join(text_of(asked.content)[:200].split()))
    return {mark.id: turn_at[after] for mark, after in timeline if after in turn_at}
