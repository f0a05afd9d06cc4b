"""The terms of batch normalisation, which its gradients and their lowering share."""

from __future__ import annotations

from irstep.ir.build import constant
from irstep.ir.core import Op, Value
from irstep.ir.dialects.access import float_attr, is_training, str_attr
from irstep.ir.dialects.nn.operands import all_but, channel_axis
from irstep.ir.types import I32, tensor
from irstep.rewrites.rules.ops import tf

from .elements import cast
from .reduction import count_along


class Channels:
    """Moves between the input `x` of a batch norm op and vectors with a value for each channel.

    The vectors may have a wider element type than x. `self.x` has theirs.
    """

    def __init__(self, op: Op, x: Value, scale: Value) -> None:
        self.x = cast(x, scale.type)
        self.rank = x.type.rank or len(str_attr(op, "data_format", "NHWC"))
        self.come_first = channel_axis(op) == 1
        self._others = list(all_but(channel_axis(op), self.rank))
        self._vector = tensor(scale.type.shape or [None], scale.type.element)
        self.count = count_along(self.x, self._others)

    def sum(self, values: Value) -> Value:
        return tf.Sum(values, constant(self._others, I32), keep_dims=False, type=self._vector)

    def spread(self, vector: Value) -> Value:
        """`vector`, shaped to broadcast against x."""
        return tf.Reshape(vector, [-1, *[1] * (self.rank - 2)]) if self.come_first else vector


class NormalizationGradient(Channels):
    """A `FusedBatchNormGrad` in primitives: r = rsqrt(variance + ε), x̂ = (x − mean) · r."""

    def __init__(self, op: Op) -> None:
        dy, x, scale, mean, variance = op.operands[:5]
        super().__init__(op, x, scale)
        self.is_training = is_training(op)
        self.dy = cast(dy, scale.type)
        self.r = tf.Rsqrt(variance + float_attr(op, "epsilon", 1e-4))
        self.normalized = (self.x - self.spread(mean)) * self.spread(self.r)
        self.gain = scale * self.r

    def sums(self, values: Value) -> tuple[Value, Value]:
        """Σ values · x̂ and Σ values; for dy these are dscale and doffset."""
        return self.sum(values * self.normalized), self.sum(values)

    def centred(self, values: Value, sums: tuple[Value, Value]) -> Value:
        """In training, `values` less the parts that the batch's mean and variance take back."""
        if not self.is_training:
            return values
        slope, level = (self.spread(total / self.count) for total in sums)
        return values - level - self.normalized * slope
