"""A gradient rule: the derivative of one kind of op, and nothing else."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from irstep.ir.core import Op, Value
from irstep.rewrites.rules.rule import Origin, formula_of, note_declared, origin_of

Gradients = Sequence[Value | None]
"""A dx for each operand. None is a zero; operands past the end have no gradient."""
Derivative = Callable[..., Gradients]
Obstacle = Callable[[Op], str | None]


@dataclass(frozen=True, eq=False)
class Gradient:
    """`takes` is the number of results whose dy the derivative takes; None for all."""

    ops: tuple[str, ...]
    derivative: Derivative
    takes: int | None
    wrt: Callable[[Op], Iterable[int]]
    unless: Obstacle | None
    straight_through: bool
    formula: str
    origin: Origin


def gradient(
    *ops: str,
    wrt: Sequence[int] | Callable[[Op], Iterable[int]] | None = None,
    unless: Obstacle | None = None,
    straight_through: bool = False,
) -> Callable[[Derivative], Gradient]:
    """Declare the decorated `derivative(op, dy)` as the gradient of `ops`, by full name.

    For an op with several results it takes a dy for each of the first few, or `*dys`; the dy
    of an unused result is zeros. For an elementwise op it gives each dx in the result's shape,
    and the broadcasting is undone for it.

    `wrt` lists the operands that carry a gradient: by default all floats, and `()` for an op
    such as StopGradient. `unless(op)` gives the reason why the rule does not cover an op, or
    None. `straight_through` marks a rule that is on purpose not the true derivative.
    """
    if not ops or not all(isinstance(name, str) and "." in name for name in ops):
        raise TypeError('a gradient needs the full names of its ops: @gradient("tf.Exp")')

    def operands(op: Op) -> Iterable[int]:
        return range(len(op.operands)) if wrt is None else wrt(op) if callable(wrt) else wrt

    def declare(derivative: Derivative) -> Gradient:
        kinds = [p.kind for p in inspect.signature(derivative).parameters.values()]
        positional = kinds.count(inspect.Parameter.POSITIONAL_OR_KEYWORD)
        if positional < 2 and inspect.Parameter.VAR_POSITIONAL not in kinds:
            raise TypeError("a gradient takes the op and a dy: def name(op, dy)")
        made = Gradient(
            ops,
            derivative,
            None if inspect.Parameter.VAR_POSITIONAL in kinds else positional - 1,
            operands,
            unless,
            straight_through,
            formula_of(derivative),
            origin_of(derivative),
        )
        note_declared(derivative, made)
        return made

    return declare


def wrapped(
    written: Callable[..., object],
    derivative: Derivative,
    ops: Iterable[str],
    takes: int | None,
    wrt: Sequence[int] | None,
    unless: Obstacle,
) -> Gradient:
    """A built-in rule whose `derivative` runs the function `written`, which people are shown."""

    def operands(op: Op) -> Iterable[int]:
        return range(len(op.operands)) if wrt is None else wrt

    formula, origin = formula_of(written), origin_of(written)
    return Gradient(tuple(ops), derivative, takes, operands, unless, False, formula, origin)
