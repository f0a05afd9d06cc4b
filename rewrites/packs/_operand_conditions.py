"""Conditions on a matched value that several packs need."""

from functools import cache

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects import has
from irstep.ir.dialects.access import splat_of
from irstep.ir.elements import DType
from irstep.ir.traits import Trait
from irstep.ir.verifier import check_types
from irstep.rewrites.rules.pattern import Var
from irstep.rewrites.rules.rule import Condition, Failure, Match, condition


def is_all(variable: Var, number: float) -> Condition:
    @condition(f"{variable} is {number:g} throughout")
    def test(m: Match) -> bool | Failure:
        if (values := splat_of(m[variable])) is None:
            # This raises if the values are not known.
            m.array(variable)
            return Failure(f"{variable} is not one number throughout, needs to be {number:g}")
        if values.dtype == object:
            return Failure(f"{variable} is {m[variable].type}, needs to be a number")
        held = values.item()
        equal = held == _as_held(number, values.dtype)
        return equal or Failure(f"{variable} is {held}, needs to be {number:g}")

    return test


@cache
def _as_held(number: float, dtype: DType) -> object:
    with np.errstate(all="ignore"):
        return np.array(number).astype(dtype).item()


def has_values(variable: Var) -> Condition:
    """Unknown for a constant that was elided."""

    @condition(f"{variable} can be read")
    def test(m: Match) -> bool:
        m.array(variable)
        return True

    return test


def has_result_type(variable: Var, static: bool = False) -> Condition:
    @condition(f"{variable} has the result's {'static ' if static else ''}type")
    def test(m: Match) -> bool | Failure:
        given, wanted = m[variable].type, m.root.result.type
        if given is not wanted and given != wanted:
            return Failure(f"{variable} is {given}, but the result is {wanted}")
        return not static or given.size is not None or Failure(f"{given} is not static")

    return test


def has_rank(variable: Var, *ranks: int) -> Condition:
    wanted = " or ".join(map(str, ranks))

    @condition(f"{variable} has rank {wanted}")
    def test(m: Match) -> bool | Failure:
        type_ = m[variable].type
        return type_.rank in ranks or Failure(f"{variable} is {type_}, needs rank {wanted}")

    return test


def is_static(variable: Var) -> Condition:
    @condition(f"{variable} has a static shape")
    def test(m: Match) -> bool | Failure:
        type_ = m[variable].type
        return type_.size is not None or Failure(f"{variable} is {type_}, needs a static shape")

    return test


def has_element(variable: Var, *names: str) -> Condition:
    wanted = names[0] if len(names) == 1 else f"{', '.join(names[:-1])} or {names[-1]}"

    @condition(f"{variable} is {wanted}")
    def test(m: Match) -> bool | Failure:
        element = m[variable].type.element
        return str(element) in names or Failure(f"{variable} is {element}, needs {wanted}")

    return test


def is_used_once(variable: Var) -> Condition:
    @condition(f"{variable} has one use")
    def test(m: Match) -> bool | Failure:
        value = m[variable]
        if value.has_one_use:
            return True
        users = ", ".join(user.name for user, _ in value.uses[:4])
        return Failure(f"{variable} ({value.name}) has {len(value.uses)} uses: {users}")

    return test


@condition("the result has a static shape")
def result_is_static(m: Match) -> bool | Failure:
    type_ = m.root.result.type
    return type_.size is not None or Failure(f"the result is {type_}, needs a static shape")


def _starts_with_constant(op: Op) -> bool:
    return bool(op.operands and (maker := op.operands[0].op) and has(maker, Trait.CONSTANT))


@condition("only the left operand is a constant", screen=_starts_with_constant)
def has_constant_on_left(m: Match) -> bool | Failure:
    found = [value.op is not None and has(value.op, Trait.CONSTANT) for value in m.root.operands]
    return found == [True, False] or Failure(f"the operands that are constants: {found}")


@condition("the op is well formed")
def is_well_formed(m: Match) -> bool | Failure:
    problem = next(check_types([m.root]), None)
    return problem is None or Failure(problem.message)
