"""Keeps a row for each of the compiler's ops, and tells which rows have changed.

An op that is touched is read again. If it has changed, so are its neighbours in the graph and in
its block, which finds what a pattern does behind the rewriter's back. So a step costs what it
changes. `sweep` touches all that differs under an op.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from . import layout
from .layout import Layout, RawOp, Wary, results_of, word
from .terms import Printer

MISSING = -1
"""The number of a value whose op or block is not in the module."""


class Node:
    """An op's results have the numbers after its own."""

    __slots__ = ("number", "operands", "raw", "row")

    def __init__(self, number: int) -> None:
        self.number = number
        self.raw: RawOp | None = None
        self.row: list[object] = []
        self.operands: list[int] = []


class Mirror:
    """A dialect conversion erases and replaces nothing until its end. `hidden` and `replaced` hold
    what it has promised, and the rows show that as done. `journal` lists the ops that changed."""

    printer: Printer
    wary: Wary

    def __init__(self, top: int) -> None:
        self.top = top
        self._layout = Layout(top)
        self.nodes: dict[int, Node] = {}
        self.hidden: dict[int, int] = {}
        self.replaced: dict[int, int] = {}
        self.journal: list[int] = []
        self.touched: dict[int, None] = {}
        self._forced: set[int] = set()
        self._loose: set[int] = set()
        self._parked: dict[int, int] = {}
        self._users: dict[int, set[int]] = defaultdict(set)
        self._owners: dict[int, int] = {}
        self._members: dict[int, set[int]] = defaultdict(set)
        self._followers: dict[int, int] = {}
        self._last: dict[int, int] = {}
        self._others: dict[object, int] = {}
        self._count = 0
        self._present: dict[int, bool] = {}
        self._rows: dict[int, list[object]] = {}
        self._gone: list[int] = []

    @property
    def is_stale(self) -> bool:
        return bool(self.touched or self._gone)

    def touch(self, op: int) -> None:
        self.touched[op] = None
        self._forced.add(op)

    def touch_around(self, op: int) -> None:
        """For a pattern's root, which may be gone."""
        node = self.nodes.get(op)
        self.touch(op)
        if node is not None and node.raw is not None:
            self._spread(op, node.raw, node.operands)
            self._look_at(self._users_of(results_of(op, node.raw.counts[0])))
            if node.raw.regions and self._is_present(op):
                self.sweep(op)

    def erase(self, op: int) -> None:
        """The op is about to be freed, and its address may go to another."""
        if op in self.nodes:
            self._drop(op)

    def hide(self, op: int) -> None:
        self.hidden[op] = word(op + 48)
        self.touch(op)

    def replace(self, old: int, new: int) -> None:
        if new and new != old:
            self.replaced[old] = new
            for user in self._users.get(old, ()):
                self.touch(user)

    def insert(self, op: int) -> None:
        if op in self.hidden and op not in self._parked and op not in self.nodes:
            self._forget_promise(op)
        self.touch(op)

    def take_back(self, hidden: int, replaced: int, journal: int) -> None:
        """Return to when `hidden`, `replaced` and `journal` had these lengths."""
        while len(self.hidden) > hidden:
            self.touch(self.hidden.popitem()[0])
        while len(self.replaced) > replaced:
            self.replaced.popitem()
        for op in self.journal[journal:]:
            self.touch(op)

    def end_conversion(self) -> None:
        self._parked.clear()
        self.hidden.clear()
        self.replaced.clear()
        self.journal.clear()

    def resemblance(self) -> float:
        """The share of the module's ops that are known, at the same address with the same name."""
        ops = list(self._walk(self.top))
        known = ((self.nodes[op].raw, raw) for op, raw in ops if op in self.nodes)
        same = sum(
            old is not None and old[:2] == raw[:2] and old[5] == raw[5] for old, raw in known
        )
        return same / len(ops)

    def sweep(self, scope: int, everything: bool = False) -> None:
        nodes, present = self.nodes, self._present
        seen: dict[int, set[int]] = {}
        for op, raw in self._walk(scope):
            node = nodes.get(op)
            if everything or node is None or node.raw != raw or node.operands != raw.operands:
                self.touch(op)
            if not self.hidden:
                present[op] = True
            if op != scope:
                seen[raw.block].add(op)
            for block in _blocks(raw) if raw.regions else ():
                seen[block] = set()
        for block, ops in seen.items():
            self._look_at(self._members[block] - ops)

    def changes(self) -> tuple[list[list[object]], list[int]]:
        """The rows that are new or changed since the last call, and the ops that are gone."""
        for op in self._loose:
            self.touch(op)
        self._loose.clear()
        # A conversion that never rolls back erases at once.
        for op in [op for op in self.touched if op in self.hidden]:
            if not self.wary.block_of(op) or word(op + 48) != self.hidden[op]:
                self._forget_promise(op)
        while self.touched:
            batch, self.touched = self.touched, {}
            for op in batch:
                self._visit(op)
        self._present.clear()
        found = list(self._rows.values()), self._gone
        self._rows, self._gone = {}, []
        return found

    def _walk(self, scope: int) -> Iterable[tuple[int, RawOp]]:
        stack = [iter((scope,))]
        while stack:
            for op in stack[-1]:
                raw = self._layout.read_op(op)
                yield op, raw
                if raw.regions:
                    stack += [self._layout.ops_in(block) for block in reversed(_blocks(raw))]
                    break
            else:
                stack.pop()

    def _forget_promise(self, op: int) -> None:
        del self.hidden[op]
        self._parked.pop(op, None)
        node = self.nodes.get(op)
        for value in results_of(op, node.raw.counts[0] if node and node.raw else 1):
            self.replaced.pop(value, None)

    def _is_present(self, op: int) -> bool:
        if op not in self._present:
            block = 0 if op == self.top or op in self.hidden else self.wary.block_of(op)
            self._present[op] = False
            self._present[op] = op == self.top or self._is_attached(block)
        return self._present[op]

    def _is_attached(self, block: int) -> bool:
        if block and -block not in self._present:
            parent = self.wary.op_around(block)
            self._present[-block] = bool(parent) and self._is_present(parent)
        return self._present.get(-block, False)

    def _visit(self, op: int) -> None:
        node, is_forced = self.nodes.get(op), op in self._forced
        self._forced.discard(op)
        if not self._is_present(op):
            if node is not None:
                self._drop(op)
            return
        raw = self._layout.read_op(op)
        # Uses are often replaced unannounced: a new value has users, or an old one has none.
        for value in results_of(op, raw.counts[0]):
            if node is None or node.raw is None:
                self._look_at(layout.users_of(value))
            elif not word(value):
                self._look_at(self._users.get(value, ()))
        if node is not None and node.raw is not None:
            if node.raw == raw and not is_forced:
                return
            if node.raw[:2] != raw[:2]:
                self._drop(op)
                self.touch(op)
                return
        self._update(op, self._node(op), raw)

    def _node(self, op: int) -> Node:
        if op not in self.nodes:
            number = self._parked.pop(op, None)
            self.nodes[op] = Node(self._take(layout.result_count(op)) if number is None else number)
            self.touched[op] = None
        return self.nodes[op]

    def _take(self, more: int = 0) -> int:
        self._count += 1 + more
        return self._count - more

    def _other(self, key: object) -> int:
        """The number of a block, or of a block and one of its arguments."""
        if key not in self._others:
            self._others[key] = self._take()
        return self._others[key]

    def _update(self, op: int, node: Node, raw: RawOp) -> None:
        old, printer = node.raw, self.printer
        operands = [self._final(value) for value in raw.operands] if self.replaced else raw.operands
        values = [self._value(value) for value in operands]
        if MISSING in values:
            self._loose.add(op)
        previous = raw.previous
        while previous in self.hidden:
            previous = word(previous) & ~7
        is_first = op == self.top or previous == self._layout.list_of(raw.block)
        self._followers[previous] = op
        row: list[object] = [
            node.number,
            0 if op == self.top else self._other(raw.block),
            0 if is_first else self._node(previous).number,
            printer.op_name(raw.name),
            values,
            [printer.type(type_) for type_ in raw.types],
            printer.properties(op, raw.attributes) if raw.properties else None,
            printer.dictionary(raw.attributes),
            printer.location(raw.location),
            [self._other(block) for block in raw.successors],
            [[self._block_row(*block) for block in region] for region in raw.regions],
        ]
        if row == node.row and raw == old and operands == node.operands:
            return
        if old is not None:
            self._unlink(op, old, node.operands)
        self._link(op, raw, operands)
        if row != node.row:
            self._rows[node.number] = row
            self.journal.append(op)
            # An op that only has a new neighbour tells nothing about the ops around it.
            if old is not None and row[3:] != node.row[3:]:
                self._spread(op, old, node.operands)
            if row[3:] != node.row[3:]:
                self._spread(op, raw, operands)
                self._reshape(old, raw)
        if old is None or old[2:5] != raw[2:5]:
            self._look_beside(raw)
            self._look_beside(old or raw)
        if old is None:
            self._force_next(raw)
        node.raw, node.row, node.operands = raw, row, operands

    def _block_row(self, block: int, arguments: tuple[layout.Argument, ...]) -> list[object]:
        printer = self.printer
        rows = [
            [self._other((block, value)), printer.type(type_), printer.location(location)]
            for value, type_, location in arguments
        ]
        return [self._other(block), rows]

    def _final(self, value: int) -> int:
        for _ in self.replaced:
            if value not in self.replaced:
                break
            value = self.replaced[value]
        return value

    def _value(self, value: int) -> int:
        if not value:
            return MISSING
        owner, index, is_argument = layout.owner_of(value)
        if not is_argument:
            self._owners[value] = owner
            return self._node(owner).number + 1 + index if self._is_present(owner) else MISSING
        if not self._is_attached(owner):
            # A conversion of a block's types moves its ops to a new block, and leaves its uses.
            heir = self.wary.block_of(self._last.get(owner, 0))
            arguments = self._layout.arguments_of(heir) if self._is_attached(heir) else []
            if len(arguments) != len(self._layout.arguments_of(owner)):
                return MISSING
            owner, value = heir, arguments[index]
        self._owners.pop(value, None)
        if (owner, value) not in self._others:
            self.touched[layout.op_around(owner)] = None
        return self._other((owner, value))

    def _link(self, op: int, raw: RawOp, operands: list[int]) -> None:
        self._members[raw.block].add(op)
        if raw.next == self._layout.list_of(raw.block):
            self._last[raw.block] = op
        for value in operands:
            self._users[value].add(op)

    def _unlink(self, op: int, raw: RawOp, operands: list[int]) -> None:
        self._members[raw.block].discard(op)
        for value in operands:
            self._users[value].discard(op)

    def _drop(self, op: int) -> None:
        node = self.nodes.pop(op)
        self._loose.discard(op)
        self._rows.pop(node.number, None)
        if op in self.hidden or (self.hidden and self.wary.block_of(op)):
            self._parked[op] = node.number
        if node.raw is not None:
            self._gone.append(node.number)
            self.journal.append(op)
            self._unlink(op, node.raw, node.operands)
            self._spread(op, node.raw, node.operands)
            if op in self._followers:
                self.touch(self._followers.pop(op))
            self._reshape(node.raw, None)
            for user in self._users_of(results_of(op, node.raw.counts[0])):
                self.touch(user)

    def _spread(self, op: int, raw: RawOp, operands: list[int]) -> None:
        self._look_at(self._owners[value] for value in operands if value in self._owners)
        self._look_beside(raw)
        if op != self.top and raw.next == self._layout.list_of(raw.block):
            self._look_at([self.wary.op_around(raw.block)])

    def _look_beside(self, raw: RawOp) -> None:
        self._look_at(
            op for op in (raw.previous, raw.next) if op != self._layout.list_of(raw.block)
        )

    def _force_next(self, raw: RawOp) -> None:
        """The row of the next op that shows names this one, though its memory may be the same."""
        following = raw.next
        while following in self.hidden:
            following = self.wary.words(following)[1]
        if following and following != self._layout.list_of(raw.block):
            self.touch(following)

    def _reshape(self, old: RawOp | None, new: RawOp | None) -> None:
        """Look at what is in, or takes a value from, the blocks that have come, gone or changed."""
        before, after = (
            dict(b for r in (raw.regions if raw else ()) for b in r) for raw in (old, new)
        )
        for block, arguments in before.items():
            if after.get(block) != arguments:
                for user in self._users_of(value for value, _, _ in arguments):
                    self.touch(user)
            if block not in after:
                self._look_at(self._members[block])
        for block in after.keys() - before.keys():
            self._look_at(self._layout.ops_in(block))

    def _users_of(self, values: Iterable[int]) -> list[int]:
        return [user for value in values for user in self._users.get(value, ())]

    def _look_at(self, ops: Iterable[int]) -> None:
        self.touched.update(dict.fromkeys(filter(None, ops)))


def _blocks(raw: RawOp) -> list[int]:
    return [block for region in raw.regions for block, _ in region]
