"""The body of a Chat Completions request, shaped by the model's `compat` keys."""

import json
from itertools import chain, pairwise
from typing import Any

from iosm.agent.base.messages import (
    AssistantMessage,
    Call,
    Content,
    Image,
    Text,
    Thinking,
    ToolResultMessage,
    text_of,
)
from iosm.agent.base.pacing import Steps
from iosm.agent.providers import caching, dialects, thinking
from iosm.agent.providers.builtin import host_of
from iosm.agent.providers.model import Model, Request, ToolSpec
from iosm.agent.providers.replay import PORTABLE_ID, data_url, fit_history, parts_of
from iosm.agent.providers.wires.chat_thinking import thinking_fields

Json = dict[str, Any]

REASONING_FIELDS = ("reasoning_content", "reasoning", "reasoning_text")
MISTRAL_ID = "[A-Za-z0-9]{9}"
MISTRAL_FAMILY = ("mistral", "devstral", "codestral", "magistral", "ministral", "pixtral")


def compat_of(model: Model) -> Json:
    """The vendor's dialect, and what a model's maker demands on any server."""
    demanded: Json = {}
    if any(name in model.id.lower() for name in MISTRAL_FAMILY):
        demanded["requiresMistralToolIds"] = True  # their chat template checks the ids
    if "anthropic/" in model.id and host_of(model.base_url) == "openrouter.ai":
        demanded["cacheControlFormat"] = "anthropic"
    return demanded | dialects.compat_of(model)


def building_body(request: Request) -> Steps[Json]:
    """The JSON body of a request, in steps, since a full window takes several frames."""
    compat = compat_of(request.model)
    messages = yield from _messages(request, compat)
    if compat.get("cacheControlFormat") == "anthropic":
        _mark_for_caching(messages, caching.marker(compat))

    body: Json = {"model": request.model.id, "messages": messages, "stream": True}
    body[compat.get("maxTokensField", "max_tokens")] = thinking.output_limit(request)
    if compat.get("supportsUsageInStreaming", True):
        body["stream_options"] = {"include_usage": True}
    if compat.get("supportsStore"):
        body["store"] = False

    if request.tools:
        body["tools"] = [_tool(tool, compat) for tool in request.tools]
        if compat.get("zaiToolStream"):
            body["tool_stream"] = True
    elif compat.get("requiresToolsWithToolHistory") and any("tool_calls" in turn for turn in messages):
        body["tools"] = []

    if compat.get("openRouterRouting"):
        body["provider"] = compat["openRouterRouting"]
    if compat.get("vercelGatewayRouting"):
        body["providerOptions"] = {"gateway": compat["vercelGatewayRouting"]}
    body |= caching.chat_fields(compat, request.cache_key)
    return body | thinking_fields(request, compat) | thinking.sampling(request)


def _tool(tool: ToolSpec, compat: Json) -> Json:
    function: Json = {
        "name": tool.name,
        "description": tool.description,
        "parameters": tool.parameters,
    }
    if compat.get("supportsStrictMode"):
        function["strict"] = False
    return {"type": "function", "function": function}


def _messages(request: Request, compat: Json) -> Steps[list[Json]]:
    messages: list[Json] = []
    if request.system:
        role = "system"
        if request.model.reasoning and compat.get("supportsDeveloperRole"):
            role = "developer"
        messages.append({"role": role, "content": request.system})

    def add_user(content: list[Content]) -> None:
        if compat.get("requiresAssistantAfterToolResult") and messages and messages[-1]["role"] == "tool":
            messages.append({"role": "assistant", "content": "I have the tool results."})
        messages.append({"role": "user", "content": _user_content(content)})

    history = fit_history(request, MISTRAL_ID if compat.get("requiresMistralToolIds") else PORTABLE_ID)
    images: list[Content] = []
    for message, following in pairwise(chain(history, [None])):
        assert message
        yield 0
        if isinstance(message, AssistantMessage):
            messages.append(_assistant(message, request.model, compat))
        elif isinstance(message, ToolResultMessage):
            messages.append(_tool_result(message, compat))
            # A tool message cannot hold an image, so they all follow the last result.
            images += [part for part in message.content if isinstance(part, Image)]
            if images and not isinstance(following, ToolResultMessage):
                add_user([Text("Images from the tool results:"), *images])
                images = []
        else:
            add_user(parts_of(message.content))
    return messages


def _tool_result(message: ToolResultMessage, compat: Json) -> Json:
    text = text_of(message.content) or "(The image follows.)"
    turn = {"role": "tool", "tool_call_id": message.tool_call_id, "content": text}
    if compat.get("requiresToolResultName"):
        turn["name"] = message.tool_name
    return turn


def _user_content(content: list[Content]) -> str | list[Json]:
    """Plain text where that is enough, as some servers take nothing else."""
    if all(isinstance(part, Text) for part in content):
        return text_of(content)
    return [_part(part) for part in content]


def _part(part: Content) -> Json:
    if isinstance(part, Image):
        return {"type": "image_url", "image_url": {"url": data_url(part)}}
    return {"type": "text", "text": part.text}


def _assistant(message: AssistantMessage, model: Model, compat: Json) -> Json:
    text = text_of(message.content)
    thoughts = [block for block in message.content if isinstance(block, Thinking)]
    turn: Json = {"role": "assistant"}
    if compat.get("requiresThinkingAsText"):
        paragraphs = [*(block.thinking for block in thoughts), text]
        text = "\n\n".join(filter(None, paragraphs))
    elif compat.get("replaysReasoning", True):
        turn |= _reasoning(thoughts)
    if model.reasoning and compat.get("requiresReasoningContentOnAssistantMessages"):
        turn.setdefault("reasoning_content", "")

    turn["content"] = text
    if not text and not compat.get("requiresNonNullAssistantContent"):
        turn["content"] = None
    if compat.get("requiresThinkingAsParts") and any(block.thinking for block in thoughts):
        turn["content"] = _with_thinking_parts(thoughts, text)
    calls = message.calls
    if calls:
        turn["tool_calls"] = [_call(call) for call in calls]
    return turn


def _with_thinking_parts(thoughts: list[Thinking], text: str) -> list[Json]:
    """Mistral takes earlier thinking back as a part of the content."""
    parts: list[Json] = [{"type": "thinking", "thinking": [_part(Text(block.thinking)) for block in thoughts]}]
    if text:
        parts.append(_part(Text(text)))
    return parts


def _reasoning(thoughts: list[Thinking]) -> Json:
    """Earlier thinking as it came.

    A signature is the name of its field, or OpenRouter's details as JSON.
    """
    fields: Json = {}
    for block in thoughts:
        signature = block.thinking_signature or ""
        if signature in REASONING_FIELDS:
            fields[signature] = fields.get(signature, "") + block.thinking
        elif signature.startswith("[{"):
            fields["reasoning_details"] = json.loads(signature)
    return fields


def _call(call: Call) -> Json:
    function = {"name": call.name, "arguments": json.dumps(call.arguments, ensure_ascii=False)}
    entry: Json = {"id": call.id, "type": "function", "function": function}
    if call.thought_signature:
        entry["extra_content"] = {"google": {"thought_signature": call.thought_signature}}
    return entry


def _mark_for_caching(messages: list[Json], marker: Json) -> None:
    """Mark the system prompt and the last message.

    Only a part can carry a marker. Every message that could be last is written as parts, so that
    its form does not change once the marker has moved on.
    """
    prompts = [message for message in messages if message["role"] != "assistant"]
    for message in prompts:
        if isinstance(message["content"], str):
            message["content"] = [{"type": "text", "text": message["content"]}]
    for message in prompts[:1] + prompts[-1:]:
        message["content"][-1] |= marker
