"""One file with all that an import needs: the code of its modules, and what they compile as they load."""

import marshal
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from mmap import ACCESS_READ, mmap
from types import CodeType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

Stamp = tuple[int, int] | None  # a file's or a folder's time of change and its size, if it exists
# The folders that were searched for it, its source, its `.pyc`, whether it is a package, and its code.
PackedModule = tuple[list[str], str, str | None, bool, CodeType]


class Pack:
    """What was kept under a name. It is empty if that is missing or damaged, or if a source has changed."""

    def __init__(self, folder: str, name: str) -> None:
        self.modules: dict[str, PackedModule] = {}
        self._compiled: dict[object, Any] = {}  # by source
        self._stamps: dict[str, Stamp] = {}  # by path
        self._folder = folder
        self._path = f"{folder}/{name}"
        self._is_unsaved = not self._read()

    def add_module(self, name: str, module: PackedModule, stamps: dict[str, Stamp]) -> None:
        """Keep a module, for as long as these paths keep their stamps."""
        self.modules[name] = module
        self._stamps = stamps | self._stamps
        self._is_unsaved = True

    def compiled(self, source: object, make: "Callable[[], Any]") -> "Any":
        """What `make` gives for this source, from an earlier start if possible."""
        if source not in self._compiled:
            self._compiled[source] = make()
        return self._compiled[source]

    def save(self) -> None:
        """Write the pack if it is new, or has gained a module. One that cannot be written is done without."""
        if not self._is_unsaved or sys.dont_write_bytecode:
            return
        staged = f"{self._path}.{os.getpid()}.{threading.get_ident()}"
        try:
            os.makedirs(self._folder, exist_ok=True)
            with open(staged, "wb") as file:
                marshal.dump((sys.version, self._stamps, self.modules, self._compiled), file)
            os.replace(staged, self._path)
        except OSError:
            with suppress(OSError):
                os.remove(staged)

    def _read(self) -> bool:
        try:
            with open(self._path, "rb", buffering=0) as file, mmap(file.fileno(), 0, access=ACCESS_READ) as data:
                version, stamps, modules, compiled = marshal.loads(data)
        except (OSError, EOFError, ValueError, TypeError):
            return False
        if version != sys.version or any(stamp_of(path) != stamp for path, stamp in stamps.items()):
            return False
        self._stamps, self.modules, self._compiled = stamps, modules, compiled
        return True


def stamp_of(path: str) -> Stamp:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


class Packing(threading.local):
    """`current` is the pack that this thread is using, if any."""

    folder: str | None = None  # set on the class, for all threads, by a program that wants packs
    current: Pack | None = None


PACKING = Packing()
_used_names: set[str] = set()


@contextmanager
def using(pack: Pack) -> Iterator[None]:
    """Take what the block imports and compiles from a pack, and save that afterwards."""
    outer, PACKING.current = PACKING.current, pack
    try:
        yield
    finally:
        PACKING.current = outer
    pack.save()


@contextmanager
def packed(name: str) -> Iterator[None]:
    """Use one pack for several imports, or for work that a library does once after its import.

    The block must compile no text of a user's, which would be written to the disk.
    """
    if PACKING.folder is None or name in _used_names:  # a second time, the block has nothing left to load
        yield
        return
    _used_names.add(name)
    with using(Pack(PACKING.folder, name)):
        yield


def kept(source: object, make: "Callable[[], Any]") -> "Any":
    """What `make` gives for this source, which the open pack keeps if there is one."""
    if PACKING.current is None:
        return make()
    return PACKING.current.compiled(source, make)
