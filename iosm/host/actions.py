"""The actions that need a whole live session: resuming, reloading, trust and credentials."""

from typing import Literal

from iosm.agent.actions.sessions import CANCELLED, arrive, path_of, vetoed
from iosm.agent.actions.wording import table
from iosm.agent.base.errors import UserError
from iosm.agent.base.files import read_json
from iosm.agent.base.places import shorten
from iosm.agent.commands.actions import Result, action, run_by_agent
from iosm.agent.events import SessionSwitch, StateChanged
from iosm.agent.hooks import SessionBeforeSwitch
from iosm.agent.packages.layout import Kind
from iosm.agent.run.model_choice import refresh_models
from iosm.agent.session.tree import Session
from iosm.api.client import Question
from iosm.host.live import LiveSession

CREDENTIALS = "credentials belong to the user"


@action("resume", argument="session_path", key="app.session.resume", settled=True)
async def switch_session(live: LiveSession, session_path: str) -> Result:
    """Go back to an earlier session."""
    agent, project = live.agent, live.project
    path = project.folders.resolve(session_path)
    if not path.is_file():
        raise UserError(f"There is no session at {path}")
    opening = Session.opening(path, project.cwd)
    session = await agent.chores.run("opening the session", opening, lasting=True)
    came_from, home = project.cwd, project.home_of(session.header)
    if home != came_from and run_by_agent.get():
        # There it would work under other settings, extensions and guards.
        message = f"That session works in {shorten(home)}."
        if not await live.clients.ask(Question("confirm", "Let the agent move?", message)):
            raise UserError(f"Not resumed. {message} Moving there needs the user's consent.")
    if home != came_from:
        await _get_consent_to_end_work(live, f"Move to {shorten(home)}?", "Not resumed")
    if await vetoed(agent, SessionBeforeSwitch("resume", str(path))):
        return CANCELLED

    if home != came_from:
        token = run_by_agent.set(False)
        try:
            await live.move_to(home)
        finally:
            run_by_agent.reset(token)
    result = await arrive(agent, session, SessionSwitch("resume", path_of(agent.session)))
    note = project.describe_arrival(session.header, came_from)
    if note:
        agent.notify(note)
    return result


def _reload_in_words(result: Result) -> str:
    if result["failed"]:
        return f"Reloaded all but {', '.join(result['failed'])}, which failed."
    return "Reloaded extensions, skills, prompts, themes and settings."


@action("reload", settled=True, report=_reload_in_words)
async def reload(live: LiveSession) -> Result:
    """Load extensions, skills, prompts, themes and settings again."""
    if run_by_agent.get():
        await _get_consent_to_changes(live)
    await _get_consent_to_end_work(live, "Reload?", "Not reloaded")
    token = run_by_agent.set(False)  # what extensions do as they start is not the agent's doing
    try:
        await live.extensions.reload()
    finally:
        run_by_agent.reset(token)

    agent = live.agent
    if agent.model is None:  # models.json may have just been written
        await refresh_models(agent)
    else:
        fresh = agent.catalog.find(agent.model.provider, agent.model.id)
        if fresh:
            await agent.set_model(fresh, "restore")
    return {"extensions": list(live.extensions.loaded), "failed": live.extensions.failed}


async def _get_consent_to_changes(live: LiveSession) -> None:
    files = "\n".join(map(shorten, live.extensions.changed_files()))
    if not files:
        return
    message = f"These have changed, and would take effect:\n{files}"
    if not await live.clients.ask(Question("confirm", "Let the agent reload?", message)):
        raise UserError(f"Not reloaded. These have changed, which needs the user's consent or /reload:\n{files}")


async def _get_consent_to_end_work(live: LiveSession, title: str, refusal: str) -> None:
    """On the full screen, ask before the extensions restart, if that would end a job or a terminal."""
    work = " and ".join(live.services.at_work.names())
    if not work or not live.clients.screen.has_screen:
        return
    question = Question("select", title, f"That ends {work}.", ["Yes", "No"], 1, unasked=run_by_agent.get())
    if await live.clients.ask(question) != 0:
        raise UserError(f"{refusal}, so as not to end {work}.")


@action()
def get_resources(live: LiveSession) -> Result:
    """Every extension, skill, prompt and theme, and whether it is on."""
    from iosm.host.inventory import inventory

    return {"resources": inventory(live.project.places, live.project.settings)}


@action(
    "extensions",
    argument="changes",
    settled=True,
    user_only="extensions can lift its limits",
    report=_reload_in_words,
)
async def switch_resources(live: LiveSession, changes: str, kind: Kind = "extensions") -> Result:
    """Turn extensions, skills, prompts and themes on and off."""
    from iosm.host.inventory import switch

    switch(live.project.places, live.project.settings, changes.split(), kind)
    result: Result = await reload.function(live)
    return result


def _trust_in_words(result: Result) -> str:
    if result["trusted"]:
        return "This project is now trusted."
    return "This project is not trusted."


@action(
    "trust",
    argument="decision",
    settled=True,
    user_only="trust lets a project's code run",
    report=_trust_in_words,
)
async def set_trust(live: LiveSession, decision: Literal["yes", "no"]) -> Result:
    """Say whether this project's own extensions and settings may be used."""
    live.project.set_trust(decision == "yes", remember=True)
    await reload.function(live)
    return {"trusted": live.project.trusted}


@action("settings", user_only="they can hold secrets", report=lambda found: table(found["settings"]))
def get_settings(live: LiveSession) -> Result:
    """See and change the settings."""
    from iosm.host.preferences import PREFERENCES, saved_value, shown

    listed = [each for group in PREFERENCES.values() for each in group]
    settings = live.project.settings
    return {"settings": {each.key: shown(each, saved_value(each, settings)) for each in listed}}


def _hotkeys_in_words(found: Result) -> str:
    sections = []
    for heading, keys in found["hotkeys"].items():
        bound = {key["keys"]: key["meaning"] for key in keys if key["keys"]}
        sections.append(f"{heading}\n{table(bound)}")
    return "\n\n".join(sections)


@action("hotkeys", report=_hotkeys_in_words)
def get_hotkeys(live: LiveSession) -> Result:
    """List the keys."""
    from iosm.host.hotkeys import hotkeys

    screen = live.clients.screen
    if not screen.has_screen:  # nothing else has read the file
        screen.keymap.rebind(read_json(live.project.agent_dir / "keybindings.json"))
    groups = hotkeys(live.services, screen.keymap)
    return {"hotkeys": {name: [key._asdict() for key in keys] for name, keys in groups.items()}}


@action(
    "login",
    argument="provider",
    user_only=CREDENTIALS,
    report=lambda done: f"Ready: {', '.join(done['ready'])}",
)
async def login(live: LiveSession, provider: str) -> Result:
    """Add a key, sign in, or connect to a server."""
    from iosm.agent.providers.logins.flow import log_in
    from iosm.host.login_dialogs import ClientDialogs

    agent = live.agent
    ready = await log_in(agent.catalog, provider, ClientDialogs(live.clients, agent.notify))
    await refresh_models(agent)
    agent.publish(StateChanged())
    return {"ready": ready}


@action(
    "logout",
    argument="provider",
    user_only=CREDENTIALS,
    report=lambda done: f"Logged out of {done['provider']}",
)
async def logout(live: LiveSession, provider: str) -> Result:
    """Remove a saved key."""
    from iosm.agent.providers.logins.flow import log_out

    agent = live.agent
    warning = await log_out(agent.catalog, provider)
    if warning:
        agent.warn(warning)
    if agent.model and agent.model not in agent.catalog.available():
        agent.model = agent.catalog.default()
    agent.publish(StateChanged())
    return {"provider": provider}
