"""A block's ops as a graph in which each cluster is one node."""

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator

from irstep.ir import Op
from irstep.ir.analysis.state import is_resource
from irstep.ir.attributes import StringAttr
from irstep.ir.core import captured_values
from irstep.ir.cost.op_cost import CLUSTER
from irstep.ir.dialects import effect_of
from irstep.ir.dialects.definition import Effect

Edges = Callable[[Op], list[Op]]
NodeOf = Callable[[Op], Hashable]
"""Equal for the ops of one node."""
_CONFLICTS = ({Effect.WRITES}, {Effect.READS, Effect.WRITES})


def cluster_of(op: Op) -> str | None:
    mark = op.attributes.get(CLUSTER)
    return mark.value or None if isinstance(mark, StringAttr) else None


def node_of(op: Op) -> Hashable:
    return cluster_of(op) or op


def _beside(op: Op, others: Iterable[Op | None]) -> list[Op]:
    """The ops of `op`'s block that are or hold `others`."""
    found = []
    for other in others:
        while other is not None and other.block is not op.block:
            other = other.parent
        if other is not None and other is not op:
            found.append(other)
    return found


def producers(op: Op) -> list[Op]:
    makers = [value.owner for value in (captured_values(op) if op.regions else op.operands)]
    return [maker for maker in makers if isinstance(maker, Op) and maker.block is op.block]


def consumers(op: Op) -> list[Op]:
    return _beside(op, [user for result in op.results for user in result.users])


def _assumed_effect(op: Op) -> Effect:
    return Effect.WRITES if op.regions else effect_of(op) or Effect.WRITES


def _rivals(op: Op) -> list[Op]:
    """The ops whose order with `op` has to stay, as one of the two writes a variable of both."""
    if _assumed_effect(op) is Effect.PURE:
        return []
    handles = (value for value in captured_values(op) if is_resource(value.type))
    users = _beside(op, (user for handle in handles for user in handle.users))
    return [user for user in users if {_assumed_effect(op), _assumed_effect(user)} in _CONFLICTS]


def _earlier(op: Op) -> list[Op]:
    return producers(op) + [other for other in _rivals(op) if other.is_before(op)]


def _later(op: Op) -> list[Op]:
    return consumers(op) + [other for other in _rivals(op) if op.is_before(other)]


def members(op: Op) -> Iterator[Op]:
    """The ops of the node that `op` is in."""
    node, found, seen = node_of(op), [op], {op}
    for member in found:
        yield member
        for other in (*producers(member), *consumers(member)):
            if other not in seen and node_of(other) == node:
                seen.add(other)
                found.append(other)


def _search(start: Op, goal: Op, along: Edges, back: Edges, node: NodeOf) -> Iterator[Op | None]:
    """Gives None for each op that it visits, and ends with the op on a detour if it finds one."""
    home, target = node(start), node(goal)
    queue, seen = deque([start]), {start}
    while queue:
        op = queue.popleft()
        here = node(op)
        reached = along(op)
        if here is not op:
            reached += [other for other in back(op) if node(other) == here]
        for other in reached:
            if other in seen:
                continue
            if node(other) == target:
                if here != home:
                    yield op
                    return
            else:
                seen.add(other)
                queue.append(other)
        yield None


def detour(producer: Op, consumer: Op, node: NodeOf = node_of) -> Op | None:
    """An op on a way from the producer's node to the consumer's that leads through a third.
    Merging the two would then make a cycle.

    Either search alone decides it, and one is nearly always short, so they take turns.
    """
    upwards = _search(consumer, producer, _earlier, consumers, node)
    downwards = _search(producer, consumer, _later, producers, node)
    for above, below in zip(upwards, downwards, strict=False):
        if above or below:
            return above or below
    return None
