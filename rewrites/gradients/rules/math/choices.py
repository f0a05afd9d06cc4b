"""Gradients of the ops that choose among their operands: dy goes to the one that was chosen."""

from irstep.ir import Op, Value
from irstep.rewrites.gradients.building.terms import Applied, Term, Terms, apply, elementwise, fn
from irstep.rewrites.gradients.gradient import Gradients, gradient
from irstep.rewrites.rules.ops import tf


def _routed(first: Term, dy: Term) -> Terms:
    return [fn.SelectV2(first, dy, 0), fn.SelectV2(first, 0, dy)]


def _to_winner(op: Applied, dy: Term, wins: str) -> Terms:
    a, b = op.operands
    if not dy.dialect.splits_ties:
        return _routed(apply(wins, a, b), dy)
    share = fn.SelectV2(fn.Equal(a, b), dy * 0.5, dy)
    return [fn.SelectV2(fn.Equal(x, op.result), share, 0) for x in (a, b)]


@elementwise("Maximum")
def maximum(op: Applied, dy: Term) -> Terms:
    """da = dy where a ≥ b, db = dy elsewhere; in HLO a tie gives each half"""
    return _to_winner(op, dy, "GreaterEqual")


@elementwise("Minimum")
def minimum(op: Applied, dy: Term) -> Terms:
    """da = dy where a ≤ b, db = dy elsewhere; in HLO a tie gives each half"""
    return _to_winner(op, dy, "LessEqual")


@elementwise("MaxNum", "MinNum")
def extreme_number(op: Applied, dy: Term) -> Terms:
    """da = dy where y = a, db = dy elsewhere"""
    return _routed(fn.Equal(op.operands[0], op.result), dy)


@elementwise("SelectV2")
def select(op: Applied, dy: Term) -> Terms:
    """da = dy where c, db = dy elsewhere"""
    return [None, *_routed(op.operands[0], dy)]


@gradient("tf.Select")
def select_rows(op: Op, dy: Value) -> Gradients:
    """da = dy where c, db = dy elsewhere"""
    condition, zeros = op.operands[0], tf.ZerosLike(dy)
    return [None, tf.Select(condition, dy, zeros), tf.Select(condition, zeros, dy)]


@elementwise("ClipByValue")
def clip(op: Applied, dy: Term) -> Terms:
    """dlow = dy where x < low, dhigh = dy where x > high, dx = dy elsewhere"""
    x, low, high = op.operands
    below, above = fn.Less(x, low), fn.Greater(x, high)
    dx = fn.SelectV2(fn.LogicalOr(below, above), 0, dy)
    return [dx, fn.SelectV2(below, dy, 0), fn.SelectV2(above, dy, 0)]
