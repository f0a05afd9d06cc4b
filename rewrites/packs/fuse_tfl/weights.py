"""Arithmetic with a constant, next to a layer, folded into the layer's weights and bias."""

from dataclasses import dataclass

import numpy as np

from irstep.ir import Value, constant
from irstep.ir.build import AttributeLike, build
from irstep.ir.dialects.access import constant_attr
from irstep.ir.elements import Array
from irstep.ir.types import NONE
from irstep.rewrites.packs._operand_conditions import has_values, is_used_once
from irstep.rewrites.packs._splats import combined
from irstep.rewrites.rules.pattern import OpPattern, Pattern, const, variables
from irstep.rewrites.rules.rule import Condition, Failure, Match, condition, rule

from .activations import plain

x, w, b, c, y, sizes, activation = variables("x w b c y sizes activation")
_MAX_SCALED = 1 << 25
"""128 MiB of f32, beyond which the real pass leaves the weights of a fully_connected alone."""
_ARITHMETIC = {
    "add": (np.add, "+"),
    "sub": (np.subtract, "−"),
    "mul": (np.multiply, "·"),
    "div": (np.divide, "/"),
}


@dataclass(frozen=True)
class WeightedLayer:
    """`axis` is the filter's axis of output channels. The real pass folds the arithmetic in
    `after` into it, and does so without a bias only if `may_lack_bias`."""

    name: str
    rank: int
    axis: int
    after: tuple[str, ...] = tuple(_ARITHMETIC)
    may_lack_bias: bool = False

    def operands(self, data: Pattern, weights: Pattern) -> tuple[Pattern, ...]:
        return (sizes, weights, data, b) if self.name == "transpose_conv" else (data, weights, b)

    def channels(self, m: Match) -> int:
        return (m[w].type.static_shape or ())[self.axis]

    def bias(self, m: Match) -> Array:
        given = np.zeros((), m.array(c).dtype) if m[b].type == NONE else m.array(b).reshape(-1)
        return np.broadcast_to(given, [self.channels(m)])

    def rebuilt(
        self, m: Match, attributes: dict[str, AttributeLike], weights: Value, bias: Value
    ) -> Value:
        operands = [m[x], weights, bias]
        if self.name == "transpose_conv":
            operands = [m[sizes], weights, m[x], bias]
        return build(f"tfl.{self.name}", operands, attributes, [m.root.result.type]).result


CONV = WeightedLayer("conv_2d", 4, 0)
DEPTHWISE = WeightedLayer("depthwise_conv_2d", 4, 3)
TRANSPOSED = WeightedLayer("transpose_conv", 4, 0, may_lack_bias=True)
CONNECTED = WeightedLayer("fully_connected", 2, 0, ("add", "mul"), may_lack_bias=True)


def _tfl_constant(values: Array) -> Value:
    return constant(values, dialect="tfl")


def is_foldable(layer: WeightedLayer, may_lack_bias: bool) -> Condition:
    @condition("the layer has float weights of a static shape, and a constant bias")
    def test(m: Match) -> bool | Failure:
        weights, bias = m[w].type, m[b]
        if weights.rank != layer.rank or weights.size is None:
            return Failure(f"w is {weights}, needs a static shape of rank {layer.rank}")
        if not weights.is_float or weights.element != m[c].type.element:
            return Failure(f"w is {weights} and c is {m[c].type}, need one float type")
        if any(op.attr("weights_format", "DEFAULT") != "DEFAULT" for op in m.ops):
            return Failure("the weights are shuffled")
        if bias.type == NONE:
            return may_lack_bias or Failure("the layer has no bias")
        if bias.op is None or constant_attr(bias.op) is None:
            return Failure(f"the bias {bias.name} is not a constant")
        if bias.type.size not in (1, layer.channels(m)):
            return Failure(f"the bias is {bias.type}, for {layer.channels(m)} channels")
        return True

    return test


@condition("b can be read")
def has_known_bias(m: Match) -> bool:
    return m[b].type == NONE or bool(has_values(b).test(m))


@condition("w has at most 2²⁵ elements")
def is_small_enough(m: Match) -> bool | Failure:
    size = m[w].type.size or 0
    return size <= _MAX_SCALED or Failure(f"w has {size:,} elements, over {_MAX_SCALED:,}")


def is_per_channel(layer: WeightedLayer) -> Condition:
    @condition("c is one number, or one for each channel")
    def test(m: Match) -> bool | Failure:
        type_, channels, rank = m[c].type, layer.channels(m), m[y].type.rank or layer.rank
        last = (type_.shape or (1,))[-1]
        if type_.size == last and last in (1, channels) and (type_.rank or 0) <= rank:
            return True
        return Failure(f"c is {type_}, and y is {m[y].type} with {channels} channels")

    return test


def declare_after(layer: WeightedLayer, name: str) -> None:
    function, sign = _ARITHMETIC[name]
    scales = name in ("mul", "div")
    inner = plain(layer.name, *layer.operands(x, const(w) if scales else w)).named(y)
    weights_text = f"w {sign} c" if scales else "w"

    @rule(
        OpPattern((f"tfl.{name}",), (inner, const(c)), {"fused_activation_function": activation}),
        where=[
            is_used_once(y),
            is_foldable(layer, layer.may_lack_bias),
            is_per_channel(layer),
            *([is_small_enough, has_values(w)] if scales else []),
            has_values(c),
            has_known_bias,
        ],
        name=f"fold_{name}_into_{layer.name}",
        formula=f"{layer.name}(x, w, b) {sign} c → {layer.name}(x, {weights_text}, b {sign} c)",
    )
    def fold_after(m: Match) -> Value:
        factors, weights, bias = m.array(c).reshape(-1), m[w], m[b]
        if scales:
            along = factors.reshape(-1, *[1] * (layer.rank - 1 - layer.axis))
            weights = _tfl_constant(combined(function, m.array(w), along))
        if not scales or bias.type != NONE:
            bias = _tfl_constant(combined(function, layer.bias(m), factors))
        attributes: dict[str, AttributeLike] = dict(m.ops[1].attributes)
        attributes["fused_activation_function"] = str(m.attr(activation))
        return layer.rebuilt(m, attributes, weights, bias)


def spreads_over_inputs(layer: WeightedLayer, name: str) -> Condition:
    by_input = layer is CONNECTED and name in layer.after

    @condition("c is one number" + (", or one for each input" if by_input else ""))
    def test(m: Match) -> bool | Failure:
        if m[x].type != m[y].type:
            return Failure(f"c broadcasts x from {m[x].type} to {m[y].type}")
        fits = by_input and m[c].type.shape == (m[w].type.shape or ())[1:]
        if fits and name == "add" and m[b].type == NONE and m[c].type.size != 1:
            return Failure("the layer has no bias")
        return fits or m[c].type.size == 1 or Failure(f"c is {m[c].type}, and w is {m[w].type}")

    return test


@condition("the layer does not pad")
def does_not_pad(m: Match) -> bool | Failure:
    found = m.root.attr("padding", "VALID")
    return found == "VALID" or Failure(f"padding is {found}, and its zeros would not get c")


def declare_before(layer: WeightedLayer, name: str) -> None:
    function, sign = _ARITHMETIC[name]
    scales = name in ("mul", "div")
    inner = plain(name, x, const(c)).named(y)
    after = f"w {sign} c, b" if scales else f"w, b {sign} Σ w·c"

    @rule(
        OpPattern((f"tfl.{layer.name}",), layer.operands(inner, const(w))),
        where=[
            is_foldable(layer, may_lack_bias=True),
            spreads_over_inputs(layer, name),
            *([] if scales else [does_not_pad, has_known_bias]),
            has_values(w),
            has_values(c),
        ],
        name=f"fold_input_{name}_into_{layer.name}",
        formula=f"{layer.name}(x {sign} c, w, b) → {layer.name}(x, {after})",
    )
    def fold_before(m: Match) -> Value:
        factors, weights, bias = m.array(c).reshape(-1), m[w], m[b]
        if scales:
            weights = _tfl_constant(combined(function, m.array(w), factors))
        else:
            others = tuple(axis for axis in range(layer.rank) if axis != layer.axis)
            shift = combined(np.multiply, m.array(w), factors).sum(others, dtype=np.float64)
            bias = _tfl_constant(combined(function, layer.bias(m), shift).astype(factors.dtype))
        return layer.rebuilt(m, dict(m.root.attributes), weights, bias)


for each in (CONV, DEPTHWISE, TRANSPOSED, CONNECTED):
    for arithmetic in each.after:
        declare_after(each, arithmetic)
for each in (CONV, DEPTHWISE, CONNECTED):
    for arithmetic in _ARITHMETIC:
        declare_before(each, arithmetic)
