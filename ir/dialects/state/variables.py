"""Resource variables: their handles, reads and assignments."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from irstep.ir.attributes import Plain
from irstep.ir.core import Op
from irstep.ir.dialects import has
from irstep.ir.dialects.access import bool_attr, str_attr
from irstep.ir.dialects.array.declare import counted, stated_element
from irstep.ir.dialects.definition import (
    Effect,
    FlopRule,
    InvalidOpError,
    K,
    Quantized,
    TypeRule,
    define,
)
from irstep.ir.dialects.runtime import (
    Call,
    Datum,
    EvalError,
    Handle,
    Results,
    UnsupportedError,
    Variable,
)
from irstep.ir.dialects.shapes import no_results, shape_text, stated_types
from irstep.ir.elements import Array
from irstep.ir.module import find_symbol
from irstep.ir.traits import Trait
from irstep.ir.types import I1, I32, Type, held_type, tensor

_ANONYMOUS = "cd2c89b7-88b7-44c8-ad83-06c2a9158347"
"""The `shared_name` that asks TensorFlow for a new variable on every run of the op."""


def stateful(
    *names: str,
    infer: TypeRule = no_results,
    effect: Effect = Effect.WRITES,
    flops: FlopRule = 0,
    defaults: Mapping[str, Plain] | None = None,
) -> Callable[[K], K]:
    """`define`, with checks of the operands against the kernel's signature."""

    def register(kernel: K) -> K:
        parameters = list(inspect.signature(kernel).parameters.values())[1:]

        def guarded(call: Call, *operands: Datum) -> Results:
            for parameter, operand in zip(parameters, operands, strict=False):
                if parameter.annotation == "Array" and isinstance(operand, Handle):
                    raise EvalError(f"{parameter.name} of {call.op.name} needs to be a tensor")
            return kernel(call, *operands)

        rule = counted(kernel, infer)
        define(
            *names,
            infer=rule,
            effect=effect,
            flops=flops,
            defaults=defaults,
            quantized=Quantized.ANYTHING,
        )(guarded)
        return kernel

    return register


def as_variable(handle: Datum) -> Variable:
    if not isinstance(handle, Variable):
        raise EvalError("an operand that needs to be a variable is not one")
    return handle


def value_of(handle: Datum) -> Array:
    variable = as_variable(handle)
    if variable.value is None:
        raise EvalError(f"the variable {variable.name!r} is read before it has a value")
    return variable.value


def store(handle: Datum, values: Array) -> None:
    """Update a variable, which keeps its shape and dtype."""
    old = value_of(handle)
    if np.shape(values) != old.shape:
        raise InvalidOpError(f"an update of {shape_text(old.shape)} has another shape")
    as_variable(handle).value = np.asarray(values).astype(old.dtype, copy=False)


def _shares_name_across_containers(op: Op) -> bool:
    top = op
    while top.parent is not None:
        top = top.parent
    return any(
        other.attr("shared_name") == op.attr("shared_name")
        and other.attr("container", "") != op.attr("container")
        for other in top.walk()
        if other.name == op.name
    )


def _variable_of(call: Call, handle: Op) -> Variable:
    name, container = str_attr(handle, "shared_name", ""), str_attr(handle, "container", "")
    if name == _ANONYMOUS:
        return Variable("anonymous", None)
    if container and _shares_name_across_containers(handle):
        name = f"{container}/{name}"
    return call.variable(name or f"unnamed{handle.id}")


def _named_in(call: Call, symbol: str) -> list[Variable]:
    function = find_symbol(call.op, symbol)
    ops = () if function is None else function.walk()
    return [_variable_of(call, op) for op in ops if has(op, Trait.VARIABLE_HANDLE)]


def _initialize(call: Call, symbol: str) -> None:
    """Run an initializer. A variable that has a value keeps it, as on a model's later runs."""
    kept = {held: held.value for held in _named_in(call, symbol) if held.value is not None}
    call.call(symbol, ())
    for variable, value in kept.items():
        variable.value = value


def _session_initializers(op: Op) -> list[str]:
    """Those of the saved model that `op` is in; none if it is in one of them."""
    lists = (
        other.attr("initializers") for other in op.top.children() if has(other, Trait.INITIALIZER)
    )
    symbols = [str(symbol) for listed in lists if isinstance(listed, tuple) for symbol in listed]
    return [] if op.function is None or op.function.symbol in symbols else symbols


@stateful(*Trait.VARIABLE_HANDLE.value, infer=stated_types, effect=Effect.READS)
def var_handle(call: Call) -> Variable:
    variable = _variable_of(call, call.op)
    if variable.value is None:
        for symbol in _session_initializers(call.op):
            if variable in _named_in(call, symbol):
                _initialize(call, symbol)
    return variable


@stateful("tfl.call_once")
def call_once(call: Call) -> None:
    _initialize(call, str_attr(call.op, "session_init_function"))


@stateful("tf.MlirLocalVarOp", infer=stated_types, effect=Effect.READS)
def local_variable(call: Call) -> Variable:
    return Variable("local", None)


def read_type(op: Op) -> Type | None:
    return held_type(op.operands[0].type)


@stateful("tf.ReadVariableOp", "tfl.read_variable", infer=read_type, effect=Effect.READS)
def read_variable(call: Call, handle: Datum) -> Array:
    return value_of(handle)


@stateful("tf.VarIsInitializedOp", infer=lambda op: tensor((), I1), effect=Effect.READS)
def is_initialized(call: Call, handle: Datum) -> Array:
    return np.array(as_variable(handle).value is not None)


def variable_shape_type(op: Op) -> Type:
    held = held_type(op.operands[0].type)
    return tensor([None if held is None else held.rank], stated_element(op, I32))


@stateful("tf.VariableShape", infer=variable_shape_type, effect=Effect.READS)
def variable_shape(call: Call, handle: Datum) -> Array:
    return np.array(value_of(handle).shape, np.int64)


@stateful("tf.AssignVariableOp", "tfl.assign_variable")
def assign(call: Call, handle: Datum, values: Datum) -> None:
    variable = as_variable(handle)
    if isinstance(values, Handle):
        raise UnsupportedError("a variable that holds a list or a resource is unsupported")
    if bool_attr(call.op, "validate_shape", False) and variable.value is not None:
        store(variable, values)
    else:
        variable.value = values


def _accumulate(combine: np.ufunc, call: Call, handle: Datum, values: Array) -> None:
    old = value_of(handle)
    if old.shape != np.shape(values):
        raise InvalidOpError(f"an update of {shape_text(old.shape)} has another shape")
    store(handle, combine(old, values))


for _name, _combine in {"Add": np.add, "Sub": np.subtract}.items():
    stateful(f"tf.Assign{_name}VariableOp", flops=lambda op: op.operands[-1].type.size)(
        partial(_accumulate, _combine)
    )


@stateful("tf.DestroyResourceOp")
def destroy(call: Call, handle: Datum) -> None:
    as_variable(handle).value = None
