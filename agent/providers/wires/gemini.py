"""Google's Gemini API."""

import json
from typing import Any
from urllib.parse import quote

from iosm.agent.base.messages import (
    AssistantMessage,
    Call,
    Content,
    Image,
    Text,
    ToolResultMessage,
    text_of,
)
from iosm.agent.base.pacing import Steps, paced
from iosm.agent.providers import thinking
from iosm.agent.providers.dialects import session_headers
from iosm.agent.providers.model import Model, Request
from iosm.agent.providers.provider import Endpoint
from iosm.agent.providers.replay import fit_history, is_own, parts_of
from iosm.agent.providers.reply import Part, ProviderError, Reply
from iosm.agent.providers.transport import MADE_UP_ID, EventDecoder, post_events

Json = dict[str, Any]

UNSIGNED = "skip_thought_signature_validator"
WORTH_RETRYING = ("MALFORMED_FUNCTION_CALL", "MALFORMED_RESPONSE", "UNEXPECTED_TOOL_CALL", "OTHER")


async def stream(request: Request, reply: Reply, endpoint: Endpoint) -> None:
    path = f"/models/{quote(request.model.id.removeprefix('models/'), safe='')}:streamGenerateContent?alt=sse"
    fields = headers(endpoint) | session_headers(request)
    body = await paced(building_body(request))
    await post_events(endpoint, path, fields, body, Decoder(request, reply))


def headers(endpoint: Endpoint) -> dict[str, str]:
    return endpoint.authorization("x-goog-api-key")


def building_body(request: Request) -> Steps[Json]:
    """The JSON body of a request, in steps, since a full window takes several frames."""
    config: Json = {"maxOutputTokens": thinking.output_limit(request), **thinking.sampling(request)}
    if thinking.is_adjustable(request):
        config["thinkingConfig"] = _thinking_config(request)
    contents = yield from _contents(request)
    body: Json = {"contents": contents, "generationConfig": config}
    if request.system:
        body["systemInstruction"] = {"parts": [{"text": request.system}]}
    if request.tools:
        functions = [
            {
                "name": tool.name,
                "description": tool.description,
                "parametersJsonSchema": tool.parameters,
            }
            for tool in request.tools
        ]
        body["tools"] = [{"functionDeclarations": functions}]
    return body


def _thinking_config(request: Request) -> Json:
    on = thinking.is_on(request)
    if _takes_a_budget(request.model):
        return {"includeThoughts": on, "thinkingBudget": thinking.budget(request)}
    return {"includeThoughts": on, "thinkingLevel": (thinking.effort(request) or "minimal").upper()}


def _takes_a_budget(model: Model) -> bool:
    """Whether a model takes tokens to think with, not a level.

    The table says so; for others, Gemini 2 does.
    """
    return bool(model.compat.get("takesThinkingBudget", "gemini-2" in model.id))


def _contents(request: Request) -> Steps[list[Json]]:
    turns: list[Json] = []
    own_ids: set[str] = set()  # only ids that this model gave go back to it
    for message in fit_history(request, ".+"):
        yield 0
        role = "user"
        if isinstance(message, AssistantMessage):
            if is_own(message, request.model):
                own_ids |= {call.id for call in message.calls if not call.id.startswith(MADE_UP_ID)}
            role, parts = "model", _model_parts(message, own_ids, request.model.id)
        elif isinstance(message, ToolResultMessage):
            parts = _result_parts(message, own_ids)
        else:
            parts = [_content(part) for part in parts_of(message.content)]
        if turns and turns[-1]["role"] == role:
            turns[-1]["parts"] += parts
        else:
            turns.append({"role": role, "parts": parts})
    contents = []
    for turn in turns:
        yield 0
        contents += _results_apart(turn)
    return contents


def _result_parts(message: ToolResultMessage, own_ids: set[str]) -> list[Json]:
    outcome = "error" if message.is_error else "output"
    result: Json = {"name": message.tool_name, "response": {outcome: text_of(message.content)}}
    if message.tool_call_id in own_ids:
        result["id"] = message.tool_call_id
    images = [_content(part) for part in message.content if isinstance(part, Image)]
    return [{"functionResponse": result}, *images]


def _results_apart(turn: Json) -> list[Json]:
    """Split a turn so that the one that answers calls holds nothing else."""
    results = [part for part in turn["parts"] if "functionResponse" in part]
    rest = [part for part in turn["parts"] if "functionResponse" not in part]
    return [turn | {"parts": parts} for parts in (results, rest) if parts]


def _content(part: Content) -> Json:
    if isinstance(part, Image):
        return {"inlineData": {"mimeType": part.mime_type, "data": part.data}}
    return {"text": part.text}


def _model_parts(message: AssistantMessage, own_ids: set[str], model_id: str) -> list[Json]:
    parts: list[Json] = []
    calls = message.calls
    for block in message.content:
        part: Json
        if isinstance(block, Call):
            part, signature = (
                {"functionCall": {"name": block.name, "args": block.arguments}},
                block.thought_signature,
            )
            if block.id in own_ids:
                part["functionCall"]["id"] = block.id
            if not signature and block is calls[0] and "gemini-2" not in model_id:
                signature = UNSIGNED  # later models demand a signature on the first call of each step
        elif isinstance(block, Text):
            part, signature = {"text": block.text}, block.text_signature
        elif block.thinking_signature:
            part, signature = {"text": block.thinking, "thought": True}, block.thinking_signature
        else:
            continue
        if signature:
            part["thoughtSignature"] = signature
        parts.append(part)
    return parts


class Decoder(EventDecoder):
    """Fills a reply from Gemini's events."""

    async def feed(self, event: Json) -> None:
        self.reply.response_id = self.reply.response_id or event.get("responseId")
        blocked = (event.get("promptFeedback") or {}).get("blockReason")
        if blocked:
            raise ProviderError(f"Gemini blocked the prompt: {blocked}")
        self._count(event.get("usageMetadata") or {})
        candidate = (event.get("candidates") or [{}])[0]
        for part in (candidate.get("content") or {}).get("parts") or ():
            await self._part(part)
        if candidate.get("finishReason"):
            await self._finish(candidate["finishReason"], candidate.get("finishMessage", ""))

    def _count(self, usage: Json) -> None:
        if "promptTokenCount" not in usage:
            return
        read, thoughts = usage.get("cachedContentTokenCount", 0), usage.get("thoughtsTokenCount", 0)
        output = usage.get("candidatesTokenCount", 0) + thoughts
        self.reply.count(
            input=usage["promptTokenCount"] - read,
            output=output,
            cache_read=read,
            reasoning=thoughts,
        )

    async def _part(self, given: Json) -> None:
        call, signature = given.get("functionCall"), given.get("thoughtSignature")
        if call:
            part = await self.begin_call(call.get("id"), call.get("name"))
            await self.reply.append(part, json.dumps(call.get("args") or {}, ensure_ascii=False))
        elif given.get("text") or signature:
            part = await self._prose(given)
        else:
            return
        part.signature = signature or part.signature

    async def _prose(self, given: Json) -> Part:
        key = None
        parts = self.reply.parts
        if given.get("thoughtSignature") and parts and parts[-1].signature:
            key = len(parts)  # a block keeps one signature, so a second one starts a new block
        if given.get("thought"):
            return await self.reply.thinking(given.get("text", ""), key)
        return await self.reply.text(given.get("text", ""), key)

    async def _finish(self, reason: str, details: str) -> None:
        if reason == "STOP":
            await self.reply.finish("stop", reason)
            return
        if reason in ("MAX_TOKENS", "CONTINUATION"):
            await self.reply.finish("length", reason)
            return
        error = ProviderError(f"Gemini stopped the reply: {reason} {details[:200]}".strip())
        if reason == "MISSING_THOUGHT_SIGNATURE":
            error.kind = "signature"
        elif reason in WORTH_RETRYING:
            error.kind = "transient"
        raise error
