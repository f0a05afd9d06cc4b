"""Turns the result side of a DRR rule into a builder."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from irstep.ir.attributes import quote
from irstep.ir.core import Op, Value
from irstep.ir.dialects import is_removable
from irstep.ir.dialects.definition import InvalidOpError
from irstep.ir.location import Location
from irstep.ir.types import Type
from irstep.rewrites.rules.rule import Match
from irstep.rewrites.rules.signatures import ParameterKind

from .cpp.objects import describe, item_of, type_of
from .cpp.signature import Signature
from .cpp.translate import CallFrame, Fragment
from .language.values import Dag, Entry, Record, spell
from .native import Site
from .source import check_count
from .symbols import Names, Symbols, names_of, results_of, split_index
from .vocabulary import Vocabulary, is_a, is_word


@dataclass
class Built:
    """What one run of a builder has made so far. Its ops are in no block."""

    names: Names
    site: Site
    ops: list[Op] = field(default_factory=list)
    typed: list[Op] = field(default_factory=list)
    replacement: list[Value] = field(default_factory=list)


class UntypedError(InvalidOpError):
    """An op could not be built, after those that are `earlier`. `inferring` tells of it, and then
    of each op around it, whether it has to infer its types."""

    def __init__(self, message: str, earlier: Sequence[Op]) -> None:
        super().__init__(message)
        self.earlier, self.inferring = earlier, list[bool]()


Maker = Callable[[Built], object]
TypesMaker = Callable[[Built], Sequence[Type]]


def commit(built: Built, found: Match) -> list[Value]:
    found.typed = built.typed
    for op in built.ops:
        if op.block is None and not (op.results and is_removable(op)):
            found.emit(op)
    for edit in built.site.edits:
        edit(found.editor)
    return built.replacement


@dataclass
class ResultSide:
    vocabulary: Vocabulary
    symbols: Symbols

    def builder(self, rule: Record, root: Signature) -> Callable[[Match], Built]:
        """The last values of the result patterns replace the root; those before are auxiliary."""
        dags = self.dags(rule, "resultPatterns")
        counts = [self.count(dag) for dag in dags]
        wanted, start = len(root.results), len(dags)
        while start > 0 and sum(counts[start:]) < wanted:
            start -= 1
        lone = start == len(dags) - 1
        variadic = any(kind is not ParameterKind.OPERAND for kind in root.results)
        if sum(counts[start:]) != wanted and not (lone and variadic):
            place = dags[start].operator.place if start < len(dags) else rule.place
            given = sum(counts[start:])
            raise place.error(f"{root.name} has {wanted} results, but this replaces {given}")
        makers = [self.dag(dag) for dag in dags[:start]]
        for index in range(start, len(dags)):
            first = sum(counts[start:index])
            span = slice(None) if lone else slice(first, first + counts[index])
            makers.append(self.dag(dags[index], _root_types(span)))
        after = [self.dag(dag) for dag in self.dags(rule, "supplementalPatterns")]

        def build(found: Match) -> Built:
            built = Built(names_of(found), Site(found.root))
            made = [make(built) for make in makers]
            for thing, count in zip(made[start:], counts[start:], strict=True):
                built.replacement += _values(thing) if count else []
            for make in after:
                make(built)
            return built

        return build

    def dags(self, rule: Record, name: str) -> list[Dag]:
        for item in rule.items(name):
            if not isinstance(item, Dag):
                raise rule.place.error(f"a result is written (Op …), not {spell(item)}")
        return [item for item in rule.items(name) if isinstance(item, Dag)]

    def count(self, dag: Dag) -> int:
        head = dag.operator
        if not isinstance(head.value, Record) or split_index(head.name or "")[1] is not None:
            return 1
        if head.value.is_a("Op"):
            return len(self.vocabulary.signature(head.value).results)
        count = head.value.get("numReturns")
        return count if isinstance(count, int) else 1

    def dag(self, dag: Dag, types: TypesMaker | None = None) -> Maker:
        head, entries, directives = dag.operator, list(dag.arguments), dict[str, Dag]()
        while entries and isinstance(last := entries[-1].value, Dag):
            word = spell(last.operator.value)
            if word not in ("returnType", "location"):
                break
            directives[word] = last
            entries.pop()
        name, index = split_index(head.name) if head.name else (None, None)
        if is_word(head.value, "replaceWithValue"):
            if len(entries) != 1:
                raise head.place.error("replaceWithValue takes one value")
            make = self.arguments(entries, lambda built, values: values[0])
        elif is_word(head.value, "variadic"):
            make = self.arguments(entries, lambda built, values: tuple(values))
        elif isinstance(head.value, Record) and head.value.is_a("NativeCodeCall"):
            make = self.native(head, head.value, entries)
        elif isinstance(head.value, Record) and head.value.is_a("Op"):
            signature = self.vocabulary.signature(head.value)
            check_count(dag, len(entries), signature)
            make = self.op(signature, entries, directives, types if index is None else None)
        else:
            raise head.place.error(f"{spell(head.value)} is neither an op nor a NativeCodeCall")
        if name is None:
            return make
        self.symbols.bound[name] = None

        def bind(built: Built) -> object:
            made = built.names[name] = make(built)
            return made if index is None else item_of(results_of(made), index)

        return bind

    def arguments(
        self, entries: Sequence[Entry], then: Callable[[Built, list[object]], object]
    ) -> Maker:
        """As in MLIR, the dags are built first, so a name may be used left of its dag."""
        order = sorted(range(len(entries)), key=lambda i: not isinstance(entries[i].value, Dag))
        makers = {index: self.argument(entries[index]) for index in order}

        def make(built: Built) -> object:
            values = {index: results_of(maker(built)) for index, maker in makers.items()}
            return then(built, [values[index] for index in range(len(entries))])

        return make

    def argument(self, entry: Entry) -> Maker:
        value = entry.value
        if isinstance(value, Dag):
            head = replace(value.operator, name=value.operator.name or entry.name)
            return self.dag(Dag(head, value.arguments))
        if isinstance(value, Record) and value.is_a("NativeCodeCall"):
            return self.native(entry, value, [], on_self=entry.name is not None)
        if isinstance(value, Record) and value.is_a("ConstantAttr"):
            constant = self.vocabulary.constant(entry, value.record("attr"), value.text("value"))
            return self.fixed(constant, entry)
        if isinstance(value, Record) and value.is_a("EnumCase") and value.is_a("Attr"):
            number = str(value.get("value"))
            return self.fixed(self.vocabulary.constant(entry, value, number), entry)
        if isinstance(value, str | int):
            return self.fixed(self.vocabulary.expression(str(value), spell(value)), entry)
        if value is not None and not (entry.name and is_a(value, "Constraint")):
            raise entry.place.error(f"{spell(value)} cannot be built: it is not a constant")
        read = self.symbols.reader(entry)
        return lambda built: read(built.names)

    def fixed(self, fragment: Fragment, entry: Entry) -> Maker:
        run = self.symbols.note(fragment, 0, entry.place).run
        return lambda built: run(CallFrame((), None, built.names, built.site))

    def native(
        self, head: Entry, record: Record, entries: Sequence[Entry], *, on_self: bool = False
    ) -> Maker:
        def call(built: Built, values: list[object]) -> object:
            subject = values[0] if values else None
            made = fragment.run(CallFrame(values, subject, built.names, built.site))
            op = made.op if isinstance(made, Value) else made
            built.ops += [op] if isinstance(op, Op) else []
            return made

        given = [replace(head, value=None)] if on_self else entries
        make = self.arguments(given, call)
        fragment = self.symbols.note(self.vocabulary.call(record), len(given), head.place)
        return make

    def op(
        self,
        signature: Signature,
        entries: Sequence[Entry],
        directives: dict[str, Dag],
        types: TypesMaker | None,
    ) -> Maker:
        def create(built: Built, values: list[object]) -> Op:
            try:
                op = signature.make(values, types(built) if types else None)
            except InvalidOpError as error:
                raise UntypedError(str(error), built.ops) from error
            op.location = locate(built) if locate else None
            built.ops.append(op)
            built.typed += [op] if signature.has_own_type else []
            return op

        def traced(built: Built) -> object:
            try:
                return make(built)
            except UntypedError as error:
                error.inferring.append(types is None)
                raise

        if signature.has_own_type and "returnType" not in directives:
            types = None
        make = self.arguments(entries, create)
        locate = self.location(directives["location"]) if "location" in directives else None
        if "returnType" in directives:
            stated = self.arguments(directives["returnType"].arguments, lambda _, values: values)
            types = types or (lambda built: _types(stated(built)))
        if types is None and not signature.infers_types:
            self.symbols.missing[f"the result type of {signature.name}"] = None
        return traced

    def location(self, dag: Dag) -> Callable[[Built], Location | None]:
        named = [Location(quote(e.value)) for e in dag.arguments if isinstance(e.value, str)]
        readers = [self.symbols.reader(e) for e in dag.arguments if not isinstance(e.value, str)]

        def locate(built: Built) -> Location | None:
            found = [*filter(None, (_location(read(built.names)) for read in readers)), *named]
            if len(found) < 2:
                return found[0] if found else None
            return Location(f"fused[{', '.join(each.text for each in found)}]", found[0].aliases)

        return locate


def _root_types(span: slice) -> TypesMaker:
    return lambda built: [result.type for result in built.site.root.results[span]]


def _types(things: object) -> list[Type]:
    if isinstance(things, list | tuple):
        return [type_ for thing in things for type_ in _types(thing)]
    return [type_of(things)]


def _location(thing: object) -> Location | None:
    thing = thing[0] if isinstance(thing, tuple) and thing else thing
    thing = thing.op or thing if isinstance(thing, Value) else thing
    return thing.location if isinstance(thing, Op | Value) else None


def _values(thing: object) -> list[Value]:
    if isinstance(thing, Op):
        return list(thing.results)
    if isinstance(thing, tuple | list):
        return [value for each in thing for value in _values(each)]
    if not isinstance(thing, Value):
        raise InvalidOpError(f"{describe(thing)} cannot replace a result: it is not a value")
    return [thing]
