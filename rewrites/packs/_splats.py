"""Arithmetic on constants that does not expand the axes along which they repeat."""

from collections.abc import Callable

import numpy as np

from irstep.ir.elements import Array


def shrunk(values: Array) -> Array:
    """`values` with each broadcast axis cut to size 1."""
    cuts = tuple(slice(None) if stride else slice(0, 1) for stride in values.strides)
    return values[cuts] if cuts else values


def is_splat(values: Array) -> bool:
    return shrunk(values).size == 1


def combined(function: Callable[[Array, Array], Array], a: Array, b: Array) -> Array:
    """An elementwise `function` of two constants, with broadcasting."""
    with np.errstate(all="ignore"):
        small = function(shrunk(a), shrunk(b))
    return np.broadcast_to(small, np.broadcast_shapes(a.shape, b.shape))
