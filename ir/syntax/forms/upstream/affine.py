"""The forms of affine."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

from irstep.ir.attributes import ArrayAttr, Attribute, IntAttr, ListAttr
from irstep.ir.core import Op, Value
from irstep.ir.syntax.draft import BlockParameter, Draft
from irstep.ir.syntax.forms.clauses import (
    Arrow,
    Clause,
    Operands,
    Reading,
    RegionClause,
    Writing,
    fitting,
)
from irstep.ir.syntax.forms.codecs import Codec, Keyword, OneOf, dense_of, integers_of
from irstep.ir.syntax.forms.form import Form, Piece, read_attributes, register_all
from irstep.ir.syntax.forms.format import ATTRIBUTES_THEN_OPERANDS, SEGMENTS, Format, segment_sizes
from irstep.ir.syntax.forms.implied import body_implying, types_of
from irstep.ir.syntax.forms.loops import argument_types, carried_text, read_body, read_carried
from irstep.ir.syntax.forms.tensors import Mixed
from irstep.ir.syntax.scanner import Use
from irstep.ir.terms.affine import AffineMap, AffineSet, Index
from irstep.ir.types import I32, I64, INDEX

from .subscripts import read_subscripts, subscripts_text

if TYPE_CHECKING:
    from irstep.ir.syntax.parser import Parser
    from irstep.ir.syntax.printer import Printer

REDUCTIONS = (
    "addf addi andi assign maximumf maxnumf maxs maxu minimumf minnumf mins minu mulf muli ori xori"
)
"""The cases of arith's AtomicRMWKind, in the order of their numbers."""
_REDUCTION = OneOf.numbered(REDUCTIONS, I64)
_YIELD = "affine.yield"
_SYMBOL = AffineMap(0, 1, (Index(0, is_symbol=True),))
_SIDES = (("lower", "=", "max"), ("upper", "to", "min"))


def _map_of(attribute: Attribute | None) -> AffineMap | None:
    map_ = attribute.constraints if isinstance(attribute, AffineSet) else attribute
    return map_ if isinstance(map_, AffineMap) else None


def _read_applied(parser: Parser) -> tuple[Attribute, list[Use]]:
    """`#map(dimensions)[symbols]`, of a map or a set."""
    start, attribute = parser.position, parser.attribute(typed=False)
    map_ = _map_of(attribute)
    if map_ is None:
        raise parser.extents.expected("an affine map or set", start)
    dimensions = parser.bracketed("(", parser.use, ")")
    symbols = parser.bracketed("[", parser.use, "]") if parser.at("[") else []
    if (len(dimensions), len(symbols)) != (map_.dimensions, map_.symbols):
        message = f"this takes {map_.dimensions} dimensions and {map_.symbols} symbols"
        raise parser.error(message, start)
    return attribute, dimensions + symbols


def _applied_text(
    printer: Printer, attribute: Attribute | None, values: Sequence[Value]
) -> str | None:
    map_ = _map_of(attribute)
    if map_ is None or len(values) != map_.dimensions + map_.symbols:
        return None
    symbols = f"[{printer.values(values[map_.dimensions :])}]" if map_.symbols else ""
    return f"{attribute}({printer.values(values[: map_.dimensions])}){symbols}"


class _Applied(Operands):
    """The map or set in the attribute `name`, and its operands."""

    def __init__(self, name: str) -> None:
        super().__init__(name, many=True, typing="index")
        self.attributes = (name,)

    def read(self, state: Reading) -> None:
        state.draft.properties[self.name], state.operands[self.name] = _read_applied(state.parser)

    def write(self, state: Writing) -> str:
        given = state.attributes.get(self.name)
        return fitting(_applied_text(state.printer, given, state.operands[self.name]))


class _Subscripts(_Applied):
    def read(self, state: Reading) -> None:
        # The map depends on which of the names are the same.
        state.draft.repeatable = False
        map_, state.operands[self.name], _ = read_subscripts(state.parser, "[")
        state.draft.properties[self.name] = map_

    def write(self, state: Writing) -> str:
        texts = subscripts_text(state.attributes.get(self.name), state.operands[self.name])
        return f"[{', '.join(fitting(texts))}]"


def _read_bound(parser: Parser, extreme: str) -> tuple[Attribute, list[Use]]:
    parser.accept(extreme)
    if parser.at("%"):
        return _SYMBOL, [parser.use()]
    if parser.at(("#", "affine_map")):
        return _read_applied(parser)
    return AffineMap(0, 0, (parser.integer(),)), []


def _bound_text(
    printer: Printer, map_: Attribute | None, values: Sequence[Value], extreme: str
) -> str | None:
    text = _applied_text(printer, map_, values)
    if text is None or not isinstance(map_, AffineMap):
        return None
    if len(map_.results) != 1:
        return f"{extreme} {text}"
    if not values and isinstance(map_.results[0], int):
        return str(map_.results[0])
    return values[0].name if map_ == _SYMBOL else text


class AffineForForm(Form):
    def read(self, parser: Parser, draft: Draft) -> None:
        index, sizes = parser.terms.intern(INDEX), []
        counter = BlockParameter(parser.use(), index, parser.location())
        for side, token, extreme in _SIDES:
            parser.expect(token)
            draft.properties[f"{side}BoundMap"], uses = _read_bound(parser, extreme)
            draft.operands += uses
            draft.operand_types += [index] * len(uses)
            sizes.append(len(uses))
        draft.properties["step"] = IntAttr(parser.integer() if parser.accept("step") else 1, INDEX)
        carried = read_carried(parser, draft, "iter_args")
        draft.properties[SEGMENTS] = ArrayAttr(I32, (*sizes, len(carried)))
        read_body(parser, draft, [counter, *carried], _YIELD)
        read_attributes(parser, draft)

    def write(self, printer: Printer, op: Op) -> list[Piece] | None:
        sizes, step, results = segment_sizes(op, 3), op.attr("step"), types_of(op.results)
        if sizes is None or not isinstance(step, int):
            return None
        if argument_types(op, _YIELD) != [INDEX, *results]:
            return None
        if types_of(op.operands) != [INDEX] * sum(sizes[:2]) + results:
            return None
        counter = op.body.arguments[0]
        text, operands = f"{op.name} {counter.name}", iter(op.operands)
        text += printer.location(counter.location)
        for (side, token, extreme), size in zip(_SIDES, sizes, strict=False):
            map_, values = op.attributes.get(f"{side}BoundMap"), list(islice(operands, size))
            if (bound := _bound_text(printer, map_, values, extreme)) is None:
                return None
            text += f" {token} {bound}"
        text += ("" if step == 1 else f" step {step}") + carried_text(printer, op, "iter_args")
        rest = printer.attributes(op, [SEGMENTS, "lowerBoundMap", "upperBoundMap", "step"])
        return [f"{text} ", body_implying(op.regions[0], _YIELD), rest]


class AffineParallelForm(Form):
    def read(self, parser: Parser, draft: Draft) -> None:
        index, counters = parser.terms.intern(INDEX), parser.bracketed("(", parser.use, ")")
        for side, token, _ in _SIDES:
            parser.expect(token)
            start, (map_, uses, groups) = parser.position, read_subscripts(parser, "(")
            if len(groups) != len(counters):
                raise parser.error(f"expected {len(counters)} bounds, one for each loop", start)
            draft.properties[f"{side}BoundsMap"] = map_
            draft.properties[f"{side}BoundsGroups"] = dense_of(groups, [len(groups)], I32)
            draft.operands += uses
        draft.operand_types = [index] * len(draft.operands)
        steps, kinds = [1] * len(counters), []
        if parser.accept("step"):
            steps = parser.bracketed("(", parser.integer, ")")
        if parser.accept("reduce"):
            kinds = parser.bracketed("(", partial(_REDUCTION.read, parser), ")")
        draft.properties["steps"] = ListAttr(tuple(map(IntAttr, steps)))
        draft.properties["reductions"] = ListAttr(tuple(kinds))
        draft.result_types = parser.arrow_types()
        read_body(parser, draft, [BlockParameter(name, index) for name in counters], _YIELD)
        read_attributes(parser, draft)

    def write(self, printer: Printer, op: Op) -> list[Piece] | None:
        steps, kinds = op.attr("steps"), op.attributes.get("reductions")
        if not isinstance(steps, tuple) or not isinstance(kinds, ListAttr):
            return None
        words = [_REDUCTION.write(printer, kind) for kind in kinds.items]
        if argument_types(op, _YIELD) != [INDEX] * len(steps) or None in words:
            return None
        text, operands = f"{op.name} ({printer.values(op.body.arguments)})", iter(op.operands)
        shown = ["steps", "reductions"]
        for side, token, extreme in _SIDES:
            shown += [f"{side}BoundsMap", f"{side}BoundsGroups"]
            map_, given = _map_of(op.attributes.get(shown[-2])), op.attributes.get(shown[-1])
            values = list(islice(operands, map_.dimensions + map_.symbols if map_ else 0))
            texts, groups = subscripts_text(map_, values), integers_of(given, I32)
            if texts is None or groups is None or sum(groups) != len(texts):
                return None
            items = iter(texts)
            bounds = (
                next(items) if size == 1 else f"{extreme}({', '.join(islice(items, size))})"
                for size in groups
            )
            text += f" {token} ({', '.join(bounds)})"
        if any(step != 1 for step in steps):
            text += f" step ({', '.join(map(str, steps))})"
        if words:
            text += " reduce ({})".format(", ".join(f'"{word}"' for word in words))
        body = body_implying(op.regions[0], _YIELD)
        return [f"{text}{printer.arrow_types(op)} ", body, printer.attributes(op, shown)]


_USING: dict[str, Codec | Clause] = {
    "arrow": Arrow(brackets=False),
    "at": _Subscripts("map"),
    "basis": Mixed("basis", "()"),
    "condition": _Applied("condition"),
    "disjoint": Keyword("disjoint"),
    "map": _Applied("map"),
    "then": RegionClause(0, _YIELD),
    "otherwise": RegionClause(1, _YIELD),
}
_op = partial(Format, using=_USING)

register_all(
    "affine",
    {
        "apply max min": _op(" &map attr-dict", "index"),
        "delinearize_index": _op(" %x:index into &basis attr-dict : !rs*", "rs"),
        "for": AffineForForm(),
        "if": _op(" &condition &arrow &then(? else &otherwise?) attr-dict", "results"),
        "linearize_index": _op(
            "(? $disjoint:disjoint?) [%indices*:index] by &basis attr-dict : !r", "r", segments=True
        ),
        "load": _op(" %buffer:t&at attr-dict : !t", "element(t)"),
        "parallel": AffineParallelForm(),
        "store": _op(" %x:element(t), %buffer:t&at attr-dict : !t"),
        "vector_load": _op(" %buffer:t&at attr-dict : !t, !v", "v"),
        "vector_store": _op(" %x:v, %buffer:t&at attr-dict : !t, !v"),
        "yield": ATTRIBUTES_THEN_OPERANDS,
    },
)
