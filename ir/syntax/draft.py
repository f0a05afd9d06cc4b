"""An op as it has been read, before its operands' names are looked up."""

from __future__ import annotations

from dataclasses import dataclass, field

from irstep.ir.attributes import Attribute
from irstep.ir.core import Block, Region, Spelling
from irstep.ir.location import Location
from irstep.ir.types import Type

from .scanner import Use


@dataclass(frozen=True)
class BlockParameter:
    """A block's argument."""

    use: Use
    type: Type
    location: Location | None = None


@dataclass(slots=True)
class Draft:
    """`operand_types` runs parallel to `operands`; None takes the value's own type.
    `result_count` is the number of results that the statement names."""

    name: str
    offset: int
    result_count: int
    spelling: Spelling | None = None
    operands: list[Use] = field(default_factory=list)
    operand_types: list[Type | None] = field(default_factory=list)
    result_types: list[Type] = field(default_factory=list)
    properties: dict[str, Attribute] = field(default_factory=dict)
    attributes: dict[str, Attribute] = field(default_factory=dict)
    regions: list[Region] = field(default_factory=list)
    successors: list[Block] = field(default_factory=list)
    location: Location | None = None
    repeatable: bool = True
    """Cleared when the draft depends on more than its own text, such as a value's type."""
    presumed: bool = False
    """Set when the result types hold only until a use states them."""

    inside: bool = False
    """Set while ops within this one are read, whose errors are their own."""
    finished: list[Region] = field(default_factory=list)
    """The regions that have been read, whether or not the form has kept them yet."""

    def clear(self) -> None:
        """Forget what a form has read, so that another can try."""
        self.operands, self.operand_types, self.result_types = [], [], []
        self.properties, self.attributes = {}, {}
