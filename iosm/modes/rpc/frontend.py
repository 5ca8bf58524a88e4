"""Dialogs and decorations, as requests to the client."""

import uuid
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import anyio

from iosm.api.frontend import Frontend, Placement, Question, StatusLevel

if TYPE_CHECKING:
    from iosm.engine import Widget


class RpcFrontend(Frontend):
    has_ui = True

    def __init__(self, send: Callable[[dict[str, Any]], None]) -> None:
        super().__init__()
        self._send = send
        self._open: dict[str, tuple[anyio.Event, dict[str, Any]]] = {}

    def request(self, method: str, **fields: object) -> str:
        given = {key: value for key, value in fields.items() if value is not None}
        self._send({"type": "extension_ui_request", "id": (made := str(uuid.uuid4())), "method": method, **given})
        return made

    def respond(self, response: dict[str, Any]) -> None:
        """An answer to a dialog that has timed out is dropped."""
        if waiting := self._open.get(str(response.get("id"))):
            waiting[1].update(response)
            waiting[0].set()

    def disconnect(self) -> None:
        """No more answers can come."""
        self.has_ui = False
        for answered, _ in self._open.values():
            answered.set()

    async def ask(self, question: Question) -> Any:
        if not self.has_ui:
            return None
        asked, answered, response = self._put(question), anyio.Event(), dict[str, Any]()
        self._open[asked] = answered, response
        try:
            await answered.wait()
        finally:
            del self._open[asked]
        value = response.get("value")
        if response.get("cancelled"):
            return None
        if question.method == "confirm":
            return response.get("confirmed") is True
        if question.method == "select":
            return question.options.index(value) if value in question.options else None
        return value if isinstance(value, str) else None

    def _put(self, question: Question) -> str:
        message = question.message if isinstance(question.message, str) else "".join(s.text for s in question.message)
        extras: dict[str, dict[str, object]] = {
            "select": {
                "options": question.options,
                "title": f"{question.title}\n\n{message}".rstrip(),
                "selected": question.selected or None,
            },
            "confirm": {"message": message},
            "input": {"placeholder": question.placeholder},
            "editor": {"prefill": question.text},
        }
        timeout = question.timeout and round(question.timeout * 1000)
        return self.request(question.method, **{"title": question.title, "timeout": timeout} | extras[question.method])

    def set_status(self, key: str, text: str | None, level: StatusLevel) -> None:
        before = self.statuses.get(key)
        super().set_status(key, text, level)
        if self.statuses.get(key) != before:
            self.request("setStatus", statusKey=key, statusText=text or None)

    def set_widget(self, key: str, widget: "Widget | Sequence[str] | None", placement: Placement) -> None:
        if widget is None or isinstance(widget, Sequence):
            self.request("setWidget", widgetKey=key, widgetLines=widget, widgetPlacement=placement)

    def set_editor_text(self, text: str) -> None:
        self.request("set_editor_text", text=text)

    def set_title(self, title: str | None) -> None:
        self.request("setTitle", title=title or "iosm")
