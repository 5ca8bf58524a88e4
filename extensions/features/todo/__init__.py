"""A checklist that the model keeps, which stands above the editor and follows the session's branches."""

from functools import partial
from typing import TYPE_CHECKING, Literal

from iosm.api import AgentSettled, BranchChanged, Context, ExtensionAPI, ToolResult, ToolResultMessage, in_slices

from .items import EMPTY, Todo, as_lines, progress

if TYPE_CHECKING:
    from iosm.api import Renderable, RenderState

TRAITS = {"on_by_default": True}

SNIPPET = "Keep a checklist that the user sees, for work of three or more steps"


class TodoList:
    def __init__(self, api: ExtensionAPI) -> None:
        self._api = api
        self._todos: list[Todo] = []
        self._is_standing = False

    def todo(
        self,
        action: Literal["list", "add", "toggle", "clear"],
        text: str | None = None,
        id: int | None = None,
    ) -> ToolResult:
        """Keep a to-do list. `add` takes one item's text, and `toggle` an id. Tick each item as you finish it."""
        match action:
            case "list":
                return self._result(as_lines(self._todos) or EMPTY)
            case "add":
                if not text or text.isspace():
                    return self._result("add needs a text.", is_error=True)
                item = Todo(id=len(self._todos) + 1, text=" ".join(text.split()), done=False)
                self._todos.append(item)
                said = as_lines([item])
            case "toggle":
                if id is None or not 1 <= id <= len(self._todos):
                    return self._result("toggle needs the id of an item on the list.", is_error=True)
                item = self._todos[id - 1]
                item["done"] = not item["done"]
                said = as_lines([item])
            case "clear":
                self._todos.clear()
                said = "Cleared the list"
        self._stand(bool(self._todos))
        return self._result(said)

    def items(self) -> list[Todo]:
        return [todo.copy() for todo in self._todos]

    async def restore(self, event: BranchChanged, ctx: Context) -> None:
        latest: list[Todo] = []
        async for message in in_slices(reversed(ctx.session.messages())):
            if type(message) is ToolResultMessage and message.tool_name == "todo":
                match message.details:
                    case {"todos": list(saved)}:
                        latest = saved
                        break
        self._todos[:] = [todo.copy() for todo in latest]
        self._stand(self._has_open_items())

    def put_away_if_done(self, event: AgentSettled, ctx: Context) -> None:
        if self._is_standing and not self._has_open_items():
            self._stand(False)
            ctx.ui.notify(f"To do: {progress(self._todos)}. /todos shows the list.")

    async def show(self, args: str, ctx: Context) -> None:
        """Show the to-do list, and the steps of the plan."""
        plan = [step for steps in await self._api.events.emit("plan-mode:steps") for step in steps]
        if not ctx.has_screen:
            ctx.ui.notify("\n".join([as_lines(self._todos), *plan]).strip() or EMPTY)
            return
        from iosm.api import OverlayOptions, Pager

        from .view import whole_list

        title = "To do"
        if self._todos:
            title += f": {progress(self._todos)}"
        rows_at_width = partial(whole_list, self._todos, plan, ctx.ui.theme)
        pager = partial(Pager, ctx.ui.theme, ctx.ui.keymap, title, rows_at_width)
        await ctx.ui.custom(pager, overlay=OverlayOptions(dock="bottom", width=76, max_height="80%"), dialog=True)

    def _has_open_items(self) -> bool:
        return not all(todo["done"] for todo in self._todos)

    def _result(self, text: str, *, is_error: bool = False) -> ToolResult:
        """Attach the whole list, so that the latest result on a branch is that branch's state."""
        return ToolResult.of(text, {"todos": self._todos}, is_error=is_error)

    def _stand(self, wanted: bool) -> None:
        """Show the checklist as it is now, or take it away."""
        ctx = self._api.ctx
        if wanted and ctx.has_screen:
            from .view import Checklist

            self._is_standing = True
            ctx.ui.set_widget("todo", Checklist([todo.copy() for todo in self._todos], ctx.ui.theme))
        elif self._is_standing:
            self._is_standing = False
            ctx.ui.set_widget("todo", None)


def _render_call(state: "RenderState") -> "Renderable":
    """The checklist stands for the calls, until Ctrl+O shows them."""
    return None if state.expanded else ""


def _render_result(result: ToolResult, state: "RenderState") -> "Renderable":
    if result.is_error and not state.expanded:
        return [state.theme.span("error", f"todo: {result.text}")]
    return _render_call(state)


def setup(api: ExtensionAPI) -> None:
    todos = TodoList(api)
    api.register_tool(
        todos.todo,
        level="minimal",
        prompt_snippet=SNIPPET,
        render_call=_render_call,
        render_result=_render_result,
    )
    api.on("branch_changed")(todos.restore)
    api.on("agent_settled")(todos.put_away_if_done)
    api.register_command("todos")(todos.show)
    api.events.on("todo:is-on")(lambda data: True)
    api.events.on("checklist:get")(lambda data: todos.items())
