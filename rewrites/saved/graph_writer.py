"""Writes the ops, blocks and values of a run as they are at step 0, a section at a time."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import count
from operator import itemgetter
from typing import TypeGuard

from irstep.ir.attributes import Attribute
from irstep.ir.core import Attributes, Block, Op, Region, Value, by_id
from irstep.ir.dense import DenseAttr, ElementsAttr
from irstep.ir.errors import Source
from irstep.ir.location import Location
from irstep.ir.module import Module
from irstep.ir.types import Type

from .fields import Record, Table, without_empty
from .terms import attribute_json, spelling_json, type_json

Node = Op | Block | Region | Value

_ALIAS = re.compile(r"#[\w$.-]+")
_LONGEST_LINE = 240
_WEIGHTS_FROM = 1 << 16


@dataclass(frozen=True, eq=False)
class _Shared:
    """An attribute as a table's key. The checker knows an elided constant by its identity."""

    attribute: Attribute
    key: object

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Shared) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)


class GraphWriter:
    """Each section starts with `add`, and `tables` ends it."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._numbers: dict[Node, int] = {}
        self._counts: Counter[type] = Counter()
        self.type = Table[Type](type_json)
        self._attribute = Table[_Shared](self._attribute_json)
        self.weights: list[DenseAttr] = []
        """The large constants, whose literals stand apart."""
        self._dictionaries: dict[int, tuple[Attributes, dict[str, int]]] = {}
        self._aliases: dict[int, tuple[int, dict[str, str]]] = {}
        self._location = Table[tuple[str, int]](list)
        self._locations: dict[int, int] = {}
        self._excerpts = _Excerpts(module.source)

    def add(self, mentioned: list[Node]) -> None:
        """Number all that `mentioned` leads to."""
        nodes = _reachable(mentioned, self._numbers)
        # Use lists go by age, so the order of the ops keeps theirs.
        self._ops = sorted([node for node in nodes if isinstance(node, Op)], key=by_id)
        self._blocks = [node for node in nodes if isinstance(node, Block)]
        self._regions = [node for node in nodes if isinstance(node, Region)]
        values = [result for op in self._ops for result in op.results]
        values += [argument for block in self._blocks for argument in block.arguments]
        present = set(values)
        self._later = [n for n in nodes if isinstance(n, Value) and n not in present]
        for table in (self._ops, self._blocks, self._regions, values + self._later):
            if table:
                first = self._counts[type(table[0])]
                self._numbers.update(zip(table, count(first)))
                self._counts[type(table[0])] += len(table)

    def number(self, node: Node | None) -> int | None:
        return None if node is None else self._numbers[node]

    def numbers(self, nodes: Iterable[Node]) -> list[int]:
        return list(map(self._numbers.__getitem__, nodes))

    def attributes(self, entries: Attributes) -> dict[str, int]:
        """Ops share their dictionaries, so each is worked out once."""
        if id(entries) not in self._dictionaries:
            self._dictionaries[id(entries)] = (
                entries,
                {
                    name: self._attribute(
                        _Shared(a, id(a) if isinstance(a, ElementsAttr) else _key(a))
                    )
                    for name, a in entries.items()
                },
            )
        return self._dictionaries[id(entries)][1]

    def tables(self) -> Record:
        """To be asked for after the section's steps, as they add to the types and attributes."""
        offsets, counters = self._excerpts.add(self._ops), self._module.next_number
        fields: Record = {
            "ops": [self._op(op, offsets.get(op)) for op in self._ops],
            "blocks": [self._block(block) for block in self._blocks],
            "regions": [self.numbers(region.blocks) for region in self._regions],
            "later": [[self._numbers[v.owner], [self._value(v)]] for v in self._later],
            "counters": [[self._numbers[op], counters[op]] for op in self._ops if op in counters],
            "types": self.type.take(),
            "attributes": self._attribute.take(),
            "locations": self._location.take(),
        }
        return without_empty(fields)

    def whole(self) -> Record:
        """What all sections share. To be asked for last."""
        module = self._module
        top: Record = {
            "op": self._numbers[module.op],
            "implicit": module.implicit,
            "header": module.header,
            "footer": module.footer,
            "source": self._excerpts.json(),
        }
        return {
            "module": without_empty(top),
            "aliases": [aliases for _, aliases in self._aliases.values()],
        }

    def _attribute_json(self, shared: _Shared) -> list[object]:
        attribute = shared.attribute
        if not _is_weights(attribute):
            return attribute_json(attribute)
        self.weights.append(attribute)
        return ["weights", len(self.weights) - 1, type_json(attribute.type)]

    def _op(self, op: Op, offset: int | None) -> Record:
        row: Record = {"name": op.name, "results": list(map(self._value, op.results))}
        if op.operands:
            row["operands"] = self.numbers(op.operands)
        if op.attributes:
            row["attributes"] = self.attributes(op.attributes)
        if op.properties:
            row["properties"] = sorted(op.properties)
        if op.regions or op.successors:
            row |= {"regions": self.numbers(op.regions), "successors": self.numbers(op.successors)}
        if op.location is not None:
            row["location"] = self._located(op.location)
        if op.spelling is not None:
            row["spelling"] = spelling_json(op.spelling)
        if offset is not None:
            row["offset"] = offset
        return row

    def _block(self, block: Block) -> Record:
        fields: Record = {
            "label": block.label or None,
            "arguments": [self._value(argument) for argument in block.arguments],
            "ops": self.numbers(block),
        }
        return without_empty(fields)

    def _value(self, value: Value) -> list[object]:
        return [value.name, self.type(value.type), value.location and self._located(value.location)]

    def _located(self, location: Location) -> int:
        if id(location) not in self._locations:
            key = id(location.aliases) if "#" in location.text and location.aliases else 0
            table, kept = self._aliases.setdefault(key, (len(self._aliases), {}))
            _keep_used(location.text, location.aliases, kept)
            self._locations[id(location)] = self._location((location.text, table))
        return self._locations[id(location)]


def _is_weights(attribute: Attribute) -> TypeGuard[DenseAttr]:
    if not isinstance(attribute, DenseAttr) or (attribute.type.size or 0) < _WEIGHTS_FROM:
        return False
    return next(attribute.pieces(), "").startswith('"0x')


def _key(attribute: Attribute) -> str:
    """Equal attributes may be spelled differently, and are then not shared."""
    return repr(attribute_json(attribute))


def _keep_used(text: str, aliases: Mapping[str, str], kept: dict[str, str]) -> None:
    wanted = _ALIAS.findall(text)
    for name in wanted:
        if name in aliases and name not in kept:
            kept[name] = aliases[name]
            wanted += _ALIAS.findall(kept[name])


def _reachable(roots: list[Node], known: Mapping[Node, int]) -> dict[Node, None]:
    """What holds a node comes with it, as a later step may have taken the node out of that."""
    found: dict[Node, None] = {}
    for node in roots:
        if node in known or node in found:
            continue
        found[node] = None
        above: Node | None
        if isinstance(node, Value):
            above = node.owner
        elif isinstance(node, Op):
            roots += node.operands + node.regions + node.successors
            above = node.block
        elif isinstance(node, Block):
            roots += node
            above = node.region
        else:
            roots += node.blocks
            above = node.op
        if above is not None and above not in found:
            roots.append(above)
    return found


class _Excerpts:
    """The start of each line on which an op was read."""

    def __init__(self, source: Source | None) -> None:
        self._source = source
        self._lines: list[str] = []
        self._numbers: list[int] = []
        self._end = 0

    def add(self, ops: Iterable[Op]) -> dict[Op, int]:
        """Gives each op's offset into the lines."""
        source, offsets = self._source, dict[Op, int]()
        if source is None:
            return offsets
        text, last, here = source.text, -1, 0
        read = [(op.offset, op) for op in ops if op.offset is not None]
        for offset, op in sorted(read, key=itemgetter(0)):
            number, column = source.position(offset)
            if (start := offset - column + 1) != last:
                self._lines.append(text[start : start + _LONGEST_LINE].partition("\n")[0])
                self._numbers.append(number)
                last, here, self._end = start, self._end, self._end + len(self._lines[-1]) + 1
            offsets[op] = here + min(column - 1, len(self._lines[-1]))
        return offsets

    def json(self) -> Record | None:
        if self._source is None:
            return None
        return {"name": self._source.name, "lines": self._lines, "numbers": self._numbers}
