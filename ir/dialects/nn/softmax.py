"""Softmax along the last axis, its logarithm, and the cross-entropy losses."""

from __future__ import annotations

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import float_attr
from irstep.ir.dialects.definition import InvalidOpError, define
from irstep.ir.dialects.runtime import Call, DomainError
from irstep.ir.dialects.shapes import broadcast_shapes, same_type
from irstep.ir.elements import Array
from irstep.ir.types import Shape, Type, tensor

from .operands import agreed, of_rank, unless_quantized, working_floats

_logits_type = unless_quantized(same_type)


def _shifted(call: Call, logits: Array) -> Array:
    """The logits less their maximum, so that no exponential overflows."""
    if not logits.ndim:
        raise InvalidOpError(f"the logits of {call.op.name} are a scalar, need rank 1 or more")
    logits = working_floats(call, logits)
    return np.asarray(logits - logits.max(-1, keepdims=True, initial=-np.inf))


def _normalized(shifted: Array) -> Array:
    powers = np.exp(shifted)
    return np.asarray(powers / powers.sum(-1, keepdims=True))


@define("tf.Softmax", infer=_logits_type, flops=5)
def softmax(call: Call, logits: Array) -> Array:
    return _normalized(_shifted(call, logits))


@define("tfl.softmax", infer=_logits_type, flops=5, defaults={"beta": 1.0})
def scaled_softmax(call: Call, logits: Array) -> Array:
    return _normalized(_shifted(call, logits) * float_attr(call.op, "beta"))


@define("tf.LogSoftmax", "tfl.log_softmax", infer=_logits_type, flops=5)
def log_softmax(call: Call, logits: Array) -> Array:
    shifted = _shifted(call, logits)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(-1, keepdims=True)))


def _dense_shape(logits: Shape | None, labels: Shape | None) -> Shape:
    return of_rank(broadcast_shapes(logits, labels), 2, "the broadcast of logits and labels")


def _sparse_shape(logits: Shape | None, labels: Shape | None) -> Shape:
    batch, classes = of_rank(logits, 2, "the tensor of logits")
    (count,) = of_rank(labels, 1, "the tensor of labels")
    return agreed(batch, count, "the batch sizes of logits and labels"), classes


def _loss_types(op: Op) -> list[Type]:
    logits, labels = (operand.type for operand in op.operands)
    shape = (_sparse_shape if "Sparse" in op.name else _dense_shape)(logits.shape, labels.shape)
    return [tensor(shape[:1], logits.element), tensor(shape, logits.element)]


def _loss_flops(op: Op) -> int | None:
    size = _loss_types(op)[1].size
    return None if size is None else 8 * size


@define("tf.SoftmaxCrossEntropyWithLogits", infer=_loss_types, flops=_loss_flops)
def cross_entropy(call: Call, logits: Array, labels: Array) -> tuple[Array, Array]:
    """Gives each row's loss, and its gradient by the logits."""
    _dense_shape(logits.shape, labels.shape)
    logits, labels = np.broadcast_arrays(logits, working_floats(call, labels))
    call.reserve(logits.shape, logits.dtype)
    return (labels * -log_softmax(call, logits)).sum(-1), softmax(call, logits) - labels


@define("tf.SparseSoftmaxCrossEntropyWithLogits", infer=_loss_types, flops=_loss_flops)
def sparse_cross_entropy(call: Call, logits: Array, labels: Array) -> tuple[Array, Array]:
    _sparse_shape(logits.shape, labels.shape)
    classes = logits.shape[1]
    wrong = labels[(labels < 0) | (labels >= classes)]
    if wrong.size:
        raise DomainError(f"the label {wrong[0]} is not in [0, {classes})", range(classes))
    chosen, gradient = (np.arange(labels.size), labels), softmax(call, logits)
    gradient[chosen] -= 1
    return -log_softmax(call, logits)[chosen], gradient
