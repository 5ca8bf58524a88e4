"""Chooses what a command line asks for, and turns failures into a message and an exit code."""

import signal
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from iosm.agent.base.errors import UserError, describe
from iosm.cli.arguments import Parser, UsageError, parse_own
from iosm.cli.ending import Ending
from iosm.deferred import deferred
from iosm.packs.pack import packed

if TYPE_CHECKING:
    from iosm.front.link import FrontLink

SUBCOMMANDS = ("install", "remove", "update", "list", "config")
BARE_WORDS = {"help": "--help", "version": "--version", "login": "/login"}


def dispatch(argv: list[str]) -> int:
    code = exit_code_of(partial(_run, argv))
    link = _front_link()
    if link and link.current:
        link.current.channel.send("exit", code=code)
    return code


def _run(argv: list[str]) -> int:
    try:
        if _names_subcommand(argv):
            return _subcommand(argv)
        return _agent(argv)
    finally:
        link = _front_link()
        if link:
            link.give_back_screen()


def _front_link() -> "type[FrontLink] | None":
    """None in a process that never had a front, which is spared the import."""
    if "iosm.front.link" not in sys.modules:
        return None
    from iosm.front.link import FrontLink

    return FrontLink


def exit_code_of(command: Callable[[], int]) -> int:
    try:
        return command()
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:
        return 128 + signal.SIGPIPE
    except (UserError, OSError) as error:
        for line in describe(error).split("\n"):
            print("".join(map(_printable, line)), file=sys.stderr)
        if isinstance(error, UsageError):
            return 2
        return 1


def _printable(character: str) -> str:
    if character.isprintable():
        return character
    return "?"


def _names_subcommand(argv: list[str]) -> bool:
    first = argv[:1]
    if first == ["--agent-dir"]:
        first = argv[2:3]
    return any(word in SUBCOMMANDS for word in first)


def _subcommand(argv: list[str]) -> int:
    from iosm.agent.options import Options
    from iosm.agent.packages.command import run_package_command
    from iosm.agent.project import Project
    from iosm.modes.headless import complain

    parser = Parser(add_help=False, allow_abbrev=False)
    parser.add_argument("--agent-dir", type=Path)
    given, words = parser.parse_known_args(argv)
    project = Project(Options(agent_dir=given.agent_dir))
    if words[0] != "config":
        return run_package_command(words, project.places, project.settings)
    from iosm.cli.config import run_config

    project.report_to(complain)
    return run_config(words[1:], project.places, project.settings)


def _refuse_near_miss(word: str) -> None:
    """A mistyped subcommand is not a message for the model."""
    from difflib import get_close_matches

    meant = get_close_matches(word.lower(), SUBCOMMANDS, n=1, cutoff=0.82)
    if word == "uninstall":
        meant = ["remove"]
    if meant:
        raise UsageError(f"Did you mean `iosm {meant[0]}`? To send {word!r} to the model, put -- before it.")


def _agent(argv: list[str]) -> int:
    if argv and argv[0].isalpha():
        _refuse_near_miss(argv[0])
    if len(argv) == 1:
        argv = [BARE_WORDS.get(argv[0], argv[0])]
    given = parse_own(argv)
    ending = Ending()
    with packed("any-session"), deferred("glob", "shutil"):
        from iosm.cli import event_loop
        from iosm.cli.inputs import options_from
        from iosm.cli.launch import launch
        from iosm.host.loader import has_run_users_code

        event_loop.load_backend()

    if given.help or given.export or given.list_models is not None:
        from iosm.cli.reports import report

        return event_loop.run(report(given, options_from(given)))
    if given.overlay_qa:
        return _run_bundled("--overlay-qa")
    if given.demo:
        from iosm.cli.demo import demo

        return event_loop.run(demo(given))
    code = event_loop.run(launch(given, options_from(given)))
    ending.begin(code, ran_users_code=has_run_users_code())
    return code


def _run_bundled(flag: str) -> int:
    """Hand over to the `run_headless` of the bundled extension that a flag starts."""
    from importlib import import_module

    from iosm.host.discovery import bundled, started_by
    from iosm.host.loader import bundled_module_name

    (name,) = started_by(flag)
    code: int = import_module(bundled_module_name(bundled()[name])).run_headless()
    return code
