"""Writes every op, block and value that a run ever has, as they are at step 0."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from irstep.ir.attributes import Attribute
from irstep.ir.core import Attributes, Block, Op, Region, Value, by_id
from irstep.ir.dense import ElementsAttr
from irstep.ir.errors import Source
from irstep.ir.location import Location
from irstep.ir.module import Module
from irstep.ir.types import Type

from .fields import Record, Table, without_empty
from .terms import attribute_json, spelling_json, type_json

Node = Op | Block | Region | Value

_ALIAS = re.compile(r"#[\w$.-]+")
_LONGEST_LINE = 240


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
    """`mentioned` are the parts that steps refer to; most are not in the module at step 0."""

    def __init__(self, module: Module, mentioned: Iterable[Node]) -> None:
        self._module = module
        nodes = _reachable([module.op, *mentioned])
        # Use lists go by age, so the order of the ops keeps theirs.
        self._ops = sorted((node for node in nodes if isinstance(node, Op)), key=by_id)
        self._blocks = [node for node in nodes if isinstance(node, Block)]
        self._regions = [node for node in nodes if isinstance(node, Region)]
        self._later: dict[Block, list[Value]] = {block: [] for block in self._blocks}
        present = {argument for block in self._blocks for argument in block.arguments}
        for node in nodes:
            if isinstance(node, Value) and isinstance(node.owner, Block) and node not in present:
                self._later[node.owner].append(node)
        values = [result for op in self._ops for result in op.results]
        values += [v for block in self._blocks for v in (*block.arguments, *self._later[block])]
        tables: tuple[Iterable[Node], ...] = (self._ops, self._blocks, self._regions, values)
        self._numbers = {node: index for table in tables for index, node in enumerate(table)}
        self.type = Table[Type](type_json)
        self._attribute = Table[_Shared](lambda shared: attribute_json(shared.attribute))
        self._aliases: dict[int, tuple[int, dict[str, str]]] = {}
        self._location = Table[tuple[str, int]](list)

    def number(self, node: Node | None) -> int | None:
        return None if node is None else self._numbers[node]

    def numbers(self, nodes: Iterable[Node]) -> list[int]:
        return [self._numbers[node] for node in nodes]

    def attributes(self, entries: Attributes) -> dict[str, int]:
        return {
            name: self._attribute(_Shared(a, id(a) if isinstance(a, ElementsAttr) else _key(a)))
            for name, a in entries.items()
        }

    def json(self) -> Record:
        """To be asked for last, as the steps add to the types and attributes."""
        module = self._module
        source, offsets = _excerpts(module.source, self._ops)
        ops = [self._op(op, offsets.get(op)) for op in self._ops]
        blocks = [self._block(block) for block in self._blocks]
        counters = [pair for pair in module.next_number.items() if pair[0] in self._numbers]
        top: Record = {
            "op": self._numbers[module.op],
            "implicit": module.implicit,
            "header": module.header,
            "footer": module.footer,
            "source": source,
            "counters": sorted([self._numbers[scope], number] for scope, number in counters),
        }
        return {
            "module": without_empty(top),
            "types": self.type.rows,
            "attributes": self._attribute.rows,
            "aliases": [aliases for _, aliases in self._aliases.values()],
            "locations": self._location.rows,
            "ops": ops,
            "blocks": blocks,
            "regions": [self.numbers(region.blocks) for region in self._regions],
        }

    def _op(self, op: Op, offset: int | None) -> Record:
        fields: Record = {
            "name": op.name,
            "results": [self._value(result) for result in op.results],
            "operands": self.numbers(op.operands),
            "attributes": self.attributes(op.attributes) or None,
            "properties": sorted(op.properties),
            "regions": self.numbers(op.regions),
            "successors": self.numbers(op.successors),
            "location": self._located(op.location),
            "spelling": spelling_json(op.spelling),
            "offset": offset,
        }
        return without_empty(fields)

    def _block(self, block: Block) -> Record:
        fields: Record = {
            "label": block.label or None,
            "arguments": [self._value(argument) for argument in block.arguments],
            "later": [self._value(argument) for argument in self._later[block]],
            "ops": self.numbers(block),
        }
        return without_empty(fields)

    def _value(self, value: Value) -> list[object]:
        return [value.name, self.type(value.type), self._located(value.location)]

    def _located(self, location: Location | None) -> int | None:
        if location is None:
            return None
        key = id(location.aliases) if "#" in location.text and location.aliases else 0
        table, kept = self._aliases.setdefault(key, (len(self._aliases), {}))
        _keep_used(location.text, location.aliases, kept)
        return self._location((location.text, table))


def _key(attribute: Attribute) -> str:
    """Equal attributes may be spelled differently, and are then not shared."""
    return repr(attribute_json(attribute))


def _keep_used(text: str, aliases: Mapping[str, str], kept: dict[str, str]) -> None:
    wanted = _ALIAS.findall(text)
    for name in wanted:
        if name in aliases and name not in kept:
            kept[name] = aliases[name]
            wanted += _ALIAS.findall(kept[name])


def _reachable(roots: list[Node]) -> dict[Node, None]:
    found: dict[Node, None] = {}
    for node in roots:
        if node in found:
            continue
        found[node] = None
        if isinstance(node, Op):
            roots += (*node.operands, *node.regions, *node.successors)
        elif isinstance(node, Value):
            roots.append(node.owner)
        else:
            roots += node if isinstance(node, Block) else node.blocks
    return found


def _excerpts(source: Source | None, ops: Iterable[Op]) -> tuple[Record | None, dict[Op, int]]:
    """The start of each line on which an op was read, and each op's offset into those."""
    if source is None:
        return None, {}
    lines: list[str] = []
    numbers: list[int] = []
    offsets: dict[Op, int] = {}
    last, here, end = -1, 0, 0
    read = ((op.offset, op) for op in ops if op.offset is not None)
    for offset, op in sorted(read, key=lambda pair: pair[0]):
        number, column = source.position(offset)
        if (start := offset - column + 1) != last:
            lines.append(source.text[start : start + _LONGEST_LINE].partition("\n")[0])
            numbers.append(number)
            last, here, end = start, end, end + len(lines[-1]) + 1
        offsets[op] = here + min(column - 1, len(lines[-1]))
    return {"name": source.name, "lines": lines, "numbers": numbers}, offsets
