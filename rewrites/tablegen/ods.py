"""Finds an op's signature: in its ODS definition, or else in the table that irstep brings."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache

from irstep.ir.attributes import Attribute
from irstep.ir.errors import InputError, Source
from irstep.ir.types import Type
from irstep.rewrites.rules.declared import Declared
from irstep.rewrites.rules.rule import UnknownError
from irstep.rewrites.rules.signatures import TABLE_FILE, Parameter, ParameterKind, listing, table

from .cpp.signature import Signature
from .language.values import Dag, Entry, Record, SourcePlace, spell
from .traits import listed_traits, op_name, trait_records


@cache
def listed_op(name: str) -> Record | None:
    """A record with no fields, which stands for an op of the table."""
    return stand_in(name) if name in table() else None


def stand_in(name: str) -> Record:
    return Record(name, frozenset({"Op"}), SourcePlace(Source(TABLE_FILE, ""), 0), lambda *_: None)


def signature_of(op: Record, evaluate: Callable[[str, str], object]) -> Signature | None:
    """`evaluate(text, title)` gives the value of C++. None for an op that nothing defines."""
    if not op.fields:
        return listed_signature(op.name)
    parameters, unknown = [], set()
    for entry in op.dag("arguments").arguments:
        constraint, name, value = _constraint(entry), entry.name or "_", None
        kind = _kind(constraint)
        if kind.is_attribute and (default := constraint.text("defaultValue")):
            try:
                value = evaluate(constraint.text("constBuilderCall").replace("$0", default), name)
            except UnknownError:
                unknown.add(name)
        parameters.append(Parameter(name, kind, value if isinstance(value, Attribute) else None))
    traits = list(trait_records(op))
    names, results = {trait.name for trait in traits}, op.dag("results").arguments
    try:
        has_regions = isinstance(regions := op.get("regions"), Dag) and bool(regions.arguments)
    except InputError:
        # The prelude has no constraints for regions.
        has_regions = True
    return Signature(
        op_name(op),
        tuple(parameters),
        tuple(_kind(_constraint(entry)) for entry in results),
        Declared.SAME_TYPE.value in names,
        "AttrSizedOperandSegments" in names,
        Declared.TYPE_OF_ATTRIBUTE.value in names,
        tuple(_type_source(entry, parameters, traits, evaluate) for entry in results),
        frozenset(unknown),
        has_regions,
    )


def _type_source(
    result: Entry,
    parameters: Sequence[Parameter],
    traits: Sequence[Record],
    evaluate: Callable[[str, str], object],
) -> int | Type | None:
    constraint = _constraint(result)
    if _kind(constraint) is not ParameterKind.OPERAND:
        return None
    for trait in traits:
        if trait.is_a("AllTypesMatch") and result.name in (alike := trait.items("values")):
            for index, each in enumerate(parameters):
                if each.name in alike and each.kind.value in ("", "@"):
                    return index
    with suppress(UnknownError, InputError):
        call = constraint.text("builderCall")
        if call and isinstance(built := evaluate(call, constraint.name), Type):
            return built
    return None


def listed_signature(name: str) -> Signature | None:
    found = listing(name)
    if found is None:
        return None
    derived = Declared.TYPE_OF_ATTRIBUTE in listed_traits().get(found.name, ())
    return Signature(**vars(found), type_of_attribute=derived)


def _constraint(entry: Entry) -> Record:
    value = entry.value
    if not isinstance(value, Record):
        raise entry.place.error(f"{spell(value)} is neither a type nor an attribute")
    return value.record("constraint") if value.is_a("OpVariable") else value


def _kind(constraint: Record) -> ParameterKind:
    if constraint.is_a("Property"):
        return ParameterKind.OPTIONAL_ATTRIBUTE
    if constraint.is_a("AttrConstraint"):
        optional = constraint.get("isOptional") or constraint.get("defaultValue")
        return ParameterKind.OPTIONAL_ATTRIBUTE if optional else ParameterKind.ATTRIBUTE
    if constraint.is_a("Variadic"):
        return ParameterKind.VARIADIC
    return ParameterKind.OPTIONAL_OPERAND if constraint.is_a("Optional") else ParameterKind.OPERAND
