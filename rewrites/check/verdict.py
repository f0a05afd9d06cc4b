"""What a check concludes, and the witness that shows a finding."""

from __future__ import annotations

import enum
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce

import numpy as np

from irstep.ir.dialects.shapes import shape_text
from irstep.ir.elements import Array

_SHOWN = 8


class Verdict(enum.Enum):
    SAME = "same"
    EDGE = "edge"
    DIFFERS = "differs"
    INVALID = "invalid"
    UNKNOWN = "unknown"

    @property
    def sign(self) -> str:
        return {"same": "=", "edge": "≈", "differs": "≠", "invalid": "✗", "unknown": "?"}[
            self.value
        ]

    def is_finding(self, strict: bool = False) -> bool:
        return self in (Verdict.DIFFERS, Verdict.INVALID) or (strict and self is not Verdict.SAME)


@dataclass(frozen=True)
class Witness:
    """Inputs by `.npz` key, with both sides' outputs. They first differ in the output `output`,
    at the flat position `index`. `labels` gives each input's name in the IR."""

    inputs: Mapping[str, Array]
    before: Mapping[str, Array]
    after: Mapping[str, Array]
    output: str
    index: int
    labels: Mapping[str, str] = field(default_factory=dict)
    sides: tuple[str, str] = ("before", "after")

    def arrays(self) -> dict[str, Array]:
        """What its `.npz` holds: `arg0…`, `before0…` and `after0…`."""
        return {
            **self.inputs,
            **{_output_key("before", key): values for key, values in self.before.items()},
            **{_output_key("after", key): values for key, values in self.after.items()},
        }

    def rows(self) -> list[tuple[str, str]]:
        """A name and a few values, for the inputs and for both sides of the output."""
        shown = self.before.get(self.output)
        rows = [
            (self.labels.get(key) or key, preview(values, self.index if aligned else 0))
            for key, values in list(self.inputs.items())[:_SHOWN]
            for aligned in [shown is not None and values.shape == shown.shape]
        ]
        for name, outputs in zip(self.sides, (self.before, self.after), strict=True):
            values = outputs.get(self.output)
            rows.append((name, "no result" if values is None else preview(values, self.index)))
        return rows


@dataclass(frozen=True)
class Error:
    """The largest gap between two sides, and the largest as a share of its result's scale.
    `result` is the key of the one that has the latter."""

    absolute: float = 0
    relative: float = 0
    result: str | None = None

    @classmethod
    def of(cls, key: str, gaps: Array, scale: float) -> Error:
        """Where the before side gave nothing but zeros, all of the gap is error."""
        gap = float(gaps.max(initial=0))
        return cls(gap, gap / scale if scale else 1 if gap < np.inf else gap, key) if gap else cls()

    def joined(self, other: Error) -> Error:
        worst = other if other.relative > self.relative else self
        return Error(max(self.absolute, other.absolute), worst.relative, worst.result)

    def __str__(self) -> str:
        if self.result is None:
            return "equal on ordinary inputs"
        return f"off by up to {self.absolute:.3g}, and {self.relative:.3g} of {self.result}'s scale"


@dataclass(frozen=True)
class Outcome:
    """`error` is None where nothing was measured. An `unknown` is `deferred` if later steps
    judge what this one could not. A `lossy` edge agrees only within a bound."""

    verdict: Verdict
    reason: str
    probes: int = 0
    witness: Witness | None = None
    error: Error | None = None
    deferred: bool = False
    lossy: bool = False

    @property
    def agrees(self) -> bool:
        return self.verdict in (Verdict.SAME, Verdict.EDGE)

    def noted(self, note: str) -> Outcome:
        return replace(self, reason=f"{self.reason}; {note}") if note else self

    def led_by(self, words: str) -> Outcome:
        return replace(self, reason=f"{words}: {self.reason}")


_WORST_FIRST = (Verdict.INVALID, Verdict.DIFFERS, Verdict.UNKNOWN, Verdict.EDGE, Verdict.SAME)


def worst_of(outcomes: Sequence[Outcome]) -> Outcome:
    """The verdict on all of them together."""
    worst = min(outcomes, key=lambda outcome: _WORST_FIRST.index(outcome.verdict))
    if not worst.agrees:
        return worst
    error = reduce(Error.joined, (outcome.error or Error() for outcome in outcomes))
    return replace(worst, error=error, probes=sum(outcome.probes for outcome in outcomes))


def _output_key(side: str, key: str) -> str:
    return side + key.removeprefix("result") if key.startswith("result") else f"{side}_{key}"


def preview(values: Array, start: int = 0) -> str:
    """All of a small tensor; of a larger one, a few values from the flat position `start`."""
    if values.size <= _SHOWN:
        return _nested(values)
    start = min(start, values.size - 1)
    some = ", ".join(map(_nested, values.flat[start : start + 4]))
    where = ",".join(str(int(i)) for i in np.unravel_index(start, values.shape))
    more = ", …" if start + 4 < values.size else ""
    return f"{some}{more} (at {where} of {shape_text(values.shape)})"


def _nested(values: Array) -> str:
    array = np.asarray(values)
    if array.ndim:
        return f"[{', '.join(map(_nested, array))}]"
    item = array.item()
    return f"{item:.7g}" if isinstance(item, float | complex) else repr(item)
