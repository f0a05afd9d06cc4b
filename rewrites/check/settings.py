"""What a check is asked with."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from irstep.ir.eval.inputs import Inputs


@dataclass(frozen=True)
class Settings:
    """`inputs` are the user's own. `bound` is the error that a lossy rewrite may bring, and
    `tolerance` the one that the user accepts, both as a share of a result's scale. `pause` is
    called between runs, and may block while more urgent work goes on. `in_pass` is set for a
    compiler's pass, whose job may be to change a signature. `glance` stops after so many drawn
    probes, and aims none: it shows a finding early, and its agreement says little."""

    seed: int = 0
    inputs: Inputs | None = None
    bound: float | None = None
    tolerance: float = 0
    in_pass: bool = False
    glance: int | None = None
    pause: Callable[[], object] = lambda: None
