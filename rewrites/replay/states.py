"""The whole module at each dump: the last one printed, with the functions printed since."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property

from ...ir.analysis.fingerprint import outline
from ...ir.core import Op
from ...ir.errors import IrstepError
from ...ir.module import Module
from .adoption import Adopter
from .dump import Dump


class States:
    """The dumps of one compilation, by number."""

    def __init__(self, dumps: Sequence[Dump]) -> None:
        self.dumps = dumps

    @cached_property
    def _root(self) -> str | None:
        """The name of the outermost module, which is None for most."""
        first = next((dump for dump in self.dumps if _is_readable(dump) and dump.is_module), None)
        if first is None or first.symbol is None:
            return None
        is_nested = any(_is_readable(d) and d.is_module and d.symbol is None for d in self.dumps)
        return None if is_nested else first.symbol

    def is_whole(self, dump: Dump) -> bool:
        return dump.is_module and dump.symbol in (None, self._root)

    @cached_property
    def _opening(self) -> tuple[Dump | None, list[Dump]]:
        """The first whole dump, and the first dump of each function that comes before it."""
        firsts: dict[str | None, Dump] = {}
        for dump in self.dumps:
            if self.is_whole(dump):
                return dump, list(firsts.values())
            firsts.setdefault(dump.symbol, dump)
        return None, list(firsts.values())

    def first(self) -> Module:
        return _assemble(*self._opening)

    def at(self, index: int) -> Module:
        """The state that dump `index` shows."""
        latest: dict[str | None, Dump] = {}
        for dump in filter(_is_readable, reversed(self.dumps[: index + 1])):
            if self.is_whole(dump):
                return _assemble(dump, reversed(latest.values()))
            latest.setdefault(dump.symbol, dump)
        whole, firsts = self._opening
        return _assemble(whole, [latest.get(dump.symbol, dump) for dump in firsts])

    def repeats(self, index: int) -> bool:
        """Whether the text alone shows that dump `index` brings nothing new."""
        dump = self.dumps[index]
        is_whole = self.is_whole(dump)
        for number in range(index - 1, -1, -1):
            earlier = self.dumps[number]
            if not _is_readable(earlier):
                return False
            if is_whole or earlier.is_module or earlier.symbol == dump.symbol:
                return earlier.digest == dump.digest
        return True


def find_home(module: Module, part: Op) -> Op | None:
    """The op of `module` that `part` is another state of."""
    scopes = [module.op]
    for scope in scopes:
        for op in scope.children():
            if op.name == part.name and _name(op) == _name(part):
                return op
            if op.name.endswith("module"):
                scopes.append(op)
    return None


def part_of(module: Module) -> Op:
    """The op that a dump of one symbol shows."""
    return module.op.body.first or module.op if module.implicit else module.op


def can_become(old: Op, new: Op) -> bool:
    return outline(old) == outline(new)


def _name(op: Op) -> str | None:
    """Its symbol; for an op kept as text, the first `@name` in that."""
    text = op.attr("opaque_text")
    if op.symbol is None and isinstance(text, str):
        return text.partition("@")[2].partition("(")[0].partition(" ")[0]
    return op.symbol


def _is_readable(dump: Dump) -> bool:
    try:
        return bool(dump.digest)
    except IrstepError:
        return False


def _assemble(whole: Dump | None, parts: Iterable[Dump]) -> Module:
    remaining = iter(parts)
    module = (whole or next(remaining)).parse()
    last = module.op.body.last if whole is None else None
    for dump in remaining:
        parsed = dump.parse()
        part = part_of(parsed)
        copy, home = Adopter(module, parsed).copy(part), find_home(module, part)
        if home is not None and home.block is not None:
            home.block.insert(copy, home)
            home.block.remove(home)
        else:
            module.op.body.insert(copy, last.next if last else module.op.body.first)
        last = copy if copy.block is module.op.body else last
    return module
