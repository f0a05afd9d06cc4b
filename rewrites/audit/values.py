"""Draws the numbers of constants, and those of the arguments on which a program is first run."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from irstep.ir.build import dense
from irstep.ir.dense import DenseAttr
from irstep.ir.elements import Array, DType, dtype_of
from irstep.ir.types import I1, Type

from .choices import Choices
from .hints import Hints
from .shapes import Dims

_FLOATS = (2, -1.5, 0.5, 3, -0.25, 1.25, -4, 7, -2.5, 0.75, 5, -8)
_INTEGERS = (2, -3, 5, 1, -1, 3, 7, -4, 4, -2, 9, 6)
"""Short and exact in every dtype. None is zero, as that hides most faults."""
_PLAIN = (0.0, 1.0, -1.0, 2.0, 6.0, 0.5)
_DOMAINS = ((1, 0), (0.1, 0), (1, 1), (-1, 0))
"""A scale and a shift for positive values."""
_SEEDS = 24


def cast(values: Array | float | Sequence[float], shape: Dims, element: Type) -> Array:
    with np.errstate(all="ignore"):
        array = np.asarray(values)
        if element.is_integer and array.dtype.kind == "f":
            array = array.astype(np.int64)
        return (array if array.shape == shape else np.resize(array, shape)).astype(
            dtype_of(element)
        )


def stored(array: Array, element: Type) -> DenseAttr:
    """Most draws repeat the constants of an earlier one, whose text and digest are then known."""
    return _stored(array.tobytes(), array.dtype, array.shape, element)


@lru_cache(maxsize=1024)
def _stored(data: bytes, dtype: DType, shape: Dims, element: Type) -> DenseAttr:
    return dense(np.frombuffer(data, dtype).reshape(shape), element)


@lru_cache(maxsize=1024)
def varied(seed: int, shape: Dims, element: Type, positive: bool = False) -> Array:
    pool = np.array(_INTEGERS if element.is_integer or element.is_quantized else _FLOATS)
    values = np.random.default_rng(seed).choice(pool, shape) if seed else np.resize(pool, shape)
    if element == I1:
        return np.asarray(values > 0)
    if dtype_of(element).kind == "c":
        values = values + 1j * np.resize(pool[::-1], shape)
    elif positive or dtype_of(element).kind == "u":
        values = np.abs(values)
    return cast(values, shape, element)


def argument(choices: Choices, shape: Dims, element: Type, positive: bool) -> Array:
    """One of these is in the domain of most ops."""
    if not element.is_float:
        return varied(0, shape, element, positive=True)
    return _moved(shape, element, *choices.pick("domain", _DOMAINS[: 3 if positive else 4]))


@lru_cache(maxsize=1024)
def _moved(shape: Dims, element: Type, scale: float, shift: float) -> Array:
    values = varied(0, shape, element, positive=True)
    return cast(values.astype(np.float64) * scale + shift, shape, element)


def constant(
    choices: Choices, shape: Dims, element: Type, own: Hints, others: Hints, positive: bool
) -> Array:
    """`own` are the hints about this constant, which mostly decide it."""
    spoken_of = bool(own.names)
    weights = (
        6,
        1,
        1 + 2 * spoken_of,
        14 * bool(own.numbers),
        bool(others.numbers),
        0.3 + spoken_of,
    )
    mode = choices.below("values", 6, weights)
    if mode == 5:
        return cast(np.arange(math.prod(shape)) + positive, shape, element)
    if mode in (2, 3, 4) and (pool := (_PLAIN, own.numbers, others.numbers)[mode - 2]):
        number = choices.pick("number", pool)
        # A hint may be a bound, and not the value itself.
        number *= choices.pick("near", (1, 0.5, -1, -0.5, 2), (16, 2, 1, 1, 1))
        return cast(abs(number) or 1 if positive else number, shape, element)
    values = varied(choices.below("seed", _SEEDS), shape, element, positive)
    return cast(values.flat[:1], shape, element) if mode == 1 and values.size else values


def alternatives(drawn: Dims, elements: Sequence[Type], hints: Hints) -> Iterator[Array]:
    """What to try where a constraint refuses a constant of the shape `drawn`."""
    for element in elements:
        for shape in dict.fromkeys((drawn, (), (1,))):
            for number in dict.fromkeys((*hints.numbers[::-1], *_PLAIN[:3])):
                yield cast(number, shape, element)
        for numbers in hints.lists:
            yield cast(numbers, (len(numbers),), element)
        yield cast(0, (0, *drawn[1:]), element)
