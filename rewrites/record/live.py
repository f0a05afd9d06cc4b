"""Edits a timeline's module to agree with the compiler's, by the identities of its ops."""

from __future__ import annotations

from collections.abc import Iterator

from irstep.ir.core import Op, Region
from irstep.ir.editor import Editor
from irstep.ir.edits import Place
from irstep.ir.module import Module
from irstep.ir.traits import Trait
from irstep.rewrites.replay.ordering import arrange

from .events import BlockRow, Row
from .state import State, Things
from .terms import Terms


class Live:
    """`ops` keeps an op after it is erased. `shown` holds the rows that the module agrees with."""

    def __init__(self, module: Module, state: State, terms: Terms) -> None:
        self.module, self.state = module, state
        self.ops: dict[int, Op] = {}
        self._earlier: dict[int, list[tuple[int, Op]]] = {}
        self.shown: dict[int, Row] = {}
        self._things = Things(terms)
        is_wrapped = terms.name(state.rows[state.top].name) not in Trait.MODULE.ops
        self.bind(state.top, next(module.op.children()) if is_wrapped else module.op)

    def bind(self, number: int, root: Op) -> None:
        """`root` has been made equal to the op `number`, which holds all that is pending."""
        things = self._things
        for row, op in zip(self.state.walk(number), root.walk(), strict=True):
            self._set(row.number, op)
            things.values.update(enumerate(op.results, row.number + 1))
            blocks = (block for region in op.regions for block in region.blocks)
            for (each, arguments), block in zip(row.blocks, blocks, strict=True):
                things.bind(each, block)
                numbers = (argument[0] for argument in arguments)
                things.values.update(zip(numbers, block.arguments, strict=True))
        self._settle()

    def op_after(self, number: int, changes: int) -> Op | None:
        """A diff may pair a number's op with another, so which op it is depends on when."""
        earlier = (op for until, op in self._earlier.get(number, ()) if changes < until)
        return next(earlier, None) or self.ops.get(number)

    def _set(self, number: int, op: Op) -> None:
        if self.ops.setdefault(number, op) is not op:
            self._earlier.setdefault(number, []).append((self.state.applied, self.ops[number]))
            self.ops[number] = op

    def only_moves_constants(self) -> bool:
        """Whether all that is pending is where ops stand that take nothing and hold nothing."""
        rows, blocks = self.state.rows, set[int]()
        for number in self.state.pending:
            old, new = self.shown.get(number), rows.get(number)
            if old is not None and new is not None and old._replace(previous=new.previous) == new:
                blocks.add(new.block)
            elif old or new:
                return False
        return all(
            [op for op in self._things.blocks[block] if not _is_constant(op)]
            == [
                op
                for op in map(self.ops.__getitem__, self.state.order(block))
                if not _is_constant(op)
            ]
            for block in blocks
        )

    def scope(self) -> int:
        """The one function that holds all that is pending; else the top op."""
        state = self.state
        homes = {self._function(number) for number in state.pending if number in state.rows}
        home = homes.pop() if len(homes) == 1 else state.top
        before, after = self.shown.get(home), state.rows[home]
        old = {self.ops[number].function for number in state.pending if number in self.shown}
        return home if before and before[:4] == after[:4] and old <= {self.ops[home]} else state.top

    def _function(self, number: int) -> int:
        state, name = self.state, self._things.terms.name
        while number != state.top and name(state.rows[number].name) not in Trait.FUNCTION.ops:
            number = state.owners[state.rows[number].block]
        return number

    def patch(self, editor: Editor) -> None:
        """Make the edits that are pending. The state has to be whole."""
        state, things = self.state, self._things
        rows = [state.rows[number] for number in state.pending if number in state.rows]
        gone = {self.ops[n]: None for n in state.pending if n in self.shown and n not in state.rows}
        for row in rows:
            if row.number not in self.shown:
                self._set(row.number, things.op(row))
        spare = []
        for row in self._in_order(rows):
            op = self.ops[row.number]
            if row.block and op.block is not things.blocks[row.block]:
                self._place(editor, op, row)
            for region, blocks in zip(op.regions, row.regions, strict=True):
                spare += [(block, region) for block in region.blocks]
                self._fill(editor, region, blocks)
        wanted = {things.blocks[block.number] for row in rows for block in row.blocks}
        for row in rows:
            self._edit(editor, self.ops[row.number], row)
        for op in sorted(gone, key=lambda op: op.place, reverse=True):
            if op.parent not in gone:
                editor.erase(op)
        for block, region in spare:
            if block not in wanted and block.region is region:
                editor.erase_block(block)
        misplaced = (r for r in rows if self.ops[r.number].previous is not self.ops.get(r.previous))
        for number in dict.fromkeys(row.block for row in misplaced if row.block):
            if state.has_order(number):
                arrange(editor, things.blocks[number], [self.ops[n] for n in state.order(number)])
        self._settle()

    def _settle(self) -> None:
        for number in self.state.pending:
            if number in self.state.rows:
                self.shown[number] = self.state.rows[number]
            else:
                self.shown.pop(number, None)
        self.state.pending.clear()

    def _in_order(self, rows: list[Row]) -> Iterator[Row]:
        """Each after the op around it and the op before it."""
        waiting = {row.number: row for row in rows}
        for first in rows:
            stack = [waiting.pop(first.number)] if first.number in waiting else []
            while stack:
                needed = (self.state.owners.get(stack[-1].block, 0), stack[-1].previous)
                number = next((each for each in needed if each in waiting), None)
                if number is None:
                    yield stack.pop()
                else:
                    stack.append(waiting.pop(number))

    def _place(self, editor: Editor, op: Op, row: Row) -> None:
        block, previous = self._things.blocks[row.block], self.ops.get(row.previous)
        is_there = previous is not None and previous.block is block
        place = Place.after_op(previous) if previous and is_there else Place(block, block.first)
        if op.block is None:
            editor.insert(op, place)
        else:
            editor.move(op, place)

    def _fill(self, editor: Editor, region: Region, rows: tuple[BlockRow, ...]) -> None:
        things = self._things
        for index, row in enumerate(rows):
            block = things.blocks.get(row.number)
            if block is None or block.parent is None or block.parent.top is not self.module.op:
                editor.insert_block(things.block(row), region, index)
                continue
            if region.blocks[index : index + 1] != [block]:
                editor.move_block(block, region, index)
            for number, type_, _ in row.arguments:
                value = things.values.get(number)
                if value is None or block.arguments[value.index : value.index + 1] != [value]:
                    end = len(block.arguments)
                    things.values[number] = editor.insert_argument(
                        block, end, things.terms.type(type_)
                    )
                elif value.type != things.terms.type(type_):
                    editor.set_type(value, things.terms.type(type_))
            arguments = [things.values[argument[0]] for argument in row.arguments]
            if arguments != block.arguments:
                editor.set_arguments(block, arguments)

    def _edit(self, editor: Editor, op: Op, row: Row) -> None:
        things, old = self._things, self.shown.get(row.number)
        if (operands := things.operands(row)) != op.operands:
            editor.set_operands(op, operands)
        if (successors := things.successors(row)) != op.successors:
            editor.set_successors(op, successors)
        for result, type_ in zip(op.results, map(things.terms.type, row.types), strict=True):
            if result.type != type_:
                editor.set_type(result, type_)
        if old is not None and (old.properties, old.attributes) != (row.properties, row.attributes):
            attributes, properties = things.terms.attributes(row.properties, row.attributes)
            # This does not show until the attribute is there, so it needs no undoing.
            op.properties |= properties - op.attributes.keys()
            for name in sorted({*op.attributes, *attributes}):
                if op.attributes.get(name) != attributes.get(name):
                    editor.set_attribute(op, name, attributes.get(name))


def _is_constant(op: Op) -> bool:
    return op.name in Trait.STORED.ops or op.name in Trait.ABSENT.ops
