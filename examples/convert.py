"""Converts a small Keras model, and compares the result with Keras. It needs TensorFlow.

`irstep record -o recording.irstep -- python convert.py` made the demo beside this file.
"""

from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

keras.utils.set_random_seed(0)
model = keras.Sequential(
    [
        keras.Input((16,), batch_size=3),
        keras.layers.Dense(16, activation="relu", name="hidden"),
        keras.layers.Dense(1, name="score"),
        keras.layers.Lambda(tf.math.l2_normalize, name="normalize"),
    ]
)
converted = tf.lite.TFLiteConverter.from_keras_model(model).convert()
Path("model.tflite").write_bytes(converted)

x = np.random.default_rng(0).normal(size=(3, 16)).astype(np.float32)
runner = tf.lite.Interpreter(model_content=converted).get_signature_runner()
(result,) = runner(**dict.fromkeys(runner.get_input_details(), x)).values()
print("agrees with Keras" if np.allclose(result, model(x), atol=1e-5) else "differs from Keras")
