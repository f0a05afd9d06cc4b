"""Runs StableHLO text through XLA, in the Python that has TensorFlow."""

import tensorflow as tf
from batch import serve
from tensorflow.compiler.tf2xla.python import xla


def run_module(request):
    text, arguments, shapes, dtypes = request
    results = xla.call_module(
        [tf.constant(argument) for argument in arguments],
        version=xla.call_module_maximum_supported_version(),
        module=text,
        Sout=shapes,
        Tout=dtypes,
        platforms=["CPU"],
    )
    return [result.numpy() for result in results]


if __name__ == "__main__":
    serve(run_module, (tf.errors.OpError, ValueError, TypeError))
