"""XLA's auto-clustering: marks groups of fusible ops. `xla-cluster=PW+RED` chooses categories.

Four connected ops, not counting `Const` and `Identity`, get the same `_XlaCluster`, and a cluster
takes in its neighbours. Two stay apart if one is in no chosen category, works on strings or has
`_XlaCompile = false`, if their devices differ, or if merging would form a cycle. The order between
a write of a variable and other uses of its handle counts as a path.

The categories are those of `--tf_xla_ops_to_cluster`: `PW`, `RED`, `PWRED`, `REDUCEWINDOW`,
`REDUCEWINDOWPW`, `BN`, `Conv`, `SORT` and `MISC`. An op's name works too. The default is `FUSIBLE`,
which is all of them.

Where it stops short:
- irstep merges from the top down and XLA from the bottom up, so an op that could join either of
  two clusters may join the other.
- XLA takes large shared constants and some `Fill` ops out of clusters again. irstep does not.
- Deadness, `_XlaScope` and which element types a device has kernels for are not looked at.
- A cluster stays within one block, so ops in separate `tf_executor` islands never merge.
- Ops that come with the same `_XlaCluster` are taken to be connected.
"""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from itertools import count, zip_longest

from irstep.ir import Op
from irstep.ir.attributes import StringAttr
from irstep.ir.cost.op_cost import CLUSTER
from irstep.ir.types import STRING
from irstep.rewrites.rules.options import RuleOptions
from irstep.rewrites.rules.pattern import any_op
from irstep.rewrites.rules.rule import Failure, Match, Rule, condition, rule

from .categories import ALL, CATEGORIES, chosen_ops
from .graph import NodeOf, cluster_of, consumers, detour, members, node_of, producers

SMALLEST = 4
_UNCOUNTED = ("tf.Const", "tf.Identity")
_SHOWN = 4
_SEED = object()
"""The node of the ops that are being gathered for a new cluster."""


def title(op: Op) -> str:
    return f"{op.result.name.partition('#')[0]} ({op.name})" if op.results else op.name


def listed(reasons: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(reasons))
    more = [f"and {len(distinct) - _SHOWN} more"] if len(distinct) > _SHOWN else []
    return "; ".join(distinct[:_SHOWN] + more)


def neighbours(op: Op) -> Iterator[tuple[Op, tuple[Op, Op]]]:
    """Each op next to `op`, and the edge between them as (producer, consumer)."""
    yield from ((other, (other, op)) for other in dict.fromkeys(producers(op)))
    users = (other for other in dict.fromkeys(consumers(op)) if other.next is not None)
    yield from ((other, (op, other)) for other in users)


def counted(ops: Iterable[Op]) -> int:
    return sum(op.name not in _UNCOUNTED for op in ops)


@dataclass(frozen=True)
class Clustering:
    """Decides which ops may share a cluster. `choice` is how the user spelled `ops`."""

    choice: str
    ops: frozenset[str]

    def refusal(self, op: Op) -> str | None:
        """Why `op` can be in no cluster."""
        if op.name not in self.ops:
            its = [category for category, names in CATEGORIES.items() if op.name in names]
            if its:
                return f"{title(op)} is in the category {its[0]}, and only {self.choice} is chosen"
            return f"{title(op)} is in no fusible category"
        if op.attr("_XlaCompile") is False:
            return f"{title(op)} has _XlaCompile = false"
        if any(value.type.element == STRING for value in op.operands + op.results):
            return f"{title(op)} works on strings"
        return None

    def obstacle(self, other: Op, edge: tuple[Op, Op], node: NodeOf = node_of) -> str | None:
        """Why `other` cannot share a cluster with the op at the other end of `edge`."""
        if (refusal := self.refusal(other)) is not None:
            return refusal
        if edge[0].attr("device", "") != edge[1].attr("device", ""):
            return f"{title(other)} is on another device"
        through = detour(*edge, node)
        if through is None:
            return None
        return f"merging with {title(other)} would form a cycle through {title(through)}"

    def seed(self, root: Op) -> list[Op] | Failure:
        """Enough free ops around `root` to make a cluster."""
        group, reasons = {root: None}, []

        def node(op: Op) -> Hashable:
            return _SEED if op in group else node_of(op)

        queue = [root]
        for op in queue:
            for other, edge in neighbours(op):
                if other in group:
                    continue
                reason = self.obstacle(other, edge, node)
                if reason is None and cluster_of(other) is not None:
                    reason = f"{title(other)} is in {cluster_of(other)}"
                if reason is not None:
                    reasons.append((other, reason))
                    continue
                group[other] = None
                queue.append(other)
                if other.name not in _UNCOUNTED and counted(group) >= SMALLEST:
                    return queue
        size = f"the cluster would be too small: it counts {counted(group)} of {SMALLEST} ops"
        left = listed(reason for other, reason in reasons if other not in group)
        return Failure(f"{size}; {left}" if left else size)

    def partner(self, root: Op) -> Op | Failure:
        """A neighbour to merge with. At least one of the two is in a cluster."""
        reasons = []
        for other, edge in neighbours(root):
            if node_of(other) == node_of(root):
                continue
            if cluster_of(root) is None and cluster_of(other) is None:
                reason = self.refusal(other) or f"{title(other)} is in no cluster either"
            elif (obstacle := self.obstacle(other, edge)) is None:
                return other
            else:
                reason = obstacle
            reasons.append(reason)
        return Failure(listed(reasons) or "it has no neighbour in its block to be merged with")


def mark(m: Match, ops: Iterable[Op], name: str) -> None:
    for op in ops:
        m.editor.set_attribute(op, CLUSTER, StringAttr(name))


def merge(m: Match, a: Op, b: Op) -> None:
    """The smaller node takes the other's name, so that a large cluster is not marked anew."""
    if cluster_of(a) is not None and cluster_of(b) is not None:
        pairs = zip_longest(members(a), members(b))
        b_is_smaller = next((x is not None for x, y in pairs if x is None or y is None), False)
    else:
        b_is_smaller = cluster_of(b) is None
    small, large = (b, a) if b_is_smaller else (a, b)
    mark(m, list(members(small)), str(cluster_of(large)))


def rules(options: RuleOptions) -> list[Rule]:
    choice = options.argument or ALL
    clustering = Clustering(choice, chosen_ops(choice))

    @condition(f"it is one of the {choice} ops")
    def is_candidate(m: Match) -> bool | Failure:
        refusal = clustering.refusal(m.root)
        return refusal is None or Failure(refusal)

    @condition("it counts, and is in no cluster")
    def is_free(m: Match) -> bool | Failure:
        if (cluster := cluster_of(m.root)) is not None:
            return Failure(f"it is in {cluster} already")
        return bool(counted([m.root])) or Failure(f"{m.root.name} does not count towards a cluster")

    @condition(f"{SMALLEST} ops can merge without a cycle")
    def has_company(m: Match) -> bool | Failure:
        found = clustering.seed(m.root)
        return found if isinstance(found, Failure) else True

    @condition("a neighbour can merge with it without a cycle")
    def has_partner(m: Match) -> bool | Failure:
        found = clustering.partner(m.root)
        return found if isinstance(found, Failure) else True

    @rule(any_op(), where=[is_candidate, has_partner], benefit=2)
    def grow_cluster(m: Match) -> None:
        """A cluster and the op or cluster next to it become one."""
        other = clustering.partner(m.root)
        assert isinstance(other, Op)
        m.ops.append(other)
        merge(m, m.root, other)

    @rule(any_op(), where=[is_candidate, is_free, has_company])
    def start_cluster(m: Match) -> None:
        """Four connected ops, not counting Const and Identity, become a cluster."""
        ops = clustering.seed(m.root)
        assert isinstance(ops, list)
        m.ops += ops[1:]
        taken = {cluster_of(op) for op in m.editor.module.walk()}
        mark(m, ops, next(name for n in count() if (name := f"cluster_{n}") not in taken))

    return [grow_cluster, start_cluster]
