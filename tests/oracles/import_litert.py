"""Prints `.tflite` files as MLIR with LiteRT's own importer, in the Python that has it."""

from batch import serve
from litert_converter import converter_api_ext as api
from litert_converter import model_utils_ext
from litert_converter.mlir import ir


def imported(data):
    with ir.Context() as context:
        api.prepare_mlir_context(context)
        context.allow_unregistered_dialects = False
        module = model_utils_ext.flatbuffer_to_mlir(data, context)
        module.operation.verify()
        return [module.operation.get_asm(print_generic_op_form=True)]


if __name__ == "__main__":
    serve(imported, (ir.MLIRError, RuntimeError, ValueError))
