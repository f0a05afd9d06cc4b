"""Works out which op each dump shows. A log prints a function without the modules around it, and
a name need be unique only within its module."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations, takewhile

from irstep.ir.core import Op
from irstep.ir.diff.fingerprint import outline
from irstep.ir.errors import IrstepError
from irstep.ir.location import FilePosition
from irstep.ir.traits import Trait

from .dump import Banner, Dump, Moment
from .symbols import SymbolPath, part_of, symbols_in

_UNLIKE = 0.6
"""Above this share of changed ops, likeness tells nothing."""


class Places:
    """The path of each dump of one compilation, found when it is asked for."""

    def __init__(self, dumps: Sequence[Dump]) -> None:
        self._dumps = dumps
        self._paths: dict[int, SymbolPath] = {}

    def path(self, index: int) -> SymbolPath:
        """Empty for a dump of the whole module. Raises IrstepError if the file cannot be read."""
        if self._is_whole(self._dumps[index]):
            return ()
        if index not in self._paths:
            self._place_around(index)
        return self._paths[index]

    def _is_whole(self, dump: Dump) -> bool:
        if not dump.is_module:
            return False
        if dump.within is not None:
            return not dump.within
        if dump.symbol is None:
            return dump.is_top is not False or None not in self._within_tops
        return dump.is_top or dump.symbol == self._root

    @cached_property
    def _modules(self) -> list[Dump]:
        return [dump for dump in self._dumps if dump.is_readable and dump.is_module]

    @cached_property
    def _within_tops(self) -> set[str | None]:
        return {name for dump in self._modules if dump.is_top for name in dump.modules}

    @cached_property
    def _root(self) -> str | None:
        """The name of the outermost module, if it has one and is printed."""
        inner = {name for dump in self._modules for name in dump.modules if name is not None}
        outer = {dump.symbol for dump in self._modules} - inner
        return outer.pop() if len(outer) == 1 else None

    def _place_around(self, index: int) -> None:
        """Place all dumps between two of the whole module."""
        dumps = self._dumps

        def is_part(number: int) -> bool:
            return not dumps[number].is_readable or not self._is_whole(dumps[number])

        start = min(takewhile(is_part, range(index, -1, -1)))
        end = max(takewhile(is_part, range(index, len(dumps)))) + 1
        whole = dumps[start - 1] if start else dumps[end] if end < len(dumps) else None
        numbers = [number for number in range(start, end) if dumps[number].is_readable]
        run = _DumpPlacer([dumps[number] for number in numbers], whole, is_after_whole=start > 0)
        self._paths.update((number, run.place(dumps[number])) for number in numbers)


@dataclass(eq=False)
class _Candidate:
    """An op that dumps may show. `is_exact` says that nothing has changed it since `state`."""

    path: SymbolPath
    is_module: bool
    state: Op | Dump
    is_exact: bool = False
    banners: list[Banner] = field(default_factory=list)

    @property
    def op(self) -> Op | None:
        if isinstance(self.state, Dump) and (shown := _shown(self.state)):
            self.state = shown
        return self.state if isinstance(self.state, Op) else None


class _DumpPlacer:
    """Places the dumps between two of the whole module, in their order."""

    def __init__(self, dumps: Sequence[Dump], whole: Dump | None, is_after_whole: bool) -> None:
        self._named: dict[str | None, list[_Candidate]] = defaultdict(list)
        self._candidates: dict[SymbolPath, _Candidate] = {}
        self._holders: set[SymbolPath] = set()
        self._has_whole = whole is not None
        self._has_both = len({dump.banner.moment for dump in dumps}) > 1
        self._counts = Counter((dump.symbol, dump.banner) for dump in dumps)
        self._firsts = {dump.symbol: dump.banner for dump in reversed(dumps)}
        self._digests: dict[SymbolPath, bytes] = {}
        if whole is not None and whole.modules:
            self._learn(whole, (), is_after_whole)

    def place(self, dump: Dump) -> SymbolPath:
        named = (c for c in self._named[dump.symbol] if c.is_module == dump.is_module)
        fitting = [c for c in named if dump.within is None or _is_at(c.path, dump.within)]
        if not fitting or (dump.within is None and self._is_another(dump, fitting)):
            fitting = [self._candidate(self._new_path(dump), dump)]
        chosen = fitting[0] if len(fitting) == 1 else self._choose(dump, fitting)
        path = chosen.path
        chosen.state, chosen.is_exact, self._digests[path] = dump, self._has_both, dump.digest
        chosen.banners.append(dump.banner)
        for depth in range(1, len(path)):
            if around := self._candidates.get(path[:depth]):
                around.is_exact = False
        if dump.is_module or dump.modules or path in self._holders:
            self._learn(dump, path, self._has_both)
        return path

    def _candidate(self, path: SymbolPath, state: Op | Dump) -> _Candidate:
        if path not in self._candidates:
            is_module = (
                state.is_module if isinstance(state, Dump) else state.name in Trait.MODULE.ops
            )
            made = self._candidates[path] = _Candidate(path, is_module, state)
            self._named[path[-1] if isinstance(path[-1], str) else None].append(made)
        return self._candidates[path]

    def _learn(self, dump: Dump, path: SymbolPath, is_exact: bool) -> None:
        """Take note of the symbols within the op that `dump` shows."""
        top = _shown(dump, is_whole=not path)
        for own, op in symbols_in(top, path) if top else ():
            candidate = self._candidate(own, op)
            candidate.state, candidate.is_exact = op, is_exact
            self._holders.add(own[:-1])

    def _new_path(self, dump: Dump) -> SymbolPath:
        if dump.within is not None:
            return tuple(name or 0 for name in (*dump.within[:-1], dump.symbol))
        count = len(self._named[dump.symbol])
        if dump.symbol is None:
            return (count,)
        return (count - 1, dump.symbol) if count else (dump.symbol,)

    def _is_another(self, dump: Dump, known: Sequence[_Candidate]) -> bool:
        """With no module to go by, a function is a new one if the pipeline starts again on it, at
        another place in the source or from a state that the others were not left in."""
        if self._has_whole or any(c.banners[:1] != [dump.banner] for c in known):
            return False
        if any(self._digests[candidate.path] == dump.digest for candidate in known):
            return False
        if position := _position(_shown(dump)):
            return all(_position(candidate.op) != position for candidate in known)
        return self._has_both and dump.banner.moment is Moment.BEFORE

    def _choose(self, dump: Dump, candidates: Sequence[_Candidate]) -> _Candidate:
        """By place in the source, by whose turn it is, by likeness, and lastly by order."""
        shown, banner = _shown(dump), dump.banner
        position = _position(shown)
        runs = _runs_by_depth(self._counts[dump.symbol, banner], candidates)
        waiting = (c for c in candidates if not c.banners and runs.get(len(c.path)) != 0)
        next_in_line = next(waiting, None)

        def misfit(candidate: _Candidate) -> tuple[bool, bool, bool, float, bool]:
            op, banners = candidate.op, candidate.banners
            is_elsewhere = position is not None and _position(op) not in (None, position)
            distance = _distance(op, shown) if op and shown else 1
            if banner.moment is Moment.BEFORE:
                is_impossible = candidate.is_exact and distance > 0
            else:
                start = Banner(Moment.BEFORE, banner.name)
                is_impossible = self._has_both and start not in banners[-1:]
            if candidate is next_in_line:
                # Without threads the order is that of the text, so only a clear likeness beats it.
                distance /= 2
            due = runs.get(len(candidate.path))
            if banners:
                is_out_of_turn = due is not None and banners.count(banner) >= max(due, 1)
            else:
                is_out_of_turn = bool(runs) and banner != self._firsts[dump.symbol]
            return is_elsewhere, is_impossible, is_out_of_turn, min(distance, _UNLIKE), due == 0

        return min(candidates, key=misfit)


def _runs_by_depth(count: int, candidates: Sequence[_Candidate]) -> dict[int, int]:
    """How often a pass with `count` dumps ran on each candidate, since a pipeline runs on all the
    ops at one depth. Empty if the numbers do not add up."""
    sizes = Counter(len(candidate.path) for candidate in candidates)
    each, rest = divmod(count, len(candidates))
    for number in range(len(sizes)):
        for depths in combinations(sizes, number):
            if sum(sizes[depth] for depth in depths) == rest:
                return {depth: each + (depth in depths) for depth in sizes}
    return {}


def _is_at(path: SymbolPath, names: Sequence[str | None]) -> bool:
    """Whether the folders `names` are those of `path`. Each may keep a word of its op's name."""
    return len(path) == len(names) and all(
        f"_{name}".endswith(f"_{own}") if isinstance(own, str) else name is None
        for own, name in zip(path[:-1], names, strict=False)
    )


def _shown(dump: Dump, is_whole: bool = False) -> Op | None:
    try:
        module = dump.parse()
    except IrstepError:
        return None
    return module.op if is_whole else part_of(module)


def _position(op: Op | None) -> FilePosition | None:
    return op.location.position if op and op.location else None


def _distance(old: Op, new: Op) -> float:
    """The share of ops that differ."""
    # Imported late: few logs have two functions of one name.
    from irstep.ir.diff.structure import diff_ops

    if outline(old) != outline(new):
        return 1
    diff = diff_ops(old, new)
    differing = len(diff.removed) + len(diff.added) + len(diff.changed)
    return differing / sum(1 for op in (old, new) for _ in op.walk())
