"""The elements at which two runs disagree, as one vector to reason about."""

from __future__ import annotations

from dataclasses import dataclass
from functools import reduce

import numpy as np

from irstep.ir.dialects.shapes import shape_text
from irstep.ir.elements import Array
from irstep.rewrites.check.verdict import Error, Witness

from .side import Outputs, as_wide, epsilon


def distance(a: Array, b: Array) -> Array:
    """0 between equal infinities or two NaNs, and inf where only one is such."""
    with np.errstate(all="ignore"):
        gap = np.abs(a - b)
        if np.isfinite(gap).all():
            return np.asarray(gap)
        return np.where((a == b) | ((a != a) & (b != b)), 0, np.where(gap == gap, gap, np.inf))


def magnitude(values: Array) -> Array:
    """0 for what is not finite."""
    sizes = np.abs(values)
    finite = np.isfinite(sizes)
    return np.asarray(sizes) if finite.all() else np.where(finite, sizes, 0)


def as_numbers(values: Array) -> Array:
    if values.dtype.kind == "O":
        return np.zeros(values.shape)
    return as_wide(values) if epsilon(values.dtype) else values.astype(np.float64)


def scale_of(values: Array) -> float:
    """A result's scale is its largest finite magnitude."""
    return float(
        magnitude(values if values.dtype.kind == "f" else as_numbers(values)).max(initial=0)
    )


def error_of(witness: Witness) -> Error | None:
    """None if the two sides have no results of one shape to measure."""
    errors = [
        Error.of(key, gaps_between(values, witness.after[key]), scale_of(values))
        for key, values in witness.before.items()
        if key in witness.after and values.shape == witness.after[key].shape
    ]
    return reduce(Error.joined, errors) if errors else None


def gaps_between(old: Array, new: Array) -> Array:
    """Two integers may be one float64, and still differ."""
    gaps = distance(as_numbers(old), as_numbers(new))
    return gaps if epsilon(old.dtype) else np.maximum(gaps, old != new)


def shape_gap(old: Outputs, new: Outputs) -> tuple[str, str] | None:
    """An output that the two runs do not both give in one shape, and words for that."""
    for key in (*old, *new):
        if key not in old or key not in new:
            return key, f"only one side gives {key}"
        if old[key].shape != new[key].shape:
            shapes = f"{shape_text(old[key].shape)} before and {shape_text(new[key].shape)} after"
            return key, f"the shape is {shapes}"
    return None


@dataclass(frozen=True)
class _OutputDoubts:
    """The doubts within one output. `indices` are flat."""

    key: str
    shape: tuple[int, ...]
    indices: Array


class Doubts:
    """A float is in doubt if it is off by more than `steps` of its dtype's rounding steps, and by
    more than its output is `allowed`. `left_out` masks elements that do not count."""

    def __init__(
        self, old: Outputs, new: Outputs, steps: int, allowed: dict[str, float], left_out: Outputs
    ) -> None:
        self._runs: list[_OutputDoubts] = []
        self.error = Error()
        self.has_tolerated = False
        gaps = []
        for key, values in old.items():
            unequal = np.asarray(values != new[key])
            indices = np.flatnonzero(unequal & ~left_out[key] if key in left_out else unequal)
            if not indices.size:
                continue
            a, b = (np.ravel(v)[indices] for v in (values, new[key]))
            gap = gaps_between(a, b)
            self.error = self.error.joined(Error.of(key, gap[np.isfinite(gap)], scale_of(values)))
            beyond = gap > steps * epsilon(values.dtype) * magnitude(as_numbers(a))
            kept = beyond & (gap > allowed.get(key, 0))
            self.has_tolerated |= bool((beyond != kept).any())
            if kept.any():
                self._runs.append(_OutputDoubts(key, values.shape, indices[kept]))
                gaps.append(gap[kept])
        self.gap = np.concatenate([np.zeros(0), *gaps])

    def __bool__(self) -> bool:
        return bool(self._runs)

    @property
    def keys(self) -> list[str]:
        return [run.key for run in self._runs]

    def pick(self, outputs: Outputs) -> Array | None:
        """The doubtful elements of another run; None if its outputs have other shapes."""
        if any(r.key not in outputs or outputs[r.key].shape != r.shape for r in self._runs):
            return None
        return np.concatenate([as_numbers(np.ravel(outputs[r.key])[r.indices]) for r in self._runs])

    def spread(self, by_key: dict[str, float]) -> Array:
        """A figure for each output, given to each of its doubts."""
        return np.concatenate([np.full(run.indices.size, by_key[run.key]) for run in self._runs])

    def place(self, position: int) -> tuple[str, int]:
        """The output and the flat index of a doubt."""
        for run in self._runs:
            if position < run.indices.size:
                break
            position -= run.indices.size
        return run.key, int(run.indices[position])
