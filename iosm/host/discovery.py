"""Which extensions there are, which of them are on, and in what order they load."""

import mmap
import os
import re
from functools import cache, lru_cache
from importlib import import_module
from pathlib import Path

import msgspec

from iosm.agent.base import known_settings
from iosm.agent.base.errors import ConfigError, UserError
from iosm.agent.base.places import Places
from iosm.agent.base.settings import Settings
from iosm.agent.options import Options
from iosm.agent.packages.discovery import discover
from iosm.agent.packages.layout import children, resource_name, resources_at
from iosm.agent.packages.sources import absolute
from iosm.agent.packages.switches import is_enabled
from iosm.agent.project import Project
from iosm.host.traits import Traits, read_traits

BUNDLED = Path(import_module("iosm.extensions").__path__[0])  # only to find the files
FEATURES = BUNDLED / "features"
FOREIGN_SUFFIXES = (".ts", ".js")  # pi's extensions, which iosm cannot load


class Extension(msgspec.Struct, frozen=True):
    name: str
    path: Path
    origin: str  # bundled, user, project, package, settings or flag
    enabled: bool
    by_default: bool = False  # it is on, and yet nobody asked for it

    @property
    def is_foreign(self) -> bool:
        return self.path.suffix.lower() in FOREIGN_SUFFIXES

    @property
    def reference(self) -> str:
        """What `-e` takes to load this very extension."""
        if self.origin == "bundled":
            return self.name
        return str(self.path)


def extension_name(path: Path) -> str:
    return resource_name(path).replace("_", "-")


@cache
def bundled() -> dict[str, Path]:
    """The extensions that come with iosm, by name: the features, and then the catalog."""
    folders = [FEATURES, *children(BUNDLED / "catalog")]
    # Every module and package there is one, so no start needs to look inside them.
    paths = [path for folder in folders for path in children(folder) if path.suffix in ("", ".py")]
    return {path.stem.replace("_", "-"): path for path in paths if not path.name.startswith("_")}


@cache
def bundled_traits(name: str) -> Traits:
    if name not in bundled():
        return Traits()
    return read_traits(bundled()[name]) or Traits()


@cache
def feature_traits() -> dict[str, Traits]:
    """By name. No example of the catalog is ever on unasked, so start-up reads none of them."""
    features = [name for name, path in bundled().items() if path.parent == FEATURES]
    return {name: bundled_traits(name) for name in features}


def started_by(program: str) -> list[str]:
    """The names of the bundled extensions that a program or flag of iosm's uses."""
    return [name for name in bundled() if bundled_traits(name).started_by == program]


def traits_of(extension: Extension, project: Project) -> Traits:
    """An extension that declares none has those of the bundled one whose place it takes."""
    if extension.origin != "bundled":
        try:
            declared = read_traits(extension.path)
        except ConfigError as error:
            project.warn(str(error))
        else:
            if declared:
                return declared
    return bundled_traits(extension.name)


def switch_files(traits: Traits, places: Places, settings: Settings) -> list[Path]:
    """Where the file may be that turns an extension on."""
    if not traits.on_with_file:
        return []
    folders = [places.agent_dir]
    if settings.trusted:
        folders.append(places.project_dir)
    return [folder / traits.on_with_file for folder in folders]


def other_agents_files(traits: Traits, places: Places, settings: Settings) -> dict[Path, str]:
    """The files of other agents that can turn an extension on, each with what it must hold."""
    if not traits.on_with_other_agents or not settings[known_settings.READ_OTHER_AGENTS]:
        return {}
    return {
        places.cwd / os.path.expanduser(os.path.expandvars(path)): pattern
        for path, pattern in traits.on_with_other_agents
    }


def _is_usually_on(traits: Traits, places: Places, settings: Settings) -> bool:
    if traits.on_by_default or any(map(Path.exists, switch_files(traits, places, settings))):
        return True
    if traits.on_with_setting and settings.get(traits.on_with_setting, None, layer="session"):
        return True
    return any(_holds(path, pattern) for path, pattern in other_agents_files(traits, places, settings).items())


def _holds(path: Path, pattern: str) -> bool:
    """Whether a file matches. It may be megabytes, so it is neither copied nor parsed."""
    try:
        return path.is_file() and _matches(path, pattern, path.stat().st_ctime_ns)
    except (OSError, ValueError):  # it cannot be read, or is empty
        return False


@lru_cache(maxsize=32)
def _matches(path: Path, pattern: str, changed_at: int) -> bool:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return re.search(pattern.encode(), content) is not None


def known_extensions(places: Places, settings: Settings) -> dict[str, Extension]:
    """Every extension, by name. One of the user's own replaces a bundled one of its name."""
    usually_on = {name for name, traits in feature_traits().items() if _is_usually_on(traits, places, settings)}
    known = {}
    for name, path in bundled().items():
        enabled = is_enabled(settings, "extensions", name, None, name in usually_on)
        by_default = enabled and bundled_traits(name).on_by_default
        if by_default and is_enabled(settings, "extensions", name, None, False):
            by_default = False
        known[name] = Extension(name, path, "bundled", enabled, by_default)

    for found in discover(places, settings, "extensions"):
        own = Extension(extension_name(found.path), found.path, found.origin, found.enabled)
        if own.name in known and own.is_foreign:  # it cannot load, so it replaces nothing
            own = msgspec.structs.replace(own, name=_name_with_suffix(own))
        elif own.name in known and known[own.name].origin == "bundled":
            del known[own.name]
        known.setdefault(own.name, own)
    return known


def chosen_extensions(options: Options, project: Project) -> list[Extension]:
    """Those to load: the bundled ones, then the user's, then those on the command line."""
    known = known_extensions(project.places, project.settings)
    chosen = {}
    if not options.no_extensions:
        chosen = {name: each for name, each in known.items() if each.enabled}
    for given in options.extensions:
        for extension in _named(given, known, project.started_in):
            chosen[extension.name] = extension
    return list(chosen.values())


def _name_with_suffix(extension: Extension) -> str:
    if extension.path.stem == "index":
        return f"{extension.name}/{extension.path.name}"
    return extension.path.name


def _named(given: str, known: dict[str, Extension], cwd: Path) -> list[Extension]:
    """What `-e` means. A name wins over a folder of the project that happens to share it."""
    name = given.replace("_", "-")
    found = known.get(name) or known.get(name.lower())
    if found:
        return [msgspec.structs.replace(found, enabled=True, by_default=False)]
    paths = resources_at(absolute(given, cwd), "extensions")
    if paths:
        return [Extension(extension_name(path), path, "flag", True) for path in paths]
    from difflib import get_close_matches

    advice = "Give a file, a folder, or a name that `iosm config` lists."
    near = get_close_matches(given, known)
    if near:
        advice = f"Did you mean {' or '.join(near)}?"
    raise UserError(f"There is no extension {given}. {advice}")
