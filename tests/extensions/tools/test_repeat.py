"""/repeat: the picker, and each way through an editor."""

import shlex
import tempfile
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from iosm.testing import launch

pytestmark = pytest.mark.anyio

CHANGE = {"path": "a.txt", "edits": [{"oldText": "two", "newText": "2"}]}


@pytest.fixture
def editor(tmp_path, monkeypatch):
    """Sets an editor that is a shell script, with the name of one that takes a line number."""
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))

    def use(script):
        path = tmp_path / "nano"
        path.write_text(f"#!/bin/sh\nfor file; do :; done\n{script}\n")
        path.chmod(0o755)
        monkeypatch.setenv("EDITOR", shlex.quote(str(path)))

    return use


@asynccontextmanager
async def after_changes():
    async with launch("repeat") as app:
        await app.call("write", path="a.txt", content="one\ntwo\n")
        await app.call("edit", **CHANGE)
        yield app, app.ctx.cwd / "a.txt"


async def repeat(app, *choices):
    told = len(app.notices)
    await app.send("/repeat")
    for choice in choices:
        await app.choose(choice)
    await app.until(lambda: len(app.notices) > told)
    return app.notices[-1]


async def test_the_newest_is_first_every_word_must_match_and_bash_loads_into_the_prompt():
    async with launch("repeat") as app:
        await app.send("/repeat")
        assert "no bash, edit or write call" in app.notices[-1]
        for command in ("echo alpha\necho beta", "echo b e t a alpha", "echo gamma"):
            await app.call("bash", command=command)
        await app.send("/repeat")
        await app.press("enter")
        assert app.ctx.ui.get_editor_text() == "!echo gamma"
        await app.send("/repeat nothing")
        assert "No matches" in app.text
        await app.press("escape")
        assert "1/3" in app.text
        app.terminal.type("BETA alpha")
        assert "1/1" in app.text
        await app.press("enter")
        assert app.ctx.ui.get_editor_text() == "!echo alpha\necho beta"


async def test_with_no_editor_the_call_is_run_again():
    async with after_changes() as (app, file):
        assert "was not found" in await repeat(app, "edit")
        await repeat(app, "write")
        assert file.read_text() == "one\ntwo\n"


@pytest.mark.parametrize(
    ("script", "start", "expected"),
    [
        ('echo more >> "$file"', "What was written", "one\ntwo\nmore\n"),
        ('echo more >> "$file"', "What the file holds", "one\n2\nmore\n"),
        ('touch "$file"', "What was written", "one\ntwo\n"),
        ("true", "What was written", "one\n2\n"),
        ('echo more >> "$file"; exit 1', "What was written", "one\n2\n"),
    ],
)
async def test_a_copy_is_applied_only_if_it_is_saved_and_the_editor_exits_cleanly(editor, script, start, expected):
    editor(script)
    async with after_changes() as (app, file):
        await repeat(app, "write", start)
        assert file.read_text() == expected
        assert not list(Path(tempfile.gettempdir()).glob("iosm-repeat-*"))


async def test_an_edit_is_made_again_in_a_copy_if_its_text_occurs_once(editor):
    editor('touch "$file"')
    async with after_changes() as (app, file):
        file.write_bytes(b"two\ntwo\n")
        assert "a.txt was not changed. The oldText of edits[0] is not unique" in await repeat(app, "edit", "A copy")
        file.write_bytes(b"\xef\xbb\xbfzero\r\ntwo\r\n")
        await repeat(app, "edit", "A copy")
        assert file.read_bytes() == b"\xef\xbb\xbfzero\r\n2\r\n"


async def test_the_real_file_opens_at_the_first_changed_line(editor):
    editor('echo "$1" >> "$file"')
    async with after_changes() as (app, file):
        await app.send("/repeat")
        await app.choose("edit")
        await app.choose("The file itself")
        await app.until(lambda: file.read_text() == "one\n2\n+2\n")


async def test_a_file_that_changed_meanwhile_is_not_overwritten_and_the_copy_is_kept(editor):
    editor('echo mine > "$file"; echo theirs > a.txt')
    async with after_changes() as (app, file):
        notice = await repeat(app, "write", "What was written")
        assert (file.read_text(), Path(notice.partition(" is in ")[2]).read_text()) == ("theirs\n", "mine\n")


async def test_with_no_screen_it_refuses():
    async with launch("repeat", screen=False) as app:
        await app.send("/repeat")
        assert app.notices == ["/repeat needs the full-screen interface."]
