import pytest

from iosm.testing import launch
from support.repository import Repository
from support.session_moves import move, prompt_ids
from support.trees import write_tree


async def moves(app):
    await app.send("Hello")
    other = app.ctx.session.copy_branch(app.ctx.session.leaf_id, app.ctx.cwd, app.ctx.session.path.parent)
    return {
        "new_session": {},
        "fork": {"entry_id": prompt_ids(app)[0]},
        "switch_session": {"session_path": str(other.path)},
    }


@pytest.fixture
def dirty(tmp_path):
    Repository(tmp_path, {"a.txt": "a"})
    return write_tree(tmp_path, {"a.txt": "changed", "new/one": "", "new/two\nlines": ""})


@pytest.mark.parametrize(
    ("action", "question"),
    [("new_session", "Start a new session?"), ("fork", "Fork this session?"), ("switch_session", "Switch session?")],
)
class TestEachMove:
    async def test_confirm_destructive_asks(self, action, question):
        async with launch("confirm-destructive") as app:
            arguments = (await moves(app))[action]
            assert not await move(app, action, see=question, answer="No", **arguments)
            assert await move(app, action, see=question, answer="Yes", **arguments)

    async def test_confirm_destructive_allows_with_no_ui(self, action, question):
        async with launch("confirm-destructive", screen=False) as app:
            assert await move(app, action, **(await moves(app))[action])

    async def test_dirty_repo_guard_counts_files_and_asks(self, action, question, dirty):
        async with launch("dirty-repo-guard", cwd=dirty) as app:
            arguments = (await moves(app))[action]
            assert not await move(app, action, see="3 uncommitted files", answer="No", **arguments)
            assert await move(app, action, see="Leave this session anyway?", answer="Yes", **arguments)

    async def test_dirty_repo_guard_cancels_with_no_ui(self, action, question, dirty):
        async with launch("dirty-repo-guard", cwd=dirty, screen=False) as app:
            assert not await move(app, action, **(await moves(app))[action])


async def test_an_empty_session_is_left_without_a_question():
    async with launch("confirm-destructive") as app:
        arguments = (await moves(app))["switch_session"]
        await move(app, "new_session", see="Start a new session?", answer="Yes")
        assert await move(app, "switch_session", **arguments)


async def test_dirty_repo_guard_is_silent_outside_git_and_when_clean(tmp_path):
    async with launch("dirty-repo-guard", cwd=tmp_path) as app:
        assert await move(app, "new_session")
        Repository(tmp_path, {"a.txt": "a"})
        assert await move(app, "new_session")
        assert app.notices == []
