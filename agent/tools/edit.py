"""The edit and write tools, and a preview of what a call to either would change."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import anyio
import msgspec

from iosm.agent.base.encodings import as_utf8, encoded_like
from iosm.agent.base.errors import InvalidArguments, UserError, describe
from iosm.agent.base.messages import well_formed
from iosm.agent.tools.arguments import ClosedSchema
from iosm.agent.tools.disk import read_file
from iosm.agent.tools.locks import file_lock
from iosm.agent.tools.machine import Machine
from iosm.agent.tools.memory import Knowledge, fingerprint
from iosm.agent.tools.paths import find_missing, literal_path, resolve_path, use_path
from iosm.agent.tools.rewrite import Edit, apply_edits, overwritten
from iosm.agent.tools.tool import Tool, ToolContext, ToolResult, tool_from

__all__ = ["Edit", "edit_tool", "edits_of", "preview_change", "resolve_path", "write_tool"]

MAX_EDIT_BYTES = 8 << 20
EDIT_DESCRIPTION = (
    "Replace text in a file. Each oldText must match exactly one place in the file as it was "
    "before the call, and edits must not overlap. Keep oldText short, and put all changes to a "
    "file in one call."
)
WRITE_DESCRIPTION = "Create a file, with its parent directories, or replace all of it. For part of a file use edit."
STALE = "has changed since you last read or wrote it"

Rewrite = Callable[[bytes], bytes]


def edits_of(arguments: dict[str, Any]) -> list[Edit]:
    """The edits that a call asks for.

    `edits` may be a list, one object, or either as JSON text. A top-level `oldText` and `newText`
    is one more.
    """
    given = arguments.get("edits") or []
    single = {key: arguments[key] for key in ("oldText", "newText") if arguments.get(key) is not None}
    try:
        if isinstance(given, str):
            given = json.loads(given, strict=False)
        if not isinstance(given, list):
            given = [given]
        if single and single not in given:
            given = [*given, single]
        edits = msgspec.convert(well_formed(given), list[Edit])
    except (ValueError, msgspec.ValidationError) as error:
        problem = "edits must be a list of {oldText, newText}"
        raise InvalidArguments(f"Invalid arguments: {problem}. {error}") from None
    if not edits:
        raise InvalidArguments("Invalid arguments: edits must hold at least one {oldText, newText}")
    return edits


def preview_change(tool_name: str, arguments: dict[str, Any], cwd: Path) -> str:
    """The numbered diff that a call would make to the local file, or why it would fail.

    It is empty for other tools.
    """
    from iosm.agent.tools.diff import diff_details

    path, content = arguments.get("path"), arguments.get("content")
    is_write = tool_name == "write" and isinstance(content, str)
    if not isinstance(path, str) or not (is_write or tool_name == "edit"):
        return ""
    try:
        file = resolve_path(path, cwd)
        before = b""
        if file.exists() or not is_write:
            before = as_utf8(read_file(file, MAX_EDIT_BYTES))
        if is_write:
            after = overwritten(before, well_formed(content))
        else:
            after = apply_edits(before, edits_of(arguments))
    except (UserError, OSError) as error:
        return f"As the file is now, this call would fail: {describe(error)}"
    return str(diff_details(path, before, after)["diff"])


def edit_tool(machine: Machine) -> Tool:
    async def edit(ctx: ToolContext, path: str, edits: list[Edit]) -> ToolResult:
        async with file_lock(resolve_path(path, ctx.cwd)):
            file, before = await use_path(partial(_read, machine), path, ctx.cwd, machine)
            is_stale = _knowledge(ctx, file, before) == "stale"
            after, details = await _prepare(path, before, partial(apply_edits, edits=edits))
            await machine.write(file, after)
            if not is_stale:  # or else the model has still not seen what someone changed
                details |= _note_seen(ctx, file, after)
        noun = "edit" if len(edits) == 1 else "edits"
        text = f"Applied {len(edits)} {noun} to {path}"
        if is_stale:
            text += f"\n\n[The file also {STALE}.]"
        return ToolResult.of(text, details)

    tool = tool_from(
        edit,
        description=EDIT_DESCRIPTION,
        prompt_snippet="Replace exact text in a file",
        level="low",
    )

    async def execute(arguments: dict[str, Any], ctx: ToolContext) -> ToolResult:
        return await tool.execute(arguments | {"edits": edits_of(arguments)}, ctx)

    schema = ClosedSchema(tool.parameters)
    schema.also_obeyed = frozenset({"oldText", "newText"})
    return replace(tool, parameters=schema, execute=execute)


def write_tool(machine: Machine) -> Tool:
    async def write(ctx: ToolContext, path: str, content: str) -> ToolResult:
        if path.endswith("/"):
            raise UserError(f"{path} names a directory. Give the path of a file.")
        content = well_formed(content)
        async with file_lock(resolve_path(path, ctx.cwd)):
            file, before = await _target_of_write(machine, path, ctx)
            if before is None:
                data = content.encode()
                await machine.write(file, data)
                return ToolResult.of(f"Created {path}", _note_seen(ctx, file, data) or None)
            after, details = await _prepare(path, before, partial(overwritten, content=content))
            if after != before:
                _refuse_unseen_change(ctx, path, file, before)
            await machine.write(file, after)
            return ToolResult.of(f"Replaced {path}", details | _note_seen(ctx, file, after))

    return tool_from(
        write,
        description=WRITE_DESCRIPTION,
        prompt_snippet="Create or replace a whole file",
        level="low",
    )


async def _read(machine: Machine, file: Path) -> bytes:
    return await machine.read(file, MAX_EDIT_BYTES)


async def _target_of_write(machine: Machine, path: str, ctx: ToolContext) -> tuple[Path, bytes | None]:
    """The file that `path` means, and what it holds if it exists."""
    given = literal_path(path, ctx.cwd)
    try:
        return given, await _read(machine, given)
    except FileNotFoundError:
        file = await find_missing(given, ctx.cwd, machine)
    if file == given:
        return file, None
    try:
        before = await _read(machine, file)
    except FileNotFoundError:
        return file, None
    if ctx.memory.knowledge_of(file, before) == "unseen":  # the caller may mean a new file
        raise UserError(
            f"{path} was not written: {str(file)!a} exists, and its name looks the same. "
            "Read that file to replace it, or choose another name."
        )
    return file, before


async def _prepare(name: str, before: bytes, rewrite: Rewrite) -> tuple[bytes, dict[str, Any]]:
    """The file's new bytes, and the details of the change.

    The caller writes last, so an aborted call has changed nothing and one that wrote is reported.
    """

    def work() -> tuple[bytes, dict[str, Any]]:
        from iosm.agent.tools.diff import diff_details

        old = as_utf8(before)
        new = rewrite(old)
        return encoded_like(before, new), diff_details(name, old, new)

    try:
        return await anyio.to_thread.run_sync(work, abandon_on_cancel=True)
    except UserError as error:
        raise UserError(f"{name} was not changed. {error}") from None


def _knowledge(ctx: ToolContext, file: Path, data: bytes) -> Knowledge:
    """What the model knows of the file. A call with no id is not the model's, and is not judged."""
    if not ctx.call_id:
        return "unseen"
    return ctx.memory.knowledge_of(file, data)


def _refuse_unseen_change(ctx: ToolContext, name: str, file: Path, data: bytes) -> None:
    if _knowledge(ctx, file, data) == "stale":
        raise UserError(f"{name} was not written: it {STALE}. Read it again, and keep those changes.")
    if ctx.call_id and ctx.memory.is_being_reread(file):
        raise UserError(
            f"{name} was not written: it had changed, and you wrote this call before the result "
            "of your read came. Write it again, and keep those changes."
        )


def _note_seen(ctx: ToolContext, file: Path, data: bytes) -> dict[str, Any]:
    if not ctx.call_id:
        return {}
    return ctx.memory.note_seen(file, fingerprint(data))
