"""Convolutions, pooling and matrix products, whose weights TFLite lays out in its own way."""

import numpy as np

from irstep.ir import F32, Value, constant, tensor
from irstep.ir.build import AttributeLike, build
from irstep.ir.dialects.access import bool_attr, ints_attr, str_attr
from irstep.rewrites.packs._operand_conditions import has_element, has_rank, is_static
from irstep.rewrites.rules.ops import tf, tfl
from irstep.rewrites.rules.pattern import variables
from irstep.rewrites.rules.rule import Condition, Failure, Match, condition, rule

from .building import i32, in_place_of, indices, no_bias, transposed
from .direct import has_attribute

x, w, sizes = variables("x w sizes")
_IS_F32 = has_element(x, "f32")


def _spatial(m: Match, name: str, rank: int = 4) -> tuple[int, ...] | None:
    """An attribute's entries for the spatial axes; None unless the others are 1."""
    found = ints_attr(m.root, name, (1,) * rank)
    if len(found) != rank:
        return None
    others, spatial = (found[:2], found[2:]) if _is_nchw(m) else (found[:: rank - 1], found[1:-1])
    return spatial if others == (1, 1) else None


def _is_nchw(m: Match) -> bool:
    return m.root.attr("data_format") == "NCHW"


def is_spatial(name: str, rank: int = 4) -> Condition:
    @condition(f"{name} is 1 for batch and channels")
    def test(m: Match) -> bool | Failure:
        return _spatial(m, name, rank) is not None or Failure(
            f"{name} is {list(ints_attr(m.root, name))}, needs 1 for batch and channels"
        )

    return test


def _per_axis(m: Match, name: str, spelling: str, axes: str = "hw") -> dict[str, AttributeLike]:
    found = _spatial(m, name, len(axes) + 2) or ()
    return {spelling.format(axis): i32(size) for axis, size in zip(axes, found, strict=True)}


def _window(m: Match, axes: str = "hw") -> dict[str, AttributeLike]:
    padding = str_attr(m.root, "padding").replace("EXPLICIT", "VALID")
    return {"padding": padding, **_per_axis(m, "strides", "stride_{}", axes)}


def _dilated_window(m: Match, axes: str = "hw") -> dict[str, AttributeLike]:
    return _window(m, axes) | _per_axis(m, "dilations", "dilation_{}_factor", axes)


@condition("padding is SAME or VALID")
def pads_implicitly(m: Match) -> bool | Failure:
    found = m.root.attr("padding")
    return found in ("SAME", "VALID") or Failure(f"padding is {found}, needs SAME or VALID")


@condition("the input's channels are a known multiple of the filter's")
def channels_divide(m: Match) -> bool | Failure:
    given, taken = (m[x].type.shape or ())[3], (m[w].type.shape or ())[2]
    fits = given is not None and bool(taken) and given % (taken or 1) == 0
    return fits or Failure(f"x is {m[x].type}, and the filter takes {taken} channels")


_CONVOLVES = [
    _IS_F32,
    has_attribute("data_format", "NHWC"),
    is_spatial("strides"),
    is_spatial("dilations"),
    has_rank(x, 4),
    has_rank(w, 4),
    is_static(w),
    channels_divide,
]


def _padded_input(m: Match) -> Value:
    if m.root.attr("padding") != "EXPLICIT":
        return m[x]
    amounts = ints_attr(m.root, "explicit_paddings")
    return tfl.pad(m[x], indices(list(zip(amounts[::2], amounts[1::2], strict=True))))


def _zero_bias(channels: int) -> Value:
    return constant(np.broadcast_to(np.float32(0), [channels]), dialect="tfl")


@rule(tf.Conv2D(x, w), where=_CONVOLVES)
def tfl_conv_2d(m: Match) -> tuple[Value, ...]:
    """Conv2D(x, w: HWIO) → conv_2d(x, transpose(w): OHWI, bias = 0)"""
    *_, outputs = m[w].type.static_shape or ()
    operands = [_padded_input(m), transposed(m[w], [3, 0, 1, 2]), _zero_bias(outputs)]
    return in_place_of(m, "conv_2d", operands, _dilated_window(m))


@rule(tf.DepthwiseConv2dNative(x, w), where=_CONVOLVES)
def tfl_depthwise_conv_2d(m: Match) -> tuple[Value, ...]:
    """DepthwiseConv2dNative(x, w: HWIM) → depthwise_conv_2d(x, reshape(w): 1HW(I·M), bias = 0)"""
    height, width, inputs, multiplier = m[w].type.static_shape or ()
    shape = [1, height, width, inputs * multiplier]
    weights = tfl.reshape(m[w], indices(shape), type=tensor(shape, F32))
    attributes = {**_dilated_window(m), "depth_multiplier": i32(multiplier)}
    operands = [_padded_input(m), weights, _zero_bias(shape[3])]
    return in_place_of(m, "depthwise_conv_2d", operands, attributes)


@rule(
    tf.Conv3D(x, w),
    where=[
        _IS_F32,
        has_attribute("data_format", "NDHWC"),
        is_spatial("strides", 5),
        is_spatial("dilations", 5),
        pads_implicitly,
    ],
)
def tfl_conv_3d(m: Match) -> tuple[Value, ...]:
    """Conv3D(x, w) → conv_3d(x, w, no bias)"""
    return in_place_of(m, "conv_3d", [m[x], m[w], no_bias()], _dilated_window(m, "dhw"))


@rule(
    tf.Conv2DBackpropInput(sizes, w, x),
    where=[
        _IS_F32,
        has_attribute("data_format", "NHWC"),
        has_attribute("dilations", (1, 1, 1, 1)),
        is_spatial("strides"),
        pads_implicitly,
        has_rank(w, 4),
    ],
)
def tfl_transpose_conv(m: Match) -> tuple[Value, ...]:
    """Conv2DBackpropInput(sizes, w: HWOI, x) → transpose_conv(sizes, transpose(w): OHWI, x)"""
    operands = [m[sizes], transposed(m[w], [2, 0, 1, 3]), m[x], no_bias()]
    return in_place_of(m, "transpose_conv", operands, _window(m))


@condition("x has rank 4, if it has a rank")
def is_image(m: Match) -> bool | Failure:
    return m[x].type.rank in (4, None) or Failure(f"x is {m[x].type}, needs rank 4")


def declare_pool(old: str, new: str) -> None:
    @rule(
        tf[old](x),
        where=[_IS_F32, is_image, is_spatial("ksize"), is_spatial("strides"), pads_implicitly],
        name=f"tfl_{new}",
        formula=f"{old}(x) → {new}(x), between transposes if x is NCHW",
    )
    def legalize_pool(m: Match) -> tuple[Value, ...]:
        height, width = _spatial(m, "ksize") or ()
        attributes = {**_window(m), "filter_height": i32(height), "filter_width": i32(width)}
        if not _is_nchw(m):
            return in_place_of(m, new, [m[x]], attributes)
        pooled = build(f"tfl.{new}", [transposed(m[x], [0, 2, 3, 1])], attributes)
        return in_place_of(m, "transpose", [pooled.result, indices([0, 3, 1, 2])])


declare_pool("MaxPool", "max_pool_2d")
declare_pool("AvgPool", "average_pool_2d")


@condition("what has to be transposed has rank 2")
def can_transpose(m: Match) -> bool | Failure:
    turned = {x: m.root.attr("transpose_a", False), w: not m.root.attr("transpose_b", False)}
    for variable, needed in turned.items():
        if needed and m[variable].type.rank != 2:
            return Failure(f"{variable} is {m[variable].type}, needs rank 2")
    return True


@rule(tf.MatMul(x, w), where=[_IS_F32, can_transpose])
def tfl_fully_connected(m: Match) -> tuple[Value, ...]:
    """MatMul(x, w) → fully_connected(x, transpose(w), no bias)"""
    rows = transposed(m[x], [1, 0]) if bool_attr(m.root, "transpose_a", False) else m[x]
    weights = m[w] if bool_attr(m.root, "transpose_b", False) else transposed(m[w], [1, 0])
    return in_place_of(m, "fully_connected", [rows, weights, no_bias()])
