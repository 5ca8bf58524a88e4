"""Work that the user sets going from the keyboard."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from iosm.agent.base.errors import UserError, describe
from iosm.agent.commands.runner import Aborted
from iosm.agent.run.runtime import Agent
from iosm.api.scope import Failed

Work = Callable[[], Awaitable[object]]


class Errands:
    """Runs work in the background. If it fails, the user is told, and iosm goes on.

    `on_finished` is called after each piece that the user asked for.
    """

    def __init__(self, agent: Agent, on_finished: Callable[[], None] = lambda: None) -> None:
        self.unfinished = 0  # of those that the user asked for
        self._agent = agent
        self._on_finished = on_finished

    def spawn(self, work: Work) -> None:
        """Start something that the user asked for."""

        async def counted() -> None:
            try:
                await self.attempt(work)
            finally:
                self.unfinished -= 1
                self._on_finished()

        self.unfinished += 1
        self._agent.tasks.start_soon(counted)

    def spawn_unasked(self, work: Work) -> None:
        """Start something that nobody is waiting for."""
        self._agent.tasks.start_soon(self.attempt, work)

    def run_action(self, name: str) -> None:
        self.spawn(partial(self._agent.commands.run_action, name))

    async def attempt(self, work: Work) -> None:
        """Do the work, and tell the user if it fails."""
        try:
            await work()
        except (Failed, Aborted):  # the user has been told, or asked for it
            pass
        except Exception as error:
            if not isinstance(error, UserError | OSError):
                log_fault(error)
            self._agent.notify(describe(error), "error")


def log_fault(error: BaseException) -> None:
    """Put the traceback of a fault of iosm's own in the log."""
    asyncio.get_running_loop().default_exception_handler({"exception": error})
