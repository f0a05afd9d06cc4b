"""Finds an op's traits: in its ODS definition, or else in the table that irstep brings."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from importlib.resources import files

from irstep.ir.errors import InputError
from irstep.rewrites.rules.declared import Declared, TraitsOf

from .language.scope import Program, passing_over_undefined
from .language.values import Record, spell

_BY_NAME = {trait.value: trait for trait in Declared}


@cache
def listed_traits() -> Mapping[str, frozenset[Declared]]:
    found = defaultdict(set)
    for line in files(__package__).joinpath("traits.txt").read_text("utf-8").splitlines():
        if not line.startswith("#"):
            trait, dialect, *names = line.split()
            for name in names:
                found[f"{dialect}.{name}"].add(Declared(trait))
    return {name: frozenset(traits) for name, traits in found.items()}


def op_name(op: Record) -> str:
    return f"{op.record('opDialect').text('name')}.{op.text('opName')}".lstrip(".")


def traits_in(program: Program) -> TraitsOf:
    """A record is named for its op as a rule, so few are worked out to find one."""
    ops = [record for record in program.records.values() if record.is_a("Op")]

    @cache
    def traits(name: str) -> frozenset[Declared] | None:
        word = name.partition(".")[2].replace("_", "").lower()
        likely = [op for op in ops if word in op.name.replace("_", "").lower()]
        for op in (*likely, *ops):
            with suppress(InputError):
                if op_name(op) == name:
                    return declared_traits(op)
        return listed_traits().get(name)

    return traits


def declared_traits(op: Record) -> frozenset[Declared]:
    marks = list(trait_records(op))
    found = {_BY_NAME[mark.name] for mark in marks if mark.name in _BY_NAME}
    if any(_has_own_effects(mark) for mark in marks):
        # Only its C++ knows what it does.
        found -= set() if Declared.ON_BUFFERS in found else {Declared.INNER_EFFECTS}
    elif Declared.NO_EFFECT not in found:
        with suppress(InputError):
            found |= {Declared.ONLY_READS} if _only_reads(op, marks) else set()
    return frozenset(found)


def _has_own_effects(mark: Record) -> bool:
    if mark.template and mark.is_a("DeclareOpInterfaceMethods"):
        with suppress(InputError):
            return spell(mark.template[1][0].get()) == "MemoryEffectsOpInterface"
    return mark.name == "MemoryEffectsOpInterface"


def _only_reads(op: Record, marks: Sequence[Record]) -> bool:
    """Whether it states its effects, and they are none that outlast its results."""
    lists = [mark.items("effects") for mark in marks if mark.is_a("MemoryEffects")]
    for side in ("arguments", "results"):
        for entry in op.dag(side).arguments:
            if isinstance(entry.value, Record) and entry.value.is_a("OpVariable"):
                lists += filter(None, [entry.value.items("decorators")])
    effects = (effect for each in lists for effect in each if isinstance(effect, Record))
    return bool(lists) and all(e.is_a("MemRead") or e.is_a("MemAlloc") for e in effects)


def trait_records(holder: Record) -> Iterator[Record]:
    """The prelude has every trait that a rewrite depends on, so one that it lacks is left out."""
    with passing_over_undefined():
        traits = holder.items("traits")
    for trait in traits:
        if isinstance(trait, Record):
            yield from trait_records(trait) if trait.is_a("TraitList") else [trait]
