"""Turns tfl text into a flatbuffer, in the Python that has litert-converter."""

from batch import serve
from litert_converter import converter_api_ext as api
from litert_converter.mlir import ir


def convert(text):
    with ir.Context() as context:
        api.prepare_mlir_context(context)
        return bytes(api.export_flatbuffer_to_bytes(ir.Module.parse(text).operation))


if __name__ == "__main__":
    serve(convert, (ir.MLIRError, RuntimeError, ValueError))
