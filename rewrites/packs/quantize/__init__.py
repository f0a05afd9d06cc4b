"""Turns each composite function into one with int8 weights, made from a library's template.

The weights become round(w / s), with s = max|w| / 127 for each output channel and a zero point of
0. A gather's table, `quantize=per-tensor` and another library get one scale. The weights have to
be a finite f32 constant. Those that two calls share are quantized once, and the saving shows when
the last call lets go of the floats. A bias and an activation stay in floats.

With `--inputs`, `calibrate` notes the range of each composite's input and result in a
`quantfork.stats`, and `quantize_activation` rounds that value to int8 and back. The layers still
compute in floats.

A step whose error is up to 5% of the largest result is `edge`. Beyond that it `differs`, as when
one outlier makes the scale too coarse. Behind `Relu6`, large inputs grow the error but not the
results, so that error does not count.

`--library FILE` takes another library of templates. For each layer irstep uses
`@quantized_LAYER_fn` if that takes the layer's operands with i8 weights, a scale and a zero point,
and else `@dequantize_i8` in front of the float op. Of TensorFlow's libraries, `_xla_weight_only`
and the plain one quantize weights only, `_tf_drq` gives dynamic range for `MatMul` and 2-D
convolutions, and no rule fires with `_uniform_quantized*`, which take `qint8`.

TensorFlow's weight-only path takes only composites without a bias or an activation, and by default
only weights of 1,024 elements or more. irstep quantizes them all.
"""

import re
from collections.abc import Iterator

import numpy as np

from irstep.ir import F32, Op, Value, compatible
from irstep.ir.build import build, constant, dense
from irstep.ir.core import clone
from irstep.ir.cost.call_graph import symbols_of
from irstep.ir.dialects import has
from irstep.ir.dialects.access import constant_attr, constant_of, maker_of
from irstep.ir.edits import Place
from irstep.ir.elements import Array
from irstep.ir.errors import IrstepError
from irstep.ir.module import find_symbol
from irstep.ir.traits import Trait
from irstep.ir.verifier import check_types
from irstep.rewrites.packs._composites import (
    ATTR_MAP,
    COMPOSITE,
    GATHER,
    LAYERS,
    QUANTIZABLE,
    QUANTIZED,
    TRAIT,
    LiftedLayer,
    add_function,
    block_taking,
)
from irstep.rewrites.packs._splats import shrunk
from irstep.rewrites.rules.options import RuleOptions
from irstep.rewrites.rules.pattern import any_op, variables
from irstep.rewrites.rules.rule import Failure, Match, Rule, UnknownError, condition, rule

from .activations import activation_rules
from .library import FunctionTemplate, Library

(f,) = variables("f")

BOUND = 0.05
"""A weight moves by at most 1/254 of the largest. The results can be a good deal smaller than
that weight would make them, so their share is larger."""
_LEVELS = 127
_NEAR_ZERO = 5e-7
_TITLES = {
    "tf.GatherV2": "Gather",
    "tf.BatchMatMulV2": "BatchMatMul",
    "tf.DepthwiseConv2dNative": "DepthwiseConv2D",
}


def to_int8(weights: Array, axes: tuple[int, ...] = ()) -> tuple[Array, Array, Array]:
    """The stored values, the scales and the zero point: symmetric, with a scale for each index
    along `axes`, shaped to broadcast against the weights."""
    values = shrunk(weights).astype(np.float64)
    others = tuple(set(range(values.ndim)) - {axis % values.ndim for axis in axes if values.ndim})
    largest = np.abs(values).max(others, keepdims=bool(axes), initial=0)
    if largest.size == 1:
        largest = largest.reshape(())
    scales = np.where(largest < _NEAR_ZERO, largest + _NEAR_ZERO, largest) / _LEVELS
    steps = values / scales
    stored = np.trunc(steps + np.copysign(0.5, steps)).astype(np.int8)
    return np.broadcast_to(stored, weights.shape), np.array(scales, "f4"), np.array(0, "i4")


def channel_axes(layer: LiftedLayer, op: Op) -> tuple[int, ...]:
    """The axes of the weights along which the layer's output channels lie. A table's rows are
    restored after they are chosen, so it has one scale."""
    if layer is GATHER:
        return ()
    if "Depthwise" in op.name:
        return (-2, -1)
    return (-2,) if op.attr("transpose_b") or op.attr("adj_y") else (-1,)


def composite_of(m: Match) -> Op:
    found = find_symbol(m.root, str(m.attr(f)))
    if found is None or not found.has_body:
        raise UnknownError(f"the module has no body for @{m.attr(f)}")
    return found


def int8_constants(m: Match, weights: Value, axes: tuple[int, ...]) -> list[Value]:
    """They go right after the float constant, where its other users find them."""
    last, values = maker_of(weights), constant_of(weights)
    assert last is not None and values is not None
    made = []
    for attribute in map(dense, to_int8(values, axes)):
        following = last.next
        if following is None or constant_attr(following) != attribute:
            following = constant(attribute).op
            assert following is not None
            following.location = last.location
            m.editor.insert(following, Place.after_op(last))
        made.append(following.result)
        last = following
    return made


def quantize(
    m: Match, layer: LiftedLayer, library: Library, template: FunctionTemplate, by_channel: bool
) -> list[Value]:
    composite, operands = composite_of(m), list(m.root.operands)
    weights = composite.body.arguments[layer.weights]
    (original,) = weights.users
    axes = channel_axes(layer, original) if by_channel else ()
    operands[layer.weights], *parameters = int8_constants(m, operands[layer.weights], axes)
    operands += parameters
    body = block_taking(operands)
    *arguments, scale, zero = body.arguments
    copies = dict(zip(composite.body.arguments, arguments, strict=True))
    if not template.is_whole_layer:
        stored = [copies[weights], scale, zero]
        (copies[weights],) = library.inline(template.function, stored, body, layer, original)
    *ops, end = composite.body
    for op in ops:
        if template.is_whole_layer and op is original:
            given = [*(copies[value] for value in op.operands), scale, zero]
            (y,) = library.inline(template.function, given, body, layer, op)
            if y.op is not None and compatible(y.type, op.result.type):
                y.type = op.result.type
            copies[op.result] = y
        else:
            copy = body.append(clone(op, copies))
            copy.attributes = {k: v for k, v in op.attributes.items() if k != ATTR_MAP}
    stem = "quantized_" + re.sub(r"^composite_|_\d+$", "", str(composite.symbol))
    titles = [_TITLES.get(op.name, op.name.partition(".")[2]) for op in ops]
    callee = add_function(m, stem, 0, body, [copies[v] for v in end.operands], {QUANTIZED: titles})
    if composite.attr("sym_visibility") == "private" and not any(other_callers(m, composite)):
        m.editor.erase(composite)
    types = [result.type for result in m.root.results]
    return list(build("tf.PartitionedCall", operands, {"f": callee}, types).results)


def other_callers(m: Match, composite: Op) -> Iterator[Op]:
    ops = (op for op in m.editor.module.walk() if op is not m.root)
    return (op for op in ops if composite.symbol in symbols_of(op))


def rule_for(layer: LiftedLayer, library: Library, by_channel: bool) -> Rule:
    template = library.template(layer)

    @condition(f"f is a composite function around a {layer.op}")
    def is_composite(m: Match) -> bool | Failure:
        function = composite_of(m)
        name, arguments = function.symbol, function.body.arguments
        if COMPOSITE not in function.attributes or len(function.regions[0].blocks) > 1:
            return Failure(f"@{name} is not one block marked {COMPOSITE}")
        found = next((op for op in function.body if op.name == layer.op), None)
        if found is None or (len(found.operands), len(found.results)) != (layer.operands, 1):
            return Failure(f"@{name} holds no {layer.op}")
        if m.root.function is None or len(arguments) != len(m.root.operands):
            return Failure(f"the call does not fit @{name}")
        weights = found.operands[layer.weights]
        if weights not in arguments[layer.weights : layer.weights + 1] or not weights.has_one_use:
            return Failure(f"argument {layer.weights} of @{name} is not just its layer's weights")
        if (problem := next(check_types([found]), None)) is not None:
            return Failure(f"in @{name}, {problem.message}")
        found_format = found.attr("data_format", layer.data_format)
        needs = f"data_format is {found_format}, needs {layer.data_format}"
        return found_format == layer.data_format or Failure(needs)

    @condition("the weights are a finite f32 constant")
    def has_constant_weights(m: Match) -> bool | Failure:
        weights = m.root.operands[layer.weights]
        source = maker_of(weights)
        if source is None or not has(source, Trait.CONSTANT):
            found = "an argument" if source is None else f"made by {source.name}"
            return Failure(f"the weights ({weights.name}) are {found}, and need to be a constant")
        if weights.type.element != F32:
            return Failure(f"the weights are {weights.type.element}, and need to be f32")
        values = constant_of(weights)
        if values is None:
            raise UnknownError(f"the values of {weights.name} were elided")
        finite = bool(np.isfinite(shrunk(values)).all())
        return finite or Failure(f"the weights ({weights.name}) hold inf or NaN")

    @condition(f"{library.name} has a weight-only template")
    def has_template(m: Match) -> bool | Failure:
        return template if isinstance(template, Failure) else True

    scope = " by channel" if by_channel and layer is not GATHER else ""
    restored = "Gather(q, indices) · s" if layer is GATHER else f"{layer.op[3:]}(x, q · s)"

    @rule(
        any_op("tf.PartitionedCall", f=f, **{TRAIT: QUANTIZABLE}),
        where=[is_composite, has_constant_weights, has_template],
        name=f"quantize_{layer.name}",
        formula=f"s = max|w| / 127{scope}, q = round(w / s) as i8, y = {restored}",
        bound=BOUND,
    )
    def builder(m: Match) -> list[Value]:
        assert isinstance(template, FunctionTemplate)
        return quantize(m, layer, library, template, by_channel)

    return builder


def rules(options: RuleOptions) -> list[Rule]:
    """Another library's templates may apply the scale to the result, and so get just one."""
    if options.argument not in (None, "per-tensor"):
        raise IrstepError(f"the pack quantize takes '=per-tensor', not '={options.argument}'")
    library, by_channel = Library(options.library), options.argument is options.library is None
    weights = [rule_for(layer, library, by_channel) for layer in LAYERS]
    return weights + (activation_rules(options.inputs) if options.inputs else [])
