"""Names the dtypes that an op's CPU kernels take first, in the Python that has TensorFlow.

None means that they set no limit, or that there is no kernel at all.
"""

import tensorflow as tf
from batch import serve
from tensorflow.python.framework import kernels, op_def_registry


def dtypes_of(name):
    definition, found = op_def_registry.get(name), set()
    if definition is None or not definition.input_arg:
        return None
    for kernel in kernels.get_registered_kernels_for_op(name).kernel:
        if kernel.device_type in ("CPU", "DEFAULT") and not kernel.label:
            limits = {each.name: each.allowed_values.list.type for each in kernel.constraint}
            if (numbers := limits.get(definition.input_arg[0].type_attr)) is None:
                return None
            found |= {tf.as_dtype(number).name for number in numbers}
    return found or None


if __name__ == "__main__":
    serve(dtypes_of, ())
