"""Picks models by the patterns that people type."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from iosm.agent.providers.model import THINKING_LEVELS, Model, ThinkingLevel

MAX_CHOICES = 12


def split_level(pattern: str) -> tuple[str, ThinkingLevel | None]:
    """Only a level's name counts as a suffix, because ids such as `qwen3:8b` have colons too."""
    name, _, suffix = pattern.rpartition(":")
    level = next((level for level in THINKING_LEVELS if name and level == suffix.lower()), None)
    return (name if level else pattern), level


def exactly(pattern: str, models: Sequence[Model]) -> list[Model]:
    wanted = pattern.lower()
    by_reference = [model for model in models if model.reference.lower() == wanted]
    return by_reference or [model for model in models if model.id.lower() == wanted]


def containing(pattern: str, models: Sequence[Model]) -> list[Model]:
    wanted = pattern.lower()
    return [model for model in models if wanted in model.id.lower() or wanted in model.name.lower()]


def matching(patterns: Sequence[str], models: Sequence[Model]) -> list[Model]:
    """In the order of the patterns, each model once."""
    found: dict[str, Model] = {}
    for pattern in filter(None, map(str.strip, patterns)):
        name = split_level(pattern)[0].lower()
        provider, _, rest = name.partition("/")
        chosen = (
            exactly(name, models)
            or [m for m in models if fnmatchcase(m.reference.lower(), name) or fnmatchcase(m.id.lower(), name)]
            or containing(name, models)
            or containing(rest, [model for model in models if model.provider.lower() == provider])
        )
        found |= {model.reference: model for model in chosen}
    return list(found.values())


def nearest(pattern: str, models: Sequence[Model]) -> list[Model]:
    from difflib import get_close_matches

    close = get_close_matches(pattern, [model.id for model in models])
    return [model for model in models if model.id in close] or list(models)


def listed(models: Sequence[Model]) -> str:
    rest = len(models) - MAX_CHOICES
    names = ", ".join(model.reference for model in models[:MAX_CHOICES])
    return f"{names} and {rest} more (see --list-models)" if rest > 0 else names
