"""Makes scenes from IR: of one state, or the union of the states before and after a step."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from irstep.ir.core import Block, Op, Value
from irstep.ir.cost.models import ASSUMED, amount
from irstep.ir.dialects import has
from irstep.ir.errors import counted
from irstep.ir.syntax.printer import Printer
from irstep.ir.traits import Trait
from irstep.rewrites.gradients.placeholder import PLACEHOLDER

from .folding import (
    ERROR,
    BufferEdge,
    Edge,
    Folding,
    Item,
    NameScope,
    blocks_around,
    has_flat_body,
    is_control,
    key_of,
    wrapped_op,
)
from .labels import detail_and_lines, fit, op_title, shape_label, short_name, value_label
from .loops import loop_lines
from .model import Feed, Group, Mark, Node, NodeInput, NodeKind, NodeOutput, Scene
from .naming import argument_name, op_name, stem_of
from .sharding import sharding_label

_MOST_INPUTS = 10
_MOST_STUBS = 4
_NAME_WIDTH = 22
_FRAME_WIDTH = 50
_PRINTER = Printer(brief=True)


@dataclass(frozen=True)
class Heat:
    """Heat grows with the square root of an op's figure, so that ops far below the top still show.
    `mark` is set if any figure is assumed, since that one may be the true top."""

    model: str
    figure: Callable[[Op], float]
    top: float
    mark: str = ""
    assumes: Callable[[Op], bool] = lambda _: False

    @property
    def top_label(self) -> str:
        if self.model == ERROR:
            return f"{self.top:.2%}"
        return self.mark + amount(round(self.top), self.model)

    def is_assumed(self, ops: Sequence[Op]) -> bool:
        return any(map(self.assumes, ops))

    def of(self, ops: Sequence[Op]) -> float:
        total = sum(map(self.figure, ops))
        return math.sqrt(min(total, self.top) / self.top) if self.top > 0 and total > 0 else 0.0


_Labelled = tuple[Edge, str, str]
"""An edge with its label and its tag."""


@dataclass(frozen=True)
class Sighting:
    """An item as it is in one state, which is all that a scene needs of that state."""

    node: Node
    edges: tuple[_Labelled, ...]
    outputs: tuple[tuple[Value, tuple[Item, ...]], ...]
    groups: tuple[Group, ...]


class Scenery:
    """`items` finds what each key of its scenes stands for."""

    def __init__(self, folding: Folding, heat: Heat | None = None, tooltips: bool = False) -> None:
        self.folding = folding
        self.heat = heat
        self.tooltips = tooltips
        self.items: dict[int, Item] = {}
        self.marks: dict[Item, Mark] = {}
        self._outputs: dict[NameScope, list[Value]] = {}
        self._cluster_keys: dict[str, int] = {}

    def scene(self, items: Sequence[Item]) -> Scene:
        """The scene of `items`, as the module is now."""
        return self.union({}, {item: self.sight(item) for item in items})

    def sight(self, item: Item) -> Sighting:
        folding = self.folding
        edges = tuple(self._bundled(folding.edges(item)))
        given = [edge for edge, _, _ in edges if edge.source is None]
        if isinstance(item, NameScope) and len(given) > 2:
            wired = (one for one in edges if one[0].source is not None)
            edges = (*wired, (given[0], counted(len(given), "argument"), ""))
        outputs = tuple((value, tuple(folding.users_of(value))) for value in self._values(item))
        if not outputs and (written := folding.readers(item)):
            readers = (reader for some in written.values() for reader in some)
            outputs = ((next(iter(written)), tuple(dict.fromkeys(readers))),)
        if isinstance(item, NameScope) and outputs:
            users = (user for _, some in outputs for user in some if user is not item)
            outputs = ((outputs[0][0], tuple(dict.fromkeys(users))),)
        groups = self._groups(item)
        node = replace(self._node(item), group=groups[0].key if groups else None)
        return Sighting(node, edges, outputs, groups)

    def union(self, before: Mapping[Item, Sighting], after: Mapping[Item, Sighting]) -> Scene:
        """One scene of both states. Each mapping is in drawing order."""
        order = _frames_whole(_merged(list(before), list(after)), before, after)
        present, nodes = set(order), []
        groups: dict[int, Group] = {}
        for item in order:
            old, new = before.get(item), after.get(item)
            seen = new or before[item]
            mark = self.marks.get(item, Mark.NONE)
            inputs = self._inputs(old, seen, present)
            if seen.node.kind is NodeKind.PLACEHOLDER and mark is not Mark.REMOVED and inputs:
                # Wires from every forward op to its placeholder would hide the backward graph.
                inputs = (_as_stub(inputs[0]), *inputs[1:])
            outputs = self._output_stubs(seen, present)
            nodes.append(replace(seen.node, inputs=inputs, outputs=outputs, mark=mark))
            groups.update((group.key, group) for group in reversed(seen.groups))
        return Scene(tuple(nodes), tuple(groups.values()))

    def _key(self, item: Item) -> int:
        key = key_of(item)
        self.items[key] = item
        return key

    def _values(self, item: Item) -> list[Value]:
        if not isinstance(item, NameScope):
            return self.folding.outputs(item)
        if item not in self._outputs:
            self._outputs[item] = self.folding.outputs(item)
        return self._outputs[item]

    def _bundled(self, edges: Sequence[Edge]) -> Iterator[_Labelled]:
        """All values that come from one folded scope are one wire, with their count."""
        counts = Counter(edge.source for edge in edges if isinstance(edge.source, NameScope))
        for edge in edges:
            value, source = edge
            if isinstance(edge, BufferEdge):
                yield edge, self._label(edge), self._label(edge)
            elif not isinstance(source, NameScope):
                is_one_of_many = isinstance(source, Op) and _has_several_results(source)
                tag = (
                    f"#{value.index}" if is_one_of_many and value and not is_control(value) else ""
                )
                yield edge, self._label(edge), tag
            elif count := counts.pop(source, 0):
                tag = f"×{count}" if count > 1 else ""
                yield edge, f"{fit(_scope_title(source), 14)} {tag}".strip(), tag

    def _label(self, edge: Edge) -> str:
        if edge.value is None:
            return "region"
        return value_label(edge.value) if edge.source is None else fit(edge.value.name, 14)

    def _inputs(
        self, old: Sighting | None, new: Sighting, present: set[Item]
    ) -> tuple[NodeInput, ...]:
        inputs = []
        for was, now in zip_longest(old.edges if old else new.edges, new.edges):
            if was is not None and now is not None and was[0] == now[0]:
                inputs.append(self._input(now, present, Mark.NONE))
            else:
                sides = ((was, Mark.REMOVED), (now, Mark.ADDED))
                inputs += [self._input(side, present, m) for side, m in sides if side is not None]
        if len(inputs) <= _MOST_INPUTS:
            return tuple(inputs)
        # Keep what changed first, then what has a wire.
        ranked = sorted(
            range(len(inputs)),
            key=lambda i: (inputs[i].mark is Mark.NONE, inputs[i].feed is not Feed.WIRE),
        )
        wires = sum(one.feed is Feed.WIRE for one in inputs)
        kept = sorted(ranked[: max(_MOST_STUBS, min(wires, 4 * _MOST_INPUTS))])
        rest = (
            [NodeInput(f"…{len(inputs) - len(kept)} more", Feed.FOLDED)]
            if len(kept) < len(inputs)
            else []
        )
        return (*(inputs[index] for index in kept), *rest)

    def _input(self, seen: _Labelled, present: set[Item], mark: Mark) -> NodeInput:
        (value, source), label, tag = seen
        if source is None:
            return NodeInput(label, Feed.FOLDED, mark=mark)
        values = [] if isinstance(source, NameScope) else self._values(source)
        output = values.index(value) if value is not None and value in values else 0
        feed = Feed.WIRE if source in present else Feed.STUB
        is_dotted = is_control(value) or isinstance(seen[0], BufferEdge)
        return NodeInput(label, feed, self._key(source), output, mark, is_dotted, tag)

    def _output_stubs(self, seen: Sighting, present: set[Item]) -> tuple[NodeOutput, ...]:
        outputs, stubs = [], 0
        for value, users in seen.outputs:
            elsewhere = [self._key(user) for user in users if user not in present]
            stubs += bool(elsewhere)
            shown = tuple(elsewhere) if stubs <= _MOST_STUBS else ()
            item, label = self.items[seen.node.key], fit(value.name, 14)
            if isinstance(item, NameScope) and len(self._values(item)) > 1:
                label = counted(len(self._values(item)), "value")
            outputs.append(NodeOutput(label, shown))
        # A region's last op gives no value, but has a wire to the op that holds the region.
        return tuple(outputs) or (NodeOutput(""),)

    def _node(self, item: Item) -> Node:
        key, zoom = self._key(item), self.folding.look.zoom
        if isinstance(item, Value):
            detail = fit(shape_label(item.type) + sharding_label(item)) if zoom else ""
            return Node(
                key, argument_name(item, 34) or fit(item.name), detail, kind=NodeKind.ARGUMENT
            )
        ops = item.members if isinstance(item, NameScope) else list(item.walk())
        heat = self.heat.of(ops) if self.heat else None
        mark = f"{ASSUMED} " if self.heat and self.heat.is_assumed(ops) else ""
        if isinstance(item, NameScope):
            title, detail = fit(mark + _scope_title(item)), counted(len(ops) // item.times, "op")
            if item.times > 1:
                title, detail = f"{title} ×{item.times}", f"{detail} each"
            outer = item.name.split("/")[:-1] if zoom and not item.name.endswith("/") else []
            lines: tuple[str, ...] = (fit(outer[-1]),) if len(outer) > 1 else ()
            tooltip = fit(item.name, 200)
            return Node(key, title, detail, lines, kind=NodeKind.SCOPE, heat=heat, tooltip=tooltip)
        title = op_title(item)
        inner = None if has_flat_body(item) else wrapped_op(item)
        if inner is not None and self.folding.is_collapsed(item):
            is_island = item.name == "tf_executor.island"
            title = op_title(inner) if is_island else f"{title} {inner.name.partition('.')[2]}"
        kind = (
            NodeKind.OPAQUE
            if item.opaque
            else NodeKind.PLACEHOLDER
            if item.name == PLACEHOLDER
            else NodeKind.OP
        )
        tooltip = fit(_PRINTER.summary(item), 400) if self.tooltips else ""
        detail, lines = detail_and_lines(item, zoom)
        # A step's new ops only inherit the name of the op that they replace.
        if zoom and self.marks.get(item) is not Mark.ADDED:
            name = op_name(item, max(_NAME_WIDTH, len(title) + len(detail) + 1))
            lines = (name, *lines) if name else lines
        lines = (*loop_lines(item), *lines)
        return Node(key, fit(mark + title), detail, lines, kind=kind, heat=heat, tooltip=tooltip)

    def _groups(self, item: Item) -> tuple[Group, ...]:
        """Innermost first."""
        frames = [(id(block), *_frame_labels(block)) for block in blocks_around(item)]
        if isinstance(item, Op) and isinstance(cluster := item.attr("_XlaCluster"), str):
            key = self._cluster_keys.setdefault(cluster, -1 - len(self._cluster_keys))
            frames.insert(0, (key, cluster, ""))
        parents = [key for key, _, _ in frames[1:]]
        return tuple(
            Group(key, fit(label, _FRAME_WIDTH), parent, fit(brief, _FRAME_WIDTH))
            for (key, label, brief), parent in zip(frames, [*parents, None], strict=False)
        )


def _has_several_results(op: Op) -> bool:
    """A control token, which comes last, is not counted."""
    return len(op.results) > 2 or (len(op.results) == 2 and not is_control(op.results[1]))


def _scope_title(scope: NameScope) -> str:
    path, _, name = scope.name.rpartition("/")
    if not name:
        return f"rest of {path.rpartition('/')[2]}".removesuffix(" of ")
    return stem_of(name) if scope.times > 1 else name


def _as_stub(edge: NodeInput) -> NodeInput:
    return replace(edge, feed=Feed.STUB) if edge.feed is Feed.WIRE else edge


_REGION_NAMES = {"while": ("condition", "body"), "if": ("then", "else")}


def _frame_labels(block: Block) -> tuple[str, str]:
    """In full, and in brief."""
    if block.parent and (brief := ", ".join(loop_lines(block.parent))):
        return f"{short_name(block.parent.name)} {brief}", brief
    return _block_label(block), ""


def _block_label(block: Block) -> str:
    region, owner = block.region, block.parent
    assert region is not None and owner is not None
    label = _PRINTER.label(block) if len(region.blocks) > 1 else ""
    if block.last is not None and block.last.successors:
        label += " → " + ", ".join(map(_PRINTER.label, block.last.successors))
    if has(owner, Trait.FUNCTION):
        return label
    index, stem = owner.regions.index(region), owner.name.partition(".")[2].lower()
    names = _REGION_NAMES.get(stem.removesuffix("region"), ())
    which = names[index] if len(names) == len(owner.regions) else f"region {index}"
    return " ".join(
        filter(None, (short_name(owner.name), which if len(owner.regions) > 1 else "", label))
    )


def _merged(before: Sequence[Item], after: Sequence[Item]) -> list[Item]:
    """`after`, with each item that only `before` has put ahead of the next one that both have."""
    survivors = set(after)
    ahead: dict[Item, list[Item]] = {}
    waiting: list[Item] = []
    for item in before:
        if item in survivors:
            ahead[item], waiting = waiting, []
        else:
            waiting.append(item)
    return [each for item in after for each in (*ahead.get(item, ()), item)] + waiting


def _frames_whole(
    order: list[Item], before: Mapping[Item, Sighting], after: Mapping[Item, Sighting]
) -> list[Item]:
    """`order`, with no frame of one state cut in parts by ops that moved out of it or into it."""
    old, new = ({g.key for seen in side.values() for g in seen.groups} for side in (before, after))
    places: dict[int, int] = {}
    frames: dict[Item, int] = {}
    for index, item in enumerate(order):
        around = (group.key for group in reversed((after.get(item) or before[item]).groups))
        if (key := next((key for key in around if (key in old) != (key in new)), None)) is not None:
            frames[item] = key
            places[key] = places.get(key, index) if key in old else index
    turns = {item: places[frames[item]] if item in frames else i for i, item in enumerate(order)}
    return sorted(order, key=turns.__getitem__)
