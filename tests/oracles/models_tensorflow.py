"""Converts small models to MLIR and differentiates them, in the Python that has TensorFlow."""

import numpy as np
import tensorflow as tf
from batch import serve

_PIPELINE = "func.func(tf-executor-to-functional-conversion),tf-shape-inference"


def layer_norm(x, scale, offset):
    mean, variance = tf.nn.moments(x, [-1], keepdims=True)
    return tf.nn.batch_normalization(x, mean, variance, offset, scale, 1e-3)


def attention(x, query, key, value, out):
    q, k, v = (tf.einsum("btd,dhk->bhtk", x, weights) for weights in (query, key, value))
    scores = tf.matmul(q, k, transpose_b=True) / 2
    steps = tf.range(tf.shape(x)[1])
    weights = tf.nn.softmax(tf.where(steps[:, None] >= steps, scores, -1e9))
    return tf.nn.gelu(tf.einsum("bhtk,hkd->btd", weights @ v, out), approximate=True)


def cnn(x, filters, bias, scale, depthwise, dense):
    x = tf.nn.relu(tf.nn.bias_add(tf.nn.conv2d(x, filters, 1, "SAME"), bias))
    x = tf.compat.v1.nn.fused_batch_norm(tf.nn.max_pool2d(x, 2, 2, "VALID"), scale, bias)[0]
    x = tf.tanh(tf.nn.depthwise_conv2d(x, depthwise, [1, 1, 1, 1], "SAME"))
    return tf.nn.log_softmax(tf.reduce_mean(tf.nn.avg_pool2d(x, 2, 1, "SAME"), [1, 2]) @ dense)


MODELS = {model.__name__: model for model in (layer_norm, attention, cnn)}


def differentiate(request):
    """Gives the text, a dy, and a dx for each argument. `shapes` are those of the signature."""
    name, arguments, shapes = request
    model, tensors = MODELS[name], list(map(tf.constant, arguments))
    concrete = tf.function(model, autograph=False).get_concrete_function(
        *map(tf.TensorSpec, shapes)
    )
    text = tf.mlir.experimental.convert_function(concrete, pass_pipeline=_PIPELINE)
    with tf.GradientTape() as tape:
        tape.watch(tensors)
        y = model(*tensors)
    dy = np.random.default_rng(0).normal(size=y.shape).astype(np.float32)
    return text, dy, [dx.numpy() for dx in tape.gradient(y, tensors, tf.constant(dy))]


if __name__ == "__main__":
    serve(differentiate, (tf.errors.OpError, ValueError, TypeError))
