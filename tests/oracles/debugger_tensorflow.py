"""Writes MobileNetV2 in floats and int8 to a folder, and times QuantizationDebugger on it."""

import sys
import time
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

folder, count = Path(sys.argv[1]), int(sys.argv[2])
keras.utils.set_random_seed(0)
samples = np.random.default_rng(0).uniform(-1, 1, (count, 1, 224, 224, 3)).astype(np.float32)
image = keras.Input((224, 224, 3), batch_size=1)
model = keras.applications.MobileNetV2(weights=None, input_tensor=image, classifier_activation=None)
# Untrained statistics would let every activation die away.
for layer in model.layers:
    if isinstance(layer, keras.layers.BatchNormalization):
        layer.momentum = 0
model(samples[:8, 0], training=True)


def dataset():
    return ([sample] for sample in samples)


def converter(is_quantized):
    made = tf.lite.TFLiteConverter.from_keras_model(model)
    if is_quantized:
        made.optimizations, made.representative_dataset = [tf.lite.Optimize.DEFAULT], dataset
    return made


np.savez(folder / "in.npz", arg0=samples)
(folder / "float.tflite").write_bytes(converter(False).convert())
(folder / "int8.tflite").write_bytes(converter(True).convert())
debugger = tf.lite.experimental.QuantizationDebugger(
    converter=converter(True), debug_dataset=dataset
)
start = time.process_time()
debugger.run()
print(time.process_time() - start)
