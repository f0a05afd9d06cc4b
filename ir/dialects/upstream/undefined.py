"""What an op's flags promise about its values. Where a promise is broken, its result is poison."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.math.bitwise import operand_width, signed, unsigned
from irstep.ir.dialects.math.casts import bit_width
from irstep.ir.elements import Array
from irstep.ir.terms.attributes import EnumAttr

_FAST = frozenset({"nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"})
PROMISES = frozenset({"nsw", "nuw", "exact", "nnan", "ninf"})
"""The other flags leave the result defined, but let it be rounded otherwise."""
_EXACTLY: dict[str, Callable[..., Array]] = {
    "arith.addi": operator.add,
    "arith.subi": operator.sub,
    "arith.muli": operator.mul,
    "arith.shli": operator.lshift,
    "arith.trunci": operator.pos,
}


def flags_of(op: Op) -> frozenset[str]:
    if op.dialect not in ("arith", "math"):
        return frozenset()
    given = map(op.attributes.get, ("overflowFlags", "fastmath"))
    words = {word for each in given if isinstance(each, EnumAttr) for word in each.case.split(",")}
    if "isExact" in op.attributes:
        words.add("exact")
    return frozenset(words - {"none", "fast"} | (_FAST if "fast" in words else set()))


def broken(op: Op, flag: str, operands: Sequence[Array], result: Array) -> Array:
    """Where `flag`, one of `PROMISES`, does not hold."""
    if flag in ("nnan", "ninf"):
        test = np.isnan if flag == "nnan" else np.isinf
        found = [test(v.astype(np.float64)) for v in (*operands, result)]
        return np.asarray(np.any(np.broadcast_arrays(*found), axis=0))
    read = unsigned if flag == "nuw" or op.name.endswith("ui") else signed
    # Python's integers do not wrap.
    numbers = [read(values, operand_width(op)).astype(object) for values in operands]
    if flag == "exact":
        x, y = numbers
        return np.asarray(x % (1 << y if "shr" in op.name else y) != 0, bool)
    if op.name not in _EXACTLY:
        return np.zeros(result.shape, bool)
    given = read(result, bit_width(result.dtype)).astype(object)
    return np.asarray(_EXACTLY[op.name](*numbers) != given, bool)
