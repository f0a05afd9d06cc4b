"""Runs StableHLO on its reference interpreter, in the Python that has litert-converter.

XLA would not do as a judge of StableHLO's simplifications, as it applies them itself. Arguments
and results are attributes, as text.
"""

from batch import serve
from litert_converter import _stablehlo
from litert_converter import converter_api_ext as api
from litert_converter.mlir import ir, passmanager


def run_module(request):
    text, arguments = request
    with ir.Context() as context:
        api.prepare_mlir_context(context)
        module = ir.Module.parse(text)
        lowering = "builtin.module(func.func(chlo-legalize-to-stablehlo))"
        if "chlo." in text:
            passmanager.PassManager.parse(lowering).run(module.operation)
        results = _stablehlo.eval_module(module, list(map(ir.Attribute.parse, arguments)))
        return list(map(str, results))


if __name__ == "__main__":
    serve(run_module, (ir.MLIRError, RuntimeError, ValueError))
