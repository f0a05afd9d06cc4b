"""Reversible edits: the only way in which a module changes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from .core import Attributes, Block, Op, Region, Value
from .frozen import frozen
from .module import Module
from .traits import Trait
from .types import Type


@frozen
class Place:
    """A position in a block: before an op, or at the end."""

    block: Block
    before: Op | None

    @staticmethod
    def before_op(op: Op) -> Place:
        assert op.block is not None, "the op is not in a block"
        return Place(op.block, op)

    @staticmethod
    def after_op(op: Op) -> Place:
        assert op.block is not None, "the op is not in a block"
        return Place(op.block, op.next)


@frozen
class PlaceOp:
    """Insert an op (`old` is None), erase it (`new` is None) or move it."""

    op: Op
    old: Place | None
    new: Place | None

    def apply(self, forward: bool) -> None:
        source, target = (self.old, self.new) if forward else (self.new, self.old)
        if source is not None:
            source.block.remove(self.op)
        if target is not None:
            target.block.insert(self.op, target.before)
        if self.op.regions and (source is None or target is None):
            _set_linked(self.op.walk(), target is not None)


@frozen
class PlaceBlock:
    """Insert, erase or move a block. A place is a region and an index in it."""

    block: Block
    old: tuple[Region, int] | None
    new: tuple[Region, int] | None

    def apply(self, forward: bool) -> None:
        source, target = (self.old, self.new) if forward else (self.new, self.old)
        if source is not None:
            del source[0].blocks[source[1]]
        if target is not None:
            target[0].blocks.insert(target[1], self.block)
        self.block.region = target[0] if target else None
        _set_linked((inner for op in self.block for inner in op.walk()), target is not None)


@frozen
class SetArguments:
    """Insert, erase or move arguments of a block."""

    block: Block
    old: tuple[Value, ...]
    new: tuple[Value, ...]

    def apply(self, forward: bool) -> None:
        self.block.arguments = list(self.new if forward else self.old)
        for index, argument in enumerate(self.block.arguments):
            argument.index = index


@frozen
class SetOperands:
    """With `places`, `old` and `new` hold only the operands at those."""

    op: Op
    old: tuple[Value, ...]
    new: tuple[Value, ...]
    places: tuple[int, ...] | None = None

    def apply(self, forward: bool) -> None:
        if self.places is not None:
            self.op.swap_operands(self.places, self.new if forward else self.old)
            return
        self.op.note_change()
        self.op.unlink()
        self.op.operands = self.new if forward else self.old
        # An op that is not in a module yet, or any more, is no user.
        if self.op.top.name in Trait.MODULE.ops:
            self.op.link()


@frozen
class SetSuccessors:
    op: Op
    old: tuple[Block, ...]
    new: tuple[Block, ...]

    def apply(self, forward: bool) -> None:
        self.op.successors = self.new if forward else self.old


@frozen
class SetAttributes:
    op: Op
    old: Attributes
    new: Attributes

    def apply(self, forward: bool) -> None:
        self.op.attributes = self.new if forward else self.old
        self.op.note_change()


@frozen
class SetType:
    value: Value
    old: Type
    new: Type

    def apply(self, forward: bool) -> None:
        self.value.type = self.new if forward else self.old
        if self.value.op is not None:
            self.value.op.note_change()


@frozen
class SetName:
    value: Value
    old: str
    new: str

    def apply(self, forward: bool) -> None:
        self.value.name = self.new if forward else self.old


@frozen
class TakeNumbers:
    """Advance a function's name counter, so that undoing gives the names back."""

    module: Module
    scope: Op
    old: int
    new: int

    def apply(self, forward: bool) -> None:
        self.module.next_number[self.scope] = self.new if forward else self.old


Edit = (
    PlaceOp
    | PlaceBlock
    | SetArguments
    | SetOperands
    | SetSuccessors
    | SetAttributes
    | SetType
    | SetName
    | TakeNumbers
)


def redo(edits: Sequence[Edit]) -> None:
    for edit in edits:
        edit.apply(True)


def undo(edits: Sequence[Edit]) -> None:
    for edit in reversed(edits):
        edit.apply(False)


def _set_linked(ops: Iterable[Op], linked: bool) -> None:
    for op in ops:
        if linked:
            op.link()
        else:
            op.unlink()
