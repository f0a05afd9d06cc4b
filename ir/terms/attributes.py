"""Enums, and HLO's dimension numbers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from irstep.ir.attributes import Attribute

from .written import Written

Axes = tuple[int, ...]
Labels = tuple[str, ...]


@dataclass(frozen=True)
class EnumAttr(Written, Attribute):
    """`#stablehlo<fft_type RFFT>`, or if `bracketed`, `#arith.overflow<nsw>`. The `case` of a set
    of flags has commas between them."""

    dialect: str
    kind: str
    case: str
    bracketed: bool = False

    def spell(self) -> str:
        if self.bracketed:
            return f"#{self.dialect}.{self.kind}<{self.case}>"
        return f"#{self.dialect}<{self.kind} {self.case}>"


@dataclass(frozen=True)
class DimensionNumbers(Written, Attribute):
    """`#stablehlo.dot<key = [0, 1], …>`, and so for gather, scatter and a `raw` convolution.
    An empty list is the same as none."""

    dialect: str
    kind: str
    fields: Mapping[str, int | Sequence[int]] = field(hash=False)

    def __post_init__(self) -> None:
        given = {k: v if isinstance(v, int) else tuple(v) for k, v in self.fields.items()}
        object.__setattr__(self, "fields", {k: v for k, v in given.items() if v != ()})

    def axes(self, key: str) -> Axes:
        found = self.fields.get(key, ())
        return (found,) if isinstance(found, int) else tuple(found)

    def spell(self) -> str:
        texts = (f"{k} = {v if isinstance(v, int) else list(v)}" for k, v in self.fields.items())
        raw = "raw " if self.kind == "conv" else ""
        return f"#{self.dialect}.{self.kind}<{raw}{', '.join(texts)}>"


@dataclass(frozen=True)
class ConvolutionLabels(Written, Attribute):
    """`#stablehlo.conv<[b, 0, f]x[0, i, o]->[b, 0, f]>`: what each axis is for."""

    dialect: str
    input: Labels
    kernel: Labels
    output: Labels

    @property
    def body(self) -> str:
        return "[{}]x[{}]->[{}]".format(*map(", ".join, (self.input, self.kernel, self.output)))

    def spell(self) -> str:
        return f"#{self.dialect}.conv<{self.body}>"
