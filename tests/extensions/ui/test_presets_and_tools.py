"""Choosing tools by preset or one at a time, and getting the choice back."""

import json

import pytest

from iosm.testing import launch

PRESETS = {
    "review": {"model": "scripted-2", "thinkingLevel": "high", "tools": ["read"], "instructions": "Only review."},
    "broken": {"provider": "nobody", "model": "none", "tools": ["teleport"], "instructions": "Still applies."},
}


@pytest.fixture
def places(tmp_path):
    (tmp_path / "agent").mkdir()
    (tmp_path / "agent" / "presets.json").write_text(json.dumps(PRESETS, indent=1), "utf-8-sig", newline="\r\n")
    return {"cwd": tmp_path, "agent_dir": tmp_path / "agent"}


async def test_the_flag_applies_everything_and_outranks_what_a_resume_restores(places):
    async with launch("preset", screen=False, flags={"preset": "Review"}, **places) as app:
        await app.send("Hello")
        request, path = app.requests[0], str(app.ctx.session.path)
        assert (request.model.id, request.thinking) == ("scripted-2", "high")
        assert [tool.name for tool in request.tools] == ["read"]
    async with launch("preset", session=path, **places) as app:
        await app.send("Again")
        assert app.statuses == {"preset": "preset:review"}
        assert app.requests[0].system.endswith("Only review.")
        assert "write" in app.api.get_active_tools()
    async with launch("preset", session=path, flags={"preset": "broken"}, **places) as app:
        assert app.statuses == {"preset": "preset:broken"}


async def test_the_shortcut_cycles_and_what_is_unknown_warns_while_the_rest_applies(places):
    async with launch("preset", **places) as app:
        usual = app.api.get_active_tools()
        await app.press("ctrl+shift+u")
        await app.send("Hello")
        assert "nobody" in app.notices[0]
        assert "teleport" in app.notices[1]
        assert app.requests[-1].system.endswith("Still applies.")
        assert app.api.get_active_tools() == usual

        await app.press("ctrl+shift+u")
        await app.send("/reload")
        assert app.api.get_active_tools() == ["read"]
        await app.press("ctrl+shift+u")
        await app.send("Hello")
        assert (app.api.get_active_tools(), app.statuses) == (usual, {})
        assert "Only review." not in app.requests[-1].system


@pytest.mark.parametrize("trusted", [True, False])
async def test_a_trusted_project_replaces_a_preset_whole(places, trusted):
    (places["cwd"] / ".iosm").mkdir()
    (places["cwd"] / ".iosm" / "presets.json").write_text('{"review": {"tools": ["bash"]}}')
    async with launch("preset", approve=False, **places) as app:
        await app.choose("Yes" if trusted else "No")
        await app.send("/preset")
        await app.choose("review")
        expected = (["bash"], "scripted-1") if trusted else (["read"], "scripted-2")
        assert (app.api.get_active_tools(), app.ctx.model.id) == expected


async def test_a_wrong_name_lists_the_choices_and_a_wrong_file_is_named(places):
    async with launch("preset", screen=False, **places) as app:
        await app.send("/preset nope")
        assert "(none), broken, review" in app.notices[-1]
        (places["agent_dir"] / "presets.json").write_text('{"odd": {"tools": "read"}}')
        await app.send("/preset odd")
        assert "presets.json: preset odd" in app.notices[-1]


async def test_a_toggled_tool_goes_at_once_and_the_choice_follows_the_branch():
    async with launch("tools") as app:
        usual = app.api.get_active_tools()
        await app.send("Hello")
        before = app.ctx.session.leaf_id
        await app.send("/tools")
        await app.choose("● write")
        assert "○ write" in app.text
        await app.press("escape")
        await app.send("Again")
        after = app.ctx.session.leaf_id
        assert [tool.name for tool in app.requests[-1].tools] == [name for name in usual if name != "write"]

        await app.ctx.actions.navigate(before)
        assert app.api.get_active_tools() == usual
        await app.ctx.actions.navigate(after)
        assert "write" not in app.api.get_active_tools()


async def test_saved_tools_are_restored_with_no_ui_less_those_that_have_gone():
    async with launch("tools", screen=False) as app:
        app.api.append_entry("tools-config", {"enabledTools": ["read", "vanished"]})
        await app.send("/reload")
        assert app.api.get_active_tools() == ["read"]
