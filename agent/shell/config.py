"""The user's `permissionConfig`: prefix mappings and overrides. Entries of the wrong shape are ignored."""

from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from iosm.agent.shell.verdict import LEVELS, Verdict

MAX_MAPPINGS = 50
MAX_OVERRIDES = 100  # under each heading


@dataclass(frozen=True)
class Config:
    mappings: list[tuple[list[str], list[str]]]
    overrides: list[tuple[str, str]]  # heading and glob, strictest first

    @classmethod
    def read(cls, config: Mapping[str, Any]) -> "Config":
        mappings = [
            (item["from"].lower().split(), item.get("to", "").split())
            for item in _listed(config, "prefixMappings")[:MAX_MAPPINGS]
            if isinstance(item, dict) and isinstance(item.get("from"), str) and isinstance(item.get("to", ""), str)
        ]
        overrides = [
            (heading, glob)
            for heading in ("dangerous", *reversed(LEVELS))
            for glob in _listed(config.get("overrides"), heading)[:MAX_OVERRIDES]
            if isinstance(glob, str)
        ]
        return cls(mappings, overrides)

    def mapped(self, words: list[str]) -> list[str]:
        for prefix, replacement in self.mappings:
            if prefix and [word.lower() for word in words[: len(prefix)]] == prefix:
                return replacement + words[len(prefix) :]
        return words

    def override(self, *spellings: str) -> Verdict | None:
        for heading, glob in self.overrides:
            if any(fnmatchcase(text.lower(), glob.lower().replace("[", "[[]")) for text in spellings):
                level = heading if heading in LEVELS else "high"
                why = f"matches the {heading} override {glob}"
                return Verdict.of(level, spellings[0], why, glob, dangerous=heading == "dangerous")
        return None


def _listed(table: object, key: str) -> list[Any]:
    value = table.get(key) if isinstance(table, Mapping) else None
    return value if isinstance(value, list) else [value]
