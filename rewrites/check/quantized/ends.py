"""Gives two functions real numbers at their ends, and finds the ranges that they were made for."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from irstep.ir.analysis.extract import copy_with_module
from irstep.ir.core import Op, Value
from irstep.ir.dialects import has
from irstep.ir.dialects.quantized.conversions import calibrated_range
from irstep.ir.dialects.quantized.grid import Grid
from irstep.ir.elements import dtype_of
from irstep.ir.eval.inputs import Inputs
from irstep.ir.module import function_type
from irstep.ir.terms.quantized import uniform_of
from irstep.ir.traits import Trait
from irstep.ir.types import Type, tensor
from irstep.rewrites.check.copies import redirect, restate_type, set_operands

Range = tuple[float, float]


def real_type(type_: Type) -> Type:
    uniform = uniform_of(type_)
    return type_ if uniform is None else tensor(type_.shape, uniform.expressed)


def with_real_ends(before: Op, after: Op) -> tuple[Op, Op]:
    """Copies whose results are real numbers, as are the arguments that the two store otherwise."""
    ends = [function_type(function) for function in (before, after)]
    unlike = _unlike_arguments(before, after)
    old, new = (
        _with_casts(function, unlike)
        if any(map(uniform_of, (*end.results, *(end.inputs[index] for index in unlike))))
        else function
        for function, end in zip((before, after), ends, strict=True)
    )
    return old, new


def real_inputs(before: Op, after: Op, inputs: Inputs) -> Inputs:
    """`inputs` of `before`, as its copy from `with_real_ends` takes them."""
    types = {f"arg{n}": function_type(before).inputs[n] for n in _unlike_arguments(before, after)}
    return {
        key: Grid.of(types[key]).real(values, dtype_of(real_type(types[key])))
        if key in types and uniform_of(types[key])
        else values
        for key, values in inputs.items()
    }


def _unlike_arguments(before: Op, after: Op) -> list[int]:
    pairs = zip(function_type(before).inputs, function_type(after).inputs, strict=False)
    return [index for index, (a, b) in enumerate(pairs) if a.element != b.element]


def _with_casts(function: Op, arguments: Iterable[int]) -> Op:
    """A copy of `function` that quantizes these `arguments` itself, and dequantizes its results."""
    copy = copy_with_module(function)
    body = copy.body
    for argument in (body.arguments[index] for index in arguments):
        if uniform_of(argument.type):
            users = argument.users
            cast = Op("quant.qcast", [argument], [argument.type])
            argument.type, cast.result.name = real_type(argument.type), argument.name
            body.insert(cast, body.first)
            redirect(users, argument, cast.result)
    for end in [op for op in copy.children() if has(op, Trait.RETURN)]:
        set_operands(end, [_dequantized(value, end) for value in end.operands])
    restate_type(copy, map(real_type, function_type(copy).results))
    return copy


def _dequantized(value: Value, user: Op) -> Value:
    if uniform_of(value.type) is None:
        return value
    assert user.block is not None
    cast = Op("quant.dcast", [value], [real_type(value.type)])
    user.block.insert(cast, user)
    return cast.result


def input_ranges(*functions: Op) -> dict[str, Range]:
    """By key, what each argument was calibrated for, or else what its type or the quantized form
    of it can hold. The first function that tells decides."""
    found: dict[str, Range] = {}
    for function in reversed(functions):
        for argument in function.body.arguments:
            if (known := _range_of(argument)) is not None:
                found[f"arg{argument.index}"] = known
    return found


def _range_of(argument: Value) -> Range | None:
    if uniform := uniform_of(argument.type):
        return uniform.storage.lowest, uniform.storage.highest
    for user in argument.users:
        if has(user, Trait.STATISTICS):
            return calibrated_range(user)
    quantized = (user.result.type for user in argument.users if has(user, Trait.QUANTIZE))
    return next((Grid.of(type_).ends for type_ in quantized if uniform_of(type_)), None)


def drawn_within(
    base: Inputs, ranges: dict[str, Range], spread: float, rng: np.random.Generator
) -> Inputs:
    """`base` with new values for the inputs in `ranges`: all over the range for a `spread` of 1,
    and else a bell of that share of its width, around the number nearest to 0."""
    inputs = dict(base)
    for key in sorted(ranges.keys() & base.keys()):
        (low, high), like = ranges[key], base[key]
        values = rng.uniform(low, high, like.shape)
        if spread < 1:
            values = rng.normal(min(max(0, low), high), (high - low) * spread, like.shape)
        inputs[key] = np.asarray(np.clip(values, low, high)).astype(like.dtype)
    return inputs
