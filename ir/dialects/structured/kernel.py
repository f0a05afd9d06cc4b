"""The one kernel of all structured ops. The body runs on whole arrays, not on each element."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import int_attr
from irstep.ir.dialects.constants import yield_operands
from irstep.ir.dialects.definition import Effect, InvalidOpError, define
from irstep.ir.dialects.hlo.computation import region_flops
from irstep.ir.dialects.memory.buffer import elements_of
from irstep.ir.dialects.memory.combining import folded
from irstep.ir.dialects.memory.lanes import LANES_PER_TURN
from irstep.ir.dialects.memory.places import arrays
from irstep.ir.dialects.runtime import Call, Datum, DomainError, Handle, UnsupportedError
from irstep.ir.dialects.shapes import no_results
from irstep.ir.elements import Array
from irstep.ir.terms.affine import AffineMap, Index
from irstep.ir.types import INDEX, TensorType, Type

from .body import Fold, body_of
from .maps import STRUCTURED, Indexing, indexing_of
from .space import Box, boxes, counters, extents_of, plain_loops, put, spread

_IN_ORDER_UP_TO = 1 << 20
"""Points of the space. Up to here a sum of products is added in the order of the loops, and so
gives their very bits. A larger one is a matrix product."""
_MOST_TERMS = 1 << 22

define("linalg.yield", infer=no_results, effect=Effect.TERMINATES)(yield_operands)


class _Places(dict[Op | None, Box]):
    """Where in its space each running op is."""


@define("linalg.index", infer=lambda op: INDEX, effect=Effect.READS)
def index(call: Call) -> Array:
    places, owner = call.state(_Places), call.op.parent
    while owner is not None and owner not in places:
        owner = owner.parent
    if owner is None:
        raise UnsupportedError("linalg.index has no value outside of its op")
    found = counters(places[owner])[int_attr(call.op, "dim")]
    return found if found.size > 1 else found.reshape(())


def _static_extents(op: Op) -> list[int | None]:
    return extents_of(indexing_of(op).maps, [value.type.shape for value in op.operands])


def points_of(op: Op) -> int | None:
    """The size of the iteration space, if the types tell it."""
    extents = _static_extents(op)
    return None if None in extents else math.prod(extent or 0 for extent in extents)


def result_types(op: Op) -> list[Type]:
    _static_extents(op)
    outputs = op.operands[indexing_of(op).inputs :]
    return [value.type for value in outputs if isinstance(value.type, TensorType)]


def flops(op: Op) -> int | None:
    """A sum of products counts two for each, whatever casts and zero points its factors have."""
    points, fold = points_of(op), body_of(op).fold
    if points and fold and fold.product and all(map(_only_converts, fold.ops)):
        return 2 * points
    return region_flops(op, points)


def _only_converts(op: Op) -> bool:
    is_cast = len(op.operands) == 1 and op.operands[0].type != op.result.type
    return is_cast or op.name == "arith.subi"


@define(*sorted(STRUCTURED), infer=result_types, flops=flops, on_buffers=Effect.WRITES)
def structured(call: Call, *operands: Datum) -> list[Array]:
    run = _Run(call, operands)
    if 0 not in run.extents:
        run.all()
    return run.arrays[run.indexing.inputs :] if call.op.results else []


class _Run:
    """`arrays` are the operands' elements. Those of the outputs are written in place."""

    def __init__(self, call: Call, operands: Sequence[Datum]) -> None:
        self.call, self.operands = call, operands
        self.indexing, self.body = call.once(indexing_of), call.once(body_of)
        self.arrays = [elements_of(x, n >= self.indexing.inputs) for n, x in enumerate(operands)]
        self.extents = running_extents(self.indexing, self.arrays)
        written = self.indexing.maps[self.indexing.inputs :]
        loops = range(len(self.extents))
        self.repeats = [n for n in loops if any(n not in plain_loops(each) for each in written)]
        """The loops whose turns may write one element again."""

    def all(self) -> None:
        extents, fold = self.extents, self.body.fold
        if not self.body.is_lanewise or self._reads_own_writes():
            steps = [1] * len(extents)
        elif fold and math.prod(extents[n] for n in self.repeats) > 1 and self._is_plain_fold():
            self._fold(fold)
            return
        else:
            steps = [1 if n in self.repeats else extent for n, extent in enumerate(extents)]
        self.call.reserve(steps, np.dtype(np.float32))
        for number, box in enumerate(boxes(extents, steps)):
            if number:
                self.call.tick(1 + math.prod(steps) // LANES_PER_TURN)
            yielded = arrays(self.call.run(self.call.op.regions[0], self._arguments(box)))
            outputs = range(self.indexing.inputs, len(self.arrays))
            # One output's old elements may be yielded for another.
            yielded[1:] = map(np.copy, yielded[1:])
            for n, values in zip(outputs, yielded, strict=True):
                put(self.arrays[n], self.indexing.maps[n], box, values)

    def _arguments(self, box: Box) -> list[Array]:
        """An operand that the body does not read only gives a size, as a pool's window does."""
        self.call.state(_Places)[self.call.op] = box
        found = []
        taken = zip(self.call.op.body.arguments, self.arrays, self.indexing.maps, strict=False)
        for argument, values, affine in taken:
            part = spread(values, affine, box) if argument.user_count else np.zeros(())
            found.append(part.reshape(()) if part.size == 1 else part)
        return found

    def _reads_own_writes(self) -> bool:
        """Whether an output shares memory with another buffer, other than element for element."""
        maps = self.indexing.maps
        buffers = [n for n, operand in enumerate(self.operands) if isinstance(operand, Handle)]
        for n in (n for n in buffers if n >= self.indexing.inputs):
            own = self.arrays[n]
            loaded = (self.call.value(value) for value in self.body.loaded)
            if any(np.may_share_memory(own, elements_of(each)) for each in loaded):
                return True
            for other in buffers:
                theirs = self.arrays[other]
                if other != n and np.shares_memory(own, theirs):
                    is_alike = own.__array_interface__ == theirs.__array_interface__
                    if self.repeats or not is_alike or maps[other] != maps[n]:
                        return True
        return False

    def _is_plain_fold(self) -> bool:
        """Whether the loops that repeat leave the output's place as it is."""
        results = self.indexing.maps[-1].results
        return all(isinstance(expr, int | Index) for expr in results)

    def _fold(self, fold: Fold) -> None:
        extents, repeats, call = self.extents, self.repeats, self.call
        target, affine = self.arrays[-1], self.indexing.maps[-1]
        is_native = target.dtype.kind == "i" or (target.dtype.kind == "f" and target.itemsize >= 4)
        as_matrices = fold.product and is_native and math.prod(extents) > _IN_ORDER_UP_TO
        largest = math.prod(extents)
        if as_matrices and all(map(_only_converts, fold.ops)):
            largest = max(_points(each, extents) for each in self.indexing.maps)
        for box in boxes(extents, _steps(extents, largest)):
            call.tick()
            shape = [span.stop - span.start for span in box]
            arguments = self._arguments(box)
            call.run_ops(fold.ops, dict(zip(call.op.body.arguments, arguments, strict=True)))
            total = spread(target, affine, box)
            if fold.product and as_matrices:
                factors = arrays(map(call.value, fold.product.operands))
                total = total + sum_of_products(factors, shape, repeats).reshape(total.shape)
            else:
                call.run_ops([fold.product] if fold.product else [], {})
                terms = np.broadcast_to(arrays([call.value(fold.term)])[0], shape)
                first = total.squeeze(tuple(repeats))
                total = folded(fold.kind, first, terms, repeats).reshape(total.shape)
            put(target, affine, box, total)


def running_extents(indexing: Indexing, operands: Sequence[Array]) -> list[int]:
    try:
        found = extents_of(indexing.maps, [values.shape for values in operands])
    except InvalidOpError as error:
        raise DomainError(str(error)) from error
    return [extent or 0 for extent in found]


def _points(affine: AffineMap, extents: Sequence[int]) -> int:
    """How many elements an operand has once it is spread over the space."""
    loops = np.ix_(*[np.arange(2)] * len(extents))
    shape = np.broadcast_shapes((1,) * len(extents), *map(np.shape, affine.evaluate(loops)))
    return math.prod(extent for extent, size in zip(extents, shape, strict=True) if size > 1)


def _steps(extents: Sequence[int], size: int) -> list[int]:
    """How much of each loop to take at a time, so that an array of `size` over the whole space
    becomes affordable. The outer loops are cut first, which keeps the order."""
    steps = []
    for extent in extents:
        steps.append(max(1, min(extent, extent * _MOST_TERMS // max(size, 1))))
        size = size * steps[-1] // extent if steps[-1] == 1 else 0
    return steps


def sum_of_products(factors: Sequence[Array], shape: Sequence[int], summed: Sequence[int]) -> Array:
    """Of two arrays over a space of `shape`, without making that."""
    a, b = (x if x.ndim else x.reshape([1] * len(shape)) for x in factors)
    a = np.broadcast_to(
        a, [n if m == 1 else k for n, m, k in zip(shape, b.shape, a.shape, strict=True)]
    )
    axes = [[n for n, size in enumerate(x.shape) if size > 1] for x in (a, b)]
    kept = [n for n, size in enumerate(shape) if size > 1 and n not in summed]
    return np.asarray(np.einsum(a.squeeze(), axes[0], b.squeeze(), axes[1], kept, optimize=True))
