"""Runs single ops through `tf.raw_ops`, in the Python that has TensorFlow."""

import inspect

import numpy as np
import tensorflow as tf
from batch import serve
from tensorflow.python.framework import op_def_registry


def input_names(name):
    parameters = [argument.name for argument in op_def_registry.get(name).input_arg]
    # tf.raw_ops renames a few inputs, such as `split_dim`, and keeps their places.
    known = list(inspect.signature(getattr(tf.raw_ops, name)).parameters)
    return [given if given in known else known[at] for at, given in enumerate(parameters)]


def run_op(request):
    name, inputs, attributes, xla = request
    tensors = dict(zip(input_names(name), tf.nest.map_structure(tf.constant, inputs), strict=True))

    def apply():
        return getattr(tf.raw_ops, name)(**tensors, **attributes)

    results = tf.function(apply, jit_compile=True, autograph=False)() if xla else apply()
    return [np.asarray(result.numpy()) for result in tf.nest.flatten(results)]


if __name__ == "__main__":
    serve(run_op, (tf.errors.OpError, ValueError, TypeError))
