"""Has the standard library keep what it compiles in the open pack.

`dataclasses` and `namedtuple` write their methods as text, and `re` compiles patterns in pure
Python. Each result is kept under its whole source, so it cannot go stale.
"""

import collections
import sys
from functools import partial
from importlib import import_module

from iosm.packs.pack import PACKING, kept

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

LAST_KNOWN_PYTHON = (3, 15)  # `Patterns` relies on the inside of `re`


def install() -> None:
    if sys.version_info[:2] <= LAST_KNOWN_PYTHON:
        Patterns().install()
    # A module's own name hides the built-in one.
    vars(collections)["eval"] = partial(_run, eval, "eval")
    vars(import_module("dataclasses"))["exec"] = partial(_run, exec, "exec")


def _run(usual: "Callable[..., Any]", mode: str, source: object, /, *names: object, **options: object) -> "Any":
    if type(source) is str:
        source = kept(source, partial(compile, source, "<string>", mode, dont_inherit=True))
    return usual(source, *names, **options)


class Patterns:
    """Stands in for the compiler behind `re.compile`."""

    def __init__(self) -> None:
        self._compiler = import_module("re._compiler")
        self._usual = self._compiler.compile

    def install(self) -> None:
        vars(self._compiler)["compile"] = self._compile

    def _compile(self, pattern: "Any", flags: int = 0) -> "Any":
        pack = PACKING.current
        if pack is None or type(pattern) not in (str, bytes):
            return self._usual(pattern, flags)
        program = pack.compiled((pattern, int(flags)), partial(self._program, pattern, flags))
        return self._compiler._sre.compile(pattern, *program)

    def _program(self, pattern: str | bytes, flags: int) -> tuple[object, ...]:
        """What the matching engine is given for a pattern: flags, code, and the groups."""
        parsed = self._compiler._parser.parse(pattern, flags)
        code = [int(word) for word in self._compiler._code(parsed, flags)]
        numbers = parsed.state.groupdict
        names_by_number = {number: name for name, number in numbers.items()}
        names = tuple(names_by_number.get(number) for number in range(parsed.state.groups))
        return int(flags | parsed.state.flags), code, parsed.state.groups - 1, numbers, names
