"""OpenAI Responses, with nothing stored on the server."""

import json
from collections.abc import Iterator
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
from iosm.agent.base.pacing import Steps, paced
from iosm.agent.providers import caching, thinking
from iosm.agent.providers.dialects import compat_of, session_headers
from iosm.agent.providers.failures import event_failure
from iosm.agent.providers.model import Request, ToolSpec
from iosm.agent.providers.provider import Endpoint
from iosm.agent.providers.replay import data_url, fit_history, parts_of
from iosm.agent.providers.reply import Part, ProviderError, Reply
from iosm.agent.providers.transport import EventDecoder, post_events

Json = dict[str, Any]

MIN_OUTPUT = 16
DELTA_KINDS = {
    "response.output_text.delta": "message",
    "response.refusal.delta": "message",
    "response.reasoning_summary_text.delta": "reasoning",
    "response.reasoning_text.delta": "reasoning",
    "response.function_call_arguments.delta": "function_call",
}


async def stream(request: Request, reply: Reply, endpoint: Endpoint) -> None:
    headers = endpoint.authorization() | session_headers(request)
    body = await paced(building_body(request))
    await post_events(endpoint, "/responses", headers, body, Decoder(request, reply))


def building_body(request: Request) -> Steps[Json]:
    """The JSON body of a request, in steps, since a full window takes several frames."""
    compat = compat_of(request.model)
    items = []
    for item in _items(request):
        items.append(item)
        yield 0
    body: Json = {
        "model": request.model.id,
        "input": items,
        "max_output_tokens": max(MIN_OUTPUT, thinking.output_limit(request)),
        "stream": True,
        "store": False,
    }
    if request.system:
        body["instructions"] = request.system
    if request.tools:
        body["tools"] = [_tool(tool, compat) for tool in request.tools]
    if request.model.reasoning:
        body["include"] = ["reasoning.encrypted_content"]
    effort = thinking.effort(request)
    if effort:
        body["reasoning"] = {"effort": effort}
        if effort != "none":
            body["reasoning"]["summary"] = "auto"
    return body | caching.responses_fields(compat, request.cache_key) | thinking.sampling(request)


def _tool(tool: ToolSpec, compat: Json) -> Json:
    spec: Json = {
        "type": "function",
        "name": tool.name,
        "description": tool.description,
        "parameters": tool.parameters,
    }
    if compat.get("supportsStrictMode", True):
        spec["strict"] = False  # OpenAI's default is true, which makes every parameter required
    return spec


def _items(request: Request) -> Iterator[Json]:
    for message in fit_history(request, "[A-Za-z0-9_-]{1,64}"):
        if isinstance(message, AssistantMessage):
            yield from _output_items(message)
        elif isinstance(message, ToolResultMessage):
            yield {
                "type": "function_call_output",
                "call_id": message.tool_call_id,
                "output": _output(message),
            }
        else:
            yield {
                "type": "message",
                "role": "user",
                "content": [_content(part) for part in parts_of(message.content)],
            }


def _output(result: ToolResultMessage) -> str | list[Json]:
    if any(isinstance(part, Image) for part in result.content):
        return [_content(part) for part in result.content]
    return text_of(result.content)


def _content(part: Content) -> Json:
    if isinstance(part, Image):
        return {"type": "input_image", "image_url": data_url(part), "detail": "auto"}
    return {"type": "input_text", "text": part.text}


def _output_items(message: AssistantMessage) -> list[Json]:
    """An earlier reply as items.

    An id ties an item to the reasoning before it, so it goes back only with that.
    """
    items: list[Json] = []
    reasoned = False
    for block in message.content:
        if isinstance(block, Thinking):
            item = _signed(block.thinking_signature)
            if item.get("encrypted_content") or item.get("content"):
                items.append(item)
                reasoned = True
        elif isinstance(block, Call):
            items.append(_call_item(block, reasoned))
        else:
            items.append(_message_item(block, reasoned))
    while items and items[-1]["type"] == "reasoning":
        items.pop()
    return items


def _call_item(call: Call, reasoned: bool) -> Json:
    arguments = json.dumps(call.arguments, ensure_ascii=False)
    item = {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": arguments}
    item_id = _signed(call.thought_signature).get("id")
    if reasoned and item_id:
        item["id"] = item_id
    return item


def _message_item(block: Text, reasoned: bool) -> Json:
    signed = _signed(block.text_signature)
    item: Json = {"type": "message", "role": "assistant", "content": block.text}
    if reasoned and signed.get("id"):
        content = [{"type": "output_text", "text": block.text, "annotations": []}]
        item |= {"id": signed["id"], "status": "completed", "content": content}
    if signed.get("phase"):
        item["phase"] = signed["phase"]
    return item


def _signed(signature: str | None) -> Json:
    """Decode a signature, which on this wire is JSON: a whole reasoning item, or another item's id and phase."""
    if not signature or not signature.startswith("{"):
        return {}
    signed: Json = json.loads(signature)
    return signed


class Decoder(EventDecoder):
    """Fills a reply from Responses events."""

    def __init__(self, request: Request, reply: Reply) -> None:
        super().__init__(request, reply)
        self._parts: dict[tuple[str, object], Part] = {}

    async def feed(self, event: Json) -> None:
        name = event.get("type", "")
        if name in DELTA_KINDS:
            await self.reply.append(await self._part(event, {"type": DELTA_KINDS[name]}), event["delta"])
        elif name == "response.reasoning_summary_part.added" and event.get("summary_index"):
            await self.reply.append(await self._part(event, {"type": "reasoning"}), "\n\n")
        elif name == "response.output_item.added" and event["item"]["type"] in DELTA_KINDS.values():
            await self._begin(event, event["item"])
        elif name == "response.output_item.done" and event["item"]["type"] in DELTA_KINDS.values():
            await self._complete(await self._part(event, event["item"]), event["item"])
        elif name in ("response.completed", "response.incomplete", "response.failed"):
            await self._finish(name.removeprefix("response."), event["response"])

    async def _part(self, event: Json, item: Json) -> Part:
        # Servers differ in which of an item's names they repeat. With none of them, the
        # latest item is meant.
        for name in _names(event, item) or [None]:
            if (item["type"], name) in self._parts:
                return self._parts[item["type"], name]
        return await self._begin(event, item)

    async def _begin(self, event: Json, item: Json) -> Part:
        if item["type"] == "function_call":
            part = await self.begin_call(item.get("call_id"), item.get("name"))
        elif item["type"] == "message":
            part = await self.reply.text("", len(self.reply.parts))
        else:
            part = await self.reply.thinking("", len(self.reply.parts))
        self._parts |= {(item["type"], name): part for name in [*_names(event, item), None]}
        return part

    async def _complete(self, part: Part, item: Json) -> None:
        """Take what a finished item holds beyond its deltas, and keep what is needed to send it back."""
        whole, streamed = _whole_text(item), "".join(part.pieces)
        if whole.startswith(streamed):
            await self.reply.append(part, whole[len(streamed) :])
        if part.kind == "thinking":
            part.signature = json.dumps({key: value for key, value in item.items() if value is not None})
            return
        names = {key: item[key] for key in ("id", "phase") if item.get(key)}
        if names:
            part.signature = json.dumps({"v": 1, **names})

    async def _finish(self, status: str, response: Json) -> None:
        self.reply.response_id = response.get("id")
        if response.get("usage"):
            self._count(response["usage"])
        if status == "failed":
            raise event_failure({"error": response.get("error") or "The response failed"})
        reason = (response.get("incomplete_details") or {}).get("reason")
        if reason == "content_filter":
            raise ProviderError("The provider's content filter stopped the reply")
        if reason or status == "incomplete":
            await self.reply.finish("length", reason or status)
        else:
            await self.reply.finish("stop", status)

    def _count(self, usage: Json) -> None:
        prompt = usage.get("input_tokens_details") or {}
        read, written = prompt.get("cached_tokens") or 0, prompt.get("cache_write_tokens") or 0
        self.reply.count(
            input=max(0, (usage.get("input_tokens") or 0) - read - written),
            output=usage.get("output_tokens") or 0,
            cache_read=read,
            cache_write=written,
            reasoning=(usage.get("output_tokens_details") or {}).get("reasoning_tokens") or 0,
        )


def _whole_text(item: Json) -> str:
    if item["type"] == "function_call":
        return item.get("arguments") or ""
    pieces = item.get("summary") or item.get("content") or []
    texts = [piece.get("text") or piece.get("refusal", "") for piece in pieces]
    if item["type"] == "reasoning":
        return "\n\n".join(texts)
    return "".join(texts)


def _names(event: Json, item: Json) -> list[object]:
    """Everything by which an event identifies its item."""
    names = (event.get("output_index"), event.get("item_id"), item.get("id"), item.get("call_id"))
    return [name for name in names if name is not None]
