"""Runs TensorFlow's quantization passes on MLIR text, in the Python that has it."""

import tensorflow as tf
from batch import serve

_WEIGHT_ONLY = "{quantization-method=weight_only target-opset=XLA}"
PIPELINES = {
    "lift": "quant-lift-quantizable-spots-as-functions",
    "quantize": f"quant-insert-quantized-functions{_WEIGHT_ONLY},"
    f"quant-quantize-composite-functions{_WEIGHT_ONLY},symbol-dce",
    "verify": "",
}


def run_passes(request):
    pipeline, text = request
    return [tf.mlir.experimental.run_pass_pipeline(text, PIPELINES[pipeline])]


if __name__ == "__main__":
    serve(run_passes, (tf.errors.OpError,))
