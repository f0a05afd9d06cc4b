"""Gradients of ops that pass their operands on, and the array ops that carry none."""

from irstep.ir import Op, Value
from irstep.ir.dialects.access import str_attr
from irstep.rewrites.gradients.gradient import Gradients, gradient
from irstep.rewrites.rules.ops import tf


@gradient(
    "tf.Identity",
    "tf.Snapshot",
    "tf.DeepCopy",
    "tf.EnsureShape",
    "tf.GuaranteeConst",
    "tf.PlaceholderWithDefault",
    "tf.DebugGradientIdentity",
    "tf.XlaSharding",
)
def identity(op: Op, dy: Value) -> Gradients:
    """dx = dy"""
    return [dy]


@gradient("tf.IdentityN")
def identity_n(op: Op, *dys: Value) -> Gradients:
    """dxᵢ = dyᵢ"""
    return dys


@gradient("tf.CheckNumerics", "tf.CheckNumericsV2")
def check_numerics(op: Op, dy: Value) -> Gradients:
    """dx = dy, checked for inf and NaN"""
    message = f"in the gradient of: {str_attr(op, 'message', '')}"
    return [tf[op.name.removeprefix("tf.")](dy, message=message)]


def _forbidden(op: Op) -> str:
    message = str_attr(op, "message", "")
    return "the program forbids a gradient here" + (f": {message}" if message else "")


@gradient("tf.PreventGradient", unless=_forbidden)
def prevent_gradient(op: Op, dy: Value) -> Gradients:
    """no gradient may pass"""
    return []


@gradient(
    "tf.StopGradient",
    "tf.Const",
    "tf.ZerosLike",
    "tf.OnesLike",
    "tf.Shape",
    "tf.ShapeN",
    "tf.Rank",
    "tf.Size",
    "tf.ConcatOffset",
    "tf.InvertPermutation",
    "tf.BroadcastGradientArgs",
    "tf.EditDistance",
    wrt=(),
)
def no_gradient(op: Op, dy: Value) -> Gradients:
    """no operand carries a gradient"""
    return []
