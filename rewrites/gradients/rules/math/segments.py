"""Gradients of the reductions over rows that share a segment id."""

from irstep.ir import I1, Op, Value, constant, tensor
from irstep.ir.dialects.access import constant_of
from irstep.rewrites.gradients.building.elements import cast, conj
from irstep.rewrites.gradients.building.reduction import sizes_at
from irstep.rewrites.gradients.building.shaping import shape_of
from irstep.rewrites.gradients.building.sizes import rank_of
from irstep.rewrites.gradients.gradient import Gradients, gradient
from irstep.rewrites.rules.ops import OpMaker, tf

_SPARSE_KINDS = ("Sum", "Mean", "SqrtN")


def _spellings(*kinds: str) -> list[str]:
    forms = ("tf.Segment{}", "tf.Segment{}V2", "tf.UnsortedSegment{}")
    return [form.format(kind) for kind in kinds for form in forms]


def _is_kept(op: Op) -> Value:
    """Whether each row has a segment, shaped to broadcast against the rows."""
    x, ids = op.operands[:2]
    kept, shape, rank = tf.GreaterEqual(ids, 0), ids.type.shape, x.type.rank
    if shape is None or rank is None:
        ones = tf.Fill(tf.Reshape(rank_of(x) - rank_of(ids), [1]), constant(1))
        return tf.Reshape(kept, tf.ConcatV2(shape_of(ids), ones, 0), type=tensor(None, I1))
    for axis in range(len(shape), rank):
        kept = tf.ExpandDims(kept, axis)
    return kept


def _by_row(op: Op, values: Value) -> Value:
    """For each row of x, its segment's entry in `values`; 0 where a negative id drops the row."""
    x, ids = op.operands[:2]
    known, type_ = constant_of(ids), tensor(x.type.shape, values.type.element)
    if "Unsorted" not in op.name or (known is not None and (known >= 0).all()):
        return tf.GatherV2(values, ids, 0, batch_dims=0, type=type_)
    rows = tf.GatherV2(values, tf.Maximum(ids, 0), 0, batch_dims=0, type=type_)
    return tf.SelectV2(_is_kept(op), rows, 0)


def _by_segment(op: Op, rows: Value, reduce: OpMaker = tf.UnsortedSegmentSum) -> Value:
    count = op.operands[2] if len(op.operands) > 2 else sizes_at(op.result, 0)
    return reduce(rows, op.operands[1], count, type=op.result.type)


@gradient(*_spellings("Sum"))
def segment_sum(op: Op, dy: Value) -> Gradients:
    """dxᵢ = dy[idᵢ]"""
    return [_by_row(op, dy)]


@gradient("tf.SegmentMean")
def segment_mean(op: Op, dy: Value) -> Gradients:
    """dxᵢ = dy[idᵢ] / the size of that segment"""
    return [_by_row(op, dy) / _by_row(op, _by_segment(op, tf.OnesLike(op.operands[0])))]


@gradient(*_spellings("Max", "Min"))
def segment_extreme(op: Op, dy: Value) -> Gradients:
    """dxᵢ = dy[idᵢ] where xᵢ = y[idᵢ]; ties share it equally"""
    chosen = tf.Equal(op.operands[0], _by_row(op, op.result))
    shares = tf.DivNoNan(dy, _by_segment(op, cast(chosen, dy.type)))
    return [tf.SelectV2(chosen, _by_row(op, shares), 0)]


@gradient(*_spellings("Prod"))
def segment_prod(op: Op, dy: Value) -> Gradients:
    """dxᵢ = dy[idᵢ] · the product of the segment's other rows"""
    x = op.operands[0]
    is_zero = tf.Equal(x, 0)
    zeros = _by_row(op, _by_segment(op, cast(is_zero, x.type)))
    nonzero = _by_segment(op, tf.SelectV2(is_zero, 1, x), tf.UnsortedSegmentProd)
    # Of two zeros, each is a factor of the other's dx: that is 0, but it has a slope.
    twin = _by_row(op, _by_segment(op, tf.SelectV2(is_zero, x, 0))) - x
    factor = tf.SelectV2(tf.Equal(zeros, 1), 1, tf.SelectV2(tf.Equal(zeros, 2), twin, 0))
    at_zero = _by_row(op, nonzero) * factor
    others = tf.SelectV2(is_zero, at_zero, tf.DivNoNan(_by_row(op, op.result), x))
    return [_by_row(op, dy) * conj(others)]


@gradient(*(f"tf.SparseSegment{k}{s}" for k in _SPARSE_KINDS for s in ("", "WithNumSegments")))
def sparse_segment(op: Op, dy: Value) -> Gradients:
    """dx[indexᵢ] += dy[idᵢ], scaled as y is"""
    x, indices, ids = op.operands[:3]
    name = op.name.removeprefix("tf.").removesuffix("WithNumSegments")
    return [tf[f"{name}Grad"](dy, indices, ids, sizes_at(x, 0))]


@gradient(*(f"tf.SparseSegment{kind}Grad" for kind in _SPARSE_KINDS))
def sparse_segment_grad(op: Op, dz: Value) -> Gradients:
    """dg[idᵢ] += dz[indexᵢ], scaled as z is"""
    g, indices, ids = op.operands[:3]
    name = op.name.removeprefix("tf.").removesuffix("Grad")
    return [tf[f"{name}WithNumSegments"](dz, indices, ids, sizes_at(g, 0))]
