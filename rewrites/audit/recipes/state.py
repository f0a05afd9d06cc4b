"""Recipes for variables, optimizers and tensor lists."""

from __future__ import annotations

import numpy as np

from irstep.ir.types import F32, I64, HandleType, tensor
from irstep.rewrites.audit import shapes
from irstep.rewrites.audit.draft import Draft, Role, Wish

from . import recipe
from .indexing import indices
from .math import SOME

_RATES = (0.5, 0.25, 0.75, 0.125, 0.875)
_VARIABLES = ("var", "accum", "accum_update", "m", "v", "mg", "ms", "mom", "linear", "resource")


@recipe(
    tf="ReadVariableOp Assign* VariableShape VarIsInitializedOp DestroyResourceOp ResourceApply*",
    tfl="read_variable assign_variable",
)
@recipe(tf="ResourceSparseApply*")
def update(d: Draft) -> None:
    """An optimizer works on floats."""
    x = d.tensor(0, d.shape(SOME), F32 if "Apply" in d.name else None, Role.VARIABLE)
    rows = np.arange(min(x.shape[0], d.size())) if d.has("indices") else None
    for at, name in enumerate((operand.name for operand in d.operands[1:]), 1):
        if name in _VARIABLES or name.endswith("accumulator"):
            d.tensor(at, x.shape, x.element, Role.VARIABLE)
        elif name in ("grad", "delta", "value"):
            d.tensor(at, x.shape if rows is None else (len(rows), *x.shape[1:]), x.element)
        elif name in ("indices", "global_step"):
            d.ints(at, rows if name == "indices" else 2, element=I64)
        elif name == "lr_power":
            d.tensor(at, (), x.element, Role.FIXED, np.array(-d.choices.pick(name, _RATES)))
        else:
            d.tensor(at, (), x.element, Role.FIXED, np.array(d.choices.pick(name, _RATES)))


@recipe(tf="TensorList*")
def tensor_list(d: Draft) -> None:
    role = Role.LIST if d.has("input_handle") else Role.DATA
    items = d.tensor(0, shapes.fresh(d.choices, (2, 1, 3)), None, role)
    count, *item = items.shape
    if d.name.endswith(("FromTensor", "SetItem", "PushBack", "PopBack", "Resize")):
        held = tensor(item, items.element)
        d.gives((), HandleType("tf_type.variant", (held,)))
    if d.results and d.name.endswith("PopBack"):
        d.results.append(Wish(tuple(item), items.element))
    d.ints("element_shape", item)
    d.ints("index", d.choices.below("index", count))
    d.ints("indices", indices(d, [d.size()], count))
    d.ints("size", d.size())
    if role is Role.LIST and d.has("item tensor"):
        d.tensor("item tensor", item)
