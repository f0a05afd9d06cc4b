"""What is known before a run about an integer tensor that holds a shape or an axis."""

from __future__ import annotations

from collections.abc import Callable

from irstep.ir.core import Op, Value
from irstep.ir.dialects.access import constant_ints
from irstep.ir.dialects.definition import InvalidOpError
from irstep.ir.dialects.shapes import shape_text
from irstep.ir.types import Shape

_LONGEST = 64
"""NumPy's greatest rank: no longer vector is a shape."""
_DEPTH = 6

Trace = Callable[[Value], Shape | None]


def known_ints(value: Value, depth: int = _DEPTH) -> Shape | None:
    """The elements of `value`, flattened, with None for each that is not known.

    None if not even their number is. It sees through the usual ways to compute a shape.
    """
    size = value.type.size
    if (size or 0) > 2 * _LONGEST:
        return None
    found: Shape | None = constant_ints(value)
    op = value.op
    if found is None and depth and op is not None and op.operands and op.name in _TRACERS:
        found = _TRACERS[op.name](op, lambda operand: known_ints(operand, depth - 1))
    if found is not None and size in (None, len(found)) and len(found) <= 2 * _LONGEST:
        return found
    return None if size is None else (None,) * size


def exact_ints(value: Value) -> tuple[int, ...] | None:
    """`known_ints`, if every element is known."""
    found = known_ints(value)
    if found is None or None in found:
        return None
    return tuple(item for item in found if item is not None)


def known_int(value: Value) -> int | None:
    """The one element of `value`, if known."""
    found = known_ints(value)
    return found[0] if found is not None and len(found) == 1 else None


def known_shape(value: Value) -> Shape | None:
    """`known_ints` for a shape, in which no size is negative."""
    dims = known_ints(value)
    if dims is not None and any(dim is not None and dim < 0 for dim in dims):
        raise InvalidOpError(f"the shape {shape_text(dims)} has a negative size")
    return dims


def _joined(parts: tuple[Value, ...], rank: int, trace: Trace) -> Shape | None:
    if len(parts) > _LONGEST or any(part.type.rank != rank for part in parts):
        return None
    traced = [trace(part) for part in parts]
    return None if None in traced else tuple(item for part in traced for item in part or ())


def _cast(op: Op, trace: Trace) -> Shape | None:
    if {str(op.operands[0].type.element), str(op.result.type.element)} - {"i32", "i64"}:
        return None
    found = trace(op.operands[0])
    return found and tuple(None if n is None or abs(n) >> 31 else n for n in found)


def _strided_slice(op: Op, trace: Trace) -> Shape | None:
    if len(op.operands) != 4 or op.operands[0].type.rank != 1:
        return None
    if any(op.attr(name) for name in ("ellipsis_mask", "new_axis_mask", "offset")):
        return None
    items, bounds = trace(op.operands[0]), [constant_ints(v) or () for v in op.operands[1:]]
    if items is None or any(len(bound) != 1 for bound in bounds):
        return None
    (begin,), (end,), (stride,) = bounds
    start = None if op.attr("begin_mask") else begin
    if op.attr("shrink_axis_mask"):
        return (items[begin],) if start is not None and -len(items) <= begin < len(items) else None
    return items[start : None if op.attr("end_mask") else end : stride] if stride else None


_TRACERS: dict[str, Callable[[Op, Trace], Shape | None]] = {
    name: tracer
    for names, tracer in {
        ("tf.Shape", "tfl.shape"): lambda op, trace: op.operands[0].type.shape,
        ("tf.Rank", "tfl.rank"): lambda op, trace: (op.operands[0].type.rank,),
        ("tf.Size",): lambda op, trace: (op.operands[0].type.size,),
        ("tf.Identity", "tf.Reshape", "tf.ExpandDims"): lambda op, trace: trace(op.operands[0]),
        ("tf.Pack", "tfl.pack"): lambda op, trace: _joined(op.operands, 0, trace),
        ("tf.ConcatV2",): lambda op, trace: _joined(op.operands[:-1], 1, trace),
        ("tf.Cast", "tfl.cast"): _cast,
        ("tf.StridedSlice", "tfl.strided_slice"): _strided_slice,
    }.items()
    for name in names
}
