"""Runs `tfl-optimize` on modules, in the Python that has litert-converter.

A request is a text, or a text and another pass. The answer is a list of the printed module.
"""

from batch import serve
from litert_converter import converter_api_ext as api
from litert_converter.mlir import ir, passmanager
from unnamed_passes import MAKERS, run_unnamed

LOADERS = {'"tf.': "tfl-reduce-while", '"shape.': "chlo-legalize-to-stablehlo"}
"""Only a pass loads these dialects, and patterns crash on an op that was read before that."""


def run(name, module):
    if name in MAKERS:
        run_unnamed(name, module)
    else:
        nested = name if "compatibility-expander" in name else f"func.func({name})"
        passmanager.PassManager.parse(f"builtin.module({nested})").run(module.operation)


def read(text):
    for prefix, loader in LOADERS.items():
        if prefix in text:
            run(loader, ir.Module.parse("func.func @empty() { return }"))
    return ir.Module.parse(text)


def optimize(request):
    text, name = (request, "tfl-optimize") if isinstance(request, str) else request
    with ir.Context() as context:
        api.prepare_mlir_context(context)
        module = read(text)
        run(name, module)
        return [str(module)]


if __name__ == "__main__":
    serve(optimize, (ir.MLIRError, RuntimeError, ValueError))
