"""Runs all turns of a loop at once, each in its own lane of an array.

Loops within loops get an axis each, counted from the last, so that NumPy's broadcasting joins
them. Nothing is proved beforehand. The addresses that were touched are noted, and if one turn has
touched what another wrote, the writes are undone and the turns run in order. Turns that disagree
on a bound, as the last tile does with the others, run in groups that agree.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from irstep.ir.core import Op, Value
from irstep.ir.dialects import definitions, has
from irstep.ir.dialects.hlo.control import scalar
from irstep.ir.dialects.runtime import Call, Datum, DomainError, EvalError, Handle, LimitError
from irstep.ir.elements import Array
from irstep.ir.traits import Trait
from irstep.ir.types import ScalarType

from .buffer import Allocation, Buffer, as_buffer, numbers_in
from .origins import origins

_MOST_LANES = 1 << 20
_MOST_COPIED = 4 * _MOST_LANES
_SPARE_SPLITS = 8
LANES_PER_TURN = 2048
"""So many lanes cost about as much as one turn alone, and count as one against the budget."""
_ON_LANES = frozenset(
    {
        *("memref.load", "affine.load", "tensor.extract", "tensor.dim", "memref.dim"),
        *("affine.apply", "affine.min", "affine.max", "linalg.index", "arith.bitcast"),
        *("affine.linearize_index", "affine.delinearize_index", "linalg.yield", "tensor.yield"),
    }
)
_ALLOCATING = ("memref.alloc", "memref.alloca")
_IN_LOOPS = frozenset(
    {
        *("memref.store", "affine.store", "memref.subview", "memref.cast", "scf.for", "scf.if"),
        *("memref.reinterpret_cast", "memref.extract_strided_metadata", "memref.expand_shape"),
        *("memref.collapse_shape", "scf.yield", "scf.parallel", "scf.reduce", "scf.reduce.return"),
        *("scf.forall", "scf.forall.in_parallel", "affine.for", "affine.parallel", "affine.if"),
        *("affine.yield", "cf.br", "cf.cond_br", "memref.copy", "memref.dealloc"),
        *("memref.get_global", *_ALLOCATING),
    }
)


def is_lanewise(op: Op) -> bool:
    """Whether arrays in the place of its scalars give its result for each lane."""
    definition = definitions().get(op.name)
    if definition is not None and definition.elementwise:
        return all(isinstance(value.type, ScalarType) for value in op.operands)
    if op.name in _ON_LANES:
        return all(isinstance(value.type, ScalarType) for value in op.results)
    return has(op, Trait.CONSTANT)


def written_by(body: Iterable[Op]) -> list[Value] | None:
    """The buffers from outside that a loop's body stores into; None if it cannot run on lanes."""
    ops = dict.fromkeys(inner for op in body for inner in op.walk())
    if not all(is_lanewise(op) or op.name in _IN_LOOPS for op in ops):
        return None
    blocks = {op.block for op in ops}
    writers = (op for op in ops if has(op, Trait.STORE) or op.name == "memref.copy")
    targets = {
        origin: origin.block in blocks
        for op in writers
        for origin in origins(op.operands[1], lambda value: value.block not in blocks, True)
    }
    own = (target.op for target, is_own in targets.items() if is_own)
    if not all(maker and maker.name in _ALLOCATING for maker in own):
        return None
    return [target for target, is_own in targets.items() if not is_own]


@dataclass
class _Touches:
    """Of one allocation that a loop writes. `data` is the allocation's as the loop found it.

    A loop that uses it for `scratch` gives each lane a copy, in which that lane's addresses lie
    `shift` further on. `log` has each distinct array of addresses, with the elements that a write
    replaced, or None for a read.
    """

    data: Array
    shift: int | Array
    scratch: bool
    log: list[tuple[Array, Array | None]] = field(default_factory=list)

    def has(self, addresses: Array, writes: bool) -> bool:
        alike = (seen for seen, old in self.log[-8:] if (old is not None) == writes)
        return any(seen.shape == addresses.shape and (seen == addresses).all() for seen in alike)


@dataclass(eq=False)
class _Attempt:
    """To run the first of the `turns` of the loop `key` at once. `lanes` numbers those, along its
    own axis."""

    key: Hashable
    turns: range
    lanes: Array
    is_parallel: bool
    touches: dict[Allocation, _Touches] = field(default_factory=dict)

    def varies(self, values: Array) -> bool:
        return values.ndim >= self.lanes.ndim and values.shape[-self.lanes.ndim] > 1


class _AbandonedError(Exception):
    """Unwinds to the loop of `attempt`, which tries again or runs in order."""

    def __init__(self, attempt: _Attempt) -> None:
        self.attempt = attempt


class Lanes:
    """The loops of one run that are running at once, and what has been learned of the others."""

    def __init__(self) -> None:
        self._attempts: list[_Attempt] = []
        self._in_order = frozenset[Hashable]()
        self._scratch: dict[Hashable, set[Allocation]] = {}
        self._agreeing: dict[tuple[Hashable, range], int] = {}
        """How many of a loop's turns, from the first, may agree on all bounds."""
        self._gains = Counter[Hashable]()
        """The turns of each loop that ran at once, less the attempts that were split."""

    @property
    def count(self) -> int:
        return math.prod(attempt.lanes.size for attempt in self._attempts)

    def tick(self, call: Call) -> None:
        call.tick(1 + self.count // LANES_PER_TURN)

    def at_once(
        self,
        call: Call,
        turns: range,
        written: Sequence[Value],
        body: Callable[[Array], object],
        axis: int = 0,
        is_parallel: bool = False,
    ) -> int:
        """Run `body` on the first indices of a loop, or of one `axis` of it, and tell on how many.
        With 0, nothing has happened. A loop that `is_parallel` promises independent turns."""
        key = call.op, axis
        while key not in self._in_order:
            most = _MOST_LANES // self.count
            count = len(turns[: min(most, self._agreeing.get((key, turns), most))])
            if count < 2:
                break
            targets = {as_buffer(call.value(value)).allocation for value in written}
            lanes = np.arange(count).reshape(-1, *[1] * len(self._attempts))
            attempt, in_order = _Attempt(key, turns, lanes, is_parallel), self._in_order
            try:
                self._enter(attempt, targets)
                self.tick(call)
                body(turns.start + turns.step * lanes)
                self._settle(attempt)
                self._gains[key] += count - 1
                return count
            except (_AbandonedError, EvalError) as error:
                _undo(attempt)
                is_mine = isinstance(error, _AbandonedError) and error.attempt is attempt
                if isinstance(error, LimitError | _RaceError) or not (is_mine or lanes.ndim == 1):
                    raise
                if not is_mine or key in self._in_order:
                    # In order, a fault shows where it is, or was none. The loops within get another
                    # try, since it may have been this loop's turns that clashed in them.
                    self._in_order = in_order | {key}
            finally:
                self._attempts.pop()
        return 0

    def uniform(self, datum: Datum) -> int:
        """A bound or a condition. A loop is split at the first turn that has another."""
        if isinstance(datum, Handle) or datum.size == 1 or not self._attempts:
            return scalar(datum)
        for attempt in filter(lambda attempt: attempt.varies(datum), self._attempts):
            is_other = datum != datum.take([0], -attempt.lanes.ndim)
            if is_other.any():
                self._split(
                    attempt, int(np.broadcast_to(attempt.lanes, datum.shape)[is_other].min())
                )
        return int(datum.flat[0])

    def load(self, buffer: Buffer, indices: Sequence[Array]) -> Array:
        data, addresses = buffer.allocation.open(False), buffer.addresses(indices)
        return np.asarray(numbers_in(data)[self._noted(buffer.allocation, addresses, False)])

    def store(self, buffer: Buffer, indices: Sequence[Array], values: Array) -> None:
        data, addresses = buffer.allocation.open(True), buffer.addresses(indices)
        numbers_in(data)[self._noted(buffer.allocation, addresses, True)] = values

    def copy(self, source: Buffer, target: Buffer) -> None:
        if source.shape != target.shape:
            self._give_up(self._attempts)
        if not self._attempts:
            target.write(source.array())
        if not self._attempts or 0 in source.shape:
            return
        self._afford(math.prod(source.shape))
        lanes = (1,) * len(self._attempts)
        places = np.indices(source.shape + lanes, sparse=True)[: len(source.shape)]
        self.store(target, places, self.load(source, places))

    def multiply(self, allocation: Allocation) -> None:
        """Give each lane its own copy of a new allocation."""
        if self._attempts:
            self._afford(allocation.size)
            shape = [attempt.lanes.size for attempt in reversed(self._attempts)]
            allocation.data = np.tile(allocation.data, self.count)
            allocation.shift = allocation.size * np.arange(self.count).reshape(shape)

    def free(self, allocation: Allocation) -> None:
        """Turns that run at once free only what each has allocated."""
        self._give_up(self._attempts[np.ndim(allocation.owner.shift) :])
        allocation.free()

    def _afford(self, size: int) -> None:
        """Make sure that there is room for so many elements in each lane."""
        if size * self.count > _MOST_COPIED:
            self._split(self._attempts[0], self._attempts[0].lanes.size // 2)

    def _split(self, attempt: _Attempt, count: int) -> None:
        self._agreeing[attempt.key, attempt.turns] = count
        self._gains[attempt.key] -= 1
        if self._gains[attempt.key] < -_SPARE_SPLITS:
            self._in_order |= {attempt.key}
        raise _AbandonedError(attempt)

    def _give_up(self, attempts: Sequence[_Attempt]) -> None:
        self._in_order |= {attempt.key for attempt in attempts}
        if attempts:
            raise _AbandonedError(attempts[0])

    def _enter(self, attempt: _Attempt, targets: set[Allocation]) -> None:
        outer = self._attempts[-1].touches if self._attempts else {}
        self._attempts.append(attempt)
        for allocation in targets:
            data, shift = allocation.data, outer[allocation].shift if allocation in outer else 0
            is_scratch = allocation in self._scratch.get(attempt.key, ())
            if is_scratch and data.size * attempt.lanes.size > _MOST_COPIED:
                self._give_up([attempt])
            if is_scratch:
                allocation.data = np.tile(data, attempt.lanes.size)
                shift = shift + attempt.lanes * data.size
            attempt.touches[allocation] = _Touches(data, shift, is_scratch)

    def _noted(self, allocation: Allocation, addresses: Array, writes: bool) -> Array:
        """Gives the addresses in the allocation's present data."""
        if allocation.is_retyped:
            self._give_up(self._attempts)
        if isinstance(allocation.shift, np.ndarray):
            addresses = addresses + allocation.shift
        found = addresses
        for attempt in self._attempts:
            if (touches := attempt.touches.get(allocation)) is None:
                continue
            found = (
                np.add(addresses, touches.shift)
                if isinstance(touches.shift, np.ndarray)
                else addresses
            )
            if writes and not attempt.varies(found):
                if touches.has(found, writes=False):
                    self._depends(attempt, [attempt])
                self._scratch.setdefault(attempt.key, set()).add(allocation)
                raise _AbandonedError(attempt)
            if not touches.has(found, writes):
                old = None if not writes else found if touches.scratch else touches.data[found]
                touches.log.append((found, old))
        return found

    def _depends(self, attempt: _Attempt, suspects: Sequence[_Attempt]) -> None:
        """A turn reads what another writes, in one of the loops `suspects`."""
        if all(suspect.is_parallel for suspect in suspects):
            raise _RaceError("one turn of a parallel loop reads what another writes")
        self._give_up([attempt])

    def _settle(self, attempt: _Attempt) -> None:
        """Make sure that the turns were independent, and keep what they left in scratch."""
        for touches in attempt.touches.values():
            if touches.scratch:
                written, is_fresh = _scratch_use(touches, attempt.lanes.size)
                if (written.any(0) & ~is_fresh).any():
                    self._depends(attempt, self._attempts)
            elif clashes := _clashes(touches, attempt.lanes):
                if "read" in clashes:
                    self._depends(attempt, self._attempts)
                self._give_up([attempt])
        for allocation, touches in attempt.touches.items():
            if touches.scratch:
                written = _scratch_use(touches, attempt.lanes.size)[0]
                places = np.flatnonzero(written.any(0))
                last = len(written) - 1 - written[::-1, places].argmax(0)
                touches.data[places] = allocation.data.reshape(written.shape)[last, places]
                allocation.data = touches.data


class _RaceError(DomainError):
    """Running the turns in order would hide it."""


def _clashes(touches: _Touches, lanes: Array) -> set[str]:
    """Whether some lane has `read` or `written` an element that another lane wrote."""
    writes = [addresses for addresses, old in touches.log if old is not None]
    if not writes:
        return set()
    first = min(addresses.min() for addresses, _ in touches.log)
    writer = np.full(max(addresses.max() for addresses, _ in touches.log) + 1 - first, -1)
    for addresses in writes:
        writer[addresses - first] = lanes
    return {
        "read" if old is None else "written"
        for addresses, old in touches.log
        for found in [writer[addresses - first]]
        if ((found != lanes) & (found >= 0)).any()
    }


def _scratch_use(touches: _Touches, lanes: int) -> tuple[Array, Array]:
    """Which elements each lane wrote, and which no lane read before it had written them."""
    written, is_fresh = np.zeros(lanes * touches.data.size, bool), np.ones(touches.data.size, bool)
    for addresses, old in touches.log:
        if old is None:
            is_fresh[np.extract(~written[addresses], addresses) % touches.data.size] = False
        else:
            written[addresses] = True
    return written.reshape(lanes, -1), is_fresh


def _undo(attempt: _Attempt) -> None:
    for allocation, touches in attempt.touches.items():
        allocation.data = touches.data
        for addresses, old in () if touches.scratch else reversed(touches.log):
            if old is not None:
                touches.data[addresses] = old
