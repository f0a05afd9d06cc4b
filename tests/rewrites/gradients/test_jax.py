"""Gradients of StableHLO against `jax.vjp`: jaxlib runs them, and each step is checked."""

import subprocess

import numpy as np
import pytest

from irstep.ir import parse, to_text
from irstep.ir.cost.ledger import Ledger
from tests.oracles.batch import run_batch
from tests.rewrites.gradients.harness import checked, differentiate, gradients
from tests.support import oracle_python

pytestmark = pytest.mark.oracle
MANY = {"convolution": 24, "dot_general": 12, "triangular_solve": 10, "gather": 6}
DRAWN = ("reduce", "cum", "window", "scatter", "pad", "s", "dynamic", "layout")
ELSEWHERE = """all_gather all_reduce all_to_all collective_permute reduce_scatter get_dimension_size
    constant_like broadcast_complex broadcast_polygamma broadcast_zeta"""
"""Collectives need several devices, two ops read only a shape, and the rest share a tested rule."""


def flax_python():
    python = oracle_python("IRSTEP_JAX_PYTHON")
    if subprocess.run([python, "-c", "import flax"], capture_output=True).returncode:
        pytest.skip("IRSTEP_JAX_PYTHON has no flax")
    return python


def assert_agree(python, requests):
    answers, runs, faults = run_batch(python, "vjp_jax", requests), [], []
    for request, answer in zip(requests, answers, strict=True):
        assert not isinstance(answer, str), (request, answer)
        module = parse(answer[0])
        faults += [(request, f) for f in checked(module) if "straight-through" not in f]
        module.op.body.remove(module.function("main"))
        runs.append((to_text(module).replace("@main_grad(", "@main("), [answer[1]]))
    found = run_batch(python, "run_jaxlib", runs)
    for request, answer, dxs in zip(requests, answers, found, strict=True):
        if isinstance(dxs, str):
            faults.append((request, dxs[:400]))
        elif not all(np.allclose(a, b, 1e-3, 1e-4) for a, b in zip(dxs[0], answer[2], strict=True)):
            faults.append((request, "differs from jax.vjp"))
    assert not faults, "\n".join(map(str, faults))
    return {op.name for answer in answers for op in parse(answer[0]).walk()}


def test_each_op_over_drawn_attributes():
    python = oracle_python("IRSTEP_JAX_PYTHON")
    (names,) = run_batch(python, "vjp_jax", ["names"])
    counts = {
        name: MANY.get(name, 3 if name.startswith(DRAWN) and "." not in name else 1)
        for name in names
    }
    seen = assert_agree(python, [(name, seed) for name in names for seed in range(counts[name])])
    ruled = {name for name in gradients() if name.startswith(("stablehlo.", "chlo."))}
    assert {name.partition(".")[2] for name in ruled - seen} == set(ELSEWHERE.split())


def test_flax_models():
    assert_agree(flax_python(), [(name, 0) for name in ("mlp", "cnn", "attention", "rnn")])


def flops_of(module, name):
    costs = Ledger(module).costs
    return sum(costs[op].flops for op in module.function(name).walk() if op in costs)


def test_a_transformers_gradient_is_as_cheap_as_jaxs():
    ((text, _, _, theirs),) = run_batch(flax_python(), "vjp_jax", [("transformer", 0)])
    module = parse(text)
    differentiate(module)
    ratio = flops_of(module, "main_grad") / flops_of(parse(theirs), "main")
    print(f"{ratio:.3f} times the FLOPs of JAX's gradient")
    assert 0.9 < ratio <= 1.2
