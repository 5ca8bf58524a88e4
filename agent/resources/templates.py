"""Prompt templates: Markdown files that become slash commands."""

from pathlib import Path

import msgspec

from iosm.agent.packages.other_agents import Dialect

SUMMARY_LENGTH = 60


class Template(msgspec.Struct, frozen=True):
    name: str
    description: str
    argument_hint: str
    path: Path
    body: str = ""
    dialect: Dialect = "iosm"

    def expand(self, request: str) -> str:
        """Fill in the placeholders. A request that they do not take follows, so that nothing typed is lost."""
        from iosm.agent.resources.arguments import fill, fill_as_claude

        if self.dialect == "claude":
            text, rest = fill_as_claude(self.body, request)
        else:
            text, rest = fill(self.body, request)
        if rest:
            return f"{text}\n\n{rest}".strip()
        return text


def read_template(path: Path, name: str = "", dialect: Dialect = "iosm") -> Template:
    """Read a template's file. With no description, the start of its first line serves."""
    from iosm.agent.resources.fields import read_fields

    fields, body = read_fields(path)
    first_line = body.partition("\n")[0].lstrip("# ")
    return Template(
        name="-".join((name or path.stem).split()),
        description=fields.get("description") or first_line[:SUMMARY_LENGTH],
        argument_hint=fields.get("argument-hint", ""),
        path=path,
        body=body,
        dialect=dialect,
    )
