"""Imports modules from packs.

An import opens the pack of its own name, unless one is open. That gets each module that the import
goes on to load. The next time, those need no search and no file of their own, and they load quicker
for sharing their strings.
"""

import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import cache_from_source
from types import CodeType, ModuleType

from iosm.packs import compilers
from iosm.packs.pack import PACKING, Pack, Packing, stamp_of, using

FOLDER = os.path.join(os.path.dirname(cache_from_source(__file__)), f"packs.{sys.implementation.cache_tag}")
# What a start and a first reply load. A user's own modules and libraries are left to Python.
PACKAGES = {
    *("anyio", "certifi", "h11", "httpcore", "httpx", "httpx_sse", "idna", "iosm", "markdown_it", "mdurl"),
    *("msgspec", "numpy", "pygments", "sniffio", "socksio", "truststore", "typing_extensions", "wcwidth"),
    *sys.stdlib_module_names,
}
# Too large to be read again with each of the modules that may be first to import it.
PACKED_APART = {"numpy"}


def install(folder: str = FOLDER) -> None:
    """Use packs for the rest of this process."""
    if sys.flags.optimize or Packing.folder:  # optimised code would need packs of its own
        return
    Packing.folder = folder
    sys.meta_path.insert(sys.meta_path.index(PathFinder), Finder)
    compilers.install()


class Finder:
    """Stands before Python's own finder, and asks that for whatever is not packed yet."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: ModuleType | None = None, /) -> ModuleSpec | None:
        pack = _pack_for(name)
        if pack is None:
            return None
        folders = list(path or sys.path)
        if name in pack.modules:
            searched, source, compiled, is_package, code = pack.modules[name]
            if folders[: len(searched)] == searched:
                return _spec(Loader(name, source, pack, code), compiled, is_package)
        spec = PathFinder.find_spec(name, path, target)
        if spec and spec.origin and type(spec.loader) is SourceFileLoader:
            spec.loader = Loader(name, spec.origin, pack, _add_to(pack, spec, spec.loader, folders))
        return spec


def _pack_for(name: str) -> Pack | None:
    if PACKING.folder is None or name.partition(".")[0] not in PACKAGES:
        return None
    if PACKING.current is None or name in PACKED_APART:
        return Pack(PACKING.folder, name)
    return PACKING.current


def _add_to(pack: Pack, spec: ModuleSpec, loader: SourceFileLoader, folders: list[str]) -> CodeType:
    """Pack a module that Python has found in one of these folders, and return its code."""
    stamps = {loader.path: stamp_of(loader.path)}  # first, so that an edit in between is noticed
    code = loader.get_code(spec.name)
    assert code
    is_package = loader.is_package(spec.name)
    home = os.path.dirname(loader.path)
    if is_package:
        home = os.path.dirname(home)
    searched = []
    for folder in folders:
        if type(folder) is not str or not os.path.isabs(folder):  # it may mean another place next time
            break
        searched.append(folder)
        stamps[folder] = stamp_of(folder)  # a new file there could take the module's place
        if folder == home:
            pack.add_module(spec.name, (searched, loader.path, spec.cached, is_package, code), stamps)
            break
    return code


def _spec(loader: "Loader", compiled: str | None, is_package: bool) -> ModuleSpec:
    """What Python's finder gave for the module when it was packed."""
    spec = ModuleSpec(loader.name, loader, origin=loader.path)
    spec.has_location = True
    spec.cached = compiled
    if is_package:
        spec.submodule_search_locations = [os.path.dirname(loader.path)]
    return spec


class Loader(SourceFileLoader):
    """Runs a module's packed code, once. After that it is Python's own loader."""

    def __init__(self, name: str, source: str, pack: Pack, code: CodeType) -> None:
        super().__init__(name, source)
        self._packed: tuple[Pack, CodeType] | None = pack, code

    def exec_module(self, module: ModuleType) -> None:
        if self._packed is None:
            super().exec_module(module)
            return
        (pack, code), self._packed = self._packed, None  # or the module would keep the whole pack in memory
        if pack is PACKING.current:
            exec(code, vars(module))
        else:
            with using(pack):
                exec(code, vars(module))
