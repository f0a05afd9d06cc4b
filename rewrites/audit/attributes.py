"""The values that are tried for an attribute, by its name, and how each dialect spells them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from irstep.ir.attributes import ArrayAttr, Attribute, BoolAttr, IntAttr, ListAttr, TextAttr
from irstep.ir.build import AttributeLike, to_attribute
from irstep.ir.terms.attributes import EnumAttr
from irstep.ir.types import F32, I32, I64

from .hints import Hints

_BOOLEAN = (False, True)
_BY_NAMES: dict[str, Sequence[AttributeLike]] = {
    "fused_activation_function": ("NONE", "RELU", "RELU6", "RELU_N1_TO_1"),
    "weights_format": ("DEFAULT",),
    "keep_dims keep_num_dims align_corners left_side lower unit_diagonal narrow_range": _BOOLEAN,
    "scale_after_normalization": _BOOLEAN,
    "offset": (False,),
    "alpha": (0.25, 1.0, 2.0, -0.5),
    "beta": (1.0, 0.5, 2.0, 0.75),
    "bias": (1.0, 2.0),
    "epsilon variance_epsilon": (0.001, 0.25),
    "tolerance": (0.0, 0.001, 0.25),
    "exponential_avg_factor": (1.0, 0.5),
    "radius depth_radius": (1, 2),
    "min": (-1.0, 0.0, -6.0),
    "max": (1.0, 6.0, 2.5),
    "num_bits": (8, 4),
    "exponent_bits": (5, 8),
    "mantissa_bits": (10, 2),
    "boundaries": ([0.0], [-1.0, 0.5, 2.0]),
    "align": ("RIGHT_LEFT", "LEFT_RIGHT", "LEFT_LEFT", "RIGHT_RIGHT"),
    "round_mode": ("HALF_TO_EVEN", "HALF_UP"),
    "message container shared_name": ("",),
    "key_dtype value_dtype dtype": (F32, I64),
    "shape": (TextAttr("#tf_type.shape<*>"),),
    "predicate": tuple(range(16)),
    "overflowFlags": [EnumAttr("arith", "overflow", x, True) for x in ("none", "nsw", "nuw")],
    "fastmath": (EnumAttr("arith", "fastmath", "none", True),),
}
_OPTIONS = {name: options for names, options in _BY_NAMES.items() for name in names.split()}
_ENUMS = {
    "comparison_direction": ("comparison_direction", ("EQ", "NE", "LT", "LE", "GT", "GE")),
    "transpose_a": ("transpose", ("NO_TRANSPOSE", "TRANSPOSE", "ADJOINT")),
}
_LEFT_ALONE = frozenset(
    {"validate_indices", "sparse_gradient", "sorted", "indices_are_sorted", "unique_indices"}
    | {"asymmetric_quantize_inputs", "is_stable", "validate_shape"}
)
"""They promise something of the inputs, or choose among kernels, and so keep their defaults."""
_HLO = ("stablehlo", "mhlo", "chlo")


def options_for(
    name: str, dialect: str, default: Attribute | None
) -> Sequence[AttributeLike | None]:
    """None where the attribute is best left out."""
    if name in _ENUMS and dialect in _HLO:
        kind, cases = _ENUMS[name]
        return [EnumAttr(dialect, kind, case) for case in cases]
    if name == "result_accuracy" and default is None:
        return [None, TextAttr(f"#{dialect}.{name}<mode = #{dialect}.{name}_mode<DEFAULT>>")]
    if isinstance(default, BoolAttr):
        return () if name in _LEFT_ALONE else (default.value, not default.value)
    return _OPTIONS.get(name, ())


def guesses(hints: Hints) -> list[AttributeLike]:
    """For an attribute of which nothing is known but what its constraint mentions."""
    whole = [int(number) for number in hints.numbers if number.is_integer()]
    lists = [[int(number) for number in each] for each in hints.lists]
    return [0, 1, *_BOOLEAN, 1.0, "", [], *whole, *hints.numbers, *lists, *hints.names]


def spelled(value: AttributeLike, dialect: str) -> Attribute:
    if isinstance(value, int) and not isinstance(value, bool) and dialect == "tfl":
        return IntAttr(value, I32)
    if isinstance(value, list | tuple) and dialect in _HLO:
        array = np.array(value, np.int64)
        is_dense = dialect == "mhlo" or array.ndim > 1
        return to_attribute(array) if is_dense else ArrayAttr(I64, tuple(array.tolist()))
    if isinstance(value, list | tuple):
        return ListAttr(tuple(map(to_attribute, value)))
    return to_attribute(value)
