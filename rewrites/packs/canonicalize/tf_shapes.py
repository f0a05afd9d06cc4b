"""TensorFlow's simplifications of reshapes, transposes and shape queries, and its op upgrades."""

import numpy as np

from irstep.ir import I64, Value, constant, tensor
from irstep.ir.attributes import BoolAttr
from irstep.ir.build import build, dense
from irstep.ir.dialects.access import bool_attr, int_attr
from irstep.rewrites.packs._operand_conditions import (
    has_rank,
    has_result_type,
    is_all,
    is_static,
    result_is_static,
)
from irstep.rewrites.rules.ops import tf
from irstep.rewrites.rules.pattern import OpPattern, any_op, const, variables
from irstep.rewrites.rules.rule import Failure, Match, condition, rule

from .folding import constant_for
from .successors import successor

x, y, shape, perm, inner, c = variables("x y shape perm inner c")
begin, end, stride = variables("begin end stride")


@rule(tf.Reshape(tf.Reshape(x, inner), shape))
def merge_reshapes(m: Match) -> Value:
    """Reshape(Reshape(x, _), shape) → Reshape(x, shape)"""
    return successor(m, "tf.Reshape", m[x], m[shape])


@rule(tf.Reshape(x, tf.Shape(x)), where=[has_result_type(x)])
def drop_reshape_to_own_shape(m: Match) -> Value:
    """Reshape(x, Shape(x)) → x"""
    return m[x]


@rule(
    OpPattern(("tf.Reshape", "tf.BroadcastTo"), (x, shape)),
    where=[has_result_type(x, static=True)],
    benefit=3,
)
def drop_reshape(m: Match) -> Value:
    """Reshape(x, _) or BroadcastTo(x, _) → x, if the static shape stays"""
    return m[x]


@rule(tf.Tile(x, const(c)), where=[is_all(c, 1), has_result_type(x)])
def drop_tile(m: Match) -> Value:
    """Tile(x, [1, …]) → x"""
    return m[x]


@condition("the axes end in their first order")
def restores_order(m: Match) -> bool | Failure:
    order = m.array(perm).reshape(-1).tolist()
    if inner in m.bindings:
        first = m.array(inner).reshape(-1).tolist()
        if sorted(order) != list(range(len(first))):
            return Failure(f"{order} does not permute {len(first)} axes")
        order = [first[axis] for axis in order]
    return order == list(range(len(order))) or Failure(f"the order is {order}")


@rule(tf.Transpose(x, const(perm)), where=[restores_order])
def drop_transpose(m: Match) -> Value:
    """Transpose(x, [0, 1, …]) → x"""
    return m[x]


@condition("both are in one block")
def share_block(m: Match) -> bool | Failure:
    return m.ops[1].block is m.root.block or Failure("the first is outside the second's block")


@rule(tf.Transpose(tf.Transpose(x, const(inner)), const(perm)), where=[restores_order, share_block])
def cancel_transposes(m: Match) -> Value:
    """Transpose(Transpose(x, p), p⁻¹) → x"""
    return m[x]


@rule(tf.Shape(x), where=[is_static(x)])
def fold_shape(m: Match) -> Value:
    """Shape(x) → the static shape"""
    return _measure(m, m[x].type.static_shape)


@rule(tf.Size(x), where=[is_static(x)])
def fold_size(m: Match) -> Value:
    """Size(x) → the static size"""
    return _measure(m, m[x].type.size)


@condition("x is ranked")
def is_ranked(m: Match) -> bool | Failure:
    return m[x].type.rank is not None or Failure(f"x is {m[x].type}")


@rule(tf.Rank(x), where=[is_ranked, result_is_static])
def fold_rank(m: Match) -> Value:
    """Rank(x) → the static rank"""
    return _measure(m, m[x].type.rank)


def _picked_sizes(m: Match) -> tuple[int | None, ...] | Failure:
    op, sizes = m.root, m[x].type.shape or ()
    if int_attr(op, "ellipsis_mask", 0) or int_attr(op, "new_axis_mask", 0):
        return Failure("the slice has an ellipsis or a new axis")
    bounds = [m.array(variable).reshape(-1).tolist() for variable in (begin, end, stride)]
    if [len(bound) for bound in bounds] != [1, 1, 1] or bounds[2] == [0]:
        return Failure(f"begin, end and stride are {bounds}")
    (start,), (stop,), (step,) = bounds
    if int_attr(op, "shrink_axis_mask", 0) & 1:
        within = -len(sizes) <= start < len(sizes)
        return (sizes[start],) if within else Failure(f"{m[x].type} has no axis {start}")
    start = None if int_attr(op, "begin_mask", 0) & 1 else start
    stop = None if int_attr(op, "end_mask", 0) & 1 else stop
    return sizes[start:stop:step]


@condition("the sizes that the slice picks are static")
def picks_static_sizes(m: Match) -> bool | Failure:
    picked = _picked_sizes(m)
    if isinstance(picked, Failure):
        return picked
    return None not in picked or Failure(f"it picks a dynamic size of {m[x].type}")


@rule(
    tf.StridedSlice(tf.Shape(x), const(begin), const(end), const(stride)),
    where=[is_ranked, picks_static_sizes],
)
def fold_slice_of_shape(m: Match) -> Value:
    """Shape(x)[begin:end:stride] → those static sizes"""
    picked = _picked_sizes(m)
    assert not isinstance(picked, Failure)
    sizes = tuple(size for size in picked if size is not None)
    return _measure(m, sizes[0] if int_attr(m.root, "shrink_axis_mask", 0) & 1 else sizes)


def _measure(m: Match, found: int | tuple[int, ...] | None) -> Value:
    assert found is not None
    return constant_for(m.root.result, dense(found, m.root.result.type.element).array())


@rule(tf.Pack(x), where=[is_static(x), result_is_static])
def pack_to_reshape(m: Match) -> Value:
    """Pack(x) → Reshape(x)"""
    return successor(m, "tf.Reshape", m[x], np.array(m.root.result.type.shape, np.int32))


@rule(any_op("tf.Concat"))
def concat_to_v2(m: Match) -> Value:
    """Concat(axis, xs…) → ConcatV2(xs…, axis)"""
    return successor(m, "tf.ConcatV2", *m.root.operands[1:], m.root.operands[0])


@rule(tf.Gather(x, y))
def gather_to_v2(m: Match) -> Value:
    """Gather(x, y) → GatherV2(x, y, axis = 0)"""
    return successor(m, "tf.GatherV2", m[x], m[y], constant(0), batch_dims=0)


@rule(tf.BiasAddV1(x, y))
def upgrade_bias_add(m: Match) -> Value:
    """BiasAddV1(x, y) → BiasAdd(x, y)"""
    return successor(m, "tf.BiasAdd", m[x], m[y], data_format="NHWC")


@rule(tf.BatchToSpace(x, y), where=[has_rank(x, 4), has_rank(y, 2)])
def batch_to_space_to_nd(m: Match) -> Value:
    """BatchToSpace(x, crops) → BatchToSpaceND(x, [block, block], crops)"""
    block = constant([int_attr(m.root, "block_size")] * 2, I64)
    return successor(m, "tf.BatchToSpaceND", m[x], block, m[y])


def _adjoints(m: Match) -> tuple[bool, bool]:
    return bool_attr(m.root, "adj_x", False), bool_attr(m.root, "adj_y", False)


@rule(
    OpPattern(("tf.BatchMatMul", "tf.BatchMatMulV2"), (x, y)),
    where=[has_rank(x, 2), has_rank(y, 2)],
    benefit=2,
)
def batch_matmul_to_matmul(m: Match) -> Value:
    """BatchMatMul(x, y) → MatMul(x, y), for matrices"""
    left, right = _adjoints(m)
    return successor(m, "tf.MatMul", m[x], m[y], transpose_a=left, transpose_b=right)


@rule(tf.BatchMatMul(x, y), where=[is_static(x), is_static(y)])
def batch_matmul_to_v2(m: Match) -> Value:
    """BatchMatMul(x, y) → BatchMatMulV2(x, y)"""
    left, right = _adjoints(m)
    return successor(m, "tf.BatchMatMulV2", m[x], m[y], adj_x=left, adj_y=right)


@condition("it has five operands and results")
def is_whole(m: Match) -> bool | Failure:
    counts = len(m.root.operands), len(m.root.results)
    return counts == (5, 5) or Failure(f"it has {counts[0]} operands and {counts[1]} results")


@rule(any_op("tf.FusedBatchNorm"), where=[is_whole])
def batch_norm_to_v3(m: Match) -> tuple[Value, ...]:
    """FusedBatchNorm(…) → FusedBatchNormV3(…)"""
    types = [result.type for result in m.root.results]
    attributes = {"is_training": BoolAttr(True), **m.root.attributes}
    spare = tensor(None, types[-1].element)
    return build("tf.FusedBatchNormV3", m.root.operands, attributes, [*types, spare]).results[:5]
