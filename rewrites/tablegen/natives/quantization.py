"""The helpers that make quantized types, and the one that lifts ops into a function."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace

from irstep.ir.attributes import (
    Attribute,
    StringAttr,
    SymbolAttr,
    TypeAttr,
    UnitAttr,
)
from irstep.ir.build import AttributeLike, build
from irstep.ir.core import Block, Op, Region, Value, clone
from irstep.ir.dense import ElementsAttr
from irstep.ir.edits import Place
from irstep.ir.module import find_symbol
from irstep.ir.terms.quantized import Storage, UniformType, uniform_of
from irstep.ir.types import FunctionType, Type, tensor
from irstep.rewrites.rules.rule import UnknownError
from irstep.rewrites.tablegen.cpp.objects import integer, need, op_of, plain, value_of
from irstep.rewrites.tablegen.native import Site

from .homes import QUANTIZATION

native = QUANTIZATION.native
_LIFTED = "tf_quant.composite_function"
_NARROWEST_RANGE = 1e-6


def _bound(attribute: Attribute) -> float:
    value = attribute.array().item() if isinstance(attribute, ElementsAttr) else plain(attribute)
    return need(value, float)


@native("GetQuantizedTypeAttr")
def fake_quant_type(
    type_: Type,
    least: Attribute,
    most: Attribute,
    axis: int,
    bits: Attribute,
    narrow: Attribute,
    signed: bool,
) -> Attribute:
    """The type whose integers cover a fake-quantization range, with zero exactly on one."""
    if axis != -1:
        raise UnknownError("GetQuantizedTypeAttr is implemented for one range per tensor only")
    low, high = _bound(least), _bound(most)
    if high - low <= _NARROWEST_RANGE:
        low, high = min(low, -_NARROWEST_RANGE / 2), max(high, _NARROWEST_RANGE / 2)
    width = min(each for each in (4, 8, 16, 32) if each >= integer(bits))
    full = Storage.full(width, signed)
    first, last = full.lowest + bool(plain(narrow)), full.highest
    scale = (high - low) / (last - first)
    from_low = abs(first) + abs(low / scale) < abs(last) + abs(high / scale)
    zero = min(max(first - low / scale if from_low else last - high / scale, first), last)
    zero_point = int(math.copysign(math.floor(abs(zero) + 0.5), zero))
    element = UniformType(replace(full, lowest=first), type_.element, (scale,), (zero_point,))
    return TypeAttr(tensor(type_.shape, element))


@native("CastQuantizedTypeAttrFromExpressedType")
def with_shape_of(source: TypeAttr, target: Type, axis: int) -> Attribute | None:
    """`source` in the shape of `target`. A type with a scale per channel moves it to `axis`."""
    old, element = source.value, source.value.element
    uniform = uniform_of(old)
    if not old.is_quantized or (uniform is not None and uniform.expressed != target.element):
        return None
    if uniform is not None and uniform.axis is not None:
        before, after = old.shape or (), target.shape
        if axis == -1 or after is None:
            return None
        count, times = len(uniform.scales), 1
        if len(after) == len(before) and (size := after[axis]) and size % count == 0:
            times = size // count
        elif after != (1, *before) or axis != len(before):
            return None
        scales, zero_points = uniform.scales * times, uniform.zero_points * times
        element = replace(uniform, scales=scales, zero_points=zero_points, axis=axis)
    return TypeAttr(tensor(target.shape, element))


@native("IsInLiftedFunc")
def is_lifted(op: Op | None) -> bool:
    return op is not None and op.function is not None and _LIFTED in op.function.attributes


def _between(arguments: Sequence[Value], results: Sequence[Value]) -> list[Op]:
    found: set[Op] = set()
    stack = list(results)
    while stack:
        op = need(stack.pop().op, Op)
        if op not in found:
            found.add(op)
            stack += [value for value in op.operands if value not in arguments]
    return sorted(found, key=lambda op: op.place)


@native("LiftAsFunctionCall")
def lift(
    kind: str,
    stem: str,
    arguments: Sequence[Value],
    results: Sequence[object],
    attributes: Sequence[tuple[StringAttr, Attribute]] = (),
    *,
    site: Site,
) -> tuple[Value, ...]:
    """A call of a new function, which holds a copy of the ops from `arguments` to `results`."""
    outputs = [value_of(result) for result in results]
    caller = need(op_of(outputs[0]).function, Op)
    if kind != "TFPartitionedCallOp":
        raise UnknownError(f"LiftAsFunctionCall is not implemented for {kind}")
    body = Block([argument.type for argument in arguments])
    mapping = dict(zip(arguments, body.arguments, strict=True))
    copies = [body.append(clone(op, mapping)) for op in _between(arguments, outputs)]
    for copy in copies:
        for result in copy.results:
            result.name = ""
    # The quantizer finds each attribute again by its position in this list.
    for position, (key, value) in enumerate(attributes):
        if value != StringAttr("N/A"):
            owner = next((op for op in copies if key.value in op.attributes), copies[0])
            listed = [*filter(None, [owner.attr("attr_map")]), f"{position}:{key.value}"]
            added = {key.value: value} if value else {}
            entry = StringAttr(",".join(map(str, listed)))
            owner.attributes = {**added, **owner.attributes, "attr_map": entry}
    body.append(build("func.return", [mapping[output] for output in outputs], types=()))
    names = (f"{stem}_{count}" for count in itertools.count(1))
    name = next(name for name in names if find_symbol(caller, name) is None)
    types = FunctionType(*(tuple(v.type for v in values) for values in (arguments, outputs)))
    header: dict[str, AttributeLike] = {"sym_name": name, "function_type": types}
    header |= {"sym_visibility": "private", _LIFTED: UnitAttr()}
    function = build("func.func", (), header, (), [Region([body])])
    site.edits.append(lambda editor: editor.insert(function, Place.after_op(caller)))
    settings: dict[str, AttributeLike] = dict.fromkeys(
        ("config", "config_proto", "executor_type"), ""
    )
    settings |= {"f": SymbolAttr((name,)), "_tfl_quant_trait": "fully_quantizable"}
    return build("tf.PartitionedCall", arguments, settings, types.results).results
