"""Steps as JSON. An edit holds only its new state; the old one is what it finds when it is made."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath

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


def mentioned(step: Step) -> list[Node]:
    """The parts of the IR that `step` refers to."""
    nodes: list[Node] = [*step.matched, *step.change.modified]
    nodes += [step.function] if step.function else ()
    nodes += step.share.inner if step.share else ()
    for pair in step.replaced:
        nodes += pair
    for edit in step.change.edits:
        if isinstance(edit, edits.PlaceOp):
            nodes += (edit.op, edit.new.block) if edit.new else (edit.op,)
        elif isinstance(edit, edits.SetOperands | edits.SetSuccessors):
            nodes += (edit.op, *edit.new)
        elif isinstance(edit, edits.TakeNumbers):
            nodes.append(edit.scope)
        elif isinstance(edit, edits.PlaceBlock):
            nodes += (edit.block, edit.new[0]) if edit.new else (edit.block,)
        elif isinstance(edit, edits.SetArguments):
            nodes += (edit.block, *edit.new)
        else:
            nodes.append(edit.op if isinstance(edit, edits.SetAttributes) else edit.value)
    return nodes


def _bundled_path(file: str) -> str | None:
    """Where `file` is within irstep, if it is one of irstep's own."""
    path = Path(file).resolve()
    if not any(path.is_relative_to(_PACKAGE / folder) for folder in _BUNDLED):
        return None
    return path.relative_to(_PACKAGE).as_posix()


class StepWriter:
    def __init__(self, graph: GraphWriter) -> None:
        self._graph = graph
        self._causes = Table[Cause](_cause_json)
        self._cause_numbers: dict[object, int] = {}
        self._cursors = CursorWriter(graph)
        self.passes: dict[PassEnds, int] = {}

    def section(self, steps: Sequence[Step]) -> Record:
        """The steps, with all that they are the first to refer to."""
        self._graph.add([node for step in steps for node in mentioned(step)])
        rows = list(map(self._step, steps))
        cells, self._cursors.cells = self._cursors.cells, []
        return {**self._graph.tables(), "causes": self._causes.take(), "work": cells, "steps": rows}

    def _step(self, step: Step) -> Record:
        graph, cause, share = self._graph, step.cause, step.share
        key = cause.rule, cause.formula, id(cause.origin), cause.conditions, cause.bound
        if key not in self._cause_numbers:
            self._cause_numbers[key] = self._causes(replace(cause, bindings=()))
        fields: Record = {
            "cause": self._cause_numbers[key],
            "bindings": [[b.name, b.value, b.type] for b in cause.bindings],
            "function": graph.number(step.function),
            "matched": graph.numbers(step.matched),
            "replaced": [graph.numbers(pair) for pair in step.replaced],
            "edits": [self._edit(edit) for edit in step.change.edits],
            "modified": graph.numbers(step.change.modified),
            "cursor": step.cursor and self._cursors.json(step.cursor),
        }
        if step.fault is not None:
            fields["fault"] = [step.fault.message, step.fault.raised]
        if share is not None:
            number = self.passes.setdefault(share.ends, len(self.passes))
            inner = sorted(graph.numbers(share.inner))
            fields["share"] = [number, share.reach.value, share.functions, inner]
        return fields

    def _edit(self, edit: Edit) -> list[object]:
        graph, number = self._graph, self._graph.number
        match edit:
            case edits.PlaceOp(op, _, place):
                return ["op", number(op), place and [number(place.block), number(place.before)]]
            case edits.SetOperands(op, _, operands, places):
                values = graph.numbers(operands)
                if places is None:
                    return ["operands", number(op), values]
                return ["uses", number(op), [places, values]]
            case edits.TakeNumbers(_, scope, _, taken):
                return ["counter", number(scope), taken]
            case edits.PlaceBlock(block, _, spot):
                return ["block", number(block), spot and [number(spot[0]), spot[1]]]
            case edits.SetArguments(block, _, arguments):
                return ["arguments", number(block), graph.numbers(arguments)]
            case edits.SetSuccessors(op, _, successors):
                return ["successors", number(op), graph.numbers(successors)]
            case edits.SetAttributes(op, _, attributes):
                return ["attributes", number(op), graph.attributes(attributes)]
            case edits.SetType(value, _, type_):
                return ["type", number(value), graph.type(type_)]
            case edits.SetName(value, _, name):
                return ["name", number(value), name]


class StepReader:
    def __init__(
        self, graph: GraphReader, data: Record, ends: Callable[[object], PassEnds]
    ) -> None:
        self._graph, self._ends = graph, ends
        self._causes: list[Cause] = []
        self._cause, self._cursors = f.lookup(self._causes, "causes"), CursorReader(graph)
        self._add(data)

    def rows(self, branch: Record) -> Iterator[object]:
        """A branch's own steps. Its sections' tables go on from those of all earlier branches.
        In version 1 the steps stand in the branch, and all tables in the file's top."""
        yield from f.items(branch.get("steps"))
        for text in f.items(branch.get("sections")):
            section = f.record(json.loads(f.text(text)))
            self._graph.add(section)
            self._add(section)
            yield from f.items(section.get("steps"))

    def _add(self, data: Record) -> None:
        self._causes += f.each(_read_cause, data.get("causes"))
        self._cursors.add(data.get("work"))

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
