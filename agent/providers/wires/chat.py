"""OpenAI Chat Completions, and the many servers that speak something close to it."""

import json
from typing import Any

from iosm.agent.base.pacing import paced
from iosm.agent.providers import caching
from iosm.agent.providers.dialects import session_headers
from iosm.agent.providers.failures import NO_DETAILS, event_failure
from iosm.agent.providers.model import Request
from iosm.agent.providers.provider import Endpoint
from iosm.agent.providers.reply import Part, ProviderError, Reply
from iosm.agent.providers.transport import EventDecoder, post_events
from iosm.agent.providers.wires.chat_body import REASONING_FIELDS, building_body, compat_of

__all__ = ["Decoder", "building_body", "stream"]

Json = dict[str, Any]

WORTH_RETRYING = ("error", "network_error", "insufficient_system_resource")
CUT_SHORT = ("length", "model_length", "model_context_window_exceeded")


async def stream(request: Request, reply: Reply, endpoint: Endpoint) -> None:
    headers = endpoint.authorization() | session_headers(request)
    body = await paced(building_body(request))
    try:
        await post_events(endpoint, "/chat/completions", headers, body, Decoder(request, reply))
    except ProviderError as error:
        if str(error) == f"HTTP 400: {NO_DETAILS}" and compat_of(request.model).get("emptyErrorMeansOverflow"):
            error.kind = "overflow"
        raise


class Decoder(EventDecoder):
    """Fills a reply from Chat Completions chunks."""

    def __init__(self, request: Request, reply: Reply) -> None:
        super().__init__(request, reply)
        self._compat = compat_of(request.model)
        self._calls: dict[int | None, tuple[str | None, Part]] = {}  # by index, with the id as the server gave it
        self._details: list[Json] = []
        self._reason: str | None = None

    async def feed(self, event: Json) -> None:
        self.reply.response_id = self.reply.response_id or event.get("id")
        groq = event.get("x_groq") or {}
        if groq.get("error"):
            raise event_failure(groq)
        choice = (event.get("choices") or [{}])[0]
        usage = event.get("usage") or groq.get("usage") or choice.get("usage")
        if usage:
            self._count(usage)
        if choice.get("delta"):
            await self._delta(choice["delta"])
        if choice.get("finish_reason"):
            await self._stop(choice["finish_reason"])

    async def end(self) -> None:
        if not self._reason and self._compat.get("supportsFinishReason", True):
            return
        if self._details:
            thought = await self._first_thought()
            thought.signature = json.dumps(self._details)
        if self._reason in CUT_SHORT:
            await self.reply.finish("length", self._reason)
        else:
            await self.reply.finish("stop", self._reason)

    async def _stop(self, reason: str) -> None:
        if reason in ("content_filter", "sensitive"):
            raise ProviderError("The provider's content filter stopped the reply")
        if reason in WORTH_RETRYING:
            raise ProviderError(f"The provider stopped the reply: {reason}", "transient")
        self._reason = reason
        await self.end()

    async def _first_thought(self) -> Part:
        for part in self.reply.parts:
            if part.kind == "thinking":
                return part
        return await self.reply.thinking("")

    async def _delta(self, delta: Json) -> None:
        for name in REASONING_FIELDS:
            if delta.get(name):
                thought = await self.reply.thinking(delta[name])
                thought.signature = name
                break  # some servers send the same text in two fields
        for detail in delta.get("reasoning_details") or ():
            self._keep(detail)
        content = delta.get("content") or delta.get("refusal")
        if content:
            await self._content(content)
        for fragment in delta.get("tool_calls") or ():
            await self._call(fragment)

    async def _content(self, content: str | list[Json]) -> None:
        if isinstance(content, str):
            await self.reply.text(content)
            return
        for part in content:
            if part.get("type") == "thinking":
                await self.reply.thinking("".join(piece.get("text", "") for piece in part["thinking"]))
            elif part.get("text"):
                await self.reply.text(part["text"])

    async def _call(self, fragment: Json) -> None:
        function = fragment.get("function") or {}
        index, call_id = fragment.get("index"), fragment.get("id")
        name, arguments = function.get("name"), function.get("arguments") or ""
        if not isinstance(arguments, str):
            arguments = json.dumps(arguments)  # Mistral may send an object

        known_id, part = self._calls.get(index, (None, None))
        if part is None or (name and _begins_another(part, known_id, call_id, name, arguments)):
            part = await self.begin_call(call_id, name)
            self._calls[index] = (call_id, part)
        part.name = part.name or name or ""
        google = (fragment.get("extra_content") or {}).get("google", {})
        part.signature = google.get("thought_signature", part.signature)
        await self.reply.append(part, arguments)

    def _keep(self, detail: Json) -> None:
        """Join the pieces of a reasoning block, which OpenRouter wants back whole."""
        if not self._details or "data" in detail or not _same_block(self._details[-1], detail):
            self._details.append(detail)
            return
        block = self._details[-1]
        for key, value in detail.items():
            if value and key in ("text", "summary"):
                block[key] = (block.get(key) or "") + value
            elif value:
                block[key] = value

    def _count(self, usage: Json) -> None:
        prompt = usage.get("prompt_tokens_details") or {}
        read = prompt.get("cached_tokens") or usage.get("prompt_cache_hit_tokens") or usage.get("cached_tokens") or 0
        written = prompt.get("cache_write_tokens") or 0
        total, output = usage.get("prompt_tokens") or 0, usage.get("completion_tokens") or 0
        reasoning = (usage.get("completion_tokens_details") or {}).get("reasoning_tokens") or 0
        if usage.get("total_tokens") == total + output + reasoning:  # xAI counts reasoning apart
            output += reasoning
        fresh = max(0, total - read - written)
        self.reply.count(input=fresh, output=output, cache_read=read, cache_write=written, reasoning=reasoning)
        if self._compat.get("cacheControlFormat") and caching.retention(self._compat) == "long":
            self.reply.usage = caching.with_hour_writes(self.reply.usage, self.reply.model.cost, written)


def _same_block(one: Json, other: Json) -> bool:
    return one.get("type") == other.get("type") and one.get("index") == other.get("index")


def _begins_another(part: Part, known_id: str | None, call_id: str | None, name: str, arguments: str) -> bool:
    """Whether a fragment with a name is a new call, on a server that puts every call at one index."""
    if part.name and call_id and known_id and call_id != known_id and not _continues(part, name):
        return True
    if not _is_whole(part):
        return False
    return bool(arguments) or (not call_id and name != part.name)


def _is_whole(part: Part) -> bool:
    return bool(part.pieces) and part.pieces[-1].rstrip().endswith("}") and part.arguments() is not None


def _continues(part: Part, name: str) -> bool:
    """Whether this is more of the same call: some servers repeat the name under a fresh id each time."""
    return name == part.name and bool(part.pieces) and not _is_whole(part)
