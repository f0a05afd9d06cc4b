"""A module's costs, kept up to date from its changes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import repeat
from operator import attrgetter

from irstep.ir.analysis.loops import COUNTABLE, trip_count
from irstep.ir.analysis.shapes import infer_shapes, retyped
from irstep.ir.collector import collector_paused
from irstep.ir.core import Block, Op, Value
from irstep.ir.dialects import has
from irstep.ir.editor import Change
from irstep.ir.edits import PlaceBlock, PlaceOp, SetAttributes, SetOperands
from irstep.ir.module import Module
from irstep.ir.traits import Trait
from irstep.ir.types import Type

from .call_graph import CallGraph, Name, name_of
from .descent import Descent
from .footprint import Size
from .liveness import Liveness, Uses
from .models import MODELS, Cost, summed
from .op_cost import (
    CLUSTER,
    Meter,
    has_scalar_body,
    is_stored,
    largest_argument,
    takes_unweighed_variable,
)

_NOTHING, _PEAK = Cost(), attrgetter("peak")
_IDENTITIES, _STORED = Trait.IDENTITY.ops, Trait.STORED.ops
_HANDLES = Trait.VARIABLE_HANDLE.ops
_WEIGHTLESS = _HANDLES | Trait.VIEW.ops
_OUT_OF_SIGHT = Cost(assumed=1, assumed_flops=1, assumed_bytes=1, assumed_peak=1)


@dataclass(eq=False)
class _Function:
    """`own` is the sum over its ops, and `call` what a call of it adds to the caller."""

    op: Op
    name: Name
    largest: Size
    arguments: Size
    takes_variable: bool
    own: Cost = _NOTHING
    call: Cost = _NOTHING


@dataclass(slots=True)
class _Stale:
    """What has to be looked at again."""

    ops: dict[Op, None] = field(default_factory=dict)
    names: dict[Name, None] = field(default_factory=dict)


@lru_cache(maxsize=256)
def _without_work(cost: Cost) -> Cost:
    """The cost of an op in a scalar body, whose work the op around it has counted."""
    return cost._replace(flops=0, bytes=0)


def _doubted(cost: Cost) -> Cost:
    return cost._replace(assumed=any(cost[len(MODELS) + 1 :]))


def _reach(change: Change) -> tuple[dict[Op, None], Uses]:
    """The ops whose cost or place a change may alter, and the uses that it took or gave."""
    rewired = change.rewired()
    ops, sources = [*change.added, *change.removed], []
    for op in change.modified:
        if op not in rewired or CLUSTER in op.attributes or op.name in _IDENTITIES:
            ops.append(op)
            if op.name in _STORED or op.name in _IDENTITIES:
                sources.append(op)
    uses: Uses = []
    blocks: dict[Block | None, None] = {}
    for edit in change.edits:
        if isinstance(edit, SetOperands):
            uses += zip(edit.old + edit.new, repeat(edit.op))
        elif isinstance(edit, PlaceOp):
            blocks[edit.old.block if edit.old else None] = None
            blocks[edit.new.block if edit.new else None] = None
            if edit.old and edit.new:
                ops += edit.op.walk()
        elif isinstance(edit, PlaceBlock) and edit.old and edit.new:
            ops += (inner for op in edit.block for inner in op.walk())
        elif isinstance(edit, SetAttributes) and edit.old.get(CLUSTER) != edit.new.get(CLUSTER):
            ops += (user for result in edit.op.results for user in result.users)
    # FLOP rules read sizes and axes through Identity ops.
    seen = set(sources)
    for source in sources:
        for user in (user for result in source.results for user in result.users):
            # A return reads no constant, and may have thousands of operands.
            if not has(user, Trait.RETURN):
                ops.append(user)
            if has(user, Trait.IDENTITY) and user not in seen and not user.result.type.is_float:
                seen.add(user)
                sources.append(user)
    taken = [value for value, _ in uses]
    for op in ops:
        taken += op.operands
    for value in taken:
        if isinstance(maker := value.owner, Op) and CLUSTER in maker.attributes:
            ops.append(maker)
    for op in ops:
        blocks[op.block] = None
    for block in blocks:
        if block is not None and (parent := block.parent) and has_scalar_body(parent):
            ops.append(parent)
    return dict.fromkeys(ops), uses


class Ledger:
    """The cost of each op that is in a function or holds weights, and the module's total.

    A call's FLOPs and bytes are its callee's, so the total takes those from the functions that
    nothing calls, and the peak from the highest of them. The other figures are plain sums.
    """

    def __init__(self, module: Module) -> None:
        self.costs: dict[Op, Cost] = {}
        self._module = module
        self._meter = Meter()
        with collector_paused():
            self._start()

    def update(self, change: Change) -> None:
        """Follow a change that was just made, or just undone."""
        touched, uses = _reach(change)
        stale, graph = _Stale(), self._graph
        functions = [op for op in touched if op.regions and has(op, Trait.FUNCTION)]
        if graph.calls:
            self._descend_to(None if functions else self._only_function(touched, uses))
        for op in functions:
            if self._refile(op, stale):
                touched.update(dict.fromkeys(op.walk()))
        reached = list(touched)
        for name in stale.names:
            # A call's shapes come from its callee's signature.
            reached += graph.sites(name)
        if self._shapes or None in [y.type.size for op in reached for y in op.results]:
            touched.update(dict.fromkeys(infer_shapes(reached, self._shapes)))
        calls = list(map(graph.calls.get, touched))
        for op in touched:
            if op in self.costs:
                self._leave(op, stale)
        for op in touched:
            if op.block is not None:
                self._enter(op, stale)
        followed: dict[Op, None] = {}
        for op, known in zip(touched, calls, strict=True):
            call = graph.calls.get(op)
            if call != known and (graph.has_cycles or (call and graph.closes_cycle(op))):
                # Which calls are recursive is a fact about the whole call graph.
                self._start()
                return
            if op in self._homes or op not in self.costs:
                followed[op] = None
            if op.regions or call:
                stale.ops[op] = None
        self._live.follow(followed, uses)
        self._settle(stale)
        innermost = self._descent.innermost
        if innermost and not self._descent.is_as_sure(self._named[innermost].call):
            self._descend_to(None)
        self._add_up()

    def op_costs(self) -> dict[Op, Cost]:
        """`costs`, in which the calls above the last change are otherwise left as they were."""
        self._descend_to(None)
        return self.costs

    def _only_function(self, touched: Iterable[Op], uses: Uses) -> _Function | None:
        """The one that the ops of a change were in and are in."""
        found: set[_Function | None] = set()
        for op in touched:
            if op in self._homes:
                found.add(self._homes[op])
            if op.block is not None:
                found.add(self._functions.get(op.function or op))
        for _, user in uses:
            if user in self._homes:
                found.add(self._homes[user])
        return found.pop() if len(found) == 1 else None

    def _descend_to(self, function: _Function | None) -> None:
        """Have the descent end at `function`. It is left empty unless plain calls lead there,
        each the only one of its callee."""
        descent, path = self._descent, []
        while function and function.name not in descent and self._graph.is_called(function.name):
            call, *others = self._graph.sites(function.name)
            caller = self._homes[call]
            is_plain = has(call, Trait.CALL) and len(self._graph.calls[call][1]) == 1
            is_plain &= call.parent is caller.op and len(caller.op.regions[0].blocks) == 1
            path.append((call, caller, function))
            function = caller if is_plain and not (others or self._graph.has_cycles) else None
        while descent.innermost and not (function and descent.innermost == function.name):
            self._settle(_Stale({descent.pop(): None}))
        if function is None:
            return
        if not descent.innermost:
            descent.root = function.name
        for call, caller, callee in reversed(path):
            floor, below = self._live.around(call)
            floor = max(floor, below + self._measure(call, caller)[0].peak)
            descent.push(call, callee.name, (caller.call, callee.call), floor, below)

    def _start(self) -> None:
        self.costs.clear()
        self._shapes: dict[Value, Type] = {}
        self._graph, self._descent = CallGraph(), Descent()
        self._live = Liveness(self.costs, self._held)
        self._functions: dict[Op, _Function] = {}
        self._named: dict[Name, _Function] = {}
        self._homes: dict[Op, _Function] = {}
        self._roots: dict[Name, Cost] = {}
        self._variables: dict[Op, tuple[object, int]] = {}
        self._handles: Counter[tuple[object, int]] = Counter()
        self._unsure_peaks: dict[Op, Op] = {}
        """Each op whose peak is assumed, and the op around it, whose peak then is too."""
        self._unsure_within: Counter[Op] = Counter()
        self._loops: dict[Op, list[Op]] = {}
        """For each op within while loops, all of those."""
        self._one_turn: dict[Op, Cost] = {}
        """For each while loop, the sum over the ops within it."""
        self._latest: _Function | None = None
        self._rest = self._run = _NOTHING
        """The sum over all ops but those of the function that changed last; and over the roots."""
        holders: dict[Name, dict[Op, None]] = {}
        for op in self._module.functions:
            function = self._file(op)
            holders.setdefault(function.name, {}).update(self._enter_all(function))
        modules = [self._module.op]
        for module in modules:
            for op in module.children():
                if has(op, Trait.MODULE):
                    modules.append(op)
                else:
                    self._enter(op, _Stale())
        for name in dict.fromkeys([*self._graph.callees_first(), *holders]):
            self._settle(_Stale(holders.get(name, {}), {name: None}), upwards=False)
        self._add_up()

    def _enter_all(self, function: _Function) -> dict[Op, None]:
        """`_enter` for a whole function, in bulk. Gives the ops that hold or name other code."""
        ops = list(function.op.walk())[1:]
        costs, measure, largest = self.costs, self._meter.measure, function.largest
        holders: dict[Op, None] = {}
        sharper = set(infer_shapes(ops, self._shapes))
        for op in ops:
            costs[op], refers = measure(op, largest)
            if op in sharper:
                costs[op] = self._with_shapes(op, costs[op], largest)
            if refers:
                self._graph.add(op, function.name)
                holders[op] = None
            elif op.name in _HANDLES:
                self._add_handle(op)
            if costs[op].assumed_peak:
                self._note_peak(op, _Stale())
        for holder in filter(attrgetter("regions"), ops):
            if not has_scalar_body(holder):
                holders[holder] = None
                continue
            for op in holder.children():
                costs[op] = _without_work(costs[op])
        for loop in (holder for holder in holders if holder.name in COUNTABLE):
            within = list(loop.walk())[1:]
            self._one_turn[loop] = summed(map(costs.__getitem__, within))
            for op in within:
                self._loops.setdefault(op, []).append(loop)
        counts = Counter(map(costs.__getitem__, ops))
        function.own = summed(
            cost if count == 1 else _NOTHING.plus(cost, count) for cost, count in counts.items()
        )
        self._rest = self._rest.plus(function.own)
        self._homes.update(dict.fromkeys(ops, function))
        self._live.enter(ops)
        return holders

    def _file(self, op: Op) -> _Function:
        arguments = self._meter.weigh(op.body.arguments)
        function = _Function(
            op, name_of(op), largest_argument(op), arguments, takes_unweighed_variable(op)
        )
        self._functions[op] = self._named[function.name] = function
        return function

    def _refile(self, op: Op, stale: _Stale) -> bool:
        """Follow a change to a function itself. True if that bears on all the ops in it."""
        known = self._functions.get(op)
        present = op.has_body and self._is_top_level(op)
        if known is not None:
            stale.names[known.name] = None
            if present and (known.name, known.largest) == (name_of(op), largest_argument(op)):
                known.arguments = self._meter.weigh(op.body.arguments)
                known.takes_variable = takes_unweighed_variable(op)
                return False
            del self._functions[op]
            if self._named.get(known.name) is known:
                del self._named[known.name]
            stale.ops.update(dict.fromkeys(self._graph.sites(known.name)))
        if present:
            name = self._file(op).name
            stale.names[name] = None
            stale.ops.update(dict.fromkeys(self._graph.sites(name)))
        return True

    def _is_top_level(self, op: Op) -> bool:
        scope = op.parent
        while scope is not None and scope is not self._module.op and has(scope, Trait.MODULE):
            scope = scope.parent
        return scope is self._module.op

    def _leave(self, op: Op, stale: _Stale) -> None:
        self._add(op, self.costs.pop(op), -1, stale)
        self._homes.pop(op, None)
        self._loops.pop(op, None)
        if op in self._graph.calls:
            stale.names.update(dict.fromkeys(self._graph.remove(op)))
        if op in self._variables:
            variable = self._variables.pop(op)
            self._handles[variable] -= 1
            if self._handles[variable]:
                self._rest = self._rest.plus(Cost(weights=variable[1]))

    def _enter(self, op: Op, stale: _Stale) -> None:
        scope, loops = op.parent, []
        while scope is not None and scope not in self._functions:
            if scope.name in COUNTABLE:
                loops.append(scope)
            scope = scope.parent
        if scope is None:
            if self._is_top_level(op) and (outside := self._meter.outside(op)):
                self._book(op, outside, stale)
            return
        function = self._homes[op] = self._functions[scope]
        if loops:
            self._loops[op] = loops
        cost, refers = self._measure(op, function)
        self._book(op, cost, stale)
        if refers:
            stale.names.update(dict.fromkeys(self._graph.add(op, function.name)))
        elif op.name in _HANDLES:
            self._add_handle(op)

    def _add_handle(self, op: Op) -> None:
        """Several handles of one variable weigh as one."""
        name = op.attr("shared_name")
        variable = (op.attr("container", ""), name) if name else op, self.costs[op].weights
        self._variables[op] = variable
        if self._handles[variable]:
            self._rest = self._rest.plus(Cost(weights=variable[1]), -1)
        self._handles[variable] += 1

    def _book(self, op: Op, cost: Cost, stale: _Stale) -> None:
        known, self.costs[op] = self.costs.get(op), cost
        self._add(op, cost if known is None else cost.plus(known, -1), 1, stale)

    def _add(self, op: Op, cost: Cost, sign: int, stale: _Stale) -> None:
        """Count `cost` in all the sums that `op` is part of."""
        if (function := self._homes.get(op)) is None:
            self._rest = self._rest.plus(cost, sign)
            return
        if cost.assumed_peak or op in self._unsure_peaks:
            self._note_peak(op, stale)
        if function is not self._latest:
            self._rest = self._rest.plus(self._latest.own if self._latest else _NOTHING)
            self._rest, self._latest = self._rest.plus(function.own, -1), function
        function.own = function.own.plus(cost, sign)
        stale.names[function.name] = None
        for loop in self._loops.get(op, ()):
            self._one_turn[loop] = self._one_turn.get(loop, _NOTHING).plus(cost, sign)
            stale.ops[loop] = None

    def _note_peak(self, op: Op, stale: _Stale) -> None:
        if (around := self._unsure_peaks.pop(op, None)) is not None:
            self._unsure_within[around] -= 1
            if not self._unsure_within[around]:
                del self._unsure_within[around]
                stale.ops[around] = None
        if self.costs.get(op, _NOTHING).assumed_peak and (around := op.parent) is not None:
            self._unsure_peaks[op] = around
            self._unsure_within[around] += 1
            stale.ops[around] = None

    def _measure(self, op: Op, function: _Function) -> tuple[Cost, bool]:
        cost, refers = self._meter.measure(op, function.largest)
        if self._shapes and any(value in self._shapes for value in op.operands + op.results):
            cost = self._with_shapes(op, cost, function.largest)
        if (parent := op.parent) is not function.op and parent and has_scalar_body(parent):
            cost = _without_work(cost)
        return cost, refers

    def _with_shapes(self, op: Op, cost: Cost, largest: Size) -> Cost:
        """`cost`, with the FLOPs and bytes that the inferred shapes give."""
        if op.opaque or CLUSTER in op.attributes:
            return cost
        found, _ = self._meter.measure(retyped(op, op.operands, self._shapes), largest)
        cost = cost._replace(flops=found.flops, assumed_flops=found.assumed_flops)
        return _doubted(cost._replace(bytes=found.bytes, assumed_bytes=found.assumed_bytes))

    def _with_further_turns(self, loop: Op, cost: Cost) -> Cost:
        """The ops in a loop stand for its first turn, and the loop itself for the others."""
        turns = trip_count(loop)
        if not turns:
            return cost
        once = self._one_turn[loop]
        flops, moved = (turns - 1) * once.flops, (turns - 1) * once.bytes
        return _doubted(cost._replace(flops=flops, bytes=moved, assumed_flops=0, assumed_bytes=0))

    def _with_inner_code(self, op: Op) -> Cost:
        """The cost of an op with the functions that it calls and the peak of its regions."""
        function = self._homes[op]
        cost = self._measure(op, function)[0]
        if op.regions and op.name in COUNTABLE:
            cost = self._with_further_turns(op, cost)
        peaks = [cost.peak, 0 if has_scalar_body(op) else self._peak_inside(op)]
        if op in self._unsure_within and not has_scalar_body(op):
            cost = cost._replace(assumed=1, assumed_peak=1)
        for name in self._graph.calls[op][1] if op in self._graph.calls else ():
            seen = name in self._named and not self._graph.is_recursive(function.name, name)
            call = self._named[name].call if seen else _OUT_OF_SIGHT
            cost = cost.plus(call)
            peaks.append(call.peak)
        doubts = [min(count, 1) for count in cost.doubts]
        return Cost(*cost[: len(MODELS)], *doubts)._replace(peak=max(peaks))

    def _peak_inside(self, op: Op) -> int:
        peak, peaks = 0, self._live.peaks
        for region in op.regions:
            for block in region.blocks:
                peak = max(peak, peaks.get(block, 0))
        return peak

    def _held(self, op: Op, result: Value) -> int:
        if is_stored(op) or op.name in _WEIGHTLESS:
            return 0
        return self._meter.footprint(result.type).amount

    def _settle(self, stale: _Stale, upwards: bool = True) -> None:
        """Carry changes from blocks to the ops around them, and from functions to their calls."""
        while stale.ops or stale.names:
            ops, stale.ops = stale.ops, {}
            for op in ops:
                if op in self._homes and (cost := self._with_inner_code(op)) != self.costs[op]:
                    self._book(op, cost, stale)
                    self._live.resized(op)
            for block in self._live.settle():
                if block.parent in self._functions:
                    stale.names[self._functions[block.parent].name] = None
                elif block.parent is not None and not has_scalar_body(block.parent):
                    stale.ops[block.parent] = None
            if not stale.ops:
                names, stale.names = stale.names, {}
                for name in names:
                    if self._summarize(name) and upwards and name != self._descent.innermost:
                        stale.ops.update(dict.fromkeys(self._graph.sites(name)))

    def _summarize(self, name: Name) -> bool:
        """Note what a function costs its callers and the module. True if a call's cost changed."""
        if (root := self._roots.pop(name, None)) is not None:
            self._run = self._run.plus(root, -1) if self._roots else _NOTHING
        function = self._named.get(name)
        if function is None:
            return False
        own, before = function.own, function.call
        doubts = own.assumed_flops > 0, own.assumed_bytes > 0, own.assumed_peak > 0
        peak = self._peak_inside(function.op)
        function.call = Cost(0, own.flops, own.bytes, peak, 0, 0, True in doubts, *doubts)
        if not self._graph.is_called(name):
            held, unsure = function.arguments
            root = self._roots[name] = Cost(
                0, own.flops, own.bytes, peak + held, 0, 0, 0, 0, 0, unsure, function.takes_variable
            )
            self._run = root if self._run is _NOTHING else self._run.plus(root)
        return function.call != before

    def _add_up(self) -> None:
        plain = self._rest.plus(self._latest.own) if self._latest else self._rest
        run, roots = self._run, self._roots
        if (innermost := self._descent.innermost) and (root := self._descent.root):
            flops, moved, peak = self._descent.owed(self._named[innermost].call)
            run = run.plus(Cost(flops=flops, bytes=moved))
            roots = roots | {root: Cost(peak=peak + self._named[root].arguments.amount)}
        self.total = Cost(
            plain.tfrt,
            run.flops,
            run.bytes,
            max(map(_PEAK, roots.values())) if roots else 0,
            plain.weights,
            plain.ops,
            plain.assumed,
            plain.assumed_flops,
            plain.assumed_bytes,
            plain.assumed_peak + run.assumed_peak,
            plain.assumed_weights + run.assumed_weights,
            plain.assumed_tfrt,
            plain.assumed_ops,
        )
