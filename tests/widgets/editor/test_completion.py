import pytest

from iosm.widgets.editor import files
from iosm.widgets.editor.completion import Completer, Suggestion

COMMANDS = [Suggestion("models", "Scope models"), Suggestion("model", "Switch model"), Suggestion("new", "Start over")]
FILES = ["src/main.py", "src/make.py", "docs/domain.md", "my notes/to do.txt", "build/main.o", ".env", "a$b;c"]


@pytest.fixture
def project(tmp_path):
    root = tmp_path / "project"
    for name in FILES:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    (root / ".gitignore").write_text("build/\n")
    return root


@pytest.fixture(autouse=True)
def settle(editor, terminal, project):
    """Runs the background work that the completer has asked for."""
    jobs = []
    arguments = {"model": [Suggestion("large"), Suggestion("small")]}
    editor.completer = Completer(project, lambda: COMMANDS, lambda name: arguments.get(name, []), jobs.append)

    async def settle():
        while jobs:
            await jobs.pop(0)()
        terminal.draw()

    return settle


def listed(terminal):
    bottom = next(y for y, line in enumerate(terminal.lines) if line.startswith("╰"))
    return [line.strip() for line in terminal.lines[bottom + 1 :]]


def test_commands_are_listed_below_the_box(editor, terminal):
    terminal.type("/mo")
    assert listed(terminal) == ["› /models  Scope models", "/model   Switch model"]
    assert editor.height(40) == 5
    editor.max_suggestions = 1
    assert editor.height(40) == 4


@pytest.mark.parametrize(
    ("typed", "keys", "expected"),
    [
        ("/model", "enter", "/model"),
        ("/nw", "enter", "/new"),
        ("/mo", "down enter", "/model"),
        ("/nw", "escape enter", "/nw"),
        ("/zzz", "enter", "/zzz"),
        ("/model ", "enter", "/model "),
        ("/model small", "enter", "/model small"),
        ("/model sm", "enter", "/model small"),
        ("/mo", "down tab down tab enter", "/model small"),
        ("/nex", "backspace enter", "/new"),
        ("see /ne", "enter", "see /ne"),
    ],
)
def test_what_enter_sends(terminal, sent, typed, keys, expected):
    terminal.type(typed)
    terminal.press(*keys.split())
    assert sent == [expected]


@pytest.mark.parametrize("pasted", ["/mo", "see @ma"])
def test_a_paste_never_opens_the_list(editor, terminal, pasted):
    terminal.paste(pasted)
    assert not editor.completing


def test_recalled_commands_leave_the_arrows_to_history(editor, terminal):
    editor.history = ["first", "/model"]
    terminal.press("up", "up")
    assert editor.text == "first"


async def test_files_are_ranked_and_ignored_ones_left_out(editor, terminal, settle, sent):
    terminal.type("read @main")
    assert listed(terminal) == ["Looking for files…"]
    await settle()
    assert listed(terminal) == ["› src/main.py", "docs/domain.md"]
    terminal.press("enter")
    assert (editor.text, sent) == ("read @src/main.py ", [])


async def test_a_mention_with_spaces_is_quoted_and_folders_lead_on(editor, terminal, settle):
    terminal.type("@notes")
    await settle()
    terminal.press("tab")
    assert editor.text == '@"my notes/"'
    terminal.type("td")
    terminal.press("tab")
    assert editor.text == '@"my notes/to do.txt" '


async def test_an_address_is_not_a_mention(editor, terminal, settle):
    terminal.type("me@main")
    await settle()
    assert not editor.completing


async def test_a_stale_index_is_refreshed(terminal, settle, project, monkeypatch):
    terminal.type("@fres")
    await settle()
    (project / "fresh.txt").touch()
    with monkeypatch.context() as patch:
        patch.setattr(files, "STALE_SECONDS", -1)
        terminal.type("h")
    await settle()
    assert listed(terminal) == ["› fresh.txt"]


async def test_a_large_tree_is_searched_in_slices(terminal, settle, project, monkeypatch):
    for number in range(3 * files.SLICE):
        (project / "src" / f"file{number}.py").touch()
    sizes, ranked = [], files.ranked
    monkeypatch.setattr(files, "ranked", lambda query, names: sizes.append(len(names)) or ranked(query, names))
    terminal.type("@f")
    await settle()
    terminal.type("ile999")
    await settle()
    assert listed(terminal) == ["› src/file999.py"]
    assert max(sizes) <= files.SLICE + files.MAX_RESULTS


@pytest.mark.parametrize(
    ("typed", "tabs", "expected"),
    [
        ("open sr", 1, "open src/"),
        ("open sr", 2, "open src/ma"),
        ("open sr", 3, "open src/main.py "),
        ("my", 2, '"my notes/to do.txt" '),
        ('"my n', 1, '"my notes/"'),
        ("!cat my", 2, r"!cat my\ notes/to\ do.txt "),
        ("!cat a", 1, r"!cat a\$b\;c "),
        ("../project/DOC", 1, "../project/docs/"),
        (".e", 1, ".env "),
        ("nowhere/x", 1, "nowhere/x"),
    ],
)
async def test_tab_completes_paths(editor, terminal, settle, typed, tabs, expected):
    terminal.type(typed)
    for _ in range(tabs):
        terminal.press("tab")
        await settle()
    assert editor.text == expected


async def test_a_late_answer_leaves_newer_typing_alone(editor, terminal, settle):
    terminal.type("sr\t and")
    await settle()
    assert editor.text == "sr and"
