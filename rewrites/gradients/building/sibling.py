"""Builds an op that shares a forward op's settings, as most gradients of array ops are."""

from __future__ import annotations

from collections.abc import Iterable

from irstep.ir.build import Operand, build, constant
from irstep.ir.core import Op, Value
from irstep.ir.types import Type
from irstep.rewrites.rules.ops import tf

from .sizes import sum_all

_SETTINGS = frozenset(
    {"axis", "batch_dim", "seq_dim", "block_size", "data_format", "mode", "align"}
    | {"begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"}
    | {"min", "max", "num_bits", "narrow_range", "bad_indices_policy"}
)


def sibling_op(op: Op, name: str, operands: Iterable[Operand], types: list[Type] | None) -> Op:
    """The op `name` with those attributes of `op` that say how elements are arranged."""
    settings = {key: value for key, value in op.attributes.items() if key in _SETTINGS}
    return build(name, operands, settings, types)


def sibling(op: Op, name: str, *operands: Operand, like: Value | None = None) -> Value:
    """The result of `sibling_op`, typed as `like` or else by its type rule."""
    return sibling_op(op, name, operands, [like.type] if like else None).result


def filler_gradient(op: Op, dy: Value) -> Value:
    """For an op that fills gaps around its first operand with its last: dy, summed over them."""
    one = constant(1, dy.type.element)
    zeros = tf.ZerosLike(op.operands[0])
    gaps = sibling(op, op.name, zeros, *op.operands[1:-1], one, like=op.result)
    return sum_all(tf.Mul(dy, gaps), op.operands[-1])
