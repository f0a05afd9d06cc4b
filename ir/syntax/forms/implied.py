"""The ops that a custom form implies without spelling them, and the shapes its regions have."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from irstep.ir.core import Block, Op, Region, Value
from irstep.ir.types import Type

from .form import FORMS, Body

if TYPE_CHECKING:
    from irstep.ir.syntax.draft import Draft
    from irstep.ir.syntax.parser import Parser


def add_implied(
    block: Block,
    owner: Draft,
    name: str,
    operands: Sequence[Value] = (),
    results: Sequence[Type] = (),
) -> Op:
    """Append an op that stands where `owner` does."""
    op = Op(name, operands, results, location=owner.location, spelling=FORMS.get(name))
    op.offset = owner.offset
    return block.append(op)


def terminate(parser: Parser, owner: Draft, region: Region, name: str) -> Op:
    """The terminator `name` of the region's one block; an empty one is added if it is lacking."""
    if not region.blocks:
        region.blocks.append(Block())
        region.blocks[0].region = region
    if len(region.blocks) > 1:
        raise parser.error(f"a region of {owner.name} can have only one block", owner.offset)
    block = region.blocks[0]
    if block.last is not None and block.last.name == name:
        return block.last
    return add_implied(block, owner, name)


def only_block(region: Region, terminator: str | None = None) -> Block | None:
    """The region's block, if it has just one and that ends in `terminator`."""
    if len(region.blocks) != 1:
        return None
    last = region.blocks[0].last
    ends_well = terminator is None or (last is not None and last.name == terminator)
    return region.blocks[0] if ends_well else None


def body_implying(region: Region, terminator: str, header: bool = False) -> Body:
    """The region, without its terminator if reading would put the same one back."""
    block = only_block(region, terminator)
    last = block.last if block else None
    spelled = last is None or last.operands or last.attributes or last.location or last.regions
    return Body(region, header, bool(spelled))


def types_of(values: Sequence[Value]) -> list[Type]:
    return [value.type for value in values]
