"""Checkpoint time and event-loop stalls in a 20,000-file repository: `python tests/benchmarks/checkpoints.py`."""

import asyncio
import subprocess
import tempfile
import time
from pathlib import Path

import anyio

from iosm.api import ExtensionAPI
from iosm.testing import launch

FILES = 20_000


def make_repository(root: Path) -> None:
    for number in range(FILES):
        path = root / f"package{number // 100}" / f"module{number}.py"
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"value = {number}\n" * 100)
    identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid", "-c", "gc.auto=0"]
    for command in (["init"], ["add", "."], ["commit", "-m", "files"]):
        subprocess.run(["git", *identity, *command], cwd=root, check=True, capture_output=True)


async def main(root: Path) -> None:
    stalls: list[float] = []

    async def watch() -> None:
        while True:
            began = time.perf_counter()
            await asyncio.sleep(0.002)
            stalls.append(time.perf_counter() - began - 0.002)

    def setup(api: ExtensionAPI) -> None:
        api.spawn(watch)

    async with launch("checkpoint", setup, cwd=root, screen=False) as app:
        for case, changed in (("first", 0), ("unchanged", 0), ("10 changed", 10), ("1,000 changed", 1000)):
            for number in range(changed):
                (root / f"package{number // 100}" / f"module{number}.py").write_text(f"{case} {number}")
            await anyio.sleep(0.1)
            stalls.clear()
            began = time.perf_counter()
            await app.send("hi")
            took = time.perf_counter() - began
            print(f"{case:<14} turn {took * 1000:5.0f} ms   longest stall {max(stalls) * 1000:4.1f} ms")
        assert not app.notices, app.notices


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        make_repository(Path(scratch))
        anyio.run(main, Path(scratch))
