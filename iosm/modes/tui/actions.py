"""The actions that exist only on the full screen."""

import os
import shutil
from contextlib import ExitStack
from pathlib import Path

from iosm.agent.base import known_settings
from iosm.agent.base.errors import UserError
from iosm.agent.base.files import read_text
from iosm.agent.commands.actions import action
from iosm.agent.events import QuitRequested
from iosm.agent.run.runtime import RESTING
from iosm.api.external import edit_file
from iosm.modes.tui.console import TerminalLostError
from iosm.modes.tui.pane import Pane
from iosm.terminal_modes import MOUSE_OFF, MOUSE_ON

KEYBOARD = "it acts on the user's own draft or terminal"
DOUBLE_ESCAPE_SECONDS = 0.5
DOUBLE_CLEAR_SECONDS = 2.0
DOUBLE_ESCAPE_ACTIONS = {"tree": "navigate_tree", "fork": "fork"}
MAX_CODE_LABEL = 200  # characters


@action(key="app.interrupt", user_only=KEYBOARD)
def interrupt(pane: Pane) -> None:
    """Stop the run, and take back queued messages. Twice opens the tree."""
    agent = pane.agent
    if agent.chores.busy:  # the screen shows that, so a run beside it goes on
        agent.chores.stop()
        pane.flash("Stopped")
        if agent.activity in RESTING:  # what was typed meanwhile was meant for after it
            dequeue.function(pane)
    elif agent.runner.busy or agent.shells:
        dequeue.function(pane)
        agent.runner.abort()
        agent.stop_shells()
    elif not pane.chat.editor.text and pane.keys.is_second("interrupt", DOUBLE_ESCAPE_SECONDS):
        name = DOUBLE_ESCAPE_ACTIONS.get(agent.settings[known_settings.DOUBLE_ESCAPE])
        if name:
            pane.errands.run_action(name)


@action(key="app.clear", user_only=KEYBOARD)
def clear_editor(pane: Pane) -> None:
    """Clear the editor. Twice exits."""
    pane.set_editor_text("")
    if pane.keys.is_second("clear", DOUBLE_CLEAR_SECONDS):
        pane.agent.publish(QuitRequested())
    else:
        pane.flash(f"{pane.keymap.hint('app.clear')} again exits")


@action(key="app.message.followUp", user_only=KEYBOARD)
def send_follow_up(pane: Pane) -> None:
    """Send the draft once the run has ended."""
    pane.composer.follow_up()


@action(key="app.message.dequeue", user_only=KEYBOARD)
def dequeue(pane: Pane) -> None:
    """Move queued messages back to the editor."""
    taken = pane.agent.queue.clear()
    pane.composer.restore([*taken.steering, *taken.follow_up])


@action(key="app.suspend", user_only=KEYBOARD)
async def suspend(pane: Pane) -> None:
    """Go back to the shell until `fg`."""
    await pane.display.console.suspend()


@action(key="app.editor.external", user_only=KEYBOARD)
async def edit_draft(pane: Pane) -> None:
    """Edit the draft in $EDITOR."""
    import tempfile

    before = pane.chat.editor.text
    draft = Path(tempfile.mkdtemp(prefix="iosm-"), "prompt.md")

    def take_what_is_saved() -> None:
        after = read_text(draft)
        if not before.endswith("\n"):  # editors add one
            after = after.removesuffix("\n")
        pane.set_editor_text(after)

    with ExitStack() as tidying:
        tidying.callback(shutil.rmtree, draft.parent, ignore_errors=True)
        draft.write_text(before, encoding="utf-8")
        try:
            if await edit_file(pane, pane.agent.project, draft):
                take_what_is_saved()
        except TerminalLostError as error:
            tidying.pop_all()  # the editor may yet save there
            take_what_is_saved()
            pane.agent.warn(f"{error} The draft has what it had saved. Anything more goes to {draft}")


@action(key="app.clipboard.pasteImage", user_only=KEYBOARD)
async def paste_image(pane: Pane) -> None:
    """Attach the image on the clipboard."""
    import tempfile

    from iosm.modes.tui.clipboard import pasted_image

    descriptor, path = tempfile.mkstemp(".png", "iosm-clipboard-")
    with open(descriptor, "wb") as file:
        found = await pasted_image(file)
    if not found:
        os.unlink(path)
        pane.flash("The clipboard holds no image that iosm can read")
    elif " " in path:
        pane.chat.editor.insert(f'@"{path}" ')
    else:
        pane.chat.editor.insert(f"@{path} ")


@action(key="app.tools.expand")
def toggle_tool_output(pane: Pane) -> None:
    """Expand or collapse tool output."""
    pane.chat.transcript.expanded = not pane.chat.transcript.expanded


@action(key="app.thinking.toggle")
def toggle_thinking(pane: Pane) -> None:
    """Show or hide thinking."""
    transcript = pane.chat.transcript
    transcript.show_thinking = not transcript.show_thinking
    if transcript.show_thinking:
        pane.flash("Thinking is shown")
    else:
        pane.flash("Thinking is hidden")


@action("copy", key="app.message.copy")
def copy_message(pane: Pane) -> None:
    """Copy the last reply, or the message at the top of the view."""
    text = pane.chat.transcript.current_message()
    if text:
        pane.copy(text)
    else:
        pane.flash("There is no message to copy")


@action(key="app.message.copyCode", user_only=KEYBOARD)
async def copy_code(pane: Pane) -> None:
    """Copy a code block of that message."""
    from iosm.widgets.picker import Choice, Picker

    choices = []
    for language, code in pane.chat.transcript.code_blocks():
        first_line = code.strip().partition("\n")[0]
        choices.append(Choice(code, first_line[:MAX_CODE_LABEL], language))
    if not choices:
        raise UserError("That message has no code block.")
    chosen: str | None = choices[0].value
    if len(choices) > 1:
        chosen = await pane.display.dialog(lambda done: Picker(pane.theme, pane.keymap, "Copy code", choices, done))
    if chosen:
        pane.copy(chosen)


@action(key="app.mouse.toggle", user_only=KEYBOARD)
def toggle_mouse(pane: Pane) -> None:
    """Give the mouse to the terminal, or take it back."""
    console = pane.display.console
    console.set_mouse(not console.mouse)
    if console.mouse:
        pane.send(MOUSE_ON)
        pane.flash("iosm has the mouse")
    else:
        pane.send(MOUSE_OFF)
        pane.flash("The terminal has the mouse")


@action("fps", key="app.meter.toggle")
def toggle_meter(pane: Pane) -> None:
    """Show or hide frames a second, frame time and bytes a frame."""
    from iosm.widgets.meter import MeterView

    screen = pane.display.screen
    for layer in screen.stack.created:
        if isinstance(layer.widget, MeterView):
            layer.hide()
            return
    screen.show(MeterView(pane.theme, screen.meter), MeterView.OPTIONS)
