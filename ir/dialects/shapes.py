"""Shape arithmetic and the type rules that many ops share."""

from __future__ import annotations

from itertools import zip_longest

from irstep.ir.core import Op
from irstep.ir.types import Dim, Shape, TensorType, Type, tensor

from .definition import InvalidOpError


def shape_text(shape: Shape | None) -> str:
    if shape is None:
        return "*"
    return "x".join("?" if dim is None else str(dim) for dim in shape) or "scalar"


def broadcast_shapes(*shapes: Shape | None) -> Shape | None:
    """NumPy's broadcasting, with unknown sizes and ranks."""
    ranked = [shape[::-1] for shape in shapes if shape is not None]
    dims: list[Dim] = []
    for column in zip_longest(*ranked, fillvalue=1):
        known = {dim for dim in column if dim is not None and dim != 1}
        if len(known) > 1:
            listed = " and ".join(map(shape_text, shapes))
            raise InvalidOpError(f"the shapes {listed} do not broadcast")
        dims.append(known.pop() if known else None if None in column else 1)
    return tuple(reversed(dims)) if len(ranked) == len(shapes) else None


def normalize_axis(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise InvalidOpError(f"axis {axis} is out of range for rank {rank}")
    return axis % rank


def same_type(op: Op) -> Type:
    """The type of the first operand."""
    return op.operands[0].type


def broadcast_type(op: Op, element: Type | None = None) -> Type:
    """The operands' shapes broadcast together, of `element` or the first operand's element."""
    types = [operand.type for operand in op.operands]
    element = element or types[0].element
    if not any(isinstance(type_, TensorType) for type_ in types):
        return element
    return tensor(broadcast_shapes(*(type_.shape for type_ in types)), element)


def no_results(op: Op) -> tuple[Type, ...]:
    return ()


def stated_types(op: Op) -> None:
    """For an op whose result types are themselves its parameters, as a cast's are."""
    return None


def input_size(op: Op) -> int | None:
    return op.operands[0].type.size
