"""Decorators that make an elementwise op of a formula, and the type rule that such ops share."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from irstep.ir.attributes import Plain
from irstep.ir.core import Op
from irstep.ir.dialects.access import ints_attr
from irstep.ir.dialects.definition import InvalidOpError, TypeRule, define
from irstep.ir.dialects.runtime import Call
from irstep.ir.dialects.shapes import broadcast_shapes, shape_text
from irstep.ir.elements import Array
from irstep.ir.types import (
    I1,
    ComplexType,
    Dim,
    Shape,
    TensorType,
    Type,
    VectorType,
    shapes_compatible,
    tensor,
)

from .operands import double, expect_operands, has_foreign_elements, working

F = TypeVar("F", bound=Callable[..., Array])
ElementRule = Callable[[Type], Type]
"""The result's element type, from the operands'."""

_BROADCASTING = ("tf.", "tfl.", "tosa.", "chlo.broadcast_")


def same_element(element: Type) -> Type:
    return element


def boolean(element: Type) -> Type:
    return I1


def real_part(element: Type) -> Type:
    return element.part if isinstance(element, ComplexType) else element


def aligned_shapes(op: Op, shapes: Sequence[Shape | None]) -> list[Shape | None]:
    """The shapes, with 1s put into the lower rank where chlo's `broadcast_dimensions` says."""
    ranked = [shape for shape in shapes if shape is not None]
    if "broadcast_dimensions" not in op.attributes or len(ranked) < len(shapes):
        return list(shapes)
    places, rank = ints_attr(op, "broadcast_dimensions"), max(map(len, ranked))

    def aligned(shape: Shape) -> Shape:
        if len(shape) in (0, rank):
            return shape
        if len(places) != len(shape) or list(places) != sorted(set(places) & set(range(rank))):
            raise InvalidOpError(
                f"broadcast_dimensions {list(places)} do not place rank {len(shape)} in rank {rank}"
            )
        sizes = dict(zip(places, shape, strict=True))
        return tuple(sizes.get(axis, 1) for axis in range(rank))

    return [aligned(shape) for shape in ranked]


def equal_shape(op: Op, shapes: Sequence[Shape | None]) -> Shape | None:
    """The one shape that all must have, with each size that any of them knows."""
    merged: Shape | None = None
    for shape in shapes:
        if not shapes_compatible(merged, shape):
            listed = " and ".join(map(shape_text, shapes))
            raise InvalidOpError(f"{op.name} needs operands of one shape, not {listed}")
        if merged is None or shape is None:
            merged = shape if merged is None else merged
        else:
            merged = tuple(map(_known, merged, shape))
    return merged


def _known(a: Dim, b: Dim) -> Dim:
    return b if a is None else a


def may_broadcast(name: str) -> bool:
    """At run time. TensorFlow's verifier is more lenient than some of its kernels."""
    return name.startswith(_BROADCASTING) and not name.endswith(("Grad", ".ApproximateEqual"))


def result_shape(op: Op, shapes: Sequence[Shape | None]) -> Shape | None:
    """tf, tfl, tosa and chlo.broadcast_* broadcast their operands; the other dialects do not."""
    if op.name.startswith(_BROADCASTING):
        return broadcast_shapes(*aligned_shapes(op, shapes))
    return equal_shape(op, shapes)


def common_element(op: Op, types: Sequence[Type]) -> Type:
    first = types[0].element
    for type_ in types[1:]:
        if type_.element != first:
            raise InvalidOpError(f"{op.name} mixes elements of {first} and {type_.element}")
    return first


def shaped_like(op: Op, shape: Shape | None, element: Type) -> Type:
    """A tensor, unless the op works on bare scalars or on vectors, as arith's may."""
    for operand in op.operands:
        if isinstance(operand.type, VectorType):
            return replace(operand.type, of=element)
    on_tensors = any(isinstance(operand.type, TensorType) for operand in op.operands)
    return tensor(shape, element) if on_tensors else element


def elementwise_type(
    operands: int, gives: ElementRule = same_element, *, integers: bool = True
) -> TypeRule:
    def infer(op: Op) -> Type | None:
        expect_operands(op, operands)
        if has_foreign_elements(op) or op.attr("incompatible_shape_error") is False:
            return None
        types = [operand.type for operand in op.operands]
        element = common_element(op, types)
        if element.is_integer and not integers:
            raise InvalidOpError(f"{op.name} needs floating-point elements, not {element}")
        return shaped_like(op, result_shape(op, [type_.shape for type_ in types]), gives(element))

    return infer


def prepared(call: Call, operands: Sequence[Array], precise: bool = False) -> list[Array]:
    """The operands in their working dtypes, ready for NumPy's broadcasting."""
    op = call.op
    arrays = [double(values) if precise else working(values) for values in operands]
    if len(arrays) > 1 and not may_broadcast(op.name):
        types = (value.type for value in op.operands)
        if any(isinstance(each, TensorType) and each.static_shape is None for each in types):
            # The types could not tell, and NumPy would broadcast.
            equal_shape(op, [values.shape for values in arrays if values.ndim])
    if "broadcast_dimensions" in op.attributes:
        shapes = aligned_shapes(op, [values.shape for values in arrays])
        sizes = [[dim or 0 for dim in shape or ()] for shape in shapes]
        call.reserve(np.broadcast_shapes(*sizes), call.dtype())
        return [values.reshape(size) for values, size in zip(arrays, sizes, strict=True)]
    return arrays


def pointwise(
    *names: str,
    infer: TypeRule,
    flops: float = 1,
    precise: bool = False,
    defaults: Mapping[str, Plain] | None = None,
) -> Callable[[F], F]:
    """Declare `formula(op, *operands)`, for an op whose attributes or types matter.

    With `precise` the formula runs in float64, so that its result is correctly rounded.
    """

    def register(formula: F) -> F:
        @define(*names, infer=infer, flops=flops, elementwise=True, defaults=defaults)
        def kernel(call: Call, *operands: Array) -> Array:
            return formula(call.op, *prepared(call, operands, precise))

        return formula

    return register


class _Formulas:
    """Declares `formula(*operands)` for a fixed number of operands."""

    def __init__(self, operands: int) -> None:
        self.operands = operands

    def __call__(
        self,
        *names: str,
        gives: ElementRule = same_element,
        flops: float = 1,
        precise: bool = False,
    ) -> Callable[[F], F]:
        infer = elementwise_type(self.operands, gives, integers=not precise)

        def register(formula: F) -> F:
            @define(*names, infer=infer, flops=flops, elementwise=True)
            def kernel(call: Call, *operands: Array) -> Array:
                return formula(*prepared(call, operands, precise))

            return formula

        return register


unary, binary, ternary = _Formulas(1), _Formulas(2), _Formulas(3)


def hlo_binary(name: str) -> tuple[str, ...]:
    """The StableHLO, mhlo and broadcasting chlo spellings of an op."""
    return f"stablehlo.{name}", f"mhlo.{name}", f"chlo.broadcast_{name}"
