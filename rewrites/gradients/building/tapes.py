"""How each dialect writes a loop, and the tapes on which a loop saves a value for each turn."""

from __future__ import annotations

from collections.abc import Sequence

from irstep.ir.analysis.loops import Loop
from irstep.ir.analysis.state import is_resource
from irstep.ir.attributes import UnitAttr
from irstep.ir.build import AttributeLike, build, constant
from irstep.ir.core import Block, Op, Region, Value
from irstep.ir.types import I32, HandleType, TensorType, Type, held_type, tensor
from irstep.rewrites.driver.rewriter import detached_ops
from irstep.rewrites.hlo import emit
from irstep.rewrites.rules.ops import mhlo, tf

from .dialects import dialect_of
from .lists import is_list, stacked, stacked_type, unstacked

COUNTER = tensor((), I32)


class Tapes:
    """In the tf dialect a tape is a list, so the number of turns need not be known."""

    def __init__(self, loop: Loop) -> None:
        self.like, self.dialect, self.turns = loop.op, dialect_of(loop.op), loop.trip_count()

    @staticmethod
    def of(loop: Loop) -> Tapes:
        return Tapes(loop) if loop.op.dialect == "tf" else _HloTapes(loop)

    def obstacle(self, saved: Sequence[Type]) -> str | None:
        for type_ in saved:
            item = held_type(type_)
            if is_resource(type_):
                return "it carries a variable's handle that changes from turn to turn"
            if is_list(type_) and (item is None or item.static_shape is None):
                return "it reads and writes a list whose items have no static shape"
        return None

    def number(self, number: int) -> Value:
        return constant(number, I32)

    def empty(self, type_: Type) -> Value:
        item = stacked_type(type_) if is_list(type_) else type_
        return tf.EmptyTensorList(-1, -1, type=tensor((), HandleType("tf_type.variant", (item,))))

    def written(self, tape: Value, turn: Value, value: Value) -> Value:
        item = stacked(value) if is_list(value.type) else value
        return tf.TensorListPushBack(tape, item, type=tape.type)

    def read(self, tape: Value, turn: Value, type_: Type) -> Value:
        item = tf.TensorListGetItem(tape, turn, -1, type=held_type(tape.type))
        return unstacked(item, type_) if is_list(type_) else item

    def append(self, block: Block, values: Sequence[Value]) -> list[Op]:
        """Append the ops behind `values` that are in no block yet."""
        self.dialect.finish(values)
        return [block.append(op) for op in detached_ops(value.op for value in values)]

    def end(self, block: Block, values: Sequence[Value]) -> None:
        self.append(block, values)
        name = "tf.Yield" if self.like.dialect == "tf" else f"{self.like.dialect}.return"
        block.append(build(name, values, types=[]))

    def loop(self, operands: Sequence[Value], types: Sequence[Type], *blocks: Block) -> Op:
        attributes: dict[str, AttributeLike] = {"shape_invariant": UnitAttr()}
        attributes |= {k: v for k, v in self.like.attributes.items() if k in _KEPT}
        return build("tf.WhileRegion", operands, attributes, types, (Region([b]) for b in blocks))


_KEPT = ("is_stateless", "parallel_iterations")


class _HloTapes(Tapes):
    """A tape is a tensor with a row for each turn."""

    def obstacle(self, saved: Sequence[Type]) -> str | None:
        if self.turns is None:
            return (
                "irstep finds no trip count for it, so its turns cannot be saved; as in JAX, "
                "use a scan, or a counter with constant bounds"
            )
        for type_ in saved:
            if not isinstance(type_, TensorType) or type_.static_shape is None:
                return f"it carries a {type_}, which is no tensor of a static shape"
        return None

    def number(self, number: int) -> Value:
        return emit.scalar(number, I32)

    def empty(self, type_: Type) -> Value:
        return emit.broadcast(emit.scalar(0, type_.element), [self.turns or 1, *emit.static(type_)])

    def _corner(self, turn: Value, type_: Type) -> list[Value]:
        return [turn, *[self.number(0)] * len(emit.static(type_))]

    def written(self, tape: Value, turn: Value, value: Value) -> Value:
        row = emit.reshape(value, [1, *emit.static(value.type)])
        return mhlo.dynamic_update_slice(tape, row, *self._corner(turn, value.type))

    def read(self, tape: Value, turn: Value, type_: Type) -> Value:
        sizes = emit.i64s([1, *emit.static(type_)])
        row = mhlo.dynamic_slice(tape, *self._corner(turn, type_), slice_sizes=sizes)
        return emit.reshape(row, emit.static(type_))

    def loop(self, operands: Sequence[Value], types: Sequence[Type], *blocks: Block) -> Op:
        self.dialect.finish(operands)
        return build(self.like.name, operands, {}, types, (Region([b]) for b in blocks))
