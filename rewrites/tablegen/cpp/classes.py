"""MLIR's C++ classes of types and attributes, as tests for `isa`, `cast` and `dyn_cast`."""

from __future__ import annotations

import re
from collections.abc import Callable

from irstep.ir import attributes, types
from irstep.ir.core import Op, Value
from irstep.ir.dense import DenseAttr, ElementsAttr, ResourceAttr, SparseAttr
from irstep.ir.elements import compact
from irstep.ir.terms.affine import AffineMap, AffineSet
from irstep.ir.terms.memref import MemRefType
from irstep.ir.terms.quantized import UniformType
from irstep.ir.terms.written import Written
from irstep.rewrites.rules.op_names import snake_case

Test = Callable[[object], bool]
_TF_SPELLINGS = {"floatref": "f32ref", "doubleref": "f64ref"}
_HLO_ATTRIBUTE = re.compile(
    r"(stablehlo|mhlo|chlo)::(Comparison(?:Type|Direction)|FftType|Precision|ResultAccuracy"
    r"|ChannelHandle|DotAlgorithm|RngDistribution|Transpose)Attr$"
)
_TF_TYPE = re.compile(r"(?:TF|tf_type)::(\w+)Type$")
_FLOAT_TYPE = re.compile(r"(B?)Float(TF)?(\d+(?:E\dM\d\w*)?)Type")
_SCOPES = re.compile(r"(mlir(::|$))?(quant|TF|tf_type)?")


def _instance(*kinds: type) -> Test:
    return lambda thing: isinstance(thing, kinds)


def _spelled(*starts: str) -> Test:
    kinds = types.TextType, types.HandleType, attributes.TextAttr, Written
    return lambda thing: isinstance(thing, kinds) and str(thing).startswith(starts)


def is_integer(thing: object) -> bool:
    return isinstance(thing, types.ScalarType) and thing.is_integer and thing != types.INDEX


def is_float(thing: object) -> bool:
    return isinstance(thing, types.ScalarType) and thing.is_float


def is_dense(thing: object) -> bool:
    """An elided constant was dense before it was printed."""
    return isinstance(thing, DenseAttr) or (isinstance(thing, ElementsAttr) and thing.elided)


def is_splat(thing: ElementsAttr) -> bool:
    values = thing.array()
    return values.size > 0 and compact(values).size == 1


def _dense_of(test: Test) -> Test:
    return lambda x: isinstance(x, ElementsAttr) and is_dense(x) and test(x.type.element)


def _array_of(element: types.Type) -> Test:
    return lambda x: isinstance(x, attributes.ArrayAttr) and x.element == element


def _uniform(per_axis: bool) -> Test:
    return lambda x: isinstance(x, UniformType) and (x.axis is not None) == per_axis


_CLASSES: dict[str, Test] = {
    "Value": _instance(Value),
    "Operation": _instance(Op),
    "OpResult": lambda x: isinstance(x, Value) and x.op is not None,
    "BlockArgument": lambda x: isinstance(x, Value) and x.op is None,
    "Type": _instance(types.Type),
    "ShapedType": _instance(types.TensorType, types.VectorType, MemRefType),
    "TensorType": _instance(types.TensorType),
    "RankedTensorType": lambda x: isinstance(x, types.TensorType) and x.dims is not None,
    "UnrankedTensorType": lambda x: isinstance(x, types.TensorType) and x.dims is None,
    "IntegerType": is_integer,
    "FloatType": is_float,
    "IndexType": lambda x: x == types.INDEX,
    "NoneType": lambda x: x == types.NONE,
    "ComplexType": _instance(types.ComplexType),
    "TupleType": _instance(types.TupleType),
    "FunctionType": _instance(types.FunctionType),
    "BaseMemRefType": _instance(MemRefType),
    "MemRefType": lambda x: isinstance(x, MemRefType) and x.dims is not None,
    "UnrankedMemRefType": lambda x: isinstance(x, MemRefType) and x.dims is None,
    "VectorType": _instance(types.VectorType),
    "FixedVectorType": lambda x: isinstance(x, types.VectorType) and not x.scalable,
    "ScalableVectorType": lambda x: isinstance(x, types.VectorType) and bool(x.scalable),
    "ValueSemantics": _instance(types.TensorType, types.VectorType),
    "TensorFlowType": _spelled("!tf_type."),
    "QuantizedType": _spelled("!quant."),
    "UniformQuantizedType": _uniform(per_axis=False),
    "UniformQuantizedPerAxisType": _uniform(per_axis=True),
    "Attribute": _instance(attributes.Attribute),
    "TypedAttr": _instance(ElementsAttr, attributes.IntAttr, attributes.FloatAttr),
    "UnitAttr": _instance(attributes.UnitAttr),
    "BoolAttr": _instance(attributes.BoolAttr),
    "IntegerAttr": _instance(attributes.IntAttr, attributes.BoolAttr),
    "FloatAttr": _instance(attributes.FloatAttr),
    "StringAttr": _instance(attributes.StringAttr),
    "TypeAttr": _instance(attributes.TypeAttr),
    "ArrayAttr": _instance(attributes.ListAttr),
    "DictionaryAttr": _instance(attributes.DictAttr),
    "SymbolRefAttr": _instance(attributes.SymbolAttr),
    "FlatSymbolRefAttr": lambda x: isinstance(x, attributes.SymbolAttr) and len(x.path) == 1,
    "ShapeAttr": _spelled("#tf_type.shape"),
    "AffineMapAttr": _instance(AffineMap),
    "IntegerSetAttr": _instance(AffineSet),
    "ElementsAttr": _instance(ElementsAttr),
    "SparseElementsAttr": _instance(SparseAttr),
    "DenseResourceElementsAttr": _instance(ResourceAttr),
    "DenseElementsAttr": is_dense,
    "SplatElementsAttr": lambda x: isinstance(x, ElementsAttr) and is_dense(x) and is_splat(x),
    "DenseFPElementsAttr": _dense_of(is_float),
    "DenseIntElementsAttr": _dense_of(lambda x: is_integer(x) or x == types.INDEX),
    **{
        f"Dense{name}ArrayAttr": _array_of(types.ScalarType(name.lower()))
        for name in ("I8", "I16", "I32", "I64", "F32", "F64")
    },
    "DenseBoolArrayAttr": _array_of(types.I1),
}


def class_test(name: str) -> Test | None:
    """The test for a class of types or attributes, by its qualified name."""
    scope, _, last = name.rpartition("::")
    if _SCOPES.fullmatch(scope):
        if test := _CLASSES.get(last):
            return test
        if found := _FLOAT_TYPE.fullmatch(last):
            spelled = types.ScalarType("tf32" if found[2] else f"{found[1].lower()}f{found[3]}")
            return lambda x: x == spelled
    if found := _HLO_ATTRIBUTE.search(name):
        word = snake_case(found[2])
        return _spelled(f"#{found[1]}<{word} ", f"#{found[1]}.{word}<")
    if found := _TF_TYPE.search(name):
        word = found[1].lower()
        spelling = f"!tf_type.{_TF_SPELLINGS.get(word, word)}"
        return lambda x: isinstance(x, types.Type) and str(x).partition("<")[0] == spelling
    return None
