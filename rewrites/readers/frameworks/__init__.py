"""Gets MLIR text from the user's own TensorFlow, jaxlib or mlir-opt, in a child process."""
