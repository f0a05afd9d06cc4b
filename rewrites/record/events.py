"""Reads the events of one compilation: its terms, its changes and the attempts between them."""

from __future__ import annotations

import enum
import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from irstep.ir.traits import Trait
from irstep.rewrites.saved import fields as f

from .inside import spool

ArgumentRow = tuple[int, ...]
"""Its number, its type and its location."""


class BlockRow(NamedTuple):
    number: int
    arguments: tuple[ArgumentRow, ...]


class Row(NamedTuple):
    """An op. Its results have the numbers after its own. All after `operands` but for blocks are
    the numbers of terms."""

    number: int
    block: int
    previous: int
    name: int
    operands: tuple[int, ...]
    types: tuple[int, ...]
    properties: int | None
    attributes: int
    location: int
    successors: tuple[int, ...]
    regions: tuple[tuple[BlockRow, ...], ...]

    @property
    def blocks(self) -> list[BlockRow]:
        return [block for region in self.regions for block in region]


class Maker(enum.Enum):
    START = spool.START
    OUTSIDE = spool.OUTSIDE
    PASS = spool.PASS
    PATTERN = spool.PATTERN
    FOLD = spool.FOLD
    DEAD = spool.DEAD
    FOLDS = spool.FOLDS
    FAILED_PATTERN = "failed pattern"
    END = "end"
    """No change: it names what was running when the compiler failed or stopped."""


class Result(enum.Enum):
    APPLIED = "applied"
    FAILED = "failed"
    DISABLED = "disabled"
    TAKEN_BACK = "taken back"
    UNFINISHED = "unfinished"


@dataclass(frozen=True, eq=False)
class PassRun:
    """One run of a pass, on one op. `path` has the passes that it ran within, then its own."""

    path: tuple[str, ...]

    @property
    def title(self) -> str:
        """The name of its stage."""
        return " › ".join(self.path)


@dataclass
class Change:
    """Each delta is the JSON of some rows, and of the ops that are gone. It is read when due."""

    maker: Maker
    within: PassRun
    deltas: list[tuple[object, object]]
    pattern: str = ""
    root: int = 0
    remark: str = ""


@dataclass(slots=True)
class Trial:
    """One of the compiler's attempts. `after` changes came before it."""

    pattern: str
    root: int
    within: PassRun
    after: int
    result: Result = Result.UNFINISHED
    reasons: tuple[str, ...] = ()


_NO_PASS = "(between passes)"
_ADAPTOR = "OpToOpPassAdaptor"


@dataclass
class History:
    """`failed` names the pass at which each pipeline that failed did so."""

    compiler: str = ""
    terms: list[list[object]] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    trials: list[Trial] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)
    cut_off: str | None = None
    passes: int = 0


def read_history(data: bytes) -> History:
    lines = data.replace(b"\n", b",")
    return _Reader().read(map(f.items, f.items(json.loads(b"[%s]" % lines[:-1]))))


def read_row(data: object) -> Row:
    number, block, previous, name, operands, types, properties, *rest = f.items(data, 11)
    attributes, location, successors, regions = rest
    return Row(
        f.count(number),
        f.count(block),
        f.count(previous),
        f.count(name),
        f.each(f.integer, operands),
        f.each(f.count, types),
        f.optional(f.count, properties),
        f.count(attributes),
        f.count(location),
        f.each(f.count, successors),
        tuple(f.each(_read_block, region) for region in f.items(regions)),
    )


def _read_block(data: object) -> BlockRow:
    number, arguments = f.items(data, 2)
    rows = tuple(f.each(f.count, f.items(row, 3)) for row in f.items(arguments))
    return BlockRow(f.count(number), rows)


class _Reader:
    def __init__(self) -> None:
        self._history = History()
        self._passes = [PassRun((_NO_PASS,))]
        self._last = self._passes[0]
        self._open: list[int] = []
        self._is_done = True
        self._newest = 0
        self._words: dict[object, str] = {}

    def read(self, events: Iterable[list[object]]) -> History:
        history = self._history
        for kind, *rest in events:
            if kind == "try" or kind == "skip":
                self._begin_trial(rest, kind == "skip")
            elif kind == "no" or kind == "yes":
                self._end_trial(rest, kind == "yes")
            elif kind in ("text", "entries", "weights"):
                history.terms.append([kind, *rest])
            elif kind == "change":
                self._change(rest)
            elif kind == "pass":
                self._begin_pass(self._text(rest[0]))
            elif kind == "end":
                self._passes.pop()
            elif kind == "done":
                self._end_pipeline(rest[0] is True)
            elif kind == "lost":
                self._stop("the recorder stopped")
                break
            elif kind == "compiler":
                history.compiler = f.words(rest[0])
        else:
            if not self._is_done:
                self._stop("the compiler stopped")
        return history

    def _text(self, number: object) -> str:
        if number not in self._words:
            self._words[number] = f.words(self._history.terms[f.count(number)][1])
        return self._words[number]

    def _begin_pass(self, name: str) -> None:
        around = tuple(each for each in self._passes[-1].path if each != _NO_PASS)
        self._passes.append(PassRun(around or (_NO_PASS,)))
        self._is_done = False
        if not name.startswith(_ADAPTOR):
            self._last = self._passes[-1] = PassRun((*around, name))
            self._history.passes += 1

    def _begin_trial(self, fields: list[object], is_disabled: bool) -> None:
        history, (name, root) = self._history, fields
        trial = Trial(self._text(name), f.count(root), self._passes[-1], len(history.changes))
        if is_disabled:
            trial.result = Result.DISABLED
        else:
            self._open.append(len(history.trials))
        history.trials.append(trial)

    def _end_trial(self, reasons: list[object], applied: bool) -> None:
        history, index = self._history, self._open.pop()
        trial = history.trials[index]
        trial.result = Result.APPLIED if applied else Result.FAILED
        trial.reasons = tuple(map(self._text, reasons))
        if not applied and len(history.changes) > trial.after:
            # A conversion takes back a pattern whose new ops it cannot make legal.
            deltas = [d for change in history.changes[trial.after :] for d in change.deltas]
            left = Change(Maker.FAILED_PATTERN, trial.within, deltas, trial.pattern, trial.root)
            history.changes[trial.after :] = [left]
            for inner in history.trials[index + 1 :]:
                inner.after = trial.after
                if inner.result is Result.APPLIED:
                    inner.result = Result.TAKEN_BACK

    def _change(self, fields: list[object]) -> None:
        history, (kind, root, rows, gone) = self._history, fields
        change = Change(Maker(kind), self._passes[-1], [(rows, gone)], root=f.count(root))
        last = history.changes[-1] if history.changes else None
        if change.maker is Maker.START:
            self._is_done = False
        if change.maker is Maker.PATTERN:
            trial = history.trials[self._open[-1]]
            change.pattern, change.root = trial.pattern, trial.root
        if change.maker is Maker.OUTSIDE and self._brings_variables(rows):
            deltas = [delta for each in (*history.changes, change) for delta in each.deltas]
            history.changes, history.trials = [Change(Maker.START, change.within, deltas)], []
        elif last and last.maker is change.maker is Maker.DEAD and last.within is change.within:
            last.deltas += change.deltas
        else:
            history.changes.append(change)
        self._newest = max([self._newest, *(f.count(f.items(row)[0]) for row in f.items(rows))])

    def _brings_variables(self, rows: object) -> bool:
        """TensorFlow's importer runs passes before it reads a checkpoint. Those states have no
        weights, so the first state is the one that has."""
        names = {
            self._text(row.name).strip('"')
            for row in f.each(read_row, rows)
            if row.number > self._newest
        }
        return not names.isdisjoint(Trait.GLOBAL_TENSOR.ops)

    def _end_pipeline(self, succeeded: bool) -> None:
        self._is_done = True
        if not succeeded:
            self._history.failed.append(self._last.path[-1])
            remark = "the pass failed, or left IR that is not valid"
            self._history.changes.append(Change(Maker.END, self._last, [], remark=remark))

    def _stop(self, what: str) -> None:
        history, within = self._history, self._passes[-1]
        end = Change(Maker.END, within, [], remark=f"{what} here")
        history.cut_off = f"{what} within {within.path[-1]}"
        if self._open:
            trial = history.trials[self._open[-1]]
            end = replace(end, pattern=trial.pattern, root=trial.root)
            history.cut_off += f", in the pattern {trial.pattern}"
        history.changes.append(end)
