"""The elementwise tf ops that TFLite lacks, written out in the ops that it has."""

from irstep.ir import Value
from irstep.ir.dialects.math.activation import SELU_SCALE, SELU_SCALE_ALPHA
from irstep.rewrites.packs._operand_conditions import has_element
from irstep.rewrites.rules.ops import tf, tfl
from irstep.rewrites.rules.pattern import OpPattern, variables
from irstep.rewrites.rules.rule import Match, rule

x, low, high = variables("x low high")
_IS_F32 = has_element(x, "f32")


@rule(tf.Relu(x), where=[has_element(x, "i32", "i64")])
def tfl_integer_relu(m: Match) -> Value:
    """Relu(x) → maximum(x, 0)"""
    return tfl.maximum(m[x], 0)


@rule(tf.Log1p(x), where=[_IS_F32])
def tfl_log1p(m: Match) -> Value:
    """Log1p(x) → log(x + 1)"""
    return tfl.log(tfl.add(m[x], 1))


@rule(tf.Softplus(x), where=[_IS_F32])
def tfl_softplus(m: Match) -> Value:
    """Softplus(x) → log(eˣ + 1)"""
    return tfl.log(tfl.add(tfl.exp(m[x]), 1))


@rule(tf.Softsign(x), where=[_IS_F32])
def tfl_softsign(m: Match) -> Value:
    """Softsign(x) → x / (|x| + 1)"""
    return tfl.div(m[x], tfl.add(tfl.abs(m[x]), 1))


@rule(tf.Selu(x), where=[_IS_F32])
def tfl_selu(m: Match) -> Value:
    """Selu(x) → λ · x where x > 0, else λα · (eˣ − 1)"""
    below = tfl.mul(tfl.sub(tfl.exp(m[x]), 1), float(SELU_SCALE_ALPHA))
    return tfl.select_v2(tfl.greater(m[x], 0), tfl.mul(m[x], float(SELU_SCALE)), below)


@rule(OpPattern(("tf.Reciprocal", "tf.Inv"), (x,)), where=[_IS_F32])
def tfl_reciprocal(m: Match) -> Value:
    """Reciprocal(x) → 1 / x"""
    return tfl.div(1, m[x])


@rule(tf.ClipByValue(x, low, high), where=[has_element(x, "f32", "i32", "i64")])
def tfl_clip_by_value(m: Match) -> Value:
    """ClipByValue(x, low, high) → maximum(minimum(x, high), low)"""
    return tfl.maximum(tfl.minimum(m[x], m[high]), m[low])
