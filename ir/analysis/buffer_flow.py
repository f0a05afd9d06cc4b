"""Which writes of a buffer each read may see, through its views, in the order of the text."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from irstep.ir.core import Op, Region, Value
from irstep.ir.dialects import effect_of, has
from irstep.ir.dialects.definition import Effect, InvalidOpError
from irstep.ir.dialects.structured.maps import STRUCTURED, indexing_of
from irstep.ir.terms.memref import MemRefType
from irstep.ir.traits import Trait

_MOST_SOURCES = 32
_MOST_WRITES = 4
"""Of the writes of single elements or parts before a read, only the last few are given."""


class Access(NamedTuple):
    """`fills` tells that every element of the operand is written."""

    reads: bool = False
    writes: bool = False
    fills: bool = False


def is_buffer(value: Value) -> bool:
    return isinstance(value.type, MemRefType) or str(value.type).startswith("!llvm.ptr")


def base_of(buffer: Value) -> Value:
    """The buffer that `buffer` is a view of, or itself."""
    seen = set()
    while (op := buffer.op) and has(op, Trait.VIEW) and op.operands and op not in seen:
        seen.add(op)
        buffer = op.operands[0]
    return buffer


def access_of(op: Op, index: int) -> Access:
    """What `op` does with the buffer that is its operand `index`. An unknown op may do anything."""
    if op.name in STRUCTURED and op.has_body:
        with suppress(InvalidOpError, IndexError):
            is_output = index >= indexing_of(op).inputs
            return Access(op.body.arguments[index].user_count > 0, is_output, is_output)
    if has(op, Trait.RELEASE):
        return Access(writes=True)
    if has(op, Trait.COPY):
        return Access(index == 0, index == 1, index == 1)
    if has(op, Trait.LOAD) or has(op, Trait.STORE):
        return Access(has(op, Trait.LOAD), has(op, Trait.STORE) and index == 1)
    is_pointer = not isinstance(op.operands[index].type, MemRefType)
    if (
        has(op, Trait.VIEW)
        or op.regions
        or op.successors
        or (is_pointer and not has(op, Trait.CALL))
    ):
        return Access()
    return Access(True, effect_of(op) in (None, Effect.WRITES))


def buffers_written(op: Op) -> Iterator[Value]:
    for index, value in enumerate(op.operands):
        if is_buffer(value) and access_of(op, index).writes:
            yield base_of(value)


def writes_seen(base: Value) -> dict[Op, list[Op]]:
    """For each op that reads `base`, the writes before it that no later one stands for: by reading
    them, or by filling the whole buffer. An op that only writes over them sees none. What a loop
    carries into its next turn is left out."""
    accesses: dict[Op, list[Access]] = {}
    for view in _views(base):
        for op, index in view.uses:
            access = access_of(op, index)
            accesses.setdefault(op, []).append(access._replace(fills=access.fills and view is base))
    seen, writes = dict[Op, list[Op]](), list[Op]()
    for op in sorted(accesses, key=lambda op: op.place):
        reads, is_write, fills = map(any, zip(*accesses[op], strict=True))
        earlier = [write for write in writes if not _exclude_each_other(write, op)]
        if earlier and (reads or is_write):
            seen[op] = earlier if reads else []
        if is_write:
            hidden = [write for source in _sources(op) for write in seen.get(source, ())]
            hidden += [write for write in writes if fills and _is_beside(write, op)]
            writes = [*(write for write in writes if write not in hidden), op][-_MOST_WRITES:]
    return seen


def _sources(op: Op) -> Iterator[Op]:
    """`op`, and the nearest ops of its block that its operands come from."""
    found = [op]
    for each in islice(found, _MOST_SOURCES):
        found += [v.op for v in each.operands if v.op and v.op.block is op.block]
        yield each


def _views(base: Value) -> list[Value]:
    views = [base]
    for view in views:
        makers = (op for op in view.users if has(op, Trait.VIEW) and op.operands[0] is view)
        views += [v for op in makers for v in op.results if is_buffer(v) and v is not base]
    return views


def _regions_around(op: Op) -> Iterator[Region]:
    region = op.block.region if op.block else None
    while region is not None and region.op is not None:
        yield region
        region = region.op.block.region if region.op.block else None


def _is_beside(write: Op, later: Op) -> bool:
    """Whether `later` is in the block of `write`, or in one around it."""
    around = (region.op.block for region in _regions_around(write) if region.op)
    return later.block in (write.block, *around)


def _exclude_each_other(a: Op, b: Op) -> bool:
    taken = {region.op: region for region in _regions_around(a)}
    branches = (
        region for region in _regions_around(b) if region.op and has(region.op, Trait.BRANCH)
    )
    return any(taken.get(region.op, region) is not region for region in branches)
