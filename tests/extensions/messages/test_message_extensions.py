import re

import pytest

from iosm.api import CustomMessageEntry, text_of
from iosm.testing import launch


@pytest.mark.parametrize(
    ("args", "shown", "colour"),
    [
        ("all well", "[INFO] all well", "success"),
        ("WARN hot", "[WARN] hot", "warning"),
        ("error x", "[ERROR] x", "error"),
    ],
)
async def test_a_status_is_boxed_in_its_colour_and_expands_to_the_time(args, shown, colour):
    async with launch("message-renderer") as app:
        await app.send(f"/status {args}")
        y, line = next((y, line) for y, line in enumerate(app.text.split("\n")) if f"│ {shown} " in line)
        assert int(app.terminal.cell(line.index("["), y).fg, 16) == app.ctx.ui.theme.colour(colour)
        assert not re.search(r"at \d\d:\d\d:\d\d", app.text)
        await app.press("ctrl+o")
        assert re.search(r"at \d\d:\d\d:\d\d", app.text)


async def test_with_no_ui_a_status_is_only_stored():
    async with launch("message-renderer", screen=False) as app:
        await app.send("/status warn hot")
        await app.send("/status warn")
        entry = app.ctx.session.last(CustomMessageEntry)
        assert (entry.custom_type, entry.content, entry.details) == ("status-update", "hot", {"level": "warn"})
        assert app.requests == [] and app.notices[0].startswith("Usage")


async def test_notifications_cross_between_extensions():
    heard = []
    async with launch("event-bus", lambda api: api.events.on("my:notification")(heard.append), screen=False) as app:
        await app.send("/emit")
        await app.send("/emit two words")
        await app.api.events.emit("my:notification", {"message": "back", "from": "test"})
        assert [data["message"] for data in heard] == ["Session started", "hello", "two words", "back"]
        assert app.notices == [f"Event from {data['from']}: {data['message']}" for data in heard]


async def test_input_is_rewritten_or_answered_locally():
    async with launch("input-transform", screen=False) as app:
        for text in ("PING", " Time ", "?quick"):
            await app.send(text)
        assert re.fullmatch(r"pong\|\d{4}-.* \d\d:\d\d:\d\d\|Usage.*", "|".join(app.notices))
        await app.send("?quick why so?")
        await app.send("ping the server")
        await app.api.send_user_message("ping")
        await app.settle()
        sent = [text_of(request.messages[-1].content) for request in app.requests]
        assert sent == ["Answer in one or two sentences: why so?", "ping the server", "ping"]
