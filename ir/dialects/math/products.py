"""Matrix products and einsum."""

from __future__ import annotations

import math
import re
import string
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import bool_attr, str_attr
from irstep.ir.dialects.definition import InvalidOpError, define
from irstep.ir.dialects.runtime import Call
from irstep.ir.dialects.shapes import broadcast_shapes, shape_text
from irstep.ir.elements import Array
from irstep.ir.types import F32, Dim, ScalarType, Shape, Type, tensor

from .elementwise import common_element, elementwise_type, equal_shape, prepared
from .operands import expect_operands, has_foreign_elements

_PLAIN = ("tf.MatMul", "tf.SparseMatMul")
_BATCHED = ("tf.BatchMatMul", "tf.BatchMatMulV2", "tf.BatchMatMulV3", "tfl.batch_matmul")
_MAY_WIDEN = ("tf.BatchMatMulV3", "tfl.batch_matmul")


def _flips(op: Op) -> list[bool]:
    names = ("transpose_a", "transpose_b") if op.name in _PLAIN else ("adj_x", "adj_y")
    return [bool_attr(op, name, False) for name in names]


def _matrix(op: Op, shape: Shape | None, flipped: bool) -> tuple[Shape | None, Dim, Dim]:
    """The batch dimensions, rows and columns of an operand."""
    if shape is None:
        return () if op.name in _PLAIN else None, None, None
    if len(shape) < 2 or (len(shape) > 2 and op.name in _PLAIN):
        raise InvalidOpError(f"{op.name} needs matrices, not the shape {shape_text(shape)}")
    rows, columns = shape[-2:][:: -1 if flipped else 1]
    return shape[:-2], rows, columns


def product_shape(op: Op, x: Shape | None, y: Shape | None) -> tuple[Shape | None, Dim]:
    """The shape of the result, and the length of the sums."""
    flip_x, flip_y = _flips(op)
    (batch_x, rows, inner), (batch_y, other, columns) = (
        _matrix(op, x, flip_x),
        _matrix(op, y, flip_y),
    )
    if None not in (inner, other) and inner != other:
        raise InvalidOpError(f"{op.name} multiplies {inner} columns by {other} rows")
    if op.name == "tf.BatchMatMul":
        batch = equal_shape(op, [batch_x, batch_y])
    else:
        batch = broadcast_shapes(batch_x, batch_y)
    return None if batch is None else (*batch, rows, columns), other if inner is None else inner


def matmul_type(op: Op) -> Type | None:
    expect_operands(op, 2)
    x, y = (operand.type for operand in op.operands)
    shape, _ = product_shape(op, x.shape, y.shape)
    if op.name == "tf.SparseMatMul":
        return tensor(shape, F32)
    narrow = isinstance(x.element, ScalarType) and (x.element.bits or 0) < 32
    if has_foreign_elements(op) or (op.name in _MAY_WIDEN and (narrow or x.element != y.element)):
        return None
    return tensor(shape, common_element(op, [x, y]))


def matmul_flops(op: Op) -> int | None:
    _, inner = product_shape(op, op.operands[0].type.shape, op.operands[1].type.shape)
    size = op.result.type.size
    return None if size is None or inner is None else 2 * size * inner


@define(*_PLAIN, *_BATCHED, infer=matmul_type, flops=matmul_flops)
def matmul(call: Call, x: Array, y: Array) -> Array:
    op = call.op
    shape, _ = product_shape(op, x.shape, y.shape)
    call.reserve([dim or 0 for dim in shape or ()], call.dtype())
    factors = []
    for values, flipped in zip(prepared(call, [x, y]), _flips(op), strict=True):
        if flipped:
            values = values.mT if op.name in _PLAIN else values.mT.conj()
        factors.append(_for_blas(values.astype(np.int64) if values.dtype.kind in "iu" else values))
    return np.asarray(np.matmul(factors[0], factors[1]))


def _for_blas(values: Array) -> Array:
    """A splat has zero strides, with which NumPy falls back to a slow loop."""
    return np.ascontiguousarray(values) if 0 in values.strides else values


@dataclass(frozen=True)
class Contraction:
    """An einsum equation for given shapes. Digits label the axes of `...`, from the last."""

    operands: Sequence[Sequence[str]]
    result: Sequence[str]
    sizes: dict[str, Dim]


def _terms(op: Op) -> tuple[list[str], str]:
    equation = str_attr(op, "equation")
    term = r"[A-Za-z]*(?:\.\.\.)?[A-Za-z]*"
    found = re.fullmatch(f"({term}(?:,{term})*)->({term})", equation.replace(" ", ""))
    if found is None:
        raise InvalidOpError(f"{equation!r} is not an einsum equation with an explicit result")
    terms, result = found.group(1).split(","), found.group(2)
    expect_operands(op, len(terms))
    if missing := set(result) - set("".join(terms)) - {"."}:
        raise InvalidOpError(f"no operand of {equation!r} has the label {min(missing)}")
    return terms, result


def _labels(term: str, batch_rank: int) -> list[str]:
    before, dots, after = term.partition("...")
    return [*before, *(str(axis) for axis in reversed(range(batch_rank)) if dots), *after]


def contraction(op: Op, shapes: Sequence[Shape | None]) -> Contraction | None:
    """None if an unranked operand hides what `...` stands for."""
    terms, result = _terms(op)
    operands, batch_rank = [], 0
    sizes: dict[str, Dim] = {}
    for term, shape in zip(terms, shapes, strict=True):
        if shape is None and "..." in term:
            return None
        shape = (None,) * len(term) if shape is None else shape
        spare = len(shape) - len(term.replace("...", ""))
        labels = _labels(term, spare)
        if len(labels) != len(shape):
            raise InvalidOpError(f"{term!r} does not label the shape {shape_text(shape)}")
        for label, dim in zip(labels, shape, strict=True):
            pair = [(sizes.get(label, dim),), (dim,)]
            merged = broadcast_shapes(*pair) if label.isdigit() else equal_shape(op, pair)
            sizes[label] = merged[0] if merged else None
        operands.append(labels)
        batch_rank = max(batch_rank, spare)
    if batch_rank and "..." not in result:
        raise InvalidOpError(f"the result {result!r} of {op.name} lacks the ... of its operands")
    return Contraction(operands, _labels(result, batch_rank), sizes)


def einsum_type(op: Op) -> Type | None:
    types = [operand.type for operand in op.operands]
    plan = contraction(op, [type_.shape for type_ in types])
    if has_foreign_elements(op):
        return None
    shape = None if plan is None else [plan.sizes[label] for label in plan.result]
    return tensor(shape, common_element(op, types))


def einsum_flops(op: Op) -> int | None:
    plan = contraction(op, [operand.type.shape for operand in op.operands])
    if plan is None or None in plan.sizes.values():
        return None
    terms = math.prod(size or 0 for size in plan.sizes.values())
    sums = not set(plan.sizes) <= set(plan.result)
    return terms * (len(op.operands) - 1 + sums)


@define("tf.Einsum", "tf.XlaEinsum", infer=einsum_type, flops=einsum_flops)
def einsum(call: Call, *operands: Array) -> Array:
    plan = contraction(call.op, [values.shape for values in operands])
    assert plan is not None
    shape = [plan.sizes[label] or 0 for label in plan.result]
    call.reserve(shape, call.dtype())
    letters = dict(zip(plan.sizes, string.ascii_letters, strict=False))
    *terms, full, distinct = (
        "".join(letters[label] for label in labels)
        for labels in (*plan.operands, plan.result, dict.fromkeys(plan.result))
    )
    arrays = map(_for_blas, prepared(call, operands))
    values = np.asarray(np.einsum(f"{','.join(terms)}->{distinct}", *arrays, optimize=True))
    if full == distinct:
        return values
    # A label that the result repeats puts the values on a diagonal.
    result = np.zeros(shape, values.dtype)
    np.einsum(f"{full}->{distinct}", result)[...] = values
    return result


@define("tf.Cross", infer=elementwise_type(2), flops=3)
def cross(call: Call, x: Array, y: Array) -> Array:
    if x.shape != y.shape or x.shape[-1:] != (3,):
        raise InvalidOpError("tf.Cross needs operands of one shape that ends in 3")
    x, y = prepared(call, [x, y])
    return np.cross(x, y)
