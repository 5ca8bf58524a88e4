"""The work of a frame depends on the window, and not on the history or the size of a message."""

import subprocess
import sys

import pytest

from iosm.agent.base.messages import AssistantMessage, Text, UserMessage
from iosm.widgets import highlight
from iosm.widgets.transcript import blocks
from iosm.widgets.transcript.layout import Layout

FIRST_FRAME = """
import sys
from iosm.agent.base.messages import AssistantMessage, Text, UserMessage
from iosm.engine.screen import Screen
from iosm.widgets.keymap import Keymap
from iosm.widgets.theme import Theme
from iosm.widgets.transcript.conversation import Conversation
from iosm.widgets.transcript.transcript import Transcript

transcript = Transcript(Theme(), Keymap(), print)
conversation, screen = Conversation(transcript, None), Screen(transcript, 80, 24)
for message in UserMessage("hi"), AssistantMessage([Text("**hi**")]), AssistantMessage([Text("```c\\nint x;")]):
    conversation.add(message)
    screen.render()
    print(*(name for name in ("markdown_it", "pygments", "PIL") if name in sys.modules))
"""


@pytest.fixture
def laid_out(monkeypatch):
    """The length of each piece of text that has been laid out."""
    sizes, lay_out = [], Layout.lay_out

    def counting(layout, piece):
        sizes.append(len(piece.text))
        return lay_out(layout, piece)

    monkeypatch.setattr(Layout, "lay_out", counting)
    return sizes


def test_layout_calls_do_not_grow_with_history(chat, laid_out):
    def calls(turns):
        view = chat(80, 24)
        history = [(UserMessage(f"ask {n}"), AssistantMessage([Text(f"**hi** there {n}")])) for n in range(turns)]
        view.conversation.load([message for turn in history for message in turn])
        steps = [view.draw, lambda: view.press("x"), lambda: view.resize(60, 24), lambda: view.stream("more")]
        counts = []
        for step in [*steps, lambda: view.press("pageup"), lambda: view.press("ctrl+home")]:
            laid_out.clear()
            step()
            counts.append(len(laid_out))
        return counts

    few = calls(50)
    assert calls(25_000) == few
    assert few[1] == 0 and 0 < max(few) <= 24


@pytest.mark.parametrize("where", ["collapsed", "expanded", "reply", "code", "prompt"])
def test_only_the_visible_part_of_a_5_mb_line_is_laid_out(chat, laid_out, where):
    view, line = chat(80, 24).set(expanded=where == "expanded"), "abcdefghi " * 500_000
    if where == "prompt":
        view.ask(line)
    elif where in ("reply", "code"):
        view.reply("```js\n" * (where == "code") + line)
    else:
        view.tool("bash", {"command": "cat"}, line)
    view.press("pageup", "ctrl+home")
    view.resize(60, 24)
    assert "abcdefghi" in view.text
    assert sum(laid_out) < 20_000


@pytest.mark.parametrize(
    ("opening", "line"),
    [("```py\n", "x = {}\n"), ("", "- item {}\n"), ("", "Paragraph {}\n\n"), ("|a|\n|-|\n", "|{}|\n")],
)
def test_a_delta_lays_out_only_the_end_of_a_2000_line_reply(chat, laid_out, opening, line):
    view = chat(80, 24).stream(opening + "".join(map(line.format, range(2000))))
    for number in range(2000, 2010):
        laid_out.clear()
        assert str(number) in view.stream(line.format(number)).text
        assert sum(laid_out) < 3200


def test_parsers_are_imported_only_when_something_needs_them():
    result = subprocess.run([sys.executable, "-c", FIRST_FRAME], capture_output=True, text=True, check=True)
    assert result.stdout.splitlines() == ["", "markdown_it", "markdown_it pygments"]


def test_a_label_that_is_half_streamed_loads_no_other_lexer(chat, monkeypatch):
    asked, lexer_for = set(), highlight.lexer_for
    monkeypatch.setattr(highlight, "lexer_for", lambda language: asked.add(language) or lexer_for(language))
    highlight._tokens.cache_clear()
    terminal = chat()
    for delta in ("```", "c", "s", "s\n", "a {}"):
        terminal.stream(delta)
    assert asked == {"css"}


def test_the_transcript_tells_the_engine_how_far_it_scrolled(chat, monkeypatch):
    terminal = chat().reply("\n\n".join(f"Paragraph {number} " + "word " * 9 for number in range(30)))
    monkeypatch.setattr("iosm.engine.encoder.frames.find_scroll", lambda *_: pytest.fail("it searched"))
    terminal.wheel(0, 0, -1)
    assert b"\x1b[1;12r\x1b[1H" + b"\x1bM" * 3 + b"\x1b[r" in terminal.output
    terminal.wheel(0, 0, 1)
    assert b"\x1b[1;12r\x1b[12H\n\n\n\x1b[r" in terminal.output
    terminal.reply("One more")
    assert b"\x1b[1;12r\x1b[12H\n\n\x1b[r" in terminal.output
    assert terminal.lines == terminal.screen.surface.lines()


def test_new_text_waits_a_frame_for_each_library_and_the_old_stays_in_view(chat):
    terminal = chat().set(may_lag=True).ask("hi")
    before = terminal.shown
    terminal.reply("**日本**\n\n```python\nx = 1\n```")
    frames = [terminal.shown]
    while terminal.screen.due() < float("inf"):
        terminal.draw()
        frames.append(terminal.shown)
    whole = chat().ask("hi").reply("**日本**\n\n```python\nx = 1\n```").shown
    assert frames == [before, before, before, whole]
    assert terminal.reply("**本**\n\n```python\ny\n```").shown != whole


def test_a_view_that_waits_shows_nothing_of_a_conversation_that_has_gone(chat):
    terminal = chat().set(may_lag=True).ask("old")
    terminal.transcript.clear()
    assert terminal.reply("new").shown == [""]


def test_a_huge_reply_is_not_cut_up_again_when_it_ends(chat, monkeypatch):
    text = "A paragraph.\n\n" * 5000
    terminal = chat().stream(text)
    before = terminal.shown
    monkeypatch.setattr(blocks, "markdown_runs", None)  # so that a call raises
    assert terminal.reply(text).shown == before and terminal.transcript.failure is None
    assert len(terminal.transcript.blocks) == 1
