"""Finds shapes to probe unranked values at: those that can be inferred, or else some that fit."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product

from irstep.ir.analysis.loops import Loop, given_by
from irstep.ir.analysis.shapes import infer_shapes, is_vague, result_types
from irstep.ir.analysis.state import callees, is_resource
from irstep.ir.core import Block, Op, Value, by_id
from irstep.ir.dialects import has
from irstep.ir.traits import Trait
from irstep.ir.types import Type, held_type, tensor

_REACH, _MOST_TRIES, _DEEPEST = 200, 50_000, 16
_Use = tuple[Op, list[Value]]


def inferred_for(values: Sequence[Value]) -> dict[Value, Type]:
    """For those of `values` that are unranked, what the nearest ops before them tell."""
    unranked = [value for value in values if value.type.shape is None]
    ops, stack, known = set[Op](), list(unranked), dict[Value, Type]()
    while stack and len(ops) < _REACH:
        op = stack.pop(0).op
        if op is not None and op not in ops:
            ops.add(op)
            stack += filter(is_vague, op.operands)
    infer_shapes(sorted(ops, key=by_id), known, onwards=False)
    return {value: known[value] for value in unranked if value in known}


def _uses(block: Block, sources: dict[Value, Value], depth: int = 0) -> Iterator[_Use]:
    """The ops that one turn runs, each with the values that its operands come from."""
    for op in block:
        operands = [sources.get(value, value) for value in op.operands]
        loop, called = Loop.of(op), list(callees(op)) if has(op, Trait.CALL) else []
        inner = loop.body if loop else called[0].body if called and called[0].has_body else None
        if inner is not None and depth < _DEEPEST:
            sources.update(zip(inner.arguments, operands, strict=False))
            yield from _uses(inner, sources, depth + 1)
            given = (sources.get(value, value) for value in given_by(inner))
            sources.update(zip(op.results, given, strict=False))
        elif operands and (has(op, Trait.IDENTITY) or op.name == "tf.ReadVariableOp"):
            sources[op.result] = operands[0]
        elif op.results:
            yield op, operands


def fitting_variables(function: Op) -> dict[int, Type]:
    """For the variables among its arguments that state no shape, by number, vectors and matrices
    that every type rule accepts. Their sizes are small multiples of those that are stated."""
    held = {v: held_type(v.type) for v in function.body.arguments if is_resource(v.type)}
    unknown = {v: type_.element for v, type_ in held.items() if type_ and type_.shape is None}
    if not unknown:
        return {}
    uses, tries = list(_uses(function.body, {})), iter(range(_MOST_TRIES))
    stated = {
        dim for op, _ in uses for v in (*op.operands, *op.results) for dim in v.type.shape or ()
    }
    sizes = sorted({dim * times for dim in stated if dim for times in (1, 2, 3, 4)}, reverse=True)
    shapes = [*product(sizes), *product(sizes, sizes)]

    def search(start: int, known: dict[Value, Type]) -> dict[Value, Type] | None:
        for place in range(start, len(uses)):
            op, operands = uses[place]
            if open_ := next((v for v in operands if v in unknown and v not in known), None):
                guesses = ({**known, open_: tensor(shape, unknown[open_])} for shape in shapes)
                return next(filter(None, (search(place, guess) for guess in guesses)), None)
            types = None if next(tries, None) is None else result_types(op, operands, known)
            if types is None:
                return None
            known.update((r, t) for r, t in zip(op.results, types, strict=True) if t != r.type)
        return known

    start = {v: type_ for v, type_ in held.items() if type_ and v not in unknown}
    found = search(0, start) or {}
    return {value.index: found[value] for value in unknown if value in found}
