"""Breakpoints: what `--break` and the app stop at."""

from __future__ import annotations

from dataclasses import dataclass

from irstep.ir.core import Op, gives_value
from irstep.ir.cost.models import MODELS
from irstep.ir.errors import IrstepError, suggestion
from irstep.ir.location import FilePosition
from irstep.ir.module import Module
from irstep.rewrites.check.verdict import Outcome
from irstep.rewrites.driver.rewriter import ERASE_DEAD
from irstep.rewrites.driver.tidying import TIDYING
from irstep.rewrites.gradients.stage import SKELETON
from irstep.rewrites.history.timeline import Timeline

KINDS = "rule:NAME, op:tf.Mul, %12, %12@main, loc:TEXT, line:N, cost[:MODEL] or verdict"


@dataclass(frozen=True)
class Breakpoint:
    kind: str
    text: str = ""

    @staticmethod
    def parse(spec: str) -> Breakpoint:
        """A bare name is an op's if it has a dot, and else a rule's."""
        spec = spec.strip()
        kind, _, text = spec.partition(":")
        if spec.startswith("%"):
            return Breakpoint("value", spec)
        if kind == "op" and text.startswith("%"):
            return Breakpoint("value", text)
        if spec == "verdict" or (kind == "cost" and text in ("", *MODELS)):
            return Breakpoint(kind, text)
        if text and (kind in ("rule", "op", "loc") or (kind == "line" and text.isdecimal())):
            return Breakpoint(kind, text)
        if spec and spec == kind:
            return Breakpoint("op" if "." in spec else "rule", spec)
        raise IrstepError(f"'{spec}' is no breakpoint: give {KINDS}")

    def __str__(self) -> str:
        return self.text if self.kind == "value" else ":".join(filter(None, (self.kind, self.text)))

    def check_against(self, timeline: Timeline) -> None:
        """Refuse a rule's name that nothing in the run has."""
        if self.kind == "rule" and timeline.stages and all(s.rules for s in timeline.stages):
            names = {rule.name for stage in timeline.stages for rule in stage.rules}
            names |= {ERASE_DEAD, SKELETON, *TIDYING}
            if self.text not in names:
                raise IrstepError(
                    f"--break {self}: no such rule is run{suggestion(self.text, names)}"
                )

    def is_hit(self, timeline: Timeline, model: str, outcome: Outcome | None) -> bool:
        """Whether the timeline's current step stops here. `model` is the default cost model."""
        step, number = timeline.current, timeline.position
        if step is None:
            return False
        if self.kind == "rule":
            return step.cause.rule == self.text
        if self.kind == "cost":
            model = self.text or model
            return timeline.total(number).of(model) > timeline.total(number - 1).of(model)
        if self.kind == "verdict":
            return outcome is not None and outcome.verdict.is_finding()
        ops = (*step.matched, *step.change.added, *step.change.removed)
        if self.kind == "value":
            name, _, function = self.text.partition("@")
            here = not function or (step.function is not None and step.function.symbol == function)
            return here and any(gives_value(op, name) for op in (*ops, *step.change.modified))
        return any(self._describes(op, timeline.module) for op in ops)

    def _describes(self, op: Op, module: Module) -> bool:
        if self.kind == "op":
            return op.name == self.text
        if self.kind == "line":
            return str(module.line_of(op)) == self.text
        pieces = op.location.pieces() if op.location else ()
        # A line is matched whole, so that model.py:4 does not stop at model.py:41.
        return any(
            self.text in piece.file or f"{piece.file}:{piece.line}".endswith(self.text)
            if isinstance(piece, FilePosition)
            else self.text in piece
            for piece in pieces
        )
