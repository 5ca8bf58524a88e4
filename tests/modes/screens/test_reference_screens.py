import re

import pytest

from iosm.testing import launch

SCREENS = "login model thinking scoped-models resume tree fork settings help hotkeys context trust extensions"


def with_shortcut(api):
    @api.register_shortcut("ctrl+alt+k")
    def kick(ctx):
        """Kick the tyres."""


async def test_help_starts_the_chosen_command():
    async with launch() as app:
        await app.send("/help")
        await app.choose("/compact")
        assert app.ctx.ui.get_editor_text() == "/compact "


@pytest.mark.parametrize("screen", [True, False])
async def test_hotkeys_show_rebound_keys_and_shortcuts(tmp_path, screen):
    (tmp_path / "keybindings.json").write_text('{"app.model.select": "f5"}')
    async with launch(with_shortcut, agent_dir=tmp_path, screen=screen, size=(120, 50)) as app:
        await app.send("/hotkeys")
        shown = app.text if screen else app.notices[-1]
        assert re.search(r"f5 +Choose the model", shown)
        if screen:
            assert "extended-keys" in shown
            app.terminal.type("tyres")
            shown = app.text
        assert re.search(r"ctrl\+alt\+k +Kick the tyres", shown)


async def test_context_parts_add_up_to_the_window_and_are_priced(tmp_path):
    (tmp_path / "AGENTS.md").write_text("word " * 8000)
    async with launch(cwd=tmp_path) as app:
        await app.send("/context")
        parts = {name: int(n.replace(",", "")) for name, n in re.findall(r"[■░] (\S.*?) +([\d,]+) ", app.text)}
        assert parts["AGENTS.md"] == pytest.approx(10_000, abs=5)
        assert sum(parts.values()) == pytest.approx(128_000, abs=len(parts))
        assert re.search(r"AGENTS.md .* \$0.0300", app.text)


@pytest.mark.parametrize("command", SCREENS.split())
async def test_every_screen_works_at_any_size_and_closes(command):
    async with launch(model="scripted/scripted-2") as app:
        await app.send("日本語 \x1b[31mhello")
        await app.send(f"/{command}")
        stack = app.terminal.screen.stack
        widget = stack.focused.widget
        assert stack.focused is not stack.base
        if command == "resume":
            await app.see("2 messages")
        for size in [(1, 1), (2, 2), (1, 30), (100, 1), (9, 4), (12, 3), (30, 8), (400, 120)]:
            app.terminal.resize(*size)
            app.terminal.press("down", "pagedown", "up")
            assert widget.failure is None
        app.terminal.resize(80, 24)
        await app.press("escape")
        assert stack.focused is stack.base and app.notices == []
