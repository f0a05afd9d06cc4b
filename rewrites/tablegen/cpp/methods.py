"""The accessors of MLIR's values, ops, types, attributes and ranges, by their C++ names.

Each takes its receiver first.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

from irstep.ir.attributes import ArrayAttr, BoolAttr, DictAttr, IntAttr, ListAttr, StringAttr
from irstep.ir.core import Op, Value
from irstep.ir.dense import DenseAttr, ElementsAttr
from irstep.ir.elements import dtype_of, element_of
from irstep.ir.terms.quantized import QuantizedType
from irstep.ir.types import (
    F32,
    F64,
    I1,
    INDEX,
    ComplexType,
    HandleType,
    ScalarType,
    TensorType,
    TextType,
    Type,
    tensor,
)
from irstep.rewrites.rules.declared import Declared, TraitsOf
from irstep.rewrites.rules.rule import UnknownError
from irstep.rewrites.rules.signatures import Listing, ParameterKind

from .classes import Test, class_test, is_float, is_integer, is_splat
from .integers import (
    APINT_METHODS,
    SIZE,
    UNSIGNED,
    Width,
    computed,
    extended,
    undefined,
    width_named,
)
from .objects import (
    AMBIENT,
    DYNAMIC,
    APFloat,
    CppIterator,
    Elements,
    OpOperand,
    bits_of,
    dims_of,
    integer,
    item_of,
    need,
    number_in,
    op_of,
    plain,
    range_of,
    shape_of,
    static_shape_of,
    type_of,
    value_of,
)

_FLOATS = ("f16", "bf16", "tf32", "f32", "f64", "f80", "f128")


def tensor_type(dims: object, element: object) -> TensorType:
    sizes = (dims,) if isinstance(dims, int) else map(integer, need(dims, tuple))
    return tensor((None if size < 0 else size for size in sizes), need(element, Type))


def reshaped(attribute: object, type_: Type) -> ElementsAttr:
    elements = need(attribute, ElementsAttr)
    if elements.type == type_:
        return elements
    return DenseAttr(type_, elements.array().reshape(static_shape_of(type_)))


def _clone(thing: object, first: object, element: object = None) -> Type:
    if isinstance(first, Type):
        return tensor(type_of(thing).shape, first)
    return tensor_type(first, element or type_of(thing).element)


def _element_type(thing: object) -> Type:
    return thing.part if isinstance(thing, ComplexType) else type_of(thing).element


def _integer_named(*prefixes: str) -> Callable[..., bool]:
    def test(thing: object, width: int | None = None) -> bool:
        if not isinstance(thing, ScalarType) or not is_integer(thing):
            return False
        return thing.name.startswith(prefixes) and width in (None, thing.bits)

    return test


def _is_named(name: str, thing: object) -> bool:
    return thing == ScalarType(name)


def _bits(thing: object) -> int:
    element = need(type_of(thing).element, ScalarType)
    if element == INDEX:
        raise undefined("the width of index is read")
    return UNSIGNED.of(bits_of(element))


def _storage(thing: object) -> Type:
    return (
        element_of(dtype_of(need(thing, Type)))
        if isinstance(thing, TextType | QuantizedType)
        else type_of(thing)
    )


def _uses(thing: object) -> tuple[OpOperand, ...]:
    values = thing.results if isinstance(thing, Op) else (value_of(thing),)
    # MLIR lists the newest use first.
    return tuple(OpOperand(*use) for value in values for use in reversed(value.uses))


def _value(thing: object) -> object:
    if isinstance(thing, ListAttr | ArrayAttr):
        return range_of(thing)
    if isinstance(thing, Op | Value):
        return op_of(thing).attributes.get("value")
    return number_in(thing) if isinstance(thing, IntAttr) else plain(thing)


def _extended(thing: object, signed: bool) -> int:
    number = number_in(thing) if isinstance(thing, IntAttr | BoolAttr) else need(thing, int)
    return extended(number, signed)


def _is_negative(thing: object) -> bool:
    number = _number(thing)
    return (extended(number, True) if isinstance(number, int) else math.copysign(1, number)) < 0


def _values(thing: object, *, template: str) -> Elements:
    elements, width = need(thing, ElementsAttr), width_named(template)
    element = elements.type.element
    wanted = {"float": F32, "double": F64, "bool": I1}.get(template, element)
    if wanted != element or (width and (element.is_float or width.bits != bits_of(element))):
        raise undefined(f"values of {element} are read as {template}")
    return Elements(elements.array(), element, template.endswith(("Attr", "Attribute")), width)


def _attribute(thing: object, name: object) -> object:
    entries = thing.entries if isinstance(thing, DictAttr) else op_of(thing).attributes
    return entries.get(need(plain(name), str))


def _get(thing: object, name: object = None) -> object:
    return (
        thing.owner.operands[thing.number]
        if isinstance(thing, OpOperand)
        else _attribute(thing, name)
    )


def _size(thing: object) -> int:
    if isinstance(thing, ElementsAttr):
        return math.prod(static_shape_of(thing))
    count = len(thing.value if isinstance(thing, StringAttr) else range_of(thing))
    return count if isinstance(thing, ArrayAttr) else SIZE.of(count)


def _end(items: object) -> CppIterator:
    return CppIterator(range_of(items), len(range_of(items)))


def _is_one(results: tuple[Value, ...]) -> object:
    return results[0] if len(results) == 1 else results


def _number(thing: object) -> float:
    number = plain(thing)
    return number if isinstance(number, int) else need(number, float)


METHODS: dict[str, Callable[..., object]] = {
    # Values and ops.
    "getType": type_of,
    "getLoc": lambda x: AMBIENT,
    "getContext": lambda x: AMBIENT,
    "getInsertionPoint": lambda x: AMBIENT,
    "hasOneUse": lambda x: len(_uses(x)) == 1,
    "use_empty": lambda x: not _uses(x),
    "getUses": _uses,
    "getUsers": lambda x: tuple(use.owner for use in _uses(x)),
    "use_begin": lambda x: CppIterator(_uses(x), 0),
    "use_end": lambda x: _end(_uses(x)),
    "user_begin": lambda x: CppIterator(tuple(use.owner for use in _uses(x)), 0),
    "getOwner": lambda x: x.owner if isinstance(x, OpOperand) else op_of(x),
    "getOperandNumber": lambda x: UNSIGNED.of(need(x, OpOperand).number),
    "getOperation": op_of,
    "getParentOp": lambda x: op_of(x).parent,
    "getOperand": lambda x, index=0: item_of(op_of(x).operands, index),
    "getOperands": lambda x: op_of(x).operands,
    "getNumOperands": lambda x: UNSIGNED.of(len(op_of(x).operands)),
    **dict.fromkeys(("getResult", "getOpResult"), lambda x, n=0: item_of(op_of(x).results, n)),
    **dict.fromkeys(("getResults", "getOpResults"), lambda x: op_of(x).results),
    "getOutput": lambda x: _is_one(op_of(x).results),
    "getNumResults": lambda x: UNSIGNED.of(len(op_of(x).results)),
    "getTypes": lambda x: tuple(type_of(item_of(x, index)) for index in range(_size(x))),
    "getDtype": lambda x: op_of(x).result.type.element,
    "getName": lambda x: op_of(x).name,
    "getDialectNamespace": lambda x: need(x, str).partition(".")[0],
    "getAttr": _attribute,
    "hasAttr": lambda x, name: _attribute(x, name) is not None,
    "get": _get,
    # Types.
    "getShapedType": type_of,
    "getElementType": _element_type,
    "hasRank": lambda x: type_of(x).shape is not None,
    "getRank": lambda x: len(shape_of(x)),
    "getShape": dims_of,
    "getDimSize": lambda x, index: item_of(dims_of(x), index),
    "isDynamicDim": lambda x, index: item_of(dims_of(x), index) == DYNAMIC,
    "hasStaticShape": lambda x: type_of(x).static_shape is not None,
    "getNumDynamicDims": lambda x: SIZE.of(shape_of(x).count(None)),
    "getNumElements": lambda x: math.prod(static_shape_of(x)),
    "getSubtypes": lambda x: need(x, HandleType).subtypes,
    "clone": _clone,
    **{f"is{name.upper()}": partial(_is_named, name) for name in _FLOATS},
    "isSignless": _integer_named("i"),
    "isSigned": lambda x: _integer_named("i" if isinstance(x, TextType | QuantizedType) else "si")(
        _storage(x)
    ),
    "getStorageType": _storage,
    "getStorageTypeIntegralWidth": lambda x: _bits(_storage(x)),
    "isIndex": lambda x: x == INDEX,
    "isInteger": _integer_named(""),
    "isSignlessInteger": _integer_named("i"),
    "isSignedInteger": _integer_named("si"),
    "isUnsignedInteger": _integer_named("ui"),
    "isIntOrFloat": lambda x: is_integer(x) or is_float(x),
    "isSignlessIntOrIndex": lambda x: _integer_named("i")(x) or x == INDEX,
    "isIntOrIndexOrFloat": lambda x: is_integer(x) or x == INDEX or is_float(x),
    "isIntOrIndex": lambda x: is_integer(x) or x == INDEX,
    **dict.fromkeys(("getWidth", "getIntOrFloatBitWidth", "getElementTypeBitWidth"), _bits),
    # Attributes and numbers.
    "getValue": _value,
    **dict.fromkeys(("getInt", "getSInt"), partial(_extended, signed=True)),
    "getUInt": lambda x: SIZE.of(_extended(x, signed=False)),
    **APINT_METHODS,
    **dict.fromkeys(("getValueAsDouble", "convertToDouble", "convertToFloat"), _number),
    **dict.fromkeys(("str", "strref", "getStringRef"), lambda x: need(plain(x), str)),
    **dict.fromkeys(("starts_with", "startswith"), lambda x, a: need(x, str).startswith(a)),
    "isSplat": lambda x: is_splat(need(x, ElementsAttr)),
    "reshape": reshaped,
    "abs": lambda x: computed(abs, x) if isinstance(x, int) else abs(need(x, float)),
    "isZero": lambda x: _number(x) == 0,
    "isOne": lambda x: _number(x) == 1,
    "isNegative": _is_negative,
    "isNaN": lambda x: math.isnan(_number(x)),
    "isInfinity": lambda x: math.isinf(_number(x)),
    "isNegInfinity": lambda x: _number(x) == -math.inf,
    "isPosInfinity": lambda x: _number(x) == math.inf,
    "isLargest": lambda x: abs(need(x, APFloat)) == need(x, APFloat).largest,
    # Ranges.
    "size": _size,
    "empty": lambda x: _size(x) == 0,
    "front": lambda x: item_of(x, 0),
    "back": lambda x: item_of(x, _size(x) - 1),
    "begin": lambda x: CppIterator(range_of(x), 0),
    "end": _end,
    "asArrayRef": range_of,
    "drop_front": lambda x, count=1: need(x, tuple)[count:],
    "drop_back": lambda x, count=1: need(x, tuple)[: max(0, len(x) - count)],
    "take_front": lambda x, count=1: need(x, tuple)[:count],
    "take_back": lambda x, count=1: need(x, tuple)[max(0, len(x) - count) :],
}

TEMPLATED: dict[str, Callable[..., object]] = {
    "getValues": _values,
    "getSplatValue": lambda x, template: item_of(_values(x, template=template), 0),
    "value_begin": lambda x, template: CppIterator(_values(x, template=template), 0),
    "value_end": lambda x, template: _end(_values(x, template=template)),
}
"""These also take the text of their template argument."""


_TRAITS = {
    "IsCommutative": Declared.COMMUTATIVE,
    "ConstantLike": Declared.CONSTANT,
    "IsTerminator": Declared.TERMINATOR,
    "IsIdempotent": Declared.IDEMPOTENT,
    "IsInvolution": Declared.INVOLUTION,
}


def trait_test(name: str, traits: TraitsOf) -> Test | None:
    """`hasTrait<name>()`, of an op or a type."""
    scope, _, last = name.removeprefix("mlir::").rpartition("::")
    if last == "ValueSemantics":
        return class_test(name)
    in_hlo = Declared.HLO_COMMUTATIVE if name.endswith("hlo::OpTrait::IsCommutative") else None
    trait = _TRAITS.get(last) if scope == "OpTrait" else in_hlo

    def test(thing: object) -> bool:
        known = traits(op_of(thing).name)
        if known is None:
            raise UnknownError(f"the traits of {op_of(thing).name} are not known")
        return trait in known

    return test if trait else None


def accessor(signature: Listing, name: str) -> Callable[[Op], object] | None:
    """The getter that ODS makes for an attribute, or for an operand at a fixed place."""
    wanted = name.removeprefix("get").lower()
    by_word = {each.name.replace("_", "").lower(): each for each in signature.parameters}
    found = by_word.get(wanted) or by_word.get(wanted.removesuffix("attr"))
    if found is None:
        return None
    if found.kind.is_attribute:

        def read(op: Op) -> object:
            held = op.attributes.get(found.name, found.default)
            if wanted not in by_word:
                return held
            if not isinstance(held, IntAttr):
                return _value(held)
            # ODS gives a signless integer as an unsigned one.
            return Width(bits_of(held.type), str(held.type).startswith("s")).of(held.value)

        return read
    operands = [each for each in signature.parameters if not each.kind.is_attribute]
    if any(each.kind is not ParameterKind.OPERAND for each in operands):
        return None
    return lambda op: item_of(op.operands, operands.index(found))
