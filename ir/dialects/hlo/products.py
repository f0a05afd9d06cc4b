"""dot, dot_general and einsum."""

from __future__ import annotations

import math
import re

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import str_attr
from irstep.ir.dialects.array.declare import array_op, stated_element
from irstep.ir.dialects.definition import InvalidOpError
from irstep.ir.dialects.math.operands import working
from irstep.ir.dialects.runtime import Call, UnsupportedError
from irstep.ir.elements import Array
from irstep.ir.terms.attributes import Axes
from irstep.ir.traits import hlo
from irstep.ir.types import Dim, Shape, Type, tensor

from .fields import check_axes, check_lengths, fields_attr, other_axes
from .sizes import agreed, static

DOT_FIELDS = [
    f"{s}_{kind}_dimensions" for kind in ("batching", "contracting") for s in ("lhs", "rhs")
]
_EINSUM = re.compile(r"([a-zA-Z,]*)->([a-zA-Z]*)")


def factors(call: Call, *operands: Array) -> list[Array]:
    """The operands in the dtype that their products are summed in: i8 · i8 → i32 does not wrap."""
    arrays, result = [working(x) for x in operands], working(np.empty(0, call.dtype())).dtype
    inexact = [x.dtype for x in arrays if x.dtype.kind in "fc"]
    dtype = np.result_type(result, *inexact)
    return [x.astype(dtype, copy=False) for x in arrays]


def dot_axes(op: Op, lhs: Shape, rhs: Shape) -> list[Axes]:
    """The batch axes of each side, then its contracted axes, then its free ones."""
    if op.name.endswith(".dot"):
        if not {len(lhs), len(rhs)} <= {1, 2}:
            raise InvalidOpError("dot takes vectors and matrices")
        axes: list[Axes] = [(), (), (len(lhs) - 1,), (0,)]
    else:
        axes = fields_attr(op, "dot_dimension_numbers", *DOT_FIELDS)
    check_lengths(len(axes[0]), rhs_batching_dimensions=axes[1])
    check_lengths(len(axes[2]), rhs_contracting_dimensions=axes[3])
    for side, shape in enumerate((lhs, rhs)):
        taken = axes[side] + axes[side + 2]
        check_axes("the batching and contracting dimensions", taken, len(shape))
        axes.append(other_axes(len(shape), taken))
    return axes


def _dot_shapes(op: Op, lhs: Shape, rhs: Shape) -> list[Shape]:
    """The sizes of the batch axes, the contracted ones, and each side's free ones."""
    axes = dot_axes(op, lhs, rhs)
    shared = [
        tuple(agreed(what, [lhs[a], rhs[b]]) for a, b in zip(left, right, strict=True))
        for what, (left, right) in (("batch axes", axes[:2]), ("contracted axes", axes[2:4]))
    ]
    return [*shared, tuple(lhs[a] for a in axes[4]), tuple(rhs[a] for a in axes[5])]


def dot_type(op: Op) -> Type:
    lhs, rhs = (value.type for value in op.operands)
    element = stated_element(op, lhs.element)
    if lhs.shape is None or rhs.shape is None:
        return tensor(None, element)
    batch, _, rows, columns = _dot_shapes(op, lhs.shape, rhs.shape)
    return tensor(batch + rows + columns, element)


def _multiply_adds(dims: Shape) -> int | None:
    return None if None in dims else 2 * math.prod(static(dims))


def dot_flops(op: Op) -> int | None:
    lhs, rhs = (value.type.shape for value in op.operands)
    if lhs is None or rhs is None:
        return None
    return _multiply_adds(tuple(dim for dims in _dot_shapes(op, lhs, rhs) for dim in dims))


def _refuse_lossy_algorithm(op: Op) -> None:
    """`algorithm` may ask that the operands be rounded to a narrower type first."""
    asked = re.findall(r"[lr]hs_precision_type\s*=\s*(\w+)", str(op.attributes.get("algorithm")))
    if asked and asked != [str(value.type.element) for value in op.operands]:
        raise UnsupportedError(f"{op.name} with an algorithm in {asked[0]} is unsupported")


@array_op(*hlo("dot", "dot_general"), infer=dot_type, flops=dot_flops)
def dot(call: Call, lhs: Array, rhs: Array) -> Array:
    _refuse_lossy_algorithm(call.op)
    axes = dot_axes(call.op, lhs.shape, rhs.shape)
    batch, inner, rows, columns = map(static, _dot_shapes(call.op, lhs.shape, rhs.shape))
    b, k, m, n = map(math.prod, (batch, inner, rows, columns))
    lhs, rhs = factors(call, lhs, rhs)
    call.reserve(batch + rows + columns, lhs.dtype)
    left = lhs.transpose(axes[0] + axes[4] + axes[2]).reshape(b, m, k)
    right = rhs.transpose(axes[1] + axes[3] + axes[5]).reshape(b, k, n)
    return np.asarray(left @ right).reshape(batch + rows + columns)


def _equation(op: Op) -> tuple[list[str], str]:
    text = str_attr(op, "einsum_config").replace(" ", "")
    found = _EINSUM.fullmatch(text)
    if found is None:
        raise UnsupportedError(f"the einsum_config {text!r} is unsupported")
    inputs, output = found.group(1).split(","), found.group(2)
    check_lengths(len(op.operands), einsum_config=inputs)
    if len(set(output)) < len(output) or not set(output) <= set(found.group(1)):
        raise UnsupportedError(f"an einsum with the output {output!r} is unsupported")
    return inputs, output


def _label_sizes(inputs: list[str], shapes: list[Shape | None]) -> dict[str, Dim]:
    """A size of 1 is broadcast."""
    seen: dict[str, list[Dim]] = {}
    for labels, shape in zip(inputs, shapes, strict=True):
        shape = (None,) * len(labels) if shape is None else shape
        check_lengths(len(shape), einsum_config=labels)
        for label, dim in zip(labels, shape, strict=True):
            seen.setdefault(label, []).append(dim)
    return {
        label: 1 if set(dims) == {1} else agreed(f"the axes {label}", set(dims) - {1})
        for label, dims in seen.items()
    }


def einsum_type(op: Op) -> Type:
    inputs, output = _equation(op)
    sizes = _label_sizes(inputs, [value.type.shape for value in op.operands])
    return tensor(map(sizes.get, output), stated_element(op, op.operands[0].type.element))


def einsum_flops(op: Op) -> int | None:
    try:
        sizes = _label_sizes(_equation(op)[0], [value.type.shape for value in op.operands])
    except UnsupportedError:
        return None
    return _multiply_adds(tuple(sizes.values()))


@array_op(*hlo("einsum", "unary_einsum"), infer=einsum_type, flops=einsum_flops)
def einsum(call: Call, first: Array, *others: Array) -> Array:
    (inputs, output), arrays = _equation(call.op), factors(call, first, *others)
    sizes = _label_sizes(inputs, [x.shape for x in arrays])
    call.reserve(static(tuple(map(sizes.get, output))), arrays[0].dtype)
    return np.asarray(np.einsum(f"{','.join(inputs)}->{output}", *arrays, optimize=True))
