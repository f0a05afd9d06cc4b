"""Reductions, scans and searches along an axis."""

from __future__ import annotations

from collections.abc import Sequence

from irstep.ir import Op, Value
from irstep.ir.dialects.access import bool_attr
from irstep.ir.dialects.hlo.fields import other_axes
from irstep.ir.dialects.shapes import normalize_axis
from irstep.rewrites.hlo.emit import (
    compare,
    convert,
    dims,
    divide,
    extreme,
    for_sums,
    i64s,
    iota,
    neutral,
    pad,
    product,
    reduce,
    reduce_window,
    region,
    reshape,
    reverse,
    scalar,
    size_of,
    static,
    with_regions,
)
from irstep.rewrites.rules.ops import mhlo
from irstep.rewrites.rules.rule import Failure, Match, condition

from .declare import holds_reals, ints, is_constant, is_static, lowers

FOLDS = {
    "Sum": "add",
    "Prod": "multiply",
    "Max": "maximum",
    "Min": "minimum",
    "All": "and",
    "Any": "or",
}


def _axes(x: Value, axes: Value) -> list[int]:
    return sorted({normalize_axis(axis, len(dims(x))) for axis in ints(axes)})


def _finished(op: Op, x: Value, reduced: Value, axes: Sequence[int]) -> Value:
    """`reduced` in `x`'s element type, with a 1 for each of `axes` under `keep_dims`."""
    reduced, rank = convert(reduced, x.type.element), len(dims(x))
    if not bool_attr(op, "keep_dims", False) or not axes:
        return reduced
    kept = other_axes(rank, axes)
    return reshape(reduced, [size_of(x, axis) if axis in kept else 1 for axis in range(rank)])


for tf_name, hlo_name in FOLDS.items():

    @lowers(
        tf_name,
        where=[is_constant("axes"), *([holds_reals] if tf_name in ("Max", "Min") else [])],
        formula=f"{tf_name}(x, axes) → reduce by {hlo_name}",
    )
    def fold(op: Op, x: Value, axes: Value, *, name: str = hlo_name) -> Value:
        along, terms = _axes(x, axes), for_sums(x) if name in ("add", "multiply") else x
        return _finished(op, x, reduce(name, terms, along), along)


@lowers("Mean", where=[is_constant("axes")])
def mean(op: Op, x: Value, axes: Value) -> Value:
    """Mean(x, axes) → reduce by add, divided by the count"""
    along = _axes(x, axes)
    sums, count = reduce("add", for_sums(x), along), product([size_of(x, axis) for axis in along])
    divisor = count if isinstance(count, int) else convert(count, sums.type.element)
    return _finished(op, x, divide(sums, divisor), along)


for tf_name, direction in (("ArgMax", "GE"), ("ArgMin", "LE")):

    @lowers(
        tf_name,
        where=[holds_reals, is_static("x"), is_constant("axis")],
        formula=f"{tf_name}(x, axis) → reduce (x, iota); a tie goes to the lower index",
    )
    def search(op: Op, x: Value, axis: Value, *, direction: str = direction) -> Value:
        def better(left: Value, at_left: Value, right: Value, at_right: Value) -> list[Value]:
            wins = compare(direction, left, right)
            at_best, at_tie = mhlo.select(wins, at_left, at_right), mhlo.minimum(at_left, at_right)
            at = mhlo.select(compare("EQ", left, right), at_tie, at_best)
            return [mhlo.select(wins, left, right), at]

        (along,), element, index = _axes(x, axis), x.type.element, op.result.type.element
        worst = scalar(extreme(element, -1 if direction == "GE" else 1), element)
        operands = [x, iota(static(x.type), index, along), worst, scalar(0, index)]
        body = region([element, index], better)
        return with_regions("reduce", operands, body, dimensions=i64s([along])).results[1]


for tf_name, hlo_name in (("Cumsum", "add"), ("Cumprod", "multiply")):

    @lowers(
        tf_name,
        where=[is_static("x"), is_constant("axis")],
        formula=f"{tf_name}(x, axis) → reduce_window by {hlo_name} over each prefix",
    )
    def scan(op: Op, x: Value, axis: Value, *, name: str = hlo_name) -> Value:
        (along,), shape = _axes(x, axis), static(x.type)
        if not shape[along]:
            return x
        flipped = [along] if bool_attr(op, "reverse", False) else []
        taps = [size if n == along else 1 for n, size in enumerate(shape)]
        y = reduce_window(name, for_sums(reverse(x, flipped)), taps, [(n - 1, 0) for n in taps])
        if bool_attr(op, "exclusive", False):
            shift = [step if n == along else 0 for n in range(len(shape)) for step in (1, -1)]
            y = pad(y, shift, neutral(name, y.type.element))
        return reverse(convert(y, x.type.element), flipped)


@condition("the indices are i32")
def gives_i32_indices(m: Match) -> bool | Failure:
    element = m.root.results[1].type.element
    return str(element) == "i32" or Failure(f"the indices are {element}")


@lowers("TopKV2", where=[holds_reals, is_static("x"), is_constant("k"), gives_i32_indices])
def top_k(op: Op, x: Value, k: Value) -> Sequence[Value]:
    """TopKV2(x, k) → topk(x)"""
    return mhlo.topk.op(x, k=ints(k)[0], largest=True).results
