"""Finding, checking and downloading a WAD."""

import hashlib
import io
import struct
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import anyio
import pytest

from iosm.games import GameError, download_freedoom, find_wad
from iosm.games.doom.download import MEMBER
from iosm.games.doom.wad import identify_wad

WAD = struct.pack("<4sIIII8s", b"IWAD", 1, 12, 28, 4, b"PLAYPAL") + b"data"
SHA256 = hashlib.sha256(WAD).hexdigest()


def zipped(name, content):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(name, content)
    return file.getvalue()


GOOD = zipped(MEMBER, WAD)
ANSWERS = {  # status, body, the length claimed
    "/good": (200, GOOD, None),
    "/moved": (302, b"", None),
    "/gone": (404, b"", None),
    "/page": (200, b"<html>", None),
    "/other": (200, zipped("readme", WAD), None),
    "/altered": (200, zipped(MEMBER, WAD + b"!"), None),
    "/short": (200, GOOD[:50], len(GOOD)),
    "/huge": (200, GOOD, 10**9),
}


class Releases(BaseHTTPRequestHandler):
    def do_GET(self):
        status, body, length = ANSWERS[self.path]
        self.send_response(status)
        self.send_header("Content-Length", length or len(body))
        self.send_header("Location", "/good")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def url(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Releases) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_the_usual_places_are_tried_in_order_in_any_letter_case(tmp_path, home, monkeypatch):
    monkeypatch.setattr("iosm.games.doom.wad.PREFIXES", (tmp_path / "usr",))
    monkeypatch.setenv("DOOMWADDIR", str(tmp_path / "dir"))
    monkeypatch.setenv("DOOMWADPATH", f"{tmp_path}/absent:{tmp_path}/path")
    assert find_wad("", tmp_path / "cwd", tmp_path / "agent") is None
    for folder in ("usr/share/games/doom", home / ".doom", "agent", "cwd", "path", "dir"):
        (tmp_path / folder).mkdir(parents=True)
        (wad := tmp_path / folder / "DOOM1.WAD").touch()
        assert find_wad("", tmp_path / "cwd", tmp_path / "agent") == wad


@pytest.mark.parametrize("argument", ["~/My Games/Mine.WAD", "'My Games/Mine.WAD' ", "My Games/mine"])
def test_a_named_wad_is_found_as_people_type_it(home, argument):
    (home / "My Games").mkdir()
    (wad := home / "My Games/Mine.WAD").touch()
    assert find_wad(argument, home, home).samefile(wad)


def test_a_named_wad_that_is_missing_is_an_error(tmp_path):
    with pytest.raises(GameError, match=r"no WAD at .*absent\.wad"):
        find_wad("absent.wad", tmp_path, tmp_path)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "not a WAD"), (GOOD, "not a WAD"), (b"P" + WAD[1:], "add-on"), (WAD[:20], "damaged"), (WAD[:-1], "damaged")],
    ids=["empty", "zip", "add-on", "cut directory", "cut lump"],
)
def test_a_bad_wad_is_named_with_the_cause(tmp_path, content, cause):
    (tmp_path / "bad.wad").write_bytes(content)
    with pytest.raises(GameError, match=rf"bad\.wad .*{cause}"):
        identify_wad(tmp_path / "bad.wad")


async def test_a_download_follows_redirects_reports_progress_and_leaves_only_the_wad(url, tmp_path):
    target, steps = tmp_path / "new/freedoom1.wad", []
    await download_freedoom(target, lambda *step: steps.append(step), f"{url}/moved", SHA256)
    assert list(target.parent.iterdir()) == [target] and target.read_bytes() == WAD
    assert steps[-1] == (len(GOOD), len(GOOD))


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("gone", "404"),
        ("page", "zip"),
        ("other", "no item"),
        ("altered", "checksum"),
        ("short", "closed"),
        ("huge", "100 MB"),
    ],
)
async def test_a_failed_download_says_why_and_leaves_nothing(url, tmp_path, path, cause):
    with pytest.raises(GameError, match=f"{cause}.*Try again"):
        await download_freedoom(tmp_path / "freedoom1.wad", lambda *_: None, f"{url}/{path}", SHA256)
    assert list(tmp_path.iterdir()) == []


async def test_a_cancelled_download_leaves_nothing(url, tmp_path):
    with anyio.CancelScope() as scope:
        await download_freedoom(tmp_path / "freedoom1.wad", lambda *_: scope.cancel(), f"{url}/good", SHA256)
    assert scope.cancelled_caught and list(tmp_path.iterdir()) == []
