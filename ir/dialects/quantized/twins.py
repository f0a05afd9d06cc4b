"""Runs an op's float kernel in the place of the op on quantized tensors."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from irstep.ir.attributes import Attribute
from irstep.ir.core import Block, Op, Value
from irstep.ir.dialects.definition import REGISTRY
from irstep.ir.dialects.runtime import Call, Datum, as_results
from irstep.ir.types import Type, tensor


def in_floats(
    call: Call,
    operands: Sequence[Datum],
    element: Type,
    attributes: Mapping[str, Attribute] | None = None,
    name: str | None = None,
) -> list[Datum]:
    """The results of the op, or of `name`, with `element` for each quantized type's elements."""

    def twin(type_: Type) -> Type:
        return tensor(type_.shape, element) if type_.is_quantized else type_

    def operand(value: Value) -> Value:
        return Block([twin(value.type)]).arguments[0] if value.type.is_quantized else value

    old = call.op
    taken = map(operand, old.operands[: len(operands)])
    given = [twin(result.type) for result in old.results]
    op = Op(name or old.name, taken, given, {**old.attributes, **(attributes or {})})
    # The regions stay the original's.
    op.regions = old.regions
    with np.errstate(all="ignore"):
        return as_results(REGISTRY[op.name].kernel(call.of(op), *operands))
