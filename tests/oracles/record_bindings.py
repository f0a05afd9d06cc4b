"""Runs a pipeline through a compiler's Python: `record_bindings.py COMPILER PIPELINE [abort] < IR`.

With `abort`, the process dies at the compiler's first diagnostic.
"""

import os
import sys

compiler, pipeline, *aborts = sys.argv[1:]
if compiler == "tensorflow":
    import tensorflow as tf

    print(tf.mlir.experimental.run_pass_pipeline(sys.stdin.read(), pipeline))
    sys.exit()
if compiler == "litert":
    from litert_converter import converter_api_ext
    from litert_converter.mlir import ir, passmanager

    context = ir.Context()
    converter_api_ext.prepare_mlir_context(context)
elif compiler == "jaxlib":
    from jax._src.interpreters import mlir
    from jaxlib.mlir import ir, passmanager

    context = mlir.make_ir_context()
else:
    from iree.compiler import ir, passmanager

    context = ir.Context()
with context:
    module = ir.Module.parse(sys.stdin.read())
    if aborts:
        context.emit_error_diagnostics = True
        context.attach_diagnostic_handler(lambda _: os.abort())
    passmanager.PassManager.parse(f"builtin.module({pipeline})").run(module.operation)
    print(module)
