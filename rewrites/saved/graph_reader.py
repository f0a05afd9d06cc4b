"""Builds a saved run's ops, blocks and values, as they are at step 0."""

from __future__ import annotations

import sys

from irstep.ir.attributes import Attribute
from irstep.ir.core import Attributes, Block, Op, Region, Value
from irstep.ir.dense import DenseAttr
from irstep.ir.dialects import has
from irstep.ir.errors import Source
from irstep.ir.location import Location
from irstep.ir.module import Module
from irstep.ir.syntax.extent import MAX_NESTING
from irstep.ir.traits import Trait
from irstep.ir.types import Type
from irstep.ir.wellformed import check_structure

from .fields import DamageError, Record, count, each, items, lookup, optional, record, text, words
from .terms import read_attribute, read_spelling, read_type

_FRAMES_PER_LEVEL = 25


class GraphReader:
    """`op`, `block`, `region`, `value` and `type` each read a reference."""

    def __init__(self, data: Record) -> None:
        sys.setrecursionlimit(max(sys.getrecursionlimit(), MAX_NESTING * _FRAMES_PER_LEVEL))
        self._types: list[Type] = []
        self._attributes: list[Attribute] = []
        self._locations: list[Location] = []
        self._values: list[Value] = []
        self._ops: list[Op] = []
        self._blocks: list[Block] = []
        self._regions: list[Region] = []
        self.type, self.value = lookup(self._types, "types"), lookup(self._values, "values")
        self.op, self.block = lookup(self._ops, "ops"), lookup(self._blocks, "blocks")
        self.region = lookup(self._regions, "regions")
        self._attribute = lookup(self._attributes, "attributes")
        self._location = lookup(self._locations, "locations")
        self._aliases = lookup(each(_read_aliases, data.get("aliases")), "alias tables")
        self._weights = lookup(each(text, data.get("weights")), "weights")
        top = record(data.get("module"))
        self._source, self._counters = optional(_read_source, top.get("source")), dict[Op, int]()
        # Version 1 has its counters in the module.
        self.add({"counters": top.get("counters"), **data})
        self.module = self._read_module(top)

    def add(self, data: Record) -> None:
        """Go on with the tables of a section."""
        self._types += each(read_type, data.get("types"))
        self._attributes += each(self._read_attribute, data.get("attributes"))
        self._locations += each(self._read_location, data.get("locations"))
        op_rows, block_rows = each(record, data.get("ops")), each(record, data.get("blocks"))
        ops = [self._read_op(row) for row in op_rows]
        blocks = [self._read_block(row) for row in block_rows]
        self._ops += ops
        self._blocks += blocks
        self._regions += each(self._read_region, data.get("regions"))
        for owner, rows in (items(pair, 2) for pair in items(data.get("later"))):
            self._read_values(rows, self.block(owner))
        fresh = set(ops)
        for block, row in zip(blocks, block_rows, strict=True):
            for op in each(self.op, row.get("ops")):
                _claim(op.block if op in fresh else op)
                block.append(op)
        for op, row in zip(ops, op_rows, strict=True):
            self._connect(op, row)
        for op in ops:
            if op.regions:
                depth_of(op)
        for scope, number in (items(pair, 2) for pair in items(data.get("counters"))):
            self._counters[self.op(scope)] = count(number)

    def _read_attribute(self, data: object) -> Attribute:
        match data:
            case ["weights", number, type_]:
                return DenseAttr(read_type(type_), self._weights(number))
        return read_attribute(data)

    def attributes(self, data: object) -> Attributes:
        return {text(name): self._attribute(number) for name, number in record(data).items()}

    def _read_location(self, data: object) -> Location:
        written, table = items(data, 2)
        return Location(text(written), self._aliases(table))

    def _read_values(self, data: object, owner: Op | Block) -> list[Value]:
        first = len(self._values)
        for index, row in enumerate(items(data)):
            name, type_, location = items(row, 3)
            value = Value(self.type(type_), owner, index, words(name))
            value.location = optional(self._location, location)
            self._values.append(value)
        return self._values[first:]

    def _read_op(self, row: Record) -> Op:
        op = Op(text(row.get("name")), location=optional(self._location, row.get("location")))
        op.results = tuple(self._read_values(row.get("results"), op))
        op.offset = optional(count, row.get("offset"))
        if op.offset and self._source is not None and op.offset > len(self._source.text):
            raise DamageError("an op's place is outside the source")
        if "attributes" in row:
            op.attributes = self.attributes(row["attributes"])
        if "properties" in row:
            op.properties = frozenset(each(text, row["properties"]))
        return op

    def _read_block(self, row: Record) -> Block:
        block = Block(label=words(row.get("label", "")))
        block.arguments = self._read_values(row.get("arguments"), block)
        self._read_values(row.get("later"), block)
        return block

    def _read_region(self, data: object) -> Region:
        region = Region()
        for block in each(self.block, data):
            _claim(block.region)
            block.region = region
            region.blocks.append(block)
        return region

    def _connect(self, op: Op, row: Record) -> None:
        op.operands = each(self.value, row.get("operands"))
        op.successors = each(self.block, row.get("successors"))
        op.regions = each(self.region, row.get("regions"))
        for region in op.regions:
            _claim(region.op)
            region.op = op
        op.spelling = read_spelling(row.get("spelling"), op)

    def _read_module(self, row: Record) -> Module:
        top = self.op(row.get("op"))
        if top.block is not None or not has(top, Trait.MODULE) or len(top.regions) != 1:
            raise DamageError("its top op is not a module")
        if len(top.regions[0].blocks) != 1:
            raise DamageError("its module does not have one block")
        header, footer = (list(each(text, row.get(side))) for side in ("header", "footer"))
        implicit = row.get("implicit") is True
        module = Module(top, self._source, header, footer, implicit, self._counters)
        # Only what is in the module counts as a user.
        for op in module.walk():
            op.link()
        for problem in check_structure(module.walk()):
            raise DamageError(problem.message)
        return module


def depth_of(op: Op | None) -> int:
    """The number of ops around `op`, with itself. It also refuses an op that is within itself."""
    depth = 0
    while op is not None:
        op, depth = op.parent, depth + 1
        if depth > MAX_NESTING + 2:
            raise DamageError(f"nesting is over the limit of {MAX_NESTING} levels")
    return depth


def _claim(owner: object) -> None:
    if owner is not None:
        raise DamageError("an op, a block or a region is in two places")


def _read_aliases(data: object) -> dict[str, str]:
    return {name: text(written) for name, written in record(data).items()}


def _read_source(data: object) -> Source:
    row = record(data)
    joined = "\n".join(each(text, row.get("lines")))
    numbers = each(count, row.get("numbers"))
    if numbers and len(numbers) != joined.count("\n") + 1:
        raise DamageError("the source's lines do not fit their numbers")
    return Source(words(row.get("name")), joined, numbers)
