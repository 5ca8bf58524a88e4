"""The common cap on what a tool gives the model."""

import tempfile
from contextlib import suppress
from typing import Literal

MAX_LINES = 2000
MAX_BYTES = 50 << 10
MAX_SPILL_BYTES = 64 << 20

Keep = Literal["head", "tail"]


def count_lines(text: str) -> int:
    return text.count("\n") + (text[-1:] not in ("", "\n"))


def clip(text: str, keep: Keep = "head", max_lines: int = MAX_LINES) -> str:
    """The whole lines that fit the cap, or part of a line if not even one does."""
    if keep == "head":
        data = text[: MAX_BYTES + 1].encode(errors="replace")
        if len(data) > MAX_BYTES:
            data = data[: data.rfind(b"\n", 0, MAX_BYTES) + 1 or MAX_BYTES]
        text = data.decode(errors="ignore")
        *kept, rest = text.split("\n", max_lines)
        return text[: len(text) - len(rest)] if len(kept) == max_lines else text
    data = text[-MAX_BYTES - 1 :].encode(errors="replace")
    if len(data) > MAX_BYTES:
        data = data[data.find(b"\n", -MAX_BYTES - 1, -1) + 1 or -MAX_BYTES :]
    text = data.decode(errors="ignore")
    breaks = max_lines + text.endswith("\n")
    rest, *kept = text.rsplit("\n", breaks)
    return text[len(rest) + 1 :] if len(kept) == breaks else text


class Spill:
    """A private temporary file of limited size. On a full disk it has no `path`, and the tool carries on."""

    def __init__(self) -> None:
        self.path: str | None = None
        self._room = MAX_SPILL_BYTES
        with suppress(OSError), tempfile.NamedTemporaryFile(prefix="iosm-", suffix=".log", delete=False) as file:
            self.path = file.name

    def write(self, data: bytes | bytearray) -> None:
        if self.path and self._room:
            try:
                with open(self.path, "ab") as file:
                    self._room -= file.write(data[: self._room])
            except OSError:
                self.path = None


def cut_note(shown: str, keep: Keep, lines: int, size: int, path: str | None) -> str:
    end = "first" if keep == "head" else "last"
    saved = "Full output" if size <= MAX_SPILL_BYTES else f"The first {MAX_SPILL_BYTES >> 20} MiB"
    totals = f"{count_lines(shown):,} of {lines:,} lines ({len(shown.encode()):,} of {size:,} bytes)"
    return f"[Showing the {end} {totals}.{f' {saved}: {path}' if path else ''}]"


def with_notes(text: str, *notes: str) -> str:
    """Each note that is not empty becomes a paragraph after the text."""
    return "\n\n".join(filter(None, (text.removesuffix("\n"), *notes))) if any(notes) else text


def cap_output(text: str, *, keep: Keep = "head", spill: bool = False) -> str:
    """Text within the cap, and a note of the totals if it was cut. With `spill` the note names a file of it all."""
    shown = clip(text, keep)
    if len(shown) == len(text):
        return text
    data, path = text.encode(errors="replace"), None
    if spill:
        file = Spill()
        file.write(data)
        path = file.path
    return with_notes(shown, cut_note(shown, keep, count_lines(text), len(data), path))
