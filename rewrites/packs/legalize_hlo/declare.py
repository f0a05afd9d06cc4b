"""`@lowers`: a rule from a function of an op and its operands, and the conditions it may take."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Sequence

from irstep.ir import Op, Type, Value, tensor
from irstep.ir.build import build, inferred_types
from irstep.ir.dialects.access import constant_ints
from irstep.ir.dialects.array.dims import merged_shape
from irstep.ir.dialects.definition import InvalidOpError
from irstep.ir.dialects.shapes import shape_text
from irstep.ir.types import ComplexType, TensorType, short_type
from irstep.ir.verifier import check_types
from irstep.rewrites.driver.rewriter import detached_ops
from irstep.rewrites.packs._operand_conditions import is_well_formed
from irstep.rewrites.rules.pattern import OpPattern, Var
from irstep.rewrites.rules.rule import (
    Condition,
    Failure,
    Match,
    Rule,
    condition,
    formula_of,
    note_declared,
    origin_of,
)

Lowering = Callable[..., Value | Sequence[Value | None]]
"""Takes the tf op and then its operands, whose names the conditions use."""

_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z0-9])|(?<=[A-Z])(?=[A-Z][a-z])")


def is_numeric(type_: Type) -> bool:
    element = type_.element
    numbers = element.is_float or element.is_integer or isinstance(element, ComplexType)
    return numbers and isinstance(type_, TensorType)


@condition("operands are ranked, and all hold numbers")
def has_hlo_types(m: Match) -> bool | Failure:
    for value in (*m.root.operands, *m.root.results):
        if not is_numeric(value.type):
            return Failure(f"{value.name} is {short_type(value.type)}, which HLO has no type for")
    unranked = [value for value in m.root.operands if value.type.rank is None]
    return not unranked or Failure(f"{unranked[0].name} is unranked")


def lowers(
    *names: str, where: Sequence[Condition] = (), name: str | None = None, formula: str = ""
) -> Callable[[Lowering], Lowering]:
    """Declare the decorated function as the lowering of the tf ops `names`. The rule is named
    for the first of them, and its formula is the function's docstring."""

    def declare(lowering: Lowering) -> Lowering:
        def builder(m: Match) -> list[Value | None]:
            made = lowering(m.root, *m.root.operands)
            return list(map(_typed_as, m.root.results, [made] if isinstance(made, Value) else made))

        made = Rule(
            name or f"legalize_{_WORD_START.sub('_', names[0]).lower()}",
            OpPattern(tuple(f"tf.{op}" for op in names), _operand_variables(lowering)),
            (has_hlo_types, is_well_formed, *where, _fits_hlo(builder)),
            builder,
            benefit=1,
            formula=formula or formula_of(lowering),
            origin=origin_of(lowering),
        )
        note_declared(lowering, made)
        return lowering

    return declare


def _fits_hlo(builder: Callable[[Match], list[Value | None]]) -> Condition:
    """HLO checks sizes that the tf dialect leaves until a run, so the ops are built on trial."""

    def test(m: Match) -> bool | Failure:
        try:
            made = detached_ops(value.op for value in builder(m) if value is not None)
        except InvalidOpError as error:
            return Failure(f"its sizes do not fit together: {error}")
        problem = next(check_types(made), None)
        return problem is None or Failure(f"its sizes do not fit together: {problem.message}")

    return Condition("its sizes fit together", test)


def _operand_variables(lowering: Lowering) -> tuple[Var, ...] | None:
    parameters = list(inspect.signature(lowering).parameters.values())[1:]
    if any(p.kind is p.VAR_POSITIONAL for p in parameters):
        return None
    return tuple(Var(p.name) for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD)


def _typed_as(old: Value, new: Value | None) -> Value | None:
    """HLO ops state exact types, so a result that was declared otherwise takes a cast."""
    if new is None or not old.user_count:
        return None
    return new if new.type == old.type else build("tensor.cast", [new], {}, [old.type]).result


def result_type(op: Op, index: int = 0) -> Type:
    """All that the declared type and the op's type rule together know of a result."""
    declared, inferred = op.results[index].type, inferred_types(op)
    if inferred is None:
        return declared
    return tensor(merged_shape(declared.shape, inferred[index].shape), declared.element)


def ints(value: Value) -> tuple[int, ...]:
    """The elements of an operand that `is_constant` has accepted."""
    found = constant_ints(value)
    assert found is not None, f"{value.name} has to be a constant"
    return found


def _operand(m: Match, which: str | int) -> Value:
    return m.root.operands[which] if isinstance(which, int) else m[Var(which)]


def _label(which: str | int) -> str:
    if isinstance(which, str):
        return which
    return "the last operand" if which == -1 else f"operand {which}"


def is_constant(which: str | int) -> Condition:
    """An integer operand, by name or position, has known values."""

    def test(m: Match) -> bool | Failure:
        value = _operand(m, which)
        if constant_ints(value) is not None:
            return True
        source = f"comes from {value.op.name}" if value.op else "is an argument"
        return Failure(f"{_label(which)} ({value.name}) {source}, needs known integer values")

    return Condition(f"{_label(which)} is a constant", test)


def is_static(which: str | int) -> Condition:
    def test(m: Match) -> bool | Failure:
        type_ = _operand(m, which).type
        found = f"{_label(which)} is {shape_text(type_.shape)}, needs a static shape"
        return type_.static_shape is not None or Failure(found)

    return Condition(f"{_label(which)} has a static shape", test)


@condition("all shapes are static")
def all_static(m: Match) -> bool | Failure:
    shapes = {value: value.type.shape for value in m.root.operands}
    shapes |= {value: result_type(m.root, value.index).shape for value in m.root.results}
    for value, shape in shapes.items():
        if shape is None or None in shape:
            return Failure(f"{value.name} is {shape_text(shape)}, needs a static shape")
    return True


def has_axes(count: int) -> Condition:
    def test(m: Match) -> bool | Failure:
        rank = m.root.operands[0].type.rank or 0
        return rank >= count or Failure(f"the input has rank {rank}, needs {count} or more")

    return Condition(f"the input has rank {count} or more", test)


def holds(kind: str, accepts: Callable[[Type], bool]) -> Condition:
    """The first operand's elements are of a `kind`."""

    def test(m: Match) -> bool | Failure:
        element = m.root.operands[0].type.element
        return accepts(element) or Failure(f"the elements are {element}, need to be {kind}")

    return Condition(f"the elements are {kind}", test)


def is_unsigned(type_: Type) -> bool:
    return str(type_.element).startswith("ui")


holds_floats = holds("floats", lambda element: element.is_float)
holds_reals = holds("real", lambda element: not isinstance(element, ComplexType))
holds_signed = holds("signed", lambda element: not is_unsigned(element))
