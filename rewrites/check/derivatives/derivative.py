"""Checks one gradient step against float64 finite differences: ⟨dx, v⟩ = ⟨dy, J·v⟩."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import islice

import numpy as np

from irstep.ir.analysis.loops import WHILES, trip_count
from irstep.ir.analysis.state import reachable_ops
from irstep.ir.dialects.runtime import EvalError, LimitError, UnsupportedError
from irstep.ir.dialects.shapes import shape_text
from irstep.ir.elements import Array
from irstep.ir.errors import ValuesUnknownError
from irstep.ir.eval.inputs import Inputs, slots_of
from irstep.rewrites.check.judging.doubts import error_of
from irstep.rewrites.check.judging.side import Outputs, Side, as_wide, epsilon, rounded
from irstep.rewrites.check.probing.budget import COSTLY_FROM, work_of
from irstep.rewrites.check.probing.probes import SMALLEST, ProbeKind
from irstep.rewrites.check.probing.sampler import Sampler, constants_in
from irstep.rewrites.check.probing.sizes import smaller_sizes
from irstep.rewrites.check.settings import Settings
from irstep.rewrites.check.verdict import Error, Outcome, Verdict, Witness

from .completion import complete, departs, open_placeholders
from .cut import CutKind, GradientCut
from .premises import kinds_left_out, with_premises

_DELICATE = (ProbeKind.SMALL, ProbeKind.LARGE, *[ProbeKind.TIES, ProbeKind.SOME_ZEROS] * 2)
"""Kinds on which a right gradient may overflow or meet a pole."""
_KINDS = (
    ProbeKind.UNIT,
    ProbeKind.POSITIVE,
    ProbeKind.FRACTIONS,
    ProbeKind.NEGATIVE,
    ProbeKind.ABOVE_ONE,
    *_DELICATE,
)
_LEFT_OUT = {
    CutKind.NESTED: {ProbeKind.TIES, ProbeKind.SOME_ZEROS},
    CutKind.SAVING: set(_DELICATE),
    CutKind.FOREIGN: {ProbeKind.TIES},
}
"""Among many ops, the kinks of some can hide those of others."""
_ZEROED_INPUTS, _FEW_TURNS = 4, 200
_SINGULAR_KINDS = (ProbeKind.SOME_ZEROS, ProbeKind.TIES, ProbeKind.ALL_ZEROS)
_STEP, _TOLERANCE = 1e-6, 1e-5
_SHRINK_FROM, _COSTLY_FROM = 2048, 1 << 17
_ELEMENTWISE_WITNESS_UP_TO = 64
_HUGE = 1e30
_SIDES = ("expected", "the rule's")
_STRAIGHT_THROUGH = "a straight-through rule: linear in dy, but finite differences do not apply"


def check_gradient(cut: GradientCut, settings: Settings, straight_through: bool) -> Outcome:
    try:
        with np.errstate(all="ignore"):
            return _check(cut, settings, straight_through)
    except (EvalError, ValuesUnknownError) as error:
        return Outcome(Verdict.UNKNOWN, str(error))


def _check(cut: GradientCut, settings: Settings, straight_through: bool) -> Outcome:
    if cut.kind is not CutKind.NESTED:
        return _probe(cut, settings, straight_through)
    complete(cut.backward)
    if left := open_placeholders(cut.backward):
        reason = f"it holds {left[0]}, which has no built-in gradient; the next steps are checked"
        return Outcome(Verdict.UNKNOWN, reason, deferred=True)
    outcome = _probe(cut, settings, straight_through)
    if not outcome.agrees and (name := departs(cut.forward)):
        reason = f"it holds {name}, whose gradient need not be its derivative"
        return Outcome(Verdict.UNKNOWN, f"{reason}; the next steps are checked", deferred=True)
    return outcome


def _probe(cut: GradientCut, settings: Settings, straight_through: bool) -> Outcome:
    slots, constants = (
        slots_of(cut.forward),
        constants_in([*cut.forward.walk(), *cut.backward.walk()]),
    )
    sampler = Sampler(slots, constants, settings.seed)
    test = _Test(cut, sampler, settings, straight_through)
    if sampler.elements > _SHRINK_FROM:
        sampler.resize(smaller_sizes(slots, constants, reachable_ops(cut.forward)))
        try:
            if sampler.sizes and (outcome := test.run()).verdict in (Verdict.SAME, Verdict.EDGE):
                return outcome
        except EvalError:
            pass
        sampler.resize({})
    return test.run()


class _Test:
    def __init__(
        self, cut: GradientCut, sampler: Sampler, settings: Settings, straight_through: bool
    ) -> None:
        self.straight_through = straight_through
        self.cut, self.sampler, self.settings = cut, sampler, settings
        self.forward = Side(cut.forward, pause=settings.pause)
        self.backward = Side(cut.backward, pause=settings.pause)
        # A rule holds constants such as 2/√π in the op's own dtype.
        steps = (epsilon(values.dtype) for values in constants_in(cut.backward.walk()))
        self.tolerance = max(
            _TOLERANCE,
            settings.tolerance if cut.kind is CutKind.FOREIGN else 0,
            2 * max(steps, default=0),
        )
        self._middle: tuple[Inputs, list[Array]] | None = None
        self.error = Error()
        self.rng = sampler.prober.rng
        self.labels = {slot.key: slot.label for slot in slots_of(cut.backward)}
        self.labels |= {slot.key: slot.label for slot in sampler.slots}
        self._unjudged: set[str] = set()
        self._is_open_ended = any(
            op.name in WHILES and trip_count(op) is None for op in self.forward.ops
        )
        self._takes_dys = len(cut.backward.body.arguments) > len(cut.forward.body.arguments)

    def _draws(self) -> Iterator[tuple[ProbeKind, Inputs]]:
        # Integers and dynamic sizes steer which elements meet, which takes more draws to show.
        steered = any(slot.type and slot.type.is_integer for slot in self.sampler.slots)
        left_out = kinds_left_out(self.cut.forward) | _LEFT_OUT.get(self.cut.kind, set())
        kinds = [kind for kind in _KINDS if kind not in left_out]
        repeats = 3 if self.cut.kind is CutKind.RULE and (steered or self.sampler.loose) else 1
        if self.settings.inputs is not None:
            yield ProbeKind.UNIT, {key: as_wide(v) for key, v in self.settings.inputs.items()}
        for kind in kinds * repeats:
            if (found := self._accepted(kind)) is None:
                continue
            inputs = {key: _point(kind, values) for key, values in found[0].items()}
            yield kind, inputs
            if kind is ProbeKind.POSITIVE and ProbeKind.SOME_ZEROS in kinds:
                # Zeros in every input at once mostly meet a pole, as in xlogy(0, 0).
                for key in dict.fromkeys(f"arg{n}" for n in self.cut.varied[:_ZEROED_INPUTS]):
                    values = inputs[key].copy()
                    values.flat[::2] = 0
                    yield ProbeKind.SOME_ZEROS, {**inputs, key: values}

    def _accepted(self, kind: ProbeKind) -> tuple[Inputs, list[Array]] | None:
        try:
            return self.sampler.accepted(kind, self._outputs)
        except LimitError as error:
            # A loop that runs until it converges may not do so on every kind of input.
            if not self._is_open_ended:
                raise
            self.sampler.rejection = error
            return None

    def run(self) -> Outcome:
        if self._is_open_ended:
            self.forward.turns, usual = _FEW_TURNS, self.forward.turns
            if (outcome := self._run()).verdict is not Verdict.UNKNOWN:
                return outcome
            self.forward.turns = usual
        return self._run()

    def _run(self) -> Outcome:
        probes, work = 0, work_of(self.cut.backward, self.sampler.sizes)
        costly = self.sampler.elements > _COSTLY_FROM or work > COSTLY_FROM
        is_saving = self.cut.kind is CutKind.SAVING
        self._unjudged = (
            set()
            if self.cut.kind in (CutKind.RULE, CutKind.SAVING)
            else {f"arg{n}" for n in self.cut.varied}
        )
        for kind, inputs in islice(self._draws(), self.settings.glance):
            results = self._unchanged(inputs) if is_saving else self._try(kind, inputs)
            if isinstance(results, Outcome):
                return results
            probes += results
            if costly and probes and not self._unjudged:
                break
        if is_saving and probes:
            return Outcome(Verdict.SAME, "the loop gives the same results", probes, error=Error())
        if probes and self._unjudged and not self.straight_through:
            names = ", ".join(self.labels[key] for key in sorted(self._unjudged))
            return Outcome(Verdict.UNKNOWN, f"no probe of {names} was away from a kink", probes)
        if self.straight_through:
            return Outcome(Verdict.UNKNOWN, _STRAIGHT_THROUGH, probes)
        if not probes:
            reason = self.sampler.rejection or "no probe was finite and away from a kink"
            return Outcome(Verdict.UNKNOWN, f"finite differences could not be taken: {reason}")
        try:
            warning = None if costly else self._nan_through_select() or self._nan_at_singularity()
        except EvalError:
            # These probes look only for a note, and do not keep to the op's premises.
            warning = None
        if warning is not None:
            return Outcome(Verdict.EDGE, warning.reason, probes, warning.witness, self.error)
        return Outcome(Verdict.SAME, "agrees with finite differences", probes, error=self.error)

    def _unchanged(self, inputs: Inputs) -> int | Outcome:
        """1 if a loop gives with its tapes what it gave without, or a finding."""
        try:
            before = self.forward.run(inputs, True)
        except EvalError:
            return 0
        after = self.backward.run(inputs, True)
        for key, values in before.items():
            if not np.array_equal(values, after[key], equal_nan=bool(epsilon(values.dtype))):
                witness = Witness(inputs, before, after, key, 0, self.labels)
                return Outcome(Verdict.DIFFERS, "the loop gives other results", 1, witness)
        return 1

    def _outputs(self, inputs: Inputs) -> list[Array]:
        outputs = self.forward.run(inputs, True)
        keys = [f"result{index}" for index in range(len(self.cut.dy_for))]
        if not outputs.keys() >= set(keys):
            raise UnsupportedError("a result is typed as a tensor, and is not one")
        return [outputs[key] for key in keys]

    def _noise(self, like: Array, decimals: int = 12) -> Array:
        noise = np.asarray(
            self.rng.uniform(0.5, 1.5, like.shape) * self.rng.choice([-1, 1], like.shape)
        )
        noise = noise + 1j * self.rng.normal(size=like.shape) if like.dtype.kind == "c" else noise
        return np.asarray(np.round(noise, decimals))

    def _with_dys(self, inputs: Inputs, dys: list[Array]) -> dict[str, Array]:
        count, dys = len(self.cut.forward.body.arguments), dys if self._takes_dys else []
        return {**inputs, **{f"arg{count + index}": dy for index, dy in enumerate(dys)}}

    def _gradients(self, inputs: Inputs) -> dict[str, Array]:
        """The dx of each varied input: the sum of its parts, where the op takes it twice."""
        outputs, dxs = self.backward.run(inputs, True), dict[str, Array]()
        for index, argument in enumerate(self.cut.varied):
            key, dx = f"arg{argument}", outputs[f"result{index}"]
            dxs[key] = dxs[key] + dx if key in dxs and dxs[key].shape == dx.shape else dx
        return dxs

    def _try(self, kind: ProbeKind, inputs: Inputs) -> int | Outcome:
        """The number of directions that agreed, or a finding."""
        try:
            inputs = with_premises(self.cut.forward, inputs, self.rng)
            ys = self._outputs(inputs)
        except EvalError as error:
            self.sampler.rejection = error
            return 0
        if not all(np.isfinite(y).all() for y in ys):
            return 0
        # A filler such as the lowest float, in an empty segment, would drown every difference.
        dys = [np.asarray(self._noise(y, 2) * (np.abs(y) < _HUGE)) for y in ys]
        dys = dys if self._takes_dys else [np.ones_like(y) for y in ys]
        everything = self._with_dys(inputs, dys)
        try:
            dxs = self._gradients(everything)
        except (UnsupportedError, LimitError):
            raise
        except EvalError as error:
            # Drawn sizes, such as no segments at all, can leave nothing to gather a dx from.
            if not any(y.size for y in ys):
                return 0
            return Outcome(Verdict.DIFFERS, f"the gradient cannot be computed: {error}")
        for key, dx in dxs.items():
            x, label = inputs[key], self.labels[key]
            if dx.shape != x.shape:
                shapes = f"{shape_text(dx.shape)}, but {label} has {shape_text(x.shape)}"
                return Outcome(Verdict.DIFFERS, f"the gradient has the shape {shapes}")
        if self.straight_through:
            return self._not_linear(inputs, dys, dxs) or 1
        is_delicate = kind in _DELICATE or self.cut.kind is CutKind.NESTED
        if is_delicate and not all(np.isfinite(dx).all() for dx in dxs.values()):
            return 0
        if kind is ProbeKind.TIES:
            # Equal values move alike, so ties last and the result is smooth. However a rule
            # shares a dy among them, the shares have to add up.
            directions = [{key: np.asarray(1 + inputs[key] ** 2) for key in dxs}]
        else:
            scale = SMALLEST if kind is ProbeKind.SMALL else 1
            directions = [{key: np.asarray(scale * self._noise(inputs[key]))} for key in dxs]
        agreed = 0
        for direction in directions:
            agrees = self._agrees(inputs, dys, dxs, direction)
            if agrees is False:
                names = " and ".join(self.labels[key] for key in direction)
                reason = f"the gradient by {names} disagrees with finite differences"
                witness = self._witness(everything, dys, dxs, direction, kind is not ProbeKind.TIES)
                where = " at ties" if kind is ProbeKind.TIES else ""
                return Outcome(Verdict.DIFFERS, reason + where, 1, witness, error_of(witness))
            if agrees:
                agreed += 1
                self._unjudged -= direction.keys()
        return agreed

    def _not_linear(self, inputs: Inputs, dys: list[Array], dxs: Inputs) -> Outcome | None:
        """Whatever a rule takes for the derivative, −2·dy has to give −2·dx."""
        everything = self._with_dys(inputs, [np.asarray(-2 * dy) for dy in dys])
        for key, dx in self._gradients(everything).items():
            expected = np.asarray(-2 * dxs[key])
            wrong = np.abs(dx - expected) > self.tolerance * np.abs(expected).max(initial=0)
            if wrong.any():
                sides = {"result0": expected}, {"result0": dx}
                index = int(wrong.argmax())
                witness = Witness(everything, *sides, "result0", index, self.labels, _SIDES)
                reason = f"the gradient by {self.labels[key]} is not linear in dy"
                return Outcome(Verdict.DIFFERS, reason, 1, witness, error_of(witness))
        return None

    def _agrees(
        self, inputs: Inputs, dys: list[Array], dxs: Inputs, direction: Inputs
    ) -> bool | None:
        """None where finite differences cannot tell. To be held against a rule, a slope has to
        come out the same with a longer step, as one made by rounding or by a kink does not."""
        slope = self._slope(inputs, dys, direction)
        if slope is None:
            return None
        terms = _terms(dxs, direction)
        gap = abs(float(terms.sum()) - slope[0])
        scale = float(np.linalg.norm(terms) + abs(slope[0]))
        if gap <= self.tolerance * scale + slope[1]:
            beyond = np.array(max(gap - slope[1], 0))
            self.error = self.error.joined(Error.of("result0", beyond, scale))
            return True
        again = self._slope(inputs, dys, direction, 7 * _STEP)
        return None if again is None or abs(again[0] - slope[0]) > gap / 4 else False

    def _slope(
        self, inputs: Inputs, dys: list[Array], direction: Inputs, step: float = _STEP
    ) -> tuple[float, float] | None:
        """⟨dy, J·v⟩ and its own uncertainty; None near a kink, where the two sides disagree."""

        def at(h: float) -> list[Array]:
            moved = {key: np.asarray(inputs[key] + h * v) for key, v in direction.items()}
            return self._outputs({**inputs, **moved})

        def weighted(ends: list[Array], starts: list[Array]) -> Array:
            rows = zip(dys, ends, starts, strict=True)
            return np.concatenate([np.real(np.conj(dy) * (b - a)).ravel() for dy, b, a in rows])

        try:
            if self._middle is None or self._middle[0] is not inputs:
                self._middle = inputs, self._outputs(inputs)
            middle = self._middle[1]
            left, right = weighted(middle, at(-step)) / step, weighted(at(step), middle) / step
        except (EvalError, ValueError):
            return None
        size = sum(float(np.abs(dy * y).sum()) for dy, y in zip(dys, middle, strict=True))
        noise, bend = 1e-15 * size / step + 1e-9, float(np.abs(right - left).sum())
        if not np.isfinite(bend) or bend > 1e-3 * float(np.abs(right).sum()) + noise:
            return None
        return float((left + right).sum()) / 2, noise + bend

    def _witness(
        self, inputs: Inputs, dys: list[Array], dxs: Inputs, direction: Inputs, smooth: bool
    ) -> Witness:
        """Finite differences beside the rule's dx: by element if there are few, else along v."""
        own = {k: v for k, v in inputs.items() if any(k == s.key for s in self.sampler.slots)}
        key = next(iter(direction))
        dx, units = dxs[key], [direction]
        if smooth and dx.size <= _ELEMENTWISE_WITNESS_UP_TO and dx.dtype.kind != "c":
            units = [{key: unit} for unit in np.eye(dx.size).reshape(dx.size, *dx.shape)]
        else:
            dx = np.asarray(_terms(dxs, direction).sum())
        slopes = [self._slope(own, dys, unit) for unit in units]
        expected = np.array([s[0] if s else np.nan for s in slopes]).reshape(dx.shape)
        index = int(np.nan_to_num(np.abs(expected - dx)).argmax())
        return Witness(
            inputs, {"result0": expected}, {"result0": dx}, "result0", index, self.labels, _SIDES
        )

    def _nan_at_singularity(self) -> Outcome | None:
        for kind in _SINGULAR_KINDS:
            found = self._accepted(kind)
            if found is not None and all(np.isfinite(y).all() for y in found[1]):
                inputs = self._with_dys(found[0], [np.ones_like(y) for y in found[1]])
                forward = {"result0": found[1][0]}
                reason = "a finite result gets a NaN gradient"
                if warning := _nan_warning(
                    reason, inputs, forward, self._gradients(inputs), self.labels
                ):
                    return warning
        return None

    def _nan_through_select(self) -> Outcome | None:
        if self.cut.path is None:
            return None
        forward, backward = (Side(f, pause=self.settings.pause) for f in self.cut.path)
        slots = slots_of(backward.function)
        sampler = Sampler(slots, constants_in(forward.function.walk()), self.settings.seed)
        own = [slot.key for slot in slots_of(forward.function)]
        for kind in (*_SINGULAR_KINDS, ProbeKind.UNIT, ProbeKind.NEGATIVE, ProbeKind.LARGE):
            found = sampler.accepted(kind, lambda inputs: backward.run(inputs, False))
            if found is None:
                continue
            inputs, (dy, *dxs) = found[0], found[1].values()
            results = forward.run({key: inputs[key] for key in own}, False)
            if all(np.isfinite(as_wide(v)).all() for v in (dy, *results.values())):
                reason = "a finite result gets a NaN gradient from a Select's other branch"
                labels = {slot.key: slot.label for slot in slots}
                if warning := _nan_warning(reason, inputs, results, dict(enumerate(dxs)), labels):
                    return warning
        return None


def _point(kind: ProbeKind, values: Array) -> Array:
    """A draw in float64, with few digits. Ties are kept off 0 and 1, where rules have poles."""
    if kind is ProbeKind.TIES and epsilon(values.dtype):
        return np.asarray(0.375 + np.abs(as_wide(values)) % 1.5, as_wide(values).dtype)
    return as_wide(rounded(values, 6 if values.size > 8 else 3))


def _terms(dxs: Inputs, direction: Inputs) -> Array:
    return np.concatenate([np.real(np.conj(dxs[key]) * v).ravel() for key, v in direction.items()])


def _nan_warning(
    reason: str,
    inputs: Inputs,
    forward: Outputs,
    dxs: Mapping[str, Array] | Mapping[int, Array],
    labels: Mapping[str, str],
) -> Outcome | None:
    for dx in dxs.values():
        if (nan := dx != dx).any():
            sides = ("result", "gradient")
            witness = Witness(
                inputs, forward, {"result0": dx}, "result0", int(nan.argmax()), labels, sides
            )
            return Outcome(Verdict.EDGE, reason, witness=witness)
    return None
