"""Finds where two functions differ, and cuts each place out as two small functions."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property

from irstep.ir.analysis.buffers import global_buffers, uses_buffers
from irstep.ir.analysis.extract import extract, free_values
from irstep.ir.analysis.state import (
    callees,
    global_tensors,
    initializers,
    is_handle,
    state_identities,
    touches_state,
    variable_identities,
    writes_state,
)
from irstep.ir.core import Op, Value, captured_values
from irstep.ir.dialects import definitions
from irstep.ir.diff.fingerprint import same_attribute
from irstep.ir.diff.structure import Changed, diff_ops
from irstep.ir.module import function_type
from irstep.rewrites.check.cut import constant_source, is_inert, with_constants
from irstep.rewrites.check.hazards import known_variables
from irstep.rewrites.check.probing.budget import flops_of

Site = frozenset[Op]
"""Connected ops of both functions' bodies, with the partner of each that has one."""
_RADIUS = 16
_MIXING_FROM = 8
"""FLOPs for each element, from which an op with two operands sums products."""


class Changes:
    """`sites` is None where a change cannot be judged apart from the rest: one to the signature,
    the blocks or the stored values."""

    def __init__(self, before: Op, after: Op) -> None:
        self.before, self.after = before, after
        self._diff = diff_ops(before, after, only_to_tell=False)
        self._ops, self._values = self._diff.matching.ops, self._diff.matching.values
        self._callees: dict[tuple[Op, Op], bool] = {}

    @cached_property
    def sites(self) -> list[Site] | None:
        functions = self.before, self.after
        if not self._has_same_surroundings():
            return None
        if uses_buffers([*self.before.walk(), *self.after.walk()]):
            # Views alias, so no place can be judged apart from the rest.
            return None if self._changed or self._globals_differ() else []
        if any(f.body.last not in self._ops for f in functions):
            return None
        return self._connected(self._changed | self._state_span)

    def _globals_differ(self) -> bool:
        old, new = (
            {holder.symbol: holder.attributes for holder in global_buffers(function.walk())}
            for function in (self.before, self.after)
        )
        return old.keys() != new.keys() or not all(
            same_attribute(old[name].get(key), new[name].get(key))
            for name in old
            for key in {*old[name], *new[name]}
        )

    @cached_property
    def _is_stateful(self) -> bool:
        return writes_state(self.before) or writes_state(self.after)

    @cached_property
    def _state_span(self) -> set[Op]:
        """In a function that writes, the reads and writes from the first that changed to the
        last. Their order counts, so they are in one site."""
        if not self._is_stateful or not any(map(touches_state, self._changed)):
            return set()
        turns: dict[Op, int] = {}
        for function in (self.before, self.after):
            passed = 0
            for op in filter(touches_state, function.body):
                turns[op] = passed
                passed += op not in self._changed
        changed = [turn for op, turn in turns.items() if op in self._changed]
        span = range(min(changed), max(changed))
        return {op for op, turn in turns.items() if op in self._changed or turn in span}

    def _has_same_surroundings(self) -> bool:
        functions = self.before, self.after
        old, new = (global_tensors(function) for function in functions)
        starters = [initializers(function) for function in functions]
        return (
            all(len(function.regions[0].blocks) == 1 for function in functions)
            and len({len(function_type(function).inputs) for function in functions}) == 1
            and variable_identities(self.before) == variable_identities(self.after)
            and all(_same_labels(self.before, self.after, of) for of in ("arg_attrs", "res_attrs"))
            and old.keys() == new.keys()
            and all(
                same_attribute(*(side[k].attributes["value"] for side in (old, new))) for k in old
            )
            and len(starters[0]) == len(starters[1])
            and not any(map(self._callee_differs, *starters))
        )

    @cached_property
    def _changed(self) -> set[Op]:
        """A changed constant counts as a change to the ops that it leads to."""
        diff = self._diff
        edited = [change.old for change in diff.changed if _is_telling(change)]
        edited += [op for op in self.before.walk() if op in self._ops and self._calls_changed(op)]
        stack = [
            self._top(op) for op in (*diff.removed, *diff.added, *edited) if op.function is not op
        ]
        seen, found = set[Op](), set[Op]()
        while stack:
            op = stack.pop()
            if op not in seen:
                seen.add(op)
                stack += [self._ops[op]] if op in self._ops else ()
                if _is_constant(op) or is_handle(op):
                    stack += self._users(op)
                if not _is_constant(op):
                    found.add(op)
        return found

    def _calls_changed(self, op: Op) -> bool:
        old, new = callees(op), callees(self._ops[op])
        return len(old) != len(new) or any(map(self._callee_differs, old, new))

    def _callee_differs(self, old: Op, new: Op) -> bool:
        if (old, new) not in self._callees:
            # This stands while a function that calls itself is being compared.
            self._callees[old, new] = False
            has_bodies = all(f.has_body for f in (old, new))
            self._callees[old, new] = has_bodies and Changes(old, new).sites != []
        return self._callees[old, new]

    def _top(self, op: Op) -> Op:
        """The op of the function's own body that is or holds `op`."""
        while op.parent is not None and op.parent not in (self.before, self.after):
            op = op.parent
        return op

    def _users(self, op: Op) -> list[Op]:
        return [self._top(user) for result in op.results for user in result.users]

    def _makers(self, op: Op) -> list[Op]:
        return [value.op for value in captured_values(op) if value.op is not None]

    def _connected(self, ops: set[Op]) -> list[Site]:
        # Imported late: it takes a fifth of a second, which the first frame need not wait for.
        import networkx as nx

        graph: nx.Graph[Op] = nx.Graph()
        graph.add_nodes_from(ops)
        for op in ops:
            near = [*self._makers(op), self._ops.get(op)]
            near += [new.op for pair in self._taken(op, ops) for new in pair]
            graph.add_edges_from((op, other) for other in near if other in ops)
        nx.add_path(graph, self._state_span & ops)
        sites = map(frozenset, nx.connected_components(graph))
        return sorted(sites, key=lambda site: min(op.place for op in site))

    def _taken(self, op: Op, site: set[Op] | Site) -> Iterator[tuple[Value, Value]]:
        """What each op outside `site` that uses a result of `op` takes there, before and after."""
        for user, index in (use for result in op.results for use in result.uses):
            partner = self._ops.get(user)
            if (
                partner is not None
                and self._top(user) not in site
                and index < len(partner.operands)
            ):
                pair = user.operands[index], partner.operands[index]
                yield pair if user.function is self.before else pair[::-1]

    def cut(self, site: Site) -> tuple[Op, Op] | None:
        """Both forms of `site`, over the same inputs and results."""
        ends = self.before.body.last, self.after.body.last
        assert ends[0] is not None and ends[1] is not None
        ops = sorted(site - set(ends), key=lambda op: op.place)
        pairs = [pair for op in ops for pair in self._taken(op, site)]
        if ends[0] in site:
            returned = zip(ends[0].operands, ends[1].operands, strict=True)
            pairs += [(a, b) for a, b in returned if a.op in site or not self._are_one(a, b)]
        old_outputs, new_outputs = ([pair[n] for pair in dict.fromkeys(pairs)] for n in (0, 1))
        old = with_constants([op for op in ops if op.function is self.before], old_outputs)
        new = with_constants([op for op in ops if op.function is self.after], new_outputs)
        needed = free_values(new, new_outputs)
        if any(value not in self._values for value in needed):
            return None
        same = {value: self._values[value] for value in needed}
        inputs = list(dict.fromkeys([*free_values(old, old_outputs), *same.values()]))
        if any(value.op in old for value in inputs):
            return None
        sides = extract(old, inputs, old_outputs), extract(new, inputs, new_outputs, same)
        for function in sides:
            state_identities(function, known_variables(inputs))
        return sides

    def _are_one(self, old: Value, new: Value) -> bool:
        return self._values.get(old) is new and not (old.op and _is_constant(old.op))

    def with_context(self, sites: Iterable[Site]) -> list[Site]:
        """`sites` and the ops around them, as far as the next sums over weights. A compiler may
        rely on what those ops do, such as on a Relu's giving no negative value; it does not rely
        on the values of trained weights."""
        ops = {op for site in sites for op in site}
        for step in (self._makers, self._users):
            front = set(ops)
            for _ in range(_RADIUS):
                front = {n for op in front for n in step(op) if n not in ops and self._is_near(n)}
                ops |= (front := self._with_partners(front))
        return self._connected(self._with_sites(ops))

    def _is_near(self, op: Op) -> bool:
        if op.next is None or _is_constant(op) or touches_state(op):
            return False
        size = (op.result.type.size or 1) if op.results else 1
        is_mixing = len(op.operands) > 1 and flops_of(op) >= _MIXING_FROM * size
        weights = (v for v in op.operands if v.type.is_float and (v.type.rank or 0) > 1)
        return not (is_mixing and any(map(_is_weight, weights)))

    def _with_partners(self, ops: set[Op]) -> set[Op]:
        return ops | {self._ops[op] for op in ops if op in self._ops}

    def _with_sites(self, ops: set[Op]) -> set[Op]:
        return ops.union(*(site for site in self.sites or () if not ops.isdisjoint(site)))

    def joined(self, sites: list[Site]) -> list[Site]:
        """`sites` with the ops between them and up to where they meet, since one change may make
        up for another."""
        numbers = {op: frozenset([n]) for n, site in enumerate(sites) for op in site}
        reached, meetings = dict[Op, frozenset[int]](), []
        for op in self.before.body:
            sources = [reached[maker] for maker in self._makers(op) if maker in reached]
            sources += [numbers[op]] if op in numbers else []
            sources += [numbers[new.op] for new in self._new_operands(op) if new.op in numbers]
            if sources and op.next is not None:
                reached[op] = frozenset().union(*sources)
                meetings += [op] if reached[op] not in sources else []
        between: set[Op] = set()
        while meetings:
            if (op := meetings.pop()) not in between and not (
                self._is_stateful and touches_state(op)
            ):
                between.add(op)
                meetings += [maker for maker in self._makers(op) if maker in reached]
        return self._connected(self._with_sites(self._with_partners(between | set(numbers))))

    def _new_operands(self, op: Op) -> tuple[Value, ...]:
        return self._ops[op].operands if op in self._ops else ()

    def words(self, site: Site) -> str:
        """What changed in `site`."""
        ops = sorted(site & self._changed, key=lambda op: op.place)
        old, new = ([op for op in ops if op.function is f] for f in (self.before, self.after))
        first = (old or new)[0]
        place = first.result.name if first.results else first.name
        names = [_listed([op.name for op in side]) for side in (old, new)]
        return f"at {place}, " + (names[0] if names[0] == names[1] else " → ".join(names))


def _listed(names: list[str]) -> str:
    distinct = list(dict.fromkeys(names))
    return ", ".join(distinct[:3]) + (", …" if distinct[3:] else "") or "nothing"


def _is_constant(op: Op) -> bool:
    """Whether the op's result comes from nothing but constants."""
    source = constant_source(op.result) if op.results else []
    return bool(source) and not free_values(source)


def _is_weight(value: Value) -> bool:
    """Whether `value` is an argument, a constant or a variable's, at most rearranged."""
    op = value.op
    if op is None or _is_constant(op) or touches_state(op):
        return True
    definition = definitions().get(op.role)
    is_moved = definition is not None and definition.flops == 0 and bool(op.operands)
    return is_moved and _is_weight(op.operands[0])


def _is_telling(change: Changed) -> bool:
    others = change.operands or change.types or change.blocks or change.moved or change.reordered
    return bool(others) or not all(map(is_inert, change.attributes))


def _same_labels(before: Op, after: Op, of: str) -> bool:
    return same_attribute(before.attributes.get(of), after.attributes.get(of))
