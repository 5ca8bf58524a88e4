"""Extensions that change the header, the footer, the editor, the statuses and the window."""

import anyio
import pytest

from iosm import __version__
from iosm.testing import Step, launch
from support.product import enter

DECORATIONS = (
    *("status-line", "widget-placement", "model-status", "custom-footer", "custom-header"),
    *("modal-editor", "rainbow-editor", "titlebar-spinner", "notify", "commands"),
)


async def test_the_status_line_counts_turns_until_a_new_session():
    finish = anyio.Event()
    async with launch("status-line", script=["One", Step(hold=finish)]) as app:
        await app.send("Hello")
        await app.send("Again", wait=False)
        await app.see("Turn 2 running")
        finish.set()
        await app.see("Turn 2 complete")
        await app.settle()
        await app.send("/new")
        await app.see("Ready")
        await app.send("Hello")
        await app.see("Turn 1 complete")


async def test_the_status_line_does_not_call_a_stopped_turn_running():
    async with launch("status-line", script=[Step(hold=anyio.Event())]) as app:
        await app.send("Hello", wait=False)
        await app.see("Turn 1 running")
        await app.press("escape")
        await app.see("Turn 1 stopped")


async def test_widgets_sit_on_both_sides_of_the_editor_in_a_new_session_too():
    async with launch("widget-placement") as app:
        await app.send("/new")
        assert app.text.index("widget above") < app.text.index("│ ›") < app.text.index("widget below")


async def test_a_change_of_model_is_announced_and_a_restore_is_not():
    async with launch("model-status") as app:
        assert app.statuses == {"model": "scripted-1"}
        await app.send("Hello")
        first = app.ctx.session.path
        await app.ctx.actions.new()
        await app.api.set_model("scripted-2")
        assert app.statuses == {"model": "scripted-2"}
        await app.ctx.actions.resume(str(first))
        assert app.statuses == {"model": "scripted-1"}
        assert app.notices == ["The model is now scripted/scripted-2."]


async def test_the_footer_totals_the_branch_and_toggles_back(tmp_path):
    (tmp_path / ".git").mkdir()
    (tmp_path / ".git" / "HEAD").write_text("ref: refs/heads/topic\n")
    async with launch("custom-footer", cwd=tmp_path, script=[Step("Hi", input_tokens=600)] * 2) as app:
        await app.send("/footer")
        await app.send("One")
        first = app.ctx.session.leaf_id
        await app.send("Two")
        words = app.text.splitlines()[-1].split()
        assert [words[0], *words[2:]] == ["↑1.2k", "$0.004", "scripted-1", "(topic)"]
        await app.ctx.actions.navigate(first)
        assert "↑600 " in app.text
        await app.send("/footer")
        await app.see("of 128k")


async def test_the_mascot_gives_way_to_the_usual_header():
    async with launch("custom-header") as app:
        assert f"iosm {__version__}" in app.text
        assert "/builtin-header brings" in app.text
        await app.send("/builtin-header")
        assert "/builtin-header brings" not in app.text
        assert "/help" in app.text


async def test_the_modal_editor_edits_and_its_second_escape_stops_the_agent():
    async with launch("modal-editor", script=[Step(hold=anyio.Event())]) as app:
        app.terminal.type("one two three")
        assert "INSERT" in app.text
        await app.press("escape")
        app.terminal.type("0dw")
        assert "NORMAL" in app.text
        app.terminal.press("enter")
        await app.until(lambda: app.requests)
        assert "› two three" in app.text
        app.terminal.press("escape", "escape")
        await app.until(lambda: app.ctx.activity == "stopped")


async def test_the_rainbow_shines_then_rests_and_costs_nothing_without_the_word():
    async with launch("rainbow-editor") as app:
        app.terminal.type("so UltraThink")
        x, y = app.terminal.cursor

        def colours_after(seconds):
            app.terminal.advance(seconds)
            return [app.terminal.cell(column, y).fg for column in range(x - 10, x)]

        shining, resting = colours_after(0.29), colours_after(0.5)
        assert len(set(resting)) == 7
        assert [at for at in range(10) if shining[at] != resting[at]] == [3, 4, 5]
        assert colours_after(0.3) == resting
        await app.press("backspace")
        assert app.terminal.screen.due() == float("inf")


async def test_the_title_spins_only_while_the_agent_works():
    finish = anyio.Event()
    async with launch("titlebar-spinner", script=[Step(hold=finish)]) as app:

        def title():
            app.terminal.draw()
            return app.terminal.pyte.title

        app.api.set_session_name("Fix")
        await app.send("Hello", wait=False)
        first = await app.until(lambda: title()[1:] == " iosm - Fix - project" and title())
        await app.until(lambda: title() != first)
        finish.set()
        await app.until(lambda: title() == "iosm - Fix - project")


@pytest.mark.parametrize(
    ("kitty", "sequence"),
    [("", b"\x1b]777;notify;iosm;Ready for input\x1b\\"), ("1", b"\x1b]99;i=iosm:p=body;Ready for input\x1b\\")],
)
async def test_the_notice_suits_the_terminal(kitty, sequence, monkeypatch):
    monkeypatch.setenv("KITTY_WINDOW_ID", kitty)
    async with launch("notify") as app:
        await app.send("Hello")
        app.terminal.draw()
        assert app.terminal.output.count(sequence) == 1


async def test_windows_terminal_gets_a_toast_from_a_stand_in_powershell(tmp_path, monkeypatch):
    (tmp_path / "powershell.exe").write_text('#!/bin/sh\nprintf "%s" "$3" > "$0.script"\n')
    (tmp_path / "powershell.exe").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    monkeypatch.setenv("WT_SESSION", "1")
    async with launch("notify", screen=False) as app:
        await app.send("Hello")
        assert "Ready for input" in (tmp_path / "powershell.exe.script").read_text()


def test_together_they_leave_print_mode_as_it_was(product):
    ran = product.run(*(word for name in DECORATIONS for word in ("-e", name)), "-p", "Hello")
    assert (ran.returncode, ran.stdout) == (0, "finished\n")
    assert "failed" not in ran.stderr


def test_together_they_work_on_a_real_terminal(product):
    with product.screen(*(word for name in DECORATIONS for word in ("-e", name)), ready="A widget above") as program:
        enter(program, "ultrathink")
        program.until("Turn 1 complete")
