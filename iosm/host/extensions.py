"""Loads, swaps and unloads the extensions of one live session."""

import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import anyio

from iosm.agent.base import known_settings
from iosm.agent.base.errors import UserError
from iosm.agent.base.places import shorten
from iosm.agent.events import BranchChanged, SessionShutdown, SessionStart, StateChanged
from iosm.agent.hooks import Block, ResourcesDiscover
from iosm.agent.run.runtime import Agent
from iosm.api.clients import Clients
from iosm.api.scope import Scope
from iosm.api.services import Services
from iosm.host import loader
from iosm.host.changes import Stamps, stamps
from iosm.host.discovery import Extension, bundled_traits, chosen_extensions, feature_traits, traits_of
from iosm.host.loader import Setup
from iosm.host.trial_setup import LoadedExtension, is_meant_to_guard, stage_again, stage_file, stage_function

if TYPE_CHECKING:
    from iosm.agent.children.launch import Inheritance

SHUTDOWN_SECONDS = 10


class Extensions:
    """The extensions of one agent. `setups` are those that a program has in hand."""

    def __init__(self, agent: Agent, clients: Clients, setups: Sequence[Setup] = ()) -> None:
        flag_values = dict(agent.options.flags)
        self.services = Services(agent, clients, self.changed_files, self._inheritance, flag_values)
        self.loaded: dict[str, LoadedExtension] = {}
        self.failed: list[str] = []  # in the latest load
        self._agent = agent
        self._options = agent.options
        self._setups = setups
        self._started = False
        self._stamps: Stamps = {}
        self._skipped: set[Path] = set()
        self._missing_guards: list[str] = []
        self._swapping = False
        # These come before any extension's hooks.
        agent.hooks.add("tool_call", self._refuse_unguarded_call)
        agent.hooks.add("user_bash", self._refuse_unguarded_shell)

    async def load(self) -> None:
        """Run each `setup`. Nothing hears `session_start` before `start`."""
        self._activate(*await self._stage(fall_back=False))
        self._agent.project.load_library()

    async def start(self) -> None:
        self._started = True
        await self._begin(SessionStart("startup"))
        options, known = self._agent.options, self._agent.tools.names()
        named = (*(options.tools or ()), *options.exclude_tools)
        unknown = [name for name in named if name not in known]
        if unknown:
            self._agent.warn(f"No tool is named {' or '.join(unknown)} so far. There are: {', '.join(known)}.")

    async def reload(self, *, moved: bool = False) -> None:
        """Swap every extension for its present version.

        One whose new version fails goes on with the code that it had, unless the agent has
        `moved` to another project. Then it also takes up that project's choice of tools.
        """
        self._agent.project.reload()
        self._agent.catalog.reload()
        staged, missing_guards = await self._stage(fall_back=not moved)
        with self._swap():
            modules = {each.module for each in staged.values()}
            await self._end(SessionShutdown("reload"), keeping=modules)
            if moved and self._options.tools is None:  # now, while only the built-in tools exist
                self._agent.tools.set_active(self._agent.settings[known_settings.DEFAULT_TOOLS])
            self._activate(staged, missing_guards)
        self._agent.project.load_library()
        self.services.clients.tell(lambda client: client.reloaded())
        await self._begin(SessionStart("reload"))

    def pin_named(self) -> None:
        """Before a move: have each name given to `-e` go on meaning the file that it means here."""
        named = chosen_extensions(replace(self._options, no_extensions=True), self._agent.project)
        self._options = replace(self._options, extensions=[each.reference for each in named])

    async def close(self) -> None:
        await self._end(SessionShutdown("quit"), keeping=set())

    @property
    def guard_problem(self) -> str | None:
        """Why nothing may run, if a guard has failed to load."""
        if not self._missing_guards:
            return None
        return (
            f"No tool or command is run, as {' and '.join(self._missing_guards)} did not load. "
            "Mend it and /reload, or turn it off with `iosm config`."
        )

    def changed_files(self) -> list[Path]:
        """What a reload would newly run or obey."""
        now = stamps(self._agent.project, self._chosen())
        changed = [path for path in now if now[path] != self._stamps.get(path)]
        return changed + self._agent.settings.changed_on_disk()

    def owner_of(self, thing: object) -> Scope | None:
        """The extension whose code defines the thing's class."""
        module = f"{type(thing).__module__}."
        if module.startswith(("iosm.widgets.", "iosm.modes.", "iosm.games.")):  # asked of every widget in every frame
            return None
        for each in self.loaded.values():
            if module.startswith(f"{each.module}."):
                return each.scope
        return None

    def owner_of_file(self, file: str) -> Scope | None:
        for each in self.loaded.values():
            if Path(file).is_relative_to(each.scope.path):
                return each.scope
        return None

    def blame(self, error: BaseException) -> Scope | None:
        """The extension whose code was nearest to the error."""
        for frame in reversed(traceback.extract_tb(error.__traceback__)):
            scope = self.owner_of_file(frame.filename)
            if scope:
                return scope
        return None

    def _chosen(self) -> list[Extension]:
        return chosen_extensions(self._options, self._agent.project)

    async def _stage(self, *, fall_back: bool) -> tuple[dict[str, LoadedExtension], list[str]]:
        """Set up all that should load. Returns them, and the names of the guards that failed."""
        chosen = self._chosen()
        self._stamps = stamps(self._agent.project, chosen)
        self.failed = []
        staged: dict[str, LoadedExtension] = {}
        missing_guards = []
        for number, setup in enumerate(self._setups, 1):
            loaded = await stage_function(self.services, f"program-{number}", setup)
            if loaded:
                staged[loaded.scope.name] = loaded

        traits = {each: traits_of(each, self._agent.project) for each in self._loadable(chosen)}
        if not self._started:
            loader.import_defaults(traits)
        # The level is enforced last, on each call as the other hooks have left it.
        for extension in sorted(traits, key=lambda each: traits[each].enforces_level):
            loaded = await stage_file(self.services, extension, traits[extension])
            if loaded is None:
                self.failed.append(extension.name)
                if fall_back and extension.name in self.loaded:
                    loaded = await stage_again(self.services, self.loaded[extension.name])
            if loaded:
                staged[extension.name] = loaded
            elif is_meant_to_guard(extension, traits[extension]):
                missing_guards.append(extension.name)
        return staged, missing_guards

    def _loadable(self, chosen: list[Extension]) -> Iterator[Extension]:
        for extension in chosen:
            if self._setups and extension.by_default and bundled_traits(extension.name).starts_children:
                continue
            if not extension.is_foreign:
                yield extension
            elif extension.path not in self._skipped:
                self._skipped.add(extension.path)
                where = shorten(extension.path)
                self._agent.warn(f"Skipped {where}: iosm loads only Python extensions.")

    def _activate(self, staged: dict[str, LoadedExtension], missing_guards: list[str]) -> None:
        self.loaded = staged
        self._missing_guards = missing_guards
        for each in staged.values():
            with each.scope.guarding("setup"):
                each.scope.activate()

    @contextmanager
    def _swap(self) -> Iterator[None]:
        with anyio.CancelScope(shield=True):  # half a swap would leave the agent with no gate
            self._swapping = True
            try:
                yield
            finally:
                self._swapping = False

    async def _begin(self, event: SessionStart) -> None:
        agent = self._agent
        offered = await agent.hooks.answers(ResourcesDiscover())
        if offered:
            agent.project.load_library(offered)
            self.services.clients.tell(lambda client: client.reloaded())
        agent.project.tell_unused([*agent.project.library.unused, *agent.commands.hidden_templates()])
        await agent.emit(event)
        await agent.hooks.answers(BranchChanged())
        agent.publish(StateChanged())

    async def _end(self, event: SessionShutdown, keeping: set[str]) -> None:
        """Unload every extension, and forget the code of all modules but `keeping`."""
        if self._started:
            for handler in self._agent.hooks.of("session_shutdown"):
                with anyio.move_on_after(SHUTDOWN_SECONDS), suppress(UserError):
                    await handler(event)
        leaving, self.loaded = self.loaded, {}
        for each in reversed(leaving.values()):
            await each.scope.close()
            if each.module not in keeping:
                loader.forget(each.module)

    async def _refuse_unguarded_call(self, event: object) -> Block | None:
        if self.guard_problem:
            return Block(self.guard_problem)
        return None

    async def _refuse_unguarded_shell(self, event: object) -> None:
        """A `!` command would miss the sandbox or the host that it is meant for."""
        if self._swapping:
            raise UserError("Extensions are reloading, so the command was not run.")
        if self.guard_problem:
            raise UserError(self.guard_problem)

    def _inheritance(self) -> "Inheritance":
        from iosm.agent.children.launch import Inheritance

        # All but those that ask to stay go along, since any of them may be a guard.
        going = {}
        enforcer = next(name for name, traits in feature_traits().items() if traits.enforces_level)
        for name, each in self.loaded.items():
            if each.reference and not each.traits.stays_with_parent and not self._is_withheld(each):
                going[name] = each.reference
                if each.traits.enforces_level:
                    enforcer = each.reference
        theirs = {flag.name for flag in self.services.flags.values() if flag.extension in going}
        flags = {name: value for name, value in self.services.flag_values.items() if name in theirs}
        return Inheritance(list(going.values()), flags, enforcer)

    def _is_withheld(self, loaded: LoadedExtension) -> bool:
        """Whether it is on only for tools that this agent does not get. A child would get them."""
        tools = self._agent.tools
        its_extras = tools.extras_of(loaded.scope.name)
        active = {tool.name for tool in tools.active()}
        return bool(its_extras) and active.isdisjoint(its_extras) and not loaded.traits.guard
