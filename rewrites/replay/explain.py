"""Says in words what a piece does, and which of the loaded rules does the same."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from irstep.ir.core import Op
from irstep.ir.diff.matching import ends_block, is_constant
from irstep.ir.edits import undo
from irstep.ir.module import Module
from irstep.rewrites.driver.greedy import RuleIndex, step_at
from irstep.rewrites.history.step import Cause
from irstep.rewrites.rules.stopping import Stopped

from .pieces import Piece, PieceKind

_NAMED = 4
_MOST_ROOTS = 32


@dataclass(frozen=True)
class Explanation:
    """`is_whole` is false for a rule that does only a part of the piece."""

    cause: Cause
    is_whole: bool

    def __str__(self) -> str:
        return f"{'as' if self.is_whole else 'partly as'} the rule {self.cause.rule} does"


def describe(piece: Piece) -> str:
    if piece.kind is PieceKind.OLD_SYMBOL and piece.added:
        return " → ".join(f"{op.name} @{op.symbol}" for op in (*piece.removed, *piece.added))
    if piece.kind in (PieceKind.NEW_SYMBOL, PieceKind.OLD_SYMBOL):
        verb = "adds" if piece.added else "removes"
        return f"{verb} {_listed(_titles(piece.added or piece.removed))}"
    if piece.kind is PieceKind.CONSTANTS:
        return "changes constants, but no value that an op takes"
    if piece.kind is PieceKind.LABELS:
        names = (name for change in piece.changed for name in change.attributes)
        return f"changes the attributes {_listed(sorted(set(names)))}"
    moved, changed = ([c.old for c in piece.changed if c.moved is kind] for kind in (True, False))
    return in_words(piece.removed, piece.added, moved, changed)


def in_words(removed: list[Op], added: list[Op], moved: list[Op], changed: list[Op]) -> str:
    old, new = (_listed(_titles(ops)) for ops in (removed, added))
    parts = [
        f"{old} → {new}" if old and new else f"removes {old}" if old else new and f"adds {new}"
    ]
    for verb, ops in (("moves", moved), ("changes", changed)):
        if ops:
            parts.append(f"{verb} {_listed(_titles(ops))}")
    return "; ".join(filter(None, parts))


def _titles(ops: list[Op]) -> list[str]:
    telling = [op for op in ops if not is_constant(op) and not ends_block(op)] or ops
    return [f"@{op.symbol}" if op.symbol else op.name for op in telling]


def _listed(names: Iterable[str]) -> str:
    texts = [name if n == 1 else f"{name} ×{n}" for name, n in Counter(names).items()]
    more = len(texts) - _NAMED
    return ", ".join(texts) if more <= 1 else f"{', '.join(texts[:_NAMED])} and {more} more"


def explain(module: Module, piece: Piece, index: RuleIndex) -> Explanation | None:
    """Try the rules on the piece's ops, before it is applied. One explains the piece if it erases
    the same ops and makes ops of the same names and types; constants are not counted."""
    if piece.kind is not PieceKind.REWRITE:
        return None
    old = {op for op in (*piece.removed, *(c.old for c in piece.changed)) if not is_constant(op)}
    new = _made([*piece.added, *(change.new for change in piece.changed)])
    best = None
    for root in [op for op in sorted(old, key=lambda op: op.place) if index.at(op)][-_MOST_ROOTS:]:
        for rule in index.at(root):
            try:
                step = step_at(module, root, [rule], set())
            except Stopped:
                # The pass's step does not depend on the rule, so it is taken without its name.
                continue
            if step is None or step.fault is not None:
                continue
            made = _made(step.change.added)
            undo(step.change.edits)
            erased = {op for op in step.change.removed if not is_constant(op)}
            if step.cause.origin is None or not erased <= old:
                continue
            if erased == old and made == new:
                return Explanation(step.cause, True)
            if erased and made <= new:
                best = Explanation(step.cause, False)
    return best


def _made(ops: Iterable[Op]) -> Counter[tuple[str, ...]]:
    return Counter(
        (op.name, *(str(result.type) for result in op.results)) for op in ops if not is_constant(op)
    )
