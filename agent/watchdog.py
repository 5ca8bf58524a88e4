"""A tiny process that ends iosm's children once iosm is gone, however it went."""

import os
import signal
import subprocess
import threading
import time

# Each line is the whole list of groups. The pipe closes when iosm dies, even by SIGKILL.
SCRIPT = """
trap '' HUP INT TERM
while read -r line; do groups=$line; done
for id in $groups; do kill -s TERM -- "-$id" && alive="$alive $id"; done
[ -z "$alive" ] || sleep 1
for id in $alive; do kill -s KILL -- "-$id"; done
"""


def signal_group(group: int, number: signal.Signals | int) -> bool:
    """Whether the group had a member to receive it."""
    try:
        os.killpg(group, number)
    except (ProcessLookupError, PermissionError):  # macOS answers EPERM for a group of zombies
        return False
    return True


class Watchdog:
    """The system reuses a group's id only once it is empty, so a group is forgotten as soon as it is."""

    def __init__(self) -> None:
        self._groups: set[int] = set()
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()

    def watch(self, group: int) -> None:
        with self._lock:
            self._groups.add(group)
            self._send()

    def forget(self, group: int) -> None:
        with self._lock:
            self._groups.discard(group)
            self._send()

    def forget_when_empty(self, group: int) -> None:
        def wait() -> None:
            while signal_group(group, 0):
                time.sleep(0.5)
            self.forget(group)

        threading.Thread(target=wait, name=f"group {group}", daemon=True).start()

    def _send(self) -> None:
        if self._process is None or self._process.poll() is not None:
            self._process = subprocess.Popen(
                ["/bin/sh", "-c", SCRIPT, "iosm-watchdog"],
                bufsize=0,
                cwd="/",
                env={"PATH": os.defpath},
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        assert self._process.stdin
        self._process.stdin.write(" ".join(map(str, self._groups)).encode() + b"\n")


WATCHDOG = Watchdog()
