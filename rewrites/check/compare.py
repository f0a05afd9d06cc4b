"""Compares two functions on seeded probes, and gives a verdict."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...ir.analysis.inputs import Inputs, Slot, reachable_functions, slots_of
from ...ir.core import Op
from ...ir.dense import ValuesUnknownError
from ...ir.dialects import definitions
from ...ir.dialects.access import constant_attr
from ...ir.dialects.runtime import EvalError, LimitError, UnsupportedError
from ...ir.elements import Array, dtype_of
from ...ir.module import function_type
from ...ir.types import compatible, join_types
from .budget import COSTLY_FROM, HEAVY_FROM, MAX_WORK, work_of
from .judge import Gap, Judge, evidence, relative_error
from .probes import BRIEF_SCHEDULE, HEAVY_SCHEDULE, SCHEDULE, Kind
from .sampler import Sampler, constants_in, smaller_sizes
from .side import Outputs, Side, as_wide, epsilon
from .verdict import Outcome, Verdict, Witness

_SHRINK_FROM = 2048
_SHRINK_UP_TO_OPS = 2000
_DRAW_WORK = 4
"""Drawing an element costs as much as making so many."""
_FULL_SIZE_UP_TO = 1 << 23
_REPEAT_UP_TO = 64
"""Inputs with so few elements see each kind of probe several times."""
_SATURATED_BELOW = 10
"""Results that grow by less than this factor from unit to large inputs are saturated."""


@dataclass(frozen=True)
class Settings:
    """`inputs` are the user's own. `bound` is the error that a lossy rewrite may bring."""

    seed: int = 0
    inputs: Inputs | None = None
    bound: float | None = None
    pause: Callable[[], object] = lambda: None


def compare(before: Op, after: Op, settings: Settings | None = None) -> Outcome:
    """Whether the function `after` computes what `before` does."""
    old, new = function_type(before), function_type(after)
    for what, a, b in (("takes", old.inputs, new.inputs), ("gives", old.results, new.results)):
        if len(a) != len(b) or not all(map(compatible, a, b)):
            reason = f"before {what} ({join_types(a)}), but after {what} ({join_types(b)})"
            return Outcome(Verdict.INVALID, reason)
    try:
        return _Comparison(before, after, settings or Settings()).conclude()
    except (EvalError, ValuesUnknownError) as error:
        return Outcome(Verdict.UNKNOWN, str(error))


def rounded(values: Array, digits: int) -> Array:
    """`values` to so many significant digits."""
    if not epsilon(values.dtype) or values.dtype.kind == "c":
        return values
    wide = as_wide(values)
    with np.errstate(all="ignore"):
        unit = 10.0 ** (np.floor(np.log10(np.abs(wide))) - digits + 1)
        short = np.round(wide / unit) * unit
    return np.where(np.isfinite(short), short, wide).astype(values.dtype)


class _Comparison:
    def __init__(self, before: Op, after: Op, settings: Settings) -> None:
        self.settings = settings
        self.scopes = [[f, *reachable_functions([f])] for f in (before, after)]
        merged = {slot.key: slot for slot in (*slots_of(after), *slots_of(before))}
        self.slots: list[Slot] = list(merged.values())
        self.constants = constants_in([*self.scopes[0], *self.scopes[1]])
        self.sampler = Sampler(self.slots, self.constants, settings.seed)
        stand_ins = _stand_ins(self.scopes, settings.seed)
        self.note = "; elided constants were given the same values in order" if stand_ins else ""
        old, new = (Side(function, stand_ins, settings.pause) for function in (before, after))
        self.judge = Judge(old, new, steps={})
        self.probes = 0
        self.has_evidence = False
        self.edge: Outcome | None = None
        self.error = self.largest = 0.0
        self.saturated = ""

    def conclude(self) -> Outcome:
        finding = self._own_inputs() or self._run(self._left_after_smaller_sizes())
        if finding is not None:
            return replace(finding, probes=self.probes, reason=finding.reason + self.note)
        if not self.has_evidence:
            rejection = self.sampler.rejection
            reason = "the before side gave no number on any probe"
            if rejection is not None and not self.probes:
                reason = f"no valid input was found: {rejection}"
            return Outcome(Verdict.UNKNOWN, reason, self.probes)
        if self.settings.bound is not None and (self.error or self.saturated):
            reason = f"lossy by design: off by {self.error:.2%} of the largest result"
            reason += f", within {self.settings.bound:.1%}{self.saturated}"
            return Outcome(Verdict.EDGE, reason, self.probes)
        outcome = self.edge or Outcome(Verdict.SAME, "agrees on every probe")
        return replace(outcome, probes=self.probes, reason=outcome.reason + self.note)

    def _own_inputs(self) -> Outcome | None:
        inputs = self.settings.inputs
        if inputs is None or any(slot.key not in inputs for slot in self.slots):
            return None
        inputs = {slot.key: inputs[slot.key] for slot in self.slots}
        floats = [as_wide(values) for values in inputs.values() if epsilon(values.dtype)]
        extreme = not all(np.isfinite(values).all() for values in floats)
        return self._judge(inputs, self._run_before(inputs), "your inputs", extreme, shorten=False)

    def _left_after_smaller_sizes(self) -> Sequence[Kind]:
        """Run all probes on smaller tensors, and give those still due at full size.

        A rewrite may rest on a size, so trouble sends all probes to full size, and success is
        followed by one probe there, unless every op is elementwise.
        """
        elementwise = self._is_elementwise()
        sizes = smaller_sizes(self.slots, self.constants, elementwise)
        if not sizes or self.sampler.elements < _SHRINK_FROM or self._gains_little(sizes):
            return self._schedule()
        edge, had_evidence = self.edge, self.has_evidence
        self.sampler.resize(sizes)
        self.has_evidence = False
        try:
            finding = self._run(self._schedule())
            clean = finding is None and self.has_evidence
        except EvalError:
            finding, clean = None, False
        self.sampler.resize({})
        if not clean and finding is not None and self._work() > MAX_WORK:
            raise LimitError("differs at smaller sizes, and is too large to run at its own")
        if not clean:
            self.edge, self.has_evidence = edge, had_evidence
            return self._schedule()
        affordable = self.sampler.elements <= _FULL_SIZE_UP_TO and self._work() <= MAX_WORK
        return (Kind.UNIT,) if affordable and not elementwise else ()

    def _gains_little(self, sizes: dict[int, int]) -> bool:
        """A network's constants and attributes tie most of its sizes."""
        before = self.judge.before.function
        if sum(1 for _ in before.walk()) > _SHRINK_UP_TO_OPS:
            return True
        return work_of(before, sizes) > max(HEAVY_FROM, work_of(before, {}) // 4)

    def _work(self) -> int:
        sampler = self.sampler
        return work_of(self.judge.before.function, sampler.sizes) + _DRAW_WORK * sampler.elements

    def _schedule(self) -> Sequence[Kind]:
        work = self._work()
        if work > MAX_WORK and self.has_evidence:
            self.note += "; too large for more than your inputs"
            return ()
        if work > MAX_WORK:
            raise LimitError(
                f"too large: one run takes {work / MAX_WORK:.1f} times the budget for probes; "
                "give --inputs, or check the steps one by one with --check"
            )
        if self.settings.bound is not None:
            return (Kind.UNIT, Kind.UNIT, Kind.LARGE, Kind.SMALL)
        if work > HEAVY_FROM:
            return HEAVY_SCHEDULE
        if work > COSTLY_FROM:
            return BRIEF_SCHEDULE
        return SCHEDULE * (3 if self.sampler.elements <= _REPEAT_UP_TO and work < 4096 else 1)

    def _is_elementwise(self) -> bool:
        ops = (op for scope in self.scopes for op in scope[0].body if op.operands and op.results)
        known = definitions()
        per_element = ("tf.Identity", "tf.BiasAdd")
        return all(
            op.name in per_element
            or op.attr("is_training") is False
            or (op.name in known and known[op.name].elementwise)
            for op in ops
        )

    def _run(self, schedule: Sequence[Kind]) -> Outcome | None:
        floats = any(slot.type and epsilon(dtype_of(slot.type)) for slot in self.slots)
        rejected = 0
        for index, kind in enumerate(schedule if self.slots else schedule[:1]):
            extreme = kind.extreme and floats
            if extreme and self.edge is not None:
                continue
            # Ordinary probes are there for the algebra; a few of them suffice for the precision.
            in_dtype = extreme or self.sampler.elements <= _REPEAT_UP_TO or index % 4 == 0
            found = self.sampler.accepted(kind, self._run_before)
            if found is None:
                rejected += 1
                if rejected >= (1 if self.sampler.sizes else 4) and not self.has_evidence:
                    break
            elif finding := self._judge(*found, kind.value, extreme, in_dtype):
                return finding
        return None

    def _run_before(self, inputs: Inputs) -> Outputs:
        judge = self.judge
        if not judge.steps:
            native = judge.before.run(inputs, False)
            judge.steps = {key: epsilon(values.dtype) for key, values in native.items()}
            try:
                judge.before.run(inputs, True)
                judge.after.run(inputs, True)
            except UnsupportedError:
                # An op that reads a float's bits has no meaning in float64.
                judge.wide = False
            except EvalError:
                pass
        outputs = judge.before.run(inputs, judge.wide)
        empty = outputs and not any(values.size for values in outputs.values())
        if empty and self.sampler.loose and self._may_have_elements():
            raise EvalError("every result is empty at these sizes")
        return outputs

    def _may_have_elements(self) -> bool:
        results = function_type(self.judge.before.function).results
        return any(0 not in (result.shape or ()) for result in results)

    def _judge(
        self,
        inputs: Inputs,
        old: Outputs,
        what: str,
        extreme: bool,
        in_dtype: bool = True,
        shorten: bool = True,
    ) -> Outcome | None:
        self.probes += 1
        self.has_evidence |= not extreme and evidence(old)
        if self.settings.bound is not None:
            return self._against_bound(inputs, old, self.settings.bound, what)
        gap = None if extreme else self.judge.algebra(inputs, old)
        if gap is not None and gap.decisive:
            if shorten and self._work() <= HEAVY_FROM:
                inputs, gap = self._shortened(inputs, gap)
            reason = gap.detail or f"the results differ on {what}"
            return Outcome(Verdict.DIFFERS, reason, witness=self._witness(inputs, gap))
        if self.edge is None:
            gap = gap or (self.judge.precision(inputs, old, extreme) if in_dtype else None)
            if gap is not None:
                witness = self._witness(inputs, gap)
                self.edge = Outcome(Verdict.EDGE, _edge_reason(witness, gap, what), witness=witness)
        return None

    def _against_bound(
        self, inputs: Inputs, old: Outputs, bound: float, what: str
    ) -> Outcome | None:
        try:
            error, gap = relative_error(old, self.judge.after.run(inputs, self.judge.wide))
        except (UnsupportedError, LimitError):
            raise
        except EvalError as failure:
            error, gap = (
                np.inf,
                Gap(next(iter(old), ""), 0, True, f"the after side fails: {failure}"),
            )
        largest = max((float(np.abs(as_wide(v)).max(initial=0)) for v in old.values()), default=0)
        before, self.largest = self.largest, max(self.largest, largest)
        # The error grows with the inputs. Behind a clamp such as Relu6 the results do not, so
        # they are no measure for it.
        scaled = what == Kind.LARGE.value and any(epsilon(v.dtype) for v in inputs.values())
        if scaled and bound < error < np.inf and largest < _SATURATED_BELOW * before:
            self.saturated = f"; by {error:.2%} on large values, where the results saturate"
            return None
        self.error = max(self.error, error)
        if gap is None or error <= bound:
            return None
        reason = gap.detail or f"off by {error:.2%} of the largest result, over {bound:.1%}"
        return Outcome(Verdict.DIFFERS, reason, witness=self._witness(inputs, gap))

    def _shortened(self, inputs: Inputs, gap: Gap) -> tuple[Inputs, Gap]:
        """Inputs with fewer digits that still show the difference."""
        for digits in (1, 2, 3) if self.sampler.elements < COSTLY_FROM else (2,):
            short = {key: rounded(values, digits) for key, values in inputs.items()}
            try:
                found = self.judge.algebra(short, self._run_before(short))
            except EvalError:
                continue
            if found is not None and found.decisive:
                return short, found
        return inputs, gap

    def _witness(self, inputs: Inputs, gap: Gap) -> Witness:
        outputs = []
        for side in (self.judge.before, self.judge.after):
            try:
                outputs.append(side.run(inputs, False))
            except EvalError:
                outputs.append({})
        labels = {slot.key: slot.label for slot in self.slots}
        return Witness(inputs, outputs[0], outputs[1], gap.output, gap.index, labels)


def _edge_reason(witness: Witness, gap: Gap, what: str) -> str:
    sides = [outputs.get(gap.output) for outputs in (witness.before, witness.after)]
    found = [as_wide(v).flat[gap.index] for v in sides if v is not None and gap.index < v.size]
    if gap.detail or len(found) < 2 or not all(epsilon(v.dtype) for v in found):
        return f"differs only at extremes, on {what}" + (gap.detail and f": {gap.detail}")
    if np.isfinite(found).all():
        return f"loses digits on {what}"
    return f"gives {found[1]:.6g} where it gave {found[0]:.6g}, on {what}"


def _stand_ins(scopes: Sequence[Sequence[Op]], seed: int) -> dict[Op, Array]:
    """Seeded values for elided constants: the nth of a type gets the same on both sides."""
    sides = [
        [op for f in scope for op in f.walk() if (held := constant_attr(op)) and held.elided]
        for scope in scopes
    ]
    old, new = (sorted(side, key=lambda op: str(op.result.type)) for side in sides)
    if [op.result.type for op in old] != [op.result.type for op in new]:
        raise UnsupportedError(
            "the two sides have different elided constants, so none can be paired"
        )
    rng, found = np.random.default_rng(seed), {}
    for a, b in zip(old, new, strict=True):
        shape = a.result.type.static_shape or ()
        # Scaled by the fan-in, so that a deep network keeps its values in range.
        scale = max(1, int(np.prod(shape[1:]))) ** -0.5 if a.result.type.is_float else 1
        found[a] = found[b] = np.asarray(rng.normal(0, scale, shape)).astype(
            dtype_of(a.result.type)
        )
    return found
