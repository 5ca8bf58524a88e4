"""`/diff` on a turn that changed 100,000 lines in 1,000 files, at 200x60.

A frame is timed from the key to its bytes, with no terminal.
"""

import gc
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import anyio

from iosm.cli.event_loop import YOUNG_OBJECTS
from iosm.engine.testing import key_bytes
from iosm.testing import launch

FILES = 1000
HUNKS = 10  # in each file, and each takes five lines out and puts five in
KEYS = {"line": ("j", 300), "page": ("space", 100), "hunk": ("n", 100), "file": ("shift+j", 100)}


def module(number, operation):
    """Every line differs from every other, so that no cache can help."""
    lines = []
    for hunk in range(HUNKS):
        lines += [f"def step_{number}_{hunk}(items, limit={hunk}):", f'    """Work out step {number}.{hunk}."""']
        for line in range(5):
            lines.append(f"    value_{line} = {operation}(items[{number}], key='{hunk}.{line}')  # part {line}")
        lines += [f"    keep_{number}_{hunk}_{line} = limit + {line}" for line in range(6)]
    return "\n".join(lines) + "\n"


def write_modules(root, operation):
    for number in range(FILES):
        path = root / f"package{number // 50:02}" / f"module{number:03}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(module(number, operation))


def git(root, *arguments):
    identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid", "-c", "gc.auto=0"]
    subprocess.run(["git", *identity, *arguments], cwd=root, check=True, capture_output=True)


class Stopwatch:
    def __init__(self):
        self.began = self.now()

    @staticmethod
    def now():
        times = os.times()
        return time.perf_counter(), time.process_time(), times.children_user + times.children_system

    def print(self, what):
        wall, own, in_git = (1000 * (now - then) for now, then in zip(self.now(), self.began, strict=True))
        print(f"{what:<28} wall {wall:5.0f} ms   CPU: iosm {own:4.0f} ms, git {in_git:4.0f} ms")


async def until_drawn(screen, text):
    while not any(text in row for row in screen.stack.focused.surface.lines()):
        await anyio.sleep(0.005)
        screen.render()


def frame_milliseconds(screen, data):
    began = time.thread_time()
    screen.feed(data)
    screen.render()
    return 1000 * (time.thread_time() - began)


def print_frames(what, frames):
    print(f"{what:<28} CPU for a frame: median {statistics.median(frames):4.1f} ms, worst {max(frames):4.1f} ms")


async def measure(root):
    settings = {"checkpoint": {"timeoutSeconds": 60}}
    async with launch("checkpoint", cwd=root, size=(200, 60), settings=settings) as app:
        gc.freeze()  # as the command does once it has started
        gc.set_threshold(YOUNG_OBJECTS)
        await app.call("bash", command="cp -R ../changed/. .")
        print(app.notices[-1])
        screen = app.terminal.screen

        watch = Stopwatch()
        git(root, "diff")
        watch.print("git diff, for comparison")
        watch = Stopwatch()
        await app.send("/diff", wait=False)
        await until_drawn(screen, "value_0 = max")
        watch.print("/diff to the first hunk")
        await until_drawn(screen, f"{FILES:,} files")
        watch.print("/diff to the last file")
        await anyio.sleep(1)  # for the lexer

        for name, (key, count) in KEYS.items():
            frames = [frame_milliseconds(screen, key_bytes(key)) for _ in range(count)]
            print_frames(f"next {name}", frames)
        frames = [frame_milliseconds(screen, key.encode()) for key in "/step_999_9"]
        print_frames("search, a key", frames)

        for key in ("enter", "escape", "j", "j", "r"):
            watch = Stopwatch()
            screen.feed(key_bytes(key))
        await until_drawn(screen, "Reverted")
        watch.print("revert a hunk")


def report():
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "project")
        write_modules(root, "min")
        write_modules(Path(scratch, "changed"), "max")
        time.sleep(1)  # git reads again any file that is as new as its index
        for command in (["init"], ["add", "."], ["commit", "-m", "files"]):
            git(root, *command)
        anyio.run(measure, root)
