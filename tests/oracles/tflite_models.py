"""Converts varied models to `.tflite` files in a folder, in the Python that has TensorFlow."""

import sys
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

L = keras.layers
X = tf.TensorSpec([2, 8])
IMAGE = tf.TensorSpec([1, 8, 8, 4])
INDICES = tf.TensorSpec([2, 8], tf.int32)
W = np.random.default_rng(0).normal(size=(8, 160)).astype("float32")


def sequence(shape, *layers):
    model = keras.Sequential([keras.Input(batch_shape=shape), *layers])
    return tf.lite.TFLiteConverter.from_keras_model(model), shape


def traced(function, *specs):
    concrete = tf.function(function, autograph=False).get_concrete_function(*specs)
    return tf.lite.TFLiteConverter.from_concrete_functions([concrete], tf.Module()), specs[0].shape


def convolutions():
    layers = L.Conv2D(32, 3, activation="relu6"), L.DepthwiseConv2D(3, padding="same")
    layers += L.MaxPool2D(), L.Conv2DTranspose(4, 2, 2), L.AvgPool2D(2), L.Flatten()
    return sequence((1, 8, 8, 4), *layers, L.Dense(64, activation="softmax"))


def dense():
    return sequence((1, 64), L.Dense(64, activation="tanh"), L.Dense(32, use_bias=False))


def sparse():
    weights = np.where(np.arange(160) % 16 < 12, 0, W).T.copy()
    return traced(lambda x: tf.matmul(x, weights, transpose_b=True), X)


class Counter(tf.Module):
    def __init__(self):
        self.total = tf.Variable(np.ones((2, 8), "float32"))

    @tf.function(input_signature=[X, X])
    def add(self, b, a):
        return {"sum": self.total.assign_add(a - b), "also": a * 2}

    @tf.function(input_signature=[X])
    def scale(self, x):
        return self.total * x


def signatures():
    model = Counter()
    functions = [model.add.get_concrete_function(), model.scale.get_concrete_function()]
    return tf.lite.TFLiteConverter.from_concrete_functions(functions, model), None


def table():
    model = tf.Module()
    pairs = tf.lookup.KeyValueTensorInitializer(["a", "b"], tf.constant([1, 2], tf.int64))
    model.table = tf.lookup.StaticHashTable(pairs, -1)
    model.find = tf.function(model.table.lookup, input_signature=[tf.TensorSpec([2], tf.string)])
    functions = [model.find.get_concrete_function()]
    return tf.lite.TFLiteConverter.from_concrete_functions(functions, model), None


def unary(x):
    names = "abs ceil cos exp floor log negative round rsqrt sign sin sqrt square tanh sigmoid"
    return [getattr(tf.math, name)(x) for name in names.split()]


def binary(x, y):
    names = "add subtract multiply divide maximum minimum pow squared_difference floordiv floormod "
    names += "atan2 less less_equal greater greater_equal equal not_equal"
    return [getattr(tf.math, name)(x, y) for name in names.split()]


def activations(x):
    plain = tf.nn.elu(x), tf.nn.gelu(x, True), tf.nn.log_softmax(x), tf.nn.relu(x)
    return *plain, tf.nn.leaky_relu(x, 0.3), tf.nn.l2_normalize(x, -1), tf.clip_by_value(x, -1, 1)


def reductions(x):
    kinds = tf.reduce_sum, tf.reduce_mean, tf.reduce_max, tf.reduce_min, tf.reduce_prod
    more = tf.argmax(x, 1), tf.argmin(x, 0, tf.int32), tf.cumsum(x, 1, True), tf.math.top_k(x, 2)
    return [f(x, 1, True) for f in kinds], more, tf.reduce_any(x > 0), tf.reduce_all(x > 0)


def shapes(x):
    cut = tf.split(x, 2, 1), tf.split(x, [3, 5], 1), tf.unstack(x), x[::-1, None, 1:7:2]
    padded = tf.pad(x, [[1, 1]] * 2), tf.pad(x, [[1, 1]] * 2, "REFLECT")
    joined = tf.stack([x, -x]), tf.concat([x, -x], 1), tf.tile(x, [2, 1]), tf.transpose(x)
    return cut, padded, joined, tf.pad(x, [[1, 0]] * 2, constant_values=2), tf.reverse(x, [1])


def indexing(x, i):
    found = tf.gather(x, i, batch_dims=1), tf.gather_nd(x, i[:, :2]), tf.one_hot(i, 3)
    more = tf.where(x > 0), tf.where(x > 0, x, 1.0), tf.unique(i[0]), tf.cast(i, tf.float32)
    segments = tf.math.unsorted_segment_sum(x, i[:, 0], 3), tf.math.segment_sum(x, i[:, 0])
    bits = tf.bitcast(x, tf.uint32), tf.bitwise.bitwise_xor(i, 3), tf.bitwise.right_shift(i, 1)
    lists = tf.raw_ops.Bucketize(input=x, boundaries=[0.0, 0.1]), tf.reverse_sequence(x, i[:, 0], 1)
    return found, more, segments, bits, lists


def images(x):
    resized = tf.image.resize(x, [4, 6]), tf.image.resize(x, [4, 6], "nearest")
    moved = tf.nn.space_to_depth(x, 2), tf.nn.depth_to_space(x, 2)
    return resized, moved, tf.nn.lrn(x, 2), tf.space_to_batch(x, [2, 2], [[0, 0]] * 2)


def dynamic(x):
    size = tf.shape(x)
    return tf.reshape(x, [-1, size[0]]), tf.fill(size, 2.0), tf.range(size[0]), tf.squeeze(x)


def loop(x):
    return tf.while_loop(lambda i, y: i < 3, lambda i, y: (i + 1, y * x + 1), (0, x))


def branch(x):
    return tf.cond(tf.reduce_sum(x) > 0, lambda: loop(x)[1], lambda: tf.tanh(x))


def spectrum(x):
    z = tf.signal.rfft2d(x)
    return tf.abs(z), tf.math.real(z), tf.math.imag(z), tf.random.uniform(tf.shape(z), seed=3)


def detection(x):
    return tf.image.non_max_suppression_with_scores(x[:, :4], x[:, 4], 2, soft_nms_sigma=0.5)


def setting(**values):
    def apply(converter, _):
        for name, value in values.items():
            setattr(converter.target_spec if "supported" in name else converter, name, value)

    return apply


def calibrated(converter, shape):
    converter.representative_dataset = lambda: ([np.random.rand(*shape).astype("f")] for _ in "ab")


OPS = tf.lite.OpsSet
SMALL = setting(optimizations=[tf.lite.Optimize.DEFAULT])
SPARSE = setting(optimizations=[tf.lite.Optimize.EXPERIMENTAL_SPARSITY])
FLEX = setting(supported_ops=[OPS.TFLITE_BUILTINS, OPS.SELECT_TF_OPS])
WIDE = OPS.EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8
KINDS = {
    "float": [],
    "float16": [SMALL, setting(supported_types=[tf.float16])],
    "dynamic": [SMALL],
    "int8": [SMALL, calibrated, setting(inference_input_type=tf.int8)],
    "uint8": [SMALL, calibrated, setting(inference_output_type=tf.uint8)],
    "int16": [SMALL, calibrated, setting(supported_ops=[WIDE])],
    "outside": [setting(_experimental_use_buffer_offset=True)],
}
FAKE = tf.quantization.fake_quant_with_min_max_args


def four_bits(x):
    return FAKE(tf.matmul(FAKE(x), FAKE(tf.constant(W), -3, 3, num_bits=4, narrow_range=True)))


MODELS = {
    **{f"{m.__name__}.{k}": (m, *KINDS[k]) for m in (convolutions, dense) for k in KINDS},
    **{
        f.__name__: (lambda f=f: traced(f, X),)
        for f in (unary, activations, reductions, shapes, loop, branch, spectrum, detection)
    },
    "binary": (lambda: traced(binary, X, X),),
    "indexing": (lambda: traced(indexing, X, INDICES),),
    "images": (lambda: traced(images, IMAGE),),
    "dynamic": (lambda: traced(dynamic, tf.TensorSpec([None, None])),),
    "products": (lambda: traced(lambda x: tf.matmul(x, x + 1, adjoint_b=True), IMAGE),),
    "volume": (lambda: sequence((1, 4, 4, 4, 2), L.Conv3D(2, 2), L.Conv3DTranspose(2, 2)),),
    "prelu": (lambda: sequence((None, 6), L.PReLU("ones"), L.LayerNormalization()),),
    "recurrent": (lambda: sequence((1, 3, 4), L.GRU(4)), FLEX),
    "signatures": (signatures,),
    "table": (table,),
    "sparse": (sparse, SPARSE),
    "int4": (lambda: traced(four_bits, X), SMALL, setting(_experimental_low_bit_qat=True)),
    "flex": (lambda: traced(lambda x: tf.math.erf(tf.roll(x, 1, 0)), X), FLEX),
    "custom": (lambda: traced(tf.math.erf, X), setting(allow_custom_ops=True)),
}

if __name__ == "__main__":
    keras.utils.set_random_seed(0)
    for name, (make, *settings) in MODELS.items():
        if sys.argv[2:] and name not in sys.argv[2:]:
            continue
        converter, shape = make()
        for apply in settings:
            apply(converter, shape)
        Path(sys.argv[1], f"{name}.tflite").write_bytes(converter.convert())
