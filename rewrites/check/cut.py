"""Cuts a step out of its module: what it matched and what it made, as two small functions."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from irstep.ir.analysis.extract import copy_with_module, extract, free_values, in_text_order
from irstep.ir.analysis.state import is_resource, state_identities
from irstep.ir.core import Op, Value
from irstep.ir.dialects import effect_of, has
from irstep.ir.dialects.access import constant_attr
from irstep.ir.dialects.definition import Effect
from irstep.ir.edits import PlaceOp, SetAttributes, SetOperands, SetType
from irstep.ir.traits import Trait
from irstep.ir.types import NONE
from irstep.rewrites.history.step import Step
from irstep.rewrites.history.timeline import Timeline

from .hazards import known_variables, passed_state

_CONSTANT_REACH = 64
_LINK_REACH = 6


@dataclass(frozen=True)
class Cut:
    """Two functions over the same boundary, which share nothing with the module.
    `inputs` are the module's values that their arguments stand for."""

    before: Op
    after: Op
    inputs: tuple[Value, ...]


def is_inert(attribute: str) -> bool:
    """Whether an attribute only places or labels an op."""
    return attribute == "device" or attribute.startswith("_")


def cut_step(timeline: Timeline) -> Cut | None:
    """The cut of the current step; None if it cannot have changed a result."""
    step = timeline.current
    assert step is not None
    edited = _edited_in_place(step)
    removed, added = set(step.change.removed), _outside_new_functions(step.change.added)
    effects = [op for op in (*removed, *added) if not has(op, Trait.FUNCTION) and _writes(op)]
    # A value of type `none` stands for an absent operand, and holds nothing that could differ.
    if all(old.type == new.type == NONE for old, new in step.replaced) and not edited + effects:
        return None
    passed = passed_state(timeline)
    if passed is None:
        return _whole_function(timeline)
    edited += [op for op in passed if op not in edited]
    kept = [op for op in step.matched if op not in removed] + edited
    with timeline.before():
        # A rule may put anything for an unused result, so those count only if nothing else does.
        pairs = [(old, new) for old, new in step.replaced if old.user_count]
        pairs = pairs or ([] if effects else list(step.replaced))
        inner = step.share.inner if step.share else ()
        pairs += [(value, value) for op in edited for value in op.results if value not in inner]
        gone = [op for op in removed if op.function is not op and op.function is step.function]
        old_outputs, old_ends = [old for old, _ in pairs], _yielded(edited)
        old_ops = _with_context([*kept, *gone], [*old_outputs, *old_ends])
        known = free_values(old_ops, [*old_outputs, *old_ends])
    new_outputs = [new for _, new in pairs] + _yielded(edited)
    new_ops = _with_context([*kept, *added], new_outputs)
    needed = free_values(new_ops, new_outputs)
    # A value that only one side takes may come from, or lead to, one that the other takes.
    links = _links([value for value in needed if value not in known], known)
    shared = [op for op in (*old_ops, *new_ops, *links) if op not in removed and op not in added]
    new_ops = _with_context([*new_ops, *shared], new_outputs)
    same = _copied_elided(new_ops, new_outputs, known)
    with timeline.before():
        old_ops = _with_context([*old_ops, *shared], [*old_outputs, *old_ends])
        inputs = free_values(old_ops, [*old_outputs, *old_ends])
    inputs += [v for v in free_values(new_ops, new_outputs) if v not in inputs and v not in same]
    with timeline.before():
        before = extract(old_ops, inputs, [*old_outputs, *old_ends])
    after = extract(new_ops, inputs, new_outputs, same)
    for function in (before, after):
        state_identities(function, known_variables(inputs))
    return Cut(before, after, tuple(inputs))


def _whole_function(timeline: Timeline) -> Cut:
    step = timeline.current
    assert step is not None and step.function is not None
    with timeline.before():
        before = copy_with_module(step.function)
    return Cut(before, copy_with_module(step.function), tuple(step.function.body.arguments))


def with_constants(
    ops: Iterable[Op], outputs: Sequence[Value], spare: Iterable[Value] = ()
) -> list[Op]:
    """`ops` and the producers of their inputs that fold to constants or give shapes."""
    chosen, spared = in_text_order(ops), set(spare)
    found = (constant_source(v) for v in free_values(chosen, outputs) if v not in spared)
    return in_text_order([*chosen, *(op for source in found for op in source)])


def _with_context(ops: Iterable[Op], outputs: Sequence[Value]) -> list[Op]:
    """An elided constant becomes an input, so that both sides get the same values for it."""
    usable = (op for op in ops if not _is_elided(op) and not _terminates(op))
    return with_constants((op for op in usable if not has(op, Trait.FUNCTION)), outputs)


def _writes(op: Op) -> bool:
    return effect_of(op) in (None, Effect.WRITES)


def _terminates(op: Op) -> bool:
    return effect_of(op) is Effect.TERMINATES


def _is_elided(op: Op) -> bool:
    attribute = constant_attr(op)
    return attribute is not None and attribute.elided


def _yielded(edited: Sequence[Op]) -> list[Value]:
    return [value for op in edited if _terminates(op) for value in op.operands]


def _outside_new_functions(added: Sequence[Op]) -> set[Op]:
    new = set(added)
    return {op for op in new if op.function not in new}


def _edited_in_place(step: Step) -> list[Op]:
    """The surviving ops that changed in more than having an operand replaced."""
    replaced, found = dict(step.replaced), dict[Op, bool]()
    for edit in step.change.edits:
        if isinstance(edit, SetOperands):
            expected = [(old, replaced.get(old)) for old in edit.old]
            plain = len(edit.old) == len(edit.new) and all(
                new in pair for new, pair in zip(edit.new, expected, strict=True)
            )
            found[edit.op] = found.get(edit.op, False) or not plain
        elif isinstance(edit, SetAttributes):
            names = [n for n in {*edit.old, *edit.new} if edit.old.get(n) != edit.new.get(n)]
            found[edit.op] = found.get(edit.op, False) or not all(map(is_inert, names))
        elif isinstance(edit, SetType) and edit.value.op is not None:
            found[edit.value.op] = True
        elif isinstance(edit, PlaceOp) and edit.old and edit.new and not has(edit.op, Trait.PURE):
            # Moving an op with effects matters to the others that it has passed.
            found |= {op: True for op in edit.new.block if not has(op, Trait.PURE)}
    fresh = {*step.change.added, *step.change.removed}
    return [op for op, edited in found.items() if edited and op not in fresh]


def constant_source(value: Value) -> list[Op]:
    """The ops behind `value`, if it comes from nothing but constants and tensors' shapes."""
    found: dict[Op, None] = {}
    stack = [value]
    while stack:
        op = stack.pop().op
        if op is None or op.block is None or op.regions or len(found) > _CONSTANT_REACH:
            return []
        if not has(op, Trait.PURE) or _is_elided(op) or is_resource(op.result.type):
            return []
        if op not in found:
            found[op] = None
            stack += () if has(op, Trait.MEASURE) else op.operands
    return list(found)


def _links(novel: Sequence[Value], known: Sequence[Value]) -> list[Op]:
    """The ops on short paths between a value of `novel` and one of `known`, either way."""
    found: list[Op] = []
    for starts, ends in ((novel, set(known)), (known, set(novel))):
        for start in starts if novel else ():
            found += _paths(start, ends, _LINK_REACH, {})
    return found


def _paths(value: Value, ends: set[Value], reach: int, seen: dict[Op, list[Op]]) -> list[Op]:
    op = value.op
    if op is None or op.block is None or not reach or not has(op, Trait.PURE):
        return []
    if op not in seen:
        seen[op] = []
        above = [o for v in op.operands if v not in ends for o in _paths(v, ends, reach - 1, seen)]
        if above or not ends.isdisjoint(op.operands):
            seen[op] = [op, *dict.fromkeys(above)]
    return seen[op]


def _copied_elided(
    ops: Sequence[Op], outputs: Sequence[Value], known: Sequence[Value]
) -> dict[Value, Value]:
    """For a new constant that was given an old one's elided attribute, the old one."""
    originals = {id(constant_attr(v.op)): v for v in known if v.op and _is_elided(v.op)}
    return {
        value: originals[id(constant_attr(value.op))]
        for value in free_values(ops, outputs)
        if value not in known and value.op and id(constant_attr(value.op)) in originals
    }
