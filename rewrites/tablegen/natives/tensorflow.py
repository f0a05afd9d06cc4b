"""The helpers of the tf dialect's canonicalization, lowering and resource decomposition."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import partial

from irstep.ir.attributes import Attribute, BoolAttr, StringAttr, SymbolAttr
from irstep.ir.build import build, constant, dense
from irstep.ir.core import Op, Value
from irstep.ir.editor import Editor
from irstep.ir.module import find_symbol, function_type
from irstep.ir.types import F32, I32, I64, HandleType, Type, tensor
from irstep.rewrites.tablegen.cpp.objects import need, op_of, plain
from irstep.rewrites.tablegen.native import Site

from .homes import TF, TO_HLO
from .mlir import scalar_of_type, vector

native = TF.native


def _copy(source: object, target: object, site: Site, wanted: Callable[[str], bool]) -> None:
    op = op_of(target)
    copied = {name: each for name, each in op_of(source).attributes.items() if wanted(name)}
    if op.block is None:
        op.attributes = {**op.attributes, **copied}
        return
    for name, each in copied.items():
        site.edits.append(partial(Editor.set_attribute, op=op, name=name, attribute=each))


@native("CopyDeviceAndUnderscoredAttributesAdaptor", "CopyDeviceAndUnderscoredAttributes")
def copy_placement(source: object, target: object, *, site: Site) -> None:
    _copy(source, target, site, lambda name: name == "device" or name.startswith("_"))


@native("CopyXlaOutsideCompilationAttributesAdaptor")
def copy_outside_compilation(source: object, target: object, *, site: Site) -> None:
    _copy(source, target, site, lambda name: name == "_xla_outside_compilation")


@native("IsOnGpuDevice")
def is_on_gpu(op: Op) -> bool:
    return re.search(r"/(device:GPU|gpu|GPU)(:|$)", str(op.attr("device", ""))) is not None


@native("HasResourceSubtype")
def has_subtype(resource: Value) -> bool:
    return len(need(resource.type.element, HandleType).subtypes) == 1


@native("GetResourceSubtype")
def subtype(resource: Value) -> Type:
    return need(resource.type.element, HandleType).subtypes[0]


@native("GetResourceSubtypeOrDefault")
def subtype_or_unranked(resource: Value, element: Type) -> Type:
    return subtype(resource) if has_subtype(resource) else tensor(None, element)


@native("GetF32Scalar")
def f32_scalar(number: float) -> Attribute:
    return scalar_of_type(F32, number)


@native("GetI64ElementsAttrForSeq")
def sequence(start: int, end: int) -> Attribute:
    return vector(range(start, end), I64)


@native("GetBiasAddGradReductionIndices")
def all_axes_but_channels(rank: int, data_format: StringAttr) -> Attribute:
    channels = rank - 1 if data_format.value.endswith("C") else 1
    return vector([axis for axis in range(rank) if axis != channels], I64)


@native("DequantizeHalfRange")
def half_range(value: Value) -> Attribute:
    return scalar_of_type(F32, 0 if "quint" in str(value.type.element) else 128)


@native("GetDimensionSize")
def dimension_size(value: Value, axis: int, narrow: BoolAttr) -> Value:
    dims, element = value.type.shape, I32 if plain(narrow) else I64
    if dims is not None:
        if (size := dims[axis]) is not None:
            return constant(dense(size, element))
        axis %= len(dims)
    type_ = tensor(None if dims is None else [len(dims)], element)
    shape = build("tf.Shape", [value], types=[type_]).result
    operands = [shape, *(constant([bound]) for bound in (axis, axis + 1, 1))]
    return build("tf.StridedSlice", operands, {"shrink_axis_mask": 1}, [tensor((), element)]).result


@TO_HLO.native("ArgTypesMatchCallee")
def fits_callee(arguments: Sequence[Value], callee: SymbolAttr, *, site: Site) -> bool:
    inputs = function_type(need(find_symbol(site.root, callee.plain), Op)).inputs
    return all(value.type == type_ for value, type_ in zip(arguments, inputs, strict=False))
