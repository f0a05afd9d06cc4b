"""Gradients of reductions and scans."""

from irstep.ir import I32, Op, Value, constant, tensor
from irstep.ir.dialects.access import bool_attr, constant_ints
from irstep.rewrites.gradients.building.elements import cast, conj, is_complex
from irstep.rewrites.gradients.building.reduction import Reduction, count_along, size_of
from irstep.rewrites.gradients.building.shaping import shape_of
from irstep.rewrites.gradients.building.sizes import rank_of
from irstep.rewrites.gradients.gradient import Gradients, gradient
from irstep.rewrites.rules.ops import OpMaker, tf


@gradient("tf.Sum")
def sum_(op: Op, dy: Value) -> Gradients:
    """dx = dy, repeated along the axes"""
    return [Reduction(op).spread(dy)]


@gradient("tf.Mean")
def mean(op: Op, dy: Value) -> Gradients:
    """dx = dy / n, repeated along the axes"""
    over = Reduction(op)
    if over.known is None:
        return [over.spread(dy) / cast(over.group_size(), dy.type)]
    return [over.spread(dy) / count_along(over.x, over.known)]


@gradient("tf.Max", "tf.Min")
def extreme(op: Op, dy: Value) -> Gradients:
    """dx = dy where x = y; ties share it equally"""
    over = Reduction(op)
    chosen = cast(tf.Equal(over.aligned(op.result), over.x), dy.type)
    return [chosen / tf.Sum(chosen, over.axes, keep_dims=True) * over.aligned(dy)]


@gradient("tf.TopKV2")
def top_k(op: Op, dy: Value) -> Gradients:
    """dx[indices] = dy along the last axis, 0 elsewhere"""
    x = op.operands[0]
    last = tf.GatherV2(shape_of(x), rank_of(x) - 1, 0, batch_dims=0)
    starts = tf.ExpandDims(tf.Range(0, size_of(x), tf.Maximum(last, 1)), 1)
    rows = tf.Pack(size_of(starts), cast(op.operands[1], I32), axis=0)
    places = tf.Reshape(cast(op.results[1], I32), rows) + starts
    flat = tf.UnsortedSegmentSum(tf.Reshape(dy, rows), places, size_of(x))
    return [tf.Reshape(flat, shape_of(x), type=x.type)]


@gradient("tf.EuclideanNorm")
def norm(op: Op, dy: Value) -> Gradients:
    """dx = x · dy / y"""
    over = Reduction(op)
    if is_complex(dy):
        # The norm is real, whatever its type.
        dy = (dy + conj(dy)) / 2
    return [over.x * over.aligned(dy / op.result)]


@gradient("tf.L2Loss")
def l2_loss(op: Op, dy: Value) -> Gradients:
    """dx = x · dy"""
    return [op.operands[0] * dy]


def _product_of_others(x: Value, axis: int) -> Value:
    """It divides by nothing, so it is right where an element is zero."""
    before, after = (tf.Cumprod(x, axis, exclusive=True, reverse=way) for way in (False, True))
    return before * after


def _reduced_first(over: Reduction) -> tuple[Value, Value]:
    """The permutation that brings the reduced axes to the front, and its inverse."""
    rank = over.x.type.rank
    if over.known is not None and rank is not None:
        order = over.known + [axis for axis in range(rank) if axis not in over.known]
        return constant(order, I32), constant([order.index(axis) for axis in range(rank)], I32)
    axes, vector = over.axes_from_front(), tensor([None], I32)
    others = tf.ListDiff.op(tf.Range(0, rank_of(over.x), 1), axes, types=[vector, vector]).result
    permutation = tf.ConcatV2(axes, others, 0, type=tensor([rank], I32))
    return permutation, tf.InvertPermutation(permutation)


@gradient("tf.Prod")
def prod(op: Op, dy: Value) -> Gradients:
    """dxᵢ = dy · (product before i) · (product after i)"""
    over = Reduction(op)
    axes, shape = constant_ints(over.axes), over.x.type.static_shape
    if axes is not None and len(axes) == 1:
        return [over.aligned(dy) * conj(_product_of_others(over.x, axes[0]))]
    forth, back = _reduced_first(over)
    moved, groups = tf.Transpose(over.x, forth), op.result.type.size
    if shape is not None and groups:
        columns = tf.Reshape(moved, [-1, groups])
    else:
        columns = tf.Reshape(moved, tf.Pack(over.group_size(), size_of(op.result), axis=0))
    others = tf.Reshape(_product_of_others(columns, 0), shape_of(moved), type=moved.type)
    return [over.aligned(dy) * conj(tf.Transpose(others, back, type=over.x.type))]


def _scan(scan: OpMaker, op: Op, values: Value, *, turned: bool = False) -> Value:
    """`scan` along the axis of `op` and in its manner; if `turned`, from the other end."""
    exclusive, reverse = bool_attr(op, "exclusive", False), bool_attr(op, "reverse", False)
    return scan(values, op.operands[1], exclusive=exclusive, reverse=reverse != turned)


@gradient("tf.Cumsum")
def cumsum(op: Op, dy: Value) -> Gradients:
    """dx = Cumsum(dy), from the other end"""
    return [_scan(tf.Cumsum, op, dy, turned=True)]


@gradient("tf.Cumprod")
def cumprod(op: Op, dy: Value) -> Gradients:
    """dxᵢ = Σⱼ dyⱼ · yⱼ / xᵢ; a zero is left out of y, not divided by"""
    x, axis = op.operands

    def later_sums(products: Value) -> Value:
        return _scan(tf.Cumsum, op, dy * conj(products), turned=True)

    is_zero = tf.Equal(x, 0)
    reverse = bool_attr(op, "reverse", False)
    zeros_so_far = tf.Cumsum(cast(is_zero, I32), axis, exclusive=False, reverse=reverse)
    dx = tf.DivNoNan(later_sums(op.result), conj(x))
    # At each zero but the first dx is 0. At the second it still has a slope, by the first.
    for nth in (1, 2):
        here = tf.LogicalAnd(is_zero, tf.Equal(zeros_so_far, nth))
        dx = tf.SelectV2(here, later_sums(_scan(tf.Cumprod, op, tf.SelectV2(here, 1, x))), dx)
    return [dx]
