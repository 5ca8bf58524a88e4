"""The temporary files that hold output too long to show, and their clearing."""

import os
import re
import threading
import time
from collections.abc import Iterable
from contextlib import suppress

from iosm.agent.base.messages import BashMessage, Message, ToolResultMessage, UserMessage, text_of

MAX_SAVED_BYTES = 64 << 20
KEEP_SECONDS = 7 * 24 * 3600
# Output files carry the id of the process that made them. Pasted images are cleared with them.
SAVED_NAME = re.compile(r"iosm-(?:(?P<pid>\d{1,9})-)?\w{8}\.log|iosm-clipboard-\w{8}\.png")


class SavedOutput:
    """A private temporary file of limited size. On a full disk it has no `path`, and no error."""

    def __init__(self) -> None:
        import tempfile

        self.path: str | None = None
        self._room = MAX_SAVED_BYTES
        with suppress(OSError):
            descriptor, self.path = tempfile.mkstemp(".log", f"iosm-{os.getpid()}-")
            os.close(descriptor)

    def write(self, data: bytes | bytearray) -> None:
        if not self.path or not self._room:
            return
        try:
            with open(self.path, "ab") as file:
                self._room -= file.write(data[: self._room])
        except OSError:
            self.path = None


def tidy_in_background(messages: Iterable[Message]) -> None:
    """Renew the files that these messages name, and remove those that nobody has for a week."""
    threading.Thread(target=_tidy, args=(messages,), name="saved output").start()


def _tidy(messages: Iterable[Message]) -> None:
    import tempfile

    with suppress(OSError):
        folder = tempfile.gettempdir()
        saved = [name for name in os.listdir(folder) if SAVED_NAME.fullmatch(name)]
        if not saved:
            return
        named = {found[0] for each in messages for found in SAVED_NAME.finditer(_text(each))}
        for name in saved:
            path = os.path.join(folder, name)
            with suppress(OSError):  # another process may be tidying too
                if name in named:
                    os.utime(path, follow_symlinks=False)
                elif _is_abandoned(path):
                    os.unlink(path)


def _text(message: Message) -> str:
    if isinstance(message, BashMessage):
        return message.full_output_path or ""
    if isinstance(message, ToolResultMessage | UserMessage):
        return text_of(message.content)
    return ""


def _is_abandoned(path: str) -> bool:
    status = os.lstat(path)
    if status.st_uid != os.geteuid() or time.time() - status.st_mtime < KEEP_SECONDS:
        return False
    found = SAVED_NAME.fullmatch(os.path.basename(path))
    return not (found and found["pid"] and _is_running(int(found["pid"])))


def _is_running(pid: int) -> bool:
    """Whether one of this user's processes has the id."""
    try:
        os.kill(pid, 0)
    except OSError:
        return False
    return True
