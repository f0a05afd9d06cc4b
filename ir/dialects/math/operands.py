"""How the ops of this package check their operands, and the dtypes that they compute in."""

from __future__ import annotations

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.array.declare import is_foreign
from irstep.ir.dialects.definition import InvalidOpError
from irstep.ir.elements import Array, DType, integer_limits, is_float
from irstep.ir.types import ComplexType, Type


def expect_operands(op: Op, count: int) -> None:
    if len(op.operands) != count:
        noun = "operand" if count == 1 else "operands"
        raise InvalidOpError(f"{op.name} takes {count} {noun}, not {len(op.operands)}")


def has_foreign_elements(op: Op) -> bool:
    """Whether an operand is quantized, a reference or a vector: its result type is then free."""
    return any(is_foreign(operand.type.element) for operand in op.operands)


def holds_numbers(type_: Type) -> bool:
    return type_.is_integer or type_.is_float or isinstance(type_.element, ComplexType)


def working(values: Array) -> Array:
    """`values` in a dtype that NumPy computes in: narrow floats as float32, i4 as int8.

    The real runtimes do the same, and round or wrap once, at the end of the op.
    """
    dtype = values.dtype
    if dtype.kind in "biucO" or (dtype.kind == "f" and dtype.itemsize >= 4):
        return values
    if is_float(dtype):
        return values.astype(np.float32)
    return values.astype(np.int8 if integer_limits(dtype).min else np.uint8)


def double(values: Array) -> Array:
    """`values` as float64 or complex128."""
    return values.astype(np.complex128 if values.dtype.kind == "c" else np.float64, copy=False)


def limits(dtype: DType) -> tuple[float, float]:
    """The least and the greatest value of a working dtype: the identities of max and min."""
    if dtype.kind in "iu":
        return np.iinfo(dtype).min, np.iinfo(dtype).max
    return (False, True) if dtype.kind == "b" else (-np.inf, np.inf)
