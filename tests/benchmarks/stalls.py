"""The longest time that each built-in command and tool holds the event loop, in a huge session and project.

Time is the CPU time of the loop's thread between two polls, so other load on the machine hardly counts.
It runs in a process of its own, which has loaded nothing yet, and is set up as the command sets itself up.
"""

import asyncio
import gc
import json
import os
import selectors
import subprocess
import sys
import tempfile
import time
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

import anyio
from benchmarks.checkpoints import make_repository

from iosm.agent.base.pacing import freeze_from_now_on
from iosm.cli.event_loop import YOUNG_OBJECTS
from iosm.engine.clock import FRAME_SECONDS
from iosm.engine.testing import key_bytes
from iosm.packs import importer
from iosm.testing import EmulatedConsole, Step, launch
from support.children import define
from support.long_sessions import ANSWER, write_long_session
from support.model_server import ModelServer, Scripted

ENTRIES = 50_000
FILES = 100_000
FULL_WINDOW_ENTRIES = 10_000  # never compacted, they are most of a million tokens
LIMIT_MS = 50
SIZE = (120, 40)
PATIENCE_SECONDS = 600
MODULE = "package0/module0.py"
TOOL_CALLS = {
    "write": {"path": "notes.txt", "content": "one\n" * 2000},
    "read": {"path": MODULE},
    "edit": {"path": MODULE, "edits": [{"oldText": "value = 0\n" * 10, "newText": "value = 1\n"}]},
    "bash": {"command": "git ls-files"},
    "grep": {"pattern": "value = 99"},
    "find": {"pattern": "*.py"},
    "ls": {},
    "jobs": {"action": "start", "command": "git ls-files"},
    "todo": {"action": "add", "text": "Measure"},
    "question": {"question": "Which?", "options": [{"label": "This"}, {"label": "That"}]},
    "subagent": {"agent": "helper", "task": "Look around"},
    "web_fetch": {"url": "{server}/page"},
}
# What is typed after a command, and then the keys for the dialogs that it opens. Any other is run bare, and closed.
COMMANDS = {
    "name": (" A long one", []),
    "btw": (" What was that?", []),
    "term": (" git ls-files", []),
    "doom": ("", ["w"] * 30 + ["q"]),
    "doom-overlay": ("", ["w", "q"]),
    "tree": ("", ["ctrl+a", "q", "z", "escape", "left", "right", "up", "up", "up", "up", "enter", "enter"]),
    "fork": ("", ["q", "z", "escape", "up", "enter", "enter"]),
}
LAST = ["compact", "tree", "clone", "fork", "new", "tab", "split", "close"]  # they leave that session, or less of it
WIRES = ("openai-completions", "openai-responses", "anthropic-messages", "google-generative-ai")


class TimedSelector(selectors.DefaultSelector):
    """Keeps the longest stretch of this thread's CPU time between two polls."""

    longest = 0.0
    _woke = None

    def select(self, timeout=None):
        if self._woke is not None:
            self.longest = max(self.longest, time.thread_time() - self._woke)
        ready = super().select(timeout)
        self._woke = time.thread_time()
        return ready


class User:
    """Types at the screen, and draws its frames. No terminal is emulated, as that would be most of the time."""

    def __init__(self, app, selector, server):
        self.app = app
        self.server = server
        self.screen = app.terminal.screen
        self.selector = selector
        self.rows = {}

    async def draw_frames(self):
        while True:
            await anyio.sleep(FRAME_SECONDS)
            self.app.terminal.time += FRAME_SECONDS
            if self.screen.due() <= self.screen.now():
                self.screen.render()

    async def settle(self):
        """Wait for the work to end or a dialog to open, and for what carries on in the background."""
        with anyio.fail_after(PATIENCE_SECONDS):
            quiet = 0
            while quiet < 3:
                before = time.thread_time()
                await anyio.sleep(0.05)
                is_playing = self.screen._moving
                is_quiet = self.app._is_at_rest() and (is_playing or time.thread_time() - before < 0.005)
                quiet = quiet + 1 if is_quiet else 0

    async def press(self, *keys):
        for key in keys:
            self.app.terminal.time += 1  # a dialog that opened unasked takes keys only after a pause
            self.screen.feed(key_bytes(key))
            await self.settle()

    async def command(self, name):
        text, keys = COMMANDS.get(name, ("", []))
        await self.app.send(f"/{name}{text}", wait=False)
        await self.settle()
        await self.press(*keys)
        for _ in range(5):
            if self.screen.stack.focused is not self.screen.stack.base:
                await self.press("f6" if name == "term" else "escape")
        assert self.screen.stack.focused is self.screen.stack.base, f"/{name} did not close"

    async def call(self, tool):
        arguments = json.loads(json.dumps(TOOL_CALLS[tool]).replace("{server}", self.server.url))
        self.app.script(Step(calls=[(tool, arguments)]))
        await self.say(f"Call {tool}.")
        if self.screen.stack.focused is not self.screen.stack.base:  # a question, or an approval
            await self.press("enter")
        result = next(event.result for event in reversed(self.app.events) if hasattr(event, "is_error"))
        assert not result.is_error, result

    async def set_offline(self, offline):
        """For the extensions alone. The catalog stays offline, and so asks no vendor for its models."""
        agent = self.app._agent
        agent.options = replace(agent.options, offline=offline)
        await self.say("/reload")

    async def say(self, text):
        await self.app.send(text, wait=False)
        await self.settle()

    @asynccontextmanager
    async def measuring(self, name):
        await anyio.sleep(0.001)
        self.selector.longest = 0.0
        began = time.thread_time()
        yield
        await anyio.sleep(0.001)
        self.rows[name] = self.selector.longest * 1000
        mark = "  over" if self.rows[name] > LIMIT_MS else ""
        print(f"{name:<38}{self.rows[name]:>12.0f}{(time.thread_time() - began) * 1000:>12.0f}{mark}")


async def use_everything(user, session):
    app = user.app
    await user.settle()
    async with user.measuring("the first reply with code"):  # it loads the parser, a lexer and wcwidth
        app.script(f"日本語 🎮 {ANSWER}")
        await user.say("Hello.")
    async with user.measuring("/resume of that session"):
        await user.say(f"/resume {session}")
    assert len(app.ctx.session.entries) >= ENTRIES
    async with user.measuring("a message and its reply"):
        await user.say("Hello.")
    async with user.measuring("!command"):
        await user.say("!git ls-files")
    for tool in TOOL_CALLS:
        if tool == "web_fetch":
            await user.set_offline(False)
        app.api.set_active_tools([*{*app.api.get_active_tools(), tool}])
        async with user.measuring(f"the {tool} tool"):
            await user.call(tool)
    left_out = {*app.api.get_active_tools()} - {*TOOL_CALLS}
    assert not left_out, f"these tools are not measured: {left_out}"
    await user.set_offline(True)
    names = [command.name for command in app.ctx.actions.commands()]
    for name in [*sorted(set(names) - {*LAST, "quit"}), *LAST]:
        if name not in LAST[LAST.index("new") + 1 :]:
            assert len(app.ctx.session.branch()) > ENTRIES * 0.99, f"the session is short before /{name}"
        path_before = app.ctx.session.path
        async with user.measuring(f"/{name}"):
            await user.command(name)
        if name in ("clone", "fork"):
            assert app.ctx.session.path != path_before, f"/{name} did nothing"
        if name == "plan":
            await user.command(name)  # off again


async def compact_all_at_once(user, session):
    """No model's window holds such a session, so this is the worst case."""
    for command in (f"resume {session}", "context", "compact"):
        async with user.measuring(f"/{command.split()[0]}, never compacted"):
            await user.command(command)
    assert len(user.app.ctx.context_messages()) < 1000


async def fill_the_window(user, session):
    """The request is built for each wire, and the server refuses it."""
    for wire in WIRES:
        await user.say(f"/resume {session}")
        await user.say(f"/model {wire}/large")
        user.server.script[:] = [Scripted(error=(400, {}, {"error": {"message": "That will do."}}))]
        async with user.measuring(f"a full window, {wire}"):
            await user.say("Hello.")
        assert len(str(user.server.requests.pop())) > 2_000_000
    await user.say("/model scripted/scripted-1")


def add_models(server, agent_dir):
    server.configure(agent_dir)
    define(agent_dir, "helper")
    path = agent_dir / "models.json"
    saved = json.loads(path.read_text())
    for wire in WIRES:
        models = [{"id": "large", "contextWindow": 2_000_000}]
        saved["providers"][wire] = {"baseUrl": server.url, "api": wire, "apiKey": "key", "models": models}
    path.write_text(json.dumps(saved))


async def measure(project, folder, selector, server):
    add_models(server, folder / "agent")
    server.pages["/v1/page"] = {"lines": [f"Line {number} of a long page" for number in range(20_000)]}
    full = write_long_session(folder / "full.jsonl", project, FULL_WINDOW_ENTRIES, compacted=False)
    session = write_long_session(folder / "agent/sessions/--long--/long.jsonl", project, ENTRIES)
    uncompacted = write_long_session(folder / "uncompacted.jsonl", project, ENTRIES, compacted=False)
    print(f"{ENTRIES:,} entries ({session.stat().st_size >> 20} MiB), {FILES:,} files")
    print(f"{'':<38}{'longest ms':>12}{'CPU ms':>12}")
    async with (
        launch(
            cwd=project,
            agent_dir=folder / "agent",
            session_dir=session.parent,
            settings={"permissionLevel": "high"},
            size=SIZE,
            no_extensions=False,
        ) as app,
        anyio.create_task_group() as tasks,
    ):
        freeze_from_now_on()  # as the program does once it has started
        gc.set_threshold(YOUNG_OBJECTS)
        user = User(app, selector, server)
        tasks.start_soon(user.draw_frames)
        await use_everything(user, session)
        await compact_all_at_once(user, uncompacted)
        await fill_the_window(user, full)
        await user.say(f"/resume {session}")
        async with user.measuring("/quit"):
            await user.say("/quit")
            await app._shell.close_all()
        tasks.cancel_scope.cancel()
    over = [name for name, held in user.rows.items() if held > LIMIT_MS]
    print(f"Over {LIMIT_MS} ms: {', '.join(over) or 'none'}")


def report():
    tests = str(Path(__file__).parents[1])
    subprocess.run([sys.executable, "-u", "-m", __name__], env=os.environ | {"PYTHONPATH": tests}, check=True)


def main():
    with tempfile.TemporaryDirectory(prefix="iosm-stalls-") as scratch:
        project = Path(scratch, "project")
        project.mkdir()
        make_repository(project, FILES)
        run(project, Path(scratch))


def run(project, folder):
    importer.install()
    EmulatedConsole.draws_by_itself = True
    selector = TimedSelector()
    with ModelServer() as server, asyncio.Runner(loop_factory=lambda: asyncio.SelectorEventLoop(selector)) as runner:
        runner.run(measure(project, folder, selector, server))


if __name__ == "__main__":
    main()
