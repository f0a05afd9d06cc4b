"""The inputs that a check tries: ordinary ones first, then the extremes of each dtype."""

from __future__ import annotations

import enum
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from irstep.ir.dialects.runtime import UnsupportedError
from irstep.ir.elements import Array, DType, float_limits, integer_limits, is_float

Shape = tuple[int, ...]
SMALLEST, LARGEST = 1e-3, 1e3
"""The sizes of ordinary floats, besides zero."""
_POOL = 65521
"""A large tensor repeats so many values: a prime, so that no two of its rows are alike."""
_NARROW_FROM = 2048
"""From so many elements on, drawing in float64 would take longer than most runs."""


class ProbeKind(enum.Enum):
    """The value is how a reason speaks of it."""

    UNIT = "values near 1"
    POSITIVE = "positive values"
    NEGATIVE = "negative values"
    FRACTIONS = "values from 0 to 1"
    ABOVE_ONE = "values above 1"
    SMALL = "small values"
    LARGE = "large values"
    SPREAD = "values of mixed sizes"
    TIES = "ties"
    SOME_ZEROS = "zeros"
    ALL_ZEROS = "all zeros"
    LANDMARKS = "the program's own constants"
    MIXED = "mixed values"
    INTEGER_LIMITS = "the least and greatest integers"
    NEAR_LANDMARKS = "values close to a constant"
    OFFSET = "a large offset"
    TINY = "tiny values"
    HUGE = "values near the dtype's limit"
    INFINITE = "inf"
    NAN = "NaN"

    @property
    def extreme(self) -> bool:
        return self in _EXTREME


_EXTREME = (
    ProbeKind.INFINITE,
    ProbeKind.NAN,
    ProbeKind.OFFSET,
    ProbeKind.HUGE,
    ProbeKind.TINY,
    ProbeKind.NEAR_LANDMARKS,
)
_NEVER_REPEATED = (ProbeKind.UNIT, ProbeKind.LANDMARKS)
"""Each repeat has the same maximum, so the first probe has to tell a tensor from a part of it."""
_PLAIN = [
    kind for kind in ProbeKind if kind not in (*_EXTREME, ProbeKind.MIXED, ProbeKind.INTEGER_LIMITS)
]
ORDINARY = (*_PLAIN, ProbeKind.LARGE, ProbeKind.TIES, ProbeKind.LANDMARKS, *[ProbeKind.MIXED] * 3)
SCHEDULE = (*ORDINARY, *_EXTREME)
BRIEF_SCHEDULE = (
    ProbeKind.UNIT,
    ProbeKind.POSITIVE,
    ProbeKind.SMALL,
    ProbeKind.LARGE,
    ProbeKind.TIES,
    ProbeKind.INFINITE,
)
"""For programs that are costly to run."""
GLANCE_SCHEDULE = (
    *(ProbeKind.UNIT, ProbeKind.LARGE, ProbeKind.MIXED, ProbeKind.TIES, ProbeKind.LANDMARKS),
    *[ProbeKind.MIXED] * 12,
)
"""For a check that is cut short: the most unlike kinds come first."""
HEAVY_SCHEDULE = (ProbeKind.UNIT, ProbeKind.SMALL)
"""For whole networks."""


@dataclass
class Prober:
    """`landmarks` are the program's small constants, where its behaviour is apt to change."""

    rng: np.random.Generator
    landmarks: Sequence[Array] = ()

    def draw(
        self, kind: ProbeKind, shape: Shape, dtype: DType, valid: range | None = None
    ) -> Array:
        """`valid` limits integers."""
        if kind is ProbeKind.MIXED:
            kind = _PLAIN[self.rng.integers(len(_PLAIN))]
        if math.prod(shape) > 4 * _POOL and is_float(dtype) and kind not in _NEVER_REPEATED:
            return np.resize(self.draw(kind, (_POOL,), dtype), shape)
        values: object
        with np.errstate(all="ignore"):
            if dtype.kind == "b":
                values = self.rng.random(shape) < {ProbeKind.ALL_ZEROS: 0, ProbeKind.LARGE: 1}.get(
                    kind, 0.5
                )
            elif dtype.kind == "c":
                part = np.finfo(dtype).dtype
                values = self._floats(kind, shape, part) + 1j * self._floats(kind, shape, part)
            elif is_float(dtype):
                values = self._floats(kind, shape, dtype)
            elif dtype.kind == "O":
                values = self.rng.choice(["", "a", "b", "ab"], shape)
            else:
                values = self._integers(kind, shape, dtype, valid)
            return np.asarray(values).astype(dtype, copy=False)

    def _floats(self, kind: ProbeKind, shape: Shape, dtype: DType) -> Array:
        rng, limits = self.rng, float_limits(dtype)
        is_narrow = dtype.itemsize <= 4 and math.prod(shape) >= _NARROW_FROM
        normal: Array = rng.standard_normal(shape, np.float32 if is_narrow else np.float64)

        def signed(values: Array | float) -> Array:
            return np.asarray(np.copysign(values, normal))

        def unit() -> Array:
            return signed(np.maximum(np.abs(normal) * 2, SMALLEST))

        def sizes(low: float, high: float) -> Array:
            return signed(np.exp(rng.uniform(np.log(low), np.log(high), shape)))

        def among(special: Array | float) -> Array:
            chosen = np.asarray(rng.random(shape) < 0.35)
            if chosen.size and not chosen.any() and rng.random() < 0.7:
                chosen.flat[0] = True
            return np.where(chosen, special, unit())

        largest = min(LARGEST, float(limits.max))
        match kind:
            case ProbeKind.POSITIVE | ProbeKind.NEGATIVE:
                return np.asarray(
                    (np.abs(unit()) + 0.1) * (1 if kind is ProbeKind.POSITIVE else -1)
                )
            case ProbeKind.FRACTIONS:
                return np.asarray(rng.uniform(0.02, 0.98, shape))
            case ProbeKind.ABOVE_ONE:
                return np.asarray(rng.uniform(1.1, 9, shape))
            case ProbeKind.SMALL:
                return sizes(SMALLEST, 5 * SMALLEST)
            case ProbeKind.LARGE:
                return sizes(min(3, largest / 2), largest)
            case ProbeKind.SPREAD:
                return sizes(SMALLEST, largest)
            case ProbeKind.TIES:
                return np.asarray(rng.integers(-4, 5, shape) / rng.choice([1, 2]))
            case ProbeKind.SOME_ZEROS:
                return among(0.0)
            case ProbeKind.ALL_ZEROS:
                return np.zeros(shape)
            case ProbeKind.LANDMARKS:
                return among(self._landmarks(shape, SMALLEST, largest))
            case ProbeKind.NEAR_LANDMARKS:
                return np.asarray(self._landmarks(shape, 0, np.inf) * (1 + 1e-4 * normal))
            case ProbeKind.OFFSET:
                return np.asarray(unit() + float(limits.eps) ** -0.75)
            case ProbeKind.TINY:
                tiny = sizes(float(limits.smallest_subnormal), float(limits.tiny) ** 0.5)
                # Zeros of both signs are among them.
                return np.asarray(tiny * (rng.random(shape) < 0.75))
            case ProbeKind.HUGE:
                return signed(float(limits.max) * rng.uniform(0.3, 1, shape))
            case ProbeKind.INFINITE:
                return among(signed(np.inf))
            case ProbeKind.NAN:
                return among(np.nan)
        return unit()

    def _landmarks(self, shape: Shape, low: float, high: float) -> Array:
        """The program's constants in that range of sizes: one that broadcasts to `shape` whole,
        as a per-channel mean does, or else single values."""
        fitting = [c for c in self.landmarks if c.size > 1 and c.shape == shape[-c.ndim :]]
        if fitting and self.rng.random() < 0.5:
            values = np.broadcast_to(fitting[self.rng.integers(len(fitting))], shape)
        else:
            pool = np.concatenate([[1.0, 6.0], *(c.flat[:4] for c in self.landmarks)])
            values = self.rng.choice(pool, shape) * self.rng.choice([1, 1, -1], shape)
        return np.where((np.abs(values) >= low) & (np.abs(values) <= high), values, 1.0)

    def _integers(self, kind: ProbeKind, shape: Shape, dtype: DType, valid: range | None) -> Array:
        try:
            limits = integer_limits(dtype)
        except ValueError:
            raise UnsupportedError(f"probes of {dtype} are unsupported") from None
        low, high = int(limits.min), int(limits.max)
        if valid is not None and max(low, valid.start) <= min(high, valid.stop - 1):
            low, high = max(low, valid.start), min(high, valid.stop - 1)
        wide = np.uint64 if high >= 1 << 63 else np.int64
        if kind in (ProbeKind.INTEGER_LIMITS, ProbeKind.HUGE, ProbeKind.INFINITE):
            ends = [low, min(low + 1, high), max(high - 1, low), high, min(max(-1, low), high)]
            return np.asarray(self.rng.choice(np.array(ends, wide), shape))
        if kind is ProbeKind.LANDMARKS:
            near = self._landmarks(shape, 0, 2**31) + self.rng.integers(-1, 2, shape)
            return np.asarray(np.clip(near, max(low, -(2**31)), min(high, 2**31)).astype(wide))
        start, stop = _INTEGER_RANGES.get(kind, (low, high))
        if max(start, low) <= min(stop, high):
            low, high = max(start, low), min(stop, high)
        return np.asarray(self.rng.integers(low, high, shape, wide, endpoint=True))


_INTEGER_RANGES = {
    ProbeKind.UNIT: (-9, 9),
    ProbeKind.POSITIVE: (1, 9),
    ProbeKind.NEGATIVE: (-9, -1),
    ProbeKind.FRACTIONS: (0, 1),
    ProbeKind.ABOVE_ONE: (2, 9),
    ProbeKind.SMALL: (1, 2),
    ProbeKind.SPREAD: (-1000, 1000),
    ProbeKind.TIES: (-2, 2),
    ProbeKind.SOME_ZEROS: (0, 3),
    ProbeKind.ALL_ZEROS: (0, 0),
}
