"""Judges a rewrite that is lossy by design against the bound that it declares."""

from __future__ import annotations

import numpy as np

from irstep.ir.dialects.runtime import EvalError
from irstep.rewrites.check.judging.doubts import as_numbers, distance, scale_of, shape_gap
from irstep.rewrites.check.judging.judge import Gap, Judge, Probe
from irstep.rewrites.check.judging.side import epsilon
from irstep.rewrites.check.probing.probes import ProbeKind
from irstep.rewrites.check.verdict import Error

LOSSY_SCHEDULE = (ProbeKind.UNIT, ProbeKind.UNIT, ProbeKind.LARGE, ProbeKind.SMALL)
_SATURATED_BELOW = 10
"""Results that grow by less than this factor from unit to large inputs are saturated."""


class LossyJudge(Judge):
    """Its `tolerance` is the bound."""

    _largest = 0.0
    _saturated = ""

    def gap(self, probe: Probe, findings_only: bool = False) -> Gap | None:
        old, new = self.outputs(probe)
        if isinstance(new, EvalError):
            return Gap(next(iter(old), ""), 0, True, f"the after side fails: {new}")
        if unlike := shape_gap(old, new):
            return Gap(unlike[0], 0, True, unlike[1])
        error, index = Error(), 0
        for key, values in old.items():
            numbers = as_numbers(values)
            gaps = np.where(np.isfinite(numbers), distance(numbers, as_numbers(new[key])), 0)
            if (scale := scale_of(values)) and gaps.max() / scale > error.relative:
                error, index = Error.of(key, gaps, scale), int(gaps.argmax())
        largest = max(map(scale_of, old.values()), default=0)
        earlier, self._largest = self._largest, max(self._largest, largest)
        # The error grows with the inputs. Behind a clamp such as Relu6 the results do not, so
        # they are no measure for it.
        grown = probe.what == ProbeKind.LARGE.value and any(
            epsilon(v.dtype) for v in probe.inputs.values()
        )
        is_over = error.relative > self.tolerance
        if grown and is_over and error.relative < np.inf and largest < _SATURATED_BELOW * earlier:
            self._saturated = (
                f"; by {error.relative:.2%} on large values, where the results saturate"
            )
            return None
        self.error = self.error.joined(error)
        reason = f"off by {error.relative:.2%} of the largest result, over {self.tolerance:.1%}"
        return Gap(error.result or "", index, True, reason) if is_over else None

    @property
    def loss(self) -> str | None:
        """What was lost within the bound, if anything."""
        lost = f"lossy by design: off by {self.error.relative:.2%} of the largest result"
        words = f"{lost}, within {self.tolerance:.1%}{self._saturated}"
        return words if self.error.relative or self._saturated else None
