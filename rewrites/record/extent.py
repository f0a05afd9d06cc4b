"""Works out from a change what a rule would have said: what it matched and what it replaced."""

from __future__ import annotations

from dataclasses import replace

from irstep.ir.core import Op, Value
from irstep.ir.dialects import has
from irstep.ir.editor import Change
from irstep.ir.edits import (
    PlaceBlock,
    PlaceOp,
    SetArguments,
    SetAttributes,
    SetOperands,
    SetSuccessors,
    SetType,
    redo,
    undo,
)
from irstep.ir.traits import Trait
from irstep.rewrites.history.step import Cause, PassEnds, Reach, Share, Step
from irstep.rewrites.replay.explain import in_words
from irstep.rewrites.replay.steps import without_moves

_DEEPEST, _MOST = 6, 32


def step_of(change: Change, cause: Cause, root: Op | None, ends: PassEnds) -> Step:
    """For a change that has just been made. The cause's formula follows what it does."""
    change = without_moves(change)
    replaced = _replaced(change, root)
    rewired = _only_rewired(change, replaced)
    edited = [op for op in change.modified if op not in rewired]
    taken = {value for op in (*change.added, *edited) for value in op.operands}
    taken.update(replaced.values())
    homes = [op.function for op in (*change.added, *change.modified)]
    undo(change.edits)
    try:
        old = sorted({*change.removed, *edited}, key=lambda op: op.place, reverse=True)
        roots = [root] if root is not None and root.block is not None else []
        homes = [op.function for op in (*roots, *old)] + homes
        inner = [r for op in edited for r in op.results if r.users and set(old).issuperset(r.users)]
        consumed = _consumed([*roots, *old], taken) if root is not None else []
        matched = tuple(op for op in dict.fromkeys((*roots, *old, *consumed)) if not op.symbol)
    finally:
        redo(change.edits)
    functions = [home for home in dict.fromkeys(homes) if home is not None]
    names = tuple(function.symbol or "" for function in functions)
    reach = _reach(change) if functions or not change.edits else Reach.FUNCTION
    words = in_words(list(change.removed), list(change.added), [], edited)
    cause = replace(cause, formula="; ".join(filter(None, (words, cause.formula))) or "no change")
    share = Share(ends, reach, names, frozenset(inner))
    pairs = tuple(replaced.items())
    return Step(cause, change, next(iter(functions), None), matched, pairs, share=share)


def _replaced(change: Change, root: Op | None) -> dict[Value, Value]:
    """The results of ops that went, or of the root, for which all users took one other value."""
    fresh, going = set(change.added), {*change.removed, root}
    offers: dict[Value, dict[Value, None]] = {}
    for edit in change.edits:
        if (
            isinstance(edit, SetOperands)
            and edit.op not in fresh
            and len(edit.old) == len(edit.new)
        ):
            for old, new in zip(edit.old, edit.new, strict=True):
                if old is not new and old.op is not None and old.op in going:
                    offers.setdefault(old, {})[new] = None
    return {old: next(iter(new)) for old, new in offers.items() if len(new) == 1}


def _only_rewired(change: Change, replaced: dict[Value, Value]) -> set[Op]:
    rewired, edited = set[Op](), set[Op | None]()
    for edit in change.edits:
        if isinstance(edit, SetOperands):
            is_plain = tuple(replaced.get(value, value) for value in edit.old) == edit.new
            (rewired if is_plain else edited).add(edit.op)
        elif isinstance(edit, SetAttributes):
            edited.add(edit.op)
        elif isinstance(edit, SetType):
            edited.add(edit.value.op)
            rewired.update(edit.value.users)
    return {op for op in rewired if op not in edited}


def _consumed(ops: list[Op], taken: set[Value]) -> list[Op]:
    """The producers that a pattern read on its way up from `ops` to the values that it took. The
    compiler leaves them for dead code, so they are no part of the change."""
    found: dict[Op, None] = {}
    known = set(ops)

    def climb(value: Value, depth: int) -> bool:
        op = value.op
        if op is None or op in known or op.regions or not has(op, Trait.PURE):
            return False
        if op not in found and depth and len(found) < _MOST:
            leads = [each in taken or climb(each, depth - 1) for each in op.operands[:_MOST]]
            if any(leads):
                found[op] = None
        return op in found

    for op in ops[:_MOST]:
        for value in op.operands:
            if value not in taken:
                climb(value, _DEEPEST)
    return list(found)


def _reach(change: Change) -> Reach:
    """A change to blocks, symbols or a signature cannot be judged apart from its function."""
    if not change.edits:
        return Reach.NOTHING
    whole = {*change.added, *change.removed}
    for edit in change.edits:
        match edit:
            case PlaceOp(op=op, old=old, new=new):
                leaves = old is not None and new is not None and old.block is not new.block
                is_local = not op.symbol and not (leaves and op.name not in Trait.STORED.ops)
            case PlaceBlock(old=old, new=new):
                is_local = old is None and new is not None and new[0].op in whole
            case SetArguments() | SetSuccessors():
                is_local = False
            case SetType(value=value):
                is_local = value.op is not None
            case SetAttributes(op=op):
                is_local = not op.symbol
            case _:
                is_local = True
        if not is_local:
            return Reach.FUNCTION
    return Reach.PIECE
