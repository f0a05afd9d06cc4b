"""Gradients of reduce, reduce_window and select_and_scatter."""

import math
from collections.abc import Sequence
from functools import reduce as fold

import numpy as np

from irstep.ir import I32, Op, Value
from irstep.ir.core import Region
from irstep.ir.dialects.access import ints_attr
from irstep.ir.dialects.hlo.fields import other_axes
from irstep.ir.dialects.hlo.window import HloWindow, read_window
from irstep.rewrites.gradients.building.forward import set_like
from irstep.rewrites.gradients.gradient import Gradients
from irstep.rewrites.gradients.placeholder import inputs_of
from irstep.rewrites.hlo import emit
from irstep.rewrites.rules.ops import mhlo

from .declare import combiner_of, combines_by, conj, hlo_gradient, inverse, shape
from .layout import edges, sum_all, unpadded, unsliced

_USUAL = combines_by("add", "maximum", "minimum", "multiply")
_CHOOSING = {"compare", "select", "and", "or", "not", "maximum", "minimum", "return"}


def product_of_others(x: Value) -> Value:
    """For each element, the product of the others along the first axis. Pairs are multiplied up a
    tree, with no division, so it is right where some are zero."""
    count, *rest = shape(x)
    if count <= 1:
        return emit.full(1, x)
    half = (count + 1) // 2
    even = emit.pad(x, [0, count % 2, *[0, 0] * len(rest)], 1)
    a, b = emit.cut(even, 0, 0, half), emit.cut(even, 0, half, 2 * half)
    above = product_of_others(emit.multiply(a, b))
    both = emit.concatenate([emit.multiply(above, b), emit.multiply(above, a)], 0)
    return emit.cut(both, 0, 0, count)


def is_equal(a: Value, b: Value) -> Value:
    """1 where they are equal and 0 elsewhere, in their own type."""
    return emit.convert(emit.compare("EQ", a, b), a.type.element)


def _unreduced(
    name: str | None, x: Value, init: Value, axes: Sequence[int], y: Value, dy: Value
) -> list[Value]:
    """The gradients of x and of the initial value."""
    kept = other_axes(len(shape(x)), axes)
    if name == "add":
        return [emit.spread(dy, kept, x), sum_all(dy)]
    if name == "multiply":
        x, init = conj(x), conj(init)
        order, count = [*axes, *kept], math.prod(shape(x)[axis] for axis in axes)
        moved = emit.transpose(x, order)
        others = product_of_others(emit.reshape(moved, [count, *shape(y)]))
        dx = emit.reshape(emit.multiply(others, emit.multiply(dy, init)), shape(moved))
        dinit = sum_all(emit.multiply(dy, emit.reduce("multiply", x, axes)))
        return [emit.transpose(dx, inverse(order)), dinit]
    wins, init_wins = is_equal(x, emit.spread(y, kept, x)), is_equal(y, init)
    share = emit.divide(dy, emit.add(emit.total(wins, axes), init_wins))
    dx = emit.multiply(wins, emit.spread(share, kept, x))
    return [dx, sum_all(emit.multiply(init_wins, share))]


def _only_chooses(op: Op) -> bool:
    """Whether the one result that can have a gradient is one of its elements, as in an argmax."""
    inputs = op.operands[: len(op.results)]
    floats = [x for x in inputs if not x.type.is_integer]
    names = {inner.name.partition(".")[2] for inner in op.body}
    is_closed = len(inputs_of(op)) == len(op.operands)
    return len(floats) == 1 and floats[0].type.is_float and is_closed and names <= _CHOOSING


@hlo_gradient("reduce", unless=lambda op: None if _only_chooses(op) else _USUAL(op))
def reduce(op: Op, *dys: Value) -> Gradients:
    """dx = dy for a sum; dy / winners for an extreme; dy · Π others for a product"""
    y = next(result for result in op.results if not result.type.is_integer)
    places = slice(y.index, None, len(dys))
    (x, init), axes = op.operands[places], ints_attr(op, "dimensions")
    dxs: list[Value | None] = [None] * len(op.operands)
    dxs[places] = _unreduced(combiner_of(op), x, init, axes, y, dys[y.index])
    return dxs


def _window(op: Op) -> HloWindow:
    rank = len(shape(op.operands[0]))
    return read_window(op, ints_attr(op, "window_dimensions", (1,) * rank))


def _sizes(window: HloWindow) -> list[int]:
    return [size or 0 for size in window.sizes]


def _taps(x: Value, window: HloWindow, y: Value) -> list[tuple[list[int], Value]]:
    """For each place in the window, where it starts in `x` and what it sees at each position."""
    found = []
    for offset in np.ndindex(*_sizes(window)):
        starts = [n * step for n, step in zip(offset, window.dilations, strict=True)]
        rows = zip(starts, shape(y), window.strides, strict=True)
        limits = [start + (count - 1) * step + 1 for start, count, step in rows]
        found.append((starts, emit.box(x, starts, limits, window.strides)))
    return found


def _window_sums(dy: Value, window: HloWindow, whole: Sequence[int], x: Value) -> Value:
    """For each element of `x`, Σ dy over the windows that hold it. `whole` is x's padded shape."""
    reach = [(n - 1) * step for n, step in zip(_sizes(window), window.dilations, strict=True)]
    low = [far - before for far, before in zip(reach, window.low, strict=True)]
    rows = zip(whole, window.high, shape(dy), window.strides, strict=True)
    high = [size - after - (count - 1) * step - 1 for size, after, count, step in rows]
    # Padding that is the window's own keeps a cumulative sum a form that XLA knows.
    around = edges([min(n, 0) for n in low], [min(n, 0) for n in high])
    spaced = emit.pad(dy, around, 0, [step - 1 for step in window.strides])
    return emit.with_regions(
        "reduce_window",
        [spaced, emit.neutral("add", x.type.element)],
        emit.combiner("add", x.type.element),
        window_dimensions=emit.i64s(_sizes(window)),
        window_strides=emit.i64s(window.spread),
        window_dilations=emit.i64s(window.dilations),
        padding=emit.i64s([(max(a, 0), max(b, 0)) for a, b in zip(low, high, strict=True)]),
    ).result


def _scattered(x: Value, source: Value, window: HloWindow, select: Region) -> Value:
    element = source.type.element
    return emit.with_regions(
        "select_and_scatter",
        [x, source, emit.neutral("add", element)],
        select,
        emit.combiner("add", element),
        window_dimensions=emit.i64s(_sizes(window)),
        window_strides=emit.i64s(window.strides),
    ).result


@hlo_gradient("reduce_window", unless=_USUAL)
def reduce_window(op: Op, dy: Value) -> Gradients:
    """dx = Σ over the windows that hold x of what the reduction gives it"""
    (x, init), window, name, y = op.operands, _window(op), combiner_of(op), op.result
    if not shape(x):
        return _unreduced(name, x, init, (), y, dy)
    between = [step - 1 for step in window.spread]
    padded = emit.pad(x, edges(window.low, window.high), init, between)
    if name == "add":
        fills = emit.pad(emit.full(0, x), edges(window.low, window.high), 1, between)
        zeros = (0,) * len(between)
        plain = HloWindow(
            window.sizes, window.strides, zeros, zeros, (1,) * len(zeros), window.dilations
        )
        by_fill = emit.multiply(fills, _window_sums(dy, plain, shape(padded), x))
        return [_window_sums(dy, window, shape(padded), x), emit.add(sum_all(dy), sum_all(by_fill))]
    if name != "multiply" and set(window.dilations) == {1}:
        direction, by_init = "GE" if name == "maximum" else "LE", emit.compare("EQ", y, init)
        select = emit.region([x.type.element], lambda a, b: emit.compare(direction, a, b))
        whole = _scattered(padded, emit.select(by_init, 0, dy), window, select)
        dinit = sum_all(emit.select(by_init, dy, 0))
    else:
        taps = _taps(padded, window, y)
        stack = emit.concatenate([emit.reshape(seen, [1, *shape(y)]) for _, seen in taps], 0)
        dstack, dinit = _unreduced(name, stack, init, [0], y, dy)
        rows = (emit.reshape(emit.cut(dstack, 0, n, n + 1), shape(y)) for n in range(len(taps)))
        parts = (
            unsliced(row, shape(padded), starts, window.strides)
            for row, (starts, _) in zip(rows, taps, strict=True)
        )
        whole = fold(emit.add, parts)
    dx, dfill = unpadded(whole, x, window.low, window.high, between)
    return [dx, emit.add(dinit, dfill)]


def _selects_no_extreme(op: Op) -> str | None:
    block = op.regions[0].blocks[0]
    test, end = block.first, block.last
    if test and end and end.operands == test.results and test.operands == tuple(block.arguments):
        return combines_by("add", region=1)(op)
    return "its selection is not one comparison"


@hlo_gradient("select_and_scatter", wrt=[1, 2], unless=_selects_no_extreme)
def select_and_scatter(op: Op, dy: Value) -> Gradients:
    """dsource = dy at the element that each window selects, dinit = Σ dy"""
    (x, source, _), window, test = op.operands, _window(op), op.body.first
    assert test is not None
    around = edges(window.low, window.high)
    layers = (x, dy, emit.splat(1, shape(x), I32))
    seen = [[tap for _, tap in _taps(emit.pad(v, around), window, source)] for v in layers]
    best, chosen, found = (taps[0] for taps in seen)
    for rival, its_dy, is_real in list(zip(*seen, strict=True))[1:]:
        holds = set_like(test, ["comparison_direction", "compare_type"], test.name, best, rival)
        beaten = mhlo.or_(mhlo.not_(holds.result), emit.compare("EQ", found, 0))
        wins = mhlo.and_(emit.compare("EQ", is_real, 1), beaten)
        best, chosen = emit.select(wins, rival, best), emit.select(wins, its_dy, chosen)
        found = mhlo.or_(found, is_real)
    return [None, chosen, sum_all(dy)]
