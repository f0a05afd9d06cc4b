"""The `$names` of one rule: which are bound, what they stand for, and what the rule lacks."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from irstep.ir.core import Op
from irstep.rewrites.rules.rule import Match

from .cpp.objects import item_of
from .cpp.translate import Fragment
from .language.scope import did_you_mean
from .language.values import Entry, SourcePlace, spell

Names = dict[str, object]
_INDEXED = re.compile(r"(.+)__(\d+)")
_ROOT = "op0"


def split_index(name: str) -> tuple[str, int | None]:
    """`res__1` as `res` and 1."""
    found = _INDEXED.fullmatch(name)
    return (found[1], int(found[2])) if found else (name, None)


def names_of(found: Match) -> Names:
    tables = found.bindings, found.groups, found.named_ops
    return {_ROOT: found.root} | {key.name: held for table in tables for key, held in table.items()}


def results_of(thing: object) -> object:
    """An op stands for its result, for the range of several, and for itself if it has none."""
    if isinstance(thing, Op) and thing.results:
        return thing.result if len(thing.results) == 1 else thing.results
    return thing


@dataclass
class Symbols:
    """`bound` gives the number of values under each name, if that is fixed."""

    bound: dict[str, int | None] = field(default_factory=dict)
    missing: dict[str, None] = field(default_factory=dict)

    def reader(self, entry: Entry) -> Callable[[Mapping[str, object]], object]:
        if entry.name is None:
            raise entry.place.error(f"expected a $name, found {spell(entry.value)}")
        name, index = (entry.name, None) if entry.name in self.bound else split_index(entry.name)
        if name not in self.bound:
            hint = did_you_mean(f"${name}", (f"${known}" for known in self.bound))
            raise entry.place.error(f"${name} is not bound by the source pattern{hint}")
        if index is None:
            return lambda names: results_of(names[name])
        if (count := self.bound[name]) is not None and index >= count:
            raise entry.place.error(f"${name} has {count} results, so there is no ${entry.name}")
        return lambda names: item_of(results_of(names[name]), index)

    def note(self, fragment: Fragment, given: int, place: SourcePlace) -> Fragment:
        """Record what `fragment`, which is called with `given` arguments, lacks."""
        if fragment.count > given:
            raise place.error(f"this uses ${fragment.count - 1}, but is given {given} arguments")
        if unknown := sorted(fragment.free - self.bound.keys() - {_ROOT}):
            fragment = fragment.lacking(*unknown)
        self.missing.update(dict.fromkeys(fragment.missing))
        return fragment
