"""Converts a seeded Keras model with TFLiteConverter: `record_keras.py MODEL OUT.tflite`."""

import sys
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from keras import layers


def mobilenet():
    """A new batch norm does nearly nothing, so each gets statistics, as if it had been trained."""
    model, random = keras.applications.MobileNetV2(weights=None), np.random.default_rng(0)
    for layer in model.layers:
        if isinstance(layer, layers.BatchNormalization):
            layer.set_weights([random.uniform(0.5, 1.5, w.shape) for w in layer.get_weights()])
    return model


def transformer():
    x = given = keras.Input((8, 32), batch_size=1)
    for _ in range(2):
        x = layers.LayerNormalization()(x + layers.MultiHeadAttention(4, 8)(x, x))
        x = layers.LayerNormalization()(x + layers.Dense(32)(layers.Dense(64, "gelu")(x)))
    return keras.Model(given, x)


def lstm():
    return keras.Sequential([keras.Input((8, 6), batch_size=1), layers.LSTM(16), layers.Dense(3)])


keras.utils.set_random_seed(0)
name, output = sys.argv[1:]
Path(output).write_bytes(tf.lite.TFLiteConverter.from_keras_model(globals()[name]()).convert())
