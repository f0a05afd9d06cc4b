"""Recipes for selections, casts, reductions, products and transforms."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from irstep.ir.attributes import FloatAttr, TypeAttr
from irstep.ir.dialects.access import constant_attr
from irstep.ir.errors import IrstepError
from irstep.ir.terms.quantized import Storage, UniformType
from irstep.ir.types import F32, I1, I8, I32, Type, tensor
from irstep.rewrites.audit import shapes
from irstep.rewrites.audit.draft import Draft, Role, draw_element
from irstep.rewrites.audit.elements import C64

from . import broadcasting, recipe

SOME = (1, 2, 3, 4)
"""The ranks of what has an axis."""


@recipe(tf="SelectV2", tfl="select_v2", chlo="broadcast_select")
def broadcast_select(d: Draft) -> None:
    d.tensor(0, shapes.partner(d.choices, broadcasting(d, first=1)), I1)


@recipe(tf="Select", tfl="select", hlo="select", arith="select")
def select(d: Draft) -> None:
    shape = d.tensor(1).shape
    d.tensor(2, shape)
    rows = [shape[:1]] if d.dialect in ("tf", "tfl") else []
    d.tensor(0, d.choices.pick("condition", [shape, (), *rows], (4, 1, 1)[: 2 + len(rows)]), I1)


@recipe(tf="Equal NotEqual")
def equal(d: Draft) -> None:
    """Where shapes that do not broadcast are no error, they give a scalar."""
    if d.attr("incompatible_shape_error", True, False):
        broadcasting(d)
        return
    x = d.tensor(0, d.shape(SOME))
    if d.choices.chance("apart"):
        d.tensor(1, (*x.shape[:-1], x.shape[-1] + 1))
        d.gives(() if x.shape[-1] > 1 else (*x.shape[:-1], 2))
    else:
        d.tensor(1, shapes.narrowed(d.choices, x.shape))


@recipe(tf="Div RealDiv", tfl="div")
def divide(d: Draft) -> None:
    """No model divides by a constant zero, and a finding on one would hide the others."""
    broadcasting(d)
    divisor = d.made[1][0]
    if divisor.value.op and constant_attr(divisor.value.op) and not divisor.array.all():
        raise IrstepError(f"{d.name} would divide by a constant zero")


@recipe(tf="InTopKV2")
def in_top_k(d: Draft) -> None:
    rows, classes = d.tensor(0, shapes.fresh(d.choices, (2,))).shape
    d.ints(1, np.arange(rows) % classes, Role.INDICES)
    d.ints(2, d.choices.between("k", 1, classes))


@recipe(tf="ClipByValue", hlo="clamp")
def clamp(d: Draft) -> None:
    at = 0 if d.dialect == "tf" else 1
    shape = d.choices.pick("bounds", (d.tensor(at).shape, ()))
    for bound, sign in ((1 - at, -1), (2, 1)):
        d.tensor(bound, shape, None, Role.FIXED, np.array([sign, 2 * sign + 1]))


@recipe(
    tf="Cast Bitcast",
    tfl="cast bitcast",
    hlo="convert bitcast_convert",
    arith="ext* trunc* sitofp uitofp fpto* bitcast",
)
def cast(d: Draft) -> None:
    takes, gives = d.elements.of_operand(0), d.elements.of_result(0)
    result = d.wish.element if d.wish.element in gives else draw_element(d.choices, gives)
    assert result is not None
    sources = [each for each in takes if _casts(d.name, each, result)]
    d.tensor(0, None, d.choices.pick("source", sources))
    d.gives(None, result)


def _casts(name: str, source: Type, result: Type) -> bool:
    old, new = (getattr(each, "bits", 0) for each in (source, result))
    if "bitcast" in name.lower():
        return old == new > 1
    if name.startswith(("arith.ext", "arith.trunc")):
        return old < new if name.startswith("arith.ext") else old > new
    return source != C64 or result == C64


def _quantized(d: Draft, shape: Sequence[int]) -> Type:
    scale, zero_point = d.choices.pick("grid", ((0.125, 0), (0.05, -20), (0.5, 3)))
    if not shape or not d.choices.chance("per axis", 0.25):
        return UniformType(Storage.full(8, True), F32, (scale,), (zero_point,))
    axis = d.axis(len(shape), negative=False)
    scales = tuple(scale * (n + 1) for n in range(shape[axis]))
    return UniformType(Storage.full(8, True), F32, scales, (0,) * len(scales), axis)


@recipe(tfl="quantize", hlo="uniform_quantize")
def quantize(d: Draft) -> None:
    wished, x = d.wish.element, d.tensor(0, None, F32)
    is_kept = wished and wished.is_quantized and x.shape == d.wish.shape
    element = wished if wished and is_kept and d.choices.chance("kept") else _quantized(d, x.shape)
    inner = x.value.op.operands[0].type.element if x.value.op and x.value.op.operands else F32
    if inner.is_quantized and d.choices.chance("undoes"):
        element = inner
    d.attr("qtype", TypeAttr(tensor(x.value.type.shape, element)))
    d.gives(None, element)


@recipe(tfl="dequantize", hlo="uniform_dequantize")
def dequantize(d: Draft) -> None:
    d.tensor(0, shape := d.shape(), _quantized(d, shape))
    d.gives(None, F32)


def axes_of(d: Draft, rank: int) -> list[int]:
    if d.choices.chance("several", 0.35):
        return d.choices.subset("reduced", range(rank))
    return [d.axis(rank)] if rank else []


@recipe(
    tf="Sum Mean Max Min Prod All Any EuclideanNorm",
    tfl="sum mean reduce_*",
)
def reduction(d: Draft) -> None:
    axes = axes_of(d, d.tensor(0).rank)
    d.ints(1, axes[0] if len(axes) == 1 and d.choices.chance("scalar", 0.2) else axes)
    d.flag("keep_dims")


@recipe(tf="ArgMax ArgMin Cumsum Cumprod CumulativeLogsumexp", tfl="arg_max arg_min cumsum")
def along_axis(d: Draft) -> None:
    d.ints(1, d.axis(d.tensor(0, d.shape(SOME)).rank))


@recipe(tf="Softmax LogSoftmax LRN", tfl="softmax log_softmax l2_normalization local_response*")
def over_last_axis(d: Draft) -> None:
    d.tensor(0, d.shape((4,) if d.has("alpha") else SOME))
    d.attr("fused_activation_function", "NONE")


@recipe(tf="SoftmaxCrossEntropyWithLogits SparseSoftmaxCrossEntropyWithLogits")
def cross_entropy(d: Draft) -> None:
    rows, classes = d.tensor(0, d.shape((2,))).shape
    if "Sparse" in d.name:
        d.ints(1, np.arange(rows) % classes, Role.INDICES)
    else:
        # Halves, so that each row sums to 1 in every dtype.
        shares = 0.5 ** np.minimum(np.arange(1, classes + 1), classes - 1)
        d.tensor(1, (rows, classes), None, Role.FIXED, shares)


@recipe(tf="MatMul SparseMatMul BatchMatMul*", tfl="batch_matmul")
def matmul(d: Draft) -> None:
    is_batched = d.has("adj_x")
    flips = [
        d.flag(name)
        for name in (("adj_x", "adj_y") if is_batched else ("transpose_a", "transpose_b"))
    ]
    *batch, rows, columns = d.shape((2, 3, 4) if is_batched else (2,))
    inner = d.size("inner")
    *batch, rows, inner = d.tensor(
        0, (*batch, *((inner, rows) if flips[0] else (rows, inner)))
    ).shape
    inner = rows if flips[0] else inner
    if d.name != "tf.BatchMatMul" and is_batched:
        batch = list(shapes.partner(d.choices, tuple(batch)))[-3:]
    d.tensor(1, (*batch, *((columns, inner) if flips[1] else (inner, columns))))
    d.gives(None, I32 if d.element == I8 else d.element)


@recipe(tfl="fully_connected")
def fully_connected(d: Draft) -> None:
    *batch, units = d.shape((2, 3, 4))
    inner = d.tensor(0, (*batch, d.size("inner")), F32).shape[-1]
    units = d.tensor(1, (units, inner), F32).shape[0]
    d.tensor(2, (units,), F32, Role.OPTIONAL)


EQUATIONS = (
    *("ab,bc->ac", "abc,cd->abd", "abc,acd->abd", "ab,cb->ac", "ab,ab->a", "abc,dcb->da"),
    *("a,b->ab", "abcd,abed->abce", "ab,bc->ca", "ab,bc->c"),
)


@recipe(tf="Einsum XlaEinsum", hlo="einsum unary_einsum")
def einsum(d: Draft) -> None:
    places = [at for at in range(len(d.operands)) for _ in range(d.count(at, (2, 2, 1)))]
    options = EQUATIONS if len(places) > 1 else ("ab->ba", "abc->ca", "ab->", "aa->a")
    equation = d.attr("equation" if d.dialect == "tf" else "einsum_config", *options)
    inputs, _, output = equation.partition("->")
    sizes = {letter: d.size() for letter in sorted(set(inputs) - {","})}
    for at, letters in zip(places, inputs.split(","), strict=True):
        sizes |= dict(zip(letters, d.tensor(at, [sizes[x] for x in letters]).shape, strict=True))
    d.gives([sizes[letter] for letter in output])


@recipe(tf="Cross")
def cross(d: Draft) -> None:
    d.tensor(1, d.tensor(0, (*d.shape((0, 1, 2)), 3)).shape)


@recipe(tf="FFT* IFFT* RFFT* IRFFT*", tfl="rfft2d")
def fourier(d: Draft) -> None:
    count = int(d.name[-2]) if d.name[-2].isdigit() else 1
    x = d.tensor(0, d.shape(range(count, 4)))
    if d.has(1):
        d.ints(1, [d.choices.pick("length", (dim, 2, 4, 5)) for dim in x.shape[-count:]])
    d.gives(None, F32 if "IRFFT" in d.name else C64)


@recipe(tf="FakeQuantWithMinMaxVars* QuantizeAndDequantize*")
def fake_quantization(d: Draft) -> None:
    first = 2 if "Grad" in d.name else 1
    shape = d.shape(SOME)
    for at in range(first):
        shape = d.tensor(at, shape).shape
    axis = d.attr("axis", -1, -1, *range(len(shape)))
    channels = shape[-1:] if "PerChannel" in d.name else () if axis < 0 else (shape[axis],)
    for at, ends in ((first, (-1, 0, -6)), (first + 1, (1, 6, 2.5))):
        end = d.choices.pick("end", ends)
        d.tensor(at, channels, None, Role.FIXED, np.array([end, 2 * end]))
    if d.name.endswith("V3"):
        d.ints(3, 8)


@recipe(tf="Polygamma Zeta", chlo="polygamma broadcast_polygamma")
def polygamma(d: Draft) -> None:
    shape = d.tensor(1, None, None, Role.POSITIVE).shape
    d.tensor(0, shape, None, Role.FIXED, np.array([2, 3]))


@recipe(chlo="constant_like")
def constant_like(d: Draft) -> None:
    d.attr("value", FloatAttr(2.0, d.tensor(0, None, F32).element))


@recipe(tf="Assert")
def assertion(d: Draft) -> None:
    d.tensor(0, (), I1)
