"""The affine dialect: loops, conditions and accesses whose numbers are affine maps of operands."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from itertools import islice

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import int_attr, ints_attr
from irstep.ir.dialects.constants import yield_operands
from irstep.ir.dialects.definition import Effect, InvalidOpError, define
from irstep.ir.dialects.hlo.control import check_yields, operand_types
from irstep.ir.dialects.memory import memref
from irstep.ir.dialects.memory.combining import ATOMIC_KINDS, combined, identity
from irstep.ir.dialects.memory.lanes import Lanes
from irstep.ir.dialects.memory.places import arrays, mixed, segments
from irstep.ir.dialects.runtime import Call, Datum, DomainError
from irstep.ir.dialects.shapes import no_results, stated_types
from irstep.ir.elements import Array
from irstep.ir.errors import IrstepError
from irstep.ir.terms.affine import AffineMap, AffineSet
from irstep.ir.types import INDEX, Type

from .scf import if_types
from .turns import carrying, counting, each_turn

define("affine.yield", infer=no_results, effect=Effect.TERMINATES)(yield_operands)


def map_attr(op: Op, name: str = "map") -> AffineMap:
    found = op.attributes.get(name)
    if not isinstance(found, AffineMap):
        raise InvalidOpError(f"{name} of {op.name} is {found}, needs to be an affine map")
    return found


def _check_count(affine: AffineMap, operands: Sequence[object]) -> None:
    if len(operands) != affine.dimensions + affine.symbols:
        raise InvalidOpError(f"{affine} does not take {len(operands)} operands")


def applied(affine: AffineMap, operands: Sequence[Datum]) -> list[Array]:
    _check_count(affine, operands)
    numbers = arrays(operands)
    try:
        return arrays(affine.evaluate(numbers[: affine.dimensions], numbers[affine.dimensions :]))
    except IrstepError as error:
        raise DomainError(str(error), range(1, 9)) from error


def index_type(op: Op) -> Type:
    _check_count(map_attr(op), op.operands)
    return INDEX


@define("affine.apply", "affine.min", "affine.max", infer=index_type)
def apply(call: Call, *operands: Datum) -> Array:
    choose = np.maximum if call.op.name == "affine.max" else np.minimum
    return reduce(choose, applied(map_attr(call.op), operands))


@define("affine.load", infer=memref.element_type(0), effect=Effect.READS)
def load(call: Call, buffer: Datum, *operands: Datum) -> Array:
    return memref.load(call, buffer, *applied(map_attr(call.op), operands))


@define("affine.store", infer=no_results, effect=Effect.WRITES)
def store(call: Call, value: Array, buffer: Datum, *operands: Datum) -> None:
    memref.store(call, value, buffer, *applied(map_attr(call.op), operands))


def for_types(op: Op) -> list[Type]:
    carried = list(segments(op, operand_types(op))[2])
    check_yields(op, 0, carried)
    return carried


@define("affine.for", infer=for_types)
def for_loop(call: Call, *operands: Datum) -> list[Datum]:
    op, uniform = call.op, call.state(Lanes).uniform
    below, above, inits = segments(op, operands)
    lower = uniform(reduce(np.maximum, applied(map_attr(op, "lowerBoundMap"), below)))
    upper = uniform(reduce(np.minimum, applied(map_attr(op, "upperBoundMap"), above)))
    return carrying(call, counting(call, lower, upper, int_attr(op, "step")), inits)


@define("affine.parallel", infer=stated_types)
def parallel(call: Call, *operands: Datum) -> list[Array]:
    op, pending, uniform = call.op, iter(operands), call.state(Lanes).uniform
    bounds = []
    for side, choose in (("lower", np.maximum), ("upper", np.minimum)):
        affine = map_attr(op, f"{side}BoundsMap")
        found = iter(applied(affine, list(islice(pending, affine.dimensions + affine.symbols))))
        groups = ints_attr(op, f"{side}BoundsGroups")
        bounds.append([uniform(reduce(choose, islice(found, count))) for count in groups])
    counters = [counting(call, *each) for each in zip(*bounds, ints_attr(op, "steps"), strict=True)]
    kinds = [ATOMIC_KINDS[number] for number in ints_attr(op, "reductions")]
    totals = [identity(k, call.dtype(v.type)) for k, v in zip(kinds, op.results, strict=True)]

    def turn(indices: list[Array]) -> None:
        totals[:] = map(combined, kinds, totals, arrays(call.run(op.regions[0], indices)))

    each_turn(call, counters, turn, is_parallel=True)
    return totals


@define("affine.if", infer=if_types)
def if_else(call: Call, *operands: Datum) -> list[Datum]:
    stated = call.op.attributes.get("condition")
    if not isinstance(stated, AffineSet):
        raise InvalidOpError(f"its condition is {stated}, needs to be an affine set")
    tests = zip(applied(stated.constraints, operands), stated.equalities, strict=True)
    holds = reduce(
        np.logical_and, (x == 0 if equal else x >= 0 for x, equal in tests), np.array(True)
    )
    return call.run(call.op.regions[0 if call.state(Lanes).uniform(np.asarray(holds)) else 1], [])


def _inner_basis(op: Op, operands: Sequence[Array], count: int) -> list[Array]:
    """The sizes of all but the first of `count` digits, whose own size may be stated too."""
    basis = arrays(mixed(ints_attr(op, "static_basis"), iter(operands)))
    if len(basis) not in (count, count - 1):
        raise InvalidOpError(f"a basis of {len(basis)} sizes does not fit {count} indices")
    if any((size < 1).any() for size in basis):
        raise DomainError("a basis needs positive sizes", range(1, 9))
    return basis[len(basis) - count + 1 :]


@define("affine.delinearize_index", infer=stated_types)
def delinearize(call: Call, index: Array, *sizes: Array) -> list[Array]:
    digits = []
    for size in reversed(_inner_basis(call.op, sizes, len(call.op.results))):
        index, digit = np.divmod(index, size)
        digits.append(digit)
    return [index, *reversed(digits)]


@define("affine.linearize_index", infer=lambda op: INDEX)
def linearize(call: Call, *operands: Array) -> Array:
    (index, *digits), sizes = segments(call.op, operands)
    for digit, size in zip(digits, _inner_basis(call.op, sizes, len(digits) + 1), strict=True):
        index = index * size + digit
    return index
