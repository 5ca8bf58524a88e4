"""Lets a tool call through, puts it to the user, or refuses it."""

from typing import TYPE_CHECKING, cast

from iosm.api import Block, ConfigError, Context, ExtensionAPI, Level, ToolCall

from .levels import LEVEL, MODE, VARIABLE

if TYPE_CHECKING:  # these load with the first call that needs them
    from iosm.api import Kind, Verdict

    from .asker import Asker


class Gate:
    """Judges each call against the level, and against what the user has allowed besides."""

    def __init__(self, api: ExtensionAPI) -> None:
        self._api = api
        self._asker: Asker | None = None
        self._told = ""  # the latest problem with the grants' file
        self.allowed: set[Kind] = set()  # for this session

    def forget(self) -> None:
        """End what was allowed for the session."""
        self.allowed.clear()

    async def check(self, call: ToolCall, ctx: Context) -> Block | None:
        if LEVEL.get(ctx) == "bypassed":
            return None
        need = await self.need_of(call)
        if self._asker and self._asker.has_answer_for(call):
            return await self._asker.ask(call, need)
        if self.permits(need):
            return None
        if not ctx.has_ui or MODE.get(ctx) == "block":
            return Block(_denial(need, ctx))
        if self._asker is None:
            from .asker import Asker

            self._asker = Asker(self._api, self)
        return await self._asker.ask(call, need)

    async def need_of(self, call: ToolCall) -> "Verdict":
        from .needs import need_of

        need = await need_of(call.tool_name, call.input, call.level, self._api.ctx)
        tool = self._api.get_tool(call.tool_name)
        if tool and tool.confined:
            return need.when_confined()
        return need

    def permits(self, need: "Verdict") -> bool:
        if LEVEL.get(self._api.ctx) == "bypassed":
            return True
        return not need.dangerous and not self.missing(need)

    def missing(self, need: "Verdict") -> "list[Kind]":
        """The kinds in a verdict that are above the level, and that the user has not allowed."""
        ctx = self._api.ctx
        level = cast(Level, LEVEL.get(ctx))
        if not need.kinds_above(level):
            return []
        return list(need.kinds_missing(level, {*self.allowed, *self._grants()}))

    def _grants(self) -> "list[Kind]":
        from .grants import granted

        try:
            return granted(self._api.ctx)
        except ConfigError as error:
            if str(error) != self._told:
                self._told = str(error)
                self._api.ctx.ui.notify(f"{error}. Its grants are not in use.", "warning")
            return []


def _denial(need: "Verdict", ctx: Context) -> str:
    """What the model is told when nobody can be asked."""
    if need.dangerous:
        problem = "this is dangerous, and needs the user's approval each time"
        remedy = "an interactive run, or do it themselves"
        if ctx.has_ui:
            remedy = "/permission-mode ask"
    else:
        problem = f"this needs the {need.level} level, and the level is {LEVEL.get(ctx)}"
        remedy = f"{VARIABLE}={need.level}"
        if ctx.has_ui:
            remedy = f"/permission {need.level} or /permission-mode ask"
    return f"Permission denied: {problem} ({need.reason}). The user can allow it with {remedy}."
