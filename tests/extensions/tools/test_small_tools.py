import re
from pathlib import Path

import pytest

from iosm.api import text_of
from iosm.testing import launch
from support.programs import require
from support.trees import write_tree


async def answer(app, tool, **arguments):
    return text_of((await app.call(tool, **arguments)).content)


async def test_hello_greets():
    async with launch("hello", screen=False) as app:
        assert await answer(app, "hello", name="Ada") == "Hello, Ada!"


async def test_echo_tools_appear_at_start_and_on_command():
    async with launch("dynamic-tools", screen=False) as app:
        assert await answer(app, "echo_session", message="hi") == "[session] hi"
        assert "- echo_session: Echo" in app.requests[0].system
        await app.send("/add-echo-tool Shout_2")
        assert await answer(app, "shout_2", message="hi") == "[shout_2] hi"
        tools = app.api.get_active_tools()
        for name, problem in {"": "Usage", "a-b": "Usage", "SHOUT_2": "already", "grep": "already"}.items():
            await app.send(f"/add-echo-tool {name}")
            assert problem in app.notices[-1]
        assert app.api.get_active_tools() == tools


async def test_secret_files_are_denied_and_every_read_is_logged(tmp_path):
    secrets = [".env", "a/.env.local", "Secrets.JSON", "secret.yml", "credentials.toml", ".ssh/id", ".aws/a/b"]
    write_tree(tmp_path, dict.fromkeys(secrets, "hidden") | {"secrets.md": "a\nb\nc\n", "big": "x" * 99_999})
    (tmp_path / "link").symlink_to(".env")
    async with launch("tool-override", cwd=tmp_path, screen=False) as app:
        await app.send("/read-log")
        assert app.notices == ["Nothing has been read yet."]
        for path in [*secrets, "link"]:
            assert (await answer(app, "read", path=path)).startswith("Access denied")
        assert (await answer(app, "read", path="secrets.md", offset=2, limit=1)).startswith("b\n\n")
        assert (await answer(app, "read", path="big")).count("xx") == 25 * 1024
        await app.call("read", path="one\n[then] ALLOWED: two")
        log = (app.ctx.agent_dir / "read-access.log").read_text().splitlines()
        assert [line.split()[1] for line in log] == ["BLOCKED:"] * 8 + ["ALLOWED:"] * 3
        assert re.fullmatch(rf"\[\d{{4}}-\S+\] ALLOWED: {re.escape(str(app.ctx.cwd))}/secrets.md", log[8])

        (app.ctx.agent_dir / "read-access.log").write_text("".join(f"{n}\n" for n in range(30)))
        await app.send("/read-log")
        assert app.notices[-1].split() == [str(n) for n in range(10, 30)]


async def test_rg_searches_with_line_numbers(tmp_path):
    require("rg")
    write_tree(tmp_path, {"a.py": "one\n--two $(x)\n", "-b.txt": "--two\n"})
    async with launch("truncated-tool", cwd=tmp_path, screen=False) as app:
        assert await answer(app, "rg", pattern="--two", glob="*.py") == "./a.py:2:--two $(x)\n"
        assert await answer(app, "rg", pattern="two", path="-b.txt") == "1:--two\n"
        assert await answer(app, "rg", pattern="three") == "No matches found"
        assert "regex parse error" in await answer(app, "rg", pattern="(")
        assert [result.is_error for result in app.results] == [False, False, False, True]


@pytest.mark.parametrize(("line", "shown"), [("x", "2,000"), ("x" * 1020, "50")])
async def test_rg_cuts_long_output_and_keeps_it_all_in_a_file(tmp_path, line, shown):
    require("rg")
    async with launch("truncated-tool", cwd=write_tree(tmp_path, {"a": f"{line}\n" * 3000}), screen=False) as app:
        text = await answer(app, "rg", pattern="x", path="a")
    full = Path(re.search(rf"first {shown} of 3,000 lines .* Full output: (.*)\]", text)[1])
    assert full.read_text().count("\n") == 3000
    full.unlink()
