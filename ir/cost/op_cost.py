"""What one op costs by itself, apart from the functions and regions that it runs."""

from __future__ import annotations

import math
from collections.abc import Sequence

from irstep.ir.analysis.state import BOUND_INPUT, is_resource, labels_of
from irstep.ir.core import Attributes, Op, Value
from irstep.ir.dialects import definitions, has
from irstep.ir.dialects.definition import Effect, OpDef
from irstep.ir.dialects.hlo.computation import is_addressing
from irstep.ir.errors import IrstepError
from irstep.ir.syntax.names import UNKNOWN
from irstep.ir.terms.memref import MemRefType
from irstep.ir.traits import Trait
from irstep.ir.types import STRING, HandleType, TensorType, Type, tensor

from .call_graph import symbols_of
from .footprint import Size, elements, footprint, together
from .models import Cost

CLUSTER = "_XlaCluster"

_OUTPUT_SIZED = frozenset(
    {"tf.GatherV2", "tf.SparseSegmentSum", "tf.SparseSegmentMean", "tf.SparseSegmentSqrtN"}
)
_CHEAP = frozenset({"tf.Shape", "tf.StridedSlice", "tf.Reshape", "tf.ExpandDims"})
_LOOKUP_SCALE, _STRING_KEY_SCALE = 8, 16
_IDENTITIES, _STORED = Trait.IDENTITY.ops, Trait.STORED.ops
_UNCOUNTED = Cost(0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1)


def _tfrt_size(type_: Type, unranked: int) -> Size:
    shape = type_.shape
    amount = unranked if shape is None else math.prod([dim or 1 for dim in shape])
    return Size(amount, type_.size is None or type_ == UNKNOWN)


def largest_argument(function: Op) -> Size:
    types = [argument.type for argument in function.body.arguments]
    sizes = [_tfrt_size(type_, 1) for type_ in types if isinstance(type_, TensorType)]
    return Size(max(sizes, default=Size(1, False)).amount, together(sizes).assumed)


def takes_unweighed_variable(function: Op) -> bool:
    """Whether an argument is a variable that no global tensor of a saved model stands behind."""
    bound = {index for index, labels in enumerate(labels_of(function)) if BOUND_INPUT in labels}
    return any(is_resource(v.type) and v.index not in bound for v in function.body.arguments)


def tfrt_cost(op: Op, largest: Size) -> Size:
    """The static cost by which TFRT schedules ops, given the function's largest argument."""
    if op.dialect != "tf":
        return largest
    if op.name in _OUTPUT_SIZED and op.results:
        return _tfrt_size(op.result.type, largest.amount)
    if op.name == "tf.LookupTableFindV2" and op.results and len(op.operands) > 1:
        scale = _STRING_KEY_SCALE if op.operands[1].type.element == STRING else 1
        amount, assumed = _tfrt_size(op.result.type, largest.amount)
        return Size(_LOOKUP_SCALE * scale * amount, assumed)
    if op.name in _CHEAP:
        return Size(1, False)
    return together([Size(1, False), *(_tfrt_size(v.type, largest.amount) for v in op.operands)])


def has_scalar_body(op: Op) -> bool:
    """Whether `op`, like a reduction, counts the work of its regions as its own."""
    definition = definitions().get(op.name)
    return definition is not None and callable(definition.flops)


def is_stored(op: Op) -> bool:
    """Whether `op` gives a constant. Freezing leaves an Identity behind each."""
    if op.name in _IDENTITIES and op.operands:
        op = op.operands[0].op or op
    return op.name in _STORED


def _runs_once(op: Op) -> bool:
    """Any other op that holds or names code is a loop or a branch, for all that can be told."""
    return has(op, Trait.CALL) or has(op, Trait.WRAPPER)


def _least(type_: Type) -> Type:
    if not isinstance(type_, TensorType) or type_.dims is None or None not in type_.dims:
        return type_
    return tensor([1 if dim is None else dim for dim in type_.dims], type_.of)


def _with_least_shapes(op: Op) -> Op:
    """A stand-in for `op` in which each `?` is 1."""
    operands = [v if v.type.size else Value(_least(v.type), op, v.index) for v in op.operands]
    stand_in = Op(op.name, operands, [_least(v.type) for v in op.results], op.attributes)
    stand_in.regions = op.regions
    return stand_in


def _flops(op: Op, definition: OpDef) -> tuple[int, bool]:
    """The FLOPs, and whether they are assumed."""
    rule = definition.flops
    if not callable(rule):
        if not rule or not op.results or is_addressing(op):
            return 0, False
        count, assumed = elements(op.result.type)
        return round(rule * count), assumed
    try:
        exact = rule(op)
        if exact is None:
            return rule(_with_least_shapes(op)) or 0, True
        return exact, any(value.type == UNKNOWN for value in op.operands + op.results)
    except (IrstepError, IndexError, ValueError, TypeError, ZeroDivisionError):
        # The op is malformed, which is for the verifier to report.
        return 0, True


def _outputs(op: Op) -> tuple[Value, ...]:
    # The sixth result is scratch space for cuDNN, which is never given a shape.
    return op.results[:5] if op.name == "tf.FusedBatchNormV3" else op.results


def _crossing(op: Op) -> Sequence[Value]:
    """The operands and results that pass through memory: a cluster's inner values do not."""
    if has(op, Trait.LOAD) or has(op, Trait.STORE):
        return op.results if has(op, Trait.LOAD) else op.operands[:1]
    if has(op, Trait.VIEW) or has(op, Trait.UNWRITTEN) or has(op, Trait.RELEASE):
        return ()
    cluster = op.attributes.get(CLUSTER)
    if cluster is None:
        return op.operands + _outputs(op)

    def inside(other: Op | None) -> bool:
        return other is not None and other.attributes.get(CLUSTER) == cluster

    read = [v for v in op.operands if not inside(v.op) or (v.op and has(v.op, Trait.STORED))]
    return read + [v for v in _outputs(op) if not all(map(inside, v.users))]


class Meter:
    """Measures ops. Models repeat a few signatures many times, so each is measured once."""

    def __init__(self) -> None:
        self._definitions = definitions()
        # Keyed by identity, since hashing a type costs more than measuring it. The entries hold
        # the objects, so that no identity is used again.
        self._footprints: dict[int, tuple[Type, Size]] = {}
        self._known: dict[tuple[object, ...], tuple[tuple[Cost, bool], Attributes]] = {}

    def footprint(self, type_: Type) -> Size:
        known = self._footprints.get(id(type_))
        if known is None:
            known = self._footprints[id(type_)] = type_, footprint(type_)
        return known[1]

    def weigh(self, values: Sequence[Value]) -> Size:
        return together([self.footprint(value.type) for value in values])

    def measure(self, op: Op, largest: Size) -> tuple[Cost, bool]:
        """The cost of `op`, and whether it names a symbol, which may be a function to add."""
        key: list[object] = [op.name, id(op.attributes), largest, len(op.results)]
        for value in op.operands + op.results:
            key.append(id(value.type))
        if op.regions and has_scalar_body(op):
            key += [inner.name for inner in op.children()]
        known = self._known.get(tuple(key))
        if known is not None:
            return known[0]
        measured = self._measure(op, largest), bool(symbols_of(op))
        if self._follows_from_signature(op):
            self.weigh(op.operands + op.results)
            self._known[tuple(key)] = measured, op.attributes
        return measured

    def outside(self, op: Op) -> Cost | None:
        """The cost of an op that is in no function; None if it has none. Code there, such as
        another dialect's function, is not counted, and a global may hold weights."""
        if has(op, Trait.DECLARATION):
            return None
        if has(op, Trait.GLOBAL_TENSOR):
            return self.variable(op)
        if op.regions or op.operands or op.results:
            return _UNCOUNTED
        return Cost(assumed=1, assumed_weights=1)

    def variable(self, op: Op) -> Cost:
        """The weights behind a variable's handle or a saved model's global tensor."""
        declared = op.result.type.element if op.results else op.attr("type")
        held = declared.subtypes if isinstance(declared, HandleType) else (declared,)
        sizes = [self.footprint(type_) for type_ in held if isinstance(type_, Type)]
        size, assumed = together(sizes) if sizes else (0, True)
        return Cost(weights=size, assumed=assumed, assumed_weights=assumed)

    def _follows_from_signature(self, op: Op) -> bool:
        if op.opaque or has(op, Trait.IDENTITY) or CLUSTER in op.attributes:
            return False
        if not has_scalar_body(op):
            return not op.regions
        # A FLOP rule may read sizes or axes from a constant operand.
        return all(value.type.is_float for value in op.operands)

    def _measure(self, op: Op, largest: Size) -> Cost:
        cost, (tfrt, unsure) = self._without_tfrt(op), tfrt_cost(op, largest)
        return cost._replace(tfrt=tfrt, ops=1, assumed=cost.assumed or unsure, assumed_tfrt=unsure)

    def _without_tfrt(self, op: Op) -> Cost:
        definition = None if op.opaque else self._definitions.get(op.role)
        if has(op, Trait.STORED):
            size, unsure = self.weigh(op.results)
            return Cost(weights=size, assumed=unsure, assumed_weights=unsure)
        if has(op, Trait.VARIABLE_HANDLE):
            return self.variable(op)
        if definition is not None and definition.effect is Effect.TERMINATES and not op.successors:
            return Cost()
        known = definition is not None and not has(op, Trait.FOREIGN)
        made, made_unsure = (0, False) if is_stored(op) else self.weigh(_outputs(op))
        if (
            (op.regions or symbols_of(op))
            and not has_scalar_body(op)
            and not has(op, Trait.FOREIGN)
        ):
            flops = moved = 0
            flops_unsure = moved_unsure = not _runs_once(op)
        else:
            flops, flops_unsure = _flops(op, definition) if definition and known else (0, True)
            moved, moved_unsure = self.weigh(_crossing(op))
        # An unknown op may read a part of a buffer, need scratch memory, or hold weights.
        is_unknown = not known and not _runs_once(op)
        if has(op, Trait.VIEW):
            # A view keeps its buffer alive, which the peak does not follow.
            made, made_unsure = 0, any(isinstance(v.type, MemRefType) for v in op.results)
        if op.successors or is_unknown:
            flops_unsure = moved_unsure = made_unsure = True
        doubts = flops_unsure, moved_unsure, made_unsure, is_unknown
        return Cost(0, flops, moved, made, 0, 0, any(doubts), *doubts)
