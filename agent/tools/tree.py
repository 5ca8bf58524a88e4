"""The files under a directory that git would not ignore, listed by ripgrep or without it."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

    Rules = list[tuple[Path, GitIgnoreSpec]]

RIPGREP = ("--no-config", "--null", "--hidden", "--glob=!.git", "--no-ignore-dot", "--no-ignore-global")
GLOB_TOKEN = re.compile(r"\*\*/|\*\*|\[[^/]+?\]|\\?.", re.DOTALL)
WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def files_under(root: Path, narrow: Sequence[str] = ()) -> Iterator[str]:
    """Relative paths in tree order, without symbolic links. Given `narrow`, the options of a ripgrep search,
    files with no match may be left out.
    """
    repository = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), None)
    if ripgrep := shutil.which("rg"):
        scope = () if repository else ("--no-require-git", "--no-ignore-parent")
        for mode in [("--files-with-matches", *narrow)] * bool(narrow) + [("--files",)]:
            argv = [ripgrep, *RIPGREP, "--no-ignore-exclude", *scope, *mode, "./"]
            done = subprocess.run(argv, cwd=root, stdin=subprocess.DEVNULL, capture_output=True)
            if done.stdout or done.returncode == 1:  # otherwise it does not know this pattern's syntax
                paths = (os.fsdecode(path).removeprefix("./") for path in done.stdout.split(b"\0") if path)
                return iter(sorted(paths, key=lambda path: path.split("/")))
    above = [folder for folder in reversed(root.parents) if repository and folder.is_relative_to(repository)]
    return _walk(root, "", [rule for folder in above for rule in _rules_in(folder)], bool(repository))


def glob_pattern(glob: str) -> re.Pattern[str]:
    """A glob with a slash is matched against the path from any directory on, and one without against the name."""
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


def _rules_in(folder: Path) -> "Rules":
    from pathspec import GitIgnoreSpec

    file = folder / ".gitignore"
    if not os.path.isfile(file) or not os.access(file, os.R_OK):
        return []
    patterns = []
    for line in file.read_text("utf-8-sig", "replace").split("\n"):
        with suppress(ValueError, re.error):  # git passes over a malformed line
            patterns += GitIgnoreSpec.from_lines([line]).patterns
    return [(folder, GitIgnoreSpec(patterns))]


def _walk(folder: Path, prefix: str, inherited: "Rules", in_repository: bool) -> Iterator[str]:
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        return
    nested_repository = in_repository and any(entry.name == ".git" for entry in entries)
    rules = ([] if nested_repository else inherited) + _rules_in(folder)
    for entry in entries:
        is_folder = entry.is_dir(follow_symlinks=False)
        if entry.name == ".git" or _ignored(entry.path + "/" * is_folder, rules):
            continue
        if is_folder:
            yield from _walk(Path(entry.path), f"{prefix}{entry.name}/", rules, in_repository)
        elif entry.is_file(follow_symlinks=False):
            yield prefix + entry.name


def _ignored(path: str, rules: "Rules") -> bool:
    """The last pattern that names this very entry decides. Those that name a directory above it had their turn."""
    for folder, spec in reversed(rules):
        relative = path[len(str(folder)) :].lstrip("/")
        for pattern in reversed(spec.patterns):
            if pattern.include is not None and (found := pattern.match_file(relative)):
                if not found.match.lastgroup or found.match.end(found.match.lastgroup) == len(relative):
                    return bool(pattern.include)
    return False
