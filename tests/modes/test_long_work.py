"""Long work leaves room for keys and frames, shows its progress, and stops on Escape.

No test here reads a clock. Slices are made to last no time, so that work pauses wherever it can.
"""

import gc
import math
import sys
import weakref

import anyio
import pytest

from iosm.agent.base import pacing
from iosm.agent.base.messages import text_of
from iosm.agent.providers.model import Model, Request
from iosm.agent.providers.provider import Endpoint, Provider
from iosm.agent.providers.reply import ProviderError, Reply
from iosm.agent.providers.wires import anthropic, chat, gemini, responses
from iosm.agent.run import chores
from iosm.agent.session.context import context_messages
from iosm.agent.session.tree import Session
from iosm.modes.tui import feed, pane
from iosm.modes.tui.screens import tree_rows
from iosm.testing import launch
from iosm.widgets.transcript.blocks import Prose
from support.long_sessions import write_long_session
from support.model_server import ModelServer, Scripted
from support.replies import body_of


@pytest.fixture
def pausing(monkeypatch):
    monkeypatch.setattr(pacing, "SLICE_SECONDS", 0)
    monkeypatch.setattr(pacing, "PAUSE_SECONDS", 0)
    monkeypatch.setattr(chores, "QUIET_SECONDS", 0)


@pytest.fixture
def saved(tmp_path):
    return write_long_session(tmp_path / "sessions/long.jsonl", tmp_path, 200)


@pytest.fixture
async def app(tmp_path, saved):
    async with launch(cwd=tmp_path, session=str(saved), session_dir=saved.parent) as app:
        yield app


async def as_soon_as(condition):
    """Unlike `until`, this looks at every turn of the loop, and so cannot miss a moment."""
    with anyio.fail_after(60):
        while not condition():
            await anyio.lowlevel.checkpoint()


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("/clone", "Copying the session"),
        ("/fork u0000040", "Copying the session"),
        ("/resume other.jsonl", "Opening the session"),
        ("/tree", "Reading the tree"),
        ("/export page.html", "Exporting"),
        ("/context", "Weighing the context"),
    ],
)
async def test_it_shows_progress_takes_keys_and_stops_on_escape(app, tmp_path, pausing, command, words):
    write_long_session(tmp_path / "other.jsonl", tmp_path, 200)
    session, files = app.ctx.session, sorted(tmp_path.rglob("*"))
    await app.send(command, wait=False)
    await as_soon_as(lambda: words in app.text)
    app.terminal.type("typed")
    assert "› typed" in app.text and "% ·" in app.text
    await app.press("escape")
    assert words not in app.text and "Session tree" not in app.text
    assert (app.ctx.session, sorted(tmp_path.rglob("*")), app.notices) == (session, files, [])


async def test_work_that_pauses_gives_the_same_result(app, saved, tmp_path, pausing):
    await app.send("/clone")
    assert app.ctx.session.path != saved
    assert app.ctx.session.path.read_bytes().split(b"\n")[1:] == saved.read_bytes().split(b"\n")[1:]
    await app.send(f"/resume {saved}")
    assert app.ctx.session.entries == Session.open(saved, tmp_path).entries


@pytest.mark.parametrize("wire", [anthropic, chat, gemini, responses])
async def test_a_request_is_built_with_a_pause_for_each_message(saved, tmp_path, pausing, monkeypatch, wire):
    pauses, pause = [], pacing.pause
    monkeypatch.setattr(pacing, "pause", lambda: pauses.append(1) or pause())
    request = Request(Model("m"), "", context_messages(Session.open(saved, tmp_path).branch()))
    with ModelServer() as server, pytest.raises(ProviderError, match="That will do"):
        server.script += [Scripted(error=(400, {}, "That will do."))]
        await wire.stream(request, Reply(request.model), Endpoint(server.url, "key"))
    assert server.requests == [body_of(wire, request)]
    assert len(pauses) >= len(request.messages) == 200


async def test_an_export_is_made_outside_this_process(app, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "iosm.agent.session.export", None)  # so that importing it raises
    await app.send("/export page.html")
    page = (tmp_path / "page.html").read_text()
    assert page.count("<strong>total</strong>") == 50 and page.endswith("</html>\n")


def bursting(pieces):
    """An extension with a model whose reply comes with no wait between its pieces."""

    async def stream(request, reply, endpoint):
        for piece in pieces:
            await reply.text(piece)
        await reply.finish()

    provider = Provider("burst", "Burst", models=[Model("one", "burst")], stream=stream, needs_key=False)
    return lambda api: api.register_provider(provider)


async def test_the_loop_turns_between_the_deltas_of_a_burst(pausing):
    heard, seen = [], set()
    async with launch(bursting(["word "] * 50), model="burst/one") as app:
        app.api.on("message_update")(lambda event, ctx: heard.append(event))
        await app.send("Go.", wait=False)
        await as_soon_as(lambda: seen.add(len(heard)) or len(heard) == 52)
    assert seen >= set(range(1, 52))


async def test_a_burst_is_added_to_its_block_in_one_piece(monkeypatch):
    monkeypatch.setattr(pacing, "SLICE_SECONDS", math.inf)
    added = []
    monkeypatch.setattr(Prose, "append", lambda self, text: added.append(text))
    async with launch(bursting(["word "] * 2000), model="burst/one") as app:
        await app.send("Go.")
    assert added == ["word " * 2000]


async def test_the_start_of_a_long_transcript_arrives_without_moving_the_reader(app, saved, pausing, monkeypatch):
    blocks = app._pane.chat.transcript.blocks
    whole = [(type(block), block.text) for block in blocks]
    monkeypatch.setattr(feed, "LOADED_AT_ONCE", 60)
    await app.send(f"/resume {saved}", wait=False)
    await as_soon_as(lambda: len(blocks) < len(whole))
    assert "Answer 50." in app.text
    app.terminal.press("pageup")
    reading = [row[:-1].rstrip() for row in app.text.splitlines()[:15]]  # but for the scrollbar
    await as_soon_as(lambda: len(blocks) == len(whole))
    assert [row[:-1].rstrip() for row in app.text.splitlines()[:15]] == reading
    assert [(type(block), block.text) for block in blocks] == whole


async def test_a_session_that_is_left_is_freed_without_the_collector(app):
    """The program hides a long session from the collector, so a cycle in it would be a leak."""
    blocks = [weakref.ref(block) for block in app._pane.chat.transcript.blocks[1:]]
    session = weakref.ref(app.ctx.session)
    gc.disable()
    try:
        await app.send("/tree")
        await app.press("escape")
        await app.send("/new")
        assert "Answer" not in app.text
        assert len(blocks) > 100 and [block() for block in blocks if block()] == []
        assert session() is None
    finally:
        gc.enable()


async def test_what_work_leaves_is_hidden_from_the_collector_but_not_while_a_dialog_is_open(app, monkeypatch):
    hidden_under = []
    monkeypatch.setattr(pacing, "_may_freeze", True)
    monkeypatch.setattr(pane, "REST_SECONDS", 0)
    monkeypatch.setattr(pacing, "keep_for_good", lambda: hidden_under.append(list(app.terminal.screen.stack.created)))
    await app.send("/model")
    await app.send("Hello")
    await app.press("escape")
    await app.until(lambda: hidden_under)
    assert not any(hidden_under)


async def test_a_long_list_is_let_go_of_bit_by_bit(pausing):
    items, sizes = list(range(3500)), set()
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(pacing.let_go, items)
        await as_soon_as(lambda: sizes.add(len(items)) or not items)
    assert sizes == {3500, 2500, 1500, 500, 0}


async def test_a_search_of_the_tree_goes_on_over_frames(app, monkeypatch):
    monkeypatch.setattr(tree_rows, "INDEXED_AT_ONCE", 5)
    await app.send("/tree")
    app.terminal.paste("answer 49.")
    assert "Looking…" in app.text
    app.terminal.advance(3)
    assert "model Answer 49." in app.text


def test_the_context_is_built_without_reading_what_was_compacted(tmp_path):
    branch = Session.open(write_long_session(tmp_path / "long.jsonl", tmp_path, 1000), tmp_path).branch()
    touched = []

    class Watched(list):
        def __getitem__(self, at):
            touched.append(at.start if isinstance(at, slice) else at)
            return super().__getitem__(at)

        def __iter__(self):
            touched.append(0)
            return super().__iter__()

    summary, first_kept, *_ = context_messages(Watched(branch))
    assert summary.summary == "The totals were checked." and text_of(first_kept.content).startswith("Request 200:")
    assert min(touched) > 790


async def test_behind_a_game_a_reply_is_read_only_as_often_as_it_is_painted():
    beats = []

    async def stream(request, reply, endpoint):
        for piece in ("one ", "two"):
            await reply.text(piece)
        beats.append(reply.beat_seconds)
        await reply.finish()

    def setup(api):
        api.register_provider(Provider("own", stream=stream, api_key="key", models=[Model("own-1", "own")]))

    async with launch("snake", setup) as app:
        await app.send("/model own-1")
        await app.send("/snake")
        app.terminal.advance(1)
        await app.send("Hello")
        await app.until(lambda: beats and not app._agent.runner.busy)
        await app.press("q")
        await app.send("Hello")
    assert beats == [pytest.approx(0.2), 0.1]
