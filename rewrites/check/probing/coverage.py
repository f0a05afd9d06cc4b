"""Tracks the outcomes of each gate, and the rows of each table, that probes have reached."""

from __future__ import annotations

import enum
import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from irstep.ir.analysis.state import callees
from irstep.ir.core import Op, Value
from irstep.ir.dialects.access import constant_of
from irstep.ir.dialects.gates import BUILT_IN_BOUNDS, Gate, Lookup, gates_of, lookup_of
from irstep.ir.dialects.ranges import range_of
from irstep.ir.dialects.runtime import Datum, Handle, Variable
from irstep.ir.elements import Array, compact
from irstep.ir.eval.inputs import Inputs
from irstep.ir.eval.interpreter import Watcher
from irstep.ir.types import I1

Passed = Mapping[Value, Sequence[Value]]


class Way(enum.Enum):
    """An outcome of a gate. The value is the sign of its margin."""

    BELOW = -1
    EQUAL = 0
    ABOVE = 1


@dataclass(eq=False)
class Tally:
    """What the runs have shown of one gate. Its margin is the tested value less the bound.

    `ordinary` are the ways that a probe reached which could have shown a finding. `level` is the
    bound, if that is one constant number.
    """

    op: Op
    gate: Gate
    level: float | None
    passed: Passed
    seen: set[Way] = field(default_factory=set)
    ordinary: set[Way] = field(default_factory=set)
    truths: set[bool] = field(default_factory=set)
    varies: bool = False
    margin: Array | None = None
    """That of the latest run, while the gate is being aimed at."""
    extremes: dict[object, tuple[float, float]] = field(default_factory=dict)

    @property
    def is_choice(self) -> bool:
        return self.gate.tested.type.element == I1 and not isinstance(self.gate.bound, Value)

    @cached_property
    def possible(self) -> set[Way]:
        """The ways that the ops behind the gate do not rule out."""
        gate = self.gate
        low, high = range_of(gate.tested, self.passed)
        bound = gate.bound
        least, most = range_of(bound, self.passed) if isinstance(bound, Value) else (bound, bound)
        least, most = least + gate.shift, most + gate.shift
        ways = {Way.BELOW: low < most, Way.ABOVE: high > least}
        ways[Way.EQUAL] = gate.sharp and low <= most and high >= least
        return {way for way, can_be in ways.items() if can_be}

    def words(self, way: Way) -> str:
        name = f"{self.op.name} {self.op.result.name}" if self.op.results else self.op.name
        if self.is_choice:
            return f"{name} never saw {'true' if way is Way.ABOVE else 'false'}"
        bound = "its other operand" if self.level is None else f"{self.level:g}"
        return f"{name} never saw a value {way.name.lower().replace('equal', 'equal to')} {bound}"


@dataclass(eq=False)
class LookupTable:
    """What the runs have shown of one lookup. `values` is None if the table is an input."""

    op: Op
    lookup: Lookup
    values: Array | None
    rows: set[int] = field(default_factory=set)
    indices: Array | None = None
    varies: bool = False


Unseen = tuple[Tally, Way]


class Coverage:
    """Of one side. Set `is_ordinary` for a probe. `executed` counts the ops of the latest run."""

    def __init__(self, ops: list[Op]) -> None:
        passed = _passed_values(ops)
        found = ((op, [_tally(op, gate, passed) for gate in gates_of(op)]) for op in ops)
        self._tallies = {op: tallies for op, tallies in found if tallies}
        self._lookups = {op: lookup for op in ops if (lookup := lookup_of(op))}
        self.built_in = Counter(
            BUILT_IN_BOUNDS[op.name] for op in ops if op.name in BUILT_IN_BOUNDS
        )
        self.tables: dict[Op, LookupTable] = {}
        self.is_ordinary = True
        self.executed = 0
        self._shapes: object = None
        self._turns = Counter[object]()
        self.aimed_at: Tally | None = None

    @property
    def tallies(self) -> list[Tally]:
        """Of the gates that follow the inputs. A choice does if the gate that it asks does."""
        tallies = [tally for tallies in self._tallies.values() for tally in tallies if tally.seen]
        tallies = [tally for tally in tallies if not _orders_positions(tally)]
        return [t for t in tallies if t.varies or (t.is_choice and self._asks(t.gate.tested, 4))]

    def unseen(self) -> list[Unseen]:
        """Where a comparison has been both true and false, nothing is."""
        return [
            (tally, way)
            for tally in self.tallies
            if len(tally.truths) < 2
            for way in sorted(tally.possible - tally.seen, key=lambda way: way.value)
            if way is not Way.EQUAL or (tally.level is not None and tally.truths)
        ]

    def watcher(self, inputs: Inputs) -> Watcher:
        """For one run."""
        self._shapes = tuple(values.shape for values in inputs.values())
        self._turns, self.executed = Counter(), 0
        return self._watch

    def _watch(self, op: Op, operands: list[Datum], results: list[Datum]) -> None:
        self.executed += 1
        if op in self._lookups:
            self._look_up(op, operands)
        for tally in self._tallies.get(op, ()):
            is_open = len(tally.ordinary) < 3 if tally.gate.sharp else not tally.ordinary >= _BOTH
            if is_open or not tally.varies or tally is self.aimed_at:
                values = dict(zip((*op.operands, *op.results), (*operands, *results), strict=True))
                self._count(tally, values)
                if tally.gate.sharp and op.result.type.element == I1:
                    truths = np.asarray(results[0])
                    tally.truths |= {bool(truths.any()), bool(truths.all())}

    def _count(self, tally: Tally, values: dict[Value, Datum]) -> None:
        gate = tally.gate
        tested = values[gate.tested]
        bound = values[gate.bound] if isinstance(gate.bound, Value) else np.asarray(gate.bound)
        if isinstance(tested, Handle) or isinstance(bound, Handle) or tested.dtype.kind in "cO":
            return
        try:
            margin = _margin(tested, bound, gate.shift)
        except ValueError:
            # The operands are placed by attributes, not by NumPy's broadcasting.
            return
        if not margin.size:
            return
        low, high = float(np.fmin.reduce(margin, None)), float(np.fmax.reduce(margin, None))
        ways = {Way.BELOW: low < 0, Way.ABOVE: high > 0}
        ways[Way.EQUAL] = gate.sharp and bool((margin == 0).any())
        reached = {way for way, is_reached in ways.items() if is_reached}
        tally.seen |= reached or {Way.EQUAL}
        if self.is_ordinary:
            tally.ordinary |= reached
        # An integer may follow a loop's turns or the inputs' shapes, and not their values.
        self._turns[tally] += 1
        key = self._turns[tally], None if gate.tested.type.is_float else self._shapes
        if low == low:
            tally.varies |= tally.extremes.setdefault(key, (low, high)) != (low, high)
        if tally is self.aimed_at and tally.margin is None:
            tally.margin = margin

    def _look_up(self, op: Op, operands: list[Datum]) -> None:
        lookup = self._lookups[op]
        held, indices = operands[lookup.table], operands[lookup.indices]
        values = held.value if isinstance(held, Variable) else held
        if not isinstance(values, np.ndarray) or isinstance(indices, Handle):
            return
        table = self.tables.setdefault(op, LookupTable(op, lookup, values, indices=indices))
        if table.values is not None and not is_same_array(table.values, values):
            table.values = None
        self._turns[table] += 1
        if self._turns[table] == 1:
            assert table.indices is not None
            table.varies |= (
                table.indices.shape == indices.shape and (table.indices != indices).any()
            )
            table.indices = indices
        if self.is_ordinary:
            table.rows.update(np.unique(indices).tolist())

    def _asks(self, value: Value, depth: int) -> bool:
        op = value.op
        if op is None or not depth:
            return False
        asked = (t.varies for t in self._tallies.get(op, ()) if t.gate.sharp)
        truths = (operand for operand in op.operands if operand.type.element == I1)
        return any(asked) or any(self._asks(operand, depth - 1) for operand in truths)


_BOTH = {Way.BELOW, Way.ABOVE}


def is_same_array(a: Array, b: Array) -> bool:
    return a is b or (a.shape == b.shape and np.array_equal(compact(a), compact(b)))


def lone_outcomes(before: Coverage, after: Coverage) -> list[Unseen]:
    """The unseen outcomes whose like is not unseen on the other side too: there the two sides
    may differ, and no probe would have shown it."""
    sides = before.unseen(), after.unseen()
    lone = []
    for own, others, other in ((sides[0], sides[1], after), (sides[1], sides[0], before)):
        spare = Counter((tally.level, way) for tally, way in others)
        spare += Counter({(_level(bound), Way.BELOW): n for bound, n in other.built_in.items()})
        for tally, way in own:
            spare[tally.level, way] -= 1
            if spare[tally.level, way] < 0:
                lone.append((tally, way))
    return lone


def _passed_values(ops: list[Op]) -> Passed:
    """What each argument is given, in the functions that are only ever plainly called."""
    passed: dict[Value, list[Value]] = defaultdict(list)
    others = {ops[0]}
    for op in ops:
        called = [f for f in callees(op) if f.has_body]
        if len(called) == 1 and len(called[0].body.arguments) == len(op.operands):
            for argument, operand in zip(called[0].body.arguments, op.operands, strict=True):
                passed[argument].append(operand)
        else:
            others.update(called)
    return {a: given for a, given in passed.items() if a.block and a.block.parent not in others}


def _tally(op: Op, gate: Gate, passed: Passed) -> Tally:
    """With the constant as the bound, if the op has it first."""
    if not isinstance(gate.bound, Value):
        return Tally(op, gate, _level(gate.bound), passed)
    for tested, bound in ((gate.tested, gate.bound), (gate.bound, gate.tested)):
        low, high = range_of(bound, passed)
        if low == high or constant_of(bound) is not None:
            level = _level(low) if low == high else None
            return Tally(op, Gate(tested, bound, gate.sharp), level, passed)
    return Tally(op, gate, None, passed)


def _orders_positions(tally: Tally) -> bool:
    """Whether a gate compares two integers that a reducer is given, as for an argmax. Which is
    the greater then follows from the order of reduction."""
    values = tally.gate.tested, tally.gate.bound
    is_given = all(isinstance(value, Value) and value.op is None for value in values)
    return (
        is_given and tally.gate.tested.type.is_integer and tally.op.parent is not tally.op.function
    )


def _level(bound: float) -> float:
    """One number for a threshold, whatever dtype holds it."""
    return float(f"{bound:.7g}") if math.isfinite(bound) else bound


def _margin(tested: Array, bound: Array, shift: float) -> Array:
    with np.errstate(all="ignore"):
        if tested.dtype.kind in "iu" and tested.itemsize == 8 and bound.dtype == tested.dtype:
            # float64 does not hold every such integer.
            sign = (tested > bound).astype(np.int8) - (tested < bound)
            return np.asarray(sign * np.maximum(np.abs(tested * 1.0 - bound), 1))
        return np.asarray(tested.astype(np.float64) - (bound.astype(np.float64) + shift))
