"""Applies the scalar region of a reduce, scatter, sort or map to whole arrays at once."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from irstep.ir.core import Op, Region
from irstep.ir.dialects.access import str_attr
from irstep.ir.dialects.definition import REGISTRY, InvalidOpError
from irstep.ir.dialects.math.operands import working
from irstep.ir.dialects.runtime import Call, Datum, Handle, UnsupportedError
from irstep.ir.elements import Array
from irstep.ir.module import find_symbol
from irstep.ir.traits import Trait, hlo
from irstep.ir.types import INDEX, Type

IN_ORDER = 32
"""Up to this many elements are folded left to right, as the specification's interpreter does.
Any tree is allowed, and longer folds use the fastest."""

_LANEWISE_ON_SCALARS = frozenset(
    {
        "func.return",
        *hlo("return", "bitcast_convert", "reshape", "broadcast_in_dim"),
        *Trait.CONSTANT.ops,
    }
)
_UFUNCS: dict[str, np.ufunc] = {
    name: ufunc
    for short, ufunc in {
        "add": np.add,
        "multiply": np.multiply,
        "maximum": np.maximum,
        "minimum": np.minimum,
        "and": np.bitwise_and,
        "or": np.bitwise_or,
        "xor": np.bitwise_xor,
    }.items()
    for name in hlo(short)
}


def region_ops(op: Op, index: int = 0) -> list[Op]:
    """The ops in a region of `op`, which has to be there."""
    if index >= len(op.regions) or not op.regions[index].blocks:
        raise InvalidOpError(f"{op.name} lacks a region")
    ops = list(op.regions[index].blocks[0])
    if not ops:
        raise InvalidOpError(f"a region of {op.name} is empty")
    return ops


def yielded_types(op: Op, index: int = 0) -> list[Type]:
    return [value.type for value in region_ops(op, index)[-1].operands]


def is_addressing(op: Op) -> bool:
    """Arithmetic on indices is no FLOP."""
    return bool(op.operands) and op.operands[-1].type == INDEX


def region_flops(op: Op, times: int | None, index: int = 0) -> int | None:
    """The FLOPs of running a scalar region `times` times."""
    total = 0.0
    for inner in region_ops(op, index):
        rule = REGISTRY[inner.name].flops if inner.name in REGISTRY else None
        flops = rule(inner) if callable(rule) else rule
        if flops is None:
            return None
        total += 0 if is_addressing(inner) else flops
    return None if times is None else round(total * times)


def _is_lanewise(region: Region, callers: tuple[Op, ...] = ()) -> bool:
    """Whether arrays in place of the region's scalars give its result for each position."""
    if len(region.blocks) != 1:
        return False
    for op in region.blocks[0]:
        if any(value.type.shape != () for value in (*op.operands, *op.results)):
            return False
        if op.name == "func.call":
            callee = find_symbol(op, str_attr(op, "callee"))
            if callee is None or callee in callers or not callee.regions:
                return False
            if not _is_lanewise(callee.regions[0], (*callers, callee)):
                return False
        elif op.name not in _LANEWISE_ON_SCALARS and not (
            op.name in REGISTRY and REGISTRY[op.name].elementwise
        ):
            return False
    return True


def _tensors(values: Sequence[Datum]) -> list[Array]:
    arrays = [value for value in values if not isinstance(value, Handle)]
    if len(arrays) < len(values):
        raise UnsupportedError("a scalar computation that gives a tuple is unsupported")
    return arrays


class Computation:
    """One region of the op being run, as a function of equally shaped arrays."""

    def __init__(self, call: Call, index: int = 0) -> None:
        self._call = call
        self._ops = region_ops(call.op, index)
        self._region = call.op.regions[index]
        self._arguments = self._region.blocks[0].arguments
        self._lanewise = _is_lanewise(self._region)

    def promoted(self, arrays: Sequence[Array]) -> list[Array]:
        """`arrays` in the types of the first arguments, which may be wider than the operands."""
        if len(arrays) > len(self._arguments):
            raise InvalidOpError(f"the region of {self._call.op.name} has too few arguments")
        return [
            x.astype(self._call.dtype(argument.type), copy=False)
            for x, argument in zip(arrays, self._arguments, strict=False)
        ]

    def __call__(self, *arrays: Array) -> list[Array]:
        call, shape = self._call, np.broadcast_shapes(*(x.shape for x in arrays))
        arguments = [np.broadcast_to(x, shape) for x in self.promoted(arrays)]
        if self._lanewise:
            return [np.broadcast_to(y, shape) for y in _tensors(call.run(self._region, arguments))]
        results = [np.empty(shape, call.dtype(value.type)) for value in self._ops[-1].operands]
        for position in np.ndindex(shape):
            call.tick()
            scalars = call.run(self._region, [np.asarray(x[position]) for x in arguments])
            for result, scalar in zip(results, _tensors(scalars), strict=True):
                result[position] = scalar
        return results

    @property
    def _ufunc(self) -> np.ufunc | None:
        """The NumPy function that the region is, if it is just one commutative op."""
        if len(self._ops) != 2 or len(self._arguments) != 2:
            return None
        op, end = self._ops
        plain = set(op.operands) == set(self._arguments) and end.operands == op.results
        return _UFUNCS.get(op.name) if plain else None

    def fold(self, arrays: Sequence[Array], inits: Sequence[Array], count: int) -> list[Array]:
        """Combine `inits` with all elements along the first `count` axes of `arrays`."""
        folded, kept = arrays[0].shape[:count], arrays[0].shape[count:]
        length = math.prod(folded)
        totals = [np.broadcast_to(init, kept) for init in self.promoted(inits)]
        if length <= IN_ORDER:
            for position in np.ndindex(folded) if length else ():
                totals = self(*totals, *(x[(*position, ...)] for x in arrays))
            return totals
        if ufunc := self._ufunc:
            dtype = working(totals[0]).dtype
            total = ufunc.reduce(arrays[0], tuple(range(count)), dtype)
            return [np.asarray(ufunc(totals[0].astype(dtype), total))]
        for x, total in zip(arrays, totals, strict=True):
            self._call.reserve(x.shape, total.dtype)
        rows = [x.reshape(length, *kept) for x in self.promoted(arrays)]
        while length > 1:
            even = length - length % 2
            pairs = self(*(x[:even:2] for x in rows), *(x[1::2] for x in rows))
            rows = [np.concatenate([y, x[even:]]) for y, x in zip(pairs, rows, strict=True)]
            length -= even // 2
        return self(*totals, *(x[0, ...] for x in rows))

    def scan(self, arrays: Sequence[Array], *, mirrored: bool = False) -> list[Array]:
        """The fold of each prefix of the first axis, in 2n steps: scan the pairs, then fill in
        the places between them. With `mirrored`, later elements go on the left."""

        def combined(earlier: Sequence[Array], later: Sequence[Array]) -> list[Array]:
            return self(*later, *earlier) if mirrored else self(*earlier, *later)

        results = [np.array(x) for x in self.promoted(arrays)]
        if len(results[0]) > 1:
            pairs = combined([x[:-1:2] for x in results], [x[1::2] for x in results])
            for x, odd in zip(results, self.scan(pairs, mirrored=mirrored), strict=True):
                x[1::2] = odd
            between = combined([x[1:-1:2] for x in results], [x[2::2] for x in results])
            for x, even in zip(results, between, strict=True):
                x[2::2] = even
        return results

    def update(
        self, arrays: Sequence[Array], places: Array, updates: Sequence[Array]
    ) -> list[Array]:
        """`arrays` with each update combined, in order, into the element at its flat place."""
        results, updates = [x.flatten() for x in self.promoted(arrays)], self.promoted(updates)
        ufunc = self._ufunc
        if ufunc and results[0].dtype.isbuiltin == 1:
            ufunc.at(results[0], places, updates[0])
        elif self._ops[-1].operands == tuple(self._arguments[len(arrays) :]):
            targets, from_end = np.unique(places[::-1], return_index=True)
            for result, values in zip(results, updates, strict=True):
                result[targets] = values[::-1][from_end]
        else:
            for chosen in _rounds(places):
                self._call.tick()
                targets = places[chosen]
                combined = self(*(x[targets] for x in results), *(u[chosen] for u in updates))
                for result, values in zip(results, combined, strict=True):
                    result[targets] = values
        return [result.reshape(x.shape) for result, x in zip(results, arrays, strict=True)]


def _rounds(places: Array) -> list[Array]:
    """Positions in `places`: first each place's first mention, then each second one, and so on."""
    order = np.argsort(places, kind="stable")
    mention = np.arange(places.size) - np.searchsorted(places[order], places[order])
    by_mention = order[np.argsort(mention, kind="stable")]
    return np.split(by_mention, np.cumsum(np.bincount(mention))[:-1])
