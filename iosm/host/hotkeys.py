"""Every key that does something now, and what it does."""

import re
from typing import NamedTuple

from iosm.api.services import Services
from iosm.widgets.keymap import GROUPS, Keymap

HEADINGS = {
    "app": "Anywhere",
    "tui.input": "Sending",
    "tui.altScreen": "Reading",
    "tui.editor": "Editing",
    "tui.select": "In any list",
    "app.session": "In /resume",
    "app.tree": "In /tree",
    "app.models": "In /scoped-models",
}
# For the ids that neither have an action nor read well as words.
MEANINGS = {
    "app.thinking.save": "In /thinking, save the level as the default",
    "app.session.deleteNoninvasive": "Delete, if the search is empty",
    "tui.input.tab": "Complete. In /resume, switch between folders",
    "tui.input.copy": "Copy the selection",
    "tui.editor.jumpForward": "Jump forward to a character",
    "tui.editor.jumpBackward": "Jump back to a character",
    "tui.editor.yank": "Put back deleted text",
    "tui.editor.yankPop": "Swap it for older deleted text",
}


class Hotkey(NamedTuple):
    keys: str
    meaning: str
    id: str = ""


def hotkeys(services: Services, keymap: Keymap) -> dict[str, list[Hotkey]]:
    """By heading."""
    actions = {action.key: action.description for action in services.agent.actions.all() if action.key}
    first, *others = HEADINGS.values()
    groups: dict[str, list[Hotkey]] = {heading: [] for heading in (first, "From extensions", *others)}
    groups["From extensions"] += [Hotkey(each.key, each.description) for each in services.shortcuts.values()]
    for group, names in GROUPS.items():
        for name in names:
            key = f"{group}.{name}"
            meaning = actions.get(key) or MEANINGS.get(key) or re.sub(r"\.|(?=[A-Z])", " ", name).capitalize()
            groups[first if key in actions else HEADINGS[group]].append(
                Hotkey(", ".join(keymap.bindings[key]), meaning, key)
            )
    return {heading: keys for heading, keys in groups.items() if keys}
