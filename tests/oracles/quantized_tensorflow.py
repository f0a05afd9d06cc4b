"""Converts small Keras models to integers, and keeps every tensor of the reference interpreter."""

import keras
import numpy as np
import tensorflow as tf
from batch import serve
from keras import layers


def cnn():
    x = image = keras.Input((12, 12, 3), batch_size=1)
    x = layers.AveragePooling2D(3, 2, "same")(layers.Conv2D(8, 3, activation="relu6")(x))
    x = layers.MaxPooling2D()(layers.Conv2D(12, 3, padding="same", activation="relu")(x))
    return keras.Model(image, layers.Dense(5, "softmax")(layers.Flatten()(x)))


def mobile():
    image = keras.Input((10, 10, 4), batch_size=1)
    x = layers.Conv2D(8, 1)(image)
    y = layers.DepthwiseConv2D(3, padding="same", dilation_rate=2, activation="hard_swish")(x)
    gate = layers.Conv2D(8, 1, activation="sigmoid")(
        layers.GlobalAveragePooling2D(keepdims=True)(y)
    )
    x = layers.Add()([x, layers.Multiply()([y, gate])])
    return keras.Model(image, layers.Dense(6)(layers.GlobalAveragePooling2D()(x)))


def unet():
    image = keras.Input((8, 8, 2), batch_size=1)
    top = layers.LeakyReLU()(layers.Conv2D(6, 3, padding="same")(image))
    low = layers.Conv2D(8, 3, 2, activation="tanh")(layers.ZeroPadding2D()(top))
    ups = layers.Conv2DTranspose(4, 2, 2)(low), layers.UpSampling2D(interpolation="bilinear")(low)
    return keras.Model(image, layers.Conv2D(2, 1)(layers.Concatenate()([top, *ups])))


def attention():
    tokens = keras.Input((6, 16), batch_size=1)
    x = layers.LayerNormalization()(tokens + layers.MultiHeadAttention(2, 8)(tokens, tokens))
    return keras.Model(tokens, layers.Dense(16)(layers.Dense(32, "relu")(x)))


def mlp():
    x = given = keras.Input((600,), batch_size=2)
    for activation in ("relu", "tanh", "sigmoid"):
        x = layers.Dense(24, activation)(x)
    return keras.Model(given, layers.Subtract()([x, layers.Dense(24)(given)]))


def signal():
    wave = keras.Input((32, 2), batch_size=1)
    x = layers.AveragePooling1D(2)(layers.Conv1D(6, 5, strides=2, activation="relu")(wave))
    return keras.Model(wave, layers.Maximum()([x, layers.Conv1D(6, 3, padding="same")(x)]))


def converted(request):
    """The flatbuffer, its input, and the reference interpreter's tensors by name."""
    name, storage = request
    keras.utils.set_random_seed(0)
    rng, model = np.random.default_rng(0), globals()[name]()
    model.set_weights([w + rng.normal(0, 0.1, w.shape) for w in model.get_weights()])
    samples = rng.normal(size=(8, *model.input_shape)).astype(np.float32)
    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: ([sample] for sample in samples)
    if storage == "int16":
        wide = tf.lite.OpsSet.EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8
        converter.target_spec.supported_ops = [wide]
    elif storage == "uint8":
        converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
        converter.inference_output_type = tf.uint8
    flatbuffer = converter.convert()
    interpreter = tf.lite.Interpreter(
        model_content=flatbuffer,
        experimental_op_resolver_type=tf.lite.experimental.OpResolverType.BUILTIN_REF,
        experimental_preserve_all_tensors=True,
    )
    interpreter.allocate_tensors()
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], samples[0])
    interpreter.invoke()
    named = (details for details in interpreter.get_tensor_details() if details["name"])
    return flatbuffer, samples[0], {d["name"]: interpreter.get_tensor(d["index"]) for d in named}


if __name__ == "__main__":
    serve(converted, (RuntimeError, ValueError))
