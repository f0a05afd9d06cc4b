"""The state that a step may bear on, beyond the ops that it matched and made."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from irstep.ir.analysis.buffers import uses_buffers
from irstep.ir.analysis.state import (
    is_handle,
    is_resource,
    touches_state,
    variable_identities,
    writes_state,
)
from irstep.ir.core import Op, Value
from irstep.ir.dialects import has
from irstep.ir.edits import SetAttributes, SetType
from irstep.ir.traits import Trait
from irstep.ir.types import INDEX
from irstep.rewrites.history.step import Step
from irstep.rewrites.history.timeline import Timeline


def passed_state(timeline: Timeline) -> list[Op] | None:
    """The reads and writes that lie between the current step's own, where their order matters.
    None if the step's ops are in several blocks of a function that writes, so that only all of it
    can tell."""
    step = timeline.current
    assert step is not None
    if step.function is not None and needs_function(step):
        return None
    added, removed = set(step.change.added), set(step.change.removed)
    made = [op for op in added if op.function is step.function and op.parent not in added]
    made = [op for op in made if touches_state(op)]
    marks = [_next_outside(op, added) for op in made]
    with timeline.before():
        old = [op for op in {*step.matched, *removed} if op.block and op.parent not in removed]
        taken = [op for op in old if op.function is not op and touches_state(op)]
        ops = [op for op in (*taken, *marks) if op is not None and op.block is not None]
        if not ops or step.function is None:
            return []
        if len({op.block for op in ops}) > 1:
            return None if writes_state(step.function) else []
        op: Op | None = min(ops, key=lambda op: op.place)
        last, between = max(ops, key=lambda op: op.place), []
        while op is not None and op is not last:
            between += [op] if op not in removed and touches_state(op) else []
            op = op.next
        is_written = any(map(writes_state, (*between, *taken)))
    return between if is_written or any(map(writes_state, made)) else []


def needs_function(step: Step) -> bool:
    """Whether a step would mean too little apart from its function. Buffers that were drawn would
    not alias as its views do, and indices that were drawn would not be those of its loops."""
    change = step.change
    ops = [
        inner for op in (*change.added, *change.removed, *change.modified) for inner in op.walk()
    ]
    if uses_buffers(ops):
        return True
    on_indices = any(value.type == INDEX for op in ops for value in (*op.operands, *op.results))
    around = step.function.walk() if on_indices and step.function else ()
    return any(has(op, Trait.COUNTED_LOOP) or op.successors for op in around)


def _next_outside(op: Op, ops: set[Op]) -> Op | None:
    found = op.next
    while found in ops:
        assert found is not None
        found = found.next
    return found


def known_variables(values: Sequence[Value]) -> dict[int, int]:
    """A number for each resource among `values` of which it is known which variable it is."""
    roots = {index: _root(value) for index, value in enumerate(values) if is_resource(value.type)}
    counts, numbers = Counter(roots.values()), dict[object, int]()
    return {
        index: numbers.setdefault(root, len(numbers))
        for index, root in roots.items()
        if not isinstance(root, Value) or counts[root] > 1
    }


def _root(value: Value) -> object:
    """The variable's name or stated identity; else the value that the handle was first."""
    while (op := value.op) and len(op.operands) == 1 and is_resource(op.operands[0].type):
        if op.regions or len(op.results) > 1:
            break
        value = op.operands[0]
    if value.op is not None:
        return (value.op.attr("shared_name") or value.op) if is_handle(value.op) else value
    function = value.block.parent if value.block else None
    return (variable_identities(function).get(value.index) if function else None) or value


def changes_surroundings(step: Step) -> bool:
    """Whether a step changes a stored tensor, or what a function that was there takes."""
    change = step.change
    if any(
        op.symbol and op.value_key in op.attributes for op in (*change.removed, *change.modified)
    ):
        return True
    old = (edit for edit in change.edits if isinstance(edit, SetAttributes | SetType))
    added = set(change.added)
    return any(_changes_arguments(edit, added) for edit in old)


def _changes_arguments(edit: SetAttributes | SetType, added: set[Op]) -> bool:
    if isinstance(edit, SetAttributes):
        if edit.op.function is not edit.op or edit.op in added:
            return False
        before = Op(edit.op.name, attributes=edit.old)
        after = Op(edit.op.name, attributes=edit.new)
        return variable_identities(before) != variable_identities(after)
    function = edit.value.block.parent if edit.value.op is None and edit.value.block else None
    if function is None or function.function is not function or function in added:
        return False
    return bool(function.attr("sym_visibility", "public") == "public")
