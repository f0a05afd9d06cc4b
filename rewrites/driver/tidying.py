"""What MLIR's greedy driver does by itself, beside the rules. Each is a step with a name."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from irstep.ir.core import Op, Value
from irstep.ir.dense import DenseAttr, ElementsAttr
from irstep.ir.dialects import definitions, has, is_removable
from irstep.ir.editor import Editor
from irstep.ir.edits import Edit, Place, SetOperands, undo
from irstep.ir.module import Module
from irstep.ir.terms.memref import MemRefType
from irstep.ir.traits import Trait
from irstep.rewrites.history.step import Cause, Step
from irstep.rewrites.rules.declared import Declared, Driving, is_constant_like
from irstep.rewrites.rules.rule import Rule

MERGE = Cause("merge_constants", "MLIR's driver keeps the first of equal constants.")
SWAP = Cause("move_constants_right", "op(c, x) → op(x, c), as the op is Commutative")
IDEMPOTENT = Cause("fold_idempotent", "op(op(x)) → op(x), op(x, x) → x, as the op is Idempotent")
INVOLUTION = Cause("fold_involution", "op(op(x)) → x, as the op is an Involution")
TIDYING = tuple(cause.rule for cause in (MERGE, SWAP, IDEMPOTENT, INVOLUTION))


def driving_of(rules: Iterable[Rule]) -> Driving | None:
    """None if no rule is from a `.td` file. Of several files, the first to declare an op holds."""
    found = list(dict.fromkeys(rule.driving for rule in rules if rule.driving))
    if len(found) < 2:
        return found[0] if found else None

    def traits(name: str) -> frozenset[Declared] | None:
        return next((known for each in found if (known := each.traits(name)) is not None), None)

    return replace(found[0], traits=traits)


def is_trivially_dead(op: Op, driving: Driving) -> bool:
    for result in op.results:
        if result.user_count:
            return False
    if op.block is None or (not op.results and op.next is None):
        return False
    return not driving.has(op, Declared.TERMINATOR) and _is_harmless(op, driving)


def _is_harmless(op: Op, driving: Driving) -> bool:
    if op.results and is_removable(op):
        return True
    traits = driving.traits(op.name) or frozenset()
    if Declared.ON_BUFFERS in traits and any(isinstance(v.type, MemRefType) for v in op.operands):
        return False
    if Declared.INNER_EFFECTS in traits or Declared.ON_BUFFERS in traits:
        return all(_is_harmless(inner, driving) for inner in op.children())
    return Declared.NO_EFFECT in traits or Declared.ONLY_READS in traits


def constants_last(op: Op, driving: Driving) -> tuple[Value, ...] | None:
    """The operands of a commutative op in MLIR's order, unless they are in it."""
    if len(op.operands) < 2 or op.opaque:
        return None
    order = tuple(sorted(op.operands, key=lambda v: is_constant_like(v.op, driving.traits)))
    return order if order != op.operands and driving.has(op, Declared.COMMUTATIVE) else None


def fold_of(op: Op, driving: Driving) -> tuple[Cause, Sequence[Value]] | None:
    """The fold that a trait gives `op`: its new operands for a swap, or else its replacement."""
    if order := constants_last(op, driving):
        return SWAP, order
    if len(op.results) != 1 or not op.operands:
        return None
    first = op.operands[0]
    inner = first.op if len(op.operands) == 1 and first.op and first.op.name == op.name else None
    if (inner or op.operands[1:] == (first,)) and driving.has(op, Declared.IDEMPOTENT):
        return IDEMPOTENT, [first]
    if inner and len(inner.operands) == 1 and driving.has(op, Declared.INVOLUTION):
        return INVOLUTION, inner.operands
    return None


def fold(module: Module, op: Op, cause: Cause, values: Sequence[Value]) -> Step:
    editor, function = Editor(module), op.function
    if cause is SWAP:
        editor.set_operands(op, values)
        return Step(cause, editor.finish(), function, (op,))
    editor.replace_uses(op.result, values[0])
    editor.erase(op)
    return Step(cause, editor.finish(), function, (op,), ((op.result, values[0]),))


def equal_constants(ops: Iterable[Op], driving: Driving) -> Iterator[list[Op]]:
    """The groups of constants that MLIR makes one, each in the order of `ops`. Values are read
    only where two constants have one type."""
    alike: dict[object, list[Op]] = defaultdict(list)
    for op in ops:
        if not op.operands and is_constant_like(op, driving.traits) and not op.opaque:
            alike[_home(op, driving), op.dialect, op.result.type].append(op)
    for group in alike.values():
        equal: dict[object, list[Op]] = defaultdict(list)
        for op in group if len(group) > 1 else ():
            equal[_content(op)].append(op)
        yield from (same for same in equal.values() if len(same) > 1)


def _content(op: Op) -> object:
    value = op.attributes.get(op.value_key)
    if isinstance(value, DenseAttr):
        return value.digest, value
    if isinstance(value, ElementsAttr) and value.elided:
        # Two elided constants read alike, whatever they held.
        return op
    return value or (op.name, frozenset(op.attributes.items()))


def _home(op: Op, driving: Driving) -> Op:
    """The op at or around `op` whose region no constant leaves."""
    while (parent := op.parent) is not None:
        if has(parent, Trait.KEEPS_CONSTANTS) or driving.has(parent, Declared.ISOLATED):
            break
        if parent.name not in definitions() and driving.traits(parent.name) is None:
            break
        op = parent
    assert op.block is not None
    first = op.block.region.blocks[0].first if op.block.region else None
    return first or op


def merge(module: Module, group: Sequence[Op], driving: Driving) -> Step:
    editor, (kept, *others) = Editor(module), group
    home, function = _home(kept, driving), kept.function
    if kept.block is not home.block and any(op.block is not kept.block for op in others):
        editor.move(kept, Place.before_op(home))
    for op in others:
        editor.replace_uses(op.result, kept.result)
        editor.erase(op)
    replaced = tuple((op.result, kept.result) for op in others)
    return Step(MERGE, editor.finish(), function, (*others, kept), replaced)


@contextmanager
def tidied(scopes: Iterable[Op], driving: Driving) -> Iterator[dict[Op, str]]:
    """Look at `scopes` with their operands as a rule will find them. Gives the ops that a merge or
    a swap concerns, each with the name of that step."""
    ops = [op for scope in scopes for op in scope.walk()]
    names: dict[Op, str] = {}
    edits: list[Edit] = []

    def give(op: Op, operands: Iterable[Value]) -> None:
        edits.append(SetOperands(op, op.operands, tuple(operands)))
        edits[-1].apply(True)

    try:
        for kept, *others in equal_constants(
            () if MERGE.rule in driving.disabled else ops, driving
        ):
            names[kept] = MERGE.rule
            for op in others:
                for user in op.result.users:
                    give(user, (kept.result if each.op is op else each for each in user.operands))
        for op in () if SWAP.rule in driving.disabled else ops:
            if order := constants_last(op, driving):
                names[op] = SWAP.rule
                give(op, order)
        yield names
    finally:
        undo(edits)
