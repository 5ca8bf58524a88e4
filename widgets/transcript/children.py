"""How the progress of child agents looks in a tool's block."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import msgspec

from iosm.agent.children.report import Report, one_line
from iosm.agent.tools.tool import ToolResult

if TYPE_CHECKING:
    from iosm.engine.text import Span
    from iosm.widgets.transcript.renderers import Renderable, RenderState

MARKS = {
    "waiting": ("dim", "·"),
    "running": ("accent", "○"),
    "done": ("success", "✓"),
    "failed": ("error", "✗"),
    "stopped": ("warning", "■"),
}
ITEM_LOOKS = {"call": ("muted", "→ "), "text": ("text", ""), "problem": ("error", "! ")}
ITEMS_ALONE, ITEMS_IN_A_LIST = 10, 5
COLLAPSED_CHARACTERS = 88


def render_children(result: ToolResult, state: "RenderState") -> "Renderable":
    """A `render_result` for what `Children.result` makes."""
    if not (isinstance(result.details, dict) and result.details.get("children")):
        return None
    theme, reports = state.theme, msgspec.convert(result.details["children"], list[Report])
    count = ITEMS_ALONE if len(reports) == 1 else ITEMS_IN_A_LIST
    lines = [line for report in reports for line in _lines(report, state, count)]
    if state.expanded and not state.running:
        lines += [[], [theme.span("toolOutput", result.text)]]
    elif summary := result.details.get("summary"):
        lines += [[theme.span("muted", summary)]]
    return [span for line in lines for span in (theme.span("text", "\n"), *line)][1:]


def _lines(report: Report, state: "RenderState", count: int) -> Iterator[list["Span"]]:
    def fitted(text: str) -> str:
        return text if state.expanded else one_line(text, COLLAPSED_CHARACTERS)

    span, (role, mark) = state.theme.span, MARKS[report.state]
    yield [span(role, f"{mark} "), span("accent", report.agent, bold=True), span("dim", f"  {_figures(report)}")]
    yield [span("dim", f"  {fitted(report.task)}", italic=True)]
    shown = report.items if state.expanded else report.items[-count:]
    if earlier := report.dropped + len(report.items) - len(shown):
        yield [span("dim", f"  … {earlier} earlier")]
    for item in shown:
        role, lead = ITEM_LOOKS[item.kind]
        yield [span(role, f"  {lead}{fitted(item.text)}")]


def _figures(report: Report) -> str:
    from iosm.widgets.footer import compact_count

    usage = report.usage
    sent = compact_count(usage.input + usage.cache_read + usage.cache_write)
    turns = f"{report.turns} turn{'s' * (report.turns != 1)}"
    figures = [turns, f"↑{sent} ↓{compact_count(usage.output)}", f"${usage.cost.total:.3f}"] if report.turns else []
    return " · ".join([*figures, report.model])
