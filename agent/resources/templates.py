"""Prompt templates: Markdown files that become slash commands."""

import re
from dataclasses import dataclass
from pathlib import Path

from iosm.agent.resources.front_matter import read_front_matter, text_field

SUMMARY_LENGTH = 60
# A quote opens only at the start of an argument, so the apostrophe in "don't" is plain text.
ARGUMENT = re.compile(r"""(?=\S)(?:"([^"]*)"|'([^']*)')?(\S*)""")
PLACEHOLDER = re.compile(
    r"\$(?:(?P<plain>\d{1,9}|@|ARGUMENTS)"
    r"|\{(?P<braced>\d{1,9}|@|ARGUMENTS)(?::-(?P<default>[^}]*))?\}"
    r"|\{@:(?P<start>\d{1,9})(?::(?P<length>\d{1,9}))?\})"
)


@dataclass(frozen=True)
class Template:
    name: str
    description: str
    argument_hint: str
    path: Path
    body: str = ""

    def expand(self, request: str) -> str:
        """Fill in the placeholders. A template that has none is followed by the request, so nothing typed is lost."""
        arguments = ["".join(parts) for parts in ARGUMENT.findall(request)]

        def fill(placeholder: re.Match[str]) -> str:
            if placeholder["start"]:
                rest = arguments[max(int(placeholder["start"]) - 1, 0) :]
                return " ".join(rest[: int(placeholder["length"])] if placeholder["length"] else rest)
            which = placeholder["plain"] or placeholder["braced"]
            chosen = arguments[int(which) - 1 : int(which)] if which.isdigit() else arguments
            return " ".join(chosen) or placeholder["default"] or ""

        text, count = PLACEHOLDER.subn(fill, self.body)
        return text if count else f"{text}\n\n{request}".strip()


def read_template(path: Path) -> Template:
    fields, body = read_front_matter(path)
    description = text_field(fields, "description", path) or body.partition("\n")[0][:SUMMARY_LENGTH]
    return Template("-".join(path.stem.split()), description, text_field(fields, "argument-hint", path), path, body)
