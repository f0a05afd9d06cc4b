"""Runs ops on variables, and traces programs with control flow, in the Python with TensorFlow."""

import tensorflow as tf
from batch import serve
from tensorflow.python.framework import op_def_registry

raw = tf.raw_ops


def run_on_variables(name, inputs, attributes):
    """The op's results, then the final value of each variable."""
    operands, variables = {}, []
    for argument, values in zip(op_def_registry.get(name).input_arg, inputs, strict=True):
        if argument.type == tf.resource.as_datatype_enum:
            variables.append(tf.Variable(values))
            operands[argument.name] = variables[-1].handle
        else:
            operands[argument.name] = tf.constant(values)
    result = getattr(raw, name)(**operands, **attributes)
    return [value.numpy() for value in (result, *variables) if value is not None]


def branches(x, n):
    chosen = tf.switch_case(n, [lambda: x + 1, lambda: x * x, lambda: -x])
    return [tf.cond(n > 1, lambda: chosen[::-1], lambda: chosen - x)]


def growing_loop(x, n):
    double = tf.function(lambda rows: rows + rows)
    return tf.while_loop(
        lambda i, rows: i < n,
        lambda i, rows: [i + 1, tf.concat([rows, double(rows[-1:])], 0)],
        [0, x],
        shape_invariants=[tf.TensorShape([]), tf.TensorShape([None, 2])],
    )


def scan(x, n):
    return [tf.scan(lambda total, row: total * 2 + row, x)]


def lists(x, n):
    floats = {"element_dtype": tf.float32}
    rows = raw.TensorListFromTensor(tensor=x, element_shape=[-1])
    rows = raw.TensorListPushBack(input_handle=rows, tensor=-x[0])
    shorter, last = raw.TensorListPopBack(input_handle=rows, element_shape=-1, **floats)
    longer = raw.TensorListResize(input_handle=shorter, size=8)
    longer = raw.TensorListScatterIntoExistingList(input_handle=longer, tensor=x[:1], indices=[7])
    spread = raw.TensorListScatterV2(tensor=x, indices=[4, 0, 2], element_shape=-1, num_elements=-1)
    empty = raw.EmptyTensorList(element_shape=[2], max_num_elements=-1, **floats)
    return [
        last,
        raw.TensorListLength(input_handle=rows),
        raw.TensorListElementShape(input_handle=rows, shape_type=tf.int32),
        raw.TensorListGetItem(input_handle=longer, index=n, element_shape=-1, **floats),
        raw.TensorListGather(input_handle=longer, indices=[7, 5, 1], element_shape=-1, **floats),
        *(
            raw.TensorListStack(input_handle=handle, element_shape=-1, **floats)
            for handle in (longer, spread, empty)
        ),
        *raw.TensorListConcatV2(
            input_handle=rows, element_shape=-1, leading_dims=tf.zeros(0, tf.int64), **floats
        ),
    ]


def trace(program, pipeline, runs):
    """The program as MLIR, and its results for each list of arguments."""
    function = tf.function(globals()[program], autograph=False)
    concrete = function.get_concrete_function(*(tf.TensorSpec(a.shape, a.dtype) for a in runs[0]))
    text = tf.mlir.experimental.convert_function(concrete, pass_pipeline=pipeline)
    results = [[r.numpy() for r in concrete(*map(tf.constant, arguments))] for arguments in runs]
    return text, results


if __name__ == "__main__":
    serve(
        lambda request: globals()[request[0]](*request[1:]),
        (tf.errors.OpError, ValueError, TypeError),
    )
