"""MLIR's greedy driver, for `.td` rules: the same ops are visited in the same order.

The order decides between rules that overlap, and a dead op counts as a user until its turn.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from irstep.ir.core import Op, Value, captured_values
from irstep.ir.dialects import has
from irstep.ir.editor import Change, Editor
from irstep.ir.edits import SetOperands
from irstep.ir.module import Module
from irstep.ir.traits import Trait
from irstep.rewrites.history.control import Control, Cursor, Work, pushed
from irstep.rewrites.history.step import Reason, Step, Steps, Stop
from irstep.rewrites.rules.declared import Driving
from irstep.rewrites.rules.matcher import match
from irstep.rewrites.rules.rule import Rule
from irstep.rewrites.rules.stopping import Stopped, retried

from .cycles import CycleWatch
from .greedy import RuleIndex, first_step, is_attached
from .rewriter import DEAD, ERASE_DEAD
from .tidying import MERGE, equal_constants, fold, fold_of, is_trivially_dead, merge

Use = tuple[Op, Value]


@dataclass(frozen=True, slots=True, eq=False)
class _Cursor(Cursor):
    """The first `known` of `ages` are those of this step. Later steps only add to it."""

    ages: list[Use] = field(repr=False)
    known: int
    is_merging: bool


class MlirDriver:
    def __init__(
        self, module: Module, rules: Sequence[Rule], driving: Driving, scope: Op, control: Control
    ) -> None:
        self._module, self._rules, self._driving = module, rules, driving
        self._index = RuleIndex(control.overrides.applied_to(rules))
        self._barred = set(control.overrides.skipped)
        self._disabled = {*driving.disabled, *control.overrides.disabled}
        self._forced = control.forced
        cursor = control.cursor or Cursor(None, (scope,), changed=True)
        self._work, self._scopes, self._changed = cursor.work, cursor.scopes, cursor.changed
        self._waiting = set(_listed(cursor.work))
        # MLIR lists a value's uses newest first, and tells the worklist of them in that order.
        self._uses = cursor.ages[: cursor.known] if isinstance(cursor, _Cursor) else []
        self._is_merging = isinstance(cursor, _Cursor) and cursor.is_merging
        self._ages = {use: age for age, use in enumerate(self._uses)}

    def steps(self) -> Steps:
        watch = CycleWatch()
        for step in self._steps():
            if isinstance(step, Stopped):
                yield step
                continue
            place = self._work, self._scopes, self._changed
            cursor = _Cursor(*place, self._uses, len(self._uses), self._is_merging)
            yield replace(step, cursor=cursor)
            if step.fault is None and (loop := watch.loop_after(step)):
                return Stop(Reason.CYCLE, (loop,))
        return Stop(Reason.FIXPOINT)

    def _steps(self) -> Iterator[Step | Stopped]:
        if self._forced is not None:
            name, op = self._forced
            rules = [rule for rule in self._rules if rule.name == name]
            fire = partial(first_step, self._module, op, rules, self._barred, keeps_dead=True)
            step = yield from retried(fire)
            yield from [self._settled(step, op)] if step else ()
        if self._is_merging:
            yield from self._merges(self._equal_constants())
        while self._work or self._changed:
            if self._work is None:
                groups = self._equal_constants()
                order = self._sweep({op for group in groups for op in group[1:]})
                self._work, self._waiting, self._changed = pushed(order, None), set(order), False
                yield from self._merges(groups)
                continue
            op = self._pop()
            step = yield from retried(partial(self._step_at, op))
            if step is not None:
                yield self._settled(step, op)

    def _equal_constants(self) -> list[list[Op]]:
        """The table is made anew for each sweep and each fork, so no undo can outdate it."""
        ops = (op for scope in self._scopes for op in scope.walk() if self._may(MERGE.rule, op))
        return list(equal_constants(ops, self._driving))

    def _merges(self, groups: Sequence[Sequence[Op]]) -> Iterator[Step]:
        self._is_merging = True
        for group in groups:
            step = merge(self._module, group, self._driving)
            self._note_uses(step)
            yield step
        self._is_merging = False

    def _sweep(self, merged: set[Op]) -> list[Op]:
        """MLIR merges constants while it lists the ops, so their users are listed in their place.
        Functions come in the order of the text either way, as a pass takes them one by one."""
        listed: dict[Op, None] = {}
        bottom_up = self._driving.bottom_up
        for scope in self._scopes:
            for op in _inner_first(scope) if bottom_up else scope.walk():
                if op in merged:
                    users = sorted(op.result.users, key=lambda user: self._age(user, op.result))
                    listed.update(dict.fromkeys(o for u in users[::-1] for o in _and_around(u)))
                elif op is not scope:
                    listed[op] = None
        order = list(listed)
        if bottom_up:
            turns = {op: turn for turn, op in enumerate(self._module.functions)}
            order.reverse()
            order.sort(key=lambda op: turns.get(op.function or op, -1))
        return order

    def _step_at(self, op: Op) -> Step | None:
        if not is_attached(op, self._module):
            return None
        if self._is_dead(op):
            editor, function = Editor(self._module), op.function
            editor.erase(op)
            return Step(DEAD, editor.finish(), function, (op,))
        if (found := fold_of(op, self._driving)) and self._may(found[0].rule, op):
            return fold(self._module, op, *found)
        return first_step(
            self._module, op, self._index.likely_at(op), self._barred, keeps_dead=True
        )

    def _settled(self, step: Step, root: Op) -> Step:
        """`step`, with the ops that it left dead erased, as far as nothing else comes first."""
        if step.fault is not None:
            self._barred.add((step.cause.rule, root))
            self._push(root)
            return step
        self._changed = True
        if self._module.op not in self._scopes:
            self._scopes += tuple(op for op in step.change.added if has(op, Trait.FUNCTION))
        for op in (*step.change.added, *self._note_uses(step)):
            self._push(op)
        editor = Editor(self._module)
        dead = self._release(step.change.removed, editor, step.change.added)
        while dead and self._work is not None:
            op = self._work[0]
            if op not in dead and not self._is_quiet(op):
                break
            self._pop()
            if op in dead:
                dead.remove(op)
                if is_attached(op, self._module):
                    editor.erase(op)
                    dead |= self._release(list(op.walk()), editor)
        return replace(step, change=_joined(step.change, editor.finish()))

    def _release(self, removed: Sequence[Op], editor: Editor, new: Sequence[Op] = ()) -> set[Op]:
        """Look again at what gave `removed` their operands. Gives the dead among them and `new`.
        One that uses nothing goes at once: no rule can tell when it went."""
        makers = [v.op for op in removed for v in op.operands if v.op and v.user_count < 2]
        dead = set()
        for op in (*new, *makers):
            if not is_attached(op, self._module):
                continue
            self._push(op)
            if self._is_dead(op):
                if captured_values(op):
                    dead.add(op)
                else:
                    editor.erase(op)
        return dead

    def _note_uses(self, step: Step) -> list[Op]:
        """Record the uses that `step` made. Gives the ops that it changed, in MLIR's order."""
        edits = [edit for edit in step.change.edits if isinstance(edit, SetOperands)]
        moved = [
            (edit.op, old, new)
            for edit in edits
            for old, new in zip(edit.old, edit.new, strict=False)
            if old is not new
        ]
        turns = {old: turn for turn, (old, _) in enumerate(step.replaced)}
        moved.sort(key=lambda use: (-turns.get(use[1], 0), self._age(*use[:2])), reverse=True)
        made = [(op, value) for op in step.change.added for value in op.operands]
        for use in (*made, *((op, new) for op, _, new in moved)):
            self._ages[use] = len(self._uses)
            self._uses.append(use)
        return [*(op for op, _, _ in moved), *step.change.modified]

    def _age(self, user: Op, value: Value) -> tuple[int, int]:
        return self._ages.get((user, value), -1), user.id

    def _is_quiet(self, op: Op) -> bool:
        """Whether a visit to `op` is sure to do nothing."""
        if not is_attached(op, self._module):
            return True
        try:
            busy = self._is_dead(op) or fold_of(op, self._driving)
            return not (busy or any(match(rule, op) for rule in self._index.likely_at(op)))
        except (Exception, SystemExit, Stopped):  # noqa: BLE001 - the visit itself reports it
            return False

    def _is_dead(self, op: Op) -> bool:
        return is_trivially_dead(op, self._driving) and (ERASE_DEAD, op) not in self._barred

    def _may(self, name: str, op: Op) -> bool:
        return name not in self._disabled and (name, op) not in self._barred

    def _pop(self) -> Op:
        assert self._work is not None
        op, self._work = self._work
        self._waiting.discard(op)
        return op

    def _push(self, op: Op) -> None:
        """One that is waiting keeps its place."""
        for each in _and_around(op):
            if each not in self._waiting:
                self._waiting.add(each)
                self._work = (each, self._work)


def _and_around(op: Op | None) -> Iterator[Op]:
    while op is not None and not has(op, Trait.ISOLATED):
        yield op
        op = op.parent


def _inner_first(scope: Op) -> Iterable[Op]:
    found, stack = [], [scope]
    while stack:
        found.append(op := stack.pop())
        stack += op.children()
    return reversed(found)


def _listed(work: Work) -> Iterable[Op]:
    while work is not None:
        op, work = work
        yield op


def _joined(change: Change, erasure: Change) -> Change:
    if not erasure.edits:
        return change
    gone, new = set(erasure.removed), set(change.added)
    return Change(
        change.edits + erasure.edits,
        tuple(op for op in change.added if op not in gone),
        change.removed + tuple(op for op in erasure.removed if op not in new),
        tuple(op for op in change.modified if op not in gone),
    )
