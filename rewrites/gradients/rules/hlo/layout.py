"""Gradients of the ops that move, repeat, cut and pad elements."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

from irstep.ir import Op, Value
from irstep.ir.dialects.access import int_attr, ints_attr
from irstep.ir.dialects.hlo.fields import other_axes
from irstep.ir.dialects.hlo.sharding import SHARDINGS
from irstep.ir.dialects.hlo.slicing import padded_size
from irstep.ir.traits import hlo
from irstep.rewrites.gradients.building.forward import set_like
from irstep.rewrites.gradients.gradient import Gradients, gradient
from irstep.rewrites.hlo import emit
from irstep.rewrites.rules.ops import mhlo

from .declare import constant_from, hlo_gradient, inverse, settings_of, shape


def edges(low: Sequence[int], high: Sequence[int]) -> list[int]:
    return [edge for pair in zip(low, high, strict=True) for edge in pair]


def sum_all(x: Value) -> Value:
    return emit.total(x, range(len(shape(x)))) if shape(x) else x


def _summed_back(dy: Value, x: Value, axes: Sequence[int]) -> Value:
    """The gradient of an `x` that was laid along `axes` of dy's shape."""
    kept = [axis for axis, size in zip(axes, shape(x), strict=True) if size == shape(dy)[axis]]
    if summed := other_axes(len(shape(dy)), kept):
        dy = emit.total(dy, summed)
    return emit.reshape(emit.transpose(dy, inverse(inverse(kept))), shape(x))


@hlo_gradient("broadcast_in_dim", "dynamic_broadcast_in_dim", wrt=[0])
def broadcast_in_dim(op: Op, dy: Value) -> Gradients:
    """dx = Σ dy over the axes that are new or stretched"""
    return [_summed_back(dy, op.operands[0], ints_attr(op, "broadcast_dimensions"))]


@hlo_gradient("broadcast")
def broadcast(op: Op, dy: Value) -> Gradients:
    """dx = Σ dy over the new axes"""
    return [emit.total(dy, range(len(ints_attr(op, "broadcast_sizes"))))]


@hlo_gradient("reshape", "dynamic_reshape", wrt=[0])
def reshape(op: Op, dy: Value) -> Gradients:
    """dx = dy, in the shape of x"""
    return [emit.reshape(dy, shape(op.operands[0]))]


@hlo_gradient("transpose")
def transpose(op: Op, dy: Value) -> Gradients:
    """dx = dy, transposed back"""
    return [emit.transpose(dy, inverse(ints_attr(op, "permutation")))]


@hlo_gradient("reverse")
def reverse(op: Op, dy: Value) -> Gradients:
    """dx = dy, reversed"""
    return [emit.reverse(dy, ints_attr(op, "dimensions"))]


@hlo_gradient("concatenate")
def concatenate(op: Op, dy: Value) -> Gradients:
    """dxᵢ = the slice of dy where xᵢ lies"""
    axis = int_attr(op, "dimension")
    ends = accumulate((shape(x)[axis] for x in op.operands), initial=0)
    return [emit.cut(dy, axis, start, limit) for start, limit in pairwise(ends)]


def unsliced(dy: Value, whole: Sequence[int], starts: Sequence[int], steps: Sequence[int]) -> Value:
    """dy where a strided slice of the shape `whole` lies, and zeros elsewhere."""
    rows = zip(whole, starts, shape(dy), steps, strict=True)
    high = [size - start - (count - 1) * step - 1 for size, start, count, step in rows]
    return emit.pad(dy, edges(starts, high), 0, [step - 1 for step in steps])


@hlo_gradient("slice", "real_dynamic_slice", wrt=[0], unless=constant_from(1))
def static_slice(op: Op, dy: Value) -> Gradients:
    """dx = dy, padded with zeros"""
    starts, _, steps = settings_of(op, 1, "start_indices", "limit_indices", "strides")
    return [unsliced(dy, shape(op.operands[0]), starts, steps)]


def unpadded(
    dy: Value, x: Value, low: Sequence[int], high: Sequence[int], between: Sequence[int]
) -> list[Value]:
    """The gradients of a padded `x` and of its fill."""
    inner = emit.pad(dy, [-edge for edge in edges(low, high)])
    limits = [padded_size(n, 0, 0, gap) or 0 for n, gap in zip(shape(x), between, strict=True)]
    dx = emit.box(inner, [0] * len(low), limits, [gap + 1 for gap in between])
    is_fill = emit.pad(emit.full(0, x), edges(low, high), 1, between)
    return [dx, sum_all(emit.select(emit.compare("EQ", is_fill, 1), dy, 0))]


@hlo_gradient("pad", "dynamic_pad", wrt=[0, 1], unless=constant_from(2))
def pad(op: Op, dy: Value) -> Gradients:
    """dx = dy without the padding, dfill = Σ dy over the padding"""
    names = ("edge_padding_low", "edge_padding_high", "interior_padding")
    return unpadded(dy, op.operands[0], *settings_of(op, 2, *names))


@hlo_gradient("dynamic_slice", wrt=[0])
def dynamic_slice(op: Op, dy: Value) -> Gradients:
    """dx = zeros, with dy at the start indices"""
    x, *starts = op.operands
    return [mhlo.dynamic_update_slice(emit.full(0, x), dy, *starts)]


@hlo_gradient("dynamic_update_slice", wrt=[0, 1])
def dynamic_update_slice(op: Op, dy: Value) -> Gradients:
    """dx = dy, zeroed at the start indices, dupdate = dy there"""
    _, update, *starts = op.operands
    return [
        mhlo.dynamic_update_slice(dy, emit.full(0, update), *starts),
        mhlo.dynamic_slice(dy, *starts, slice_sizes=emit.i64s(shape(update))),
    ]


def _is_foreign(op: Op) -> str | None:
    target = op.attr("call_target_name", "Sharding")
    return None if target == "Sharding" else f"the code of @{target} is not in the module"


@gradient(*hlo("optimization_barrier", "custom_call"), "mhlo.copy", *SHARDINGS, unless=_is_foreign)
def identity(op: Op, *dys: Value) -> Gradients:
    """dxᵢ = dyᵢ"""
    return dys


@gradient(*hlo("reduce_precision"), straight_through=True)
def reduce_precision(op: Op, dy: Value) -> Gradients:
    """dx = dy, rounded as x was"""
    return [set_like(op, ("exponent_bits", "mantissa_bits"), op.name, dy).result]


@gradient(*hlo("get_dimension_size"), "chlo.constant_like", "shape.shape_of", wrt=())
def no_gradient(op: Op, dy: Value) -> Gradients:
    """only the shape of x is read"""
    return []


@hlo_gradient("clamp")
def clamp(op: Op, dy: Value) -> Gradients:
    """dhigh = dy where max(x, low) ≥ high, else dlow = dy where x ≤ low, else dx = dy"""
    low, x, high = op.operands
    above, below = (
        emit.compare("GE", emit.binary("maximum", x, low), high),
        emit.compare("LE", x, low),
    )
    rest = emit.select(above, 0, dy)
    return [emit.select(below, rest, 0), emit.select(below, 0, rest), emit.select(above, dy, 0)]
