"""The `iosm` command."""

import gc
import os
import sys
from collections.abc import Sequence


def main(argv: Sequence[str] | None = None) -> int:
    gc.disable()  # start-up makes many objects and little garbage; `settle_in` turns it back on
    if argv is None:
        argv = sys.argv[1:]
        _forget_script_folder()
    words = list(argv)
    if sys.stdout and sys.stdout.isatty():
        from iosm.front.start import split_off_worker, wants_screen

        if wants_screen(words):
            code = split_off_worker(words)
            if code is not None:
                return code
    return _work(words)


def _work(words: list[str]) -> int:
    from iosm.packs import importer

    importer.install()
    from iosm.cli.dispatch import dispatch

    return dispatch(words)


def _forget_script_folder() -> None:
    """Python has put the command's own folder first, where every import would be looked for in vain."""
    folder, name = os.path.split(os.path.realpath(sys.argv[0]))
    if name == "iosm" and sys.path[:1] == [folder]:
        del sys.path[0]
