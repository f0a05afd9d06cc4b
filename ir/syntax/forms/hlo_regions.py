"""The forms of HLO's `reduce` and `while`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from irstep.ir.core import Block, Op, Region
from irstep.ir.syntax.draft import BlockParameter, Draft
from irstep.ir.syntax.scanner import WORD, Use
from irstep.ir.types import I64, join_types, tensor

from .codecs import Integers
from .form import Body, Break, Form, Piece, read_attributes, read_keyword_attributes, register
from .implied import add_implied, only_block, types_of

if TYPE_CHECKING:
    from irstep.ir.syntax.parser import Parser
    from irstep.ir.syntax.printer import Printer

_APPLICABLE = frozenset({"add", "and", "maximum", "minimum", "multiply", "or", "xor"})


@dataclass(frozen=True)
class ReduceForm(Form):
    """With `compact`, a body of one op is written as `applies stablehlo.add`."""

    compact: bool = False

    def read(self, parser: Parser, draft: Draft) -> None:
        pairs = parser.separated(lambda: self._pair(parser))
        draft.operands = [pair[side] for side in (0, 1) for pair in pairs]
        applied = self._applied(parser, draft) if parser.accept("applies") else None
        for token in ("across", "dimensions", "="):
            parser.expect(token)
        draft.properties["dimensions"] = self._dimensions(draft.name).read(parser)
        read_attributes(parser, draft)
        parser.expect(":")
        signature = parser.function_type()
        draft.operand_types, draft.result_types = list(signature.inputs), list(signature.results)
        if applied is None:
            draft.regions.append(self._reducer(parser))
            return
        if len(pairs) != 1 or not signature.inputs:
            raise parser.error("'applies' takes one input, with its type", draft.offset)
        draft.spelling, draft.location = _COMPACT_REDUCE, parser.location()
        scalar = parser.terms.intern(tensor((), signature.inputs[0].element))
        block = Block([scalar, scalar])
        for argument, stem in zip(block.arguments, ("lhs", "rhs"), strict=True):
            argument.name, argument.location = parser.names.unused(stem), draft.location
        inner = add_implied(block, draft, applied, block.arguments, [scalar])
        inner.result.name = parser.names.unused("reduced")
        add_implied(block, draft, f"{inner.dialect}.return", inner.results)
        draft.regions.append(Region([block]))

    def _dimensions(self, name: str) -> Integers:
        return Integers(I64, dense=name.startswith("mhlo."))

    def _pair(self, parser: Parser) -> tuple[Use, Use]:
        parser.expect("(")
        value = parser.use()
        parser.expect("init")
        parser.expect(":")
        initial = parser.use()
        parser.expect(")")
        return value, initial

    def _applied(self, parser: Parser, draft: Draft) -> str:
        start, dialect = parser.position, draft.name.removesuffix("reduce")
        found = parser.take(WORD)
        if found is None or found.group() not in {dialect + name for name in _APPLICABLE}:
            raise parser.extents.expected(f"a commutative op, such as {dialect}add", start)
        return found.group()

    def _reducer(self, parser: Parser) -> Region:
        parser.expect("reducer")
        pairs = []
        while parser.at("("):
            start = parser.position
            pairs.append(parser.bracketed("(", parser.parameter, ")"))
            if len(pairs[-1]) != 2:
                raise parser.error("a reducer's arguments come in pairs", start)
        return parser.region([pair[side] for side in (0, 1) for pair in pairs])

    def write(self, printer: Printer, op: Op) -> list[Piece] | None:
        count, given = len(op.operands) // 2, op.attributes.get("dimensions")
        dimensions = given and self._dimensions(op.name).write(printer, given)
        block = only_block(op.regions[0]) if len(op.regions) == 1 else None
        if not (count and dimensions and block):
            return None
        if not len(block.arguments) == len(op.operands) == 2 * count:
            return None
        pairs = zip(op.operands[:count], op.operands[count:], strict=True)
        head = op.name + ", ".join(f"({value.name} init: {init.name})" for value, init in pairs)
        tail = f" across dimensions = {dimensions}{printer.attributes(op, ['dimensions'])}"
        tail += f" : {printer.signature(op)}"
        if self.compact and block.first and self._is_implied(op, block):
            return [f"{head} applies {block.first.name}{tail}"]
        texts = [printer.parameter(argument) for argument in block.arguments]
        reducer = "".join(f"({a}, {b}) " for a, b in zip(texts, texts[count:], strict=False))
        return [head + tail, Break(1), f"reducer{reducer} ", Body(op.regions[0], header=False)]

    def _is_implied(self, op: Op, block: Block) -> bool:
        inner, last = block.first, block.last
        if inner is None or last is None or inner.next is not last or len(op.operands) != 2:
            return False
        scalar = tensor((), op.operands[0].type.element)
        return (
            inner.name.removeprefix(f"{op.dialect}.") in _APPLICABLE
            and last.name == f"{op.dialect}.return"
            and inner.operands == tuple(block.arguments)
            and last.operands == inner.results
            and types_of([*inner.operands, *inner.results]) == [scalar] * 3
            and not (inner.attributes or last.attributes)
            and {inner.location, last.location} <= {op.location, None}
        )


class WhileForm(Form):
    def read(self, parser: Parser, draft: Draft) -> None:
        pairs = parser.bracketed("(", parser.assignment, ")")
        types = []
        if pairs:
            parser.expect(":")
            types = parser.separated(parser.type)
        draft.operands = [initial for _, initial in pairs]
        draft.operand_types, draft.result_types = list(types), types
        parser.check_counts(draft)
        read_keyword_attributes(parser, draft)
        parameters = [BlockParameter(name, t) for (name, _), t in zip(pairs, types, strict=True)]
        for keyword in ("cond", "do"):
            parser.expect(keyword)
            draft.regions.append(parser.region(parameters))

    def write(self, printer: Printer, op: Op) -> list[Piece] | None:
        blocks = [block for region in op.regions if (block := only_block(region))]
        if len(blocks) != 2 or len(op.regions) != 2:
            return None
        types, (condition, body) = types_of(op.operands), (block.arguments for block in blocks)
        if any(types_of(values) != types for values in (op.results, condition, body)):
            return None
        if printer.values(condition) != printer.values(body):
            return None
        head = f"{op.name}({printer.assignments(body, op.operands)})"
        head += f" : {join_types(types)}" if types else ""
        head += printer.attributes(op, lead=" attributes ")
        first, second = (Body(region, header=False) for region in op.regions)
        return [head, Break(), "cond ", first, " do ", second]


_COMPACT_REDUCE = ReduceForm(compact=True)
register(ReduceForm(), "stablehlo.reduce", "mhlo.reduce")
register(WhileForm(), "stablehlo.while", "mhlo.while")
