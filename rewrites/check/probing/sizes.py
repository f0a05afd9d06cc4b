"""Chooses the sizes to probe at: smaller than a large static one, larger than any window."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from irstep.ir.core import Op
from irstep.ir.dialects import definitions, has
from irstep.ir.dialects.gates import windows_of
from irstep.ir.elements import Array, is_integer
from irstep.ir.errors import IrstepError
from irstep.ir.eval.inputs import InputSlot
from irstep.ir.traits import Trait

_SHRINK_OVER = 8
_USUAL = 5
"""Dynamic dimensions get sizes up to this one anyway."""
_MOST_SIZES = 3


def windows_in(ops: Iterable[Op]) -> set[int]:
    found = set()
    for op in ops:
        try:
            found.update(windows_of(op))
        except IrstepError:
            # The op is malformed, which running it reports.
            continue
    return found


def is_elementwise(ops: Iterable[Op]) -> bool:
    known = definitions()
    return all(
        has(op, Trait.IDENTITY)
        or op.name == "tf.BiasAdd"
        or op.attr("is_training") is False
        or (op.name in known and known[op.name].elementwise)
        for op in ops
        if op.operands and op.results
    )


def _listed(constants: Sequence[Array]) -> set[int]:
    """The integers that may be sizes."""
    short = (v for v in constants if is_integer(v.dtype) and v.size <= _SHRINK_OVER)
    return {number for values in short for number in values.reshape(-1).tolist()}


def smaller_sizes(
    slots: Sequence[InputSlot], constants: Sequence[Array], ops: Sequence[Op]
) -> dict[int, int]:
    """A small stand-in for each large size that no constant is tied to.

    It stays beyond every window, and keeps the remainder by 4, on which strides and padding
    depend. Where every op is elementwise, a size only has to stay above 1, and the last one gives
    the probes their variety.
    """
    tied = {dim for values in constants for dim in values.shape} | _listed(constants)
    dims = {dim for slot in slots if slot.type for dim in slot.type.shape or () if dim}
    lasts = {slot.type.shape[-1] for slot in slots if slot.type and slot.type.shape}
    if lasts <= tied and is_elementwise(ops):
        return {dim: 2 for dim in dims - tied if dim > 2}
    widest = max(windows_in(ops), default=0)
    # A few elements beyond a long window would seldom hold the maximum, or move a mean.
    least = (widest if widest <= _SHRINK_OVER else 2 * widest) // 4 * 4 + 4
    return {dim: least + dim % 4 for dim in dims - tied if dim > max(_SHRINK_OVER, least + 3)}


def larger_sizes(windows: set[int], lone: set[int], constants: Sequence[Array]) -> list[int]:
    """Sizes for dynamic dimensions: beyond the `lone` windows, which only one side has, beyond
    the others, and beyond the integers that a size may be compared with."""
    groups = (lone, windows - lone, {abs(number) for number in _listed(constants)} - windows)
    chosen = [sorted(n for n in group if 2 * n + 1 > _USUAL) for group in groups]
    numbers = [*chosen[0][-_MOST_SIZES:], *chosen[0][:1], *chosen[1][-1:], *chosen[2][-2:]]
    return list(dict.fromkeys(n + min(n, 64) + 1 for n in numbers))
