"""Turns a match into a step: runs the builder, inserts what it built, erases what is left dead."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from operator import attrgetter

from irstep.ir.build import build
from irstep.ir.core import Block, Op, Value, by_id, captured_values
from irstep.ir.dense import ElementsAttr
from irstep.ir.dialects import has, is_removable
from irstep.ir.dialects.definition import InvalidOpError
from irstep.ir.editor import Change, Editor
from irstep.ir.edits import Place, redo, undo
from irstep.ir.module import Module
from irstep.ir.traits import Trait
from irstep.ir.types import compatible, short_type
from irstep.ir.verifier import check_types, verify_change
from irstep.rewrites.history.step import Binding, Cause, Fault, Step
from irstep.rewrites.rules.rule import Match, Replacement, Rule
from irstep.rewrites.rules.stopping import Stopped
from irstep.rewrites.rules.user_code import describe_failure

ERASE_DEAD = "erase_dead"
DEAD = Cause(ERASE_DEAD, "An op with no effect and no user is erased.")
_OWNER, _NAME = attrgetter("owner"), attrgetter("name")


def apply(module: Module, rule: Rule, found: Match, keeps_dead: bool = False) -> Step:
    """Fire `rule`. If it raises or builds invalid IR, the module is left as it was."""
    editor = found._editor = Editor(module)
    cause, function = cause_of(rule, found), found.root.function
    replaced: list[tuple[Value, Value]] = []
    try:
        faults = _replace(editor, found, rule.builder(found), replaced)
        if not keeps_dead:
            erase_unused(editor, [*found.ops, *map(_OWNER, editor.released())])
        faults = faults or ([] if editor.has_edits else ["it changed nothing"])
    except (Exception, SystemExit, Stopped) as error:
        editor.rollback()
        _drop_stray_users(module, found)
        if isinstance(error, Stopped):
            raise
        fault = Fault(describe_failure(error, rule.origin), not isinstance(error, InvalidOpError))
        return Step(cause, editor.finish(), function, tuple(found.ops), fault=fault)
    change = editor.finish()
    faults = faults or _new_problems(change, found.ops, replaced)
    if not faults:
        return Step(cause, change, function, tuple(found.ops), tuple(replaced))
    undo(change.edits)
    fault = Fault(f"{rule.origin}: error: {rule.name} built invalid IR: {faults[0]}", False)
    return Step(cause, change, function, tuple(found.ops), tuple(replaced), fault)


def _drop_stray_users(module: Module, found: Match) -> None:
    """An op in a region that was built and never inserted has entered its operands' use lists."""
    for op in found.ops:
        for value in (*captured_values(op), *op.results):
            for user in value.users:
                if user.top is not module.op:
                    user.unlink()


def _new_problems(
    change: Change, matched: Sequence[Op], replaced: Sequence[tuple[Value, Value]]
) -> list[str]:
    """Hand-written inputs often state shapes that no op could give. That is not the fault of a
    rule that edits such an op, copies it, or gives its stated type to the replacement."""
    problems = verify_change(change)
    if problems:
        undo(change.edits)
        known = {problem.op for problem in check_types(change.modified)}
        copied = {problem.message for problem in check_types(matched)}
        redo(change.edits)
        if copied:
            heirs = {new.op for old, new in replaced if new.op and new.type == old.type}
            copied |= {problem.message for problem in check_types(heirs)}
        problems = [p for p in problems if p.op not in known and p.message not in copied]
    return [problem.message for problem in problems]


def erase_dead(module: Module, op: Op) -> Step:
    editor, function = Editor(module), op.function
    erase_unused(editor, [op])
    return Step(DEAD, editor.finish(), function, (op,))


def is_dead(op: Op) -> bool:
    if op.block is None or not op.results:
        return False
    for result in op.results:
        if result.user_count:
            return False
    return is_removable(op)


def erase_unused(editor: Editor, candidates: Iterable[Op | Block | None]) -> None:
    """Erase those of `candidates` that are dead, and what only they kept alive."""
    stack = list(candidates)
    while stack:
        op = stack.pop()
        if isinstance(op, Op) and is_dead(op):
            stack += map(_OWNER, captured_values(op))
            editor.erase(op)


def cause_of(rule: Rule, found: Match) -> Cause:
    bindings = [
        Binding(variable.name, value.name, short_type(value.type))
        if isinstance(value, Value)
        else Binding(variable.name, "absent" if value is None else _brief(value))
        for variable, value in found.bindings.items()
    ]
    for variable, values in found.groups.items():
        bindings.append(Binding(variable.name, _brief(", ".join(value.name for value in values))))
    conditions = tuple(map(_NAME, rule.conditions))
    return Cause(rule.name, rule.formula, rule.origin, tuple(bindings), conditions, rule.bound)


def _brief(value: object) -> str:
    if isinstance(value, ElementsAttr):
        return value.brief(40)
    return f"{value:.6g}" if isinstance(value, float) else str(value)[:80]


def detached_ops(roots: Iterable[Op | Block | None]) -> list[Op]:
    """The ops among and behind `roots` that are in no block yet, oldest first."""
    found: set[Op] = set()
    stack = list(roots)
    while stack:
        op = stack.pop()
        if isinstance(op, Op) and op.block is None and op not in found:
            found.add(op)
            stack += map(_OWNER, captured_values(op))
    return sorted(found, key=by_id)


def _replace(
    editor: Editor, found: Match, replacement: Replacement, replaced: list[tuple[Value, Value]]
) -> list[str]:
    """Put `replacement` in the root's place; give what is wrong with it."""
    root, faults, kept = found.root, [], False
    for old, new in zip(root.results, _as_values(replacement, root), strict=False):
        kept |= new is old
        if new is None or new is old:
            continue
        if old.type is not new.type and not compatible(old.type, new.type):
            if not old.user_count:
                continue
            faults.append(f"{old.name} was {old.type}, and its replacement is {new.type}")
        replaced.append((old, _fitted(new, old, found)))
    taken = [new for _, new in replaced]
    for op in editor.finish().modified if editor.has_edits else ():
        taken += op.operands
    fresh = detached_ops([*found.emitted, *map(_OWNER, taken)])
    # A replacement that is built on the root's own results goes after it, and keeps it.
    wraps = root in [value.owner for op in fresh for value in op.operands]
    if fresh:
        if root.block is None:
            raise TypeError("the builder erased the root, so there is no place for its new ops")
        place = Place.after_op(root) if wraps else Place.before_op(root)
        for op in fresh:
            op.location = op.location or root.location
            editor.insert(op, place)
    for old, new in replaced:
        editor.replace_uses(old, new, spare=fresh)
    if replacement is not None and not (kept or wraps) and root.block is not None:
        faults += [f"{r.name} is used, but was not replaced" for r in root.results if r.user_count]
        editor.erase(root)
    return faults


def _as_values(replacement: Replacement, root: Op) -> Sequence[Value | None]:
    if replacement is None:
        return ()
    if isinstance(replacement, Value) and root.results:
        return (replacement,)
    values = replacement if isinstance(replacement, list | tuple) else [replacement]
    checked = [value for value in values if value is None or isinstance(value, Value)]
    if len(checked) != len(values):
        raise TypeError(f"a builder returns values, such as m[x], not {replacement!r:.60}")
    if len(checked) > len(root.results):
        raise TypeError(f"{len(checked)} values cannot replace {len(root.results)} results")
    return checked


def _fitted(new: Value, old: Value, found: Match) -> Value:
    """`new` with the type that `old`'s users expect, where the two differ only in what is known.

    As in MLIR, a new op takes the old type. Only tf ops accept a value of another one, so as in
    TensorFlow, a cast is put before any other user.
    """
    if new.type is old.type or new.type == old.type or not compatible(new.type, old.type):
        return new
    op = new.op
    if op and op.block is None and not has(op, Trait.CONSTANT) and op not in found.typed:
        new.type = old.type
    elif found.root.dialect in ("tf", "grad") and any(user.dialect != "tf" for user in old.users):
        return build("tf.Cast", [new], {"Truncate": False}, [old.type]).result
    return new
