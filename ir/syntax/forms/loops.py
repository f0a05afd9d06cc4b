"""The forms of scf."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from irstep.ir.attributes import ArrayAttr, Attribute, UnitAttr
from irstep.ir.core import Block, Op, Region, Value
from irstep.ir.syntax.draft import BlockParameter, Draft
from irstep.ir.syntax.scanner import Use
from irstep.ir.types import I32, I64, INDEX, Type, join_types

from .clauses import Arrow, Clause, RegionClause
from .codecs import Codec, Keyword
from .form import Body, Break, Form, Piece, read_attributes, read_keyword_attributes, register_all
from .format import ATTRIBUTES_THEN_OPERANDS, SEGMENTS, Format, segment_sizes
from .implied import body_implying, only_block, terminate, types_of
from .tensors import mixed_text, read_mixed

if TYPE_CHECKING:
    from irstep.ir.syntax.parser import Parser
    from irstep.ir.syntax.printer import Printer

_BOUNDS = ("staticLowerBound", "staticUpperBound", "staticStep")


def read_carried(parser: Parser, draft: Draft, keyword: str) -> list[BlockParameter]:
    """Read an optional `keyword(%x = %initial, …) -> (types)`, as operands and results."""
    if not parser.accept(keyword):
        return []
    pairs = parser.bracketed("(", parser.assignment, ")")
    draft.result_types = parser.arrow_types()
    draft.operands += [initial for _, initial in pairs]
    draft.operand_types += draft.result_types
    parser.check_counts(draft)
    return [BlockParameter(name, t) for (name, _), t in zip(pairs, draft.result_types, strict=True)]


def carried_text(printer: Printer, op: Op, keyword: str) -> str:
    count = len(op.results)
    if not count:
        return ""
    pairs = printer.assignments(op.body.arguments[-count:], op.operands[-count:])
    return f" {keyword}({pairs}){printer.arrow_types(op)}"


def read_body(
    parser: Parser, draft: Draft, parameters: Sequence[BlockParameter], last: str
) -> None:
    draft.regions.append(parser.region(parameters))
    terminate(parser, draft, draft.regions[-1], last)


def argument_types(op: Op, terminator: str) -> list[Type] | None:
    """The argument types of the op's one block, if it has just one."""
    block = only_block(op.regions[0], terminator) if len(op.regions) == 1 else None
    return types_of(block.arguments) if block else None


class ForForm(Form):
    def read(self, parser: Parser, draft: Draft) -> None:
        if parser.accept("unsigned"):
            draft.properties["unsignedCmp"] = UnitAttr()
        counter = parser.use()
        for token in ("=", "to", "step"):
            parser.expect(token)
            draft.operands.append(parser.use())
            draft.operand_types.append(None)
        carried = read_carried(parser, draft, "iter_args")
        type_ = parser.type() if parser.accept(":") else parser.terms.intern(INDEX)
        draft.operand_types[:3] = [type_] * 3
        read_body(parser, draft, [BlockParameter(counter, type_), *carried], "scf.yield")
        read_attributes(parser, draft)

    def write(self, printer: Printer, op: Op) -> list[Piece] | None:
        arguments, results = argument_types(op, "scf.yield"), types_of(op.results)
        if not arguments or arguments[1:] != results:
            return None
        if types_of(op.operands) != arguments[:1] * 3 + results:
            return None
        low, high, step = (value.name for value in op.operands[:3])
        shown = ["unsignedCmp"] if op.attributes.get("unsignedCmp") == UnitAttr() else []
        text = op.name + (" unsigned" if shown else "")
        text += f" {op.body.arguments[0].name} = {low} to {high} step {step}"
        text += carried_text(printer, op, "iter_args")
        text += " " if arguments[0] == INDEX else f" : {arguments[0]} "
        body = body_implying(op.regions[0], "scf.yield")
        return [text, body, printer.attributes(op, shown)]


class ScfWhileForm(Form):
    def read(self, parser: Parser, draft: Draft) -> None:
        pairs = parser.bracketed("(", parser.assignment, ")") if parser.at("(") else []
        parser.expect(":")
        signature = parser.function_type()
        draft.operands = [initial for _, initial in pairs]
        draft.operand_types, draft.result_types = list(signature.inputs), list(signature.results)
        parser.check_counts(draft)
        typed = zip(pairs, signature.inputs, strict=True)
        draft.regions.append(parser.region([BlockParameter(name, t) for (name, _), t in typed]))
        parser.expect("do")
        draft.regions.append(parser.region())
        read_keyword_attributes(parser, draft)

    def write(self, printer: Printer, op: Op) -> list[Piece] | None:
        before = only_block(op.regions[0]) if len(op.regions) == 2 else None
        if before is None or types_of(before.arguments) != types_of(op.operands):
            return None
        pairs = f" ({printer.assignments(before.arguments, op.operands)})" if op.operands else ""
        head = f"{op.name}{pairs} : {printer.signature(op)} "
        rest = printer.attributes(op, lead=" attributes ")
        return [head, Body(op.regions[0], header=False), " do ", Body(op.regions[1]), rest]


def _split(values: Sequence[Value], sizes: Sequence[int]) -> list[Sequence[Value]]:
    return [values[sum(sizes[:index]) :][:size] for index, size in enumerate(sizes)]


class ParallelForm(Form):
    def read(self, parser: Parser, draft: Draft) -> None:
        index, counters = parser.terms.intern(INDEX), parser.bracketed("(", parser.use, ")")
        for token in ("=", "to", "step"):
            parser.expect(token)
            start, uses = parser.position, parser.bracketed("(", parser.use, ")")
            if len(uses) != len(counters):
                raise parser.error(f"expected {len(counters)} values, one for each loop", start)
            draft.operands += uses
        initial = parser.bracketed("(", parser.use, ")") if parser.accept("init") else []
        draft.result_types = parser.arrow_types()
        draft.operand_types = [*[index] * len(draft.operands), *draft.result_types]
        draft.operands += initial
        draft.properties[SEGMENTS] = ArrayAttr(I32, (*[len(counters)] * 3, len(initial)))
        read_body(parser, draft, [BlockParameter(name, index) for name in counters], "scf.reduce")
        read_attributes(parser, draft)

    def write(self, printer: Printer, op: Op) -> list[Piece] | None:
        arguments, sizes = argument_types(op, "scf.reduce"), segment_sizes(op, 4)
        if arguments is None or sizes != [*[len(arguments)] * 3, len(op.results)]:
            return None
        if types_of(op.operands) != [INDEX] * 3 * len(arguments) + types_of(op.results):
            return None
        low, high, step, initial = map(printer.values, _split(op.operands, sizes))
        text = (
            f"{op.name} ({printer.values(op.body.arguments)}) = ({low}) to ({high}) step ({step})"
        )
        text += (f" init ({initial})" if initial else "") + printer.arrow_types(op, brackets=False)
        return [f"{text} ", Body(op.regions[0], header=False), printer.attributes(op, [SEGMENTS])]


class ForallForm(Form):
    def read(self, parser: Parser, draft: Draft) -> None:
        index, counters = parser.terms.intern(INDEX), parser.bracketed("(", parser.use, ")")
        bounds: list[tuple[Attribute, list[Use]]] = [
            (ArrayAttr(I64, (n,) * len(counters)), []) for n in (0, 1)
        ]
        if parser.accept("in"):
            lists = [bounds[0], read_mixed(parser, "()"), bounds[1]]
        else:
            lists = []
            for token in ("=", "to", "step"):
                parser.expect(token)
                lists.append(read_mixed(parser, "()"))
        for name, (static, uses) in zip(_BOUNDS, lists, strict=True):
            draft.properties[name] = static
            draft.operands += uses
            draft.operand_types += [index] * len(uses)
        carried = read_carried(parser, draft, "shared_outs")
        draft.properties[SEGMENTS] = ArrayAttr(I32, (*(len(u) for _, u in lists), len(carried)))
        draft.regions.append(
            parser.region([*(BlockParameter(n, index) for n in counters), *carried])
        )
        last = terminate(parser, draft, draft.regions[0], "scf.forall.in_parallel")
        if not last.regions:
            last.regions = (Region([Block()]),)
            last.regions[0].op = last
        read_attributes(parser, draft, ["mapping"])

    def write(self, printer: Printer, op: Op) -> list[Piece] | None:
        arguments, sizes = argument_types(op, "scf.forall.in_parallel"), segment_sizes(op, 4)
        if arguments is None or sizes is None:
            return None
        *groups, initial = _split(op.operands, sizes)
        count, results = len(arguments) - len(initial), types_of(op.results)
        texts = list(map(mixed_text, map(op.attributes.get, _BOUNDS), groups))
        if None in texts or types_of(initial) != results or arguments[count:] != results:
            return None
        low, high, step = texts
        from_zero = (low, step) == (", ".join("0" * count), ", ".join("1" * count))
        text = f"{op.name} ({printer.values(op.body.arguments[:count])})"
        text += f" in ({high})" if from_zero else f" = ({low}) to ({high}) step ({step})"
        text += carried_text(printer, op, "shared_outs")
        rest = printer.attributes(op, [SEGMENTS, *_BOUNDS])
        return [f"{text} ", Body(op.regions[0], header=False), rest]


class ScfReduceForm(Form):
    """One region for each value."""

    def read(self, parser: Parser, draft: Draft) -> None:
        if parser.accept("("):
            draft.operands = parser.separated(parser.use)
            parser.expect(":")
            draft.operand_types = list(parser.separated(parser.type))
            parser.expect(")")
            draft.regions = parser.separated(parser.region)
        read_attributes(parser, draft)

    def write(self, printer: Printer, op: Op) -> list[Piece] | None:
        if bool(op.operands) != bool(op.regions):
            return None
        values = f"({printer.values(op.operands)} : {join_types(types_of(op.operands))})"
        pieces: list[Piece] = [op.name, values if op.operands else ""]
        for index, region in enumerate(op.regions):
            pieces += [", " if index else " ", Body(region)]
        return [*pieces, printer.attributes(op)]


class IndexSwitchForm(Form):
    """The default region is written last, but is the op's first."""

    def read(self, parser: Parser, draft: Draft) -> None:
        draft.operands, draft.operand_types = [parser.use()], [parser.terms.intern(INDEX)]
        read_attributes(parser, draft)
        draft.result_types = parser.separated(parser.type) if parser.accept("->") else []
        cases = []
        while parser.accept("case"):
            cases.append(parser.integer())
            read_body(parser, draft, (), "scf.yield")
        parser.expect("default")
        read_body(parser, draft, (), "scf.yield")
        draft.regions.insert(0, draft.regions.pop())
        draft.properties["cases"] = ArrayAttr(I64, tuple(cases))

    def write(self, printer: Printer, op: Op) -> list[Piece] | None:
        cases = op.attributes.get("cases")
        if not isinstance(cases, ArrayAttr) or len(cases.values) != len(op.regions) - 1:
            return None
        if types_of(op.operands) != [INDEX]:
            return None
        results = f" -> {join_types(types_of(op.results))}" if op.results else ""
        rest = printer.attributes(op, ["cases"])
        pieces: list[Piece] = [f"{op.name} {op.operands[0].name}{rest}{results}"]
        for case, region in zip(cases.values, op.regions[1:], strict=True):
            pieces += [Break(), f"case {case} ", Body(region)]
        return [*pieces, Break(), "default ", Body(op.regions[0])]


_USING: dict[str, Codec | Clause] = {
    "arrow": Arrow(),
    "bare_arrow": Arrow(brackets=False),
    "no_inline": Keyword("no_inline"),
    "region": RegionClause(),
    "then": RegionClause(0, "scf.yield"),
    "otherwise": RegionClause(1, "scf.yield"),
}
_FORMS: dict[str, Form] = {
    "condition": Format("(%x:i1) attr-dict(? %operands*:ts : !ts*?)"),
    "execute_region": Format(
        " &bare_arrow(? $no_inline:no_inline?) &region attr-dict", "results", using=_USING
    ),
    "for": ForForm(),
    "forall": ForallForm(),
    "forall.in_parallel": Format(" &region attr-dict", using=_USING),
    "if": Format(" %x:i1 &arrow &then(? else &otherwise?) attr-dict", "results", using=_USING),
    "index_switch": IndexSwitchForm(),
    "parallel": ParallelForm(),
    "reduce": ScfReduceForm(),
    "reduce.return": Format(" %x:t attr-dict : !t"),
    "while": ScfWhileForm(),
    "yield": ATTRIBUTES_THEN_OPERANDS,
}

register_all("scf", _FORMS)
