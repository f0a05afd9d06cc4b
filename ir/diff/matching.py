"""Pairs the ops of two programs by structure, attributes and location, in near-linear time.

Ops that are computed in the same way, and only once on each side, are paired first. Pairs then
spread to users and producers, on ever weaker evidence. Each sweep visits only the unpaired ops.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import islice

from irstep.ir.core import Block, Op, Value
from irstep.ir.dialects import has
from irstep.ir.traits import Trait

from .fingerprint import Fingerprints, flow_order, is_scope, outline, same_attribute

_MOST_ROUNDS = 8
_FEW = 8
"""The most users of a value, or operands of an op, among which a partner is looked for."""


@dataclass
class Matching:
    """Each table maps an old thing to its new partner, and a new thing to its old one.
    Partners have the same `outline`, and may differ in all else.

    With `only_to_tell`, no edit is to follow. Then opaque ops may differ in their text, a
    function in its dialect, and a constant may be paired with one of another value that took its
    place.
    """

    only_to_tell: bool = True
    ops: dict[Op, Op] = field(default_factory=dict)
    blocks: dict[Block, Block] = field(default_factory=dict)
    values: dict[Value, Value] = field(default_factory=dict)

    def fit(self, old: Op, new: Op) -> bool:
        a, b = outline(old), outline(new)
        return a[:-1] == b[:-1] if self.only_to_tell else a == b

    def pair(self, old: Op, new: Op) -> None:
        self.ops[old], self.ops[new] = new, old
        self._pair_values(zip(old.results, new.results, strict=True))
        for a, b in zip(old.regions, new.regions, strict=True):
            count = len(a.blocks) if len(a.blocks) == len(b.blocks) else 1
            for blocks in islice(zip(flow_order(a), flow_order(b), strict=False), count):
                self._pair_blocks(*blocks)

    def _pair_blocks(self, old: Block, new: Block) -> None:
        self.blocks[old], self.blocks[new] = new, old
        a, b = old.arguments, new.arguments
        if len(a) == len(b):
            self._pair_values(zip(a, b, strict=True))
        else:
            runs = SequenceMatcher(None, [v.type for v in a], [v.type for v in b], autojunk=False)
            for i, j, size in runs.get_matching_blocks():
                self._pair_values(zip(a[i : i + size], b[j : j + size], strict=True))
        x, y = old.last, new.last
        if x and y and ends_block(x) and ends_block(y) and self.fit(x, y):
            self.pair(x, y)

    def _pair_values(self, pairs: Iterable[tuple[Value, Value]]) -> None:
        for old, new in pairs:
            self.values[old], self.values[new] = new, old


def ends_block(op: Op) -> bool:
    """Whether `op` stands where a terminator does."""
    if op.next is not None or op.results or op.regions:
        return False
    return op.parent is not None and not has(op.parent, Trait.MODULE)


def is_constant(op: Op) -> bool:
    is_leaf = not op.operands and not op.regions and len(op.results) == 1
    return is_leaf and op.value_key in op.attributes


def match_ops(old: Op, new: Op, *, only_to_tell: bool = True) -> Matching:
    """Pair `old` with `new`, two modules or two functions, and what is within them."""
    matching, prints = Matching(only_to_tell), Fingerprints()
    matching.pair(old, new)
    scopes = [old]
    while scopes:
        scope = scopes.pop()
        scopes += _Pairing(matching, prints, scope).run()
    return matching


class _Pairing:
    """The search within one pair of scopes. `old` and `new` hold the ops that may be unpaired."""

    def __init__(self, matching: Matching, prints: Fingerprints, scope: Op) -> None:
        self.matching, self.paired = matching, matching.ops
        self.label, self.origin, self.of_value = prints.label, prints.origin, prints.of_value
        self.old = prints.take(scope)
        for block in (block for region in scope.regions for block in region.blocks):
            for argument in block.arguments:
                if partner := matching.values.get(argument):
                    prints.of_value[partner] = prints.of_value[argument]
        self.new = prints.take(self.paired[scope])
        self.scopes = [op for op in self.old if is_scope(op)]
        self._pair_ported()
        self.common = {self.origin[op] for op in self.old} & {self.origin[op] for op in self.new}
        names = {op.name for op in self.old} & {op.name for op in self.new}
        self.old, self.new = (
            [op for op in ops if op.name in names and not ends_block(op)]
            for ops in (self.old, self.new)
        )
        self.candidates = set(self.new)

    def run(self) -> list[Op]:
        """Pair what can be paired; give the old scopes within this one that have a partner."""
        self._pair_symbols()
        self._pair_alike(self.origin.get)
        self._spread(loosely=False)
        self._pair_alike(_place_in_source)
        self._spread(loosely=False)
        self._pair_alike(self._own_constant)
        self._spread(loosely=True)
        self._pair_twins()
        self._pair_alike(lambda op: self.label[op] if op.operands else None, in_order=True)
        self._spread(loosely=True)
        self._pair_alike(self._lone_kind, in_order=True)
        return [op for op in self.scopes if op in self.paired]

    def _pair_ported(self) -> None:
        """A function that became another dialect's, which no edit can make of it."""
        if self.matching.only_to_tell:
            theirs = {(self._home(op), op.symbol): op for op in self.new if _is_function(op)}
            for op in filter(_is_function, self.old):
                other = theirs.get((self._home(op), op.symbol))
                if other is not None and other.name != op.name:
                    self.matching.pair(op, other)

    def _own_constant(self, op: Op) -> Hashable:
        """A layer is known by its weights: a paired constant that no other op takes."""
        for value in op.operands:
            partner = self.matching.values.get(value)
            if partner and value.op and is_constant(value.op) and value.user_count == 1:
                return op.name, frozenset((value, partner))
        return None

    def _lone_kind(self, op: Op) -> Hashable:
        """An op with no neighbours to know it by is known by its name and its block."""
        is_lone = not op.operands and not any(result.user_count for result in op.results)
        if not is_lone or op.symbol or (is_constant(op) and not self.matching.only_to_tell):
            return None
        home = self._home(op)
        return home and (op.name, home)

    def _home(self, op: Op) -> frozenset[Block] | None:
        """The same for two ops whose blocks are paired."""
        partner = op.block and self.matching.blocks.get(op.block)
        return frozenset((op.block, partner)) if op.block and partner else None

    def _drop_paired(self) -> int:
        self.old = [op for op in self.old if op not in self.paired]
        self.new = [op for op in self.new if op not in self.paired]
        return min(len(self.old), len(self.new))

    def _try(self, old: Op, new: Op) -> bool:
        free = old not in self.paired and new not in self.paired and new in self.candidates
        if free and self.matching.fit(old, new):
            self.matching.pair(old, new)
            return True
        return False

    def _pair_alike(self, key: Callable[[Op], Hashable], in_order: bool = False) -> None:
        """Pair ops whose key no other has; with `in_order`, any that are as many on each side."""
        if not self._drop_paired():
            return
        theirs = _grouped(self.new, key)
        for found, ops in _grouped(self.old, key).items():
            others = theirs.get(found, ())
            if found is not None and len(ops) == len(others) and (in_order or len(ops) == 1):
                for old, new in zip(ops, others, strict=True):
                    self._try(old, new)

    def _pair_symbols(self) -> None:
        """By name; a function that was renamed, by its body or by being the only one."""
        self._pair_alike(lambda op: op.symbol and (op.name, op.symbol), in_order=True)
        if self.scopes:
            self._pair_alike(lambda op: _body(op) if is_scope(op) else None, in_order=True)
            if len(self.scopes) == 1 == sum(map(is_scope, self.candidates)):
                self._pair_alike(lambda op: is_scope(op) or None)
        self.old = [op for op in self.old if op.symbol is None and not is_scope(op)]

    def _spread(self, loosely: bool) -> None:
        for _ in range(_MOST_ROUNDS):
            if not self._drop_paired():
                return
            count = len(self.paired)
            self._forward(loosely)
            for op in reversed(self.old):
                if op not in self.paired:
                    self._from_users(op, loosely)
            if len(self.paired) == count:
                return

    def _forward(self, loosely: bool) -> None:
        """Pair an op with the only one like it that takes the same operands."""
        values = self.matching.values

        def kind(op: Op) -> Hashable:
            return op.name if loosely else self.label[op]

        ours, theirs = (
            _grouped(ops, lambda op: (kind(op), op.operands)) for ops in (self.old, self.new)
        )
        for op in self.old:
            if op in self.paired or self._by_votes(op, self._owners_of_arguments(op)):
                continue
            others = theirs.get((kind(op), tuple([values.get(v) for v in op.operands])), ())
            if op.operands and len(others) == 1 == len(ours[kind(op), op.operands]):
                self._try(op, others[0])
            elif not self._by_votes(op, self._parents_of_children(op)) and loosely and not others:
                self._from_one_operand(op)

    def _by_votes(self, op: Op, votes: Iterable[Op | None]) -> bool:
        ranked = Counter(votes).most_common() if op.regions else ()
        return any(other is not None and self._try(op, other) for other, _ in ranked)

    def _owners_of_arguments(self, op: Op) -> Iterator[Op | None]:
        """A loop is known by the users of its variables, which keep them wherever they move."""
        for block in (block for region in op.regions for block in region.blocks):
            for user, index in (use for argument in block.arguments for use in argument.uses):
                taken = self.paired[user].operands[index : index + 1] if user in self.paired else ()
                yield from (v.block.parent for v in taken if v.block and v.op is None)

    def _parents_of_children(self, op: Op) -> Iterator[Op | None]:
        partners = (self.paired.get(child) for child in op.children() if child.operands)
        yield from (partner.parent for partner in partners if partner)

    def _from_one_operand(self, op: Op) -> None:
        for value in op.operands:
            partner = self.matching.values.get(value)
            if partner and max(value.user_count, partner.user_count) <= _FEW:
                ours, theirs = (
                    [user for user in v.users if user.name == op.name and user not in self.paired]
                    for v in (value, partner)
                )
                is_clear = len(ours) == 1 == len(theirs) and _take_alike(op, theirs[0])
                if is_clear and self._try(op, theirs[0]):
                    return

    def _from_users(self, op: Op, loosely: bool) -> None:
        """Pair an op with one that gives the same operand to the same user."""
        origin = self.origin[op]
        for other, in_place in self._rivals(op):
            if self.origin.get(other) == origin:
                fits = True
            elif not in_place or other not in self.candidates or not _take_alike(op, other):
                fits = False
            elif loosely:
                fits = not is_constant(op) or self._stands_in(op, other)
            else:
                # An op that is computed as some op on the other side is, belongs with that one.
                unsettled = self.common.isdisjoint((origin, self.origin[other]))
                fits = unsettled and self.label[op] == self.label[other]
            if fits and self._try(op, other):
                return

    def _stands_in(self, constant: Op, other: Op) -> bool:
        if same_attribute(
            constant.attributes[constant.value_key], other.attributes.get(other.value_key)
        ):
            return True
        counts = [[result.user_count for result in op.results] for op in (constant, other)]
        return self.matching.only_to_tell and counts[0] == counts[1]

    def _rivals(self, op: Op) -> Iterator[tuple[Op, bool]]:
        """The producers of what the partners of `op`'s users take: first in the same place."""
        elsewhere: list[Value] = []
        for result in op.results:
            for user in result.users:
                partner = self.paired.get(user)
                if partner is None:
                    continue
                index = user.operands.index(result)
                for value in partner.operands[index : index + 1]:
                    if value.op is not None and value.index == result.index:
                        yield value.op, True
                places = zip(user.operands[:_FEW], partner.operands, strict=False)
                elsewhere += [new for old, new in places if not self._are_alike(old, new)]
        yield from ((value.op, False) for value in elsewhere if value.op is not None)

    def _are_alike(self, old: Value, new: Value) -> bool:
        return bool(old.op and new.op) and self.of_value.get(old) == self.of_value.get(new)

    def _pair_twins(self) -> None:
        """Pair copies that nothing paired tells apart, last first, each with its producers."""
        if not self._drop_paired():
            return
        keys = self._surroundings(self.old, lambda v: self.matching.values.get(v))
        keys |= self._surroundings(self.new, lambda v: v if v in self.matching.values else None)
        for key in (keys.get, self.origin.get):
            theirs = _grouped(self.new, key)
            for op in reversed(self.old):
                if op not in self.paired:
                    self._from_users(op, loosely=False)
                others = theirs.get(key(op), [])
                while others and op not in self.paired:
                    self._try(op, others.pop())

    def _surroundings(
        self, ops: list[Op], anchor: Callable[[Value], Value | None]
    ) -> dict[Op, int]:
        """For unpaired ops, a hash of the pairs that they start from and of their users."""
        above: dict[Op | None, int] = {}
        for op in ops:
            sources = [anchor(v) or above.get(v.op) for v in op.operands]
            above[op] = hash((self.label[op], *sources))
        keys: dict[Op, int] = {}
        for op in reversed(ops):
            uses = [hash((keys.get(u), i)) for result in op.results for u, i in result.uses]
            keys[op] = hash((above[op], sum(uses), self._home(op)))
        return keys


def _is_function(op: Op) -> bool:
    return len(op.regions) == 1 and not op.results and has(op, Trait.FUNCTION)


def _grouped(ops: Iterable[Op], key: Callable[[Op], Hashable]) -> dict[Hashable, list[Op]]:
    groups: dict[Hashable, list[Op]] = defaultdict(list)
    for op in ops:
        groups[key(op)].append(op)
    return groups


def _take_alike(old: Op, new: Op) -> bool:
    """Whether two ops take as many constants: adding a bias is not adding two branches."""
    counts = {sum(bool(v.op and is_constant(v.op)) for v in op.operands) for op in (old, new)}
    return len(counts) == 1 or len(old.operands) != len(new.operands)


def _place_in_source(op: Op) -> Hashable:
    # A constant takes the location of whichever op it was folded from.
    pieces = tuple(islice(op.location.pieces(), 4)) if op.location and op.operands else ()
    return (op.name, pieces) if pieces else None


def _body(scope: Op) -> Hashable:
    prints = Fingerprints()
    return scope.name, sum(prints.origin[op] for op in prints.take(scope))
