"""The forms of tf_executor, tf_device and tfl."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import takewhile
from typing import TYPE_CHECKING

from irstep.ir.attributes import ArrayAttr, BoolAttr, IntAttr
from irstep.ir.core import Block, Op, Region
from irstep.ir.syntax.draft import BlockParameter, Draft
from irstep.ir.syntax.scanner import Use
from irstep.ir.types import I32, TextType, Type

from .codecs import Keyword
from .form import Body, Form, Piece, named, read_attributes, register
from .format import (
    ATTRIBUTES_THEN_OPERANDS,
    FIXED,
    SEGMENTS,
    FirstFit,
    Format,
    generic_tail,
    segment_sizes,
)
from .implied import add_implied, only_block, terminate, types_of

if TYPE_CHECKING:
    from irstep.ir.syntax.parser import Parser
    from irstep.ir.syntax.printer import Printer

_CONTROL = FIXED["control"]
_MOST_OUTPUTS = 1 << 16


def _last_op(op: Op, terminator: str) -> Op | None:
    block = only_block(op.regions[0], terminator) if len(op.regions) == 1 else None
    return block.last if block else None


class GraphForm(Form):
    def read(self, parser: Parser, draft: Draft) -> None:
        draft.regions.append(parser.region())
        fetch = terminate(parser, draft, draft.regions[0], "tf_executor.fetch")
        draft.result_types = self._results(fetch)
        read_attributes(parser, draft)

    def _results(self, fetch: Op) -> list[Type]:
        return list(takewhile(lambda type_: type_ != _CONTROL, types_of(fetch.operands)))

    def write(self, printer: Printer, op: Op) -> list[Piece] | None:
        fetch = _last_op(op, "tf_executor.fetch")
        if fetch is None or op.operands or self._results(fetch) != types_of(op.results):
            return None
        return [f"{op.name} ", Body(op.regions[0]), printer.attributes(op)]


@dataclass(frozen=True)
class IslandForm(Form):
    """An op that adds a control result to what its region yields. With `compact`, a region of
    one op is written as `keyword` and that op."""

    keyword: str
    terminator: str
    control: Type
    compact: bool = False

    def read(self, parser: Parser, draft: Draft) -> None:
        control = parser.terms.intern(self.control)
        draft.operands = parser.bracketed("(", parser.use, ")") if parser.at("(") else []
        draft.operand_types = [control] * len(draft.operands)
        if parser.accept(self.keyword):
            block = Block()
            inner = parser.wrapped_op(block)
            draft.spelling, draft.location = replace(self, compact=True), inner.location
            last = add_implied(block, draft, self.terminator, inner.results)
            draft.regions.append(Region([block]))
        else:
            draft.regions.append(parser.region())
            last = terminate(parser, draft, draft.regions[0], self.terminator)
        draft.result_types = [*types_of(last.operands), control]
        read_attributes(parser, draft)

    def write(self, printer: Printer, op: Op) -> list[Piece] | None:
        last = _last_op(op, self.terminator)
        if last is None or types_of(op.results) != [*types_of(last.operands), self.control]:
            return None
        if any(operand.type != self.control for operand in op.operands):
            return None
        head = f"{op.name}({printer.values(op.operands)})" if op.operands else op.name
        inner = last.previous
        if (
            self.compact
            and inner is not None
            and inner.previous is None
            and last.operands == inner.results
            and not (op.attributes or last.attributes or inner.opaque or op.body.arguments)
            and {inner.location, last.location} <= {op.location, None}
        ):
            return [f"{head} {self.keyword} ", *printer.generic_pieces(inner)]
        return [f"{head} ", Body(op.regions[0]), printer.attributes(op)]


class SwitchNForm(Form):
    def read(self, parser: Parser, draft: Draft) -> None:
        data = parser.use()
        parser.expect(",")
        index = parser.use()
        parser.expect("of")
        start, count = parser.position, parser.integer()
        if not 0 < count <= _MOST_OUTPUTS:
            raise parser.error(f"the number of outputs is from 1 to {_MOST_OUTPUTS}", start)
        controls = parser.bracketed("(", parser.use, ")") if parser.at("(") else []
        parser.expect(":")
        type_, control = parser.type(), parser.terms.intern(_CONTROL)
        draft.properties["num_outs"] = IntAttr(count)
        draft.operands = [data, index, *controls]
        draft.operand_types = [type_, FIXED["tensor_i32"], *[control] * len(controls)]
        draft.result_types = [*[type_] * count, control]
        read_attributes(parser, draft)

    def write(self, printer: Printer, op: Op) -> list[Piece] | None:
        count, controls = len(op.results) - 1, op.operands[2:]
        if count < 1 or op.attributes.get("num_outs") != IntAttr(count):
            return None
        type_ = op.result.type
        operands = [type_, FIXED["tensor_i32"], *[_CONTROL] * len(controls)]
        if types_of([*op.operands, *op.results]) != [*operands, *[type_] * count, _CONTROL]:
            return None
        text = f"{op.name} {printer.values(op.operands[:2])} of {count}"
        text += f" ({printer.values(controls)})" if controls else ""
        return [f"{text} : {type_}{printer.attributes(op, ['num_outs'])}"]


class ReplicateForm(Form):
    """Each argument has one value for each replica, `[%a, %b] as %x`, or one for all."""

    def read(self, parser: Parser, draft: Draft) -> None:
        inputs = parser.bracketed("(", lambda: self._input(parser), ")") if parser.at("(") else []
        inputs.sort(key=lambda given: given[0])
        read_attributes(parser, draft, ("n", "devices", SEGMENTS))
        replicas = draft.properties.get("n")
        if not isinstance(replicas, IntAttr) or not 2 <= replicas.value <= _MOST_OUTPUTS:
            raise parser.error(f"{draft.name} needs an n from 2 to {_MOST_OUTPUTS}", draft.offset)
        for packed, uses, parameter in inputs:
            if not packed and len(uses) != replicas.value:
                message = (
                    f"{parameter.use.name} needs a value for each of {replicas.value} replicas"
                )
                raise parser.error(message, parameter.use.offset)
            draft.operands += uses
            draft.operand_types += [parameter.type] * len(uses)
        shared = sum(packed for packed, _, _ in inputs)
        draft.properties[SEGMENTS] = ArrayAttr(I32, (len(draft.operands) - shared, shared))
        draft.regions.append(parser.region([parameter for _, _, parameter in inputs]))
        last = terminate(parser, draft, draft.regions[0], "tf_device.return")
        draft.result_types = [t for t in types_of(last.operands) for _ in range(replicas.value)]

    def _input(self, parser: Parser) -> tuple[bool, list[Use], BlockParameter]:
        packed = not parser.at("[")
        uses = [parser.use()] if packed else parser.bracketed("[", parser.use, "]")
        parser.expect("as")
        return packed, uses, parser.parameter()

    def write(self, printer: Printer, op: Op) -> list[Piece] | None:
        last, sizes, count = _last_op(op, "tf_device.return"), segment_sizes(op, 2), op.attr("n")
        if last is None or sizes is None or not isinstance(count, int) or count < 2:
            return None
        groups = [op.operands[start : start + count] for start in range(0, sizes[0], count)]
        groups += [(operand,) for operand in op.operands[sizes[0] :]]
        if sizes[0] % count or len(groups) != len(op.body.arguments):
            return None
        if types_of(op.results) != [t for t in types_of(last.operands) for _ in range(count)]:
            return None
        texts = []
        for group, argument in zip(groups, op.body.arguments, strict=True):
            if any(value.type != argument.type for value in group):
                return None
            values = f"[{printer.values(group)}]" if len(group) > 1 else group[0].name
            texts.append(f"{values} as {printer.parameter(argument)}")
        head = f"{op.name}({', '.join(texts)})" if texts else op.name
        return [f"{head}{printer.attributes(op, [SEGMENTS])} ", Body(op.regions[0], header=False)]


def _node(operands: str, results: str, middle: str = "") -> Form:
    """A tf_executor op: data, any control inputs, and one type or else a signature."""
    enters = bool(middle)
    using = {"constant": Keyword("constant", BoolAttr(True))}
    defaults = (
        {"is_constant": BoolAttr(False), "parallel_iterations": IntAttr(10)} if enters else {}
    )
    short = f" {operands}(?, %controls*:control?){middle} : !t attr-dict"
    return FirstFit(
        Format(short, f"{results} control", "", using, defaults),
        Format(f" %operands*{middle} : signature attr-dict", "", "", using, defaults),
    )


_FRAME = (
    " frame $frame_name:string(? parallel_iterations $parallel_iterations:i64?)"
    "(? $is_constant:constant?)"
)
_FORMS: dict[str, dict[str, Form]] = {
    "tf_executor": {
        "graph": GraphForm(),
        "island": IslandForm("wraps", "tf_executor.yield", _CONTROL),
        "fetch yield": Format("(? %operands*:ts : !ts*?) attr-dict"),
        "ControlTrigger": Format(" %controls*:control attr-dict", "control"),
        "Enter": _node("%x:t", "t", _FRAME),
        "Exit LoopCond": _node("%x:t", "t"),
        "Merge": _node("%x:t, %y:t", "t tensor_i32"),
        "Switch": _node("%x:t, %predicate:tensor_i1", "t t"),
        "_SwitchN": SwitchNForm(),
        "NextIteration.Source": Format(" : !t attr-dict", "t token control"),
        "NextIteration.Sink": Format("[%source:token] %x:t(?, %controls*:control?) : !t attr-dict"),
    },
    "tf_device": {
        "receive": Format(" $key:string $src_host:string attr-dict : !t", "t"),
        "remote_run": Format(" $host:string $callee:symbol(%operands*) attr-dict : signature"),
        "replicate": ReplicateForm(),
        "return": ATTRIBUTES_THEN_OPERANDS,
        "send": Format(" %x:t $key:string $dst_host:string attr-dict : !t"),
    },
    "tfl": {
        """add div floor_div floor_mod greater greater_equal less less_equal logical_and logical_or
        mul not_equal pow squared_difference sub""": FirstFit(
            Format(" %x:t, %y:t attr-dict : !t", "t", "fused_activation_function"),
            generic_tail("fused_activation_function"),
        ),
        "control_node": IslandForm("controls", "tfl.yield", TextType("!tfl.control")),
    },
}

for _dialect, _forms in _FORMS.items():
    for _words, _form in _forms.items():
        register(_form, *named(_dialect, _words))
