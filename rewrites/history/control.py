"""What steers the driver: where it has got to, and what a user has chosen otherwise."""

from __future__ import annotations

import enum
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from irstep.ir.core import Op
from irstep.rewrites.rules.rule import Rule

Work: TypeAlias = "tuple[Op, Work] | None"
"""The ops still to look at, as a linked stack: each step keeps its own for the price of a cell."""


def pushed(ops: Sequence[Op], work: Work) -> Work:
    for op in reversed(ops):
        work = (op, work)
    return work


@dataclass(frozen=True, slots=True, eq=False)
class Cursor:
    """The driver's state after a step. A fork goes on from it in the same order."""

    work: Work = field(repr=False)
    scopes: tuple[Op, ...]
    changed: bool


@dataclass(frozen=True)
class Overrides:
    disabled: frozenset[str] = frozenset()
    benefits: Mapping[str, int] = field(default_factory=dict)
    skipped: frozenset[tuple[str, Op]] = frozenset()

    def applied_to(self, rules: Sequence[Rule]) -> list[Rule]:
        return [
            replace(rule, benefit=self.benefits[rule.name]) if rule.name in self.benefits else rule
            for rule in rules
            if rule.name not in self.disabled
        ]


@dataclass(frozen=True)
class Control:
    """`forced` is a rule's name and an op: the match to fire first."""

    cursor: Cursor | None = None
    overrides: Overrides = field(default_factory=Overrides)
    forced: tuple[str, Op] | None = None


class WhatIf(enum.Enum):
    SKIP = "skip"
    DISABLE = "disable"
    BENEFIT = "benefit"
    FIRE = "fire"
    RUN = "run"


@dataclass(frozen=True)
class Choice:
    """What a user chose after step `at`. It is plain data, so that it can be made again.

    `name` is a rule's, or for RUN a rule set's. `op` counts through the module as it is then.
    """

    at: int
    kind: WhatIf
    name: str
    op: int | None = None
    benefit: int = 0

    def __str__(self) -> str:
        benefit = f" {self.benefit}" if self.kind is WhatIf.BENEFIT else ""
        return f"{self.kind.value} {self.name}{benefit} after step {self.at}"
