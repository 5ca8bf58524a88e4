"""The read tool: a window on a text file, a PDF or a notebook, or an image."""

import codecs
import re
from functools import partial
from pathlib import Path
from typing import Annotated, NamedTuple

import anyio
from msgspec import Meta

from iosm.agent.base import known_settings
from iosm.agent.base.encodings import as_utf8
from iosm.agent.base.errors import FileTooLarge, UserError
from iosm.agent.base.images import IMAGE_SUFFIXES, MAX_SIDE, load_image
from iosm.agent.base.messages import Content, Text, well_formed
from iosm.agent.base.settings import Settings
from iosm.agent.tools.locks import file_lock
from iosm.agent.tools.machine import Machine
from iosm.agent.tools.memory import fingerprint
from iosm.agent.tools.paths import resolve_path, use_path
from iosm.agent.tools.tool import Tool, ToolContext, ToolResult, tool_from
from iosm.agent.tools.truncate import MAX_BYTES, MAX_LINES, clip, count_lines, with_notes

MAX_WHOLE_BYTES = 32 << 20  # of a larger file, only the part that is shown is read
WINDOW_BYTES = 2 * MAX_BYTES + 2  # more than fills the cap, even if every line is a bare CRLF
MAX_UNSHRUNK_SIDE = 8000  # providers reject more
BLOCK_BYTES = 1 << 16
IMAGE_START = re.compile(
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a.{0,8}\x00|RIFF....WEBP|BM....\x00{4}",
    re.DOTALL,
)
PDF_START = re.compile(rb"%PDF-\d\.\d")
PDF_START_BYTES = 1024  # readers forgive this much before the start
DESCRIPTION = (
    "Read a text file, PDF, notebook or image (jpg, png, gif, webp, bmp). "
    "Text stops at 2000 lines or 50 KiB; continue with offset."
)
NOTEBOOK_NOTE = "[These are the notebook's cells. The file is JSON, and edit matches that: one quoted string a line.]"


class PastTheEnd(UserError):
    """The offset is beyond the file's last line."""


class FileText(NamedTuple):
    """A whole file, or else the part of a very large one that begins at the wanted line."""

    data: bytes
    is_whole: bool


def read_tool(settings: Settings, machine: Machine) -> Tool:
    async def read(
        ctx: ToolContext,
        path: str,
        offset: Annotated[int, Meta(ge=0, description="First line, from 1")] | None = None,
        limit: Annotated[int, Meta(ge=0, description="Number of lines")] | None = None,
    ) -> ToolResult:
        first = offset or 1
        max_side = MAX_SIDE if settings[known_settings.SHRINK_IMAGES] else MAX_UNSHRUNK_SIDE
        # The lock is held until the sight is noted, so that a write in the same reply knows of it.
        async with file_lock(resolve_path(path, ctx.cwd)):
            file, loaded = await use_path(partial(_load, machine, first), path, ctx.cwd, machine)
            state = await anyio.to_thread.run_sync(fingerprint, loaded.data)
            try:
                content = await _show(file, loaded, first, limit or MAX_LINES, max_side)
            except UserError as error:
                # This is all that the model can learn of such a file, so it may now replace it.
                if ctx.call_id and not isinstance(error, PastTheEnd):
                    ctx.memory.note_read(file, loaded.data, state)
                raise UserError(f"{path}: {error}") from None
            if not ctx.call_id:  # the caller is not the model
                return ToolResult(content)
            return ToolResult(content, ctx.memory.note_read(file, loaded.data, state))

    return tool_from(
        read,
        description=DESCRIPTION,
        prompt_snippet="Read a file or an image",
        level="minimal",
    )


async def _load(machine: Machine, first: int, file: Path) -> FileText:
    try:
        return FileText(await machine.read(file, MAX_WHOLE_BYTES), is_whole=True)
    except FileTooLarge as error:
        if file.suffix.lower() in (*IMAGE_SUFFIXES, ".pdf"):
            raise
        part = await machine.read_from_line(error.path, first, WINDOW_BYTES)
        return FileText(part, is_whole=False)


async def _show(file: Path, loaded: FileText, first: int, limit: int, max_side: int) -> list[Content]:
    """What the model gets: a document's text, or else the file as it is."""
    if loaded.is_whole and _is_pdf(file, loaded.data):
        from iosm.agent.tools.documents.conversion import document_text

        text = await document_text(loaded.data, "pdf")
        return [Text(_text_of_whole(text.encode(), first, limit))]
    if loaded.is_whole and loaded.data and file.suffix.lower() == ".ipynb":
        return [Text(await _text_of_notebook(loaded.data, first, limit))]
    show = partial(_content, file, loaded, first, limit, max_side)
    return await anyio.to_thread.run_sync(show, abandon_on_cancel=True)


def _is_pdf(file: Path, data: bytes) -> bool:
    if file.suffix.lower() == ".pdf":
        return PDF_START.search(data, 0, PDF_START_BYTES) is not None
    return PDF_START.match(data) is not None


async def _text_of_notebook(stored: bytes, first: int, limit: int) -> str:
    """A notebook's cells. A broken one, as after a merge, shows as it is stored so that it can be mended."""
    from iosm.agent.tools.documents.conversion import document_text

    try:
        shown = (await document_text(stored, "notebook")).encode()
        note = NOTEBOOK_NOTE
    except UserError as error:
        shown = stored
        note = f"[The file is shown as it is stored. {error}]"
    text = await anyio.to_thread.run_sync(_text_of_whole, shown, first, limit, abandon_on_cancel=True)
    return with_notes(text, note)


def _content(file: Path, loaded: FileText, first: int, limit: int, max_side: int) -> list[Content]:
    if not loaded.is_whole:
        return [Text(_text_of_part(loaded.data, first, limit))]
    if file.suffix.lower() in IMAGE_SUFFIXES or IMAGE_START.match(loaded.data):
        image = load_image(loaded.data, max_side=max_side)
        return [Text(f"Read image file [{image.mime_type}]"), image]
    return [Text(_text_of_whole(loaded.data, first, limit))]


def _text_of_whole(stored: bytes, first: int, limit: int) -> str:
    data = as_utf8(stored).removeprefix(codecs.BOM_UTF8)
    if b"\0" in data[:BLOCK_BYTES]:
        raise UserError(f"The file is binary ({len(stored):,} bytes). Inspect it with bash (file, xxd).")
    if not data:
        return "(empty file)"
    start, total = _locate(data, first)
    if first > total:
        raise PastTheEnd(f"Offset {first} is past the end of the file, which has {total} lines.")
    return _window(data[start : start + WINDOW_BYTES], first, limit, total)


def _text_of_part(data: bytes, first: int, limit: int) -> str:
    if b"\0" in data:
        raise UserError("The file is binary. Inspect it with bash (file, xxd).")
    if not data:
        raise PastTheEnd(f"Offset {first} is past the end of the file.")
    return _window(data.removeprefix(codecs.BOM_UTF8), first, limit, total=None)


def _window(data: bytes, first: int, limit: int, total: int | None) -> str:
    """The lines at the start of `data` that fit, with notes. `total` is None if it is unknown."""
    raw = data.decode(errors="surrogateescape").replace("\r\n", "\n")
    text = well_formed(raw)
    shown = clip(text, "head", min(limit, MAX_LINES))
    last = first + count_lines(shown) - 1
    is_cut = len(shown) < len(text)
    notes = []
    if not raw.startswith(shown):
        notes.append("[Bytes that are not UTF-8 show as \ufffd. Edits elsewhere leave them intact.]")
    if is_cut and not shown.endswith("\n"):
        command = f"sed -n {last}p FILE | cut -b {MAX_BYTES + 1}-"
        notes.append(f"[Line {last} is cut at 50 KiB. For the rest use bash: {command}]")
    advice = f"Use offset={last + 1} to continue."
    if total is None and is_cut:
        notes.append(f"[Showing lines {first}-{last} of a very large file. {advice}]")
    elif total is not None and last < total:
        notes.append(f"[Showing lines {first}-{last} of {total}. {advice}]")
    return with_notes(shown, *notes)


def _locate(data: bytes, line: int) -> tuple[int, int]:
    """Where `line` starts, and the number of lines.

    Counting by block lets the event loop run in between.
    """
    start = newlines = 0
    for block in range(0, len(data), BLOCK_BYTES):
        count = data.count(b"\n", block, block + BLOCK_BYTES)
        if newlines < line - 1 <= newlines + count:
            start = block
            for _ in range(line - 1 - newlines):
                start = data.index(b"\n", start) + 1
        newlines += count
    if data.endswith(b"\n"):
        return start, newlines
    return start, newlines + 1
