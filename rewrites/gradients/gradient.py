"""A gradient rule: the derivative of one kind of op, and nothing else."""

from __future__ import annotations

import importlib
import inspect
import pkgutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from irstep.ir.core import Op, Value
from irstep.ir.errors import IrstepError
from irstep.rewrites.rules.rule import Origin, formula_of, note_declared, origin_of
from irstep.rewrites.rules.stopping import stoppable
from irstep.rewrites.rules.user_code import declared, run_file

from . import rules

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


def load_gradients(files: Iterable[str | Path] = ()) -> dict[str, Gradient]:
    """The built-in rules by op name, added to or replaced by those in `files`."""
    modules = pkgutil.walk_packages(rules.__path__, f"{rules.__name__}.")
    found = [g for m in modules for g in declared(vars(importlib.import_module(m.name)), Gradient)]
    for file in files:
        own = declared(run_file(Path(file)), Gradient)
        if not own:
            raise IrstepError(f'{file} declares no gradient: put @gradient("tf.Op") on a function')
        found += map(_stoppable, own)
    return {name: rule for rule in found for name in rule.ops}


def _stoppable(own: Gradient) -> Gradient:
    wrt = stoppable(lambda op: list(own.wrt(op)))
    unless = stoppable(own.unless) if own.unless else None
    return replace(own, derivative=stoppable(own.derivative), wrt=wrt, unless=unless)
