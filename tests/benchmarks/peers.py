"""Where `install-peers` puts the programs that iosm is compared with."""

import os
from pathlib import Path

FOLDER = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "iosm-peers")
MODULES = FOLDER / "node_modules"
NODE, BUN = FOLDER / "node/bin/node", MODULES / ".bin/bun"
PI = MODULES / "@earendil-works/pi-coding-agent"


def installed():
    return all(path.exists() for path in (NODE, BUN, PI, MODULES / "@earendil-works/pi-tui", MODULES / "@opentui/core"))
