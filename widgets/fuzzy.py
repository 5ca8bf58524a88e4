"""Matching what a person types against names."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache


@lru_cache(maxsize=16)
def in_order(word: str) -> Callable[[str], object]:
    """A test for text that holds the characters of `word` in order. It never backtracks."""
    return re.compile("".join(f"[^{each}]*+{each}" for each in map(re.escape, word))).match


class Search:
    """Finds the casefolded texts that match every word: as a substring if any does, and otherwise loosely."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts
        self._narrowed = lru_cache(maxsize=32)(self._narrow)  # so that a key costs only the last word

    def matching(self, query: str) -> Sequence[int]:
        return self._narrowed(tuple(query.casefold().split()))

    def _narrow(self, words: tuple[str, ...]) -> Sequence[int]:
        if not words:
            return range(len(self._texts))
        texts, word, found = self._texts, words[-1], self._narrowed(words[:-1])
        loose = in_order(word)
        return [index for index in found if word in texts[index]] or [index for index in found if loose(texts[index])]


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
