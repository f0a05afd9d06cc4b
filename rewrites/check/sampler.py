"""Draws whole sets of inputs that a program accepts: shapes that fit, indices in range."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import numpy as np

from ...ir.analysis.inputs import Inputs, Slot
from ...ir.core import Op
from ...ir.dialects.access import constant_attr
from ...ir.dialects.runtime import DomainError, EvalError, LimitError, UnsupportedError
from ...ir.elements import Array, compact, dtype_of, is_integer
from ...ir.errors import IrstepError
from .probes import Kind, Prober, Shape

T = TypeVar("T")

_DYNAMIC_SIZES = (3, 1, 2, 5, 4)
_AFFORDABLE = range(-32, 33)
_ATTEMPTS = 12
_SHRINK_OVER = 8
_LANDMARK_SIZE = 4096
MAX_INPUT_ELEMENTS = 1 << 27


def constants_in(functions: Iterable[Op]) -> list[Array]:
    found = []
    for op in (op for function in functions for op in function.walk()):
        attribute = constant_attr(op)
        if attribute is not None and (attribute.type.is_float or attribute.type.is_integer):
            try:
                found.append(attribute.array())
            except IrstepError:
                continue
    return found


def smaller_sizes(
    slots: Sequence[Slot], constants: Sequence[Array], elementwise: bool = False
) -> dict[int, int]:
    """A small stand-in for each large size that no constant is tied to.

    It keeps the remainder by 4, on which strides and padding depend. Where every op is
    elementwise, a size only has to stay above 1, and the last one gives the probes their variety.
    """
    tied = {dim for values in constants for dim in values.shape}
    for values in constants:
        if is_integer(values.dtype) and values.size <= _SHRINK_OVER:
            tied.update(values.reshape(-1).tolist())
    dims = {dim for slot in slots if slot.type for dim in slot.type.shape or () if dim}
    lasts = {slot.type.shape[-1] for slot in slots if slot.type and slot.type.shape}
    if elementwise and lasts <= tied:
        return {dim: 2 for dim in dims - tied if dim > 2}
    return {dim: 4 + dim % 4 for dim in dims - tied if dim > _SHRINK_OVER}


class Sampler:
    """`sizes` replaces static sizes. What a rejected draw teaches is kept for later ones."""

    def __init__(self, slots: Sequence[Slot], constants: Sequence[Array], seed: int) -> None:
        self.slots = slots
        self.sizes: dict[int, int] = {}
        small = [compact(values) for values in constants[:64] if values.size <= _LANDMARK_SIZE]
        landmarks = [values.astype(np.float64) for values in small if values.size]
        self.prober = Prober(np.random.default_rng(seed), landmarks)
        self.rejection: EvalError | None = None
        self._valid: range | None = None
        self._draws = 0
        self._dynamic = list(_DYNAMIC_SIZES)
        self._ranks = [2, 1, 3, 4, 0]
        for slot in slots:
            if slot.type is None:
                raise UnsupportedError(f"the type of what {slot.label} holds is not stated")
            if "!quant." in str(slot.type):
                raise UnsupportedError(f"probing the quantized {slot.label} is unsupported")
        if self.elements > MAX_INPUT_ELEMENTS:
            self.sizes = smaller_sizes(slots, constants)

    @property
    def elements(self) -> int:
        return sum(math.prod(self._shape(slot, 3, 2, False)) for slot in self.slots)

    def accepted(self, kind: Kind, run: Callable[[Inputs], T]) -> tuple[Inputs, T] | None:
        """Inputs of `kind` on which `run` works, and what it gave."""
        if self.elements > MAX_INPUT_ELEMENTS:
            raise LimitError(f"the inputs have over {MAX_INPUT_ELEMENTS:,} elements")
        self._draws += 1
        valid, tame, no_zeros, retreats = self._valid, False, False, 0
        shapes = [slot.type.shape for slot in self.slots if slot.type]
        loose = any(shape is None or None in shape for shape in shapes)
        # Now and then only some dynamic sizes are 1, which shows faults in broadcasting.
        uneven = loose and self._draws % 3 == 0
        for attempt in range(_ATTEMPTS):
            size = self._dynamic[(self._draws - 1 + attempt) % len(self._dynamic)]
            inputs = {
                slot.key: self._draw(slot, kind, size, uneven and not attempt, valid, tame)
                for slot in self.slots
            }
            if no_zeros:
                inputs = {key: _without_zeros(values) for key, values in inputs.items()}
            try:
                return inputs, run(inputs)
            except UnsupportedError:
                raise
            except EvalError as error:
                self.rejection = error
                whole = [v for v in inputs.values() if is_integer(v.dtype)]
                if not whole and (isinstance(error, LimitError) or not loose):
                    if isinstance(error, DomainError):
                        return None
                    raise
                # A divisor is the likeliest cause, and that may still be negative.
                is_domain = isinstance(error, DomainError) and 0 not in (error.valid or ())
                no_zeros = is_domain and not no_zeros
                if no_zeros:
                    continue
                if isinstance(error, DomainError) and error.valid and error.valid != valid:
                    valid = _narrowed(valid, error.valid)
                    self._valid = None if loose else valid
                elif whole and not (uneven and not attempt):
                    tame = True
                    if isinstance(error, LimitError):
                        # An input counts a loop's turns or a size: later draws stay affordable.
                        self._valid = _narrowed(self._valid, _AFFORDABLE)
                    valid = (range(1, 10), range(1, 3), range(2), range(1))[retreats % 4]
                    retreats += 1
                if None in shapes and not isinstance(error, DomainError):
                    self._ranks.append(self._ranks.pop(0))
        return None

    def _draw(
        self, slot: Slot, kind: Kind, size: int, uneven: bool, valid: range | None, tame: bool
    ) -> Array:
        assert slot.type is not None
        dtype = dtype_of(slot.type)
        if is_integer(dtype) and (tame or (valid and kind in (Kind.UNIT, Kind.POSITIVE))):
            kind = Kind.LARGE
        return self.prober.draw(kind, self._shape(slot, size, self._ranks[0], uneven), dtype, valid)

    def _shape(self, slot: Slot, size: int, rank: int, uneven: bool) -> Shape:
        shape = slot.type.shape if slot.type else None
        return tuple(
            self.sizes.get(dim, dim)
            if dim is not None
            else (1 if uneven and self.prober.rng.random() < 0.5 else size)
            for dim in ((None,) * rank if shape is None else shape)
        )


def _without_zeros(values: Array) -> Array:
    return (
        np.where(values == 0, 1, values).astype(values.dtype)
        if is_integer(values.dtype)
        else values
    )


def _narrowed(known: range | None, found: range) -> range:
    both = range(max(known.start, found.start), min(known.stop, found.stop)) if known else found
    return both or found
