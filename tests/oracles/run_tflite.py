"""Runs flatbuffers on TFLite's own kernels, in the Python that has TensorFlow."""

import tensorflow as tf
from batch import serve


def run_model(request):
    model, arguments = request
    if isinstance(model, str):
        return model  # The converter's refusal.
    resolver = tf.lite.experimental.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    interpreter = tf.lite.Interpreter(model_content=model, experimental_op_resolver_type=resolver)
    for details, argument in zip(interpreter.get_input_details(), arguments, strict=True):
        if -1 in details["shape_signature"]:
            interpreter.resize_tensor_input(details["index"], argument.shape)
    interpreter.allocate_tensors()
    for details, argument in zip(interpreter.get_input_details(), arguments, strict=True):
        interpreter.set_tensor(details["index"], argument)
    interpreter.invoke()
    return [interpreter.get_tensor(d["index"]) for d in interpreter.get_output_details()]


if __name__ == "__main__":
    serve(run_model, (RuntimeError, ValueError))
