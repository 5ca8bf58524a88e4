"""The one place where a path in a tool call becomes a real one."""

import os
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from iosm.agent.base.errors import UserError
from iosm.agent.tools.folder import require_working_directory
from iosm.agent.tools.machine import Machine

T = TypeVar("T")

STRAIGHT_QUOTES = str.maketrans("‘’‚‛ʼ“”„‟", "'''''\"\"\"\"")


def resolve_path(path: str, cwd: Path) -> Path:
    """The absolute path on this machine that a tool's argument means, with links left as they are.

    A name that does not exist stands for the one that differs from it only in Unicode form, spaces
    or quotes, if just one does.
    """
    file = literal_path(path, cwd)
    found, names = _split(file, cwd)
    for name in names:
        if _may_have_look_alike(name) and not os.path.lexists(found / name):
            with suppress(OSError):
                name = _choose_name(name, os.listdir(found))
        found /= name
    return found


def literal_path(path: str, cwd: Path) -> Path:
    """The absolute path, spelt as given. A leading `@` is a mention, unless such a name exists."""
    if "\0" in path:
        raise UserError("A path cannot hold a NUL character")
    if path.startswith("@") and not os.path.lexists(cwd / path.partition("/")[0]):
        path = path[1:]
    return cwd / os.path.expanduser(path)


async def find_missing(file: Path, cwd: Path, machine: Machine) -> Path:
    """Do as `resolve_path` does, on any machine, for a path that was not found there."""
    await require_working_directory(file, cwd, machine)
    found, names = _split(file, cwd)
    for name in names:
        if _may_have_look_alike(name):
            with suppress(UserError, OSError):
                listed = await machine.list_directory(found)
                name = _choose_name(name, (each.removesuffix("/") for each in listed))
        found /= name
    return found


async def use_path(
    operation: Callable[[Path], Awaitable[T]],
    path: str,
    cwd: Path,
    machine: Machine,
) -> tuple[Path, T]:
    """Apply `operation` to the file that a tool's argument means. Returns the file and the result."""
    file = literal_path(path, cwd)
    try:
        return file, await operation(file)
    except FileNotFoundError:
        found = await find_missing(file, cwd, machine)
        if found == file:
            raise
    return found, await operation(found)


def _split(file: Path, cwd: Path) -> tuple[Path, tuple[str, ...]]:
    """The folder that can be taken as it is, and the names below it."""
    if file.is_relative_to(cwd):
        return cwd, file.relative_to(cwd).parts
    return Path(file.anchor), file.relative_to(file.anchor).parts


def _may_have_look_alike(name: str) -> bool:
    return not name.isascii() or any(mark in name for mark in " '\"")


def _choose_name(name: str, existing: Iterable[str]) -> str:
    """The only existing name that looks like `name`, or else `name`."""
    wanted = _appearance(name)
    alike = [each for each in existing if _appearance(each) == wanted]
    if len(alike) == 1:
        return alike[0]
    return name


def _appearance(name: str) -> str:
    if name.isascii():
        return name
    import unicodedata

    name = unicodedata.normalize("NFD", name).translate(STRAIGHT_QUOTES)
    for space in {each for each in name if unicodedata.category(each) == "Zs"}:
        name = name.replace(space, " ")
    return name
