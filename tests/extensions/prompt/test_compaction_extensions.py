import pytest

from iosm.api import SessionCompact, text_of
from iosm.testing import Step, launch


def summaries(app):
    return [event.entry.summary for event in app.events if isinstance(event, SessionCompact)]


async def test_the_configured_model_summarises_the_messages_and_the_earlier_summary():
    settings = {"customCompaction": {"model": "scripted-2"}}
    async with launch("custom-compaction", settings=settings, screen=False, script=["A", "One", "B", "Two"]) as app:
        for text in ("Plant trees", "/compact", "Water them", "/compact the soil"):
            await app.send(text)
        request = app.requests[-1]
        assert (request.model.id, request.max_tokens) == ("scripted-2", 8192)
        assert "Blockers" in request.system and "the soil" in request.system
        prompt = text_of(request.messages[0].content)
        assert "<earlier-summary>\nOne" in prompt and "Water them" in prompt
        assert summaries(app) == ["One", "Two"]


@pytest.mark.parametrize(("model", "failure"), [("", [" "]), ("", [Step(error="Bad request")]), ("no-such-model", [])])
async def test_any_failure_falls_back_to_the_default(model, failure):
    settings = {"customCompaction": {"model": model}}
    async with launch("custom-compaction", settings=settings, screen=False, script=["A", *failure, "Usual"]) as app:
        await app.send("Plant trees")
        await app.send("/compact")
        assert summaries(app) == ["Usual"]
        assert {request.model.id for request in app.requests} == {"scripted-1"}
        assert app.notices[0].startswith("Using the default compaction")


async def test_the_command_compacts_with_instructions():
    async with launch("trigger-compact", script=["A", "Notes"]) as app:
        await app.send("Plant trees")
        await app.send("/trigger-compact keep the dates")
        assert summaries(app) == ["Notes"]
        assert "keep the dates" in text_of(app.requests[-1].messages[0].content)


async def test_a_run_that_passes_the_threshold_is_compacted_once():
    large = [Step(calls=[("bash", {"command": "true"})], input_tokens=100_001), Step("B", input_tokens=100_100)]
    async with launch("trigger-compact", screen=False, script=[Step("A", input_tokens=99_000), *large, "Notes"]) as app:
        await app.send("Plant trees")
        assert summaries(app) == []
        await app.send("Water them")
        assert summaries(app) == ["Notes"] and app.notices == []
