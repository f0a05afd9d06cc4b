"""Builds mhlo: static shapes get static broadcasts, and dynamic ones their dynamic forms."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np

from irstep.ir import F32, I1, I32, I64, Op, Type, Value, constant, tensor
from irstep.ir.build import AttributeLike, build, dense
from irstep.ir.core import Block, Region
from irstep.ir.dense import DenseAttr
from irstep.ir.dialects.shapes import broadcast_shapes
from irstep.ir.elements import dtype_of
from irstep.ir.terms.attributes import EnumAttr
from irstep.ir.types import INDEX, ScalarType, Shape
from irstep.rewrites.driver.rewriter import detached_ops
from irstep.rewrites.rules.ops import Dialect, chlo, mhlo

Term = Value | float
"""A number stands for a scalar constant of the other operands' element type."""
Size = int | Value
"""A dimension: a number, or a `tensor<i32>` where it is dynamic."""

_shape = Dialect("shape")


def i64s(values: Iterable[int] | Sequence[Sequence[int]]) -> DenseAttr:
    """mhlo writes lists of integers as dense tensors."""
    return dense(np.array(list(values), np.int64))


def dims(x: Value) -> Shape:
    assert x.type.shape is not None, f"{x.name} has to be ranked"
    return x.type.shape


def static(type_: Type) -> tuple[int, ...]:
    assert type_.static_shape is not None, f"{type_} has to be static"
    return type_.static_shape


def scalar(number: float, element: Type) -> Value:
    return constant(number, element, "mhlo")


def extreme(element: Type, sign: int) -> float:
    """The lowest (`sign` −1) or highest (+1) value of a real element type."""
    if element.is_float:
        return sign * math.inf
    if element == I1:
        return sign > 0
    limits = np.iinfo(dtype_of(element))
    return int(limits.max if sign > 0 else limits.min)


def convert(x: Value, element: Type) -> Value:
    return x if x.type.element == element else mhlo.convert(x, type=tensor(dims(x), element))


def for_sums(x: Value) -> Value:
    """`x` in the type that XLA accumulates in: 32 bits for anything narrower."""
    element = x.type.element
    if not isinstance(element, ScalarType) or not 1 < (element.bits or 0) < 32:
        return x
    if element.is_float:
        return convert(x, F32)
    return convert(x, ScalarType("ui32") if element.name.startswith("u") else I32)


def broadcast(x: Value, shape: Sequence[int], axes: Iterable[int] | None = None) -> Value:
    """`x` along `axes` of a static `shape`; by default along the last ones, as in NumPy."""
    along = list(range(len(shape) - len(dims(x)), len(shape)) if axes is None else axes)
    if dims(x) == tuple(shape) and along == sorted(along):
        return x
    return mhlo.broadcast_in_dim(
        x, broadcast_dimensions=i64s(along), type=tensor(shape, x.type.element)
    )


def broadcast_dynamically(x: Value, extents: Value, shape: Shape, axes: Iterable[int]) -> Value:
    return mhlo.dynamic_broadcast_in_dim(
        x, extents, broadcast_dimensions=i64s(axes), type=tensor(shape, x.type.element)
    )


def extents_of(x: Value) -> Value:
    return _shape.shape_of(x, type=tensor([len(dims(x))], INDEX))


def spread(x: Value, axes: Iterable[int], like: Value) -> Value:
    """`x` along `axes` of a tensor of `like`'s shape."""
    if like.type.static_shape is not None and x.type.static_shape is not None:
        return broadcast(x, like.type.static_shape, axes)
    return broadcast_dynamically(x, extents_of(like), dims(like), axes)


def full(number: float, like: Value) -> Value:
    element, shape = like.type.element, like.type.static_shape
    if shape is None:
        return spread(scalar(number, element), (), like)
    return splat(number, shape, element)


def filled(number: float, shape: Sequence[int], element: Type) -> DenseAttr:
    return DenseAttr(tensor(shape, element), np.broadcast_to(dense(number, element).array(), shape))


def splat(number: float, shape: Sequence[int], element: Type) -> Value:
    return constant(filled(number, shape, element), dialect="mhlo")


def iota(shape: Sequence[int], element: Type, axis: int) -> Value:
    return mhlo.iota(iota_dimension=axis, type=tensor(shape, element))


def size_of(x: Value, axis: int) -> Size:
    dim = dims(x)[axis]
    return mhlo.get_dimension_size(x, dimension=axis) if dim is None else dim


def sizes_of(x: Value) -> list[Size]:
    return [size_of(x, axis) for axis in range(len(dims(x)))]


def size_vector(sizes: Sequence[Size]) -> Value:
    if all(isinstance(size, int) for size in sizes):
        return constant([size for size in sizes if isinstance(size, int)], I32, "mhlo")
    parts = [size_vector([n]) if isinstance(n, int) else reshape(n, [1]) for n in sizes]
    return concatenate(parts, 0)


def known_sizes(sizes: Sequence[Size]) -> Shape:
    return tuple(size if isinstance(size, int) else None for size in sizes)


def product(sizes: Sequence[Size]) -> Size:
    total: Size = math.prod(size for size in sizes if isinstance(size, int))
    for size in sizes:
        if isinstance(size, Value):
            total = size if total == 1 else multiply(total, size)
    return total


def broadcast_to(x: Value, sizes: Sequence[Size]) -> Value:
    """`x` broadcast as in NumPy."""
    shape, rank = known_sizes(sizes), len(sizes)
    if None not in shape and x.type.static_shape is not None:
        return broadcast(x, static(tensor(shape, x.type.element)))
    return broadcast_dynamically(x, size_vector(sizes), shape, range(rank - len(dims(x)), rank))


def reshape(x: Value, sizes: Sequence[Size]) -> Value:
    type_ = tensor(known_sizes(sizes), x.type.element)
    if type_.static_shape is None:
        return mhlo.dynamic_reshape(x, size_vector(sizes), type=type_)
    return x if x.type == type_ else mhlo.reshape(x, type=type_)


def transpose(x: Value, order: Iterable[int]) -> Value:
    axes = list(order)
    return x if axes == sorted(axes) else mhlo.transpose(x, permutation=i64s(axes))


def reverse(x: Value, axes: Iterable[int]) -> Value:
    listed = list(axes)
    return mhlo.reverse(x, dimensions=i64s(listed)) if listed else x


def concatenate(parts: Sequence[Value], axis: int) -> Value:
    return mhlo.concatenate(*parts, dimension=axis) if len(parts) > 1 else parts[0]


def box(
    x: Value, starts: Sequence[Size], limits: Sequence[Size], steps: Sequence[int] | None = None
) -> Value:
    """x[starts:limits:steps]"""
    steps = steps or [1] * len(starts)
    spans = [
        range(start, limit, step) if isinstance(start, int) and isinstance(limit, int) else None
        for start, limit, step in zip(starts, limits, steps, strict=True)
    ]
    known = [span for span in spans if span is not None]
    type_ = tensor([None if span is None else len(span) for span in spans], x.type.element)
    if len(known) < len(spans):
        return mhlo.real_dynamic_slice(x, *map(size_vector, (starts, limits, steps)), type=type_)
    if type_ == x.type:
        return x
    return mhlo.slice(
        x,
        start_indices=i64s(span.start for span in known),
        limit_indices=i64s(span.stop for span in known),
        strides=i64s(steps),
    )


def cut(x: Value, axis: int, start: int, limit: int) -> Value:
    """x[…, start:limit, …] along one axis."""
    starts, limits = [0] * len(dims(x)), sizes_of(x)
    starts[axis], limits[axis] = start, limit
    return box(x, starts, limits)


def pad(x: Value, edges: Sequence[int], fill: Term = 0, between: Sequence[int] = ()) -> Value:
    """`edges` holds the low and the high padding of each axis in turn."""
    if not any(edges) and not any(between):
        return x
    return mhlo.pad(
        x,
        fill if isinstance(fill, Value) else scalar(fill, x.type.element),
        edge_padding_low=i64s(edges[::2]),
        edge_padding_high=i64s(edges[1::2]),
        interior_padding=i64s(between or [0] * len(dims(x))),
    )


def _values(*terms: Term) -> list[Value]:
    element = next(term.type.element for term in terms if isinstance(term, Value))
    return [term if isinstance(term, Value) else scalar(term, element) for term in terms]


def broadcast_shape(values: Sequence[Value]) -> tuple[int, ...]:
    return static(tensor(broadcast_shapes(*map(dims, values)), I64))


def _aligned(values: Sequence[Value]) -> list[Value] | None:
    """`values` broadcast to one shape; None if any is dynamic, since a `?` may stand for 1."""
    if any(value.type.static_shape is None for value in values):
        return None
    shape = broadcast_shape(values)
    return [broadcast(value, shape) for value in values]


def binary(name: str, x: Term, y: Term) -> Value:
    values = _values(x, y)
    aligned = _aligned(values)
    return mhlo[name](*aligned) if aligned else chlo[f"broadcast_{name}"](*values)


add, subtract, multiply, divide = (
    partial(binary, name) for name in ("add", "subtract", "multiply", "divide")
)


def direction_of(dialect: str, direction: str) -> EnumAttr:
    return EnumAttr(dialect, "comparison_direction", direction)


def compare(direction: str, x: Term, y: Term) -> Value:
    values = _values(x, y)
    aligned = _aligned(values)
    maker, dialect = (mhlo.compare, "mhlo") if aligned else (chlo.broadcast_compare, "chlo")
    attribute = direction_of(dialect, direction)
    return maker(*aligned or values, comparison_direction=attribute)


def select(condition: Value, yes: Term, no: Term) -> Value:
    values = [condition, *_values(yes, no)]
    aligned = _aligned(values)
    return mhlo.select(*aligned) if aligned else chlo.broadcast_select(*values)


def region(elements: Sequence[Type], body: Callable[..., Value | Sequence[Value]]) -> Region:
    """A computation on two scalars for each of `elements`."""
    block = Block([tensor((), element) for element in (*elements, *elements)])
    made = body(*block.arguments)
    end = build("mhlo.return", [made] if isinstance(made, Value) else made, {}, [])
    for op in detached_ops([end]):
        block.append(op)
    return Region([block])


def combiner(name: str, element: Type) -> Region:
    return region([element], mhlo[name])


def with_regions(
    name: str, operands: Iterable[Value], *regions: Region, **attributes: AttributeLike
) -> Op:
    return build(f"mhlo.{name}", operands, attributes, None, regions)


def neutral(name: str, element: Type) -> Value:
    """The value that a fold with the op `name` starts from."""
    if name in ("maximum", "minimum"):
        return scalar(extreme(element, -1 if name == "maximum" else 1), element)
    return scalar(int(name in ("multiply", "and")), element)


def reduce(name: str, x: Value, axes: Iterable[int]) -> Value:
    element = x.type.element
    operands, body = [x, neutral(name, element)], combiner(name, element)
    return with_regions("reduce", operands, body, dimensions=i64s(axes)).result


def total(x: Value, axes: Iterable[int]) -> Value:
    return convert(reduce("add", for_sums(x), axes), x.type.element)


def reduce_window(
    name: str,
    x: Value,
    taps: Sequence[int],
    padding: Sequence[Sequence[int]],
    strides: Sequence[int] = (),
) -> Value:
    element = x.type.element
    return with_regions(
        "reduce_window",
        [x, neutral(name, element)],
        combiner(name, element),
        window_dimensions=i64s(taps),
        window_strides=i64s(strides or [1] * len(taps)),
        padding=i64s(padding),
    ).result
