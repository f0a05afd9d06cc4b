"""Finds an op's equals in its block, in a table of the ops by their structure."""

from __future__ import annotations

from bisect import insort
from collections.abc import Hashable
from operator import attrgetter

from irstep.ir.attributes import Attribute, FloatAttr
from irstep.ir.core import Attributes, Block, Op
from irstep.ir.dense import DenseAttr

_SMALL = 4096
_by_order, _type = attrgetter("_order"), attrgetter("type")


def earlier_twin(op: Op) -> Op | None:
    """The first op of the block with the same name, operands, attributes and result types, if
    that is not `op` itself."""
    if (block := op.block) is None or not op.results:
        return None
    for value in op.operands:
        if value.user_count == 1:
            return None
    if not isinstance(table := block.watcher, _Table):
        table = block.watcher = _Table(block)
    for other in table.like(op):
        if other is op:
            break
        if not other.opaque and (other.operands, other.attributes) == (op.operands, op.attributes):
            return other
    return None


class _Table:
    """Each row is in the order of the block, so an answer does not depend on earlier edits."""

    def __init__(self, block: Block) -> None:
        self.changed = dict.fromkeys(block)
        self._block = block
        self._rows: dict[Hashable, list[Op]] = {}
        self._homes: dict[Op, tuple[Hashable, list[Op]]] = {}
        self._contents: dict[int, tuple[Hashable, Attributes]] = {}
        """By the identity of the attributes, which ops share and the entry keeps alive."""

    def like(self, op: Op) -> list[Op]:
        changed, self.changed = self.changed, {}
        for each in changed:
            if each in self._homes:
                key, row = self._homes.pop(each)
                row.remove(each)
                if not row:
                    del self._rows[key]
        for each in changed:
            if each.block is self._block and each.results:
                key = self._key(each)
                row = self._rows.setdefault(key, [])
                insort(row, each, key=_by_order)
                self._homes[each] = key, row
        return self._homes[op][1]

    def _key(self, op: Op) -> Hashable:
        if id(op.attributes) not in self._contents:
            content = frozenset((name, _content(value)) for name, value in op.attributes.items())
            self._contents[id(op.attributes)] = content, op.attributes
        operands = None if op.is_wide else op.operands
        return op.name, operands, self._contents[id(op.attributes)][0], *map(_type, op.results)


def _content(attribute: Attribute) -> Hashable:
    """A large constant is read only to be compared with one of its type. As numbers 0.0 and -0.0
    are equal; as text they are not."""
    if isinstance(attribute, DenseAttr):
        return attribute.digest if (attribute.type.size or 0) <= _SMALL else None
    return str(attribute) if isinstance(attribute, FloatAttr) else attribute
