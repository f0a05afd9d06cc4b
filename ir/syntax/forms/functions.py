"""The forms of builtin and func."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from irstep.ir.attributes import (
    Attribute,
    DictAttr,
    IntAttr,
    ListAttr,
    StringAttr,
    SymbolAttr,
    TypeAttr,
    UnitAttr,
)
from irstep.ir.core import NO_ATTRIBUTES, Attributes, Op, Region
from irstep.ir.syntax.draft import BlockParameter, Draft
from irstep.ir.syntax.scanner import USE, Use
from irstep.ir.types import INDEX, FunctionType, Type

from .form import (
    BORROWED,
    FORMS,
    Body,
    Form,
    Piece,
    read_attributes,
    read_keyword_attributes,
    register,
)
from .format import ATTRIBUTES_THEN_OPERANDS, Format
from .implied import types_of

if TYPE_CHECKING:
    from irstep.ir.syntax.parser import Parser
    from irstep.ir.syntax.printer import Printer

_VISIBILITIES = {w: ("sym_visibility", StringAttr(w)) for w in ("public", "private", "nested")}
_SYMBOL_KEYS = ("sym_name", "sym_visibility")
_FUNCTION_KEYS = ("sym_name", "function_type", "arg_attrs", "res_attrs")
_TIES, _SHARED, _KERNEL = "tied_operands", "workgroup_attributions", "gpu.kernel"
_CALL_KEYS = "arg_attrs res_attrs no_inline"


def drop_empty_decorations(function: Draft) -> None:
    """JAX writes `arg_attrs = [{}, {}]` in the generic form, which says the same as nothing."""
    for key in ("arg_attrs", "res_attrs"):
        given = function.properties.get(key)
        if isinstance(given, ListAttr) and all(item == DictAttr({}) for item in given.items):
            del function.properties[key]


class ModuleForm(Form):
    def read(self, parser: Parser, draft: Draft) -> None:
        if parser.at("@"):
            draft.properties["sym_name"] = StringAttr(parser.symbol().plain)
        read_keyword_attributes(parser, draft, _SYMBOL_KEYS)
        draft.regions.append(parser.region(()))

    def write(self, printer: Printer, op: Op) -> list[Piece] | None:
        name = "" if op.symbol is None else f" {SymbolAttr((op.symbol,))}"
        rest = printer.attributes(op, ["sym_name"] if name else [], " attributes ")
        header = len(op.regions[0].blocks) > 1 or bool(op.body.arguments)
        return [f"{op.name.removeprefix('builtin.')}{name}{rest} ", Body(op.regions[0], header)]


def _read_gpu_clauses(parser: Parser, draft: Draft) -> list[BlockParameter]:
    """`workgroup(…) private(…) kernel`; gives the buffers that the first two declare."""
    shared, own = (
        parser.bracketed("(", parser.parameter, ")") if parser.accept(word) else []
        for word in ("workgroup", "private")
    )
    draft.attributes[_SHARED] = IntAttr(len(shared))
    if parser.accept("kernel"):
        draft.attributes[_KERNEL] = UnitAttr()
    return shared + own


def _gpu_clauses_text(printer: Printer, op: Op, start: int) -> str:
    count, buffers = op.attr(_SHARED), op.body.arguments[start:] if op.has_body else []
    count = count if isinstance(count, int) else 0
    groups = {"workgroup": buffers[:count], "private": buffers[count:]}
    texts = [f" {k}({', '.join(map(printer.parameter, v))})" for k, v in groups.items() if v]
    return "".join(texts) + (" kernel" if _KERNEL in op.attributes else "")


@dataclass(frozen=True, eq=False)
class FunctionForm(Form):
    """`keywords` may stand before the name, each for an attribute and its value. `names` are
    those that a declaration gave its arguments, which some dialects need."""

    keywords: Mapping[str, tuple[str, Attribute]]
    defaults: Attributes = field(default_factory=dict)
    signature: type[FunctionType] = FunctionType
    names: tuple[str, ...] = ()

    def read(self, parser: Parser, draft: Draft) -> None:
        draft.properties.update(self.defaults)
        if word := next(filter(parser.accept, self.keywords), None):
            draft.properties.update([self.keywords[word]])
        draft.properties["sym_name"] = StringAttr(parser.symbol().plain)
        arguments = parser.bracketed("(", lambda: self._argument(parser), ")")
        parameters = [parameter for parameter, _ in arguments]
        results: list[tuple[Type, Attributes]] = []
        ties: list[int] = []
        numbers = {parameter.use.name: number for number, parameter in enumerate(parameters)}

        def result() -> Type:
            """In IREE, `%x` or `%x as type` takes the storage of that argument."""
            tied = parser.peek(USE) if draft.name == "util.func" else None
            if tied is None or tied.group() not in numbers:
                ties.append(-1)
                return parser.type()
            ties.append(numbers[parser.use().name])
            return parser.type() if parser.accept("as") else parameters[ties[-1]].type

        if parser.accept("->"):
            if parser.at("("):
                results = parser.bracketed("(", lambda: (result(), parser.dictionary()), ")")
            else:
                results = [(result(), NO_ATTRIBUTES)]
        if any(number >= 0 for number in ties):
            draft.properties[_TIES] = ListAttr(tuple(IntAttr(n, INDEX) for n in ties))
        memory = _read_gpu_clauses(parser, draft) if draft.name == "gpu.func" else []
        signature = self.signature(tuple(p.type for p in parameters), tuple(t for t, _ in results))
        draft.properties["function_type"] = TypeAttr(signature)
        for key, found in (("arg_attrs", arguments), ("res_attrs", results)):
            if any(entries for _, entries in found):
                draft.properties[key] = ListAttr(tuple(DictAttr(entries) for _, entries in found))
        read_keyword_attributes(parser, draft, (*_FUNCTION_KEYS, "sym_visibility", "no_inline"))
        named = [parameter for parameter in parameters if parameter.use.name]
        if named and len(named) < len(parameters):
            unnamed = next(p for p in parameters if not p.use.name)
            raise parser.error("this argument needs a name, as the others have", unnamed.use.offset)
        has_body = parser.at("{") and not parser.at("{-#")
        if named and not has_body and draft.name not in FORMS:
            draft.spelling = replace(self, names=tuple(p.use.name for p in named))
        draft.regions.append(parser.region(named + memory) if has_body else Region())

    def _argument(self, parser: Parser) -> tuple[BlockParameter, Attributes]:
        use = Use("", parser.position)
        if parser.at("%"):
            use = parser.use()
            parser.expect(":")
        type_, entries = parser.type(), parser.dictionary()
        return BlockParameter(use, type_, parser.location()), entries

    def write(self, printer: Printer, op: Op) -> list[Piece] | None:
        signature = op.attr("function_type")
        if not isinstance(signature, self.signature):
            return None
        usual = [key for key, value in self.defaults.items() if op.attributes.get(key) == value]
        keys = {key for key, _ in self.keywords.values() if key in op.attributes} - set(usual)
        words = [w for w, (k, v) in self.keywords.items() if k in keys and op.attributes[k] == v]
        if len(words) != len(keys):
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
        elif len(self.names) == len(inputs):
            inputs = [f"{name}: {text}" for name, text in zip(self.names, inputs, strict=True)]
        text = " ".join([op.name, *words, f"{SymbolAttr((op.symbol,))}({', '.join(inputs)})"])
        if len(results) == 1 and not results[0].startswith("(") and not results[0].endswith("}"):
            text += f" -> {results[0]}"
        elif results:
            text += f" -> ({', '.join(results)})"
        if op.name == "gpu.func":
            text += _gpu_clauses_text(printer, op, len(signature.inputs))
            usual += [_SHARED, _KERNEL]
        elif (
            blocks
            and types_of(op.body.arguments) != list(signature.inputs)
            and op.dialect != "func"
        ):
            return None
        text += printer.attributes(op, [*_FUNCTION_KEYS, *usual, *keys], " attributes ")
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


class IndirectCallForm(Form):
    def read(self, parser: Parser, draft: Draft) -> None:
        draft.operands = [parser.use(), *parser.bracketed("(", parser.use, ")")]
        read_attributes(parser, draft, _CALL_KEYS.split())
        parser.expect(":")
        callee = parser.function_type()
        draft.operand_types, draft.result_types = [callee, *callee.inputs], list(callee.results)

    def write(self, printer: Printer, op: Op) -> list[Piece] | None:
        callee = FunctionType(tuple(types_of(op.operands[1:])), tuple(types_of(op.results)))
        if types_of(op.operands[:1]) != [callee]:
            return None
        call = f"{op.name} {op.operands[0].name}({printer.values(op.operands[1:])})"
        return [f"{call}{printer.attributes(op)} : {callee}"]


register(ModuleForm(), "builtin.module")
register(FunctionForm(_VISIBILITIES), "func.func")
register(ATTRIBUTES_THEN_OPERANDS, "func.return")
register(Format(" $callee:symbol(%operands*) attr-dict : signature", "", _CALL_KEYS), "func.call")
BORROWED["module"] = FORMS["builtin.module"]
BORROWED.update({word: FORMS[f"func.{word}"] for word in ("func", "call", "return")})
register(Format(" attr-dict $value:symbol : !ts*", "ts"), "func.constant")
register(IndirectCallForm(), "func.call_indirect")
register(
    Format("(? %operands*:ts : !ts*?) to !rs* attr-dict", "rs"),
    "builtin.unrealized_conversion_cast",
)
