"""Finds an op's signature: in its ODS definition, or else in the table that irstep brings."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from importlib.resources import files

from irstep.ir.attributes import Attribute
from irstep.ir.errors import InputError, Source
from irstep.ir.syntax.extent import Extents
from irstep.ir.syntax.terms import Terms

from .language.values import Entry, Place, Record, spell
from .signature import Kind, Parameter, Signature

_TABLE = "signatures.txt"
_ENTRY = re.compile(r"(\w+)([*?]|@\??|)(?:=(.+))?")


@cache
def table() -> Mapping[str, str]:
    """Each op's line of the table, by its name in `.td` files."""
    text = files(__package__).joinpath("prelude", _TABLE).read_text(encoding="utf-8")
    rows = (line.partition(" ") for line in text.splitlines() if not line.startswith("#"))
    return {name: rest for name, _, rest in rows}


@cache
def listed_op(name: str) -> Record | None:
    """A record with no fields, which stands for an op of the table."""
    return stand_in(name) if name in table() else None


def stand_in(name: str) -> Record:
    return Record(name, frozenset({"Op"}), Place(Source(_TABLE, ""), 0), lambda *_: None)


def listed_signature(name: str) -> Signature | None:
    if name not in table():
        return None
    arguments, _, results = table()[name].partition(" ->")
    op_name, *entries = arguments.split()
    marks = results.split()
    return Signature(
        op_name,
        tuple(map(_listed_parameter, entries)),
        tuple(Kind(mark[1:]) for mark in marks if mark.startswith("_")),
        "same" in marks,
        "segmented" in marks,
    )


def table_line(name: str, signature: Signature) -> str:
    """The inverse of `listed_signature`."""
    entries = (
        f"{each.name}{each.kind.value}"
        + (f"={each.default}".replace(" : ", ":").replace(" ", "~") if each.default else "")
        for each in signature.parameters
    )
    marks = [f"_{kind.value}" for kind in signature.results]
    marks += ["same"] * signature.same_type + ["segmented"] * signature.segmented
    return " ".join([name, signature.name, *entries, "->", *marks])


def _listed_parameter(entry: str) -> Parameter:
    found = _ENTRY.fullmatch(entry)
    assert found is not None
    default = None
    if text := (found[3] or "").replace("~", " "):
        default = Terms(Extents(Source(_TABLE, text), len(text)), 0).attribute(0, len(text))
    return Parameter(found[1], Kind(found[2]), default)


def signature_of(
    op: Record, constant: Callable[[Record, str], Attribute | None]
) -> Signature | None:
    """`constant(attribute, text)` builds a default value. None for an op that nothing defines."""
    if not op.fields:
        return listed_signature(op.name)
    dialect = op.record("opDialect").text("name")
    parameters = []
    for entry in op.dag("arguments").arguments:
        constraint = _constraint(entry)
        kind = _kind(constraint)
        default = constraint.text("defaultValue") if kind.is_attribute else ""
        value = constant(constraint, default) if default else None
        parameters.append(Parameter(entry.name or "_", kind, value))
    traits = set(_traits(op))
    return Signature(
        f"{dialect}.{op.text('opName')}".lstrip("."),
        tuple(parameters),
        tuple(_kind(_constraint(entry)) for entry in op.dag("results").arguments),
        "SameOperandsAndResultType" in traits,
        "AttrSizedOperandSegments" in traits,
    )


def _constraint(entry: Entry) -> Record:
    value = entry.value
    if not isinstance(value, Record):
        raise entry.place.error(f"{spell(value)} is neither a type nor an attribute")
    return value.record("constraint") if value.is_a("OpVariable") else value


def _kind(constraint: Record) -> Kind:
    if constraint.is_a("AttrConstraint"):
        optional = constraint.get("isOptional") or constraint.get("defaultValue")
        return Kind.OPTIONAL_ATTRIBUTE if optional else Kind.ATTRIBUTE
    if constraint.is_a("Variadic"):
        return Kind.VARIADIC
    return Kind.OPTIONAL_OPERAND if constraint.is_a("Optional") else Kind.OPERAND


def _traits(holder: Record) -> Iterator[str]:
    try:
        traits = holder.items("traits")
    except InputError:
        # One of them is a trait of MLIR's that the prelude lacks. No rule depends on those.
        return
    for trait in traits:
        if isinstance(trait, Record):
            yield from _traits(trait) if trait.is_a("TraitList") else [trait.name]
