"""The compiler's module as a table of rows, which can be built into IR."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count

from irstep.ir.collector import collector_paused
from irstep.ir.core import Block, Op, Region, Value
from irstep.ir.module import Module, module_holding
from irstep.ir.syntax.forms import form_for
from irstep.ir.traits import Trait
from irstep.rewrites.saved import fields as f

from .events import BlockRow, Change, Row, read_row
from .terms import Terms


class State:
    """`owners` gives the op that holds each block, and that defines each value. `pending` holds
    the ops that have changed since it was last cleared."""

    def __init__(self, changes: Iterable[Change] = ()) -> None:
        self.rows: dict[int, Row] = {}
        self.owners: dict[int, int] = {}
        self.pending: dict[int, None] = {}
        self.top = self.applied = 0
        self._members: dict[int, set[int]] = defaultdict(set)
        for change in changes:
            self.apply(change)

    def apply(self, change: Change) -> None:
        self.applied += 1
        for changed, gone in change.deltas:
            rows = f.each(read_row, changed)
            for number in (*f.each(f.count, gone), *(row.number for row in rows)):
                self.pending[number] = None
                if old := self.rows.pop(number, None):
                    self._members[old.block].discard(number)
                    for each in _defined(old):
                        if self.owners.get(each) == number:
                            del self.owners[each]
            for row in rows:
                self.rows[row.number] = row
                self._members[row.block].add(row.number)
                self.owners.update(dict.fromkeys(_defined(row), row.number))
                self.top = self.top if row.block else row.number

    def is_whole(self) -> bool:
        """Whether all that the pending ops refer to is there. Within a conversion it may not be."""
        rows = (self.rows[number] for number in self.pending if number in self.rows)
        return all(
            all(each in self.owners for each in (*row.operands, *row.successors))
            and (row.block in self.owners or row.number == self.top)
            for row in rows
        )

    def order(self, block: int) -> list[int]:
        """An op that was moved behind the rewriter's back may have no place until the pass ends."""
        chain = self._chain(block)
        return chain + sorted(self._members[block].difference(chain))

    def has_order(self, block: int) -> bool:
        return len(self._chain(block)) == len(self._members[block])

    def _chain(self, block: int) -> list[int]:
        members = self._members[block]
        after = {self.rows[number].previous: number for number in members}
        found = [0]
        while found[-1] in after and len(found) <= len(members):
            found.append(after[found[-1]])
        return found[1:]

    def walk(self, number: int) -> Iterator[Row]:
        """In the order of `Op.walk`."""
        yield self.rows[number]
        for block in self.rows[number].blocks:
            for inner in self.order(block.number):
                yield from self.walk(inner)

    def module(self, terms: Terms) -> Module:
        top = self.build(self.top, terms)
        if top.name in Trait.MODULE.ops:
            return Module(top)
        return Module(module_holding([top]), implicit=True)

    @collector_paused()
    def build(self, number: int, terms: Terms) -> Op:
        """The op `number`, which takes no value from outside, with all that is in it."""
        ops: dict[int, Op] = {}
        things = Things(terms)
        rows = list(self.walk(number))
        for row in rows:
            ops[row.number] = things.op(row)
            for region, blocks in zip(ops[row.number].regions, row.regions, strict=True):
                region.blocks = [things.block(block) for block in blocks]
                for block in region.blocks:
                    block.region = region
        for row in rows[1:]:
            op = ops[row.number]
            op.operands, op.successors = things.operands(row), things.successors(row)
            things.blocks[row.block].append(op)
        _name(ops[number], count(), count())
        return ops[number]


class Things:
    """The blocks and values that the numbers of rows stand for."""

    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self.blocks: dict[int, Block] = {}
        self.values: dict[int, Value] = {}
        self._numbers: dict[Block, int] = {}

    def bind(self, number: int, block: Block) -> None:
        """The block's earlier number is forgotten, since the compiler may use that again."""
        if self.blocks.get(earlier := self._numbers.get(block, number)) is block:
            del self.blocks[earlier]
        self.blocks[number], self._numbers[block] = block, number

    def op(self, row: Row) -> Op:
        """A new op, with no operand and no block yet."""
        terms = self.terms
        name = terms.name(row.name)
        attributes, properties = terms.attributes(row.properties, row.attributes)
        form = form_for(name)
        op = Op(
            name,
            (),
            map(terms.type, row.types),
            attributes,
            properties=properties,
            regions=[Region() for _ in row.regions],
            location=terms.location(row.location),
            spelling=form and form[1],
        )
        self.values.update(enumerate(op.results, row.number + 1))
        return op

    def block(self, row: BlockRow) -> Block:
        block = Block(self.terms.type(each[1]) for each in row.arguments)
        self.bind(row.number, block)
        for (number, _, location), argument in zip(row.arguments, block.arguments, strict=True):
            self.values[number], argument.location = argument, self.terms.location(location)
        return block

    def operands(self, row: Row) -> tuple[Value, ...]:
        return tuple([self.values[number] for number in row.operands])

    def successors(self, row: Row) -> tuple[Block, ...]:
        return tuple([self.blocks[number] for number in row.successors])


def _defined(row: Row) -> Iterator[int]:
    yield from range(row.number + 1, row.number + 1 + len(row.types))
    for block in row.blocks:
        yield block.number
        yield from (argument[0] for argument in block.arguments)


def _name(op: Op, results: Iterator[int], arguments: Iterator[int]) -> None:
    if op.results:
        stem = f"%{next(results)}"
        for result in op.results:
            result.name = stem if len(op.results) == 1 else f"{stem}#{result.index}"
    if op.role in Trait.ISOLATED.ops:
        results, arguments = count(), count()
    for region in op.regions:
        for block in region.blocks:
            for argument in block.arguments:
                argument.name = f"%arg{next(arguments)}"
            for inner in block:
                _name(inner, results, arguments)
