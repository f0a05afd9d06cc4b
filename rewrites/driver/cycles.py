"""Notices a run that cannot end: one that is back in an earlier state, or that feeds itself."""

from __future__ import annotations

from dataclasses import dataclass
from operator import attrgetter

from irstep.ir.attributes import Attribute
from irstep.ir.core import Op, Value, defined_values
from irstep.ir.dense import DenseAttr
from irstep.ir.dialects.access import constant_attr
from irstep.ir.errors import counted
from irstep.ir.traits import Trait
from irstep.rewrites.history.step import Step

_WORK_PER_STEP = 50
_FREE_STATES = 16
_LONGEST_LOOP = 16
_ROUNDS = 6
_CONSTANTS, _NUMBER = Trait.CONSTANT.ops, attrgetter("number")


@dataclass(frozen=True, slots=True, eq=False)
class _Ancestry:
    """A step, and the latest earlier one that made or matched one of its ops.

    `oldest` is the number of the earliest such step; 0 if it matched an untouched op.
    """

    number: int
    rule: str
    site: int
    growth: int
    oldest: int
    parent: _Ancestry | None


class CycleWatch:
    def __init__(self) -> None:
        self._rules: list[str] = []
        self._links: dict[Op, _Ancestry] = {}
        self._mix = 0
        self._mixes = {0}
        self._states: dict[tuple[Op, int], int] = {}
        self._work = 0
        self._largest = 0

    def loop_after(self, step: Step) -> str | None:
        """Words for the loop that `step` has closed, if it has."""
        change = step.change
        self._rules.append(step.cause.rule)
        earlier = [self._links.get(op) for op in step.matched if op.name not in _CONSTANTS]
        parent = max(filter(None, earlier), key=_NUMBER) if any(earlier) else None
        link = _Ancestry(
            len(self._rules),
            step.cause.rule,
            _site(step) if parent else 0,
            len(change.added) - len(change.removed),
            min(map(_NUMBER, earlier)) if parent and all(earlier) else 0,
            parent,
        )
        for op in step.matched + change.added:
            self._links[op] = link
        for op in change.added:
            self._mix += hash(op.name)
        for op in change.removed:
            self._mix -= hash(op.name)
        familiar = self._mix in self._mixes
        self._mixes.add(self._mix)
        if parent is None:
            return None
        return (self._repeated_state(step) if familiar else None) or _growing_loop(link)

    def _repeated_state(self, step: Step) -> str | None:
        """Comparing states costs a whole function, so it is done only when the mix of ops is one
        seen before, and within a budget that grows with the steps."""
        budget = _WORK_PER_STEP * len(self._rules) + _FREE_STATES * self._largest
        if step.function is None or self._work > budget:
            return None
        state, size = _fingerprint(step.function)
        self._work, self._largest = self._work + size, max(self._largest, size)
        earlier = self._states.setdefault((step.function, state), len(self._rules))
        loop = list(dict.fromkeys(self._rules[earlier:]))
        return f"a state came back, in this loop: {_arrows(loop)}" if loop else None


def _growing_loop(link: _Ancestry) -> str | None:
    """A loop has to repeat the same rules at sites that look the same, and to match only what
    it has lately made or matched. One that works its way through the input does neither."""
    chain = [link]
    while (parent := chain[-1].parent) is not None and len(chain) <= _LONGEST_LOOP * _ROUNDS:
        if len(chain) > _LONGEST_LOOP and not any(one.site == link.site for one in chain[1:]):
            return None
        chain.append(parent)
    for period in range(1, min(_LONGEST_LOOP, (len(chain) - 1) // _ROUNDS) + 1):
        recent = range(period * (_ROUNDS - 2))
        if all(
            chain[i].site == chain[i + period].site
            and chain[i].oldest >= chain[i + 2 * period].number
            for i in recent
        ):
            growth = sum(one.growth for one in chain[:period])
            if growth > 0:
                return _growth_words([one.rule for one in reversed(chain[:period])], growth)
    return None


def _growth_words(rules: list[str], growth: int) -> str:
    """The rules may come round several times before the sites do, as when operands swap."""
    rounds = max(
        count
        for count in range(1, len(rules) + 1)
        if growth % count == 0 and rules[: len(rules) // count] * count == rules
    )
    each, loop = growth // rounds, _arrows(rules[: len(rules) // rounds])
    return f"the graph grows by {counted(each, 'op')} in each round of this loop: {loop}"


def _arrows(rules: list[str]) -> str:
    return " → ".join([*rules, rules[0]])


def _site(step: Step) -> int:
    """A hash of the rule, and of what it can see at its match."""
    rows = [
        (
            op.name,
            tuple([result.type for result in op.results]),
            tuple([_small(value) for value in op.attributes.values()]),
            tuple([_origin(operand) for operand in op.operands]),
        )
        for op in step.matched
    ]
    return hash((step.cause.rule, *rows))


def _origin(value: Value) -> object:
    if value.op is None:
        return value.type
    held = constant_attr(value.op)
    return value.op.name, value.type, held and _small(held)


def _fingerprint(function: Op) -> tuple[int, int]:
    """A hash of the function that ignores names, and its number of ops."""
    numbers: dict[Value, int] = {value: i for i, value in enumerate(defined_values(function))}
    rows = [
        (
            op.name,
            tuple([numbers.get(operand) for operand in op.operands]),
            tuple([result.type for result in op.results]),
            tuple([(name, _small(value)) for name, value in sorted(op.attributes.items())]),
        )
        for op in function.walk()
    ]
    return hash(tuple(rows)), len(rows)


def _small(attribute: Attribute) -> object:
    """A large constant is known by its identity, as hashing its values would take long."""
    if not isinstance(attribute, DenseAttr):
        return attribute
    return attribute.digest if (attribute.type.size or 0) <= 4096 else id(attribute)
