"""The completion list: when it opens, what its keys do, and how it looks."""

import os
import re

from iosm.engine.surface import Surface
from iosm.engine.text import Span, text_width
from iosm.widgets.chrome import choice_row, scrolled_to
from iosm.widgets.editor.buffer import Buffer
from iosm.widgets.editor.completion import Completer, Offers
from iosm.widgets.editor.document import Document
from iosm.widgets.theme import Theme

REST_OF_NAME = re.compile(r"[\w:-]*")


class Menu:
    def __init__(self, buffer: Buffer) -> None:
        self.completer: Completer | None = None
        self._buffer = buffer
        self._offers: Offers | None = None
        self._document: Document | None = None  # what the offers are for
        self._selected = self._top = 0
        self._chosen = False  # the user has moved the selection
        self._paths = False  # Tab opened the list
        self._tab_waits = False  # and is yet to be answered

    @property
    def offers(self) -> Offers | None:
        """None while the list is closed, as it is after any change that it did not follow."""
        offers = self._offers if self._document is self._buffer.document else None
        return offers if offers and (offers.suggestions or offers.pending) else None

    def rows(self, limit: int) -> int:
        offers = self.offers
        return min(limit, len(offers.suggestions) or offers.kind == "file") if offers else 0

    def close(self) -> None:
        self._offers, self._paths, self._tab_waits = None, False, False

    def follow(self, *, was_open: bool) -> None:
        """Offer what fits the text that was just typed."""
        if not was_open and self.completer:
            self.completer.begin()
        document = self._buffer.document
        self._paths &= was_open and not document.text.endswith((" ", "\n"), 0, document.caret)
        self._chosen = self._tab_waits = False
        self._ask()

    def landed(self) -> None:
        if self._offers and self._document is self._buffer.document:
            self._ask()

    def step(self, by: int) -> None:
        if (offers := self.offers) and offers.suggestions:
            self._selected, self._chosen = (self._selected + by) % len(offers.suggestions), True

    def tab(self) -> None:
        if (offers := self.offers) and offers.suggestions:
            self._accept(offers)
        elif self.completer:
            self.completer.begin()
            self._paths, self._tab_waits, self._chosen = True, True, False
            self._ask()

    def enter(self) -> bool:
        """Take the selection, if Enter is meant for it. True if the text should be submitted too."""
        offers = self.offers
        if not offers or not offers.suggestions:
            return True
        whole = offers.typed == offers.suggestions[self._selected].value
        if whole or (not offers.typed and not self._chosen and offers.kind != "command"):
            return True
        final = offers.kind in ("command", "argument")
        self._accept(offers, final=final)
        return final

    def _ask(self) -> None:
        kept = self._offers.suggestions[self._selected] if self._offers and self._chosen else None
        self._document = self._buffer.document
        offers = self._offers = self.completer.offers(self._document, paths=self._paths) if self.completer else None
        self._chosen = bool(offers and kept in offers.suggestions)
        self._selected = offers.suggestions.index(kept) if offers and kept and self._chosen else 0
        if self._tab_waits and offers and not offers.pending:
            self._tab_waits = False
            self._extend(offers)

    def _extend(self, offers: Offers) -> None:
        """As a shell does: take the only match, or what all the paths share."""
        values = [each.value for each in offers.suggestions]
        shared = os.path.commonprefix(values)  # noqa: RUF071  (half a name is wanted)
        if len(values) == 1:
            self._accept(offers)
        elif offers.kind.endswith("path") and len(shared) > len(offers.typed):
            document = self._buffer.document
            self._buffer.change(document.replaced(offers.start, document.caret, offers.written(shared)))
            self._ask()

    def _accept(self, offers: Offers, *, final: bool = False) -> None:
        document, value = self._buffer.document, offers.suggestions[self._selected].value
        rest = REST_OF_NAME.match(document.text, document.caret) if offers.kind == "command" else None
        end = rest.end() if rest else document.caret
        folder = value.endswith("/")
        space = " " * (not (folder or final or offers.kind == "argument"))
        end += bool(space) and document.text.startswith(" ", end)
        self._buffer.change(document.replaced(offers.start, end, offers.written(value) + space))
        self.close()
        if offers.kind == "command" or (folder and offers.kind == "file"):
            self.follow(was_open=False)

    def paint(self, surface: Surface, theme: Theme) -> None:
        if not (offers := self.offers):
            return
        if not offers.suggestions:
            surface.line(2, 0, [theme.span("dim", "Looking for files…")])
            return
        count = len(offers.suggestions)
        self._top = scrolled_to(self._selected, self._top, surface.height, count)
        shown = offers.suggestions[self._top : self._top + surface.height]
        prefix = "/" * (offers.kind == "command")
        column = max((text_width(prefix + each.value) for each in shown), default=0)
        counter = f" {self._selected + 1}/{count}" if count > surface.height and surface.width > 30 else ""
        width = surface.width - len(counter)
        for y, each in enumerate(shown):
            label, selected = (Span(prefix + each.value),), self._top + y == self._selected
            choice_row(surface.view(0, y, width, 1), theme, label, each.description, column, selected=selected)
        surface.line(width, surface.height - 1, [theme.span("dim", counter)])
