"""Has TensorFlow parse and verify modules that hold mhlo. None means accepted.

Its parser knows mhlo only once a pass that emits it is loaded. So the module goes in as the
attribute of a `tf.MlirPassthroughOp`, which a pass of such a pipeline parses.
"""

import re

import tensorflow as tf
from batch import serve

_PIPELINE = "func.func(tf-materialize-passthrough-op),xla-legalize-tf"
_HOLDER = """func.func @holder() {{
  "tf.MlirPassthroughOp"() {{mlir_module = "{}"}} : () -> ()
  return
}}"""


def verify(text):
    text = re.sub(r"@main\b", "@renamed_main", text) + "\nfunc.func @main() { return }\n"
    escaped = re.sub(r'["\\\n]', lambda found: f"\\{ord(found.group()):02X}", text)
    holder, run = _HOLDER.format(escaped), tf.mlir.experimental.run_pass_pipeline
    if "MlirPassthroughOp" in run(holder, _PIPELINE):
        # The parser's errors are told only when a pass fails, as this one does on the holder.
        run(holder, f"{_PIPELINE},tf-verify-for-export")
        raise ValueError("the module was not parsed")


if __name__ == "__main__":
    serve(verify, (tf.errors.OpError, ValueError))
