"""Saves small models in each of TensorFlow's formats to a folder, with their results."""

import sys
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

FOLDER = Path(sys.argv[1])
X, Y = np.random.default_rng(0).normal(size=(2, 3, 4)).astype("float32")
SPEC = tf.TensorSpec([3, 4])
L = keras.layers


def expect(name, arguments, results):
    named = {f"result{i}": np.asarray(r) for i, r in enumerate(tf.nest.flatten(results))}
    np.savez(FOLDER / f"{name}.npz", **{f"arg{i}": a for i, a in enumerate(arguments)}, **named)


plain = keras.Sequential([keras.Input((4,)), L.Dense(5, "relu"), L.Dropout(0.5), L.Dense(2)])
plain.save(FOLDER / "plain.keras")
plain.save(FOLDER / "plain.h5")
expect("plain", [X], plain(X))
traced = tf.function(lambda x: plain(x)).get_concrete_function(SPEC)
graph = convert_variables_to_constants_v2(traced).graph.as_graph_def()
(FOLDER / "plain.pb").write_bytes(graph.SerializeToString())
(FOLDER / "plain.pbtxt").write_text(str(graph))

b, a = keras.Input((4,), name="b"), keras.Input((4,), name="a")
pair = keras.Model([b, a], [L.Dense(2)(b - 2 * a), L.Dense(2)(a)])
pair.save(FOLDER / "pair.keras")
expect("pair", [X, Y], pair([X, Y]))
(FOLDER / "pair.tflite").write_bytes(tf.lite.TFLiteConverter.from_keras_model(pair).convert())

recurrent = keras.Sequential([keras.Input(batch_shape=(1, 3, 4)), L.LSTM(3)])
recurrent.save(FOLDER / "recurrent.keras")
expect("recurrent", [X[None]], recurrent(X[None]))

mark = str(FOLDER / "ran")
coded = keras.Sequential([keras.Input((4,)), L.Lambda(lambda x: (open(mark, "w"), x)[1], name="f")])  # noqa: PTH123, SIM115
coded.save(FOLDER / "coded.keras")
coded.save(FOLDER / "coded.h5")
Path(mark).unlink()

module = tf.Module()
module.total = tf.Variable(Y)
module.scale = tf.function(lambda y, x: {"z": x * module.total - y}, input_signature=[SPEC] * 2)
module.add = tf.function(lambda x: module.total.assign_add(x), input_signature=[SPEC])
tf.saved_model.save(module, FOLDER / "two", {"serving_default": module.scale, "add": module.add})
expect("two", [X, Y], module.scale(Y, X))

module = tf.Module()
module.f = tf.function(lambda x: tf.py_function(abs, [x], tf.float32), input_signature=[SPEC])
tf.saved_model.save(module, FOLDER / "calls_python", module.f)

with tf.compat.v1.Session(graph=tf.Graph()) as session:
    x, w = tf.compat.v1.placeholder(tf.float32, X.shape), tf.compat.v1.Variable(Y)
    signature = tf.compat.v1.saved_model.predict_signature_def({"x": x}, {"y": x * w})
    session.run(w.initializer)
    writing = tf.raw_ops.SaveV2(prefix=mark, tensor_names=["w"], shape_and_slices=[""], tensors=[w])
    for name, first in (("old_style", None), ("writes", writing)):
        builder = tf.compat.v1.saved_model.Builder(str(FOLDER / name))
        signatures = {"serving_default": signature}
        builder.add_meta_graph_and_variables(session, ["serve"], signatures, main_op=first)
        builder.save()
expect("old_style", [X], X * Y)

TEXT = """func.func @main(%x: T) -> T {
  %0 = "tf.Softmax"(%x) : (T) -> T
  return %0 : T
}"""
tf.mlir.experimental.write_bytecode(str(FOLDER / "tf.mlirbc"), TEXT.replace("T", "tensor<2xf32>"))
