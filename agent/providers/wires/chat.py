"""OpenAI Chat Completions, and the many servers that speak something close to it."""

import json
from typing import Any

from iosm.agent.providers.failures import event_failure
from iosm.agent.providers.model import Request
from iosm.agent.providers.provider import Endpoint
from iosm.agent.providers.reply import Part, ProviderError, Reply
from iosm.agent.providers.transport import EventDecoder, post_events
from iosm.agent.providers.wires.chat_body import REASONING_FIELDS, build_body

__all__ = ["Decoder", "build_body", "stream"]


async def stream(request: Request, reply: Reply, endpoint: Endpoint) -> None:
    body = build_body(request)
    await post_events(endpoint, "/chat/completions", endpoint.authorization(), body, Decoder(request, reply))


class Decoder(EventDecoder):
    def __init__(self, request: Request, reply: Reply) -> None:
        super().__init__(request, reply)
        self._calls: dict[int | None, tuple[str | None, Part]] = {}  # by index, with the id as the server gave it
        self._details: list[dict[str, Any]] = []
        self._reason: str | None = None

    async def feed(self, event: dict[str, Any]) -> None:
        self.reply.response_id = self.reply.response_id or event.get("id")
        groq = event.get("x_groq") or {}
        if groq.get("error"):
            raise event_failure(groq)
        choice = (event.get("choices") or [{}])[0]
        if usage := event.get("usage") or groq.get("usage") or choice.get("usage"):
            self._count(usage)
        if delta := choice.get("delta"):
            await self._delta(delta)
        if reason := choice.get("finish_reason"):
            if reason == "content_filter":
                raise ProviderError("The provider's content filter stopped the reply")
            if reason in ("error", "network_error", "insufficient_system_resource"):
                raise ProviderError(f"The provider stopped the reply: {reason}", "transient")
            self._reason = reason
            await self.end()

    async def end(self) -> None:
        if self._reason or not self.request.model.compat.get("supportsFinishReason", True):
            if self._details:
                thoughts = [part for part in self.reply.parts if part.kind == "thinking"]
                (thoughts[0] if thoughts else await self.reply.thinking("")).signature = json.dumps(self._details)
            await self.reply.finish("length" if self._reason in ("length", "model_length") else "stop", self._reason)

    async def _delta(self, delta: dict[str, Any]) -> None:
        for name in REASONING_FIELDS:
            if delta.get(name):
                (await self.reply.thinking(delta[name])).signature = name
                break  # some servers send the same text in two fields
        for detail in delta.get("reasoning_details") or ():
            self._keep(detail)
        if content := delta.get("content") or delta.get("refusal"):
            await self._content(content)
        for fragment in delta.get("tool_calls") or ():
            await self._call(fragment)

    async def _content(self, content: str | list[dict[str, Any]]) -> None:
        if isinstance(content, str):
            await self.reply.text(content)
            return
        for part in content:
            if part.get("type") == "thinking":
                await self.reply.thinking("".join(piece.get("text", "") for piece in part["thinking"]))
            elif part.get("text"):
                await self.reply.text(part["text"])

    async def _call(self, fragment: dict[str, Any]) -> None:
        function, index, call_id = fragment.get("function") or {}, fragment.get("index"), fragment.get("id")
        name, arguments = function.get("name"), function.get("arguments") or ""
        known_id, part = self._calls.get(index, (None, None))
        # Servers that put every call at one index show a new one by its id, or by a name after whole arguments.
        if (
            part is None
            or (name and part.name and call_id and known_id and call_id != known_id and not _continues(part, name))
            or (name and arguments and _is_whole(part))
            or (name and not call_id and _is_whole(part) and name != part.name)
        ):
            part = await self.begin_call(call_id, name)
            self._calls[index] = (call_id, part)
        part.name = part.name or name or ""
        part.signature = (
            (fragment.get("extra_content") or {}).get("google", {}).get("thought_signature", part.signature)
        )
        await self.reply.append(part, arguments if isinstance(arguments, str) else json.dumps(arguments))

    def _keep(self, detail: dict[str, Any]) -> None:
        """OpenRouter streams each reasoning block in pieces, and wants it back whole."""
        last = self._details[-1] if self._details else {}
        if "data" in detail or not last or any(last.get(key) != detail.get(key) for key in ("type", "index")):
            self._details.append(detail)
            return
        for key, value in detail.items():
            if value:
                last[key] = (last.get(key) or "") + value if key in ("text", "summary") else value

    def _count(self, usage: dict[str, Any]) -> None:
        prompt = usage.get("prompt_tokens_details") or {}
        read = prompt.get("cached_tokens") or usage.get("prompt_cache_hit_tokens") or 0
        written = prompt.get("cache_write_tokens") or 0
        total, output = usage.get("prompt_tokens") or 0, usage.get("completion_tokens") or 0
        reasoning = (usage.get("completion_tokens_details") or {}).get("reasoning_tokens") or 0
        if usage.get("total_tokens") == total + output + reasoning:  # xAI counts reasoning apart
            output += reasoning
        fresh = max(0, total - read - written)
        self.reply.count(input=fresh, output=output, cache_read=read, cache_write=written, reasoning=reasoning)


def _is_whole(part: Part) -> bool:
    return bool(part.pieces) and part.pieces[-1].rstrip().endswith("}") and part.arguments() is not None


def _continues(part: Part, name: str) -> bool:
    """Some servers repeat the name under a fresh id with every fragment."""
    return name == part.name and bool(part.pieces) and not _is_whole(part)
