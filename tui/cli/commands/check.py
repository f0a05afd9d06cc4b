"""`irstep check`: whether two modules give the same numbers, or one is the other's gradient."""

from __future__ import annotations

from argparse import Namespace

from irstep.ir.core import Op
from irstep.ir.errors import IrstepError
from irstep.ir.eval.inputs import fit_inputs, load_npz
from irstep.ir.verifier import check_types
from irstep.rewrites.check.comparing.compare import compare
from irstep.rewrites.check.comparing.modules import compare_modules
from irstep.rewrites.check.derivatives.foreign import check_foreign
from irstep.rewrites.check.ends import against_expected, counterpart
from irstep.rewrites.check.settings import Settings
from irstep.rewrites.check.verdict import Outcome, Verdict, worst_of
from irstep.rewrites.run.document import open_document
from irstep.tui.cli.findings import (
    exit_status,
    expected_json,
    outcome_json,
    save_witness,
    say_outcome,
    witness_json,
)
from irstep.tui.cli.flags import two_modules
from irstep.tui.cli.output import say_json


def main(arguments: Namespace) -> int:
    if arguments.gradient:
        return _report(arguments, _check_gradient(arguments), [])
    if arguments.wrt is not None:
        raise IrstepError("--wrt is for --gradient")
    name = arguments.func
    before, after = two_modules(arguments)
    is_one = name or arguments.inputs or arguments.expect or not before.functions
    entry = before.function(name) if is_one else None
    settings = _settings(arguments, entry)
    scopes = [m.function(name) if name or not m.functions else m.op for m in (before, after)]
    if fault := _new_fault(*scopes):
        outcome = Outcome(Verdict.INVALID, f"in {arguments.after}, {fault}")
    elif name:
        outcome = compare(scopes[0], scopes[1], settings)
    else:
        outcome = compare_modules(before, after, settings, entry.symbol if entry else None)
    expected = []
    if entry and arguments.expect:
        last = counterpart(entry, after)
        expected = against_expected(entry, last, load_npz(arguments.expect), settings)
    return _report(arguments, outcome, expected)


def _check_gradient(arguments: Namespace) -> Outcome:
    if arguments.expect:
        raise IrstepError("--expect does not go with --gradient")
    paths = arguments.input, arguments.after
    first, second = (
        open_document(p, arguments.python, arguments.opt).choose(arguments.part, None)[1]
        for p in paths
    )
    forward, known = first.function(arguments.func), {f.symbol for f in second.functions}
    names = (f"{forward.symbol}_grad", arguments.func)
    gradient = second.function(next((name for name in names if name in known), None))
    if fault := _new_fault(forward, gradient):
        return Outcome(Verdict.INVALID, f"in {arguments.after}, {fault}")
    return check_foreign(forward, gradient, arguments.wrt, _settings(arguments, forward))


def _settings(arguments: Namespace, entry: Op | None) -> Settings:
    inputs = fit_inputs(entry, load_npz(arguments.inputs)) if entry and arguments.inputs else None
    return Settings(arguments.seed, inputs, tolerance=arguments.tolerance or 0)


def _report(arguments: Namespace, outcome: Outcome, expected: list[Outcome]) -> int:
    if arguments.json:
        found = {"probes": outcome.probes, "witness": witness_json(outcome)}
        say_json(outcome_json(outcome) | found | expected_json(expected))
    else:
        say_outcome(outcome)
        for side, each in zip(("before", "after"), expected, strict=False):
            say_outcome(each, f"{side}, against {arguments.expect}: ")
    outcomes = [outcome, *expected]
    save_witness(arguments.witness, worst_of(outcomes))
    is_judged = all(each.verdict is not Verdict.UNKNOWN for each in outcomes)
    return exit_status(outcomes, is_judged, arguments.strict)


def _new_fault(before: Op, after: Op) -> str | None:
    """Where the before side does not verify either, irstep's type rules may be what is wrong."""
    if any(check_types(before.walk())):
        return None
    return next((problem.message for problem in check_types(after.walk())), None)
