"""Batch norm as multiplies and adds, as the TFLite converter's prepare pass makes it.

It takes only `tf.FusedBatchNormV3`, with an f32 `x`, channels last, channel sizes that agree and
no user of results 1 to 5. Training also needs rank 4. `canonicalize` turns `FusedBatchNorm` into
V3; `FusedBatchNormV2` and `BatchNormWithGlobalNormalization` stay.

Many steps are `edge`, as with the real formula: x · m − mean · m cancels where (x − mean) · m
does not.
"""

from irstep.ir import F32, Value, compatible, constant, tensor
from irstep.ir.dialects.access import is_training
from irstep.rewrites.rules.ops import tf
from irstep.rewrites.rules.pattern import variables
from irstep.rewrites.rules.rule import Failure, Match, condition, rule

x, scale, offset, mean, variance = variables("x scale offset mean variance")


def channel_sizes(m: Match) -> dict[str, int]:
    """The known last dimensions. Training ignores the mean and variance that it is given."""
    inputs = (x, scale, offset) if is_training(m.root) else (x, scale, offset, mean, variance)
    shapes = {variable.name: m[variable].type.shape for variable in inputs}
    return {name: s[-1] for name, s in shapes.items() if s and s[-1] is not None}


@condition("x is f32")
def is_f32(m: Match) -> bool | Failure:
    return m[x].type.element == F32 or Failure(f"x is {m[x].type.element}, needs f32")


@condition("data_format is NHWC or NDHWC")
def has_channels_last(m: Match) -> bool | Failure:
    found = m.root.attr("data_format", "NHWC")
    return found in ("NHWC", "NDHWC") or Failure(f"data_format is {found}, needs NHWC or NDHWC")


@condition("results 1-5 are unused")
def gives_only_y(m: Match) -> bool | Failure:
    used = [result for result in m.root.results[1:] if result.user_count]
    return not used or Failure(f"result {used[0].index} is used by {used[0].users[0].name}")


@condition("channel sizes agree")
def channels_agree(m: Match) -> bool | Failure:
    sizes = channel_sizes(m)
    if len(set(sizes.values())) > 1:
        return Failure("channels: " + ", ".join(f"{name} has {n}" for name, n in sizes.items()))
    y_type = m.root.result.type
    return compatible(m[x].type, y_type) or Failure(f"x is {m[x].type}, but y is {y_type}")


@condition("if training, x has rank 4")
def can_take_statistics(m: Match) -> bool | Failure:
    rank = m[x].type.rank
    found = "x is unranked" if rank is None else f"x has rank {rank}"
    return not is_training(m.root) or rank == 4 or Failure(f"{found}, and training needs rank 4")


def batch_statistics(m: Match) -> tuple[Value, Value]:
    axes = constant([0, 1, 2])
    per_channel = tensor([next(iter(channel_sizes(m).values()), None)], F32)
    center = tf.Mean(m[x], axes, keep_dims=False, type=per_channel)
    squares = tf.SquaredDifference(m[x], center)
    return center, tf.Mean(squares, axes, keep_dims=False, type=per_channel)


@rule(
    tf.FusedBatchNormV3(x, scale, offset, mean, variance),
    where=[is_f32, has_channels_last, gives_only_y, channels_agree, can_take_statistics],
)
def decompose_batch_norm(m: Match) -> Value:
    """m = scale · rsqrt(variance + ε), y = x · m + (offset − mean · m)"""
    center, spread = batch_statistics(m) if is_training(m.root) else (m[mean], m[variance])
    epsilon = m.root.attr("epsilon", 1e-4)
    assert isinstance(epsilon, float), "epsilon has to be a float"
    multiplier = tf.Mul(m[scale], tf.Rsqrt(tf.Add(spread, epsilon)))
    return tf.Add(tf.Mul(m[x], multiplier), tf.Sub(m[offset], tf.Mul(center, multiplier)))
