"""Gradients of activation functions, and of the `*Grad` ops that those emit.

In the rule of a `*Grad` op, z is its result and g the gradient that it was given.
"""

from irstep.ir import Op, Value
from irstep.rewrites.gradients.building.elements import conj
from irstep.rewrites.gradients.building.forward import set_like
from irstep.rewrites.gradients.building.terms import Applied, Term, Terms, elementwise, fn
from irstep.rewrites.gradients.gradient import Gradients, gradient
from irstep.rewrites.rules.ops import tf


@elementwise("Relu")
def relu(op: Applied, dy: Term) -> Terms:
    """dx = ReluGrad(dy, x) = dy where x > 0"""
    return [fn.ReluGrad(dy, op.operands[0])]


@elementwise("Relu6")
def relu6(op: Applied, dy: Term) -> Terms:
    """dx = Relu6Grad(dy, x) = dy where 0 < x < 6"""
    return [fn.Relu6Grad(dy, op.operands[0])]


@gradient("tf.LeakyRelu")
def leaky_relu(op: Op, dy: Value) -> Gradients:
    """dx = LeakyReluGrad(dy, x) = dy where x > 0, else α · dy"""
    return [set_like(op, ["alpha"], "tf.LeakyReluGrad", dy, op.operands[0]).result]


@gradient("tf.ReluGrad", "tf.Relu6Grad", "tf.LeakyReluGrad", wrt=(0,))
def piecewise_grad(op: Op, dz: Value) -> Gradients:
    """z = slope · g: dg = slope · dz, by the same op"""
    return [set_like(op, ["alpha"], op.name, dz, op.operands[1]).result]


@elementwise("Elu")
def elu(op: Applied, dy: Term) -> Terms:
    """dx = EluGrad(dy, y) = dy · (y + 1) where y < 0, else dy"""
    return [fn.EluGrad(dy, op.result)]


@gradient("tf.Selu")
def selu(op: Op, dy: Value) -> Gradients:
    """dx = SeluGrad(dy, y) = dy · (y + λα) where y < 0, else λ · dy"""
    return [tf.SeluGrad(dy, op.result)]


@gradient("tf.EluGrad", "tf.SeluGrad")
def elu_grad(op: Op, dz: Value) -> Gradients:
    """dg = slope · dz, by the same op; dy = dz · g where y < 0"""
    g, y = op.operands
    return [set_like(op, [], op.name, dz, y).result, tf.SelectV2(tf.Less(y, 0), dz * g, 0)]


@elementwise("Sigmoid")
def sigmoid(op: Applied, dy: Term) -> Terms:
    """dx = SigmoidGrad(y, dy) = dy · y · (1 − y)"""
    return [fn.SigmoidGrad(op.result.conj(), dy)]


@gradient("tf.SigmoidGrad")
def sigmoid_grad(op: Op, dz: Value) -> Gradients:
    """z = g · y · (1 − y): dy = dz · g · (1 − 2y), dg = dz · y · (1 − y)"""
    y, g = map(conj, op.operands)
    return [dz * g * (1 - 2 * y), tf.SigmoidGrad(y, dz)]


@gradient("tf.Softplus")
def softplus(op: Op, dy: Value) -> Gradients:
    """dx = SoftplusGrad(dy, x) = dy · σ(x)"""
    return [tf.SoftplusGrad(dy, op.operands[0])]


@gradient("tf.SoftplusGrad")
def softplus_grad(op: Op, dz: Value) -> Gradients:
    """z = g · σ(x): dg = dz · σ(x), dx = dz · z · σ(−x)"""
    x = op.operands[1]
    return [tf.SoftplusGrad(dz, x), dz * op.result * tf.Sigmoid(-x)]


@gradient("tf.Softsign")
def softsign(op: Op, dy: Value) -> Gradients:
    """dx = SoftsignGrad(dy, x) = dy / (1 + |x|)²"""
    return [tf.SoftsignGrad(dy, op.operands[0])]


@gradient("tf.SoftsignGrad")
def softsign_grad(op: Op, dz: Value) -> Gradients:
    """dg = dz / (1 + |x|)², dx = −2 · dz · z · sign(x) / (1 + |x|)"""
    x = op.operands[1]
    return [tf.SoftsignGrad(dz, x), -2 * dz * op.result * tf.Sign(x) / (1 + tf.Abs(x))]
