"""The element types that real ops take and give, from `elements.txt` and `kernels.txt`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from irstep.ir.core import Op
from irstep.ir.types import BF16, F16, F32, F64, I1, I8, I32, I64, ComplexType, ScalarType, Type

C64 = ComplexType(F32)
LETTERS: Mapping[str, Type] = {
    **{"f": F32, "i": I32, "p": I1, "l": I64, "h": F16, "d": F64, "c": C64, "g": BF16, "b": I8},
    **{"s": ScalarType("i16"), "B": ScalarType("ui8"), "I": ScalarType("ui32")},
}
"""The elements that are drawn, simplest first."""
ANY = tuple(LETTERS.values())


@dataclass(frozen=True)
class Elements:
    """A set for each operand and result, in which a variadic one counts once."""

    operands: tuple[tuple[Type, ...], ...] = ()
    results: tuple[tuple[Type, ...], ...] = ()

    def of_operand(self, index: int) -> tuple[Type, ...]:
        return self.operands[min(index, len(self.operands) - 1)] if self.operands else ANY

    def of_result(self, index: int) -> tuple[Type, ...]:
        return self.results[min(index, len(self.results) - 1)] if self.results else ANY


@cache
def rows(table: str = "elements.txt") -> Mapping[str, str]:
    text = files(__package__).joinpath(table).read_text(encoding="utf-8")
    lines = (line.partition(": ") for line in text.splitlines() if not line.startswith("#"))
    return {name: row for row, _, names in lines for name in names.split()}


@cache
def elements_of(name: str, table: str = "elements.txt") -> Elements:
    """The rows of `table` come first. A dialect's own, as `math.*`, serves its ops with none."""
    known, name = rows(), name.replace("mhlo.", "stablehlo.")
    row = rows(table).get(name) or known.get(name) or known.get(f"{name.partition('.')[0]}.*", "->")
    return Elements(*(tuple(map(_set, side.split())) for side in row.split("->")))


def lacks_kernel(op: Op) -> bool:
    """Whether TensorFlow cannot run it on a CPU, although its definition allows its elements."""
    lacking = _set(rows("kernels.txt").get(op.name, ""))
    return any(value.type.element in lacking for value in op.operands[:1])


def _set(letters: str) -> tuple[Type, ...]:
    return ANY if letters == "*" else tuple(LETTERS[letter] for letter in letters)
