"""Runs StableHLO on its reference interpreter, in the Python that has litert-converter.

XLA would not do as a judge of StableHLO's simplifications, as it applies them itself. Arguments
and results are attributes, as text.
"""

from batch import serve
from litert_converter import _stablehlo
from litert_converter import converter_api_ext as api
from litert_converter.mlir import ir
from optimize_litert import read, run

LOWERINGS = {
    "chlo.": "chlo-legalize-to-stablehlo",
    '"shape.': "shape-legalize-to-stablehlo,canonicalize",
}
"""For what the interpreter lacks. `canonicalize` removes the casts from and to `index`."""


def run_module(request):
    text, arguments = request
    with ir.Context() as context:
        api.prepare_mlir_context(context)
        module = read(text)
        for prefix, lowering in LOWERINGS.items():
            if prefix in text:
                run(lowering, module)
        results = _stablehlo.eval_module(module, list(map(ir.Attribute.parse, arguments)))
        return list(map(str, results))


if __name__ == "__main__":
    serve(run_module, (ir.MLIRError, RuntimeError, ValueError))
