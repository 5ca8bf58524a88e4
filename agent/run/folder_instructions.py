"""A subfolder's AGENTS.md, which the model gets when a tool first touches a file under it."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from iosm.agent.base.messages import Call, CustomMessage, ToolResultMessage
from iosm.agent.resources.instructions import Instructions
from iosm.agent.resources.sources import nearby
from iosm.agent.run.runtime import Agent
from iosm.agent.session.context import custom_messages

MESSAGE_TYPE = "folder-instructions"
INTRODUCTION = "These instructions hold for the folders that they are in, where you have just worked."
WORD = re.compile(r"""[^\s"'`;|&<>()=]+""")
MAX_COMMAND = 2000  # characters that are searched for paths


def instructions_for(agent: Agent, calls: Sequence[Call], results: Sequence[ToolResultMessage]) -> CustomMessage | None:
    """The message with those that the model does not have yet, if there are any."""
    project = agent.project
    if agent.options.no_context_files:
        return None
    worked = {result.tool_call_id for result in results if not result.is_error}
    touched = dict.fromkeys(folder for call in calls if call.id in worked for folder in _folders(call, project.cwd))
    standing = [file.path for file in project.library.context_files]

    def read(known: list[Path]) -> Instructions:
        reader = Instructions(project.places, project.settings, project.warn_once, known)
        for folder in touched:
            reader.read_above(folder)
        project.tell_unused(reader.unused)
        return reader

    # Most folders have none, and then a long session need not be searched.
    if not read(standing).files:
        return None
    files = read([*standing, *sent_paths(agent)]).files
    if not files:
        return None
    agent.notify(f"Following {', '.join(nearby(file.path, project.cwd) for file in files)}")
    text = "\n\n".join([INTRODUCTION, *(file.tagged for file in files)])
    return CustomMessage(MESSAGE_TYPE, text, display=False, details={"paths": [str(file.path) for file in files]})


def sent_paths(agent: Agent) -> list[Path]:
    """The files that are in the model's context. A compaction, or a move in the tree, can take one out."""
    paths: list[Path] = []
    for message in custom_messages(agent.session.branch()):
        match message:
            case CustomMessage(details={"paths": list(sent)}) if message.custom_type == MESSAGE_TYPE:
                paths += [Path(str(path)) for path in sent]
    return paths


def _folders(call: Call, cwd: Path) -> Iterator[Path]:
    """The folders of the call's `path`, and of the files that its `command` names."""
    path, command = call.arguments.get("path"), call.arguments.get("command")
    if isinstance(path, str):
        given = _absolute(path.removeprefix("@"), cwd)
        if os.path.isdir(given):
            yield given
        elif os.path.isfile(given):
            yield given.parent
    if isinstance(command, str):
        for word in WORD.findall(command[:MAX_COMMAND]):
            if "/" in word and os.path.isfile(_absolute(word, cwd)):
                yield _absolute(word, cwd).parent


def _absolute(written: str, cwd: Path) -> Path:
    return Path(os.path.normpath(cwd / os.path.expanduser(written.replace("\0", ""))))
