"""Gradients of convolutions, of their backprop ops, and of the bias that follows them.

A convolution and its two backprop ops are each linear in both of their tensors, and the gradient
of any one is the other two.
"""

from irstep.ir import Op, Value
from irstep.rewrites.gradients.building.forward import set_like
from irstep.rewrites.gradients.building.shaping import shape_of
from irstep.rewrites.gradients.gradient import Gradients, gradient
from irstep.rewrites.rules.ops import tf

_SUFFIXES = {"tf.Conv2D": ("", "V2"), "tf.Conv3D": ("V2", ""), "tf.DepthwiseConv2dNative": ("",)}
"""How the names of each family's backprop ops end; first the one that takes a list of sizes."""
_SETTINGS = (
    "strides",
    "padding",
    "explicit_paddings",
    "data_format",
    "dilations",
    "use_cudnn_on_gpu",
)


def _backprop_ops(kind: str) -> list[str]:
    return [f"{name}Backprop{kind}{end}" for name, ends in _SUFFIXES.items() for end in ends]


def _relative(op: Op, kind: str | None, *operands: Value) -> Value:
    family = op.name.partition("Backprop")[0]
    name = family if kind is None else f"{family}Backprop{kind}{_SUFFIXES[family][0]}"
    return set_like(op, _SETTINGS, name, *operands).result


@gradient(*_SUFFIXES)
def convolution(op: Op, dy: Value) -> Gradients:
    """dx = BackpropInput(w, dy), dw = BackpropFilter(x, dy)"""
    x, w = op.operands
    return [_relative(op, "Input", shape_of(x), w, dy), _relative(op, "Filter", x, shape_of(w), dy)]


@gradient(*_backprop_ops("Input"), wrt=(1, 2))
def backprop_input(op: Op, dz: Value) -> Gradients:
    """z = BackpropInput(w, g): dw = BackpropFilter(dz, g), dg = Conv(dz, w)"""
    _, w, g = op.operands
    return [None, _relative(op, "Filter", dz, shape_of(w), g), _relative(op, None, dz, w)]


@gradient(*_backprop_ops("Filter"), wrt=(0, 2))
def backprop_filter(op: Op, dz: Value) -> Gradients:
    """z = BackpropFilter(x, g): dx = BackpropInput(dz, g), dg = Conv(x, dz)"""
    x, _, g = op.operands
    return [_relative(op, "Input", shape_of(x), dz, g), None, _relative(op, None, x, dz)]


@gradient("tf.BiasAdd", "tf.BiasAddV1")
def bias_add(op: Op, dy: Value) -> Gradients:
    """dx = dy, dbias = BiasAddGrad(dy) = Σ dy for each channel"""
    return [dy, set_like(op, ["data_format"], "tf.BiasAddGrad", dy).result]


@gradient("tf.BiasAddGrad")
def bias_add_grad(op: Op, dz: Value) -> Gradients:
    """dg = dz, repeated over all but the channels"""
    return [set_like(op, ["data_format"], "tf.BiasAdd", tf.ZerosLike(op.operands[0]), dz).result]
