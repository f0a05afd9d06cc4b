"""Shows a verdict and its witness, for people and as JSON."""

from __future__ import annotations

import math
from collections.abc import Sequence
from pathlib import Path

from irstep.ir.elements import Array
from irstep.ir.errors import counted
from irstep.ir.eval.inputs import save_npz
from irstep.rewrites.check.verdict import Outcome

from .output import note, say

_MOST_ELEMENTS = 256


def exit_status(outcomes: Sequence[Outcome], is_judged: bool, strict: bool) -> int:
    if any(outcome.verdict.is_finding(strict) for outcome in outcomes):
        return 1
    return 0 if is_judged else 1 if strict else 3


def say_outcome(outcome: Outcome, lead: str = "", witness: bool = True) -> None:
    figures = [counted(outcome.probes, "probe")] if outcome.probes else []
    figures += [str(outcome.error)] if outcome.error and outcome.error.result else []
    measured = f" ({'; '.join(figures)})" if figures else ""
    say(f"{lead}{outcome.verdict.value}: {outcome.reason}{measured}")
    rows = outcome.witness.rows() if outcome.witness and witness else []
    for name, values in rows:
        say(f"  {name.ljust(max(len(name) for name, _ in rows))}  {values}")


def outcome_json(outcome: Outcome) -> dict[str, object]:
    error = outcome.error
    return {
        "verdict": outcome.verdict.value,
        "reason": outcome.reason,
        "max_abs": error and plain(error.absolute),
        "max_rel": error and plain(error.relative),
        "result": error and error.result,
    }


def expected_json(outcomes: Sequence[Outcome]) -> dict[str, object]:
    """For the first and the last state."""
    states = dict(zip(("first", "last"), map(outcome_json, outcomes), strict=False))
    return {"expected": states} if states else {}


def witness_json(outcome: Outcome) -> dict[str, object] | None:
    """By the keys of its `.npz`."""
    if outcome.witness is None:
        return None
    return {key: array_json(values) for key, values in outcome.witness.arrays().items()}


def array_json(values: Array) -> object:
    """Nested lists; for a large tensor, its shape and first values."""
    if values.size <= _MOST_ELEMENTS:
        return plain(values.tolist())
    return {"shape": list(values.shape), "first": plain(values.flat[:16].tolist())}


def plain(item: object) -> object:
    if isinstance(item, list):
        return [plain(inner) for inner in item]
    # JSON has no inf, NaN or complex numbers.
    if isinstance(item, complex) or (isinstance(item, float) and not math.isfinite(item)):
        return str(item)
    return item


def save_witness(path: str | None, outcome: Outcome | None) -> None:
    if path is None:
        return
    if outcome is None or outcome.witness is None:
        note(f"there is no witness, so {path} was not written")
    else:
        save_npz(Path(path), outcome.witness.arrays())
