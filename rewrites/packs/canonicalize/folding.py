"""Constant folding: the interpreter runs an op whose operands are all constants."""

import math
from weakref import WeakKeyDictionary

import numpy as np

from irstep.ir import Op, Value, compatible, tensor
from irstep.ir.attributes import SymbolAttr
from irstep.ir.build import build, constant
from irstep.ir.dense import DenseAttr
from irstep.ir.dialects import definitions, has
from irstep.ir.dialects.access import constant_attr, constant_of
from irstep.ir.dialects.definition import Effect
from irstep.ir.dialects.runtime import Datum, DomainError, EvalError, Jump, LimitError
from irstep.ir.elements import Array
from irstep.ir.eval.interpreter import Interpreter
from irstep.ir.traits import Trait, hlo
from irstep.ir.types import ComplexType, ScalarType, TensorType
from irstep.rewrites.packs._splats import is_splat, shrunk
from irstep.rewrites.rules.pattern import any_op
from irstep.rewrites.rules.rule import Failure, Match, UnknownError, condition, rule

# TensorFlow's limits: results may take 8 KiB, or twice what the operands do.
FREE_RESULT_BYTES = 8 << 10
GROWTH = 2
MAX_OPERAND_BYTES = 128 << 20
MAX_FLOPS = 1 << 28

_DIALECTS = ("tf", "tfl", "stablehlo", "mhlo", "chlo")
_KEPT = frozenset(
    {"tf.Identity", "tf.IdentityN", "tf.XlaSharding", "tf.XlaEinsum", "tf.XlaDynamicSlice"}
    | {"tf.XlaDynamicUpdateSlice", "tf.StopGradient", "tf.PreventGradient"}
    | {"tfl.quantize", "tfl.dequantize", "tfl.fake_quant", *hlo("optimization_barrier")}
)
"""Ops that mean more than the values they give."""
_REPEATS = {
    **dict.fromkeys(("tf.Fill", "tfl.fill"), 1),
    **dict.fromkeys(("tf.Reshape", "tf.Transpose", "tf.BroadcastTo", "tf.Tile"), 0),
    **dict.fromkeys(("tfl.reshape", "tfl.transpose", "tfl.broadcast_to", "tfl.tile"), 0),
    **dict.fromkeys(hlo("reshape", "transpose", "broadcast_in_dim", "broadcast", "slice"), 0),
}
"""For ops that only copy elements, the operand that they copy from."""
_FOUND = WeakKeyDictionary[Match, list[Array] | Failure]()
"""Kept from a match's condition for its builder."""


@condition("the op is pure and gives tensors")
def is_foldable(m: Match) -> bool | Failure:
    op = m.root
    if has(op, Trait.CONSTANT):
        return Failure("it is a constant already")
    if op.dialect not in _DIALECTS or op.name in _KEPT or op.regions or not op.results:
        return Failure(f"{op.name} is never folded")
    definition = definitions().get(op.name)
    if definition is None or op.opaque:
        # The missing kernel holds a fold back only where the operands would allow one.
        if (failure := _first_varying(op)) is not None:
            return failure
        raise UnknownError(f"irstep has no kernel for {op.name}")
    return definition.effect is Effect.PURE or Failure(f"{op.name} has effects")


def _first_varying(op: Op) -> Failure | None:
    for value in op.operands:
        if value.op is None or not (has(value.op, Trait.CONSTANT) or has(value.op, Trait.ABSENT)):
            return Failure(f"{value.name} is not a constant")
    return None


def _may_fold(op: Op) -> bool:
    for value in op.operands:
        if not isinstance(value.owner, Op) or value.owner.operands:
            return False
    return op.name not in Trait.CONSTANT.ops


@condition("every operand is a constant", screen=_may_fold)
def takes_constants(m: Match) -> bool | Failure:
    if (failure := _first_varying(m.root)) is not None:
        return failure
    if any(isinstance(value, SymbolAttr) for value in m.root.attributes.values()):
        return Failure(f"{m.root.name} calls a function")
    for value in m.root.operands:
        if value.op and constant_attr(value.op) and constant_of(value) is None:
            raise UnknownError(f"the values of {value.name} are not known")
    return True


@condition("the results are small enough")
def gives_small_results(m: Match) -> bool | Failure:
    found = _FOUND[m] = _evaluate(m.root)
    return found if isinstance(found, Failure) else True


@rule(any_op(), where=[is_foldable, takes_constants, gives_small_results], benefit=20)
def fold_constants(m: Match) -> list[Value]:
    """op(constants) → the constant that it gives"""
    found = _FOUND.pop(m, None) or _evaluate(m.root)
    assert not isinstance(found, Failure)
    return [constant_for(old, new) for old, new in zip(m.root.results, found, strict=True)]


def constant_for(result: Value, values: Array) -> Value:
    """A constant in the dialect of the op that gives `result`, which its users can take."""
    assert result.op is not None
    attribute = DenseAttr(tensor(values.shape, result.type.element), values)
    if result.op.dialect == "tf" and any(user.dialect != "tf" for user in result.users):
        return build("tf.Const", (), {"value": attribute}, [result.type]).result
    hlo_dialects = (v.op.dialect for v in result.op.operands if v.op and v.op.dialect == "mhlo")
    return constant(attribute, dialect=next(hlo_dialects, result.op.dialect))


def _evaluate(op: Op) -> list[Array] | Failure:
    for type_ in (result.type for result in op.results):
        plain = isinstance(type_, TensorType) and isinstance(
            type_.element, ScalarType | ComplexType
        )
        if not plain or (op.dialect != "tf" and type_.size is None):
            return Failure(f"a constant cannot stand for {type_}")
    try:
        results = _run(op)
    except (DomainError, LimitError) as error:
        return Failure(str(error))
    except EvalError as error:
        raise UnknownError(str(error)) from error
    for result, values in zip(op.results, results, strict=True):
        if not compatible(made := tensor(values.shape, result.type.element), result.type):
            return Failure(f"it gives {made}, but is said to give {result.type}")
    return results


def _run(op: Op) -> list[Array]:
    interpreter, definition = Interpreter(), definitions()[op.name]
    known: dict[Value, Datum] = {}
    for value in op.operands:
        assert value.op is not None
        if (attribute := constant_attr(value.op)) is not None:
            known[value] = attribute.array()
        else:
            interpreter.execute(value.op, known)
    arrays = {value: datum for value, datum in known.items() if isinstance(datum, np.ndarray)}
    shape = op.result.type.static_shape
    source = op.operands[_REPEATS[op.name] :][:1] if op.name in _REPEATS else ()
    if source and shape is not None and source[0] in arrays and is_splat(arrays[source[0]]):
        return [np.broadcast_to(shrunk(arrays[source[0]]).reshape(()), shape)]

    pointwise = definition.elementwise and "broadcast_dimensions" not in op.attributes
    taken = {value: shrunk(a) if pointwise else a for value, a in arrays.items()}
    size = sum(values.nbytes for values in taken.values())
    if size > MAX_OPERAND_BYTES:
        raise LimitError(f"the operands take {size:,} bytes, over {MAX_OPERAND_BYTES:,}")
    flops = definition.flops(op) if callable(definition.flops) and not pointwise else None
    if flops is not None and flops > MAX_FLOPS:
        raise LimitError(f"it takes {flops:,} FLOPs, over {MAX_FLOPS:,}")
    allowed = max(FREE_RESULT_BYTES, GROWTH * sum(values.nbytes for values in arrays.values()))
    # Kernels may work in a wider type than they give.
    interpreter.memory_budget = min(16 * allowed + (1 << 20), 4 * MAX_OPERAND_BYTES)
    with np.errstate(all="ignore"):
        outcome = interpreter.execute(op, known | taken)
    assert not isinstance(outcome, Jump)
    results = [np.asarray(datum) for datum in outcome]
    if pointwise:
        full = np.broadcast_shapes(*(values.shape for values in arrays.values()))
        results = [np.broadcast_to(values, full) for values in results]
    size = sum(math.prod(v.shape) * v.itemsize for v in results if not is_splat(v))
    if size > allowed:
        raise LimitError(f"the results would take {size:,} bytes, over {allowed:,}")
    return [np.broadcast_to(values, values.shape) for values in results]
