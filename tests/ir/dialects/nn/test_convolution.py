"""Convolutions and dense layers agree with a loop over their definition, and with the runtimes."""

from dataclasses import replace

import ml_dtypes
import numpy as np
import pytest

from irstep.ir.dialects import definitions
from tests.ir.dialects.harness import Case, build, each_case, kernel_test, oracle_test, run
from tests.ir.dialects.nn.inputs import channels_first, image, normal


def by_definition(x, w, strides, dilations, padding):
    """One output element at a time. `padding` is "SAME", "VALID" or a pair for each axis."""
    sizes, taps = np.array(x.shape[1:-1]), np.array(w.shape[:-2])
    spans = (taps - 1) * dilations + 1
    if padding == "SAME":
        total = np.maximum((np.ceil(sizes / strides).astype(int) - 1) * strides + spans - sizes, 0)
        padding = np.stack([total // 2, (total + 1) // 2], 1)
    pads = np.zeros((len(sizes), 2), int) if isinstance(padding, str) else np.array(padding)
    y = np.zeros((len(x), *(sizes + pads.sum(1) - spans) // strides + 1, w.shape[-1]))
    width, groups = w.shape[-2], x.shape[-1] // w.shape[-2]
    for batch, *place, output in np.ndindex(y.shape):
        first = output // (w.shape[-1] // groups) * width
        for tap in np.ndindex(*taps):
            source = np.multiply(place, strides) + np.multiply(tap, dilations) - pads[:, 0]
            if (source >= 0).all() and (source < sizes).all():
                under = x[(batch, *source)][first : first + width]
                y[(batch, *place, output)] += under.astype(float) @ w[tap][:, output].astype(float)
    return y


def tf_case(op, x, w, strides, dilations, padding, first=False, **options):
    grouped = w.reshape(*w.shape[:2], 1, -1) if "Depthwise" in op else w
    y = by_definition(x, grouped, strides, dilations, padding)

    def full(values, fill):
        return [fill, fill, *values] if first else [fill, *values, fill]

    attributes = {"strides": full(strides, 1), "dilations": full(dilations, 1), "padding": padding}
    if not isinstance(padding, str):
        flat = [pad for pair in full(padding, (0, 0)) for pad in pair]
        attributes |= {"padding": "EXPLICIT", "explicit_paddings": flat}
    if first:
        attributes["data_format"] = "NCDHW" if x.ndim == 5 else "NCHW"
        x, y = channels_first(x), channels_first(y)
    return Case(op, [x, w], attributes, expected=y, xla=first or max(dilations) > 1, **options)


X, VOLUME = normal(2, 7, 6, 4), normal(1, 5, 4, 6, 2)
MODES = [
    ((1, 1), (1, 1), "VALID", False),
    ((2, 2), (1, 1), "SAME", False),
    ((2, 2), (1, 1), [(1, 2), (0, 1)], False),
    ((1, 1), (2, 3), "SAME", False),
    ((3, 3), (1, 1), "VALID", True),
    ((2, 2), (2, 1), [(2, 0), (1, 1)], True),
]
FORWARD = [
    *(tf_case("tf.Conv2D", X, normal(3, 2, 4, 3), *mode) for mode in MODES),
    *(tf_case("tf.DepthwiseConv2dNative", X, normal(3, 2, 4, 2), *mode) for mode in MODES),
    tf_case("tf.Conv2D", X, normal(1, 1, 4, 3), (3, 2), (1, 1), "SAME"),
    tf_case("tf.Conv2D", X, normal(2, 3, 2, 6), (1, 2), (2, 1), "SAME"),
    tf_case("tf.Conv2D", normal(1, 2, 2, 1), normal(5, 4, 1, 1), (1, 1), (1, 1), "SAME"),
    tf_case("tf.DepthwiseConv2dNative", X, normal(2, 3, 4, 1), (2, 2), (1, 1), "SAME"),
    tf_case("tf.Conv3D", VOLUME, normal(2, 3, 2, 2, 3), (2, 1, 3), (1, 1, 1), "SAME"),
    tf_case("tf.Conv3D", VOLUME, normal(2, 2, 2, 2, 3), (1, 1, 2), (2, 1, 2), "VALID", True),
]


def backprops(case):
    x, w = case.inputs
    dy, version = normal(*case.expected.shape, seed=1), "V2" * (case.op == "tf.Conv3D")
    like = replace(case, expected=None)
    return [
        replace(
            like, op=f"{case.op}BackpropInput{version}", inputs=[x.shape, w, dy], constants=[0]
        ),
        replace(
            like, op=f"{case.op}BackpropFilter{version}", inputs=[x, w.shape, dy], constants=[1]
        ),
    ]


def by_example(case, version):
    """The spellings that take a tensor for a shape. TensorFlow has no CPU kernel for them."""
    for kind, sized in zip(("Input", "Filter"), backprops(case), strict=True):
        inputs = [*case.inputs, sized.inputs[2]]
        yield replace(
            sized, op=f"{case.op}Backprop{kind}{version}", inputs=inputs, constants=(), oracle=False
        )


def tfl_attributes(strides, dilations, padding, activation="NONE"):
    axes = "dhw"[-len(strides) :]
    return {
        **{f"stride_{axis}": stride for axis, stride in zip(axes, strides, strict=True)},
        **{f"dilation_{axis}_factor": d for axis, d in zip(axes, dilations, strict=False)},
        "padding": padding,
        "fused_activation_function": activation,
    }


def tfl_case(op, x, w, axes, *mode, **extra):
    bias = normal(w.shape[-1])
    y = np.clip(by_definition(x, w, *mode) + bias, 0, 6)
    attributes = tfl_attributes(*mode, "RELU6") | extra
    return Case(op, [x, w.transpose(axes).copy(), bias], attributes, (1, 2), y)


VALID = {"strides": [1, 1, 1, 1], "padding": "VALID"}
SQUARE, ROWS, UNITS = image([[1, 2], [3, 4]]), normal(2, 3, 4), normal(5, 4)
CASES = [
    *FORWARD,
    *(backprop for case in FORWARD for backprop in backprops(case)),
    *by_example(FORWARD[1], "V2"),
    *by_example(FORWARD[-2], ""),
    *(
        tf_case("tf.Conv2D", (X * 3).astype(t), (normal(2, 2, 4, 2) * 3).astype(t), *MODES[1])
        for t in (np.float16, ml_dtypes.bfloat16, np.float64, np.int32)
    ),
    Case("tf.Conv2D", [X[:0], normal(2, 2, 4, 3)], VALID, expected=np.zeros((0, 6, 5, 3))),
    Case(
        "tf.Conv2DBackpropInput",
        [[2, 3], np.array([1, 10], np.float32).reshape(1, 2, 1, 1), SQUARE],
        VALID,
        [0],
        image([[1, 12, 20], [3, 34, 40]]),
    ),
    *(
        case
        for mode in (((2, 1), (1, 1), "SAME"), ((1, 2), (2, 3), "VALID"))
        for case in (
            tfl_case("tfl.conv_2d", X, normal(3, 2, 4, 3), (3, 0, 1, 2), *mode),
            tfl_case("tfl.conv_2d", X, normal(3, 2, 2, 6), (3, 0, 1, 2), *mode),
            tfl_case(
                "tfl.depthwise_conv_2d",
                X,
                normal(3, 2, 1, 8),
                (2, 0, 1, 3),
                *mode,
                depth_multiplier=2,
            ),
        )
    ),
    tfl_case("tfl.conv_3d", VOLUME, normal(2, 3, 2, 2, 3), range(5), (2, 1, 3), (2, 1, 1), "SAME"),
    Case(
        "tfl.transpose_conv",
        [[1, 2, 4, 1], image([[1, 10]]), SQUARE, None],
        tfl_attributes((1, 2), (), "VALID"),
        [0, 1],
        image([[1, 10, 2, 20], [3, 30, 4, 40]]),
    ),
    Case(
        "tfl.transpose_conv",
        [[2, 13, 18, 3], normal(3, 4, 5, 4), X, normal(3)],
        tfl_attributes((2, 3), (), "SAME", "RELU"),
        [0, 1, 3],
    ),
    Case(
        "tfl.conv_3d_transpose",
        [[1, 10, 4, 11, 2], normal(2, 3, 3, 2, 2), VOLUME, normal(2)],
        tfl_attributes((2, 1, 2), (1, 2, 1), "SAME"),
        [0, 1, 3],
    ),
    Case("tfl.fully_connected", [ROWS, UNITS, None], expected=ROWS.reshape(6, 4) @ UNITS.T),
    Case(
        "tfl.fully_connected",
        [ROWS, UNITS, normal(5)],
        {"keep_num_dims": True, "fused_activation_function": "RELU_N1_TO_1"},
        expected=np.clip(ROWS @ UNITS.T + normal(5), -1, 1),
    ),
    Case(
        "tfl.fully_connected",
        [ROWS, normal(5, 12), normal(5)],
        expected=ROWS.reshape(2, 12) @ normal(5, 12).T + normal(5),
    ),
]

test_kernel = kernel_test(CASES)
test_oracle = oracle_test(CASES)


@each_case(FORWARD)
def test_backprops_are_the_transposes(case):
    """⟨conv(x, w), dy⟩ = ⟨x, dx⟩ = ⟨w, dw⟩"""
    for operand, backprop in zip(case.inputs, backprops(case), strict=True):
        (gradient,) = run(backprop, wide=True)
        forward = (case.expected * backprop.inputs[2]).sum()
        assert (operand * gradient).sum() == pytest.approx(forward, rel=1e-11)


def test_flops_leave_out_the_padding():
    case = Case("tf.Conv2D", [normal(1, 4, 4, 2), normal(3, 3, 2, 5)], VALID | {"padding": "SAME"})
    # Along each axis the four stops have 2, 3, 3 and 2 taps on the image.
    assert definitions()[case.op].flops(build(case)[0]) == 2 * 10 * 10 * 2 * 5
