"""Turns the source side of a DRR rule into a pattern and conditions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from irstep.ir.attributes import Attribute
from irstep.ir.core import Value
from irstep.ir.errors import ValuesUnknownError
from irstep.rewrites.rules.pattern import (
    Either,
    Extracted,
    OpPattern,
    Pattern,
    Tested,
    Var,
    Variadic,
)
from irstep.rewrites.rules.rule import Condition, Failure, Match, UnknownError
from irstep.rewrites.rules.signatures import Parameter, ParameterKind

from .cpp.objects import OutParameter, describe, type_of
from .cpp.signature import Signature
from .cpp.translate import CallFrame, Fragment
from .language.values import Dag, Datum, Entry, Record, spell
from .native import Site
from .symbols import Symbols, names_of, split_index
from .vocabulary import Vocabulary, condition_text, is_a, is_word, title_of


def check_count(dag: Dag, given: int, signature: Signature) -> None:
    # StableHLO is released apart from the rules that use it, and its ops gain optional attributes.
    later = signature.parameters[given:] if signature.name.startswith("stablehlo.") else ()
    if later and all(
        each.kind is ParameterKind.OPTIONAL_ATTRIBUTE and not each.default for each in later
    ):
        return
    if given != len(signature.parameters):
        names = ", ".join(parameter.name for parameter in signature.parameters)
        raise dag.operator.place.error(
            f"{spell(dag.operator.value)} takes {len(signature.parameters)} arguments ({names}), "
            f"but is given {given}"
        )


def _directive(value: Datum, word: str) -> Dag | None:
    return value if isinstance(value, Dag) and is_word(value.operator.value, word) else None


@dataclass
class SourceSide:
    vocabulary: Vocabulary
    symbols: Symbols

    def op(self, dag: Dag) -> OpPattern:
        head = dag.operator
        if not isinstance(head.value, Record) or not head.value.is_a("Op"):
            raise head.place.error(f"{spell(head.value)} is not an op")
        signature = self.vocabulary.signature(head.value)
        pairs = sum(_directive(entry.value, "either") is not None for entry in dag.arguments)
        check_count(dag, len(dag.arguments) + pairs, signature)
        name, index = split_index(head.name) if head.name else (None, None)
        fixed = all(kind is ParameterKind.OPERAND for kind in signature.results)
        variable = self.variable(name, len(signature.results) if fixed else None)
        parameters = iter(signature.parameters)
        operands: list[Pattern] = []
        attributes: dict[str, Tested] = {}
        for entry in dag.arguments:
            parameter = next(parameters)
            if either := _directive(entry.value, "either"):
                operands.append(self.either(either, parameter, next(parameters)))
            elif parameter.kind.is_attribute:
                attributes[parameter.name] = self.attribute(entry, parameter, signature)
            elif parameter.kind is ParameterKind.OPERAND:
                operands.append(self.operand(entry))
            else:
                operands.append(self.run(entry))
        return OpPattern(
            (signature.name,),
            tuple(operands),
            attributes,
            result=index or 0,
            any_result=index is None,
            binds_op=variable,
        )

    def variable(self, name: str | None, count: int | None = 1) -> Var | None:
        if name is None or name == "_":
            return None
        self.symbols.bound.setdefault(name, count)
        return Var(name)

    def either(self, dag: Dag, *parameters: Parameter) -> Either:
        if len(dag.arguments) != 2 or any(
            each.kind is not ParameterKind.OPERAND for each in parameters
        ):
            raise dag.operator.place.error("either stands for exactly two plain operands in a row")
        return Either((self.operand(dag.arguments[0]), self.operand(dag.arguments[1])))

    def run(self, entry: Entry) -> Variadic:
        if dag := _directive(entry.value, "variadic"):
            members = tuple(map(self.operand, dag.arguments))
            return Variadic(self.variable(dag.operator.name or entry.name, None), members)
        if isinstance(entry.value, Dag):
            return Variadic(None, (self.operand(entry),))
        return Variadic(self.variable(entry.name, None), each=self.leaf(replace(entry, name=None)))

    def operand(self, entry: Entry) -> Pattern:
        if not isinstance(entry.value, Dag):
            if is_a(entry.value, "AttrConstraint"):
                raise entry.place.error(f"{spell(entry.value)} is for an attribute, not an operand")
            return self.leaf(entry)
        head = entry.value.operator
        dag = Dag(replace(head, name=head.name or entry.name), entry.value.arguments)
        if is_word(head.value, "variadic"):
            raise head.place.error("this operand is not variadic")
        if isinstance(head.value, Record) and head.value.is_a("NativeCodeCall"):
            return self.native(dag, head.value)
        return self.op(dag)

    def attribute(self, entry: Entry, parameter: Parameter, signature: Signature) -> Tested:
        if isinstance(entry.value, Dag) or is_a(entry.value, "TypeConstraint"):
            raise entry.place.error(f"{parameter.name} is an attribute, but this is for an operand")
        leaf = replace(self.leaf(entry), default=parameter.default)
        if parameter.name not in signature.unknown_defaults or (stated := leaf.test) is None:
            return leaf

        def test(seen: object) -> object:
            if seen is None:
                raise UnknownError("it is absent, and its default is C++ that irstep cannot run")
            return stated(seen)

        return replace(leaf, test=test)

    def leaf(self, entry: Entry) -> Tested:
        constraint = entry.value
        if constraint is None:
            return Tested(self.variable(entry.name))
        if not isinstance(constraint, Record) or not constraint.is_a("Constraint"):
            raise entry.place.error(f"{spell(constraint)} is not a constraint")
        # Bound names are not at hand in the middle of a match.
        symbols = Symbols(missing=self.symbols.missing)
        fragment = symbols.note(self.vocabulary.test(constraint), 0, entry.place)
        # As in MLIR, an absent attribute fails, unless the test is about being absent.
        code = condition_text(constraint)
        takes_absent = "!$_self)" in f"{code})"

        def test(seen: object) -> object:
            subject = seen.type if isinstance(seen, Value) else seen
            return (seen is not None or takes_absent) and fragment.run(CallFrame(subject=subject))

        return Tested(self.variable(entry.name), spell(constraint), test, code=code)

    def native(self, dag: Dag, record: Record) -> Extracted:
        fragment = self.vocabulary.call(record)
        fragment = Symbols(missing=self.symbols.missing).note(
            fragment, len(dag.arguments), dag.operator.place
        )

        def extract(value: Value) -> list[Value | Attribute | None] | None:
            outputs = [OutParameter() for _ in dag.arguments]
            if not fragment.run(CallFrame(outputs, value.op)):
                return None
            return [each.value for each in outputs]

        parts = tuple(map(self.leaf, dag.arguments))
        title = "a constant" if record.name == "ConstantLikeMatcher" else title_of(record)
        return Extracted(title, extract, parts, self.variable(dag.operator.name))

    def conditions(self, holder: Record) -> list[Condition]:
        """Those that lack a helper come last."""
        made = sorted(self.constraints(holder), key=lambda pair: bool(pair[1].missing))
        plain = [condition for condition, _ in made]
        return [_yielding(condition, plain[i + 1 :]) for i, condition in enumerate(plain)]

    def constraints(self, holder: Record) -> Iterator[tuple[Condition, Fragment]]:
        for dag in holder.items("constraints"):
            if not isinstance(dag, Dag):
                raise holder.place.error(f"a constraint is written (Name $x), not {spell(dag)}")
            yield self.constraint(dag)

    def constraint(self, dag: Dag) -> tuple[Condition, Fragment]:
        head = dag.operator
        if not isinstance(head.value, Record) or not head.value.is_a("Constraint"):
            raise head.place.error(f"{spell(head.value)} is not a constraint")
        entries = [*([head] if head.name else []), *dag.arguments]
        readers = [self.symbols.reader(entry) for entry in entries]
        fragment = self.symbols.note(
            self.vocabulary.test(head.value), len(dag.arguments), head.place
        )
        on_type = head.value.is_a("TypeConstraint")
        if on_type and len(entries) != 1:
            raise head.place.error(f"{spell(head.value)} tests the type of exactly one value")
        assumed = f" (assuming {', '.join(fragment.assumed)})" if fragment.assumed else ""
        name = spell(dag)[1:-1] + assumed

        def test(found: Match) -> bool | Failure:
            names = names_of(found)
            values = [read(names) for read in readers]
            subject = (type_of(values[0]) if on_type else values[0]) if values else None
            frame = CallFrame(values[bool(head.name) :], subject, names, Site(found.root))
            if fragment.run(frame):
                return True
            seen = (
                f"${entry.name} is {_seen(value, name)}"
                for entry, value in zip(entries, values, strict=True)
            )
            return Failure(f"{name} is false: {', '.join(seen)}".removesuffix(": "))

        return Condition(name, test, condition_text(head.value)), fragment


def _seen(value: object, condition: str) -> str:
    if isinstance(value, Value) and "Use" in condition:
        return f"{describe(value)} with {len(value.uses)} uses"
    return describe(value)


def _yielding(condition: Condition, later: Sequence[Condition]) -> Condition:
    """`condition`, except that if it is unknown and a later one is false, that is the answer."""

    def test(found: Match) -> bool | Failure:
        try:
            return condition.test(found)
        except (UnknownError, ValuesUnknownError):
            for other in later:
                try:
                    if not (outcome := other.test(found)):
                        return outcome
                except (UnknownError, ValuesUnknownError):
                    continue
            raise

    return replace(condition, test=test)
