"""Skills: instructions that the model reads only when a task calls for them."""

import re
from collections.abc import Callable
from pathlib import Path

import msgspec

from iosm.agent.base.errors import ConfigError
from iosm.agent.packages.layout import SKILL_FILE, resource_name
from iosm.agent.packages.other_agents import Dialect

MAX_NAME = 64
MAX_DESCRIPTION = 1024


class Skill(msgspec.Struct, frozen=True):
    name: str
    description: str
    path: Path
    model_invocable: bool = True
    user_invocable: bool = True
    dialect: Dialect = "iosm"

    def expand(self, request: str) -> str:
        """The message for `/skill:NAME request`, from the file as it is now."""
        from iosm.agent.resources.arguments import fill_as_claude
        from iosm.agent.resources.fields import read_fields

        _, body = read_fields(self.path)
        if self.dialect == "claude":
            body = body.replace("${CLAUDE_SKILL_DIR}", str(self.path.parent))
            body, request = fill_as_claude(body, request)
        elif "$ARGUMENTS" in body:
            body, request = body.replace("$ARGUMENTS", request), ""
        return (
            f'<skill name="{self.name}" location="{self.path}">\n'
            f"Relative paths start from {self.path.parent}.\n\n"
            f"{body}\n</skill>\n\n{request}"
        ).rstrip()


def read_skill(path: Path, warn: Callable[[str], None], dialect: Dialect = "iosm") -> Skill:
    """Read a skill's file. One that only bends the naming or length rules still loads, with a warning."""
    from iosm.agent.resources.fields import is_false, is_true, read_fields

    fields, body = read_fields(path)
    description = fields.get("description", "")
    hidden_from_user = False
    if dialect == "claude":
        if not description and path.name.lower() == SKILL_FILE:
            description = " ".join(body.partition("\n\n")[0].lstrip("# ").split())
        description = f"{description} {fields.get('when_to_use', '')}".strip()
        hidden_from_user = is_false(fields.get("user-invocable", ""))
    if not description:
        raise ConfigError(f"{path}: a skill needs a description in its front matter")
    if len(description) > MAX_DESCRIPTION:
        warn(f"{path}: the description was cut to {MAX_DESCRIPTION:,} characters")
    written = fields.get("name") or resource_name(path)
    name = "-".join(re.findall(r"[^\W_]+", written.lower()))[:MAX_NAME]
    if not name:
        raise ConfigError(f"{path}: a skill's name needs letters or digits")
    if name != written:
        rule = f"a skill's name is up to {MAX_NAME} lower-case letters, digits and single hyphens"
        warn(f"{path}: {rule}. Using {name}.")
    return Skill(
        name,
        description[:MAX_DESCRIPTION],
        path,
        model_invocable=not is_true(fields.get("disable-model-invocation", "")),
        user_invocable=not hidden_from_user,
        dialect=dialect,
    )
