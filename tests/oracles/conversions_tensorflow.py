"""Converts small Keras models with their passes dumped, in the Python that has TensorFlow.

Usage: FOLDER [MODEL...]. Each FOLDER/MODEL gets `dump/`, the inputs `in.npz`, Keras's results
`out.npz`, and `model.tflite`.
"""

import sys
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from keras import layers


def cnn():
    x = image = keras.Input((12, 12, 3), batch_size=2)
    x = layers.Conv2D(4, 3, padding="same")(x)
    x = layers.ReLU(6.0)(layers.BatchNormalization()(x))
    x = layers.DepthwiseConv2D(3)(layers.MaxPooling2D()(x))
    x = layers.ReLU(6.0)(layers.BatchNormalization()(x))
    x = layers.Conv2D(6, 1, activation="relu")(layers.AveragePooling2D(2)(x))
    return image, layers.Dense(5, activation="softmax")(layers.GlobalAveragePooling2D()(x))


def transformer():
    x = tokens = keras.Input((5, 8), batch_size=2)
    x = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 4)(x, x))
    wide = layers.Dense(16, activation="gelu")(x)
    return tokens, layers.LayerNormalization()(x + layers.Dense(8)(wide))


def lstm():
    series = keras.Input((5, 3), batch_size=2)
    return series, layers.Dense(2)(layers.LSTM(4, return_sequences=True)(series))


def gru():
    series = keras.Input((5, 3), batch_size=2)
    return series, layers.Dense(2)(layers.GRU(4)(series))


def stateful_lstm():
    series = keras.Input((5, 3), batch_size=2)
    return series, layers.LSTM(4, stateful=True)(series)


MODELS = {build.__name__: build for build in (cnn, transformer, lstm, gru, stateful_lstm)}


def convert(name, folder):
    random = np.random.default_rng(0)
    model = keras.Model(*MODELS[name]())
    for weight in model.weights:
        if weight.name in ("gamma", "moving_variance"):
            weight.assign(random.uniform(0.5, 1.5, weight.shape))
        elif "float" in weight.dtype:
            weight.assign(random.normal(0, 0.4, weight.shape))
    x = random.normal(0, 2, model.input_shape).astype(np.float32)
    (folder / "dump").mkdir(parents=True)
    np.savez(folder / "in.npz", arg0=x)
    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    converter.ir_dump_dir = str(folder / "dump")
    (folder / "model.tflite").write_bytes(converter.convert())
    np.savez(folder / "out.npz", result0=model(x).numpy())


if __name__ == "__main__":
    for chosen in sys.argv[2:] or MODELS:
        convert(chosen, Path(sys.argv[1], chosen))
