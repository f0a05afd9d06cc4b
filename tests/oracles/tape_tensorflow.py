"""Differentiates single ops with `tf.GradientTape`, in the Python that has TensorFlow."""

import numpy as np
import tensorflow as tf
from batch import serve
from run_tensorflow import input_names


def differentiate(request):
    (name, inputs, attributes, xla), chosen, outputs, dys = request
    tensors = tf.nest.map_structure(tf.constant, inputs)
    sources = [x for x, wanted in zip(tf.nest.flatten(tensors), chosen, strict=True) if wanted]

    def apply():
        with tf.GradientTape() as tape:
            tape.watch(sources)
            operands = dict(zip(input_names(name), tensors, strict=True))
            results = tf.nest.flatten(getattr(tf.raw_ops, name)(**operands, **attributes))
        results = results if outputs is None else [results[number] for number in outputs]
        targets = [y for y in results if y.dtype.is_floating or y.dtype.is_complex]
        dxs = tape.gradient(targets, sources, list(map(tf.constant, dys)), "zero")
        return [tf.convert_to_tensor(dx) for dx in dxs]

    dxs = tf.function(apply, jit_compile=True, autograph=False)() if xla else apply()
    return [np.asarray(dx.numpy()) for dx in dxs]


if __name__ == "__main__":
    serve(differentiate, (tf.errors.OpError, ValueError, TypeError, LookupError))
