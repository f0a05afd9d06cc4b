"""`@native`: a Python function that stands for a C++ helper of a `.td` file."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from irstep.ir.core import Op
from irstep.ir.editor import Editor
from irstep.rewrites.rules.declared import TraitsOf
from irstep.rewrites.rules.rule import note_declared

F = TypeVar("F", bound=Callable[..., object])
_OFFERED = ("template", "site", "traits")


def spellings(name: str) -> list[str]:
    """`a::b::f`, `b::f` and `f`."""
    parts = name.split("::")
    return ["::".join(parts[start:]) for start in range(len(parts))]


def is_within(scope: str, namespace: str) -> bool:
    """Whether C++ that writes `scope` before a name can mean one of `namespace`."""
    return not scope or scope in spellings(namespace.removeprefix("::"))


@dataclass(frozen=True)
class Home:
    """The C++ namespaces of a helper, between spaces, and a pattern for the paths of the `.td`
    files that see it. With no `files` it is of a library; else irstep's is a stand-in."""

    namespaces: str
    files: str = ""

    def holds(self, scope: str) -> bool:
        return any(is_within(scope, namespace) for namespace in self.namespaces.split())

    def native(self, *names: str) -> Callable[[F], F]:
        return _declaring(names, self)


@dataclass
class Site:
    """Where a rule is being built. It is built once for a trial, so a helper changes the module
    only through `edits`, which are run when the rule fires."""

    root: Op
    edits: list[Callable[[Editor], object]] = field(default_factory=list)


@dataclass(frozen=True)
class Native:
    """`keywords` holds those of `_OFFERED` that the function asks for. One of irstep's own has a
    `home`."""

    name: str
    function: Callable[..., object]
    keywords: frozenset[str] = frozenset()
    home: Home | None = None

    def bound(
        self, template: str, site: Site | None, traits: TraitsOf | None = None
    ) -> Callable[..., object]:
        if not self.keywords:
            return self.function
        offered = dict(zip(_OFFERED, (template, site, traits), strict=True))
        return partial(self.function, **{key: offered[key] for key in self.keywords})


def native(*names: str) -> Callable[[F], F]:
    """Declare the decorated function as the C++ functions `names`, or as the whole of the
    `Constraint` or `NativeCodeCall` with one of these names.

    It gets values, ops, types and attributes as the IR's own objects, ranges as tuples, and no
    builder, context or location. Keyword-only parameters `template` and `site` get the text
    between `<>` and the `Site`.
    """
    if not names or not all(isinstance(name, str) for name in names):
        raise TypeError('give the helper\'s name in the .td file: @native("IsSmall")')
    return _declaring(names, None)


def _declaring(names: Sequence[str], home: Home | None) -> Callable[[F], F]:
    def declare(function: F) -> F:
        keywords = frozenset(inspect.getfullargspec(function).kwonlyargs).intersection(_OFFERED)
        for name in names:
            note_declared(function, Native(name, function, keywords, home))
        return function

    return declare
