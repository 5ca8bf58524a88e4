"""Fits a conversation, which any models may have written, to the model that reads it next."""

import re
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from iosm.agent.base.messages import (
    AssistantMessage,
    Call,
    Content,
    Image,
    ModelMessage,
    ReplyBlock,
    Text,
    ToolResultMessage,
)
from iosm.agent.providers.model import Model, Request

PORTABLE_ID = r"[A-Za-z0-9_-]{1,40}"
IMAGE_NOTE = Text("(An image is left out here: this model reads only text.)")


def fit_history(request: Request, valid_id: str = PORTABLE_ID) -> Iterator[ModelMessage]:
    """The request's messages as its model can read them.

    They hold no other model's signatures, no images that it cannot see and no blank blocks
    or turns, and their call ids are unique and match `valid_id`.
    """
    model, ids = request.model, _CallIds(valid_id)
    for message in request.messages:
        if isinstance(message, AssistantMessage):
            blocks = ids.rename_calls(_replayable(message, model))
            if any(map(_says_something, blocks)):
                yield replace(message, content=blocks)
            continue
        content = _readable(message.content, model)
        if isinstance(message, ToolResultMessage):
            call_id = ids.for_result(message.tool_call_id)
            yield replace(message, tool_call_id=call_id, content=content or [Text("(no output)")])
        elif content:
            yield replace(message, content=content)


class _CallIds:
    """Replaces the ids that a server would refuse, in calls and then in their results.

    An id depends only on what precedes it, so the start of the request stays the same and stays cached.
    """

    def __init__(self, valid_id: str) -> None:
        self._is_valid = re.compile(valid_id).fullmatch
        self._used: set[str] = set()
        self._awaited: dict[str, list[str]] = {}  # the new ids of the last turn's calls, by their old ones

    def rename_calls(self, blocks: Iterable[ReplyBlock]) -> list[ReplyBlock]:
        self._awaited.clear()
        return [self._renamed(block) for block in blocks]

    def for_result(self, old_id: str) -> str:
        if self._awaited.get(old_id):
            return self._awaited[old_id].pop(0)
        return old_id

    def _renamed(self, block: ReplyBlock) -> ReplyBlock:
        if not isinstance(block, Call):
            return block
        new_id = block.id
        while new_id in self._used or not self._is_valid(new_id):
            new_id = _digest(f"{new_id} {len(self._used)}")
        self._used.add(new_id)
        self._awaited.setdefault(block.id, []).append(new_id)
        return replace(block, id=new_id)


def is_own(message: AssistantMessage, model: Model) -> bool:
    """Whether this very model wrote the message, so that its signatures are good."""
    return (message.provider, message.model, message.api) == (model.provider, model.id, model.api)


def parts_of(content: str | list[Content]) -> list[Content]:
    if isinstance(content, str):
        return [Text(content)]
    return content


def data_url(image: Image) -> str:
    return f"data:{image.mime_type};base64,{image.data}"


def _readable(content: str | list[Content], model: Model) -> list[Content]:
    parts: list[Content] = []
    for part in parts_of(content):
        if isinstance(part, Image) and "image" not in model.input:
            parts.append(IMAGE_NOTE)
        elif isinstance(part, Image) or part.text.strip():
            parts.append(part)
    return parts


def _replayable(message: AssistantMessage, model: Model) -> Iterator[ReplyBlock]:
    """A model gets its own blocks back as they were, and another's without thinking or signatures."""
    own = is_own(message, model)
    for block in message.content:
        if isinstance(block, Text) and not block.text.strip() and not (own and block.text_signature):
            continue
        if own:
            yield block
        elif isinstance(block, Call):
            yield replace(block, thought_signature=None)
        elif isinstance(block, Text):
            yield Text(block.text)


def _says_something(block: ReplyBlock) -> bool:
    return isinstance(block, Call) or (isinstance(block, Text) and bool(block.text.strip()))


def _digest(text: str) -> str:
    """Nine letters or digits, which every provider accepts."""
    import hashlib

    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:9]
