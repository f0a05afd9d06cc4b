"""Compiles StableHLO text once and runs it on several inputs, in the Python that has JAX."""

import jax
import numpy as np
from batch import serve
from jax._src.interpreters import mlir
from jax.extend.backend import get_backend
from jaxlib.mlir import ir, passmanager
from jaxlib.mlir.dialects import stablehlo


def refined(text, arguments):
    """XLA takes no dynamic size, so StableHLO's own passes put in those of the arguments."""
    with mlir.make_ir_context(), ir.Location.unknown():
        module = ir.Module.parse(text)
        types = (
            ir.RankedTensorType.get(each.shape, mlir.dtype_to_ir_type(each.dtype))
            for each in arguments
        )
        passes = f"stablehlo-refine-arguments{{types='{','.join(map(str, types))}'}}"
        passmanager.PassManager.parse(f"builtin.module({passes})").run(module.operation)
        return str(mlir.refine_polymorphic_shapes(module))


def run_module(request):
    text, runs = request
    if "?x" in text:
        text = refined(text, runs[0])
    cpu = get_backend("cpu")
    program = cpu.compile_and_load(text, cpu.devices()[:1])
    return [list(map(np.asarray, program.execute(jax.device_put(run)))) for run in runs]


if __name__ == "__main__":
    stablehlo.register_stablehlo_passes()
    serve(run_module, (RuntimeError, ValueError))
