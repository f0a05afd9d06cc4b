"""Gradients of rounding to a grid. The true ones are zero, so dy passes straight through."""

from irstep.ir import Op, Value
from irstep.ir.dialects.access import int_attr
from irstep.rewrites.gradients.building.sibling import sibling, sibling_op
from irstep.rewrites.gradients.gradient import Gradients, gradient
from irstep.rewrites.rules.ops import tf


@gradient(
    "tf.QuantizeAndDequantizeV2", "tf.QuantizeAndDequantizeV3", wrt=[0], straight_through=True
)
def quantize_and_dequantize(op: Op, dy: Value) -> Gradients:
    """dx = dy"""
    return [dy]


@gradient("tf.QuantizeAndDequantizeV4", straight_through=True)
def quantize_and_dequantize_v4(op: Op, dy: Value) -> Gradients:
    """dx = dy within the range and 0 beyond it; the limits get 0"""
    return tf.QuantizeAndDequantizeV4Grad.op(
        dy, *op.operands, axis=int_attr(op, "axis", -1)
    ).results


@gradient("tf.FakeQuantWithMinMaxArgs", straight_through=True)
def fake_quantize(op: Op, dy: Value) -> Gradients:
    """dx = dy within the range and 0 beyond it"""
    return [sibling(op, f"{op.name}Gradient", dy, op.operands[0])]


@gradient(
    "tf.FakeQuantWithMinMaxVars", "tf.FakeQuantWithMinMaxVarsPerChannel", straight_through=True
)
def fake_quantize_by_variables(op: Op, dy: Value) -> Gradients:
    """dx = dy within the range, dmin = Σ dy below it, dmax = Σ dy above it"""
    return sibling_op(op, f"{op.name}Gradient", [dy, *op.operands], None).results


@gradient("tf.FakeQuantWithMinMaxArgsGradient", "tf.QuantizeAndDequantizeV4Grad", wrt=[0])
def within_range(op: Op, dy: Value, *of_limits: Value) -> Gradients:
    """dx = dy within the range and 0 beyond it"""
    return [sibling(op, op.name, dy, *op.operands[1:])]
