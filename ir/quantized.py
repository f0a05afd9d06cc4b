"""What a `!quant.uniform` type says: how its stored integers stand for real numbers."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache

from .types import ScalarType, TextType, Type

_NUMBER = r"[-+]?\d+\.?\d*(?:[eE][-+]?\d+)?"
_PAIR = rf"{_NUMBER}(?::-?\d+)?"
_UNIFORM = re.compile(
    r"!quant\.uniform<(?P<sign>ui?|s?i)(?P<bits>[1-9]\d?)(?:<(?P<low>-?\d+):(?P<high>-?\d+)>)?"
    rf":(?P<expressed>\w+)(?:,(?P<one>{_PAIR})|:(?P<axis>\d+),\{{(?P<many>{_PAIR}(?:,{_PAIR})*)\}})>"
)


@dataclass(frozen=True)
class Uniform:
    """real = scale · (stored − zero point), with one pair for each index along `axis`, if any."""

    lowest: int
    highest: int
    expressed: Type
    scales: tuple[float, ...]
    zero_points: tuple[int, ...]
    axis: int | None


def is_quantized(type_: Type) -> bool:
    """Whether the elements are of any quantized type, so that their array holds storage."""
    element = type_.element
    return isinstance(element, TextType) and element.text.startswith(("!quant.", "!tf_type.q"))


def uniform_of(type_: Type) -> Uniform | None:
    """The parameters of a type's elements; None unless uniform by tensor or along one axis."""
    element = type_.element
    return _parse(element.text) if isinstance(element, TextType) else None


@lru_cache(maxsize=1024)
def _parse(text: str) -> Uniform | None:
    found = _UNIFORM.fullmatch("".join(text.split()))
    if found is None:
        return None
    count = 1 << int(found["bits"])
    lowest = 0 if found["sign"].startswith("u") else -count // 2
    pairs = [pair.partition(":") for pair in (found["one"] or found["many"]).split(",")]
    return Uniform(
        lowest=int(found["low"] or lowest),
        highest=int(found["high"] or lowest + count - 1),
        expressed=ScalarType(found["expressed"]),
        scales=tuple(float(scale) for scale, _, _ in pairs),
        zero_points=tuple(int(zero_point or 0) for _, _, zero_point in pairs),
        axis=None if found["axis"] is None else int(found["axis"]),
    )
