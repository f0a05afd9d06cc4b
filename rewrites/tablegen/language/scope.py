"""What names mean: the classes and records of a program, and the variables around a statement."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from irstep.ir.errors import Source

from .syntax import Node
from .values import Lazy, Record, SourcePlace

PASSES_OVER = ContextVar("passes_over", default=False)


@contextmanager
def passing_over_undefined() -> Iterator[None]:
    """Within it, a list leaves out the items that cannot be worked out."""
    token = PASSES_OVER.set(True)
    try:
        yield
    finally:
        PASSES_OVER.reset(token)


@dataclass(frozen=True)
class Template:
    """A class or a multiclass. `ancestors` holds its own name too."""

    name: str
    parameters: Sequence[Node]
    parents: Sequence[Node]
    body: Sequence[Node]
    scope: Scope
    ancestors: frozenset[str]
    settings: tuple[tuple[Node, Scope], ...] = ()


@dataclass
class Program:
    """What a program lacks is looked up in `prelude`, and last of all asked of `supply`.
    `supplied` names what that has, for suggestions."""

    prelude: Program | None = None
    supply: Callable[[str], Record | None] = lambda name: None
    supplied: Iterable[str] = ()
    classes: dict[str, Template] = field(default_factory=dict)
    multiclasses: dict[str, Template] = field(default_factory=dict)
    records: dict[str, Record] = field(default_factory=dict)
    variables: dict[str, Lazy] = field(default_factory=dict)
    texts: dict[str, str] = field(default_factory=dict)
    """Each file that was read, by its full path."""

    def template(self, name: str) -> Template | None:
        return self.classes.get(name) or (self.prelude.template(name) if self.prelude else None)

    def record(self, name: str) -> Record | None:
        found = self.records.get(name) or (self.prelude.record(name) if self.prelude else None)
        return found or self.supply(name)

    def names(self) -> list[str]:
        inherited = self.prelude.names() if self.prelude else []
        return [*self.classes, *self.records, *self.variables, *self.supplied, *inherited]


@dataclass(frozen=True, slots=True)
class Scope:
    """With a `record`, its fields are names too. Those of an `heir`, which is taking on a class,
    are names where nothing else is."""

    program: Program
    source: Source
    variables: dict[str, Lazy]
    parent: Scope | None = None
    record: Record | None = None
    heir: Record | None = None

    def inner(self, variables: dict[str, Lazy], record: Record | None = None) -> Scope:
        return Scope(self.program, self.source, variables, self, record, self.heir)

    def place(self, node: Node) -> SourcePlace:
        return SourcePlace(self.source, node[1], max(1, len(node[2])))

    def local(self, name: str) -> Lazy | None:
        scope: Scope | None = self
        while scope is not None:
            if name in scope.variables:
                return scope.variables[name]
            if scope.record is not None and name in scope.record.fields:
                return scope.record.fields[name]
            scope = scope.parent
        return None


def did_you_mean(name: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(name, list(known), n=1, cutoff=0.75)
    return f" (did you mean {close[0]}?)" if close else ""
