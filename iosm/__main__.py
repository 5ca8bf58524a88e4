"""`python -m iosm`."""

import os
import sys

# Python has put the working directory first, where a project's own httpx.py would be run in place of the library.
if sys.path and sys.path[0] == os.getcwd() and not sys.flags.safe_path:
    del sys.path[0]

from iosm.cli import main

sys.exit(main())
