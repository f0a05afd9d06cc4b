"""Makes edits to a module, and keeps them with a summary of what they changed."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from .attributes import Attribute
from .core import Block, Op, Region, Value, defined_values
from .edits import (
    Edit,
    Place,
    PlaceBlock,
    PlaceOp,
    SetArguments,
    SetAttributes,
    SetName,
    SetOperands,
    SetSuccessors,
    SetType,
    TakeNumbers,
    undo,
)
from .frozen import frozen
from .module import Module
from .traits import Trait
from .types import Type

_RETURNS = Trait.RETURN.ops
_NUMBERED = re.compile(r"%(\d{1,18})(?:#\d+)?")


@frozen
class Change:
    """Edits and their net effect. `added` and `removed` include the ops nested in them;
    `modified` ops are there before and after, with other operands, attributes, types or place.
    """

    edits: tuple[Edit, ...]
    added: tuple[Op, ...]
    removed: tuple[Op, ...]
    modified: tuple[Op, ...]

    def rewired(self) -> set[Op]:
        """The modified ops that only took other operands of the same static types, where no rule
        for types or costs reads those operands' values, as it may read axes and scalars."""
        found: set[Op] = set()
        others = []
        for edit in self.edits:
            if isinstance(edit, PlaceOp):
                others.append(edit.op)
            elif isinstance(edit, SetOperands):
                if edit.places and _swaps_data(edit):
                    found.add(edit.op)
                else:
                    others.append(edit.op)
            elif not isinstance(edit, TakeNumbers):
                return set()
        return found.difference(others)


def _swaps_data(edit: SetOperands) -> bool:
    type_ = edit.old[0].type
    for value in edit.old + edit.new:
        if value.type is not type_ and value.type != type_:
            return False
    return bool(type_.static_shape and type_.is_float) or edit.op.role in _RETURNS


class Editor:
    """Each method changes the module at once. `finish` hands over the change; `rollback`
    takes it back."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self._edits: list[Edit] = []
        self._added: dict[Op, None] = {}
        self._removed: dict[Op, None] = {}
        self._modified: dict[Op, None] = {}

    def insert(self, op: Op, place: Place) -> Op:
        """Insert a detached op. Its values that have no name yet get a new one."""
        self._do(PlaceOp(op, None, place))
        self._name_values(op)
        self._note_added(op.walk() if op.regions else (op,))
        return op

    def erase(self, op: Op) -> None:
        self._scope_of(op.parent)
        self._do(PlaceOp(op, Place.after_op(op), None))
        self._note_removed(op.walk() if op.regions else (op,))

    def move(self, op: Op, place: Place) -> None:
        if place.before is not op:
            self._scope_of(op.parent)
            self._do(PlaceOp(op, Place.after_op(op), place), op)

    def set_operands(self, op: Op, operands: Iterable[Value]) -> None:
        self._do(SetOperands(op, op.operands, tuple(operands)), op)

    def replace_uses(self, old: Value, new: Value, spare: Iterable[Op] = ()) -> None:
        """Make every user of `old`, other than those in `spare`, use `new`."""
        spared = set(spare)
        for user in old.users:
            if user not in spared and new is not old:
                places = tuple(old.places_in(user))
                count = len(places)
                self._do(SetOperands(user, (old,) * count, (new,) * count, places), user)

    def set_successors(self, op: Op, successors: Iterable[Block]) -> None:
        self._do(SetSuccessors(op, op.successors, tuple(successors)), op)

    def set_attribute(self, op: Op, name: str, attribute: Attribute | None) -> None:
        """Set an attribute; None removes it."""
        merged = {**op.attributes, name: attribute}
        new = {key: value for key, value in merged.items() if value is not None}
        self._do(SetAttributes(op, op.attributes, new), op)

    def set_type(self, value: Value, type_: Type) -> None:
        owner = value.owner if isinstance(value.owner, Op) else value.owner.parent
        self._do(SetType(value, value.type, type_), owner, *value.users)

    def rename(self, op: Op, values: Sequence[Value]) -> None:
        """Give new names to `values`, which `op` defines, as where a move makes two names meet."""
        self._name_values(op)
        old = [value.name for value in values]
        for value in values:
            value.name = ""
        self._name_values(op)
        for value, name in zip(values, old, strict=True):
            self._do(SetName(value, name, value.name), op)

    def insert_block(self, block: Block, region: Region, index: int) -> None:
        self._do(PlaceBlock(block, None, (region, index)), region.op)
        if region.op is not None:
            self._name_values(region.op)
        self._note_added(inner for op in block for inner in op.walk())

    def erase_block(self, block: Block) -> None:
        self._scope_of(block.parent)
        self._do(PlaceBlock(block, _place_of(block), None), block.parent)
        self._note_removed(inner for op in block for inner in op.walk())

    def move_block(self, block: Block, region: Region, index: int) -> None:
        self._scope_of(block.parent)
        self._do(PlaceBlock(block, _place_of(block), (region, index)), block.parent, region.op)

    def set_arguments(self, block: Block, arguments: Sequence[Value]) -> None:
        """Erase or reorder a block's arguments."""
        self._scope_of(block.parent)
        self._do(SetArguments(block, tuple(block.arguments), tuple(arguments)), block.parent)

    def insert_argument(self, block: Block, index: int, type_: Type) -> Value:
        argument = Value(type_, block, index)
        self.set_arguments(block, [*block.arguments[:index], argument, *block.arguments[index:]])
        if block.parent is not None:
            self._name_values(block.parent)
        return argument

    def perform(self, edit: Edit) -> None:
        """Make an edit that was recorded. Of its effect, only what it adds or removes is noted."""
        self._do(edit)
        if isinstance(edit, PlaceOp | PlaceBlock) and not (edit.old and edit.new):
            ops = [edit.op] if isinstance(edit, PlaceOp) else edit.block
            note = self._note_added if edit.new else self._note_removed
            note(inner for op in ops for inner in op.walk())

    def released(self) -> list[Value]:
        """The values that have lost a user so far."""
        values: list[Value] = []
        for op in self._removed:
            values += op.operands
        for edit in self._edits:
            if isinstance(edit, SetOperands):
                values += edit.old
        return values

    @property
    def has_edits(self) -> bool:
        return bool(self._edits)

    def finish(self) -> Change:
        added, removed = self._added, self._removed
        modified = [
            op for op in self._modified if op.block and op not in added and op not in removed
        ]
        return Change(tuple(self._edits), tuple(added), tuple(removed), tuple(modified))

    def rollback(self) -> None:
        undo(self._edits)
        for record in (self._edits, self._added, self._removed, self._modified):
            record.clear()

    def _do(self, edit: Edit, *modified: Op | None) -> None:
        edit.apply(True)
        self._edits.append(edit)
        for op in modified:
            if op is not None:
                self._modified[op] = None

    def _note_added(self, ops: Iterable[Op]) -> None:
        for op in ops:
            if op in self._removed:
                del self._removed[op]
                self._modified[op] = None
            else:
                self._added[op] = None

    def _note_removed(self, ops: Iterable[Op]) -> None:
        for op in ops:
            if op in self._added:
                del self._added[op]
            else:
                self._removed[op] = None

    def _scope_of(self, op: Op | None) -> Op:
        """The op whose counter names the values at `op`. The counter starts before any value
        leaves, or a name could be given again, and be there twice after going back."""
        scope = (op.function if op else None) or self.module.op
        if scope not in self.module.next_number:
            self.module.next_number[scope] = _first_free(defined_values(scope))
        return scope

    def _name_values(self, op: Op) -> None:
        scope = self._scope_of(op)
        values = list(defined_values(op)) if op.regions else op.results
        first = self.module.next_number[scope]
        number = _first_free(values, first)
        for value in values:
            if not value.name:
                if isinstance(value.owner, Op) and len(value.owner.results) > 1:
                    for result in value.owner.results:
                        result.name = f"%{number}#{result.index}"
                else:
                    value.name = f"%{number}"
                number += 1
        if number != first:
            self._do(TakeNumbers(self.module, scope, first, number))


def _first_free(values: Iterable[Value], free: int = 0) -> int:
    for value in values:
        if value.name and (found := _NUMBERED.fullmatch(value.name)):
            free = max(free, int(found.group(1)) + 1)
    return free


def _place_of(block: Block) -> tuple[Region, int]:
    assert block.region is not None, "the block is not in a region"
    return block.region, block.region.blocks.index(block)
