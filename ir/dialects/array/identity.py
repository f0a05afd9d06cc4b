"""Ops that give their operands back, some after checking them."""

from __future__ import annotations

import re

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import str_attr
from irstep.ir.dialects.definition import Effect, Quantized, define
from irstep.ir.dialects.runtime import Call, Datum, DomainError
from irstep.ir.dialects.shapes import same_type
from irstep.ir.elements import Array
from irstep.ir.types import Shape, TextType, Type, shapes_compatible, tensor

from .declare import array_op, counted, stated_element
from .dims import merged_shape

_SHAPE_ATTRIBUTE = re.compile(r"#tf_type\.shape<([\d?x\s]*)>")


def shape_attr(op: Op, name: str) -> Shape | None:
    """A `#tf_type.shape<2x?>` attribute; None if it is unranked or absent."""
    found = _SHAPE_ATTRIBUTE.fullmatch(str(op.attributes.get(name)))
    if found is None:
        return None
    return tuple(None if dim == "?" else int(dim) for dim in re.findall(r"\d+|\?", found.group(1)))


def passed_types(op: Op) -> list[Type]:
    """The operands' types. A result may drop the `ref` of `!tf_type.f32ref`."""
    return [
        tensor(type_.shape, stated_element(op, type_.element, index))
        if isinstance(type_.element, TextType) and type_.element.text.endswith("ref")
        else type_
        for index, type_ in enumerate(operand.type for operand in op.operands)
    ]


def identity(call: Call, value: Datum) -> Datum:
    return value


_IDENTITIES = ("Identity", "StopGradient", "PreventGradient", "Snapshot", "DeepCopy")
_MARKERS = ("GuaranteeConst", "PlaceholderWithDefault", "XlaSharding", "DebugGradientIdentity")
define(
    *(f"tf.{name}" for name in _IDENTITIES + _MARKERS),
    infer=counted(identity, passed_types),
    quantized=Quantized.ANYTHING,
)(identity)


@define("tf.IdentityN", infer=passed_types, quantized=Quantized.ANYTHING)
def identity_n(call: Call, *values: Datum) -> tuple[Datum, ...]:
    return values


@array_op("tf.CheckNumerics", "tf.CheckNumericsV2", infer=same_type, effect=Effect.WRITES, flops=1)
def check_numerics(call: Call, x: Array) -> Array:
    if not np.isfinite(x).all():
        kind = "NaN" if np.isnan(x).any() else "inf"
        raise DomainError(f"{call.op.name} found {kind}: {str_attr(call.op, 'message', '')}")
    return x


def ensured_type(op: Op) -> Type:
    # A mismatch is a fault of the run, and not of the program.
    given, wanted = op.operands[0].type, shape_attr(op, "shape")
    fits = shapes_compatible(given.shape, wanted)
    return tensor(merged_shape(given.shape, wanted) if fits else None, given.element)


@array_op("tf.EnsureShape", infer=ensured_type, copies=True)
def ensure_shape(call: Call, x: Array) -> Array:
    merged_shape(x.shape, shape_attr(call.op, "shape"))
    return x
