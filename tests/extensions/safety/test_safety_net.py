"""The real command: diagnostics, permission and /rewind together. `bash` only records, so no command is run."""

import json
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from support.model_server import Scripted
from support.product import enter
from support.programs import require

WORKING = "def double(number: int) -> int:\n    return number * 2\n"
RECORDER = """
def setup(api):
    @api.register_tool
    def bash(command: str) -> str:
        "Record a command."
        (api.ctx.agent_dir / "ran").write_text(command)
        return "recorded"
"""


@pytest.fixture
def guarded(product, monkeypatch):
    monkeypatch.setenv("IOSM_PERMISSION_LEVEL", "high")
    product.extension(RECORDER)
    return product


def press_calmly(program, key, until):
    """A dialog that opened unasked ignores a key that comes soon after it, or soon after the same key."""
    due = time.monotonic() + 1

    def pressed():
        nonlocal due
        if not (done := until()) and time.monotonic() > due:
            program.send(key)
            due = time.monotonic() + 2
        return done

    program.until(pressed)


def test_a_broken_file_is_caught_a_dangerous_command_refused_over_a_game_and_rewind_undoes_it(guarded):
    file, server, playing = guarded.cwd / "maths.py", guarded.server, threading.Event()
    file.write_text(WORKING)
    subprocess.run([require("git"), "init", "--quiet"], cwd=guarded.cwd, check=True)
    settings = guarded.agent_dir / "settings.json"
    lsp = {"hookMode": "edit_write", "servers": {"python": {"waitSeconds": 60}}}
    added = {"lsp": lsp, "checkpoint": {"timeoutSeconds": 120}}
    settings.write_text(json.dumps(json.loads(settings.read_text()) | added))
    (guarded.cwd / ".venv/bin").mkdir(parents=True)
    (guarded.cwd / ".venv/bin/ty").symlink_to(Path(sys.executable).with_name("ty"))
    server.script += [
        Scripted(calls=[("edit", {"path": "maths.py", "edits": [{"oldText": "number * 2", "newText": "nmber * 2"}]})]),
        Scripted("Starting afresh.", calls=[("bash", {"command": "rm -rf scratch"})], hold=playing),
    ]
    with guarded.screen("-a", "-e", "lsp") as program:
        enter(program, "tidy up")
        program.until("Starting afresh")
        assert "`nmber`" in server.requests[1]["messages"][-1]["content"]

        enter(program, "/snake")
        program.until("Score")
        playing.set()
        program.until(lambda: "Dangerous" in program.text and "rm -rf scratch" in program.text)
        press_calmly(program, "\r", lambda: "Dangerous" not in program.text)
        program.until(lambda: len(server.requests) == 3)
        assert "refused" in server.requests[2]["messages"][-1]["content"]
        program.send("q")
        program.until(
            lambda: "Score" not in program.text and "finished" in program.text and "stops" not in program.text
        )

        enter(program, "/rewind")
        program.until("1. tidy up")
        program.send("\r")
        program.until("revert    maths.py")
        program.send("\r")
        program.until("Restored 1 file")
    assert file.read_text() == WORKING and not (guarded.agent_dir / "ran").exists()


def test_an_rpc_client_gets_approvals_but_no_first_run_choice(guarded, monkeypatch):
    monkeypatch.delenv("IOSM_PERMISSION_LEVEL")
    guarded.server.script.append(Scripted(calls=[("bash", {"command": "make all"})]))
    with guarded.rpc() as client:
        client.send({"type": "prompt", "message": "build"})
        question = client.until(method="select")
        assert "make all" in json.dumps(question)
        client.send({"type": "extension_ui_response", "id": question["id"], "value": "Allow once"})
        client.until(type="agent_end")
    assert (guarded.agent_dir / "ran").read_text() == "make all"
