"""Moving between sessions in the test kit, where a hook may stop at a dialog."""

from functools import partial

from iosm.api import MessageEntry, UserMessage


def prompt_ids(app):
    entries = (entry for entry in app.ctx.session.branch() if isinstance(entry, MessageEntry))
    return [entry.id for entry in entries if isinstance(entry.message, UserMessage)]


async def move(app, action, *, see=None, answer=None, **arguments):
    """Run the action, answering its dialog if one is expected. Returns whether the session is now another."""
    before, results = app.ctx.session.id, []

    async def invoke():
        results.append(await app.ctx.actions.invoke(action, **arguments))

    app.api.spawn(invoke)
    if answer:
        await app.see(see)
        await app.choose(answer)
    await app.until(partial(len, results), f"{action} to end")
    return app.ctx.session.id != before
