"""Posts a request and feeds the events of its answer to a decoder."""

import asyncio
import json
import os
import ssl
import sys
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Mapping
from contextlib import aclosing, asynccontextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

import anyio
import msgspec

from iosm.agent.base.errors import describe
from iosm.agent.base.messages import AssistantMessage, well_formed
from iosm.agent.providers.adapted import AdaptedEndpoint
from iosm.agent.providers.connection import Connection
from iosm.agent.providers.deadline import Deadline, no_progress
from iosm.agent.providers.failures import event_failure, http_failure, redact
from iosm.agent.providers.model import Request
from iosm.agent.providers.observer import wire_observer
from iosm.agent.providers.provider import Endpoint
from iosm.agent.providers.reply import BEAT_SECONDS, Part, ProviderError, Reply, until_beat

if TYPE_CHECKING:
    import httpx

MADE_UP_ID = "iosm_"
# Waking for each token of a fast stream costs more than handling it, so they are left to
# gather until this long before the next beat.
READING_SECONDS = 0.005
READY_SECONDS = 0.002  # an event that came sooner than this had arrived already
MAX_ERROR_BYTES = 64 << 10
MAX_JSON_BYTES = 32 << 20
UNTRUSTED_ADVICE = "To trust the certificate's issuer, add it to the system's store or name its file in SSL_CERT_FILE."


class EventDecoder(ABC):
    """Fills one reply from the events of one wire."""

    def __init__(self, request: Request, reply: Reply) -> None:
        self.request = request
        self.reply = reply

    @cached_property
    def _ids(self) -> set[str]:
        """Those of the calls so far."""
        replies = [turn for turn in self.request.messages if type(turn) is AssistantMessage]
        return {call.id for reply in replies for call in reply.calls}

    @abstractmethod
    async def feed(self, event: dict[str, Any]) -> None:
        """Take the JSON of one event. The event that ends the reply calls `reply.finish`."""

    async def end(self) -> None:  # noqa: B027 (most wires have nothing to do)
        """The server has closed the stream in good order."""

    async def begin_call(self, call_id: str | None, name: str | None) -> Part:
        """Begin a call, under a new id if the server gave none or has used this one before."""
        if not call_id or call_id in self._ids:
            call_id = MADE_UP_ID + os.urandom(8).hex()
        self._ids.add(call_id)
        return await self.reply.call(call_id, name or "")


async def post_events(
    endpoint: Endpoint,
    path: str,
    headers: Mapping[str, str],
    body: dict[str, Any],
    decoder: EventDecoder,
) -> None:
    """Post `body`, and feed each event of the answer to the decoder.

    This is one attempt, with no retry.
    """
    if isinstance(endpoint, AdaptedEndpoint) and endpoint.rewrite:
        path, body = endpoint.rewrite(path, body)
    observer = wire_observer.get()
    if observer:
        body = await observer.change_body(body)
    reply = decoder.reply
    deadline = Deadline(endpoint, reply)
    try:
        with deadline.scope:
            async with _send(endpoint, path, headers, _encode(body), deadline.read_timeout) as response:
                await _read_events(response, decoder, deadline, endpoint)
            await decoder.end()
    except _ConnectionLost:
        if reply.stop_reason == "pending":
            raise
    if deadline.scope.cancelled_caught and reply.stop_reason == "pending":
        raise deadline.failure()


async def get_json(endpoint: Endpoint, path: str, headers: Mapping[str, str], timeout: float) -> Any:
    with anyio.move_on_after(timeout):
        async with _send(endpoint, path, headers, None) as response:
            try:
                return json.loads(await read_body(response, MAX_JSON_BYTES))
            except ValueError:
                raise ProviderError(f"The answer is not JSON of at most {MAX_JSON_BYTES >> 20} MiB") from None
    raise ProviderError(f"No answer within {timeout:g} s", "transient")


class _ConnectionLost(ProviderError):
    """The network failed, as opposed to the server reporting a failure."""


@asynccontextmanager
async def _send(
    endpoint: Endpoint,
    path: str,
    headers: Mapping[str, str],
    content: bytes | None,
    read_timeout: float | None = None,
) -> AsyncIterator["httpx.Response"]:
    """Make a request and give its successful response.

    Any failure, while reading too, is a `ProviderError`.
    """
    fields = _checked({"content-type": "application/json", **headers, **endpoint.headers})
    observer = content and wire_observer.get()
    if observer:
        fields = _checked(await observer.change_headers(fields))
    url, connection = endpoint.url(path), endpoint.connection or Connection()
    client = await connection.client(url)
    import httpx  # the client's thread has loaded it

    method = "POST" if content else "GET"
    timeout = httpx.Timeout(read_timeout, connect=client.timeout.connect, pool=None)
    try:
        request = client.build_request(method, url, headers=fields, content=content, timeout=timeout)
        if isinstance(endpoint, AdaptedEndpoint) and endpoint.sign:
            await endpoint.sign(request)
        async with aclosing(await _respond(client, request)) as response:
            if observer:
                await observer.see_response(response.status_code, dict(response.headers))
            if not response.is_success:
                text = await read_body(response, MAX_ERROR_BYTES)
                raise http_failure(response.status_code, response.headers, text, _secrets(endpoint))
            yield response
    except (httpx.ReadTimeout, httpx.WriteTimeout):
        raise no_progress(endpoint.idle_timeout) from None
    except (httpx.InvalidURL, httpx.LocalProtocolError) as error:
        raise ProviderError(redact(f"The request cannot be sent: {error}", _secrets(endpoint))) from None
    except _network_errors() as error:
        server = httpx.URL(url).netloc.decode()
        through = connection.proxy_source(url)
        if through:
            server += f" through the proxy in {through}"
        problem = redact(f"The connection to {server} failed: {describe(error)}", _secrets(endpoint))
        if _is_untrusted(error):
            raise _ConnectionLost(f"{problem}. {UNTRUSTED_ADVICE}") from None
        raise _ConnectionLost(problem, "transient") from None
    finally:
        if not endpoint.connection:
            await connection.aclose()


def _checked(headers: Mapping[str, str]) -> dict[str, str]:
    """The headers in lower case, so that a later one replaces an earlier.

    The error does not quote a value.
    """
    fields = {name.lower(): value.strip() for name, value in headers.items()}
    for name, value in fields.items():
        line = name + value
        if not (line.isascii() and line.isprintable()):
            raise ProviderError(f"The {name!r} header holds a line break or a non-ASCII character. Check the key.")
    return fields


def _network_errors() -> tuple[type[Exception], ...]:
    import httpx

    if "socksio" not in sys.modules:  # it loads with the first use of a SOCKS proxy
        return httpx.HTTPError, ssl.SSLError
    from socksio import SOCKSError

    return httpx.HTTPError, ssl.SSLError, SOCKSError


def _is_untrusted(error: BaseException | None) -> bool:
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None


async def _respond(client: "httpx.AsyncClient", request: "httpx.Request") -> "httpx.Response":
    """Send the request, again if a kept connection turns out to be closed, as llama.cpp's are after a stream."""
    import httpx

    steps: list[str] = []

    async def trace(step: str, _: object) -> None:
        steps.append(step)

    request.extensions["trace"] = trace
    try:
        return await client.send(request, stream=True)
    except (httpx.ReadError, httpx.WriteError, httpx.RemoteProtocolError):
        if "connection.connect_tcp.started" in steps:
            raise
        return await client.send(request, stream=True)


async def _read_events(
    response: "httpx.Response", decoder: EventDecoder, deadline: Deadline, endpoint: Endpoint
) -> None:
    from httpx_sse import EventSource

    if isinstance(endpoint, AdaptedEndpoint) and endpoint.transcode:
        response = endpoint.transcode(response)
    if "text/event-stream" not in response.headers.get("content-type", ""):
        text = await read_body(response, MAX_ERROR_BYTES)
        error = http_failure(response.status_code, response.headers, text, _secrets(endpoint))
        raise ProviderError(f"The server did not answer with an event stream. Check baseUrl. {error}", error.kind)

    now = asyncio.get_running_loop().time  # anyio's clock and sleep look for the loop each time
    last_event = 0.0
    async with aclosing(EventSource(response).aiter_sse()) as events:
        async for event in events:
            trickling = READY_SECONDS < now() - last_event < BEAT_SECONDS / 2
            if event.data == "[DONE]":
                await decoder.end()
                deadline.linger()
                continue
            if event.data and event.event != "ping":
                await _feed(decoder, event.data, endpoint)
            if trickling and decoder.reply.stop_reason == "pending" and deadline.is_generous:
                await asyncio.sleep(until_beat(now() + READING_SECONDS, decoder.reply.beat_seconds))
            last_event = now()
            deadline.note_event(last_event)


async def _feed(decoder: EventDecoder, data: str, endpoint: Endpoint) -> None:
    try:
        event = json.loads(data)
        observer = wire_observer.get()
        if observer:
            await observer.see_event(json.loads(data))  # a copy, which it may spoil
        if event.get("error") or event.get("type") == "error" or event.get("object") == "error":
            raise event_failure(event, _secrets(endpoint))
        await decoder.feed(event)
    except ProviderError as error:  # a decoder knows no secrets, and a stream function may have fetched its own
        raise ProviderError(redact(str(error), _secrets(endpoint)), error.kind, error.retry_after) from None
    except (json.JSONDecodeError, LookupError, TypeError, AttributeError) as error:
        sample = redact(data, _secrets(endpoint))[:200]
        raise ProviderError(f"The server sent an event that cannot be read: {sample}", "transient") from error


async def read_body(response: "httpx.Response", limit: int) -> str:
    """The response's text, cut off after `limit` bytes."""
    data = bytearray()
    async for chunk in response.aiter_bytes():
        data += chunk
        if len(data) > limit:
            break
    return data[:limit].decode("utf-8-sig", "replace")


def _encode(body: dict[str, Any]) -> bytes:
    try:
        return msgspec.json.encode(body)
    except UnicodeEncodeError:  # rare, and mending walks the whole conversation
        return msgspec.json.encode(well_formed(body))


def _secrets(endpoint: Endpoint) -> list[str]:
    return [
        endpoint.api_key,
        *(value.removeprefix("Bearer ") for value in endpoint.headers.values()),
    ]
