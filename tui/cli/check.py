"""`irstep check`: whether two functions give the same numbers."""

from __future__ import annotations

from argparse import Namespace

from ...ir.analysis.inputs import fit_inputs, load_npz
from ...ir.verifier import check_types
from ...rewrites.check.compare import Settings, compare
from ...rewrites.check.verdict import Outcome, Verdict
from ..document import open_document
from .findings import save_witness, say_outcome, witness_json
from .output import say_json


def main(arguments: Namespace) -> int:
    before, after = (
        open_document(path).choose(arguments.part, arguments.func)[1].function(arguments.func)
        for path in (arguments.input, arguments.after)
    )
    inputs = fit_inputs(before, load_npz(arguments.inputs)) if arguments.inputs else None
    old_faults = {problem.message for problem in check_types(before.walk())}
    faults = [p.message for p in check_types(after.walk()) if p.message not in old_faults]
    if faults and not old_faults:
        outcome = Outcome(Verdict.INVALID, f"in {arguments.after}, {faults[0]}")
    else:
        outcome = compare(before, after, Settings(arguments.seed, inputs))
    if arguments.json:
        verdict = {"verdict": outcome.verdict.value, "reason": outcome.reason}
        say_json({**verdict, "probes": outcome.probes, "witness": witness_json(outcome)})
    else:
        say_outcome(outcome)
    save_witness(arguments.witness, outcome)
    return int(outcome.verdict.is_finding(arguments.strict))
