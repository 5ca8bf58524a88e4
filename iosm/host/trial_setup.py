"""Setting extensions up on the side, so that one that fails has changed nothing."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

import anyio
import msgspec

from iosm.agent.base.errors import UserError
from iosm.agent.events import ExtensionError
from iosm.api.extension import ExtensionAPI
from iosm.api.scope import Failed, Scope, Standing
from iosm.api.services import Services
from iosm.host import loader
from iosm.host.discovery import Extension, bundled_traits
from iosm.host.loader import Setup
from iosm.host.traits import Traits

SETUP_SECONDS = 20
CLAIMS_TO_GUARD = re.compile(rb"""\bTRAITS\b[^}]{0,1000}["']guard["'](?!\s*:\s*False)""")


class LoadedExtension(msgspec.Struct, frozen=True):
    """An extension whose `setup` has run."""

    scope: Scope
    setup: Setup
    module: str
    traits: Traits
    reference: str | None  # what `-e` takes for it; None for a function that a program gave


async def stage_file(services: Services, extension: Extension, traits: Traits) -> LoadedExtension | None:
    """Import an extension and run its `setup`. A failure is reported, and gives None."""
    agent = services.agent
    module = loader.module_name(extension)
    setups: list[Setup] = []

    async def import_it() -> None:
        folder, offline = agent.project.agent_dir, agent.options.offline
        try:
            setups.append(await loader.load_setup(extension, module, folder, offline=offline))
        finally:  # a clash may be the very reason that it failed
            for clash in _clashes_of(extension, folder):
                agent.warn(clash)

    standing = Standing(extension.origin == "bundled", extension.by_default, traits.holds)
    if await _succeeds(services, Scope(extension.name, extension.path, agent, standing), import_it):
        scope = await _set_up(services, Scope(extension.name, extension.path, agent, standing), setups[0])
        if scope:
            return LoadedExtension(scope, setups[0], module, traits, extension.reference)
    loader.forget(module)
    return None


def _clashes_of(extension: Extension, agent_dir: Path) -> list[str]:
    """The requirements that iosm's own libraries break. A package's were named as it was installed."""
    if extension.origin in ("bundled", "package"):
        return []
    from iosm.agent.packages.dependencies import declared

    if not declared(extension.path):
        return []
    from iosm.agent.packages.clashes import clashes

    return clashes(extension.path, agent_dir)


async def stage_function(services: Services, name: str, setup: Setup) -> LoadedExtension | None:
    """The same for a `setup` function that a program has in hand."""
    path = Path(name)
    if hasattr(setup, "__code__"):
        path = Path(setup.__code__.co_filename)
    scope = await _set_up(services, Scope(name, path, services.agent), setup)
    if scope is None:
        return None
    return LoadedExtension(scope, setup, setup.__module__, Traits(), None)


async def stage_again(services: Services, old: LoadedExtension) -> LoadedExtension | None:
    """Run an earlier version's `setup` once more, as its new version has failed."""
    fresh = Scope(old.scope.name, old.scope.path, services.agent, old.scope.standing)
    scope = await _set_up(services, fresh, old.setup)
    if scope is None:
        return None
    return LoadedExtension(scope, old.setup, old.module, old.traits, old.reference)


def is_meant_to_guard(extension: Extension, traits: Traits) -> bool:
    """Whether an extension that failed to load is a guard, even if the typo is in its `TRAITS`."""
    if traits.guard or bundled_traits(extension.name).guard:
        return True
    source = extension.path
    if source.is_dir():
        source = source / "__init__.py"
    try:
        return CLAIMS_TO_GUARD.search(source.read_bytes()) is not None
    except OSError:
        return False


async def _set_up(services: Services, scope: Scope, setup: Setup) -> Scope | None:
    with anyio.move_on_after(SETUP_SECONDS) as waited:
        if await _succeeds(services, scope, partial(setup, ExtensionAPI(services, scope))):
            return scope
    if waited.cancelled_caught:
        problem = f"it took over {SETUP_SECONDS} s. Slow work belongs in api.spawn."
        scope.report("setup", TimeoutError(problem))
    await scope.close()
    return None


async def _succeeds(services: Services, scope: Scope, step: Callable[[], object]) -> bool:
    try:
        await scope.run("setup", step)
    except Failed:  # it has been reported
        return False
    except UserError as error:
        text = f"{scope.name} did not load: {error}"
        services.agent.publish(ExtensionError(str(scope.path), "setup", text))
        return False
    return True
