"""Complex numbers, made of and taken apart into real ones."""

from __future__ import annotations

import numpy as np

from irstep.ir.elements import Array
from irstep.ir.traits import hlo
from irstep.ir.types import ComplexType

from .elementwise import binary, hlo_binary, real_part, unary


@binary("tf.Complex", *hlo_binary("complex"), gives=ComplexType, flops=0)
def from_parts(real: Array, imaginary: Array) -> Array:
    # `real + 1j * imaginary` would spread an inf or a NaN to the other part.
    shape = np.broadcast_shapes(real.shape, imaginary.shape)
    result = np.empty(shape, np.result_type(real, np.complex64))
    result.real, result.imag = real, imaginary
    return result


unary("tf.Real", "tfl.real", *hlo("real"), gives=real_part, flops=0)(np.real)
unary("tf.Imag", "tfl.imag", *hlo("imag"), gives=real_part, flops=0)(np.imag)
unary("tf.ComplexAbs", "tfl.complex_abs", gives=real_part, precise=True)(np.abs)
unary("tf.Angle", gives=real_part, precise=True)(np.angle)
unary("tf.Conj", "chlo.conj")(np.conj)
