"""What a `.td` file tells the driver beside its rules: the traits of ops, and how to go."""

from __future__ import annotations

import enum
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeAlias

from irstep.ir.core import Op
from irstep.ir.traits import Trait


class Declared(enum.Enum):
    """The traits that matter to a rewrite. Each value is the name in `.td` files."""

    COMMUTATIVE = "Commutative"
    HLO_COMMUTATIVE = "HLO_Commutative"
    """StableHLO's own, which the driver does not act on."""
    CONSTANT = "ConstantLike"
    IDEMPOTENT = "Idempotent"
    INVOLUTION = "Involution"
    NO_EFFECT = "NoMemoryEffect"
    ONLY_READS = "MemRead"
    INNER_EFFECTS = "RecursiveMemoryEffects"
    ON_BUFFERS = "LinalgStructuredInterface"
    """Its own effects are on its memref operands alone."""
    TERMINATOR = "Terminator"
    ISOLATED = "IsolatedFromAbove"
    SAME_TYPE = "SameOperandsAndResultType"
    TYPE_OF_ATTRIBUTE = "FirstAttrDerivedResultType"


TraitsOf: TypeAlias = Callable[[str], frozenset[Declared] | None]
"""Gives an op's traits by its name; None for an op that nothing declares."""

ANSWERS = ContextVar[dict[str, bool | None] | None]("answers", default=None)
"""While it is set, it learns each stand-in for a C++ helper that is called, with its answer if
that is true or false."""


@dataclass(frozen=True)
class Driving:
    """`disabled` names those of the driver's own steps that are left out."""

    traits: TraitsOf
    bottom_up: bool = False
    disabled: tuple[str, ...] = ()

    def has(self, op: Op, trait: Declared) -> bool:
        return trait in (self.traits(op.name) or ())


def is_constant_like(op: Op | None, traits: TraitsOf) -> bool:
    if op is None or op.operands or len(op.results) != 1:
        return False
    return op.name in Trait.CONSTANT.ops or Declared.CONSTANT in (traits(op.name) or ())
