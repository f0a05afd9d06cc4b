"""Conjugates and casts for gradient rules. Each builds an op only where the types need one."""

from __future__ import annotations

from irstep.ir.core import Value
from irstep.ir.types import ComplexType, Type
from irstep.rewrites.rules.ops import tf

from .sizes import as_element


def is_complex(value: Value) -> bool:
    return isinstance(value.type.element, ComplexType)


def conj(value: Value) -> Value:
    """TensorFlow's gradient of a holomorphic f is dy · conj(f′)."""
    return tf.Conj(value) if is_complex(value) else value


def cast(value: Value, like: Type) -> Value:
    """`value` with the element type of `like`."""
    return as_element(value, like.element)
