"""A tool call's arguments, for a person to glance at."""

import json
from contextlib import suppress
from typing import Any

ENDINGS = ('"}', "}", "", '"}]}', '"]}', '"}}')
MAIN = ("command", "pattern", "path")
BULKY = {"write": "content", "edit": "edits"}  # shown as the body instead
MAX_VALUE = 200


def parse_partial(text: str) -> dict[str, Any] | None:
    """The arguments so far, if closing what is open makes them whole. For previews only."""
    for ending in ENDINGS:
        with suppress(ValueError, RecursionError):
            value = json.loads(text + ending, strict=False)
            return value if isinstance(value, dict) else None
    return None


def summarise(tool: str, arguments: dict[str, Any]) -> tuple[str, str]:
    """The argument that matters most, and the others in brief."""
    texts = [name for name, value in arguments.items() if isinstance(value, str) and name != BULKY.get(tool)]
    main = next((name for name in MAIN if name in texts), texts[0] if texts else None)
    others = {name: value for name, value in arguments.items() if name not in (main, BULKY.get(tool))}
    brief = " ".join(f"{name}={_brief(value)}" for name, value in others.items() if value is not None)
    return arguments[main] if main else "", brief[: 5 * MAX_VALUE]


def _brief(value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    return text[:MAX_VALUE].replace("\n", " ") + "…" * (len(text) > MAX_VALUE)
