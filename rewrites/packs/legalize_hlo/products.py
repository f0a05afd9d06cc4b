"""Matrix products and Fourier transforms."""

from __future__ import annotations

from string import ascii_letters

from irstep.ir import Op, Value
from irstep.ir.dialects.access import bool_attr
from irstep.ir.dialects.math.products import Contraction, contraction
from irstep.ir.dialects.shapes import shape_text
from irstep.ir.terms.attributes import DimensionNumbers, EnumAttr
from irstep.ir.types import Dim
from irstep.rewrites.hlo.emit import (
    Size,
    broadcast_to,
    compare,
    convert,
    cut,
    dims,
    i64s,
    pad,
    scalar,
    select,
    sizes_of,
    static,
    transpose,
)
from irstep.rewrites.rules.ops import mhlo
from irstep.rewrites.rules.rule import Failure, Match, condition

from .declare import ints, is_constant, is_static, lowers
from .elementwise import conjugate


@lowers("MatMul")
def matmul(op: Op, a: Value, b: Value) -> Value:
    """MatMul(a, b) → dot(a, b), after the transposes that it asks for"""
    a, b = (
        transpose(matrix, (1, 0)) if bool_attr(op, flag, False) else matrix
        for matrix, flag in ((a, "transpose_a"), (b, "transpose_b"))
    )
    return mhlo.dot(a, b)


@lowers("BatchMatMulV2", "BatchMatMul", "BatchMatMulV3")
def batch_matmul(op: Op, x: Value, y: Value) -> Value:
    """BatchMatMul(x, y) → dot_general over the broadcast batch axes"""
    adjoint_x, adjoint_y = (bool_attr(op, flag, False) for flag in ("adj_x", "adj_y"))
    left, right = (
        convert(conjugate(side) if adjoint else side, op.result.type.element)
        for side, adjoint in zip(_over_one_batch(x, y), (adjoint_x, adjoint_y), strict=True)
    )
    rows = len(dims(left)) - 2
    numbers = DimensionNumbers(
        "mhlo",
        "dot",
        {
            "lhs_batching_dimensions": range(rows),
            "rhs_batching_dimensions": range(rows),
            "lhs_contracting_dimensions": [rows + (not adjoint_x)],
            "rhs_contracting_dimensions": [rows + adjoint_y],
        },
    )
    return mhlo.dot_general(left, right, dot_dimension_numbers=numbers)


def _over_one_batch(x: Value, y: Value) -> list[Value]:
    """Both stacks of matrices, with their batch axes broadcast together."""
    rank = max(len(dims(x)), len(dims(y)))
    left, right = ([1] * (rank - len(dims(side))) + sizes_of(side)[:-2] for side in (x, y))
    batch = list(map(_broadcast_size, left, right))
    return [broadcast_to(side, [*batch, *sizes_of(side)[-2:]]) for side in (x, y)]


def _broadcast_size(a: Size, b: Size) -> Size:
    if isinstance(a, int):
        return b if a == 1 else a
    return _broadcast_size(b, a) if isinstance(b, int) else select(compare("EQ", a, 1), b, a)


def _contraction(op: Op) -> Contraction:
    found = contraction(op, list(map(dims, op.operands)))
    assert found is not None, "the operands have to be ranked"
    return found


@condition("there are one or two operands, and no result label repeats")
def is_plain_einsum(m: Match) -> bool | Failure:
    result = _contraction(m.root).result
    if len(m.root.operands) > 2:
        return Failure(f"there are {len(m.root.operands)} operands")
    return len(set(result)) == len(result) or Failure(f"the result is {''.join(result)}")


@lowers("Einsum", where=[is_plain_einsum])
def einsum(op: Op, *operands: Value) -> Value:
    """Einsum(a, b) → einsum(a, b), with … spelled out; a lone operand is multiplied by 1"""
    found = _contraction(op)
    unused = (letter for letter in ascii_letters if letter not in found.sizes)
    letters = {label: next(unused) if label.isdigit() else label for label in found.sizes}
    *terms, result = ("".join(letters[n] for n in term) for term in (*found.operands, found.result))
    if len(operands) == 1:
        operands, terms = (scalar(1, operands[0].type.element), *operands), ["", *terms]
    return mhlo.einsum(*operands, einsum_config=f"{','.join(terms)}->{result}")


@condition("the last axis is static")
def has_static_length(m: Match) -> bool | Failure:
    shape = dims(m.root.operands[0])
    return shape[-1] is not None or Failure(f"x is {shape_text(shape)}, needs a static last axis")


def _transform(kind: str, x: Value, length: Dim) -> Value:
    assert length is not None, "the length has to be static"
    return mhlo.fft(x, fft_type=EnumAttr("mhlo", "fft_type", kind), fft_length=i64s([length]))


for kind in ("FFT", "IFFT"):

    @lowers(kind, where=[has_static_length], formula=f"{kind}(x) → fft {kind} over the last axis")
    def complex_transform(op: Op, x: Value, *, kind: str = kind) -> Value:
        return _transform(kind, x, dims(x)[-1])


for kind in ("RFFT", "IRFFT"):

    @lowers(
        kind,
        where=[is_static("x"), is_constant("length")],
        formula=f"{kind}(x, length) → fft {kind} of x, cut or padded to fit the length",
    )
    def real_transform(op: Op, x: Value, length: Value, *, kind: str = kind) -> Value:
        (count,), (*batch, size) = ints(length), static(x.type)
        needed = count if kind == "RFFT" else count // 2 + 1
        x = cut(x, len(batch), 0, min(size, needed))
        return _transform(kind, pad(x, [0, 0] * len(batch) + [0, max(0, needed - size)]), count)
