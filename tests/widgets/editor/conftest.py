import pytest

from iosm.engine.testing import VirtualTerminal
from iosm.widgets.editor.editor import Editor
from iosm.widgets.keymap import Keymap
from iosm.widgets.theme import Theme


@pytest.fixture
def sent():
    return []


@pytest.fixture
def editor(sent):
    editor = Editor(Theme(), Keymap())
    editor.on_submit = lambda text: sent.append(text) or True
    return editor


@pytest.fixture
def terminal(editor):
    return VirtualTerminal(editor, 40, 8)
