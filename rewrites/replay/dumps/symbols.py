"""Finds a function by its path: the names of the modules around it, then its own."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count
from typing import TypeAlias

from irstep.ir.core import Block, Op
from irstep.ir.module import Module, module_op
from irstep.ir.traits import Trait

from .dump import MENTION, plain_name

SymbolPath: TypeAlias = tuple[str | int, ...]
"""A module without a name has its number among such modules. The outermost module is left out."""


def name_of(op: Op) -> str | None:
    """Its symbol; for an op kept as text, the first `@name` in that."""
    text = op.attr("opaque_text")
    if op.symbol is None and isinstance(text, str) and (found := MENTION.search(text)):
        return plain_name(found.group(1))
    return op.symbol


def symbols_in(top: Op, path: SymbolPath = ()) -> Iterator[tuple[SymbolPath, Op]]:
    """The symbols and modules within `top`, which is at `path`, in the order of the text."""
    unnamed = count()
    for op in top.children():
        name = name_of(op)
        if name is not None or op.role in Trait.MODULE.ops:
            own = (*path, next(unnamed) if name is None else name)
            yield own, op
            if not op.name.endswith("func"):
                yield from symbols_in(op, own)


def find(module: Module, path: SymbolPath) -> Op | None:
    if not path:
        return module.op
    return next((op for own, op in symbols_in(module.op) if own == path), None)


def enclosed(module: Module, path: SymbolPath, op: Op) -> tuple[Op, Op]:
    """The op of `module` into which something must go for `op` to be at `path`, and that
    something: `op`, within the modules that are missing."""
    while (scope := find(module, path[:-1])) is None:
        path, block = path[:-1], Block()
        block.append(op)
        op = module_op(block, path[-1] if isinstance(path[-1], str) else None)
    return scope, op


def part_of(module: Module) -> Op:
    """The op that a dump of one symbol shows."""
    return module.op.body.first or module.op if module.implicit else module.op
