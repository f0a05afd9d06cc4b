"""Changes a copy of a function in place. Nothing else holds it, so no edit is kept."""

from __future__ import annotations

from collections.abc import Iterable

from irstep.ir.attributes import TypeAttr
from irstep.ir.core import Op, Value
from irstep.ir.types import FunctionType, Type


def set_operands(op: Op, operands: Iterable[Value]) -> None:
    taken = tuple(operands)
    op.unlink()
    op.operands = taken
    op.link()


def redirect(users: Iterable[Op], old: Value, new: Value) -> None:
    for user in users:
        set_operands(user, (new if value is old else value for value in user.operands))


def restate_type(function: Op, results: Iterable[Type]) -> None:
    """Its `function_type` takes what its arguments now are, and gives `results`."""
    inputs = tuple(argument.type for argument in function.body.arguments)
    signature = TypeAttr(FunctionType(inputs, tuple(results)))
    function.attributes = {**function.attributes, "function_type": signature}
