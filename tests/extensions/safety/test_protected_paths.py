from iosm.testing import launch
from support.trees import write_tree


async def test_protected_files_can_be_read_but_not_changed(tmp_path):
    write_tree(tmp_path, {".env": "KEY=1", ".git/config": ""})
    (tmp_path / "link").symlink_to(".env")
    (tmp_path / "inner").symlink_to(".git")
    paths = [".env", "@.env", "a/.env.local", ".ENV", "a/../.git/x", "node_modules/a/b.js", "link", "inner/hook"]
    async with launch("protected-paths", cwd=tmp_path, screen=False) as app:
        for path in paths:
            assert (await app.call("write", path=path, content="new")).is_error, path
            assert app.notices[-1] == f"Blocked a change to {path}, which is protected."
        assert (await app.call("edit", path=".env", edits=[{"oldText": "1", "newText": "2"}])).is_error
        assert (await app.call("read", path=".env")).content[0].text == "KEY=1"
    assert sorted(path.name for path in tmp_path.rglob("*")) == [".env", ".git", "config", "inner", "link"]


async def test_names_that_only_look_alike_are_written(tmp_path):
    async with launch("protected-paths", cwd=tmp_path) as app:
        for path in (".gitignore", ".github/ci.yml", ".envrc", "my.env", "node_modules.md"):
            await app.call("write", path=path, content="new")
            assert (tmp_path / path).read_text() == "new"
