"""Gradients of the ops that choose among their operands: dy goes to the one that was chosen."""

from irstep.ir import Op, Value
from irstep.rewrites.gradients.gradient import Gradients, gradient
from irstep.rewrites.rules.ops import tf


def _routed(first: Value, dy: Value) -> list[Value]:
    return [tf.SelectV2(first, dy, 0), tf.SelectV2(first, 0, dy)]


@gradient("tf.Maximum")
def maximum(op: Op, dy: Value) -> Gradients:
    """da = dy where a ≥ b, db = dy elsewhere"""
    return _routed(tf.GreaterEqual(*op.operands), dy)


@gradient("tf.Minimum")
def minimum(op: Op, dy: Value) -> Gradients:
    """da = dy where a ≤ b, db = dy elsewhere"""
    return _routed(tf.LessEqual(*op.operands), dy)


@gradient("tf.SelectV2")
def select(op: Op, dy: Value) -> Gradients:
    """da = dy where c, db = dy elsewhere"""
    return [None, *_routed(op.operands[0], dy)]


@gradient("tf.Select")
def select_rows(op: Op, dy: Value) -> Gradients:
    """da = dy where c, db = dy elsewhere"""
    condition, zeros = op.operands[0], tf.ZerosLike(dy)
    return [None, tf.Select(condition, dy, zeros), tf.Select(condition, zeros, dy)]


@gradient("tf.ClipByValue")
def clip(op: Op, dy: Value) -> Gradients:
    """dlow = dy where x < low, dhigh = dy where x > high, dx = dy elsewhere"""
    x, low, high = op.operands
    below, above = tf.Less(x, low), tf.Greater(x, high)
    dx = tf.SelectV2(tf.LogicalOr(below, above), 0, dy)
    return [dx, tf.SelectV2(below, dy, 0), tf.SelectV2(above, dy, 0)]
