"""Wraps each op that can be quantized, with its bias and activation, in a composite function.

The ops become a `tf.PartitionedCall` of a private function that is marked
`tf_quant.composite_function`. If the result is f32, the call is marked `fully_quantizable` and the
op gets an `attr_map`. A gather needs a constant table, a convolution channels last, and an einsum
an equation that is one dot. The longest spot wins. As in TensorFlow, a layer whose result has
another user is copied into two functions, and so is computed twice.

Where it stops short of `quant-lift-quantizable-spots-as-functions`:
- Functions are numbered from the top down. TensorFlow numbers them from the bottom up.
- Where an op leaves out a default attribute, TensorFlow ends the `attr_map`. irstep skips that
  attribute and numbers the rest.
- It lifts as for the default `TF` op set. The `XLA` op set's refusals, the per-node options and
  the `-drq` pass are absent, and no constants are folded along the way.
"""

from collections.abc import Sequence

from irstep.ir import F32, Op, Value
from irstep.ir.attributes import StringAttr, UnitAttr
from irstep.ir.build import AttributeLike, build
from irstep.ir.core import clone
from irstep.rewrites.rules.pattern import OpPattern, Pattern, Var, any_op, variables
from irstep.rewrites.rules.rule import Condition, Failure, Match, condition, rule

from ._composites import (
    ATTR_MAP,
    COMPOSITE,
    CONV3D,
    EINSUM,
    GATHER,
    LAYERS,
    MATMUL,
    QUANTIZABLE,
    QUANTIZED,
    TRAIT,
    LiftedLayer,
    add_function,
    block_taking,
)

x, weights, bias, shape, table, indices, axis = variables("x weights bias shape table indices axis")

Tail = tuple[str, ...]
"""The ops that follow a layer within a spot, by their keys in FOLLOWERS."""

FOLLOWERS: dict[str, tuple[str, tuple[Var, ...]]] = {
    "bias": ("tf.BiasAdd", (bias,)),
    "reshape": ("tf.Reshape", (shape,)),
    "relu": ("tf.Relu", ()),
    "relu6": ("tf.Relu6", ()),
}


def tails_of(layer: LiftedLayer) -> list[Tail]:
    if layer is GATHER:
        return [()]
    tails: list[Tail] = [(), ("bias",), ("relu",), ("relu6",), ("bias", "relu"), ("bias", "relu6")]
    return [*tails, ("reshape", "bias")] if layer is MATMUL else tails


def pattern_of(layer: LiftedLayer, tail: Tail) -> OpPattern:
    gathered = (any_op("tf.Const").named(table), indices, axis)
    operands: tuple[Pattern, ...] = gathered if layer is GATHER else (x, weights)
    pattern = OpPattern((layer.op,), operands)
    for key in tail:
        name, others = FOLLOWERS[key]
        pattern = OpPattern((name,), (pattern, *others))
    return pattern


def spot_of(m: Match) -> list[Op]:
    """The matched ops from the layer down, without a gather's table."""
    return [op for op in reversed(m.ops) if op.name != "tf.Const"]


def format_needed(layer: LiftedLayer, op: Op) -> str | None:
    if op.name == "tf.BiasAdd":
        return None if layer is CONV3D else "NHWC"
    return layer.data_format if op.name == layer.op else None


def has_format(layer: LiftedLayer, op: Op) -> bool:
    needed = format_needed(layer, op)
    return needed is None or op.attr("data_format", needed) == needed


def end_of(layer: LiftedLayer, op: Op, tail: Sequence[str]) -> Op | None:
    """The last op of `tail`, if those ops follow `op`."""
    if not tail:
        return op
    name, others = FOLLOWERS[tail[0]]
    for user in op.result.users:
        follows = user.name == name and user.operands[0] is op.result and len(user.results) == 1
        if follows and len(user.operands) == 1 + len(others) and has_format(layer, user):
            end = end_of(layer, user, tail[1:])
            if end is not None:
                return end
    return None


@condition("it is not lifted already")
def is_not_lifted(m: Match) -> bool | Failure:
    function = m.root.function
    if function is None:
        return Failure("it is in no function")
    if COMPOSITE in function.attributes or QUANTIZED in function.attributes:
        return Failure(f"it is in @{function.symbol}, which is lifted already")
    return len(m.root.results) == 1 or Failure(f"it has {len(m.root.results)} results, needs 1")


@condition("the equation is a dot: batch, then left, then right axes")
def is_a_dot(m: Match) -> bool | Failure:
    equation = str(spot_of(m)[0].attr("equation", ""))
    inputs, arrow, output = equation.partition("->")
    if not arrow or inputs.count(",") != 1 or "." in equation:
        return Failure(f"the equation is {equation}, needs two inputs and no ellipsis")
    left, right = inputs.split(",")
    batch = [name for name in output if name in left and name in right]
    free = [name for name in left + right if name in output and name not in batch]
    ordered = "".join(batch + free)
    return ordered == output or Failure(f"the equation gives {output}, and a dot gives {ordered}")


def has_channels_last(layer: LiftedLayer) -> Condition:
    @condition("the channels come last")
    def test(m: Match) -> bool | Failure:
        for op in spot_of(m):
            if not has_format(layer, op):
                found, needed = op.attr("data_format"), format_needed(layer, op)
                return Failure(f"data_format of {op.name} is {found}, needs {needed}")
        return True

    return test


def is_longest(layer: LiftedLayer, tail: Tail) -> Condition:
    """TensorFlow works from the bottom up, so it meets the end of a longer spot first."""
    rests = [t[len(tail) :] for t in tails_of(layer) if t[: len(tail)] == tail and t != tail]

    @condition("no longer spot holds it")
    def test(m: Match) -> bool | Failure:
        for rest in reversed(rests):
            if (end := end_of(layer, m.root, rest)) is not None:
                return Failure(f"the spot goes on to {end.result.name} ({end.name})")
        return True

    return test


def lift(m: Match, layer: LiftedLayer, name: str) -> Value:
    arguments = [m[v] for v in (table, indices, axis, x, weights, bias, shape) if v in m.bindings]
    body = block_taking(arguments)
    copies = dict(zip(arguments, body.arguments, strict=True))
    first, *_ = [body.append(clone(op, copies)) for op in spot_of(m)]
    marks: dict[str, AttributeLike] = {}
    if m.root.result.type.element == F32:
        marks[TRAIT] = QUANTIZABLE
        pairs = [f"{i}:{key}" for i, key in enumerate(layer.attributes) if key in first.attributes]
        if pairs:
            first.attributes = {**first.attributes, ATTR_MAP: StringAttr(",".join(pairs))}
    result = copies[m.root.result]
    callee = add_function(m, f"composite_{name}_fn", 1, body, [result], {COMPOSITE: UnitAttr()})
    return build("tf.PartitionedCall", arguments, {"f": callee, **marks}, [result.type]).result


def declare(layer: LiftedLayer, tail: Tail) -> None:
    name = f"{layer.name}_with_{'_and_'.join(tail)}" if tail else layer.name
    pattern = pattern_of(layer, tail)
    where = [is_not_lifted]
    where += [is_a_dot] if layer is EINSUM else []
    where += [has_channels_last(layer)] if layer.data_format or "bias" in tail else []
    where += [is_longest(layer, tail)] if tail in ((), ("bias",)) and layer is not GATHER else []
    spelled = str(pattern).replace("tf.Const(…)", "table").replace("tf.", "")
    formula = f"{spelled} → a call of @composite_{name}_fn"

    @rule(pattern, where, name=f"lift_{name}", formula=formula)
    def builder(m: Match) -> Value:
        return lift(m, layer, name)


for _layer in LAYERS:
    for _tail in tails_of(_layer):
        declare(_layer, _tail)
