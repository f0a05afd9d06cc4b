"""Compiles StableHLO text once and runs it on several inputs, in the Python that has JAX."""

import jax
import numpy as np
from batch import serve
from jax.extend.backend import get_backend


def run_module(request):
    text, runs = request
    cpu = get_backend("cpu")
    program = cpu.compile_and_load(text, cpu.devices()[:1])
    return [list(map(np.asarray, program.execute(jax.device_put(run)))) for run in runs]


if __name__ == "__main__":
    serve(run_module, (RuntimeError, ValueError))
