"""Breaks real `.td` rules in one place each, and counts the faults that the audit finds.

A mutant that the audit passes counts as missed, unless `broken_rules/harmless.txt` says why it
changes no result. A finding counts only if a plain run of its witness bears it out.
`python -m benchmarks.bench_audit_mutants --help` tells how to run a part of it.
"""

import argparse
import enum
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.broken_rules.faults import KINDS
from benchmarks.broken_rules.mutants import HALVES, Mutant, mutants
from benchmarks.measure import report, tensorflow_rules
from irstep.ir import IrstepError
from irstep.ir.eval.inputs import evaluate
from irstep.ir.eval.interpreter import Interpreter
from irstep.rewrites.audit.budget import Budget
from irstep.rewrites.audit.reproducer import Reproducer, reproduced, timeline_of
from irstep.rewrites.audit.search import audit
from irstep.rewrites.check.verdict import Verdict
from irstep.rewrites.tablegen.drr import BUILDS

_HARMLESS = Path(__file__).with_name("broken_rules") / "harmless.txt"
_UNSHRUNK = replace(Budget(), shrinks=0)


class Fate(enum.Enum):
    FOUND = "found"
    MISSED = "missed"
    INVALID = "invalid"
    HARMLESS = "harmless"
    WRONG = "was wrong"
    """The rule has the same finding before it is broken."""
    UNJUDGED = "unjudged"
    """The mutant cannot be built, or the audit judges no program even for the unbroken rule."""
    UNCONFIRMED = "unconfirmed"


def is_borne_out(mutant: Mutant, shown: Reproducer) -> bool:
    """By the interpreter alone, on the whole program before and after the step."""
    timeline, witness = timeline_of(mutant.broken, shown.text, shown.plan), shown.outcome.witness
    sides = []
    for position in (shown.number - 1, shown.number):
        timeline.seek(position)
        try:
            with np.errstate(all="ignore"):
                sides.append(evaluate(Interpreter(), timeline.module.function(), witness.inputs))
        except IrstepError:
            return bool(sides)
    before, after = sides
    return before.keys() != after.keys() or not all(
        np.array_equal(before[key], after[key], equal_nan=True) for key in before
    )


def fate_of(mutant: Mutant, harmless: set[str], seed: int, budget: Budget) -> tuple[Fate, str]:
    found = audit(mutant.broken, seed, budget)
    said = f"{found.word} on {found.fired}: {found.reason}"
    if found.reproducer is not None and not found.raised:
        if reproduced(mutant.right, found.reproducer.text, seed):
            return Fate.WRONG, said
        if found.verdict is Verdict.INVALID:
            return Fate.INVALID, said
        is_real = is_borne_out(mutant, found.reproducer)
        return Fate.FOUND if is_real else Fate.UNCONFIRMED, said
    if mutant.title in harmless:
        return Fate.HARMLESS, said
    is_unbuilt = not found.fired and found.reason.startswith(BUILDS)
    if is_unbuilt or not (found.judged or audit(mutant.right, seed, budget).judged):
        return Fate.UNJUDGED, said
    return Fate.MISSED, said


def main(arguments: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--half", choices=HALVES)
    parser.add_argument("--only", type=Path, help="a file that holds the titles of some mutants")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--effort", type=float, default=1, help="a long search tests the list")
    parser.add_argument("--all", action="store_true", help="print each mutant's fate")
    options = parser.parse_args(arguments)
    if (root := tensorflow_rules()) is None:
        return
    lines = _HARMLESS.read_text(encoding="utf-8").splitlines()
    harmless = {line.strip() for line in lines if line.startswith(" ")}
    only = options.only and options.only.read_text(encoding="utf-8")
    for half in [options.half] if options.half else HALVES:
        counts: Counter[tuple[str, Fate]] = Counter()
        for mutant in (each for each in mutants(root, half) if not only or each.title in only):
            fate, said = fate_of(mutant, harmless, options.seed, _UNSHRUNK.times(options.effort))
            counts.update([(mutant.kind, fate), (half, fate)])
            if fate in (Fate.FOUND, Fate.INVALID) and mutant.title in harmless:
                print(f"is listed as harmless, and is not: {mutant.title}")
            if options.all or fate in (Fate.MISSED, Fate.UNCONFIRMED):
                print(f"{fate.value}: {mutant.title} -> {said}", flush=True)
        print(f"{'':20}" + "".join(f"{fate.value:>12}" for fate in Fate))
        for kind in (*KINDS, half):
            print(f"{kind:20}" + "".join(f"{counts[kind, fate]:12}" for fate in Fate))
        found = counts[half, Fate.FOUND]
        change = found + counts[half, Fate.MISSED] + counts[half, Fate.UNCONFIRMED]
        share, what = found / max(1, change), f"% found of the {half} mutants that change results"
        report(what, 100 * share, "at least 98", share >= 0.98, f"{found} of {change}")


if __name__ == "__main__":
    main(None)
