"""`make bench`: every speed figure. To run some parts alone: `make bench ARGS="frames doom"`."""

import argparse
import os
import platform
import sys
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from benchmarks import (
    endurance,
    heavy_input,
    panes,
    peers,
    pixels,
    races,
    renderers,
    review,
    slow_terminal,
    stalls,
    tabs,
    terminal,
)
from benchmarks.footage import footage

PARTS = {
    "frames": renderers.report,
    **{race.__name__: partial(races.report, race) for race in races.ROUNDS},
    "scale": races.report_scale,
    "endurance": lambda _: endurance.report(),
    "stalls": lambda _: stalls.report(),
    "heavy": heavy_input.report,
    "panes": panes.report,
    "tabs": tabs.report,
    "review": lambda _: review.report(),
    "terminal": terminal.report,
    "pixels": pixels.report,
    "slow": lambda _: slow_terminal.report(footage(320, 200)),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--rounds", type=int, metavar="N", help="runs behind each median (default: 3 to 7)")
    given = parser.parse_args()
    if unknown := [name for name in given.parts if name not in PARTS]:
        parser.error(f"there is no part {', '.join(unknown)}; choose from {', '.join(PARTS)}")
    if given.rounds is not None and given.rounds < 1:
        parser.error("--rounds must be at least 1")
    sys.stdout.reconfigure(line_buffering=True)
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores at a load of {os.getloadavg()[0]:.1f}"
    print(f"{machine}, Python {platform.python_version()}")
    if not peers.installed():
        print("To compare with pi, pi-tui and OpenTUI, run tests/benchmarks/install-peers (it needs node and npm).")
    for name in given.parts or PARTS:
        print(f"\n== {name}")
        PARTS[name](given.rounds)


if __name__ == "__main__":
    main()
