"""Cuts the second form of a model into layers, and pairs each with a value of the first."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from irstep.ir.core import Op, Value, captured_values
from irstep.ir.dialects import has
from irstep.ir.dialects.quantized.grid import Grid
from irstep.ir.dialects.runtime import Datum
from irstep.ir.elements import Array
from irstep.ir.terms.quantized import uniform_of
from irstep.ir.traits import Trait

_REACH = 24
_ALIKE = 0.25
"""A value with neither the name nor the op of its partner has to be this near to it."""


@dataclass(frozen=True, eq=False)
class Layer:
    """`ops` compute `value` in the second form, from the values in `sources` and from constants.
    `sources` gives the partner of each in the first form, and `partner` is that of `value`."""

    name: str
    op: Op
    ops: tuple[Op, ...]
    value: Value
    partner: Value
    sources: Mapping[Value, Value]


def in_real_numbers(value: Value, datum: Datum) -> Array:
    array = np.asarray(datum)
    return (
        Grid.of(value.type).real(array, np.dtype(np.float32)) if uniform_of(value.type) else array
    )


def relative_error(reference: Array, other: Array) -> float:
    """The root of the mean squared error, over that of the reference."""
    return float(np.linalg.norm(other - reference) / (np.linalg.norm(reference) or 1))


def _holds_reals(value: Value) -> bool:
    return value.type.is_float or uniform_of(value.type) is not None


def _name(value: Value) -> str | None:
    location = value.op.location if value.op else value.location
    return location.name if location else None


class Pairing:
    """`data` holds what the values of both functions were on one sample. `arguments` pairs those
    of the second with those of the first."""

    def __init__(
        self, second: Op, arguments: Mapping[Value, Value], data: Mapping[Value, Datum]
    ) -> None:
        self.partners, self._data = dict(arguments), data
        self.layers: list[Layer] = []
        self._computed = set(arguments)
        self._taken = set(arguments.values())
        for op in second.body:
            if not self._computed.isdisjoint(captured_values(op)):
                self._computed.update(op.results)
                for result in op.results:
                    if result.user_count and _holds_reals(result):
                        self._pair(op, result)

    def _pair(self, op: Op, value: Value) -> None:
        if value.has_one_use and has(value.users[0], Trait.QUANTIZE) and value.type.is_float:
            # The layer ends where its result has been rounded.
            return
        ops, sources = self._segment(value)
        telling = [each for each in ops if self._is_telling(each)]
        if telling:
            partner = self._found(value, telling[-1], list(sources.values()))
        else:
            partner = next(iter(sources.values()), None)
        if partner is None:
            return
        self.partners[value] = partner
        self._taken.add(partner)
        if telling or has(op, Trait.QUANTIZE):
            main = max(telling or [op], key=lambda each: len(each.operands))
            is_input = partner.op is None
            name = _name(partner) if telling or is_input else None
            name = name or (None if is_input else _name(value)) or partner.name
            self.layers.append(Layer(name, main, tuple(ops), value, partner, sources))

    def _is_telling(self, op: Op) -> bool:
        converts = any(has(op, t) for t in (Trait.QUANTIZE, Trait.DEQUANTIZE, Trait.STATISTICS))
        return not converts and not self._computed.isdisjoint(op.results)

    def _segment(self, value: Value) -> tuple[list[Op], dict[Value, Value]]:
        """The ops between `value` and the paired values that it comes from."""
        ops, sources, stack = set[Op](), dict[Value, Value](), [value]
        while stack:
            each = stack.pop()
            if each in self.partners:
                sources[each] = self.partners[each]
            elif each.op is not None and each.op not in ops:
                ops.add(each.op)
                stack += captured_values(each.op)
        return sorted(ops, key=lambda op: op.place), sources

    def _found(self, value: Value, op: Op, sources: list[Value]) -> Value | None:
        """Of the values that follow from the same ones and have the same shape: the namesake, else
        the result of the same op, else one that holds nearly the same numbers."""
        own, ranked = in_real_numbers(value, self._data[value]), []
        for candidate, distance in self._following(sources):
            held = self._data.get(candidate)
            if isinstance(held, np.ndarray) and held.shape == own.shape and _holds_reals(candidate):
                error = relative_error(in_real_numbers(candidate, held), own)
                is_namesake = _name(value) is not None and _name(candidate) == _name(value)
                is_alike = (
                    distance == 1 and candidate.op is not None and candidate.op.name == op.name
                )
                if is_namesake or is_alike or error < _ALIKE:
                    ranked.append(
                        (
                            not (is_namesake and is_alike),
                            not is_alike,
                            not is_namesake,
                            error,
                            candidate,
                        )
                    )
        return min(ranked, key=lambda row: row[:-1])[-1] if ranked else None

    def _following(self, sources: list[Value]) -> Iterator[tuple[Value, int]]:
        """The unpaired values after the last of `sources`, each with the ops that it takes to
        get there. Those that only convert or pass on are not counted."""
        last = max(sources, key=lambda value: value.op.place if value.op else (), default=None)
        front, seen = [(last, 0)] if last else [], set[Value]()
        while front:
            value, distance = front.pop(0)
            for user in value.users:
                passes = any(
                    has(user, t)
                    for t in (Trait.IDENTITY, Trait.STATISTICS, Trait.DEQUANTIZE, Trait.QUANTIZE)
                )
                for result in user.results:
                    if result not in seen and result not in self._taken and distance < _REACH:
                        seen.add(result)
                        front.append((result, distance + (not passes)))
                        yield front[-1]
