"""The files under a directory that .gitignore allows, listed by ripgrep or without it."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

RIPGREP = ("--no-config", "--null", "--hidden", "--glob=!.git")
ONLY_GITIGNORE = ("--no-ignore-dot", "--no-ignore-global", "--no-ignore-exclude")
GLOB_TOKEN = re.compile(r"\*\*/|\*\*|\[[^/]+?\]|\\?.", re.DOTALL)
WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


class Rule(NamedTuple):
    """A line of a .gitignore. It judges one entry at a time, as git does; pathspec also matches all below it."""

    pattern: re.Pattern[str]
    start: int  # where the part of a path below the rule's own folder begins
    ignores: bool
    folders_only: bool


class Tree:
    """Paths given out are relative to `root`. Folders are held as absolute paths with a final slash."""

    def __init__(self, root: Path) -> None:
        self._root = os.path.join(root, "")
        self._in_repository = any(os.path.exists(folder / ".git") for folder in (root, *root.parents))
        self._rules = cache(self._read_rules)
        self._is_searched = cache(self._judge_folder)

    def files(self, narrow: Sequence[str] = ()) -> Iterator[str]:
        """In tree order, without symbolic links. Given `narrow`, the options of a ripgrep search, files with no
        match may be left out.
        """
        listed = self._ask_ripgrep("--files-with-matches", *narrow) if narrow else None
        if listed is None:
            listed = self._ask_ripgrep("--files")
        if listed is None:
            return self._walk(self._root)
        # ripgrep reads a few things differently from git, such as a BOM.
        return (path for path in listed if self._allows(self._root + path, is_folder=False))

    def _ask_ripgrep(self, *options: str) -> list[str] | None:
        """None if it is not installed, or does not know the pattern's syntax."""
        if not (ripgrep := shutil.which("rg")):
            return None
        scope = () if self._in_repository else ("--no-require-git", "--no-ignore-parent")
        argv = [ripgrep, *RIPGREP, *ONLY_GITIGNORE, *scope, *options, "./"]
        done = subprocess.run(argv, cwd=self._root, stdin=subprocess.DEVNULL, capture_output=True)
        if not done.stdout and done.returncode != 1:
            return None
        paths = (os.fsdecode(path).removeprefix("./") for path in done.stdout.split(b"\0") if path)
        return sorted(paths, key=lambda path: path.split("/"))

    def _walk(self, folder: str) -> Iterator[str]:
        with suppress(OSError):
            for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
                if entry.is_dir(follow_symlinks=False) and self._is_searched(entry.path + "/"):
                    yield from self._walk(entry.path + "/")
                elif entry.is_file(follow_symlinks=False) and self._allows(entry.path, is_folder=False):
                    yield entry.path.removeprefix(self._root)

    def _judge_folder(self, folder: str) -> bool:
        return folder == self._root or self._allows(folder[:-1], is_folder=True)

    def _allows(self, path: str, *, is_folder: bool) -> bool:
        if path.endswith("/.git") or not self._is_searched(_parent(path)):
            return False
        for rule in self._rules(_parent(path)):
            if (is_folder or not rule.folders_only) and rule.pattern.fullmatch(path, rule.start):
                return not rule.ignores
        return True

    def _read_rules(self, folder: str) -> list[Rule]:
        """Strongest first."""
        is_top = os.path.exists(folder + ".git") if self._in_repository else folder == self._root
        rules = [] if is_top else self._rules(_parent(folder[:-1]))
        file = Path(folder, ".gitignore")
        if not os.path.isfile(file) or not os.access(file, os.R_OK):
            return rules
        for line in file.read_text("utf-8-sig", "surrogateescape").split("\n"):
            glob = re.sub(r"(?<!\\) +$", "", line).removeprefix("!")
            if glob.strip("/") and not line.startswith("#"):
                with suppress(re.error):  # git passes over a malformed line
                    pattern = glob_pattern("/" * ("/" in glob[:-1]) + glob)
                    rules = [Rule(pattern, len(folder), not line.startswith("!"), glob.endswith("/")), *rules]
        return rules


def glob_pattern(glob: str) -> re.Pattern[str]:
    """Matches the end of a relative path, or all of it if the glob begins with `/` or `./`."""
    parts, depth = ["" if glob.startswith(("/", "./")) else WILDCARDS["**/"]], 0
    for token in GLOB_TOKEN.findall(glob.removeprefix("./").strip("/") or "*"):
        if token == "{":
            parts.append("(?:")
            depth += 1
        elif depth and token in ",}":
            parts.append("|" if token == "," else ")")
            depth -= token == "}"
        elif token.startswith("[") and len(token) > 1:
            parts.append("[" + re.sub("^!", "^", token[1:]).replace("[", r"\["))
        else:
            parts.append(WILDCARDS.get(token) or re.escape(token[-1]))
    return re.compile("".join(parts), re.DOTALL)


def _parent(path: str) -> str:
    return path[: path.rindex("/") + 1]
