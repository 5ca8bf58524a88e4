"""/doom on the real engine: resuming, bad WADs, a crash, and downloading Freedoom from a loopback server."""

import hashlib
import io
import threading
import zipfile
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer

import anyio
import pytest

from iosm.games.doom import download, wad as wads
from iosm.testing import launch


@pytest.fixture
def engines(monkeypatch):
    """The DOOM processes that have been started."""
    started, open_process = [], anyio.open_process

    async def recording(command, **options):
        process = await open_process(command, **options)
        if any(str(word).endswith("worker.py") for word in command):
            started.append(process)
        return process

    monkeypatch.setattr(anyio, "open_process", recording)
    return started


@pytest.fixture
def no_wad_installed(wad, monkeypatch):
    monkeypatch.setattr(wads, "PREFIXES", ())


@pytest.fixture
def release(wad, no_wad_installed, monkeypatch):
    """A server that sends half of the archive, and the rest once `resume` is set."""
    content, archive = wad.read_bytes(), io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        zipped.writestr(download.MEMBER, content)
    body = archive.getvalue()

    class Release(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(server.status)
            self.send_header("Content-Length", len(body))
            self.end_headers()
            self.wfile.write(body[: len(body) // 2 + 1])
            server.resume.wait()
            self.wfile.write(body[len(body) // 2 + 1 :])

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Release) as server:
        server.status, server.resume, server.handle_error = 200, threading.Event(), lambda *_: None
        here = {"url": f"http://127.0.0.1:{server.server_port}/", "sha256": hashlib.sha256(content).hexdigest()}
        monkeypatch.setattr(download, "download_freedoom", partial(download.download_freedoom, **here))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.resume.set()
        server.shutdown()


async def play_until(app, text):
    await app.until(lambda: app.terminal.advance(0.03) or (text in app.text and "Loading" not in app.text), text)


async def test_q_pauses_and_reopening_resumes_the_same_game(wad, engines):
    async with launch("doom-overlay") as app:
        await app.send(f"/doom-overlay {wad}")
        await play_until(app, "WASD move")
        await app.press("escape")
        await play_until(app, "Enter select")
        for again in ("/doom", f"/doom {wad}"):
            await app.press("q")
            assert "WASD" not in app.text
            await app.send(again)
            assert "Enter select" in app.text
        assert [engine.returncode for engine in engines] == [None]
    assert engines[0].returncode is not None


async def test_another_wad_replaces_the_game_and_a_bad_one_does_not(wad, engines, tmp_path):
    (tmp_path / "my game.wad").symlink_to(wad)
    (tmp_path / "cut.wad").write_bytes(wad.read_bytes()[:100_000])
    (tmp_path / "notes.wad").write_text("Not a game")
    async with launch("doom-overlay", cwd=tmp_path) as app:
        await app.send("/doom")
        await play_until(app, "WASD move")
        await app.press("q")
        for name, cause in {"cut.wad": "cut short", "notes.wad": "not a WAD", "gone.wad": "no WAD at"}.items():
            await app.send(f"/doom {name}")
            assert name in app.notices[-1]
            assert cause in app.notices[-1]
        assert [engine.returncode for engine in engines] == [None]

        await app.send("/doom my game.wad")
        await play_until(app, "WASD move")
        await app.until(lambda: [engine.returncode is None for engine in engines] == [False, True])


async def test_a_crash_closes_the_overlay_with_the_cause_and_the_next_game_is_new(wad, engines):
    async with launch("doom-overlay") as app:
        await app.send("/doom")
        await play_until(app, "WASD move")
        engines[0].kill()
        await play_until(app, "DOOM stopped: Killed")
        assert "WASD" not in app.text
        await app.send("/doom")
        await play_until(app, "WASD move")
        assert len(engines) == 2


async def test_reloading_ends_the_engine_and_closes_the_overlay(wad, engines):
    async with launch("doom-overlay") as app:
        await app.send("/doom")
        await play_until(app, "WASD move")
        await app.ctx.actions.reload()
        assert engines[0].returncode is not None
        assert "WASD" not in app.text


@pytest.mark.parametrize(("screen", "told"), [(True, "/doom PATH"), (False, "full-screen")])
async def test_offline_with_no_wad_or_with_no_screen_it_says_what_is_needed(no_wad_installed, screen, told):
    async with launch("doom-overlay", screen=screen) as app:
        await app.send("/doom")
        assert told in app.notices[-1]


async def test_freedoom_downloads_behind_a_bar_and_is_found_the_next_time(release, tmp_path):
    async with launch("doom-overlay", agent_dir=tmp_path, offline=False) as app:
        await app.send("/doom")
        await app.choose("Yes")
        await play_until(app, "█" * 15 + "░" * 15)
        release.resume.set()
        await play_until(app, "WASD move")
    async with launch("doom-overlay", agent_dir=tmp_path) as app:
        await app.send("/doom")
        await play_until(app, "WASD move")


async def test_a_download_that_is_refused_cancelled_or_fails_leaves_nothing(release, tmp_path):
    async with launch("doom-overlay", agent_dir=tmp_path, offline=False) as app:
        await app.send("/doom")
        await app.choose("No")
        assert "needs a WAD" in app.notices[-1]

        await app.send("/doom")
        await app.choose("Yes")
        await play_until(app, "█░")
        await app.press("escape")
        await app.until(lambda: "█░" not in app.text)

        release.status = 404
        release.resume.set()
        await app.send("/doom")
        await app.choose("Yes")
        await app.until(lambda: "answered 404" in app.notices[-1])
        assert not list(tmp_path.glob("*freedoom*"))
