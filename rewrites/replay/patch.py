"""Applies the pieces of a diff to its old side, which becomes the new. That one is only read."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import reduce

from irstep.ir.core import Block, Op, Region, Value, captured_values
from irstep.ir.diff.matching import ends_block, is_constant
from irstep.ir.diff.structure import Changed, Diff
from irstep.ir.editor import Editor
from irstep.ir.edits import Place

from .dumps.adoption import Adopter
from .ordering import graph_blocks, hoist_producers, late_producers
from .pieces import Piece, PieceKind, twin_operands


class Patch:
    """`ops`, `blocks` and `values` give the live counterpart of each new one, once it has one."""

    def __init__(self, diff: Diff, new: Op, adopter: Adopter) -> None:
        self.ops = dict(diff.matching.ops)
        self.blocks = dict(diff.matching.blocks)
        self.values = dict(diff.matching.values)
        self._adopter = adopter
        self._doomed = set(diff.removed)
        self._numbers = {op: number for number, op in enumerate(new.walk())}
        self._new_ops = list(self._numbers)
        self._placed: dict[Block, list[int]] = {}
        self._touched: list[Op] = []
        self._new_graphs = graph_blocks(new)
        self._graphs = graph_blocks(self.ops[new])
        self._graphs |= {live for block, live in self.blocks.items() if block in self._new_graphs}

    def apply(self, editor: Editor, piece: Piece) -> list[Op]:
        """Make the piece's edits; give the live ops that they may have made invalid."""
        self._touched = []
        if piece.kind is PieceKind.LABELS:
            for change in piece.changed:
                self._set_attributes(editor, change)
        elif piece.kind is PieceKind.CONSTANTS:
            self._settle_constants(editor, piece)
        elif piece.kind in (PieceKind.NEW_SYMBOL, PieceKind.OLD_SYMBOL):
            for op in piece.removed:
                editor.erase(op)
            for op in piece.added:
                self.ops[op] = self._adopter.copy(op)
                self._place(editor, op)
        else:
            self._rewrite(editor, piece)
        live = [op for op in dict.fromkeys(self._touched) if op.block is not None]
        hoisted = hoist_producers(editor, live, self._graphs, 2 * len(self._numbers))
        return live + [inner for op in dict.fromkeys(hoisted) for inner in op.walk()]

    def is_early(self, op: Op) -> bool:
        """Whether the live `op` still comes before an op whose result it takes."""
        return any(producer.block not in self._graphs for producer, _ in late_producers(op))

    def disorder(self) -> Iterator[tuple[Block, list[Op]]]:
        """Once all pieces are applied: each live block that is out of order, with the right one."""
        for new, live in self._paired_blocks():
            wanted = [self.ops[op] for op in new]
            if wanted != list(live):
                yield live, wanted

    def order_blocks(self, editor: Editor) -> None:
        for new, live in self._paired_blocks():
            if new.region and live.region and len(live.region.blocks) > 1:
                index = new.region.blocks.index(new)
                if live.region.blocks[index] is not live:
                    editor.move_block(live, live.region, index)

    def _paired_blocks(self) -> Iterator[tuple[Block, Block]]:
        blocks = (block for op in self._numbers for region in op.regions for block in region.blocks)
        return ((block, self.blocks[block]) for block in blocks if block in self.blocks)

    def _rewrite(self, editor: Editor, piece: Piece) -> None:
        old = [*piece.removed, *(change.old for change in piece.changed)]
        released = [value.op for op in old for value in op.operands]
        for op in piece.added:
            self._make(op)
        spare = [b for c in piece.changed if c.blocks for b in self._reshape(editor, c)]
        moved = [change.new for change in piece.changed if change.moved]
        for op in sorted([*piece.added, *moved], key=self._numbers.__getitem__):
            live = self.ops[op]
            if live.block is None:
                live.operands = self._live(editor, op.operands)
                live.successors = tuple(self.blocks[block] for block in op.successors)
            self._place(editor, op)
        for change in piece.changed:
            self._edit(editor, change)
        leaving = set(piece.removed)
        for value, new in piece.replaced:
            self._touched += value.users
            (equal,) = self._live(editor, [new])
            editor.replace_uses(value, equal, spare=[op for op in value.users if op in leaving])
        for op in reversed(piece.removed):
            if op.parent not in leaving:
                editor.erase(op)
            self._touched += [user for result in op.results for user in result.users]
        for block in spare:
            editor.erase_block(block)
        self._erase_unused(editor, released)

    def _settle_constants(self, editor: Editor, piece: Piece) -> None:
        moved = (change.new for change in piece.changed if change.moved)
        self._live(editor, [op.result for op in (*piece.added, *moved)])
        for change in piece.changed:
            operands = list(change.old.operands)
            for index in twin_operands(change):
                (operands[index],) = self._live(editor, [change.new.operands[index]])
            self._set_operands(editor, change.old, tuple(operands))
        self._erase_unused(editor, piece.removed)

    def _erase_unused(self, editor: Editor, candidates: Sequence[Op | None]) -> None:
        for op in candidates:
            is_due = op is not None and op in self._doomed and is_constant(op)
            if op and is_due and op.block and op.parent in self.ops and not op.result.user_count:
                editor.erase(op)

    def _live(self, editor: Editor, values: Sequence[Value]) -> tuple[Value, ...]:
        """The live counterparts of new values. A constant is put in its place if it is not yet."""
        for op in (value.op for value in values):
            if op is not None and op.block in self.blocks and is_constant(op):
                if op not in self.ops:
                    self._make(op)
                home = self.blocks[op.block]
                if self.ops[op].block is not home:
                    self._place(editor, op)
        return tuple(self.values[value] for value in values)

    def _make(self, op: Op) -> None:
        """A detached copy of `op` with empty blocks and no operands."""
        regions = [Region([self._make_block(b) for b in region.blocks]) for region in op.regions]
        made = self.ops[op] = Op(
            op.name,
            (),
            [result.type for result in op.results],
            op.attributes,
            properties=op.properties,
            regions=regions,
            location=self._adopter.location(op.location),
            spelling=op.spelling,
        )
        self._adopter.keep_blobs(op)
        self.values.update(zip(op.results, made.results, strict=True))

    def _make_block(self, block: Block) -> Block:
        made = self.blocks[block] = Block([argument.type for argument in block.arguments])
        if block in self._new_graphs:
            self._graphs.add(made)
        for argument, copy in zip(block.arguments, made.arguments, strict=True):
            self.values[argument] = copy
            copy.location = self._adopter.location(argument.location)
            # An op that is kept as text has its arguments' names in that text.
            if block.parent is not None and block.parent.opaque:
                copy.name = argument.name
        return made

    def _place(self, editor: Editor, op: Op) -> None:
        """Put the counterpart of `op` after its producers, and after that of the nearest op
        before it that is in place."""
        assert op.block is not None
        live, block = self.ops[op], self.blocks[op.block]
        if live.block is block:
            return
        if op.block not in self._placed:
            there = (o for o in op.block if o in self.ops and self.ops[o].block is block)
            self._placed[op.block] = [self._numbers[other] for other in there]
        placed = self._placed[op.block]
        index = bisect_left(placed, self._numbers[op])
        earlier = [self.ops[self._new_ops[placed[index - 1]]]] if index else []
        for value in captured_values(op):
            producer = self.values[value].op if value in self.values else None
            earlier += [producer] if producer is not None and producer.block is block else []
        place = Place(block, None if ends_block(op) else block.first)
        if earlier and not ends_block(op):
            place = Place.after_op(reduce(lambda a, b: b if a.is_before(b) else a, earlier))
        placed.insert(index, self._numbers[op])
        self._touched.append(live)
        if live.block is None:
            editor.insert(live, place)
        else:
            self._touched += [user for result in live.results for user in result.users]
            self._touched += live.walk()
            editor.move(live, place)

    def _reshape(self, editor: Editor, change: Changed) -> Iterator[Block]:
        """Give an op its new blocks and arguments; yield the blocks that are to go."""
        for live, new in zip(change.old.regions, change.new.regions, strict=True):
            yield from [block for block in live.blocks if block not in self.blocks]
            for block in new.blocks:
                if block not in self.blocks:
                    editor.insert_block(self._make_block(block), live, len(live.blocks))
                    continue
                home = self.blocks[block]
                for argument in block.arguments:
                    if argument not in self.values:
                        end = len(home.arguments)
                        self.values[argument] = editor.insert_argument(home, end, argument.type)
                    self._set_type(editor, self.values[argument], argument)
                wanted = [self.values[argument] for argument in block.arguments]
                if wanted != home.arguments:
                    editor.set_arguments(home, wanted)

    def _edit(self, editor: Editor, change: Changed) -> None:
        live, new = change.old, change.new
        self._touched.append(live)
        self._set_operands(editor, live, self._live(editor, new.operands))
        successors = tuple(self.blocks[block] for block in new.successors)
        if successors != live.successors:
            editor.set_successors(live, successors)
        self._set_attributes(editor, change)
        for result, wanted in zip(live.results, new.results, strict=True):
            self._set_type(editor, result, wanted)

    def _set_operands(self, editor: Editor, op: Op, operands: tuple[Value, ...]) -> None:
        if operands != op.operands:
            editor.set_operands(op, operands)
            self._touched.append(op)

    def _set_type(self, editor: Editor, value: Value, wanted: Value) -> None:
        if value.type != wanted.type:
            editor.set_type(value, wanted.type)
            self._touched += value.users

    def _set_attributes(self, editor: Editor, change: Changed) -> None:
        live, new = change.old, change.new
        # Neither of these shows until the attribute is there, so neither needs undoing.
        live.properties |= new.properties - live.attributes.keys()
        self._adopter.keep_blobs(new)
        for name in change.attributes:
            editor.set_attribute(live, name, new.attributes.get(name))
