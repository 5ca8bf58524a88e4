"""/help and /hotkeys."""

from iosm.engine.text import Span
from iosm.host.hotkeys import TMUX_ADVICE, hotkeys
from iosm.modes.tui.app import App
from iosm.modes.tui.frontend import WIDE_DIALOG
from iosm.widgets.picker import Choice, Picker

ROWS = 26
SOURCES = {"builtin": "Commands", "extension": "From extensions", "prompt": "Prompt templates", "skill": "Skills"}
TYPING = (
    ("@", "@file", "Mention a file, or attach an image"),
    ("!", "!command", "Run a shell command, and show the model its output"),
    ("!!", "!!command", "Run one that the model does not see"),
)
FIRST_KEYS = {
    "tui.input.submit": "Send. During a run, steer it",
    "app.message.followUp": "Send once the run has ended",
    "tui.input.newLine": "Start a new line",
    "app.interrupt": "Stop the run. /hotkeys lists every key",
}


async def show_help(app: App) -> None:
    """Choosing a row starts it in the editor."""
    choices = [Choice("", "Typing", enabled=False), *(Choice(*row) for row in TYPING)]
    choices += [Choice("", app.keymap.hint(action), meaning) for action, meaning in FIRST_KEYS.items()]
    commands = sorted(app.agent.commands.all().items())
    for source, heading in SOURCES.items():
        if rows := [
            Choice(f"/{name} ", f"/{name}", each.description) for name, each in commands if each.source == source
        ]:
            choices += [Choice("", heading, enabled=False), *rows]
    start: str | None = await app.dialog(
        lambda done: Picker(app.theme, app.keymap, "Help", choices, done, rows=ROWS), WIDE_DIALOG
    )
    if start:
        app.frontend.set_editor_text(start + app.chat.editor.text)


async def show_hotkeys(app: App) -> None:
    groups, span = hotkeys(app.host.services, app.keymap), app.theme.span
    column = min(28, max(len(key.keys) for keys in groups.values() for key in keys))
    choices: list[Choice[None]] = []
    for heading, keys in groups.items():
        choices.append(Choice(None, heading, enabled=False))
        for key in keys:
            label = [span("accent" if key.keys else "dim", f"{key.keys or 'unbound':{column}}  "), Span(key.meaning)]
            choices.append(Choice(None, label, key.id, heading))
    message = [span("muted", f"Change any key in keybindings.json, by the id on its right. {TMUX_ADVICE}")]
    hint = f"{app.keymap.hint('tui.select.cancel')} close"
    await app.dialog(
        lambda done: Picker(app.theme, app.keymap, "Keys", choices, done, message=message, rows=ROWS, hint=hint),
        WIDE_DIALOG,
    )
