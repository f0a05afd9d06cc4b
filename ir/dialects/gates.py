"""Where ops choose: the thresholds that they test, the tables that they index, and their windows.

A check has to go to both sides of each threshold, to each row, and to sizes beyond each window.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from irstep.ir.attributes import Plain
from irstep.ir.core import Op, Value
from irstep.ir.terms.attributes import DimensionNumbers
from irstep.ir.traits import hlo

from .access import constant_ints, ints_attr
from .math.activation import FUSED_RANGES
from .math.elementwise import hlo_binary


@dataclass(frozen=True)
class Gate:
    """An op does one thing where `tested` is below `bound + shift`, and another above.

    A `sharp` gate jumps there, so that equality matters too. `shift` lets a fused clamp be seen
    in its result, which gets to the bound and no further.
    """

    tested: Value
    bound: Value | float
    sharp: bool = False
    shift: float = 0


def _tf(*names: str) -> list[str]:
    return [f"tf.{name}" for name in names]


def _tfl(*names: str) -> list[str]:
    return [f"tfl.{name}" for name in names]


def _of_operands(op: Op, sharp: bool = False) -> list[Gate]:
    x, y = op.operands[:2]
    return [] if x is y else [Gate(x, y, sharp)]


def _between(tested: int, *bounds: int) -> Callable[[Op], list[Gate]]:
    return lambda op: [Gate(op.operands[tested], op.operands[bound]) for bound in bounds]


def _at(*bounds: float, operand: int = 0, sharp: bool = False) -> Callable[[Op], list[Gate]]:
    return lambda op: [Gate(op.operands[operand], bound, sharp) for bound in bounds]


def _at_attributes(*names: str, sharp: bool = False) -> Callable[[Op], list[Gate]]:
    return lambda op: [
        Gate(op.operands[0], bound, sharp) for name in names for bound in _numbers(op.attr(name))
    ]


def _numbers(value: Plain | None) -> list[float]:
    items = value if isinstance(value, tuple) else (value,)
    return [item for item in items if isinstance(item, int | float)]


_COMPARISONS = (
    *_tf("Equal", "NotEqual", "Less", "LessEqual", "Greater", "GreaterEqual"),
    *_tfl("equal", "not_equal", "less", "less_equal", "greater", "greater_equal"),
    *hlo_binary("compare"),
    *("arith.cmpf", "arith.cmpi", "tosa.equal", "tosa.greater", "tosa.greater_equal"),
)
_EXTREMA = (
    *(*_tf("Maximum", "Minimum"), *_tfl("maximum", "minimum")),
    *(*hlo_binary("maximum"), *hlo_binary("minimum"), "tosa.maximum", "tosa.minimum"),
    *(f"arith.{way}{kind}" for way in ("max", "min") for kind in ("imumf", "numf", "si", "ui")),
)
_CHOICES = (
    *_tf("Select", "SelectV2", "If", "IfRegion", "StatelessIf", "Assert"),
    *(*_tfl("select", "select_v2", "if"), *hlo("select", "if"), "chlo.broadcast_select"),
    *("arith.select", "scf.if", "cf.cond_br", "cf.assert", "tosa.select", "tosa.cond_if"),
)
_KINKED = (*_tf("Relu", "LeakyRelu", "Elu", "Selu"), *_tfl("relu", "leaky_relu", "prelu", "elu"))
_GATES: dict[str, Callable[[Op], list[Gate]]] = {
    **dict.fromkeys(_COMPARISONS, lambda op: _of_operands(op, sharp=True)),
    **dict.fromkeys(_EXTREMA, _of_operands),
    **dict.fromkeys(_CHOICES, _at(0.5)),
    **dict.fromkeys(_KINKED, _at(0)),
    **dict.fromkeys(("tf.Relu6", "tfl.relu6"), _at(0, 6)),
    **dict.fromkeys(hlo("clamp"), _between(1, 0, 2)),
    **dict.fromkeys(("tf.ClipByValue", "math.clampf"), _between(0, 1, 2)),
    **dict.fromkeys(("tf.Bucketize", "tfl.bucketize"), _at_attributes("boundaries", sharp=True)),
    **dict.fromkeys(("tf.Sign", "tfl.sign", *hlo("sign")), _at(0, sharp=True)),
    **dict.fromkeys(("tf.Abs", "tfl.abs", "math.absf", *hlo("abs")), _at(0, sharp=True)),
    "tosa.clamp": _at_attributes("min_val", "max_val"),
    "tfl.relu_n1_to_1": _at(-1, 1),
    "tfl.relu_0_to_1": _at(0, 1),
    "tfl.hard_swish": lambda op: [Gate(op.operands[0], bound, shift=-3) for bound in (0, 6)],
    "tf.FakeQuantWithMinMaxArgs": _at_attributes("min", "max"),
    "tf.FakeQuantWithMinMaxVars": _between(0, 1, 2),
    "tf.ReluGrad": _at(0, operand=1, sharp=True),
    "tf.Relu6Grad": _at(0, 6, operand=1, sharp=True),
}
_INSIDE = 2.0**-40
BUILT_IN_BOUNDS = {"tfl.l2_normalization": 1e-12}
"""Thresholds on a value that the op does not show: here, on the sum of squares."""


def gates_of(op: Op) -> list[Gate]:
    """None for an op on quantized tensors, whose arrays do not hold the numbers that it tests."""
    if any(value.type.is_quantized for value in op.operands):
        return []
    if op.results and (bounds := FUSED_RANGES.get(str(op.attr("fused_activation_function")))):
        inward = zip(bounds, (_INSIDE, -_INSIDE), strict=True)
        return [
            Gate(op.result, bound, shift=shift) for bound, shift in inward if math.isfinite(bound)
        ]
    rule = _GATES.get(op.name)
    try:
        return rule(op) if rule else []
    except (IndexError, ValueError):
        # The op lacks operands, which running it reports.
        return []


@dataclass(frozen=True)
class Lookup:
    """The numbers of the operands, and the axis of the table that the indices choose along."""

    table: int
    indices: int
    axis: int = 0


def lookup_of(op: Op) -> Lookup | None:
    if op.name == "tfl.embedding_lookup":
        return Lookup(1, 0)
    if op.name == "tf.GatherV2" and len(op.operands) == 3:
        return Lookup(0, 1, *(constant_ints(op.operands[2]) or ())[:1])
    if op.name in ("tosa.gather", "tosa.scatter"):
        return Lookup(0, 1, 1)
    if op.name == "tfl.gather":
        return Lookup(0, 1, *map(int, _numbers(op.attr("axis"))))
    numbers = op.attributes.get("dimension_numbers")
    if op.name in hlo("gather") and isinstance(numbers, DimensionNumbers):
        return Lookup(0, 1, *numbers.axes("start_index_map")[:1])
    by_first_axis = (*_tf("Gather", "GatherNd", "ResourceGather"), "tfl.gather_nd")
    return Lookup(0, 1) if op.name in (*by_first_axis, *hlo("dynamic_slice")) else None


_WINDOW_ATTRIBUTES = (
    *("ksize", "strides", "window_dimensions", "window_strides", "limit_indices", "start_indices"),
    *("slice_sizes", "filter_height", "filter_width", "stride_h", "stride_w", "depth_radius"),
)
_DILATIONS = (
    *("dilations", "rhs_dilation", "window_dilations", "dilation_h_factor", "dilation_w_factor"),
)
_BOUNDED_BY_OPERANDS = (
    *_tf("Slice", "StridedSlice", "MaxPoolV2", "MatrixBandPart", "Roll", "TopKV2", "SplitV"),
    *(*_tfl("slice", "strided_slice", "topk_v2", "split_v"), *hlo("real_dynamic_slice")),
)
_TO_THE_END = 2**31 - 1
_LARGEST_FILTER = 15


def windows_of(op: Op) -> list[int]:
    """The lengths of the op's windows and strides, and its slice bounds."""
    found = [size for name in _WINDOW_ATTRIBUTES for size in _sizes(op, name)]
    if op.name in _BOUNDED_BY_OPERANDS:
        found += [abs(size) for value in op.operands[1:] for size in constant_ints(value) or ()]
    if "conv" in op.name.lower().removesuffix("convert") and len(op.operands) > 1:
        dims = [dim or 1 for dim in op.operands[1].type.shape or ()]
        layouts = {"tf": dims[:-2], "tfl": dims[1:-1]}
        found += layouts.get(op.dialect, [dim for dim in dims if dim <= _LARGEST_FILTER])
    dilation = max((size for name in _DILATIONS for size in _sizes(op, name)), default=1)
    return [size * dilation for size in found if 1 < size < _TO_THE_END]


def _sizes(op: Op, name: str) -> Sequence[int]:
    value = op.attr(name)
    return () if value is None else (value,) if isinstance(value, int) else ints_attr(op, name)
