import os
import stat
from contextlib import asynccontextmanager

import anyio
import pytest

from iosm.api import socket_address, text_of
from iosm.extensions.features.link import inbox, peers
from iosm.extensions.features.link.sockets import socket_path
from iosm.testing import Step, launch


@pytest.fixture
def terminal(tmp_path):
    """The folder's path is too long for a socket's address."""

    def start(name=None, *, flags=None, screen=False, **options):
        flags = flags or ({"link-name": name} if name else {})
        return launch("link", agent_dir=start.agent_dir, cwd=tmp_path, flags=flags, screen=screen, **options)

    start.agent_dir = tmp_path / ("long" * 30)
    return start


@pytest.fixture
def pair(terminal):
    @asynccontextmanager
    async def both():
        async with terminal("ann") as ann, terminal("bob") as bob:
            yield ann, bob

    return both


async def said(app, tool, **arguments):
    return text_of((await app.call(tool, **arguments)).content)


def heard(request):
    return text_of(request.messages[-1].content)


async def test_linking_is_opt_in_and_the_folder_is_private(terminal):
    async with terminal() as app:
        assert "not linked" in await said(app, "link_list")
        assert not (terminal.agent_dir / "link").exists()
        await app.send("/link-connect")
        assert app.statuses["link"].startswith("link t-")
        assert stat.S_IMODE((terminal.agent_dir / "link").stat().st_mode) == 0o700
    assert not list(terminal.agent_dir.glob("link/*.sock"))


async def test_clashing_names_are_numbered_and_listed_with_their_status(terminal):
    hold = anyio.Event()
    async with terminal("ann") as first, terminal("ANN", script=[Step("hm", hold=hold)]) as second, terminal("ann"):
        await second.send("think", wait=False)
        await second.until(lambda: second.requests)
        rows = [row.split() for row in (await said(first, "link_list")).splitlines()]
        assert [rows[0][:3], rows[1][:2], rows[2][:2]] == [
            ["ann", "(you)", "tool:link_list"],
            ["ANN-2", "thinking"],
            ["ann-3", "idle"],
        ]


async def test_the_name_comes_from_flag_variable_entry_or_session(terminal, monkeypatch):
    async def name(**options):
        async with terminal(**{"flags": {"link": True}, "continue_latest": True} | options) as app:
            await app.send("/reload")
            return app.statuses["link"].removeprefix("link ")

    async with terminal(flags={"link": True}) as app:
        app.api.set_session_name("my work")
        await app.send("/link-name")
        assert app.statuses["link"] == "link my work"
        await app.send("/link-name a/b*")
    assert await name() == "a/b"
    monkeypatch.setenv("IOSM_LINK_NAME", "from-env")
    assert await name() == "from-env"
    assert "IOSM_LINK_NAME" not in os.environ
    monkeypatch.setenv("IOSM_LINK_NAME", "from-env")
    assert await name(flags={"link-name": "flagged"}) == "flagged"


async def test_connecting_and_disconnecting_persist_and_outrank_the_switch(terminal):
    async with terminal() as app:
        await app.send("hello")
        await app.send("/link-connect")
    async with terminal(continue_latest=True) as app:
        assert "link" in app.statuses
        await app.send("/link-disconnect")
    async with terminal(continue_latest=True, flags={"link": True}) as app:
        assert "link" not in app.statuses
    async with terminal("named", continue_latest=True) as app:
        assert app.statuses["link"] == "link named"


async def test_a_message_shows_and_starts_no_turn(terminal):
    async with terminal("ann") as ann, terminal("bob", screen=True) as bob, terminal("cy") as cy:
        await ann.send("/link-broadcast tea\x1b[2J time")
        assert ann.notices[-1] == "Sent to bob.\nSent to cy."
        await bob.see("linked terminal ann")
        assert bob.requests == cy.requests == []
        await cy.send("anything new?")
        assert "tea" in text_of(cy.requests[0].messages[0].content)


async def test_triggering_messages_wait_for_idle_and_come_in_batches(pair):
    async with pair() as (ann, bob):
        bob.script(Step("busy", hold=(hold := anyio.Event())))
        await bob.send("work", wait=False)
        for message in [f"note {number}" for number in range(22)] + ["x" * 15_990]:
            assert await said(ann, "link_send", to="Bob", message=message, triggerTurn=True) == "Sent to Bob."
        assert len(bob.requests) == 1
        hold.set()
        await bob.until(lambda: len(bob.requests) == 4)
        assert [heard(request).count("terminal ann") for request in bob.requests[1:]] == [20, 2, 1]


async def test_a_prompt_returns_the_final_reply_and_is_never_a_command(pair):
    async with pair() as (ann, bob):
        bob.script(Step("Looking.", calls=[("link_list", {})]), "It is 42.")
        assert await said(ann, "link_prompt", to="bob", prompt="/quit") == "It is 42."
        assert heard(bob.requests[0]).endswith("\n/quit") and not bob.has_quit


async def test_each_way_that_a_prompt_is_refused(pair):
    async with pair() as (ann, bob):
        assert "is this terminal" in await said(ann, "link_prompt", to="Ann", prompt="hi")
        assert "named zed. Linked now: ann, bob" in await said(ann, "link_prompt", to="zed", prompt="hi")
        assert "empty" in await said(ann, "link_prompt", to="bob", prompt=" ")
        bob.script(Step(error="out of credit"), Step("busy", hold=anyio.Event()))
        assert "out of credit" in await said(ann, "link_prompt", to="bob", prompt="hi")
        await bob.send("work", wait=False)
        assert "busy" in await said(ann, "link_prompt", to="bob", prompt="hi")
        await ann.send("/link-broadcast " + "x" * (1 << 20))
        assert "over the limit of 1 MiB" in ann.notices[-1]


@pytest.mark.parametrize(
    ("signal", "silence", "limit", "outcome"),
    [(60, 0.2, 60, "silent for 0.2 s"), (0.02, 2, 3, "has not finished in 0.05 minutes")],
)
async def test_signals_keep_a_prompt_alive_up_to_its_limit(pair, monkeypatch, signal, silence, limit, outcome):
    monkeypatch.setattr(inbox, "SIGNAL_SECONDS", signal)
    monkeypatch.setattr(peers, "SILENCE_SECONDS", silence)
    monkeypatch.setattr(peers, "PROMPT_SECONDS", limit)
    async with pair() as (ann, bob):
        bob.script(Step("slow", hold=anyio.Event()))
        assert outcome in await said(ann, "link_prompt", to="bob", prompt="hi")


async def test_a_peer_that_is_stopped_by_its_user_says_so(pair):
    async with pair() as (ann, bob):
        bob.script(Step("slow", hold=anyio.Event()))
        ann.script(Step(calls=[("link_prompt", {"to": "bob", "prompt": "hi"})]))
        await ann.send("ask", wait=False)
        await bob.until(lambda: bob.requests)
        bob.ctx.abort()
        await ann.settle()
        assert "stopped before it replied" in text_of(ann.results[0].content)


async def test_bad_lines_are_refused_and_the_terminal_goes_on(pair, terminal):
    async with pair() as (ann, bob):
        for line in (b"not json\n", b'{"type":"done"}\n', b'{"type":"note","sender":"\xff"}\n'):
            with socket_address(socket_path(terminal.agent_dir / "link", "bob")) as address:
                async with await anyio.connect_unix(address) as stream:
                    await stream.send(line)
                    assert b'"refused"' in await stream.receive()
        assert await said(ann, "link_prompt", to="bob", prompt="hi") == "Done."
        assert bob.notices == []


async def test_a_reload_keeps_a_random_name_and_the_notes_that_wait_for_a_turn(terminal, monkeypatch):
    monkeypatch.setattr(inbox, "DEBOUNCE_SECONDS", 600)
    async with terminal("ann") as ann, terminal(flags={"link": True}) as other:
        name = other.statuses["link"].removeprefix("link ")
        await ann.call("link_send", to=name, message="Do not lose me", triggerTurn=True)
        await other.send("/reload")
        assert other.statuses["link"] == f"link {name}"
        assert text_of(other.ctx.context_messages()[-1].content).endswith("Do not lose me")
