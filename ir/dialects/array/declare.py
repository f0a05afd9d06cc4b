"""The decorator for ops that move elements about, and the checks that all of them need."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence

from irstep.ir.attributes import Plain
from irstep.ir.core import Op
from irstep.ir.dialects.definition import (
    Effect,
    FlopRule,
    InvalidOpError,
    K,
    Kernel,
    Quantized,
    TypeRule,
    define,
)
from irstep.ir.dialects.runtime import Call, Datum, Handle, Results, UnsupportedError
from irstep.ir.types import STRING, TensorType, TextType, Type, tensor


def is_foreign(element: Type) -> bool:
    """Whether it is quantized, a reference or a vector, so that no rule derives it."""
    return element.is_quantized or (isinstance(element, TextType) and element != STRING)


def stated_element(op: Op, default: Type, index: int = 0) -> Type:
    """The element type of a result where it is the op's parameter, as `tf.Shape`'s is.

    An op that is still being built has no results, and gets `default`.
    """
    return op.results[index].type.element if index < len(op.results) else default


def counted(kernel: Kernel, infer: TypeRule) -> TypeRule:
    """`infer`, after a check that the op has as many operands as `kernel` takes."""
    parameters = list(inspect.signature(kernel).parameters.values())[1:]
    fixed = [p for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD]
    least = sum(p.default is p.empty for p in fixed)
    variadic = any(p.kind is p.VAR_POSITIONAL for p in parameters)

    def checked(op: Op) -> Type | Sequence[Type] | None:
        count = len(op.operands)
        if count < least or (count > len(fixed) and not variadic):
            bound = "at least" if count < least else "at most"
            wanted = least if count < least else len(fixed)
            raise InvalidOpError(f"{op.name} takes {bound} {wanted} operands, not {count}")
        return infer(op)

    return checked


def _with_stated_elements(infer: TypeRule) -> TypeRule:
    """A result may restate quantization parameters, or drop the `ref` of `!tf_type.f32ref`."""

    def restate(op: Op, index: int, type_: Type) -> Type:
        element = type_.element
        if isinstance(type_, TensorType) and is_foreign(element):
            return tensor(type_.shape, stated_element(op, element, index))
        return type_

    def rule(op: Op) -> Sequence[Type] | None:
        found = infer(op)
        if found is None:
            return None
        types = [found] if isinstance(found, Type) else found
        return [restate(op, index, type_) for index, type_ in enumerate(types)]

    return rule


def array_op(
    *names: str,
    infer: TypeRule,
    copies: bool = False,
    shape_only: bool = False,
    effect: Effect = Effect.PURE,
    flops: FlopRule = 0,
    defaults: Mapping[str, Plain] | None = None,
) -> Callable[[K], K]:
    """`define` for a kernel whose operands are all plain tensors.

    `copies` promises that each result element is one of the operands' elements, and `shape_only`
    that no element is read. Only such ops run on quantized types.
    """

    quantized = (
        Quantized.COPY if copies else Quantized.ANYTHING if shape_only else Quantized.UNSCALED
    )

    def register(kernel: K) -> K:
        def guarded(call: Call, *operands: Datum) -> Results:
            if any(isinstance(operand, Handle) for operand in operands):
                raise UnsupportedError(f"{call.op.name} on a resource or a list is unsupported")
            return kernel(call, *operands)

        rule = counted(kernel, _with_stated_elements(infer))
        define(
            *names, infer=rule, effect=effect, flops=flops, defaults=defaults, quantized=quantized
        )(guarded)
        return kernel

    return register
