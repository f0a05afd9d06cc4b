"""Types, attributes and spellings as JSON: each is a list of its kind and its fields.

MLIR's text is used only for a dialect's own, as a rule may build what the reader would refuse.
"""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from irstep.ir import attributes as attrs
from irstep.ir import types
from irstep.ir.attributes import Attribute
from irstep.ir.core import Op, Spelling
from irstep.ir.dense import DenseAttr, ResourceAttr, SparseAttr
from irstep.ir.errors import IrstepError
from irstep.ir.syntax.dialect_terms import dialect_attribute
from irstep.ir.syntax.extent import MAX_NESTING
from irstep.ir.syntax.forms import form_for
from irstep.ir.syntax.forms.form import Break
from irstep.ir.syntax.forms.hlo_regions import ReduceForm
from irstep.ir.syntax.forms.opaque import Hole, Nested, OpaqueForm
from irstep.ir.syntax.forms.tensorflow import IslandForm
from irstep.ir.syntax.terms import type_from_text
from irstep.ir.terms.llvm import LlvmFunctionType
from irstep.ir.terms.written import Written
from irstep.ir.types import Type

from .fields import DamageError, count, each, integer, optional, real, real_json, record, text

_WIDEST_INDENT = 4096


def type_json(type_: Type | None) -> object:
    match type_:
        case None:
            return None
        case types.ScalarType(name):
            return name
        case types.TensorType(dims, of, encoding):
            return ["tensor", dims and [d and int(d) for d in dims], type_json(of), encoding]
        case types.ComplexType(part):
            return ["complex", type_json(part)]
        case types.TupleType(members):
            return ["tuple", list(map(type_json, members))]
        case types.FunctionType(inputs, results) if not isinstance(type_, LlvmFunctionType):
            return ["function", list(map(type_json, inputs)), list(map(type_json, results))]
        case types.HandleType(name, subtypes):
            return ["handle", name, list(map(type_json, subtypes))]
    return ["text", str(type_)]


def read_type(data: object, depth: int = 0) -> Type:
    inner = partial(read_type, depth=_deeper(depth))
    match data:
        case str():
            return types.ScalarType(text(data))
        case ["tensor", dims, of, encoding]:
            shape = None if dims is None else each(partial(optional, integer), dims)
            if any(dim and dim.bit_length() > 64 for dim in shape or ()):
                raise DamageError("a dimension is too large")
            return types.TensorType(shape, inner(of), optional(text, encoding))
        case ["complex", part]:
            return types.ComplexType(inner(part))
        case ["tuple", members]:
            return types.TupleType(each(inner, members))
        case ["function", inputs, results]:
            return types.FunctionType(each(inner, inputs), each(inner, results))
        case ["handle", name, subtypes]:
            return types.HandleType(text(name), each(inner, subtypes))
        case ["text", written]:
            return type_from_text(text(written))
    raise DamageError("a type is of no known kind")


def attribute_json(attribute: Attribute) -> list[object]:
    match attribute:
        case attrs.UnitAttr():
            return ["unit"]
        case attrs.BoolAttr(truth):
            return ["bool", bool(truth)]
        case attrs.IntAttr(whole, type_):
            return ["int", int(whole), type_json(type_)]
        case attrs.FloatAttr(number, type_, literal):
            return ["float", real_json(number), type_json(type_), literal]
        case attrs.StringAttr(string, maybe_type):
            return ["string", string, type_json(maybe_type)]
        case attrs.TypeAttr(type_):
            return ["type", type_json(type_)]
        case attrs.SymbolAttr(path):
            return ["symbol", path]
        case attrs.ListAttr(members):
            return ["list", list(map(attribute_json, members))]
        case attrs.ArrayAttr(element, values):
            return ["array", type_json(element), list(map(_number_json, values))]
        case attrs.DictAttr(entries):
            return ["dict", {name: attribute_json(value) for name, value in entries.items()}]
        case attrs.TextAttr(written, maybe_type):
            return ["text", written, type_json(maybe_type)]
        case Written():
            return ["text", attribute.text, None]
        case DenseAttr():
            return ["dense", attribute.literal, type_json(attribute.type)]
        case SparseAttr(literal, type_):
            return ["sparse", literal, type_json(type_)]
        case ResourceAttr(name, type_, blobs):
            return ["resource", name, type_json(type_), blobs.get(name.strip('"'))]
    raise IrstepError(f"a saved run cannot hold the attribute {attribute!r:.60}")


def read_attribute(data: object, depth: int = 0) -> Attribute:
    inner = partial(read_attribute, depth=_deeper(depth))
    match data:
        case ["unit"]:
            return attrs.UnitAttr()
        case ["bool", bool(truth)]:
            return attrs.BoolAttr(truth)
        case ["int", whole, type_]:
            return attrs.IntAttr(integer(whole), read_type(type_))
        case ["float", number, type_, literal]:
            return attrs.FloatAttr(real(number), read_type(type_), text(literal))
        case ["string", string, type_]:
            return attrs.StringAttr(text(string), optional(read_type, type_))
        case ["type", type_]:
            return attrs.TypeAttr(read_type(type_))
        case ["symbol", [_, *_] as path]:
            return attrs.SymbolAttr(each(text, path))
        case ["list", members]:
            return attrs.ListAttr(each(inner, members))
        case ["array", element, values]:
            return attrs.ArrayAttr(read_type(element), each(_read_number, values))
        case ["dict", entries]:
            return attrs.DictAttr({text(k): inner(v) for k, v in record(entries).items()})
        case ["text", written, type_]:
            return dialect_attribute(text(written), optional(read_type, type_))
        case ["dense", literal, type_]:
            return DenseAttr(read_type(type_), text(literal))
        case ["sparse", literal, type_]:
            return SparseAttr(text(literal), read_type(type_))
        case ["resource", name, type_, blob]:
            blobs = {} if blob is None else {text(name).strip('"'): text(blob)}
            return ResourceAttr(text(name), read_type(type_), blobs)
    raise DamageError("an attribute is of no known kind")


def spelling_json(spelling: Spelling | None) -> object:
    if isinstance(spelling, OpaqueForm):
        return list(map(_part_json, spelling.parts))
    if isinstance(spelling, ReduceForm | IslandForm) and spelling.compact:
        return "compact"
    return spelling and "custom"


def read_spelling(data: object, op: Op) -> Spelling | None:
    """An op whose custom form this release does not have is printed in the generic one."""
    if data is None:
        return None
    if isinstance(data, list):
        parts = each(_read_part, data)
        if sum(isinstance(part, Nested) for part in parts) != len(op.regions):
            raise DamageError(f"the text of {op.name} does not fit its regions")
        return OpaqueForm(parts)
    if data not in ("custom", "compact"):
        raise DamageError("a spelling is of no known kind")
    found = form_for(op.name)
    form = found[1] if found and found[0] == op.name else None
    if data == "compact" and isinstance(form, ReduceForm | IslandForm):
        return replace(form, compact=True)
    return form


def _part_json(part: str | Break | Hole | Nested) -> object:
    match part:
        case Break(indent):
            return ["break", indent]
        case Hole(sign, tied):
            return [sign] if tied is None else [sign, tied]
        case Nested(header):
            return ["region", header]
    return part


def _read_part(data: object) -> str | Break | Hole | Nested:
    match data:
        case ["break", indent]:
            return Break(min(count(indent), _WIDEST_INDENT))
        case ["%" | "^" as sign]:
            return Hole(sign)
        case ["%", tied]:
            return Hole("%", count(tied))
        case ["region", bool(header)]:
            return Nested(header)
    return text(data)


def _number_json(value: int | float) -> object:
    if isinstance(value, float):
        return real_json(value)
    return value if isinstance(value, bool) else int(value)


def _read_number(data: object) -> int | float:
    return data if isinstance(data, int) else real(data)


def _deeper(depth: int) -> int:
    if depth > MAX_NESTING:
        raise DamageError(f"nesting is over the limit of {MAX_NESTING} levels")
    return depth + 1
