"""Reads a dialect's own type or attribute from its text. What does not fit stays text."""

from __future__ import annotations

import re
from contextlib import suppress
from functools import cache, lru_cache
from importlib.resources import files

from lark import Lark, LarkError, Token, Tree

from irstep.ir.attributes import Attribute, TextAttr
from irstep.ir.terms.affine import AffineExpr, AffineMap, AffineSet, Binary, Index
from irstep.ir.terms.attributes import ConvolutionLabels, DimensionNumbers, EnumAttr
from irstep.ir.terms.memref import StridedLayout
from irstep.ir.terms.quantized import (
    AnyQuantizedType,
    CalibratedType,
    OtherQuantizedType,
    QuantizedType,
    Storage,
    UniformType,
)
from irstep.ir.terms.sparsity import Level, Sparsity
from irstep.ir.types import ScalarType, TextType, TosaShapeType, Type

from .extent import MAX_NESTING

_NUMBERED = ("dot", "gather", "scatter", "conv")
_LEVEL = re.compile(r"(?:#tfl\.dimension_metadata)?<format=(DENSE|SPARSE_CSR),([^<>]*)>,?")


def dialect_type(text: str) -> Type:
    if text.startswith("!tosa.shape<"):
        with suppress(ValueError):
            return TosaShapeType(int(_split(text)[1]))
    if text.startswith("!quant."):
        with suppress(ValueError):
            kind, body = _split(text.removeprefix("!quant."))
            body = "".join(body.split())
            with suppress(ValueError):
                return _quantized(kind, body).written_as(text)
            return OtherQuantizedType(_storage(body)[0], f"!quant.{kind}<{body}>").written_as(text)
    return TextType(text)


def dialect_attribute(text: str, type_: Type | None = None) -> Attribute:
    if type_ is None:
        with suppress(ValueError, LarkError):
            if text.startswith("#tfl.sparsity_parameter"):
                return _sparsity("".join(_split(text)[1].split())).written_as(text)
            return _attribute(*_split(text)).written_as(text)
    return TextAttr(text, type_)


def _split(text: str) -> tuple[str, str]:
    """The name and the body of `name<body>`, without comments."""
    if "//" in text:
        text = " ".join(line.partition("//")[0] for line in text.split("\n"))
    name, _, body = text.partition("<")
    if not body.endswith(">"):
        raise ValueError(text)
    return name.strip(), body[:-1]


def _real_type(name: str) -> Type:
    if not ScalarType(name).is_float:
        raise ValueError(name)
    return ScalarType(name)


def _storage(text: str) -> tuple[Storage, str]:
    """The storage that `text` opens with, and what follows its colon."""
    name, _, rest = text.partition(":")
    name, has_range, lowest = name.partition("<")
    bits = name.lstrip("sui")
    if name.removesuffix(bits) not in ("i", "si", "u", "ui") or not 0 < int(bits) < 100:
        raise ValueError(name)
    storage = Storage.full(int(bits), not name.startswith("u"))
    if not has_range:
        return storage, rest
    highest, rest = rest.split(">")
    return Storage(storage.bits, storage.signed, int(lowest), int(highest)), rest.removeprefix(":")


def _quantized(kind: str, body: str) -> QuantizedType:
    if kind == "calibrated":
        expressed, bounds = _split(body)
        least, most = map(float, bounds.split(":"))
        return CalibratedType(_real_type(expressed), least, most)
    storage, rest = _storage(body)
    if kind == "any":
        return AnyQuantizedType(storage, _real_type(rest) if rest else None)
    head, grid = rest.split(",", 1)
    expressed, per_axis, axis = head.partition(":")
    is_listed = grid.startswith("{") and grid.endswith("}") and axis.isdigit()
    if kind != "uniform" or bool(per_axis) != is_listed:
        raise ValueError(body)
    pairs = [pair.partition(":") for pair in (grid[1:-1].split(",") if per_axis else [grid])]
    return UniformType(
        storage,
        _real_type(expressed),
        tuple(float(scale) for scale, _, _ in pairs),
        tuple(int(zero) if colon else 0 for _, colon, zero in pairs),
        int(axis) if per_axis else None,
    )


def _attribute(
    name: str, body: str
) -> AffineMap | AffineSet | StridedLayout | ConvolutionLabels | DimensionNumbers | EnumAttr:
    if name in ("affine_map", "affine_set"):
        return _affine(body)
    if name == "strided":
        strides, offset = "".join(body.split()).removeprefix("[").split("]")
        texts = [offset.removeprefix(",offset:") or "0", *filter(None, strides.split(","))]
        first, *steps = (None if text == "?" else int(text) for text in texts)
        return StridedLayout(tuple(steps), first)
    dialect, bracketed, kind = name.removeprefix("#").partition(".")
    if dialect in ("stablehlo", "mhlo") and kind in _NUMBERED:
        body = "".join(body.split())
        if kind != "conv" or not body.startswith("["):
            return DimensionNumbers(dialect, kind, _fields(body.removeprefix("raw")))
        image, rest = body[1:].removesuffix("]").split("]x[")
        kernel, output = rest.split("]->[")
        return ConvolutionLabels(dialect, *(tuple(x.split(",")) for x in (image, kernel, output)))
    if not bracketed:
        kind, body = body.split(None, 1)
    flags = [flag.strip() for flag in body.split(",")]
    if not name.startswith("#") or not all(word.isidentifier() for word in (kind, *flags)):
        raise ValueError(body)
    return EnumAttr(dialect, kind, ",".join(flags), bool(bracketed))


def _fields(body: str) -> dict[str, int | list[int]]:
    fields: dict[str, int | list[int]] = {}
    while body:
        key, body = body.split("=", 1)
        if not key.isidentifier() or key in fields:
            raise ValueError(key)
        if body.startswith("["):
            axes, body = body[1:].split("]", 1)
            fields[key], body = [int(x) for x in axes.split(",") if x], body.removeprefix(",")
        else:
            axis, _, body = body.partition(",")
            fields[key] = int(axis)
    return fields


def _sparsity(body: str) -> Sparsity:
    def lists(text: str, *keys: str) -> list[tuple[int, ...]]:
        fields = _fields(text)
        if not fields.keys() <= set(keys):
            raise ValueError(text)
        return [tuple(v) if isinstance(v := fields.get(k, []), list) else (v,) for k in keys]

    head, rest = body.split("dim_metadata=")
    if _LEVEL.sub("", rest):
        raise ValueError(rest)
    levels = []
    for format_, text in _LEVEL.findall(rest):
        (size,), segments, indices = lists(text, "dense_size", "segments", "indices")
        levels.append(Level(format_ == "DENSE", size, segments, indices))
    order, blocked = lists(head, "traversal_order", "block_map")
    return Sparsity(order, blocked, tuple(levels))


@cache
def _affine_grammar() -> Lark:
    return Lark(files(__package__).joinpath("affine.lark").read_text("utf-8"), parser="lalr")


@lru_cache(maxsize=4096)
def _affine_tree(body: str) -> Tree[Token]:
    return _affine_grammar().parse(body)


def _affine(body: str) -> AffineMap | AffineSet:
    tree = _affine_tree(body)
    parsed = tree.children
    dimensions, symbols = (
        [*map(str, x.children)] if isinstance(x, Tree) else [] for x in parsed[:2]
    )

    def built(node: Tree[Token] | Token, depth: int = 0) -> AffineExpr:
        if depth > MAX_NESTING:
            raise ValueError(body)
        if isinstance(node, Token):
            if node.type == "INTEGER":
                return int(node)
            return (
                Index(symbols.index(node), True)
                if node in symbols
                else Index(dimensions.index(node))
            )
        if node.data == "negative":
            inner = built(node.children[0], depth + 1)
            return -inner if isinstance(inner, int) else Binary(inner, "*", -1)
        left, sign, right = node.children
        first, second = built(left, depth + 1), built(right, depth + 1)
        if node.data != "test":
            return Binary(first, str(sign), second)
        more, less = (second, first) if sign == "<=" else (first, second)
        return more if less == 0 else Binary(more, "-", less)

    results = AffineMap(len(dimensions), len(symbols), tuple(map(built, parsed[2:])))
    if tree.data != "set":
        return results
    tests = (test for test in parsed[2:] if isinstance(test, Tree))
    return AffineSet(results, tuple(test.children[1] == "==" for test in tests))
