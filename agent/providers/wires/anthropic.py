"""Anthropic Messages."""

import json
from typing import Any

from iosm.agent.base.messages import (
    AssistantMessage,
    Call,
    Content,
    Image,
    ReplyBlock,
    Text,
    ToolResultMessage,
)
from iosm.agent.base.pacing import Steps, at_once, paced
from iosm.agent.providers import caching, thinking
from iosm.agent.providers.dialects import compat_of, session_headers
from iosm.agent.providers.failures import MAX_MESSAGE
from iosm.agent.providers.model import Request, ToolSpec
from iosm.agent.providers.provider import Endpoint
from iosm.agent.providers.replay import fit_history, parts_of
from iosm.agent.providers.reply import Part, ProviderError, Reply
from iosm.agent.providers.transport import EventDecoder, post_events

Json = dict[str, Any]

VERSION = "2026-10-21"
VERSION_WITH_SAMPLING = "2023-06-01"  # later ones refuse temperature, top_p and top_k
MIN_BUDGET = 1024
COUNTS = {
    "input_tokens": "input",
    "output_tokens": "output",
    "cache_read_input_tokens": "cache_read",
    "cache_creation_input_tokens": "cache_write",
}


async def stream(request: Request, reply: Reply, endpoint: Endpoint) -> None:
    body = await paced(building_body(request))
    version = version_for(body)
    fields = headers(endpoint, version) | session_headers(request)
    await post_events(endpoint, path(endpoint, "messages"), fields, body, MessagesDecoder(request, reply))


def version_for(body: Json) -> str:
    """The newest API version that takes this request."""
    if body.keys() & {"temperature", "top_p", "top_k"}:
        return VERSION_WITH_SAMPLING
    return VERSION


def path(endpoint: Endpoint, resource: str) -> str:
    """The path of a resource under the base URL, which people write both with and without its /v1."""
    if endpoint.base_url.rstrip("/").endswith("/v1"):
        return f"/{resource}"
    return f"/v1/{resource}"


def headers(endpoint: Endpoint, version: str = VERSION) -> dict[str, str]:
    return {"anthropic-version": version, **endpoint.authorization("x-api-key")}


def building_body(request: Request) -> Steps[Json]:
    """The JSON body of a request, in steps, since a full window takes several frames."""
    compat = compat_of(request.model)
    messages = yield from _messages(request, compat)
    body: Json = {
        "model": request.model.id,
        "max_tokens": thinking.output_limit(request),
        "messages": messages,
        "stream": True,
    }
    if request.system.strip():
        body["system"] = [{"type": "text", "text": request.system, **caching.marker(compat)}]
    if request.tools:
        body["tools"] = [_tool(tool, compat) for tool in request.tools]
    return body | _thinking_fields(request) | thinking.sampling(request)


def messages_body(request: Request) -> Json:
    """The JSON body of a Messages request."""
    return at_once(building_body(request))


def _thinking_fields(request: Request) -> Json:
    if not thinking.is_adjustable(request):
        return {}
    on = thinking.is_on(request)
    if on and request.model.compat.get("forceAdaptiveThinking"):
        effort = thinking.effort(request)
        if effort == "minimal" and "minimal" not in request.model.thinking_level_map:
            effort = "low"  # Anthropic's lowest
        return {
            "thinking": {"type": "adaptive", "display": "summarized"},
            "output_config": {"effort": effort},
        }
    if on and thinking.budget(request) >= MIN_BUDGET:
        return {"thinking": {"type": "enabled", "budget_tokens": thinking.budget(request)}}
    if "off" not in request.model.thinking_levels:
        return {}  # there is no room for a budget, and this model cannot be told not to think
    return {"thinking": {"type": "disabled"}}


def _tool(tool: ToolSpec, compat: Json) -> Json:
    # Alternatives at the root of a schema are refused.
    schema = {key: value for key, value in tool.parameters.items() if key not in ("anyOf", "oneOf", "allOf")}
    spec: Json = {
        "name": tool.name,
        "description": tool.description,
        "input_schema": {"type": "object"} | schema,
    }
    if compat.get("supportsEagerToolInputStreaming"):
        spec["eager_input_streaming"] = True
    return spec


def _messages(request: Request, compat: Json) -> Steps[list[Json]]:
    turns: list[Json] = []
    for message in fit_history(request, "[A-Za-z0-9_-]{1,64}"):
        yield 0
        role = "user"
        if isinstance(message, AssistantMessage):
            role = "assistant"
            blocks = list(filter(None, (_reply_block(part, compat) for part in message.content)))
        elif isinstance(message, ToolResultMessage):
            blocks = [_tool_result(message)]
        else:
            blocks = [_content(part) for part in parts_of(message.content)]
        if turns and turns[-1]["role"] == role:
            turns[-1]["content"] += blocks
        else:
            turns.append({"role": role, "content": blocks})

    # A marker looks back only 20 blocks, so the place where the last request ended gets one too.
    user_turns = [turn for turn in turns if turn["role"] == "user"]
    for turn in user_turns[-2:]:
        turn["content"][-1] |= caching.marker(compat)
    return turns


def _tool_result(message: ToolResultMessage) -> Json:
    return {
        "type": "tool_result",
        "tool_use_id": message.tool_call_id,
        "is_error": message.is_error,
        "content": [_content(part) for part in message.content],
    }


def _content(part: Content) -> Json:
    if isinstance(part, Image):
        return {
            "type": "image",
            "source": {"type": "base64", "media_type": part.mime_type, "data": part.data},
        }
    return {"type": "text", "text": part.text}


def _reply_block(part: ReplyBlock, compat: Json) -> Json | None:
    """A block of an earlier reply, or None for one that the server would refuse."""
    if isinstance(part, Call):
        return {"type": "tool_use", "id": part.id, "name": part.name, "input": part.arguments}
    if isinstance(part, Text):
        if not part.text.strip():
            return None
        return _content(part)
    if part.thinking_signature and part.redacted:
        return {"type": "redacted_thinking", "data": part.thinking_signature}
    if part.thinking_signature or (part.thinking.strip() and compat.get("allowEmptySignature")):
        return {
            "type": "thinking",
            "thinking": part.thinking,
            "signature": part.thinking_signature or "",
        }
    return None


class MessagesDecoder(EventDecoder):
    """Fills a reply from Messages events."""

    def __init__(self, request: Request, reply: Reply) -> None:
        super().__init__(request, reply)
        self._parts: dict[int, Part] = {}
        self._counts = {"input": 0, "output": 0}
        self._hour_writes = 0
        self._reason: str | None = None
        self._stop_details: Json = {}

    async def feed(self, event: Json) -> None:
        match event.get("type"):
            case "content_block_delta":
                await self._extend(event["index"], event["delta"])
            case "content_block_start":
                await self._start(event["index"], event["content_block"])
            case "message_start":
                self.reply.response_id = event["message"].get("id")
                self._count(event["message"].get("usage") or {})
            case "message_delta":
                self._reason = event["delta"].get("stop_reason") or self._reason
                self._stop_details = event["delta"].get("stop_details") or self._stop_details
                self._count(event.get("usage") or {})
            case "message_stop":
                await self._finish()

    async def _extend(self, index: int, delta: Json) -> None:
        part = self._parts.get(index)
        if part is None:
            return  # a kind of block that iosm does not use
        if delta.get("signature"):
            part.signature = (part.signature or "") + delta["signature"]
        await self.reply.append(part, delta.get("text") or delta.get("thinking") or delta.get("partial_json") or "")

    async def _finish(self) -> None:
        match self._reason:
            case "refusal":
                raise ProviderError(_refusal(self._stop_details))
            case "schema_enforcement_failed":
                raise ProviderError("The model could not write a valid tool call", "transient")
            case "max_tokens" | "model_context_window_exceeded":
                await self.reply.finish("length", self._reason)
            case _:
                await self.reply.finish("stop", self._reason)

    async def _start(self, index: int, block: Json) -> None:
        match block["type"]:
            case "text":
                self._parts[index] = await self.reply.text(block.get("text") or "", index)
            case "thinking" | "redacted_thinking":
                part = self._parts[index] = await self.reply.thinking(block.get("thinking") or "", index)
                part.signature = block.get("signature") or block.get("data")
                part.redacted = block["type"] == "redacted_thinking"
            case "tool_use":
                part = self._parts[index] = await self.begin_call(block.get("id"), block.get("name"))
                if block.get("input"):
                    await self.reply.append(part, json.dumps(block["input"]))

    def _count(self, usage: Json) -> None:
        self._counts |= {ours: usage[theirs] for theirs, ours in COUNTS.items() if usage.get(theirs)}
        self.reply.count(**self._counts)
        by_lifetime = usage.get("cache_creation") or {}
        self._hour_writes = by_lifetime.get("ephemeral_1h_input_tokens") or self._hour_writes
        if self._hour_writes:
            self.reply.usage = caching.with_hour_writes(self.reply.usage, self.reply.model.cost, self._hour_writes)


def _refusal(details: Json) -> str:
    message = "The model refused to continue"
    if details.get("category"):
        message += f" ({details['category']})"
    if details.get("explanation"):
        message += f": {details['explanation']}"
    return message[:MAX_MESSAGE]
