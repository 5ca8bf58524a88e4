import pytest

from iosm.testing import launch
from support.repository import Repository
from support.trees import write_tree


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "work", {"a.txt": "a", "gone.txt": "b"})


@pytest.mark.parametrize(
    ("reply", "subject"),
    [
        ('Fix "$(x)" here\nand more', 'Fix "$(x)" here'),
        ("x" * 50, "x" * 50),
        ("x" * 51, "x" * 50 + "..."),
        (None, "Work in progress"),
    ],
)
async def test_everything_is_committed_under_the_last_reply(repository, reply, subject):
    write_tree(repository.path, {"a.txt": "changed", "new.txt": ""}).joinpath("gone.txt").unlink()
    async with launch("auto-commit-on-exit", cwd=repository.path, screen=False, script=["Earlier", reply]) as app:
        for _ in range(2 if reply else 0):
            await app.send("Go")
        await app.send("/reload")
        assert repository.git("log", "--format=%s") == "First"
    assert repository.git("log", "-1", "--format=%B") == f"[iosm] {subject}"
    assert repository.git("status", "--porcelain") == ""


async def test_a_clean_tree_and_a_plain_folder_are_skipped(repository):
    for cwd in (repository.path, None):
        async with launch("auto-commit-on-exit", cwd=cwd) as app:
            await app.send("Go")
        assert app.notices == []
    assert repository.git("log", "--format=%s") == "First"


async def test_conflict_markers_are_not_committed(repository):
    write_tree(repository.path, {"a.txt": "stashed"})
    repository.git("stash")
    write_tree(repository.path, {"a.txt": "other"})
    repository.git("commit", "-am", "Second")
    repository.git("stash", "apply", check=False)
    async with launch("auto-commit-on-exit", cwd=repository.path, screen=False) as app:
        pass
    assert "unresolved conflicts" in app.notices[-1]
    assert repository.git("log", "-1", "--format=%s") == "Second"


def test_the_real_command_says_why_a_commit_failed(product):
    repository = Repository(product.cwd, {"a.txt": "a"})
    write_tree(product.cwd, {"a.txt": "b", ".git/hooks/pre-commit": "#!/bin/sh\necho lint failed; exit 1"})
    (product.cwd / ".git/hooks/pre-commit").chmod(0o755)
    with product.screen("-e", "auto-commit-on-exit", "Go") as program:
        program.until("› Go")
        program.send("\x04")
        program.wait()
        assert b"git commit failed. lint failed" in program.output
    assert repository.git("log", "--format=%s") == "First"
