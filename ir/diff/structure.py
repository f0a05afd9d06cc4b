"""The structural diff: what is left once names, order and moved constants are set aside."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from irstep.ir.collector import collector_paused
from irstep.ir.core import Block, Op, Value
from irstep.ir.syntax.forms.opaque import TEXT

from .fingerprint import changed_attributes, unnamed_text
from .matching import Matching, is_constant, match_ops


@dataclass(frozen=True, slots=True)
class Changed:
    """An op that is on both sides, and how it differs.

    `operands` are the positions that take another value. `blocks` is set if its successors, its
    blocks or their arguments differ; `moved` if it is in another block; `reordered` if it has
    passed an op whose effects bear on its own.
    """

    old: Op
    new: Op
    attributes: tuple[str, ...] = ()
    operands: tuple[int, ...] = ()
    types: bool = False
    blocks: bool = False
    moved: bool = False
    reordered: bool = False

    @property
    def aspects(self) -> list[str]:
        """What differs, in words."""
        flags = {
            "result type": self.types,
            "blocks": self.blocks,
            "moved to another block": self.moved,
            "order of effects": self.reordered,
        }
        return [
            *([f"now {self.new.name}"] if self.old.name != self.new.name else []),
            *("text" if name == TEXT else f"attribute {name}" for name in self.attributes),
            *(f"operand {index}" for index in self.operands),
            *(text for text, is_set in flags.items() if is_set),
        ]


@dataclass(frozen=True)
class Diff:
    """Lists are in the order of the text, and hold nested ops too.

    `differing` holds every pair that is not identical. `changed` leaves out those that only
    follow from an added or removed op, and constants that only moved.
    """

    matching: Matching
    removed: list[Op]
    added: list[Op]
    differing: list[Changed]
    changed: list[Changed]

    def __bool__(self) -> bool:
        return bool(self.removed or self.added or self.changed)


@collector_paused()
def diff_ops(old: Op, new: Op, *, only_to_tell: bool = True) -> Diff:
    """How `new` differs from `old`: two modules' ops, or two functions."""
    matching = match_ops(old, new, only_to_tell=only_to_tell)
    paired, ops = matching.ops, list(old.walk())
    reordered = _reordered_effects(ops, matching)
    comparer = _Comparer(matching, old)
    found = (comparer.compare(op, op in reordered) for op in ops if op in paired)
    differing = [change for change in found if change is not None]
    return Diff(
        matching,
        [op for op in ops if op not in paired],
        [op for op in new.walk() if op not in paired],
        differing,
        [change for change in differing if _is_worth_telling(change, matching)],
    )


class _Comparer:
    def __init__(self, matching: Matching, root: Op) -> None:
        self.matching, self.root = matching, root
        self._attributes: dict[tuple[int, int], tuple[str, ...]] = {}

    def compare(self, old: Op, reordered: bool) -> Changed | None:
        new, values = self.matching.ops[old], self.matching.values
        key = id(old.attributes), id(new.attributes)
        names = self._attributes.get(key)
        if names is None:
            names = tuple(changed_attributes(old.attributes, new.attributes))
            if TEXT in names and unnamed_text(old.attributes) == unnamed_text(new.attributes):
                names = tuple(name for name in names if name != TEXT)
            self._attributes[key] = names
        taken = tuple([values.get(value) for value in old.operands])
        operands: tuple[int, ...] = ()
        if taken != new.operands:
            count = max(len(taken), len(new.operands))
            operands = tuple(i for i in range(count) if taken[i : i + 1] != new.operands[i : i + 1])
        types = not _same_types(old.results, new.results)
        blocks = bool(old.regions or old.successors or new.successors) and self._reshaped(old, new)
        block = old.block if old is not self.root else None
        moved = block is not None and self.matching.blocks.get(block) is not new.block
        if names or operands or types or blocks or moved or reordered or old.name != new.name:
            return Changed(old, new, names, operands, types, blocks, moved, reordered)
        return None

    def _reshaped(self, old: Op, new: Op) -> bool:
        blocks = self.matching.blocks
        if tuple(map(blocks.get, old.successors)) != new.successors:
            return True
        for ours, theirs in zip(old.regions, new.regions, strict=True):
            if len(ours.blocks) != len(theirs.blocks):
                return True
            if not all(_same_types(b.arguments, blocks[b].arguments) for b in ours.blocks):
                return True
        return False


def _same_types(old: Sequence[Value], new: Sequence[Value]) -> bool:
    return [str(value.type) for value in old] == [str(value.type) for value in new]


def _is_worth_telling(change: Changed, matching: Matching) -> bool:
    if change.attributes or change.types or change.blocks or change.reordered:
        return True
    if change.old.name != change.new.name or (change.moved and not is_constant(change.old)):
        return True
    old, new = change.old.operands, change.new.operands
    return len(old) != len(new) or any(
        old[index] in matching.values and new[index] in matching.values for index in change.operands
    )


def _reordered_effects(ops: Sequence[Op], matching: Matching) -> set[Op]:
    """The ops that come after other writes than they did, to something that they may touch."""
    staying: dict[Block, list[Op]] = defaultdict(list)
    for op in ops:
        partner = matching.ops.get(op)
        home = op.block and matching.blocks.get(op.block)
        if partner and op.block and home and home is partner.block:
            staying[op.block].append(op)
    orders = []
    for block, old in staying.items():
        partners = {matching.ops[op]: op for op in old}
        new = [partners[op] for op in matching.blocks[block] if op in partners]
        if new != old:
            orders.append((old, new))
    if not orders:
        return set()
    # Imported late: the definitions need NumPy, and few diffs come this far.
    from .effect_order import EffectOrder

    effects = EffectOrder()
    return {op for old, new in orders for op in effects.passed(old, new)}
