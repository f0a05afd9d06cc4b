"""Judges two sides on one set of inputs: wrong algebra, lost precision, or agreement."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...ir.analysis.inputs import Inputs
from ...ir.dialects.runtime import EvalError, LimitError, UnsupportedError
from ...ir.dialects.shapes import shape_text
from ...ir.elements import Array
from .side import Outputs, Side, as_wide, epsilon

SLACK = 8
"""k in the tolerance k · eps · Σ|terms|. Half of it for 16-bit floats and narrower."""
_ROUNDS = 8
_TIPPING_ROUNDS = 24
_FAR = 100


@dataclass(frozen=True)
class Gap:
    """Where two runs disagree. It is `decisive` if neither rounding nor range explains it."""

    output: str
    index: int
    decisive: bool
    detail: str = ""


@dataclass
class Judge:
    """`steps` holds each output's rounding step. `wide` is off where float64 cannot be run."""

    before: Side
    after: Side
    steps: dict[str, float]
    wide: bool = True

    def algebra(self, inputs: Inputs, old: Outputs) -> Gap | None:
        """Compare in float64. `old` is the before side's float64 run, which was its last."""
        overflowed = self.before.left_range
        try:
            new = self.after.run(inputs, self.wide)
        except (UnsupportedError, LimitError):
            raise
        except EvalError as error:
            return Gap(next(iter(old), ""), 0, True, f"the after side fails: {error}")
        overflowed |= self.after.left_range
        if gap := _shape_gap(old, new):
            return gap
        wrong = self._beyond_rounding(inputs, old, new, old, inputs_too=True)
        if wrong and self.wide:
            wrong = self._beyond_own_noise(inputs, old, new, wrong)
        lasting = _beyond_tipping(self.before, inputs, old, new, wrong) if self.wide else wrong
        # The root of a difference that cancels is NaN or not as the after side's rounding falls.
        if self.wide and any(
            np.any(new[key][mask] != new[key][mask]) for key, mask in lasting.items()
        ):
            lasting = _beyond_tipping(self.after, inputs, new, old, lasting)
        for key, mask in lasting.items():
            finite = mask & np.isfinite(old[key]) if epsilon(old[key].dtype) else mask
            if finite.any() and not overflowed:
                return Gap(key, _worst(old[key], new[key], finite), True)
        return next((Gap(key, int(mask.argmax()), False) for key, mask in wrong.items()), None)

    def precision(self, inputs: Inputs, exact: Outputs, extreme: bool) -> Gap | None:
        """Compare in the real dtypes. Extreme inputs are taken as exact, so that cancellation
        which the after side brings in counts against it."""
        try:
            old = self.before.run(inputs, False)
        except EvalError:
            return None
        try:
            new = self.after.run(inputs, False)
        except EvalError as error:
            return Gap(next(iter(old), ""), 0, False, f"the after side fails: {error}")
        if gap := _shape_gap(old, new) or _shape_gap(old, exact):
            return Gap(gap.output, 0, False, gap.detail)
        finite_inputs = all(
            np.isfinite(as_wide(v)).all() for v in inputs.values() if epsilon(v.dtype)
        )
        wrong = self._beyond_rounding(inputs, old, new, exact, not extreme, not finite_inputs)
        return next((Gap(key, int(mask.argmax()), False) for key, mask in wrong.items()), None)

    def _beyond_rounding(
        self,
        inputs: Inputs,
        old: Outputs,
        new: Outputs,
        exact: Outputs,
        inputs_too: bool,
        nan_counts: bool = False,
    ) -> Outputs:
        """A mask for each output that differs by more than the before side's rounding allows.
        The costly measure of that rounding is taken only while something is still in doubt."""
        allowed = {}
        with np.errstate(all="ignore"):
            for key, values in exact.items():
                if step := self.steps.get(key, 0):
                    own_error = np.abs(as_wide(old[key]) - values)
                    allowed[key] = np.nan_to_num(step * np.abs(values) + own_error, posinf=0)
        wrong = self._masks(old, new, allowed, nan_counts)
        for seed in range(_ROUNDS if self.wide else 0):
            if not any(key in allowed for key in wrong):
                break
            try:
                moved = self.before.rounding(inputs, exact, seed, inputs_too)
            except EvalError:
                continue
            allowed |= {k: np.maximum(allowed[k], moved[k]) for k in allowed.keys() & moved.keys()}
            wrong = self._masks(old, new, allowed, nan_counts)
            far = {key: values * _FAR for key, values in allowed.items()}
            if _widespread(wrong) and _widespread(self._masks(old, new, far, nan_counts)):
                break
        return wrong

    def _beyond_own_noise(
        self, inputs: Inputs, old: Outputs, new: Outputs, wrong: Outputs
    ) -> Outputs:
        """Leave out what float64's own rounding on the after side explains."""
        try:
            moved = self.after.rounding(inputs, new, 0, True)
        except EvalError:
            return wrong
        for key in wrong.keys() & moved.keys():
            scale = 1e3 * np.finfo(np.float64).eps / (self.steps.get(key) or 1)
            with np.errstate(all="ignore"):
                wrong[key] = wrong[key] & ~(np.abs(old[key] - new[key]) <= scale * moved[key])
        return {key: mask for key, mask in wrong.items() if mask.any()}

    def _masks(self, old: Outputs, new: Outputs, allowed: Outputs, nan_counts: bool) -> Outputs:
        masks = {}
        for key, values in old.items():
            a, b = as_wide(values), as_wide(new[key])
            mask = a != b
            if epsilon(a.dtype):
                slack = SLACK // 2 if self.steps.get(key, 0) > 1e-4 else SLACK
                with np.errstate(all="ignore"):
                    mask &= ~(np.abs(a - b) <= slack * allowed.get(key, 0))
                mask &= ~(np.isnan(a) & np.isnan(b)) if nan_counts else ~np.isnan(a)
            if np.any(mask):
                masks[key] = np.asarray(mask)
        return masks


def _beyond_tipping(
    side: Side, inputs: Inputs, old: Outputs, new: Outputs, wrong: Outputs
) -> Outputs:
    """Leave out the jumps that rounding sets off on `side`, which gave `old`, as where
    x · 0.1 · 10 is compared with x. A tie between exact values is not among them."""
    for seed in range(_TIPPING_ROUNDS):
        if not wrong or (seed >= 4 and _widespread(wrong)):
            break
        try:
            tipped = side.rounded_otherwise(inputs, seed)
        except EvalError:
            continue
        if _shape_gap(old, tipped) is None:
            left = {k: m & ~_reaches(old[k], new[k], tipped[k]) for k, m in wrong.items()}
            wrong = {key: mask for key, mask in left.items() if mask.any()}
    return wrong


def _widespread(wrong: Outputs) -> bool:
    """So many positions that chance does not explain them, and more runs would not either."""
    return any(np.count_nonzero(mask) > max(100, mask.size // 10) for mask in wrong.values())


def _reaches(old: Array, new: Array, moved: Array) -> Array:
    """Where `moved` lies about as far from `old` as `new` does, or further, on the same side."""
    if old.dtype.kind in "cO":
        return np.asarray(moved == new)
    a, b, c = (values.astype(np.float64) for values in (old, new, moved))
    with np.errstate(all="ignore"):
        return np.asarray((moved == new) | ((c - a) / (b - a) > 0.9))


def evidence(outputs: Outputs) -> bool:
    """Whether any position holds a number, as one that is NaN already shows nothing; or else
    whether the shapes are all that there is to compare."""
    filled = [values for values in outputs.values() if values.size]
    return any(np.any(values == values) for values in filled) if filled else bool(outputs)


def relative_error(old: Outputs, new: Outputs) -> tuple[float, Gap | None]:
    """The largest error as a share of the largest result, and where it is."""
    if gap := _shape_gap(old, new):
        return np.inf, gap
    worst: tuple[float, Gap | None] = (0.0, None)
    for key, values in old.items():
        a, b = values.astype(np.float64), new[key].astype(np.float64)
        known = np.isfinite(a)
        if known.any() and (scale := np.abs(a[known]).max()):
            error = np.nan_to_num(np.abs(a - b), nan=np.inf) * known / scale
            if error.max() > worst[0]:
                worst = float(error.max()), Gap(key, int(error.argmax()), True)
    return worst


def _shape_gap(old: Outputs, new: Outputs) -> Gap | None:
    for key in (*old, *new):
        if key not in old or key not in new:
            return Gap(key, 0, True, f"only one side gives {key}")
        if old[key].shape != new[key].shape:
            shapes = f"{shape_text(old[key].shape)} before and {shape_text(new[key].shape)} after"
            return Gap(key, 0, True, f"the shape is {shapes}")
    return None


def _worst(old: Array, new: Array, mask: Array) -> int:
    if not epsilon(old.dtype):
        return int(mask.argmax())
    with np.errstate(all="ignore"):
        return int(np.where(mask, np.nan_to_num(np.abs(old - new), nan=np.inf), -1).argmax())
