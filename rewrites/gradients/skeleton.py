"""Builds a gradient function: the forward body, then a placeholder for each op, in reverse."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from irstep.ir.analysis.state import is_resource
from irstep.ir.build import AttributeLike, build
from irstep.ir.core import Block, Op, Region, Value, defined_values
from irstep.ir.dialects import is_removable
from irstep.ir.errors import IrstepError
from irstep.ir.types import FunctionType, TensorType
from irstep.rewrites.driver.rewriter import detached_ops
from irstep.rewrites.rules.ops import tf

from .body import copy_ops, has_one_block, members
from .building.dialects import TF, Dialect, dialect_of, own_dialect, sum_for
from .building.shaping import as_type, value_type
from .flow import Flow
from .gradient import Gradient
from .placeholder import gradient_type, make_placeholder

_WIDEST_RETURN = 256
"""A step costs as much as the ops that it touches have operands, so more results than this each
pass an Identity."""


def check_differentiable(function: Op) -> None:
    if not has_one_block(function):
        raise IrstepError(
            f"@{function.symbol} has several blocks, or no func.return; "
            "a gradient needs one block that returns"
        )


def backward_function(
    function: Op, name: str, wrt: Sequence[Value], rules: Mapping[str, Gradient], private: bool
) -> Op:
    """The detached `@name(arguments…, a dy for each float result) -> (a dx for each of wrt)`."""
    check_differentiable(function)
    source = function.body
    assert source.last is not None
    outputs = [y for value in source.last.operands for y in members(value) if takes_dy(y)]
    body = backward_block(source, source.arguments, outputs, wrt, rules)
    return function_of(body, name, private, function)


def backward_block(
    source: Block,
    inputs: Sequence[Value],
    outputs: Sequence[Value],
    wrt: Sequence[Value],
    rules: Mapping[str, Gradient],
    prelude: Callable[[Block, dict[Value, Value]], list[Op]] = lambda body, copies: [],
) -> Block:
    """A block that takes `inputs` and a dy for each of `outputs`, and returns a dx for each of
    `wrt`. `prelude` may copy ops in, for values that `source` uses and that are not `inputs`."""
    assert source.parent is not None
    body = Block([*(value.type for value in inputs), *map(value_type, outputs)])
    copies = dict(zip(inputs, body.arguments, strict=False))
    forward = [*prelude(body, copies), *copy_ops(source, body, copies)]
    _name_arguments(body, inputs)

    dys = body.arguments[len(inputs) :]
    seeds = [(copies[value], dy) for value, dy in zip(outputs, dys, strict=True)]
    dialect, chosen = dialect_of(source.parent), [copies[value] for value in wrt]
    totals = sweep(body, Flow(forward, chosen, rules, source.parent), seeds, chosen, dialect)
    results = [as_type(dx, value_type(value)) for dx, value in zip(totals, wrt, strict=True)]
    if len(results) > _WIDEST_RETURN and dialect is TF:
        results = [tf.Identity(dx) if isinstance(dx.type, TensorType) else dx for dx in results]
    for op in detached_ops(result.op for result in results):
        body.append(op)
    body.append(build("func.return", results, types=[]))
    drop_unneeded(forward)
    return body


def sweep(
    body: Block,
    flow: Flow,
    seeds: Sequence[tuple[Value, Value]],
    wrt: Sequence[Value],
    dialect: Dialect,
) -> list[Value]:
    """Append the placeholders that carry each value's dy in `seeds` back to `wrt`, and give the
    dx of those. `dialect` is for the values that no placeholder reaches."""
    sums = _Sums(body, flow, dialect)
    for value, dy in seeds:
        sums.add(value, dy)
    for op, dx_for in reversed(flow.varied_inputs.items()):
        if dys := {r.index: sums.total(r) for r in op.results if sums.has(r)}:
            placeholder = make_placeholder(op, dys, dx_for, flow.obstacles.get(op), flow.hidden[op])
            for index, dx in zip(dx_for, body.append(placeholder).results, strict=True):
                sums.add(placeholder.operands[index], dx, op)
    return [sums.total(value) for value in wrt]


def function_of(body: Block, name: str, private: bool, origin: Op) -> Op:
    """A detached function around `body`, at the location of `origin`."""
    assert body.last is not None
    types = (tuple(v.type for v in values) for values in (body.arguments, body.last.operands))
    attributes: dict[str, AttributeLike] = {"sym_name": name, "function_type": FunctionType(*types)}
    if private:
        attributes["sym_visibility"] = "private"
    made = build("func.func", (), attributes, [], [Region([body])])
    made.properties, made.location = frozenset(attributes), origin.location
    return made


def takes_dy(result: Value) -> bool:
    return gradient_type(result.type) is not None and not is_resource(result.type)


def _name_arguments(body: Block, inputs: Sequence[Value]) -> None:
    for old, new in zip(inputs, body.arguments, strict=False):
        # An argument cannot be named as one result of several; the editor numbers it.
        new.name = "" if "#" in old.name else old.name
    taken = {value.name for op in body for value in defined_values(op)}
    taken.update(value.name for value in inputs)
    dys = body.arguments[len(inputs) :]
    for index, dy in enumerate(dys):
        dy.name = f"%dy{index}" if len(dys) > 1 else "%dy"
        while dy.name in taken or f"{dy.name}#0" in taken:
            dy.name += "_"


def drop_unneeded(forward: Sequence[Op]) -> None:
    for op in reversed(forward):
        if op.block and not any(r.user_count for r in op.results) and is_removable(op):
            op.block.remove(op)
            for inner in op.walk():
                inner.unlink()


class _Sums:
    """The gradients that have reached each value so far. Handles to one variable share theirs."""

    def __init__(self, body: Block, flow: Flow, dialect: Dialect) -> None:
        self._body, self._key, self._dialect = body, flow.canonical, dialect
        self._dialects: dict[Value, Dialect] = {}
        self._terms: defaultdict[Value, list[Value]] = defaultdict(list)

    def add(self, value: Value, term: Value, user: Op | None = None) -> None:
        """`user` is the op whose gradient gave the term, and its dialect adds it."""
        if user is not None and (dialect := own_dialect(user)):
            self._dialects[self._key(value)] = dialect
        self._terms[self._key(value)].append(term)

    def has(self, value: Value) -> bool:
        return self._key(value) in self._terms

    def total(self, value: Value) -> Value:
        terms = self._terms[self._key(value)]
        total = sum_for(value, terms, self._dialects.get(self._key(value), self._dialect))
        for op in detached_ops([total.op]):
            op.location = value.op.location if value.op else value.location
            self._body.append(op)
        terms[:] = [total]
        return total
