"""Steps as JSON. An edit holds only its new state; the old one is what it finds when it is made."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import assert_never

from irstep.ir import edits
from irstep.ir.core import Block, Op
from irstep.ir.editor import Change, Editor
from irstep.ir.edits import Edit, Place
from irstep.rewrites.history.step import Binding, Cause, Fault, PassEnds, Reach, Share, Step
from irstep.rewrites.rules.rule import Origin

from . import fields as f
from .cursors import CursorReader, CursorWriter
from .fields import DamageError, Record, Table
from .graph_reader import GraphReader, depth_of
from .graph_writer import GraphWriter, Node

_PACKAGE = Path(__file__).resolve().parents[2]
_BUNDLED = ("rewrites", "examples")


def mentioned(step: Step) -> Iterator[Node]:
    """The parts of the IR that `step` refers to."""
    yield from filter(None, [step.function, *step.matched, *step.change.modified])
    yield from step.share.inner if step.share else ()
    yield from (value for pair in step.replaced for value in pair)
    for edit in step.change.edits:
        match edit:
            case edits.PlaceOp(op, _, place):
                yield from (op, place.block) if place else (op,)
            case edits.PlaceBlock(block, _, spot):
                yield from (block, spot[0]) if spot else (block,)
            case edits.SetArguments() | edits.SetOperands() | edits.SetSuccessors():
                yield edit.block if isinstance(edit, edits.SetArguments) else edit.op
                yield from edit.new
            case edits.SetAttributes(op, _, _) | edits.TakeNumbers(_, op, _, _):
                yield op
            case edits.SetType(value, _, _) | edits.SetName(value, _, _):
                yield value
            case _:
                assert_never(edit)


def _bundled_path(file: str) -> str | None:
    """Where `file` is within irstep, if it is one of irstep's own."""
    path = Path(file).resolve()
    if not any(path.is_relative_to(_PACKAGE / folder) for folder in _BUNDLED):
        return None
    return path.relative_to(_PACKAGE).as_posix()


class StepWriter:
    def __init__(self, graph: GraphWriter) -> None:
        self._graph = graph
        self.causes = Table[Cause](_cause_json)
        self.cursors = CursorWriter(graph)
        self.passes: dict[PassEnds, int] = {}

    def json(self, step: Step) -> Record:
        graph, cause, share = self._graph, step.cause, step.share
        fields: Record = {
            "cause": self.causes(replace(cause, bindings=())),
            "bindings": [[b.name, b.value, b.type] for b in cause.bindings],
            "function": graph.number(step.function),
            "matched": graph.numbers(step.matched),
            "replaced": [graph.numbers(pair) for pair in step.replaced],
            "edits": [self._edit(edit) for edit in step.change.edits],
            "modified": graph.numbers(step.change.modified),
            "fault": step.fault and [step.fault.message, step.fault.raised],
            "cursor": step.cursor and self.cursors.json(step.cursor),
        }
        if share is not None:
            number = self.passes.setdefault(share.ends, len(self.passes))
            inner = sorted(graph.numbers(share.inner))
            fields["share"] = [number, share.reach.value, share.functions, inner]
        return f.without_empty(fields)

    def _edit(self, edit: Edit) -> list[object]:
        graph, number = self._graph, self._graph.number
        match edit:
            case edits.PlaceOp(op, _, place):
                return ["op", number(op), place and [number(place.block), number(place.before)]]
            case edits.PlaceBlock(block, _, spot):
                return ["block", number(block), spot and [number(spot[0]), spot[1]]]
            case edits.SetArguments(block, _, arguments):
                return ["arguments", number(block), graph.numbers(arguments)]
            case edits.SetOperands(op, _, operands, None):
                return ["operands", number(op), graph.numbers(operands)]
            case edits.SetOperands(op, _, operands, places):
                return ["uses", number(op), [places, graph.numbers(operands)]]
            case edits.SetSuccessors(op, _, successors):
                return ["successors", number(op), graph.numbers(successors)]
            case edits.SetAttributes(op, _, attributes):
                return ["attributes", number(op), graph.attributes(attributes)]
            case edits.SetType(value, _, type_):
                return ["type", number(value), graph.type(type_)]
            case edits.SetName(value, _, name):
                return ["name", number(value), name]
            case edits.TakeNumbers(_, scope, _, taken):
                return ["counter", number(scope), taken]


class StepReader:
    def __init__(
        self, graph: GraphReader, data: Record, ends: Callable[[object], PassEnds]
    ) -> None:
        self._graph, self._ends = graph, ends
        self._cause = f.lookup(f.each(_read_cause, data.get("causes")), "causes")
        self._cursors = CursorReader(graph, data.get("work"))

    def take(self, data: object) -> Step:
        """Make the step, on the module as the one before it left it."""
        graph, row, editor = self._graph, f.record(data), Editor(self._graph.module)
        for edit in f.items(row.get("edits")):
            editor.perform(self._edit(*f.items(edit, 3)))
        made, fault = editor.finish(), f.optional(_read_fault, row.get("fault"))
        change = Change(made.edits, made.added, made.removed, f.each(graph.op, row.get("modified")))
        if any(op.block is None for op in change.modified):
            raise DamageError("a step modifies an op that is not there")
        if fault is not None:
            editor.rollback()
        shared, bindings = self._cause(row.get("cause")), f.each(_read_binding, row.get("bindings"))
        pairs = (f.items(pair, 2) for pair in f.items(row.get("replaced")))
        return Step(
            replace(shared, bindings=bindings),
            change,
            f.optional(graph.op, row.get("function")),
            f.each(graph.op, row.get("matched")),
            tuple((graph.value(old), graph.value(new)) for old, new in pairs),
            fault,
            f.optional(self._share, row.get("share")),
            f.optional(self._cursors.read, row.get("cursor")),
        )

    def _share(self, data: object) -> Share:
        number, reach, functions, inner = f.items(data, 4)
        values = frozenset(f.each(self._graph.value, inner))
        return Share(self._ends(number), Reach(f.text(reach)), f.each(f.text, functions), values)

    def _edit(self, kind: object, target: object, new: object) -> Edit:
        graph = self._graph
        if kind == "block":
            return self._place_block(graph.block(target), new)
        if kind == "arguments":
            block, arguments = graph.block(target), f.each(graph.value, new)
            if any(argument.owner is not block for argument in arguments):
                raise DamageError("a block is given another's argument")
            return edits.SetArguments(block, tuple(block.arguments), arguments)
        if kind == "type":
            return edits.SetType(graph.value(target), graph.value(target).type, graph.type(new))
        if kind == "name":
            return edits.SetName(graph.value(target), graph.value(target).name, f.words(new))
        op = graph.op(target)
        match kind:
            case "op":
                return self._place_op(op, new)
            case "operands":
                return edits.SetOperands(op, op.operands, f.each(graph.value, new))
            case "uses":
                listed, values = f.items(new, 2)
                places = f.each(partial(f.count, most=len(op.operands) - 1), listed)
                taken = tuple(op.operands[place] for place in places)
                return edits.SetOperands(op, taken, f.each(graph.value, values), places)
            case "successors":
                return edits.SetSuccessors(op, op.successors, f.each(graph.block, new))
            case "attributes":
                return edits.SetAttributes(op, op.attributes, graph.attributes(new))
            case "counter" if op in graph.module.next_number:
                old = graph.module.next_number[op]
                return edits.TakeNumbers(graph.module, op, old, f.count(new))
        raise DamageError("an edit is of no known kind")

    def _place_op(self, op: Op, data: object) -> Edit:
        graph, place = self._graph, None
        if data is not None:
            block, before = f.items(data, 2)
            place = Place(graph.block(block), f.optional(graph.op, before))
            if place.before is op or (place.before and place.before.block is not place.block):
                raise DamageError(f"{op.name} is put before an op that is not there")
            if op.regions:
                _refuse_within(place.block, op)
        if op is graph.module.op or (place is None and op.block is None):
            raise DamageError(f"{op.name} cannot be moved or erased")
        return edits.PlaceOp(op, Place.after_op(op) if op.block else None, place)

    def _place_block(self, block: Block, data: object) -> Edit:
        graph, home, spot = self._graph, block.region, None
        if data is not None:
            number, index = f.items(data, 2)
            region = graph.region(number)
            spot = region, f.count(index, len(region.blocks) - (region is home))
            if region.op is not None and region.op.block is not None:
                _refuse_within(region.op.block, block)
        if graph.module.op in (block.parent, spot and spot[0].op) or not (home or spot):
            raise DamageError("a block cannot be moved or erased")
        return edits.PlaceBlock(block, (home, home.blocks.index(block)) if home else None, spot)


def _refuse_within(target: Block, moved: Op | Block) -> None:
    depth_of(target.parent)
    block: Block | None = target
    while block is not None:
        if moved in (block, block.parent):
            raise DamageError("an op is put within itself")
        block = block.parent.block if block.parent else None


def _cause_json(cause: Cause) -> Record:
    origins, origin = [], cause.origin
    while origin is not None:
        bundled = _bundled_path(origin.file)
        origins.append([bundled or origin.file, origin.line, bundled is not None])
        origin = origin.instantiated
    fields: Record = {
        "rule": cause.rule,
        "formula": cause.formula,
        "origins": origins,
        "conditions": list(cause.conditions),
        "bound": None if cause.bound is None else f.real_json(cause.bound),
    }
    return f.without_empty(fields)


def _read_cause(data: object) -> Cause:
    row, origin = f.record(data), None
    for entry in reversed(f.items(row.get("origins"))[:64]):
        file, line, bundled = f.items(entry, 3)
        path = PurePosixPath(f.words(file))
        is_own = bundled is True and not path.is_absolute() and ".." not in path.parts
        origin = Origin(str(_PACKAGE / path) if is_own else f.words(file), f.count(line), origin)
    return Cause(
        f.words(row.get("rule")),
        f.words(row.get("formula", "")),
        origin,
        conditions=f.each(f.words, row.get("conditions")),
        bound=f.optional(f.real, row.get("bound")),
    )


def _read_binding(data: object) -> Binding:
    return Binding(*map(f.words, f.items(data, 3)))


def _read_fault(data: object) -> Fault:
    message, raised = f.items(data, 2)
    return Fault(f.words(message), raised is True)
