"""Sums up the verdicts of a run, for people and as JSON."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from irstep.ir.errors import counted
from irstep.rewrites.check.conclusion import Conclusion
from irstep.rewrites.check.verdict import Outcome, Verdict, worst_of
from irstep.rewrites.debug.why import Attempt
from irstep.rewrites.run.report import Report
from irstep.rewrites.run.request import Run

from .findings import exit_status, expected_json, outcome_json, say_outcome, witness_json
from .output import say

_SHOWN = 3


@dataclass(frozen=True)
class VerdictSummary:
    """Of the runs of one command, each with its conclusion."""

    runs: Sequence[Run]
    conclusions: Sequence[Conclusion]

    @property
    def steps(self) -> list[tuple[str, Outcome]]:
        """Each step's outcome, after the words that name the step."""
        return [
            (f"{self._part(run)}step {number}, {step.cause.rule}: ", outcome)
            for run, conclusion in zip(self.runs, self.conclusions, strict=True)
            for number, (step, outcome) in enumerate(
                zip(run.timeline.steps, conclusion.steps, strict=True), 1
            )
        ]

    @property
    def passes(self) -> list[tuple[str, Outcome]]:
        """Likewise, but once for the steps of a compiler's pass that have one reason."""
        found = []
        for run, conclusion in zip(self.runs, self.conclusions, strict=True):
            alike: dict[object, list[int]] = {}
            steps, outcomes = run.timeline.steps, conclusion.steps
            for index, (step, outcome) in enumerate(zip(steps, outcomes, strict=True)):
                key = (step.share.ends, outcome.reason) if step.share else index
                alike.setdefault(key, []).append(index)
            for first, *others in alike.values():
                step, outcome = steps[first], outcomes[first]
                more = f"so for {counted(len(others), 'more step')} of the pass" if others else ""
                found.append(
                    (f"{self._part(run)}step {first + 1}, {step.cause.rule}: ", outcome.noted(more))
                )
        return found

    @property
    def ends(self) -> list[tuple[str, Outcome]]:
        """Likewise, for what was asked of the first and the last state."""
        found = []
        for run, conclusion in zip(self.runs, self.conclusions, strict=True):
            part = self._part(run)
            if conclusion.whole is not None:
                found.append((f"{part}end to end: ", conclusion.whole))
            for state, outcome in zip(("first", "last"), conclusion.expected, strict=False):
                found.append((f"{part}the {state} state, against the expected results: ", outcome))
        return found

    @property
    def outcomes(self) -> list[Outcome]:
        """Those that count. Ends that cannot be compared take nothing from steps that could."""
        wholes = [
            c.whole for c in self.conclusions if c.whole and c.whole.verdict is not Verdict.UNKNOWN
        ]
        expected = [outcome for each in self.conclusions for outcome in each.expected]
        return [*(outcome for _, outcome in self.steps), *wholes, *expected]

    @property
    def is_judged(self) -> bool:
        expected = (outcome for each in self.conclusions for outcome in each.expected)
        return not (
            any(each.unjudged for each in self.conclusions)
            or any(outcome.verdict is Verdict.UNKNOWN for outcome in expected)
            or any(run.setting.cut_off for run in self.runs)
        )

    def _part(self, run: Run) -> str:
        return f"part {run.request.part}, " if len(self.runs) > 1 else ""

    def json(self) -> dict[str, object]:
        wholes = [each.whole for each in self.conclusions if each.whole is not None]
        whole = worst_of(wholes) if wholes else None
        return {
            "end_to_end": whole and outcome_json(whole) | {"witness": witness_json(whole)},
            "unjudged": [number for each in self.conclusions for number in each.unjudged],
            **expected_json([outcome for each in self.conclusions for outcome in each.expected]),
        }

    def say(self) -> None:
        steps = self.steps
        edges = [(lead, outcome) for lead, outcome in steps if outcome.verdict is Verdict.EDGE]
        if edges:
            lead, worst = max(
                edges, key=lambda edge: edge[1].error.relative if edge[1].error else 0
            )
            count = counted(len(edges), "edge step")
            say(f"  {count}, of which {lead}{worst.reason} ({worst.error})")
        steps = self.passes
        findings = [(lead, outcome) for lead, outcome in steps if outcome.verdict.is_finding()]
        unknown = [(lead, outcome) for lead, outcome in steps if outcome.verdict is Verdict.UNKNOWN]
        unjudged = sum(len(each.unjudged) for each in self.conclusions)
        if unjudged:
            say(f"  not judged: {counted(unjudged, 'step')}")
        for lead, outcome in (findings or (unknown if unjudged else []))[:_SHOWN]:
            say()
            say_outcome(outcome, lead)
        for lead, outcome in self.ends:
            say()
            say_outcome(outcome, lead, witness=outcome.verdict.is_finding() and not findings)


def status_of(report: Report, blocked: Sequence[Attempt], strict: bool) -> int:
    """The exit status of a command that took all of a run's steps."""
    faults = [one.step.fault for one in report.steps if one.step.fault]
    if any(fault.raised for fault in faults):
        return 2
    if faults or report.failed_passes or report.ends_badly or (blocked and strict):
        return 1
    summary = VerdictSummary(report.runs if report.check else [], report.conclusions)
    return exit_status(summary.outcomes, summary.is_judged, strict)
