"""MLIR's `matchPattern`, and its matchers of constants."""

from __future__ import annotations

import math
from collections.abc import Callable

from irstep.ir.attributes import Attribute, BoolAttr, FloatAttr, IntAttr, UnitAttr
from irstep.ir.core import Op, Value
from irstep.ir.dense import ElementsAttr
from irstep.ir.dialects import definitions, has
from irstep.ir.traits import Trait
from irstep.rewrites.rules.declared import TraitsOf, is_constant_like
from irstep.rewrites.rules.rule import UnknownError
from irstep.rewrites.tablegen.cpp.classes import is_dense, is_splat
from irstep.rewrites.tablegen.cpp.objects import OutParameter, item_of, number_in
from irstep.rewrites.tablegen.traits import listed_traits

from .homes import LIBRARY

Matcher = Callable[[object], object]
native = LIBRARY.native


def constant_value(thing: object, traits: TraitsOf | None = None) -> Attribute | None:
    """What `m_Constant` finds: the value of a constant op itself, not one behind an identity."""
    op, traits = thing.op if isinstance(thing, Value) else thing, traits or listed_traits().get
    if not isinstance(op, Op) or op.operands:
        return None
    if not is_constant_like(op, traits):
        is_known = op.name in definitions() or op.dialect == "tf" or traits(op.name) is not None
        if is_known or op.regions:
            return None
        raise UnknownError(f"{op.name} is not defined, so it may be a constant")
    value = UnitAttr() if has(op, Trait.ABSENT) else op.attributes.get("value")
    if value is None:
        raise UnknownError(f"only the C++ of {op.name} says which constant it gives")
    return value


@native("matchPattern")
def match_pattern(thing: object, matcher: Matcher, *, traits: TraitsOf | None = None) -> bool:
    """Each matcher here is of an attribute, which a value or an op has if it is a constant."""
    found = thing if isinstance(thing, Attribute) else constant_value(thing, traits)
    return found is not None and bool(matcher(found))


@native("m_Constant")
def any_constant(output: OutParameter | None = None) -> Matcher:
    def matches(found: object) -> bool:
        if output is not None and isinstance(found, Attribute):
            output.value = found
        return True

    return matches


def _number_matcher(kind: type, test: Matcher) -> Matcher:
    """It takes a number of `kind`, or a splat of one."""

    def matches(found: object) -> object:
        if isinstance(found, ElementsAttr) and is_dense(found) and is_splat(found):
            found = item_of(found, 0)
        elif isinstance(found, IntAttr | BoolAttr):
            found = number_in(found)
        elif isinstance(found, FloatAttr):
            found = found.plain
        return isinstance(found, kind) and test(found)

    return matches


native("detail::constant_int_predicate_matcher")(lambda test: _number_matcher(int, test))

_MATCHERS: dict[str, tuple[type, Callable[..., object]]] = {
    "m_Zero": (int, lambda x: x == 0),
    "m_NonZero": (int, lambda x: x != 0),
    "m_One": (int, lambda x: x == 1),
    "m_AnyZeroFloat": (float, lambda x: x == 0),
    "m_PosZeroFloat": (float, lambda x: x == 0 and math.copysign(1, x) > 0),
    "m_NegZeroFloat": (float, lambda x: x == 0 and math.copysign(1, x) < 0),
    "m_OneFloat": (float, lambda x: x == 1),
    "m_NaNFloat": (float, math.isnan),
    "m_PosInfFloat": (float, lambda x: x == math.inf),
    "m_NegInfFloat": (float, lambda x: x == -math.inf),
}


def _declare(name: str) -> None:
    native(name)(lambda: _number_matcher(*_MATCHERS[name]))


for _name in _MATCHERS:
    _declare(_name)
