"""Output built with array operations: a token is up to eight bytes of it, padded at its end with NULs."""

from collections.abc import Iterable

import numpy as np

from iosm.engine.cells import Cells, Mask, Tokens


def token_table(texts: Iterable[str]) -> Tokens:
    """Return a token for each text."""
    return np.array([text.encode() for text in texts], "S8").view(np.uint64)


def join_tokens(tokens: Tokens) -> memoryview:
    """Return the bytes of the tokens in order, without their padding.

    The text is built in words of 64 bits, as numpy is slow to store anything at an odd address.
    Each token is shifted to its place in a word, and added to it. What is shifted out belongs to
    the word in which the next token starts, and so goes in with that one.
    """
    tokens = tokens.ravel()
    lengths = np.bitwise_count((tokens.view(np.uint8) != 0).view(np.uint64))
    starts = np.empty(len(tokens) + 1, np.uint64)  # in bits; the last is for what the last token shifts out
    starts[0] = 0
    starts[1:] = lengths * 8
    starts.cumsum(out=starts)
    size = starts.item(-1) // 8

    shifts = starts[:-1] & 63
    parts = np.empty_like(starts)
    parts[-1] = 0
    np.left_shift(tokens, shifts, out=parts[:-1])
    np.subtract(64, shifts, out=shifts)
    parts[1:] |= np.right_shift(tokens, shifts, out=shifts)

    words = np.zeros(size // 8 + 1, np.uint64)
    starts >>= 6
    np.add.at(words, starts.view(np.intp), parts)
    return words.view(np.uint8)[:size].data


def differs_from_previous(colours: Cells) -> Mask:
    """Mark the first colour, and each that is not the one before it."""
    changed = np.empty(len(colours), bool)
    changed[:1] = True
    np.not_equal(colours[1:], colours[:-1], out=changed[1:])
    return changed
