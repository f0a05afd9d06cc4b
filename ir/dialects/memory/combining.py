"""The kinds of reduction that atomic updates, `affine.parallel`, vector ops and bodies name."""

from __future__ import annotations

import numpy as np

from irstep.ir.dialects.definition import InvalidOpError
from irstep.ir.elements import Array, DType, integer_limits, is_integer

UFUNCS: dict[str, np.ufunc] = {
    **dict.fromkeys(("add", "addf", "addi"), np.add),
    **dict.fromkeys(("mul", "mulf", "muli"), np.multiply),
    **dict.fromkeys(("maximumf", "maxsi", "maxui"), np.maximum),
    **dict.fromkeys(("minimumf", "minsi", "minui"), np.minimum),
    **dict.fromkeys(("and", "andi"), np.bitwise_and),
    **dict.fromkeys(("or", "ori"), np.bitwise_or),
    **dict.fromkeys(("xor", "xori"), np.bitwise_xor),
    "maxnumf": np.fmax,
    "minnumf": np.fmin,
}
"""By the name of the arith op, or of the `#vector.kind`."""
_ON_BITS = {
    "add": "xor",
    "addi": "xor",
    "maxsi": "and",
    "minsi": "or",
    "maxui": "or",
    "minui": "and",
}
"""An i1 wraps, and its true is -1."""
ATOMIC_KINDS = (
    *("addf", "addi", "andi", "assign", "maximumf", "maxnumf", "maxsi", "maxui"),
    *("minimumf", "minnumf", "minsi", "minui", "mulf", "muli", "ori", "xori"),
)


def _reading(kind: str, dtype: DType) -> tuple[np.ufunc, DType]:
    if kind not in UFUNCS:
        raise InvalidOpError(f"{kind} is no kind of reduction")
    if dtype.kind == "b":
        return UFUNCS[_ON_BITS.get(kind, kind)], dtype
    return UFUNCS[kind], np.dtype(f"u{dtype.itemsize}") if kind.endswith("ui") else dtype


def combined(kind: str, total: Array, term: Array) -> Array:
    if kind == "assign":
        return term
    ufunc, dtype = _reading(kind, total.dtype)
    return np.asarray(ufunc(total.astype(dtype), term.astype(dtype))).astype(total.dtype)


def running(kind: str, terms: Array, axis: int = 0) -> Array:
    """Each prefix along `axis`, combined in order and rounded at each step, as a loop would."""
    ufunc, dtype = _reading(kind, terms.dtype)
    return ufunc.accumulate(terms.astype(dtype, copy=False), axis, dtype).astype(
        terms.dtype, copy=False
    )


def folded(kind: str, first: Array, terms: Array, axes: list[int]) -> Array:
    """`first`, combined with all of `terms` along `axes`, in order."""
    rows = np.moveaxis(terms, axes, range(len(axes)))
    rows = rows.reshape(int(np.prod(rows.shape[: len(axes)])), *first.shape)
    return np.asarray(running(kind, np.concatenate([first[None], rows]))[-1])


def identity(kind: str, dtype: DType) -> Array:
    """What leaves the other operand as it is."""
    ufunc, read = _reading(kind, dtype)
    if ufunc.identity is not None:
        return np.array(ufunc.identity).astype(dtype)
    is_maximum = ufunc in (np.maximum, np.fmax)
    if not is_integer(dtype):
        return np.array(-np.inf if is_maximum else np.inf).astype(dtype)
    limits = integer_limits(read)
    return np.array(limits.min if is_maximum else limits.max, read).astype(dtype)
