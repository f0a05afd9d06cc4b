"""How many elements and bytes a value of some type holds, as far as the type tells."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

from irstep.ir.elements import dtype_of
from irstep.ir.errors import ValuesUnknownError
from irstep.ir.types import (
    NONE,
    STRING,
    FunctionType,
    TensorType,
    TextType,
    TupleType,
    Type,
    as_tensor,
)

_WEIGHTLESS = re.compile(r"!(?:tf_type\.(?:resource|control)|\w+\.(?:token|control|witness))\b")


class Size(NamedTuple):
    """A number of elements or of bytes. A dimension that is not known counts as 1."""

    amount: int
    assumed: bool


def together(parts: Iterable[Size]) -> Size:
    sizes = list(parts)
    return Size(sum([size[0] for size in sizes]), any(size[1] for size in sizes))


def elements(type_: Type) -> Size:
    type_ = as_tensor(type_)
    count = math.prod([1 if dim is None else dim for dim in type_.shape or ()])
    return Size(count, type_.size is None or isinstance(type_, TextType))


def footprint(type_: Type) -> Size:
    """The bytes of a value. Only handles, tokens and the like are known to take none."""
    if isinstance(type_, TupleType):
        return together(map(footprint, type_.members))
    type_ = as_tensor(type_)
    try:
        width = dtype_of(type_).itemsize
    except ValuesUnknownError:
        is_nothing = type_ == NONE or isinstance(type_, FunctionType)
        return Size(0, not (is_nothing or _WEIGHTLESS.match(str(type_.element))))
    count, assumed = elements(type_)
    is_encoded = isinstance(type_, TensorType) and type_.encoding is not None
    return Size(width * count, assumed or is_encoded or type_.element == STRING)
