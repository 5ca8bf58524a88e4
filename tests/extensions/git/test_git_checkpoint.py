import pytest

from iosm.api import Cancel
from iosm.testing import launch
from support.repository import Repository
from support.session_moves import move, prompt_ids

OFFER = {"see": "Restore the code too?"}


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path, {"a.txt": "committed"})


async def rewrite(app, *versions):
    for version in versions:
        await app.call("write", path="a.txt", content=version)
    return prompt_ids(app)


@pytest.mark.parametrize(("answer", "content"), [("Yes", "one"), ("No", "three")])
async def test_forking_offers_the_code_as_it_was_at_that_message(repository, answer, content):
    async with launch("git-checkpoint", cwd=repository.path) as app:
        prompts = await rewrite(app, "one", "two", "three")
        assert repository.git("stash", "list") == ""
        await app.send("/reload")
        assert await move(app, "fork", entry_id=prompts[1], answer=answer, **OFFER)
    assert (repository.path / "a.txt").read_text() == content
    assert repository.git("show", "stash:a.txt", check=False) == ("three" if answer == "Yes" else "")


async def test_nothing_is_offered_where_the_tree_was_clean(repository):
    async with launch("git-checkpoint", cwd=repository.path) as app:
        prompts = await rewrite(app, "one", "committed", "two")
        assert await move(app, "fork", entry_id=prompts[2])
    assert (repository.path / "a.txt").read_text() == "two"


async def test_a_fork_that_is_cancelled_later_restores_nothing(repository):
    async with launch("git-checkpoint", cwd=repository.path) as app:
        prompts = await rewrite(app, "one", "two")
        app.api.on("session_before_fork")(lambda event, ctx: Cancel())
        assert not await move(app, "fork", entry_id=prompts[1], answer="Yes", **OFFER)
    assert (repository.path / "a.txt").read_text() == "two"


async def test_a_pruned_checkpoint_is_reported_and_changes_nothing(repository):
    async with launch("git-checkpoint", cwd=repository.path) as app:
        prompts = await rewrite(app, "one", "two")
        repository.git("prune")
        await move(app, "fork", entry_id=prompts[1], answer="Yes", **OFFER)
        assert "was not restored" in app.notices[-1]
    assert (repository.path / "a.txt").read_text() == "two"


async def test_with_no_ui_nothing_is_restored(repository):
    async with launch("git-checkpoint", cwd=repository.path, screen=False) as app:
        assert await move(app, "fork", entry_id=(await rewrite(app, "one", "two"))[1])
    assert (repository.path / "a.txt").read_text() == "two"


async def test_it_is_silent_outside_git():
    async with launch("git-checkpoint") as app:
        assert await move(app, "fork", entry_id=(await rewrite(app, "one", "two"))[1])
        assert app.notices == []
