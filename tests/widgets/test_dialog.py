import pytest

from iosm.engine.testing import VirtualTerminal
from iosm.engine.text import wrap
from iosm.widgets.dialog import EditorDialog, InputDialog, Pager
from iosm.widgets.field import TextField
from iosm.widgets.keymap import Keymap
from iosm.widgets.theme import Theme

LINES = "\n".join(f"line {number}" for number in range(50))


def test_a_field_scrolls_sideways_to_the_caret():
    terminal = VirtualTerminal(TextField(Theme(), Keymap()), 6, 1)
    terminal.type("abcdef日本")
    assert (terminal.lines, terminal.cursor) == (["f日本"], (5, 0))
    terminal.press("backspace", "backspace")
    assert terminal.lines == ["bcdef"]
    terminal.press("home")
    assert (terminal.lines, terminal.cursor) == (["abcdef"], (0, 0))


def test_a_secret_is_masked_and_loses_its_pasted_line_break():
    answers = []
    terminal = VirtualTerminal(InputDialog(Theme(), Keymap(), "Key", answers.append, secret=True), 40, 3)
    terminal.paste("hunter2\r\n")
    assert terminal.lines[1].startswith("│ › ••••••• ")
    terminal.press("enter")
    assert answers == ["hunter2"]


def test_the_editor_dialog_takes_several_lines():
    answers = []
    terminal = VirtualTerminal(EditorDialog(Theme(), Keymap(), "Edit", answers.append, text="a"))
    terminal.type("\nb\\\r")
    terminal.paste(LINES)
    terminal.press("enter")
    assert answers == ["a\nb\n" + LINES]


def test_the_pager_scrolls_and_lays_out_once_for_a_width_and_theme():
    theme, widths, answers = Theme(), [], []
    pager = Pager(theme, Keymap(), "Help", lambda width: widths.append(width) or wrap(LINES, width), answers.append)
    terminal = VirtualTerminal(pager, 40, 7)
    terminal.press("pagedown", "down")
    assert "line 6" in terminal.lines[1]
    terminal.press("end")
    assert "46-50/50" in terminal.lines[-1]
    assert widths == [36]
    theme.use_built_in("light")
    terminal.press("q")
    assert (widths, answers) == ([36, 36], [None])


@pytest.mark.parametrize("size", [(1, 1), (2, 5), (10, 3), (12, 2), (400, 120)])
@pytest.mark.parametrize(
    "make",
    [
        lambda done: InputDialog(Theme(), Keymap(), "漢字" * 9, done, message=LINES, text="漢字"),
        lambda done: EditorDialog(Theme(), Keymap(), "Edit", done, text=LINES),
        lambda done: Pager(Theme(), Keymap(), "Help", lambda width: wrap(LINES, width), done),
    ],
)
def test_dialogs_work_and_cancel_at_any_size(make, size):
    answers = []
    dialog = make(answers.append)
    dialog.deadline = 10
    VirtualTerminal(dialog, *size).press("x", "up", "pagedown", "escape")
    assert (dialog.failure, answers) == (None, [None])
