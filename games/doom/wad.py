"""Finds and checks the file that holds a game's levels and art."""

import os
import struct
import sys
import zlib
from pathlib import Path

from iosm.games.errors import GameError

NAMES = ("doom.wad", "doomu.wad", "doom1.wad", "doom2.wad", "plutonia.wad", "tnt.wad", "freedoom1.wad", "freedoom2.wad")
PREFIXES = (sys.prefix, "/usr", "/usr/local")
HEADER = struct.Struct("<4sII")
ENTRY = struct.Struct("<II8s")
MAX_LUMPS = 65536


def find_wad(argument: str, cwd: Path, agent_dir: Path) -> Path | None:
    """The WAD that `argument` names, or with no argument the first one in the usual places.

    Raises `GameError` if one was named and is not there.
    """
    listed = [os.environ.get("DOOMWADDIR", ""), *os.environ.get("DOOMWADPATH", "").split(os.pathsep)]
    folders = [cwd / os.path.expanduser(folder) for folder in listed if folder]
    folders += [cwd, agent_dir, Path.home() / ".doom", *(Path(prefix, "share/games/doom") for prefix in PREFIXES)]
    argument = argument.strip().strip("'\"")
    if not argument:
        return _first(folders, NAMES)
    named = cwd / os.path.expanduser(argument)
    if os.path.isfile(named):
        return named
    if os.path.isdir(named) and (inside := _first([named], NAMES)):
        return inside
    elsewhere = [] if os.sep in argument else folders
    if found := _first([named.parent, *elsewhere], (named.name.lower(), f"{named.name.lower()}.wad")):
        return found
    raise GameError(f"There is no WAD at {named}. Give the path of a game file such as doom1.wad or freedoom1.wad.")


def identify_wad(wad: Path) -> str:
    """A name that differs between games, whose saves must not mix. Raises `GameError` unless it is a whole game."""
    try:
        size = wad.stat().st_size
        with wad.open("rb") as file:
            kind, count, offset = HEADER.unpack(file.read(HEADER.size).ljust(HEADER.size, b"\0"))
            file.seek(offset)
            directory = file.read(min(count, MAX_LUMPS) * ENTRY.size)
    except OSError as error:
        raise GameError(f"Cannot read the WAD {wad}: {error.strerror}.") from error
    if kind == b"PWAD":
        raise GameError(f"{wad} is an add-on (a PWAD). Give a whole game (an IWAD) such as doom1.wad or freedoom1.wad.")
    if kind != b"IWAD":
        raise GameError(f"{wad} is not a WAD. Give a game file such as doom1.wad or freedoom1.wad.")
    if len(directory) != count * ENTRY.size or any(
        length and start + length > size for start, length, _ in ENTRY.iter_unpack(directory)
    ):
        raise GameError(f"{wad} is damaged or cut short. Get a new copy of it.")
    return f"{wad.stem.lower()}-{zlib.crc32(directory):08x}"


def _first(folders: list[Path], names: tuple[str, ...]) -> Path | None:
    for folder in folders:
        try:
            present = {entry.lower(): entry for entry in os.listdir(folder)}
        except (OSError, ValueError):
            continue
        for name in names:
            if name in present and os.path.isfile(folder / present[name]):
                return folder / present[name]
    return None
