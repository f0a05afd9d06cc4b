"""The panes beside the graph. Each is a function from the session to rows of text."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from irstep.tui.session.rows import Content
from irstep.tui.session.state import Session

from . import chart, check, cost, diff, inspector, ir_text, outline, rule, steps, table, why


@dataclass(frozen=True)
class Pane:
    """`content` takes the session, and the width and height that the pane has."""

    title: str
    content: Callable[[Session, int, int], Content]
    help: str


PANES = {
    "steps": Pane(
        "Steps", steps.content, "Each step with its cost change and verdict. Enter goes there."
    ),
    "outline": Pane(
        "Outline", outline.content, "Name scopes. Enter folds one into a box, or unfolds it."
    ),
    "rule": Pane("Rule", rule.content, "The rule of this step, its bindings and its conditions."),
    "op": Pane(
        "Op", inspector.content, "The selected op. Enter follows an operand, a user or a step."
    ),
    "why": Pane(
        "Why", why.content, "Why rules do not fire, nearest miss first. Enter marks the match."
    ),
    "cost": Pane(
        "Cost", cost.content, "This step's change and the module's total. ≥ and ~ mean assumed."
    ),
    "check": Pane("Check", check.content, "Whether this step changed the numbers, with a witness."),
    "diff": Pane("Diff", diff.content, "The ops that this step removed, added and changed."),
    "text": Pane(
        "Text", ir_text.content, "The IR around the selection. Moving here moves the selection."
    ),
    "table": Pane(
        "Top", table.content, "The costliest ops. T sorts by the next model; enter selects."
    ),
    "chart": Pane(
        "Chart", chart.content, "The module's cost over the steps. T takes the next model."
    ),
}
