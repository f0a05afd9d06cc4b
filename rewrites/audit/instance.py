"""Asks whether a step that changes no result owes that to the constants that it happened on."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from irstep.ir.analysis.extract import copy_with_module, extract, free_values
from irstep.ir.attributes import Attribute, IntAttr
from irstep.ir.build import inferred_types, to_attribute
from irstep.ir.core import Op
from irstep.ir.dense import DenseAttr
from irstep.ir.dialects import has
from irstep.ir.errors import IrstepError
from irstep.ir.module import Module
from irstep.ir.syntax.printer import to_text
from irstep.ir.traits import Trait
from irstep.ir.types import FunctionType
from irstep.rewrites.check.cut import with_constants
from irstep.rewrites.check.settings import Settings
from irstep.rewrites.history.timeline import Timeline

from .attributes import options_for, spelled
from .program import Program
from .subjects import Miss, Subject
from .values import varied

_GLANCE = 2


@dataclass(frozen=True)
class Instance:
    """A copy of what a step matched. `root` is the number of the root among the function's ops."""

    function: Op
    root: int


@dataclass(frozen=True)
class Luck:
    """The rule also fires on `text`, which is the instance with one `change`, and is wrong."""

    change: str
    text: str


def instance_of(timeline: Timeline) -> Instance | None:
    """Of the current step. It shares nothing with the module, so any thread may work on it."""
    step = timeline.current
    if step is None or not step.matched or has(step.matched[0], Trait.FUNCTION):
        return None
    root = step.matched[0]
    with timeline.before():
        used = [value for value in root.results if value.user_count]
        ops = with_constants(step.matched, used)
        if root not in ops:
            return None
        return Instance(extract(ops, free_values(ops), used), ops.index(root))


def luck_in(instance: Instance, subject: Subject, settings: Settings) -> Luck | None:
    """Changes one constant or attribute at a time. Where the rule's conditions refuse the new
    value, the rule knows that it needs the old one, which is no luck."""
    subject = replace(subject, around=None)
    for number, op in enumerate(instance.function.body):
        for name, value, words in _changes(op):
            settings.pause()
            try:
                fired = subject.applied(_changed(instance, number, name, value))
            except IrstepError:
                continue
            if isinstance(fired, Miss):
                continue
            outcome = subject.checker(fired, replace(settings, glance=_GLANCE)).check()
            if outcome.verdict.is_finding():
                fired.seek(0)
                return Luck(words, to_text(fired.module))
    return None


def _changes(op: Op) -> Iterator[tuple[str, Attribute, str]]:
    for name, old in op.attributes.items():
        if isinstance(old, DenseAttr) and has(op, Trait.CONSTANT):
            # Two or more drawn values have both signs.
            drawn = varied(0, old.type.static_shape or (), old.type.element)
            for values in (drawn, -drawn) if drawn.size == 1 and old.type.is_float else (drawn,):
                yield name, DenseAttr(old.type, values), f"other values in {op.result.name}"
        elif isinstance(old, IntAttr) and name.startswith(("stride", "dilation")):
            yield name, IntAttr(old.value + 1, old.type), f"{name} = {old.value + 1}"
        else:
            listed = options_for(name, op.dialect, old)
            options = (spelled(each, op.dialect) for each in listed if each is not None)
            others = (each for each in options if each != old and type(each) is type(old))
            if (new := next(others, None)) is not None:
                yield name, new, f"{name} = {str(new).partition(' : ')[0]}"


def _changed(instance: Instance, number: int, name: str, value: Attribute) -> Program:
    """With the types that follow. Raises IrstepError if an op's type rule refuses the change."""
    function = copy_with_module(instance.function)
    *ops, end = function.body
    olds = [inferred_types(op) for op in ops]
    ops[number].attributes = {**ops[number].attributes, name: value}
    for op, old in zip(ops, olds, strict=True):
        if (new := inferred_types(op)) != old:
            if new is None or len(new) != len(op.results):
                raise IrstepError(f"the types of {op.name} are no longer known")
            for result, type_ in zip(op.results, new, strict=True):
                result.type = type_
    types = (tuple(v.type for v in values) for values in (function.body.arguments, end.operands))
    signature = to_attribute(FunctionType(*types))
    function.attributes = {**function.attributes, "function_type": signature}
    assert function.parent is not None
    is_dynamic = any(value.type.static_shape is None for value in function.body.arguments)
    return Program(Module(function.parent, implicit=True), ops[instance.root], ops, is_dynamic)
