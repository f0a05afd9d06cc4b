"""`@native`: a Python function that stands for a C++ helper of a `.td` file."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from irstep.ir.core import Op
from irstep.ir.editor import Editor
from irstep.rewrites.rules.rule import note_declared

F = TypeVar("F", bound=Callable[..., object])


@dataclass
class Site:
    """Where a rule is being built. It is built once for a trial, so a helper changes the module
    only through `edits`, which are run when the rule fires."""

    root: Op
    edits: list[Callable[[Editor], object]] = field(default_factory=list)


@dataclass(frozen=True)
class Native:
    """`keywords` holds those of `template` and `site` that the function asks for."""

    name: str
    function: Callable[..., object]
    keywords: frozenset[str] = frozenset()

    def bound(self, template: str, site: Site | None) -> Callable[..., object]:
        if not self.keywords:
            return self.function
        offered = {"template": template, "site": site}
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

    def declare(function: F) -> F:
        keywords = frozenset(inspect.getfullargspec(function).kwonlyargs) & {"template", "site"}
        for name in names:
            note_declared(function, Native(name, function, keywords))
        return function

    return declare
