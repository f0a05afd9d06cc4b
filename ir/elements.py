"""Element types as NumPy dtypes."""

from __future__ import annotations

from functools import cache
from typing import Any, cast

import numpy as np
import numpy.typing as npt

from .errors import ValuesUnknownError
from .types import STRING, ComplexType, ScalarType, TextType, Type

Array = npt.NDArray[Any]
DType = np.dtype[Any]

_GLANCE = 64
"""So many elements tell most arrays from a splat."""
_NUMPY_NAMES = {
    "i1": "bool",
    **{f"i{bits}": f"int{bits}" for bits in (2, 4, 8, 16, 32, 64)},
    **{f"ui{bits}": f"uint{bits}" for bits in (2, 4, 8, 16, 32, 64)},
    **{f"f{bits}": f"float{bits}" for bits in (16, 32, 64)},
    "bf16": "bfloat16",
    "f4E2M1FN": "float4_e2m1fn",
    "f6E2M3FN": "float6_e2m3fn",
    "f6E3M2FN": "float6_e3m2fn",
    **{
        f"f8{kind}": f"float8_{kind.lower()}"
        for kind in ("E3M4", "E4M3", "E4M3FN", "E4M3FNUZ", "E4M3B11FNUZ")
    },
    **{f"f8{kind}": f"float8_{kind.lower()}" for kind in ("E5M2", "E5M2FNUZ", "E8M0FNU")},
}
_NAMES: dict[Type, str] = {
    **{ScalarType(name): numpy_name for name, numpy_name in _NUMPY_NAMES.items()},
    ComplexType(ScalarType("f32")): "complex64",
    ComplexType(ScalarType("f64")): "complex128",
    STRING: "object",
}
_ELEMENTS = {name: type_ for type_, name in _NAMES.items()}
TF_STORAGE: dict[Type, Type] = {
    TextType(f"!tf_type.q{sign}int{bits}"): ScalarType(f"{sign}i{bits}")
    for sign in ("", "u")
    for bits in (8, 16, 32)
}


@cache
def _dtype_named(name: str) -> DType:
    if name in np.sctypeDict:
        return np.dtype(name)
    # Imported late: it takes longer to load than NumPy, and most models need none of its types.
    import ml_dtypes

    dtype: DType = np.dtype(getattr(ml_dtypes, name))
    return dtype


def dtype_of(type_: Type) -> DType:
    """The dtype that holds a type's elements; for a quantized type, its storage."""
    element = type_.element
    if not isinstance(element, ScalarType):
        element = TF_STORAGE.get(element, element.stored_as)
    if isinstance(element, ScalarType):
        if element.name in _NUMPY_NAMES:
            return _dtype_named(_NUMPY_NAMES[element.name])
        if element.name == "index":
            return _dtype_named("int64")
        element = ScalarType(element.name.removeprefix("s"))
    if element not in _NAMES:
        raise ValuesUnknownError(f"elements of type {type_.element} are unsupported")
    return _dtype_named(_NAMES[element])


@cache
def element_of(dtype: DType) -> Type:
    if dtype.kind in "US":
        return STRING
    if dtype.name not in _ELEMENTS:
        raise ValuesUnknownError(f"NumPy's {dtype} has no MLIR type")
    return _ELEMENTS[dtype.name]


@cache
def is_float(dtype: DType) -> bool:
    """Whether `dtype` is a real float; NumPy's own test misses bf16 and f8."""
    return dtype.name in _ELEMENTS and _ELEMENTS[dtype.name].is_float


@cache
def is_integer(dtype: DType) -> bool:
    """Whether `dtype` is an integer, i4 included and bool not."""
    return dtype.name in _ELEMENTS and _ELEMENTS[dtype.name].is_integer and dtype.kind != "b"


@cache
def float_limits(dtype: DType) -> np.finfo[Any]:
    """`numpy.finfo`, for bf16 and f8 too."""
    if dtype.type.__module__ == "numpy":
        return np.finfo(dtype)
    import ml_dtypes

    return ml_dtypes.finfo(dtype)


@cache
def integer_limits(dtype: DType) -> np.iinfo[Any]:
    """`numpy.iinfo`, for i2 and i4 too."""
    if dtype.type.__module__ == "numpy":
        return np.iinfo(dtype)
    import ml_dtypes

    return cast("np.iinfo[Any]", ml_dtypes.iinfo(dtype))


def float_to_bits(value: float, type_: Type) -> int:
    return int.from_bytes(np.array(value).astype(dtype_of(type_)).tobytes(), "little")


def float_from_bits(bits: int, type_: Type) -> float:
    """Raises OverflowError when `bits` is too wide for the type."""
    dtype = dtype_of(type_)
    with np.errstate(invalid="ignore"):
        return float(np.frombuffer(bits.to_bytes(dtype.itemsize, "little"), dtype)[0])


def compact(values: Array) -> Array:
    """One element if all are the same to the bit, else `values`. A splat is not expanded."""
    if values.size == 0:
        return values
    first = values[(slice(0, 1),) * values.ndim].reshape(()) if values.ndim else values
    if not any(values.strides):
        return first
    if values.dtype == object:
        return first if (values == first).all() else values
    if values.flat[:_GLANCE].tobytes() != first.tobytes() * min(values.size, _GLANCE):
        return values
    raw = np.ascontiguousarray(values).reshape(-1, 1).view(np.uint8)
    return first if (raw == raw[0]).all() else values


def bytes_of(values: Array) -> memoryview:
    """In row-major order, with no copy if they are stored so."""
    return np.ascontiguousarray(values).reshape(-1).view(np.uint8).data
