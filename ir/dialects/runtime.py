"""What a kernel is given and may give back, and the errors that it may raise."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeAlias, TypeVar

import numpy as np

from irstep.ir.core import Block, Op, Region, Value
from irstep.ir.elements import Array, DType
from irstep.ir.errors import IrstepError
from irstep.ir.types import Type

T = TypeVar("T")


class EvalError(IrstepError):
    """A program cannot be run. The interpreter sets `op` to the op at fault."""

    op: Op | None = None


class UnsupportedError(EvalError):
    """The program may be right, but irstep lacks what it takes to run it."""


class KernelError(EvalError):
    """A kernel could not go on, and nothing shows that the program is at fault."""


class DomainError(EvalError):
    """These inputs are not valid for the op: an index out of range, a zero integer divisor.

    `valid` is the range of integers that would have been accepted, where there is one.
    """

    def __init__(self, message: str, valid: range | None = None) -> None:
        super().__init__(message)
        self.valid = valid


class LimitError(EvalError):
    """The run went past its budget of memory or of loop iterations."""


class Handle:
    """The base of runtime values that are not tensors: variables, lists, tuples, tokens."""


@dataclass(eq=False)
class Variable(Handle):
    """A resource. Kernels replace `value` and never write into it."""

    name: str
    value: Array | None


@dataclass(frozen=True)
class Jump:
    """What the kernel of a branch gives: the block to run next, and its arguments."""

    block: Block
    arguments: Sequence[Datum]


Datum: TypeAlias = Array | Handle
Results: TypeAlias = Datum | np.generic | Sequence[Datum | np.generic] | Jump | None
"""One result, or a list or tuple of them. A terminator gives the values that it yields."""


Rounding: TypeAlias = Callable[[Op, Array, int, int], Array]
"""Gets the op, the numbers that it is about to store in a quantized tensor, and the least and the
greatest that fit. Gives those that are stored, which need not be whole."""


def as_results(outcome: Results) -> list[Datum]:
    if type(outcome) is np.ndarray:
        return [outcome]
    assert not isinstance(outcome, Jump)
    items = () if outcome is None else outcome if isinstance(outcome, Sequence) else (outcome,)
    return [item if isinstance(item, Handle) else np.asarray(item) for item in items]


class Call(Protocol):
    """One execution of one op.

    A kernel takes shapes from its operands, and reads the op's declared result shape only where
    that is the op's parameter. It never writes into an operand. It may compute in a wider
    dtype: the interpreter rounds each result to `dtype()`.
    """

    @property
    def op(self) -> Op: ...

    @property
    def wide(self) -> bool:
        """Whether all floats are being run as float64, to tell algebra from rounding."""

    @property
    def rounding(self) -> Rounding | None:
        """If set, quantized tensors are held as float64, and no integer kernel runs."""

    def of(self, op: Op) -> Call:
        """This execution, for another op's kernel."""

    def dtype(self, type_: Type | None = None) -> DType:
        """The dtype that stands for `type_` in this run; by default, for the first result."""

    def reserve(self, shape: Sequence[int], dtype: DType) -> None:
        """Call before making a tensor much larger than the operands. Raises LimitError."""

    def tick(self, turns: int = 1) -> None:
        """Call once for each turn of a loop. Raises LimitError."""

    def unwritten(self, shape: Sequence[int]) -> Array:
        """What the first result holds until it is written: junk, which a check can vary."""

    def once(self, analyse: Callable[[Op], T]) -> T:
        """`analyse(op)`, which is kept for the op's later executions."""

    def state(self, holder: type[T]) -> T:
        """This run's one instance of `holder`."""

    def value(self, value: Value) -> Datum:
        """What a value that the op can see holds, or one that `run_ops` has made."""

    def run_ops(self, ops: Iterable[Op], given: Mapping[Value, Datum]) -> None:
        """Run some of the ops of a region."""

    def run_blocks(self, first: Jump, until: Block) -> None:
        """Follow the branches of the op's own region, up to one that leads to `until`."""

    def run(self, region: Region, arguments: Sequence[Datum]) -> list[Datum]:
        """Run a region of the op, which sees the values around it; gives what it yields."""

    def call(self, symbol: str, arguments: Sequence[Datum]) -> list[Datum]:
        """Run the function `@symbol`."""

    def variable(self, name: str) -> Variable:
        """The variable of this `shared_name`, the same one on every call."""
