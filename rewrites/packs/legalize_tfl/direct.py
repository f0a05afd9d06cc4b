"""The tf ops that have a tfl twin, which takes the same operands."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from irstep.ir import Value
from irstep.ir.attributes import Plain
from irstep.ir.build import AttributeLike
from irstep.rewrites.rules.op_names import snake_case
from irstep.rewrites.rules.pattern import any_op
from irstep.rewrites.rules.rule import Condition, Failure, Match, condition, rule

from .building import i32, in_place_of, narrowed

FLOAT = "f32"
NUMBERS = "f32 i32 i64"
DATA = "f32 i1 i8 ui8 i16 i32 ui32 i64 !tf_type.string"
_CASTS = "f16 bf16 f32 f64 i1 i8 ui8 i16 ui16 i32 ui32 i64 complex<f32>"
_BITS = "i8 ui8 i16 ui16 i32 ui32"
_COMPLEX = "complex<f32> complex<f64>"


@dataclass(frozen=True)
class Twin:
    """`elements` are those that TFLite has a kernel for, in the first operand; None for any.
    The operands `narrow` become i32. `attributes` are copied, and have these defaults.
    The tf op's attributes have to be as in `needs`, where it has them."""

    tf: str
    tfl: str
    elements: str | None
    narrow: tuple[int, ...] = ()
    attributes: Mapping[str, bool | int | float] = field(default_factory=dict)
    needs: Mapping[str, Plain] = field(default_factory=dict)


def _alike(names: str, elements: str | None) -> list[Twin]:
    return [Twin(name, snake_case(name), elements) for name in names.split()]


_KEEP = {"keep_dims": False}
_NHWC = {"data_format": "NHWC"}
_STRICT = {"incompatible_shape_error": True}
_CORNERS = {"align_corners": False, "half_pixel_centers": False}
_MASKS = {f"{name}_mask": 0 for name in ("begin", "end", "ellipsis", "new_axis", "shrink_axis")}

TWINS = [
    *_alike("Ceil Cos Elu Exp Floor Log LogSoftmax Relu Relu6 Round Rsqrt Sin", FLOAT),
    *_alike("Softmax Sqrt Square Tanh", FLOAT),
    *_alike("Greater LessEqual Maximum Minimum Neg Range Sub ZerosLike", NUMBERS),
    *_alike("GreaterEqual Less", f"{NUMBERS} i16"),
    *_alike("AddN Div Pow SquaredDifference", "f32 i32"),
    *_alike("Abs", "f32 i16 i32"),
    *_alike("FloorDiv", "f32 i8 i16 i32"),
    *_alike("FloorMod", f"{NUMBERS} i8 i16"),
    *_alike("Sign", "f32 f64 i32"),
    *_alike("Atan2", "f32 f64"),
    *_alike("Mul", f"{NUMBERS} i16 ui32 complex<f32>"),
    *_alike("LogicalAnd LogicalNot LogicalOr", "i1"),
    *_alike("BitwiseXor RightShift", _BITS),
    *_alike("ComplexAbs Imag Real", _COMPLEX),
    *_alike("ArgMax ArgMin", "f32 i1 i8 ui8 i32"),
    *_alike("GatherNd Pad Slice Tile Where", DATA),
    *_alike("BroadcastTo", f"{DATA} complex<f32>"),
    *_alike("Cast", _CASTS),
    *_alike("Bitcast BroadcastArgs ExpandDims Fill Rank Select Shape", None),
    Twin("Add", "add", f"{NUMBERS} i16"),
    Twin("AddV2", "add", f"{NUMBERS} i16"),
    Twin("BiasAdd", "add", FLOAT, needs=_NHWC),
    Twin("RealDiv", "div", "f32 i32"),
    Twin("Sigmoid", "logistic", FLOAT),
    Twin("LeakyRelu", "leaky_relu", FLOAT, attributes={"alpha": 0.2}),
    Twin("Equal", "equal", DATA, needs=_STRICT),
    Twin("NotEqual", "not_equal", DATA, needs=_STRICT),
    Twin("Mean", "mean", NUMBERS, attributes=_KEEP),
    Twin("Sum", "sum", NUMBERS, (1,), _KEEP),
    Twin("Max", "reduce_max", NUMBERS, (1,), _KEEP),
    Twin("Min", "reduce_min", NUMBERS, (1,), _KEEP),
    Twin("Prod", "reduce_prod", NUMBERS, (1,), _KEEP),
    Twin("All", "reduce_all", "i1", (1,), _KEEP),
    Twin("Any", "reduce_any", "i1", (1,), _KEEP),
    Twin("Cumsum", "cumsum", NUMBERS, (1,), {"exclusive": False, "reverse": False}),
    Twin("TopKV2", "topk_v2", f"{NUMBERS} i8 ui8 i16"),
    Twin("OneHot", "one_hot", "i32 i64", attributes={"axis": -1}),
    Twin("Reshape", "reshape", None, (1,)),
    Twin("Transpose", "transpose", DATA, (1,)),
    Twin("ReverseV2", "reverse_v2", DATA, (1,)),
    Twin("PadV2", "padv2", DATA),
    Twin("StridedSlice", "strided_slice", DATA, (1, 2, 3), {**_MASKS, "offset": False}),
    Twin("SpaceToBatchND", "space_to_batch_nd", NUMBERS, (1, 2)),
    Twin("BatchToSpaceND", "batch_to_space_nd", f"{NUMBERS} i8 ui8", (1, 2)),
    Twin("SpaceToDepth", "space_to_depth", NUMBERS, (), {"block_size": 0}, _NHWC),
    Twin("DepthToSpace", "depth_to_space", f"{NUMBERS} i8 ui8", (), {"block_size": 0}, _NHWC),
    Twin("ResizeBilinear", "resize_bilinear", FLOAT, attributes=_CORNERS),
    Twin("ResizeNearestNeighbor", "resize_nearest_neighbor", FLOAT, attributes=_CORNERS),
    *(
        Twin(
            f"BatchMatMul{version}", "batch_matmul", "f32 i8", (), {"adj_x": False, "adj_y": False}
        )
        for version in ("", "V2", "V3")
    ),
]


def has_kernel(elements: str, data: int = 0) -> Condition:
    wanted = elements.replace(" ", ", ")

    @condition("TFLite has a kernel for the element type")
    def test(m: Match) -> bool | Failure:
        if len(m.root.operands) <= data:
            return Failure(f"{m.root.name} has no operand {data}")
        found = m.root.operands[data].type.element
        return str(found) in elements.split() or Failure(f"it works on {found}, needs {wanted}")

    return test


def has_attribute(name: str, wanted: Plain) -> Condition:
    """An attribute that is absent has its default, which is the one wanted."""

    @condition(f"{name} is {wanted}")
    def test(m: Match) -> bool | Failure:
        found = m.root.attr(name, wanted)
        return found == wanted or Failure(f"{name} is {found}, needs {wanted}")

    return test


def copied(m: Match, defaults: Mapping[str, bool | int | float]) -> dict[str, AttributeLike]:
    """The root's attributes of these names, with integers as i32."""
    found: dict[str, AttributeLike] = {}
    for name, default in defaults.items():
        value = m.root.attr(name, default)
        if isinstance(value, int) and type(default) is int:
            found[name] = i32(value)
        else:
            found[name] = m.root.attributes.get(name, default)
    return found


def declare(twin: Twin) -> None:
    where = [has_attribute(name, wanted) for name, wanted in twin.needs.items()]
    where += [has_kernel(twin.elements)] if twin.elements else []

    @rule(
        any_op(f"tf.{twin.tf}"),
        where,
        name=f"tfl_{snake_case(twin.tf)}",
        formula=f"tf.{twin.tf}(…) → tfl.{twin.tfl}(…)",
    )
    def legalize(m: Match) -> tuple[Value, ...]:
        operands = [
            narrowed(value) if index in twin.narrow else value
            for index, value in enumerate(m.root.operands)
        ]
        return in_place_of(m, twin.tfl, operands, copied(m, twin.attributes))


for each in TWINS:
    declare(each)
