"""Runs a function on NumPy arrays, op by op, with the kernels of `dialects`."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import cast

import numpy as np

from irstep.ir.core import Block, Op, Region, Value, captured_values
from irstep.ir.dense import DenseAttr
from irstep.ir.dialects import definitions, has
from irstep.ir.dialects.definition import InvalidOpError, Kernel, Quantized
from irstep.ir.dialects.quantized.general import run_quantized, takes_storage
from irstep.ir.dialects.runtime import (
    Datum,
    EvalError,
    Handle,
    Jump,
    KernelError,
    LimitError,
    Rounding,
    T,
    UnsupportedError,
    Variable,
    as_results,
)
from irstep.ir.elements import (
    Array,
    DType,
    dtype_of,
    float_limits,
    integer_limits,
    is_float,
    is_integer,
)
from irstep.ir.errors import OPT_HINT, IrstepError, ValuesUnknownError
from irstep.ir.module import find_symbol
from irstep.ir.traits import Trait
from irstep.ir.types import TensorType, Type, tensor

MEMORY_BUDGET = 2 << 30
"""Bytes that one tensor may take."""
LOOP_BUDGET = 100_000
"""Loop turns and branches in one run."""
_CALL_DEPTH = 60
_FROM_KERNELS = (IrstepError, ValueError, TypeError, LookupError, OverflowError, AttributeError)

Observer = Callable[[Op, list[Datum]], list[Datum]]
"""Sees each op's results, and gives the ones to go on with."""
Watcher = Callable[[Op, list[Datum], list[Datum]], None]
"""Sees the operands and the results of each op that is not folded, before the observer does."""
Junk = defaultdict[Op, int]
"""For each op that gives unwritten memory, the number of its `junk_of`."""


def widened(dtype: DType) -> DType:
    if dtype.kind == "c":
        return np.dtype(np.complex128)
    return np.dtype(np.float64) if is_float(dtype) else dtype


def junk_of(dtype: DType, number: int) -> Array:
    """What unwritten memory holds. The usual junk, number 0, spoils what is computed from it.
    Numbers 1 and 2 are very low and very high, for a maximum or a minimum that drops a NaN."""
    if is_integer(dtype):
        limits = integer_limits(dtype)
        return np.array((int(limits.max) // 3, int(limits.min), int(limits.max))[number], dtype)
    large = float(float_limits(dtype).max) ** 0.75 if is_float(dtype) else number - 1
    return np.array((np.nan, -large, large)[number]).astype(dtype)


def convert(values: Array, dtype: DType) -> Array:
    """`values` as `dtype`, without expanding a splat."""
    if values.dtype == dtype:
        return values
    if values.size > 1 and not any(values.strides):
        return np.broadcast_to(np.asarray(values[(0,) * values.ndim]).astype(dtype), values.shape)
    return values.astype(dtype)


@dataclass
class Memory:
    """What runs of the same, unchanging function at the same width can share. `folded` holds the
    results of the ops that depend on constants alone."""

    last_uses: dict[Block, dict[Op, list[Value]]] = field(default_factory=dict)
    folded: dict[Op, list[Datum]] = field(default_factory=dict)
    analyses: dict[tuple[Op, object], object] = field(default_factory=dict)


class Interpreter:
    """One run's settings and state. With `wide`, every float is a float64.

    `left_range` is set when a float overflows or underflows.
    """

    def __init__(
        self,
        *,
        wide: bool = False,
        variables: Mapping[str, Array] | None = None,
        observer: Observer | None = None,
        watcher: Watcher | None = None,
        rounding: Rounding | None = None,
        junk: Junk | None = None,
        memory: Memory | None = None,
        memory_budget: int = MEMORY_BUDGET,
        loop_budget: int = LOOP_BUDGET,
    ) -> None:
        self.wide = wide
        self.observer = observer
        self.watcher = watcher
        self.rounding = rounding
        self.left_range = False
        self.memory_budget = memory_budget
        self.loop_budget = loop_budget
        self.variables = {
            name: Variable(name, self.admit(value)) for name, value in (variables or {}).items()
        }
        self.junk = Junk(int) if junk is None else junk
        self.turns = 0
        self.states: dict[type, object] = {}
        self._analyses = memory.analyses if memory else {}
        self._depth = 0
        self._last_uses = memory.last_uses if memory else {}
        self._folded = memory.folded if memory and observer is None and rounding is None else None

    def admit(self, values: Array) -> Array:
        """An input as this run holds it."""
        return convert(values, widened(values.dtype)) if self.wide else values

    def run(self, function: Op, arguments: Sequence[Datum]) -> list[Datum]:
        """The results of a `func.func`. Raises EvalError."""
        if not function.has_body:
            raise UnsupportedError(f"@{function.symbol} has no body, so a call is unsupported")
        if self._depth >= _CALL_DEPTH:
            raise LimitError(f"calls nest more than {_CALL_DEPTH} deep at @{function.symbol}")
        self._depth += 1
        try:
            with np.errstate(all="ignore", over="call", under="call", call=self._note_range):
                held = [a if isinstance(a, Handle) else self.admit(a) for a in arguments]
                return self.run_region(function.regions[0], held, {})
        finally:
            self._depth -= 1

    def _note_range(self, kind: str, flag: int) -> None:
        self.left_range = True

    def run_region(
        self, region: Region, arguments: Sequence[Datum], values: dict[Value, Datum]
    ) -> list[Datum]:
        return self.run_blocks(region.blocks[0], arguments, values) if region.blocks else []

    def run_blocks(
        self,
        block: Block,
        arguments: Sequence[Datum],
        values: dict[Value, Datum],
        until: Block | None = None,
    ) -> list[Datum]:
        is_alone = block.region is not None and len(block.region.blocks) == 1
        while block is not until:
            if len(arguments) != len(block.arguments):
                raise KernelError(f"{len(arguments)} values for {len(block.arguments)} arguments")
            values.update(zip(block.arguments, arguments, strict=True))
            dying = self._dying(block) if is_alone else {}
            outcome: list[Datum] | Jump = []
            folded = self._folded
            for op in block:
                if folded and op in folded:
                    values.update(zip(op.results, folded[op], strict=True))
                    continue
                outcome = self.execute(op, values)
                if folded is not None and isinstance(outcome, list) and _folds(op, outcome, folded):
                    folded[op] = outcome
                for value in dying.get(op, ()):
                    values.pop(value, None)
            if not isinstance(outcome, Jump):
                return outcome
            self.tick()
            block, arguments = outcome.block, outcome.arguments
        return list(arguments)

    def execute(self, op: Op, values: dict[Value, Datum]) -> list[Datum] | Jump:
        """Run one op on operands from `values`, and add its results there."""
        try:
            outcome = self._execute(op, values)
        except EvalError as error:
            error.op = error.op or op
            raise
        except _FROM_KERNELS as error:
            failure = _failure(op, values, error)
            failure.op = op
            raise failure from error
        return outcome

    def _execute(self, op: Op, values: dict[Value, Datum]) -> list[Datum] | Jump:
        kernel, may_broadcast = self.once(op, _kernel_of)
        try:
            operands = [values[operand] for operand in op.operands]
        except KeyError as missing:
            raise EvalError(f"{op.name} needs {missing.args[0].name} before it is made") from None
        call = _RunningCall(self, op, values)
        if may_broadcast:
            shapes = [operand.shape for operand in operands if not isinstance(operand, Handle)]
            if len(set(shapes) - {()}) > 1:
                call.reserve(np.broadcast_shapes(*shapes), call.dtype())
        outcome = kernel(call, *operands)
        if isinstance(outcome, Jump):
            return outcome
        results = as_results(outcome)
        if not op.results:
            if self.watcher is not None:
                self.watcher(op, operands, [])
            return results
        if len(results) != len(op.results):
            raise KernelError(f"{op.name} gives {len(results)} results, not {len(op.results)}")
        for index, (result, value) in enumerate(zip(results, op.results, strict=True)):
            if not isinstance(result, Handle):
                dtype = call.dtype(value.type)
                call.reserve(result.shape, dtype)
                results[index] = convert(result, dtype)
        if self.watcher is not None:
            self.watcher(op, operands, results)
        if self.observer is not None:
            results = self.observer(op, results)
        values.update(zip(op.results, results, strict=True))
        return results

    def tick(self, turns: int = 1) -> None:
        self.turns += turns
        if self.turns > self.loop_budget:
            raise LimitError(f"a loop did not end within {self.loop_budget:,} turns")

    def once(self, op: Op, analyse: Callable[[Op], T]) -> T:
        try:
            return cast("T", self._analyses[op, analyse])
        except KeyError:
            found = self._analyses[op, analyse] = analyse(op)
            return found

    def _dying(self, block: Block) -> dict[Op, list[Value]]:
        """For each op, the block's own values that nothing needs after it."""
        if block not in self._last_uses:
            last = {value: op for op in block for value in (*captured_values(op), *op.results)}
            dying = self._last_uses[block] = {}
            for value, op in last.items():
                if value.block is block:
                    dying.setdefault(op, []).append(value)
        return self._last_uses[block]


def _kernel_of(op: Op) -> tuple[Kernel, bool]:
    """What runs `op`, and whether NumPy's broadcasting gives its result's shape."""
    definition = definitions().get(op.name) or definitions().get(op.role)
    if definition is None or op.opaque:
        why = f"it is opaque; {OPT_HINT}" if op.opaque else "irstep has no kernel for it"
        raise UnsupportedError(f"{op.name} is unsupported: {why}")
    is_plain = "broadcast_dimensions" not in op.attributes
    may_broadcast = (
        definition.elementwise and is_plain and op.attr("incompatible_shape_error") is not False
    )
    if definition.quantized is Quantized.ANYTHING or takes_storage(op, definition.quantized):
        return definition.kernel, may_broadcast
    return lambda call, *operands: run_quantized(call, operands), may_broadcast


def _failure(op: Op, values: Mapping[Value, Datum], error: Exception) -> EvalError:
    """NumPy raises the same errors for operands that do not fit an op as for a fault in its
    kernel. The op's type rule, on the shapes of this run, tells the two apart."""
    message = f"{op.name} cannot run: {error}"
    if isinstance(error, ValuesUnknownError):
        return UnsupportedError(message)
    if isinstance(error, InvalidOpError):
        return EvalError(message)
    operands = [_as_run(operand, values[operand]) for operand in op.operands]
    try:
        definitions()[op.role].infer(Op(op.name, operands, (), op.attributes))
    except InvalidOpError as fault:
        return EvalError(f"{op.name} cannot run: {fault}")
    except (IrstepError, ValueError, TypeError, LookupError):
        pass
    return KernelError(message)


def _as_run(value: Value, datum: Datum) -> Value:
    """A constant that stands for `value` as it was in a run."""
    if isinstance(datum, Handle) or not isinstance(value.type, TensorType):
        return value
    type_ = tensor(datum.shape, value.type.element)
    return Op("arith.constant", (), [type_], {"value": DenseAttr(type_, datum)}).result


def _folds(op: Op, results: list[Datum], folded: Container[object]) -> bool:
    if op.regions or not op.results:
        return False
    for value in op.operands:
        if value.owner not in folded:
            return False
    is_fixed = has(op, Trait.PURE) and not has(op, Trait.UNWRITTEN)
    return is_fixed and not any(isinstance(result, Handle) for result in results)


@dataclass(slots=True)
class _RunningCall:
    interpreter: Interpreter
    op: Op
    values: dict[Value, Datum]

    @property
    def wide(self) -> bool:
        return self.interpreter.wide

    @property
    def rounding(self) -> Rounding | None:
        return self.interpreter.rounding

    def of(self, op: Op) -> _RunningCall:
        return _RunningCall(self.interpreter, op, self.values)

    def dtype(self, type_: Type | None = None) -> DType:
        if self.interpreter.rounding and (type_ or self.op.result.type).is_quantized:
            return np.dtype(np.float64)
        dtype = dtype_of(type_ or self.op.result.type)
        return widened(dtype) if self.interpreter.wide else dtype

    def reserve(self, shape: Sequence[int], dtype: DType) -> None:
        size, budget = math.prod(map(int, shape)) * dtype.itemsize, self.interpreter.memory_budget
        if size > budget:
            raise LimitError(
                f"{self.op.name} needs a {'x'.join(map(str, shape))} tensor of {size >> 20:,} MiB, "
                f"over the memory budget of {budget >> 20:,} MiB"
            )

    def tick(self, turns: int = 1) -> None:
        self.interpreter.tick(turns)

    def unwritten(self, shape: Sequence[int]) -> Array:
        dtype = self.dtype(self.op.result.type.element)
        return np.broadcast_to(junk_of(dtype, self.interpreter.junk[self.op]), shape)

    def once(self, analyse: Callable[[Op], T]) -> T:
        return self.interpreter.once(self.op, analyse)

    def state(self, holder: type[T]) -> T:
        states = self.interpreter.states
        if holder not in states:
            states[holder] = holder()
        return cast("T", states[holder])

    def value(self, value: Value) -> Datum:
        return self.values[value]

    def run_ops(self, ops: Iterable[Op], given: Mapping[Value, Datum]) -> None:
        self.values.update(given)
        for op in ops:
            self.interpreter.execute(op, self.values)

    def run_blocks(self, first: Jump, until: Block) -> None:
        self.interpreter.run_blocks(first.block, first.arguments, self.values, until)

    def run(self, region: Region, arguments: Sequence[Datum]) -> list[Datum]:
        return self.interpreter.run_region(region, arguments, self.values)

    def call(self, symbol: str, arguments: Sequence[Datum]) -> list[Datum]:
        function = find_symbol(self.op, symbol)
        if function is None:
            raise UnsupportedError(f"{self.op.name} calls @{symbol}, which is not in the module")
        return self.interpreter.run(function, arguments)

    def variable(self, name: str) -> Variable:
        return self.interpreter.variables.setdefault(name, Variable(name, None))
