"""Pairs the inputs, results and variables of two functions, or tells why that cannot be done."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from irstep.ir.analysis.state import (
    INDEX_PATH,
    global_tensors,
    labels_of,
    stored_variables,
    writes_state,
)
from irstep.ir.core import Op
from irstep.ir.eval.inputs import InputSlot, slots_of
from irstep.ir.module import function_type
from irstep.ir.terms.memref import MemRefType
from irstep.ir.terms.quantized import QuantizedType
from irstep.ir.types import (
    TensorType,
    TextType,
    TupleType,
    Type,
    VectorType,
    join_types,
)
from irstep.rewrites.check.verdict import Outcome, Verdict

from .destinations import fit_as_values, held_results, is_buffer


@dataclass(frozen=True)
class Wiring:
    """How one side's own keys become those of the comparison, which are the before side's.

    `keys` holds those that differ. `unseen` are the variables whose final value is not compared.
    Where one of those is written, a second of the `calls` shows what it holds. `held` names the
    buffer argument in which this side leaves each result that it does not return.
    """

    keys: Mapping[str, str] = field(default_factory=dict)
    unseen: frozenset[str] = frozenset()
    calls: int = 1
    held: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Interface:
    """`slots` are the inputs to draw. `stored` are those that only a user's inputs replace."""

    slots: list[InputSlot]
    stored: list[str]
    before: Wiring
    after: Wiring


def mismatch(before: Op, after: Op, in_pass: bool = False) -> Outcome | None:
    """The verdict, if the two signatures alone give one."""
    old, new = function_type(before), function_type(after)
    ours, theirs = _arguments(before, after)
    takes = [old.inputs[i] for i in ours], [new.inputs[i] for i in theirs]
    given = [new.results[i] for i in _results(before, after)]
    for result, argument in held_results(before, after).items():
        given.insert(result, new.inputs[argument])
    gives = list(old.results), given
    for what, (a, b) in (("takes", takes), ("gives", gives)):
        if len(a) == len(b) and all(map(fit_as_values, a, b)):
            continue
        reason = f"before {what} ({join_types(a)}), but after {what} ({join_types(b)})"
        if _families([*old.inputs, *old.results]) != _families([*new.inputs, *new.results]):
            reason += ": irstep cannot relate the two type systems"
            return Outcome(Verdict.UNKNOWN, reason)
        if in_pass:
            return Outcome(Verdict.UNKNOWN, f"the signature changes: {reason}")
        return Outcome(Verdict.INVALID, reason)
    for index, wide, narrow in zip(ours, *takes, strict=True):
        if is_narrower(narrow, wide):
            name = before.body.arguments[index].name
            return Outcome(Verdict.INVALID, f"{name} was {wide}, but after takes only {narrow}")
    return None


def is_narrower(new: Type, old: Type) -> bool:
    """Of two compatible types, whether `old` admits a shape that `new` does not."""
    if isinstance(old, TupleType) and isinstance(new, TupleType):
        return any(map(is_narrower, new.members, old.members))
    if old.shape is None or new.shape is None:
        return new.shape is not None
    return any(a is None and b is not None for a, b in zip(old.shape, new.shape, strict=False))


def _families(types: Sequence[Type]) -> set[str]:
    """The type systems in use, beyond plain tensors and scalars: `!torch`, `memref`, `!quant`."""
    found = set()
    for type_ in types:
        element = type_.element
        if isinstance(type_, MemRefType | VectorType):
            found.add(str(type_).partition("<")[0])
        elif isinstance(element, TextType | QuantizedType):
            found.add(element.text.partition("<")[0].partition(".")[0])
        elif element.is_integer and str(element).startswith(("si", "ui")):
            found.add("signed integers")
        if isinstance(type_, TensorType) and type_.encoding:
            found.add("encodings")
    return found


def interface(before: Op, after: Op) -> Interface:
    ours, theirs = _arguments(before, after)
    keys = {f"arg{b}": f"arg{a}" for a, b in zip(ours, theirs, strict=True)}
    held = held_results(before, after)
    returned = (n for n in range(len(function_type(before).results)) if n not in held)
    keys |= {
        f"result{b}": f"result{a}" for a, b in zip(returned, _results(before, after), strict=False)
    }
    shared_buffers = [
        (a, b)
        for a, b in zip(ours, theirs, strict=True)
        if is_buffer(before, a) and is_buffer(after, b)
    ]
    lone = [
        {f"arg{a.index}" for a in function.body.arguments if is_buffer(function, a.index)}
        - {f"arg{pair[side]}" for pair in shared_buffers}
        for side, function in enumerate((before, after))
    ]
    filled = {f"arg{argument}" for argument in held.values() if argument not in theirs}
    old, new = stored_variables(before), stored_variables(after)
    by_name = {name: key for key, name in reversed(old.items())}
    keys |= {key: by_name.get(name, f"{name} (after)") for key, name in new.items()}
    shared = [key for key in old if key in keys.values()]
    is_written = bool(old or new) and (writes_state(before) or writes_state(after))
    seen = shared if is_written else []
    calls = 2 if is_written and len(shared) < max(len(old), len(new)) else 1
    slots = [
        replace(slot, key=rekeyed(slot.key, keys))
        for slot in slots_of(after)
        if slot.key not in filled
    ]
    merged = {slot.key: slot for slot in (*slots, *slots_of(before)) if not slot.stored}
    return Interface(
        list(merged.values()),
        shared,
        Wiring({}, frozenset(key for key in old if key not in seen) | lone[0], calls),
        Wiring(
            {own: key for own, key in keys.items() if own != key},
            frozenset(key for key in new if keys[key] not in seen) | lone[1],
            calls,
            {f"result{result}": f"arg{argument}" for result, argument in held.items()},
        ),
    )


def rekeyed(key: str, keys: Mapping[str, str]) -> str:
    """A member of a tuple, `arg0_1`, goes with its tuple."""
    whole, mark, member = key.partition("_")
    return keys.get(key) or keys.get(whole, whole) + mark + member


def _arguments(before: Op, after: Op) -> tuple[list[int], list[int]]:
    """The numbers of the arguments that a caller gives, in pairs. A saved model binds the rest."""
    ours, theirs = (
        [a.index for a in function.body.arguments if f"arg{a.index}" not in bound]
        for function in (before, after)
        for bound in [global_tensors(function)]
    )
    added = range(len(before.body.arguments), len(after.body.arguments))
    outs = set(held_results(before, after).values()).intersection(added)
    return ours, _by_path(before, after, "arg_attrs", ours, [n for n in theirs if n not in outs])


def _results(before: Op, after: Op) -> list[int]:
    ours, theirs = (list(range(len(function_type(f).results))) for f in (before, after))
    return _by_path(before, after, "res_attrs", ours, theirs)


def _by_path(before: Op, after: Op, of: str, ours: list[int], theirs: list[int]) -> list[int]:
    """`theirs` in the order of `ours`, if a saved model gives them all the same names."""
    old, new = (
        {str(labels[i].get(INDEX_PATH)): i for i in numbers if i < len(labels)}
        for labels, numbers in ((labels_of(before, of), ours), (labels_of(after, of), theirs))
    )
    is_named = len(old) == len(ours) == len(theirs) and old.keys() == new.keys()
    return [new[path] for path in old] if is_named else theirs
