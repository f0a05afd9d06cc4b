"""Regular custom forms as data, in the spirit of MLIR's `assemblyFormat`.

A format is the text after an op's name, spaces included, with these placeholders:

    %x  %xs*        an operand; any number of them
    %x:t            the same, with its types
    !t  !ts*        a type; one or more
    $name:codec     the attribute `name`, spelled by one of `codecs.CODECS` or of `using`
    attr-dict       the other attributes
    properties      `<{…}>`
    signature       `(operand types) -> result types`
    &name           a clause from `using`
    (? … ?)         an optional group

The types of operands and of `results` are given by the name of a `!t`, of a typed attribute or
of one of FIXED, by one of DERIVED applied to such a name, `bool(t)`, or by a name in `derived`.
"""

from __future__ import annotations

import copy
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from irstep.ir.attributes import ArrayAttr, Attribute
from irstep.ir.core import Attributes, Op, Value
from irstep.ir.errors import InputError
from irstep.ir.types import (
    I1,
    I32,
    INDEX,
    ComplexType,
    ScalarType,
    TensorType,
    TextType,
    TupleType,
    Type,
    VectorType,
    tensor,
)

from .clauses import (
    Clause,
    Dictionary,
    Literal,
    MisfitError,
    Named,
    Operands,
    OptionalClauses,
    Properties,
    Reading,
    RegionClause,
    SignatureClause,
    Types,
    Writing,
    write_all,
)
from .codecs import CODECS, Codec, type_of_attribute
from .form import Form, Piece
from .implied import types_of

if TYPE_CHECKING:
    from irstep.ir.syntax.draft import Draft
    from irstep.ir.syntax.parser import Parser
    from irstep.ir.syntax.printer import Printer

SEGMENTS = "operandSegmentSizes"
Typings = Mapping[str, list[Type]]
"""The types that each `!t` of a format stands for."""
Derived = Callable[[Typings, Attributes], list[Type]]
Default = Attribute | Callable[[Typings, Attributes], Attribute]


def _with_element(type_: Type, element: Type) -> Type:
    return replace(type_, of=element) if isinstance(type_, TensorType | VectorType) else element


def _parts(type_: Type) -> list[Type]:
    element = type_.element
    return [_with_element(type_, element.part)] if isinstance(element, ComplexType) else []


FIXED: dict[str, Type] = {
    "i1": I1,
    "index": INDEX,
    "tensor_i1": tensor((), I1),
    "tensor_i32": tensor((), I32),
    "rng_state": tensor([2], ScalarType("ui64")),
    **{name: TextType(f"!tf_executor.{name}") for name in ("control", "token")},
    **{name: TextType(f"!shape.{name}") for name in ("shape", "size", "value_shape", "witness")},
}
DERIVED: dict[str, Callable[[Type], list[Type]]] = {
    "bool": lambda type_: [_with_element(type_, I1)],
    "element": lambda type_: [type_.element],
    "members": lambda type_: list(type_.members) if isinstance(type_, TupleType) else [],
    "part": _parts,
}
_WORDS: dict[str, Callable[[], Clause]] = {
    "attr-dict": Dictionary,
    "properties": Properties,
    "signature": SignatureClause,
}
_TOKEN = re.compile(
    r"( ?)(?:%(?P<operand>\w+)(?P<operands>\*?)(?::(?P<typing>\w+(?:\(\w+\))?))?"
    r"|!(?P<type>\w+)(?P<types>\*?)|\$(?P<attribute>\w+):(?P<codec>\w+)|&(?P<clause>\w+)"
    r"|(?P<token>\(\?|\?\)|->|attr-dict|\w+|\S))"
)


@dataclass(frozen=True, eq=False)
class Format(Form):
    """`inherent` names the properties that have no placeholder. `defaults` are added when the
    text lacks them. With `segments`, the op keeps the size of each group of operands. `order`
    lists the groups, if the op has them in another order than the text."""

    text: str
    results: str = ""
    inherent: str = ""
    using: Mapping[str, Codec | Clause] = field(default_factory=dict)
    defaults: Mapping[str, Default] = field(default_factory=dict)
    segments: bool = False
    order: str = ""
    derived: Mapping[str, Derived] = field(default_factory=dict)

    @cached_property
    def _clauses(self) -> list[Clause]:
        return self._compile(_TOKEN.finditer(self.text))

    def _compile(self, tokens: Iterator[re.Match[str]]) -> list[Clause]:
        clauses = []
        for found in tokens:
            if found["token"] == "?)":
                break
            is_group = found["token"] == "(?"
            clauses.append(
                OptionalClauses(self._compile(tokens)) if is_group else self._clause(found)
            )
            clauses[-1].lead = found.group(1)
        return clauses

    def _clause(self, found: re.Match[str]) -> Clause:
        if found["operand"]:
            return Operands(found["operand"], bool(found["operands"]), found["typing"])
        if found["type"]:
            return Types(found["type"], bool(found["types"]))
        if found["token"]:
            return _WORDS[found["token"]]() if found["token"] in _WORDS else Literal(found["token"])
        given = {**CODECS, **self.using}[found["clause"] or found["codec"]]
        return Named(found["attribute"], given) if isinstance(given, Codec) else copy.copy(given)

    @cached_property
    def _flat(self) -> list[Clause]:
        return [inner for clause in self._clauses for inner in clause.walk()]

    @cached_property
    def _groups(self) -> list[Operands]:
        groups = {clause.name: clause for clause in self._flat if isinstance(clause, Operands)}
        return [groups.get(n) or Operands(n, True, None) for n in self.order.split() or groups]

    @cached_property
    def _shown(self) -> frozenset[str]:
        names = [name for clause in self._flat for name in clause.attributes]
        return frozenset([*names, SEGMENTS] if self.segments else names)

    @cached_property
    def _inherent(self) -> frozenset[str]:
        return self._shown.union(self.inherent.split(), self.defaults)

    @cached_property
    def _has_signature(self) -> bool:
        return any(isinstance(clause, SignatureClause) for clause in self._flat)

    @cached_property
    def _region_count(self) -> int:
        return sum(isinstance(clause, RegionClause) for clause in self._flat)

    @cached_property
    def _lists(self) -> frozenset[str]:
        """The typings that give a type for each value, not one for all."""
        names = [clause.name for clause in self._flat if isinstance(clause, Types) and clause.many]
        return frozenset([*names, "results", "members(t)"])

    def read(self, parser: Parser, draft: Draft) -> None:
        state = Reading(parser, draft, self._inherent)
        for clause in self._clauses:
            clause.read(state)
        groups = [state.operands.get(group.name, []) for group in self._groups]
        draft.operands = [use for uses in groups for use in uses]
        for name in self.defaults:
            draft.properties.setdefault(name, self._default(name, state.types, draft.properties))
        if self.segments:
            draft.properties[SEGMENTS] = ArrayAttr(I32, tuple(map(len, groups)))
        if self._has_signature:
            return
        intern = parser.terms.intern
        for group, uses in zip(self._groups, groups, strict=True):
            types = self._types(group.typing or "", state.types, draft.properties, len(uses))
            if len(types) != len(uses):
                counts = f"{len(uses)} operands here, but its type gives {len(types)}"
                raise parser.error(f"{draft.name} has {counts}", draft.offset)
            draft.operand_types += map(intern, types)
        for typing in self.results.split():
            types = self._types(typing, state.types, draft.properties, None)
            draft.result_types += map(intern, types)
        if self.derived and draft.result_count > len(draft.result_types):
            raise parser.error(f"the types of {draft.name} give too few results", draft.offset)

    def _default(self, name: str, types: Typings, attributes: Attributes) -> Attribute:
        given = self.defaults[name]
        return given if isinstance(given, Attribute) else given(types, attributes)

    def _types(
        self, typing: str, named: Typings, attributes: Attributes, count: int | None
    ) -> list[Type]:
        """The types of `count` operands, or of results."""
        if typing in self.derived:
            return self.derived[typing](named, attributes) * (1 if count is None else count)
        function, _, name = typing.rstrip(")").rpartition("(")
        known = FIXED.get(name) or type_of_attribute(attributes.get(name))
        types = named.get(name, [] if known is None else [known])
        if function and types:
            types = DERIVED[function](types[0])
        return types if typing in self._lists or count is None else types * count

    def write(self, printer: Printer, op: Op) -> list[Piece] | None:
        operands = self._split(op)
        if operands is None or op.successors or len(op.regions) != self._region_count:
            return None
        types = {} if self._has_signature else self._bind(op, operands)
        if types is None:
            return None
        attributes = op.attributes
        if self.defaults:
            usual = {name: self._default(name, types, attributes) for name in self.defaults}
            attributes = {k: v for k, v in attributes.items() if usual.get(k) != v}
        state = Writing(printer, op, attributes, self._shown, operands, types)
        try:
            pieces = write_all(self._clauses, state)
        except MisfitError:
            return None
        # After a bare name, MLIR would take the next op's results for operands.
        is_ambiguous = not pieces and self._groups and op.next is not None
        return [_spelled_name(op), *([" {}"] if is_ambiguous else pieces)]

    def _split(self, op: Op) -> dict[str, Sequence[Value]] | None:
        spare = len(op.operands) - sum(not group.many for group in self._groups)
        # Without segments, the groups that vary are of one size.
        share = spare // max(sum(group.many for group in self._groups), 1)
        sizes = [share if group.many else 1 for group in self._groups]
        if self.segments:
            sizes = segment_sizes(op, len(self._groups)) or [-1]
        if sum(sizes) != len(op.operands) or min(sizes, default=0) < 0:
            return None
        split: dict[str, Sequence[Value]] = {}
        start = 0
        for group, size in zip(self._groups, sizes, strict=True):
            if size != 1 and not group.many:
                return None
            split[group.name] = op.operands[start : start + size]
            start += size
        return split

    def _bind(self, op: Op, operands: dict[str, Sequence[Value]]) -> dict[str, list[Type]] | None:
        """The types to write for each `!t`, if any give the op's own types when read."""
        claims = [(group.typing or "", types_of(operands[group.name])) for group in self._groups]
        typings, results = self.results.split(), types_of(op.results)
        whole = typings[0] if len(typings) == 1 and typings[0] in self.derived else None
        if len(typings) == 1 and typings[0] in self._lists:
            claims.append((typings[0], results))
        elif len(typings) == len(results):
            claims += [(typing, [type_]) for typing, type_ in zip(typings, results, strict=True)]
        elif not whole:
            return None
        named: dict[str, list[Type]] = {}
        for typing, types in claims:
            if types and typing not in FIXED and typing not in op.attributes.keys() & self._shown:
                named.setdefault(typing, types if typing in self._lists else types[:1])
        fits = all(self._types(t, named, op.attributes, len(types)) == types for t, types in claims)
        if whole and self._types(whole, named, op.attributes, None) != results:
            return None
        return named if fits else None


def segment_sizes(op: Op, count: int) -> list[int] | None:
    """The sizes of the op's `count` groups of operands, if it has sizes that add up."""
    given = op.attributes.get(SEGMENTS)
    sizes = [int(size) for size in given.values] if isinstance(given, ArrayAttr) else []
    fits = len(sizes) == count and sum(sizes) == len(op.operands) and min(sizes) >= 0
    return sizes if fits else None


def _spelled_name(op: Op) -> str:
    """Directly within a function, MLIR leaves the `func.` out."""
    in_function = op.name.startswith("func.") and op.parent and op.parent.name == "func.func"
    return op.name.removeprefix("func.") if in_function else op.name


class FirstFit(Form):
    """Formats without regions, of which the first that fits is used, both ways."""

    def __init__(self, *formats: Format) -> None:
        self._formats = formats

    def read(self, parser: Parser, draft: Draft) -> None:
        start, failures = parser.last_end, []
        for format_ in self._formats:
            try:
                format_.read(parser, draft)
                if parser.at(","):
                    raise parser.expected(f"the end of {draft.name}")
            except InputError as error:
                failures.append((max(parser.position, error.offset), error))
                parser.advance(start)
                draft.clear()
            else:
                return
        # The format that read furthest is the one that was meant.
        raise max(reversed(failures), key=lambda failure: failure[0])[1]

    def write(self, printer: Printer, op: Op) -> list[Piece] | None:
        return next(filter(None, (format_.write(printer, op) for format_ in self._formats)), None)


def short_or_signature(
    head: str,
    types: str = "!t",
    results: str = "t",
    inherent: str = "",
    using: Mapping[str, Codec | Clause] | None = None,
) -> FirstFit:
    """`head : types` where that says all, else `head : signature`."""
    return FirstFit(
        Format(f"{head} attr-dict : {types}", results, inherent, using or {}),
        Format(f"{head} attr-dict : signature", "", inherent, using or {}),
    )


def generic_tail(inherent: str) -> Format:
    """The generic form after a bare name, which some ops use when their types differ."""
    return Format("(%operands*) properties attr-dict : signature", inherent=inherent)


ATTRIBUTES_THEN_OPERANDS = Format(" attr-dict(? %operands*:ts : !ts*?)")
"""The form of most terminators."""
