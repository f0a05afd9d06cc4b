"""Reads HLO's own attributes, which the IR keeps as text: dimension numbers and enums."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache

from irstep.ir.core import Op
from irstep.ir.dialects.definition import InvalidOpError

Axes = tuple[int, ...]

_FIELD = re.compile(r"(\w+)\s*=\s*(\[[^\]]*\]|-?\d+)")
_LAYOUT = re.compile(r"\[([^\]]*)\]")


def _text(op: Op, name: str) -> str:
    if name not in op.attributes:
        raise InvalidOpError(f"{op.name} lacks the attribute {name}")
    return str(op.attributes[name])


def enum_attr(op: Op, name: str, cases: Collection[str]) -> str:
    """`RFFT` from `#stablehlo<fft_type RFFT>`, or from a plain string."""
    words: list[str] = re.findall(r"\w+", _text(op, name))
    if not words or words[-1] not in cases:
        raise InvalidOpError(f"{name} of {op.name} needs to be one of {', '.join(cases)}")
    return words[-1]


@lru_cache(maxsize=1024)
def _fields(text: str) -> Mapping[str, Axes]:
    return {key: tuple(map(int, re.findall(r"-?\d+", v))) for key, v in _FIELD.findall(text)}


def fields_attr(op: Op, name: str, *keys: str, others: bool = False) -> list[Axes]:
    """The fields `keys` of `#stablehlo.dot<key = [0, 1], …>`. One that is left out is empty.
    `others` allows further fields."""
    found = _fields(_text(op, name))
    if not others and (unknown := found.keys() - keys):
        raise InvalidOpError(f"{name} of {op.name} has no field {min(unknown)}")
    return [found.get(key, ()) for key in keys]


def check_axes(name: str, axes: Axes, rank: int) -> None:
    if len(set(axes)) != len(axes) or not all(0 <= axis < rank for axis in axes):
        raise InvalidOpError(f"{name} {list(axes)} are not distinct axes of rank {rank}")


def check_lengths(count: int, **lists: Collection[object]) -> None:
    for name, items in lists.items():
        if len(items) != count:
            raise InvalidOpError(f"{name} has {len(items)} entries, needs {count}")


def other_axes(rank: int, axes: Iterable[int]) -> Axes:
    return tuple(sorted(set(range(rank)).difference(axes)))


@dataclass(frozen=True)
class ConvolutionLayout:
    """Axis orders that give (batch, spatial…, feature), and (spatial…, in, out) for `kernel`."""

    input: Axes
    kernel: Axes
    output: Axes


def convolution_layout(op: Op) -> ConvolutionLayout:
    layout = _layout(_text(op, "dimension_numbers"))
    rank = len(layout.input)
    for axes in (layout.input, layout.kernel, layout.output):
        check_lengths(max(rank, 2), dimension_numbers=axes)
        check_axes("dimension_numbers", axes, rank)
    return layout


@lru_cache(maxsize=256)
def _layout(text: str) -> ConvolutionLayout:
    if found := _fields(text):

        def joined(side: str, *parts: str) -> Axes:
            return tuple(axis for part in parts for axis in found.get(f"{side}_{part}", ()))

        data = ("batch_dimension", "spatial_dimensions", "feature_dimension")
        kernel = ("spatial_dimensions", "input_feature_dimension", "output_feature_dimension")
        return ConvolutionLayout(
            joined("input", *data), joined("kernel", *kernel), joined("output", *data)
        )
    lists = [re.findall(r"[\w?]+", part) for part in _LAYOUT.findall(text)]
    spatial = [str(axis) for axis in range(len(lists[0]) - 2)] if lists else []
    orders = (["b", *spatial, "f"], [*spatial, "i", "o"], ["b", *spatial, "f"])
    if [sorted(labels) for labels in lists] != [sorted(order) for order in orders]:
        raise InvalidOpError(f"{text} are not the dimension numbers of a convolution")
    return ConvolutionLayout(
        *(tuple(map(labels.index, order)) for labels, order in zip(lists, orders, strict=True))
    )
