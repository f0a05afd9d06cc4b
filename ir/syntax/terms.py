"""Parses types and attributes with lark, once for each distinct text."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from importlib.resources import files

from lark import Lark, Token, Tree, UnexpectedToken

from irstep.ir.attributes import (
    ArrayAttr,
    Attribute,
    BoolAttr,
    DictAttr,
    FloatAttr,
    IntAttr,
    ListAttr,
    StringAttr,
    SymbolAttr,
    TextAttr,
    TypeAttr,
    UnitAttr,
    unquote,
)
from irstep.ir.dense import DenseAttr, ResourceAttr, SparseAttr
from irstep.ir.errors import InputError, Source, ValuesUnknownError
from irstep.ir.hex_span import PIECE, HexSpan
from irstep.ir.terms.affine import AffineMap, Index
from irstep.ir.terms.llvm import LlvmFunctionType
from irstep.ir.terms.memref import MemRefType, StridedLayout
from irstep.ir.types import (
    F64,
    I1,
    I64,
    ComplexType,
    FunctionType,
    HandleType,
    ScalarType,
    Shape,
    TensorType,
    TextType,
    TupleType,
    Type,
    VectorType,
)

from .dialect_terms import dialect_attribute, dialect_type
from .extent import MAX_NESTING, Extents, split_members
from .lexer import describe, tokens
from .literals import integer_fits, literal_fault

_DIM = re.compile(r"\d+|\?")
_DEFINITION = re.compile(r"[ \t]*([#!][\w$-]+)\s*=(?!=)", re.ASCII)
_ALIAS_USE = re.compile(r"[#!][\w$-]+", re.ASCII)
_LLVM_FUNCTION = re.compile(r"!llvm\.func<(\w+|.*?>)\s*\((.*)\)>", re.DOTALL)
_LLVM_TYPES = ("ptr", "struct", "array", "vec<", "token", "target", "metadata")
_LONGEST_CACHED = 4096
_LONGEST_NUMBER = 1200


@cache
def _grammar() -> Lark:
    text = files(__package__).joinpath("grammar.lark").read_text(encoding="utf-8")
    return Lark(text, parser="lalr", lexer="basic", start=["type", "attribute"])


def _shape(head: str) -> Shape | None:
    dims = tuple(None if dim == "?" else int(dim) for dim in _DIM.findall(head))
    return None if "*" in head else dims


@lru_cache(maxsize=1024)
def type_from_text(text: str) -> Type:
    """A type outside any file. One that names an alias stays text."""
    try:
        return Terms(Extents(Source("", text), len(text)), 0).type(0, len(text))
    except InputError:
        return TextType(text)


def llvm_member(text: str) -> Type:
    """Within an llvm type, the others go without their `!llvm.`."""
    text = text.strip()
    return type_from_text(f"!llvm.{text}" if text.startswith(_LLVM_TYPES) else text)


def _llvm_signature(text: str) -> Type | None:
    found = _LLVM_FUNCTION.fullmatch(text)
    if found is None or "..." in text or text.count("<") > MAX_NESTING:
        return None
    results = () if found[1].strip() == "void" else (llvm_member(found[1]),)
    return LlvmFunctionType(tuple(map(llvm_member, split_members(found[2]))), results)


@dataclass(frozen=True)
class _KeyValue:
    key: Token
    value: Attribute


class Terms:
    """The types and attributes of one module, with its aliases and resource blobs.

    Each `_on_NAME` builds the grammar's rule NAME from its built children.
    """

    def __init__(self, extents: Extents, start: int) -> None:
        self.blobs: dict[str, str] = {}
        self._extents = extents
        self._start = start
        self._parsed: dict[tuple[str, str], object] = {}
        self._types: dict[Type, Type] = {}
        self._text_types: dict[str, Type] = {}
        self._alias_heights: dict[str, int] = {}
        self._resolving: list[str] = []
        self._depth = 0

    def type(self, start: int, end: int) -> Type:
        parsed = self._parse("type", start, end)
        assert isinstance(parsed, Type)
        return parsed

    def attribute(self, start: int, end: int) -> Attribute:
        parsed = self._parse("attribute", start, end)
        assert isinstance(parsed, Attribute)
        return parsed

    def elements(self, start: int, end: int, type_: Type) -> Attribute:
        """A `dense<…>` or its like, whose type is not written after it."""
        keyword = next(tokens(self._extents, start, end))
        if keyword.type != "ELEMENTS":
            raise self._extents.expected("a constant, such as dense<0>", start)
        return self._on_elements(keyword, self.intern(type_))

    def intern(self, type_: Type) -> Type:
        """The one object for this type, so that most comparisons are `is`."""
        return self._types.setdefault(type_, type_)

    def _parse(self, rule: str, start: int, end: int) -> object:
        key = (rule, self._extents.text[start:end]) if end - start <= _LONGEST_CACHED else None
        if key in self._parsed:
            return self._parsed[key]
        parser = _grammar().parse_interactive("", start=rule)
        token = last = Token("$END", "", end)
        try:
            for token in tokens(self._extents, start, end):
                parser.feed_token(token)
            token = last
            tree = parser.feed_token(token)
        except UnexpectedToken as error:
            what = describe(set(error.expected))
            raise self._extents.expected(what, token.start_pos or 0) from None
        parsed = self._build(tree, start)
        if key is not None:
            self._parsed[key] = parsed
        return parsed

    def _build(self, node: object, start: int) -> object:
        if not isinstance(node, Tree):
            return node
        self._depth += 1
        try:
            # Aliases can nest a term deeper than its brackets show.
            if self._depth > 3 * MAX_NESTING:
                raise self._extents.too_deep(start)
            build: Callable[..., object] = getattr(self, f"_on_{node.data}")
            built = build(*[self._build(child, start) for child in node.children])
        finally:
            self._depth -= 1
        return self.intern(built) if isinstance(built, Type) else built

    def _error(self, message: str, token: Token) -> InputError:
        return InputError(message, self._extents.source, token.start_pos or 0, len(token))

    def _alias(self, token: Token, rule: str) -> object:
        """What an alias stands for. Its definition may come before or after this use."""
        extents, name = self._extents, str(token)
        if name not in self._alias_starts:
            raise self._error(f"the alias {name} is not defined", token)
        if name in self._resolving:
            raise self._error(f"the alias {name} is defined by itself", token)
        start = extents.after_space(self._alias_starts[name])
        end = extents.type(start) if rule == "type" else extents.attribute(start)
        self._resolving.append(name)
        try:
            parsed = self._parse(rule, start, end)
        finally:
            self._resolving.pop()
        inner = _ALIAS_USE.findall(extents.text, start, min(end, start + _LONGEST_CACHED))
        self._alias_heights[name] = 1 + max(
            (self._alias_heights.get(n, 0) for n in inner), default=0
        )
        if self._alias_heights[name] > MAX_NESTING:
            raise extents.too_deep(start)
        return parsed

    @cached_property
    def _alias_starts(self) -> dict[str, int]:
        text, end, starts = self._extents.text, self._extents.end, {}
        line = self._start
        while line < end:
            if found := _DEFINITION.match(text, line, end):
                starts[found.group(1)] = found.end()
            line = text.find("\n", line, end) + 1 or end
        return starts

    def _text(self, token: Token, skip: int = 0) -> str:
        try:
            return unquote(token[skip:]) if token.endswith('"') else str(token[skip:])
        except ValueError as error:
            raise self._error(str(error), token) from None

    def _number(self, token: Token, type_: Type) -> int | float:
        text = "".join(token.split())
        if token.type == "BOOL":
            return text == "true"
        if len(text) > _LONGEST_NUMBER:
            raise self._error("this number is too long", token)
        if not isinstance(type_, ScalarType) or not (type_.is_float or type_.is_integer):
            raise self._error(f"a number cannot have the type {type_}", token)
        if type_.is_integer:
            if "." in text:
                raise self._error(f"{text} is not an integer, as {type_} needs", token)
            value = int(text, 16 if "x" in text else 10)
            if not integer_fits(value, type_):
                raise self._error(f"{text} does not fit {type_}", token)
            return value
        if "x" not in text:
            return float(text)
        from irstep.ir.elements import float_from_bits

        try:
            return float_from_bits(int(text, 16), type_)
        except OverflowError:
            raise self._error(f"{text} does not fit the bits of {type_}", token) from None

    def _on_types(self, *types: Type) -> tuple[Type, ...]:
        return types

    def _on_function_type(self, inputs: tuple[Type, ...], results: tuple[Type, ...]) -> Type:
        return FunctionType(inputs, results)

    def _on_scalar_type(self, name: Token) -> Type:
        return ScalarType(str(name))

    def _on_tensor_type(self, head: Token, element: Type, encoding: Attribute | None) -> Type:
        return TensorType(_shape(head), element, str(encoding or "") or None)

    def _on_memref_type(self, head: Token, element: Type, *rest: Attribute) -> Type:
        has_layout = len(rest) > 1 or (rest and isinstance(rest[0], StridedLayout | AffineMap))
        layout, *spaces = rest if has_layout else (None, *rest)
        if len(spaces) > 1:
            raise self._error("a memref has one layout and one memory space at most", head)
        shape = _shape(head)
        rank = len(shape or ())
        if layout == AffineMap(rank, 0, tuple(map(Index, range(rank)))):
            layout = None
        if isinstance(layout, StridedLayout) and len(layout.strides) != rank:
            raise self._error(f"a memref of rank {rank} cannot have the layout {layout}", head)
        space = str(spaces[0]).removesuffix(" : i64") if spaces else "0"
        return MemRefType(shape, element, layout, None if space == "0" else space)

    def _on_vector_type(self, head: Token, element: Type) -> Type:
        dims = head.partition("<")[2].split("x")[:-1]
        scalable = tuple(axis for axis, dim in enumerate(dims) if "[" in dim)
        return VectorType(tuple(map(int, _DIM.findall(head))), element, scalable)

    def _on_plain_tensor(self, text: Token) -> object:
        key = ("type", str(text))
        if key not in self._parsed:
            *dims, element = text[len("tensor<") : -1].split("x")
            self._parsed[key] = self.intern(TensorType(tuple(map(int, dims)), ScalarType(element)))
        return self._parsed[key]

    def _on_complex_type(self, part: Type) -> Type:
        return ComplexType(part)

    def _on_tuple_type(self, members: tuple[Type, ...]) -> Type:
        return TupleType(members)

    def _on_handle_type(self, name: Token, subtypes: tuple[Type, ...] = ()) -> Type:
        return HandleType(name[1:], subtypes)

    def _on_text_type(self, text: Token) -> Type:
        # Spaces do not make another type.
        key = str(text) if '"' in text else "".join(text.split())
        if key not in self._text_types:
            self._text_types[key] = _llvm_signature(text) or dialect_type(str(text))
        return self._text_types[key]

    def _on_type_alias(self, name: Token) -> object:
        return self._alias(name, "type")

    def _on_attribute_alias(self, name: Token) -> object:
        return self._alias(name, "attribute")

    def _on_type_attribute(self, type_: Type) -> Attribute:
        return TypeAttr(type_)

    def _on_unit(self, _: Token) -> Attribute:
        return UnitAttr()

    def _on_boolean(self, word: Token) -> Attribute:
        return BoolAttr(word == "true")

    def _on_number(self, literal: Token, type_: Type | None) -> Attribute:
        type_ = type_ or (F64 if "." in literal else I64)
        try:
            value = self._number(literal, type_)
        except ValuesUnknownError:
            return TextAttr(str(literal), type_)
        if isinstance(value, float):
            return FloatAttr(value, type_, "".join(literal.split()))
        return BoolAttr(bool(value)) if type_ == I1 else IntAttr(value, type_)

    def _on_string(self, literal: Token, type_: Type | None) -> Attribute:
        return StringAttr(self._text(literal), type_)

    def _on_symbol(self, *names: Token) -> Attribute:
        return SymbolAttr(tuple(self._text(name, skip=1) for name in names))

    def _on_list(self, *items: Attribute) -> Attribute:
        return ListAttr(items)

    def _on_array(self, element: Type, *items: Token) -> Attribute:
        try:
            return ArrayAttr(element, tuple(self._number(item, element) for item in items))
        except ValuesUnknownError:
            return TextAttr(f"array<{element}: {', '.join(items)}>")

    def _on_elements(self, keyword: Token, type_: Type) -> Attribute:
        assert keyword.start_pos is not None and keyword.end_pos is not None
        text, end = self._extents.text, keyword.end_pos - 1
        start = keyword.start_pos + len(keyword) + 1
        if keyword.startswith("dense_resource"):
            return ResourceAttr(text[start:end].strip(), type_, self.blobs)
        if keyword.startswith("sparse"):
            return SparseAttr(text[start:end], type_)
        is_hex = text.startswith('"0x', start) and text[end - 1] == '"'
        is_long = is_hex and end - start > PIECE and isinstance(type_.element, ScalarType)
        body = HexSpan(text, start, end) if is_long else text[start:end]
        if fault := literal_fault(body, type_):
            raise self._error(fault, keyword)
        return DenseAttr(type_, body)

    def _on_text_attribute(self, text: Token, type_: Type | None) -> object:
        key = ("dialect attribute", f"{text}:{type_}")
        if key not in self._parsed:
            self._parsed[key] = dialect_attribute(str(text), type_)
        return self._parsed[key]

    def _on_entry(self, key: Token, value: Attribute | None) -> _KeyValue:
        return _KeyValue(key, value or UnitAttr())

    def _on_dictionary(self, *entries: _KeyValue) -> Attribute:
        return DictAttr(self._unique(entries))

    def _unique(self, entries: Sequence[_KeyValue]) -> dict[str, Attribute]:
        result: dict[str, Attribute] = {}
        for entry in entries:
            name = self._text(entry.key)
            if name in result:
                raise self._error(f"the attribute {name} is given twice", entry.key)
            result[name] = entry.value
        return result
