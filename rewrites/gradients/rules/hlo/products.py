"""Gradients of dot, dot_general, einsum and convolution."""

from collections.abc import Hashable, Sequence

from irstep.ir import I32, Op, Value, tensor
from irstep.ir.build import AttributeLike, build
from irstep.ir.dialects.access import constant_ints, int_attr, ints_attr, str_attr
from irstep.ir.dialects.hlo.fields import convolution_layout, other_axes
from irstep.ir.dialects.hlo.products import DOT_FIELDS, dot_axes
from irstep.ir.dialects.hlo.window import read_window
from irstep.ir.terms.attributes import Axes, ConvolutionLabels, DimensionNumbers
from irstep.rewrites.gradients.gradient import Gradients
from irstep.rewrites.hlo import emit

from .declare import conj, constant_from, hlo_gradient, inverse, shape

Labels = Sequence[Hashable]
"""A name for each axis. Axes of one name run together."""


def _precision(op: Op) -> dict[str, AttributeLike]:
    return {key: value for key, value in op.attributes.items() if key == "precision_config"}


def contract(op: Op, a: Value, of_a: Labels, b: Value, of_b: Labels, wanted: Labels) -> Value:
    """The product with the axes `wanted`, summed over the others, as precise as `op` is."""
    shared = [label for label in of_a if label in of_b]
    batch, inner = [n for n in shared if n in wanted], [n for n in shared if n not in wanted]
    axes = [[side.index(n) for n in names] for names in (batch, inner) for side in (of_a, of_b)]
    numbers = DimensionNumbers("mhlo", "dot", dict(zip(DOT_FIELDS, axes, strict=True)))
    made = build("mhlo.dot_general", [a, b], {"dot_dimension_numbers": numbers, **_precision(op)})
    given = [*batch, *(label for label in (*of_a, *of_b) if label not in shared)]
    return emit.transpose(made.result, map(given.index, wanted))


def _factors(op: Op, dy: Value) -> list[Value]:
    return [conj(emit.convert(x, dy.type.element)) for x in op.operands[:2]]


def _like_operands(op: Op, *dxs: Value) -> Gradients:
    return [emit.convert(dx, x.type.element) for dx, x in zip(dxs, op.operands, strict=False)]


@hlo_gradient("dot", "dot_general")
def dot(op: Op, dy: Value) -> Gradients:
    """da = dy · bᵀ, db = aᵀ · dy"""
    a, b = map(shape, op.operands)
    batch_a, batch_b, inner_a, inner_b, rows, columns = dot_axes(op, a, b)
    partners = dict(zip(batch_b + inner_b, batch_a + inner_a, strict=True))
    of_b = [partners.get(axis, len(a) + axis) for axis in range(len(b))]
    of_y = [*batch_a, *rows, *(of_b[axis] for axis in columns)]
    of_a, (x, w) = range(len(a)), _factors(op, dy)
    da, db = contract(op, dy, of_y, w, of_b, of_a), contract(op, x, of_a, dy, of_y, of_b)
    return _like_operands(op, da, db)


def _equation(op: Op) -> list[str]:
    return str_attr(op, "einsum_config").replace(" ", "").replace("->", ",").split(",")


def _has_no_letters(op: Op) -> str | None:
    ranks = [value.type.rank for value in (*op.operands, op.result)]
    fits = [len(side) for side in _equation(op)] == ranks and "." not in "".join(_equation(op))
    return None if fits else "its equation does not give each axis a letter"


def _labels(op: Op) -> list[list[Hashable]]:
    """For each operand and the result. An axis of size 1 that is stretched runs with no other."""
    sides = zip(_equation(op), (*op.operands, op.result), strict=True)
    return [list(zip(side, shape(value), strict=True)) for side, value in sides]


def _on_diagonals(x: Value, labels: Labels) -> Value:
    """`x` where the axes of each label have one index, and zeros elsewhere."""
    for axis, label in enumerate(labels):
        if (first := labels.index(label)) != axis:
            indices = (emit.iota(shape(x), I32, each) for each in (first, axis))
            x = emit.select(emit.compare("EQ", *indices), x, 0)
    return x


def _laid(dx: Value, of_dx: Labels, x: Value, of_x: Labels) -> Value:
    return _on_diagonals(emit.spread(dx, map(of_x.index, of_dx), x), of_x)


@hlo_gradient("einsum", unless=_has_no_letters)
def einsum(op: Op, dy: Value) -> Gradients:
    """da = einsum(dy, b), db = einsum(a, dy)"""
    (a, b), (of_a, of_b, of_y) = _factors(op, dy), _labels(op)

    def dx(x: Value, of_x: Labels, other: Value, labels: Labels) -> Value:
        kept = [label for label in dict.fromkeys(labels) if label in (*of_x, *of_y)]
        other = _on_diagonals(other, labels)
        if summed := other_axes(len(labels), [*map(labels.index, kept)]):
            other = emit.total(other, summed)
        wanted = [label for label in dict.fromkeys(of_x) if label in (*kept, *of_y)]
        return _laid(contract(op, dy, of_y, other, kept, wanted), wanted, x, of_x)

    return _like_operands(op, dx(a, of_a, b, of_b), dx(b, of_b, a, of_a))


@hlo_gradient("unary_einsum", unless=_has_no_letters)
def unary_einsum(op: Op, dy: Value) -> Gradients:
    """dx = dy, laid along the axes that it came from"""
    of_x, of_y = _labels(op)
    return _like_operands(op, _laid(dy, of_y, op.operands[0], of_x))


def _regrouped(x: Value, source: int, target: int, groups: int) -> Value:
    """`x` with the groups along the axis `source` laid along `target` instead."""
    if groups == 1:
        return x
    sizes = list(shape(x))
    sizes[source] //= groups
    split = emit.reshape(x, [*sizes[:source], groups, *sizes[source:]])
    order = [axis for axis in range(len(sizes) + 1) if axis != source]
    order.insert(target, source)
    sizes[target] *= groups
    return emit.reshape(emit.transpose(split, order), sizes)


def _convolve(
    op: Op,
    operands: Sequence[Value],
    layout: Sequence[Axes],
    steps: Sequence[Axes],
    low: Sequence[int],
    sizes: Sequence[int],
    groups: tuple[int, int],
) -> Value:
    """A convolution to the shape `sizes`, which decides the high padding. `layout` is as in
    `ConvolutionLayout`, and `steps` holds the strides and both dilations."""
    spatial = [str(number) for number in range(len(low))]
    names = (["b", *spatial, "f"], [*spatial, "i", "o"], ["b", *spatial, "f"])
    labels = [tuple(n[i] for i in inverse(axes)) for n, axes in zip(names, layout, strict=True)]
    padding, cuts = [], [0, 0] * len(sizes)
    for i, (before, stride, spread, dilation) in enumerate(zip(low, *steps, strict=True)):
        length, taps = shape(operands[0])[layout[0][i + 1]], shape(operands[1])[layout[1][i]]
        needed = (sizes[layout[2][i + 1]] - 1) * stride + (taps - 1) * dilation
        around = [before, needed - (length - 1) * spread - before]
        # XLA's CPU kernels misread some negative paddings, so a pad op makes the cuts.
        for side, edge in enumerate(around):
            if edge < 0 and spread == 1 and length + min(around[0], 0) + min(around[1], 0) > 0:
                cuts[2 * layout[0][i + 1] + side] = edge
        padding.append([edge - cuts[2 * layout[0][i + 1] + n] for n, edge in enumerate(around)])
    attributes = _precision(op) | {"dimension_numbers": ConvolutionLabels("mhlo", *labels)}
    attributes |= zip(("feature_group_count", "batch_group_count"), groups, strict=True)
    if spatial:
        keys = ("window_strides", "lhs_dilation", "rhs_dilation", "padding")
        attributes |= zip(keys, (*map(emit.i64s, steps), emit.i64s(padding)), strict=True)
    type_ = tensor(sizes, operands[0].type.element)
    return build(
        "mhlo.convolution", [emit.pad(operands[0], cuts), operands[1]], attributes, [type_]
    ).result


@hlo_gradient("convolution", "dynamic_conv", wrt=[0, 1], unless=constant_from(2))
def convolution(op: Op, dy: Value) -> Gradients:
    """dx = conv(dy, w reversed), dw = conv(x, dy); strides and dilations trade places"""
    (x, w), layout = _factors(op, dy), convolution_layout(op)
    if not x.type.size or not w.type.size:
        return [None, None]
    *taps, takes, gives = layout.kernel
    batch, *spatial, feature = layout.input
    padding = constant_ints(op.operands[2]) if op.operands[2:] else None
    window = read_window(
        op, tuple(shape(w)[a] for a in taps), ("lhs_dilation", "rhs_dilation"), padding
    )
    features, batches = (int_attr(op, f"{kind}_group_count", 1) for kind in ("feature", "batch"))
    flags = ints_attr(op, "window_reversal", ())
    flipped = [axis for axis, flag in zip(taps, flags, strict=False) if flag]

    groups, sizes = features * batches, list(shape(x))
    sizes[batch], sizes[feature] = sizes[batch] // batches, sizes[feature] * batches
    kernel = emit.reverse(_regrouped(w, gives, takes, groups), sorted({*taps} - {*flipped}))
    rows = zip(taps, window.dilations, window.low, strict=True)
    dx = _convolve(
        op,
        (dy, kernel),
        (layout.output, (*taps, gives, takes), layout.input),
        (window.spread, window.strides, window.dilations),
        [(shape(w)[axis] - 1) * dilation - low for axis, dilation, low in rows],
        sizes,
        (groups, 1),
    )
    y_batch, *y_spatial, y_feature = layout.output
    dw = _convolve(
        op,
        (x, dy),
        ((feature, *spatial, batch), (*y_spatial, y_batch, y_feature), (takes, *taps, gives)),
        (window.dilations, window.spread, window.strides),
        window.low,
        shape(w),
        (batches, features),
    )
    return _like_operands(op, _regrouped(dx, feature, batch, batches), emit.reverse(dw, flipped))
