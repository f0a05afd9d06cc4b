"""XLA's own count of a StableHLO module's operations, in the Python that has JAX."""

from batch import serve
from jax.extend.backend import get_backend


def count_flops(text):
    cpu = get_backend("cpu")
    figures = cpu.compile_and_load(text, cpu.devices()[:1]).cost_analysis()
    return figures["flops"] + figures.get("transcendentals", 0)


if __name__ == "__main__":
    serve(count_flops, (RuntimeError, ValueError))
