"""The sandbox's filtering proxy, against servers on loopback."""

import json
import platform
import socket
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from support.programs import require
from support.sandboxes import Box
from support.shells import bash

CURL = "curl -sS --max-time 60"
STAND_IN = """#!{python}
import json, os, sys
json.dump(sys.argv[1:], open({log!r}, "w"))
command = sys.argv[3:]
while command[0] == "-D":
    command = command[2:]
os.execv(command[0], command)
"""


class Echo(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.heard.append((self.headers["Host"], self.path))
        body = self.rfile.read(int(self.headers["Content-Length"] or 0)) or b"hello"
        self.send_response(200)
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with ThreadingHTTPServer(("127.0.0.1", 0), Echo) as server:
        server.heard, server.address = [], f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def listed():
    with serving() as server:
        yield server


@pytest.fixture
def unlisted():
    with serving() as server:
        yield server


@pytest.fixture
def box(tmp_path, monkeypatch):
    require("bwrap")
    require("curl")
    for name in ("http_proxy", "https_proxy", "all_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    return Box(tmp_path)


@pytest.fixture
def looked_up(monkeypatch):
    """Every name points at loopback, and no resolver is asked."""
    names, real = [], socket.getaddrinfo

    def resolve(host, *arguments):
        names.append(host.decode())
        return real("127.0.0.1", *arguments)

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    return names


def allowing(*domains, denied=()):
    return {"network": {"allowedDomains": domains, "deniedDomains": denied}}


async def test_by_default_there_is_no_network(box, unlisted):
    async with box.launch() as app:
        assert "exited with code 7" in await bash(app, f"{CURL} {unlisted.address}")
    assert unlisted.heard == []


async def test_a_listed_server_is_reached_through_the_proxy_and_no_other_is(box, listed, unlisted):
    async with box.launch(user=allowing(listed.address)) as app:
        assert await bash(app, f"{CURL} -H 'Host: other.test' '{listed.address}/a?b=c'") == "hello"
        assert await bash(app, f"{CURL} --proxytunnel {listed.address}/tunnel") == "hello"
        both = await bash(app, f"{CURL} {listed.address}/first {unlisted.address}")
        assert both == f"helloThe sandbox does not allow {unlisted.address}. See /sandbox.\n"
        assert "403" in await bash(app, f"{CURL} --proxytunnel {unlisted.address}")
        assert "400" in await bash(app, f"{CURL} -i --request-target / {unlisted.address}")
        for server in (listed, unlisted):
            assert "exited with code 7" in await bash(app, f"{CURL} --noproxy '*' {server.address}")
    assert listed.heard == [(listed.address, path) for path in ("/a?b=c", "/tunnel", "/first")]
    assert unlisted.heard == []


async def test_a_large_body_passes_both_ways(box, listed):
    box.put("sent", "0123456789" * 300_000)
    async with box.launch(user=allowing(listed.address)) as app:
        command = f"{CURL} -H Expect: --data-binary @sent {listed.address} | cmp - sent && echo same"
        assert await bash(app, command) == "same\n"


async def test_a_listed_server_that_is_down_is_reported(box):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        async with box.launch(user=allowing(address)) as app:
            assert f"Cannot connect to {address}" in await bash(app, f"{CURL} {address}")


async def test_a_project_can_take_domains_away_but_not_add_them(box, listed, unlisted):
    async with box.launch(user=allowing(listed.address), project=allowing(listed.address, unlisted.address)) as app:
        assert await bash(app, f"{CURL} {listed.address}") == "hello"
        assert "does not allow" in await bash(app, f"{CURL} {unlisted.address}")
    for project in (allowing(listed.address), allowing("127.0.0.1", denied=[unlisted.address])):
        async with box.launch(user=allowing("127.0.0.1"), project=project) as app:
            assert await bash(app, f"{CURL} {listed.address}") == "hello"
            assert "does not allow" in await bash(app, f"{CURL} {unlisted.address}")
    assert unlisted.heard == []


async def test_wildcards_cover_subdomains_and_no_name_may_lead_to_this_machine(box, unlisted, looked_up):
    refused = ["good.test", "notgood.test", "a.good.test.other.test", "bad.good.test", "BAD.good.test."]
    async with box.launch(user=allowing("*.good.test", denied=["bad.good.test"])) as app:
        for host in refused:
            assert "does not allow" in await bash(app, f"{CURL} {host}:{unlisted.server_port}")
        assert "to the local address 127.0.0.1" in await bash(app, f"{CURL} A.b.good.test:{unlisted.server_port}")
    assert looked_up == ["a.b.good.test"]
    assert unlisted.heard == []


async def test_macos_gives_a_stand_in_sandbox_exec_the_profile_and_a_working_proxy(tmp_path, listed, monkeypatch):
    curl, box, log = require("curl"), Box(tmp_path / 'a "quoted" name'), tmp_path / "arguments.json"
    program = tmp_path / "sandbox-exec"
    program.write_text(STAND_IN.format(python=sys.executable, log=str(log)))
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:/usr/bin:/bin")
    monkeypatch.setattr(platform, "system", lambda: "Darwin")
    env, secret = box.put(".env"), box.put("secret")
    async with box.launch(
        user=allowing(listed.address) | {"filesystem": {"allowWrite": ["."], "denyRead": ["secret"]}}
    ) as app:
        answer, port = (await bash(app, f'{curl} -sS {listed.address}; echo " ${{http_proxy##*:}}"')).split()
    arguments = json.loads(log.read_text())
    profile = arguments[1]
    assert answer == "hello"
    assert "quoted" not in profile
    for name, _, path in (each.partition("=") for each in arguments if each.startswith("PATH")):
        profile = profile.replace(f'(param "{name}")', path)
    expected = [
        "(deny network* file-write*",
        f"(allow file-write* (subpath {box.project}))",
        f"(deny file-write* (subpath {env}))",
        f"(deny file-read* file-write* (subpath {secret}))",
        f'(allow network-outbound (remote ip "localhost:{port}"))',
    ]
    assert sorted(expected, key=profile.index) == expected
