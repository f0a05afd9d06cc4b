"""Converts a model with its passes dumped, in the Python that has TensorFlow: MODEL FOLDER."""

import sys

import tensorflow as tf


def all_axes_norm(x):
    """tensorflow/tensorflow#116049: the sum is over both axes, but the fused op takes the last."""
    return tf.math.l2_normalize(tf.nn.relu(x) + 1.0)


def last_axis_norm(x):
    return tf.math.l2_normalize(tf.nn.relu(x) + 1.0, axis=-1)


def main(model, folder):
    holder = tf.Module()
    holder.run = tf.function(globals()[model], input_signature=[tf.TensorSpec([3, 1], tf.float32)])
    functions = [holder.run.get_concrete_function()]
    converter = tf.lite.TFLiteConverter.from_concrete_functions(functions, holder)
    converter.ir_dump_dir = folder
    converter.convert()


if __name__ == "__main__":
    main(*sys.argv[1:])
