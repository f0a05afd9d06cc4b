"""The decorator for tosa's own kernels, and what their type rules share."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from irstep.ir.core import Op, Value
from irstep.ir.dialects.access import constant_ints, enum_attr, int_attr
from irstep.ir.dialects.definition import FlopRule, InvalidOpError, K, Quantized, TypeRule, define
from irstep.ir.dialects.math.operands import working
from irstep.ir.dialects.runtime import Call, Results, UnsupportedError
from irstep.ir.elements import Array, dtype_of, float_limits, integer_limits, is_float
from irstep.ir.types import Dim, Shape, Type, tensor

ShapeRule = Callable[[Op], Shape | None]


def tosa_op(*words: str, infer: TypeRule, flops: FlopRule = 0) -> Callable[[K], K]:
    """The kernel gets its operands in their working dtypes, and quantized ones as their integers.

    Before 1.0, most ops had attributes in the place of some operands. Such an op is not invalid.
    """

    def register(kernel: K) -> K:
        parameters = list(inspect.signature(kernel).parameters.values())[1:]
        is_variadic = any(p.kind is p.VAR_POSITIONAL for p in parameters)

        def check_version(op: Op) -> None:
            if (
                len(op.operands) != len(parameters) and not is_variadic
            ) or "min_fp" in op.attributes:
                raise UnsupportedError(f"{op.name} is unsupported in its form before TOSA 1.0")

        def rule(op: Op) -> Type | Sequence[Type] | None:
            check_version(op)
            return infer(op)

        def run(call: Call, *operands: Array) -> Results:
            check_version(call.op)
            if call.rounding and any(value.type.is_quantized for value in call.op.operands):
                raise UnsupportedError(f"{call.op.name} runs only on integers")
            return kernel(call, *map(working, operands))

        names = (f"tosa.{word}" for word in words)
        define(*names, infer=rule, flops=flops, quantized=Quantized.ANYTHING)(run)
        return kernel

    return register


def stating(shape: ShapeRule) -> TypeRule:
    """The result's element is the op's parameter, as an accumulator's width is. An op that is being
    built gets that of a float operand."""

    def rule(op: Op) -> Type | None:
        is_told = op.operands[0].type.is_float and op.name not in ("tosa.argmax", "tosa.cast")
        like = op.results or (op.operands if is_told else ())
        return tensor(shape(op), like[0].type.element) if like else None

    return rule


def first_shape(op: Op) -> Shape | None:
    return op.operands[0].type.shape


def held(value: Value, count: int | None = None) -> Shape | None:
    """The numbers in a shape operand, as far as they are known."""
    size = value.type.size if count is None else count
    numbers = constant_ints(value) or (None if size is None else (None,) * size)
    if numbers is not None and count not in (None, len(numbers)):
        raise InvalidOpError(f"{value.name} has {len(numbers)} numbers, needs {count}")
    return numbers


def product_of(dims: Iterable[Dim]) -> int | None:
    factors = list(dims)
    return None if None in factors else math.prod(n for n in factors if n is not None)


def axis_of(op: Op, rank: int) -> int:
    axis = int_attr(op, "axis")
    if not 0 <= axis < max(rank, 1):
        raise InvalidOpError(f"axis {axis} is out of range for rank {rank}")
    return axis


def ignores_nan(op: Op) -> bool:
    return enum_attr(op, "nan_mode", ("PROPAGATE", "IGNORE"), "PROPAGATE") == "IGNORE"


def finite_range(type_: Type) -> tuple[float, float]:
    """MLIR starts a maximum or a minimum from these, and not from an infinity."""
    dtype = dtype_of(type_)
    if is_float(dtype):
        return float(float_limits(dtype).min), float(float_limits(dtype).max)
    return int(integer_limits(dtype).min), int(integer_limits(dtype).max)


def centred(x: Array, zero_point: Array) -> Array:
    """Integers less their zero point, in 64 bits. That of floats is 0."""
    return x if x.dtype.kind == "f" else x.astype(np.int64) - int(zero_point.item())


def saturated(call: Call, x: Array) -> Array:
    return x if x.dtype.kind == "f" else np.clip(x, *finite_range(call.op.result.type))
