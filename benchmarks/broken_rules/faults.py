"""The faults that can be put into a `Pattern` record. Each is one edit that would still compile."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

from irstep.rewrites.rules.declared import Declared
from irstep.rewrites.rules.signatures import Parameter, ParameterKind
from irstep.rewrites.tablegen.language.values import Dag, Datum, Entry, Lazy, Record, spell
from irstep.rewrites.tablegen.vocabulary import Vocabulary, is_a

KINDS = (
    *("op left out", "another op", "operands swapped", "another value", "attributes swapped"),
    *("attribute dropped", "another constant", "condition removed", "pattern loosened"),
)
_LOOKALIKES = """Add Sub, AddV2 Sub, Add Subtract, Mul Div, Mul RealDiv, Maximum Minimum, Max Min,
    Less LessEqual, Greater GreaterEqual, Equal NotEqual, Sqrt Rsqrt, Relu Relu6, Relu1 Relu0To1,
    Floor Ceil, Round Floor, FloorDiv Div, FloorMod FloorDiv, Exp Expm1, Log Log1p, Log Exp,
    Sin Cos, Sum Mean, ReduceMax ReduceMin, ArgMax ArgMin, And Or, LogicalAnd LogicalOr, Neg Abs,
    Softmax LogSoftmax, Logistic Tanh, Square Abs, Real Imag, HardSwish Elu, Pow Div,
    BroadcastAdd BroadcastSub, BroadcastMul BroadcastDiv, BroadcastMax BroadcastMin,
    BroadcastAnd BroadcastOr, MaxPool2D AveragePool2D, SquaredDifference Maximum"""
_PAIRS = [pair.split() for pair in _LOOKALIKES.split(",")]
_NEUTRAL = {
    "activation": 'getStringAttr("NONE")',
    "^padding$": 'getStringAttr("VALID")',
    "stride_|dilation_|multiplier": "getI32IntegerAttr(1)",
    "_mask|batch_dims|^axis$": "getI32IntegerAttr(0)",
    "keep_|adj_|transpose_[ab]|align_|half_|exclusive|reverse|approximate": "getBoolAttr(false)",
}
"""What an author who forgets an attribute would put, by the attribute's name."""
_TWINS = {"NONE": "RELU", "RELU": "RELU6", "RELU6": "RELU", "true": "false", "false": "true"}
_TWINS |= {"LT": "LE", "LE": "LT", "GT": "GE", "GE": "GT", "EQ": "NE", "NE": "EQ"}


@dataclass(frozen=True)
class Fault:
    kind: str
    what: str
    record: Record


def with_field(record: Record, name: str, value: Datum) -> Record:
    return replace(record, _fields={**record.fields, name: Lazy(lambda: value, record.place)})


def places(entry: Entry, path: tuple[int, ...] = ()) -> Iterator[tuple[tuple[int, ...], Entry]]:
    yield path, entry
    for index, inner in enumerate(entry.value.arguments if isinstance(entry.value, Dag) else ()):
        yield from places(inner, (*path, index))


def put(entry: Entry, path: tuple[int, ...], new: Entry) -> Entry:
    if not path:
        return new
    arguments = list(entry.value.arguments)
    arguments[path[0]] = put(arguments[path[0]], path[1:], new)
    return replace(entry, value=Dag(entry.value.operator, tuple(arguments)))


def brief(entry: Entry) -> str:
    if isinstance(entry.value, Dag):
        return spell(entry.value.operator.value)
    return f"${entry.name}" if entry.value is None else spell(entry.value)


class Breaker:
    def __init__(self, records: dict[str, Record], vocabulary: Vocabulary) -> None:
        self.records, self.vocabulary = records, vocabulary

    def faults(self, rule: Record) -> Iterator[Fault]:
        source = Entry(rule.dag("sourcePattern"), None, rule.place)
        values = {
            inner.name: None
            for _, entry in places(source)
            for parameter, inner in self.arguments(entry)
            if parameter.kind is ParameterKind.OPERAND and inner.name not in (None, "_")
        }
        results = rule.items("resultPatterns")
        for number, dag in enumerate(results):
            whole = Entry(dag, None, rule.place)
            for path, entry in places(whole):
                for kind, what, new in self.of_result(entry, list(values)):
                    if isinstance(changed := put(whole, path, new).value, Dag):
                        edited = (*results[:number], changed, *results[number + 1 :])
                        where = ".".join(map(str, (number, *path)))
                        broken = with_field(rule, "resultPatterns", edited)
                        yield Fault(kind, f"{what} at {where}", broken)
        guards = rule.items("constraints")
        for number, guard in enumerate(guards):
            # These save work, and have no bearing on results.
            if not re.search("OneUse|RankAtMost", spell(guard)):
                rest = with_field(rule, "constraints", guards[:number] + guards[number + 1 :])
                yield Fault("condition removed", spell(guard), rest)
        seen = set()
        for path, entry in places(source):
            is_repeated = entry.value is None and entry.name in seen - {"_"}
            seen.add(entry.name)
            is_value = isinstance(entry.value, Record) and re.search(
                r"<|_AF_|Const|Is[A-Z]", spell(entry.value)
            )
            if is_repeated or is_value:
                free = Entry(None, "_" if is_repeated else entry.name or "_", entry.place)
                loosened = with_field(rule, "sourcePattern", put(source, path, free).value)
                where = ".".join(map(str, path))
                yield Fault("pattern loosened", f"{brief(entry)} at {where}", loosened)

    def arguments(self, entry: Entry) -> list[tuple[Parameter, Entry]]:
        """Those of an op; of anything else, none."""
        dag = entry.value
        if not isinstance(dag, Dag) or not is_a(dag.operator.value, "Op"):
            return []
        parameters = self.vocabulary.signature(dag.operator.value).parameters
        return list(zip(parameters, dag.arguments, strict=False))

    def of_result(self, entry: Entry, values: list[str]) -> Iterator[tuple[str, str, Entry]]:
        if entry.value is None and entry.name in values:
            for other in (name for name in values if name != entry.name):
                yield "another value", f"${other} for ${entry.name}", replace(entry, name=other)
        dag = entry.value
        held = dag.operator.value if isinstance(dag, Dag) else dag
        if isinstance(held, Record) and (other := _another_constant(held)):
            changed = (
                Dag(replace(dag.operator, value=other), dag.arguments) if dag != held else other
            )
            yield "another constant", brief(entry), replace(entry, value=changed)
        if not (arguments := self.arguments(entry)):
            return
        op, name = held, self.vocabulary.signature(held).name
        dialect, _, word = op.name.removesuffix("Op").partition("_")
        for pair in (pair for pair in _PAIRS if word in pair):
            if other := self.records.get(f"{dialect}_{pair[pair[0] == word]}Op"):
                changed = Dag(replace(dag.operator, value=other), dag.arguments)
                yield "another op", f"{other.name} for {op.name}", replace(entry, value=changed)
        if arguments[0][0].kind is ParameterKind.OPERAND:
            yield "op left out", op.name, arguments[0][1]
        traits = self.vocabulary.traits(name) or set()
        commutes = {Declared.COMMUTATIVE, Declared.HLO_COMMUTATIVE} & traits
        for (i, (one, a)), (j, (two, b)) in combinations(enumerate(arguments), 2):
            what = f"{one.name} and {two.name} of {op.name}"
            swapped = put(put(entry, (i,), b), (j,), a)
            if a == b or one.kind != two.kind:
                continue
            if one.kind.is_attribute and _are_alike(op, i, j):
                yield "attributes swapped", what, swapped
            elif not one.kind.is_attribute and not commutes:
                yield "operands swapped", what, swapped
        for index, (parameter, given) in enumerate(arguments):
            for names, call in _NEUTRAL.items():
                is_bound = parameter.kind.is_attribute and not isinstance(given.value, Record)
                if is_bound and re.search(names, parameter.name):
                    fixed = put(entry, (index,), Entry(f"$_builder.{call}", None, given.place))
                    yield "attribute dropped", f"{parameter.name} of {op.name}", fixed


def _are_alike(op: Record, *numbers: int) -> bool:
    """Whether these attributes have one type. Of an op that is only listed, that is not known."""
    stated = op.dag("arguments").arguments if op.get("arguments") else ()
    return bool(stated) and len({spell(stated[number].value) for number in numbers}) == 1


def _another_constant(record: Record) -> Record | None:
    """Of `ConstantAttr<…, "1">`, `TFL_AF_None` or `GetScalarOfType<1>`."""
    field = "expression" if record.is_a("NativeCodeCall") else "value"
    if not (record.is_a("ConstantAttr") or (record.is_a("NativeCodeCall") and record.template)):
        return None
    text = record.text(field)
    found = re.search(rf"(?<![\w$.])(\d+|({'|'.join(_TWINS)})\b)", text)
    if found is None:
        return None
    other = _TWINS.get(found[0]) or str(int(found[0]) + 1)
    return with_field(record, field, text[: found.start()] + other + text[found.end() :])
