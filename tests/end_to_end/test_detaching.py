"""The front process and the worker: detaching, attaching, and the death of either."""

import os
import re
import shlex
import signal
import socket
import stat
import threading
import time
from contextlib import suppress

import psutil
import pytest

from iosm.front.channel import connect, socket_address
from support.model_server import Scripted
from support.product import COMMAND, enter, entries
from support.pty_program import PATIENCE_SECONDS, PtyProgram
from support.sshd import Sshd


@pytest.fixture(autouse=True)
def no_worker_is_left(product):
    yield
    for path in sockets(product):
        with suppress(psutil.NoSuchProcess):
            worker = psutil.Process(int(path.stem))
            if worker.environ().get("HOME") == os.environ["HOME"]:
                worker.kill()


def sockets(product):
    return list(product.agent_dir.glob("running/*/*.sock"))


def worker_of(screen):
    return psutil.Process(screen.process.pid).children()[0]


def eventually(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def assert_restored(screen):
    assert (screen.settings, screen.changed_modes) == (screen.first_settings, set())


def detach(screen):
    """Returns the id that it printed."""
    enter(screen, "/detach")
    assert screen.wait() == 0
    assert_restored(screen)
    return re.search(rb"iosm --attach (\d+)", screen.output)[1].decode()


def start_slow_run(product, screen):
    hold = threading.Event()
    product.server.script += [
        Scripted("Working.", [("write", {"path": "made.txt", "content": "x"})], hold=hold),
        Scripted("All done."),
    ]
    enter(screen, "make it")
    screen.until("Working.")
    return hold


def test_a_run_goes_on_detached_and_shows_on_a_terminal_of_another_size_and_kind(product):
    with product.screen() as first:
        hold = start_slow_run(product, first)
        its_id = detach(first)
    assert re.fullmatch(rf"{its_id}  .*project  make it \(working\)\n", product.run("--running").stdout)
    assert stat.S_IMODE(sockets(product)[0].parent.stat().st_mode) == 0o700
    hold.set()
    eventually(lambda: "(done)" in product.run("--running").stdout)

    with product.screen("--attach", its_id, columns=60, rows=40, ready="All done.", env={"COLORTERM": ""}) as second:
        assert b"38;2;" not in second.output
        assert "mock-1" in second.text.splitlines()[38]
        assert product.run("--running").stdout == ""
        second.resize(90, 20)
        second.until(lambda: "─" * 88 in second.text)
        second.send("\x04")
        assert second.wait() == 0
        assert_restored(second)
        assert "To resume" in second.text
    assert sockets(product) == []


def test_a_question_waits_for_someone_and_a_second_attach_takes_over_with_the_draft(product, monkeypatch):
    monkeypatch.setenv("IOSM_PERMISSION_LEVEL", "minimal")
    with product.screen() as first:
        hold = start_slow_run(product, first)
        detach(first)
    hold.set()
    eventually(lambda: "(waiting)" in product.run("--running").stdout)
    with product.screen("-c", ready="Allow once") as second:
        assert not (product.cwd / "made.txt").exists()
        time.sleep(0.5)  # the dialog takes keys only after a pause
        second.send("y")
        second.until("All done.")
        second.send("half a thought")
        second.until("half a thought")
        with product.screen("--attach", ready="half a thought") as third:
            assert second.wait() == 0
            assert_restored(second)
            assert "Another terminal has attached" in second.text
            third.process.send_signal(signal.SIGTERM)
            assert third.wait() == 128 + signal.SIGTERM


def test_the_editor_runs_on_the_terminal_that_is_attached(product, monkeypatch):
    script = 'read line </dev/tty; echo "$line" > "$0"'
    monkeypatch.setenv("EDITOR", shlex.join(["sh", "-c", f"echo editing; {script}"]))
    with product.screen() as first:
        detach(first)
    with product.screen("--attach") as second:
        second.send("\x07")
        second.until("editing")
        second.send("from the editor\r")
        second.until("› from the editor")


def test_a_take_over_loses_nothing_that_is_in_the_editor(product, monkeypatch, tmp_path):
    script = 'echo saved > "$0"; echo editing; read line </dev/tty; echo "$line" > "$0"'
    monkeypatch.setenv("EDITOR", shlex.join(["sh", "-c", script]))
    with product.screen(env={"SSH_CONNECTION": "x", "TMPDIR": str(tmp_path)}) as first:
        first.send("\x07")
        first.until("editing")
        with product.screen("--attach", ready="› saved") as second:
            second.until("sh was left behind")
            first.send("saved later\r")
            assert first.wait() == 0
    assert [path.read_text() for path in tmp_path.glob("iosm-*/prompt.md")] == ["saved later\n"]


@pytest.mark.parametrize(
    ("policy", "over_ssh", "busy", "goes_on"),
    [(None, True, True, True), (None, True, False, False), ("stop", True, True, False), ("detach", False, True, True)],
)
def test_what_a_closed_terminal_does(product, policy, over_ssh, busy, goes_on):
    if policy:
        path = product.agent_dir / "settings.json"
        path.write_text(path.read_text().replace("{", f'{{"onHangup": "{policy}",', 1))
    with product.screen(env={"SSH_CONNECTION": "::1 1 ::1 22"} if over_ssh else {}) as screen:
        if busy:
            start_slow_run(product, screen)
        screen.hang_up()
        screen.process.wait(PATIENCE_SECONDS)
    assert ("(working)" in product.run("--running").stdout) == goes_on


@pytest.mark.parametrize("victim", ["front", "worker"])
def test_whichever_process_is_killed_the_terminal_and_the_session_are_whole(product, victim):
    # A shell stays on the terminal, as the user's would.
    shell = ["sh", "-c", f'{shlex.quote(COMMAND)}; echo "status $?"; sleep 300']
    with PtyProgram(*shell, columns=100, rows=30, cwd=product.cwd) as screen:
        screen.until("% of")
        start_slow_run(product, screen)
        front, worker = psutil.Process(screen.process.pid).children(recursive=True)[:2]
        {"front": front, "worker": worker}[victim].kill()
        screen.until(lambda: b"status 137" in screen.output and has_ended(worker))
        screen.until(lambda: not screen.changed_modes)
        assert_restored(screen)
    assert any(entry.get("message", {}).get("role") == "user" for entry in entries(product.sessions[0]))


@pytest.mark.parametrize("more", [["hello"], ["--model", "mock-2"]])
def test_continuing_does_not_attach_if_that_would_ignore_an_argument(product, more):
    with product.screen() as first:
        its_id = detach(first)
    with PtyProgram(COMMAND, "-c", *more, columns=100, cwd=product.cwd) as second:
        assert second.wait() == 1
        assert f"iosm --attach {its_id}".encode() in second.output


def test_a_stale_socket_is_cleared_and_another_version_is_left_running(product):
    with product.screen() as first:
        its_id = detach(first)
    (path,) = sockets(product)
    with socket_address(path.with_name("1.sock")) as address:
        socket.create_server(address, family=socket.AF_UNIX).close()

    channel = connect(str(path), PATIENCE_SECONDS)
    with open(os.devnull) as nothing:
        channel.send("attach", [nothing.fileno()] * 3, version="0.0.1+0", env={})
    assert "so it was left running" in channel.receive()["problem"]
    channel.close()
    assert product.run("--running").stdout.split()[0] == its_id
    assert sockets(product) == [path]
    assert "needs a terminal" in product.run("--attach").stderr


def test_with_nothing_to_attach_it_says_so_on_a_restored_terminal(product):
    with PtyProgram(COMMAND, "--attach", columns=100, cwd=product.cwd) as screen:
        assert screen.wait() == 1
        assert b"No iosm is detached" in screen.output.rpartition(b"\x1b[?1049l")[2]
        assert_restored(screen)


def test_a_detached_iosm_with_nothing_to_do_saves_and_exits(product):
    product.extension("""
        from iosm.modes.tui import linked_console

        def setup(api):
            linked_console.IDLE_SECONDS = 0.2
    """)
    with product.screen() as screen:
        worker = worker_of(screen)
        hold = start_slow_run(product, screen)
        detach(screen)
    time.sleep(1)
    assert not has_ended(worker)
    hold.set()
    eventually(lambda: has_ended(worker))
    assert "All done." in product.sessions[0].read_text()
    assert sockets(product) == []


def test_a_dropped_ssh_connection_loses_no_run(product, tmp_path):
    (tmp_path / "sshd").mkdir()
    with Sshd(tmp_path / "sshd") as sshd:

        def log_in(*arguments):
            names = ("HOME", "IOSM_OFFLINE", "IOSM_PERMISSION_LEVEL")
            command = shlex.join(["env", *(f"{name}={os.environ[name]}" for name in names), COMMAND, *arguments])
            remote = f"cd {shlex.quote(str(product.cwd))} && {command}"
            return PtyProgram(sshd.bin / "ssh", "-tt", sshd.target, remote, columns=100, rows=30)

        with log_in() as first:
            first.until("% of")
            hold = start_slow_run(product, first)
            first.process.kill()
        eventually(lambda: "(working)" in product.run("--running").stdout)
        hold.set()
        eventually((product.cwd / "made.txt").exists)
        with log_in("--attach") as second:
            second.until("All done.")
            second.send("\x04")
            assert second.wait() == 0


SLOW_START = """
    import pathlib, anyio

    async def setup(api):
        while not pathlib.Path("go").exists():
            await anyio.sleep(0.01)
"""


def editor_row(screen):
    return next(at for at, line in enumerate(screen.text.splitlines()) if line.startswith("│ ›"))


def test_the_early_editor_keeps_what_is_typed_honours_enter_and_does_not_jump(product):
    product.extension(SLOW_START)
    with PtyProgram(COMMAND, columns=100, rows=30, cwd=product.cwd) as screen:
        screen.until("mock-1")
        enter(screen, "早い helo")
        screen.until(lambda: "helo" not in screen.text)
        screen.send("nextt")
        screen.until("› nextt")
        screen.send("\x7f")
        screen.until(lambda: "› nextt" not in screen.text)
        early_row = editor_row(screen)
        (product.cwd / "go").touch()
        screen.until("finished")
        assert (editor_row(screen), "› next " in screen.text) == (early_row, True)
        assert product.server.requests[0]["messages"][-1]["content"] == "早い helo"
        assert screen.output.count(b"\x1b[?1049h") == 1


def test_ctrl_c_ends_a_start_that_hangs(product):
    product.extension(SLOW_START)
    with PtyProgram(COMMAND, cwd=product.cwd) as screen:
        screen.until("mock-1")
        screen.send("\x03")
        assert screen.wait() == 128 + signal.SIGINT
        assert_restored(screen)
