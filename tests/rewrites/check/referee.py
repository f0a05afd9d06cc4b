"""Decides whether a function's results changed, with none of the checker's probes or tolerance:
by many plain random runs of the whole function in float64."""

import ml_dtypes
import numpy as np

from irstep.ir.dialects.runtime import EvalError, UnsupportedError
from irstep.ir.elements import dtype_of, is_float
from irstep.ir.errors import IrstepError
from irstep.ir.eval.inputs import evaluate, slots_of
from irstep.ir.eval.interpreter import Interpreter

RUNS = 150
TOLERANCE = 1e-4
"""Of each result's own size; two rounding steps where the dtype is coarser than that."""


class Referee:
    """All of `references` are right. `known` are valid inputs, whose shapes and integers are kept.
    With a `bound`, only an error over that share of the largest result counts."""

    def __init__(self, references, known=None, bound=None):
        self.references, self.known, self.bound = references, known or {}, bound
        self.rng = np.random.default_rng(12345)
        self.runs = []
        types = [result.type for op in references[0].walk() for result in op.results]
        steps = [2 * float(ml_dtypes.finfo(dtype_of(t)).eps) for t in types if t.is_float]
        self.tolerance = max([TOLERANCE, *steps])

    def changes(self, function):
        """None if the references never ran."""
        valid = False
        for number in range(RUNS):
            if number == len(self.runs):
                self.runs.append(self._reference_run())
            if self.runs[number] is None:
                continue
            valid, (inputs, expected) = True, self.runs[number]
            try:
                found = _run(function, inputs)
            except UnsupportedError:
                return None
            except EvalError:
                return True
            if found is not None and self._apart(expected, found):
                return True
        return False if valid else None

    def _reference_run(self):
        size, rank = self.rng.integers(1, 5), self.rng.integers(1, 4)
        scale = 1 if self.rng.random() < 0.4 else 10 ** self.rng.uniform(-2.5, 2.5)
        try:
            slots = slots_of(self.references[0])
            inputs = {slot.key: self._draw(slot, size, rank, scale) for slot in slots}
            expected = [_run(function, inputs) for function in self.references]
        except IrstepError:
            return None
        return None if None in expected else (inputs, expected)

    def _draw(self, slot, size, rank, scale):
        rng, dtype, known = self.rng, dtype_of(slot.type), self.known.get(slot.key)
        stated = [None] * rank if slot.type.shape is None else slot.type.shape
        shape = [size if dim is None else dim for dim in stated] if known is None else known.shape
        if not is_float(dtype) and dtype.kind != "c":
            low = 0 if dtype.kind in "ub" or rng.random() < 0.5 else -9
            high = 2 if dtype.kind == "b" else rng.choice([2, 4, 10])
            return np.asarray(rng.integers(low, high, shape) if known is None else known, dtype)
        values = np.asarray(rng.normal(0, scale, shape))
        # Ordinary inputs, as `differs` defines them, are no smaller than this.
        values = np.copysign(np.maximum(np.abs(values), 1e-3), values)
        values = np.round(values) + 0.0 if scale == 1 and rng.random() < 0.3 else values
        values = np.abs(values) if rng.random() < 0.4 else values
        if dtype.kind == "c":
            values = values + 1j * rng.normal(0, scale, shape)
        return np.asarray(values).astype(dtype)

    def _apart(self, expected, found):
        if found.keys() != expected[0].keys():
            return True
        for key, values in found.items():
            if values.shape != expected[0][key].shape:
                return True
            if np.all([self._wrong(right[key], values) for right in expected], axis=0).any():
                return True
        return False

    def _wrong(self, right, values):
        if right.dtype.kind not in "fc":
            return right != values
        finite = np.isfinite(right)
        largest = np.abs(right[finite]).max(initial=0)
        allowed = self.tolerance * np.abs(right) + (self.bound or 1e-9) * largest + 1e-12
        with np.errstate(all="ignore"):
            return finite & ~(np.abs(right - values) <= allowed)


def _run(function, inputs):
    """None where even float64 overflows."""
    interpreter = Interpreter(wide=True, loop_budget=1000, memory_budget=1 << 24)
    outputs = evaluate(interpreter, function, inputs)
    return None if interpreter.left_range else outputs
