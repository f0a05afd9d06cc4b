"""Runs a pass of TensorFlow's bridge to XLA on modules. The answer is a list of the printed one."""

import tensorflow as tf
from batch import serve


def run_pass(request):
    return [tf.mlir.experimental.run_pass_pipeline(*request)]


if __name__ == "__main__":
    serve(run_pass, (tf.errors.OpError,))
