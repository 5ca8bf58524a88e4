import re

from iosm.testing import launch


async def test_a_name_is_set_shown_and_listed():
    async with launch("session-name", screen=False) as app:
        for text in ("Hello", "/session-name", "/session-name  Fix the build", "/session-name"):
            await app.send(text)
        assert app.notices == ["This session has no name.", *["Session name: Fix the build"] * 2]
        assert [summary.name async for summary in app.ctx.saved_sessions()] == ["Fix the build"]


async def test_replies_are_labelled_and_unlabelled_from_the_end():
    async with launch("bookmark", screen=False) as app:
        await app.send("/bookmark")
        assert app.notices == ["There is no reply to bookmark yet."]
        await app.send("One")
        first = app.ctx.session.leaf_id
        await app.send("/bookmark good start")
        await app.send("Two")
        second = app.ctx.session.leaf_id
        await app.send("/bookmark")
        assert re.fullmatch(r"bookmark-\d{13}", app.ctx.session.labels[second])
        await app.send("/unbookmark")
        assert app.ctx.session.labels == {first: "good start"}
        await app.send("/unbookmark")
        await app.send("/unbookmark")
        assert app.ctx.session.labels == {} and app.notices[-1] == "There is no bookmark to remove."
