"""What a while loop does with the values that it carries, and how often any loop turns."""

from __future__ import annotations

from dataclasses import dataclass

from irstep.ir.core import Block, Op, Value
from irstep.ir.dialects import has
from irstep.ir.dialects.access import constant_of
from irstep.ir.dialects.upstream.bounds import static_turns
from irstep.ir.elements import dtype_of, integer_limits
from irstep.ir.module import find_symbol
from irstep.ir.terms.attributes import EnumAttr
from irstep.ir.traits import CALLEE_ATTRIBUTE, Trait, hlo

WHILES = ("tf.While", "tf.StatelessWhile", "tf.WhileRegion", *hlo("while"))
COUNTABLE = frozenset(WHILES) | Trait.COUNTED_LOOP.ops
"""The loops whose trip count may be known."""
_UPDATES = frozenset(
    {*hlo("dynamic_update_slice"), "tf.TensorListSetItem", "tf.TensorListPushBack"}
)
_SIGNS = dict.fromkeys(("tf.AddV2", "tf.Add", *hlo("add")), 1) | dict.fromkeys(
    ("tf.Sub", *hlo("subtract")), -1
)
_DIRECTIONS = {"tf.Less": "LT", "tf.LessEqual": "LE", "tf.Greater": "GT", "tf.GreaterEqual": "GE"}
_MIRRORED = {"LT": "GT", "LE": "GE", "GT": "LT", "GE": "LE"}
_DEEPEST = 32
"""Calls are followed no deeper, as they may be recursive."""


def given_by(block: Block) -> tuple[Value, ...]:
    """The operands of its terminator."""
    return block.last.operands if block.last else ()


@dataclass(frozen=True)
class Loop:
    """`test` and `body` are its regions' blocks, or those of the functions that it names."""

    op: Op
    test: Block
    body: Block

    @staticmethod
    def of(op: Op) -> Loop | None:
        """None unless `op` is one of `WHILES`, with one block each that fits its operands."""
        if op.name not in WHILES or op.opaque:
            return None
        functions = (find_symbol(op, str(op.attr(key))) for key in ("cond", "body"))
        regions = op.regions or [region for f in functions if f for region in f.regions]
        if [len(region.blocks) for region in regions] != [1, 1]:
            return None
        test, body = (region.blocks[0] for region in regions)
        lists = (op.operands, op.results, test.arguments, body.arguments, given_by(body))
        fits = len(set(map(len, lists))) == 1 and bool(given_by(test))
        return (
            Loop(op, test, body)
            if fits and given_by(test)[1:] in ((), tuple(test.arguments))
            else None
        )

    def is_invariant(self, index: int, depth: int = 0) -> bool:
        return handed_on(given_by(self.body)[index], depth=depth) is self.body.arguments[index]

    def only_collects(self, index: int, depth: int = 0) -> bool:
        """Whether the turns write items into this value, and nothing in the loop reads it."""
        given, unread = given_by(self.body)[index], not self.test.arguments[index].user_count
        return (
            unread
            and given.has_one_use
            and handed_on(given, True, depth) is self.body.arguments[index]
        )

    def trip_count(self) -> int | None:
        """Known where the test compares counters that start at, step by and end at constants."""
        return self._turns_while(given_by(self.test)[0])

    def _turns_while(self, condition: Value) -> int | None:
        op = handed_on(condition).op
        if op is not None and op.name == "tf.ToBool" and op.operands[0].type.shape == ():
            return self._turns_while(op.operands[0])
        if op is None or len(op.operands) != 2:
            return None
        if op.name in ("tf.LogicalAnd", *hlo("and")):
            a, b = map(self._turns_while, op.operands)
            return None if a is None or b is None else min(a, b)
        stated = op.attr("comparison_direction") if op.name in hlo("compare") else None
        direction = stated.case if isinstance(stated, EnumAttr) else _DIRECTIONS.get(op.name, "")
        counter, bound = map(handed_on, op.operands)
        if self._fixed(bound) is None:
            counter, bound, direction = bound, counter, _MIRRORED.get(direction, direction)
        if counter.owner is not self.test:
            return None
        first = self.op.operands[counter.index]
        if first.type.element != counter.type.element:
            return None
        start, step, limit = _number(first), self._step(counter.index), self._fixed(bound)
        if start is None or limit is None or not step or str(counter.type.element) == "i1":
            return None
        turns, limits = (
            _turns(direction, start, step, limit),
            integer_limits(dtype_of(counter.type)),
        )
        wraps = turns is not None and not limits.min <= start + turns * step <= limits.max
        return None if wraps else turns

    def _fixed(self, value: Value) -> int | None:
        value = handed_on(value)
        is_carried = value.owner in (self.test, self.body) and self.is_invariant(value.index)
        return _number(self.op.operands[value.index] if is_carried else value)

    def _step(self, index: int) -> int | None:
        op, counter = handed_on(given_by(self.body)[index]).op, self.body.arguments[index]
        if op is None or op.name not in _SIGNS or len(op.operands) != 2:
            return None
        a, b = map(handed_on, op.operands)
        if _SIGNS[op.name] > 0 and b is counter:
            a, b = b, a
        step = self._fixed(b) if a is counter else None
        return step and _SIGNS[op.name] * step


def _number(value: Value) -> int | None:
    values = constant_of(value) if value.type.is_integer else None
    return int(values.item()) if values is not None and values.size == 1 else None


def _turns(direction: str, start: int, step: int, limit: int) -> int | None:
    if direction == "NE":
        turns, rest = divmod(limit - start, step)
        return None if rest or turns < 0 else turns
    if direction not in _MIRRORED:
        return None
    sign = 1 if direction.startswith("L") else -1
    distance = sign * (limit - start) + direction.endswith("E")
    if distance <= 0:
        return 0
    return -(-distance // abs(step)) if sign * step > 0 else None


def handed_on(value: Value, updated: bool = False, depth: int = 0) -> Value:
    """The earliest value that reaches `value` unchanged. With `updated`, items may be written
    into it on the way, but nothing else may use it."""
    seen = {value}
    while (before := _before(value, updated, depth)) is not None and before not in seen:
        if updated and not before.has_one_use:
            break
        seen.add(value := before)
    return value


def _before(value: Value, updated: bool, depth: int) -> Value | None:
    op, index = value.op, value.index
    if op is None or op.opaque or depth > _DEEPEST:
        return None
    if has(op, Trait.WRAPPER):
        given = given_by(op.body) if len(op.regions) == 1 and op.has_body else ()
        return given[index] if index < len(given) else None
    if not op.operands:
        return None
    if has(op, Trait.IDENTITY):
        return op.operands[0]
    if op.name in _UPDATES:
        return op.operands[0] if updated and not op.attr("resize_if_index_out_of_bounds") else None
    if loop := Loop.of(op):
        keeps = loop.only_collects if updated else loop.is_invariant
        return op.operands[index] if keeps(index, depth + 1) else None
    callee = (
        find_symbol(op, str(op.attr(CALLEE_ATTRIBUTE[op.role]))) if has(op, Trait.CALL) else None
    )
    if callee is None or not callee.has_body or len(callee.regions[0].blocks) > 1:
        return None
    given = given_by(callee.body)
    if index >= len(given) or (updated and not given[index].has_one_use):
        return None
    source = handed_on(given[index], updated, depth + 1)
    is_passed = source.owner is callee.body and source.index < len(op.operands)
    return op.operands[source.index] if is_passed else None


def trip_count(op: Op) -> int | None:
    if has(op, Trait.COUNTED_LOOP):
        return static_turns(op)
    loop = Loop.of(op)
    return loop.trip_count() if loop else None
