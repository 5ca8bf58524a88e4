"""The public API. `__init__.pyi` lists its names, and each loads on first use, so print mode never loads numpy."""

import ast
from functools import partial
from importlib import import_module
from pathlib import Path

from iosm.packs.pack import kept


def _homes(stub: bytes) -> dict[str, str]:
    """The module that each name comes from."""
    imports = [each for each in ast.parse(stub).body if isinstance(each, ast.ImportFrom)]
    return {alias.name: each.module for each in imports if each.module for alias in each.names}


_STUB = Path(__file__).with_suffix(".pyi").read_bytes()
_HOMES: dict[str, str] = kept(_STUB, partial(_homes, _STUB))
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return globals().setdefault(name, getattr(import_module(_HOMES[name]), name))


def __dir__() -> list[str]:
    return __all__
