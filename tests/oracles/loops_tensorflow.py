"""Converts models with loops to MLIR and differentiates them, in the Python that has TensorFlow."""

import keras
import numpy as np
import tensorflow as tf
from batch import serve


def converging(x):
    a = x * x + 1

    def is_far(root):
        return tf.reduce_max(tf.abs(root * root - a)) > 1e-4

    return tf.while_loop(is_far, lambda root: [(root + a / root) / 2], [a])[0]


def nested(x):
    return tf.map_fn(lambda rows: tf.scan(lambda h, row: tf.sin(h * row), rows), x)


MODELS = {
    "lstm": lambda: keras.layers.LSTM(3),
    "bidirectional_gru": lambda: keras.layers.Bidirectional(
        keras.layers.GRU(3, return_sequences=True)
    ),
    "converging": lambda: converging,
    "nested": lambda: nested,
}


def differentiate(name):
    """Gives the text; the input, the variables' values and a dy; and a dx for each but the dy."""
    keras.utils.set_random_seed(0)
    rng, model = np.random.default_rng(0), MODELS[name]()
    x = tf.constant(rng.normal(size=(2, 4, 2)), tf.float32)
    dy = tf.constant(rng.normal(size=model(x).shape), tf.float32)
    concrete = tf.function(lambda x: model(x), autograph=False).get_concrete_function(x)
    by_handle = {id(variable.handle): variable for variable in concrete.variables}
    sources = [x, *(by_handle[id(handle)] for handle in concrete.captured_inputs)]
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = model(x)
    dxs = [tf.convert_to_tensor(dx).numpy() for dx in tape.gradient(y, sources, dy)]
    return tf.mlir.experimental.convert_function(concrete), [v.numpy() for v in (*sources, dy)], dxs


if __name__ == "__main__":
    serve(differentiate, (tf.errors.OpError, ValueError, TypeError))
