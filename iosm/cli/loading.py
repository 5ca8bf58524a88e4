"""What every mode does between opening its first session and starting it."""

from argparse import Namespace
from pathlib import Path

from iosm.agent.base import known_settings
from iosm.agent.project import Project
from iosm.cli.arguments import parse_rest
from iosm.cli.event_loop import settle_in
from iosm.cli.inputs import prompts_from
from iosm.host.hub import Hub
from iosm.host.live import LiveSession
from iosm.modes.headless import Prompt


async def load(hub: Hub, live: LiveSession, given: Namespace, piped: str = "") -> list[Prompt]:
    """Load the extensions, read the rest of the command line, and return the first prompts."""
    await live.load()
    rest = parse_rest(given, live.services.flags.values())
    live.services.flag_values.update(rest.flags)
    live.agent.limits.tighten(rest.max_turns, rest.max_cost)
    if given.theme:
        _choose_theme(live.project, given.theme[-1])
    prompts = await prompts_from(rest.words, piped, live.project.started_in)
    settle_in(hub, draws_frames=live.clients.screen.has_screen)
    return prompts


def _choose_theme(project: Project, given: str) -> None:
    """`--theme` names a theme or its file. A folder only adds to the themes."""
    path = Path(given).resolve()
    if path.is_dir():
        return
    names = {file.resolve(): name for name, file in reversed(project.library.themes.items())}
    project.settings.set(known_settings.THEME.key, names.get(path, given), layer="session")
