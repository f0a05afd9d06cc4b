"""Checks one gradient step against float64 finite differences: ⟨dx, v⟩ = ⟨dy, J·v⟩."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ...ir.analysis.extract import extract, free_values, in_text_order
from ...ir.analysis.inputs import Inputs, reachable_functions, slots_of
from ...ir.core import Op, Value, captured_values
from ...ir.dense import ValuesUnknownError
from ...ir.dialects.runtime import EvalError, UnsupportedError
from ...ir.dialects.shapes import shape_text
from ...ir.elements import Array
from ..gradients.placeholder import PLACEHOLDER, Placeholder, inputs_of
from ..timeline import Timeline
from .compare import Settings, rounded
from .cut import with_constants
from .probes import Kind
from .sampler import Sampler, constants_in, smaller_sizes
from .side import Outputs, Side, as_wide
from .verdict import Outcome, Verdict, Witness

_KINDS = (Kind.UNIT, Kind.POSITIVE, Kind.FRACTIONS, Kind.NEGATIVE, Kind.UNIT, Kind.POSITIVE)
_SINGULAR_KINDS = (Kind.SOME_ZEROS, Kind.TIES, Kind.ALL_ZEROS)
_STEP, _TOLERANCE = 1e-6, 1e-4
_SHRINK_FROM, _COSTLY_FROM = 2048, 1 << 17
_ELEMENTWISE_WITNESS_UP_TO = 64
_WHOLE_PATH_UP_TO = 400


@dataclass(frozen=True)
class GradientCut:
    """`forward` gives the op's results. `backward` takes the same inputs and then the dys, and
    gives a dx for each input in `varied`. `dy_for` lists the results that have a dy."""

    forward: Op
    backward: Op
    varied: tuple[int, ...]
    dy_for: tuple[int, ...]
    path: tuple[Op, Op] | None
    """Where a Select lies on the way: the whole forward function, and all that leads to this
    step's dys and dxs."""


def cut_gradient(timeline: Timeline) -> GradientCut | None:
    """None unless the current step lowered a placeholder."""
    step = timeline.current
    assert step is not None
    parts = Placeholder.of(step.matched[0]) if step.matched else None
    if parts is None or step.function is None:
        return None
    op, operands = parts.forward, inputs_of(parts.forward)
    replaced = dict(step.replaced)
    dxs = [replaced[result] for result in step.matched[0].results]
    varied = [operands[index] for index in parts.dx_for]
    added = [new for new in step.change.added if new.function is step.function]
    dys = list(dict.fromkeys(parts.dys.values()))
    helpers = with_constants(added, dxs, spare=[*varied, *dys, *op.results, *operands])
    constants = (value for value in operands if value not in varied)
    # The step may have erased the forward op, and its constants with it.
    with timeline.before():
        shared = with_constants([], list(constants))
    inputs = free_values([*shared, op])
    inputs += [value for value in varied if value not in inputs]
    backward_ops = [*shared, op, *(other for other in helpers if other not in (*shared, op))]
    extra = [value for value in free_values(backward_ops, dxs) if value not in (*inputs, *dys)]
    inputs += extra
    return GradientCut(
        extract([*shared, op], inputs, [op.results[index] for index in parts.dys]),
        extract(backward_ops, [*inputs, *parts.dys.values()], dxs),
        tuple(inputs.index(value) for value in varied),
        tuple(parts.dys),
        _path_through_select(step.function, dys, dxs),
    )


def _path_through_select(function: Op, dys: list[Value], dxs: list[Value]) -> tuple[Op, Op] | None:
    found: set[Op] = set()
    stack = [*dys, *dxs]
    while stack and len(found) <= _WHOLE_PATH_UP_TO:
        op = stack.pop().op
        if op is not None and op.block is not None and op not in found:
            found.add(op)
            stack += captured_values(op)
    names = {op.name for op in found}
    if stack or PLACEHOLDER in names or names.isdisjoint({"tf.Select", "tf.SelectV2"}):
        return None
    forward = next((op for op in _before(function) if function.symbol == f"{op.symbol}_grad"), None)
    if forward is None or forward.body.last is None:
        return None
    body = [op for op in forward.body if op is not forward.body.last]
    if len(body) > _WHOLE_PATH_UP_TO:
        return None
    return (
        extract(body, forward.body.arguments, forward.body.last.operands),
        extract(in_text_order(found), function.body.arguments, [dys[0], *dxs]),
    )


def _before(function: Op) -> list[Op]:
    return [op for op in function.block or () if op.name == "func.func" and op is not function]


def check_gradient(cut: GradientCut, settings: Settings) -> Outcome:
    try:
        return _check(cut, settings)
    except (EvalError, ValuesUnknownError) as error:
        return Outcome(Verdict.UNKNOWN, str(error))


def _check(cut: GradientCut, settings: Settings) -> Outcome:
    if any(op.name == PLACEHOLDER for f in reachable_functions([cut.backward]) for op in f.walk()):
        raise UnsupportedError(
            "the callee's gradient is built by the next steps, which are checked"
        )
    slots, constants = slots_of(cut.forward), constants_in([cut.forward, cut.backward])
    sampler = Sampler(slots, constants, settings.seed)
    test = _Test(cut, sampler, settings)
    if not sampler.sizes and sampler.elements > _SHRINK_FROM:
        sampler.sizes = smaller_sizes(slots, constants)
        try:
            if sampler.sizes and (outcome := test.run()).verdict in (Verdict.SAME, Verdict.EDGE):
                return outcome
        except EvalError:
            pass
        sampler.sizes = {}
    return test.run()


class _Test:
    def __init__(self, cut: GradientCut, sampler: Sampler, settings: Settings) -> None:
        self.cut, self.sampler, self.settings = cut, sampler, settings
        self.forward = Side(cut.forward, pause=settings.pause)
        self.backward = Side(cut.backward, pause=settings.pause)
        self.rng = sampler.prober.rng
        self.labels = {slot.key: slot.label for slot in slots_of(cut.backward)}

    def run(self) -> Outcome:
        probes, costly = 0, self.sampler.elements > _COSTLY_FROM
        for kind in _KINDS:
            found = self.sampler.accepted(kind, self._outputs)
            if found is None or not all(np.isfinite(y).all() for y in found[1]):
                continue
            inputs = {
                key: as_wide(rounded(v, 6 if v.size > 8 else 3)) for key, v in found[0].items()
            }
            results = self._try(inputs, [self._noise(y, 2) for y in found[1]])
            if isinstance(results, Outcome):
                return results
            probes += results
            if costly and probes:
                break
        if not probes:
            reason = self.sampler.rejection or "no probe was finite and away from a kink"
            return Outcome(Verdict.UNKNOWN, f"finite differences could not be taken: {reason}")
        warning = None if costly else self._nan_through_select() or self._nan_at_singularity()
        if warning is not None:
            return Outcome(Verdict.EDGE, warning.reason, probes, warning.witness)
        return Outcome(Verdict.SAME, "agrees with finite differences", probes)

    def _outputs(self, inputs: Inputs) -> list[Array]:
        outputs = self.forward.run(inputs, True)
        return [outputs[f"result{index}"] for index in range(len(self.cut.dy_for))]

    def _noise(self, like: Array, decimals: int = 12) -> Array:
        noise = np.asarray(
            self.rng.uniform(0.5, 1.5, like.shape) * self.rng.choice([-1, 1], like.shape)
        )
        noise = noise + 1j * self.rng.normal(size=like.shape) if like.dtype.kind == "c" else noise
        return np.asarray(np.round(noise, decimals))

    def _with_dys(self, inputs: Inputs, dys: list[Array]) -> dict[str, Array]:
        count = len(self.cut.forward.body.arguments)
        return {**inputs, **{f"arg{count + index}": dy for index, dy in enumerate(dys)}}

    def _gradients(self, inputs: Inputs) -> dict[str, Array]:
        """The dx of each varied input: the sum of its parts, where the op takes it twice."""
        outputs, dxs = self.backward.run(inputs, True), dict[str, Array]()
        for index, argument in enumerate(self.cut.varied):
            key, dx = f"arg{argument}", outputs[f"result{index}"]
            dxs[key] = dxs[key] + dx if key in dxs and dxs[key].shape == dx.shape else dx
        return dxs

    def _try(self, inputs: Inputs, dys: list[Array]) -> int | Outcome:
        """The number of directions that agreed, or a finding."""
        everything = self._with_dys(inputs, dys)
        try:
            dxs = self._gradients(everything)
        except UnsupportedError:
            raise
        except EvalError as error:
            return Outcome(Verdict.DIFFERS, f"the gradient cannot be computed: {error}")
        agreed = 0
        for key, dx in dxs.items():
            x, label = inputs[key], self.labels[key]
            if dx.shape != x.shape:
                shapes = f"{shape_text(dx.shape)}, but {label} has {shape_text(x.shape)}"
                return Outcome(Verdict.DIFFERS, f"the gradient has the shape {shapes}")
            direction = self._noise(x)
            slope = self._slope(inputs, dys, key, direction)
            if slope is None or not np.isfinite(x).all():
                continue
            terms = np.real(np.conj(dx) * direction)
            margin = _TOLERANCE * float(np.sqrt(np.sum(terms**2)) + abs(slope[0])) + slope[1]
            if not abs(float(terms.sum()) - slope[0]) <= margin:
                reason = f"the gradient by {label} disagrees with finite differences"
                witness = self._witness(everything, dys, key, dx, direction)
                return Outcome(Verdict.DIFFERS, reason, 1, witness)
            agreed += 1
        return agreed

    def _slope(
        self, inputs: Inputs, dys: list[Array], key: str, direction: Array
    ) -> tuple[float, float] | None:
        """⟨dy, J·v⟩ and its own uncertainty; None near a kink, where the two sides disagree."""
        try:
            low, middle, high = (
                self._outputs({**inputs, key: np.asarray(inputs[key] + h * direction)})
                for h in (-_STEP, 0, _STEP)
            )
            left, right = (
                np.concatenate(
                    [np.real(np.conj(dy) * (b - a)).ravel() / _STEP for dy, a, b in rows]
                )
                for rows in (
                    zip(dys, low, middle, strict=True),
                    zip(dys, middle, high, strict=True),
                )
            )
        except (EvalError, ValueError):
            return None
        size = sum(float(np.abs(y).sum()) for y in middle)
        noise, bend = 1e-15 * size / _STEP + 1e-9, float(np.abs(right - left).sum())
        if not bend <= 1e-3 * float(np.abs(right).sum()) + noise:
            return None
        return float((left + right).sum()) / 2, noise + bend

    def _witness(
        self, inputs: Inputs, dys: list[Array], key: str, dx: Array, direction: Array
    ) -> Witness:
        """Finite differences beside the rule's dx: by element if there are few, else along v."""
        own = {k: v for k, v in inputs.items() if any(k == s.key for s in self.sampler.slots)}
        if dx.size <= _ELEMENTWISE_WITNESS_UP_TO and dx.dtype.kind != "c":
            units = np.eye(dx.size).reshape(dx.size, *dx.shape)
        else:
            units, dx = direction[None], np.asarray(np.real(np.conj(dx) * direction).sum())
        slopes = [self._slope(own, dys, key, unit) for unit in units]
        expected = np.array([s[0] if s else np.nan for s in slopes]).reshape(dx.shape)
        index = int(np.nan_to_num(np.abs(expected - dx)).argmax())
        sides = ("expected", "the rule's")
        return Witness(
            inputs, {"result0": expected}, {"result0": dx}, "result0", index, self.labels, sides
        )

    def _nan_at_singularity(self) -> Outcome | None:
        for kind in _SINGULAR_KINDS:
            found = self.sampler.accepted(kind, self._outputs)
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
        sampler = Sampler(slots, constants_in([forward.function]), self.settings.seed)
        own = [slot.key for slot in slots_of(forward.function)]
        for kind in (*_SINGULAR_KINDS, Kind.UNIT, Kind.NEGATIVE, Kind.LARGE):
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
