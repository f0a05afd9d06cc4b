"""The clauses that formats are made of. Each reads its piece of an op and writes it back."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar

from irstep.ir.attributes import Attribute
from irstep.ir.core import Attributes, Op, Region, Value
from irstep.ir.dense import ElementsAttr
from irstep.ir.types import FunctionType, Type, join_types

from .codecs import Codec
from .form import Body, Piece, read_attributes
from .implied import body_implying, only_block, terminate

if TYPE_CHECKING:
    from irstep.ir.syntax.draft import Draft
    from irstep.ir.syntax.parser import Parser
    from irstep.ir.syntax.printer import Printer
    from irstep.ir.syntax.scanner import Use


T = TypeVar("T")


class MisfitError(Exception):
    """The op is not one that this format could have read."""


def fitting(found: T | None) -> T:
    if found is None:
        raise MisfitError
    return found


@dataclass
class Reading:
    parser: Parser
    draft: Draft
    inherent: Collection[str]
    operands: dict[str, list[Use]] = field(default_factory=dict)
    types: dict[str, list[Type]] = field(default_factory=dict)


@dataclass
class Writing:
    """`attributes` lacks those that have their default value; `shown` have a clause."""

    printer: Printer
    op: Op
    attributes: Mapping[str, Attribute]
    shown: Collection[str]
    operands: dict[str, Sequence[Value]]
    types: dict[str, list[Type]]


class Clause(ABC):
    lead = ""
    """The space before the clause, which is written only if the clause is."""
    attributes: Sequence[str] = ()
    """The names of the attributes that the clause spells."""

    def starts(self, parser: Parser) -> bool:
        """Whether the clause is next, where it opens an optional group."""
        return True

    def present(self, state: Writing) -> bool:
        """Whether the op has anything for this clause, so that its optional group is written."""
        return any(name in state.attributes for name in self.attributes)

    def skip(self, state: Reading) -> None:  # noqa: B027
        """Note that the clause's optional group is absent."""

    def walk(self) -> Iterator[Clause]:
        yield self

    @abstractmethod
    def read(self, state: Reading) -> None: ...

    @abstractmethod
    def write(self, state: Writing) -> Piece | list[Piece]: ...


def write_all(clauses: Sequence[Clause], state: Writing) -> list[Piece]:
    pieces: list[Piece] = []
    for clause in clauses:
        if written := clause.write(state):
            pieces.append(clause.lead)
            pieces += written if isinstance(written, list) else [written]
    return pieces


@dataclass
class Literal(Clause):
    token: str

    def read(self, state: Reading) -> None:
        state.parser.expect(self.token)

    def write(self, state: Writing) -> str:
        return self.token


@dataclass
class OptionalClauses(Clause):
    """Clauses that are there or not as one. The literals that open it tell which."""

    clauses: list[Clause]

    def walk(self) -> Iterator[Clause]:
        for clause in self.clauses:
            yield from clause.walk()

    def starts(self, parser: Parser) -> bool:
        with parser.looking_ahead():
            for clause in self.clauses:
                if not isinstance(clause, Literal):
                    return clause.starts(parser)
                if not parser.accept(clause.token):
                    return False
                if clause.token.isidentifier():
                    break
        return True

    def read(self, state: Reading) -> None:
        is_there = self.starts(state.parser)
        for clause in self.clauses:
            (clause.read if is_there else clause.skip)(state)

    def write(self, state: Writing) -> list[Piece]:
        is_there = any(clause.present(state) for clause in self.clauses)
        return write_all(self.clauses, state) if is_there else []


@dataclass
class Operands(Clause):
    """One operand or, with `many`, any number. `typing` says what their types are."""

    name: str
    many: bool
    typing: str | None

    def starts(self, parser: Parser) -> bool:
        return parser.at_operand()

    def present(self, state: Writing) -> bool:
        return bool(state.operands[self.name])

    def read(self, state: Reading) -> None:
        state.operands[self.name] = state.parser.uses() if self.many else [state.parser.use()]

    def write(self, state: Writing) -> str:
        return state.printer.values(state.operands[self.name])


@dataclass
class Types(Clause):
    """One type or, with `many`, one or more."""

    name: str
    many: bool

    def present(self, state: Writing) -> bool:
        return bool(state.types.get(self.name))

    def read(self, state: Reading) -> None:
        parser, start = state.parser, state.parser.position
        # A signature is another format's to read, and that one has the better error for it.
        if parser.at("(") and not self.many:
            raise parser.extents.expected("a type", start)
        state.types[self.name] = parser.separated(parser.type) if self.many else [parser.type()]

    def write(self, state: Writing) -> str:
        types = state.types.get(self.name)
        if not types or (isinstance(types[0], FunctionType) and not self.many):
            raise MisfitError
        return join_types(types)


class Arrow(Clause):
    """An optional `-> t` or `-> (t, …)`, which gives the types `results`."""

    def __init__(self, brackets: bool = True) -> None:
        self._brackets = brackets

    def read(self, state: Reading) -> None:
        state.types["results"] = state.parser.arrow_types()

    def write(self, state: Writing) -> str:
        return state.printer.arrow_types(state.op, self._brackets).lstrip()


class SignatureClause(Clause):
    def read(self, state: Reading) -> None:
        signature = state.parser.function_type()
        state.draft.operand_types = list(signature.inputs)
        state.draft.result_types = list(signature.results)

    def write(self, state: Writing) -> str:
        return state.printer.signature(state.op)


class Named(Clause):
    """The attribute `name`, as `codec` spells it."""

    def __init__(self, name: str, codec: Codec) -> None:
        self.attributes = (name,)
        self._name, self._codec = name, codec

    def starts(self, parser: Parser) -> bool:
        return self._codec.starts(parser)

    def read(self, state: Reading) -> None:
        start = state.parser.position
        if self._name in state.draft.properties:
            raise state.parser.error(f"the attribute {self._name} is given twice", start)
        state.draft.properties[self._name] = self._codec.read(state.parser)

    def write(self, state: Writing) -> str:
        value = state.attributes.get(self._name)
        return fitting(self._codec.write(state.printer, fitting(value)))


class Contents(Clause):
    """The constant `name` without its type, which `typing` gives from the other attributes."""

    def __init__(self, name: str, typing: Callable[[Attributes], Type | None]) -> None:
        self.attributes = (name,)
        self._typing = typing

    def read(self, state: Reading) -> None:
        parser, start = state.parser, state.parser.position
        type_ = self._typing(state.draft.properties)
        if type_ is None or not parser.at(("dense", "sparse")):
            raise parser.expected("a constant, such as dense<0>")
        parser.advance(parser.extents.attribute(start, typed=False))
        contents = parser.terms.elements(start, parser.last_end, type_)
        state.draft.properties[self.attributes[0]] = contents

    def write(self, state: Writing) -> str:
        value, type_ = state.attributes[self.attributes[0]], self._typing(state.attributes)
        if not isinstance(value, ElementsAttr) or value.type != type_:
            raise MisfitError
        return state.printer.attribute(value).removesuffix(f" : {type_}")


class Dictionary(Clause):
    """The attributes that no other clause spells."""

    def present(self, state: Writing) -> bool:
        return any(name not in state.shown for name in state.attributes)

    def read(self, state: Reading) -> None:
        read_attributes(state.parser, state.draft, state.inherent)

    def write(self, state: Writing) -> str:
        rest = {name: value for name, value in state.attributes.items() if name not in state.shown}
        return state.printer.dictionary(rest) if rest else ""


class Properties(Clause):
    """`<{…}>`, as in the generic form."""

    def read(self, state: Reading) -> None:
        state.draft.properties.update(state.parser.properties())

    def write(self, state: Writing) -> str:
        state.shown = state.op.properties
        return state.printer.properties(state.op).lstrip()


@dataclass
class RegionClause(Clause):
    """The region `index`. It has one block if it has a `terminator`, which may be left out."""

    index: int = 0
    terminator: str | None = None

    def present(self, state: Writing) -> bool:
        return bool(state.op.regions[self.index].blocks)

    def skip(self, state: Reading) -> None:
        state.draft.regions.append(Region())

    def read(self, state: Reading) -> None:
        region = state.parser.region(() if state.parser.at_empty_region() else None)
        if self.terminator:
            terminate(state.parser, state.draft, region, self.terminator)
        state.draft.regions.append(region)

    def write(self, state: Writing) -> Piece | list[Piece]:
        region = state.op.regions[self.index]
        if self.terminator is None:
            is_bare = len(region.blocks) == 1 and not region.blocks[0].arguments
            return Body(region, header=not is_bare)
        if only_block(region, self.terminator) is None:
            raise MisfitError
        return body_implying(region, self.terminator, header=True)
