import pytest

from iosm.api import text_of
from iosm.testing import Step, launch
from support.trees import write_tree


def numbered(word, count):
    return "".join(f"{word}-{number:02}\n" for number in range(1, count + 1))


EDITS = [{"oldText": "b", "newText": numbered("new", 40)}]


@pytest.fixture
def project(tmp_path):
    return write_tree(tmp_path, {"a.txt": numbered("old", 40), "b.txt": "b"})


@pytest.mark.parametrize(
    ("tool", "arguments", "summary", "last", "hidden"),
    [
        ("read", {"path": "a.txt", "limit": 25}, "25 lines", "old-15", "old-16"),
        ("bash", {"command": "cat a.txt"}, "exit 0", "old-20", "old-21"),
        ("bash", {"command": "cat a.txt; (exit $((1+2)))"}, "exit 3", "old-20", "old-21"),
        ("edit", {"path": "b.txt", "edits": EDITS}, "+40 / -1", "new-29", "new-30"),
    ],
)
async def test_results_are_summaries_that_expand(project, tool, arguments, summary, last, hidden):
    async with launch("built-in-tool-renderer", cwd=project, size=(100, 60)) as app:
        await app.call(tool, **arguments)
        assert summary in app.text and "-01" not in app.text
        await app.press("ctrl+o")
        assert last in app.text and hidden not in app.text


async def test_writes_long_commands_and_failures(project):
    async with launch("built-in-tool-renderer", cwd=project, size=(120, 40)) as app:
        await app.call("write", path="c.txt", content="contents")
        await app.call("bash", command="true " + "x" * 100)
        failed = await app.call("read", path="missing")
        assert "✓ written" in app.text and "contents" not in app.text
        assert f"$ true {'x' * 74}…" in app.text
        assert text_of(failed.content)[:20] in app.text


async def test_minimal_mode_shows_calls_and_counts_until_expanded(project):
    async with launch("minimal-mode", cwd=project, size=(100, 200)) as app:
        app.api.set_active_tools(tool.name for tool in app.api.get_all_tools())
        await app.call("read", path="a.txt")
        await app.call("bash", command="tr a-z A-Z < a.txt")
        await app.call("edit", path="b.txt", edits=[{"oldText": "b", "newText": "edited"}])
        await app.call("write", path="c.txt", content="fresh")
        await app.call("grep", pattern="-.5", context=1)
        await app.call("find", pattern="*.none")
        await app.call("ls", limit=1)
        shown = ("read a.txt", "edit b.txt", "write c.txt", "4 matches", "0 files", "1 entry")
        bodies = ("old-40", "OLD-01", "edited", "fresh", "a.txt:5:")
        assert all(part in app.text for part in shown) and not any(part in app.text for part in bodies)
        await app.press("ctrl+o")
        assert all(part in app.text for part in bodies)


async def test_minimal_mode_hides_a_write_that_is_still_waiting():
    async with launch("minimal-mode", script=[Step(calls=[("write", {"path": "a", "content": "fresh"})])]) as app:

        @app.api.on("tool_call")
        async def look(event, ctx):
            ctx.ui.notify(str(("write a" in app.text, "fresh" in app.text)))

        await app.send("Go")
        assert app.notices == ["(True, False)"]


@pytest.mark.parametrize("extension", ["built-in-tool-renderer", "minimal-mode"])
async def test_the_tools_themselves_are_unchanged(project, extension):
    async with launch(extension, cwd=project, screen=False) as app:
        assert text_of((await app.call("read", path="a.txt")).content) == numbered("old", 40)
