"""Uses of the array ops, for the gradient tests."""

import numpy as np

from tests.rewrites.gradients.harness import Case, uniform


def i64(values):
    return np.array(values, np.int64)


def both(op, inputs, attributes=None, *, constants, **options):
    """The op with its integer operands as constants, and again as arguments."""
    return [Case(op, inputs, attributes or {}, fixed, **options) for fixed in (constants, ())]


X, CUBE, IMAGE = uniform(2, 3), uniform(2, 3, 4), uniform(2, 4, 6, 4)
VALUE = np.float32(0.7)
COMPLEX = (X + 1j * uniform(2, 3, seed=1)).astype(np.complex64)
ZEROS = np.zeros_like(X)

IDENTITIES = [
    Case("tf.Identity", [X]),
    # TensorFlow registers no gradient for these, or wants attributes that MLIR derives.
    *(
        Case(f"tf.{op}", [X], oracle=False)
        for op in (
            "Snapshot",
            "DebugGradientIdentity",
            "DeepCopy",
            "GuaranteeConst",
            "PlaceholderWithDefault",
            "XlaSharding",
        )
    ),
    Case("tf.IdentityN", [[X, np.int32(3), CUBE]]),
    Case("tf.IdentityN", [[X, CUBE]], outputs=[1]),
    *(Case(f"tf.CheckNumerics{v}", [X], {"message": "logits"}) for v in ("", "V2")),
    Case("tf.StopGradient", [X], smooth=False, expected=ZEROS),
    *(Case(f"tf.{op}", [X], expected=ZEROS) for op in ("ZerosLike", "OnesLike")),
]

RESHAPES = [
    *both("tf.Reshape", [CUBE, [4, -1]], constants=[1]),
    Case("tf.Reshape", [VALUE, [1, 1]], constants=[1]),
    *both("tf.ExpandDims", [X, -2], constants=[1]),
    Case("tf.Squeeze", [uniform(2, 1, 3, 1)]),
    *both("tf.Transpose", [CUBE, [1, 2, 0]], constants=[1]),
    *both("tf.Transpose", [CUBE, i64([-1, 0, 1])], constants=[1], oracle=False),
    *both("tf.ConjugateTranspose", [COMPLEX, [1, 0]], constants=[1]),
    *both("tf.ReverseV2", [CUBE, [0, -1]], constants=[1]),
    Case("tf.Reverse", [CUBE, [True, False, True]], constants=[1]),
    Case("tf.ReverseSequence", [CUBE, i64([2, 0, 3, 1])], {"batch_dim": 2, "seq_dim": 1}),
    *both("tf.Roll", [CUBE, [1, -3], [1, 2]], constants=[1, 2]),
    *both("tf.SpaceToBatch", [IMAGE, [[1, 1], [0, 2]]], {"block_size": 2}, constants=[1]),
    *both(
        "tf.BatchToSpace", [uniform(4, 2, 3, 2), [[1, 0], [0, 2]]], {"block_size": 2}, constants=[1]
    ),
    *both("tf.SpaceToBatchND", [IMAGE, [3, 2], [[1, 1], [2, 0]]], constants=[1, 2]),
    *both("tf.BatchToSpaceND", [uniform(6, 2, 3), [3], [[1, 2]]], constants=[1, 2]),
    *(Case(f"tf.{op}", [IMAGE], {"block_size": 2}) for op in ("SpaceToDepth", "DepthToSpace")),
    *(
        Case(f"tf.{op}", [IMAGE], {"block_size": 2, "data_format": "NCHW"}, xla=True)
        for op in ("SpaceToDepth", "DepthToSpace")
    ),
]

REPEATS = [
    *both("tf.Fill", [[2, 3], VALUE], constants=[0]),
    *both("tf.BroadcastTo", [uniform(3, 1), [2, 3, 4]], constants=[1]),
    *both("tf.BroadcastTo", [VALUE, i64([2, 3])], constants=[1]),
    Case("tf.BroadcastTo", [X, [1, 2, 3]], constants=[1]),
    *both("tf.Tile", [CUBE, [2, 1, 3]], constants=[1]),
    *both("tf.Tile", [X, i64([3, 2])], constants=[1]),
    *both("tf.Tile", [X, [0, 2]], constants=[1]),
    # TensorFlow gives the two values no gradient.
    Case("tf.OneHot", [[2, 0, -1], 4, VALUE, -VALUE], {"axis": 0}, [1], oracle=False),
]

JOINS = [
    *(Case("tf.Pack", [[X, uniform(2, 3, seed=1)]], {"axis": axis}) for axis in (0, -1)),
    Case("tf.Pack", [[VALUE]]),
    Case("tf.Unpack", [CUBE], {"axis": -2, "num": 3}),
    Case("tf.Unpack", [CUBE], {"axis": 1, "num": 3}, outputs=[1]),
    *both("tf.Split", [-1, CUBE], {"num_split": 2}, constants=[0]),
    Case("tf.Split", [1, CUBE], {"num_split": 3}, [0], outputs=[0, 2]),
    Case("tf.Split", [1, CUBE], {"num_split": 1}, [0]),
    *both("tf.SplitV", [CUBE, [1, -1, 2], 2], {"num_split": 3}, constants=[1, 2]),
    *both("tf.ConcatV2", [[X, uniform(2, 1), uniform(2, 2)], -1], constants=[1]),
    *both("tf.ConcatV2", [[X, uniform(0, 3), uniform(4, 3)], np.int64(0)], constants=[1]),
    *both("tf.Concat", [1, [CUBE, uniform(2, 2, 4)]], constants=[0]),
    Case("tf.DynamicPartition", [CUBE, [[0, 2, 0], [2, 2, 1]]], {"num_partitions": 3}),
    *(
        Case(f"tf.{op}", [[np.int32([[2], [0]]), np.int32(1)], [uniform(2, 1, 3), uniform(3)]])
        for op in ("DynamicStitch", "ParallelDynamicStitch")
    ),
    # TensorFlow gives a gradient to the row that is overwritten too.
    Case("tf.DynamicStitch", [[np.int32([0, 1]), np.int32([1, 2])], [X, -X]], oracle=False),
]

MASKS = {"begin_mask": 8, "ellipsis_mask": 2, "new_axis_mask": 4, "shrink_axis_mask": 1}
BOUNDS = [[1, 0, 0, 0], [2, 0, 0, 0], [1, 1, 1, -2]]
PADDINGS = [[1, 0], [1, 2]]
SLICES = [
    *both("tf.Slice", [CUBE, [1, 0, 1], [1, -1, 2]], constants=[1, 2]),
    *both("tf.Slice", [X, i64([0, 1]), i64([2, 2])], constants=[1, 2]),
    *both("tf.StridedSlice", [CUBE, *BOUNDS], MASKS, constants=[1, 2, 3]),
    *both("tf.StridedSlice", [X, i64([0, 2]), i64([1, 0]), i64([1, -1])], constants=[1, 2, 3]),
    Case("tf.StridedSliceGrad", [[2, 3, 4], *BOUNDS, uniform(3, 1, 2)], MASKS, range(4)),
    *both(
        "tf.TensorStridedSliceUpdate", [CUBE, *BOUNDS, uniform(3, 1, 2)], MASKS, constants=[1, 2, 3]
    ),
    Case("tf.TensorStridedSliceUpdate", [X, [0], [2], [1], uniform(3)], constants=[1, 2, 3]),
    Case("tf.XlaDynamicSlice", [CUBE, [1, 2, 1], [1, 2, 2]], constants=[2], oracle=False),
    Case("tf.XlaDynamicUpdateSlice", [CUBE, uniform(1, 2, 2), [1, 2, 1]], oracle=False),
    *both("tf.Pad", [X, PADDINGS], constants=[1]),
    *both("tf.PadV2", [X, i64(PADDINGS), VALUE], constants=[1], wrt=[0]),
    # TensorFlow gives the value no gradient.
    Case("tf.PadV2", [X, PADDINGS, VALUE], oracle=False, expected=(np.ones((2, 3)), 12.0)),
    *(Case("tf.MirrorPad", [X, PADDINGS], {"mode": m}, [1]) for m in ("REFLECT", "SYMMETRIC")),
    *both("tf.MirrorPadGrad", [uniform(3, 6), PADDINGS], {"mode": "REFLECT"}, constants=[1]),
]

BAND, ALIGN = [-1, 1], {"align": "LEFT_RIGHT"}
DIAGONALS = [
    Case("tf.Diag", [X]),
    Case("tf.DiagPart", [uniform(2, 3, 2, 3)]),
    *both("tf.MatrixBandPart", [CUBE, 1, 0], constants=[1, 2]),
    Case("tf.MatrixDiag", [X]),
    Case("tf.MatrixDiagV2", [X, 1, -1, -1, VALUE], constants=[1, 2, 3], wrt=[0]),
    Case("tf.MatrixDiagV3", [uniform(3, 3), BAND, 3, 4, VALUE], ALIGN, [1, 2, 3], wrt=[0]),
    Case("tf.MatrixDiagV3", [uniform(3, 3), BAND, 3, 4, VALUE], ALIGN, oracle=False),
    Case("tf.MatrixDiagPart", [CUBE]),
    Case("tf.MatrixDiagPartV2", [CUBE, BAND, VALUE], constants=[1], wrt=[0], oracle=False),
    Case("tf.MatrixDiagPartV3", [CUBE, BAND, VALUE], ALIGN, [1], wrt=[0]),
    Case("tf.MatrixDiagPartV3", [CUBE, BAND, VALUE], ALIGN, oracle=False),
    Case("tf.MatrixSetDiag", [CUBE, X]),
    Case("tf.MatrixSetDiagV2", [CUBE, X, 1], constants=[2]),
    *both("tf.MatrixSetDiagV3", [CUBE, uniform(2, 3, 3), BAND], ALIGN, constants=[2]),
]


def gathers(shape, index_shape, axis, batch_dims=0, dtype=np.int32, **options):
    generator = np.random.default_rng([len(shape), *index_shape])
    indices = np.asarray(generator.integers(shape[axis], size=index_shape), dtype)
    inputs = [uniform(*shape), indices, axis]
    return both("tf.GatherV2", inputs, {"batch_dims": batch_dims}, constants=[2], **options)


COORDINATES = [[1, 2], [0, 0], [1, 2]]
DISTINCT = [[1, 2], [0, 0], [0, 1]]
INDEXING = [
    *gathers((4, 20, 3), (4, 5), axis=2, batch_dims=1),
    *gathers((4, 20, 3), (4,), axis=2, batch_dims=1),
    *gathers((4, 20, 3), (4, 5), axis=1, batch_dims=1, dtype=np.int64),
    *gathers((4, 20, 3), (4, 5), axis=2, batch_dims=-1),
    *gathers((2, 3, 2, 4, 3), (2, 3, 2, 5), axis=3, batch_dims=2),
    *gathers((2, 3, 2, 4, 3), (2, 3, 2, 5), axis=-2, batch_dims=-3, oracle=False),
    *gathers((300, 2), (300, 3), axis=1, batch_dims=1),
    *gathers((3, 4), (7,), axis=0),
    *gathers((3, 4), (0,), axis=1),
    *gathers((3, 4), (2, 3), axis=1, dtype=np.int16, oracle=False),
    *gathers((2, 3, 4), (), axis=1),
    *gathers((3,), (), axis=0),
    *gathers((2, 3, 4), (3, 2), axis=-1),
    Case("tf.Gather", [X, [[1, 1], [0, 1]]], expected=[[1, 1, 1], [3, 3, 3]]),
    *both("tf.GatherNd", [CUBE, COORDINATES], constants=[1]),
    # TensorFlow's own gradient fails on a vector of coordinates.
    Case("tf.GatherNd", [CUBE, i64([1, 2])], oracle=False),
    Case("tf.GatherNd", [CUBE, [[[1]], [[1]]]]),
    *both("tf.ScatterNd", [COORDINATES, uniform(3, 4), [2, 3, 4]], constants=[0, 2]),
    *(
        Case(f"tf.{op}", [CUBE, COORDINATES, uniform(3, 4, seed=1)])
        for op in (
            "ScatterNdNonAliasingAdd",
            *(f"TensorScatter{k}" for k in ("Add", "Sub", "Max", "Min")),
        )
    ),
    Case("tf.TensorScatterUpdate", [CUBE, DISTINCT, uniform(3, 4)]),
    Case(
        "tf.TensorScatterMax",
        [[1.0, 2.0], [[0], [0], [1]], [1.0, 1.0, 0.0]],
        smooth=False,
        expected=([1 / 3, 1], [1 / 3, 1 / 3, 0]),
    ),
]

LEVELS, LOW, HIGH = np.float32([-3, -0.5, 0.3, 2, 4]), np.float32(-1), np.float32(1)
INSIDE, FEW_BITS = [0, 1, 1, 0, 0], {"num_bits": 4, "narrow_range": True}
GIVEN = {"range_given": True}
QUANTIZATION = [
    Case(op, inputs, attributes, smooth=False, expected=expected, wrt=wrt)
    for op, inputs, attributes, expected, wrt in (
        ("tf.QuantizeAndDequantizeV2", [LEVELS, LOW, HIGH], GIVEN, np.ones(5), [0]),
        ("tf.QuantizeAndDequantizeV3", [LEVELS, LOW, HIGH, 4], GIVEN, np.ones(5), [0]),
        ("tf.QuantizeAndDequantizeV4", [LEVELS, LOW, HIGH], GIVEN, (INSIDE, 0, 0), None),
        (
            "tf.FakeQuantWithMinMaxArgs",
            [LEVELS],
            {"min": -1.0, "max": 1.0, **FEW_BITS},
            INSIDE,
            None,
        ),
        ("tf.FakeQuantWithMinMaxVars", [LEVELS, LOW, HIGH], FEW_BITS, (INSIDE, 1, 2), None),
    )
] + [
    Case(
        "tf.FakeQuantWithMinMaxArgsGradient",
        [uniform(5), LEVELS],
        {"min": -1.0, "max": 1.0},
        oracle=False,
    ),
    Case("tf.QuantizeAndDequantizeV4Grad", [uniform(5), LEVELS, LOW, HIGH], oracle=False),
]

CASES = [*IDENTITIES, *RESHAPES, *REPEATS, *JOINS, *SLICES, *DIAGONALS, *INDEXING, *QUANTIZATION]
