"""C++'s integers and LLVM's `APInt`, with their widths and signs. A plain int is an `int64_t`."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from typing import NamedTuple

from irstep.rewrites.rules.rule import UnknownError


def undefined(what: str) -> UnknownError:
    """Where the C++ would crash or read garbage, there is no answer to give."""
    return UnknownError(f"{what}, which C++ leaves undefined")


class Width(NamedTuple):
    bits: int
    signed: bool

    def wrapped(self, number: int) -> int:
        low = -(1 << self.bits - 1) if self.signed else 0
        return (int(number) - low) % (1 << self.bits) + low

    def of(self, number: int) -> Sized:
        """`number` converted to this type."""
        made = Sized(self.wrapped(number))
        made.width = self
        return made


INT, UNSIGNED, INT64, SIZE = Width(32, True), Width(32, False), Width(64, True), Width(64, False)
_NAMED = {
    **{f"{u}int{bits}_t": Width(bits, not u) for u in ("", "u") for bits in (8, 16, 32, 64)},
    **dict.fromkeys(("int", "signed"), INT),
    **dict.fromkeys(("unsigned", "unsignedint"), UNSIGNED),
    **dict.fromkeys(("long", "longlong", "ptrdiff_t", "ssize_t"), INT64),
    **dict.fromkeys(("size_t", "unsignedlong", "unsignedlonglong"), SIZE),
    "short": Width(16, True),
}


class Sized(int):
    width: Width


class APInt(int):
    """Its value is the one that the IR prints. Only its bits count in C++."""

    bits: int


def ap_int(number: int, bits: int) -> APInt:
    made = APInt(number)
    made.bits = bits
    return made


def width_named(text: str) -> Width | None:
    return _NAMED.get(re.sub(r"const|&|\s|(::)?std::", "", text))


def width_of(number: int) -> Width:
    return number.width if isinstance(number, Sized) else INT if isinstance(number, bool) else INT64


def literal(token: str) -> Sized:
    """It has the first type that holds it. Only a hex or octal one turns unsigned by itself."""
    digits = token.rstrip("uUlL")
    suffix = token[len(digits) :].lower()
    base = 16 if digits.startswith("0x") else 8 if digits.startswith("0") else 10
    number = int(digits, base)
    for width in (INT64, SIZE) if "l" in suffix else (INT, UNSIGNED, INT64, SIZE):
        allowed = "u" not in suffix if width.signed else "u" in suffix or base != 10
        if allowed and width.wrapped(number) == number:
            return width.of(number)
    return SIZE.of(number)


def common(*numbers: int) -> Width:
    """The type in which C++ computes with `numbers`: the usual arithmetic conversions."""
    widths = (width if width.bits >= 32 else INT for width in map(width_of, numbers))
    return max(widths, key=lambda width: (width.bits, not width.signed))


def computed(function: Callable[..., object], *numbers: int) -> int:
    if isinstance(first := numbers[0], APInt) or isinstance(numbers[-1], APInt):
        bits = _bits(first if isinstance(first, APInt) else numbers[-1])
        return ap_int(Width(bits, True).wrapped(_whole(function(*numbers))), bits)
    width = common(*numbers)
    exact = _whole(function(*map(width.wrapped, numbers)))
    if width.signed and width.wrapped(exact) != exact:
        raise undefined(f"{exact} overflows a signed integer of {width.bits} bits")
    return width.of(exact)


def _whole(number: object) -> int:
    assert isinstance(number, int)
    return number


def compared(function: Callable[..., object], a: int, b: int) -> bool:
    """An `APInt` is zero-extended to be compared with a number."""
    if not isinstance(a, APInt) and not isinstance(b, APInt):
        width = common(a, b)
        return bool(function(width.wrapped(a), width.wrapped(b)))
    if function not in (operator.eq, operator.ne):
        raise UnknownError("an APInt has no < or >: use slt, ult and their kin")
    return bool(function(*_extended(a, b, signed=False)))


def _bits(number: object) -> int:
    if isinstance(number, bool):
        return 1
    if not isinstance(number, APInt):
        raise UnknownError(f"{number} is used as an APInt, and its width is not known")
    return number.bits


def extended(number: int, signed: bool) -> int:
    return Width(_bits(number), signed).wrapped(number)


def _extended(a: int, b: int, signed: bool) -> tuple[int, int]:
    if isinstance(a, APInt) and isinstance(b, APInt) and a.bits != b.bits:
        raise undefined(f"APInts of {a.bits} and {b.bits} bits are compared")
    first, second = (
        extended(n, signed) if isinstance(n, APInt | bool) else Width(64, signed).wrapped(n)
        for n in (a, b)
    )
    return first, second


def _comparison(name: str, signed: bool) -> Callable[[int, int], bool]:
    return lambda a, b: bool(getattr(operator, name)(*_extended(a, b, signed)))


APINT_METHODS: dict[str, Callable[..., object]] = {
    **{name: _comparison(name, False) for name in ("eq", "ne")},
    **{s + n: _comparison(n, s == "s") for s in "su" for n in ("lt", "le", "gt", "ge")},
    "getSExtValue": lambda x: extended(x, True),
    "getZExtValue": lambda x: SIZE.of(extended(x, False)),
    "getBitWidth": lambda x: UNSIGNED.of(_bits(x)),
    "isAllOnes": lambda x: extended(x, True) == -1,
    "isNonNegative": lambda x: extended(x, True) >= 0,
    "isStrictlyPositive": lambda x: extended(x, True) > 0,
    "isPowerOf2": lambda x: extended(x, False).bit_count() == 1,
    "isMinSignedValue": lambda x: extended(x, False) == 1 << _bits(x) - 1,
    "isMaxSignedValue": lambda x: extended(x, False) == (1 << _bits(x) - 1) - 1,
}
