"""Getting the model's next reply, through whatever goes wrong on the way."""

from functools import partial
from typing import NamedTuple

import anyio
from msgspec.structs import replace

from iosm.agent import events
from iosm.agent.base import known_settings
from iosm.agent.base.errors import UserError, describe
from iosm.agent.base.messages import AssistantMessage, Message, Text
from iosm.agent.base.pacing import Pacer, paced
from iosm.agent.hooks import ContextBuild
from iosm.agent.providers.model import Request
from iosm.agent.providers.reply import Delta, ProviderError, Reply
from iosm.agent.run import room
from iosm.agent.run.cache_notice import cache_notice
from iosm.agent.run.calls import SHUTDOWN_SECONDS, Batch
from iosm.agent.run.completion import stream
from iosm.agent.run.context_edits import change_every_message, leave_out, without_images
from iosm.agent.run.progress import Progress
from iosm.agent.run.repair import is_empty, repairing
from iosm.agent.run.retry import Retry, with_retries
from iosm.agent.run.runtime import Agent
from iosm.agent.session.context import building_context, without_bound_thinking, without_thinking
from iosm.agent.session.writing import SaveError

REJECTED_IMAGE = Text("[An image was here, but the provider rejected it.]")
BLOCKED_IMAGE = Text("[An image was here, but images are turned off.]")
IMAGES_REPLACED = "The provider rejected an image, so the images in this conversation were replaced by a note."


class EmptyReply(ProviderError):
    """The request went through, but the model said nothing and called nothing."""

    def __init__(self, reply: AssistantMessage) -> None:
        advice = "Send the message again, or pick another model with /model."
        if reply.stop_reason == "length":
            advice = "It reached its output limit first. Try a lower level with /thinking."
        super().__init__(f"The model gave an empty reply. {advice}")


class Answer(NamedTuple):
    message: AssistantMessage
    malformed_calls: set[str]  # their ids
    error: ProviderError | None
    entry_id: str


class NextReply:
    """Asks for one reply. Every attempt is saved, and one that is tried again is withdrawn.

    A passing failure is retried after a wait. Each other kind that has a remedy gets it once.
    """

    def __init__(self, agent: Agent, progress: Progress) -> None:
        self._agent = agent
        self._progress = progress
        self._attempts: list[Answer] = []
        self._retries = 0

    async def get(self) -> Answer:
        agent = self._agent
        remedied: set[str] = set()
        failure: str | None = "Cancelled"
        try:
            while True:
                error = await with_retries(agent.settings, self._attempt, self._on_retry)
                if error is None:
                    failure = None
                    break
                failure = str(error)
                if error.kind not in remedied and await self._remedy(error):
                    remedied.add(error.kind)
                    continue
                if error.kind == "overflow":
                    room.give_up(agent)
                break
        finally:
            if self._retries:
                agent.publish(events.AutoRetryEnd(failure is None, self._retries, failure))
        return self._attempts[-1]

    def _on_retry(self, retry: Retry) -> None:
        self._retries += 1
        self._withdraw()
        self._agent.set_activity("retrying")
        self._agent.publish(events.AutoRetryStart(*retry))

    def _withdraw(self) -> None:
        leave_out(self._agent, self._attempts[-1].entry_id)
        self._agent.publish(events.ReplyWithdrawn())

    async def _remedy(self, error: ProviderError) -> bool:
        """Change what caused the error, if that can be done. Returns whether to ask again."""
        agent = self._agent
        if isinstance(error, EmptyReply):
            self._withdraw()
        elif error.kind == "overflow" and room.can_be_made(agent):
            self._withdraw()
            try:
                await room.recover_from_overflow(agent, self._progress)
            except UserError as failure:
                raise UserError(f"{error}\n{describe(failure)}") from None
        elif error.kind == "image":
            if not change_every_message(agent, partial(without_images, note=REJECTED_IMAGE)):
                return False
            agent.warn(IMAGES_REPLACED)
            self._withdraw()
        elif error.kind == "signature" and change_every_message(agent, _without_any_thinking):
            self._withdraw()
        else:
            return False
        return True

    async def _attempt(self) -> ProviderError | None:
        agent = self._agent
        request = await _build_request(agent)
        pacer = Pacer()

        async def on_delta(delta: Delta) -> None:
            await pacer.pause_if_due()  # in a burst of deltas, nothing else would wait
            reply.beat_seconds = agent.beat_seconds
            if delta.type.startswith("thinking"):
                agent.set_activity("thinking")
            else:
                agent.set_activity("writing")
            await agent.emit(events.MessageUpdate(reply.usage, delta))

        reply = Reply(request.model, on_delta)
        agent.set_activity("thinking")
        try:
            await agent.emit(events.MessageStart(reply.message()))
            error = await stream(agent, request, reply)
        except anyio.get_cancelled_exc_class():
            await self._keep_aborted(reply.message("aborted", "Stopped"))
            raise

        message = reply.message()
        if error is None and is_empty(message):
            error = EmptyReply(message)
        if error:
            message = reply.message("error", str(error))
        message = replace(message, thinking_level=request.thinking)
        missed_cache = cache_notice(agent, request.model, message)
        try:
            entry_id = await self._keep(message)
        except anyio.get_cancelled_exc_class():
            if not error:
                await Batch(agent, message.calls).close()
            raise
        if missed_cache:
            agent.notify(missed_cache)
        self._attempts.append(Answer(message, reply.malformed_calls(), error, entry_id))
        return error

    async def _keep_aborted(self, message: AssistantMessage) -> None:
        with anyio.move_on_after(SHUTDOWN_SECONDS, shield=True):
            await self._keep(message)
            await Batch(self._agent, message.calls).close()

    async def _keep(self, message: AssistantMessage) -> str:
        """Save and report a reply, and return its entry's id."""
        try:
            entry = self._agent.save(message)
        except SaveError:
            self._agent.publish(events.MessageEnd(message))  # the reader may still copy it
            raise
        await self._agent.emit(events.MessageEnd(message))
        return entry.id


async def _build_request(agent: Agent) -> Request:
    system = agent.system_prompt
    tools = tuple(tool.spec for tool in agent.tools.active())
    prefix = hash((system, *(tool.name for tool in tools)))
    if agent.last_prefix not in (None, prefix):
        change_every_message(agent, without_bound_thinking)
    agent.last_prefix = prefix

    messages = [message for _, message in await paced(building_context(agent.session.branch()))]
    for handler in agent.hooks.of("context"):
        changed = await handler(ContextBuild(list(messages)))
        if changed is not None:
            messages = changed
    if agent.settings[known_settings.BLOCK_IMAGES]:
        messages = [without_images(message, BLOCKED_IMAGE) for message in messages]
    return Request(
        agent.require_model(),
        system,
        await paced(repairing(messages)),
        tools,
        agent.thinking,
        cache_key=agent.session.id,
    )


def _without_any_thinking(message: Message) -> Message:
    if isinstance(message, AssistantMessage):
        return without_thinking(message)
    return message
