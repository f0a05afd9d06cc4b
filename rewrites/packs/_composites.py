"""The ops that TensorFlow's quantizer works on, and the functions that it wraps them in."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

from irstep.ir import Op, Value
from irstep.ir.attributes import SymbolAttr
from irstep.ir.build import AttributeLike, build
from irstep.ir.core import Block, Region
from irstep.ir.edits import Place
from irstep.ir.types import FunctionType
from irstep.rewrites.rules.rule import Match

COMPOSITE = "tf_quant.composite_function"
QUANTIZED = "tf_quant.quantized_ops"
TRAIT, QUANTIZABLE = "_tfl_quant_trait", "fully_quantizable"
ATTR_MAP = "attr_map"


@dataclass(frozen=True)
class LiftedLayer:
    """`name` is how function names spell `op`. An `attr_map` knows each of `attributes` by its
    position here. `weights` is the operand that becomes int8."""

    name: str
    op: str
    attributes: tuple[str, ...]
    data_format: str | None = None
    operands: int = 2
    weights: int = 1


_WINDOW = ("padding", "explicit_paddings", "dilations")
GATHER = LiftedLayer("gather", "tf.GatherV2", ("batch_dims",), operands=3, weights=0)
MATMUL = LiftedLayer("matmul", "tf.MatMul", ("transpose_a", "transpose_b"))
EINSUM = LiftedLayer("einsum", "tf.Einsum", ("equation",))
CONV3D = LiftedLayer("conv3d", "tf.Conv3D", ("strides", "padding", "dilations"), "NDHWC")
LAYERS = (
    GATHER,
    MATMUL,
    LiftedLayer("batch_matmul", "tf.BatchMatMulV2", ("adj_x", "adj_y")),
    EINSUM,
    LiftedLayer("conv2d", "tf.Conv2D", ("strides", "use_cudnn_on_gpu", *_WINDOW), "NHWC"),
    LiftedLayer("depthwise_conv2d", "tf.DepthwiseConv2dNative", ("strides", *_WINDOW), "NHWC"),
    CONV3D,
)


def block_taking(values: Sequence[Value]) -> Block:
    block = Block([value.type for value in values])
    for argument in block.arguments:
        argument.name = f"%arg{argument.index}"
    return block


def add_function(
    m: Match,
    stem: str,
    first: int,
    body: Block,
    results: Sequence[Value],
    attributes: dict[str, AttributeLike],
) -> SymbolAttr:
    """Put a private function that gives `results` after the root's. It is named `stem` with the
    lowest free number from `first`, and the values of its ops are numbered afresh."""
    caller = m.root.function
    assert caller is not None and caller.block is not None
    taken = {op.symbol for op in caller.block}
    name = next(name for n in count(first) if (name := f"{stem}_{n}") not in taken)
    body.append(build("func.return", results, types=[]))
    for op in (inner for outer in body for inner in outer.walk()):
        op.location = op.location or m.root.location
        for result in op.results:
            result.name = ""
    inputs = tuple(argument.type for argument in body.arguments)
    signature = FunctionType(inputs, tuple(result.type for result in results))
    inherent: dict[str, AttributeLike] = {
        "sym_name": name,
        "function_type": signature,
        "sym_visibility": "private",
    }
    function: Op = build("func.func", (), inherent | attributes, [], [Region([body])])
    function.properties, function.location = frozenset(inherent), m.root.location
    m.editor.insert(function, Place.after_op(caller))
    return SymbolAttr((name,))
