"""Ops that give, change or fill a shape."""

from __future__ import annotations

from collections.abc import Sequence

from irstep.ir import I32, Op, Value, constant, tensor
from irstep.ir.dense import ElementsAttr
from irstep.ir.dialects.access import int_attr, ints_attr
from irstep.ir.dialects.shapes import shape_text
from irstep.ir.types import Shape
from irstep.rewrites.hlo.emit import (
    add,
    binary,
    broadcast,
    broadcast_dynamically,
    broadcast_to,
    compare,
    concatenate,
    convert,
    dims,
    divide,
    extents_of,
    iota,
    multiply,
    product,
    reduce,
    reshape,
    reverse,
    scalar,
    select,
    sizes_of,
    static,
    transpose,
)
from irstep.rewrites.rules.ops import arith, mhlo
from irstep.rewrites.rules.rule import Failure, Match, condition

from .declare import (
    all_static,
    has_axes,
    holds_reals,
    ints,
    is_constant,
    is_static,
    lowers,
    result_type,
)
from .elementwise import conjugate


@condition("the value is written out")
def has_plain_value(m: Match) -> bool | Failure:
    value = m.root.attributes.get("value")
    return isinstance(value, ElementsAttr) or Failure(f"the value is {str(value)[:40]}")


@lowers("Const", where=[has_plain_value])
def const(op: Op) -> Value:
    """Const → constant"""
    value = op.attributes["value"]
    assert isinstance(value, ElementsAttr), "a constant holds a tensor"
    return mhlo.constant(value=value, type=value.type)


@lowers(
    *("Identity", "IdentityN", "Snapshot", "DeepCopy", "GuaranteeConst", "PlaceholderWithDefault"),
    *("StopGradient", "PreventGradient", "CheckNumerics", "CheckNumericsV2"),
)
def identity(op: Op, *values: Value) -> Sequence[Value]:
    """Identity(x) → x"""
    return values


@lowers("Shape", "ShapeN")
def shape(op: Op, *values: Value) -> list[Value]:
    """Shape(x) → a constant, or shape_of(x) if it is dynamic"""
    return [
        arith.index_cast(extents_of(x), type=tensor([len(dims(x))], result.type.element))
        if x.type.static_shape is None
        else constant(x.type.static_shape, result.type.element, "mhlo")
        for x, result in zip(values, op.results, strict=True)
    ]


@lowers("Size")
def size(op: Op, x: Value) -> Value:
    """Size(x) → the product of its dimensions"""
    count, element = product(sizes_of(x)), op.result.type.element
    return scalar(count, element) if isinstance(count, int) else convert(count, element)


@lowers("Rank")
def rank(op: Op, x: Value) -> Value:
    """Rank(x) → a constant"""
    return scalar(len(dims(x)), I32)


def _result_dims(op: Op) -> Shape:
    found = result_type(op).shape
    assert found is not None, "the result has to be ranked"
    return found


@condition("the result is ranked")
def gives_ranked(m: Match) -> bool | Failure:
    return result_type(m.root).shape is not None or Failure("the result's rank is not known")


@lowers("Reshape", where=[is_static("shape"), gives_ranked])
def reshape_(op: Op, x: Value, shape: Value) -> Value:
    """Reshape(x, shape) → reshape; or dynamic_reshape, with a −1 worked out"""
    type_ = result_type(op)
    if type_.static_shape is not None:
        return reshape(x, type_.static_shape)
    count = product(sizes_of(x))
    others = binary("maximum", mhlo.abs(reduce("multiply", shape, [0])), 1)
    rest = divide(count if isinstance(count, int) else convert(count, shape.type.element), others)
    return mhlo.dynamic_reshape(x, select(compare("LT", shape, 0), rest, shape), type=type_)


def _with_axis(x: Value, axis: int) -> Value:
    sizes = sizes_of(x)
    sizes.insert(axis % (len(sizes) + 1), 1)
    return reshape(x, sizes)


@condition("the axis is a constant, or the result is static")
def knows_new_axis(m: Match) -> bool | Failure:
    return result_type(m.root).static_shape is not None or is_constant("axis").test(m)


@lowers("ExpandDims", where=[knows_new_axis])
def expand_dims(op: Op, x: Value, axis: Value) -> Value:
    """ExpandDims(x, axis) → reshape"""
    known = result_type(op).static_shape
    return _with_axis(x, ints(axis)[0]) if known is None else reshape(x, known)


@condition("the axes to drop are known")
def knows_squeezed_axes(m: Match) -> bool | Failure:
    op, found = m.root, dims(m.root.operands[0])
    if ints_attr(op, "squeeze_dims", ()) or result_type(op).static_shape is not None:
        return True
    return Failure(f"x is {shape_text(found)}, and any ? may be 1")


@lowers("Squeeze", where=[knows_squeezed_axes])
def squeeze(op: Op, x: Value) -> Value:
    """Squeeze(x) → reshape"""
    known = result_type(op).static_shape
    if known is not None:
        return reshape(x, known)
    dropped = {axis % len(dims(x)) for axis in ints_attr(op, "squeeze_dims")}
    return reshape(x, [size for axis, size in enumerate(sizes_of(x)) if axis not in dropped])


@lowers("Transpose", "ConjugateTranspose", where=[is_constant("perm")])
def transpose_(op: Op, x: Value, perm: Value) -> Value:
    """Transpose(x, perm) → transpose"""
    x = x if op.name == "tf.Transpose" else conjugate(x)
    return transpose(x, [axis % len(dims(x)) for axis in ints(perm)])


@lowers("ReverseV2", where=[is_constant("axes")], name="legalize_reverse")
def reverse_(op: Op, x: Value, axes: Value) -> Value:
    """ReverseV2(x, axes) → reverse"""
    return reverse(x, [axis % len(dims(x)) for axis in ints(axes)])


@lowers("ConcatV2", where=[is_constant(-1)], name="legalize_concat")
def concat(op: Op, *operands: Value) -> Value:
    """ConcatV2(parts…, axis) → concatenate"""
    *parts, axis = operands
    return concatenate(parts, ints(axis)[0] % len(dims(parts[0])))


@lowers("Concat", where=[is_constant(0)], name="legalize_concat_v1")
def concat_v1(op: Op, axis: Value, *parts: Value) -> Value:
    """Concat(axis, parts…) → concatenate"""
    return concatenate(parts, ints(axis)[0] % len(dims(parts[0])))


@lowers("Pack")
def pack(op: Op, *parts: Value) -> Value:
    """Pack(parts…) → concatenate, along a new axis of each"""
    axis = int_attr(op, "axis", 0) % (len(dims(parts[0])) + 1)
    return concatenate([_with_axis(part, axis) for part in parts], axis)


def _broadcast_by(op: Op, x: Value, shape: Value) -> Value:
    known, result = result_type(op).static_shape, _result_dims(op)
    if known is not None:
        return broadcast_to(x, known)
    return broadcast_dynamically(x, shape, result, range(len(result) - len(dims(x)), len(result)))


@lowers("BroadcastTo", where=[is_static("shape"), gives_ranked])
def broadcast_to_(op: Op, x: Value, shape: Value) -> Value:
    """BroadcastTo(x, shape) → broadcast_in_dim"""
    return _broadcast_by(op, x, shape)


@lowers("Fill", where=[is_static("shape"), gives_ranked])
def fill(op: Op, shape: Value, value: Value) -> Value:
    """Fill(shape, value) → broadcast_in_dim(value)"""
    return _broadcast_by(op, reshape(value, ()), shape)


@lowers("Tile", where=[is_static("x"), is_constant("multiples")])
def tile(op: Op, x: Value, multiples: Value) -> Value:
    """Tile(x, multiples) → broadcast_in_dim with an axis for each repeat, then reshape"""
    sizes: list[int] = []
    axes = []
    for dim, count in zip(static(x.type), ints(multiples), strict=True):
        sizes += [dim * count] if 1 in (dim, count) else [count, dim]
        axes.append(len(sizes) - 1)
    return reshape(broadcast(x, sizes, axes), static(result_type(op)))


@lowers("Range", where=[holds_reals, all_static])
def range_(op: Op, start: Value, limit: Value, delta: Value) -> Value:
    """Range(start, limit, delta) → iota · delta + start"""
    return add(multiply(iota(static(result_type(op)), start.type.element, 0), delta), start)


@lowers("OneHot", where=[all_static])
def one_hot(op: Op, indices: Value, depth: Value, on: Value, off: Value) -> Value:
    """on where iota = indices, else off"""
    sizes = static(result_type(op))
    axis = int_attr(op, "axis", -1) % len(sizes)
    wide = indices if str(indices.type.element) == "i64" else convert(indices, I32)
    chosen = broadcast(wide, sizes, [n for n in range(len(sizes)) if n != axis])
    return select(compare("EQ", chosen, iota(sizes, wide.type.element, axis)), on, off)


@lowers("MatrixBandPart", where=[has_axes(2), is_static("x")])
def band_part(op: Op, x: Value, lower: Value, upper: Value) -> Value:
    """x where −lower ≤ column − row ≤ upper, else 0; a negative bound is no bound"""
    sizes = static(x.type)[-2:]
    row, column = (iota(sizes, lower.type.element, axis) for axis in (0, 1))
    below, above = (
        binary("or", compare("LT", bound, 0), compare("LE", mhlo.subtract(far, near), bound))
        for bound, far, near in ((lower, row, column), (upper, column, row))
    )
    return select(binary("and", below, above), x, 0)
