"""From an extension's files to its `setup` function."""

import itertools
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType

from iosm.agent.base.errors import UserError
from iosm.agent.base.places import shorten
from iosm.api.extension import ExtensionAPI
from iosm.host.discovery import BUNDLED, Extension
from iosm.host.siblings import builtins_with_siblings, private_modules
from iosm.packs.pack import packed

Setup = Callable[[ExtensionAPI], object]

PREFIX = "iosm_extension_"
_versions = itertools.count(1)


class _FromSource(SourceFileLoader):
    """Always compiles the source: a `.pyc` would hide a same-length edit made within a second."""

    def get_code(self, fullname: str) -> CodeType:
        return compile(self.get_data(self.path), self.path, "exec", dont_inherit=True)

    def exec_module(self, module: ModuleType) -> None:
        extension = sys.modules[module.__name__.partition(".")[0]]
        if extension is not module and "__builtins__" in vars(extension):
            vars(module)["__builtins__"] = vars(extension)["__builtins__"]  # which know its siblings
        super().exec_module(module)


class _SubmoduleFinder:
    """Has the other modules of an extension's folder loaded from source too."""

    @staticmethod
    def find_spec(
        name: str,
        path: Sequence[str] | None,
        target: ModuleType | None = None,
        /,
    ) -> ModuleSpec | None:
        if not name.startswith(PREFIX):
            return None
        spec = PathFinder.find_spec(name, path)
        if spec and spec.origin and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _FromSource(name, spec.origin)
        return spec


def bundled_module_name(path: Path) -> str:
    return ".".join(["iosm.extensions", *path.relative_to(BUNDLED).with_suffix("").parts])


def module_name(extension: Extension) -> str:
    """The name to import an extension under.

    A user's is new each time, so that two versions can stand side by side during a reload.
    """
    if extension.origin == "bundled":
        return bundled_module_name(extension.path)
    return f"{PREFIX}{next(_versions)}_" + re.sub(r"\W", "_", extension.name)


def import_defaults(extensions: Iterable[Extension]) -> None:
    """Import those that are on by default from one pack, in place of one for each."""
    with packed("default-extensions"):
        for extension in extensions:
            if extension.by_default:
                with suppress(Exception):  # `load_setup` meets it again, and then it is reported
                    import_module(module_name(extension))


async def load_setup(extension: Extension, name: str, agent_dir: Path, *, offline: bool) -> Setup:
    """Import an extension. The dependencies that it declares are installed once one is missed."""
    if extension.origin == "bundled":
        return _setup_of(import_module(name), extension.path)
    from iosm.agent.packages import dependencies

    has_dependencies = bool(dependencies.declared(extension.path))
    if has_dependencies:
        folder = dependencies.installed_path(extension.path, agent_dir)
        if folder:
            dependencies.make_importable(folder)
    try:
        return _execute(name, extension.path)
    except ModuleNotFoundError:
        if not has_dependencies:
            raise
    forget(name)
    folder = await dependencies.install(extension.path, agent_dir, offline=offline)
    dependencies.make_importable(folder)
    return _execute(name, extension.path)


def forget(name: str) -> None:
    """Drop the modules of one version of a user's extension."""
    if not name.startswith(PREFIX):
        return
    for loaded in list(sys.modules):
        if loaded.partition(".")[0] == name:
            del sys.modules[loaded]


def has_run_users_code() -> bool:
    """Whether this process has ever loaded an extension that is not bundled."""
    return _SubmoduleFinder in sys.meta_path


def _execute(name: str, path: Path) -> Setup:
    if _SubmoduleFinder not in sys.meta_path:
        sys.meta_path.insert(0, _SubmoduleFinder)
    source = path
    inside = None
    if path.is_dir():
        source = path / "__init__.py"
        inside = [str(path)]
    siblings = private_modules(path.parent)
    if siblings:
        inside = [*(inside or ()), str(path.parent)]
    for folder in inside or ():
        sys.path_importer_cache.pop(folder, None)  # it may have gained a file
    loader = _FromSource(name, str(source))
    spec = spec_from_file_location(name, source, loader=loader, submodule_search_locations=inside)
    assert spec
    module = module_from_spec(spec)
    if siblings:
        vars(module)["__builtins__"] = builtins_with_siblings(name, siblings)
    sys.modules[name] = module
    loader.exec_module(module)
    return _setup_of(module, path)


def _setup_of(module: ModuleType, path: Path) -> Setup:
    setup: Setup | None = getattr(module, "setup", None)
    if not callable(setup):
        raise UserError(f"{shorten(path)} has no setup(api) function")
    return setup
