"""Tries two functions on one probe after another, until one is a finding or all are spent."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice

import numpy as np

from irstep.ir.analysis.buffers import uses_buffers
from irstep.ir.core import Op
from irstep.ir.dialects import has
from irstep.ir.dialects.runtime import DomainError, EvalError, KernelError, LimitError
from irstep.ir.dialects.shapes import shape_text
from irstep.ir.elements import dtype_of, is_integer
from irstep.ir.eval.inputs import Inputs
from irstep.ir.eval.interpreter import LOOP_BUDGET
from irstep.ir.module import function_type
from irstep.ir.traits import Trait
from irstep.rewrites.check.judging.doubts import as_numbers, distance, error_of, scale_of
from irstep.rewrites.check.judging.judge import Gap, Grade, Judge, Probe
from irstep.rewrites.check.judging.side import Outputs, Side, epsilon, rounded
from irstep.rewrites.check.judging.signature import interface
from irstep.rewrites.check.probing.aiming import Aimer
from irstep.rewrites.check.probing.budget import (
    COSTLY_FROM,
    HEAVY_FROM,
    MAX_WORK,
    runs_within_budget,
    work_of,
    work_of_run,
)
from irstep.rewrites.check.probing.coverage import Coverage, Unseen, lone_outcomes
from irstep.rewrites.check.probing.probes import (
    BRIEF_SCHEDULE,
    GLANCE_SCHEDULE,
    HEAVY_SCHEDULE,
    SCHEDULE,
    ProbeKind,
)
from irstep.rewrites.check.probing.sampler import Sampler, constants_in
from irstep.rewrites.check.probing.sizes import (
    is_elementwise,
    larger_sizes,
    smaller_sizes,
    windows_in,
)
from irstep.rewrites.check.quantized.ends import drawn_within, input_ranges
from irstep.rewrites.check.quantized.judge import QuantizedJudge
from irstep.rewrites.check.quantized.rounding import is_quantized
from irstep.rewrites.check.settings import Settings
from irstep.rewrites.check.verdict import Error, Outcome, Verdict, Witness

from .lossy import LOSSY_SCHEDULE, LossyJudge

_SHRINK_FROM = 2048
_SHRINK_UP_TO_OPS = 2000
_DRAW_WORK = 4
"""Drawing an element costs as much as making so many."""
_FULL_SIZE_UP_TO = 1 << 25
_SPREADS = (1 / 8, 1, 1 / 32, 1 / 8, 1, 1 / 4)
_REPEAT_UP_TO = 64
"""Inputs with so few elements see each kind of probe several times."""


class Trial:
    """`sizes` replaces static sizes. After `conclude`, `unseen` holds the outcomes of gates that
    no probe reached, and `is_responsive` tells whether the results followed the inputs at all."""

    def __init__(
        self, before: Op, after: Op, settings: Settings, sizes: Mapping[int, int] | None = None
    ) -> None:
        self.settings, self.interface = settings, interface(before, after)
        self.before = Side(before, settings.pause, self.interface.before)
        self.after = Side(after, settings.pause, self.interface.after, original=self.before)
        if self._is_lowered:
            self.before.turns = self.after.turns = LOOP_BUDGET
        self._coverages = Coverage(self.before.ops), Coverage(self.after.ops)
        self.before.watcher, self.after.watcher = (each.watcher for each in self._coverages)
        self._constants = constants_in(self._ops)
        self._sampler = Sampler(self.interface.slots, self._constants, settings.seed)
        self._sampler.resize(dict(sizes or {}))
        self._judge = _judge_of(self.before, self.after, settings)
        self.work = self._work_at(self._sampler.sizes) + _DRAW_WORK * self._sampler.elements
        self.unseen: list[Unseen] = []
        self.is_responsive = False
        self._probes = 0
        self._base: tuple[Inputs, Outputs] | None = None
        self._edge: Outcome | None = None
        self._unguarded: tuple[Inputs, EvalError] | None = None
        self._notes: list[str] = []
        self._holes: list[str] = []
        """What no probe has reached, and where the two sides may differ."""

    @property
    def _ops(self) -> list[Op]:
        return [*self.before.ops, *self.after.ops]

    @property
    def error(self) -> Error | None:
        """That of the probes so far; None if they were not the user's inputs alone."""
        return self._judge.error if self._probes == 1 and self.settings.inputs else None

    def _work_at(self, sizes: Mapping[int, int], dynamic: int = 1) -> int:
        return work_of(self.before.function, sizes, dynamic)

    def own_inputs(self) -> Outcome | None:
        """The finding on the user's inputs, if there is one."""
        given, keys = self.settings.inputs, [slot.key for slot in self.interface.slots]
        if given is None or self._probes or any(key not in given for key in keys):
            return None
        inputs = {key: given[key] for key in (*keys, *self.interface.stored) if key in given}
        try:
            self._run_before(inputs)
        except DomainError:
            if self._unguarded is None:
                raise
            return self._guard_dropped("your inputs", True)
        return self._try(Probe(inputs, "your inputs", Grade.OWN))

    def conclude(self) -> Outcome:
        """Raises EvalError where the programs cannot be run."""
        return self.own_inputs() or self._at_smaller_sizes() or self._at_own_sizes()

    def _at_own_sizes(self) -> Outcome:
        if self.work > MAX_WORK and self._base is None:
            raise LimitError(
                f"too large: one run takes {self.work / MAX_WORK:.1f} times the budget for probes; "
                "give --inputs, or check the steps one by one with --check"
            )
        if self.work > MAX_WORK:
            self._notes.append("too large for more than your inputs")
            return self._without_finding()
        probes: Iterator[Probe]
        probes = chain(self._scheduled(), self._stretched(), self._aimed())
        if isinstance(self._judge, QuantizedJudge):
            probes = self._calibrated(probes, self._judge.quantizes)
        probes = islice(probes, self.settings.glance)
        return next(filter(None, map(self._try, probes)), None) or self._without_finding()

    def _at_smaller_sizes(self) -> Outcome | None:
        """A rewrite may rest on a size, so one probe at full size follows. None where that
        disagrees with the smaller ones, or where they show nothing."""
        sampler, functions = self._sampler, (self.before.function, self.after.function)
        if (
            sampler.sizes
            or self._is_lowered
            or sampler.elements < _SHRINK_FROM
            or len(self.before.ops) > _SHRINK_UP_TO_OPS
        ):
            return None
        sizes = smaller_sizes(sampler.slots, self._constants, self._ops)
        # A network's constants and attributes tie most of its sizes.
        if not sizes or self._work_at(sizes) > max(HEAVY_FROM, self._work_at({}) // 4):
            return None
        small = Trial(*functions, replace(self.settings, inputs=None), sizes)
        try:
            outcome = small.conclude()
        except EvalError:
            return None
        if small._base is None and outcome.witness is None:
            return None
        self.unseen, self.is_responsive = small.unseen, small.is_responsive
        any_size = is_elementwise(self._ops)
        is_affordable = sampler.elements <= _FULL_SIZE_UP_TO and self.work <= MAX_WORK
        if outcome.verdict is Verdict.DIFFERS and outcome.witness and is_affordable:
            return self._at_full_size(outcome, outcome.witness)
        if outcome.verdict is Verdict.DIFFERS and not any_size:
            raise LimitError("differs at smaller sizes, and is too large to run at its own")
        if any_size or not is_affordable or not outcome.agrees:
            tried = (
                outcome.witness.inputs if outcome.witness else small._base[0] if small._base else {}
            )
            largest = max(tried.values(), key=lambda values: values.size)
            return outcome.noted(f"run only at smaller sizes, such as {shape_text(largest.shape)}")
        excused = outcome.error.relative if outcome.error else 0
        probes: Iterator[Probe]
        probes = (replace(probe, excused=excused) for probe in self._drawn([ProbeKind.UNIT]))
        if isinstance(self._judge, QuantizedJudge):
            probes = islice(self._calibrated(probes, only=True), 1)
        finding = next(filter(None, map(self._try, probes)), None)
        error = self._judge.error.joined(outcome.error or self._judge.error)
        return finding or replace(outcome, probes=outcome.probes + self._probes, error=error)

    def _at_full_size(self, finding: Outcome, small: Witness) -> Outcome | None:
        """The witness, repeated to the program's own sizes, if it still shows as large a gap."""
        inputs = {}
        for slot in self.interface.slots:
            values = small.inputs[slot.key]
            stated = (slot.type and slot.type.shape) or values.shape
            widths = [
                (0, (dim or size) - size) for dim, size in zip(stated, values.shape, strict=True)
            ]
            inputs[slot.key] = np.pad(values, widths, "wrap") if values.size and widths else values
        witness = self._witness(inputs, Gap(small.output, 0, True, ""))
        old, new = (outputs.get(small.output) for outputs in (witness.before, witness.after))
        error = error_of(witness)
        if old is None or new is None or old.shape != new.shape or not error or not finding.error:
            return None
        index = int(distance(as_numbers(old), as_numbers(new)).argmax())
        is_shown = error.relative > 0 and error.relative >= finding.error.relative / 8
        return (
            replace(finding, witness=replace(witness, index=index), error=error)
            if is_shown
            else None
        )

    @cached_property
    def _is_lowered(self) -> bool:
        """Whether loops or buffers fix the sizes, and hide how much work a run is."""
        return uses_buffers(self._ops) or any(has(op, Trait.COUNTED_LOOP) for op in self._ops)

    def _scheduled(self) -> Iterator[Probe]:
        """Where the types do not tell what a run costs, the first probe does."""
        if not (self._is_lowered and self.interface.slots):
            yield from self._drawn(self._schedule())
            return
        for probe in self._drawn(self._schedule()[:1]):
            with suppress(DomainError):
                self._judge.outputs(probe)
            for side, coverage in zip((self.before, self.after), self._coverages, strict=True):
                self.work = max(self.work, work_of_run(coverage.executed, side.turns_taken))
            self._judge.is_slow = self.work > COSTLY_FROM
            yield probe
        yield from self._drawn(self._schedule()[1:])

    def _schedule(self) -> Sequence[ProbeKind]:
        if self.settings.bound is not None:
            return LOSSY_SCHEDULE
        if self.work > HEAVY_FROM:
            return HEAVY_SCHEDULE
        if self.settings.glance:
            return GLANCE_SCHEDULE
        integers = any(slot.type and slot.type.is_integer for slot in self.interface.slots)
        limits = [ProbeKind.INTEGER_LIMITS] if integers else []
        if self.work > COSTLY_FROM:
            return [*BRIEF_SCHEDULE, *limits]
        is_tiny = self._sampler.elements <= _REPEAT_UP_TO and self.work < 4096
        is_tiny = is_tiny and len(self.before.ops) <= _REPEAT_UP_TO // 2
        return [*SCHEDULE, *limits] * (3 if is_tiny else 1)

    def _drawn(self, schedule: Sequence[ProbeKind]) -> Iterator[Probe]:
        slots, rejected = self.interface.slots, 0
        floats = any(slot.type and epsilon(dtype_of(slot.type)) for slot in slots)
        for kind in schedule if slots else schedule[:1]:
            grade = Grade.EXTREME if kind.extreme and floats else Grade.ORDINARY
            what = "large integers" if kind.extreme and not floats else kind.value
            self._count_as(grade)
            found = self._sampler.accepted(kind, self._run_before)
            if self._unguarded is not None:
                yield Probe(self._unguarded[0], what, grade)
            if found is not None:
                yield Probe(found[0], what, grade)
                continue
            rejected += 1
            if rejected >= (1 if self._sampler.sizes else 4) and self._base is None:
                break

    def _calibrated(self, others: Iterator[Probe], only: bool) -> Iterator[Probe]:
        """Inputs within the ranges that the quantized types were made for. A step that quantizes
        is judged on those `only`; one between two quantized programs, on the `others` too."""
        ranges = input_ranges(self.before.function, self.after.function)
        spreads = _SPREADS[: 2 if self.work > HEAVY_FROM else None]
        for spread in spreads if self.interface.slots else spreads[:1]:
            for probe in self._drawn([ProbeKind.UNIT]):
                inputs = drawn_within(probe.inputs, ranges, spread, self._sampler.prober.rng)
                what = "values within the calibrated range" if ranges else probe.what
                with suppress(DomainError):
                    self._run_before(inputs)
                    yield Probe(inputs, what)
        is_cheap = self.work <= COSTLY_FROM
        yield from (
            (p for p in others if p.grade is not Grade.EXTREME) if is_cheap and not only else ()
        )

    def _stretched(self) -> Iterator[Probe]:
        """Dynamic dimensions beyond the windows: all together, or else one at a time."""
        rank = self._sampler.dynamic_rank
        if not rank or self.settings.bound is not None:
            return
        old, new = windows_in(self.before.ops), windows_in(self.after.ops)
        reached = dict.fromkeys(range(rank), 0)
        for size in larger_sizes(old | new, old ^ new, self._constants):
            self._count_as(Grade.ORDINARY)
            budget = HEAVY_FROM if any(size > n > size // 3 for n in old ^ new) else COSTLY_FROM
            alone = [[size if n == axis else 2 for n in range(rank)] for axis in range(rank)]
            is_cheap = self._work_at(self._sampler.sizes, size) <= budget
            for sizes in (
                [[size] * rank, *alone] if is_cheap else alone if self.work * size <= budget else []
            ):
                if min(reached[axis] for axis in range(rank) if sizes[axis] == size) == size:
                    continue
                if found := self._sampler.stretched(sizes, self._run_before):
                    reached = {axis: max(reached[axis], sizes[axis]) for axis in reached}
                    yield Probe(found[0], f"sizes of {size:,}")
        beyond = [n for n in old ^ new if n >= max(*reached.values(), 5)]
        if (
            beyond
            and min(beyond) >= min(max(old, default=0), max(new, default=0))
            and not self._is_fixed
        ):
            self._holes.append(f"no size beyond {min(beyond):,} was run, which one side tests for")

    @property
    def _is_fixed(self) -> bool:
        """Whether no op with a window takes a value of a dynamic size."""
        windowed = (op for op in self._ops if op.operands and windows_in([op]))
        return all(op.operands[0].type.static_shape is not None for op in windowed)

    def _aimed(self) -> Iterator[Probe]:
        if self._base is None or self.settings.bound is not None:
            return
        runs = runs_within_budget(self.work, max(len(self.before.ops), self._coverages[0].executed))
        aimer = Aimer((self.before, self.after), self._coverages, self._base[0], runs)
        for probe in aimer.probes():
            self._count_as(probe.grade)
            # A copy, so that both sides run again and what they reach is counted.
            probe = replace(probe, inputs={**probe.inputs})
            with suppress(EvalError):
                self._run_before(probe.inputs)
                yield probe
            if self._unguarded is not None:
                yield probe
        if self._sampler.loose and lone_outcomes(*self._coverages):
            yield from self._emptied()
        for _, table, rows in aimer.rows_unseen():
            if rows:
                self._holes.append(
                    f"{len(rows):,} rows of the table of {table.op.name} were not read"
                )

    def _emptied(self) -> Iterator[Probe]:
        """Lowerings guard against a dynamic size of 0, which an integer input may have to state."""
        found = self._sampler.stretched([0], lambda inputs: inputs)
        for stated in (0, -1) if found else ():
            assert found is not None
            inputs = {
                key: np.where(np.arange(v.size).reshape(v.shape), 0, stated).astype(v.dtype)
                if is_integer(v.dtype)
                else v
                for key, v in found[0].items()
            }
            self._count_as(Grade.EXTREME)
            with suppress(EvalError):
                self.before.run(inputs)
                self.after.run(inputs)
                yield Probe(inputs, "empty tensors", Grade.EXTREME)

    def _count_as(self, grade: Grade) -> None:
        for coverage in self._coverages:
            coverage.is_ordinary = grade is not Grade.EXTREME

    def _run_before(self, inputs: Inputs) -> Outputs:
        try:
            outputs = self.before.run(inputs)
        except DomainError as error:
            if error.op is not None and has(error.op, Trait.GUARD):
                with suppress(EvalError):
                    self.after.run(inputs)
                    self._unguarded = inputs, error
            raise
        is_empty = outputs and not any(values.size for values in outputs.values())
        results = function_type(self.before.function).results
        if is_empty and self._sampler.loose and any(0 not in (t.shape or ()) for t in results):
            raise EvalError("every result is empty at these sizes")
        return outputs

    def _guard_dropped(self, what: str, finding: bool) -> Outcome | None:
        assert self._unguarded is not None
        (inputs, error), self._unguarded = self._unguarded, None
        reason = f"the after side goes on where the before side stops, on {what}: {error}"
        return self._found(inputs, Gap(next(iter(self.after.run(inputs)), ""), 0, finding, reason))

    def _try(self, probe: Probe) -> Outcome | None:
        self._probes += 1
        if self._unguarded is not None:
            return self._guard_dropped(probe.what, probe.grade is not Grade.EXTREME)
        old = self.before.run(probe.inputs)
        if probe.grade is not Grade.EXTREME and (_is_evidence(old) or not probe.inputs):
            self._base = self._base or (probe.inputs, old)
            self.is_responsive = self.is_responsive or _has_moved(self._base[1], old)
        try:
            gap = self._judge.gap(probe, findings_only=self._edge is not None)
        except (KernelError, LimitError):
            if probe.grade in (Grade.OWN, Grade.ORDINARY):
                raise
            return None
        if gap is not None and gap.finding and probe.grade is Grade.ORDINARY:
            probe, gap = self._shortened(probe, gap)
        return None if gap is None else self._found(probe.inputs, gap)

    def _found(self, inputs: Inputs, gap: Gap) -> Outcome | None:
        if gap.finding:
            witness = self._witness(inputs, gap)
            return Outcome(Verdict.DIFFERS, gap.reason, self._probes, witness, error_of(witness))
        if self._edge is None:
            self._edge = Outcome(Verdict.EDGE, gap.reason, witness=self._witness(inputs, gap))
        return None

    def _shortened(self, probe: Probe, gap: Gap) -> tuple[Probe, Gap]:
        """Inputs with fewer digits that still show the difference."""
        is_cheap = self.work <= COSTLY_FROM and type(self._judge) is Judge
        for digits in (1, 2, 3) if is_cheap else ():
            short = replace(probe, inputs={k: rounded(v, digits) for k, v in probe.inputs.items()})
            with suppress(EvalError):
                if (found := self._judge.gap(short, findings_only=True)) and found.finding:
                    return short, found
        return probe, gap

    def _witness(self, inputs: Inputs, gap: Gap) -> Witness:
        outputs: list[Outputs] = [{}, {}]
        for index, side in enumerate((self.before, self.after)):
            with suppress(EvalError):
                outputs[index] = side.run(inputs)
        labels = {slot.key: slot.label for slot in self.interface.slots}
        return Witness(inputs, outputs[0], outputs[1], gap.output, gap.index, labels)

    def _without_finding(self) -> Outcome:
        judge, rejection = self._judge, self._sampler.rejection
        if (unwritten := judge.poisons[0].unwritten) is not None:
            words = f"on the before side, {unwritten}"
            if any(mask.all() for mask in unwritten.masks.values()):
                return Outcome(Verdict.UNKNOWN, words, self._probes)
            self._notes.append(words)
        if self._base is None:
            reason = "the before side gave no number on any probe"
            if rejection is not None and not self._probes:
                reason = f"no valid input was found: {rejection}"
            return Outcome(Verdict.UNKNOWN, reason, self._probes)
        agreement = "agrees on every probe"
        if judge.has_tolerated:
            agreement = f"agrees within the tolerance of {judge.tolerance:g}"
        outcome = self._edge or Outcome(Verdict.SAME, agreement)
        if isinstance(judge, LossyJudge):
            outcome = Outcome(Verdict.EDGE, judge.loss) if judge.loss else outcome
        elif isinstance(judge, QuantizedJudge):
            outcome = judge.summed_up(outcome)
        else:
            outcome = self._with_coverage(outcome)
        outcome = replace(outcome, probes=self._probes, error=outcome.error or judge.error)
        return outcome.noted("; ".join(self._notes))

    def _with_coverage(self, outcome: Outcome) -> Outcome:
        self.unseen = [each for coverage in self._coverages for each in coverage.unseen()]
        holes = [
            *(tally.words(way) for tally, way in lone_outcomes(*self._coverages)),
            *self._holes,
        ]
        if holes:
            return Outcome(Verdict.UNKNOWN, f"the sides differ where no probe reached: {holes[0]}")
        old, new = (poison.licences for poison in self._judge.poisons)
        if outcome.verdict is Verdict.SAME and (fresh := sorted(new.keys() - old.keys())):
            outcome = Outcome(Verdict.EDGE, f"may round otherwise, being marked {', '.join(fresh)}")
        return outcome.noted(self.unseen[0][0].words(self.unseen[0][1]) if self.unseen else "")


def _judge_of(before: Side, after: Side, settings: Settings) -> Judge:
    if settings.bound is not None:
        return LossyJudge(before, after, settings.bound)
    kind = QuantizedJudge if is_quantized([*before.ops, *after.ops]) else Judge
    return kind(before, after, settings.tolerance)


def _is_evidence(outputs: Outputs) -> bool:
    """Whether any position holds a number, as one that is NaN already shows nothing; or else
    whether the shapes, or ending at all, are all that there is to compare."""
    filled = [values for values in outputs.values() if values.size]
    return not filled or any(np.any(values == values) for values in filled)


def _has_moved(first: Outputs, later: Outputs) -> bool:
    """Whether a result is another by more than its rounding."""
    return any(
        values.shape != later[key].shape
        or (
            (values != later[key]).any()
            and distance(as_numbers(values), as_numbers(later[key])).max(initial=0)
            > np.sqrt(epsilon(values.dtype)) * scale_of(values)
        )
        for key, values in first.items()
        if key in later
    )
