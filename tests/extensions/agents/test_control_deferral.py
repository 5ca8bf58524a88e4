"""Transitions that the agent asks for wait until its run has settled, in every mode."""

import anyio
import pytest

from iosm.api import Cancel, text_of
from iosm.testing import Step, launch
from support.children import last_said
from support.model_server import Scripted
from support.product import enter, entries

NEW = ("sessions", {"action": "new", "message": "Fresh start"})


def switch(model):
    return "models", {"action": "switch", "modelId": model}


@pytest.mark.parametrize("mode", ["text", "json", "rpc", "screen"])
def test_a_new_session_and_a_new_model_follow_the_run(product, mode):
    change = ("models", {"action": "switch", "modelId": "mock-2", "message": "Changed"})
    product.server.script += [
        Scripted(calls=[NEW]),
        Scripted("a"),
        Scripted(calls=[change]),
        Scripted("b"),
        Scripted("The end"),
    ]
    if mode == "screen":
        with product.screen("-e", "control") as program:
            enter(program, "Go")
            program.until("The end")
    elif mode == "rpc":
        with product.rpc("-e", "control") as client:
            client.call("prompt", message="Go")
            client.until(type="agent_settled")
            assert client.call("get_last_assistant_text") == {"text": "The end"}
    else:
        done = product.run("-e", "control", "--mode", mode, "Go")
        assert (done.returncode, "The end" in done.stdout) == (0, True)
    first, second = product.sessions
    assert entries(second)[0]["parentSession"] == str(first)
    assert [each["model"] for each in product.server.requests] == ["mock-1"] * 4 + ["mock-2"]
    assert "model=mock/mock-2" in last_said(product.server.requests[-1])


async def test_there_is_one_slot_but_a_switch_replaces_a_switch():
    queue = ("sessions", {"action": "queue_message", "message": "Hello"})
    calls = [switch("scripted-1"), switch("scripted-2"), NEW, queue, ("tree", {"action": "compact"})]
    async with launch("control", screen=False, script=[Step(calls=[call]) for call in calls]) as app:
        at_rest = []
        app.api.on("agent_settled")(lambda event, ctx: at_rest.append(ctx.model.id))
        await app.send("Go")
        assert [result.is_error for result in app.results] == [False, False, True, True, True]
        assert at_rest == ["scripted-2"]


async def test_escape_clears_the_slot():
    async with launch("control", script=[Step(calls=[NEW]), Step("Still going", hold=anyio.Event())]) as app:
        before = app.ctx.session.id
        await app.send("Go", wait=False)
        await app.see("Still going")
        await app.press("escape")
        await app.send("Again")
        assert app.ctx.session.id == before


async def test_a_cancelled_transition_warns_and_sends_no_message():
    async with launch("control", screen=False, script=[Step(calls=[NEW])]) as app:
        app.api.on("session_before_switch")(lambda event, ctx: Cancel())
        await app.send("Go")
        assert (app.notices, len(app.requests)) == (["new_session was cancelled."], 2)


async def test_transitions_with_no_word_from_the_user_are_capped():
    async with launch("control", screen=False, script=[Step(calls=[NEW]), "Ending"] * 11) as app:
        await app.send("Go")
        assert "in a row is the limit" in text_of(app.results[-1].content)
        assert not (await app.call(NEW[0], **NEW[1])).is_error


async def test_a_reload_of_changed_code_needs_the_users_consent(tmp_path):
    mine = tmp_path / "mine.py"
    mine.write_text("def setup(api): pass")
    async with launch("control", mine, screen=False) as app:
        await app.call("sessions", action="reload", message="Reloaded")
        assert "Reloaded" in str(app.requests[-1].messages[-1])
        mine.write_text("def setup(api): api.register_tool(lambda: 'x', name='added')")
        await app.call("sessions", action="reload")
        assert "consent" in app.notices[-1]
        assert not app.api.get_tool("added")
