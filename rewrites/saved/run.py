"""A whole run as JSON: its branches and its place, and what it was asked with."""

from __future__ import annotations

import io
import sys
from base64 import b64decode, b64encode
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice, pairwise, takewhile
from pathlib import Path

from irstep.ir.collector import collector_paused
from irstep.ir.edits import redo, undo
from irstep.ir.errors import IrstepError, counted
from irstep.ir.eval.inputs import Inputs, npz_bytes, read_npz
from irstep.ir.files import name_of
from irstep.ir.module import Module
from irstep.ir.syntax.printer import to_text
from irstep.ir.syntax.reader import parse
from irstep.rewrites.debug.breakpoints import Breakpoint
from irstep.rewrites.history.branch import Branch
from irstep.rewrites.history.control import Choice, Overrides, WhatIf
from irstep.rewrites.history.step import PassEnds, Reason, Stage, Steps, Stop
from irstep.rewrites.history.timeline import DEFAULT_MAX_STEPS, Timeline

from . import fields as f
from .container import damaged, json_text, read_record, write_record
from .fields import DamageError, Record, Table
from .graph_reader import GraphReader
from .graph_writer import GraphWriter
from .stages import StageReader, stage_json
from .steps import StepReader, StepWriter

_MOST_STEPS = 20_000_000
"""In all branches together, the shared ones counted in each."""
_SECTION_STEPS = 2_000


@dataclass(frozen=True)
class Setting:
    """What a run was asked with, as far as it still matters once the steps are made.

    `straight_through` names the ops whose gradient is not their derivative, on purpose. `failed`
    and `cut_off` are those of a replayed dump.
    """

    breakpoints: tuple[Breakpoint, ...] = ()
    function: str | None = None
    grad: bool = False
    straight_through: tuple[str, ...] = ()
    seed: int = 0
    notes: tuple[str, ...] = ()
    inputs: Inputs | None = None
    tolerance: float = 0
    failed: tuple[str, ...] = ()
    cut_off: str | None = None


def save_run(path: Path, timeline: Timeline, setting: Setting | None = None) -> None:
    """Write every branch, with the present position as the place."""
    place = timeline.branch, timeline.position
    for branch in timeline.branches:
        if branch.saved_steps and branch.stop is None:
            timeline.switch(branch, branch.saved_steps + 1)
    timeline.switch(*place)
    taken = [step for step in timeline.steps[: timeline.position] if step.fault is None]
    edits = [edit for step in taken for edit in step.change.edits]
    with collector_paused():
        undo(edits)
        try:
            graph = GraphWriter(timeline.module)
            record = _run_json(timeline, graph)
        finally:
            redo(edits)
        record = {"setting": setting_json(setting or Setting()), **record}
        write_record(path, record, graph.weights)


class SavedRun:
    """An opened file. Each `module` and `restore` builds the IR afresh."""

    def __init__(self, path: str, data: bytes | None = None) -> None:
        self._name = name_of(path)
        self._data = read_record(path, data)
        with self._checked():
            self.setting = read_setting(f.record(self._data.get("setting")))
            self._branches = f.each(f.record, self._data.get("branches"))
            current, self._position = f.items(self._data.get("place"), 2)
            row = f.lookup(self._branches, "branches")(current)
            self._current = f.count(current)
            self._ends = f.lookup(f.each(self._read_pass, self._data.get("passes")), "passes")
            length = f.count(row.get("shared", 0)) + _own_length(row)
        self.notes = self.setting.notes + (() if row.get("stop") else _unfinished(length).details)

    def module(self) -> Module:
        """The input."""
        with self._checked():
            return GraphReader(self._data).module

    def restore(self, lazily: bool = False) -> tuple[Timeline, tuple[Branch, int]]:
        """The timeline at step 0 of the branch that was current, and the place that was left.
        `lazily`, the steps of a long run with one branch are read only as they are taken."""
        with self._checked():
            graph = GraphReader(self._data)
            steps = StepReader(graph, self._data, self._ends)
            stages = StageReader(None if self.setting.grad else self.setting.function)
            stage = f.lookup(f.each(stages.read, self._data.get("stages")), "stages")
            timeline, budget = Timeline(graph.module, (), _MOST_STEPS), _MOST_STEPS
            branches: list[Branch] = []
            for row in self._branches:
                told = Branch(list(f.each(stage, row.get("stages"))))
                length = f.count(row.get("shared", 0)) + _own_length(row)
                if (budget := budget - length) < 0:
                    raise DamageError(f"its branches have over {_MOST_STEPS:,} steps")
                _read_progress(told, row, length)
                if (
                    lazily
                    and len(self._branches) == 1
                    and length > _SECTION_STEPS
                    and _is_whole(told)
                ):
                    timeline = Timeline(graph.module, told.stages)
                    timeline.branch.saved = list(self._unread(told, length, steps.rows(row), steps))
                    timeline.branch.saved_steps = length
                    return timeline, (timeline.branch, f.count(self._position, length))
                branches.append(_replayed(timeline, branches, row, steps, told))
                _read_choices(told, row, graph)
            current = branches[self._current]
            timeline.switch(current, 0)
            timeline.branches, timeline.max_steps = branches, DEFAULT_MAX_STEPS
            return timeline, (current, f.count(self._position, len(current.steps)))

    def _unread(
        self, told: Branch, length: int, rows: Iterator[object], steps: StepReader
    ) -> Iterator[Steps]:
        def stage(count: int, ending: Stop) -> Steps:
            for _ in range(count):
                with self._checked():
                    step = steps.take(next(rows, None))
                yield step
            return ending

        assert told.stop is not None
        counts = (end - start for start, end in pairwise([*told.stage_starts, length]))
        return map(stage, counts, [*told.endings, told.stop])

    def _read_pass(self, data: object) -> PassEnds:
        number, before, after = f.items(data, 3)
        f.lookup(self._branches, "branches")(number)
        state = partial(self._state, f.count(number))
        if isinstance(after, str):
            return PassEnds(partial(state, f.count(before)), partial(parse, f.text(after)))
        return PassEnds(partial(state, f.count(before)), partial(state, f.count(after)))

    def _state(self, branch: int, number: int) -> Module:
        """A module of its own, as it is after step `number` of a branch."""
        with self._checked():
            wanted: dict[int, int] = {}
            while number and branch not in wanted:
                row = self._branches[branch]
                shared = min(f.count(row.get("shared", 0)), number)
                wanted[branch] = number - shared
                branch, number = f.count(row.get("parent", 0), max(branch - 1, 0)), shared
            graph = GraphReader(self._data)
            steps = StepReader(graph, self._data, self._ends)
            for index, row in enumerate(self._branches[: max(wanted, default=-1) + 1]):
                rows = steps.rows(row)
                for step in islice(rows, wanted.pop(index, 0)):
                    steps.take(step)
                if wanted:
                    deque(rows, 0)
            return graph.module

    @contextmanager
    def _checked(self) -> Iterator[None]:
        """Beyond DamageError, these are what IR that no run could have made raises when used."""
        try:
            with collector_paused():
                yield
        except MemoryError:
            raise IrstepError(f"there is not enough memory to open {self._name}") from None
        except (ValueError, IrstepError) as error:
            raise damaged(self._name, error) from error
        except (LookupError, ArithmeticError, TypeError, AssertionError, RecursionError) as error:
            raise damaged(self._name, "its steps do not fit its ops") from error


def _run_json(timeline: Timeline, graph: GraphWriter) -> Record:
    branches = timeline.branches
    forks = [_fork_of(branch, branches[:index]) for index, branch in enumerate(branches)]
    own = [branch.steps[shared:] for branch, (_, shared) in zip(branches, forks, strict=True)]
    graph.add([timeline.module.op])
    tables, writer = graph.tables(), StepWriter(graph)
    by_identity: dict[int, Stage] = {id(s): s for branch in branches for s in branch.stages}
    stages = Table[int](lambda key: stage_json(by_identity[key]))
    rows = []
    for branch, (parent, shared), steps in zip(branches, forks, own, strict=True):
        overrides, starts = branch.overrides, range(0, len(steps), _SECTION_STEPS)
        sections = [json_text(writer.section(steps[i : i + _SECTION_STEPS])) for i in starts]
        row: Record = {
            "parent": parent,
            "shared": shared or None,
            "choices": [[c.at, c.kind.value, c.name, c.op, c.benefit] for c in branch.choices],
            "disabled": sorted(overrides.disabled),
            "benefits": dict(overrides.benefits) or None,
            "skipped": sorted((name, graph.number(op)) for name, op in overrides.skipped),
            "stages": [stages(id(stage)) for stage in branch.stages],
            "starts": branch.stage_starts,
            "endings": list(map(_stop_json, branch.endings)),
            "stop": branch.stop and _stop_json(branch.stop),
            "length": len(steps),
            "sections": sections,
        }
        rows.append(f.without_empty(row))
    return {
        "place": [branches.index(timeline.branch), timeline.position],
        **graph.whole(),
        **tables,
        "stages": stages.rows,
        "passes": _passes_json(branches, writer.passes),
        "branches": rows,
    }


def _passes_json(branches: list[Branch], passes: Iterable[PassEnds]) -> list[object]:
    """Each pass of a compiler lies between two steps, unless the run has not reached its end."""
    spans: dict[PassEnds, tuple[int, int, int]] = {}
    for index, branch in enumerate(branches):
        for number, step in enumerate(branch.steps, 1):
            if step.share is not None:
                home, first, _ = spans.setdefault(step.share.ends, (index, number - 1, number))
                if home == index:
                    spans[step.share.ends] = home, first, number
    rows: list[object] = []
    for ends in passes:
        home, first, last = spans[ends]
        branch = branches[home]
        is_cut = last == len(branch.steps) and branch.stage_of(last) >= len(branch.endings)
        rows.append([home, first, to_text(ends.after()) if is_cut else last])
    return rows


def _fork_of(branch: Branch, earlier: list[Branch]) -> tuple[int | None, int]:
    """The number of a branch's parent, and how many steps the two share."""
    if branch.parent is None or branch.parent not in earlier:
        return None, 0
    pairs = zip(branch.steps, branch.parent.steps, strict=False)
    return earlier.index(branch.parent), len(list(takewhile(lambda two: two[0] is two[1], pairs)))


def _own_length(row: Record) -> int:
    return f.count(row.get("length", len(f.items(row.get("steps")))))


def _is_whole(told: Branch) -> bool:
    """Whether taking its stages as they were saved leaves none to be run."""
    is_cut = told.stop is not None and told.stop.reason in (Reason.CYCLE, Reason.LIMIT)
    is_finished = len(told.endings) == len(told.stages) and told.stop == told.overall_ending()
    return is_finished or (is_cut and len(told.stage_starts) - len(told.endings) < 2)


def _replayed(
    timeline: Timeline, earlier: list[Branch], row: Record, steps: StepReader, told: Branch
) -> Branch:
    """Take a branch's steps once, which checks them and gives their costs to `told`."""
    told.parent = parent = f.optional(f.lookup(earlier, "earlier branches"), row.get("parent"))
    shared = f.count(row.get("shared", 0), len(parent.steps) if parent else 0)
    timeline.total(0)
    timeline.switch(parent or timeline.branch, shared)

    def recorded() -> Steps:
        yield from map(steps.take, steps.rows(row))
        return Stop(Reason.END)

    taken = Branch([], parent, steps=timeline.steps[:shared], running=recorded())
    taken.totals = timeline.branch.totals[: shared + 1]
    timeline.switch(taken, sys.maxsize)
    if len(taken.steps) != shared + _own_length(row):
        raise DamageError("a branch does not have as many steps as it says")
    told.steps, told.totals = taken.steps, taken.totals
    return told


def _read_choices(branch: Branch, row: Record, graph: GraphReader) -> None:
    branch.choices = f.each(_read_choice, row.get("choices"))
    if branch.parent is not None and not branch.choices:
        raise DamageError("a branch has no choice")
    skipped = (f.items(pair, 2) for pair in f.items(row.get("skipped")))
    branch.overrides = Overrides(
        frozenset(f.each(f.words, row.get("disabled"))),
        {name: f.integer(value) for name, value in f.record(row.get("benefits", {})).items()},
        frozenset((f.words(name), graph.op(op)) for name, op in skipped),
    )


def _read_choice(data: object) -> Choice:
    at, kind, name, op, benefit = f.items(data, 5)
    number = f.optional(f.count, op)
    return Choice(f.count(at), WhatIf(f.text(kind)), f.words(name), number, f.integer(benefit))


def _read_progress(branch: Branch, row: Record, length: int) -> None:
    """An unfinished branch ends where it was saved. Only a fork of it goes on."""
    stages = len(branch.stages)
    starts = branch.stage_starts = [f.count(start, length) for start in f.items(row.get("starts"))]
    endings = branch.endings = list(f.each(_read_stop, row.get("endings")))
    is_sound = len(endings) <= len(starts) <= stages and starts == sorted(starts)
    if not is_sound or (length and starts[:1] != [0]):
        raise DamageError("a branch's stages do not fit its steps")
    branch.stop = f.optional(_read_stop, row.get("stop"))
    if branch.stop is None:
        branch.stop = _unfinished(length)
        endings += [branch.stop] * (len(starts) - len(endings))


def _unfinished(length: int) -> Stop:
    steps = counted(length, "step")
    return Stop(Reason.END, (f"this run was saved before its end, after {steps}",))


def _stop_json(stop: Stop) -> list[object]:
    return [stop.reason.value, stop.details]


def _read_stop(data: object) -> Stop:
    reason, details = f.items(data, 2)
    return Stop(Reason(f.text(reason)), f.each(f.words, details))


def setting_json(setting: Setting) -> Record:
    fields: Record = {
        "breakpoints": [str(point) for point in setting.breakpoints],
        "function": setting.function,
        "grad": setting.grad,
        "straight_through": sorted(setting.straight_through),
        "seed": setting.seed,
        "notes": list(setting.notes),
        "inputs": None if setting.inputs is None else b64encode(npz_bytes(setting.inputs)).decode(),
        "tolerance": setting.tolerance or None,
        "failed": list(setting.failed),
        "cut_off": setting.cut_off,
    }
    return f.without_empty(fields)


def read_setting(row: Record) -> Setting:
    return Setting(
        tuple(map(Breakpoint.parse, f.each(f.words, row.get("breakpoints")))),
        f.optional(f.text, row.get("function")),
        row.get("grad") is True,
        f.each(f.text, row.get("straight_through")),
        f.integer(row.get("seed", 0)),
        f.each(f.words, row.get("notes")),
        f.optional(_read_inputs, row.get("inputs")),
        f.real(row.get("tolerance", 0)),
        f.each(f.words, row.get("failed")),
        f.optional(f.words, row.get("cut_off")),
    )


def _read_inputs(data: object) -> Inputs:
    return read_npz(io.BytesIO(b64decode(f.text(data))), "its --inputs")
