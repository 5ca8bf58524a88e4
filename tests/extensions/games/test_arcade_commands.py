"""/snake and /invaders: saves, high scores and the agent's strip."""

import anyio
import pytest

from iosm.testing import Step, launch

pytestmark = pytest.mark.parametrize(("name", "command"), [("snake", "/snake"), ("space-invaders", "/invaders")])


async def test_escape_saves_and_a_later_run_reopens_the_game_paused(name, command, tmp_path):
    places = {"cwd": tmp_path, "agent_dir": tmp_path / "agent"}
    async with launch(name, **places) as app:
        await app.send(command)
        app.terminal.advance(0.6)
        await app.press("escape")
        saved, path = app.ctx.session.saved(f"{name}-save"), app.ctx.session.path
        assert "Score" not in app.text
    async with launch(name, session=str(path), **places) as app:
        await app.send(command)
        app.terminal.advance(1)
        assert "PAUSED" in app.text
        await app.press("q")
        assert app.ctx.session.saved(f"{name}-save") == saved

        await app.send(command)
        await app.press("d")
        app.terminal.advance(0.3)
        await app.press("escape")
        assert app.ctx.session.saved(f"{name}-save") != saved


@pytest.mark.parametrize("damage", [{}, {"snake": "?", "aliens": 7}])
async def test_quitting_clears_the_save_and_keeps_the_high_score(name, command, damage):
    async with launch(name) as app:
        app.api.append_entry(f"{name}-save", {"highScore": 120} | damage)
        await app.send(command)
        await app.press("escape")
        await app.send(command)
        await app.press("d", "q")
        assert app.ctx.session.saved(f"{name}-save") == {"highScore": 120}
        await app.send(command)
        assert "High 120" in app.text
        assert "PAUSED" not in app.text


async def test_the_strip_follows_the_agent_even_while_the_game_is_paused(name, command):
    finish = anyio.Event()
    async with launch(name, script=[Step("Working on it", hold=finish)]) as app:
        await app.send("Go", wait=False)
        await app.send(command, wait=False)
        await app.see("● writing")
        await app.press("p")
        finish.set()
        await app.see("● finished")


async def test_it_is_on_by_default_and_not_for_the_agent_or_print_mode(name, command):
    async with launch(screen=False, no_extensions=False) as app:
        assert next(each for each in app.ctx.actions.commands() if f"/{each.name}" == command).user_only
        await app.send(command)
        assert "needs the full-screen interface" in app.notices[-1]
