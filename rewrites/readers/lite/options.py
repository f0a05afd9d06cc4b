"""An operator's options as attributes. The op's signature says which, the schema of what type."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache

import numpy as np

from irstep.ir.attributes import (
    ArrayAttr,
    Attribute,
    BoolAttr,
    FloatAttr,
    IntAttr,
    ListAttr,
    StringAttr,
    TypeAttr,
)
from irstep.ir.dense import DenseAttr
from irstep.ir.terms.attributes import ConvolutionLabels, DimensionNumbers, EnumAttr
from irstep.ir.types import I1, I32, I64, Type, tensor
from irstep.rewrites.rules import signatures
from irstep.rewrites.rules.signatures import Listing, ParameterKind

from .flexbuffer import flexible_attributes
from .tables import Table, fields_of
from .tensors import element_type

# For a field that holds an enum: its name in the schema, and in the dialect unless it is a string.
_ENUMS = {
    "Padding": ("Padding", ""),
    "FusedActivationFunction": ("ActivationFunctionType", ""),
    "WeightsFormat": ("FullyConnectedOptionsWeightsFormat", ""),
    "Combiner": ("CombinerType", ""),
    "Type": ("LSHProjectionType", ""),
    "ReduceFunction": ("ReduceWindowFunction", ""),
    "KernelType": ("LSTMKernelType", "lstm_kernel_type_attr"),
    "Mode": ("MirrorPadMode", "mirror_pad_attr"),
    "ComparisonDirection": ("StablehloComparisonDirection", "comparison_direction"),
    "CompareType": ("StablehloComparisonType", "comparison_type"),
    "Algorithm": ("RngAlgorithm", "rng_algorithm"),
    "PrecisionConfig": ("StablehloPrecisionConfig", "precision"),
}
_FIELDS = {"rng_algorithm": "Algorithm", "algorithm": "", "called_computations": ""}
"""The attributes that do not come from the field of the same name."""
_WIDTHS = {"Seed": I64, "Seed2": I64, "SqueezeDims": I64, "Version": I32, "ApiVersion": I32}
"""Other integers are i32 in tfl and i64 in StableHLO."""
_DIMENSION_NUMBERS = {
    "StablehloDotGeneralOptions": "dot",
    "StablehloGatherOptions": "gather",
    "StablehloScatterOptions": "scatter",
}
_NO_ACTIVATION = {"fused_activation_function": StringAttr("NONE")}


@cache
def listing_of(name: str) -> Listing | None:
    keys = (key for key, line in signatures.table().items() if line.startswith(f"{name} "))
    return signatures.listing(next(keys, ""))


def attributes_of(name: str, options: Table | None) -> dict[str, Attribute]:
    """An op that the dialect lacks keeps all its options."""
    dialect, listing = name.partition(".")[0], listing_of(name)
    if options is not None:
        options.refuse_newer_fields()
    if listing is None:
        if options is None or name == "tf.If":
            return {}
        return {_snake(f): _attribute(options, f, dialect) for f in fields_of(options.kind)}
    attributes: dict[str, Attribute] = {}
    for parameter in listing.parameters:
        key = parameter.name
        value = None if key == "is_stateless" else parameter.default or _NO_ACTIVATION.get(key)
        field = _FIELDS.get(key, key.title().replace("_", ""))
        if options is not None and key.endswith("dimension_numbers"):
            value = _dimension_numbers(options)
        elif options is not None and parameter.kind.is_attribute and options.has(field):
            value = _attribute(options, field, dialect)
        is_optional = dialect == "stablehlo" and parameter.kind is ParameterKind.OPTIONAL_ATTRIBUTE
        if value is not None and not (is_optional and _says_nothing(key, value, parameter.default)):
            attributes[key] = value
    return attributes


def _says_nothing(key: str, value: Attribute, default: Attribute | None) -> bool:
    """StableHLO leaves an optional attribute out where it has the usual value."""
    match value:
        case DenseAttr():
            return not value.array().any()
        case ArrayAttr(values=values):
            return all(item == (key != "window_reversal") for item in values)
        case ListAttr(items=items):
            return all(isinstance(item, EnumAttr) and item.case == "DEFAULT" for item in items)
        case EnumAttr(case=name):
            return name == "NOTYPE"
    return value in (default, StringAttr(""))


def _attribute(options: Table, field: str, dialect: str) -> Attribute:
    width = _WIDTHS.get(field, I32 if dialect == "tfl" else I64)
    if options.is_list(field):
        return _list(options, field, dialect, width)
    if field.endswith("Dtype"):
        return TypeAttr(element_type(options, field))
    if field in _ENUMS:
        return _enum(options, field, options.number(field), dialect)
    return _scalar(options.scalar(field), width)


def _scalar(value: bool | int | float | str, width: Type) -> Attribute:
    match value:
        case bool():
            return BoolAttr(value)
        case int():
            return IntAttr(value, width)
        case float():
            return FloatAttr(value)
    return StringAttr(value)


def _enum(options: Table, field: str, number: int, dialect: str) -> Attribute:
    enum, kind = _ENUMS[field]
    case = re.sub("STABLEHLO_COMPARISON_[A-Z]+_", "", options.case_of(number, enum))
    case = {"THREEFRY": "THREE_FRY", "FLOAT_TOTAL_ORDER": "TOTALORDER"}.get(case, case)
    return EnumAttr(dialect, kind, case) if kind else StringAttr(case)


def _list(options: Table, field: str, dialect: str, width: Type) -> Attribute:
    if field == "CompositeAttributes":
        return flexible_attributes(options, field)
    values = options.numbers(field)
    if field == "PrecisionConfig":
        return ListAttr(tuple(_enum(options, field, number, dialect) for number in values))
    if dialect == "tfl":
        return ListAttr(tuple(_scalar(value, width) for value in values))
    if field == "Padding":
        pairs = np.array(values[: len(values) // 2 * 2], np.int64).reshape(-1, 2)
        return DenseAttr(tensor(pairs.shape, I64), pairs)
    return ArrayAttr(I1 if field == "WindowReversal" else I64, tuple(values))


def _dimension_numbers(options: Table) -> Attribute:
    if options.kind == "StablehloConvolutionOptions":
        return ConvolutionLabels("stablehlo", *_labels(options))
    if options.kind not in _DIMENSION_NUMBERS:
        raise options.error(f"{options.kind} have no dimension numbers")
    fields = {
        _snake(field): options.numbers(field) if options.is_list(field) else options.number(field)
        for field in fields_of(options.kind)
        if re.search("(Dim|Dims|Dimensions|Map)$", field)
    }
    given = {key: value for key, value in fields.items() if value}
    return DimensionNumbers("stablehlo", _DIMENSION_NUMBERS[options.kind], given)


def _labels(options: Table) -> Iterator[tuple[str, ...]]:
    activations = {"b": "Batch", "f": "Feature"}
    kernel = {"i": "InputFeature", "o": "OutputFeature"}
    for side, roles in (("Input", activations), ("Kernel", kernel), ("Output", activations)):
        spatial = options.numbers(f"{side}SpatialDimensions")
        labels = {axis: str(index) for index, axis in enumerate(spatial)}
        labels |= {options.number(f"{side}{role}Dimension"): key for key, role in roles.items()}
        if sorted(labels) != list(range(len(spatial) + 2)):
            raise options.error(f"the {side.lower()} axes of this convolution are no permutation")
        yield tuple(labels[axis] for axis in sorted(labels))


def _snake(field: str) -> str:
    return re.sub("(?<!^)(?=[A-Z])", "_", field).lower()
