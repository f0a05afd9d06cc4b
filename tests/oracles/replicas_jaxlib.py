"""Runs StableHLO text once on each of several CPU devices, in the Python that has JAX."""

import jax
import numpy as np
from batch import serve
from jax.extend.backend import get_backend, get_compile_options

jax.config.update("jax_num_cpu_devices", 4)


def run_replicas(request):
    """Each argument and result has a first axis for the devices."""
    text, arguments = request
    cpu = get_backend("cpu")
    program = cpu.compile_and_load(text, cpu.devices(), get_compile_options(4, 1))
    sharding = jax.NamedSharding(jax.sharding.Mesh(cpu.devices(), "d"), jax.P("d"))
    given = [jax.device_put(np.concatenate(rows), sharding) for rows in arguments]
    results = program.execute_sharded(given).disassemble_into_single_device_arrays()
    return [np.stack(rows) for rows in results]


if __name__ == "__main__":
    serve(run_replicas, (RuntimeError, ValueError))
