"""Gradients of pooling and resizing, and of the `*Grad` ops that those emit."""

from irstep.ir import I64, Op, Value
from irstep.ir.dialects.access import str_attr
from irstep.rewrites.gradients.building.forward import set_like
from irstep.rewrites.gradients.building.reduction import sizes_at
from irstep.rewrites.gradients.building.shaping import shape_of
from irstep.rewrites.gradients.gradient import Gradients, gradient

_WINDOW = ("ksize", "strides", "padding", "data_format")
_PADDED_WINDOW = (*_WINDOW, "explicit_paddings")
_SAMPLING = ("align_corners", "half_pixel_centers")
_MAX_POOLS = (
    ("tf.MaxPool", "tf.MaxPoolGrad", "tf.MaxPoolGradGrad"),
    ("tf.MaxPoolV2", "tf.MaxPoolGradV2", "tf.MaxPoolGradGradV2"),
    ("tf.MaxPool3D", "tf.MaxPool3DGrad", "tf.MaxPool3DGradGrad"),
)
_GRAD = {pool: grad for pool, grad, _ in _MAX_POOLS}
_TRANSPOSE = {a: b for _, *pair in _MAX_POOLS for a, b in (pair, pair[::-1])}


def _vectorized(op: Op) -> str | None:
    return "its data format is NCHW_VECT_C" if op.attr("data_format") == "NCHW_VECT_C" else None


def _explicit(op: Op) -> str | None:
    explicit = str_attr(op, "padding") == "EXPLICIT"
    return "MaxPoolGradGrad takes no explicit padding" if explicit else None


@gradient(*_GRAD, unless=_vectorized)
def max_pool(op: Op, dy: Value) -> Gradients:
    """dx = MaxPoolGrad(x, y, dy): dy goes to each window's maximum"""
    x, *window = op.operands
    return [set_like(op, _PADDED_WINDOW, _GRAD[op.name], x, op.result, dy, *window).result]


@gradient(*_TRANSPOSE, wrt=(2,), unless=_explicit)
def max_pool_grad(op: Op, dz: Value) -> Gradients:
    """dg = dz, moved the other way between the windows and their maxima"""
    x, y, _, *window = op.operands
    return [None, None, set_like(op, _WINDOW, _TRANSPOSE[op.name], x, y, dz, *window).result]


@gradient("tf.AvgPool", "tf.AvgPool3D")
def average_pool(op: Op, dy: Value) -> Gradients:
    """dx = AvgPoolGrad(dy): dy is shared equally over each window"""
    return [set_like(op, _WINDOW, f"{op.name}Grad", shape_of(op.operands[0]), dy).result]


@gradient("tf.AvgPoolGrad", "tf.AvgPool3DGrad")
def average_pool_grad(op: Op, dz: Value) -> Gradients:
    """dg = AvgPool(dz)"""
    return [None, set_like(op, _WINDOW, op.name.removesuffix("Grad"), dz).result]


@gradient("tf.FractionalMaxPool")
def fractional_max_pool(op: Op, dy: Value) -> Gradients:
    """dx = FractionalMaxPoolGrad(x, y, dy): dy goes to each cell's maximum"""
    y, *edges = op.results
    return [set_like(op, ["overlapping"], f"{op.name}Grad", op.operands[0], y, dy, *edges).result]


@gradient("tf.FractionalAvgPool")
def fractional_average_pool(op: Op, dy: Value) -> Gradients:
    """dx = FractionalAvgPoolGrad(dy): dy is shared equally over each cell"""
    shape = shape_of(op.operands[0], I64)
    return [set_like(op, ["overlapping"], f"{op.name}Grad", shape, dy, *op.results[1:]).result]


@gradient("tf.ResizeNearestNeighbor")
def resize_nearest(op: Op, dy: Value) -> Gradients:
    """dx = Σ dy over the pixels that were copied from it"""
    return [set_like(op, _SAMPLING, f"{op.name}Grad", dy, sizes_at(op.operands[0], [1, 2])).result]


@gradient("tf.ResizeBilinear")
def resize_bilinear(op: Op, dy: Value) -> Gradients:
    """dx = Σ weight · dy over the pixels that it was mixed into"""
    return [set_like(op, _SAMPLING, f"{op.name}Grad", dy, op.operands[0]).result]


@gradient("tf.ResizeNearestNeighborGrad", "tf.ResizeBilinearGrad", wrt=(0,))
def resize_grad(op: Op, dz: Value) -> Gradients:
    """dg = dz, resized to the size of g"""
    size = sizes_at(op.operands[0], [1, 2])
    return [set_like(op, _SAMPLING, op.name.removesuffix("Grad"), dz, size).result]
