"""A reply as it streams in. Providers fill it; the loop turns it into a message."""

import json
import time
from collections.abc import Awaitable, Callable, Hashable
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from iosm.agent.base.errors import UserError
from iosm.agent.base.messages import (
    AssistantMessage,
    Call,
    Record,
    ReplyBlock,
    StopReason,
    Text,
    Thinking,
    Usage,
    now_ms,
    well_formed,
)
from iosm.agent.providers.model import Model, Request

Kind = Literal["text", "thinking", "toolcall"]
ErrorKind = Literal["transient", "overflow", "image", "signature", "auth", "fatal"]

BEAT_SECONDS = 0.1  # a fast stream is read, and any stream is shown, once in a beat


def until_beat(now: float, beat_seconds: float = BEAT_SECONDS) -> float:
    """The seconds from `now`, on the event loop's clock, to the next beat."""
    return -now % beat_seconds


class ProviderError(UserError):
    """A request has failed.

    `kind` picks the recovery: retry, compact, drop images, drop signed thinking, or none.
    """

    def __init__(self, message: str, kind: ErrorKind = "fatal", retry_after: float | None = None) -> None:
        super().__init__(message)
        self.kind = kind
        self.retry_after = retry_after


class Delta(Record, frozen=True):
    """One step of a reply. `type` is a kind with `_start`, `_delta` or `_end`."""

    type: str
    content_index: int
    delta: str | None = None
    content: str | None = None
    id: str | None = None
    tool_name: str | None = None
    tool_call: Call | None = None


class Part(msgspec.Struct):
    """A block that is still growing. For a call, `pieces` are its arguments as JSON text."""

    kind: Kind
    index: int
    id: str = ""
    name: str = ""
    signature: str | None = None
    redacted: bool = False
    pieces: list[str] = msgspec.field(default_factory=list)
    half_pair: str = ""  # a high surrogate, until the next delta completes it
    open: bool = True

    def arguments(self) -> dict[str, Any] | None:
        """The call's arguments, or None unless they are a whole JSON object: a cut-off call must never run."""
        try:
            value = json.loads("".join(self.pieces).strip() or "{}", strict=False)
        except (ValueError, RecursionError):
            return None
        if not isinstance(value, dict):
            return None
        return dict(well_formed(value))

    def block(self) -> ReplyBlock:
        if self.kind == "toolcall":
            return Call(well_formed(self.id), well_formed(self.name), self.arguments() or {}, self.signature)
        text = "".join(self.pieces) + well_formed(self.half_pair)
        if self.kind == "text":
            return Text(text, self.signature)
        return Thinking(text, self.signature, self.redacted)


class Reply:
    """A reply in the making.

    A `key` names a block as the wire does. Without one, text continues the last block of its kind.
    """

    def __init__(self, model: Model, on_delta: Callable[[Delta], Awaitable[None]] | None = None) -> None:
        self.model = model
        self.parts: list[Part] = []
        self.usage = Usage()
        self.response_id: str | None = None
        self.stop_reason: StopReason = "pending"
        self.raw_stop_reason: str | None = None
        self.beat_seconds = BEAT_SECONDS  # between two readings of a fast stream
        self._keyed: dict[Hashable, Part] = {}
        self._on_delta = on_delta
        self._started_ms, self._started = now_ms(), time.monotonic()

    async def text(self, delta: str, key: Hashable = None) -> Part:
        """Add a piece of the reply's text."""
        return await self._extend("text", delta, key)

    async def thinking(self, delta: str, key: Hashable = None) -> Part:
        """Add a piece of the model's reasoning."""
        return await self._extend("thinking", delta, key)

    async def call(self, call_id: str, name: str) -> Part:
        """Begin a tool call. Its arguments follow through `append`."""
        await self._close_prose()
        part = Part("toolcall", len(self.parts), call_id, name)
        self.parts.append(part)
        await self._emit(Delta("toolcall_start", part.index, id=well_formed(call_id), tool_name=well_formed(name)))
        return part

    async def append(self, part: Part, delta: str) -> None:
        """Add text to a block."""
        delta, part.half_pair = part.half_pair + delta, ""
        if delta and "\ud800" <= delta[-1] <= "\udbff":
            delta, part.half_pair = delta[:-1], delta[-1]
        if delta:
            part.pieces.append(well_formed(delta))
            await self._emit(Delta(f"{part.kind}_delta", part.index, delta=part.pieces[-1]))

    def count(
        self,
        *,
        input: int,
        output: int,
        cache_read: int = 0,
        cache_write: int = 0,
        reasoning: int = 0,
    ) -> None:
        """Set the usage so far. `input` leaves out cached tokens."""
        total = input + output + cache_read + cache_write
        tokens = Usage(input, output, cache_read, cache_write, reasoning, total)
        self.usage = replace(tokens, cost=self.model.cost.of(tokens))

    async def finish(self, reason: Literal["stop", "length"] = "stop", raw: str | None = None) -> None:
        """Mark the reply complete. A stream that returns without this has been cut."""
        for part in self.parts:
            await self._close(part)
        self.stop_reason = reason
        if reason == "stop" and any(part.kind == "toolcall" for part in self.parts):
            self.stop_reason = "toolUse"
        self.raw_stop_reason = raw

    def malformed_calls(self) -> set[str]:
        """Ids of the calls that must not run.

        At the output limit, a call with no arguments yet is one.
        """
        cut = self.stop_reason == "length"
        calls = [part for part in self.parts if part.kind == "toolcall"]
        return {part.id for part in calls if part.arguments() is None or (cut and not part.pieces)}

    def message(self, stop_reason: StopReason | None = None, error: str | None = None) -> AssistantMessage:
        """The reply as it stands, as a message."""
        return AssistantMessage(
            [part.block() for part in self.parts],
            api=self.model.api,
            provider=self.model.provider,
            model=self.model.id,
            usage=self.usage,
            stop_reason=stop_reason or self.stop_reason,
            error_message=well_formed(error),
            response_id=self.response_id,
            raw_stop_reason=self.raw_stop_reason,
            duration_ms=round((time.monotonic() - self._started) * 1000),
            timestamp=self._started_ms,
        )

    async def _extend(self, kind: Kind, delta: str, key: Hashable) -> Part:
        part = None
        if key is not None:
            part = self._keyed.get((kind, key))
        elif self.parts and self.parts[-1].kind == kind:
            part = self.parts[-1]
        if part is None:
            await self._close_prose()
            part = self._keyed[kind, key] = Part(kind, len(self.parts))
            self.parts.append(part)
            await self._emit(Delta(f"{kind}_start", part.index))
        await self.append(part, delta)
        return part

    async def _close_prose(self) -> None:
        if self.parts and self.parts[-1].kind != "toolcall":
            await self._close(self.parts[-1])

    async def _close(self, part: Part) -> None:
        if not part.open:
            return
        part.open = False
        block = part.block()
        if isinstance(block, Call):
            await self._emit(Delta("toolcall_end", part.index, tool_call=block))
        else:
            await self._emit(Delta(f"{part.kind}_end", part.index, content="".join(part.pieces)))

    async def _emit(self, delta: Delta) -> None:
        if self._on_delta:
            await self._on_delta(delta)


Stream = Callable[[Request, Reply], Awaitable[None]]
