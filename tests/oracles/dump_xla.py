"""Compiles JAX functions, with XLA's dumps and results going to a folder, in JAX's Python."""

import os
import sys
from pathlib import Path

FOLDER = Path(sys.argv[1])
os.environ["XLA_FLAGS"] = f"--xla_dump_to={FOLDER / 'dump'} {' '.join(sys.argv[2:])}"

import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402
import numpy as np  # noqa: E402

X = np.random.default_rng(0).normal(size=(2, 6, 6, 4)).astype("float32")
W = np.random.default_rng(1).normal(size=(3, 3, 4, 4)).astype("float32")


def layers(x):
    y = jax.lax.conv_general_dilated(x, W, (1, 1), "SAME", None, None, ("NHWC", "HWIO", "NHWC"))
    return jax.nn.softmax(jax.nn.gelu(y).transpose(0, 3, 1, 2).reshape(8, 36) @ x.reshape(36, 8))


def attention(x):
    scores = jax.nn.softmax(jnp.einsum("bqhd,bkhd->bhqk", x, x))
    return jnp.einsum("bhqk,bkhd->bqhd", scores, x).transpose(3, 1, 0, 2), scores.sum(1)


def loops(x):
    last, each = jax.lax.scan(lambda carry, row: (jnp.tanh(carry + row), carry * 2), x[0], x)
    return jax.lax.cond(last.sum() > 0, lambda: each + 1, lambda: each * last)


def indexing(x):
    flat = x.reshape(12, 24)
    rows = jnp.argmax(flat, 1) % 12
    return flat[rows].at[rows].add(1.0), jnp.sort(flat, 1), jnp.cumsum(flat, 0)


def gradient(x):
    return jax.grad(lambda x: (jax.nn.standardize(x) * jnp.sin(x)).max(1).sum())(x)


for function in (layers, attention, loops, indexing, gradient):
    compiled = jax.jit(function).lower(X).compile()
    results = {f"result{i}": np.asarray(r) for i, r in enumerate(jax.tree.leaves(compiled(X)))}
    np.savez(FOLDER / f"{function.__name__}.npz", arg0=X, **results)
    (FOLDER / f"{function.__name__}.hlo").write_text(compiled.as_text())
