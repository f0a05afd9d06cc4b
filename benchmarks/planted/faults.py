"""The single faults, and the harmless changes, that can be planted at an op."""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from irstep.ir import Op, Value
from irstep.ir.attributes import Attribute, BoolAttr, FloatAttr, IntAttr, ListAttr, StringAttr
from irstep.ir.core import captured_values, clone
from irstep.ir.dense import DenseAttr
from irstep.ir.dialects import is_removable
from irstep.ir.editor import Editor
from irstep.ir.edits import Place
from irstep.ir.terms.attributes import EnumAttr

HARMLESS = "harmless"
KINDS = ("op", "constant", "element", "attribute", "operand", "moved read", HARMLESS)

_ALIKE = """
    tf.AddV2 tf.Sub tf.Mul tf.RealDiv tf.Maximum tf.Minimum tf.SquaredDifference
    tf.Relu tf.Relu6 tf.Elu tf.Softplus
    tf.Sigmoid tf.Tanh tf.Softsign tf.Softmax tf.LogSoftmax
    tf.Sqrt tf.Rsqrt tf.Square tf.Abs tf.Neg
    tf.Erf tf.Erfc
    tf.Sum tf.Mean tf.Max
    tf.Less tf.LessEqual tf.Greater tf.GreaterEqual
    tf.MaxPool tf.AvgPool
    tf.ReluGrad tf.Relu6Grad
    tf.UnsortedSegmentSum tf.UnsortedSegmentMax
    tfl.add tfl.sub tfl.mul tfl.div
    tfl.relu tfl.relu6 tfl.relu_0_to_1
    tfl.logistic tfl.tanh tfl.hard_swish
    tfl.sqrt tfl.rsqrt tfl.square tfl.abs tfl.neg
    tfl.sum tfl.mean tfl.reduce_max
    tfl.less tfl.less_equal
    tfl.max_pool_2d tfl.average_pool_2d
    stablehlo.add stablehlo.subtract stablehlo.multiply stablehlo.maximum stablehlo.minimum
    stablehlo.sqrt stablehlo.rsqrt
    stablehlo.tanh stablehlo.logistic stablehlo.exponential
"""
_OTHER_OPS = {
    name: [other for other in line.split() if other != name]
    for line in _ALIKE.splitlines()
    for name in line.split()
}
_COMMUTATIVE = ("tf.AddV2", "tf.Mul", "tfl.add", "tfl.mul", "stablehlo.add", "stablehlo.multiply")
_FLAGS = ("transpose_a", "transpose_b", "adj_x", "adj_y", "update_slots", "is_training")
_NUMBERS = ("axis", "begin_mask", "end_mask", "dilation_h_factor", "dilation_w_factor")
_RELATIONS = {"GE": "GT", "LE": "LT", "LT": "LE", "GT": "GE"}
_ACTIVATIONS = {"NONE": "RELU", "RELU": "RELU6", "RELU6": "RELU"}
_READS = ("tf.ReadVariableOp", "tf.ResourceGather", "tfl.read_variable")
_MOST_WRITTEN_OUT = 1 << 21
"""The elements of a constant in which one is changed: each then takes room in the file."""


@dataclass(frozen=True)
class Fault:
    """`what` names no value, so that it finds the same fault in another state of a program."""

    kind: str
    what: str
    plant: Callable[[Editor], object]


def faults_at(op: Op) -> Iterator[Fault]:
    """Some of these break a type rule."""
    for name in _OTHER_OPS.get(op.name, ()):
        yield Fault("op", f"becomes {name}", partial(_rename, op, name))
    yield from _constants(op)
    for name, attribute in op.attributes.items():
        if (other := _other_attribute(op, name, attribute)) is not None:
            what = f"{name} becomes {other}"
            yield Fault("attribute", what, partial(_set_attribute, op, name, other))
    yield from _operands(op)
    if op.name in _READS and (write := _next_write(op)):
        yield Fault("moved read", f"moves past {write.name}", partial(_read_after, op, write))
    yield from _harmless(op)


def _set_attribute(op: Op, name: str, attribute: Attribute, editor: Editor) -> None:
    editor.set_attribute(op, name, attribute)


def _set_operands(op: Op, operands: list[Value], editor: Editor) -> None:
    editor.set_operands(op, operands)


def _rename(op: Op, name: str, editor: Editor) -> None:
    other = Op(name, op.operands, [result.type for result in op.results], op.attributes)
    editor.insert(other, Place.before_op(op))
    editor.replace_uses(op.result, other.result)
    editor.erase(op)


def _constants(op: Op) -> Iterator[Fault]:
    held = op.attributes.get("value")
    if not isinstance(held, DenseAttr) or not held.type.size:
        return
    if not (held.type.is_float or held.type.is_integer):
        return

    def change(index: int | None, editor: Editor) -> None:
        old = held.array()
        if index is None and not any(old.strides):
            new = np.broadcast_to(_other_values(np.array(old.flat[0])), old.shape)
        elif index is None:
            new = _other_values(old)
        else:
            new = old.copy()
            new.flat[index] = _other_values(np.array(old.flat[index]))
        editor.set_attribute(op, "value", DenseAttr(held.type, new))

    yield Fault("constant", "every element changes", partial(change, None))
    if 1 < held.type.size <= _MOST_WRITTEN_OUT:
        index = zlib.crc32(str(held.type).encode()) % held.type.size
        yield Fault("element", f"element {index} changes", partial(change, index))


def _other_values(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind == "f":
        return np.where(values == 0, 0.25, values * 1.25).astype(values.dtype)
    return np.where(values > 0, values - 1, values + 1).astype(values.dtype)


def _other_attribute(op: Op, name: str, attribute: Attribute) -> Attribute | None:
    match attribute:
        case BoolAttr(value) if name in (*_FLAGS, "approximate"):
            return BoolAttr(not value)
        case FloatAttr(value, type_) if name in ("epsilon", "alpha", "beta"):
            return FloatAttr(float(np.float32(value * 4)), type_)
        case IntAttr(value) if name in _NUMBERS:
            return replace(attribute, value=value + 1)
        case StringAttr(value) if name == "fused_activation_function" and value in _ACTIVATIONS:
            return StringAttr(_ACTIVATIONS[value])
        case StringAttr(value) if name == "equation":
            return StringAttr(value[:-2] + value[-1] + value[-2])
        case ListAttr(items) if name == "dilations" and len(items) == 4:
            return ListAttr((items[0], IntAttr(2), IntAttr(2), items[3]))
        case EnumAttr(dialect, kind, case) if case in _RELATIONS:
            return EnumAttr(dialect, kind, _RELATIONS[case])
    return None


def _operands(op: Op) -> Iterator[Fault]:
    operands = list(op.operands)
    if len(operands) == 2 and op.name not in _COMMUTATIVE and operands[0].type == operands[1].type:
        yield Fault("operand", "its operands swap", partial(_set_operands, op, operands[::-1]))
    for index, operand in enumerate(operands):
        if operand.type.is_float and (other := _earlier_like(operand)):
            source = other.op.name if other.op else "an argument"
            changed = [*operands[:index], other, *operands[index + 1 :]]
            what = f"operand {index} comes from {source}"
            yield Fault("operand", what, partial(_set_operands, op, changed))


def _earlier_like(value: Value) -> Value | None:
    """The nearest value of the same type that is made before this one, and is not its copy."""
    while value.op is not None and value.op.name == "tf.Identity":
        value = value.op.operands[0]
    op = value.op.previous if value.op else None
    while op is not None:
        if op.name != "tf.Identity" and op.results and op.result.type == value.type:
            return op.result
        op = op.previous
    arguments = value.block.arguments[: None if value.op else value.index]
    return next((other for other in reversed(arguments) if other.type == value.type), None)


def _next_write(read: Op) -> Op | None:
    """The first later op of the block that may change what `read` reads."""
    op = read.next
    while op is not None:
        if op.operands and op.operands[0] is read.operands[0] and not op.results:
            return op if op.next is not None else None
        op = op.next
    return None


def _read_after(read: Op, write: Op, editor: Editor) -> None:
    """The write mostly needs the old value, so the read and what follows from it are made again
    for the ops that come after the write."""
    rest, again, copies = write.next, {}, []
    op = read
    while op is not write:
        follows = op is read or any(value in again for value in captured_values(op))
        if follows and op.results:
            copy = clone(op, again)
            for result in copy.results:
                result.name = ""
            copies += [op, editor.insert(copy, Place.before_op(rest))]
        op = op.next
    later = [op for op in write.block if not op.is_before(rest)]
    for user in (inner for op in later for inner in op.walk()):
        if any(value in again for value in user.operands):
            editor.set_operands(user, [again.get(value, value) for value in user.operands])
    for op in sorted(copies, key=lambda op: op.place, reverse=True):
        if is_removable(op) and not any(result.users for result in op.results):
            editor.erase(op)


def _harmless(op: Op) -> Iterator[Fault]:
    """Changes that leave every bit of every result as it was."""
    if op.name in _COMMUTATIVE and op.operands[0] is not op.operands[1]:
        swapped = list(op.operands[::-1])
        yield Fault(HARMLESS, "its operands swap", partial(_set_operands, op, swapped))
    if op.name not in _OTHER_OPS:
        return
    if op.result.user_count > 1:
        yield Fault(HARMLESS, "is computed anew for one user", partial(_compute_twice, op))
    if op.previous and op.previous.name in _OTHER_OPS and not op.previous.result.is_used_by(op):
        place = Place.before_op(op.previous)
        yield Fault(HARMLESS, "moves up by one op", lambda editor: editor.move(op, place))


def _compute_twice(op: Op, editor: Editor) -> None:
    copy = clone(op, {})
    copy.result.name = ""
    editor.insert(copy, Place.after_op(op))
    editor.replace_uses(op.result, copy.result, spare=op.result.users[1:])
