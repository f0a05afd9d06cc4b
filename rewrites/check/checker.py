"""Gives each step of a timeline its verdict."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain

import numpy as np

from irstep.ir.core import Op, Value, clone, defined_values
from irstep.ir.dialects.runtime import EvalError, Variable
from irstep.ir.elements import Array
from irstep.ir.eval.inputs import Inputs
from irstep.ir.eval.samples import split
from irstep.ir.eval.trace import Trace
from irstep.ir.module import Module
from irstep.rewrites.gradients.gradient import Gradient
from irstep.rewrites.history.step import PassEnds, Reach, Step
from irstep.rewrites.history.timeline import Timeline

from .comparing.compare import compare
from .comparing.modules import compare_modules
from .cut import cut_step
from .derivatives.cut import cut_gradient
from .derivatives.derivative import check_gradient
from .hazards import changes_surroundings, needs_function
from .settings import Settings
from .verdict import Error, Outcome, Verdict
from .whole import NOT_RUN, WholeChecker, has_machine_code

_UNAFFECTED = Outcome(
    Verdict.SAME, "by construction: no result depends on the change", error=Error()
)

Job = Callable[[], Outcome]
"""A check that has all it needs: it does not read the module, so any thread may run it."""
Outcomes = dict[Hashable, Outcome]
"""Of the steps that have been checked, by their structure."""


class Checker:
    """Made at step 0. `settings.inputs` are those of `function`; the values that they lead to
    are a further probe for each step within it. Checkers with equal settings and gradient rules may
    share their `outcomes`."""

    def __init__(
        self,
        timeline: Timeline,
        settings: Settings | None = None,
        function: Op | None = None,
        gradients: Mapping[str, Gradient] | None = None,
        straight_through: Iterable[str] = (),
        outcomes: Outcomes | None = None,
    ) -> None:
        self.timeline = timeline
        self.settings = settings or Settings()
        self._straight_through = set(straight_through)
        self.learn(gradients or {})
        self._outcomes = {} if outcomes is None else outcomes
        self._machine_level: dict[tuple[PassEnds, Op | None], bool] = {}
        self._trace: Trace | None = None
        if self.settings.inputs is not None:
            function = function or timeline.module.function()
            # Inputs that hold many samples are there to calibrate; the first is a probe.
            inputs = split(function, self.settings.inputs)[0]
            self.settings = replace(self.settings, inputs=inputs)
            with suppress(EvalError):
                self._trace = Trace(function, inputs)
                list(self._trace.run())
        self.entry = function.symbol if function else None
        self._whole = WholeChecker(self.settings, self.entry)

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
            verdict = Verdict.UNKNOWN if step.fault.raised else Verdict.INVALID
            outcome = Outcome(verdict, step.fault.message)
            return lambda: outcome
        if (gradient := cut_gradient(self.timeline)) is not None:
            straight = str(step.matched[0].attr("op")) in self._straight_through
            functions = (gradient.forward, gradient.backward, *(gradient.path or ()))
            return self._once(functions, lambda: check_gradient(gradient, settings, straight))
        share = step.share
        is_global = changes_surroundings(step)
        if share is None:
            return self._whole_module(settings) if is_global else self._cut_out(settings)
        if self._is_machine_level(step, share.ends):
            return lambda: NOT_RUN
        is_bound = share.reach is Reach.PIECE and needs_function(step)
        if is_global or is_bound or share.reach is Reach.FUNCTION:
            return lambda: self._whole.check(share.ends, () if is_global else share.functions)
        if share.reach is Reach.NOTHING:
            return lambda: _UNAFFECTED
        alone = self._cut_out(settings)
        return lambda: self._whole.confirm(share.ends, share.functions, alone())

    def _is_machine_level(self, step: Step, ends: PassEnds) -> bool:
        """A function is searched once in a pass, and after that only the steps' own ops."""
        key, change = (ends, step.function), step.change
        around = step.function.walk() if step.function and key not in self._machine_level else ()
        ops = chain(change.added, change.removed, change.modified, around)
        self._machine_level[key] = self._machine_level.get(key) or has_machine_code(ops)
        return self._machine_level[key]

    def _whole_module(self, settings: Settings) -> Job:
        top = self.timeline.module.op
        with self.timeline.before():
            before = Module(clone(top, {}))
        after, settings = Module(clone(top, {})), replace(settings, inputs=self.settings.inputs)
        return lambda: compare_modules(before, after, settings, self.entry)

    def _cut_out(self, settings: Settings) -> Job:
        cut = cut_step(self.timeline)
        if cut is None:
            return lambda: _UNAFFECTED
        own = self.own_inputs(cut.inputs)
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

    def own_inputs(self, values: Sequence[Value]) -> Inputs | None:
        """What the user's inputs lead to in `values`, as the arguments of a cut."""
        step, trace = self.timeline.current, self._trace
        if trace is None:
            return None
        if step is not None:
            trace.extend([op for op in step.change.added if op.function is step.function])
        found: dict[str, Array] = {}
        for index, value in enumerate(values):
            datum = trace.values.get(value)
            held = datum.value if isinstance(datum, Variable) else datum
            if isinstance(held, np.ndarray):
                found[f"arg{index}"] = held
        return found or None


def _structure(function: Op) -> Hashable:
    """Equal for two cuts that differ only in names, locations and device labels."""
    top = function.parent or function
    numbers: dict[Value, int] = {value: i for i, value in enumerate(defined_values(top))}
    return tuple(
        (
            op.name,
            tuple(numbers[operand] for operand in op.operands),
            tuple(result.type for result in op.results),
            tuple(a.type for region in op.regions for b in region.blocks for a in b.arguments),
            tuple((k, getattr(v, "digest", v)) for k, v in sorted(op.attributes.items())),
        )
        for op in top.walk()
    )
