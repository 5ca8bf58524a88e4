"""DOOM's frames a second on a pty, alone and while four subagents stream. Needs the `doom` extra and a WAD.

PYTHONPATH=tests python tests/benchmarks/doom_with_subagents.py
"""

import os
import tempfile
import time
from pathlib import Path

from support.model_server import ModelServer, Scripted
from support.product import Product, enter

SECONDS = 10
FRAME_END = b"\x1b[?2026l"
WORDS = "The quick survey goes on, one more line about one more file.\n" * 400
PAUSE = 0.02  # between chunks of 8 characters: about 100 tokens a second for each child


def frames_a_second(program):
    program.output.clear()
    end = time.monotonic() + SECONDS
    while time.monotonic() < end:
        program.read()
    return program.output.count(FRAME_END) / SECONDS


def measure(product):
    tasks = [{"agent": "scout", "task": f"Survey part {number}"} for number in range(4)]
    product.server.script += [Scripted(calls=[("subagent", {"tasks": tasks})])]
    product.server.script += [Scripted(WORDS, pause=PAUSE)] * 4
    for label, prompts in (("alone", []), ("with four subagents", ["Survey it"])):
        with product.screen("-e", "subagent", *prompts, columns=160, rows=50) as program:
            program.until(lambda prompts=prompts: len(product.server.requests) == 5 * len(prompts))
            enter(program, "/doom")
            frames_a_second(program)  # the title screen, until the recorded game starts
            print(f"{label}: {frames_a_second(program):.1f} frames a second, load {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, ModelServer() as server:
        os.environ |= {"HOME": home, "IOSM_OFFLINE": "1", "IOSM_PERMISSION_LEVEL": "minimal"}
        measure(Product(Path(home, "project"), Path(home), server))
