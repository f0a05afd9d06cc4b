"""Gives a cut's arguments and results types that can be probed: a list is its items, stacked."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from irstep.ir.analysis.loops import Loop, handed_on
from irstep.ir.analysis.state import is_resource
from irstep.ir.core import Op, Value
from irstep.ir.dialects.access import constant_ints
from irstep.ir.types import HandleType, Type, held_type, tensor
from irstep.rewrites.check.copies import redirect, restate_type, set_operands
from irstep.rewrites.driver.rewriter import detached_ops
from irstep.rewrites.gradients.building.lists import is_list, stacked, stacked_type, unstacked
from irstep.rewrites.gradients.placeholder import dx_type

from .unranked import fitting_variables, inferred_for


def _length(items: Value) -> int | None:
    """That of a list, where the ops that make it tell."""
    source = handed_on(items)
    op, around = source.op, source.block.parent if source.block else None
    if op is None:
        loop = Loop.of(around) if around else None
        is_same = loop is not None and loop.is_invariant(source.index)
        return _length(around.operands[source.index]) if around and is_same else None
    if op.name == "tf.TensorListFromTensor":
        return (op.operands[0].type.shape or [None])[0]
    if op.name == "tf.TensorListReserve":
        return (constant_ints(op.operands[1]) or [None])[0]
    if op.name == "tf.TensorListSetItem" and not op.attr("resize_if_index_out_of_bounds"):
        return _length(op.operands[0])
    return None


def _rows(items: Value, length: int | None) -> Type:
    """The type of a list's items, stacked, with what the ops that use it tell."""
    rows = stacked_type(items.type, length)
    for user, index in items.uses:
        if user.name == "tf.TensorListStack" and user.result.type.shape is not None:
            return user.result.type
        if rows.shape is None and user.name in ("tf.TensorListSetItem", "tf.TensorListPushBack"):
            item = user.operands[-1].type
            rows = rows if item.shape is None else tensor((length, *item.shape), item.element)
        elif rows.shape is None and user.regions and (loop := Loop.of(user)):
            rows = _rows(loop.body.arguments[index], length)
    return rows


def make_probeable(forward: Op, backward: Op, inputs: Sequence[Value]) -> None:
    """Change the two functions, copies that nothing else holds, which first take `inputs`."""
    types = {inputs.index(value): type_ for value, type_ in inferred_for(inputs).items()}
    for value in forward.body.arguments:
        if is_resource(value.type) and held_type(value.type) is None and (held := dx_type(value)):
            value.type = types[value.index] = _variable(held)
    types |= {index: _variable(held) for index, held in fitting_variables(forward).items()}
    lists = [value for value in forward.body.arguments if is_list(value.type)]
    rows = {value.index: _rows(value, _length(inputs[value.index])) for value in lists}
    for function in (forward, backward):
        for index, type_ in types.items():
            function.body.arguments[index].type = type_
        _stack_lists(function, rows)


def _variable(held: Type) -> Type:
    return tensor((), HandleType("tf_type.resource", (held,)))


def _stack_lists(function: Op, rows: Mapping[int, Type]) -> None:
    body, end = function.body, function.body.last
    assert end is not None
    for argument in body.arguments:
        type_ = argument.type
        if is_list(type_):
            users = argument.users
            argument.type = rows.get(argument.index) or stacked_type(type_)
            items = unstacked(argument, type_)
            redirect(users, argument, items)
            _insert([items], body.first)
    set_operands(end, [stacked(value) if is_list(value.type) else value for value in end.operands])
    _insert(end.operands, end)
    restate_type(function, (value.type for value in end.operands))


def _insert(values: Sequence[Value], before: Op | None) -> None:
    assert before is not None
    assert before.block is not None
    for op in detached_ops(value.op for value in values):
        before.block.insert(op, before)
