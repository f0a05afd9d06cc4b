"""Runs a list of tf ops eagerly, or converts it for TFLite, in the Python that has TensorFlow.

An op is its name, the numbers of its operands, its attributes and its results' dtypes. The
arguments come first among the values. Each is an array, its declared shape, and whether it is held
by a variable, whose last value is then a further result.
"""

import tensorflow as tf
from batch import serve
from run_tensorflow import input_names
from tensorflow.python.framework import op_def_registry


def apply(name, operands, attributes, dtypes):
    if name == "Const":
        return [tf.constant(attributes["value"])]
    if (definition := op_def_registry.get(name)) is None:
        raise ValueError(f"{name} is no op of TensorFlow's")
    inputs, spare = {}, len(operands) - len(definition.input_arg)
    for key, argument in zip(input_names(name), definition.input_arg, strict=True):
        if argument.number_attr or argument.type_list_attr:
            inputs[key], operands = operands[: spare + 1], operands[spare + 1 :]
        else:
            inputs[key], *operands = operands
    stated = {
        each.name: attributes[each.name] for each in definition.attr if each.name in attributes
    }
    given = {each.type_attr for each in definition.input_arg}
    for argument, dtype in zip(definition.output_arg, dtypes, strict=False):
        if argument.type_attr not in {"", *given}:
            stated[argument.type_attr] = dtype
        if argument.number_attr:
            stated[argument.number_attr] = len(dtypes)
    results = getattr(tf.raw_ops, name)(**inputs, **stated)
    return tf.nest.flatten(results) if dtypes else []


def call(ops, returned, values):
    for name, operands, attributes, dtypes in ops:
        values += apply(name, [values[number] for number in operands], attributes, dtypes)
    return [values[number] for number in returned]


def run(ops, returned, arguments):
    held = [tf.Variable(array) if is_held else None for array, _, is_held in arguments]
    given = [
        tf.constant(a[0]) if v is None else v.handle for a, v in zip(arguments, held, strict=True)
    ]
    results = [*call(ops, returned, given), *(each for each in held if each is not None)]
    return [result.numpy() for result in results]


def convert(ops, returned, arguments):
    """Through the whole converter, with its default settings."""
    specs = [tf.TensorSpec(shape, array.dtype) for array, shape, _ in arguments]
    function = tf.function(lambda *given: call(ops, returned, list(given)), autograph=False)
    concrete = function.get_concrete_function(*specs)
    return [tf.lite.TFLiteConverter.from_concrete_functions([concrete]).convert()]


if __name__ == "__main__":
    from tensorflow.lite.python.convert_phase import ConverterError

    serve(
        lambda request: globals()[request[0]](*request[1:]),
        (tf.errors.OpError, ValueError, TypeError, ConverterError),
    )
