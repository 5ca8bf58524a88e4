"""Moving pictures for the benchmarks: DOOM's own demo, recorded on the spot."""

import tempfile
from functools import cache
from pathlib import Path

import anyio
import numpy as np
from benchmarks.frames import FRAMES, corridor

from iosm.games import Doom, GameError, find_wad, require_engine

TITLE_TICS = 245  # until the title screen has melted away


@cache
def wad():
    """The game's data, or None once it has been said why DOOM cannot run."""
    try:
        require_engine()
    except GameError as error:
        print(error)
        return None
    if not (found := find_wad("", Path.cwd(), Path.home() / ".iosm/agent")):
        print("DOOM needs a WAD file: run `make doom`.")
    return found


async def record(folder):
    doom, pictures = Doom(wad(), folder), []
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(doom.run)
        while len(pictures) < TITLE_TICS + FRAMES:
            if doom.ready:
                pictures.append(doom.pixels)
                doom.advance(1, (), ())
            await anyio.sleep(0.001)
        tasks.cancel_scope.cancel()
    packed = np.stack(pictures[TITLE_TICS:])
    return np.stack([(packed >> shift).astype(np.uint8) for shift in (16, 8, 0)], axis=-1)


@cache
def recording():
    with tempfile.TemporaryDirectory() as folder:
        return anyio.run(record, Path(folder))


def source():
    return f"DOOM's demo from {wad().name}" if wad() else "a generated corridor"


def footage(width, height):
    """`uint8[FRAMES, height, width, 3]`. A generated corridor stands in where DOOM cannot run."""
    if not wad():
        return corridor(width, height)
    pictures = recording()
    rows, columns = (
        np.arange(side) * full // side for side, full in zip((height, width), pictures.shape[1:3], strict=True)
    )
    return np.ascontiguousarray(pictures[:, rows][:, :, columns])
