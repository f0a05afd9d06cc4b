"""Activations: recognised where they are written out, and fused into the op before them."""

from irstep.ir import Value
from irstep.ir.attributes import StringAttr
from irstep.ir.build import build
from irstep.rewrites.packs._operand_conditions import (
    has_constant_on_left,
    has_element,
    has_result_type,
    is_all,
    is_used_once,
)
from irstep.rewrites.rules.ops import tfl
from irstep.rewrites.rules.pattern import OpPattern, Pattern, any_op, const, variables
from irstep.rewrites.rules.rule import Condition, Failure, Match, condition, rule

x, y, c, d = variables("x y c d")
_FUSED = {"tfl.relu": "RELU", "tfl.relu6": "RELU6", "tfl.relu_n1_to_1": "RELU_N1_TO_1"}
_LAYERS = ("conv_2d", "depthwise_conv_2d", "fully_connected", "average_pool_2d", "max_pool_2d")
_HOSTS = (*_LAYERS, "add", "sub", "mul", "div")


def plain(name: str, *operands: Pattern) -> OpPattern:
    """A pattern for a tfl op that has no activation yet."""
    return OpPattern((f"tfl.{name}",), operands or None, {"fused_activation_function": "NONE"})


def _activated(m: Match, activation: str) -> Value:
    inner = m.ops[1]
    attributes = {**inner.attributes, "fused_activation_function": StringAttr(activation)}
    return build(inner.name, inner.operands, attributes, [m.root.result.type]).result


for host in _HOSTS:

    @rule(
        OpPattern(tuple(_FUSED), (plain(host).named(y),)),
        # The real pass copies a fully_connected that has other users.
        where=[] if host == "fully_connected" else [is_used_once(y)],
        name=f"fuse_activation_into_{host}",
        formula=f"relu({host}(…)) → {host}(…) {{RELU}}, and so for relu6 and relu_n1_to_1",
    )
    def fuse_activation(m: Match) -> Value:
        return _activated(m, _FUSED[m.root.name])


_GATE = tfl.add(x, const(c), fused_activation_function="RELU6")


def recognise(name: str, formula: str, pattern: OpPattern, *where: Condition, new: str) -> None:
    @rule(
        pattern,
        where=[has_element(x, "f32"), *where, has_result_type(x)],
        name=f"match_{name}",
        formula=f"{formula} → {new}(x)",
    )
    def match_activation(m: Match) -> Value:
        return tfl[new](m[x])


for name, text, written, scale in (
    ("scaled_last", "(x · {}) · ⅙", plain("mul", plain("mul", x, _GATE), const(d)), 1 / 6),
    ("scaled_gate", "x · ({} · ⅙)", plain("mul", x, plain("mul", _GATE, const(d))), 1 / 6),
    ("gate_first", "({} · ⅙) · x", plain("mul", plain("mul", _GATE, const(d)), x), 1 / 6),
    ("divided_gate", "x · ({} / 6)", plain("mul", x, plain("div", _GATE, const(d))), 6),
):
    tests, text = (is_all(c, 3), is_all(d, scale)), text.format("relu6(x + 3)")
    recognise(f"hard_swish_{name}", text, written, *tests, new="hard_swish")

recognise("relu", "max(x, 0)", tfl.maximum(x, const(c)), is_all(c, 0), new="relu")
for name, text, written in (
    ("relu6", "min(relu(x), 6)", tfl.minimum(tfl.relu(x), const(c))),
    ("relu6_of_min", "relu(min(x, 6))", tfl.relu(tfl.minimum(x, const(c)))),
):
    recognise(name, text, written, is_all(c, 6), new="relu6")
for name, text, written in (
    ("relu1", "min(max(x, −1), 1)", tfl.minimum(tfl.maximum(x, const(c)), const(d))),
    ("relu1_of_min", "max(min(x, 1), −1)", tfl.maximum(tfl.minimum(x, const(d)), const(c))),
):
    recognise(name, text, written, is_all(c, -1), is_all(d, 1), new="relu_n1_to_1")
for name, text, written in (
    ("relu_0_to_1", "min(relu(x), 1)", tfl.minimum(tfl.relu(x), const(c))),
    ("relu_0_to_1_of_min", "relu(min(x, 1))", tfl.relu(tfl.minimum(x, const(c)))),
):
    recognise(name, text, written, is_all(c, 1), new="relu_0_to_1")

# A division may give NaN, which the minimum turns into 6 and a fused RELU6 does not.
_WITH_RELU = any_op(
    *(f"tfl.{host}" for host in _HOSTS if host != "div"), fused_activation_function="RELU"
)


@rule(
    tfl.minimum(_WITH_RELU.named(y), const(c)),
    where=[is_all(c, 6), is_used_once(y), has_result_type(y)],
)
def fuse_minimum_into_relu(m: Match) -> Value:
    """min(op(…) {RELU}, 6) → op(…) {RELU6}"""
    return _activated(m, "RELU6")


@condition("c has one axis fewer than x")
def lacks_only_batch(m: Match) -> bool | Failure:
    fits = m[c].type.rank == (m[x].type.rank or 0) - 1
    return fits or Failure(f"c is {m[c].type}, and x is {m[x].type}")


@rule(
    plain("add", tfl.relu(x), plain("mul", tfl.relu(tfl.neg(x)), c).named(y)),
    where=[has_element(x, "f32"), has_result_type(x), is_used_once(y), lacks_only_batch],
)
def match_prelu(m: Match) -> Value:
    """relu(x) + relu(−x) · c → prelu(x, −c)"""
    return tfl.prelu(m[x], tfl.neg(m[c]))


@condition("c is one number under 1 in size")
def is_small_slope(m: Match) -> bool | Failure:
    if m[c].type.size != 1:
        return Failure(f"c has {m[c].type.size} elements, needs 1")
    slope = float(m.array(c).item())
    return abs(slope) < 1 or Failure(f"c is {slope:g}, needs a size under 1")


@rule(
    tfl.maximum(plain("mul", x, const(c)).named(y), x),
    where=[has_element(x, "f32"), is_small_slope, is_used_once(y), has_result_type(x)],
)
def match_leaky_relu(m: Match) -> Value:
    """max(x · c, x) → leaky_relu(x, alpha = c)"""
    return tfl.leaky_relu(m[x], alpha=float(m.array(c).item()))


@rule(any_op("tfl.add", "tfl.mul", "tfl.maximum", "tfl.minimum"), where=[has_constant_on_left])
def move_constant_right(m: Match) -> None:
    """c + x → x + c, and so for mul, maximum and minimum"""
    m.editor.set_operands(m.root, reversed(m.root.operands))
