"""Searching saved sessions, and putting them in order."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from typing import Literal

from iosm.agent.session.listing import SessionSummary

Order = Literal["threaded", "newest", "longest"]
ORDERS: tuple[Order, ...] = ("threaded", "newest", "longest")
REGEX_MARK = "re:"
SLICE_SECONDS = 0.006
PATTERN_SECONDS = 0.25  # for one session


class SessionSearch:
    """Every word, or `re:PATTERN`. It works in slices, so that a large history never holds up a frame."""

    def __init__(self, query: str, sessions: Iterable[SessionSummary]) -> None:
        self.query, self.problem = query, ""
        self.waiting = deque(sessions)
        self.found: set[str] = set()  # paths
        self._words = query.casefold().split()
        self._test = self._pattern() if query.startswith(REGEX_MARK) else self._has_words

    def advance(self) -> None:
        deadline = time.perf_counter() + SLICE_SECONDS
        try:
            while self.waiting and not self.problem and time.perf_counter() < deadline:
                if self._test((session := self.waiting.popleft()).text):
                    self.found.add(session.path)
        except TimeoutError:
            self.problem = "That pattern is too slow to search with."
        if self.problem:
            self.waiting.clear()

    def _has_words(self, text: str) -> bool:
        return all(word in text for word in self._words)

    def _pattern(self) -> Callable[[str], object]:
        import regex  # unlike `re`, it can give up on a pattern that backtracks without end

        try:
            pattern = regex.compile(self.query.removeprefix(REGEX_MARK), regex.I | regex.M | regex.F)
        except (regex.error, RecursionError) as error:
            self.problem = f"Not a regular expression: {error}"
            return bool
        return lambda text: pattern.search(text, timeout=PATTERN_SECONDS)


def arranged(sessions: Sequence[SessionSummary], order: Order) -> list[tuple[SessionSummary, int]]:
    """Each with its depth. In threads a fork is under its parent, and a family is as new as its newest member."""
    listed = sorted(
        sessions, key=lambda each: each.message_count if order == "longest" else each.modified, reverse=True
    )
    if order != "threaded":
        return [(session, 0) for session in listed]
    by_path = {session.path: session for session in listed}
    children: dict[str | None, list[SessionSummary]] = {}
    placed: set[str] = set()
    for session in listed:
        climbed: set[str] = set()  # files that were edited can name each other as parents
        while session.path not in placed:
            placed.add(session.path)
            climbed.add(session.path)
            parent = None if session.parent in climbed else by_path.get(session.parent or "")
            children.setdefault(parent.path if parent else None, []).append(session)
            session = parent or session
    rows, stack = [], [(session, 0) for session in reversed(children.get(None, []))]
    while stack:
        rows.append(row := stack.pop())
        stack += [(child, row[1] + 1) for child in reversed(children.get(row[0].path, []))]
    return rows
