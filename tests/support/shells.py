"""Shell commands through the test kit, and what they leave running."""

import os
import subprocess


async def bash(app, command, **arguments):
    """What the model is told."""
    return (await app.call("bash", command=command, **arguments)).content[0].text


async def bang(app, command):
    """What `!command` prints."""
    return (await app.ctx.actions.invoke("bash", command=command))["output"]


def unique_sleep():
    """A long sleep that `running` can tell from those of other tests, in any process namespace."""
    return f"sleep 600.{int.from_bytes(os.urandom(4)):010}"


def command_lines():
    return subprocess.run(["ps", "-A", "-ww", "-o", "args="], capture_output=True, errors="replace").stdout.splitlines()


def running(command):
    return command_lines().count(command)
