"""The `iosm` command."""

import gc
import sys
from collections.abc import Sequence


def main(argv: Sequence[str] | None = None) -> int:
    gc.disable()  # start-up makes many objects and little garbage; `run` turns it back on
    from iosm.cli.dispatch import dispatch

    return dispatch(list(sys.argv[1:] if argv is None else argv))
