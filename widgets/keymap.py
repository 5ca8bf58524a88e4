"""Which keys run which action: the defaults, and keybindings.json over them."""

from collections.abc import Mapping
from itertools import chain

from iosm.engine.input import Event, Key, key_id

# Each action has a key that reaches it in plain tmux, and hints show the first.
GROUPS: dict[str, dict[str, str]] = {
    "app": {
        "interrupt": "escape",
        "clear": "ctrl+c",
        "exit": "ctrl+d",
        "suspend": "ctrl+z",
        "editor.external": "ctrl+g",
        "clipboard.pasteImage": "ctrl+v",
        "tools.expand": "ctrl+o",
        "model.select": "ctrl+l",
        "model.cycleForward": "ctrl+p",
        "model.cycleBackward": "alt+p ctrl+shift+p",
        "thinking.cycle": "shift+tab",
        "thinking.toggle": "ctrl+t",
        "thinking.save": "ctrl+s",
        "message.copy": "ctrl+x",
        "message.copyCode": "alt+x",
        "message.followUp": "alt+enter ctrl+q",
        "message.dequeue": "alt+up",
        "mouse.toggle": "alt+m",
        "meter.toggle": "f12",
    },
    "app.session": {
        "new": "",
        "tree": "",
        "fork": "",
        "resume": "",
        "togglePath": "ctrl+p",
        "toggleSort": "ctrl+s",
        "toggleNamedFilter": "ctrl+n",
        "rename": "ctrl+r",
        "delete": "ctrl+d",
        "deleteNoninvasive": "ctrl+backspace",
    },
    "app.tree": {
        "foldOrUp": "ctrl+left alt+left",
        "unfoldOrDown": "ctrl+right alt+right",
        "editLabel": "shift+l",
        "toggleLabelTimestamp": "shift+t",
        "filter.default": "ctrl+d",
        "filter.noTools": "ctrl+t",
        "filter.userOnly": "ctrl+u",
        "filter.labeledOnly": "ctrl+l",
        "filter.all": "ctrl+a",
        "filter.cycleForward": "ctrl+o",
        "filter.cycleBackward": "alt+o ctrl+shift+o",
    },
    "app.models": {
        "save": "ctrl+s",
        "enableAll": "ctrl+a",
        "clearAll": "ctrl+x",
        "toggleProvider": "ctrl+p",
        "reorderUp": "alt+up",
        "reorderDown": "alt+down",
    },
    "tui.input": {
        "submit": "enter",
        "newLine": "ctrl+j shift+enter",
        "tab": "tab",
        "copy": "ctrl+c",
    },
    "tui.editor": {
        "cursorUp": "up",
        "cursorDown": "down",
        "cursorLeft": "left ctrl+b",
        "cursorRight": "right ctrl+f",
        "cursorWordLeft": "alt+b ctrl+left alt+left",
        "cursorWordRight": "alt+f ctrl+right alt+right",
        "cursorLineStart": "home ctrl+a",
        "cursorLineEnd": "end ctrl+e",
        "jumpForward": "ctrl+]",
        "jumpBackward": "ctrl+alt+]",
        "pageUp": "pageup",
        "pageDown": "pagedown",
        "deleteCharBackward": "backspace shift+backspace",
        "deleteCharForward": "delete ctrl+d",
        "deleteWordBackward": "ctrl+w alt+backspace",
        "deleteWordForward": "alt+d alt+delete",
        "deleteToLineStart": "ctrl+u",
        "deleteToLineEnd": "ctrl+k",
        "yank": "ctrl+y",
        "yankPop": "alt+y",
        "undo": "ctrl+-",
        "redo": "alt+-",
        "expandPaste": "alt+e",
        "historyPrevious": "",
        "historyNext": "",
    },
    "tui.select": {
        "up": "up",
        "down": "down",
        "pageUp": "pageup",
        "pageDown": "pagedown",
        "confirm": "enter",
        "cancel": "escape ctrl+c",
    },
    "tui.altScreen": {
        "pageUp": "pageup",
        "pageDown": "pagedown",
        "halfPageUp": "",
        "halfPageDown": "",
        "lineUp": "",
        "lineDown": "",
        "top": "ctrl+home",
        "bottom": "ctrl+end",
        "previousPrompt": "ctrl+up",
        "nextPrompt": "ctrl+down",
        "search": "ctrl+s ctrl+shift+f",
        "searchNext": "enter ctrl+g",
        "searchPrevious": "ctrl+r shift+enter",
        "searchClose": "escape ctrl+c",
    },
}

# Default keys that a keybindings.json may have put to another use before they were defaults.
YIELDING = {"app.message.followUp": "ctrl+q"}


def _defaults() -> dict[str, tuple[str, ...]]:
    defaults = {}
    for group, actions in GROUPS.items():
        for name, keys in actions.items():
            defaults[f"{group}.{name}"] = tuple(keys.split())
    return defaults


def _old_ids() -> dict[str, str]:
    """The ids from before they had a namespace, each with the id that it has now."""
    ids = {
        "cycleThinkingLevel": "app.thinking.cycle",
        "cycleModelForward": "app.model.cycleForward",
        "cycleModelBackward": "app.model.cycleBackward",
        "selectModel": "app.model.select",
        "expandTools": "app.tools.expand",
        "toggleThinking": "app.thinking.toggle",
        "externalEditor": "app.editor.external",
        "followUp": "app.message.followUp",
        "dequeue": "app.message.dequeue",
        "pasteImage": "app.clipboard.pasteImage",
        "newSession": "app.session.new",
        "tree": "app.session.tree",
        "fork": "app.session.fork",
        "resume": "app.session.resume",
        "toggleSessionNamedFilter": "app.session.toggleNamedFilter",
        "toggleSessionPath": "app.session.togglePath",
        "toggleSessionSort": "app.session.toggleSort",
        "renameSession": "app.session.rename",
        "deleteSession": "app.session.delete",
        "deleteSessionNoninvasive": "app.session.deleteNoninvasive",
        "treeFoldOrUp": "app.tree.foldOrUp",
        "treeUnfoldOrDown": "app.tree.unfoldOrDown",
        "treeEditLabel": "app.tree.editLabel",
        "treeToggleLabelTimestamp": "app.tree.toggleLabelTimestamp",
    }
    for group in ("tui.input", "tui.editor"):
        for name in GROUPS[group]:
            ids[name] = f"{group}.{name}"
    for name in GROUPS["tui.select"]:
        ids[f"select{name[0].upper()}{name[1:]}"] = f"tui.select.{name}"
    for name in ("interrupt", "clear", "exit", "suspend"):
        ids[name] = f"app.{name}"
    return ids


DEFAULTS = _defaults()
OLD_IDS = _old_ids()


class Keymap:
    """The keys of each action, by its id."""

    def __init__(self) -> None:
        self.bindings = dict(DEFAULTS)
        self.chosen_keys: set[str] = set()  # those that keybindings.json names

    def rebind(self, saved: Mapping[str, object]) -> list[str]:
        """Start again from the defaults and apply `saved`. Returns the problems with it."""
        chosen: dict[str, tuple[str, ...]] = {}
        problems = []
        for action, value in saved.items():
            if OLD_IDS.get(action, action) not in DEFAULTS:
                problems.append(_unknown_action(action))
                continue
            try:
                chosen[OLD_IDS.get(action, action)] = _parse_keys(value)
            except ValueError as error:
                problems.append(f"{action}: {error}")
        self.bindings = dict(DEFAULTS)
        self.chosen_keys = {key for keys in chosen.values() for key in keys}
        for action, yielding in YIELDING.items():
            if yielding in self.chosen_keys:
                self.bindings[action] = tuple(key for key in DEFAULTS[action] if key != yielding)
        self.bindings.update(chosen)
        return problems

    def matches(self, event: Event, action: str) -> bool:
        """Whether the event is a press of one of the action's keys."""
        if not isinstance(event, Key) or event.action == "release":
            return False
        return event.id in self.bindings.get(action, ())

    def binds(self, event: Event) -> bool:
        """Whether the event is a key that any action has. Typing is not, and is spared every search."""
        return isinstance(event, Key) and event.id in chain.from_iterable(self.bindings.values())

    def action(self, event: Event, group: str) -> str | None:
        """The name, within a group such as `tui.select`, of the action that the key runs."""
        if not self.binds(event):
            return None
        for name in GROUPS[group]:
            if self.matches(event, f"{group}.{name}"):
                return name
        return None

    def hint(self, action: str) -> str:
        """The key to mention for an action."""
        keys = self.bindings.get(action)
        if not keys:
            return "(unbound)"
        return keys[0].replace("escape", "esc")


def _unknown_action(action: str) -> str:
    from difflib import get_close_matches

    meant = get_close_matches(action, [*DEFAULTS, *OLD_IDS], n=1, cutoff=0.8)
    if meant:
        return f"{action} is not an action. Did you mean {OLD_IDS.get(meant[0], meant[0])}?"
    if action.startswith(("app.", "tui.")):  # perhaps a newer pi's, in a file that the two share
        return f"{action} is not an action here, so it is left for pi. /hotkeys lists iosm's."
    return f"{action} is not an action. /hotkeys lists them."


def _parse_keys(value: object) -> tuple[str, ...]:
    if isinstance(value, str):
        value = [value]
    if not isinstance(value, list) or not all(isinstance(key, str) for key in value):
        raise ValueError("give a key or a list of keys")
    return tuple(map(key_id, value))
