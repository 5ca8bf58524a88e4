"""Shortens the interpreter's exit, once every session is closed."""

import atexit
import os
import sys
import threading
from contextlib import suppress

LINGER_SECONDS = 3


class Ending:
    """Make it before anything else registers with `atexit`, so that its own turn comes last."""

    def __init__(self) -> None:
        self._code: int | None = None  # for a quick exit
        atexit.register(self._skip_teardown)

    def begin(self, code: int, *, ran_users_code: bool) -> None:
        """Exit with this code, even if an extension has left a thread running, for which Python would wait."""
        # An extension, or a program that called `main`, may count on Python to close its files.
        is_the_command = os.path.basename(sys.argv[0]) == "iosm"
        if is_the_command and not ran_users_code:
            self._code = code
        timer = threading.Timer(LINGER_SECONDS, os._exit, [code])
        timer.daemon = True
        timer.start()

    def _skip_teardown(self) -> None:
        """Python would go on to free every module, object by object."""
        if self._code is None:
            return
        for stream in (sys.stdout, sys.stderr):
            with suppress(AttributeError, OSError, ValueError):  # it is missing, or closed
                stream.flush()
        os._exit(self._code)
