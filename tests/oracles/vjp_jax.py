"""Lowers drawn JAX programs to StableHLO and differentiates them, in the Python that has JAX."""

import time
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from batch import serve
from jax import lax

CASES = {}


def case(draw):
    """`draw(rng)` gives a function, or its text, and the shapes of its arguments. It may add an
    equal function for JAX to differentiate in its place."""
    CASES[draw.__name__] = draw
    return draw


def ints(rng, low, high, count):
    return tuple(rng.integers(low, high, count).tolist())


def _unary(name, before, rng):
    return lambda x: getattr(lax, name)(before(x)), [ints(rng, 1, 4, 2)]


def _binary(name, rng):
    return getattr(lax, name), [(2, 3), (1, 3)]


def _reduction(name, rng):
    axes = tuple(rng.permutation(3)[: rng.integers(1, 4)].tolist())
    return lambda x: getattr(jnp, name.removeprefix("reduce_"))(x, axes), [ints(rng, 1, 5, 3)]


def _cumulative(name, rng):
    axis, back = ints(rng, 0, 2, 2)
    return lambda x: getattr(lax, name)(x, axis, bool(back)), [(3, 4)]


for _names, _before in [
    (
        "sin cos tan tanh exp expm1 logistic neg abs sinh cosh asinh atan erf erfc square",
        lambda x: x,
    ),
    ("log log1p sqrt rsqrt cbrt acosh lgamma digamma", lambda x: x * x + 1.5),
    ("asin acos atanh erf_inv", lambda x: x / 2),
]:
    CASES |= {name: partial(_unary, name, _before) for name in _names.split()}
for _names, _draw in [
    ("add sub mul div rem max min atan2", _binary),
    ("reduce_sum reduce_max reduce_min reduce_prod", _reduction),
    ("cumsum cumprod cummax cummin", _cumulative),
]:
    CASES |= {name: partial(_draw, name) for name in _names.split()}
for _name, *_found in [
    ("power", lambda a, b: (a * a + 1) ** b, [(3,), (3,)]),
    ("polygamma", lambda x: lax.polygamma(2.0, x * x + 1), [(3,)]),
    (
        "zeta",
        lambda x: lax.zeta(3.0, x * x + 1),
        [(3,)],
        lambda x: lax.polygamma(2.0, x * x + 1) / -2,
    ),
    ("bessel_i1e", lambda x: lax.bessel_i1e(x * 50), [(9,)]),
    ("reduce_precision", lambda x: lax.reduce_precision(x, 8, 20), [(3,)]),
    ("ties", lambda x: jnp.maximum(x, x[::-1]) + jnp.max(jnp.tile(x, 2)), [(3,)]),
    ("staircase", lambda x: x * (jnp.floor(x) + jnp.ceil(x) + jnp.round(x) + jnp.sign(x)), [(4,)]),
    ("select", lambda a, b: jnp.where(a > b, a * b, b), [(4,), (4,)]),
    ("clamp", lambda a, x, b: lax.clamp(a, x * 2, a + abs(b)), [(8,)] * 3),
    ("convert", lambda x: x.astype(jnp.float16).astype(jnp.float32), [(3,)]),
    (
        "complex",
        lambda a, b: (z := jnp.exp(lax.complex(a, b)) * b).imag * abs(z.conj()),
        [(3,)] * 2,
    ),
    ("fft", lambda x: abs(jnp.fft.ifft(jnp.fft.fft2(x) ** 2)), [(2, 3)]),
    ("rfft", lambda x: jnp.fft.irfft2(jnp.fft.rfft2(x) ** 2, x.shape), [(3, 4)]),
    ("rfft_odd", lambda x: jnp.fft.irfft(jnp.fft.rfft(x) ** 2, 5), [(2, 5)]),
    ("cholesky", lambda x: jnp.linalg.cholesky(x @ x.mT + jnp.eye(3)), [(2, 3, 3)]),
    ("top_k", lambda x: lax.top_k(x, 2)[0], [(3, 5)]),
    ("barrier", lambda a, b: lax.optimization_barrier((a, b))[0] * b, [(2,), (2,)]),
    ("concatenate", lambda a, b: jnp.concatenate([a, b, a], 1), [(2, 1), (2, 3)]),
    ("call", lambda a, b: jax.jit(jnp.multiply)(jax.jit(jnp.sin)(a), b), [(2,), (2,)]),
]:
    CASES[_name] = lambda rng, found=_found: found


@case
def composite(rng):
    def plain(a, b):
        return jnp.sin(a) * b

    return lax.composite(plain, "my.product"), [(3,), (3,)], plain


@case
def switch(rng):
    index = int(rng.integers(3))
    branches = [lambda a, b: a * b, lambda a, b: jnp.sin(a), lambda a, b: b]
    return lambda a, b: lax.switch(index + (a[0] > 9), branches, a, b), [(3,), (3,)]


@case
def layout(rng):
    first, second = rng.permutation(3).tolist(), ints(rng, 0, 3, 1)

    def moved(x):
        wide = lax.broadcast_in_dim(x, (2, 3, 4, 2), (0, 2, 3)).reshape(6, 4, 2)
        return lax.rev(wide.transpose(first), second)

    return moved, [(2, 1, 2)]


@case
def static_slice(rng):
    starts, limits, steps = ints(rng, 0, 3, 2), ints(rng, 3, 7, 2), ints(rng, 1, 4, 2)
    return lambda x: lax.slice(x, starts, limits, steps), [(6, 7)]


@case
def pad(rng):
    config = [(*ints(rng, -1, 3, 2), *ints(rng, 0, 3, 1)) for _ in range(2)]
    return lambda x, fill: lax.pad(x, fill, config), [(3, 4), ()]


@case
def dynamic_slices(rng):
    source, target = ints(rng, 0, 6, 2), ints(rng, 0, 6, 2)

    def moved(x, y):
        return lax.dynamic_update_slice(y, lax.dynamic_slice(x, source, (2, 3)), target)

    return moved, [(4, 5), (3, 6)]


@case
def dot_general(rng):
    batch, inner, rows, columns = ints(rng, 0, 3, 4)
    sizes = ints(rng, 1, 4, 8)
    shared = [*range(batch), *range(2, 2 + inner)]
    a = rng.permutation([*shared, *range(4, 4 + rows)]).astype(int).tolist()
    b = rng.permutation([*shared, *range(6, 6 + columns)]).astype(int).tolist()
    numbers = [
        [[s.index(n) for n in part] for s in (a, b)] for part in (shared[batch:], shared[:batch])
    ]
    return lambda x, y: lax.dot_general(x, y, numbers), [[sizes[n] for n in s] for s in (a, b)]


@case
def convolution(rng):
    rank, (features, batches) = int(rng.integers(1, 3)), [(1, 1), (2, 1), (1, 2)][rng.integers(3)]
    specs = [tuple(rng.permutation(rank + 2).tolist()) for _ in range(3)]
    x = (2 * batches, 3 * features, *ints(rng, 7, 9, rank))
    w = (2 * features * batches, 3, *ints(rng, 1, 4, rank))
    strides, spread, dilations = (ints(rng, 1, 3, rank) for _ in range(3))
    padding = [ints(rng, -1, 3, 2) for _ in range(rank)]
    numbers = lax.ConvDimensionNumbers(*specs)

    def convolve(a, b, padding=padding, spread=spread):
        return lax.conv_general_dilated(
            a, b, strides, padding, spread, dilations, numbers, features, batches
        )

    def padded_first(a, b):
        """The reference, as XLA's CPU kernels misread some negative paddings."""
        config = [(0, 0, 0)] * 2 + [(*p, s - 1) for p, s in zip(padding, spread, strict=True)]
        return convolve(
            lax.pad(a, 0.0, [config[i] for i in np.argsort(specs[0])]), b, "VALID", None
        )

    shapes = [
        [shape[i] for i in np.argsort(spec)] for shape, spec in zip((x, w), specs, strict=False)
    ]
    return convolve, shapes, padded_first


def _pooling(init, combine, dilates):
    def draw(rng):
        sizes, strides = ints(rng, 1, 4, 2), ints(rng, 1, 3, 2)
        padding = [ints(rng, 0, size, 2) for size in sizes]
        more = [ints(rng, 1, 3, 2), ints(rng, 1, 3, 2)] if dilates else []
        return lambda x: lax.reduce_window(x, init, combine, sizes, strides, padding, *more), [
            (5, 6)
        ]

    return draw


CASES["window_sum"] = _pooling(0.0, lax.add, True)
CASES["window_max"] = _pooling(-np.inf, lax.max, False)
CASES["window_min"] = _pooling(np.inf, lax.min, False)


@case
def select_and_scatter(rng):
    pool, shapes = CASES["window_max"](rng)
    return jax.grad(lambda x: jnp.sum(pool(x) ** 3)), shapes


@case
def gather(rng):
    indices, width = rng.integers(-2, 7, (2, 3, 2)), int(rng.integers(1, 4))
    numbers = lax.GatherDimensionNumbers(ints(rng, 0, 3, 1), (1,), (2, 1), (0,), (0,))
    mode = ["clip", "fill"][rng.integers(2)]
    return lambda x: lax.gather(x, indices, numbers, (1, 1, width), mode=mode, fill_value=0), [
        (2, 4, 5)
    ]


def _scattering(name, unique):
    def draw(rng):
        rows = rng.permutation(7)[:4] if unique else rng.integers(0, 6, 4)
        return lambda x, u: getattr(x.at[rows, 1:3], name)(u, unique_indices=unique), [
            (5, 4),
            (4, 2),
        ]

    return draw


for _name in ["set", "add", "subtract", "min", "max", "multiply"]:
    CASES[f"scatter_{_name}"] = _scattering(_name, _name == "multiply")


@case
def sort(rng):
    axis = int(rng.integers(2))
    return lambda keys, x: lax.sort((keys, x), axis), [(3, 4), (3, 4)]


@case
def triangular_solve(rng):
    names = ("left_side", "lower", "transpose_a", "unit_diagonal")
    flags = dict(zip(names, map(bool, rng.integers(2, size=4)), strict=True))
    return lambda a, b: lax.linalg.triangular_solve(a + 3 * jnp.eye(3), b, **flags), [(2, 3, 3)] * 2


@case
def scan(rng):
    back = bool(rng.integers(2))

    def run(w, h, xs):
        return lax.scan(lambda c, x: (jnp.tanh(c @ w + x), c * x), h, xs, reverse=back)

    return run, [(2, 2), (2,), (int(rng.integers(2, 5)), 2)]


@case
def nested_scan(rng):
    def row(c, xs):
        return lax.scan(lambda d, x: (jnp.sin(d * x), d + x), c, xs)

    return lambda c, xs: lax.scan(row, c, xs), [(2,), (3, 2, 2)]


def spelled(name, plain, shapes, attributes="", operands="", region=""):
    """A case for an op that JAX does not emit, which means `plain`. In `operands`, a number is an
    argument, and a list a constant."""

    def typed(x):
        element = {"f": "f32", "i": "i32", "b": "i1", "c": "complex<f32>"}[x.dtype.kind]
        return f"tensor<{'x'.join([*map(str, x.shape), element])}>"

    def draw(rng):
        xs = [np.ones(shape, np.float32) for shape in shapes]
        gives = ", ".join(map(typed, ys := jax.tree.leaves(jax.eval_shape(plain, *xs))))
        lines, used = [], []
        for n, given in enumerate(operands or range(len(xs))):
            value = xs[given] if isinstance(given, int) else np.array(given)
            used.append((f"%x{given}" if isinstance(given, int) else f"%c{n}", typed(value)))
            if not isinstance(given, int):
                lines.append(f"%c{n} = stablehlo.constant dense<{given}> : {typed(value)}".lower())
        names, types = map(", ".join, zip(*used, strict=True))
        results = ", ".join(f"%y{n}" for n in range(len(ys)))
        takes = ", ".join(f"%x{n}: {typed(x)}" for n, x in enumerate(xs))
        lines.append(
            f'{results} = "{name}"({names}) {region} {{{attributes}}} : ({types}) -> ({gives})'
        )
        body = "\n".join([*lines, f"return {results} : {gives}"])
        return f"func.func @main({takes}) -> ({gives}) {{\n{body}\n}}", shapes, plain

    CASES[name] = draw


def _normalized(x, scale, offset, mean, variance):
    return (x - mean) * lax.rsqrt(variance + 1.5) * scale + offset


def _trained(x, scale, offset):
    return _normalized(x, scale, offset, x.mean(0), x.var(0)), x.mean(0), x.var(0)


def _norm_gradient(x, scale, mean, variance, g):
    unit, gain = _normalized(x, 1, 0, mean, variance), scale * lax.rsqrt(variance + 1.5)
    return gain * (g - g.mean(0) - unit * (g * unit).mean(0)), (g * unit).sum(0), g.sum(0)


NORM, ROW, ROWS = "epsilon = 1.5 : f32, feature_index = 1 : i64", (2,), (3, 2)
PRODUCT = """({ ^bb0(%p: tensor<f32>, %q: tensor<f32>):
    %r = stablehlo.multiply %p, %q : tensor<f32>
    stablehlo.return %r : tensor<f32> })"""
GATHER = """dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0],
    start_index_map = [0], index_vector_dim = 1>"""
CONV = """dimension_numbers = #stablehlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>,
    feature_group_count = 1 : i64, batch_group_count = 1 : i64"""
for _name, *_rest in [
    ("batch_norm_inference", _normalized, [ROWS, *[ROW] * 4], NORM),
    ("batch_norm_training", _trained, [ROWS, ROW, ROW], NORM),
    ("batch_norm_grad", _norm_gradient, [ROWS, ROW, ROW, ROW, ROWS], NORM),
    ("dot", jnp.dot, [ROWS, ROW]),
    ("einsum", partial(jnp.einsum, "iij,jk->i"), [(2, 2, 3), ROWS], 'einsum_config = "iij,jk->i"'),
    ("unary_einsum", partial(jnp.einsum, "iji->j"), [(2, 3, 2)], 'einsum_config = "iji->j"'),
    ("map", jnp.multiply, [ROW, ROW], "dimensions = array<i64: 0>", "", PRODUCT),
    ("broadcast", lambda x: lax.broadcast(x, [3]), [ROW], "broadcast_sizes = array<i64: 3>"),
    ("logistic", lax.logistic, [ROW]),
    ("round_nearest_afz", lax.round, [ROW]),
    ("custom_call", lambda x: x, [ROW], 'call_target_name = "Sharding"'),
    (
        "torch_index_select",
        lambda x: x[np.array([2, 2])],
        [ROWS],
        "dim = 0, batch_dims = 0",
        [0, [2, 2]],
    ),
    ("dynamic_gather", lambda x: x[np.array([2, 0])], [ROWS], GATHER, [0, [[2], [0]], [1, 2]]),
    ("dynamic_reshape", jnp.ravel, [ROWS], "", [0, [6]]),
    ("real_dynamic_slice", lambda x: x[1:5:2], [(6,)], "", [0, [1], [5], [2]]),
    ("dynamic_pad", lambda x, v: lax.pad(x, v, [(1, 2, 1)]), [ROW, ()], "", [0, 1, [1], [2], [1]]),
    (
        "dynamic_broadcast_in_dim",
        lambda x: lax.broadcast(x, [3]),
        [ROW],
        "broadcast_dimensions = array<i64: 1>",
        [0, [3, 2]],
    ),
    (
        "dynamic_conv",
        lambda x, w: lax.conv_general_dilated(x, w, [1], [(1, 2)]),
        [(1, 2, 5), (3, 2, 2)],
        CONV,
        [0, 1, [[1, 2]]],
    ),
]:
    spelled(f"stablehlo.{_name}", *_rest)
for _name, *_rest in [
    ("tan", jnp.tan, [ROW]),
    ("conj", jnp.conj, [ROW]),
    (
        "broadcast_select",
        lambda a, b: jnp.where(np.array([1, 0]), a, b),
        [ROWS, ROW],
        "",
        [[True, False], 0, 1],
    ),
    ("broadcast_power", lambda x: np.float32([2, 3]) ** x, [ROWS], "", [[2.0, 3.0], 0]),
    ("broadcast_remainder", jnp.fmod, [ROWS, ROW]),
    *(
        (f"broadcast_{name}", getattr(jnp, name), [ROWS, ROW])
        for name in ("add", "subtract", "multiply", "divide", "maximum", "minimum", "atan2")
    ),
]:
    spelled(f"chlo.{_name}", *_rest)


def flax_model(name):
    """A function of the input and the parameters, and their shapes."""
    from flax import linen as nn

    class Transformer(nn.Module):
        width: int
        depth: int

        @nn.compact
        def __call__(self, x):
            for _ in range(self.depth):
                mask = nn.make_causal_mask(x[..., 0])
                x += nn.MultiHeadDotProductAttention(2)(nn.LayerNorm()(x), mask=mask)
                x += nn.Dense(self.width)(nn.gelu(nn.Dense(4 * self.width)(nn.LayerNorm()(x))))
            return x

    def pooled(x):
        return nn.avg_pool(nn.max_pool(x, (2, 2), (2, 2)), (2, 2), padding="SAME")

    model, shape = {
        "mlp": (nn.Sequential([nn.Dense(5), nn.relu, nn.Dense(3), nn.log_softmax]), (2, 4)),
        "cnn": (nn.Sequential([nn.Conv(4, (3, 3)), nn.relu, pooled, nn.Dense(2)]), (2, 6, 6, 2)),
        "attention": (Transformer(4, 1), (2, 3, 4)),
        "rnn": (nn.RNN(nn.LSTMCell(3)), (2, 4, 2)),
        "transformer": (Transformer(256, 4), (4, 128, 256)),
    }[name]
    leaves, tree = jax.tree.flatten(jax.eval_shape(model.init, jax.random.key(0), jnp.ones(shape)))
    shapes = [shape, *(leaf.shape for leaf in leaves)]
    return lambda x, *weights: model.apply(jax.tree.unflatten(tree, weights), x), shapes


def pullback(function, count):
    """`(arguments…, dy…) -> dx…`"""

    def flat(*arguments):
        return jax.tree.leaves(function(*arguments))

    return lambda *given: jax.vjp(flat, *given[:count])[1](list(given[count:]))


def lowered(function, arguments):
    """Lowered for a TPU, as for a CPU linear algebra becomes calls of LAPACK."""
    traced = jax.jit(function, keep_unused=True).trace(*arguments)
    return traced.lower(lowering_platforms=("tpu",)).as_text()


def timing():
    """The transformer as text, and the CPU time in which JAX traces and lowers its gradient."""
    function, shapes = flax_model("transformer")
    given, times = [jax.ShapeDtypeStruct(shape, np.float32) for shape in (*shapes, shapes[0])], []
    for _ in range(2):
        jax.clear_caches()
        start = time.process_time()
        lowered(pullback(function, len(shapes)), given)
        times.append(time.process_time() - start)
    return lowered(function, given[:-1]), min(times)


def differentiate(request):
    """The names of the cases; or for one, its text, arguments, dys and dxs, and JAX's gradient as
    text."""
    if request == "names":
        return list(CASES)
    if request == "timing":
        return timing()
    name, seed = request
    rng = np.random.default_rng(seed)
    function, shapes, *plain = CASES[name](rng) if name in CASES else flax_model(name)
    arguments = [rng.uniform(-1, 1, shape).astype(np.float32) for shape in shapes]
    results = jax.tree.leaves(jax.eval_shape(plain[0] if plain else function, *arguments))
    dys = [rng.normal(size=y.shape).astype(np.float32) for y in results]
    backward, given = pullback(plain[0] if plain else function, len(shapes)), [*arguments, *dys]
    dxs = [] if name == "transformer" else list(map(np.asarray, jax.jit(backward)(*given)))
    text = function if isinstance(function, str) else lowered(function, arguments)
    return text, given, dxs, lowered(backward, given)


if __name__ == "__main__":
    serve(differentiate, (ValueError, TypeError, NotImplementedError))
