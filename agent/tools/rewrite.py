"""The bytes that a file holds after an edit or a write."""

import codecs
import re
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import islice, pairwise
from typing import TYPE_CHECKING, NamedTuple

from iosm.agent.base.errors import UserError
from iosm.agent.base.messages import Record, well_formed

if TYPE_CHECKING:
    from iosm.agent.tools.matching import Folded

MAX_LISTED_MATCHES = 10
NEWLINE = re.compile(r"(\r?\n)")
UNDECODED = re.compile("[\udc80-\udcff]")
BOM = "\ufeff"
LOSSY = "would turn bytes that are not UTF-8 into \ufffd. Change only the text around them, or use iconv first."

Folder = Callable[[re.Pattern[str]], "Folded"]


class Edit(Record, frozen=True):
    old_text: str
    new_text: str


class SpanEdit(NamedTuple):
    """What takes the place of a span of the file. `name` is the edit's, for messages."""

    start: int
    end: int
    name: str
    text: str


def apply_edits(data: bytes, edits: Sequence[Edit]) -> bytes:
    """Apply all of the edits or none. Each is matched against the file as it was."""
    from iosm.agent.tools.matching import Folded

    bom = b""
    if data.startswith(codecs.BOM_UTF8):
        bom = codecs.BOM_UTF8
        edits = [_without_bom(edit) for edit in edits]
    text = data.removeprefix(bom).decode(errors="surrogateescape")
    fold = cache(partial(Folded, text))
    replacements = [_place(edit, f"edits[{index}]", text, fold) for index, edit in enumerate(edits)]
    replacements.sort()
    for earlier, later in pairwise(replacements):
        if later.start < earlier.end:
            raise UserError(f"{earlier.name} and {later.name} overlap. Merge them into one edit.")
    parts = []
    done = 0
    for replacement in replacements:
        parts += [text[done : replacement.start], replacement.text]
        done = replacement.end
    parts.append(text[done:])
    after = bom + "".join(parts).encode(errors="surrogateescape")
    if after == data:
        raise UserError("The edits leave the file as it is.")
    return after


def overwritten(data: bytes, content: str) -> bytes:
    """`content` with the BOM and CRLF endings of the file it replaces. The model sees neither."""
    if "\ufffd" in content and UNDECODED.search(data.decode(errors="surrogateescape")):
        raise UserError(f"The content {LOSSY}")
    is_mostly_crlf = 2 * data.count(b"\r\n") > data.count(b"\n")
    if is_mostly_crlf and "\r" not in content:
        content = content.replace("\n", "\r\n")
    if data.startswith(codecs.BOM_UTF8):
        content = BOM + content.removeprefix(BOM)
    return content.encode()


def _without_bom(edit: Edit) -> Edit:
    return Edit(edit.old_text.removeprefix(BOM), edit.new_text.removeprefix(BOM))


def _place(edit: Edit, name: str, text: str, fold: Folder) -> SpanEdit:
    old, new = edit.old_text, edit.new_text
    start, end = _unique_span(text, fold, old, name)
    matched = text[start:end]
    spells_out_endings = "\r" in old + new and matched == old
    if not spells_out_endings:
        new = _restyle(matched, old, new, _ending_at(text, end))
    if "\ufffd" in new and UNDECODED.search(matched):
        raise UserError(f"{name} {LOSSY}")
    return SpanEdit(start, end, name, new)


def _unique_span(text: str, fold: Folder, old: str, name: str) -> tuple[int, int]:
    """The one place that `old` matches: exactly but for line endings, or else loosely."""
    from iosm.agent.tools.matching import LINE_ENDINGS, LOOK_ALIKES, nearest_lines

    if not old:
        raise UserError(f"{name} has an empty oldText. To create or replace a whole file, use write.")
    for pieces in (LINE_ENDINGS, LOOK_ALIKES):
        spans = list(islice(fold(pieces).find(old), MAX_LISTED_MATCHES))
        if len(spans) == 1:
            return spans[0]
        if spans:
            lines = ", ".join(str(text.count("\n", 0, start) + 1) for start, _ in spans)
            problem = f"The oldText of {name} is not unique: it is at lines {lines}."
            raise UserError(f"{problem} Include more context.")
    problem = f"The oldText of {name} was not found."
    nearest = well_formed(nearest_lines(text, old))
    if nearest:
        raise UserError(f"{problem} The nearest lines (· is a space, → a tab):\n{nearest}")
    raise UserError(f"{problem} Read the file again.")


def _ending_at(text: str, offset: int) -> str:
    """The ending of the line at `offset`, or of the one before if it has none."""
    newline = text.find("\n", offset)
    if newline < 0:
        newline = text.rfind("\n")
    if text.endswith("\r\n", 0, newline + 1):
        return "\r\n"
    return "\n"


def _restyle(matched: str, old: str, new: str, last_ending: str) -> str:
    """`new` with the file's line endings. Lines that it shares with `old` stay as in the file."""
    from iosm.agent.tools.diff import Change, changes

    parts = NEWLINE.split(matched)
    bodies, endings = parts[::2], parts[1::2]
    old_lines, new_lines = NEWLINE.split(old)[::2], NEWLINE.split(new)[::2]
    # Text that ends with a newline stops short of the next line, and so takes no style from it.
    if endings and not bodies[-1]:
        last_ending = endings[-1]
    endings.append(last_ending)
    nothing_at_the_end = Change(len(old_lines), len(old_lines), 0, 0)
    result = []
    done = 0
    for change in [*changes(old_lines, new_lines), nothing_at_the_end]:
        for index in range(done, change.start):
            result += [bodies[index], endings[index]]
        # A new line ends like the one that it replaces, or else like the last one before it.
        for index, line in enumerate(new_lines[change.new_start : change.new_end], change.start):
            model = max(min(index, change.end - 1), 0)
            result += [line, endings[model]]
        done = change.end
    return "".join(result[:-1])  # the last line's ending is outside the match
