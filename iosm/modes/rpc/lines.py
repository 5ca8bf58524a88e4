"""The wire: lines in, and JSON too deep for a recursive encoder out."""

import os
from collections.abc import AsyncIterator
from typing import Any

import anyio
import msgspec

from iosm.modes.headless import encode

MAX_LINE_BYTES = 64 << 20


async def read_lines(descriptor: int) -> AsyncIterator[bytes | None]:
    """Split on LF only. None stands for a line past the limit."""
    line, skipping = bytearray(), False
    while chunk := await anyio.to_thread.run_sync(os.read, descriptor, 1 << 20, abandon_on_cancel=True):
        *ends, rest = chunk.split(b"\n")
        for end in ends:
            if not skipping:
                yield bytes(line + end)
            line, skipping = bytearray(), False
        line += b"" if skipping else rest
        if len(line) > MAX_LINE_BYTES:
            line, skipping = bytearray(), True
            yield None
    yield bytes(line)


def encode_tree(roots: list[dict[str, Any]]) -> msgspec.Raw:
    """A session's tree nests as deep as the session is long."""
    parts, levels = [b"["], [iter(roots)]
    while levels:
        if (node := next(levels[-1], None)) is None:
            levels.pop()
            parts.append(b"]}" if levels else b"]")
            continue
        comma = b"" if parts[-1].endswith(b"[") else b","
        own = encode({key: value for key, value in node.items() if key != "children"})
        parts.append(comma + own[:-1] + b',"children":[')
        levels.append(iter(node["children"]))
    return msgspec.Raw(b"".join(parts))
