"""The clauses that only HLO has: slice ranges, dimension numbers, windows and float formats."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from irstep.ir.attributes import ArrayAttr, Attribute, IntAttr
from irstep.ir.dense import DenseAttr
from irstep.ir.terms.attributes import Axes, ConvolutionLabels, DimensionNumbers
from irstep.ir.types import I1, I32, I64

from .clauses import Clause, MisfitError, Named, Reading, Writing
from .codecs import Codec, Integers, dense_of, integers_of, list_text

if TYPE_CHECKING:
    from irstep.ir.syntax.parser import Parser
    from irstep.ir.syntax.printer import Printer

_FLOAT_FORMAT = re.compile(r"e(\d{1,9})m(\d{1,9})\b")
_LAYOUT = r"\[\s*((?:\d+|[bfio?])(?:\s*,\s*(?:\d+|[bfio?]))*)\s*\]"
_LAYOUTS = re.compile(rf"{_LAYOUT}\s*x\s*{_LAYOUT}\s*->\s*{_LAYOUT}")


class SliceRanges(Clause):
    """`[0:4, 1:9:2]`."""

    attributes = ("start_indices", "limit_indices", "strides")

    def read(self, state: Reading) -> None:
        ranges = state.parser.bracketed("[", lambda: self._range(state.parser), "]")
        for index, name in enumerate(self.attributes):
            state.draft.properties[name] = ArrayAttr(I64, tuple(item[index] for item in ranges))

    def _range(self, parser: Parser) -> tuple[int, int, int]:
        start = parser.integer()
        parser.expect(":")
        return start, parser.integer(), parser.integer() if parser.accept(":") else 1

    def write(self, state: Writing) -> str:
        given = map(state.attributes.get, self.attributes)
        lists = [
            item.values for item in given if isinstance(item, ArrayAttr) and item.element == I64
        ]
        if len(lists) != 3 or len(set(map(len, lists))) != 1:
            raise MisfitError
        ranges = zip(*lists, strict=True)
        return list_text([f"{a}:{b}" if step == 1 else f"{a}:{b}:{step}" for a, b, step in ranges])


class FloatFormat(Clause):
    """`e5m10`."""

    attributes = ("exponent_bits", "mantissa_bits")

    def read(self, state: Reading) -> None:
        found = state.parser.take(_FLOAT_FORMAT)
        if found is None:
            raise state.parser.expected("a float format, such as e5m10")
        for name, bits in zip(self.attributes, found.groups(), strict=True):
            state.draft.properties[name] = IntAttr(int(bits), I32)

    def write(self, state: Writing) -> str:
        given = map(state.attributes.get, self.attributes)
        bits = [item.value for item in given if isinstance(item, IntAttr) and item.type == I32]
        if len(bits) != 2 or min(bits) < 0:
            raise MisfitError
        return "e{}m{}".format(*bits)


class DotDimensions(Codec):
    """`batching_dims = [0] x [0], contracting_dims = [2] x [1]`."""

    def read(self, parser: Parser) -> Attribute:
        fields = {}
        if parser.at_keyword("batching_dims"):
            fields = self._pair(parser, "batching")
            parser.expect(",")
        return DimensionNumbers("stablehlo", "dot", fields | self._pair(parser, "contracting"))

    def _pair(self, parser: Parser, kind: str) -> dict[str, list[int]]:
        parser.expect(f"{kind}_dims")
        parser.expect("=")
        left = parser.integers()
        parser.expect("x")
        right = parser.integers()
        return {f"lhs_{kind}_dimensions": left, f"rhs_{kind}_dimensions": right}

    def write(self, printer: Printer, value: Attribute) -> str | None:
        if not isinstance(value, DimensionNumbers):
            return None
        texts, spelled = [], dict[str, Axes]()
        for kind in ("batching", "contracting"):
            keys = [f"{side}_{kind}_dimensions" for side in ("lhs", "rhs")]
            spelled |= {key: value.axes(key) for key in keys}
            if kind == "contracting" or any(map(value.axes, keys)):
                texts.append(f"{kind}_dims = {' x '.join(list_text(spelled[k]) for k in keys)}")
        return ", ".join(texts) if value == DimensionNumbers("stablehlo", "dot", spelled) else None


@dataclass(frozen=True)
class ConvolutionDimensions(Codec):
    """`[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]`."""

    dialect: str

    def read(self, parser: Parser) -> Attribute:
        found = parser.take(_LAYOUTS)
        if found is None:
            raise parser.expected("layouts, such as [b, 0, f]x[0, i, o]->[b, 0, f]")
        labels = (tuple("".join(text.split()).split(",")) for text in found.groups())
        return ConvolutionLabels(self.dialect, *labels)

    def write(self, printer: Printer, value: Attribute) -> str | None:
        if not isinstance(value, ConvolutionLabels) or value.dialect != self.dialect:
            return None
        return value.body if _LAYOUTS.fullmatch(value.body) else None


class _Padding(Codec):
    def read(self, parser: Parser) -> Attribute:
        start = parser.position
        pairs = parser.bracketed("[", parser.integers, "]")
        if any(len(pair) != 2 for pair in pairs):
            raise parser.error("each dimension's padding is a pair, [low, high]", start)
        return dense_of([size for pair in pairs for size in pair], [len(pairs), 2], I64)

    def write(self, printer: Printer, value: Attribute) -> str | None:
        sizes = integers_of(value, I64)
        if (
            sizes is None
            or not isinstance(value, DenseAttr)
            or (value.type.shape or ())[1:] != (2,)
        ):
            return None
        return list_text([sizes[i : i + 2] for i in range(0, len(sizes), 2)])


class WindowClause(Clause):
    """`stride = [1, 1], pad = [[0, 1], [0, 1]]`: any of five entries, in any order."""

    def __init__(self, dense: bool) -> None:
        self._entries = {
            "stride": Named("window_strides", Integers(I64, dense)),
            "pad": Named("padding", _Padding()),
            "lhs_dilate": Named("lhs_dilation", Integers(I64, dense)),
            "rhs_dilate": Named("rhs_dilation", Integers(I64, dense)),
            "reverse": Named("window_reversal", Integers(I1, dense)),
        }
        self.attributes = [entry.attributes[0] for entry in self._entries.values()]

    def read(self, state: Reading) -> None:
        parser = state.parser
        while not parser.at("}"):
            word = next(filter(parser.accept, self._entries), None)
            if word is None:
                raise parser.expected(f"one of {', '.join(self._entries)}")
            parser.expect("=")
            self._entries[word].read(state)
            if not parser.accept(","):
                break

    def write(self, state: Writing) -> str:
        entries = self._entries.items()
        return ", ".join(f"{word} = {e.write(state)}" for word, e in entries if e.present(state))
