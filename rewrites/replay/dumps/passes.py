"""Tells which pass led to each dump, and which passes it ran within."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass

from irstep.ir.errors import IrstepError

from .dump import Dump, Moment
from .states import States


@dataclass(frozen=True)
class Pass:
    """What led to a dump. `path` holds the names of the passes, the outermost first.

    A pass changes only the functions that it `ran_on`. Where `other` is set, it names the pass
    to which a change elsewhere is owed.
    """

    path: tuple[str, ...]
    failed: bool = False
    ran_on: frozenset[str | None] = frozenset()
    other: str | None = None

    def name_at(self, symbols: Set[str | None]) -> str:
        """The pass that made a change within these symbols."""
        return self.other if self.other and self.ran_on.isdisjoint(symbols) else self.name

    @property
    def name(self) -> str:
        return self.path[-1]

    @property
    def title(self) -> str:
        return " › ".join(self.path) + (" (failed)" if self.failed else "")


def passes_of(states: States) -> list[Pass]:
    """For each dump, the pass to which a change since the one before it is owed."""
    dumps = states.dumps
    moments = {dump.banner.moment for dump in dumps}
    around = _nesting(dumps) if Moment.BEFORE in moments else _within_inliner(dumps)
    passes = []
    for index, dump in enumerate(dumps):
        banner = dump.banner
        if banner.moment is Moment.AFTER and not banner.is_adaptor:
            path = (*around[index], banner.name)
        elif around[index]:
            path = around[index]
        elif Moment.AFTER not in moments and (last := _last_started(states, index)):
            passes.append(last)
            continue
        else:
            path = (f"(not dumped, up to {_next_name(dumps, index)})",)
        passes.append(Pass(path, banner.failed and not banner.is_adaptor))
    return passes


def _next_name(dumps: Sequence[Dump], index: int) -> str:
    banners = (dumps[later].banner for later in range(index, len(dumps)))
    return next((banner.name for banner in banners if not banner.is_adaptor), "the end")


def _last_started(states: States, index: int) -> Pass | None:
    """With only `Before` dumps, a pass's work shows in the next dump of what it ran on. So does
    that of a pass on the module, which may be running still."""
    dumps = states.dumps
    last = states.previous(index) if dumps[index].is_readable else index - 1
    if last is None or last < 0 or dumps[last].banner.moment is not Moment.BEFORE:
        return None
    name, function = dumps[last].banner.name, _function(dumps[last])
    if function is None or not dumps[index].is_readable:
        return Pass((name,))
    outer = next((n for n in range(last, -1, -1) if _function(dumps[n]) is None), None)
    if outer is None or dumps[outer].banner.moment is not Moment.BEFORE:
        return Pass((name,))
    holder = dumps[outer].banner.name
    is_alike = states.path(last) == states.path(index)
    # Between two dumps of one op only one pass starts. A module shows the work on each function.
    latest = {_function(d): d for d in dumps[last if is_alike else outer + 1 : last + 1]}
    if _is_inliner(dumps[outer]):
        kept = dumps[index].mentions if is_alike else Counter[str]()
        if any(dump.mentions - kept for dump in latest.values()):
            name = f"{holder} or {name}"
    elif is_alike:
        holder = f"{holder} or {name}"
    return Pass((name,), ran_on=frozenset(latest), other=holder)


def _is_inliner(dump: Dump) -> bool:
    return "Inliner" in dump.banner.name


def _nesting(dumps: Sequence[Dump]) -> list[tuple[str, ...]]:
    """A pass holds those between its two dumps. One with no `After` dump changed nothing."""
    around: list[tuple[str, ...]] = [()] * len(dumps)
    started: list[int] = []
    for index, dump in enumerate(dumps):
        if dump.banner.moment is Moment.BEFORE:
            started.append(index)
        elif dump.banner.moment is Moment.BETWEEN:
            started.clear()
        elif any(dumps[start].banner.name == dump.banner.name for start in started):
            while dumps[start := started.pop()].banner.name != dump.banner.name:
                pass
            if not dump.banner.is_adaptor:
                for inner in range(start + 1, index):
                    around[inner] = (dump.banner.name, *around[inner])
    return around


def _within_inliner(dumps: Sequence[Dump]) -> list[tuple[str, ...]]:
    """`After` dumps do not show where a pass began, but the inliner is known by its work: it
    canonicalizes every function, just before its own dump."""
    around: list[tuple[str, ...]] = [()] * len(dumps)
    for end, dump in enumerate(dumps):
        if not _is_inliner(dump):
            continue
        start = end
        while start and _canonicalizes_a_function(dumps[start - 1]):
            start -= 1
        run = [_function(inner) for inner in dumps[start:end]]
        count = len(set(run))
        # The run may open with the end of a pipeline that came before the inliner.
        if len(set(run[:count])) == count == len(set(run[count:])):
            start += count
        elif run and start and _function(dumps[start - 1]) == run[0]:
            start += 1
        if count > 1 and len({_function(inner) for inner in dumps[start:end]}) == count:
            around[start:end] = [(dump.banner.name,)] * (end - start)
    return around


def _canonicalizes_a_function(dump: Dump) -> bool:
    return dump.banner.name.startswith("Canonicalizer") and _function(dump) is not None


def _function(dump: Dump) -> str | None:
    """The function that a dump's pass ran on; None for a module, or where that is not told."""
    try:
        return dump.banner.anchor or (None if dump.is_module else dump.symbol)
    except IrstepError:
        return None
