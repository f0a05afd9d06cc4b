"""A step: one change to a module, with its cause. Every view reads steps and nothing else."""

from __future__ import annotations

import enum
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field

from irstep.ir.core import Op, Value
from irstep.ir.editor import Change
from irstep.ir.frozen import frozen
from irstep.ir.module import Module
from irstep.rewrites.rules.rule import Origin, Rule
from irstep.rewrites.rules.stopping import Stopped

from .control import Control, Cursor


@frozen
class Binding:
    """A pattern's variable and what it stood for, as they were at the time."""

    name: str
    value: str
    type: str = ""


@frozen
class Cause:
    rule: str
    formula: str = ""
    origin: Origin | None = None
    bindings: tuple[Binding, ...] = ()
    conditions: tuple[str, ...] = ()
    bound: float | None = None


@dataclass(frozen=True, slots=True)
class Fault:
    """Why a step was rolled back: its rule raised an error, or else built invalid IR."""

    message: str
    raised: bool


class Reach(enum.Enum):
    """How much must be run to judge a piece of a pass."""

    NOTHING = "nothing"
    PIECE = "piece"
    FUNCTION = "function"


@dataclass(frozen=True, eq=False)
class PassEnds:
    """The module before and after a compiler's pass. Each call gives one that nothing edits.
    `name` is the pass's, where its steps have other names."""

    before: Callable[[], Module]
    after: Callable[[], Module]
    name: str = ""


@dataclass(frozen=True, slots=True)
class Share:
    """A step's part in a compiler's pass. `functions` names those that it touches. `inner` holds
    results that were edited in place and that only the step's own ops used."""

    ends: PassEnds
    reach: Reach
    functions: tuple[str, ...] = ()
    inner: frozenset[Value] = frozenset()


@frozen
class Step:
    """`matched` holds the root first. `replaced` pairs each old value with its new one.

    A step with a `fault` leaves the module as it was; its `change` is what it tried.
    """

    cause: Cause
    change: Change
    function: Op | None
    matched: tuple[Op, ...] = ()
    replaced: tuple[tuple[Value, Value], ...] = ()
    fault: Fault | None = None
    share: Share | None = None
    cursor: Cursor | None = field(default=None, repr=False)


class Reason(enum.Enum):
    FIXPOINT = "fixpoint"
    CYCLE = "cycle"
    LIMIT = "limit"
    INCOMPLETE = "incomplete"
    END = "end"


@dataclass(frozen=True)
class Stop:
    """Why a stage or a run ended. `details` are lines for people."""

    reason: Reason
    details: tuple[str, ...] = ()


Steps = Generator[Step | Stopped, None, Stop]


@dataclass(frozen=True)
class Stage:
    """A named source of steps. `run` changes the module a step at a time, as it is asked to.
    `rules` are those that it runs, for "why not?". `resume` runs it from one of its steps on,
    or with a user's choices; a stage without it cannot be forked. `source` is what it plays back,
    for the code that made it."""

    name: str
    run: Callable[[Module], Steps]
    rules: Sequence[Rule] = ()
    resume: Callable[[Module, Control], Steps] | None = None
    source: object = None
