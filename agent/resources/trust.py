"""Whether a project's own settings and code may be used. The decision is kept outside the project."""

import os
from pathlib import Path

from iosm.agent.base.files import entry_named, read_json, update_json
from iosm.agent.base.places import Places
from iosm.agent.packages.layout import KINDS, children, shared_skill_folders
from iosm.agent.packages.other_agents import IN_A_PROJECT, project_levels

TRUST_QUESTION = (
    "{} has its own extensions, settings, skills or prompts. "
    "They can run any code as you, so trust it only if you know where it comes from."
)
GUARDED_FILES = ("settings.json", "mcp.json", "SYSTEM.md", "APPEND_SYSTEM.md")
OTHER_AGENTS_SERVERS = (".mcp.json", ".pi/mcp.json")


def other_agents_guarded(cwd: Path) -> list[Path]:
    """The project's folders and files for other agents that iosm uses once it is trusted, apart from servers."""
    levels = project_levels(cwd)
    folders = [level / name for names in IN_A_PROJECT.values() for level in levels for name in names]
    filled = [folder for folder in (*shared_skill_folders(cwd), *folders) if children(folder)]
    instructions = [entry_named(level / ".claude", "CLAUDE.md") for level in levels]
    return [*filled, *filter(None, instructions)]


def needs_trust(places: Places, *, other_agents: bool = True) -> bool:
    """Whether the project holds anything that loads only when it is trusted."""
    if other_agents and other_agents_guarded(places.cwd):
        return True
    if other_agents and any(os.path.isfile(places.cwd / name) for name in OTHER_AGENTS_SERVERS):
        return True
    project = places.project_dir
    if project.resolve() in ((Path.home() / ".iosm").resolve(), places.agent_dir.resolve()):
        return False
    return any(entry_named(project, name) for name in GUARDED_FILES) or any(children(project / kind) for kind in KINDS)


def saved_trust(places: Places) -> bool | None:
    """The decision for this folder or its nearest parent that has one."""
    saved = read_json(places.agent_dir / "trust.json")
    decisions = {os.path.normpath(os.path.expanduser(folder)): answer for folder, answer in saved.items()} | saved
    real = places.cwd.resolve()
    for folder in (real, *real.parents):
        if isinstance(decision := decisions.get(str(folder)), bool):
            return decision
    return None


def save_trust(places: Places, trusted: bool) -> None:
    update_json(places.agent_dir / "trust.json", lambda data: data.update({str(places.cwd.resolve()): trusted}))
