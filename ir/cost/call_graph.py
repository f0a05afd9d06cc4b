"""Which ops name which functions, kept up to date one op at a time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter

from irstep.ir.attributes import symbols_in
from irstep.ir.core import Op
from irstep.ir.traits import Trait

Name = tuple[Op | None, str | None]
"""A function's module and its symbol."""


def symbols_of(op: Op) -> list[str]:
    """The symbols that `op` names in its attributes, once for each mention. A stored tensor
    names only its data."""
    if op.name in Trait.STORED.ops:
        return []
    return ["::".join(symbol.path) for symbol in symbols_in(op.attributes.values())]


def name_of(function: Op) -> Name:
    return function.parent, function.symbol


class CallGraph:
    """Edges join names, so they hold whether or not a function of that name exists."""

    def __init__(self) -> None:
        self.calls: dict[Op, tuple[Name, list[Name]]] = {}
        """For each call, the function that it is in and those that it names."""
        self._sites: dict[Name, dict[Op, None]] = {}
        self._edges: dict[Name, Counter[Name]] = {}
        self._cycles: dict[Name, int] = {}

    @property
    def has_cycles(self) -> bool:
        return bool(self._cycles)

    def add(self, call: Op, caller: Name) -> list[Name]:
        callees: list[Name] = [(caller[0], symbol) for symbol in symbols_of(call)]
        self.calls[call] = caller, callees
        self._edges.setdefault(caller, Counter()).update(callees)
        for callee in callees:
            self._sites.setdefault(callee, {})[call] = None
        return callees

    def remove(self, call: Op) -> list[Name]:
        caller, callees = self.calls.pop(call)
        edges = self._edges[caller]
        for callee in callees:
            self._sites[callee].pop(call, None)
            edges[callee] -= 1
            if not edges[callee]:
                del edges[callee]
        return callees

    def sites(self, callee: Name) -> Iterable[Op]:
        return self._sites.get(callee, ())

    def is_recursive(self, caller: Name, callee: Name) -> bool:
        return caller in self._cycles and self._cycles[caller] == self._cycles.get(callee)

    def is_called(self, callee: Name) -> bool:
        """Whether a function is called other than from a cycle that it is on."""
        if not self._cycles:
            return bool(self._sites.get(callee))
        return any(not self.is_recursive(self.calls[op][0], callee) for op in self.sites(callee))

    def closes_cycle(self, call: Op) -> bool:
        caller, callees = self.calls[call]
        seen, stack = set(callees), list(callees)
        while stack:
            reached = self._edges.get(stack.pop(), Counter()).keys() - seen
            seen |= reached
            stack += reached
        return caller in seen

    def callees_first(self) -> list[Name]:
        """The names on an edge, each after those that it calls. This also finds the cycles."""
        try:
            return list(TopologicalSorter(self._edges).static_order())
        except CycleError:
            # Imported late: it takes longer than measuring a model, and recursion is rare.
            import networkx as nx

        graph = nx.DiGraph({caller: list(callees) for caller, callees in self._edges.items()})
        groups = nx.condensation(graph)
        order: list[Name] = []
        for number in reversed(list(nx.topological_sort(groups))):
            members = list(groups.nodes[number]["members"])
            if len(members) > 1 or graph.has_edge(members[0], members[0]):
                self._cycles.update(dict.fromkeys(members, number))
            order += members
        return order
