"""The text of `dense<…>` and `sparse<…>` constants, to and from arrays."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from .attributes import float_literal, quote, unquote
from .elements import Array, compact, dtype_of, float_from_bits
from .errors import ValuesUnknownError
from .hex_span import PIECE, HexSpan
from .types import I64, ComplexType, ScalarType, Type, tensor

_ITEM = re.compile(r'"(?:[^"\\]|\\.)*"|[^\s\[\](),"]+')


_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*")|//[^\n]*')


_HEX_FROM = 100
"""MLIR prints a constant of more elements than this as hex."""


def decode(literal: str | HexSpan, type_: Type) -> Array:
    """The values of `dense<literal> : type_`."""
    shape = type_.static_shape
    if shape is None:
        raise ValuesUnknownError(f"a constant needs a static shape, not {type_}")
    size = math.prod(shape)
    try:
        flat = _decode_flat(literal, type_.element, size)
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
                indices = _decode_flat(literal[:offset], I64, 0)
                where = np.resize(indices, max(indices.size, len(shape))).reshape(-1, len(shape))
                values = decode(literal[offset + 1 :], tensor([len(where)], type_.element))
                result[tuple(where.T)] = values
            except (ValueError, IndexError, OverflowError) as error:
                raise ValuesUnknownError(f"a sparse constant does not fit {type_}") from error
            break
    return result


def _decode_hex(span: HexSpan, element: Type, size: int) -> Array:
    dtype, data = dtype_of(element), bytearray()
    for digits in HexSpan(span.text, span.start + len('"0x'), span.end - len('"')).pieces():
        data += bytes.fromhex(digits)
    if dtype.kind == "b" and len(data) != size:
        bits = np.unpackbits(np.frombuffer(data, np.uint8), bitorder="little")
        return bits[: size if bits.size >= size else 1].astype(bool)
    if isinstance(element, ScalarType) and 1 < (element.bits or 8) < 8:
        # MLIR may leave the sign in the unused bits, and equal values need equal bytes.
        data = bytearray(np.frombuffer(data, np.uint8) & (2 ** (element.bits or 8) - 1))
    return np.frombuffer(data, dtype)


def _decode_flat(literal: str | HexSpan, element: Type, size: int) -> Array:
    if isinstance(literal, HexSpan):
        return _decode_hex(literal, element, size)
    dtype, literal = dtype_of(element), literal.strip()
    if dtype != np.dtype(object) and literal.startswith('"0x'):
        return _decode_hex(HexSpan(literal, 0, len(literal)), element, size)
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


def encoded(values: Array, element: Type) -> Iterator[str]:
    """The literal for `values`, in pieces: one element for a splat, hex when large, else nested
    lists."""
    values = compact(values)
    whole_bytes = not isinstance(element, ScalarType) or (element.bits or 0) >= 8
    if values.size > _HEX_FROM and whole_bytes and values.dtype != object:
        yield '"0x'
        # The first piece is short, as it is often the only one that is looked at.
        for start, end in pairwise([0, *range(_HEX_FROM, values.size, PIECE), values.size]):
            yield values.flat[start:end].tobytes().hex().upper()
        yield '"'
    elif values.size:
        texts = [_element_text(item, element) for item in values.reshape(-1).tolist()]
        for length in reversed(values.shape):
            texts = [f"[{', '.join(texts[i : i + length])}]" for i in range(0, len(texts), length)]
        yield texts[0]


def _element_text(item: complex | str, element: Type) -> str:
    if isinstance(item, str):
        return quote(item)
    if isinstance(element, ComplexType):
        parts = (float_literal(part, element.part) for part in (item.real, item.imag))
        return f"({','.join(parts)})"
    return float_literal(item.real, element) if element.is_float else str(item).lower()
