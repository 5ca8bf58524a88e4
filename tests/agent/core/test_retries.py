import threading

import pytest

from iosm.agent.session.context import transcript
from iosm.agent.session.entries import CustomEntry
from support.agents import refusal, said
from support.model_server import Scripted, chunk


def delays(app):
    return [event.delay_ms for event in app.seen("AutoRetryStart")]


async def test_retries_back_off_and_stop_at_the_limit(app, server):
    server.script = [refusal(503, "overloaded")] * 9
    await app.say("go")
    assert (delays(app), len(server.requests), app.agent.activity) == ([10, 20, 40], 4, "failed")
    (end,) = app.seen("AutoRetryEnd")
    assert not end.success and "overloaded" in end.final_error


async def test_a_rate_limit_that_mentions_tokens_waits_as_told_and_never_compacts(app, server):
    server.script = [refusal(429, "too many tokens per minute", {"Retry-After": "0.05"})]
    await app.say("go")
    assert delays(app) == [50]
    assert app.seen("AutoRetryEnd")[0].success
    assert not app.seen("CompactionStart")


async def test_the_wait_can_be_cancelled(app, server):
    server.script = [refusal(429, "slow down", {"Retry-After": "500"})]
    await app.do("prompt", message="go")
    await app.until("AutoRetryStart")
    await app.do("abort_retry")
    await app.settled()
    assert (delays(app), len(server.requests), app.agent.activity) == ([500_000], 1, "stopped")
    assert not app.seen("AutoRetryEnd")[0].success


@pytest.mark.parametrize(
    "answer", [refusal(401, "who?"), refusal(400, "no"), refusal(429, "tomorrow", {"Retry-After": "86400"})]
)
async def test_what_waiting_cannot_fix_is_not_retried(app, server, answer):
    server.script = [answer]
    await app.say("go")
    assert (len(server.requests), app.session.messages()[-1].stop_reason) == (1, "error")
    await app.say("again")
    assert said(server.requests[1]) == ["go", "again"]


async def test_retries_can_be_turned_off(app, server):
    await app.do("set_auto_retry", enabled=False)
    server.script = [refusal(503, "overloaded")]
    await app.say("go")
    assert len(server.requests) == 1


async def test_a_negative_delay_is_no_delay(app, server):
    app.agent.settings.set("retry.baseDelayMs", -5)
    server.script = [refusal(503, "overloaded")]
    await app.say("go")
    assert (delays(app), app.agent.activity) == ([0], "finished")


@pytest.mark.parametrize("fault", ["stall", "pings", "cut", "hang up"])
async def test_a_stalled_or_cut_stream_is_retried_without_repeating_its_text(app, server, fault):
    opening = [chunk({"content": "Hel"})]
    server.script = [
        {
            "stall": Scripted(raw=opening, hold=threading.Event()),
            "pings": Scripted(raw=opening + [b": ping\n\n"] * 10_000, pause=0.02),
            "cut": Scripted(raw=opening),
            "hang up": Scripted(hang_up=True),
        }[fault]
    ]

    @app.on("message_update")
    async def be_patient_next_time(event):
        app.agent.settings.set("httpIdleTimeoutMs", None, layer="session")

    app.agent.settings.set("retry.maxRetries", 100)  # on a busy machine the short deadline can pass before any text
    if fault in ("stall", "pings"):
        app.agent.settings.set("httpIdleTimeoutMs", 400, layer="session")
    await app.say("go")
    assert app.seen("ReplyWithdrawn")
    assert said(server.requests[-1]) == ["go"]
    assert [message.content[0].text for message in transcript(app.session.branch())] == ["go", "finished"]


async def test_the_failed_reply_is_withdrawn_even_if_a_hook_has_saved_something_after_it(app, server):
    @app.on("message_end")
    async def note(event):
        app.agent.append(CustomEntry("note"))

    server.script = [refusal(503, "overloaded")]
    await app.say("go")
    assert len(transcript(app.session.branch())) == 2


@pytest.mark.parametrize(("refusals", "outcome"), [(1, "finished"), (5, "failed")])
async def test_a_rejected_image_becomes_a_note_once_and_for_good(app, start, server, refusals, outcome):
    server.script = [refusal(400, "Could not process image")] * refusals
    await app.do("prompt", message="look", images=[{"type": "image", "data": "AAAA", "mimeType": "image/png"}])
    await app.settled()
    assert (len(server.requests), app.agent.activity) == (2, outcome)
    await (await start(continue_latest=True)).say("again")
    assert ["AAAA" in str(request) for request in server.requests] == [True, False, False]
    assert "rejected it" in said(server.requests[-1])[0]
    assert "AAAA" in app.session.path.read_text()
