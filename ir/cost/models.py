"""The cost models, and the record that holds a figure for each."""

from __future__ import annotations

from collections.abc import Iterable
from operator import add, sub
from typing import NamedTuple

from irstep.ir.core import Op
from irstep.ir.traits import Trait

UNITS = {"tfrt": "", "flops": "", "bytes": "B", "peak": "B", "weights": "B", "ops": ""}
MODELS = tuple(UNITS)
ASSUMED, ASSUMED_CHANGE = "≥", "~"


class Cost(NamedTuple):
    """The figures of an op or of a module; docs/costs.md defines them.

    `assumed` counts the ops with a figure that rests on an assumption, and the fields after it
    count them by model.
    """

    tfrt: int = 0
    flops: int = 0
    bytes: int = 0
    peak: int = 0
    weights: int = 0
    ops: int = 0
    assumed: int = 0
    assumed_flops: int = 0
    assumed_bytes: int = 0
    assumed_peak: int = 0
    assumed_weights: int = 0
    assumed_tfrt: int = 0
    assumed_ops: int = 0

    def plus(self, other: Cost, times: int = 1) -> Cost:
        if times in (1, -1):
            return tuple.__new__(Cost, map(add if times == 1 else sub, self, other))
        return Cost._make([a + times * b for a, b in zip(self, other, strict=True)])

    @property
    def doubts(self) -> tuple[int, ...]:
        return self[len(MODELS) :]

    def of(self, model: str) -> int:
        return self[MODELS.index(model)]

    def is_assumed(self, model: str) -> bool:
        return bool(getattr(self, f"assumed_{model}"))

    def mark(self, model: str) -> str:
        """What stands before the figure of `model` wherever it is shown."""
        return ASSUMED if self.is_assumed(model) else ""

    def written(self, model: str) -> str:
        return self.mark(model) + amount(self.of(model), model)


class CostChange(NamedTuple):
    """From one total to another. A change is assumed if either is, and may be off both ways."""

    old: Cost
    new: Cost

    def of(self, model: str) -> int:
        return self.new.of(model) - self.old.of(model)

    def is_assumed(self, model: str) -> bool:
        return self.old.is_assumed(model) or self.new.is_assumed(model)

    def mark(self, model: str) -> str:
        return ASSUMED_CHANGE if self.is_assumed(model) else ""

    def written(self, model: str) -> str:
        return self.mark(model) + amount(self.of(model), model, signed=True)

    def words(self) -> list[str]:
        """Each model's change, unless it is known to be none."""
        shown = [model for model in MODELS if self.of(model) or self.is_assumed(model)]
        return [f"{model} {self.written(model)}" for model in shown]


def amount(number: int, model: str, signed: bool = False) -> str:
    """A figure for people: `2.28kB`, `1,627`, `201k`. A count of ops is never rounded."""
    size, sign = abs(number), "-" if number < 0 else "+" if signed and number else ""
    unit = UNITS[model]
    if model == "ops" or size < (1000 if unit else 10_000):
        return f"{sign}{size:,}{unit}"
    for power, prefix in enumerate("kMGT", 1):
        if size < 999.5 * 1000**power:
            return f"{sign}{size / 1000**power:.3g}{prefix}{unit}"
    return f"{sign}{min(size, 10**300):.2e}{unit}"


def is_counted(op: Op) -> bool:
    """Modules, functions and other declarations are not."""
    return op.role not in Trait.DECLARATION.ops


def count_ops(top: Op) -> int:
    return sum(map(is_counted, top.walk()))


def summed(costs: Iterable[Cost]) -> Cost:
    return Cost(*map(sum, zip(*costs, strict=True)))


def leading_model(ops: Iterable[Op]) -> str:
    """The model that says most about these ops: TFRT's means little outside the tf dialect."""
    dialects = [op.dialect for op in ops if op.dialect not in ("builtin", "func", "arith")]
    in_tf = sum(dialect.startswith("tf") and dialect != "tfl" for dialect in dialects)
    return "tfrt" if 2 * in_tf >= len(dialects) else "flops"
