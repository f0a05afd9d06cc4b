"""The whole module at each dump: the last one printed, with the functions printed since."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property

from irstep.ir.core import Block
from irstep.ir.errors import Source
from irstep.ir.module import Module, module_op

from . import blobs
from .adoption import Adopter
from .dump import Dump
from .placing import Places
from .symbols import SymbolPath, enclosed, find, part_of


class States:
    """The dumps of one compilation, by number. `path` tells which op of the module one shows."""

    def __init__(self, dumps: Sequence[Dump]) -> None:
        self.dumps = dumps
        self.path = Places(dumps).path

    @cached_property
    def _opening(self) -> tuple[int | None, dict[SymbolPath, int]]:
        """The first whole dump, and the first dump of each function that comes before it."""
        whole, firsts = None, dict[SymbolPath, int]()
        readable = (index for index, dump in enumerate(self.dumps) if dump.is_readable)
        for index in readable:
            path = self.path(index)
            if not path:
                whole = index
                break
            if not any(path[:depth] in firsts for depth in range(1, len(path) + 1)):
                firsts[path] = index
        # A module goes in before the functions in it that were printed earlier.
        return whole, dict(sorted(firsts.items(), key=lambda entry: len(entry[0])))

    @property
    def doubled(self) -> list[str]:
        """The names that stand for several functions, where no dump shows their modules."""
        whole, firsts = self._opening
        guessed = (path for path, index in firsts.items() if self.dumps[index].within is None)
        names = (str(path[1]) for path in guessed if len(path) == 2 and path[0] == 0)
        return list(names) if whole is None else []

    def first(self) -> Module:
        whole, firsts = self._opening
        if whole is None and not firsts:
            return self.parse(0)
        return self._assemble(whole, firsts.values())

    def at(self, index: int) -> Module:
        """The state that dump `index` shows."""
        latest: dict[SymbolPath, int] = {}
        for number in range(index, -1, -1):
            if self.dumps[number].is_readable:
                if not self.path(number):
                    return self._assemble(number, reversed(latest.values()))
                latest.setdefault(self.path(number), number)
        whole, firsts = self._opening
        numbers = [latest.get(path, number) for path, number in firsts.items()]
        if any(len(path) > 1 for path in latest):
            numbers += reversed(latest.values())
        return self._assemble(whole, numbers)

    def previous(self, index: int) -> int | None:
        """The last dump before `index` that shows the same op, one around it or one within it."""
        path = self.path(index)
        for number in range(index - 1, -1, -1):
            other = self.path(number) if self.dumps[number].is_readable else ()
            if other[: len(path)] == path[: len(other)]:
                return number
        return None

    def repeats(self, index: int) -> bool:
        """Whether the text alone shows that dump `index` brings nothing new."""
        number = self.previous(index)
        if number is None:
            return True
        earlier = self.dumps[number]
        return earlier.is_readable and earlier.digest == self.dumps[index].digest

    def parse(self, index: int) -> Module:
        """A dump of one function names its blobs, and leaves them to the dumps of the module."""
        source = self.dumps[index].read()
        missing = blobs.named_in(source.text)
        missing -= blobs.held_in(source.text).keys() if missing else set()
        extra = []
        for number in (*range(index - 1, -1, -1), *range(index + 1, len(self.dumps))):
            if not missing:
                break
            other = self.dumps[number]
            if other.is_readable and (names := missing & other.blobs):
                held = blobs.held_in(other.read().text)
                extra += [blobs.metadata(name, held[name]) for name in sorted(names)]
                missing -= names
        if extra:
            origins = source.origins + source.origins[-1:]
            source = Source(source.name, f"{source.text}\n{' '.join(extra)}", origins)
        return self.dumps[index].parse(source)

    def _assemble(self, whole: int | None, parts: Iterable[int]) -> Module:
        numbers = list(parts)
        if whole is not None:
            module = self.parse(whole)
        elif len(self.path(numbers[0])) == 1 and not self.dumps[numbers[0]].is_module:
            module = self.parse(numbers.pop(0))
        else:
            module = Module(module_op(Block()))
        last = module.op.body.last if whole is None else None
        for index in numbers:
            parsed, path = self.parse(index), self.path(index)
            copy, home = Adopter(module, parsed).copy(part_of(parsed)), find(module, path)
            if home is not None and home.block is not None:
                home.block.insert(copy, home)
                home.block.remove(home)
            else:
                scope, copy = enclosed(module, path, copy)
                following = last.next if last else module.op.body.first
                scope.body.insert(copy, following if scope is module.op else None)
            last = copy if copy.block is module.op.body else last
        return module
