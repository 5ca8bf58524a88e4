"""The app with its actions and screens, and what it leaves in the terminal."""

import shlex

from iosm.agent.tools.output import plain_text
from iosm.host.host import Host
from iosm.modes.tui import actions, screens
from iosm.modes.tui.app import App
from iosm.modes.tui.console import Console


def make_app(host: Host, console: Console) -> App:
    app = App(host, console)
    host.agent.actions.add_module(actions, app)
    screens.install(app)
    return app


def parting_words(app: App) -> str:
    """The conversation, which the full screen would otherwise take with it, and the way back."""
    agent, words = app.agent, ""
    session = agent.session
    if session.messages() and agent.settings.get("fullscreenExitOutput", "transcript").lower() == "transcript":
        colour = app.screen.encoder.depth != "none"
        words = app.feed.conversation.printout(app.screen.stack.size[0], colour=colour).rstrip("\n") + "\n\n"
    words += "".join(f"{plain_text(text)}\n" for text in app.feed.last_words)
    if session.path and session.path.exists():
        usual = (
            not agent.options.session_dir
            and session.path.parent == agent.folders.here
            and session.id in session.path.name
        )
        where = [session.id if usual else str(session.path)]
        where += ["--agent-dir", str(agent.places.agent_dir)] if agent.options.agent_dir else []
        words += "".join(filter(str.isprintable, f"To resume: iosm --session {shlex.join(where)}")) + "\n"
    return words
