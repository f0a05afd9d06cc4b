"""The `!quant` types: how stored integers stand for real numbers."""

from __future__ import annotations

from dataclasses import dataclass

from irstep.ir.attributes import float_literal
from irstep.ir.types import F64, ScalarType, Type

from .written import Written


@dataclass(frozen=True)
class Storage:
    """Integers of `bits` bits, of which those from `lowest` to `highest` are used."""

    bits: int
    signed: bool
    lowest: int
    highest: int

    @classmethod
    def full(cls, bits: int, signed: bool) -> Storage:
        lowest = -(1 << bits) // 2 if signed else 0
        return cls(bits, signed, lowest, lowest + (1 << bits) - 1)

    def __str__(self) -> str:
        name = f"{'i' if self.signed else 'u'}{self.bits}"
        is_full = self == self.full(self.bits, self.signed)
        return name if is_full else f"{name}<{self.lowest}:{self.highest}>"


class QuantizedType(Written, Type):
    """The base of all kinds. A calibrated type has no storage yet, and an `any` type may
    leave its expressed type open."""

    storage: Storage | None
    expressed: Type | None

    @property
    def is_quantized(self) -> bool:
        return True

    @property
    def stored_as(self) -> Type:
        held = self.storage
        return ScalarType(f"{'i' if held.signed else 'ui'}{held.bits}") if held else self


@dataclass(frozen=True)
class UniformType(QuantizedType):
    """real = scale · (stored − zero point), with one pair for each index along `axis`, if any."""

    storage: Storage
    expressed: Type
    scales: tuple[float, ...]
    zero_points: tuple[int, ...]
    axis: int | None = None

    def __hash__(self) -> int:
        # There may be thousands of scales.
        return hash((self.storage, self.axis, self.scales[:4], self.zero_points[:4]))

    def spell(self) -> str:
        pairs = ",".join(
            float_literal(scale, F64) + (f":{zero}" if zero else "")
            for scale, zero in zip(self.scales, self.zero_points, strict=True)
        )
        grid = f", {pairs}" if self.axis is None else f":{self.axis}, {{{pairs}}}"
        return f"!quant.uniform<{self.storage}:{self.expressed}{grid}>"


@dataclass(frozen=True)
class AnyQuantizedType(QuantizedType):
    storage: Storage
    expressed: Type | None = None

    def spell(self) -> str:
        return f"!quant.any<{self.storage}{f':{self.expressed}' if self.expressed else ''}>"


@dataclass(frozen=True)
class CalibratedType(QuantizedType):
    """Real numbers that were seen to lie from `least` to `most`."""

    expressed: Type
    least: float
    most: float
    storage = None

    @property
    def stored_as(self) -> Type:
        return self.expressed

    def spell(self) -> str:
        least, most = (float_literal(bound, F64) for bound in (self.least, self.most))
        return f"!quant.calibrated<{self.expressed}<{least}:{most}>>"


@dataclass(frozen=True)
class OtherQuantizedType(QuantizedType):
    """One of which only the storage is understood, such as a type with a scale for each block."""

    storage: Storage
    whole: str
    expressed = None

    def spell(self) -> str:
        return self.whole


def uniform_of(type_: Type) -> UniformType | None:
    """A type's elements, if they are uniform by tensor or along one axis."""
    return type_.element if isinstance(type_.element, UniformType) else None
