"""Starts a live session in one of the modes."""

import os
from argparse import Namespace
from collections.abc import Sequence

from iosm.agent.base.places import AGENT_DIR_VARIABLE, Places
from iosm.agent.options import Options
from iosm.cli.arguments import PLACE_FLAGS, UsageError
from iosm.cli.inputs import read_piped
from iosm.cli.loading import load
from iosm.cli.streams import Streams
from iosm.deferred import deferred
from iosm.host.hub import Hub
from iosm.host.loader import Setup

# Of what the screen imports. The last two only give numpy's compiled functions help texts, in a fifth of its time.
SELDOM_USED = ("ctypes", "pickle", "shutil", "numpy._core._add_newdocs", "numpy._core._add_newdocs_scalars")


async def launch(given: Namespace, options: Options, setups: Sequence[Setup] = ()) -> int:
    """Run iosm as the command line asks, and return the exit code."""
    if options.agent_dir:  # an iosm that one of its commands starts keeps to the same one
        os.environ[AGENT_DIR_VARIABLE] = str(Places.find(options.cwd, options.agent_dir).agent_dir)
    if any(word.partition("=")[0] in PLACE_FLAGS for word in given.rest):
        from iosm.cli.elsewhere import follow_place_flags

        followed = await follow_place_flags(given, options, setups)
        if followed is None:
            return 0
        options = followed
    if not is_headless(given):
        return await _full_screen(given, options, setups)
    if given.resume:
        raise UsageError("--resume opens a picker, which needs a terminal. Use --continue or --session.")
    if given.mode == "rpc":
        return await _rpc(given, options, setups)
    if given.mode == "acp":
        return await _acp(given, options, setups)
    return await _print(given, options, setups)


def is_headless(given: Namespace) -> bool:
    if given.print or given.mode or not os.isatty(1):
        return True
    from iosm.front.link import FrontLink

    return not (FrontLink.current or os.isatty(0))


async def _full_screen(given: Namespace, options: Options, setups: Sequence[Setup]) -> int:
    if given.continue_latest:
        from iosm.cli.elsewhere import attach_in_place_of_continuing

        if attach_in_place_of_continuing(given, options):
            return 0
    with deferred(*SELDOM_USED):
        from iosm.cli.full_screen import full_screen

    return await full_screen(given, options, setups)


async def _print(given: Namespace, options: Options, setups: Sequence[Setup]) -> int:
    from iosm.modes.printing import JsonMode, PrintMode

    piped = ""
    if not given.demo:
        piped = read_piped()
    kind = PrintMode
    if given.mode == "json":
        kind = JsonMode
    hub, streams = Hub(), Streams()
    with streams.headless():
        async with hub.open(options, setups) as live:
            mode = kind(live, streams.stdout)
            live.attach(mode)
            await mode.run(await load(hub, live, given, piped))
    return mode.exit_code


async def _rpc(given: Namespace, options: Options, setups: Sequence[Setup]) -> int:
    from iosm.modes.rpc.mode import RpcMode

    hub, streams = Hub(), Streams()
    with streams.headless():
        async with hub.open(options, setups) as live:
            mode = RpcMode(live, streams.stdout, streams.stdin)
            live.attach(mode.client)
            await mode.run(await load(hub, live, given))
    return mode.exit_code


async def _acp(given: Namespace, options: Options, setups: Sequence[Setup]) -> int:
    from iosm.modes.acp.mode import AcpMode

    hub, streams = Hub(), Streams()
    with streams.headless():
        mode = AcpMode(hub, options, setups, lambda live: load(hub, live, given))
        return await mode.run(streams.stdout, streams.stdin)
