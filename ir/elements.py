"""Element types as NumPy dtypes, and `dense<…>` literals as arrays."""

from __future__ import annotations

import math
import re
from functools import cache
from typing import Any, cast

import numpy as np
import numpy.typing as npt

from .attributes import float_literal, quote, unquote
from .dense import ValuesUnknownError
from .types import I64, STRING, ComplexType, ScalarType, TextType, Type, tensor

Array = npt.NDArray[Any]
DType = np.dtype[Any]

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
_STORAGE = re.compile(r"!quant\.\w+<\s*(u|i)i?(\d+)|!tf_type\.q(u|i)i?nt(\d+)$")
_ITEM = re.compile(r'"(?:[^"\\]|\\.)*"|[^\s\[\](),"]+')
_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*")|//[^\n]*')
_HEX_FROM = 100
"""MLIR prints a constant of more elements than this as hex."""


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
    if isinstance(element, ScalarType):
        if element.name in _NUMPY_NAMES:
            return _dtype_named(_NUMPY_NAMES[element.name])
        element = I64 if element.name == "index" else ScalarType(element.name.removeprefix("s"))
    elif isinstance(element, TextType) and (found := _STORAGE.match(element.text)):
        sign, bits = found.group(1) or found.group(3), found.group(2) or found.group(4)
        element = ScalarType(f"{'ui' if sign == 'u' else 'i'}{bits}")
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


def float_limits(dtype: DType) -> np.finfo[Any]:
    """`numpy.finfo`, for bf16 and f8 too."""
    if dtype.type.__module__ == "numpy":
        return np.finfo(dtype)
    import ml_dtypes

    return ml_dtypes.finfo(dtype)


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
    raw = np.ascontiguousarray(values).reshape(-1, 1).view(np.uint8)
    return first if (raw == raw[0]).all() else values


def decode(literal: str, type_: Type) -> Array:
    """The values of `dense<literal> : type_`."""
    shape = type_.static_shape
    if shape is None:
        raise ValuesUnknownError(f"a constant needs a static shape, not {type_}")
    size = math.prod(shape)
    try:
        flat = _decode_flat(literal.strip(), type_.element, size)
        if flat.size not in (1, size):
            raise ValueError(f"it has {flat.size} elements")
        return np.broadcast_to(flat.reshape(shape if flat.size == size else ()), shape)
    except (ValueError, OverflowError) as error:
        raise ValuesUnknownError(f"a constant does not fit its type {type_}: {error}") from error


def decode_sparse(literal: str, type_: Type) -> Array:
    shape = type_.static_shape
    if shape is None or math.prod(shape) > 1 << 28:
        raise ValuesUnknownError(f"a sparse {type_} cannot be made dense")
    result = np.zeros(shape, dtype_of(type_))
    depth = 0
    for offset, char in enumerate(literal):
        depth += (char == "[") - (char == "]")
        if char == "," and depth == 0:
            try:
                indices = _decode_flat(literal[:offset].strip(), I64, 0)
                where = np.resize(indices, max(indices.size, len(shape))).reshape(-1, len(shape))
                values = decode(literal[offset + 1 :], tensor([len(where)], type_.element))
                result[tuple(where.T)] = values
            except (ValueError, IndexError, OverflowError) as error:
                raise ValuesUnknownError(f"a sparse constant does not fit {type_}") from error
            break
    return result


def _decode_flat(literal: str, element: Type, size: int) -> Array:
    dtype = dtype_of(element)
    if dtype != np.dtype(object) and literal.startswith('"0x'):
        data = bytes.fromhex(literal[3:-1])
        if dtype.kind == "b" and len(data) != size:
            bits = np.unpackbits(np.frombuffer(data, np.uint8), bitorder="little")
            return bits[: size if bits.size >= size else 1].astype(bool)
        return np.frombuffer(data, dtype)
    if "//" in literal:
        literal = _COMMENT.sub(lambda found: found.group(1) or "", literal)
    items = _ITEM.findall(literal)
    if dtype == np.dtype(object):
        return np.array([unquote(item) for item in items], object)
    if isinstance(element, ComplexType):
        return _decode_floats(items, element.part).view(dtype)
    if element.is_float:
        return _decode_floats(items, element)
    words = {"true": 1, "false": 0}
    numbers = (
        words[item] if item in words else int(item, 16 if "x" in item else 10) for item in items
    )
    # A signless integer may be written signed or unsigned, so go through the bits.
    return np.array([n % (1 << 64) for n in numbers], np.uint64).view(np.int64).astype(dtype)


def _decode_floats(items: list[str], element: Type) -> Array:
    numbers = [
        float_from_bits(int(item, 16), element) if "x" in item else float(item) for item in items
    ]
    with np.errstate(all="ignore"):
        return np.array(numbers, np.float64).astype(dtype_of(element))


def encode(values: Array, element: Type) -> str:
    """The literal for `values`: one element for a splat, hex when large, else nested lists."""
    values = compact(values)
    if values.size == 0:
        return ""
    whole_bytes = not isinstance(element, ScalarType) or (element.bits or 0) >= 8
    if values.size > _HEX_FROM and whole_bytes and values.dtype != object:
        return f'"0x{values.tobytes().hex().upper()}"'
    texts = [_element_text(item, element) for item in values.reshape(-1).tolist()]
    for length in reversed(values.shape):
        texts = [f"[{', '.join(texts[i : i + length])}]" for i in range(0, len(texts), length)]
    return texts[0]


def _element_text(item: complex | str, element: Type) -> str:
    if isinstance(item, str):
        return quote(item)
    if isinstance(element, ComplexType):
        parts = (float_literal(part, element.part) for part in (item.real, item.imag))
        return f"({','.join(parts)})"
    return float_literal(item.real, element) if element.is_float else str(item).lower()
