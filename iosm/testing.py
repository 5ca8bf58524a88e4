"""The test kit: a real live session and screen, with a scripted model and an emulated terminal."""

import tempfile
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Any, TypeVar

import anyio

from iosm.agent import events
from iosm.agent.base.errors import UserError
from iosm.agent.base.files import update_json
from iosm.agent.base.messages import ToolResultMessage
from iosm.agent.options import Options
from iosm.agent.project import Project
from iosm.agent.providers.model import Model, Price, Request
from iosm.agent.providers.scripted import Script, Step
from iosm.agent.run.submit import submit
from iosm.agent.startup import open_project
from iosm.api.client import Client
from iosm.api.extension import ExtensionAPI
from iosm.api.scope import Failed, Scope
from iosm.engine import Screen, Widget, text_width
from iosm.engine.testing import VirtualTerminal
from iosm.host.hub import Hub
from iosm.host.live import LiveSession
from iosm.host.loader import Setup
from iosm.modes.tui.console import Console
from iosm.modes.tui.pane import Pane
from iosm.modes.tui.shell import Shell
from iosm.modes.tui.workbench import open_workbench
from iosm.widgets.picker import Picker

__all__ = ["Harness", "Step", "VirtualTerminal", "launch"]

T = TypeVar("T")
Place = tuple[int, int] | str

DEADLINE_SECONDS = 60  # against a hang
MODELS = (
    Model("scripted-1", "scripted", input=("text", "image"), cost=Price(3, 15)),
    Model("scripted-2", "scripted", reasoning=True, cost=Price(3, 15)),
)
USUAL_OPTIONS: dict[str, Any] = {
    "model": MODELS[0].reference,
    "no_extensions": True,
    "approve": True,
    "offline": True,
}


class EmulatedConsole(Console):
    draws_by_itself = False

    def __init__(self, size: tuple[int, int]) -> None:
        super().__init__()
        self.size = size

    def make_screen(self, root: Widget) -> Screen:
        self.emulator = VirtualTerminal(root, *self.size)
        return self.emulator.screen


class Harness:
    """Drives a live session as a user would, and shows what came of it.

    The screen's clock moves only through `terminal.advance`, and by a second in `choose`.
    """

    def __init__(self, live: LiveSession, script: Script, shell: Shell | None, heard: list[events.AgentEvent]) -> None:
        self._live = live
        self._agent = live.agent
        self._script = script
        live.attach(Client())  # with no screen, notices wait for a first client
        self.events = heard  # every event so far
        self._shell = shell
        scope = Scope("test", Path(__file__), live.agent)
        scope.activate()
        self.api = ExtensionAPI(live.services, scope)  # the API of an extension of the test's own
        self.ctx = self.api.ctx  # that extension's context

    @property
    def _pane(self) -> Pane | None:
        """The one in front, which is where the user's input goes."""
        if self._shell is None:
            return None
        return self._shell.front

    async def _start(self) -> None:
        if self._pane is None:
            await self._live.begin()
            return
        await self._live.load()
        await self._live.choose_model()
        self._pane.show_session()
        self._pane.start()
        await self.settle()

    @property
    def terminal(self) -> VirtualTerminal:
        """The emulator, with its `type`, `press`, `paste`, `resize`, `advance` and `cell`."""
        assert self._shell, "launched with no screen"
        console = self._shell.display.console
        assert isinstance(console, EmulatedConsole)
        return console.emulator

    @property
    def text(self) -> str:
        """What the screen shows now."""
        self.terminal.draw()
        return self.terminal.text

    @property
    def requests(self) -> list[Request]:
        """What the model was sent."""
        return self._script.requests

    @property
    def notices(self) -> list[str]:
        """Notices, warnings and errors, those of failed extensions included."""
        told = [event for event in self.events if isinstance(event, events.NOTICES)]
        return [events.notice_text(event) for event in told]

    @property
    def statuses(self) -> dict[str, str]:
        """The text of each status in the footer, by its key."""
        return {key: text for key, (text, _) in self._live.clients.statuses.items()}

    @property
    def results(self) -> list[ToolResultMessage]:
        """The tool results on this branch."""
        messages = self._agent.session.messages()
        return [message for message in messages if isinstance(message, ToolResultMessage)]

    @property
    def has_quit(self) -> bool:
        """Whether anything has asked iosm to exit."""
        return events.QuitRequested() in self.events

    def script(self, *steps: Step | str) -> None:
        """Add the model's next replies. With none left it says "Done."."""
        self._script.steps += steps

    async def send(self, text: str, *, wait: bool = True) -> None:
        """Enter a message or a command, and `settle`. With no screen, a command runs to its end."""
        if self._shell:
            editor = self._shell.view.front.chat.editor
            editor.text = text
            editor.submit()
        else:
            try:
                await submit(self._agent, text)
            except Failed:  # it has been reported
                pass
            except UserError as error:
                self._agent.notify(str(error), "error")
        if wait:
            await self.settle()
        else:
            await anyio.lowlevel.checkpoint()

    async def call(self, tool: str, /, **arguments: Any) -> ToolResultMessage:
        """Have the model call a tool, and return the result. It must not stop at a dialog."""
        before = len(self.events)
        self.script(Step(calls=[(tool, arguments)]))
        await self.send(f"Call {tool}.")
        for event in self.events[before:]:
            if isinstance(event, events.MessageEnd) and isinstance(event.message, ToolResultMessage):
                return event.message
        raise AssertionError(f"{tool} gave no result\n{self._describe()}")

    async def settle(self) -> None:
        """Wait until the agent and every command have finished, or an overlay waits for a key."""
        for _ in range(3):  # what has just ended may have set something else going
            await anyio.sleep(0.001)
            await self.until(self._is_at_rest)

    async def press(self, *keys: str) -> None:
        """Press keys such as `ctrl+o`, and `settle`."""
        self.terminal.press(*keys)
        await self.settle()

    async def click(self, target: Place) -> None:
        """Click a cell, given as (column, row) or as text that the screen shows, and `settle`."""
        self.terminal.click(*await self._cell_of(target))
        await self.settle()

    async def drag(self, start: Place, *path: Place) -> None:
        """Press the left button at `start`, move through `path`, let go, and `settle`."""
        self.terminal.drag(*[await self._cell_of(each) for each in (start, *path)])
        await self.settle()

    async def choose(self, label: str) -> None:
        """Wait for a list with an option that starts with `label`, pick it, and `settle`."""
        picker, index = await self.until(lambda: self._offered(label), f"an option {label!r}")
        self.terminal.advance(1)  # a dialog that opened unasked takes keys only after a pause
        for _ in picker.shown:
            if picker.current is not picker.shown[index]:
                self.terminal.press("down")
        await self.press("enter")

    async def see(self, text: str) -> None:
        """Wait until the screen shows the text."""
        await self.until(lambda: text in self.text, repr(text))

    async def until(self, condition: Callable[[], T | None], what: str = "the condition") -> T:
        """Wait for a true result, and return it."""
        with anyio.move_on_after(DEADLINE_SECONDS):
            while True:
                result = condition()
                if result:
                    return result
                await anyio.sleep(0.005)
        raise AssertionError(f"Waited in vain for {what}\n{self._describe()}")

    async def _cell_of(self, place: Place) -> tuple[int, int]:
        """The cell itself, or the first cell of some text."""
        if not isinstance(place, str):
            self.terminal.draw()
            return place
        await self.see(place)
        lines = self.text.splitlines()
        row = next(at for at, line in enumerate(lines) if place in line)
        return text_width(lines[row].partition(place)[0]), row

    def _check_setups(self) -> None:
        failures = [each for each in self.events if isinstance(each, events.ExtensionError) and each.event == "setup"]
        if failures:
            raise AssertionError("\n".join(failure.error for failure in failures))

    def _is_at_rest(self) -> bool:
        if self._pane is None:
            return not self._agent.runner.busy
        stack = self._pane.display.screen.stack
        if stack.focused is not stack.base:
            return True
        # A command may be waiting for a pane that the keys have left.
        in_command = self._pane.errands.unfinished and not stack.has_open_input()
        return not (self._pane.agent.runner.busy or in_command)

    def _offered(self, label: str) -> tuple[Picker[Any], int] | None:
        """The list in focus and the option's place in it. An exact match beats a longer one."""
        picker = self.terminal.screen.stack.focused.widget
        if not isinstance(picker, Picker):
            return None
        matches = {}
        for index, choice in enumerate(picker.shown):
            text = "".join(span.text for span in choice.spans).strip()
            if choice.enabled and text.startswith(label):
                matches[index] = text
        if not matches:
            return None
        return picker, min(matches, key=lambda index: matches[index] != label)

    def _describe(self) -> str:
        if self._pane:
            return self.text
        return "\n".join(self.notices)


@asynccontextmanager
async def launch(
    *extensions: str | Path | Setup,
    script: Sequence[Step | str] = (),
    cwd: Path | None = None,
    agent_dir: Path | None = None,
    settings: Mapping[str, object] | None = None,
    screen: bool = True,
    size: tuple[int, int] = (100, 30),
    strict: bool = False,
    **options: Any,
) -> AsyncIterator[Harness]:
    """Start iosm with only these extensions: names, paths or `setup` functions.

    Folders that are not given are temporary, and `settings` are added to the user's file.
    `options` are the command line's flags in snake case, with those that extensions add under
    `flags`. The project is trusted unless `approve` is False. With `strict`, an extension that
    fails to load raises `AssertionError`, where a user would only be told.
    """
    model = Script(script)
    named = [str(each) for each in extensions if not callable(each)]
    setups = [each for each in extensions if callable(each)]
    with tempfile.TemporaryDirectory(prefix="iosm-test-") as scratch:
        cwd = cwd or Path(scratch, "project")
        agent_dir = agent_dir or Path(scratch, "agent")
        for folder in (cwd, agent_dir):
            folder.mkdir(parents=True, exist_ok=True)
        if settings:
            update_json(agent_dir / "settings.json", lambda saved: saved.update(settings))
        chosen = Options(cwd=cwd, agent_dir=agent_dir, extensions=named, **USUAL_OPTIONS | options)
        hub = Hub()
        heard: list[events.AgentEvent] = []

        @asynccontextmanager
        async def open_session(options: Options, project: Project) -> AsyncIterator[LiveSession]:
            async with hub.open(options, setups, project=project) as live:
                live.agent.catalog.register(model.provider(*MODELS))
                if options is chosen:  # before its pane, which would take the first notices alone
                    live.agent.listeners.add(heard.append)
                yield live

        async with AsyncExitStack() as opened:
            shell = None
            if screen:
                shell = await opened.enter_async_context(open_workbench(EmulatedConsole(size), open_session))
                live = (await shell.open(chosen, open_project(chosen))).live
            else:
                live = await opened.enter_async_context(open_session(chosen, open_project(chosen)))
            harness = Harness(live, model, shell, heard)
            await harness._start()
            if strict:
                harness._check_setups()
            yield harness
