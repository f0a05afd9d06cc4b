"""The indexing maps and the iterators of any structured op, whether it states them or is named."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from irstep.ir.core import Op
from irstep.ir.dialects.access import ints_attr
from irstep.ir.dialects.definition import InvalidOpError
from irstep.ir.terms.affine import AffineExpr, AffineMap, Binary, Index


@dataclass(frozen=True)
class Indexing:
    """A map for each operand, of which the first `inputs` are the `ins`. `reduces` tells for each
    loop whether it is a reduction, or else parallel."""

    maps: tuple[AffineMap, ...]
    reduces: tuple[bool, ...]
    inputs: int


_PRODUCTS = {
    "dot": "k: k k -",
    "matvec": "mk: mk k m",
    "vecmat": "nk: k kn n",
    "matmul": "mnk: mk kn mn",
    "quantized_matmul": "mnk: mk kn - - mn",
    "mmt4d": "MNKmnk: MKmk NKnk MNmn",
    "batch_matvec": "bmk: bmk bk bm",
    "batch_vecmat": "bnk: bk bkn bn",
    "batch_matmul": "bmnk: bmk bkn bmn",
    "quantized_batch_matmul": "bmnk: bmk bkn - - bmn",
    "batch_mmt4d": "bMNKmnk: bMKmk bNKnk bMNmn",
    "batch_reduce_matmul": "bmnk: bmk bkn mn",
}
"""The loops, then the axes of each operand. `-` is a scalar."""
_CONVOLUTIONS = (
    *("1d", "1d_ncw_fcw", "1d_nwc_wcf", "2d", "3d", "3d_ncdhw_fcdhw", "2d_ngchw_fgchw"),
    *(
        layout + quantized
        for layout in (
            *("2d_nchw_fchw", "2d_ngchw_gfchw", "2d_nhwc_fhwc", "2d_nhwc_hwcf", "2d_nhwgc_gfhwc"),
            "3d_ndhwc_dhwcf",
        )
        for quantized in ("", "_q")
    ),
)
_DEPTHWISE = (
    *("1d_ncw_cw", "1d_nwc_wc", "1d_nwc_wcm", "2d_nchw_chw", "2d_nhwc_hwc", "2d_nhwc_hwc_q"),
    *("2d_nhwc_hwcm", "2d_nhwc_hwcm_q", "3d_ncdhw_cdhw", "3d_ndhwc_dhwc", "3d_ndhwc_dhwcm"),
)
_POOLS = (
    *(f"{layout}_{how}" for layout in ("ncw", "nchw") for how in ("sum", "max")),
    *(f"{layout}_{how}" for layout in ("nwc", "nhwc", "ndhwc") for how in ("sum", "max", "min")),
    *(f"{layout}_{how}_unsigned" for layout in ("nwc", "nhwc") for how in ("max", "min")),
)
_WINDOWED = (
    *(f"conv_{name}" for name in _CONVOLUTIONS),
    *(f"depthwise_conv_{name}" for name in _DEPTHWISE),
    *(f"pooling_{name}" for name in _POOLS),
)
_POINTWISE = (
    *("abs", "add", "ceil", "copy", "div", "div_unsigned", "elementwise", "erf", "exp", "fill"),
    *("fill_rng_2d", "floor", "log", "map", "max", "min", "mul", "negf", "powf", "reciprocal"),
    *("round", "rsqrt", "select", "sqrt", "square", "sub", "tanh"),
)
_SPATIAL = "dhw"

Maps = Sequence[AffineMap]


def _plain(loops: int, *axes: Sequence[int]) -> Maps:
    return [AffineMap(loops, 0, tuple(map(Index, each))) for each in axes]


def _rank(op: Op, operand: int) -> int:
    return op.operands[operand].type.rank or 0


def _product(op: Op) -> Maps:
    loops, operands = _PRODUCTS[op.name.removeprefix("linalg.")].split(":")
    axes = ([loops.index(letter) for letter in each.strip("-")] for each in operands.split())
    return _plain(len(loops), *axes)


def _windowed(op: Op) -> Maps:
    """The name spells the axes of the image and of the filter. A capital is a place in a window."""
    kind, *layouts = re.sub(r"_(conv|\dd|q|unsigned)(?![a-z])", "", op.name).split("_")
    image = layouts[0] if layouts else _SPATIAL[-int(op.name[-2]) :]
    spatial = [letter for letter in image if letter in _SPATIAL]
    stated = layouts[1] if layouts and kind != "linalg.pooling" else spatial
    window = [letter.upper() if letter in _SPATIAL else letter for letter in stated]
    if kind == "linalg.conv":
        output = image.replace("c", "f")
        loops = [*output, *(x.upper() if x != "c" else x for x in image if x in "cdhw")]
    else:
        output = image + ("m" if "m" in window else "")
        within = [letter.upper() for letter in spatial]
        loops = [*output, *within]
        if kind == "linalg.depthwise":
            channels = [letter for letter in output if letter in "cm"]
            last = [channels.pop(0)] if len(spatial) == 3 else []
            loops = ["n", *spatial, *channels, *within, *last]
    ones = (1,) * len(spatial)
    strides, dilations = (ints_attr(op, name, ones) for name in ("strides", "dilations"))
    if not len(strides) == len(dilations) == len(spatial):
        raise InvalidOpError(f"it needs {len(spatial)} strides and as many dilations")

    def place(letter: str) -> AffineExpr:
        if letter not in spatial:
            return Index(loops.index(letter))
        axis = spatial.index(letter)
        start, offset = (Index(loops.index(each)) for each in (letter, letter.upper()))
        return Binary(Binary(start, "*", strides[axis]), "+", Binary(offset, "*", dilations[axis]))

    zero_points = ("", "") if op.name.endswith("_q") else ()
    others = ([loops.index(letter) for letter in each] for each in (window, *zero_points, output))
    return [AffineMap(len(loops), 0, tuple(map(place, image))), *_plain(len(loops), *others)]


def _pointwise(op: Op) -> Maps:
    ranks = (_rank(op, number) for number in range(len(op.operands)))
    return _plain(_rank(op, -1), *map(range, ranks))


def _without(op: Op, rank: int) -> list[int]:
    axes = ints_attr(op, "dimensions")
    if len(set(axes) & set(range(rank))) != len(axes):
        raise InvalidOpError(f"its dimensions {list(axes)} are not distinct axes of rank {rank}")
    return [axis for axis in range(rank) if axis not in axes]


def _reduce(op: Op) -> Maps:
    rank, count = _rank(op, 0), len(op.operands) // 2
    return _plain(rank, *[range(rank)] * count, *[_without(op, rank)] * count)


def _broadcast(op: Op) -> Maps:
    return _plain(_rank(op, -1), _without(op, _rank(op, -1)), range(_rank(op, -1)))


def _transpose(op: Op) -> Maps:
    order, axes = ints_attr(op, "permutation"), range(_rank(op, -1))
    if sorted(order) != list(axes):
        raise InvalidOpError(f"{list(order)} is no permutation of {len(axes)} axes")
    return _plain(len(axes), [order.index(axis) for axis in axes], axes)


def _stated(op: Op) -> Maps:
    stated = op.attr("indexing_maps")
    listed = stated if isinstance(stated, tuple) else (None,)
    maps = [each for each in listed if isinstance(each, AffineMap)]
    if len(maps) < len(listed):
        raise InvalidOpError("it needs indexing_maps, a list of affine maps")
    return maps


_RULES: dict[str, Callable[[Op], Maps]] = {
    f"linalg.{name}": rule
    for names, rule in (
        (_PRODUCTS, _product),
        (_WINDOWED, _windowed),
        (_POINTWISE, _pointwise),
        (["reduce"], _reduce),
        (["broadcast"], _broadcast),
        (["transpose"], _transpose),
        (["generic", "contract"], _stated),
    )
    for name in names
}
STRUCTURED = frozenset(_RULES)
"""The ops that `indexing_of` takes. It takes `vector.contract` too."""


def indexing_of(op: Op) -> Indexing:
    """Raises InvalidOpError if the op's attributes and operands do not fit each other."""
    if not op.operands:
        raise InvalidOpError("it has no operand")
    maps = _stated(op) if "indexing_maps" in op.attributes else _RULES.get(op.name, _stated)(op)
    if len(maps) != len(op.operands):
        raise InvalidOpError(f"it has {len(op.operands)} operands for {len(maps)} indexing maps")
    iterators = op.attr("iterator_types")
    if isinstance(iterators, tuple):
        reduces = ["reduction" in str(iterator) for iterator in iterators]
    else:
        reduces = [Index(n) not in maps[-1].results for n in range(maps[-1].dimensions)]
    for value, each in zip(op.operands, maps, strict=True):
        if each.dimensions != len(reduces) or each.symbols:
            raise InvalidOpError(f"{each} needs to take the {len(reduces)} loops and no symbol")
        if len(each.results) != value.type.rank:
            raise InvalidOpError(f"{each} does not index {value.type}")
    outputs = len(maps) // 2 if op.name == "linalg.reduce" else 1
    inputs = ints_attr(op, "operandSegmentSizes", (len(maps) - outputs,))[0]
    return Indexing(tuple(maps), tuple(reduces), inputs)
