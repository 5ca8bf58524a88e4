"""Keeping keys out of a session file, without touching what holds an entry together."""

from collections.abc import Callable
from typing import Any

# A key can be a plain word, such as a provider's name. Replacing it in these fields would break the entry.
STRUCTURE = {
    *("type", "role", "id", "parentId", "timestamp", "customType", "targetId", "fromId", "firstKeptEntryId"),
    *("api", "provider", "model", "modelId", "stopReason", "thinkingLevel", "toolCallId", "toolName"),
    *("textSignature", "thinkingSignature", "thoughtSignature"),
}
BLOCK_STRUCTURE = {"image": ("data", "mimeType"), "toolCall": ("name", "namespace")}
FREE_FORM = ("arguments", "details", "data")


def without_secrets(value: Any, redact: Callable[[str], str], *, free_form: bool = False) -> Any:
    """`value` is an entry as JSON data, or a part of one."""
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, list | tuple):
        return [without_secrets(item, redact, free_form=free_form) for item in value]
    if not isinstance(value, dict):
        return value
    if free_form:
        return {redact(key): without_secrets(item, redact, free_form=True) for key, item in value.items()}
    kept = STRUCTURE.union(BLOCK_STRUCTURE.get(value.get("type", ""), ()))
    return {
        key: item if key in kept else without_secrets(item, redact, free_form=key in FREE_FORM)
        for key, item in value.items()
    }
