"""LiteRT's helpers that compare and make shapes."""

from __future__ import annotations

import math

from irstep.ir.attributes import Attribute
from irstep.ir.build import build, constant, dense
from irstep.ir.core import Op, Value
from irstep.ir.dense import ElementsAttr
from irstep.ir.dialects.access import int_attr
from irstep.ir.dialects.definition import InvalidOpError
from irstep.ir.dialects.shapes import broadcast_shapes
from irstep.ir.types import I32, Dim, Shape, TensorType, Type, tensor
from irstep.rewrites.tablegen.cpp.classes import is_dense, is_splat
from irstep.rewrites.tablegen.cpp.objects import op_of, shape_of, static_shape_of, type_of

from .homes import TF_AND_TFL, TFL
from .matchers import constant_value
from .mlir import integers, vector

native = TFL.native


def _broadcast(a: object, b: object, element: Type | None = None) -> Type | None:
    first, second = type_of(a), type_of(b)
    if element is None and first.element != second.element:
        return None
    try:
        return tensor(broadcast_shapes(first.shape, second.shape), element or first.element)
    except InvalidOpError:
        return None


def _without_leading_ones(shape: Shape) -> Shape:
    return shape[next((i for i, dim in enumerate(shape) if dim != 1), len(shape)) :]


def _ends_with(shape: Shape, tail: Shape) -> bool:
    return len(tail) <= len(shape) and shape[len(shape) - len(tail) :] == tail


def _product(dims: Shape) -> Dim:
    return tensor(dims, I32).size


@TF_AND_TFL.native("IsBroadcastableElementsAttrAndType", "IsBroadcastableElementsAttrs")
def are_broadcastable(a: object, b: object) -> bool:
    return _broadcast(a, b) is not None


@native("OperandsBroadcastToOutputType")
def broadcast_to_output(a: Type, b: Type, output: Type) -> bool:
    return _broadcast(a, b, output.element) == output


@native("IsTailOfShape")
def is_tail(tail: Type, whole: Type) -> bool:
    return None not in (tail.shape, whole.shape) and _ends_with(shape_of(whole), shape_of(tail))


@native("IsReducedTailOfShape")
def is_reduced_tail(tail: Type, whole: Type) -> bool:
    if tail.shape is None or whole.shape is None:
        return False
    reduced = _without_leading_ones(tail.shape)
    return bool(reduced) and _ends_with(whole.shape, reduced)


@native("IsLastDimEqualToNumElements")
def last_dim_is_size(a: Type, b: Type) -> bool:
    return shape_of(a)[-1:] == (math.prod(static_shape_of(b)),)


@native("IsLastDimensionEqualOne")
def last_dim_is_one(value: Value) -> bool:
    return (type_of(value).static_shape or ())[-1:] == (1,)


@TF_AND_TFL.native("IsDimensionsDegenerateExceptLastOne")
def is_a_row(thing: object) -> bool:
    shape = type_of(thing).shape
    return shape is not None and all(dim == 1 for dim in shape[:-1])


@native("CanFuseConvOrDepthwiseConv")
def fits_channels(filter_: object, scale: Attribute, depthwise: bool) -> bool:
    if not is_dense(scale) or not is_a_row(scale):
        return False
    channels = (type_of(filter_).shape or ())[slice(-1, None) if depthwise else slice(1)]
    return shape_of(scale)[-1:] in ((), (1,), channels)


@native("OpHasSameStaticShapes")
def has_same_static_shapes(op: Op) -> bool:
    shapes = {operand.type.static_shape for operand in op_of(op).operands}
    return len(shapes) <= 1 and None not in shapes


@native("GetShapeAttr")
def shape_attribute(value: Value, squeeze: bool = False) -> Attribute:
    shape = _without_leading_ones(shape_of(value)) if squeeze else shape_of(value)
    return vector([-1 if dim is None else dim for dim in shape])


@native("GetExpandedShapeType")
def expanded_type(value: Value, count: int) -> Type:
    return tensor((1,) * count + shape_of(value), type_of(value).element)


@native("GetExpandedShapeAttr")
def expanded_shape(value: Value, count: int) -> Attribute:
    return vector(static_shape_of(expanded_type(value, count)))


@native("GetNumElementsOrOne")
def size_or_one(type_: Type) -> Attribute:
    return dense(1 if type_.size is None else type_.size, I32)


@native("Get1DShapeValue")
def flat_shape(value: Value) -> Value:
    attribute = vector([math.prod(static_shape_of(value))])
    return build("tfl.pseudo_const", (), {"value": attribute}).result


@native("GetEmbeddingLookupShape")
def lookup_type(indices: Value, table: Value) -> Type:
    rows, _ = static_shape_of(table)
    return tensor([math.prod(static_shape_of(indices)), rows], table.type.element)


@native("ReshapeValueDroppingLastDim")
def drop_last_dim(value: Value) -> Value:
    static = value.type.static_shape
    dims = [-1] * (len(shape_of(value)) - 1) if static is None else static[:-1]
    return build("tfl.reshape", [value, constant(vector(dims), dialect="tfl")]).result


@native("L2NormalizeReduceAxis")
def reduces_last_or_all(value: Value, axes: Attribute) -> bool:
    """Only the first axis is compared with the last, and all axes pass too."""
    given, rank = integers(axes), value.type.rank
    if not given or given[0] == -1:
        return bool(given)
    return rank is not None and (given[0] == rank - 1 or given == list(range(rank)))


@native("ShapeMatchesReduceWithKeepAxes")
def is_kept_shape(value: Value, axes: Attribute, shape: Attribute) -> bool:
    """A negative axis matches no dimension."""
    dims, reduced = value.type.shape, integers(axes)
    if dims is None:
        return False
    return integers(shape) == [1 if axis in reduced else dim for axis, dim in enumerate(dims)]


@native("AreInputDimensionsOneInAxes")
def are_unit_axes(value: Value, axes: Attribute) -> bool:
    dims = value.type.shape
    return dims is not None and all(
        -len(dims) <= axis < len(dims) and dims[axis] == 1 for axis in integers(axes)
    )


@native("CanOptimizeIdentitySliceOp")
def is_whole_slice(value: Value, begin: Attribute, size: Attribute) -> bool:
    dims, starts, sizes = value.type.shape, integers(begin), integers(size)
    if dims is None or not len(dims) == len(starts) == len(sizes):
        return False
    return not any(starts) and all(n in (-1, dim) for n, dim in zip(sizes, dims, strict=True))


@native("CanOptimizeIdentityGatherNdOrScatterNdOp")
def is_identity_gather(value: Value, indices: ElementsAttr, output: Type) -> bool:
    dims = value.type.shape
    if not dims or value.type != output or indices.type.shape != (dims[0], 1):
        return False
    return integers(indices) == list(range(dims[0] or 0))


@native("NonBroadcastingNonContractingDimsProductEqual")
def keeps_free_size(before: Value, after: Value, is_lhs: bool, first: int, last: int = 0) -> bool:
    free = -2 if is_lhs else -1
    dims = shape_of(before)
    return _product(dims[first : (last or len(dims) + free) + 1]) == shape_of(after)[free]


@native("ContractingDimsProductEqual")
def keeps_contracted_size(before: Value, after: Value, first: int) -> bool:
    return _product(shape_of(before)[first:]) == shape_of(after)[-1]


@native("IsBalancedPaddingArray")
def is_balanced(first: int, end: int, paddings: ElementsAttr) -> bool:
    """Whether only the axes from `first` to `end` are padded, and as SAME pads them."""
    amounts = integers(paddings)
    return not is_splat(paddings) and all(
        high - low in (0, 1) and (first <= axis < end or low == high == 0)
        for axis, (low, high) in enumerate(zip(amounts[::2], amounts[1::2], strict=True))
    )


@native("HasSameStridedShape")
def pads_as_same(op: Op, unpadded: tuple[int, ...]) -> bool:
    padded, kernel = (shape_of(operand) for operand in op.operands[:2])
    letters = "dhw" if op.name == "tfl.conv_3d" else "hw"
    window = kernel[:3] if op.name == "tfl.conv_3d" else kernel[1:3]
    if len(padded) != len(kernel) or len(padded) < len(letters) + 1:
        return False
    for axis, (letter, width) in enumerate(zip(letters, window, strict=True), 1):
        stride, dilation = (
            int_attr(op, f"stride_{letter}"),
            int_attr(op, f"dilation_{letter}_factor"),
        )
        steps = -(-unpadded[axis] // stride) - 1
        if width is None or padded[axis] != steps * stride + (width - 1) * dilation + 1:
            return False
    return True


def _permutation(value: Value) -> list[int] | None:
    return integers(value) if isinstance(constant_value(value), ElementsAttr) else None


@native("IsPermutationNCHW")
def is_to_channels_first(permutation: Value) -> bool:
    return _permutation(permutation) == [0, 3, 1, 2]


@native("IsTransposeNoop")
def is_no_permutation(permutation: Value) -> bool:
    order = _permutation(permutation)
    return order is not None and order == list(range(len(order)))


@native("AreLastTwoDimsTransposed")
def swaps_last_two(permutation: Value) -> bool:
    order = _permutation(permutation) or []
    return order == [*range(len(order) - 2), len(order) - 1, len(order) - 2]


@native("IsTransposeTrivial")
def moves_only_ones(dims: tuple[int, ...], permutation: Value) -> bool:
    order, rank = _permutation(permutation), len(dims)
    if order is None or len(order) != rank or not all(-rank <= axis < rank for axis in order):
        return False
    moved = [axis % rank for axis in order if dims[axis] != 1]
    return moved == [axis for axis in range(rank) if dims[axis] != 1]


@native("RemapPermutation")
def compose(first: Value, second: object) -> Attribute:
    order = integers(first)
    return vector([order[axis] for axis in integers(second)])


@native("IsReshapeEquivalentToTranspose")
def reshape_moves_ones(before: Type, after: Type) -> bool:
    if before.shape is None or after.shape is None or before.rank != after.rank:
        return False
    return [dim for dim in before.shape if dim != 1] == [dim for dim in after.shape if dim != 1]


@native("GetPermutationFromTrivialReshape")
def reshape_as_permutation(before: Type, after: Type) -> Attribute:
    dims = shape_of(before)
    axes = {unit: [i for i, dim in enumerate(dims) if (dim == 1) == unit] for unit in (True, False)}
    return vector([axes[dim == 1].pop(0) for dim in shape_of(after)])


@native("GetTransposedType")
def transposed_type(value: object, order: tuple[int, ...]) -> TensorType:
    dims = shape_of(value)
    if len(order) != len(dims):
        raise ValueError("the ranks differ")
    return tensor([dims[axis] for axis in order], type_of(value).element)


@native("TransposeLastTwoDims")
def last_two_swapped(type_: Type) -> Type:
    *batch, rows, columns = static_shape_of(type_)
    return tensor([*batch, columns, rows], type_.element)
