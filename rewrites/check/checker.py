"""Gives each step of a timeline its verdict."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import replace

import numpy as np

from ...ir.analysis.inputs import Inputs, fit_inputs
from ...ir.analysis.trace import Trace
from ...ir.core import Op, Value, defined_values
from ...ir.dialects.runtime import Variable
from ...ir.elements import Array
from ..gradients.gradient import Gradient
from ..step import Reach
from ..timeline import Timeline
from .compare import Settings, compare
from .cut import Cut, cut_step
from .derivative import check_gradient
from .gradient_cut import cut_gradient
from .verdict import Outcome, Verdict
from .whole import WholeChecker

_NO_RESULT_DEPENDS = "by construction: no result depends on the change"

Job = Callable[[], Outcome]
"""A check that has all it needs: it does not read the module, so any thread may run it."""


class Checker:
    """Made at step 0. `settings.inputs` are those of `function`; the values that they lead to
    are a further probe for each step within it."""

    def __init__(
        self,
        timeline: Timeline,
        settings: Settings | None = None,
        function: Op | None = None,
        gradients: Mapping[str, Gradient] | None = None,
        straight_through: Iterable[str] = (),
    ) -> None:
        self.timeline = timeline
        self.settings = settings or Settings()
        self._straight_through = set(straight_through)
        self.learn(gradients or {})
        self._outcomes: dict[Hashable, Outcome] = {}
        self._trace: Trace | None = None
        if self.settings.inputs is not None:
            function = function or timeline.module.function()
            self._trace = Trace(function, fit_inputs(function, self.settings.inputs))
            list(self._trace.run())
        self._whole = WholeChecker(self.settings, function.symbol if function else None)

    def learn(self, gradients: Mapping[str, Gradient]) -> None:
        """Note the gradient rules to which finite differences do not apply."""
        self._straight_through.update(name for name, g in gradients.items() if g.straight_through)

    def check(self) -> Outcome:
        """The verdict on the timeline's current step."""
        return self.prepare()()

    def prepare(self) -> Job:
        """Cut the current step out, to be checked later."""
        step = self.timeline.current
        assert step is not None, "step 0 is the input"
        settings = replace(self.settings, inputs=None, bound=step.cause.bound)
        if step.fault is not None:
            return _known(
                Verdict.UNKNOWN if step.fault.raised else Verdict.INVALID, step.fault.message
            )
        if (gradient := cut_gradient(self.timeline)) is not None:
            straight = str(step.matched[0].attr("op")) in self._straight_through
            functions = (gradient.forward, gradient.backward, *(gradient.path or ()))
            return self._once(functions, lambda: check_gradient(gradient, settings, straight))
        share = step.share
        if share is None:
            return self._cut_out(settings)
        if share.reach is Reach.NOTHING:
            return _known(Verdict.SAME, _NO_RESULT_DEPENDS)
        if share.reach is Reach.FUNCTION:
            return lambda: self._whole.check(share)
        alone = self._cut_out(settings)
        return lambda: self._whole.confirm(share, alone())

    def _cut_out(self, settings: Settings) -> Job:
        cut = cut_step(self.timeline)
        if cut is None:
            return _known(Verdict.SAME, _NO_RESULT_DEPENDS)
        own = self._own_inputs(cut)
        if own is not None:
            return lambda: compare(cut.before, cut.after, replace(settings, inputs=own))
        return self._once((cut.before, cut.after), lambda: compare(cut.before, cut.after, settings))

    def _once(self, functions: tuple[Op, ...], job: Job) -> Job:
        """Equal steps are checked once. A witness names a step's own values, so it is not shared
        when it is a finding."""

        def run() -> Outcome:
            key = tuple(map(_structure, functions))
            known = self._outcomes.get(key)
            if known is not None and not known.verdict.is_finding():
                return replace(known, witness=None)
            outcome = self._outcomes[key] = job()
            return outcome

        return run

    def _own_inputs(self, cut: Cut) -> Inputs | None:
        step, trace = self.timeline.current, self._trace
        if trace is None or step is None:
            return None
        trace.extend([op for op in step.change.added if op.function is step.function])
        found: dict[str, Array] = {}
        for index, value in enumerate(cut.inputs):
            datum = trace.values.get(value)
            held = datum.value if isinstance(datum, Variable) else datum
            if isinstance(held, np.ndarray):
                found[f"arg{index}"] = held
        return found or None


def _known(verdict: Verdict, reason: str) -> Job:
    return lambda: Outcome(verdict, reason)


def _structure(function: Op) -> Hashable:
    """Equal for two cuts that differ only in names, locations and device labels."""
    top = function.parent or function
    numbers: dict[Value, int] = {value: i for i, value in enumerate(defined_values(top))}
    return tuple(
        (
            op.name,
            tuple(numbers[operand] for operand in op.operands),
            tuple(result.type for result in op.results),
            tuple((k, getattr(v, "digest", v)) for k, v in sorted(op.attributes.items())),
        )
        for op in top.walk()
    )
