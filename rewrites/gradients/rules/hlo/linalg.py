"""Gradients of cholesky, triangular_solve and fft."""

import math

import numpy as np

from irstep.ir import I32, Op, Value, constant
from irstep.ir.dialects.access import bool_attr, ints_attr
from irstep.ir.terms.attributes import EnumAttr
from irstep.ir.types import ComplexType
from irstep.rewrites.gradients.gradient import Gradients
from irstep.rewrites.hlo import emit
from irstep.rewrites.rules.ops import mhlo

from .declare import conj, hlo_gradient, shape
from .products import contract


def _case(op: Op, name: str) -> str:
    found = op.attr(name)
    return found.case if isinstance(found, EnumAttr) else str(found)


def _flipped(a: Value) -> Value:
    *batch, rows, columns = range(len(shape(a)))
    return emit.transpose(a, [*batch, columns, rows])


def _product(op: Op, a: Value, b: Value, labels: str) -> Value:
    """For each matrix of the batch, the einsum with `labels`, such as `ik jk ij`."""
    of_a, of_b, wanted = ([*range(len(shape(a)) - 2), *side] for side in labels.split())
    return contract(op, a, of_a, b, of_b, wanted)


def _where(direction: str, a: Value, otherwise: Value | float = 0) -> Value:
    """`a` where its row compares so with its column."""
    row, column = (emit.iota(shape(a), I32, len(shape(a)) - back) for back in (2, 1))
    return emit.select(emit.compare(direction, row, column), a, otherwise)


def _solve(a: Value, b: Value, left: bool, lower: bool, flip: bool, unit: bool = False) -> Value:
    mode = EnumAttr("mhlo", "transpose", "TRANSPOSE" if flip else "NO_TRANSPOSE")
    return mhlo.triangular_solve(
        a, b, left_side=left, lower=lower, unit_diagonal=unit, transpose_a=mode
    )


@hlo_gradient("triangular_solve")
def triangular_solve(op: Op, dy: Value) -> Gradients:
    """db = a⁻ᴴ · dy, da = −db · yᴴ within the triangle"""
    left, lower, unit = (bool_attr(op, name) for name in ("left_side", "lower", "unit_diagonal"))
    (a, _), mode = op.operands, _case(op, "transpose_a")
    is_plain, is_adjoint = mode == "NO_TRANSPOSE", mode == "ADJOINT"
    db = _solve(a if is_adjoint else conj(a), dy, left, lower, is_plain, unit)
    labels = ("ik jk " if left else "kj ki ") + ("ij" if is_plain else "ji")
    da = mhlo.negate(_product(op, db, conj(op.result), labels))
    direction = ("G" if lower else "L") + ("T" if unit else "E")
    return [_where(direction, conj(da) if is_adjoint else da), db]


@hlo_gradient("cholesky")
def cholesky(op: Op, dy: Value) -> Gradients:
    """s = L⁻ᴴ · Φ(Lᴴ · dL) · L⁻¹, da = Φ(s + sᴴ); Φ is the lower triangle with half the diagonal"""

    def phi(a: Value) -> Value:
        return _where("GT", a, _where("EQ", emit.multiply(a, 0.5)))

    lower = bool_attr(op, "lower", False)
    factor, dfactor = (_where("GE", a if lower else _flipped(a)) for a in (op.result, dy))
    middle = phi(_product(op, conj(factor), dfactor, "ki kj ij"))
    s = _solve(factor, _solve(conj(factor), middle, True, True, True), False, True, False)
    da = phi(emit.add(s, conj(_flipped(s))))
    return [da if lower else _flipped(da)]


@hlo_gradient("fft")
def fft(op: Op, dy: Value) -> Gradients:
    """dx = the adjoint transform of dy"""
    (x,), kind, lengths = op.operands, _case(op, "fft_type"), ints_attr(op, "fft_length")
    count, last = math.prod(lengths), len(shape(x)) - 1

    def transform(name: str, values: Value) -> Value:
        mode = EnumAttr("mhlo", "fft_type", name)
        return mhlo.fft(values, fft_type=mode, fft_length=emit.i64s(lengths))

    if kind == "IFFT":
        return [emit.divide(transform("FFT", dy), count)]
    if kind == "IRFFT":
        # Each frequency stands for its mirror image too, unless it is its own.
        weights = np.where(2 * np.arange(shape(x)[-1]) % lengths[-1], 2, 1) / count
        return [emit.multiply(transform("RFFT", dy), constant(weights, x.type.element, "mhlo"))]
    whole = emit.pad(dy, [*[0, 0] * last, 0, shape(x)[-1] - shape(dy)[-1]])
    dx = emit.multiply(transform("IFFT", whole), count)
    return [dx if isinstance(x.type.element, ComplexType) else mhlo.real(dx)]
