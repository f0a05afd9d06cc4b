"""Checks HLO's dimension numbers and lists of axes."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from irstep.ir.core import Op
from irstep.ir.dialects.definition import InvalidOpError
from irstep.ir.terms.attributes import Axes, ConvolutionLabels, DimensionNumbers


def fields_attr(op: Op, name: str, *keys: str) -> list[Axes]:
    """The fields `keys` of `#stablehlo.dot<key = [0, 1], …>`. One that is left out is empty."""
    found = _numbers(op, name)
    if unknown := found.fields.keys() - keys:
        raise InvalidOpError(f"{name} of {op.name} has no field {min(unknown)}")
    return list(map(found.axes, keys))


def _numbers(op: Op, name: str) -> DimensionNumbers:
    found = op.attributes.get(name)
    if found is None:
        raise InvalidOpError(f"{op.name} lacks the attribute {name}")
    if not isinstance(found, DimensionNumbers):
        raise InvalidOpError(f"{found} are not the dimension numbers of {op.name}")
    return found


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
    layout = _layout(op)
    rank = len(layout.input)
    for axes in (layout.input, layout.kernel, layout.output):
        check_lengths(max(rank, 2), dimension_numbers=axes)
        check_axes("dimension_numbers", axes, rank)
    return layout


def _layout(op: Op) -> ConvolutionLayout:
    given = op.attributes.get("dimension_numbers")
    if not isinstance(given, ConvolutionLabels):
        found = _numbers(op, "dimension_numbers")

        def joined(side: str, *parts: str) -> Axes:
            return tuple(axis for part in parts for axis in found.axes(f"{side}_{part}"))

        data = ("batch_dimension", "spatial_dimensions", "feature_dimension")
        kernel = ("spatial_dimensions", "input_feature_dimension", "output_feature_dimension")
        return ConvolutionLayout(
            joined("input", *data), joined("kernel", *kernel), joined("output", *data)
        )
    lists = given.input, given.kernel, given.output
    spatial = [str(axis) for axis in range(len(lists[0]) - 2)]
    orders = (["b", *spatial, "f"], [*spatial, "i", "o"], ["b", *spatial, "f"])
    if [sorted(labels) for labels in lists] != [sorted(order) for order in orders]:
        raise InvalidOpError(f"{given} are not the dimension numbers of a convolution")
    return ConvolutionLayout(
        *(tuple(map(labels.index, order)) for labels, order in zip(lists, orders, strict=True))
    )
