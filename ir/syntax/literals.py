"""Checks that a `dense<…>` literal is well formed and fits its type, without decoding it.

Of a long literal only the length is checked; a wrong digit in it shows when its values are used.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from irstep.ir.hex_span import HexSpan
from irstep.ir.terms.quantized import QuantizedType
from irstep.ir.types import ComplexType, ScalarType, TextType, Type, VectorType

_LONGEST_CHECKED = 1 << 16
_INTEGER = r"-?\s*(?:0x[0-9A-Fa-f]{1,300}|\d{1,300})(?![\w.])|true|false"
_REAL = r"-?\s*(?:0x[0-9A-Fa-f]+|\d+(?:\.\d*)?(?:[eE][-+]?\d+)?)(?![\w.])"
_STRING = r'"(?:[^"\\]|\\.)*"'
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*")
_HEX = re.compile(r'"0x[0-9A-Fa-f]*"')
_NOT_HEX = 'expected pairs of hex digits after "0x'
_STRAY = re.compile(r"[^\[\],\x00\s][^\[\],\x00]{0,30}")


def integer_fits(value: int, type_: Type) -> bool:
    """A signless integer may be written signed or unsigned."""
    if not isinstance(type_, ScalarType) or not type_.bits:
        return True
    if value < 0:
        return not type_.name.startswith("u") and (-value - 1).bit_length() < type_.bits
    return value.bit_length() <= type_.bits - type_.name.startswith("s")


def literal_fault(literal: str | HexSpan, type_: Type) -> str | None:
    """What is wrong with `dense<literal> : type_`, if anything."""
    if isinstance(type_, TextType | QuantizedType):
        return None
    if isinstance(type_, VectorType):
        type_ = VectorType(type_.dims, type_.of)
    shape, size = type_.static_shape, type_.size
    if type_.element is type_ or shape is None or size is None:
        return f"a constant needs a tensor type of static shape, not {type_}"
    element = type_.element
    if isinstance(literal, HexSpan):
        return _hex_fault(literal.end - literal.start, type_, size)
    is_long = len(literal) > _LONGEST_CHECKED
    if not is_long:
        literal = _COMMENT.sub(r"\1", literal) if "//" in literal else literal
    literal = literal.strip()
    if literal.startswith('"') and isinstance(element, ScalarType | ComplexType):
        well_formed = literal.startswith('"0x') if is_long else _HEX.fullmatch(literal)
        return _hex_fault(len(literal), type_, size) if well_formed else _NOT_HEX
    if not is_long:
        return _list_fault(literal, type_, shape, size)
    if '"' in literal or "/" in literal:
        return None
    count = (literal.count(",") + 1) // (2 if isinstance(element, ComplexType) else 1)
    return None if count == size else _miscounted(count, type_)


def _miscounted(count: int, type_: Type) -> str:
    return f"this constant has {count} elements, but {type_} has {type_.size}"


def _hex_fault(characters: int, type_: Type, size: int) -> str | None:
    length, odd = divmod(characters - len('"0x"'), 2)
    if odd:
        return _NOT_HEX
    element = type_.element
    part = element.part if isinstance(element, ComplexType) else element
    if not isinstance(part, ScalarType) or not part.bits or part.name == "tf32":
        return None
    width = -(-part.bits // 8) * (1 if part is element else 2)
    packed = -(-size // 8) if part.bits == 1 else None
    if length in (width, width * size, packed):
        return None
    return f"this constant has {length} bytes, but {type_} takes {width * size}"


def _item_pattern(element: Type) -> str:
    if isinstance(element, ComplexType):
        part = _item_pattern(element.part)
        return rf"\(\s*(?:{part})\s*,\s*(?:{part})\s*\)"
    if element.is_integer:
        return _INTEGER
    return _REAL if element.is_float else rf"{_STRING}|{_REAL}|true|false"


def _list_fault(literal: str, type_: Type, shape: Sequence[int], size: int) -> str | None:
    element = type_.element
    item = re.compile(rf"(?<![\w.])(?:{_item_pattern(element)})", re.ASCII)
    skeleton, count = item.subn("\x00", literal)
    if stray := _STRAY.search(skeleton):
        return f"'{stray.group().strip()}' is not a value of type {element}"
    skeleton = "".join(skeleton.split())
    if skeleton != "\x00" and count != size:
        return _miscounted(count, type_)
    if size and skeleton != "\x00" and skeleton != _skeleton(shape):
        return f"the brackets and commas of this constant do not give the shape of {type_}"
    for text in set(item.findall(literal)) if element.is_integer else ():
        digits = "".join(text.split())
        if digits[0] not in "tf" and not integer_fits(
            int(digits, 16 if "x" in text else 10), element
        ):
            return f"{digits} does not fit {element}"
    return None


def _skeleton(shape: Sequence[int]) -> str:
    text = "\x00"
    for length in reversed(shape):
        text = f"[{','.join([text] * length)}]"
    return text
