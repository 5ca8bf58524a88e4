"""Putting an agent together, and choosing its session and model."""

from anyio.abc import TaskGroup

from iosm.agent import loop
from iosm.agent.actions import conversation, models, sessions, state
from iosm.agent.errors import ConfigError, UserError
from iosm.agent.options import Options
from iosm.agent.places import Places
from iosm.agent.providers.model import THINKING_LEVELS
from iosm.agent.restoring import restore_model
from iosm.agent.runtime import Agent
from iosm.agent.session.entries import SessionInfo
from iosm.agent.session.tree import Session
from iosm.agent.settings import Settings
from iosm.agent.trust import saved_trust


def decided_trust(options: Options) -> bool | None:
    """Whether the project is trusted, or None if nobody has said."""
    places = Places.find(options.cwd, options.agent_dir)
    if options.approve:
        return True
    try:
        if (saved := saved_trust(places)) is not None:
            return saved
    except ConfigError:
        return None  # saving the answer reports the broken file
    default = Settings(places, trusted=False, warn=lambda _: None).get("defaultProjectTrust", "ask")
    return {"always": True, "never": False}.get(default)


def build_agent(options: Options, tasks: TaskGroup, *, trusted: bool) -> Agent:
    agent = Agent(options, tasks, trusted=trusted)
    for module in (models, sessions, conversation, state):
        agent.actions.add_module(module)
    agent.runner.next_work = lambda: loop.queued_work(agent)
    agent.runner.on_settled = lambda aborted: loop.settle(agent, aborted)
    if options.models:
        agent.settings.set("enabledModels", list(options.models), layer="session")
    agent.use_session(_first_session(agent))
    if options.name and options.name != agent.session.name:
        agent.append(SessionInfo(options.name))
    tasks.start_soon(agent.runner.serve)
    return agent


def _first_session(agent: Agent) -> Session:
    options, cwd = agent.options, agent.places.cwd
    if options.fork:
        if not (path := agent.folders.resolve(options.fork)).is_file():
            raise UserError(f"There is no session at {path}")
        source = Session.open(path, cwd)
        return source.copy_branch(source.leaf_id, cwd, agent.session_folder)
    found = agent.folders.resolve(options.session) if options.session else None
    found = found or (agent.folders.latest() if options.continue_latest else None)
    session = Session.open(found, cwd) if found else Session.new(cwd, agent.session_folder)
    if options.no_session:
        session.path = None
    return session


async def choose_model(agent: Agent) -> None:
    """The command line's, else the session's, else the settings'. Providers are asked only if none is known."""
    options = agent.options
    default = agent.settings.get("defaultThinkingLevel", "medium").lower()
    agent.wanted_thinking = next((level for level in THINKING_LEVELS if level == default), "medium")
    if options.api_key:
        provider = options.provider or (options.model or "").rpartition("/")[0].partition("/")[0]
        if not (provider := provider or agent.settings.get("defaultProvider", "")):
            raise UserError("--api-key needs --provider, or --model PROVIDER/MODEL")
        agent.catalog.use_key(provider, options.api_key)
    if options.provider and not options.model:
        agent.settings.set("defaultProvider", options.provider, layer="session")
    try:
        await _choose(agent)
    except UserError:
        await agent.catalog.refresh()
        await _choose(agent)
    if agent.model is None:
        await agent.catalog.refresh()
        await _choose(agent)
    agent.wanted_thinking = options.thinking or agent.wanted_thinking


async def _choose(agent: Agent) -> None:
    options, catalog = agent.options, agent.catalog
    if options.model:
        await restore_model(agent, thinking_only=True)
        model, level = catalog.resolve(options.model, options.provider)
        agent.wanted_thinking = level or agent.wanted_thinking
        return await agent.set_model(model, "restore")
    default, choices = catalog.default(), agent.scoped_models()
    if options.provider:
        choices = [model for model in catalog.available() if model.provider == options.provider]
        if not choices:
            raise UserError(f"{options.provider} has no model that is ready. See iosm --list-models, or /login.")
    agent.model = default if default in choices or not choices else choices[0]
    await restore_model(agent, thinking_only=bool(options.provider))
