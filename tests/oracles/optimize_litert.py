"""Runs `tfl-optimize` on modules, in the Python that has litert-converter.

A request is a text, or a text and another pass. The answer is a list of the printed module.
"""

from batch import serve
from litert_converter import converter_api_ext as api
from litert_converter.mlir import ir, passmanager


def optimize(request):
    text, name = (request, "tfl-optimize") if isinstance(request, str) else request
    nested = name if "compatibility-expander" in name else f"func.func({name})"
    with ir.Context() as context:
        api.prepare_mlir_context(context)
        module = ir.Module.parse(text)
        pipeline = passmanager.PassManager.parse(f"builtin.module({nested})")
        pipeline.run(module.operation)
        return [str(module)]


if __name__ == "__main__":
    serve(optimize, (ir.MLIRError, RuntimeError, ValueError))
