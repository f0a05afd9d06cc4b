"""Has TensorFlow parse and verify modules, in the Python that has it. None means accepted."""

import tensorflow as tf
from batch import serve


def verify(text):
    tf.mlir.experimental.run_pass_pipeline(text, "")


if __name__ == "__main__":
    serve(verify, (tf.errors.OpError,))
