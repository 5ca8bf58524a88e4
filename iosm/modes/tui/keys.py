"""Where input goes when no overlay has the keyboard."""

import math
from collections.abc import Callable
from contextlib import suppress

from iosm.agent.commands.actions import Action
from iosm.api.services import Services, Shortcut
from iosm.engine import Event, Key, Mouse
from iosm.engine.input import key_id
from iosm.modes.tui.composer import Composer
from iosm.modes.tui.display import Display
from iosm.modes.tui.errands import Errands
from iosm.widgets.chat import Chat
from iosm.widgets.editor.editor import Editor

# The keys of these also close the editor's list, leave its mode, or delete.
AFTER_THE_EDITOR = ("app.interrupt", "app.exit")
EVERYWHERE = ("app.suspend", "app.meter.toggle")  # over games and dialogs too


class Keys:
    """Offers each event to shortcuts, actions, the transcript and the editor, in that order."""

    def __init__(
        self,
        services: Services,
        chat: Chat,
        display: Display,
        composer: Composer,
        errands: Errands,
        run_action: Callable[[Action], None],
    ) -> None:
        self._actions = services.agent.actions
        self._shortcuts = services.shortcuts
        self._chat = chat
        self._display = display
        self._keymap = display.keymap
        self._guard = display.screen.stack.guard
        self._composer = composer
        self._errands = errands
        self._run_action = run_action
        self._last_name = ""
        self._last_time = -math.inf

    def is_second(self, name: str, within: float) -> bool:
        """Whether the same thing was done a moment ago, with no other key between."""
        now = self._display.screen.now()
        if self._last_name == name and now - self._last_time <= within:
            self._last_name = ""
            return True
        self._last_name = name
        self._last_time = now
        return False

    def is_bound(self, key: Key) -> bool:
        """Whether the user, iosm or an extension has given the key a meaning."""
        return self._keymap.binds(key) or self._shortcut_of(key) is not None

    def intercept(self, event: Event) -> Event | None:
        """Take the keys that work whatever has focus, and pass on all else."""
        wants_signals = self._display.screen.stack.focused.widget.keeps_interrupts
        if wants_signals and self._keymap.matches(event, "app.suspend"):
            return event
        if any(self._keymap.matches(event, name) for name in EVERYWHERE):
            action = self._action_of(event)
            if action:
                self._run_action(action)
                return None
        return event

    def handle(self, event: Event) -> bool:
        transcript = self._chat.transcript
        if isinstance(event, Mouse) or transcript.searching:
            return self._guard.handle(transcript, event)
        if self._keymap.matches(event, "tui.input.copy") and transcript.copy_selection():
            return True
        shortcut = self._shortcut_of(event)
        if shortcut:
            self._errands.spawn(shortcut.run)
            return True
        action = self._action_of(event)
        widgets_first = action is None or action.key in AFTER_THE_EDITOR
        if widgets_first and (self._guard.handle(transcript, event) or self._edit(event)):
            self._last_name = ""
            return True
        if action:
            self._run_action(action)
        return action is not None

    def _edit(self, event: Event) -> bool:
        if self._chat.editor.failure:  # a broken editor would leave no way to type /reload
            self._composer.use(Editor(self._display.theme, self._keymap))
        return self._guard.handle(self._chat.editor, event)

    def _action_of(self, event: Event) -> Action | None:
        if isinstance(event, Key) and self._keymap.binds(event):
            for action in self._actions.all():
                if action.key and event.id in self._keymap.bindings.get(action.key, ()):
                    return action
        return None

    def _shortcut_of(self, event: Event) -> Shortcut | None:
        if not isinstance(event, Key):
            return None
        found = None
        for shortcut in reversed(self._shortcuts.values()):
            with suppress(ValueError):  # one that is no key has been reported
                if key_id(shortcut.key) != event.id:
                    continue
                if not shortcut.yields:
                    return shortcut
                found = found or shortcut
        if event.id in self._keymap.chosen_keys:
            return None
        return found
