"""Ops that slice, pad and rearrange blocks."""

import numpy as np

from irstep.ir.syntax.dialect_terms import dialect_attribute
from tests.ir.dialects.array.cases import EMPTY, M, T, both
from tests.ir.dialects.harness import Case, kernel_test, oracle_test

IMAGE = np.arange(1, 17, dtype=np.float32).reshape(1, 4, 4, 1)
QUARTERS = [[[1, 3], [9, 11]], [[2, 4], [10, 12]], [[5, 7], [13, 15]], [[6, 8], [14, 16]]]
BATCHED = np.float32(QUARTERS)[..., None]
DEEP = BATCHED.transpose(3, 1, 2, 0)
WIDE = np.arange(288, dtype=np.float32).reshape(6, 2, 3, 8)
NO_PADS = [[0, 0], [0, 0]]


def encoded(index):
    """The bounds and masks that stand for a Python index, as TensorFlow's front end makes them."""
    bounds, masks = [], {}
    for position, item in enumerate(index):
        if isinstance(item, slice):
            bounds.append((item.start or 0, item.stop or 0, item.step or 1))
            flags = {"begin_mask": item.start is None, "end_mask": item.stop is None}
        elif isinstance(item, int):
            bounds.append((item, item + 1, 1))
            flags = {"shrink_axis_mask": True}
        else:
            bounds.append((0, 0, 1))
            flags = {"new_axis_mask" if item is None else "ellipsis_mask": True}
        for name, flag in flags.items():
            masks[name] = masks.get(name, 0) | flag << position
    return list(np.int32(bounds).T), masks


def strided(index):
    """NumPy's own indexing gives the expected values."""
    bounds, masks = encoded(index)
    part = np.asarray(T[index])
    dx, updated = np.zeros_like(T), T.copy()
    dx[index], updated[index] = part, -part
    return [
        Case("tf.StridedSlice", [T, *bounds], masks, [1, 2, 3], part),
        # The converter takes no more bounds than the operand has axes.
        Case("tfl.strided_slice", [T, *bounds], masks, [1, 2, 3], part, oracle=len(index) <= 3),
        Case("tf.StridedSlice", [T, *bounds], masks, expected=part),
        Case("tf.StridedSliceGrad", [[2, 3, 4], *bounds, part], masks, [0], dx),
        Case("tf.TensorStridedSliceUpdate", [T, *bounds, -part], masks, expected=updated),
    ]


INDICES = [
    np.s_[1:,],
    np.s_[-1, 2, 0],
    np.s_[::-1, 1:-1, 3:0:-2],
    np.s_[-9:9, 9:-9:-1, 2:1],
    np.s_[..., 1],
    np.s_[None, ..., 1:],
    np.s_[None, 0, ..., None, ::2],
    np.s_[:, :, ..., 1:, None],
]


def mirrored(mode, expected, counts):
    pads = [[0, 1], [2, 1]]
    lite = {"mode": dialect_attribute(f"#tfl<mirror_pad_attr {mode}>")}
    return [
        *both("MirrorPad", "mirror_pad", [M, pads], {"mode": mode}, [1], expected, lite),
        Case("tf.MirrorPadGrad", [np.ones((3, 6), np.float32), pads], {"mode": mode}, [1], counts),
    ]


CASES = [
    *(case for index in INDICES for case in strided(index)),
    *(
        Case(op, [M, [1], [2], [1]], {"begin_mask": 1, "shrink_axis_mask": 1}, [1, 2, 3], row)
        for op, row in (("tf.StridedSlice", M[1]), ("tfl.strided_slice", M[0]))
    ),
    Case(
        "tf.StridedSlice",
        [M, [1, 1], [2, 2], [1, 1]],
        {"new_axis_mask": 1, "shrink_axis_mask": 7},
        [1, 2, 3],
        [[4, 5, 6]],
    ),
    Case("tfl.strided_slice", [M, [1, -2], [1, 2], [1, 1]], {"offset": True}, [1, 2, 3], [[5, 6]]),
    *both("Slice", "slice", [M, [0, 1], [1, -1]], {}, [1, 2], [[2, 3]]),
    Case("tf.Slice", [M, [2, 0], [-1, 2]], constants=[2], expected=np.zeros((0, 2))),
    Case("tf.Slice", [3.0, EMPTY, EMPTY], expected=3),
    # tf.raw_ops lacks these two.
    Case("tf.XlaDynamicSlice", [M, [5, -1], [1, 2]], {}, [2], [[4, 5]], oracle=False),
    Case("tf.XlaDynamicUpdateSlice", [M[0], [8.0, 9.0], [2]], expected=[1, 8, 9], oracle=False),
    Case("tfl.dynamic_update_slice", [M, [[8.0, 9.0]], [-1, 2]], expected=[[1, 8, 9], [4, 5, 6]]),
    *both("Pad", "pad", [M[:1], [[1, 0], [0, 1]]], {}, [1], [[0, 0, 0, 0], [1, 2, 3, 0]]),
    *both("PadV2", "padv2", [M[0], [[1, 2]], 9.0], {}, [1], [9, 1, 2, 3, 9, 9]),
    Case("tf.Pad", [2.0, EMPTY.reshape(0, 2)], expected=2),
    *mirrored(
        "REFLECT",
        [[3, 2, 1, 2, 3, 2], [6, 5, 4, 5, 6, 5], [3, 2, 1, 2, 3, 2]],
        [[2, 6, 4], [1, 3, 2]],
    ),
    *mirrored(
        "SYMMETRIC",
        [[2, 1, 1, 2, 3, 3], [5, 4, 4, 5, 6, 6], [5, 4, 4, 5, 6, 6]],
        [[2, 2, 2], [4, 4, 4]],
    ),
    *both("SpaceToBatchND", "space_to_batch_nd", [IMAGE, [2, 2], NO_PADS], {}, [1, 2], BATCHED),
    *both("BatchToSpaceND", "batch_to_space_nd", [BATCHED, [2, 2], NO_PADS], {}, [1, 2], IMAGE),
    *both("SpaceToBatchND", "space_to_batch_nd", [WIDE, [3, 2], [[1, 0], [1, 2]]], {}, [1, 2]),
    *both("BatchToSpaceND", "batch_to_space_nd", [WIDE, [3, 1], [[1, 2], [0, 1]]], {}, [1, 2]),
    Case("tf.SpaceToBatchND", [T, [2], [[0, 1]]]),
    Case("tf.BatchToSpaceND", [WIDE, [1, 3, 2], [[0, 0], [2, 1], [0, 5]]]),
    Case("tf.SpaceToBatch", [IMAGE, NO_PADS], {"block_size": 2}, [1], BATCHED),
    Case("tf.BatchToSpace", [BATCHED, [[1, 0], [0, 2]]], {"block_size": 2}, [1], IMAGE[:, 1:, :2]),
    *both("SpaceToDepth", "space_to_depth", [IMAGE], {"block_size": 2}, expected=DEEP),
    *both("DepthToSpace", "depth_to_space", [DEEP], {"block_size": 2}, expected=IMAGE),
    *both("DepthToSpace", "depth_to_space", [WIDE], {"block_size": 2}),
    *(
        Case(op, [WIDE.reshape(3, 8, 2, 6)], {"block_size": 2, "data_format": layout}, xla=True)
        for op, layout in [
            ("tf.SpaceToDepth", "NHWC"),
            ("tf.SpaceToDepth", "NCHW"),
            ("tf.DepthToSpace", "NCHW"),
        ]
    ),
]

test_kernel = kernel_test(CASES)
test_oracle = oracle_test(CASES)
