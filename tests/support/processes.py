"""Whether a process is still there."""

import subprocess


def process_state(pid):
    """The first letter of what `ps` says, or "" once the process has ended."""
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return state[:1].replace("Z", "")


def is_running(pid):
    return bool(process_state(pid))
