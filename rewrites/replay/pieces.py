"""Splits a diff into connected pieces, in an order in which they can be applied.

Changed ops hang together where one uses another's result, unless that value is a seam: one that
has an equal on the other side. Constants join nothing, as unrelated ops share them.
"""

from __future__ import annotations

import enum
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from irstep.ir.analysis.buffer_flow import buffers_written
from irstep.ir.analysis.state import is_resource
from irstep.ir.attributes import SymbolAttr, TypeAttr
from irstep.ir.core import Op, Value
from irstep.ir.dense import ElementsAttr
from irstep.ir.dialects import has
from irstep.ir.diff.fingerprint import is_scope, same_attribute
from irstep.ir.diff.matching import is_constant
from irstep.ir.diff.structure import Changed, Diff
from irstep.ir.traits import Trait
from irstep.ir.types import compatible
from irstep.rewrites.check.cut import is_inert

from .seams import SeamFinder

_SIGNATURE = frozenset({"function_type", "sym_name"})


class PieceKind(enum.Enum):
    """In the order in which they are applied."""

    NEW_SYMBOL = enum.auto()
    LABELS = enum.auto()
    REWRITE = enum.auto()
    CONSTANTS = enum.auto()
    OLD_SYMBOL = enum.auto()


@dataclass(eq=False)
class Piece:
    """`removed` holds old ops and `added` new ones, in the order of the text. `replaced` gives
    a new value for an old one. Of a function that comes or goes, only the top op is listed."""

    kind: PieceKind
    removed: list[Op] = field(default_factory=list)
    added: list[Op] = field(default_factory=list)
    changed: list[Changed] = field(default_factory=list)
    replaced: list[tuple[Value, Value]] = field(default_factory=list)


def split(diff: Diff) -> list[Piece]:
    return _Splitter(diff).pieces()


def changes_shape(change: Changed) -> bool:
    """Whether the ops within a changed op must change at the same time."""
    signature = change.types or not _SIGNATURE.isdisjoint(change.attributes)
    return change.blocks or (bool(change.old.regions) and signature)


class _Splitter:
    """An op that survives is known by its old self."""

    def __init__(self, diff: Diff) -> None:
        self.matching = diff.matching
        self.side: dict[tuple[PieceKind, Op | None], Piece] = {}
        self.gone: dict[tuple[Op | None, str], Piece] = {}
        self.removed = self._without_symbols(diff.removed, PieceKind.OLD_SYMBOL)
        self.added = self._without_symbols(diff.added, PieceKind.NEW_SYMBOL)
        self.holders = {op: op for op in (*self.removed, *self.added) if op.regions}
        for change in filter(changes_shape, diff.differing):
            self.holders[change.old] = self.holders[change.new] = change.old
        self.removed = self._without_constants(self.removed, is_new=False)
        self.added = self._without_constants(self.added, is_new=True)
        self.seams: dict[Value, Value] = {}
        self.edited = self._edited(diff.differing)
        self.old = sorted([*self.removed, *self.edited], key=lambda op: op.place)
        news = [change.new for change in self.edited.values()]
        self.new = sorted([*self.added, *news], key=lambda op: op.place)
        self.nodes = {op: op for op in (*self.old, *self.added)}
        self.nodes |= {change.new: old for old, change in self.edited.items()}

    def pieces(self) -> list[Piece]:
        self._find_seams()
        pieces = [*self.side.values(), *self._rewrites()]
        return sorted(pieces, key=lambda piece: piece.kind.value)

    def _aside(self, kind: PieceKind, key: Op | None) -> Piece:
        return self.side.setdefault((kind, key), Piece(kind))

    def _without_symbols(self, ops: list[Op], kind: PieceKind) -> list[Op]:
        within: set[Op] = set()
        for op in ops:
            is_free = op.parent in self.matching.ops and not op.operands and not op.results
            if is_free and op.symbol is not None:
                self._place_symbol(op, op.symbol, kind)
                within.update(op.walk())
        return [op for op in ops if op not in within]

    def _place_symbol(self, op: Op, name: str, kind: PieceKind) -> None:
        """A function that becomes another dialect's is one piece, with its old self."""
        if kind is PieceKind.OLD_SYMBOL:
            piece = self._aside(kind, op if op.regions else None)
            piece.removed.append(op)
            if op.regions and has(op, Trait.FUNCTION):
                self.gone[op.parent, name] = piece
        else:
            old = self.gone.pop((op.parent and self.matching.ops[op.parent], name), None)
            (old or self._aside(kind, op if op.regions else None)).added.append(op)

    def _without_constants(self, ops: list[Op], is_new: bool) -> list[Op]:
        """A constant comes with the first piece that needs it, and goes with the last."""
        others = []
        for op in ops:
            if not is_constant(op) or self._holder(op):
                others.append(op)
            elif is_new:
                home = op.function and self.matching.ops.get(op.function)
                self._aside(PieceKind.CONSTANTS, home).added.append(op)
            else:
                self._aside(PieceKind.CONSTANTS, op.function).removed.append(op)
        return others

    def _holder(self, op: Op) -> Op | None:
        """The nearest op around `op` that comes, goes or changes its shape."""
        around = ancestors(op) if self.holders else ()
        return next((self.holders[outer] for outer in around if outer in self.holders), None)

    def _edited(self, changes: list[Changed]) -> dict[Op, Changed]:
        """The changes that are more than an operand's being replaced by its equal."""
        offers: dict[Value, set[Value]] = defaultdict(set)
        edited, plain = {}, []
        for change in changes:
            if self._is_edit(change):
                edited[change.old] = change
            else:
                plain.append(change)
                for old, new in _swaps(change):
                    offers[old].add(new)
        removed = set(self.removed)
        for change in plain:
            swaps = [pair for pair in _swaps(change) if not _are_twins(*pair)]
            if not all(v.op in removed and len(offers[v]) == 1 for v, _ in swaps):
                edited[change.old] = change
                continue
            self.seams.update(swaps)
            if change.attributes:
                self._aside(PieceKind.LABELS, change.old.function).changed.append(change)
            if change.moved or len(swaps) < len(change.operands):
                self._aside(PieceKind.CONSTANTS, change.old.function).changed.append(change)
        return edited

    def _is_edit(self, change: Changed) -> bool:
        old, new = change.old, change.new
        if change.types or changes_shape(change) or len(old.operands) != len(new.operands):
            return True
        if (change.moved or change.operands) and (self._holder(old) or self._holder(new)):
            return True
        if not all(_is_label(change, name) for name in change.attributes):
            return True
        fits = all(compatible(v.type, w.type) for v, w in _swaps(change))
        return not fits or (change.moved and not is_constant(old))

    def _links(self) -> Iterator[tuple[Op | None, Op | None]]:
        for ops, cuts in ((self.old, set(self.seams)), (self.new, set(self.seams.values()))):
            for op in ops:
                yield op, self._holder(op)
                yield from ((op, value.op) for value in op.operands if value not in cuts)
        yield from ((old.op, new.op) for old, new in self.seams.items())
        # What is done to one variable is changed all at once.
        firsts: dict[Value, Op] = {}
        for ops in (self.old, self.new):
            for op in ops:
                for value in (value for value in op.operands if is_resource(value.type)):
                    variable = value if ops is self.old else self.matching.values.get(value, value)
                    yield op, firsts.setdefault(variable, op)
        resigned = {op.symbol: op for op in self.holders if op.symbol is not None}
        for op in self.nodes if resigned else ():
            named = (a.plain for a in op.attributes.values() if isinstance(a, SymbolAttr))
            yield from ((op, resigned.get(name)) for name in named)

    def _connected(self) -> dict[Op, Piece]:
        """The piece of each op that changes, on either side."""
        # Imported late: it takes a fifth of a second, which the first frame need not wait for.
        import networkx as nx

        joined: nx.utils.UnionFind[Op] = nx.utils.UnionFind()
        for a, b in self._links():
            if a in self.nodes and b in self.nodes:
                joined.union(self.nodes[a], self.nodes[b])
        for old, new in self._rewritten_writes({op: joined[n] for op, n in self.nodes.items()}):
            joined.union(old, new)
        pieces: dict[Op, Piece] = defaultdict(lambda: Piece(PieceKind.REWRITE))
        return {op: pieces[joined[node]] for op, node in self.nodes.items()}

    def _rewritten_writes(self, leaders: Mapping[Op, Op]) -> list[tuple[Op, Op]]:
        """No value ties a write to the loops that take its place. So the parts that only remove
        are paired in order with those that only add, where they write the same buffers."""
        sides: list[dict[frozenset[Value], list[Op]]] = []
        partners = self.matching.values
        for ops, others in ((self.old, self.new), (self.new, self.old)):
            mixed, written = {leaders[op] for op in others}, defaultdict[Op, set[Value]](set)
            for op in (op for op in ops if leaders[op] not in mixed):
                for base in buffers_written(op):
                    written[leaders[op]].add(base if ops is self.old else partners.get(base, base))
            sides.append(defaultdict(list))
            for leader, bases in written.items():
                sides[-1][frozenset(bases)].append(leader)
        gone, come = sides
        return [pair for key in gone for pair in zip(gone[key], come[key], strict=False)]

    def _find_seams(self) -> None:

        homes = self._connected()
        sides: dict[Piece, tuple[list[Op], list[Op]]] = defaultdict(lambda: ([], []))
        for index, ops in enumerate((self.old, self.new)):
            for op in ops:
                if self._holder(op) is None:
                    sides[homes[op]][index].append(op)
        partners = self.matching.values
        finder = SeamFinder(partners, self.seams)
        for old, new in sides.values():
            only_edits = len(old) == len(new) and all(op in self.edited for op in old)
            if not only_edits and min(len(old), len(new)) > 1:
                for value, equal in finder.find(old, new):
                    if partners.get(value, equal) is equal:
                        self.seams.setdefault(value, equal)

    def _rewrites(self) -> list[Piece]:
        import networkx as nx

        homes = self._connected()
        needs: nx.DiGraph[Piece] = nx.DiGraph()
        needs.add_nodes_from(homes.values())
        placed = {*self.added, *(change.new for change in self.edited.values() if change.moved)}
        for op in self.new:
            makers = (homes[value.op] for value in op.operands if value.op in homes)
            needs.add_edges_from((maker, homes[op]) for maker in makers)
            # What is around an op gets to its place first, or the op could land within itself.
            around = next((outer for outer in ancestors(op) if outer in placed), None)
            if around is not None and op in placed:
                needs.add_edge(homes[around], homes[op])
        # Pieces that need each other's results become one.
        merged = nx.condensation(needs)
        first = {piece: index for index, piece in enumerate(needs)}
        order = nx.lexicographical_topological_sort(
            merged, key=lambda n: min(map(first.__getitem__, merged.nodes[n]["members"]))
        )
        pieces = {number: Piece(PieceKind.REWRITE) for number in order}
        final = {op: pieces[merged.graph["mapping"][piece]] for op, piece in homes.items()}
        for op in self.removed:
            final[op].removed.append(op)
        for op in self.added:
            final[op].added.append(op)
        for op, change in self.edited.items():
            final[op].changed.append(change)
        for old, new in self.seams.items():
            if old not in self.matching.values and old.op is not None:
                final[old.op].replaced.append((old, new))
        return list(pieces.values())


def ancestors(op: Op) -> Iterator[Op]:
    """The ops around `op`, the nearest first."""
    outer = op.parent
    while outer is not None:
        yield outer
        outer = outer.parent


def twin_operands(change: Changed) -> list[int]:
    """The positions at which an op takes another constant of the same value."""
    old, new = change.old.operands, change.new.operands
    return [index for index in change.operands if _are_twins(old[index], new[index])]


def _is_label(change: Changed, name: str) -> bool:
    """Whether an attribute says nothing of what is computed. Of a symbol, only data does."""
    if is_scope(change.old) or is_inert(name):
        return True
    held = (op.attributes.get(name) for op in (change.old, change.new))
    is_data = any(isinstance(attribute, ElementsAttr | TypeAttr) for attribute in held)
    return change.old.symbol is not None and not is_data and name != "sym_name"


def _swaps(change: Changed) -> list[tuple[Value, Value]]:
    return [(change.old.operands[i], change.new.operands[i]) for i in change.operands]


def _are_twins(old: Value, new: Value) -> bool:
    if old.op is None or new.op is None or not (is_constant(old.op) and is_constant(new.op)):
        return False
    same = same_attribute(*(op.attributes[op.value_key] for op in (old.op, new.op)))
    return same and old.type == new.type
