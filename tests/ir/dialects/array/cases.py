"""What the tables of array ops share: small inputs, and one case for both dialects."""

import numpy as np

from tests.ir.dialects.harness import Case

M = np.array([[1, 2, 3], [4, 5, 6]], np.float32)
T = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
EMPTY = np.zeros(0, np.int32)


def both(tf, tfl, inputs, attributes=None, constants=(), expected=None, lite=None, **options):
    """A case in each dialect. `lite` holds the attributes of the tfl op, where they differ."""
    return [
        Case(f"tf.{tf}", inputs, attributes or {}, constants, expected, **options),
        Case(f"tfl.{tfl}", inputs, lite or attributes or {}, constants, expected, **options),
    ]
