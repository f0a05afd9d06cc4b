"""Resolves `--wrt`: the values of a function to differentiate by."""

from __future__ import annotations

from irstep.ir.analysis.state import is_resource
from irstep.ir.core import Op, Value
from irstep.ir.dialects import has
from irstep.ir.errors import IrstepError
from irstep.ir.traits import Trait

from .body import running_ops
from .effects import variable_name
from .placeholder import dx_type


def float_arguments(function: Op) -> list[Value]:
    return [value for value in function.body.arguments if dx_type(value) is not None]


def weights(function: Op) -> list[Value]:
    """The float variables and constants: arguments first, then in the order of the text.

    A variable with several handles is there once.
    """
    made: dict[object, Value] = {}
    for op in running_ops(function.body):
        if op.results and (has(op, Trait.CONSTANT) or has(op, Trait.VARIABLE_HANDLE)):
            made.setdefault(variable_name(op) or op, op.result)
    variables = [value for value in function.body.arguments if is_resource(value.type)]
    return [value for value in (*variables, *made.values()) if dx_type(value) is not None]


def select(function: Op, wrt: str | None) -> list[Value]:
    """`wrt` is a comma list of argument numbers, `%names` and `weights`; None is every float
    argument."""
    if wrt is None:
        chosen = float_arguments(function)
        if not chosen:
            hint = "; try --wrt weights" if weights(function) else ""
            raise IrstepError(f"@{function.symbol} has no float argument to differentiate by{hint}")
        return chosen
    return [value for word in wrt.split(",") for value in _resolve(function, word.strip())]


def _resolve(function: Op, word: str) -> list[Value]:
    name, arguments = f"@{function.symbol}", function.body.arguments
    if word == "weights":
        if found := weights(function):
            return found
        raise IrstepError(f"--wrt weights: {name} has no float constant or variable")
    if word.isascii() and word.isdigit() and len(word) < 10:
        if int(word) >= len(arguments):
            raise IrstepError(
                f"--wrt {word}: {name} has {len(arguments)} arguments, counted from 0"
            )
        value = arguments[int(word)]
    elif word.startswith("%"):
        values = [
            *arguments,
            *(result for op in running_ops(function.body) for result in op.results),
        ]
        named = [value for value in values if value.name in (word, f"{word}#0")]
        if not named:
            raise IrstepError(f"--wrt {word}: the body of {name} has no such value")
        value = named[0]
    else:
        raise IrstepError(f"--wrt takes argument numbers, %names or weights, not '{word}'")
    if dx_type(value) is None:
        raise IrstepError(f"--wrt {word}: {value.name} is {value.type}, which has no gradient")
    return [value]
