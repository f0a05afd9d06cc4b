"""Gradients of softmax, its logarithm, and the cross-entropy losses."""

from irstep.ir import Op, Value
from irstep.rewrites.gradients.building.forward import is_used
from irstep.rewrites.gradients.building.shaping import may_be_broadcast, unbroadcast
from irstep.rewrites.gradients.gradient import Gradients, gradient
from irstep.rewrites.rules.ops import tf


def _through_softmax(y: Value, dy: Value) -> Value:
    return (dy - tf.Sum(dy * y, -1, keep_dims=True)) * y


@gradient("tf.Softmax")
def softmax(op: Op, dy: Value) -> Gradients:
    """dx = (dy − Σ dy · y) · y"""
    return [_through_softmax(op.result, dy)]


@gradient("tf.LogSoftmax")
def log_softmax(op: Op, dy: Value) -> Gradients:
    """dx = dy − eʸ · Σ dy"""
    return [dy - tf.Sum(dy, -1, keep_dims=True) * tf.Exp(op.result)]


def _by_logits(op: Op, logits: Value, dloss: Value, dbackprop: Value) -> Value:
    """The op's second result, `backprop`, is softmax(logits) − labels."""
    dlogits = tf.ExpandDims(dloss, -1) * op.results[1]
    if is_used(dbackprop):
        dlogits += _through_softmax(tf.Softmax(logits), dbackprop)
    return dlogits


# As in TensorFlow, this is the derivative only where each row of labels sums to 1.
@gradient("tf.SoftmaxCrossEntropyWithLogits")
def cross_entropy(op: Op, dloss: Value, dbackprop: Value) -> Gradients:
    """dx = dy · (softmax(x) − labels), dlabels = −dy · log softmax(x)"""
    operands = list(op.operands)
    logits, backprop = operands[0], op.results[1]
    if may_be_broadcast(logits, operands):
        logits += tf.ZerosLike(backprop)
    dlabels = tf.ExpandDims(dloss, -1) * -tf.LogSoftmax(logits)
    if is_used(dbackprop):
        dlabels -= dbackprop
    return [
        unbroadcast(dx, x, backprop) if may_be_broadcast(x, operands) else dx
        for dx, x in zip((_by_logits(op, logits, dloss, dbackprop), dlabels), operands, strict=True)
    ]


@gradient("tf.SparseSoftmaxCrossEntropyWithLogits")
def sparse_cross_entropy(op: Op, dloss: Value, dbackprop: Value) -> Gradients:
    """dx = dy · (softmax(x) − onehot(labels))"""
    return [_by_logits(op, op.operands[0], dloss, dbackprop)]
