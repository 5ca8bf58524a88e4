"""Where extensions come from, and what a reload swaps."""

import os
import textwrap

import pytest

from iosm.api import UserError
from iosm.testing import launch

SAYS = """
def setup(api):
    api.register_command("say")(lambda args, ctx: ctx.ui.notify("{}"))
"""


def write(path, source):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(source))
    return path


async def said(app, command="/say"):
    await app.send(command)
    return app.notices[-1]


async def test_the_users_folder_and_a_trusted_project_both_load(tmp_path):
    write(tmp_path / "agent/extensions/user.py", SAYS.format("user's"))
    write(tmp_path / "work/.iosm/extensions/local/__init__.py", SAYS.format("project's"))
    async with launch(cwd=tmp_path / "work", agent_dir=tmp_path / "agent", no_extensions=False, screen=False) as app:
        assert await said(app) == "project's"
        assert await said(app, "/user:say") == "user's"


async def test_an_untrusted_project_loads_only_once_it_is_trusted(tmp_path):
    write(tmp_path / ".iosm/extensions/local.py", SAYS.format("project's"))
    async with launch(cwd=tmp_path, no_extensions=False, approve=False, screen=False) as app:
        assert "not trusted" in app.notices[0]
        assert "There is no /say" in await said(app)
        await app.send("/trust yes")
        assert await said(app) == "project's"


async def test_a_copy_takes_the_place_of_the_bundled_extension(tmp_path):
    write(tmp_path / "extensions/doom_overlay.py", SAYS.format("mine"))
    async with launch(agent_dir=tmp_path, no_extensions=False, screen=False) as app:
        assert await said(app) == "mine"
        assert "There is no /doom" in await said(app, "/doom")


async def test_bundled_extensions_switch_off_and_on_again():
    async with launch(no_extensions=False, screen=False) as app:
        await app.send("/extensions -doom-overlay")
        assert "There is no /doom" in await said(app, "/doom")
        await app.send("/extensions +doom-overlay")
        assert "full-screen" in await said(app, "/doom")
        assert "not among the extensions" in await said(app, "/extensions +nothing")


async def test_an_unknown_name_is_an_error_with_a_suggestion():
    with pytest.raises(UserError, match="Did you mean doom-overlay"):
        async with launch("doom-overlya"):
            pass


async def test_typescript_is_reported_once(tmp_path):
    write(tmp_path / "extensions/old.ts", "export default () => {}")
    async with launch(agent_dir=tmp_path, no_extensions=False, screen=False) as app:
        await app.send("/reload")
        assert sum("old.ts" in notice for notice in app.notices) == 1


async def test_source_with_a_bom_and_crlf_loads(tmp_path):
    (path := tmp_path / "saved.py").write_bytes(SAYS.format("café").replace("\n", "\r\n").encode("utf-8-sig"))
    async with launch(path, screen=False) as app:
        assert await said(app) == "café"


async def test_reload_sees_an_edit_of_the_same_length_and_time_in_a_submodule(tmp_path):
    write(tmp_path / "mine/__init__.py", "from .inner import setup")
    inner = write(tmp_path / "mine/inner.py", SAYS.format("one"))
    async with launch(tmp_path / "mine") as app:
        await app.send("hello")
        before = inner.stat()
        inner.write_text(SAYS.format("two"))
        os.utime(inner, ns=(before.st_atime_ns, before.st_mtime_ns))
        await app.send("/reload")
        assert await said(app) == "two"
        assert len(app.ctx.session.messages()) == 2
        assert "hello" in app.text


@pytest.mark.parametrize("broken", ["\n\ndef setup(api)\n", "\ndef setup(api):\n    1 / 0\n"])
async def test_a_version_that_fails_leaves_the_old_one_working(tmp_path, broken):
    path = write(tmp_path / "mine.py", SAYS.format("old"))
    async with launch(path, screen=False) as app:
        path.write_text(broken)
        await app.send("/reload")
        assert any("mine failed in setup" in notice and "mine.py:3" in notice for notice in app.notices)
        assert await said(app) == "old"
