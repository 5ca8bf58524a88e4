"""What changed between two versions of a file, numbered for people and unified for `patch`."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from iosm.agent.tools.truncate import MAX_BYTES, cap_output

CONTEXT = 4
MAX_COMPARED = 400  # lines given to difflib, whose time grows with the square or worse
MAX_PATCH = 4 * MAX_BYTES


class Change(NamedTuple):
    """`old[start:end]` became `new[new_start:new_end]`."""

    start: int
    end: int
    new_start: int
    new_end: int


def changes(old: list[str], new: list[str]) -> Iterator[Change]:
    """The runs of lines that differ, in order."""
    from difflib import SequenceMatcher

    pending = [Change(0, len(old), 0, len(new))]
    while pending:
        start, end, new_start, new_end = pending.pop()
        while start < end and new_start < new_end and old[start] == new[new_start]:
            start, new_start = start + 1, new_start + 1
        while start < end and new_start < new_end and old[end - 1] == new[new_end - 1]:
            end, new_end = end - 1, new_end - 1
        before, after = old[start:end], new[new_start:new_end]
        if len(before) + len(after) <= MAX_COMPARED:
            for kind, a, b, c, d in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
                if kind != "equal":
                    yield Change(start + a, start + b, new_start + c, new_start + d)
            continue
        counts, new_counts = Counter(before), Counter(after)
        anchors = [line for line in before if counts[line] == 1 == new_counts[line]]
        if anchors:
            anchor = anchors[len(anchors) // 2]
            cut, new_cut = start + before.index(anchor), new_start + after.index(anchor)
            pending += Change(cut + 1, end, new_cut + 1, new_end), Change(start, cut, new_start, new_cut)
        else:
            yield Change(start, end, new_start, new_end)


def diff_details(path: str, before: bytes, after: bytes) -> dict[str, Any]:
    """`diff` is cut at the common cap. A `patch` that is too large is left empty, as part of one is of no use."""
    old, new = _lines(before), _lines(after)
    hunks: list[list[Change]] = []
    for change in changes(old, new):
        if hunks and change.start - hunks[-1][-1].end <= 2 * CONTEXT:
            hunks[-1].append(change)
        else:
            hunks.append([change])
    width = len(str(max(len(old), len(new))))
    gap = f" {'':{width}} ..."
    numbered: list[str] = []
    patch = [f"--- {path}\n+++ {path}\n"]
    end = 0
    for hunk in hunks:
        lead, trail = min(CONTEXT, hunk[0].start), min(CONTEXT, len(old) - hunk[-1].end)
        start, end = hunk[0].start - lead, hunk[-1].end + trail
        patch.append(f"@@ -{_span(start, end)} +{_span(hunk[0].new_start - lead, hunk[-1].new_end + trail)} @@\n")
        if start:
            numbered.append(gap)
        for sign, index in _rows(hunk, start, end):
            line = (new if sign == "+" else old)[index]
            patch.append(sign + line + ("" if line.endswith("\n") else "\n\\ No newline at end of file\n"))
            numbered.append(f"{sign}{index + 1:{width}} " + line.rstrip("\r\n").removeprefix("\ufeff"))
    if hunks and end < len(old):
        numbered.append(gap)
    small = sum(map(len, patch)) <= MAX_PATCH
    return {
        "diff": cap_output("\n".join(numbered)),
        "patch": "".join(patch) if hunks and small else "",
        "firstChangedLine": hunks[0][0].new_start + 1 if hunks else None,
    }


def _lines(data: bytes) -> list[str]:
    *whole, last = data.decode(errors="replace").split("\n")
    return [line + "\n" for line in whole] + [last] * bool(last)


def _span(start: int, end: int) -> str:
    return f"{start + (end > start)},{end - start}"


def _rows(hunk: list[Change], start: int, end: int) -> Iterator[tuple[str, int]]:
    for change in hunk:
        yield from ((" ", index) for index in range(start, change.start))
        yield from (("-", index) for index in range(change.start, change.end))
        yield from (("+", index) for index in range(change.new_start, change.new_end))
        start = change.end
    yield from ((" ", index) for index in range(start, end))
