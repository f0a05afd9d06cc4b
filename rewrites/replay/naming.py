"""Keeps names apart: two regions may use one name, which a move can bring into one scope."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from irstep.ir.core import Op, Region, Value, defined_values
from irstep.ir.dialects import has
from irstep.ir.editor import Editor
from irstep.ir.traits import Trait

from .pieces import ancestors


class Namesakes:
    """The values of each function that share a name. It serves for one pass."""

    def __init__(self) -> None:
        self._tables: dict[Op, dict[str, dict[Value, None]]] = {}

    def part(self, editor: Editor, placed: Iterable[Op]) -> list[Op]:
        """Rename where the values of `placed` meet others. Give the ops for which that cannot be
        done, since both names stand in the text of ops that are kept as text."""
        fresh: set[Value] = set()
        groups: dict[tuple[Op, str], dict[Value, None]] = {}
        for op in placed:
            scope = op.function or editor.module.op
            if scope not in self._tables:
                self._tables[scope] = defaultdict(dict)
                self._enter(scope, scope)
            for value in self._enter(scope, op):
                fresh.add(value)
                groups[scope, _stem(value)] = self._tables[scope][_stem(value)]
        stuck = []
        for (_, stem), values in groups.items():
            for pair in _meetings(values, editor.module.op) if len(values) > 1 else ():
                if any(_stem(value) != stem for value in pair):
                    continue
                value = min(pair, key=lambda v: (_is_spelled_out(v), v not in fresh))
                if _is_spelled_out(value):
                    stuck.append(_owner(value))
                else:
                    editor.rename(_owner(value), value.op.results if value.op else [value])
        return stuck

    def _enter(self, scope: Op, op: Op) -> list[Value]:
        # `%3#1` is defined with `%3#0`.
        values = [v for v in defined_values(op) if v.name.partition("#")[2] in ("", "0")]
        for value in values:
            self._tables[scope][_stem(value)][value] = None
        return values


def _meetings(values: Iterable[Value], top: Op) -> Iterator[tuple[Value, Value]]:
    """Each value with those that are in sight where it is defined."""
    homes: dict[Region | None, list[Value]] = defaultdict(list)
    for value in values:
        if value.block and value.block.region and _owner(value).top is top:
            homes[value.block.region].append(value)
    for region, found in list(homes.items()):
        assert region is not None and region.op is not None
        for index, value in enumerate(found):
            yield from ((value, other) for other in found[:index])
            for op in (region.op, *ancestors(region.op)):
                if has(op, Trait.ISOLATED) or op.block is None:
                    break
                for other in homes.get(op.block.region, ()):
                    if other.op is None or other.block is not op.block or other.op.is_before(op):
                        yield value, other


def _stem(value: Value) -> str:
    return value.name.partition("#")[0]


def _owner(value: Value) -> Op:
    owner = value.owner if isinstance(value.owner, Op) else value.owner.parent
    assert owner is not None
    return owner


def _is_spelled_out(value: Value) -> bool:
    """Whether `value` is an argument whose name stands in an op that is kept as text."""
    name = re.escape(value.name.removesuffix(".ctl"))
    text = str(_owner(value).attr("opaque_text", ""))
    return value.op is None and re.search(rf"{name}(?![\w$-])", text) is not None
