"""The real numbers that a quantized tensor's stored integers stand for."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from irstep.ir.dialects.nn.operands import along, round_half_away
from irstep.ir.dialects.runtime import Call, DomainError, UnsupportedError
from irstep.ir.dialects.shapes import normalize_axis
from irstep.ir.elements import Array, DType
from irstep.ir.terms.quantized import uniform_of
from irstep.ir.types import Type

_HALF_TO_EVEN = ("stablehlo", "mhlo")


@dataclass(frozen=True)
class Grid:
    """real = scale · (stored − zero), with one pair for each index along `axis`, if any."""

    scales: Array
    zeros: Array
    axis: int | None
    lowest: int
    highest: int

    @classmethod
    def of(cls, type_: Type) -> Grid:
        uniform = uniform_of(type_)
        if uniform is None:
            raise UnsupportedError(f"quantization as {str(type_.element)[:60]} is unsupported")
        scales, zeros = np.array(uniform.scales), np.array(uniform.zero_points)
        return cls(scales, zeros, uniform.axis, uniform.storage.lowest, uniform.storage.highest)

    @property
    def ends(self) -> tuple[float, float]:
        """The real numbers that every index can hold."""
        low, high = ((end - self.zeros) * self.scales for end in (self.lowest, self.highest))
        return float(low.max()), float(high.min())

    def placed(self, shape: tuple[int, ...]) -> tuple[Array, Array]:
        """The scales and zero points, shaped to broadcast against a tensor."""
        if self.axis is None:
            return self.scales.reshape(()), self.zeros.reshape(())
        axis = normalize_axis(self.axis, len(shape))
        zeros = along(self.zeros, axis, shape, "the zero point")
        return along(self.scales, axis, shape, "the scale"), zeros

    def steps(self, stored: Array, dtype: DType) -> Array:
        """How many steps each element is from zero."""
        zeros = self.placed(stored.shape)[1]
        if stored.itemsize > 2:
            return np.asarray(stored.astype(np.float64) - zeros, dtype)
        return np.asarray(stored.astype(dtype) - zeros.astype(dtype))

    def real(self, stored: Array, dtype: DType) -> Array:
        return np.asarray(self.steps(stored, dtype) * self.placed(stored.shape)[0].astype(dtype))

    def stored(self, call: Call, real: Array) -> Array:
        """HLO adds the zero point and rounds to even. The others round away from zero first."""
        scales, zeros = self.placed(real.shape)
        steps = np.asarray(real / scales.astype(real.dtype))
        if np.isnan(steps).any():
            raise DomainError("NaN has no quantized value")
        if call.rounding is not None:
            return call.rounding(
                call.op, steps.astype(np.float64) + zeros, self.lowest, self.highest
            )
        if call.op.dialect in _HALF_TO_EVEN:
            whole = np.rint((steps + zeros.astype(steps.dtype)).astype(np.float64))
        else:
            whole = round_half_away(steps.astype(np.float64)) + zeros
        return np.asarray(np.clip(whole, self.lowest, self.highest), np.int64)
