"""The driver on a pty: leaving the terminal as it was, job control, resizing and a terminal that falls behind."""

import os
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from iosm.engine.encoder.frames import BEGIN_FRAME, END_FRAME
from iosm.engine.terminal import DELETE_IMAGES
from iosm.terminal_modes import ABANDON_FRAME
from support.programs import require
from support.pty_program import PATIENCE_SECONDS, PtyProgram

APP = (sys.executable, str(Path(__file__).with_name("driven_app.py")))
ALTERNATE_SCREEN, PASTE = 1049, 2004


@pytest.fixture
def app(tmp_path):
    with PtyProgram(*APP, cwd=tmp_path) as app:
        app.until("60x12 typed:.")
        yield app


@pytest.fixture
def stalled(app, tmp_path):
    """The app in the middle of a frame that is larger than the pty's buffer, and that nobody reads."""
    app.resize(400, 100)
    app.until(lambda: b"400x100" in app.output and app.output.endswith(END_FRAME))
    app.send("n")
    app.until(lambda: app.full, reading=False)
    return app


@pytest.fixture
def shell(tmp_path):
    """An interactive shell, in which the app has been stopped with Ctrl+Z."""
    with PtyProgram(require("bash"), "--norc", "--noediting", "-ib", cwd=tmp_path) as shell:
        shell.send(shlex.join(APP) + "\n")
        shell.until("typed:.")
        shell.send("a\x1a")
        shell.until("Stopped")
        yield shell


def assert_restored(app):
    assert app.settings == app.first_settings
    assert app.changed_modes == set()
    assert len(re.findall(rb"\x1b\[>\d+u", app.output)) == app.output.count(b"\x1b[<u") > 0
    assert app.output.rfind(b"\x1b[>4m") > app.output.rfind(b"\x1b[>4;2m")


def test_keys_arrive_raw_and_a_lone_escape_is_not_held_back(app):
    assert app.changed_modes >= {ALTERNATE_SCREEN, PASTE}
    app.send("a\x03\x13\r\x1b[A\x1b")
    app.until("typed:a<ctrl+c><ctrl+s><enter><up><escape>.")


def test_quitting_restores_the_terminal(app):
    app.send("q")
    assert app.wait() == 0
    assert_restored(app)


def test_tmux_finds_its_modes_as_they_were(tmp_path):
    tmux = require("tmux"), "-L", f"iosm-test-{os.getpid()}", "-f", os.devnull
    modes = "#{alternate_on}#{mouse_any_flag}#{mouse_sgr_flag}#{cursor_flag}#{wrap_flag}"

    def pane_modes():
        return subprocess.check_output([*tmux, "display", "-p", modes], text=True).strip()

    with PtyProgram(*tmux, "new", f"{shlex.join(APP)}; echo ended; read line", cwd=tmp_path) as client:
        try:
            client.until("typed:.")
            assert pane_modes() == "11100"
            client.send("q")
            client.until("ended")
            assert pane_modes() == "00011"
        finally:
            subprocess.run([*tmux, "kill-server"], check=False)


def test_a_crash_restores_the_terminal_before_its_traceback(stalled):
    stalled.send("!")
    assert stalled.wait() == 1
    assert_restored(stalled)
    plain = re.sub(rb"\x1b\[[0-9;]*m", b"", stalled.output)  # a traceback is in colour from Python 3.13
    assert b"RuntimeError: the core failed" in plain.rpartition(b"\x1b")[2]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
def test_a_signal_restores_a_terminal_that_is_not_reading(stalled, number):
    stalled.process.send_signal(number)
    assert stalled.process.wait(PATIENCE_SECONDS) == number
    stalled.wait()
    assert_restored(stalled)


@pytest.mark.parametrize("state", ["app", "stalled"])
def test_the_program_ends_with_its_terminal(state, request, tmp_path):
    app = request.getfixturevalue(state)
    app.hang_up()
    assert app.process.wait(PATIENCE_SECONDS) == signal.SIGHUP
    assert (tmp_path / "status").exists()


def test_no_image_is_left_behind(app):
    app.send("\x1b_Gi=31;OK\x1b\\n")
    app.until(lambda: b"a=p" in app.output)
    app.send("q")
    app.wait()
    assert app.output[app.output.rfind(b"\x1b_G") :].startswith(DELETE_IMAGES)


def test_a_resize_draws_at_the_new_size(app):
    app.resize(33, 5)
    app.until("33x5 typed:.")


def test_nothing_is_written_while_idle(app):
    app.until(lambda: app.output.endswith(END_FRAME))
    assert app.read(0.5) == b""


def test_keys_are_handled_and_no_frames_pile_up_while_the_terminal_is_behind(stalled, tmp_path):
    frames = stalled.output.count(BEGIN_FRAME)
    for key in "abcn":
        stalled.send(key)
        stalled.until(lambda key=key: (tmp_path / "keys").read_text().endswith(f"{key} "), reading=False)
    stalled.until(lambda: b"abc." in stalled.output and stalled.output.endswith(END_FRAME))
    assert stalled.output.count(BEGIN_FRAME) <= frames + 3


def test_a_picture_that_the_terminal_cannot_take_gives_way_to_a_smaller_one(stalled):
    def trickle():
        stalled.read(size=500)
        return ABANDON_FRAME in stalled.output

    stalled.until(trickle, reading=False)
    stalled.send("an")
    stalled.until(lambda: b"a." in stalled.output and stalled.output.endswith(END_FRAME))
    assert stalled.text.strip() == "400x100 typed:a."


def test_the_terminal_can_be_lent_twice_running_and_ctrl_c_is_the_borrowers(app):
    app.send("a\x07")
    app.until("borrower 1 asks:")
    assert_restored(app)
    app.send("\x03")
    app.until("borrower 2 asks:")
    app.send("yes\n")
    app.until(lambda: b"typed:a." in app.output.partition(b"borrower 2 got yes")[2])
    app.send("b")
    app.until("typed:ab.")


def test_ctrl_z_restores_the_terminal_and_only_fg_takes_it_back(shell):
    assert_restored(shell)
    shell.resize(50, 10)
    shell.send("bg\n")
    shell.until("&")
    shell.send("echo $((6 * 7))nd\n")
    shell.until("42nd")
    assert_restored(shell)
    shell.send("fg\n")
    shell.until("50x10 typed:a.")
    shell.send("b")
    shell.until("typed:ab.")


def test_a_stopped_job_ends_with_its_terminal(shell, tmp_path):
    shell.hang_up()
    shell.until((tmp_path / "status").exists, reading=False)


def test_a_stopped_job_can_be_terminated(shell, tmp_path):
    shell.send("kill %1\n")
    shell.until((tmp_path / "status").exists)
    assert_restored(shell)


def test_a_stop_signal_from_outside_also_restores_the_terminal(shell):
    shell.send("fg\n")
    shell.until(lambda: ALTERNATE_SCREEN in shell.changed_modes)
    os.killpg(os.tcgetpgrp(shell.fd), signal.SIGTSTP)
    shell.until(lambda: shell.output.count(b"Stopped") == 2)
    assert_restored(shell)
