"""Writes small tf functions as text, for the tests of whole gradients."""

import re

import numpy as np

from irstep.ir import parse, to_text
from irstep.ir.verifier import verify
from irstep.rewrites.history.step import Reason
from tests.rewrites.gradients.harness import attempt

TYPES = {
    "T": "tensor<3xf32>",
    "U": "tensor<*xf32>",
    "M": "tensor<2x3xf32>",
    "S": "tensor<f32>",
    "B": "tensor<i1>",
    "I": "tensor<i32>",
    "N": "tensor<3xi32>",
    "V": "tensor<!tf_type.resource<tensor<3xf32>>>",
    "L": "tensor<!tf_type.variant<tensor<3xf32>>>",
}
X, Y = np.float32([1, -2, 3]), np.float32([0.5, 4, -1.5])


def expand(text):
    """`$T` becomes its type in TYPES, `tf.Mul(` becomes `"tf.Mul"(` and `func @` a function."""
    text = re.sub(r"\$([A-Z])\b", lambda found: TYPES[found.group(1)], text)
    return re.sub(r"(tf\.[A-Z]\w*)\(", r'"\1"(', text).replace(" func ", " func.func ")


def missing(text, wrt=None):
    """The gradient function, which has to be valid but incomplete, and what it lacks."""
    timeline = attempt(parse(expand(text)), wrt)
    assert [step.fault.message for step in timeline.steps if step.fault] == []
    assert timeline.stop.reason is Reason.INCOMPLETE
    assert verify(parse(to_text(timeline.module))) == []
    return timeline.module.function("main_grad"), "\n".join(timeline.stop.details)


def makers(function):
    """The name of the op that gives each result."""
    return [value.op and value.op.name for value in function.body.last.operands]
