"""reduce, reduce_window, select_and_scatter and map."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import ints_attr
from irstep.ir.dialects.array.declare import array_op
from irstep.ir.dialects.definition import InvalidOpError
from irstep.ir.dialects.runtime import Call
from irstep.ir.elements import Array
from irstep.ir.traits import hlo
from irstep.ir.types import Shape, Type, tensor

from .computation import IN_ORDER, Computation, region_flops, yielded_types
from .fields import check_axes, other_axes
from .sizes import agreed_shape
from .window import HloWindow, read_window

T = TypeVar("T")


def _halves(operands: Sequence[T]) -> tuple[Sequence[T], Sequence[T]]:
    if not operands or len(operands) % 2:
        raise InvalidOpError("each input needs one initial value")
    return operands[: len(operands) // 2], operands[len(operands) // 2 :]


def _input_shape(op: Op) -> Shape | None:
    return agreed_shape("the inputs", (value.type.shape for value in _halves(op.operands)[0]))


def computed_types(op: Op, shape: Shape | None, index: int = 0) -> list[Type]:
    """Tensors of `shape`, of the elements that a region gives."""
    return [tensor(shape, type_.element) for type_ in yielded_types(op, index)]


def reduce_types(op: Op) -> list[Type]:
    shape, axes = _input_shape(op), ints_attr(op, "dimensions")
    if shape is not None:
        check_axes("dimensions", axes, len(shape))
        shape = tuple(shape[axis] for axis in other_axes(len(shape), axes))
    return computed_types(op, shape)


def reduce_flops(op: Op) -> int | None:
    before, after = op.operands[0].type.size, op.result.type.size
    return None if before is None or after is None else region_flops(op, max(0, before - after))


@array_op(*hlo("reduce"), infer=reduce_types, flops=reduce_flops)
def reduce(call: Call, *operands: Array) -> list[Array]:
    (inputs, inits), axes = _halves(operands), ints_attr(call.op, "dimensions")
    check_axes("dimensions", axes, inputs[0].ndim)
    order = (*sorted(axes), *other_axes(inputs[0].ndim, axes))
    return Computation(call).fold([x.transpose(order) for x in inputs], inits, len(axes))


def _window(op: Op, rank: int | None) -> HloWindow:
    sizes = ints_attr(op, "window_dimensions", None if rank is None else (1,) * rank)
    if min(sizes, default=1) < 1:
        raise InvalidOpError(f"window_dimensions {list(sizes)} need to be positive")
    return read_window(op, sizes)


def _comparisons(op: Op, windows: int | None) -> int | None:
    """A window of n elements takes n - 1 runs of the first region."""
    size = math.prod(ints_attr(op, "window_dimensions", ()))
    return region_flops(op, None if windows is None else windows * (size - 1))


def reduce_window_types(op: Op) -> list[Type]:
    shape = _input_shape(op)
    return computed_types(op, None if shape is None else _window(op, len(shape)).positions(shape))


@array_op(
    *hlo("reduce_window"),
    infer=reduce_window_types,
    flops=lambda op: _comparisons(op, op.result.type.size),
)
def reduce_window(call: Call, *operands: Array) -> list[Array]:
    inputs, inits = _halves(operands)
    window = _window(call.op, inputs[0].ndim)
    axis = window.scanned_axis(inputs[0].shape)
    if axis is not None and inputs[0].shape[axis] > IN_ORDER:
        # A cumulative sum is written as n windows of n elements, which would take n² steps.
        combine, step = Computation(call), -1 if window.high[axis] else 1
        rows = combine.scan([x.swapaxes(0, axis)[::step] for x in inputs], mirrored=step < 0)
        return [x[::step].swapaxes(0, axis) for x in combine(*inits, *rows)]
    views = [window.view(call, x, init) for x, init in zip(inputs, inits, strict=True)]
    return Computation(call).fold(views, inits, inputs[0].ndim)


def select_and_scatter_types(op: Op) -> list[Type]:
    shape, source = (value.type.shape for value in op.operands[:2])
    if shape is not None:
        agreed_shape(
            "the source and the windows", [source, _window(op, len(shape)).positions(shape)]
        )
    return computed_types(op, shape, 1)


def select_and_scatter_flops(op: Op) -> int | None:
    windows = op.operands[1].type.size
    select, scatter = _comparisons(op, windows), region_flops(op, windows, 1)
    return None if select is None or scatter is None else select + scatter


@array_op(
    *hlo("select_and_scatter"), infer=select_and_scatter_types, flops=select_and_scatter_flops
)
def select_and_scatter(call: Call, x: Array, source: Array, init: Array) -> list[Array]:
    """Each source element goes to the element that its window selects; never to padding."""
    window, keeps = _window(call.op, x.ndim), Computation(call)
    agreed_shape("the source and the windows", [source.shape, window.positions(x.shape)])
    call.reserve(x.shape, np.dtype(np.int64))
    places = window.view(call, np.arange(x.size).reshape(x.shape), np.array(-1))
    flat, chosen = x.reshape(-1), np.full(source.size, -1)
    for offset in np.ndindex(places.shape[: x.ndim]) if source.size else ():
        rivals = places[(*offset, ...)].reshape(-1)
        wins, both = rivals >= 0, (rivals >= 0) & (chosen >= 0)
        wins[both] = ~keeps(flat[chosen[both]], flat[rivals[both]])[0]
        chosen[wins] = rivals[wins]
    inside = chosen >= 0
    return Computation(call, 1).update(
        [np.broadcast_to(init, x.shape)], chosen[inside], [source.reshape(-1)[inside]]
    )


def map_types(op: Op) -> list[Type]:
    return computed_types(op, agreed_shape("the inputs", (x.type.shape for x in op.operands)))


@array_op(*hlo("map"), infer=map_types, flops=lambda op: region_flops(op, op.result.type.size))
def map_elements(call: Call, first: Array, *others: Array) -> list[Array]:
    return Computation(call)(first, *others)
