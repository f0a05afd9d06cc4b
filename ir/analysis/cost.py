"""Cost models: what one op costs, and a module's totals kept up to date from its changes."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from ..core import Op
from ..dense import ValuesUnknownError
from ..dialects import definitions
from ..dialects.access import CONSTANTS
from ..dialects.definition import Effect, OpDef
from ..editor import Change
from ..elements import dtype_of
from ..errors import IrstepError
from ..module import Module
from ..types import STRING, TensorType, Type

_OUTPUT_SIZED = frozenset(
    {"tf.GatherV2", "tf.SparseSegmentSum", "tf.SparseSegmentMean", "tf.SparseSegmentSqrtN"}
)
_CHEAP = frozenset({"tf.Shape", "tf.StridedSlice", "tf.Reshape", "tf.ExpandDims"})
_LOOKUP_SCALE, _STRING_KEY_SCALE = 8, 16


class Cost(NamedTuple):
    """An op's figures, or a sum of them. `assumed` counts the ops whose FLOPs or bytes are a
    lower bound only: a shape is dynamic, or the op is unknown."""

    tfrt: int = 0
    flops: int = 0
    bytes: int = 0
    ops: int = 0
    assumed: int = 0

    def plus(self, other: Cost, times: int = 1) -> Cost:
        return Cost(*[a + times * b for a, b in zip(self, other, strict=True)])

    def of(self, model: str) -> int:
        return self[MODELS.index(model)]


MODELS = Cost._fields[:4]


def leading_model(ops: Iterable[Op]) -> str:
    """The model that says most about these ops: TFRT's means little outside the tf dialect."""
    dialects = [op.dialect for op in ops if op.dialect not in ("builtin", "func", "arith")]
    in_tf = sum(dialect.startswith("tf") and dialect != "tfl" for dialect in dialects)
    return "tfrt" if 2 * in_tf >= len(dialects) else "flops"


def _size(type_: Type, unranked: int) -> int:
    shape = type_.shape
    return unranked if shape is None else math.prod([dim or 1 for dim in shape])


def _largest_argument(function: Op) -> int:
    blocks = function.regions[0].blocks
    types = [argument.type for argument in blocks[0].arguments] if blocks else []
    return max((_size(type_, 1) for type_ in types if isinstance(type_, TensorType)), default=1)


def tfrt_cost(op: Op, largest_argument: int) -> int:
    """The static cost by which TFRT schedules ops."""
    if op.dialect != "tf":
        return largest_argument
    if op.name in _OUTPUT_SIZED and op.results:
        return _size(op.result.type, largest_argument)
    if op.name == "tf.LookupTableFindV2" and op.results and len(op.operands) > 1:
        scale = _STRING_KEY_SCALE if op.operands[1].type.element == STRING else 1
        return _LOOKUP_SCALE * scale * _size(op.result.type, largest_argument)
    if op.name in _CHEAP:
        return 1
    return 1 + sum([_size(operand.type, largest_argument) for operand in op.operands])


def _least_size(type_: Type) -> int:
    return math.prod([1 if dim is None else dim for dim in type_.shape or ()])


def _flops(op: Op, definition: OpDef | None) -> int | None:
    if definition is None or op.opaque:
        return None
    if not callable(definition.flops):
        return round(definition.flops * _least_size(op.result.type)) if op.results else 0
    try:
        return definition.flops(op)
    except (IrstepError, IndexError, ValueError, TypeError, ZeroDivisionError):
        # The op is malformed, which is for the verifier to report.
        return None


@dataclass(frozen=True, slots=True)
class _Footprint:
    bytes: int
    exact: bool


class Ledger:
    """The cost of each op that is in a function, and their total."""

    def __init__(self, module: Module) -> None:
        self.costs: dict[Op, Cost] = {}
        self._largest: dict[Op, int] = {}
        self._footprints: dict[int, tuple[Type, _Footprint]] = {}
        for function in module.functions:
            for op in function.walk():
                if op is not function:
                    self.costs[op] = self._measure(op, function)
        self.total = Cost(*map(sum, zip(*self.costs.values(), strict=True)))

    def update(self, change: Change) -> None:
        """Follow a change that was just made, or just undone."""
        touched = [*change.added, *change.removed, *change.modified]
        for op in change.modified:
            # A function's arguments set the cost of many ops in it.
            if op.name == "func.func" and self._largest.pop(op, 0) != _largest_argument(op):
                touched += op.walk()
        total = self.total
        for op in touched:
            if op in self.costs:
                total = total.plus(self.costs.pop(op), -1)
            function = op.function
            if function is not None and function is not op and function.block is not None:
                self.costs[op] = self._measure(op, function)
                total = total.plus(self.costs[op])
        self.total = total

    def _measure(self, op: Op, function: Op) -> Cost:
        if function not in self._largest:
            self._largest[function] = _largest_argument(function)
        tfrt = tfrt_cost(op, self._largest[function])
        definition = definitions().get(op.name)
        if op.name in CONSTANTS or (definition and definition.effect is Effect.TERMINATES):
            return Cost(tfrt, 0, 0, 1)
        flops = _flops(op, definition)
        moved, exact = 0, flops is not None
        for value in op.operands + op.results:
            footprint = self._footprint(value.type)
            moved, exact = moved + footprint.bytes, exact and footprint.exact
        return Cost(tfrt, flops or 0, moved, 1, not exact)

    def _footprint(self, type_: Type) -> _Footprint:
        # Keyed by identity, since hashing a type costs more than measuring it.
        known = self._footprints.get(id(type_))
        if known is None:
            try:
                width = dtype_of(type_).itemsize
            except ValuesUnknownError:
                width = 0
            exact = type_.size is not None and type_.element != STRING
            known = type_, _Footprint(width * _least_size(type_), exact or not width)
            self._footprints[id(type_)] = known
        return known[1]
