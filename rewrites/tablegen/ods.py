"""Finds an op's signature: in its ODS definition, or else in the table that irstep brings."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from irstep.ir.attributes import Attribute
from irstep.ir.errors import Source
from irstep.rewrites.rules.signatures import TABLE_FILE, Parameter, ParameterKind, listing, table

from .cpp.signature import Signature
from .language.values import Entry, Record, SourcePlace, spell
from .traits import op_name, trait_records


@cache
def listed_op(name: str) -> Record | None:
    """A record with no fields, which stands for an op of the table."""
    return stand_in(name) if name in table() else None


def stand_in(name: str) -> Record:
    return Record(name, frozenset({"Op"}), SourcePlace(Source(TABLE_FILE, ""), 0), lambda *_: None)


def signature_of(
    op: Record, constant: Callable[[Record, str], Attribute | None]
) -> Signature | None:
    """`constant(attribute, text)` builds a default value. None for an op that nothing defines."""
    if not op.fields:
        return listed_signature(op.name)
    parameters = []
    for entry in op.dag("arguments").arguments:
        constraint = _constraint(entry)
        kind = _kind(constraint)
        default = constraint.text("defaultValue") if kind.is_attribute else ""
        value = constant(constraint, default) if default else None
        parameters.append(Parameter(entry.name or "_", kind, value))
    traits = {trait.name for trait in trait_records(op)}
    return Signature(
        op_name(op),
        tuple(parameters),
        tuple(_kind(_constraint(entry)) for entry in op.dag("results").arguments),
        "SameOperandsAndResultType" in traits,
        "AttrSizedOperandSegments" in traits,
    )


def listed_signature(name: str) -> Signature | None:
    found = listing(name)
    return None if found is None else Signature(**vars(found))


def _constraint(entry: Entry) -> Record:
    value = entry.value
    if not isinstance(value, Record):
        raise entry.place.error(f"{spell(value)} is neither a type nor an attribute")
    return value.record("constraint") if value.is_a("OpVariable") else value


def _kind(constraint: Record) -> ParameterKind:
    if constraint.is_a("AttrConstraint"):
        optional = constraint.get("isOptional") or constraint.get("defaultValue")
        return ParameterKind.OPTIONAL_ATTRIBUTE if optional else ParameterKind.ATTRIBUTE
    if constraint.is_a("Variadic"):
        return ParameterKind.VARIADIC
    return ParameterKind.OPTIONAL_OPERAND if constraint.is_a("Optional") else ParameterKind.OPERAND
