"""Finds the old and new values that are equal, by running both sides of a change once.

A change can be cut in two at such a pair. Where the ops cannot be run, their names must do. The
pairs only decide how a pass is split into steps: no verdict rests on them.
"""

from __future__ import annotations

import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from irstep.ir.core import Op, Value
from irstep.ir.dialects import has
from irstep.ir.dialects.runtime import Datum, EvalError
from irstep.ir.diff.matching import is_constant
from irstep.ir.elements import Array, dtype_of
from irstep.ir.errors import ValuesUnknownError
from irstep.ir.eval.interpreter import Interpreter
from irstep.ir.traits import Trait

_MOST_ELEMENTS = 1 << 27
"""Elements of all the values that are computed for one pass."""
_SAMPLED = 64
_TOLERANCE = 1e-4


@dataclass(frozen=True)
class _Sample:
    value: Value
    is_old: bool
    order: int
    numbers: Array


class SeamFinder:
    """`partners` pairs the values that survive the pass; `known` holds the seams found so far."""

    def __init__(self, partners: Mapping[Value, Value], known: Mapping[Value, Value]) -> None:
        self._partners, self._known = partners, known
        self._left = _MOST_ELEMENTS

    def find(self, old: Sequence[Op], new: Sequence[Op]) -> Iterator[tuple[Value, Value]]:
        """Equal results of `old` and `new`, the two sides of one connected change."""
        size = sum(value.type.size or 0 for op in (*old, *new) for value in op.results)
        inputs: dict[Value, Datum] = {}
        samples: list[_Sample] = []
        if size <= self._left:
            self._left -= size
            samples = [*self._run(old, True, inputs), *self._run(new, False, inputs)]
        yield from self._by_numbers(samples)
        seen = {sample.value.op for sample in samples}
        yield from self._by_names(*([op for op in ops if op not in seen] for ops in (old, new)))

    def _by_names(self, old: Sequence[Op], new: Sequence[Op]) -> Iterator[tuple[Value, Value]]:
        """An op that only changes its dialect, as tf.Conv2D to tfl.conv_2d, keeps its result."""
        kinds: dict[tuple[object, ...], tuple[list[Op], list[Op]]] = defaultdict(lambda: ([], []))
        for side, ops in enumerate((old, new)):
            for op in ops:
                stem = op.name.partition(".")[2].replace("_", "").lower()
                kinds[stem, *(str(result.type) for result in op.results)][side].append(op)
        for ours, theirs in kinds.values():
            for a, b in zip(ours, theirs, strict=True) if len(ours) == len(theirs) else ():
                if a.dialect != b.dialect:
                    yield from zip(a.results, b.results, strict=True)

    def _by_numbers(self, samples: Sequence[_Sample]) -> Iterator[tuple[Value, Value]]:
        kinds: dict[str, list[_Sample]] = defaultdict(list)
        for sample in samples:
            kinds[str(sample.value.type)].append(sample)
        for alike in kinds.values():
            for equal in _equal_groups(alike):
                ours, theirs = (
                    [s.value for s in equal if s.is_old is side] for side in (True, False)
                )
                # Ops that happen to change nothing here, as max(x, 1e-12) does, give several.
                if len(ours) != len(theirs):
                    ours, theirs = ours[-1:], theirs[-1:]
                yield from zip(ours, theirs, strict=False)

    def _run(self, ops: Sequence[Op], is_old: bool, inputs: dict[Value, Datum]) -> list[_Sample]:
        interpreter, inside, samples = Interpreter(), set(ops), []
        values: dict[Value, Datum] = {}
        last_users = {value: op for op in ops for value in op.operands}
        for order, op in enumerate(ops):
            if not has(op, Trait.PURE) or self._left < 0:
                continue
            try:
                for value in op.operands:
                    if value.op not in inside and value not in values:
                        values[value] = self._input(value, is_old, inputs)
                with np.errstate(all="ignore"):
                    interpreter.execute(op, values)
            except (EvalError, ValuesUnknownError):
                continue
            found = ((result, _numbers(values.get(result))) for result in op.results)
            samples += [_Sample(v, is_old, order, n) for v, n in found if n is not None]
            for value in op.operands:
                if last_users[value] is op:
                    values.pop(value, None)
        return samples

    def _input(self, value: Value, is_old: bool, inputs: dict[Value, Datum]) -> Datum:
        key = self._known.get(value) or self._partners.get(value, value) if is_old else value
        if key not in inputs:
            self._left -= key.type.size or 0
            inputs[key] = _made_up(key, len(inputs))
        return inputs[key]


def _made_up(value: Value, seed: int) -> Datum:
    """A constant's own values; seeded ones for an elided constant and for all else."""
    type_, constant = value.type, value.op if value.op and is_constant(value.op) else None
    if constant is not None:
        try:
            held: dict[Value, Datum] = {}
            Interpreter().execute(constant, held)
            return held[value]
        except EvalError:
            seed = zlib.crc32(str(type_).encode())
    if type_.shape is None or (type_.size or 0) > _MOST_ELEMENTS:
        raise ValuesUnknownError(f"no values can be made up for {type_}")
    shape = [2 if dim is None else dim for dim in type_.shape]
    rng = np.random.default_rng(seed)
    if not type_.is_float:
        return np.asarray(rng.integers(0, 2, shape)).astype(dtype_of(type_))
    if constant is not None and len(shape) < 2:
        return np.asarray(rng.uniform(0.5, 1.5, shape)).astype(dtype_of(type_))
    # Weights are scaled by their fan-in, so that a deep network keeps its values in range.
    scale = 1 if constant is None else (np.prod(shape) / max(shape[0], shape[-1], 1) + 1) ** -0.5
    return np.asarray(rng.normal(0, scale, shape)).astype(dtype_of(type_))


def _numbers(datum: Datum | None) -> Array | None:
    """A few of the elements; None if they are too plain to tell one value from another."""
    if not isinstance(datum, np.ndarray) or not datum.size or datum.dtype.kind in "Oc":
        return None
    places = np.random.default_rng(0).integers(0, datum.size, _SAMPLED)
    numbers = np.asarray(datum.flat[places]).astype(np.float64)
    if not np.isfinite(numbers).all():
        return None
    is_telling = numbers.min() < numbers.max() if datum.size > 1 else numbers[0] % 1
    return numbers if is_telling else None


def _equal_groups(samples: Sequence[_Sample]) -> Iterator[list[_Sample]]:
    weights = np.random.default_rng(0).uniform(1, 2, _SAMPLED)
    groups: list[list[_Sample]] = []
    for sample in sorted(samples, key=lambda sample: float(sample.numbers @ weights)):
        near = groups[-1][0].numbers if groups else None
        limit = _TOLERANCE * np.abs(sample.numbers).max()
        if near is None or np.abs(near - sample.numbers).max() > limit:
            groups.append([])
        groups[-1].append(sample)
    return (sorted(group, key=lambda sample: sample.order) for group in groups)
