"""Matching what a person types against names."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache


@lru_cache(maxsize=16)
def in_order(word: str) -> Callable[[str], object]:
    """A test for text that holds the characters of `word` in order. It never backtracks."""
    return re.compile("".join(f"[^{each}]*+{each}" for each in map(re.escape, word))).match


def matching(query: str, texts: Sequence[str]) -> Sequence[int]:
    """Which of the casefolded `texts` match every word: as a substring if any does, and otherwise loosely."""
    found: Sequence[int] = range(len(texts))
    for word in query.casefold().split():
        exact = [index for index in found if word in texts[index]]
        loose = in_order(word) if found and not exact else None
        found = [index for index in found if loose(texts[index])] if loose else exact
    return found


def closeness(word: str, text: str) -> int:
    """How well casefolded `text` matches, lowest best. What follows its last slash counts most."""
    name = text.rstrip("/").rpartition("/")[2]
    tests = (word == text, word == name, name.startswith(word), word in name, text.startswith(word), word in text)
    return tests.index(True) if any(tests) else len(tests) + (not in_order(word)(name))


def ranked(query: str, names: Sequence[str]) -> list[int]:
    """The indices of the names that match, best first. Equals keep their order."""
    word = query.casefold()
    loose, texts = in_order(word), [name.casefold() for name in names]
    found = [index for index, text in enumerate(texts) if loose(text)]
    return sorted(found, key=lambda index: closeness(word, texts[index])) if word else found
