"""The forms of tosa."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from irstep.ir.attributes import Attribute, TextAttr, TypeAttr, UnitAttr
from irstep.ir.core import Op, Region
from irstep.ir.syntax.draft import Draft
from irstep.ir.syntax.forms.clauses import (
    Clause,
    Dictionary,
    MisfitError,
    Reading,
    Writing,
    fitting,
)
from irstep.ir.syntax.forms.codecs import CODECS, dense_of, integers_of, type_of_attribute
from irstep.ir.syntax.forms.form import Body, Form, Piece, read_attributes, register_all
from irstep.ir.syntax.forms.format import Format
from irstep.ir.syntax.forms.implied import types_of
from irstep.ir.syntax.forms.loops import ScfWhileForm
from irstep.ir.syntax.scanner import WORD
from irstep.ir.terms.attributes import EnumAttr
from irstep.ir.types import INDEX, join_types, tensor

if TYPE_CHECKING:
    from irstep.ir.syntax.parser import Parser
    from irstep.ir.syntax.printer import Printer

_ENUMS = {"mode": "resize_mode", **{n: n for n in ("nan_mode", "rounding_mode", "block_size")}}
_CASE = re.compile(r"[A-Z][A-Z_\d]*\b")


class _BareEnums(Dictionary):
    """A dictionary in which the case of an enum may stand alone: `{mode = BILINEAR}`."""

    def read(self, state: Reading) -> None:
        parser = state.parser

        def entry() -> None:
            start = parser.position
            name = found.group() if (found := parser.take(WORD)) else parser.string()
            if name in state.draft.properties or name in state.draft.attributes:
                raise parser.error(f"the attribute {name} is given twice", start, len(name))
            value: Attribute = UnitAttr()
            if parser.accept("="):
                case = parser.take(_CASE) if name in _ENUMS else None
                value = _enum(name, case.group()) if case else parser.attribute()
            (state.draft.properties if name in state.inherent else state.draft.attributes)[name] = (
                value
            )

        if parser.at("{") and not parser.at("{-#"):
            parser.bracketed("{", entry, "}")

    def write(self, state: Writing) -> str:
        rest = {
            name: TextAttr(value.case) if name in _ENUMS and isinstance(value, EnumAttr) else value
            for name, value in state.attributes.items()
        }
        return state.printer.dictionary(rest) if rest else ""


def _enum(attribute: str, case: str) -> EnumAttr:
    return EnumAttr("tosa", _ENUMS[attribute], case, bracketed=True)


class ConditionForm(Form):
    """`%c (%x = %y) : type (types) -> results {…} else {…}`. Each region names its arguments
    again."""

    def read(self, parser: Parser, draft: Draft) -> None:
        condition = parser.use()
        pairs = parser.bracketed("(", parser.assignment, ")") if parser.at("(") else []
        draft.operands = [condition, *(value for _, value in pairs)]
        # Before LLVM 22, the type of the condition was not written.
        draft.operand_types = [parser.type() if parser.accept(":") else None]
        draft.operand_types += parser.bracketed("(", parser.type, ")") if pairs else []
        draft.result_types = parser.arrow_types()
        draft.regions.append(parser.region())
        draft.regions.append(parser.region() if parser.accept("else") else Region())
        read_attributes(parser, draft)

    def write(self, printer: Printer, op: Op) -> list[Piece] | None:
        if not op.operands or len(op.regions) != 2 or not op.has_body:
            return None
        condition, *inputs = op.operands
        if len(op.body.arguments) != len(inputs):
            return None
        pairs = f" ({printer.assignments(op.body.arguments, inputs)})" if inputs else ""
        types = f" ({join_types(types_of(inputs))})" if inputs else ""
        results = printer.arrow_types(op, brackets=False) or (" -> ()" if inputs else "")
        head = f"{op.name} {condition.name}{pairs} : {condition.type}{types}{results} "
        otherwise: list[Piece] = [" else ", Body(op.regions[1])] if op.regions[1].blocks else []
        return [head, Body(op.regions[0]), *otherwise, printer.attributes(op)]


class _Variable(Clause):
    """`= dense<…> : type` or `: type`, of which the shape and the element are kept apart."""

    attributes = ("initial_value", "type", "var_shape")

    def read(self, state: Reading) -> None:
        parser, properties = state.parser, state.draft.properties
        if parser.accept("="):
            properties["initial_value"] = CODECS["typed"].read(parser)
        else:
            parser.expect(":")
        type_ = type_of_attribute(properties.get("initial_value")) or parser.type()
        dims = [-1 if dim is None else dim for dim in type_.shape or ()]
        properties["type"] = TypeAttr(type_.element)
        properties["var_shape"] = dense_of(dims, [len(dims)], INDEX)

    def write(self, state: Writing) -> str:
        initial, element, shape = map(state.attributes.get, self.attributes)
        dims = fitting(integers_of(shape, INDEX))
        if not isinstance(element, TypeAttr):
            raise MisfitError
        type_ = tensor([None if dim < 0 else dim for dim in dims], element.value)
        if initial and type_of_attribute(initial) != type_:
            raise MisfitError
        return f"= {state.printer.attribute(initial)}" if initial else f": {type_}"


_INHERENT = """acc_type axis block_size dilation domain_name implementation_attrs input_unsigned
    inverse kernel local_bound max_val min_val mode operator_name out_pad output_unsigned pad
    per_channel perms round rounding_mode scale32 stride values"""
_USUAL = Format(" %operands* &attributes : signature", "", _INHERENT, {"attributes": _BareEnums()})

register_all(
    "tosa",
    {
        """abs add add_shape apply_scale arithmetic_right_shift avg_pool2d bitwise_and bitwise_not
        bitwise_or bitwise_xor cast cast_from_block_scaled cast_to_block_scaled ceil clz concat
        concat_shape const_shape conv2d conv3d cos custom depthwise_conv2d dim div_ceil_shape
        div_floor_shape equal erf exp exp2_shape fft2d floor gather greater greater_equal identity
        intdiv log log2_ceil_shape log2_floor_shape logical_and logical_left_shift logical_not
        logical_or logical_right_shift logical_xor matmul matmul_t_block_scaled max_shape min_shape
        mod_shape mul mul_shape negate pad pow reciprocal reduce_all reduce_any reduce_product
        reduce_sum rescale reshape resize reverse rfft2d rsqrt scatter select sigmoid sin slice
        slice_shape sub sub_shape table tanh tile transpose transpose_conv2d""": _USUAL,
        "argmax clamp max_pool2d maximum minimum reduce_max reduce_min": replace(
            _USUAL, defaults={"nan_mode": _enum("nan_mode", "PROPAGATE")}
        ),
        "cond_if": ConditionForm(),
        "variable": Format(" $sym_name:name attr-dict &value", using={"value": _Variable()}),
        "variable_read": Format(" $name:name attr-dict : !t", "t"),
        "variable_write": Format(" $name:name attr-dict, %x:t : !t"),
        "while_loop": ScfWhileForm(),
        "yield": Format(" %operands*:ts attr-dict(? : !ts*?)"),
    },
)
