"""The command line. It is read twice, because the flags that extensions add are known only once they have loaded."""

import argparse
import math
import os
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, NoReturn

from iosm import __version__
from iosm.agent.base.errors import UserError
from iosm.agent.base.known_settings import THINKING_LEVEL

if TYPE_CHECKING:
    from iosm.api.services import Flag

USAGE = "iosm [options] [--] [@files...] [messages...]"
EPILOG = """subcommands:
  install SOURCE        add a package from a path, git:URL or pypi:NAME (-l: for this project)
  remove, update, list  manage packages
  config [+NAME|-NAME]  turn extensions, skills, prompts and themes on and off"""
LEVELS = THINKING_LEVEL.options
MAX_TURNS = "max turns"  # with a space, so that no flag of an extension has the name
MAX_COST = "max cost"
PLACE_FLAGS = ("--worktree", "--attach", "--running")


class UsageError(UserError):
    pass


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See iosm --help.")


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _formatter(prog: str) -> argparse.HelpFormatter:
    """With no width of its own, each parser would load shutil to find the terminal's."""
    return argparse.RawDescriptionHelpFormatter(prog, max_help_position=32, width=100)


def own_parser() -> Parser:
    parser = Parser(
        prog="iosm",
        usage=USAGE,
        description="A full-screen coding agent. With no terminal, or with -p, it answers and exits.",
        epilog=EPILOG,
        formatter_class=_formatter,
        add_help=False,
        allow_abbrev=False,
    )
    add = parser.add_argument_group("modes").add_argument
    add("-p", "--print", action="store_true", help="print the last answer and exit")
    words = "an answer, JSON events, JSON commands, or an editor's agent"
    add("--mode", choices=("text", "json", "rpc", "acp"), type=str.lower, help=words)
    add("--export", nargs="+", metavar=("IN", "OUT"), help="save a session as one HTML page")
    add("--demo", action="store_true", help="watch a scripted model fix a test, with no key or network")
    add("--overlay-qa", action="store_true", help="check overlays on an emulated screen")
    add = parser.add_argument_group("model").add_argument
    add("--provider", metavar="NAME", help="look for the model at this provider")
    add("--model", metavar="[PROVIDER/]PATTERN[:LEVEL]", help="the model, by its id or a part of that")
    add("--api-key", metavar="KEY", help="a key for this run only")
    add("--thinking", choices=LEVELS, type=str.lower, metavar="LEVEL", help=f"one of {', '.join(LEVELS)}")
    add("--models", type=_names, default=[], metavar="A,B", help="the models to cycle through")
    add("--list-models", nargs="?", const="", metavar="QUERY", help="list the models that are ready")
    add = parser.add_argument_group("session").add_argument
    add("-c", "--continue", action="store_true", dest="continue_latest", help="go on with the latest session")
    add("-r", "--resume", action="store_true", help="pick a session")
    add("--session", metavar="PATH|ID", help="open a session; a new path is created")
    add("--fork", metavar="PATH|ID", help="go on in a copy of a session")
    add("--session-dir", type=Path, metavar="DIR", help="keep sessions in this folder")
    add("--no-session", action="store_true", help="save nothing")
    add("-n", "--name", help="name the session")
    add = parser.add_argument_group("tools").add_argument
    add("-t", "--tools", type=_names, metavar="A,B", help="offer the model only these tools")
    add("--exclude-tools", type=_names, default=[], metavar="A,B", help="withhold these tools")
    add("--no-tools", action="store_true", help="offer the model no tools")
    add = parser.add_argument_group("resources").add_argument
    add("-e", "--extension", action="append", default=[], metavar="NAME|PATH", help="load an extension; repeatable")
    add("--no-extensions", action="store_true", help="load only the extensions given with -e")
    add("--skill", action="append", default=[], type=Path, metavar="PATH", help="load a skill; repeatable")
    add("--no-skills", action="store_true", help="load only the skills given with --skill")
    add("--prompt-template", action="append", default=[], type=Path, metavar="PATH", help="load a template; repeatable")
    add("--theme", action="append", default=[], metavar="NAME|PATH", help="use a theme")
    add("--no-context-files", action="store_true", help="leave out AGENTS.md and CLAUDE.md")
    add = parser.add_argument_group("other").add_argument
    add("--system-prompt", metavar="TEXT|FILE", help="replace the system prompt")
    add("--append-system-prompt", action="append", default=[], metavar="TEXT|FILE", help="add to the system prompt")
    add("-a", "--approve", action="store_true", help="trust this project for this run")
    offline = os.environ.get("IOSM_OFFLINE", "").lower() in ("1", "true", "yes")
    add("--offline", action="store_true", default=offline, help="connect to nothing but the chosen model")
    add("--agent-dir", type=Path, metavar="DIR", help="in place of ~/.iosm/agent")
    add("-h", "--help", action="store_true", help="show this help")
    add("-v", "--version", action="version", version=f"iosm {__version__}", help="show the version")
    return parser


def parse_own(argv: list[str]) -> argparse.Namespace:
    """`rest` has what iosm does not know, in order, and `literal` what follows `--`."""
    cut = argv.index("--") if "--" in argv else len(argv)
    arguments, arguments_left = own_parser().parse_known_args(argv[:cut])
    arguments.rest, arguments.literal = arguments_left, argv[cut + 1 :]
    if sum(map(bool, (arguments.continue_latest, arguments.resume, arguments.session, arguments.fork))) > 1:
        raise UsageError("Give only one of --continue, --resume, --session and --fork.")
    return arguments


def _positive(kind: Callable[[str], float], text: str) -> float:
    with suppress(ValueError):
        number = kind(text.removeprefix("$"))
        if 0 < number < math.inf:
            return number
    raise argparse.ArgumentTypeError(f"give a number above zero, not {text!r}")


def add_place_flags(parser: Parser, taken: Collection[str]) -> None:
    """Add those of the `PLACE_FLAGS` whose names no extension has `taken`."""
    add = parser.add_argument_group("several sessions").add_argument
    if "worktree" not in taken:
        add("--worktree", metavar="NAME", help="work in a git worktree, on the branch iosm/NAME")
    if "attach" not in taken:
        add("--attach", nargs="?", const="", metavar="ID", help="return to a detached iosm")
    if "running" not in taken:
        add("--running", action="store_true", help="list each iosm that is detached")


def add_later_flags(parser: Parser, flags: Iterable["Flag"]) -> None:
    """Add the extensions' flags, and then those of iosm's own that yield to an extension's."""
    limits = parser.add_argument_group("limits").add_argument
    added = parser.add_argument_group("added by extensions").add_argument
    for flag in flags:
        name, words = f"--{flag.name}", flag.description.replace("%", "%%")
        with suppress(argparse.ArgumentError):  # iosm's own flag of that name stands
            if isinstance(flag.default, bool):
                added(name, dest=flag.name, action="store_true", default=None, help=words)
            else:
                added(name, dest=flag.name, metavar="VALUE", help=words)
    with suppress(argparse.ArgumentError):
        words = "fail once the model has replied N times to one message"
        limits("--max-turns", dest=MAX_TURNS, type=partial(_positive, int), metavar="N", help=words)
    with suppress(argparse.ArgumentError):
        words = "fail once this much has been spent"
        cost = partial(_positive, float)
        limits("--max-cost", dest=MAX_COST, type=cost, metavar="USD", help=words)


class Rest(NamedTuple):
    """What the second reading finds."""

    flags: dict[str, str | bool]  # the values of extensions' flags
    max_turns: int | None
    max_cost: float | None
    words: list[str]  # the files and messages


def parse_rest(arguments: argparse.Namespace, flags: Iterable["Flag"]) -> Rest:
    parser = Parser(add_help=False, allow_abbrev=False, formatter_class=_formatter)
    add_later_flags(parser, flags)
    parsed, words = parser.parse_known_args(arguments.rest)
    for word in words:
        if word.startswith("-") and word != "-" and " " not in word:
            parser.error(f"There is no option {word.partition('=')[0]}")
    values = {name: value for name, value in vars(parsed).items() if value is not None}
    max_turns, max_cost = values.pop(MAX_TURNS, None), values.pop(MAX_COST, None)
    return Rest(values, max_turns, max_cost, words + arguments.literal)
