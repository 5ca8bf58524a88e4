import pytest

from iosm.api import text_of
from iosm.testing import launch


async def heard(app, count):
    await app.until(lambda: len(app.requests) == count and app.ctx.is_idle)
    return text_of(app.requests[-1].messages[-1].content)


@pytest.mark.parametrize("screen", [True, False])
async def test_text_starts_a_turn_and_the_file_is_emptied(tmp_path, screen):
    trigger = tmp_path / "agent-trigger.txt"
    async with launch("file-trigger", agent_dir=tmp_path, screen=screen) as app:
        trigger.write_text("The build failed\n")
        assert await heard(app, 1) == "External trigger: The build failed"
        assert trigger.read_text() == ""
        with trigger.open("ab") as file:
            file.write(b"\xef\xbb\xbfNow it passes\r\n")
        assert await heard(app, 2) == "External trigger: Now it passes"


async def test_text_that_was_waiting_is_taken_and_an_unreadable_file_is_kept(tmp_path):
    trigger = tmp_path / "agent-trigger.txt"
    trigger.write_text("Early")
    async with launch("file-trigger", agent_dir=tmp_path, screen=False) as app:
        assert await heard(app, 1) == "External trigger: Early"
        trigger.write_bytes(b"caf\xe9")
        await app.until(lambda: app.notices)
        assert "agent-trigger.txt is not UTF-8" in app.notices[0] and trigger.read_bytes() == b"caf\xe9"
        trigger.write_text("café", encoding="utf-8")
        assert await heard(app, 2) == "External trigger: café"
