"""Branches and loops of tf and tfl, over functions and over regions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from irstep.ir.core import Op, Region
from irstep.ir.dialects.access import str_attr
from irstep.ir.dialects.array.operands import one_int, zero
from irstep.ir.dialects.constants import yield_operands
from irstep.ir.dialects.definition import Effect, InvalidOpError, define
from irstep.ir.dialects.runtime import Call, Datum, DomainError, EvalError, Handle
from irstep.ir.dialects.shapes import no_results, shape_text, stated_types
from irstep.ir.elements import Array
from irstep.ir.types import I1, Type, tensor

from .variables import stateful

Body = Callable[[Sequence[Datum]], list[Datum]]

_STATEFUL = {"is_stateless": False}


def _truth(condition: Datum) -> bool:
    """A scalar is true unless zero or empty text; any other tensor unless it has no elements."""
    if isinstance(condition, Handle):
        raise EvalError("a condition needs to be a tensor")
    return bool(condition.size) if condition.ndim else bool(condition != zero(condition.dtype))


def _lite_truth(condition: Datum) -> bool:
    """TFLite reads the one element of a condition, whatever its rank."""
    if isinstance(condition, Handle) or condition.size != 1:
        raise DomainError("a condition needs to be a tensor with one element")
    return bool(condition.item())


def _holds(op: Op, condition: Datum) -> bool:
    return _lite_truth(condition) if op.dialect == "tfl" else _truth(condition)


@stateful("tf.ToBool", infer=lambda op: tensor((), I1), effect=Effect.PURE)
def to_bool(call: Call, x: Datum) -> Array:
    return np.array(_truth(x))


@stateful("tf.If", "tf.StatelessIf", infer=stated_types, defaults=_STATEFUL)
def if_functions(call: Call, condition: Datum, *arguments: Datum) -> list[Datum]:
    branch = "then_branch" if _truth(condition) else "else_branch"
    return call.call(str_attr(call.op, branch), arguments)


@stateful("tf.IfRegion", infer=stated_types, defaults=_STATEFUL)
@stateful("tfl.if", infer=stated_types)
def if_regions(call: Call, condition: Datum) -> list[Datum]:
    return call.run(call.op.regions[0 if _holds(call.op, condition) else 1], ())


def _branch(index: Datum, count: int) -> int:
    """An index out of range means the last branch."""
    if isinstance(index, Handle):
        raise EvalError("a branch index needs to be a tensor")
    chosen = one_int(index, "the branch index")
    return chosen if 0 <= chosen < count else count - 1


@stateful("tf.Case", infer=stated_types, defaults=_STATEFUL)
def case_functions(call: Call, index: Datum, *arguments: Datum) -> list[Datum]:
    branches = call.op.attr("branches")
    if not isinstance(branches, tuple) or not branches:
        raise InvalidOpError("tf.Case lacks a list of branches")
    return call.call(str(branches[_branch(index, len(branches))]), arguments)


@stateful("tf.CaseRegion", infer=stated_types, defaults=_STATEFUL)
def case_regions(call: Call, index: Datum) -> list[Datum]:
    return call.run(call.op.regions[_branch(index, len(call.op.regions))], ())


def _loop(call: Call, test: Body, body: Body, values: Sequence[Datum]) -> Sequence[Datum]:
    while True:
        # The test of a region may also give the values to go on with.
        condition, *forwarded = test(values)
        values = forwarded or values
        if not _holds(call.op, condition):
            return values
        call.tick()
        values = body(values)


def loop_types(op: Op) -> list[Type] | None:
    """Shapes may change from turn to turn, so only the number of results follows."""
    if op.results and len(op.results) != len(op.operands):
        raise InvalidOpError(f"{op.name} takes {len(op.operands)} values, gives {len(op.results)}")
    return None


@stateful("tf.While", infer=loop_types, defaults=_STATEFUL)
def while_functions(call: Call, *values: Datum) -> Sequence[Datum]:
    test, body = (partial(call.call, str_attr(call.op, name)) for name in ("cond", "body"))
    return _loop(call, test, body, values)


@stateful("tf.WhileRegion", infer=loop_types, defaults=_STATEFUL)
def while_regions(call: Call, *values: Datum) -> Sequence[Datum]:
    test, body = (partial(call.run, region) for region in call.op.regions)
    return _loop(call, test, body, values)


@stateful("tfl.while", infer=loop_types, defaults=_STATEFUL)
def lite_while(call: Call, *values: Datum) -> Sequence[Datum]:
    """Outlining adds each captured value as an operand and a result, but not as an argument of
    the regions, which go on capturing it."""

    def run(region: Region, carried: Sequence[Datum]) -> list[Datum]:
        return call.run(region, carried[: len(region.blocks[0].arguments)])

    test, body = (partial(run, region) for region in call.op.regions)
    return _loop(call, test, body, values)


define(
    "tf.Yield",
    "tfl.yield",
    "tf_device.return",
    "tf_executor.yield",
    infer=no_results,
    effect=Effect.TERMINATES,
)(yield_operands)


@stateful("tf.NoOp", effect=Effect.PURE)
def no_op(call: Call) -> None:
    return None


@stateful("tf.Assert")
def assert_true(call: Call, condition: Array, *data: Datum) -> None:
    if condition.ndim:
        raise DomainError(f"the condition of tf.Assert is {shape_text(condition.shape)}, no scalar")
    if not condition:
        shown = (str(item.flat[:3].tolist()) for item in data if not isinstance(item, Handle))
        raise DomainError(f"tf.Assert failed: {' '.join(shown)}")
