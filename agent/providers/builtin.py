"""The providers that need only a key, and what can be told about a model from its name."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from iosm.agent.providers.model import Model
from iosm.agent.providers.provider import Provider

BEARER_VARIABLE = "$ANTHROPIC_AUTH_TOKEN"

# In order of preference for the default model.
BUILTIN = (
    Provider("anthropic", "Anthropic", "https://api.anthropic.com", "anthropic-messages", "$ANTHROPIC_API_KEY"),
    Provider("openai", "OpenAI", "https://api.openai.com/v1", "openai-responses", "$OPENAI_API_KEY"),
    Provider(
        "google",
        "Google",
        "https://generativelanguage.googleapis.com/v1beta",
        "google-generative-ai",
        "$GEMINI_API_KEY",
    ),
    Provider("openrouter", "OpenRouter", "https://openrouter.ai/api/v1", api_key="$OPENROUTER_API_KEY"),
    Provider("xai", "xAI", "https://api.x.ai/v1", api_key="$XAI_API_KEY"),
    Provider("deepseek", "DeepSeek", "https://api.deepseek.com", api_key="$DEEPSEEK_API_KEY"),
    Provider("mistral", "Mistral", "https://api.mistral.ai/v1", api_key="$MISTRAL_API_KEY"),
    Provider("groq", "Groq", "https://api.groq.com/openai/v1", api_key="$GROQ_API_KEY"),
)
BUILTIN_IDS = {provider.id for provider in BUILTIN}

# Families that code well, best first. Naming no version keeps the default current.
FAVOURITES = (
    r"claude-opus-[\d.-]+",
    r"claude-sonnet-[\d.-]+",
    r"gpt-([5-9]|\d\d)[\d.]*(-sol|-codex)?",
    r"gemini-[\d.]+-pro(-preview)?",
    r"gemini-[\d.]+-flash",
    r"grok-[\d.]+",
    r"deepseek-(v[\d.]+-pro|chat)",
    r"(devstral|mistral)-(medium|large)-latest",
    r"gpt-oss-120b|gpt-4[\d.o]*",
    r".*(coder|devstral|kimi|qwen).*",
)

_NO_MINIMAL = {"minimal": None}
_REASONS: dict[str, Any] = {"reasoning": True}
_SEES: dict[str, Any] = {"input": ["text", "image"]}
# Every row that matches applies, later over earlier. A listing, where it says anything, overrules them.
TRAITS: tuple[tuple[str, dict[str, Any]], ...] = (
    (r"claude|gemini|gpt-(4o|4\.|4-turbo|[5-9])|^o[134](?!-mini)|o4-mini|grok-[4-9]|pixtral|llama-4|vision|-vl", _SEES),
    (r"claude-(?!3-[5hos])", _REASONS | {"contextWindow": 200_000, "maxTokens": 32_000}),
    (r"claude-(?!3|\w+-4([.-][0-5](\D|$)|-20|$))", {"compat": {"forceAdaptiveThinking": True}}),
    (r"^o\d|gpt-oss", _REASONS | {"thinkingLevelMap": {"off": None, **_NO_MINIMAL}, "maxTokens": 32_000}),
    (r"gpt-[5-9](?!.*chat)", _REASONS | {"thinkingLevelMap": {"off": None}, "maxTokens": 64_000}),
    (r"gpt-(5\.[1-9]|[6-9])(?!.*chat)", {"thinkingLevelMap": {"off": "none", **_NO_MINIMAL}}),
    (r"gpt-(5\.[2-9]|[6-9])(?!.*chat)", {"thinkingLevelMap": {"off": "none", "xhigh": "xhigh", **_NO_MINIMAL}}),
    (r"gpt-[5-9].*-(codex|pro)", {"thinkingLevelMap": {"off": None, **_NO_MINIMAL}}),
    (r"gpt-(3\.5|4-turbo|4$|4-\d)", {"maxTokens": 4096}),
    (r"gemini-(2\.5|[3-9])", _REASONS | {"contextWindow": 1_000_000, "maxTokens": 64_000}),
    (r"gemini-(2\.5-pro|[3-9])", {"thinkingLevelMap": {"off": None}}),
    (r"gemini-[3-9].*pro", {"thinkingLevelMap": {"off": None, **_NO_MINIMAL}}),
    (r"deepseek-(reasoner|flash|v[4-9])|magistral|grok-([4-9]|code|3-mini)(?!.*non-reasoning)", _REASONS),
)


def builtin_providers() -> list[Provider]:
    """With the environment's choice of key variables and base URLs applied."""
    providers = {provider.id: provider for provider in BUILTIN}

    def change(provider_id: str, **fields: Any) -> None:
        providers[provider_id] = replace(providers[provider_id], **fields)

    if os.environ.get("GOOGLE_API_KEY"):
        change("google", api_key="$GOOGLE_API_KEY")
    if os.environ.get(BEARER_VARIABLE[1:]):
        change("anthropic", api_key=BEARER_VARIABLE)
    if url := os.environ.get("ANTHROPIC_BASE_URL", "").strip():
        change("anthropic", base_url=url)
    if (url := os.environ.get("OPENAI_BASE_URL", "").strip()) and "//api.openai.com/" not in url:
        change("openai", base_url=url, api="openai-completions")  # the API that every compatible server has
    return list(providers.values())


def traits(model_id: str) -> dict[str, Any]:
    """Fields as in models.json."""
    found: dict[str, Any] = {"id": model_id}
    for pattern, fields in TRAITS:
        if re.search(pattern, model_id.lower()):
            found |= fields
    return found


def favourite(models: Sequence[Model]) -> Model:
    """The newest model of the best family among them, or else the first."""
    for pattern in FAVOURITES:
        if family := [model for model in models if re.fullmatch(pattern, model.id.rpartition("/")[2].lower())]:
            return max(family, key=lambda model: [int(n) for n in re.findall(r"(?<!\d)\d\d?(?!\d)", model.id)])
    return models[0]
