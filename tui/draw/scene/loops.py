"""What a box says of a structured op's body and iterators, and of a loop's bounds."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

from irstep.ir.core import Op, Value
from irstep.ir.dialects import has
from irstep.ir.dialects.access import ints_attr
from irstep.ir.dialects.structured.maps import indexing_of
from irstep.ir.errors import IrstepError
from irstep.ir.syntax.forms.tensors import DYNAMIC
from irstep.ir.syntax.forms.upstream.subscripts import subscripts_text
from irstep.ir.terms.affine import AffineMap
from irstep.ir.traits import Trait

from .glyphs import cut
from .labels import fit, value_label

_TYPED_WORD = re.compile(
    r"(abs|add|and|cmp|div|ext|max|min|mul|neg|or|pow|rem|shl|shr|sub|trunc|xor)"
    r"(?:imum|num)?(?:f|[su]?i)"
)
_BODY_WIDTH = 26
_MOST_COUNTERS = 4


def loop_lines(op: Op) -> tuple[str, ...]:
    """Nothing for any other op, or for a malformed one."""
    try:
        if has(op, Trait.FREE_BODY):
            return (fit(_body_and_iterators(op), 2 * _BODY_WIDTH),)
        if has(op, Trait.COUNTED_LOOP) and not op.opaque:
            return tuple(map(fit, islice(_bounds(op), _MOST_COUNTERS)))
    except (IrstepError, LookupError, ValueError):
        pass
    return ()


def _body_and_iterators(op: Op) -> str:
    """`mul, add · ∥∥Σ`."""
    inner = (each for each in op.body if each.next and not has(each, Trait.CONSTANT))
    words = (each.name.rpartition(".")[2] for each in inner)
    body = ", ".join(found[1] if (found := _TYPED_WORD.fullmatch(w)) else w for w in words)
    iterators = "".join("Σ" if reduces else "∥" for reduces in indexing_of(op).reduces)
    return " · ".join(filter(None, (cut(body or "copy", _BODY_WIDTH), iterators)))


def _bounds(op: Op) -> Iterator[str]:
    """`%i = 0 to 8 step 2`, for each counter."""
    operands, arguments = iter(op.operands), op.body.arguments
    if "staticStep" in op.attributes:
        lists = [
            [_named(operands) if n == DYNAMIC else str(n) for n in ints_attr(op, f"static{name}")]
            for name in ("LowerBound", "UpperBound", "Step")
        ]
    elif op.dialect == "affine":
        lists = [
            _affine_bounds(op, *side, operands) for side in (("lower", "max"), ("upper", "min"))
        ]
        steps = op.attr("steps") or (op.attr("step"),)
        lists.append(list(map(str, steps)) if isinstance(steps, tuple) else [])
    else:
        count = ints_attr(op, "operandSegmentSizes", (1,))[0]
        lists = [[_named(operands) for _ in range(count)] for _ in range(3)]
    for counter, low, high, step in zip(arguments, *lists, strict=False):
        yield f"{counter.name} = {low} to {high}" + ("" if step == "1" else f" step {step}")


def _named(operands: Iterator[Value]) -> str:
    return "".join(map(value_label, islice(operands, 1)))


def _affine_bounds(op: Op, side: str, extreme: str, operands: Iterator[Value]) -> list[str]:
    map_ = op.attr(f"{side}BoundMap") or op.attr(f"{side}BoundsMap")
    if not isinstance(map_, AffineMap):
        return []
    texts = subscripts_text(map_, list(islice(operands, map_.dimensions + map_.symbols))) or []
    items = (re.sub(r"symbol\((.*?)\)", r"\1", text) for text in texts)
    groups = [list(islice(items, n)) for n in ints_attr(op, f"{side}BoundsGroups", (len(texts),))]
    return [group[0] if len(group) == 1 else f"{extreme}({', '.join(group)})" for group in groups]
