"""Checks that IR is well formed: dominance, use lists, returns and result types."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import filterfalse

from .build import inferred_types
from .core import Op, Value, defined_values
from .dialects.definition import InvalidOpError
from .editor import Change
from .edits import PlaceBlock, PlaceOp, SetArguments, SetOperands
from .module import Module
from .traits import Trait
from .types import Type, compatible, join_types
from .wellformed import Dominance, Problem, check_structure

_RETURNS, _FUNCTIONS = Trait.RETURN.ops, Trait.FUNCTION.ops


def verify(module: Module) -> list[Problem]:
    """All that is wrong with a module."""
    ops = list(module.walk())
    return [*check_structure(ops), *_check_use_lists(module), *check_types(ops)]


def verify_change(change: Change) -> list[Problem]:
    """All that is wrong with the ops that a change touched. It costs what the change touched."""
    rewired = change.rewired()
    ops = [*change.added, *filterfalse(rewired.__contains__, change.modified)]
    around = dict.fromkeys(ops)
    for op in ops:
        if op.has_body and op.body.last and op.role in _FUNCTIONS:
            around[op.body.last] = None
    around.update(dict.fromkeys(_exposed(change)))
    problems, dominance = list(check_structure(around)) if around else [], Dominance()
    for value, user in _moved_uses(change, rewired):
        if user not in around and (fault := dominance.fault(value, user)):
            problems.append(Problem(user, f"{value.name or 'an operand'} {fault}"))
    return [*problems, *check_types(ops)] if ops else problems


def _moved_uses(change: Change, rewired: set[Op]) -> dict[tuple[Value, Op], None]:
    """Only where an op stands matters to its users; a new type marks them as modified."""
    rewirings: list[tuple[Value, Op]] = []
    placed = dict.fromkeys(change.removed)
    for edit in change.edits:
        if isinstance(edit, PlaceOp):
            placed[edit.op] = None
        elif isinstance(edit, SetOperands) and edit.op in rewired:
            for value in edit.new:
                if value.is_used_by(edit.op):
                    rewirings.append((value, edit.op))
    uses = [(value, user) for op in placed for value in op.results for user in value.users]
    return dict.fromkeys(uses + rewirings)


def _exposed(change: Change) -> Iterator[Op]:
    """The ops that an edit can put in the wrong without touching them."""
    for edit in change.edits:
        if isinstance(edit, PlaceOp):
            if edit.new and edit.op.previous and edit.op.previous.name in _RETURNS:
                yield edit.op.previous
            if edit.old and edit.old.block.last is None:
                owner = edit.old.block.parent
                if owner and owner.role in _FUNCTIONS and owner.block:
                    yield owner
        elif isinstance(edit, SetArguments | PlaceBlock):
            arguments = edit.old if isinstance(edit, SetArguments) else edit.block.arguments
            yield from (user for argument in arguments for user in argument.users)


def check_types(ops: Iterable[Op]) -> Iterator[Problem]:
    """Compare each op's result types with those that its type rule gives."""
    for op in ops:
        try:
            inferred = inferred_types(op)
        except InvalidOpError as error:
            yield Problem(op, f"{op.name}: {error}")
            continue
        declared = [result.type for result in op.results]
        if (
            inferred is not None
            and inferred != declared
            and not (len(inferred) == len(declared) and all(map(_fits, inferred, declared)))
        ):
            gives = f"gives ({join_types(inferred)}), but is typed ({join_types(declared)})"
            yield Problem(op, f"{op.name} {gives}")


def _fits(inferred: Type, declared: Type) -> bool:
    # A quantized result carries its own scale, which no rule can derive from the operands.
    return compatible(inferred, declared) or "!quant." in f"{inferred}{declared}"


def _check_use_lists(module: Module) -> Iterator[Problem]:
    inside = set(module.walk())
    for op in module.walk():
        for operand in op.operands:
            if not operand.is_used_by(op):
                yield Problem(op, f"the use list of {operand.name} lacks this {op.name}")
    for value in defined_values(module.op):
        for user in value.users:
            if user not in inside or value not in user.operands:
                yield Problem(user, f"the use list of {value.name} has a stale {user.name}")
