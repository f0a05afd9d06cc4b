"""Recipes for convolutions, pooling, normalization and resizing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from irstep.ir.types import F32
from irstep.rewrites.audit.draft import Draft, Role

from . import recipe

_SIDES, _SIDE_WEIGHTS = (1, 2, 3, 4, 5, 6), (1, 1, 2, 2, 2, 1)


@dataclass(frozen=True)
class Image:
    batch: int
    sides: Sequence[int]
    channels: int
    is_channels_first: bool = False

    def lay_out(self, first: int, middle: Sequence[int], last: int) -> list[int]:
        return [first, last, *middle] if self.is_channels_first else [first, *middle, last]

    @property
    def shape(self) -> list[int]:
        return self.lay_out(self.batch, self.sides, self.channels)


def image(d: Draft, at: int | str | None) -> Image:
    """The operand `at`; with None, one that the op only speaks of."""
    count = 3 if "3d" in d.name.lower() else 2
    formats = ("NHWC", "NCHW") if count == 2 else ("NDHWC", "NCDHW")
    is_first = d.attr("data_format", *formats) == formats[1]
    most = 6 if count == 2 else 4
    sides = [d.choices.pick("side", _SIDES[:most], _SIDE_WEIGHTS[:most]) for _ in range(count)]
    drawn = Image(
        d.choices.pick("batch", (1, 2)), sides, d.choices.pick("channels", (1, 2, 3)), is_first
    )
    if at is None:
        return drawn
    batch, *rest = d.tensor(at, drawn.shape).shape
    if len(rest) != count + 1:
        raise ValueError("not an image")
    return Image(batch, rest[1:], rest[0], True) if is_first else Image(batch, rest[:-1], rest[-1])


def window(d: Draft, x: Image) -> tuple[list[int], list[int]]:
    """Draws how a window slides over `x`. Gives its sizes, and those of the result."""
    explicit = ["EXPLICIT"] if d.has("explicit_paddings") else []
    padding, letters = d.attr("padding", "VALID", "SAME", *explicit), "dhw"[-len(x.sides) :]
    sizes, strides, dilations, sides = (list[int]() for _ in range(4))
    ends = []
    for letter, side in zip(letters, x.sides, strict=True):
        if d.dialect == "tfl":
            stride = d.attr(f"stride_{letter}", 1, 2, 3)
            dilation = d.attr(f"dilation_{letter}_factor", 1, 2)
        else:
            stride = d.choices.pick("stride", (1, 2, 3), (2, 2, 1))
            stride = strides[0] if strides and "Depthwise" in d.name else stride
            may_dilate = d.has("dilations") and stride == 1 and "Backprop" not in d.name
            dilation = d.choices.pick("dilation", (1, 2), (3, 1)) if may_dilate else 1
        fitting = [n for n in (1, 2, 3) if padding == "SAME" or (n - 1) * dilation < side]
        size = d.choices.pick("window", fitting, (1, 2, 2)[: len(fitting)])
        end = [d.choices.below("padded", size) if padding == "EXPLICIT" else 0 for _ in "lh"]
        span = side if padding == "SAME" else side + sum(end) - (size - 1) * dilation
        for group, item in ((sizes, size), (strides, stride), (dilations, dilation)):
            group.append(item)
        ends.append(end)
        sides.append(-(-span // stride))
    for name, values in (("ksize", sizes), ("strides", strides), ("dilations", dilations)):
        d.ints(name, x.lay_out(1, values, 1))
    if padding == "EXPLICIT":
        lows, highs = (x.lay_out(0, each, 0) for each in zip(*ends, strict=True))
        d.attr("explicit_paddings", [n for pair in zip(lows, highs, strict=True) for n in pair])
    d.attr("filter_height", sizes[0])
    d.attr("filter_width", sizes[-1])
    return sizes, sides


def _offer(d: Draft, names: str, shape: Sequence[int]) -> None:
    for name in filter(d.has, names.split()):
        d.tensor(name, shape)


@recipe(
    tf="Conv2D* Conv3D* DepthwiseConv2dNative*",
    tfl="conv_2d conv_3d depthwise_conv_2d transpose_conv conv_3d_transpose",
)
def convolution(d: Draft) -> None:
    is_transposed, is_depthwise = "transpose" in d.name, "epthwise" in d.name
    x = image(d, "input" if d.has("input") and not is_transposed else None)
    sizes, sides = window(d, x)
    made = (
        d.attr("depth_multiplier", 1, 2)
        if d.has("depth_multiplier")
        else d.choices.pick("filters", (2, 1, 3))
    )
    channels = x.channels * made if is_depthwise else made
    weights = {
        "tfl.conv_2d": (made, *sizes, x.channels),
        "tfl.depthwise_conv_2d": (1, *sizes, channels),
        "tfl.transpose_conv": (x.channels, *sizes, made),
    }.get(d.name, (*sizes, x.channels, made))
    _offer(d, "input" if is_transposed else "out_backprop", x.lay_out(x.batch, sides, channels))
    _offer(d, "filter weights", weights)
    d.ints("input_sizes output_shape", x.shape)
    d.ints("filter_sizes", weights)
    if d.has("bias"):
        # Only some of TFLite's kernels do without a bias.
        role = Role.DATA if d.name.endswith("conv_2d") else Role.OPTIONAL
        d.tensor("bias", [x.channels if is_transposed else channels], None, role)


@recipe(tf="AvgPool* MaxPool*", tfl="average_pool_2d max_pool_2d")
def pooling(d: Draft) -> None:
    x = image(d, None if d.has("orig_input_shape") else 0)
    pooled = x.lay_out(x.batch, window(d, x)[1], x.channels)
    d.ints("orig_input_shape", x.shape)
    _offer(d, "orig_output", pooled)
    _offer(d, "grad", x.shape if "GradGrad" in d.name else pooled)


@recipe(tf="FractionalMaxPool FractionalAvgPool")
def fractional_pooling(d: Draft) -> None:
    """With a seed, so that each run draws the same cells."""
    ratios = [min(side, d.choices.pick("ratio", (1.5, 1, 2))) for side in image(d, 0).sides]
    d.attr("pooling_ratio", [1.0, *map(float, ratios), 1.0])
    d.attr("deterministic", True)
    d.attr("seed", 1, 2)
    d.flag("overlapping")


@recipe(tf="BiasAdd BiasAddV1 BiasAddGrad")
def bias_add(d: Draft) -> None:
    is_first = d.attr("data_format", "NHWC", "NCHW") == "NCHW"
    shape = d.tensor(0, d.shape((4, 3) if is_first else (2, 3, 4))).shape
    _offer(d, "bias", [shape[1 if is_first else -1]])


@recipe(tf="FusedBatchNorm* BatchNormWithGlobalNormalization")
def batch_norm(d: Draft) -> None:
    x = image(d, 0)
    for at, operand in enumerate(d.operands[1:], 1):
        if operand.name == "x":
            d.tensor(at, x.shape)
        else:
            is_variance = operand.name in ("variance", "reserve_space_2")
            d.tensor(
                at,
                [x.channels],
                F32 if "Fused" in d.name else None,
                Role.POSITIVE if is_variance else Role.DATA,
            )


@recipe(tf="LRNGrad")
def response_gradient(d: Draft) -> None:
    _offer(d, "input_image output_image", d.tensor(0, d.shape((4,))).shape)


@recipe(tf="Resize*", tfl="resize_*")
def resize(d: Draft) -> None:
    x, sides = image(d, 0), [d.choices.pick("side", _SIDES) for _ in "hw"]
    d.ints("size", sides)
    _offer(d, "original_image", x.lay_out(x.batch, sides, x.channels))
    d.attr("half_pixel_centers", False, *([] if d.flag("align_corners") else [True]))
