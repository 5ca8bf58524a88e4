"""The program behind grep and find. As a process, it can be killed in the middle of any regular expression."""

import json
import os
import re
import sys
import warnings
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from iosm.agent.tools.tree import Tree, glob_pattern
from iosm.agent.tools.truncate import MAX_BYTES

MAX_COLUMNS = 500
MAX_LINE_CHARACTERS = 16 << 20
SNIFF_BYTES = 1 << 16

Row = tuple[str, bool]  # a line of output, and whether it counts towards the limit


def one_line(name: str) -> str:
    return name.replace("\n", "\\n").replace("\r", "\\r")


def search(
    path: str, limit: int, glob: str, pattern: str | None, ignore_case: bool, literal: bool, context: int
) -> Iterator[str]:
    """Python decides what matches. ripgrep only rules files out, so the results do not depend on having it."""
    root = Path(path).resolve(strict=True)
    if not root.is_dir() and not root.is_file():
        sys.exit(f"{path} is not a regular file or a directory")
    if not os.access(root, os.R_OK):
        sys.exit(f"Permission denied: {path}")
    excluding = glob.startswith("!")
    globbed = glob_pattern(glob.removeprefix("!").removeprefix(path.rstrip("/") + "/"))

    def wanted(name: str) -> bool:
        return bool(globbed.fullmatch(name.rstrip("/"))) != excluding

    if pattern is None:
        names = _with_folders(Tree(root).files()) if root.is_dir() else [root.name]
        return _limited(((one_line(name), True) for name in names if wanted(name)), limit, "results")
    regex = re.compile(re.escape(pattern) if literal else pattern, re.IGNORECASE if ignore_case else 0)
    if root.is_file():
        return _limited(_matches(root, Path(path).name, regex, context), limit, "matches")
    narrow = ["--crlf", *["--ignore-case"] * ignore_case, *["--fixed-strings"] * literal, f"--regexp={pattern}"]
    files = filter(wanted, Tree(root).files(narrow))
    return _limited((row for name in files for row in _matches(root / name, name, regex, context)), limit, "matches")


def _with_folders(files: Iterable[str]) -> Iterator[str]:
    seen = set()
    for file in files:
        for slash in re.finditer("/", file):
            if (folder := file[: slash.end()]) not in seen:
                seen.add(folder)
                yield folder
        yield file


def _matches(file: Path, name: str, regex: re.Pattern[str], context: int) -> Iterator[Row]:
    name = one_line(name)
    before: deque[tuple[int, str]] = deque(maxlen=context)
    shown_until = 0
    for number, line in enumerate(_text_lines(file), 1):
        if found := regex.search(line):
            yield from ((f"{name}-{earlier}- {_excerpt(text, 0)}", False) for earlier, text in before)
            yield f"{name}:{number}: {_excerpt(line, found.start())}", True
            before.clear()
            shown_until = number + context
        elif number <= shown_until:
            yield f"{name}-{number}- {_excerpt(line, 0)}", False
        else:
            before.append((number, line))


def _text_lines(file: Path) -> Iterator[str]:
    with suppress(OSError), open(file, encoding="utf-8-sig", errors="replace", newline="\n") as text:
        if b"\0" not in os.pread(text.fileno(), SNIFF_BYTES, 0):
            while (line := text.readline(MAX_LINE_CHARACTERS)) and "\0" not in line:
                yield line.removesuffix("\n").removesuffix("\r")


def _excerpt(line: str, column: int) -> str:
    start = max(0, min(column - MAX_COLUMNS // 2, len(line) - MAX_COLUMNS))
    return "…" * (start > 0) + line[start : start + MAX_COLUMNS] + "…" * (start + MAX_COLUMNS < len(line))


def _limited(rows: Iterable[Row], limit: int, noun: str) -> Iterator[str]:
    count = size = 0
    for text, counts in rows:
        count += counts
        size += len(text.encode(errors="replace")) + 1
        if count > limit:
            yield f"\n[Stopped at {limit} {noun}. Raise limit or narrow the search.]"
            return
        if size > MAX_BYTES - 100:  # leaves room for the note
            yield f"\n[Stopped at {MAX_BYTES >> 10} KiB. Narrow the search.]"
            return
        yield text


def main() -> None:
    # Python only warns of `[[:alpha:]]`, and goes on to match something else.
    warnings.filterwarnings("error", "Possible nested set", FutureWarning)
    try:
        for line in search(**json.load(sys.stdin)):
            sys.stdout.buffer.write(line.encode(errors="surrogateescape") + b"\n")
            sys.stdout.buffer.flush()
    except (re.error, FutureWarning) as error:
        sys.exit(f"Invalid pattern: {error}. Escape special characters, or give grep literal=true.")
    except OSError as error:
        sys.exit(f"{error.strerror}: {error.filename}")
    except ValueError as error:
        sys.exit(f"Invalid search: {error}")


if __name__ == "__main__":
    main()
