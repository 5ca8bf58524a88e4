"""SIGKILL at random points of a working run. IOSM_KILLS sets how many; `make kills` runs 200."""

import json
import os
import random
import subprocess
import time

import pytest

from iosm.agent.session.tree import Session
from support.model_server import Scripted
from support.processes import is_running
from support.product import COMMAND

KILLS = int(os.environ.get("IOSM_KILLS", "6"))
ROUNDS = 6
BODY = "filler\n" * 100_000


def script():
    for number in range(ROUNDS):
        edit = {"path": "big.txt", "edits": [{"oldText": f"round {number}\n", "newText": f"round {number + 1}\n"}]}
        yield Scripted("Next. " * 5, [("edit", edit), ("bash", {"command": "sleep 300 & echo $! $$ >> pids"})])


@pytest.mark.parametrize("seed", range(KILLS))
def test_a_kill_loses_nothing_that_was_finished(product, seed):
    chance = random.Random(seed)
    (file := product.cwd / "big.txt").write_text(f"{BODY}round 0\n{BODY}")
    (pids := product.cwd / "pids").write_text("")
    product.server.script += script()
    command = [COMMAND, "--mode", "json", "--session", "run.jsonl", "go"]
    with subprocess.Popen(command, cwd=product.cwd, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as child:
        lines = [child.stdout.readline() for _ in range(chance.randrange(5, 23 * ROUNDS))]
        time.sleep(chance.uniform(0, 0.02))
        child.kill()
        lines += child.stdout.readlines()
    told = [json.loads(line) for line in lines if line.endswith(b"\n")]

    session = Session.open(product.cwd / "run.jsonl", product.cwd)
    assert len(session.messages()) >= sum(event["type"] == "message_end" for event in told) > 0
    assert file.read_text() in [f"{BODY}round {number}\n{BODY}" for number in range(ROUNDS + 1)]
    deadline = time.monotonic() + 60
    while any(map(is_running, pids.read_text().split())):
        assert time.monotonic() < deadline, "a child outlived iosm"
        time.sleep(0.05)
    product.server.script.clear()
    resumed = product.run("--session", "run.jsonl", "-p", "go on")
    assert (resumed.returncode, resumed.stdout) == (0, "finished\n")
