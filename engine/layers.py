"""The stack of overlays: their order, and which has the keyboard."""

import math
from collections.abc import Callable

from iosm.engine.geometry import Rect
from iosm.engine.input import Focus
from iosm.engine.placement import FULL_SCREEN, OverlayOptions
from iosm.engine.surface import Surface
from iosm.engine.widget import Frame, Guard, Widget


class Overlay:
    """A widget's layer, and the handle to it."""

    def __init__(self, stack: "Stack", widget: Widget, options: OverlayOptions, *, dialog: bool = False) -> None:
        self.widget = widget
        self.options = options
        self.dialog = dialog
        self.rect = Rect(0, 0, 0, 0)  # as last drawn
        self.surface = Surface(0, 0)
        self.frame = Frame()
        self.due = -math.inf  # when it next needs painting
        self.on_dismiss: Callable[[], None] = self.hide  # how the user closes a widget that no longer answers
        self.on_removed: Callable[[], None] = lambda: None
        self.previous_focus: Overlay | None = None
        self._stack = stack
        self._hidden = False

    def invalidate(self) -> None:
        self.due = -math.inf
        self._stack.on_change()

    def set_options(self, options: OverlayOptions) -> None:
        """Move or resize it."""
        self.options = options
        self.invalidate()

    def hide(self) -> None:
        """Remove it for good."""
        if self in self._stack.created:
            self._stack.created.remove(self)
            self._stack.painted.remove(self)
            self._stack.give_up_focus(self)
            self.previous_focus = None
            self.on_removed()

    def set_hidden(self, hidden: bool) -> None:
        """Stop or resume drawing it, keeping its state."""
        if hidden != self._hidden and self in self._stack.created:
            self._hidden = hidden
            self.invalidate()
            if hidden:
                self._stack.give_up_focus(self)
            elif not self.options.non_capturing:
                self.focus()

    def is_hidden(self) -> bool:
        return self._hidden

    def is_visible(self) -> bool:
        """Not removed, not hidden, and allowed by its `visible` option."""
        if self._hidden or self not in self._stack.created:
            return False
        if self.options.visible and not self.widget.failure:
            with self._stack.guard.calling(self.widget):
                return bool(self.options.visible(*self._stack.size))
        return True

    def focus(self) -> None:
        """Give it the keyboard and bring it to the front."""
        if self.is_visible():
            self._stack.painted.remove(self)
            self._stack.painted.append(self)
            self._stack.set_focus(self)

    def unfocus(self) -> None:
        if self.is_focused():
            newest = self._stack.newest_capturing()
            self._stack.set_focus(self._stack.previous_of(self) if newest in (self, None) else newest)

    def is_focused(self) -> bool:
        return self._stack.focused is self


class Stack:
    """`created` decides where focus falls back, and `painted` what is in front. Dialogs come before both."""

    def __init__(self, root: Widget, size: tuple[int, int], on_change: Callable[[], None]) -> None:
        self.size = size
        self.guard = Guard()
        self.on_change = on_change
        self.base = Overlay(self, root, FULL_SCREEN)
        self.created: list[Overlay] = []
        self.painted: list[Overlay] = []
        self.focused = self._under_dialogs = self.base
        root.focused = True

    def add(self, widget: Widget, options: OverlayOptions, *, dialog: bool) -> Overlay:
        overlay = Overlay(self, widget, options, dialog=dialog)
        overlay.previous_focus = self._under_dialogs
        self.created.append(overlay)
        self.painted.append(overlay)
        if not options.non_capturing:
            overlay.focus()
        self.on_change()
        return overlay

    def showing(self) -> list[Overlay]:
        """Back to front, from the base."""
        visible = [overlay for overlay in self.painted if overlay.is_visible()]
        return [self.base, *sorted(visible, key=lambda overlay: overlay.dialog)]

    def newest_capturing(self) -> Overlay | None:
        capturing = (each for each in reversed(self.created) if not each.options.non_capturing and not each.dialog)
        return next((overlay for overlay in capturing if overlay.is_visible()), None)

    def previous_of(self, overlay: Overlay) -> Overlay:
        previous = overlay.previous_focus
        return previous if previous and previous.is_visible() else self.base

    def give_up_focus(self, overlay: Overlay) -> None:
        had_it = overlay is self._under_dialogs
        self.set_focus((self.newest_capturing() or self.previous_of(overlay)) if had_it else self._under_dialogs)

    def set_focus(self, target: Overlay) -> None:
        """While a dialog shows it keeps the keyboard, and `target` gets it afterwards."""
        if not target.dialog:
            self._under_dialogs = target
        front = self.showing()[-1]
        old, self.focused = self.focused, front if front.dialog else self._under_dialogs
        if old is not self.focused:
            old.widget.focused, self.focused.widget.focused = False, True
            for overlay, gained in ((old, False), (self.focused, True)):
                if overlay.is_focused() == gained:  # the first to be told may have moved the focus again
                    self.guard.handle(overlay.widget, Focus(gained))
                overlay.invalidate()
        self.on_change()
