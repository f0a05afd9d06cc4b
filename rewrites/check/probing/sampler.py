"""Draws whole sets of inputs that a program accepts: shapes that fit, indices in range."""

from __future__ import annotations

import enum
import math
from collections.abc import Callable, Iterable, Sequence
from itertools import cycle
from typing import TypeVar

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import constant_attr
from irstep.ir.dialects.runtime import DomainError, EvalError, LimitError, UnsupportedError
from irstep.ir.elements import Array, compact, dtype_of, is_integer
from irstep.ir.errors import IrstepError
from irstep.ir.eval.inputs import Inputs, InputSlot

from .fitting import Outline, Outlines, fit_shapes
from .probes import ProbeKind, Prober, Shape

T = TypeVar("T")

_DYNAMIC_SIZES = (3, 1, 2, 5, 4)
_AFFORDABLE = range(-32, 33)
_ATTEMPTS = 12
_LANDMARK_SIZE = 4096
_MOST_STRETCHED = 1 << 22
MAX_INPUT_ELEMENTS = 1 << 27


class _Spread(enum.Enum):
    """How the dynamic sizes of one draw relate."""

    EQUAL = enum.auto()
    SOME_ONES = enum.auto()
    """Shows faults in broadcasting."""
    BY_AXIS = enum.auto()
    """Shows axes that were mixed up."""
    UNRELATED = enum.auto()


_SPREADS = (
    *(_Spread.SOME_ONES, _Spread.EQUAL, _Spread.BY_AXIS),
    *(_Spread.SOME_ONES, _Spread.UNRELATED, _Spread.EQUAL),
)


def constants_in(ops: Iterable[Op]) -> list[Array]:
    found = []
    for op in ops:
        attribute = constant_attr(op)
        if attribute is not None and (attribute.type.is_float or attribute.type.is_integer):
            try:
                found.append(attribute.array())
            except IrstepError:
                continue
    return found


class Sampler:
    """`sizes` replaces static sizes. What a rejected draw teaches is kept for later ones."""

    def __init__(self, slots: Sequence[InputSlot], constants: Sequence[Array], seed: int) -> None:
        self.slots = slots
        self.sizes: dict[int, int] = {}
        self._constants = constants
        self._outlines: Outlines = {}
        self._has_searched = self._has_worked = False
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

    @property
    def elements(self) -> int:
        return sum(math.prod(self._shape(slot, 3, 2, _Spread.EQUAL)) for slot in self.slots)

    def resize(self, sizes: dict[int, int]) -> None:
        """Go on at other sizes, where what was learned about valid inputs no longer holds."""
        self.sizes, self._valid, self._outlines = sizes, None, {}
        self._has_searched = self._has_worked = False

    @property
    def loose(self) -> bool:
        """Whether some input has a dynamic size or no rank."""
        return any(slot.type and slot.type.static_shape is None for slot in self.slots)

    def accepted(self, kind: ProbeKind, run: Callable[[Inputs], T]) -> tuple[Inputs, T] | None:
        """Inputs of `kind` on which `run` works, and what it gave."""
        if self.elements > MAX_INPUT_ELEMENTS:
            raise LimitError(
                f"too large: the inputs have {self.elements:,} elements, and irstep draws at "
                f"most {MAX_INPUT_ELEMENTS:,}"
            )
        found = self._attempts(kind, run)
        if found is None and self.loose and not (self._has_worked or self._has_searched):
            self._has_searched = True
            fitted = fit_shapes(
                self.slots, self._constants, self.prober.rng, lambda o: self._works(o, run)
            )
            self._outlines = fitted or {}
            found = self._attempts(kind, run) if fitted else None
        self._has_worked |= found is not None
        return found

    def stretched(
        self, sizes: Sequence[int], run: Callable[[Inputs], T]
    ) -> tuple[Inputs, T] | None:
        """Values near 1, with the nth of `sizes` for the nth dynamic dimension of each input."""
        inputs = {}
        for slot in self.slots:
            assert slot.type is not None
            stated, given = self._outline(slot, self._ranks[0]), cycle(sizes)
            shape = tuple(
                next(given) if dim is None else self.sizes.get(dim, dim) for dim in stated
            )
            if math.prod(shape) > _MOST_STRETCHED:
                return None
            inputs[slot.key] = self.prober.draw(
                ProbeKind.UNIT, shape, dtype_of(slot.type), self._valid
            )
        try:
            return inputs, run(inputs)
        except EvalError:
            return None

    @property
    def dynamic_rank(self) -> int:
        """The most dynamic dimensions that one input has."""
        return max((self._outline(s, self._ranks[0]).count(None) for s in self.slots), default=0)

    def _outline(self, slot: InputSlot, rank: int) -> Outline:
        shape = self._outlines.get(slot.key, slot.type.shape if slot.type else None)
        return (None,) * rank if shape is None else shape

    def _works(self, outlines: Outlines, run: Callable[[Inputs], T]) -> bool:
        """Whether `run` takes these shapes, with two values for the sizes that are left free."""
        self._outlines = outlines
        free = any(None in outline for outline in outlines.values())
        try:
            for size in (2, 5) if free else (2,):
                run(
                    {
                        s.key: self._draw(s, ProbeKind.UNIT, size, _Spread.EQUAL, range(1, 2), True)
                        for s in self.slots
                    }
                )
        except UnsupportedError:
            raise
        except DomainError:
            # Other integers may mend it. Where there are none, it is the shapes that do not fit.
            return any(slot.type and slot.type.is_integer for slot in self.slots)
        except EvalError:
            return False
        return True

    def _attempts(self, kind: ProbeKind, run: Callable[[Inputs], T]) -> tuple[Inputs, T] | None:
        self._draws += 1
        valid, tame, no_zeros, retreats = self._valid, False, False, 0
        ascending = False
        shapes = [slot.type.shape for slot in self.slots if slot.type]
        loose = self.loose
        first = _SPREADS[self._draws % len(_SPREADS)] if loose else _Spread.EQUAL
        if valid and not valid.start and kind in (ProbeKind.NEGATIVE, ProbeKind.TIES):
            # An op that refuses large indices may still give negative ones a meaning.
            valid = range(-1, valid.stop)
        for attempt in range(_ATTEMPTS):
            size = self._dynamic[(self._draws - 1 + attempt) % len(self._dynamic)]
            spread = _Spread.EQUAL if attempt else first
            inputs = {s.key: self._draw(s, kind, size, spread, valid, tame) for s in self.slots}
            if no_zeros:
                inputs = {key: _without_zeros(values) for key, values in inputs.items()}
            if ascending:
                inputs = {key: _ascending(values) for key, values in inputs.items()}
            if attempt >= _ATTEMPTS - 2:
                inputs = self._with_axes_or_shapes(inputs, as_axes=attempt % 2 == 0)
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
                # A divisor is the likeliest cause, and that may still be negative. The next
                # likeliest is segment ids out of order.
                is_domain = isinstance(error, DomainError) and 0 not in (error.valid or ())
                ascending |= is_domain and no_zeros
                no_zeros = is_domain and not (no_zeros or ascending)
                if no_zeros:
                    continue
                if isinstance(error, DomainError) and error.valid and error.valid != valid:
                    valid = _narrowed(valid, error.valid)
                    self._valid = None if loose else valid
                elif whole and spread is _Spread.EQUAL:
                    tame = True
                    if isinstance(error, LimitError):
                        # An input counts a loop's turns or a size: later draws stay affordable.
                        self._valid = _narrowed(self._valid, _AFFORDABLE)
                    valid = (range(1, 10), range(1, 3), range(2), range(1))[retreats % 4]
                    retreats += 1
                if None in shapes and not (whole and isinstance(error, DomainError)):
                    self._ranks.append(self._ranks.pop(0))
        return None

    def _with_axes_or_shapes(self, inputs: Inputs, as_axes: bool) -> dict[str, Array]:
        """Each vector of integers as a permutation, or as a shape for the largest input."""
        changed, total = dict(inputs), max((v.size for v in inputs.values()), default=0)
        for key, values in inputs.items():
            if is_integer(values.dtype) and values.ndim == 1:
                axes = self.prober.rng.permutation(values.size)
                changed[key] = (axes if as_axes else np.where(axes, 1, total)).astype(values.dtype)
        return changed

    def _draw(
        self,
        slot: InputSlot,
        kind: ProbeKind,
        size: int,
        spread: _Spread,
        valid: range | None,
        tame: bool,
    ) -> Array:
        assert slot.type is not None
        dtype = dtype_of(slot.type)
        if is_integer(dtype) and (tame or (valid and kind in (ProbeKind.UNIT, ProbeKind.POSITIVE))):
            kind = ProbeKind.LARGE
        return self.prober.draw(kind, self._shape(slot, size, self._ranks[0], spread), dtype, valid)

    def _shape(self, slot: InputSlot, size: int, rank: int, spread: _Spread) -> Shape:
        dims = self._outline(slot, rank)

        def dynamic(axis: int) -> int:
            match spread:
                case _Spread.SOME_ONES:
                    return 1 if self.prober.rng.random() < 0.5 else size
                case _Spread.BY_AXIS:
                    return 2 + (size + len(dims) - axis) % 4
                case _Spread.UNRELATED:
                    return int(self.prober.rng.integers(2, 6))
            return size

        return tuple(dynamic(n) if d is None else self.sizes.get(d, d) for n, d in enumerate(dims))


def _ascending(values: Array) -> Array:
    return np.sort(np.abs(values)) if is_integer(values.dtype) and values.ndim == 1 else values


def _without_zeros(values: Array) -> Array:
    return (
        np.where(values == 0, 1, values).astype(values.dtype)
        if is_integer(values.dtype)
        else values
    )


def _narrowed(known: range | None, found: range) -> range:
    both = range(max(known.start, found.start), min(known.stop, found.stop)) if known else found
    return both or found
