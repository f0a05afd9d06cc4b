"""The forms of modules, functions, calls, returns and `arith.constant`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...attributes import (
    Attribute,
    BoolAttr,
    DictAttr,
    ListAttr,
    StringAttr,
    SymbolAttr,
    TypeAttr,
)
from ...core import NO_ATTRIBUTES, Attributes, Op, Region
from ...types import I1, FunctionType, Type, join_types
from ..draft import Draft, Parameter
from ..scanner import Use
from .form import Body, Form, Piece, register

if TYPE_CHECKING:
    from ..parser import Parser
    from ..printer import Printer

_VISIBILITIES = ("public", "private", "nested")
_SYMBOL_KEYS = ("sym_name", "sym_visibility")
_FUNCTION_KEYS = (*_SYMBOL_KEYS, "function_type", "arg_attrs", "res_attrs")
_CALL_KEYS = ("callee", "arg_attrs", "res_attrs", "no_inline")


def read_attributes(parser: Parser, draft: Draft, inherent: Sequence[str] = ()) -> None:
    """Read an optional `{…}`. The names in `inherent` are the op's properties."""
    for name, value in parser.dictionary().items():
        (draft.properties if name in inherent else draft.attributes)[name] = value


def _read_keyword_attributes(parser: Parser, draft: Draft, inherent: Sequence[str]) -> None:
    if parser.accept("attributes"):
        if not parser.at("{"):
            raise parser.expected("'{'")
        read_attributes(parser, draft, inherent)


class ModuleForm(Form):
    def read(self, parser: Parser, draft: Draft) -> None:
        if parser.at("@"):
            draft.properties["sym_name"] = StringAttr(parser.symbol().plain)
        _read_keyword_attributes(parser, draft, _SYMBOL_KEYS)
        draft.regions.append(parser.region(()))

    def write(self, printer: Printer, op: Op) -> list[Piece] | None:
        name = "" if op.symbol is None else f" {SymbolAttr((op.symbol,))}"
        rest = printer.attributes(op, ["sym_name"] if name else [], " attributes ")
        header = len(op.regions[0].blocks) > 1 or bool(op.body.arguments)
        return [f"module{name}{rest} ", Body(op.regions[0], header)]


class FunctionForm(Form):
    def read(self, parser: Parser, draft: Draft) -> None:
        for visibility in _VISIBILITIES:
            if parser.accept(visibility):
                draft.properties["sym_visibility"] = StringAttr(visibility)
                break
        draft.properties["sym_name"] = StringAttr(parser.symbol().plain)
        arguments = parser.bracketed("(", lambda: self._argument(parser), ")")
        results: list[tuple[Type, Attributes]] = []
        if parser.accept("->"):
            if parser.at("("):
                results = parser.bracketed("(", lambda: (parser.type(), parser.dictionary()), ")")
            else:
                results = [(parser.type(), NO_ATTRIBUTES)]
        parameters = [parameter for parameter, _ in arguments]
        signature = FunctionType(tuple(p.type for p in parameters), tuple(t for t, _ in results))
        draft.properties["function_type"] = TypeAttr(signature)
        for key, found in (("arg_attrs", arguments), ("res_attrs", results)):
            if any(entries for _, entries in found):
                draft.properties[key] = ListAttr(tuple(DictAttr(entries) for _, entries in found))
        _read_keyword_attributes(parser, draft, (*_FUNCTION_KEYS, "no_inline"))
        named = [parameter for parameter in parameters if parameter.use.name]
        if named and len(named) < len(parameters):
            unnamed = next(p for p in parameters if not p.use.name)
            raise parser.error("this argument needs a name, as the others have", unnamed.use.offset)
        has_body = parser.at("{") and not parser.at("{-#")
        draft.regions.append(parser.region(named) if has_body else Region())

    def _argument(self, parser: Parser) -> tuple[Parameter, Attributes]:
        use = Use("", parser.position)
        if parser.at("%"):
            use = parser.use()
            parser.expect(":")
        type_, entries = parser.type(), parser.dictionary()
        return Parameter(use, type_, parser.location()), entries

    def write(self, printer: Printer, op: Op) -> list[Piece] | None:
        signature, visibility = op.attr("function_type"), op.attr("sym_visibility")
        if not isinstance(signature, FunctionType) or visibility not in (None, *_VISIBILITIES):
            return None
        inputs = self._decorated(printer, signature.inputs, op.attributes.get("arg_attrs"))
        results = self._decorated(printer, signature.results, op.attributes.get("res_attrs"))
        if inputs is None or results is None or op.symbol is None:
            return None
        blocks = op.regions[0].blocks
        if blocks:
            inputs = [
                f"{argument.name}: {text}{printer.location(argument.location)}"
                for argument, text in zip(op.body.arguments, inputs, strict=False)
            ]
        text = "func.func " + (f"{visibility} " if visibility else "")
        text += f"{SymbolAttr((op.symbol,))}({', '.join(inputs)})"
        if len(results) == 1 and not results[0].startswith("(") and not results[0].endswith("}"):
            text += f" -> {results[0]}"
        elif results:
            text += f" -> ({', '.join(results)})"
        text += printer.attributes(op, _FUNCTION_KEYS, " attributes ")
        return [f"{text} ", Body(op.regions[0], header=False)] if blocks else [text]

    def _decorated(
        self, printer: Printer, types: Sequence[Type], extras: Attribute | None
    ) -> list[str] | None:
        """Each type with its own attributes; None if `extras` cannot be shown that way."""
        if extras is None:
            return [str(type_) for type_ in types]
        items = extras.items if isinstance(extras, ListAttr) else ()
        found = [item.entries for item in items if isinstance(item, DictAttr)]
        if len(found) != len(types) or not any(found):
            return None
        return [
            f"{type_} {printer.dictionary(entries)}" if entries else str(type_)
            for type_, entries in zip(types, found, strict=True)
        ]


def _short_name(op: Op) -> str:
    """Directly within a function, MLIR leaves the `func.` out."""
    in_function = op.parent is not None and op.parent.name == "func.func"
    return op.name.removeprefix("func.") if in_function else op.name


class ReturnForm(Form):
    def read(self, parser: Parser, draft: Draft) -> None:
        read_attributes(parser, draft)
        if parser.at("%"):
            draft.operands = parser.separated(parser.use)
            parser.expect(":")
            draft.operand_types = list(parser.separated(parser.type))

    def write(self, printer: Printer, op: Op) -> list[Piece] | None:
        text = _short_name(op) + printer.attributes(op)
        if op.operands:
            types = join_types(operand.type for operand in op.operands)
            text += f" {printer.values(op.operands)} : {types}"
        return [text]


class CallForm(Form):
    def read(self, parser: Parser, draft: Draft) -> None:
        draft.properties["callee"] = parser.symbol()
        draft.operands = parser.bracketed("(", parser.use, ")")
        read_attributes(parser, draft, _CALL_KEYS)
        parser.expect(":")
        signature = parser.function_type()
        draft.operand_types, draft.result_types = list(signature.inputs), list(signature.results)

    def write(self, printer: Printer, op: Op) -> list[Piece] | None:
        callee = op.attributes.get("callee")
        if not isinstance(callee, SymbolAttr):
            return None
        call = f"{_short_name(op)} {callee}({printer.values(op.operands)})"
        return [f"{call}{printer.attributes(op, ['callee'])} : {printer.signature(op)}"]


def type_of_attribute(value: Attribute | None) -> Type | None:
    type_ = I1 if isinstance(value, BoolAttr) else getattr(value, "type", None)
    return type_ if isinstance(type_, Type) else None


class ConstantForm(Form):
    def read(self, parser: Parser, draft: Draft) -> None:
        read_attributes(parser, draft)
        start = parser.position
        value = draft.properties["value"] = parser.attribute()
        type_ = type_of_attribute(value)
        if type_ is None:
            raise parser.error(f"the value of {draft.name} needs a type", start)
        draft.result_types = [parser.terms.intern(type_)]

    def write(self, printer: Printer, op: Op) -> list[Piece] | None:
        value = op.attributes.get("value")
        if value is None or type_of_attribute(value) != op.result.type:
            return None
        return [f"{op.name}{printer.attributes(op, ['value'])} {printer.attribute(value)}"]


register(ModuleForm(), "builtin.module")
register(FunctionForm(), "func.func")
register(ReturnForm(), "func.return")
register(CallForm(), "func.call")
register(ConstantForm(), "arith.constant")
