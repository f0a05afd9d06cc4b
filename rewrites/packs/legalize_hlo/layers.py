"""Activations, bias, softmax and normalisation."""

from __future__ import annotations

import math

from irstep.ir import Op, Value
from irstep.ir.attributes import FloatAttr
from irstep.ir.build import build
from irstep.ir.dialects.access import float_attr, int_attr, is_training
from irstep.ir.dialects.math.activation import SELU_SCALE, SELU_SCALE_ALPHA
from irstep.ir.dialects.nn.operands import all_but, channel_axis
from irstep.ir.elements import dtype_of, float_limits
from irstep.ir.types import Shape
from irstep.rewrites.hlo.emit import (
    add,
    binary,
    broadcast,
    compare,
    convert,
    dims,
    divide,
    for_sums,
    full,
    iota,
    multiply,
    reduce,
    reduce_window,
    scalar,
    select,
    splat,
    spread,
    static,
    total,
)
from irstep.rewrites.rules.ops import mhlo
from irstep.rewrites.rules.rule import Failure, Match, condition

from .declare import all_static, has_axes, holds_floats, holds_reals, lowers, result_type


@condition("data_format has the channels first or last")
def has_plain_format(m: Match) -> bool | Failure:
    found = m.root.attr("data_format", "NHWC")
    return found in ("NHWC", "NCHW", "NDHWC", "NCDHW") or Failure(f"data_format is {found}")


def channels_of(op: Op, x: Value) -> int:
    return channel_axis(op) % len(dims(x))


@lowers("Relu", where=[holds_reals])
def relu(op: Op, x: Value) -> Value:
    """Relu(x) → maximum(0, x)"""
    return binary("maximum", 0, x)


@lowers("Relu6", where=[holds_reals])
def relu6(op: Op, x: Value) -> Value:
    """Relu6(x) → clamp(0, x, 6)"""
    return mhlo.clamp(scalar(0, x.type.element), x, scalar(6, x.type.element))


@lowers("LeakyRelu", where=[holds_floats])
def leaky_relu(op: Op, x: Value) -> Value:
    """x where x > 0, else α · x"""
    below = mhlo.multiply(x, full(float_attr(op, "alpha", 0.2), x))
    return mhlo.select(compare("GT", x, full(0, x)), x, below)


@lowers("Elu", where=[holds_floats])
def elu(op: Op, x: Value) -> Value:
    """x where x > 0, else eˣ − 1"""
    return mhlo.select(compare("GT", x, full(0, x)), x, mhlo.exponential_minus_one(x))


@lowers("Selu", where=[holds_floats])
def selu(op: Op, x: Value) -> Value:
    """λ · x where x > 0, else λα · (eˣ − 1)"""
    below = multiply(SELU_SCALE_ALPHA, mhlo.exponential_minus_one(x))
    return select(compare("GT", x, 0), multiply(SELU_SCALE, x), below)


@lowers("Softsign", where=[holds_floats])
def softsign(op: Op, x: Value) -> Value:
    """x / (1 + |x|)"""
    return mhlo.divide(x, mhlo.add(full(1, x), mhlo.abs(x)))


@lowers("Softplus", where=[holds_floats])
def softplus(op: Op, x: Value) -> Value:
    """t = log(eps) + 2; x where x > −t, eˣ where x < t, else log(1 + eˣ)"""
    threshold = math.log(float(float_limits(dtype_of(x.type)).eps)) + 2
    grown = mhlo.exponential(x)
    below = select(compare("LT", x, threshold), grown, mhlo.log_plus_one(grown))
    return select(compare("GT", x, -threshold), x, below)


@lowers("BiasAdd", "BiasAddV1", where=[has_plain_format])
def bias_add(op: Op, x: Value, bias: Value) -> Value:
    """x + bias, broadcast along the channels"""
    return mhlo.add(x, spread(bias, [channels_of(op, x)], x))


def _exponentials(logits: Value) -> tuple[Value, Value, Value]:
    """z = logits − max, eᶻ, and Σ eᶻ along the last axis."""
    *rows, last = range(len(dims(logits)))
    shifted = mhlo.subtract(logits, spread(reduce("maximum", logits, [last]), rows, logits))
    grown = mhlo.exponential(shifted)
    return shifted, grown, total(grown, [last])


def _along_rows(values: Value, like: Value) -> Value:
    return spread(values, range(len(dims(values))), like)


@lowers("Softmax", where=[has_axes(1), holds_floats])
def softmax(op: Op, logits: Value) -> Value:
    """z = logits − max(logits), result = eᶻ / Σ eᶻ"""
    _, grown, sums = _exponentials(logits)
    return mhlo.divide(grown, _along_rows(sums, logits))


@lowers("LogSoftmax", where=[has_axes(1), holds_floats])
def log_softmax(op: Op, logits: Value) -> Value:
    """z = logits − max(logits), result = z − log Σ eᶻ"""
    shifted, _, sums = _exponentials(logits)
    return mhlo.subtract(shifted, _along_rows(mhlo.log(sums), logits))


def _cross_entropy(logits: Value, labels: Value) -> list[Value]:
    shifted, grown, sums = _exponentials(logits)
    surprise = mhlo.subtract(_along_rows(mhlo.log(sums), logits), shifted)
    terms = select(compare("EQ", labels, 0), 0, mhlo.multiply(labels, surprise))
    return [total(terms, [1]), mhlo.subtract(mhlo.divide(grown, _along_rows(sums, logits)), labels)]


@lowers("SoftmaxCrossEntropyWithLogits", where=[holds_floats, all_static])
def cross_entropy(op: Op, logits: Value, labels: Value) -> list[Value]:
    """loss = −Σ labels · log_softmax(logits), backprop = softmax(logits) − labels"""
    shape = static(result_type(op, 1))
    return _cross_entropy(broadcast(logits, shape), broadcast(labels, shape))


@lowers("SparseSoftmaxCrossEntropyWithLogits", where=[holds_floats, all_static])
def sparse_cross_entropy(op: Op, logits: Value, labels: Value) -> list[Value]:
    """The cross entropy with one_hot(labels)"""
    classes = iota(static(logits.type), labels.type.element, 1)
    chosen = compare("EQ", classes, _along_rows(labels, logits))
    return _cross_entropy(logits, convert(chosen, logits.type.element))


@lowers("L2Loss", where=[holds_floats])
def l2_loss(op: Op, x: Value) -> Value:
    """Σ x² / 2"""
    return divide(total(mhlo.multiply(x, x), range(len(dims(x)))), 2)


@lowers("LRN", where=[holds_floats])
def local_response(op: Op, x: Value) -> Value:
    """x / (bias + α · Σ x² over nearby channels)^β"""
    radius, wide = int_attr(op, "depth_radius", 5), for_sums(x)
    padding = [(0, 0)] * 3 + [(radius, radius)]
    sums = reduce_window("add", mhlo.multiply(wide, wide), (1, 1, 1, 2 * radius + 1), padding)
    base = add(float_attr(op, "bias", 1.0), multiply(float_attr(op, "alpha", 1.0), sums))
    return convert(divide(wide, binary("power", base, float_attr(op, "beta", 0.5))), x.type.element)


@condition("if training, x has a static shape")
def can_count(m: Match) -> bool | Failure:
    x = m.root.operands[0].type
    return not is_training(m.root) or x.size is not None or Failure(f"x is {x}, and trains")


def _batch_norm_attributes(op: Op, x: Value) -> dict[str, FloatAttr | int]:
    epsilon = FloatAttr(float_attr(op, "epsilon", 1e-4))
    return {"epsilon": epsilon, "feature_index": channels_of(op, x)}


@lowers(
    "FusedBatchNorm",
    "FusedBatchNormV2",
    "FusedBatchNormV3",
    where=[holds_floats, has_plain_format, can_count],
)
def batch_norm(
    op: Op, x: Value, scale: Value, offset: Value, mean: Value, variance: Value
) -> list[Value]:
    """→ batch_norm_inference; or batch_norm_training, and the running mean and variance"""
    wide, attributes = convert(x, scale.type.element), _batch_norm_attributes(op, x)
    running = used = [mean, variance]
    if is_training(op):
        y, *used = build("mhlo.batch_norm_training", [wide, scale, offset], attributes).results
        count = math.prod(static(x.type)[n] for n in all_but(channels_of(op, x), len(dims(x))))
        # Only the running variance has Bessel's correction.
        batch = [used[0], multiply(used[1], count / max(count - 1, 1))]
        weight = float_attr(op, "exponential_avg_factor", 1.0)
        running = [
            new if weight == 1 else add(multiply(1 - weight, old), multiply(weight, new))
            for old, new in zip(running, batch, strict=True)
        ]
    else:
        y = build("mhlo.batch_norm_inference", [wide, scale, offset, *used], attributes).result
    scratch = [_unread(result, ()) for result in op.results[5:]]
    return [convert(y, x.type.element), *running, *used, *scratch]


def _unread(result: Value, usual: Shape) -> Value:
    """Zeros for a result that only reserves space."""
    shape = usual if result.type.shape is None else result.type.shape
    return splat(0, [dim or 0 for dim in shape], result.type.element)


@condition("is_training is true")
def trains(m: Match) -> bool | Failure:
    return is_training(m.root) or Failure("is_training is false")


@lowers(
    "FusedBatchNormGrad",
    "FusedBatchNormGradV2",
    "FusedBatchNormGradV3",
    where=[trains, has_plain_format],
)
def batch_norm_gradient(op: Op, dy: Value, x: Value, scale: Value, *moments: Value) -> list[Value]:
    """→ batch_norm_grad, if training"""
    wide, dy = (convert(value, scale.type.element) for value in (x, dy))
    operands = [wide, scale, *moments[:2], dy]
    dx, *sums = build("mhlo.batch_norm_grad", operands, _batch_norm_attributes(op, x)).results
    return [convert(dx, x.type.element), *sums, *(_unread(r, (0,)) for r in op.results[3:])]
