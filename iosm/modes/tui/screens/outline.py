"""A session's tree as rows. Only a side branch is indented, so a history stays straight however long it is."""

from collections.abc import Callable, Collection, Iterator

from iosm.agent.session.entries import Entry
from iosm.agent.session.tree import Session


class Outline:
    """Entries go by their place in reading order: each one, then its side branches, then the line that goes on.

    The line that goes on is the present branch, and elsewhere the newest child.
    """

    def __init__(self, session: Session) -> None:
        self.active = {entry.id for entry in session.branch()}
        self.entries: list[Entry] = []
        self.depths: list[int] = []
        self.stretches: list[int] = []  # the place where each one's run of entries with no fork begins
        self.lines: list[int] = []  # the place where each one's side branch begins
        children = session.children()
        stack = self._fork(children.get(None, []), 0, 0)
        while stack:
            entry, depth, line = stack.pop()
            stretch = len(self.entries)
            line = stretch if line is None else line
            run = [entry]
            while len(following := children.get(run[-1].id, [])) == 1:
                run += following
            self.entries += run
            self.depths += [depth] * len(run)
            self.stretches += [stretch] * len(run)
            self.lines += [line] * len(run)
            stack += self._fork(following, depth, line)

    def visible(self, wanted: Callable[[Entry], bool], folded: Collection[int]) -> Iterator[int]:
        """A folded stretch shows its first wanted entry, and nothing that follows from it."""
        hidden: set[str | None] = set()
        for place, entry in enumerate(self.entries):
            if entry.parent_id in hidden:
                hidden.add(entry.id)
            elif wanted(entry):
                yield place
                if self.stretches[place] in folded:
                    hidden.add(entry.id)

    def _fork(self, children: list[Entry], depth: int, line: int) -> list[tuple[Entry, int, int | None]]:
        """Last to be read first."""
        if not children:
            return []
        main = next((child for child in children if child.id in self.active), children[-1])
        return [(main, depth, line), *((side, depth + 1, None) for side in reversed(children) if side is not main)]
