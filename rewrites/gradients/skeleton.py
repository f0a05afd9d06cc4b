"""Builds a gradient function: the forward body, then a placeholder for each op, in reverse."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import reduce

from ...ir.attributes import SymbolAttr
from ...ir.build import AttributeLike, build
from ...ir.core import Block, Op, Region, Value, clone
from ...ir.dialects import definitions, is_removable
from ...ir.dialects.definition import Effect
from ...ir.errors import IrstepError
from ...ir.module import find_symbol, function_type
from ...ir.types import FunctionType, TensorType
from ..ops import tf
from ..rewriter import detached_ops
from .gradient import Gradient
from .placeholder import gradient_type, inputs_of, is_resource, make_placeholder
from .shaping import zeros_like


def check_differentiable(function: Op) -> None:
    last = function.body.last
    if len(function.regions[0].blocks) > 1 or last is None or last.name != "func.return":
        raise IrstepError(f"@{function.symbol} has several blocks; a gradient needs just one")


def backward_function(
    function: Op, name: str, wrt: Sequence[Value], rules: Mapping[str, Gradient], private: bool
) -> Op:
    """The detached `@name(arguments…, a dy for each float result) -> (a dx for each of wrt)`."""
    check_differentiable(function)
    signature, source = function_type(function), function.body
    assert source.last is not None
    outputs = [value for value in source.last.operands if takes_dy(value)]
    body = Block([*signature.inputs, *(value.type for value in outputs)])
    copies = dict(zip(source.arguments, body.arguments, strict=False))
    forward = [body.append(clone(op, copies)) for op in source if op is not source.last]
    _name_arguments(body, source, {value.name for value in copies.values()})

    flow = _Flow(forward, [copies[value] for value in wrt], rules, function)
    sums = _Sums(body)
    for value, dy in zip(outputs, body.arguments[len(source.arguments) :], strict=True):
        sums.add(copies[value], dy)
    for op in reversed(forward):
        dx_for = flow.varied_inputs.get(op)
        dys = {r.index: sums.total(r) for r in op.results if dx_for and sums.has(r)}
        if dx_for and dys:
            placeholder = body.append(make_placeholder(op, dys, dx_for, flow.obstacles.get(op)))
            inputs = inputs_of(op)
            for index, dx in zip(dx_for, placeholder.results, strict=True):
                sums.add(inputs[index], dx)
    results = [sums.total(copies[value]) for value in wrt]
    body.append(build("func.return", results, types=[]))
    _drop_unneeded(forward)

    types = FunctionType(tuple(a.type for a in body.arguments), tuple(r.type for r in results))
    attributes: dict[str, AttributeLike] = {"sym_name": name, "function_type": types}
    if private:
        attributes["sym_visibility"] = "private"
    made = build("func.func", (), attributes, [], [Region([body])])
    made.properties, made.location = frozenset(attributes), function.location
    return made


def takes_dy(result: Value) -> bool:
    return gradient_type(result.type) is not None and not is_resource(result.type)


def _name_arguments(body: Block, source: Block, taken: set[str]) -> None:
    for old, new in zip(source.arguments, body.arguments, strict=False):
        new.name = old.name
    taken = taken | {argument.name for argument in source.arguments}
    dys = body.arguments[len(source.arguments) :]
    for index, dy in enumerate(dys):
        dy.name = f"%dy{index}" if len(dys) > 1 else "%dy"
        while dy.name in taken or f"{dy.name}#0" in taken:
            dy.name += "_"


def _drop_unneeded(forward: Sequence[Op]) -> None:
    for op in reversed(forward):
        if op.block and not any(r.user_count for r in op.results) and is_removable(op):
            op.block.remove(op)
            for inner in op.walk():
                inner.unlink()


def _may_write(op: Op, scope: Op, entered: frozenset[str] = frozenset()) -> bool:
    """Whether `op` can change state. An op that calls functions does if one of them does."""
    callees = [a.plain for a in op.attributes.values() if isinstance(a, SymbolAttr)]
    if not callees and not op.regions:
        definition = definitions().get(op.name)
        return definition is None or definition.effect is Effect.WRITES
    inner = list(op.children())
    for name in set(callees) - entered:
        callee = find_symbol(scope, name)
        if callee is None or not callee.regions or not callee.regions[0].blocks:
            return True
        inner += callee.children()
    return any(_may_write(each, scope, entered | set(callees)) for each in inner)


class _Flow:
    """Which inputs of each op depend on the chosen values in a way that has a derivative."""

    def __init__(
        self, ops: Sequence[Op], wrt: Sequence[Value], rules: Mapping[str, Gradient], scope: Op
    ) -> None:
        self.varied_inputs: dict[Op, list[int]] = {}
        self.obstacles: dict[Op, str] = {}
        varied = set(wrt)
        writers: dict[Value, Op] = {}
        for op in ops:
            inputs, rule = inputs_of(op), rules.get(op.name)
            carrying = set(range(len(inputs)) if rule is None or op.regions else rule.wrt(op))
            found = [i for i, value in enumerate(inputs) if i in carrying and value in varied]
            if found:
                self.varied_inputs[op] = found
                varied.update(r for r in op.results if gradient_type(r.type) is not None)
            variables = [value for value in inputs if is_resource(value.type)]
            if writer := next((writers[v] for v in variables if v in writers), None):
                self.obstacles[op] = f"it reads a variable that {writer.name} has written"
            if variables and _may_write(op, scope):
                # What was stored reaches later reads, by a path that has no gradient rule.
                varied.update(variables if any(value in varied for value in inputs) else ())
                writers.update(dict.fromkeys(variables, op))


class _Sums:
    """The gradients that have reached each value so far."""

    def __init__(self, body: Block) -> None:
        self._body = body
        self._terms: defaultdict[Value, list[Value]] = defaultdict(list)

    def add(self, value: Value, term: Value) -> None:
        self._terms[value].append(term)

    def has(self, value: Value) -> bool:
        return value in self._terms

    def total(self, value: Value) -> Value:
        terms = self._terms[value]
        neighbours = [op.dialect for op in (value.op, *value.users) if op is not None]
        if not terms:
            total = zeros_like(value)
        elif len(terms) == 1:
            total = terms[0]
        elif "tf" in neighbours and isinstance(value.type, TensorType):
            total = tf.AddN(*terms, type=terms[0].type)
        else:
            total = reduce(Value.__add__, terms)
        for op in detached_ops([total.op]):
            op.location = value.op.location if value.op else value.location
            self._body.append(op)
        self._terms[value] = [total]
        return total
