"""The forms of cf."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from irstep.ir.attributes import ArrayAttr
from irstep.ir.core import Op
from irstep.ir.dense import DenseAttr
from irstep.ir.syntax.draft import Draft
from irstep.ir.types import I1, I32, VectorType, join_types

from .codecs import CODECS, list_text
from .form import Break, Form, Piece, read_attributes, register
from .format import SEGMENTS, Format, segment_sizes
from .implied import types_of

if TYPE_CHECKING:
    from irstep.ir.syntax.parser import Parser
    from irstep.ir.syntax.printer import Printer

_CASE_SIZES, _CASE_VALUES, _WEIGHTS = "case_operand_segments", "case_values", "branch_weights"


def _read_target(parser: Parser, draft: Draft) -> int:
    """Read `^bb1(%x : i32)`; tell how many values it passes."""
    draft.successors.append(parser.successor())
    if not parser.accept("("):
        return 0
    uses = parser.uses()
    if uses:
        parser.expect(":")
        draft.operands += uses
        draft.operand_types += parser.separated(parser.type)
        parser.check_counts(draft)
    parser.expect(")")
    return len(uses)


def _targets(printer: Printer, op: Op, start: int, sizes: Sequence[int]) -> list[str]:
    texts = []
    for block, size in zip(op.successors, sizes, strict=True):
        values, start = op.operands[start : start + size], start + size
        passed = f"({printer.values(values)} : {join_types(types_of(values))})" if values else ""
        texts.append(printer.label(block) + passed)
    return texts


class BranchForm(Form):
    def read(self, parser: Parser, draft: Draft) -> None:
        _read_target(parser, draft)
        read_attributes(parser, draft)

    def write(self, printer: Printer, op: Op) -> list[Piece] | None:
        if len(op.successors) != 1:
            return None
        (target,) = _targets(printer, op, 0, [len(op.operands)])
        return [f"{op.name} {target}{printer.attributes(op)}"]


class ConditionalForm(Form):
    def read(self, parser: Parser, draft: Draft) -> None:
        draft.operands, draft.operand_types = [parser.use()], [parser.terms.intern(I1)]
        if parser.accept("weights"):
            parser.expect("(")
            draft.properties[_WEIGHTS] = CODECS["i32s"].read(parser)
            parser.expect(")")
        sizes = [1]
        for _ in range(2):
            parser.expect(",")
            sizes.append(_read_target(parser, draft))
        draft.properties[SEGMENTS] = ArrayAttr(I32, tuple(sizes))
        read_attributes(parser, draft, [_WEIGHTS])

    def write(self, printer: Printer, op: Op) -> list[Piece] | None:
        sizes = segment_sizes(op, 3)
        if sizes is None or sizes[0] != 1 or len(op.successors) != 2 or op.operands[0].type != I1:
            return None
        given = op.attributes.get(_WEIGHTS)
        weights = given and CODECS["i32s"].write(printer, given)
        head = f"{op.name} {op.operands[0].name}" + (f" weights({weights})" if weights else "")
        rest = printer.attributes(op, [SEGMENTS, _WEIGHTS] if weights else [SEGMENTS])
        return [", ".join([head, *_targets(printer, op, 1, sizes[1:])]) + rest]


class SwitchForm(Form):
    def read(self, parser: Parser, draft: Draft) -> None:
        draft.operands = [parser.use()]
        parser.expect(":")
        flag = parser.type()
        draft.operand_types = [flag]
        for token in (",", "[", "default", ":"):
            parser.expect(token)
        default, values, sizes = _read_target(parser, draft), [], []
        while parser.accept(","):
            values.append(parser.integer(flag))
            parser.expect(":")
            sizes.append(_read_target(parser, draft))
        parser.expect("]")
        if values:
            literal = list_text(values) if len(set(values)) > 1 else str(values[0])
            vector = VectorType((len(values),), flag)
            draft.properties[_CASE_VALUES] = DenseAttr(vector, literal)
        draft.properties[_CASE_SIZES] = ArrayAttr(I32, tuple(sizes))
        draft.properties[SEGMENTS] = ArrayAttr(I32, (1, default, sum(sizes)))
        read_attributes(parser, draft)

    def write(self, printer: Printer, op: Op) -> list[Piece] | None:
        groups, cases = segment_sizes(op, 3), op.attributes.get(_CASE_SIZES)
        if groups is None or groups[0] != 1 or not isinstance(cases, ArrayAttr):
            return None
        given, sizes = op.attributes.get(_CASE_VALUES), [int(size) for size in cases.values]
        values = given.literal.strip("[]").split(", ") if isinstance(given, DenseAttr) else []
        values = values * len(sizes) if len(values) == 1 else values
        if not len(values) == len(sizes) == len(op.successors) - 1 or sum(sizes) != groups[2]:
            return None
        flag, targets = op.operands[0], _targets(printer, op, 1, [groups[1], *sizes])
        pieces: list[Piece] = [f"{op.name} {flag.name} : {flag.type}, ["]
        for index, (label, target) in enumerate(zip(["default", *values], targets, strict=True)):
            pieces += ["," if index else "", Break(2), f"{label}: {target}"]
        return [
            *pieces,
            Break(),
            "]" + printer.attributes(op, [SEGMENTS, _CASE_SIZES, _CASE_VALUES]),
        ]


register(Format(" %x:i1, $msg:string attr-dict"), "cf.assert")
register(BranchForm(), "cf.br")
register(ConditionalForm(), "cf.cond_br")
register(SwitchForm(), "cf.switch")
