from contextlib import asynccontextmanager

import pytest

from iosm.api import text_of
from iosm.testing import Step, launch

OPTIONS = [{"value": "pg", "label": "Postgres", "description": "A server"}, {"value": "lite", "label": "SQLite"}]
ONE = {"question": "Which database?", "options": OPTIONS}
FIRST = {"id": "db", "prompt": "Which database?", "options": OPTIONS}
SECOND = {"id": "test", "prompt": "And in tests?", "label": "Tests", "options": OPTIONS, "allowOther": False}


@asynccontextmanager
async def asking(tool, **arguments):
    async with launch(tool, script=[Step(calls=[(tool, arguments)])]) as app:
        await app.send("Ask me")
        await app.see("1. Postgres")
        app.terminal.advance(1)
        yield app


def outcome(app):
    return text_of(app.results[0].content)


async def test_a_choice_returns_its_number_and_label():
    async with asking("question", **ONE) as app:
        assert all(part in app.text for part in ("A server", "2. SQLite", "3. Something else…"))
        await app.press("down", "down", "up", "enter")
        assert outcome(app) == "The user chose 2. SQLite"


async def test_a_typed_answer_cannot_be_blank():
    async with asking("question", **ONE) as app:
        await app.press("up", "enter", "space", "enter")
        app.terminal.type("DuckDB")
        assert "3.  DuckDB" in app.text
        await app.press("enter")
        assert outcome(app) == "The user wrote: DuckDB"


async def test_escape_leaves_the_field_and_then_cancels():
    async with asking("question", **ONE) as app:
        await app.press("up", "enter", "x", "escape")
        assert "3. Something else…" in app.text
        await app.press("escape")
        assert outcome(app) == "The user cancelled the question."


async def test_a_long_description_shows_in_full_and_any_size_works():
    options = [{"label": "Postgres", "description": "word " * 30 + "the end"}, *[{"label": "More"}] * 20]
    async with asking("question", question="Which?", options=options) as app:
        assert "the end" in app.text
        await app.press("up", "enter", "z")
        for size in ((5, 2), (20, 6), (100, 30)):
            app.terminal.resize(*size)
        assert "22. z" in app.text and app.notices == []


async def test_a_single_question_submits_on_answering():
    async with asking("questionnaire", questions=[FIRST]) as app:
        assert "Submit" not in app.text
        await app.press("tab", "enter")
        assert outcome(app) == "Q1: the user chose 1. Postgres"


async def test_tabs_move_between_questions_and_submit_needs_every_answer():
    async with asking("questionnaire", questions=[FIRST, SECOND]) as app:
        assert "questionnaire Which database? · And in tests?" in app.text
        assert "○ Q1  ○ Tests  Submit" in app.text
        for key, on_second in (("tab", True), ("left", False), ("right", True), ("shift+tab", False), ("tab", True)):
            await app.press(key)
            assert ("Something else…" not in app.text) == on_second
        await app.press("down", "enter")
        assert "Q1: no answer yet" in app.text and "✓ Tests" in app.text
        await app.press("enter")
        assert not app.results
        await app.press("up", "enter", "b", "left", "a", "enter", "tab", "enter")
        assert outcome(app) == "Q1: the user wrote: ab\nTests: the user chose 2. SQLite"
        assert app.results[0].details == {"answers": {"db": "ab", "test": "lite"}}


async def test_escape_cancels_the_questionnaire():
    async with asking("questionnaire", questions=[FIRST, SECOND]) as app:
        await app.press("enter", "escape")
        assert outcome(app) == "The user cancelled the questionnaire."


@pytest.mark.parametrize(
    ("tool", "arguments", "screen", "problem"),
    [
        ("question", ONE, False, "full-screen"),
        ("question", ONE | {"options": []}, True, "at least one option"),
        ("questionnaire", {"questions": [FIRST]}, False, "full-screen"),
        ("questionnaire", {"questions": []}, True, "at least one question"),
        ("questionnaire", {"questions": [FIRST, FIRST]}, True, "different id"),
        ("questionnaire", {"questions": [SECOND | {"options": []}]}, True, "cannot be answered"),
    ],
)
async def test_what_cannot_be_asked_is_an_error(tool, arguments, screen, problem):
    async with launch(tool, screen=screen) as app:
        assert (await app.call(tool, **arguments)).is_error
        assert problem in outcome(app)
