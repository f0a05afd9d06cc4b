"""Stores a recording's large constants in few bytes. A compiler lays most weights out anew."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping
from itertools import permutations
from pathlib import Path

import numpy as np

from irstep.ir.elements import Array

_TENSOR = re.compile(r"tensor<((?:\d+x)*)\D+(\d+)>")
_HIGHEST_RANK = 5

Transposed = tuple[str, list[int], list[int]]
"""The name of other weights, their shape, and the order of its axes that gives these."""


def transposes(folder: Path, types: Mapping[str, str]) -> dict[str, Transposed]:
    """The files of weights that hold an earlier one's values in another order."""
    recipes = {}
    alike: dict[tuple[int, int, int], list[str]] = defaultdict(list)
    for name, type_ in types.items():
        values = _read(folder / name, type_)
        earlier = alike[values.size, values.itemsize, int(values.sum(dtype=np.uint64))]
        others = ((other, _read(folder / other, types[other])) for other in earlier[-4:])
        found = (
            (other, list(source.shape), list(axes))
            for other, source in others
            for axes in _orders(source.shape)
            if _gives(source.transpose(axes), values)
        )
        if recipe := next(found, None):
            recipes[name] = recipe
        else:
            earlier.append(name)
    return recipes


def transposed(data: bytes, shape: list[int], axes: list[int]) -> bytes:
    return np.frombuffer(data, np.uint8).reshape([*shape, -1]).transpose([*axes, -1]).tobytes()


def _read(file: Path, type_: str) -> Array:
    found = _TENSOR.fullmatch(type_)
    assert found is not None
    shape = [int(size) for size in found.group(1).split("x")[:-1] if size != "1"]
    return np.fromfile(file, f"u{int(found.group(2)) // 8}").reshape(shape)


def _orders(shape: tuple[int, ...]) -> list[tuple[int, ...]]:
    return list(permutations(range(len(shape))))[1:] if len(shape) <= _HIGHEST_RANK else []


def _gives(
    source: Array,
    values: Array,
) -> bool:
    flat = values.reshape(-1)
    return np.array_equal(source.flat[:64], flat[:64]) and np.array_equal(source.reshape(-1), flat)
